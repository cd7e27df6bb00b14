//! The logged nodes that the drawing has next to a node. These are guesses, which are proved later.

use crate::model::{GatewayKind, Kind, Model, NodeId};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const FURTHEST: usize = 200;

/// One of these nodes.
pub type Clause = BTreeSet<NodeId>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Earlier,
    Later,
}

pub struct Neighbours<'a> {
    model: &'a Model,
    logged: FxHashSet<NodeId>,
    pub is_concurrent: bool,
}

fn either(clauses: impl Iterator<Item = Clause>) -> Vec<Clause> {
    Vec::from_iter(Some(clauses.flatten().collect::<Clause>()).filter(|clause| !clause.is_empty()))
}

impl<'a> Neighbours<'a> {
    pub fn new(model: &'a Model, logged: FxHashSet<NodeId>) -> Self {
        Self { model, logged, is_concurrent: model.is_concurrent() }
    }

    /// The clauses that hold for each of `nodes`.
    pub fn of_all(&self, nodes: &Clause, direction: Direction) -> Vec<Clause> {
        let clauses = nodes.iter().flat_map(|&node| self.beyond(node, direction, &mut Vec::new()));
        if nodes.len() == 1 { clauses.collect() } else { either(clauses) }
    }

    /// The first logged nodes from `node` on.
    pub fn from(&self, node: NodeId) -> Vec<Clause> {
        self.reach(node, Direction::Later, &mut Vec::new())
    }

    /// The nodes that a token gets to with no choice and no work on the way.
    pub fn certainly_next(&self, node: NodeId) -> Vec<NodeId> {
        let (mut found, mut at) = (self.model.successors(node).collect::<Vec<_>>(), 0);
        while let Some(&next) = found.get(at).filter(|_| at < FURTHEST) {
            let kind = self.model[next].kind;
            if kind == Kind::Gateway(GatewayKind::Parallel) || kind.is_gateway() && self.model.outgoing(next).len() == 1
            {
                let is_waiting = kind != Kind::Gateway(GatewayKind::Exclusive) && self.model.incoming(next).len() > 1;
                found.extend(self.model.successors(next).filter(|_| !is_waiting));
            }
            at += 1;
        }
        found
    }

    fn reach(&self, node: NodeId, direction: Direction, seen: &mut Vec<NodeId>) -> Vec<Clause> {
        let (model, border) = (self.model, if direction == Direction::Later { Kind::Start } else { Kind::End });
        if self.logged.contains(&node) {
            return vec![Clause::from([node])];
        } else if seen.len() > FURTHEST || seen.contains(&node) {
            return Vec::new();
        }
        seen.push(node);
        let inside = model[node]
            .contents
            .iter()
            .filter(|&&inner| model[inner].kind == border && model[inner].triggers.is_empty());
        match inside.copied().collect::<Vec<_>>()[..] {
            [] => self.beyond(node, direction, seen),
            [only] => self.reach(only, direction, seen),
            ref all => either(all.iter().flat_map(|&inner| self.reach(inner, direction, seen))),
        }
    }

    fn beyond(&self, node: NodeId, direction: Direction, seen: &mut Vec<NodeId>) -> Vec<Clause> {
        let model = self.model;
        let next: Vec<NodeId> = match direction {
            Direction::Later => model.outgoing(node).iter().map(|&flow| model.target(flow)).collect(),
            Direction::Earlier => model.incoming(node).iter().map(|&flow| model.source(flow)).collect(),
        };
        let outer = model[node].attached_to.or(model[node].scope).filter(|_| next.is_empty());
        if let Some(outer) = outer {
            return self.beyond(outer, direction, seen);
        }
        let clauses = next.iter().flat_map(|&next| self.reach(next, direction, seen));
        if next.len() == 1 || model[node].kind == Kind::Gateway(GatewayKind::Parallel) {
            clauses.collect()
        } else {
            either(clauses)
        }
    }
}
