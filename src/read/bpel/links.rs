//! Which activities the links of flows join, and how BPMN can say that.

use super::grammar::{Key, LINK, is_activity};
use super::writer::Id;
use super::{expression, refusal};
use crate::model::Position;
use crate::read::tree::Tree;
use crate::read::xml::Result;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub type LinkId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Every link is true in every run: parallel gateways.
    Certain,
    /// The links join the children of their flow, and what no true link leads to is skipped: inclusive gateways.
    Graph,
    /// Anything else needs the status of each link.
    Status,
}

pub struct Link<'t> {
    pub name: &'t str,
    pub condition: Option<&'t str>,
    declaration: &'t Tree<'t>,
    /// In the order of all, the end of its source and the start of its target.
    moments: [Option<NodeIndex>; 2],
    /// The nodes of its source and its target, as they are written. A termination handler is written more than once.
    pub nodes: [SmallVec<Id, 1>; 2],
}

/// The links of one activity.
#[derive(Clone, Default)]
pub struct Ends<'t> {
    pub sources: Vec<LinkId>,
    pub targets: Vec<LinkId>,
    pub join_condition: Option<&'t str>,
    pub suppresses_failure: bool,
    /// For a flow.
    pub declared: Vec<LinkId>,
}

pub struct Links<'t> {
    pub all: Vec<Link<'t>>,
    /// By the position of the activity.
    pub ends: FxHashMap<Position, Ends<'t>>,
    /// Which start or end of an element must come before which.
    order: DiGraph<(), ()>,
    are_certain: bool,
    are_a_graph: bool,
    /// The elements around the one at hand, each with the links that it declares.
    around: Vec<(&'t Tree<'t>, FxHashMap<&'t str, LinkId>)>,
}

impl<'t> Links<'t> {
    pub fn of(process: &'t Tree<'t>) -> Result<Self> {
        let mut links = Self {
            all: Vec::new(),
            ends: FxHashMap::default(),
            order: DiGraph::new(),
            are_certain: true,
            are_a_graph: true,
            around: Vec::new(),
        };
        if process.marks_within & LINK != 0 {
            links.walk(process, false)?;
            links.check()?;
        }
        Ok(links)
    }

    fn check(&mut self) -> Result<()> {
        for Link { name, declaration, moments, .. } in &self.all {
            let lacking = |end| refusal(declaration, format!("the link {name} has no {end}"));
            let source = moments[0].ok_or_else(|| lacking("source"))?;
            self.order.add_edge(source, moments[1].ok_or_else(|| lacking("target"))?, ());
        }
        if toposort(&self.order, None).is_ok() {
            return Ok(());
        }
        let circle =
            FxHashSet::from_iter(kosaraju_scc(&self.order).into_iter().find(|it| it.len() > 1).unwrap_or_default());
        let in_circle = self.all.iter().rfind(|link| link.moments.iter().flatten().all(|it| circle.contains(it)));
        in_circle.map_or(Ok(()), |Link { name, declaration, .. }| {
            Err(refusal(
                declaration,
                format!("the link {name} closes a cycle, in which each activity waits for another"),
            ))
        })
    }

    pub fn style(&self) -> Style {
        match (self.are_certain, self.are_a_graph) {
            (true, _) => Style::Certain,
            (false, true) => Style::Graph,
            (false, false) => Style::Status,
        }
    }

    /// Returns its start and its end in the order.
    fn walk(&mut self, tree: &'t Tree<'t>, suppresses: bool) -> Result<[NodeIndex; 2]> {
        let [start, finish] = [(); 2].map(|()| self.order.add_node(()));
        self.order.add_edge(start, finish, ());
        let suppresses = tree.get("suppressJoinFailure").map_or(suppresses, |value| value == "yes");
        let (mut ends, mut declared) =
            (Ends { suppresses_failure: suppresses, ..Ends::default() }, FxHashMap::default());
        if is_activity(tree) {
            // An extension has them inside its own element.
            let holder = tree.children.first().filter(|_| tree.name == "extensionActivity").unwrap_or(tree);
            let all = |list, item| {
                holder
                    .listed(list, item)
                    .chain(holder.all(item))
                    .filter(|end| end.is_native || end.get("linkName").is_some())
            };
            ends.sources = all("sources", "source").map(|end| self.attach(end, 0, finish)).collect::<Result<_>>()?;
            ends.targets = all("targets", "target").map(|end| self.attach(end, 1, start)).collect::<Result<_>>()?;
            ends.join_condition =
                holder.get("joinCondition").or_else(|| expression(holder.child("targets")?, "joinCondition"));
            self.are_certain &= ends.join_condition.is_none();
            self.are_a_graph &= ends.join_condition.is_none() && (suppresses || ends.targets.is_empty());
        }
        for declaration in tree.listed("links", "link").filter(|_| tree.name == "flow") {
            let name = declaration.value(Key::Name).unwrap_or_default();
            if declared.insert(name, self.all.len()).is_some() {
                return Err(refusal(declaration, format!("this flow declares the link {name} twice")));
            }
            ends.declared.push(self.all.len());
            self.all.push(Link { name, condition: None, declaration, moments: [None; 2], nodes: Default::default() });
        }
        if !(ends.sources.is_empty() && ends.targets.is_empty() && ends.declared.is_empty()) {
            self.ends.insert(tree.position(), ends);
        }
        self.around.push((tree, declared));
        let mut previous = start;
        for child in tree.children.iter().filter(|it| it.is_native && it.name != "copy" && it.marks_within & LINK != 0)
        {
            let [first, last] = self.walk(child, suppresses)?;
            self.order.extend_with_edges([(previous, first), (last, finish)]);
            if tree.name == "sequence" {
                previous = last;
            }
        }
        self.around.pop();
        Ok([start, finish])
    }

    /// `end` is 0 for a source and 1 for a target.
    fn attach(&mut self, written: &'t Tree<'t>, end: usize, moment: NodeIndex) -> Result<LinkId> {
        let (name, word) = (written.get("linkName").unwrap_or_default(), written.name);
        let depth = self.around.iter().rposition(|(_, declared)| declared.contains_key(name));
        let depth =
            depth.ok_or_else(|| refusal(written, format!("no flow around this {word} declares the link {name}")))?;
        let (id, between) = (self.around[depth].1[name], &self.around[depth + 1..]);
        let is_closed = |outer: &Tree| {
            matches!(outer.name, "while" | "repeatUntil" | "forEach" | "eventHandlers" | "compensationHandler")
                || end == 1 && matches!(outer.name, "faultHandlers" | "terminationHandler")
        };
        if let Some((outer, _)) = between.iter().find(|(outer, _)| is_closed(outer)) {
            return Err(refusal(written, format!("the link {name} crosses the border of <{}>", outer.name)));
        }
        let link = &mut self.all[id];
        if link.moments[end].replace(moment).is_some() {
            return Err(refusal(written, format!("the link {name} has a second {word}")));
        }
        link.condition =
            link.condition.or(expression(written, "transitionCondition").filter(|it| !matches!(*it, "" | "true()")));
        self.are_certain &=
            link.condition.is_none() && between.iter().all(|(outer, _)| matches!(outer.name, "sequence" | "flow"));
        self.are_a_graph &= between.is_empty();
        Ok(id)
    }
}
