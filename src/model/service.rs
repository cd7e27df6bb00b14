//! What BPEL says of a node and BPMN cannot: its faults, its join condition, and whom it talks to.

use super::{Kind, Model, NodeId, Passes};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// A queue of messages between the processes of a composition.
pub type Channel = u32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Service {
    /// What a task or a condition can end in, instead of occurring.
    pub faults: Vec<Fault>,
    /// For an exclusive gateway that waits for links. It takes its default flow if this is false.
    pub join: Option<Condition>,
    pub exchange: Option<Exchange>,
    /// For a process.
    pub partner_links: Vec<PartnerLink>,
    /// It waits for a message from one of these. A start event leaves that for the receive after it.
    pub takes: Vec<Channel>,
    /// It sends on each of these when it occurs or, if it then waits for a reply, when it starts.
    pub gives: Vec<Channel>,
    /// The faults that it may get for a reply.
    pub refusals: Vec<(Channel, Fault)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// None for any that no handler names.
    pub name: Option<Box<str>>,
    /// That of the error by which a handler catches it. None if none does.
    pub code: Option<Box<str>>,
}

/// A formula over the links into a gateway.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Condition {
    Link(Box<str>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// It can go either way.
    Unknown,
}

impl Condition {
    /// None while the links that are known do not tell.
    pub fn value(&self, status: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
        let fold = |parts: &[Self], decisive: bool| {
            let mut values = parts.iter().map(|part| part.value(status));
            let is_decided = values.clone().any(|value| value == Some(decisive));
            if is_decided { Some(decisive) } else { values.all(|value| value.is_some()).then_some(!decisive) }
        };
        match self {
            Self::Link(name) => status(name),
            Self::Not(inner) => inner.value(status).map(|value| !value),
            Self::All(parts) => fold(parts, false),
            Self::Any(parts) => fold(parts, true),
            Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub kind: ExchangeKind,
    pub partner: CompactString,
    pub operation: CompactString,
    pub port_type: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExchangeKind {
    /// A one-way invoke.
    Notify,
    Request,
    Receive {
        starts: bool,
    },
    Reply {
        fault: Option<Box<str>>,
    },
}

impl ExchangeKind {
    pub fn invokes(&self) -> bool {
        matches!(self, Self::Notify | Self::Request)
    }
}

/// Two links fit if one needs a port that the other offers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PartnerLink {
    pub name: CompactString,
    pub offers: Vec<PortName>,
    /// Empty unless the process invokes this partner.
    pub needs: Vec<PortName>,
}

/// One of the ways to tell a port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PortName {
    /// A partner link type with a role, a port type or an operation, as the process itself writes it.
    pub written: Box<str>,
    /// For an operation, its port type, which may take the WSDL to know.
    pub within: Option<Box<str>>,
}

impl PortName {
    /// An operation of an unknown port type could be anybody's.
    pub fn is_certain(&self) -> bool {
        self.within.as_deref() != Some("")
    }
}

impl Model {
    pub(crate) fn service(&self, node: NodeId) -> &Service {
        static NONE: Service = Service {
            faults: Vec::new(),
            join: None,
            exchange: None,
            partner_links: Vec::new(),
            takes: Vec::new(),
            gives: Vec::new(),
            refusals: Vec::new(),
        };
        self[node].service.as_deref().unwrap_or(&NONE)
    }

    pub(crate) fn service_mut(&mut self, node: NodeId) -> &mut Service {
        self.graph[node].service.get_or_insert_default()
    }

    pub(crate) fn exchange(&self, node: NodeId) -> Option<&Exchange> {
        self.service(node).exchange.as_ref()
    }

    pub(crate) fn exchanges(&self) -> impl Iterator<Item = (NodeId, &Exchange)> + Clone {
        self.graph.node_indices().filter_map(|node| Some((node, self.exchange(node)?)))
    }

    pub(crate) fn receivers(&self, channels: &[Channel]) -> impl Iterator<Item = NodeId> {
        self.exchanges().map(|it| it.0).filter(|&node| self.service(node).takes.iter().any(|it| channels.contains(it)))
    }

    /// The nodes whose messages it waits for.
    pub(crate) fn senders(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let taken = &self.service(node).takes;
        let others = self.graph.node_indices().take_while(|_| !taken.is_empty());
        let flows = self.incoming_messages(node).into_iter().filter(move |_| self.waits(node));
        let sends = |other: &NodeId| self.service(*other).gives.iter().any(|it| taken.contains(it));
        flows.map(|flow| self.source(flow)).chain(others.filter(sends))
    }

    /// Whether a BPEL process can have two activities at work at once.
    pub(crate) fn is_concurrent(&self) -> bool {
        self.graph.node_weights().any(|node| {
            node.kind.is_concurrent_gateway()
                || node.passes != Passes::One
                || node.kind == Kind::Start && !node.interrupting
        })
    }

    pub(crate) fn is_bpel(&self) -> bool {
        self.processes.first().is_some_and(|&process| self[process].service.is_some())
    }

    pub(crate) fn partner_links(&self) -> &[PartnerLink] {
        self.processes.first().map_or(&[], |&process| &self.service(process).partner_links)
    }
}
