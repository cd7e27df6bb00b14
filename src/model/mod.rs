//! The process graph.
//!
//! Processes are nodes too, so that every flow node has a scope and scopes form a tree. Sequence
//! flows, links and message flows are the edges. A model holds only what is connected: whatever
//! the reader had to leave out is listed as a [`Defect`].

mod calls;
mod composition;
mod defect;
mod details;
mod element;
mod label;
mod length;
mod node;
mod orders;
#[cfg(feature = "cli")]
mod outline;
mod service;
mod shape;

pub use calls::{Callee, Project, spellings};
pub use defect::{Defect, DefectKind};
pub use details::{Attribute, Data, Details, Placement};
pub use element::{Element, Position};
pub use label::{Label, LabelPattern, collapse_whitespace};
pub use length::{length_in_words, length_of};
pub use node::{GatewayKind, Kind, Node, Passes, SubProcessKind, TaskKind, Trigger, TriggerKind};
pub use orders::{Liveness, Orders, Relation};
#[cfg(feature = "cli")]
pub use outline::{LookId, Outline};
pub use service::{Channel, Condition, Exchange, ExchangeKind, Fault, PartnerLink, PortName};

use petgraph::Direction;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::ops::Index;
use std::sync::Arc;

pub type NodeId = NodeIndex;
pub type FlowId = EdgeIndex;
pub type Flows = SmallVec<FlowId, 4>;

/// A node or a flow, as something that can occur in a run. Nodes are numbered first, then flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Occurrence(u32);

