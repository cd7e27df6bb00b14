//! WSDL 1.1: the operations that a process offers and uses, and where they are offered.

mod schema;

pub use schema::Field;

use super::tree::{Grammar, Tree, local, qualified};
use super::xml::local_part;
use super::{Limits, decode};
use rustc_hash::{FxHashMap, FxHashSet};
use schema::Schemas;

#[derive(Clone, Copy)]
pub struct Imports<'a> {
    /// Gives the file at a location, as seen from the model. The empty location is the WSDL that has the model's name.
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>, String>,
    /// Locations that the user adds to those that the model names.
    pub more: &'a [String],
}

const MOST_FILES: usize = 1_000;

#[derive(Debug)]
pub struct Operation {
    pub name: String,
    /// The names of its messages.
    pub input: Option<String>,
    pub output: Option<String>,
    /// Each by the name that a process catches it by, with its message.
    pub faults: Vec<(String, Option<String>)>,
}

impl Operation {
    /// The whole name and the message of the fault with this local name.
    pub fn fault(&self, name: &str) -> Option<(&str, Option<&str>)> {
        self.faults.iter().find(|it| local(&it.0) == name).map(|(name, message)| (&**name, message.as_deref()))
    }
}

#[derive(Debug)]
pub struct Part {
    pub name: String,
    pub element: Option<String>,
    kind: Option<String>,
}

/// Where a port type is offered.
#[derive(Debug)]
pub struct Port {
    pub service: String,
    pub name: String,
    binding: String,
    pub location: String,
}

/// All names are `{namespace}local`.
#[derive(Debug, Default)]
pub struct Wsdl {
    pub port_types: Vec<(String, Vec<Operation>)>,
    /// For a partner link type and a role, its port type.
    roles: Vec<(String, String, String)>,
    pub messages: FxHashMap<String, Vec<Part>>,
    bindings: FxHashMap<String, String>,
    ports: Vec<Port>,
    schemas: Schemas,
    /// For each file that cannot be read, why, and what to do.
    pub troubles: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Operations,
    /// Messages, their types, and services too.
    All,
}

/// `location` as seen from the model, if the file `from` names it.
fn beside(from: &str, location: &str) -> String {
    let is_absolute = location.starts_with('/') || location.starts_with("file:") || location.contains("://");
    [&from[..from.rfind('/').filter(|_| !is_absolute).map_or(0, |slash| slash + 1)], location].concat()
}

/// BPELUnit speaks only SOAP 1.1.
fn is_soap(root: &Tree, binding: &Tree) -> bool {
    let namespace = binding.child("binding").and_then(|protocol| protocol.namespace(&[root, binding]));
    namespace == Some("http://schemas.xmlsoap.org/wsdl/soap/")
}

impl Wsdl {
    /// What the `<import>`s of `root` name and, if they name no WSDL or give no location for one, the one with the model's name.
    pub fn of(root: &Tree, imports: Imports, limits: &Limits, depth: Depth) -> Self {
        let is_wsdl = |import: &Tree| import.get("importType").is_none_or(|kind| kind.contains("wsdl"));
        let wanted = root.all("import").filter(|import| is_wsdl(import) || depth == Depth::All);
        let mut waiting: Vec<String> = wanted.filter_map(|it| it.get("location")).map(str::to_owned).collect();
        let unplaced = || root.all("import").filter(|import| is_wsdl(import) && import.get("location").is_none());
        waiting.extend((!root.all("import").any(is_wsdl) || unplaced().next().is_some()).then(String::new));
        waiting.extend_from_slice(imports.more);
        let (mut wsdl, mut locations, mut contents) = (Self::default(), FxHashSet::default(), FxHashSet::default());
        let mut namespaces = FxHashSet::default();
        const QUALIFIED: [&str; 7] = ["message", "portType", "element", "type", "binding", "base", "ref"];
        let grammar = Grammar {
            key: |name| QUALIFIED.iter().position(|it| *it == name),
            qualified_keys: QUALIFIED.len(),
            marks: match depth {
                Depth::Operations => {
                    |name| (!matches!(name, "types" | "message" | "binding" | "service" | "documentation")).then_some(0)
                }
                Depth::All => |name| (!matches!(name, "documentation" | "annotation")).then_some(0),
            },
            leaps: true,
        };
        while let Some(location) = waiting.pop().filter(|_| locations.len() < MOST_FILES) {
            if !locations.insert(location.clone()) {
                continue;
            }
            let bytes = match location.contains("://") && !location.starts_with("file:") {
                true => Err("nothing is fetched over a network".to_owned()),
                false => (imports.read)(&location),
            };
            let mut read = |bytes: Vec<u8>| {
                if contents.insert(xxhash_rust::xxh3::xxh3_128(&bytes)) {
                    let (text, arena) = (decode(&bytes)?, bumpalo::Bump::new());
                    let definitions = Tree::read(&text, limits, grammar, &arena)?;
                    namespaces.extend(definitions.get("targetNamespace").map(str::to_owned));
                    let imported = wsdl.add(&definitions, &location);
                    waiting.extend(imported.into_iter().filter(|it| depth == Depth::All || !it.ends_with(".xsd")));
                }
                Ok::<_, super::ReadError>(())
            };
            let trouble = match bytes.map(&mut read) {
                Ok(Err(error)) => Some(format!("{location}:{}: {error}", error.position)),
                Err(cause) if !location.is_empty() => {
                    Some(format!("{location}: {cause}; put the file there, or change the location of its <import>"))
                }
                _ => None,
            };
            wsdl.troubles.extend(trouble);
        }
        for wanted in unplaced().filter_map(|import| import.get("namespace")).filter(|it| !namespaces.contains(*it)) {
            wsdl.troubles.push(format!("of {wanted}: its <import> has no location; give it one"));
        }
        wsdl
    }

