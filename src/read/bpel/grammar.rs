//! The names of BPEL's elements and attributes, as far as its tree is sorted by them.

use crate::read::tree::{Grammar, Marks, Tree};

const ACTIVITY: Marks = 1;
/// A link, or one of its ends.
pub const LINK: Marks = 2;
/// A handler that has work to do when a scope around it fails.
pub const CLEAN_UP: Marks = 4;

pub const GRAMMAR: Grammar = Grammar { key, qualified_keys: Key::Name as usize, marks, leaps: false };
/// The same, where data does not matter.
pub const FLOW_GRAMMAR: Grammar = Grammar { marks: |name| marks(name).filter(|_| name != "literal"), ..GRAMMAR };

/// The attributes that are qualified names, and from `Name` on those that most activities are asked for.
#[derive(Clone, Copy)]
pub enum Key {
    PartnerLinkType,
    PortType,
    MessageType,
    FaultName,
    FaultMessageType,
    FaultElement,
    Element,
    Name,
    Operation,
    PartnerLink,
    MyRole,
    PartnerRole,
    CreateInstance,
    Variable,
    InputVariable,
    OutputVariable,
    FaultVariable,
    Part,
    Query,
    Property,
}

impl From<Key> for usize {
    fn from(key: Key) -> Self {
        key as Self
    }
}

fn key(attribute: &str) -> Option<usize> {
    let key = match attribute {
        "partnerLinkType" => Key::PartnerLinkType,
        "portType" => Key::PortType,
        "messageType" => Key::MessageType,
        "faultName" => Key::FaultName,
        "faultMessageType" => Key::FaultMessageType,
        "faultElement" => Key::FaultElement,
        "element" => Key::Element,
        "name" => Key::Name,
        "operation" => Key::Operation,
        "partnerLink" => Key::PartnerLink,
        "myRole" => Key::MyRole,
        "partnerRole" => Key::PartnerRole,
        "createInstance" => Key::CreateInstance,
        "variable" => Key::Variable,
        "inputVariable" => Key::InputVariable,
        "outputVariable" => Key::OutputVariable,
        "faultVariable" => Key::FaultVariable,
        "part" => Key::Part,
        "query" => Key::Query,
        "property" => Key::Property,
        _ => return None,
    };
    Some(key.into())
}

fn marks(element: &str) -> Option<Marks> {
    Some(match element {
        "documentation" | "correlations" | "correlationSets" => return None,
        "invoke" | "receive" | "reply" | "assign" | "validate" | "empty" | "wait" | "throw" | "rethrow" | "exit"
        | "terminate" | "compensate" | "compensateScope" | "extensionActivity" | "opaqueActivity" | "sequence"
        | "if" | "switch" | "while" | "repeatUntil" | "forEach" | "pick" | "flow" | "scope" => ACTIVITY,
        "link" | "source" | "target" => LINK,
        "compensationHandler" | "terminationHandler" => CLEAN_UP,
        _ => 0,
    })
}

pub fn is_activity(tree: &Tree) -> bool {
    tree.is_native && tree.marks & ACTIVITY != 0
}

pub fn holds_activity(tree: &Tree) -> bool {
    tree.marks_within & ACTIVITY != 0 && tree.children.iter().any(|child| is_activity(child) || holds_activity(child))
}

pub fn label<'t>(tree: &Tree<'t>) -> &'t str {
    tree.value(Key::Name).or_else(|| tree.value(Key::Operation)).unwrap_or(tree.name)
}
