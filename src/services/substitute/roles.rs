//! What each node of a candidate is to the process. BPEL says that itself; in BPMN, the labels do.

use super::signature::Signature;
use crate::model::{ExchangeKind, Kind, Label, Model, NodeId, TaskKind, TriggerKind};

/// What may stand before the name of an operation in a label.
pub const RECEIVING: [&str; 2] = ["", "receive"];
const REPLYING: [&str; 6] = ["replyto", "reply", "respondto", "respond", "answer", "send"];
const REPLY: [&str; 2] = ["response", "reply"];

pub enum Role {
    /// It happens by itself.
    Inner,
    /// It waits for something that the process never does.
    Blocked,
    Receives(Box<str>),
    Sends(Sent),
    /// With the least time that it runs.
    Timer(i64),
}

pub struct Sent {
    /// None for a reply that does not say to what.
    pub operation: Option<Box<str>>,
    pub is_reply: bool,
    pub fault: Option<Box<str>>,
    /// All its values, if they are known.
    pub values: Vec<String>,
}

pub struct Roles(Vec<Role>);

fn key(text: &str) -> String {
    Label::new(text).key().to_owned()
}

fn by_label(model: &Model, node: NodeId, operations: &[Signature]) -> Option<Role> {
    let own = &model[node];
    let named = |wanted: &str, is_callback| {
        operations.iter().find(|it| it.is_callback == is_callback && key(&it.name) == wanted)
    };
    if own.kind == Kind::Task(TaskKind::Receive) || own.kind.catches() && own.has_trigger(TriggerKind::Message) {
        let label = key(&own.element.label);
        let operation = RECEIVING.iter().find_map(|prefix| named(label.strip_prefix(prefix)?, false));
        return Some(match operation {
            Some(operation) => Role::Receives((*operation.name).into()),
            None if model.waits(node) => Role::Inner,
            None => Role::Blocked,
        });
    }
    (own.kind == Kind::Task(TaskKind::Send) || own.throws(TriggerKind::Message)).then_some(())?;
    let (label, value) = own.element.label.split_once([':', '(']).unwrap_or((&own.element.label, ""));
    let label = key(label);
    let bare = REPLYING.iter().find_map(|prefix| label.strip_prefix(prefix)).unwrap_or(&label);
    let bare = REPLY.iter().find_map(|suffix| bare.strip_suffix(suffix)).unwrap_or(bare);
    let operation = [&*label, bare].into_iter().find_map(|name| named(name, true).or(named(name, false)));
    let values = Vec::from_iter(Some(value.trim_matches([' ', ')', '"']).to_owned()).filter(|value| !value.is_empty()));
    let is_reply = operation.is_none_or(|it| !it.is_callback);
    let sent = Sent { operation: operation.map(|it| (*it.name).into()), is_reply, fault: None, values };
    (operation.is_some() || bare.is_empty() && !label.is_empty()).then_some(Role::Sends(sent))
}

impl Roles {
    pub fn new(model: &Model, operations: &[Signature]) -> Self {
        let is_used =
            |name: &str, is_callback| operations.iter().any(|it| it.name == name && it.is_callback == is_callback);
        let used = model.exchanges().filter(|(_, it)| is_used(&it.operation, it.kind.invokes()));
        let clients: Vec<_> = used.map(|(_, it)| &it.partner).collect();
        let by_exchange = |node: NodeId| {
            let exchange = model.exchange(node)?;
            let values = model.attribute(node, "answers").into_iter().flat_map(str::lines).map(str::to_owned).collect();
            let sends = |is_reply, fault| {
                Role::Sends(Sent { operation: Some((*exchange.operation).into()), is_reply, fault, values })
            };
            Some(match (&exchange.kind, clients.contains(&&exchange.partner)) {
                (ExchangeKind::Receive { .. }, true) => Role::Receives((*exchange.operation).into()),
                (ExchangeKind::Receive { starts: true }, false) => Role::Blocked,
                (_, false) => Role::Inner,
                (ExchangeKind::Reply { fault }, true) => sends(true, fault.clone()),
                (_, true) => sends(false, None),
            })
        };
        let role = |node: NodeId| match model[node].has_trigger(TriggerKind::Timer) && model[node].kind.catches() {
            // A time that is computed may be over as soon as any has passed.
            true => Role::Timer(model.least_and_most(node).map_or(1, |[least, _]| least)),
            false if model.is_bpel() => by_exchange(node).unwrap_or(Role::Inner),
            false => by_label(model, node, operations).unwrap_or(Role::Inner),
        };
        Self(model.graph.node_indices().map(role).collect())
    }

    pub fn of(&self, node: NodeId) -> &Role {
        &self.0[node.index()]
    }

    pub fn takes(&self, operation: &str) -> bool {
        self.0.iter().any(|role| matches!(role, Role::Receives(own) if **own == *operation))
    }
}

impl Sent {
    pub fn has(&self, value: &str) -> bool {
        self.values.is_empty() || self.values.iter().any(|own| key(own) == key(value))
    }
}