impl Occurrence {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<NodeId> for Occurrence {
    fn from(node: NodeId) -> Self {
        Self(node.index() as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FlowKind {
    Unconditional,
    Conditional,
    Default,
    /// The jump from a link throw to its catch, which carries a token like a sequence flow.
    Link,
    Message,
    /// A BPEL link. It carries no token, but tells a gateway whether its source has occurred.
    Status {
        is_conditional: bool,
    },
}

impl FlowKind {
    /// Baselines hold these numbers.
    fn number(self) -> u8 {
        match self {
            Self::Unconditional => 0,
            Self::Conditional => 1,
            Self::Default => 2,
            Self::Link => 3,
            Self::Message => 4,
            Self::Status { is_conditional } => 5 + u8::from(is_conditional),
        }
    }

    fn carries_tokens(self) -> bool {
        !matches!(self, Self::Message | Self::Status { .. })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flow {
    pub element: Arc<Element>,
    pub kind: FlowKind,
}

/// One BPMN file, as a graph. Its serialized form is for the index of one build, and is no format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Model {
    pub(crate) graph: DiGraph<Node, Flow>,
    pub(crate) processes: Vec<NodeId>,
    pub(crate) defects: Vec<Defect>,
    /// What had to be assumed of it as a whole.
    pub(crate) notes: Vec<String>,
    /// The other files whose processes have been copied in.
    pub(crate) called_files: Vec<Arc<str>>,
    /// For each node, or empty if they were not read.
    #[serde(skip)]
    pub(crate) details: Vec<Details>,
    /// Of the model as its own project, if they have been worked out.
    pub(crate) orders: Option<Arc<Orders>>,
    pub(crate) liveness: Liveness,
}

impl Index<NodeId> for Model {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.graph[node]
    }
}

impl Index<FlowId> for Model {
    type Output = Flow;

    fn index(&self, flow: FlowId) -> &Flow {
        &self.graph[flow]
    }
}

impl Model {
    #[inline(always)]
    pub(crate) fn add_node(&mut self, node: Node) -> NodeId {
        let scope = node.scope;
        let id = self.graph.add_node(node);
        match scope {
            Some(scope) => self.graph[scope].contents.push(id),
            None => self.processes.push(id),
        }
        id
    }

    pub(crate) fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    pub(crate) fn occurrence_count(&self) -> usize {
        self.graph.node_count() + self.graph.edge_count()
    }

    pub(crate) fn flow_occurrence(&self, flow: FlowId) -> Occurrence {
        Occurrence((self.node_count() + flow.index()) as u32)
    }

    pub(crate) fn as_node(&self, occurrence: Occurrence) -> Option<NodeId> {
        (occurrence.index() < self.node_count()).then(|| NodeId::new(occurrence.index()))
    }

    pub(crate) fn as_flow(&self, occurrence: Occurrence) -> Option<FlowId> {
        occurrence.index().checked_sub(self.node_count()).map(FlowId::new)
    }

    /// The node itself, or the source of the flow.
    pub(crate) fn origin(&self, occurrence: Occurrence) -> NodeId {
        self.as_flow(occurrence).map_or(NodeId::new(occurrence.index()), |flow| self.source(flow))
    }

    pub(crate) fn sequence_flows(&self) -> impl Iterator<Item = FlowId> {
        self.graph.edge_indices().filter(|&flow| self[flow].kind.carries_tokens() && self[flow].kind != FlowKind::Link)
    }

    pub(crate) fn element(&self, occurrence: Occurrence) -> &Arc<Element> {
        match self.as_flow(occurrence) {
            Some(flow) => &self[flow].element,
            None => &self[NodeId::new(occurrence.index())].element,
        }
    }

    /// Activities, events and gateways, in the order of the file.
    pub(crate) fn flow_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.graph.node_indices().filter(|&node| self[node].scope.is_some())
    }

    pub(crate) fn source(&self, flow: FlowId) -> NodeId {
        self.graph.raw_edges()[flow.index()].source()
    }

    pub(crate) fn target(&self, flow: FlowId) -> NodeId {
        self.graph.raw_edges()[flow.index()].target()
    }

    /// The flows that bring tokens, in the order of the file.
    pub(crate) fn incoming(&self, node: NodeId) -> Flows {
        self.flows(node, Direction::Incoming, FlowKind::carries_tokens)
    }

    pub(crate) fn outgoing(&self, node: NodeId) -> Flows {
        self.flows(node, Direction::Outgoing, FlowKind::carries_tokens)
    }

    pub(crate) fn incoming_messages(&self, node: NodeId) -> Flows {
        self.flows(node, Direction::Incoming, |kind| kind == FlowKind::Message)
    }

    pub(crate) fn outgoing_messages(&self, node: NodeId) -> Flows {
        self.flows(node, Direction::Outgoing, |kind| kind == FlowKind::Message)
    }

    pub(crate) fn links(&self, node: NodeId, direction: Direction) -> Flows {
        self.flows(node, direction, |kind| matches!(kind, FlowKind::Status { .. }))
    }

    /// The innermost scope around both its ends.
    pub(crate) fn scope_of_link(&self, link: FlowId) -> NodeId {
        let (source, target) = (self.source(link), self.target(link));
        self.scopes(source).find(|&scope| self.lies_in(target, scope)).unwrap_or(source)
    }

    fn flows(&self, node: NodeId, direction: Direction, is_wanted: impl Fn(FlowKind) -> bool) -> Flows {
        let mut flows = Flows::new();
        for edge in self.graph.edges_directed(node, direction) {
            if is_wanted(edge.weight().kind) {
                flows.push(edge.id());
            }
        }
        // petgraph lists the newest edge first.
        flows.reverse();
        flows
    }

    /// Where a token at `node` can go next: along a flow, or out through a boundary event.
    pub(crate) fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let targets = self.outgoing(node).into_iter().map(|flow| self.target(flow));
        targets.chain(self[node].boundary_events.iter().copied())
    }

    /// What makes `node` possible: the sources of its flows, its activity, or else its sub-process.
    pub(crate) fn predecessors(&self, node: NodeId) -> SmallVec<NodeId, 4> {
        let mut nodes: SmallVec<_, _> = self.incoming(node).into_iter().map(|flow| self.source(flow)).collect();
        nodes.extend(self[node].attached_to);
        if nodes.is_empty() {
            nodes.extend(self[node].scope.filter(|&scope| self[scope].scope.is_some()));
        }
        nodes
    }

    /// The sub-processes around `node`, innermost first, and then its process.
    pub(crate) fn scopes(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[node].scope, |&scope| self[scope].scope)
    }

    /// At any depth.
    pub(crate) fn lies_in(&self, node: NodeId, scope: NodeId) -> bool {
        self.scopes(node).any(|outer| outer == scope)
    }

    pub(crate) fn process_of(&self, node: NodeId) -> NodeId {
        self.scopes(node).last().unwrap_or(node)
    }

    /// Whether `node` stands still until one of its incoming message flows or channels has a message.
    pub(crate) fn waits(&self, node: NodeId) -> bool {
        self[node].kind.can_wait() && self.gets_messages_from_nodes_only(node) || !self.service(node).takes.is_empty()
    }

    pub(crate) fn gets_messages_from_nodes_only(&self, node: NodeId) -> bool {
        !self[node].hears_from_pool && !self.incoming_messages(node).is_empty()
    }

    /// The ids of the processes that this file defines.
    pub fn process_ids(&self) -> impl Iterator<Item = &str> {
        self.processes.iter().map(|&process| &*self[process].element.id)
    }
}
