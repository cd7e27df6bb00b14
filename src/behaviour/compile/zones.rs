//! The sets of places that steps test and clear. They are named while compiling and filled in at
//! the end, when all places exist.

use super::{Compiler, flow_place};
use crate::behaviour::closure::closure;
use crate::behaviour::marking::{PlaceId, Zone};
use crate::behaviour::net::{Role, ZoneId};
use crate::behaviour::table::Table;
use crate::model::{FlowId, Model, NodeId};
use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graph::DiGraph;
use std::cell::OnceCell;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Only(PlaceId),
    Places(Vec<PlaceId>),
    /// The tokens that can still get to the source of a link.
    Leading(FlowId),
    /// The tokens inside a process or sub-process, at any depth.
    TokensIn(NodeId),
    /// What is remembered inside a process.
    MemoryIn(NodeId),
    /// What terminating a scope removes: the tokens and the spent timers inside it.
    Contents(NodeId),
    /// What leaving an activity removes: its contents, and the spent timers on its boundary.
    Activity(NodeId),
    /// The same, and the mark that it is running.
    RunningActivity(NodeId),
    /// Occupied while an activity runs.
    Busy(NodeId),
    /// Occupied while an interrupting event sub-process of this scope runs.
    Interruptions(NodeId),
    /// The tokens in the part of the model that is reached only through this event.
    Behind(NodeId),
    /// The tokens at a node and anywhere after it.
    Downstream(NodeId),
    /// Occupied while a wide split has not decided all its flows.
    Deciding,
    /// The tokens at and inside these nodes, and on their outgoing flows.
    Nodes(Vec<NodeId>),
}

impl Compiler<'_> {
    pub(super) fn zone(&mut self, area: Area) -> ZoneId {
        let next = self.areas.len() as ZoneId;
        *self.areas.entry(area).or_insert(next)
    }

    pub(super) fn fill_zones(&mut self) {
        if self.areas.is_empty() {
            return;
        }
        let owners = (0..)
            .zip(&self.net.places)
            .filter_map(|(id, place)| Some((owner(self.model, place.role)?.index() as u32, id)));
        let owned = Table::new(self.model.node_count(), &owners.collect::<Vec<_>>());
        let filler = Filler { compiler: self, owned, dominated: OnceCell::new() };
        let mut zones = vec![Zone::default(); self.areas.len()];
        for (area, &zone) in &self.areas {
            zones[zone as usize] = Zone::new(filler.places(area));
        }
        for step in self.net.steps.iter_mut().chain(self.net.relays.iter_mut().flatten()) {
            step.forget_zones(|zone| zones[zone as usize].places.is_empty());
        }
        self.net.zones = zones;
    }
}

/// The node that a place lies at. A flow lies at its target.
pub fn owner(model: &Model, role: Role) -> Option<NodeId> {
    match role {
        Role::Flow(flow) => Some(model.target(flow)),
        Role::Before(node) | Role::Running(node) | Role::Passing(node) | Role::Spent(node) | Role::Done(node) => {
            Some(node)
        }
        Role::Opening(scope) => model[scope].contents.first().copied(),
        Role::Fresh(_) | Role::Message(_) | Role::Queue(_) => None,
    }
}

struct Filler<'a> {
    compiler: &'a Compiler<'a>,
    owned: Table,
    /// The children of each node in the dominator tree.
    dominated: OnceCell<Table>,
}