    /// Takes in a WSDL or a schema, and returns the locations of what that imports.
    fn add(&mut self, root: &Tree, location: &str) -> Vec<String> {
        let name_of =
            |tree: &Tree| qualified(root.get("targetNamespace").unwrap_or(""), tree.get("name").unwrap_or(""));
        let owned = |tree: &Tree, name: &str| tree.get(name).map(str::to_owned);
        let mut imported: Vec<&str> = root.all("import").filter_map(|import| import.get("location")).collect();
        for schema in root.listed("types", "schema").chain((root.name == "schema").then_some(root)) {
            imported.extend(schema.children.iter().filter_map(|child| child.get("schemaLocation")));
            self.schemas.add(schema);
        }
        for tree in root.children {
            match tree.name {
                "portType" => {
                    let operation = |operation: &Tree| {
                        let message = |name| owned(operation.child(name)?, "message");
                        Operation {
                            name: owned(operation, "name").unwrap_or_default(),
                            input: message("input"),
                            output: message("output"),
                            faults: operation.all("fault").map(|it| (name_of(it), owned(it, "message"))).collect(),
                        }
                    };
                    self.port_types.push((name_of(tree), tree.all("operation").map(operation).collect()));
                }
                "partnerLinkType" => self.roles.extend(tree.all("role").filter_map(|role| {
                    // BPEL4WS has an element for it, whose `name` could not be resolved on reading.
                    let by_element = || {
                        let written = role.child("portType")?.get("name")?;
                        Some(qualified(role.namespace_of(written, &[root, tree])?, local_part(written)))
                    };
                    Some((name_of(tree), owned(role, "name")?, owned(role, "portType").or_else(by_element)?))
                })),
                "message" => {
                    let part = |part: &Tree| Part {
                        name: owned(part, "name").unwrap_or_default(),
                        element: owned(part, "element"),
                        kind: owned(part, "type"),
                    };
                    self.messages.insert(name_of(tree), tree.all("part").map(part).collect());
                }
                "binding" if !is_soap(root, tree) => {}
                "binding" => self.bindings.extend(owned(tree, "type").map(|port_type| (name_of(tree), port_type))),
                "service" => self.ports.extend(tree.all("port").filter_map(|port| {
                    let (name, binding) = (owned(port, "name")?, owned(port, "binding")?);
                    Some(Port { service: name_of(tree), name, binding, location: location.to_owned() })
                })),
                _ => {}
            }
        }
        imported.into_iter().map(|other| beside(location, other)).collect()
    }

    /// That no WSDL has `what`, and what to do.
    pub fn lack(&self, what: &str) -> String {
        match self.troubles.is_empty() {
            true => format!("no WSDL has {what}; import one that does, or name it with --wsdl"),
            false => self.with_troubles(&format!("the WSDL with {what} is missing")),
        }
    }

    /// `message`, and why each file that might have helped cannot be read.
    pub fn with_troubles(&self, message: &str) -> String {
        if self.troubles.is_empty() { message.to_owned() } else { format!("{message}: {}", self.troubles.join("; ")) }
    }

    pub fn port_type_of(&self, link_type: &str, role: &str) -> Option<&str> {
        self.roles.iter().find(|known| known.0 == link_type && known.1 == role).map(|known| &*known.2)
    }

    pub fn operations(&self, port_type: &str) -> Option<&[Operation]> {
        self.port_types.iter().find(|(name, _)| name == port_type).map(|(_, operations)| &operations[..])
    }

    pub fn operation(&self, port_type: &str, name: &str) -> Option<&Operation> {
        self.operations(port_type)?.iter().find(|operation| operation.name == name)
    }

    pub fn port(&self, port_type: &str) -> Option<&Port> {
        self.ports.iter().find(|port| self.bindings.get(&port.binding).is_some_and(|bound| bound == port_type))
    }

    /// The values that a message carries, or the name that is not defined.
    pub fn fields(&self, message: &str) -> Result<Vec<Field>, String> {
        self.schemas.fields(self.messages.get(message).ok_or_else(|| message.to_owned())?)
    }
}
