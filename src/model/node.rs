//! Activities, events and gateways, and the processes that hold them.

use super::service::Service;
use super::{Element, NodeId};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use thin_vec::ThinVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TaskKind {
    Plain,
    User,
    Manual,
    Service,
    Script,
    BusinessRule,
    Send,
    Receive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubProcessKind {
    Embedded,
    Event,
    Transaction,
    AdHoc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GatewayKind {
    Exclusive,
    Parallel,
    Inclusive,
    EventBased,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Process,
    Task(TaskKind),
    SubProcess(SubProcessKind),
    Call,
    Start,
    Catch,
    Throw,
    Boundary,
    End,
    Gateway(GatewayKind),
}

impl Kind {
    pub fn is_activity(self) -> bool {
        matches!(self, Self::Task(_) | Self::SubProcess(_) | Self::Call)
    }

    pub fn is_event(self) -> bool {
        self.catches() || matches!(self, Self::Throw | Self::End)
    }

    pub fn is_gateway(self) -> bool {
        matches!(self, Self::Gateway(_))
    }

    /// It can start branches side by side, or join them.
    pub(crate) fn is_concurrent_gateway(self) -> bool {
        matches!(self, Self::Gateway(GatewayKind::Parallel | GatewayKind::Inclusive))
    }

    pub fn catches(self) -> bool {
        matches!(self, Self::Start | Self::Catch | Self::Boundary)
    }

    pub fn can_wait(self) -> bool {
        self.catches() || self == Self::Task(TaskKind::Receive)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::Task(TaskKind::Receive) => "receive task",
            Self::Task(_) => "task",
            Self::SubProcess(SubProcessKind::Event) => "event sub-process",
            Self::SubProcess(SubProcessKind::Transaction) => "transaction",
            Self::SubProcess(_) => "sub-process",
            Self::Call => "call activity",
            Self::Start => "start event",
            Self::Catch | Self::Throw => "intermediate event",
            Self::Boundary => "boundary event",
            Self::End => "end event",
            Self::Gateway(GatewayKind::Exclusive) => "exclusive gateway",
            Self::Gateway(GatewayKind::Parallel) => "parallel gateway",
            Self::Gateway(GatewayKind::Inclusive) => "inclusive gateway",
            Self::Gateway(GatewayKind::EventBased) => "event-based gateway",
            Self::Gateway(GatewayKind::Complex) => "complex gateway",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TriggerKind {
    Message,
    Timer,
    Conditional,
    Signal,
    Error,
    Escalation,
    Cancel,
    Compensation,
    Link,
    Terminate,
}

/// An event definition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trigger {
    pub kind: TriggerKind,
    /// What pairs a throw with a catch: the code of an error or escalation, or the signal.
    pub code: Option<Box<str>>,
    /// A timer with a date or a duration, as opposed to a cycle.
    pub fires_once: bool,
}

/// How often an activity occurs for one token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passes {
    One,
    OneOrMore,
    AnyNumber,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub element: Arc<Element>,
    pub kind: Kind,
    /// The process, sub-process or call activity that it lies in. A process has none.
    pub scope: Option<NodeId>,
    pub contents: ThinVec<NodeId>,
    pub boundary_events: ThinVec<NodeId>,
    pub attached_to: Option<NodeId>,
    pub triggers: ThinVec<Trigger>,
    pub interrupting: bool,
    /// An instantiating receive task or event-based gateway.
    pub instantiates: bool,
    /// A message flow comes from a pool itself, so the outside world can trigger it.
    pub hears_from_pool: bool,
    pub passes: Passes,
    pub start_quantity: u32,
    pub completion_quantity: u32,
    pub is_compensation_handler: bool,
    /// The activities that a compensation boundary event hands over to.
    pub handlers: ThinVec<NodeId>,
    /// The `activityRef` of a compensation throw.
    pub compensates: Option<NodeId>,
    pub called_element: Option<Box<str>>,
    pub service: Option<Box<Service>>,
    /// Why a call activity is taken for a task.
    #[serde(skip)]
    pub unresolved: Option<&'static str>,
}

impl Node {
    pub fn new(element: Arc<Element>, kind: Kind, scope: Option<NodeId>) -> Self {
        Self {
            element,
            kind,
            scope,
            contents: ThinVec::new(),
            boundary_events: ThinVec::new(),
            attached_to: None,
            triggers: ThinVec::new(),
            interrupting: true,
            instantiates: false,
            hears_from_pool: false,
            passes: Passes::One,
            start_quantity: 1,
            completion_quantity: 1,
            is_compensation_handler: false,
            handlers: ThinVec::new(),
            compensates: None,
            called_element: None,
            service: None,
            unresolved: None,
        }
    }

    /// Any activity with no contents.
    pub fn is_task(&self) -> bool {
        self.kind.is_activity() && self.contents.is_empty()
    }

    pub fn is_event_sub_process(&self) -> bool {
        self.kind == Kind::SubProcess(SubProcessKind::Event)
    }

    pub fn has_trigger(&self, kind: TriggerKind) -> bool {
        self.triggers.iter().any(|trigger| trigger.kind == kind)
    }

    /// Whether a definition of this kind has an effect as a throw where the event stands.
    pub fn throws(&self, kind: TriggerKind) -> bool {
        use TriggerKind::*;
        let allowed = match kind {
            Error | Cancel | Terminate => self.kind == Kind::End,
            Signal | Escalation | Compensation | Message => matches!(self.kind, Kind::End | Kind::Throw),
            Link => self.kind == Kind::Throw,
            Timer | Conditional => false,
        };
        allowed && self.has_trigger(kind)
    }

    pub fn is_link_catch(&self) -> bool {
        self.kind == Kind::Catch && self.has_trigger(TriggerKind::Link)
    }
}