impl Filler<'_> {
    fn places(&self, area: &Area) -> Vec<PlaceId> {
        let model = self.compiler.model;
        let is_swept = |role: Role| role.is_token() || matches!(role, Role::Spent(_));
        let mut places = Vec::new();
        match *area {
            Area::Only(place) => places.push(place),
            Area::Places(ref all) => places.extend(all),
            Area::Leading(link) => {
                let (source, outermost) = (model.source(link), model.scope_of_link(link));
                let earlier = |node| model.predecessors(node).into_iter().filter(|&earlier| earlier != outermost);
                for node in closure(vec![source], earlier) {
                    // A scope around the source runs on after it.
                    let is_around = model.lies_in(source, node);
                    self.at(node, &|role| role.is_token() && !(is_around && role == Role::Running(node)), &mut places);
                }
            }
            Area::TokensIn(scope) => self.inside(scope, &Role::is_token, &mut places),
            Area::MemoryIn(scope) => self.inside(scope, &|role| !role.is_token(), &mut places),
            Area::Contents(scope) => self.inside(scope, &is_swept, &mut places),
            Area::Activity(activity) | Area::RunningActivity(activity) => {
                if matches!(area, Area::RunningActivity(_)) {
                    self.at(activity, &|role| matches!(role, Role::Running(_)), &mut places);
                }
                self.inside(activity, &is_swept, &mut places);
                for &event in &model[activity].boundary_events {
                    self.at(event, &|role| matches!(role, Role::Spent(_)), &mut places);
                }
            }
            Area::Busy(activity) => {
                self.at(activity, &|role| matches!(role, Role::Running(_)), &mut places);
                // Redundant, but it shows the reduction that the inside starts afresh.
                if !self.compiler.has_strays {
                    self.inside(activity, &Role::is_token, &mut places);
                }
            }
            Area::Interruptions(scope) => {
                for &node in model[scope].contents.iter().filter(|&&node| self.compiler.is_interruption(node)) {
                    self.at(node, &|role| matches!(role, Role::Running(_)), &mut places);
                }
            }
            Area::Behind(event) => {
                let dominated = self.dominated.get_or_init(|| self.dominator_tree());
                let children =
                    |node: NodeId| dominated[node.index() as u32].iter().map(|&child| NodeId::new(child as usize));
                self.region(closure(vec![event], children), &mut places);
            }
            Area::Downstream(node) => self.region(closure(vec![node], |node| model.successors(node)), &mut places),
            Area::Deciding => places.extend(self.compiler.chains.values().flatten()),
            Area::Nodes(ref nodes) => self.region(nodes.iter().copied(), &mut places),
        }
        places
    }

    fn at(&self, node: NodeId, wanted: &dyn Fn(Role) -> bool, places: &mut Vec<PlaceId>) {
        let owned = self.owned[node.index() as u32].iter();
        places.extend(owned.filter(|&&place| wanted(self.compiler.net.place(place).role)));
    }

    fn inside(&self, scope: NodeId, wanted: &dyn Fn(Role) -> bool, places: &mut Vec<PlaceId>) {
        for &node in &self.compiler.model[scope].contents {
            self.at(node, wanted, places);
            self.inside(node, wanted, places);
        }
    }

    fn region(&self, nodes: impl IntoIterator<Item = NodeId>, places: &mut Vec<PlaceId>) {
        for node in nodes {
            self.at(node, &|role| role.is_token() && !matches!(role, Role::Flow(_)), places);
            self.inside(node, &Role::is_token, places);
            places.extend(self.compiler.model.outgoing(node).into_iter().map(flow_place));
        }
    }

    fn dominator_tree(&self) -> Table {
        let model = self.compiler.model;
        let mut graph = DiGraph::<(), ()>::with_capacity(model.node_count() + 1, 2 * model.node_count());
        let root = (0..=model.node_count()).map(|_| graph.add_node(())).last().unwrap_or_default();
        for node in model.flow_nodes() {
            if model[node].attached_to.is_none() && model.incoming(node).is_empty() || self.compiler.is_start(node) {
                graph.add_edge(root, node, ());
            }
            graph.extend_with_edges(model.successors(node).map(|next| (node, next)));
        }
        let dominators: Dominators<NodeId> = simple_fast(&graph, root);
        let parents = model
            .flow_nodes()
            .filter_map(|n| Some((dominators.immediate_dominator(n)?.index() as u32, n.index() as u32)));
        Table::new(graph.node_count(), &parents.collect::<Vec<_>>())
    }
}
