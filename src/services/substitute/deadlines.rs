//! How long a process waits for an answer, by the alarms of its picks and scopes.

use crate::model::{GatewayKind, Kind, Model, NodeId, TriggerKind, length_in_words};
use rustc_hash::FxHashMap;
use std::fmt;

/// The most that the process waits for an answer and the `earlier` ones before it, all together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    pub length: i64,
    pub earlier: usize,
    /// Otherwise it is the worst case, and a candidate that misses it may be in time all the same.
    pub is_certain: bool,
}

impl Deadline {
    /// Only an answer at once is certain to meet it.
    const COMPUTED: Self = Self { length: 0, earlier: 0, is_certain: false };

    pub fn of(length: i64) -> Self {
        Self { length, earlier: 0, is_certain: true }
    }

    fn implies(self, other: Self) -> bool {
        self.length <= other.length && self.earlier >= other.earlier && self.is_certain >= other.is_certain
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_certain, length_in_words(self.length), self.earlier) {
            (false, ..) => write!(f, "in time"),
            (true, length, 0) => write!(f, "within {length}"),
            (true, length, 1) => write!(f, "within {length} together with the answer before"),
            (true, length, earlier) => write!(f, "within {length} together with the {earlier} answers before"),
        }
    }
}

/// The events that race with the message of a pick.
pub fn rivals(model: &Model, event: NodeId) -> impl Iterator<Item = NodeId> {
    let is_pick = |&it: &NodeId| model[it].kind == Kind::Gateway(GatewayKind::EventBased);
    model.predecessors(event).into_iter().filter(is_pick).flat_map(|pick| model.successors(pick))
}

/// Whether a node at any depth in `scope` is such.
pub fn holds(model: &Model, scope: NodeId, is_such: &impl Fn(NodeId) -> bool) -> bool {
    model[scope].contents.iter().any(|&node| is_such(node) || holds(model, node, is_such))
}

/// Whether it throws a fault, or exits.
pub fn breaks_off(model: &Model, node: NodeId) -> bool {
    model[node].throws(TriggerKind::Error) || model[node].throws(TriggerKind::Escalation)
}

fn of_timer(model: &Model, event: NodeId) -> Option<Deadline> {
    let least = || model.least_and_most(event).map_or(Deadline::COMPUTED, |[least, _]| Deadline::of(least));
    model[event].has_trigger(TriggerKind::Timer).then(least)
}

/// An event handler that can break its scope off after a time.
struct Alarm {
    handler: NodeId,
    deadline: Deadline,
    /// Nothing in its scope waits side by side, so all waits add up.
    is_sequential: bool,
}

/// What a node does on a path.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub awaits: bool,
    /// The least and the most time that it takes by the process's own doing.
    pub takes: [i64; 2],
}

/// The alarms of each scope in which the process awaits an answer.
pub struct Alarms<'a> {
    model: &'a Model,
    effects: Vec<Effect>,
    by_scope: FxHashMap<NodeId, Vec<Alarm>>,
}

impl<'a> Alarms<'a> {
    /// There is an effect for each node.
    pub fn new(model: &'a Model, effects: Vec<Effect>) -> Self {
        let mut by_scope = FxHashMap::<_, Vec<_>>::default();
        let is_split =
            |it: NodeId| matches!(model[it].kind, Kind::Gateway(GatewayKind::Parallel | GatewayKind::Inclusive));
        for handler in model.flow_nodes().filter(|&it| model[it].is_event_sub_process()) {
            if let Some(deadline) = model[handler].contents.first().and_then(|&start| of_timer(model, start))
                && let Some(scope) = model[handler].scope
                && holds(model, handler, &|it| breaks_off(model, it))
                && holds(model, scope, &|it| effects[it.index()].awaits)
            {
                let is_sequential = !holds(model, scope, &is_split);
                by_scope.entry(scope).or_default().push(Alarm { handler, deadline, is_sequential });
            }
        }
        Self { model, effects, by_scope }
    }

    /// Whether it starts the clock of an alarm.
    pub fn is_set_by(&self, node: NodeId) -> bool {
        self.model[node].kind == Kind::Start && self.model[node].scope.is_some_and(|it| self.by_scope.contains_key(&it))
    }

    /// Those of the answer that the node at `at` awaits, on a path through these `nodes`.
    pub fn deadlines(&self, nodes: &[NodeId], at: usize) -> Vec<Deadline> {
        let model = self.model;
        let mut all: Vec<_> = rivals(model, nodes[at]).filter_map(|it| of_timer(model, it)).collect();
        for scope in model.scopes(nodes[at]) {
            let alarms = self.by_scope.get(&scope).into_iter().flatten();
            for alarm in alarms.filter(|alarm| model.scopes(nodes[at]).all(|it| it != alarm.handler)) {
                all.push(alarm.deadline);
                all.extend(self.shared((scope, alarm), nodes, at).into_iter().flatten());
            }
        }
        all.sort_unstable();
        all.dedup();
        all.iter().copied().filter(|&own| !all.iter().any(|&other| other != own && other.implies(own))).collect()
    }

    /// An alarm runs from the start of its scope, so the answers and the waits in that share its time.
    fn shared(&self, (scope, alarm): (NodeId, &Alarm), nodes: &[NodeId], at: usize) -> [Option<Deadline>; 2] {
        let (model, effect) = (self.model, |node: &NodeId| self.effects[node.index()]);
        let is_start = |&it: &NodeId| model[it].kind == Kind::Start && model[it].scope == Some(scope);
        let is_inside = |&it: &NodeId| model.scopes(it).any(|outer| outer == scope);
        let is_beside = |&it: &NodeId| {
            model.scopes(it).take_while(|&outer| outer != scope).any(|outer| model[outer].is_event_sub_process())
        };
        let before = &nodes[nodes[..at].iter().rposition(is_start).unwrap_or(0)..at];
        let after = nodes[at + 1..].iter().take_while(|it| !is_start(it) && !(effect(it).awaits && is_inside(it)));
        // A handler's own timer runs beside the scope.
        let waits = before.iter().chain(after).filter(|it| is_inside(it) && model[**it].kind != Kind::Start);
        let answers = before.iter().filter(|it| effect(it).awaits);
        let [least, most] =
            [0, 1].map(|end| waits.clone().fold(0_i64, |sum, it| sum.saturating_add(effect(it).takes[end])));
        let is_sum = alarm.is_sequential
            && waits.chain(answers.clone()).chain([&nodes[at]]).all(|it| is_inside(it) && !is_beside(it));
        let Deadline { length, is_certain, .. } = alarm.deadline;
        let shared = Deadline {
            length: length.saturating_sub(most).max(0),
            earlier: answers.count(),
            is_certain: is_certain && is_sum && most < length,
        };
        // No candidate is to blame for an alarm that the process's own waits use up.
        let is_in_reach = !is_sum || least < length;
        // A loop may go round more often than any path does.
        [is_in_reach.then_some(shared), before.contains(&nodes[at]).then_some(Deadline::COMPUTED)]
    }
}
