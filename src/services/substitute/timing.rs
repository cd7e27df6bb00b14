//! What each node of a process means for one partner, and how its alarms bear on that.
//!
//! The token game has no clocks, so there an alarm can ring at any moment. Here one that breaks its scope off is the
//! deadline of the partner's answers, and rings only while the scope waits for something else.

use super::step::{Deadline, ENDLESS, Step, delays};
use crate::model::{ExchangeKind, GatewayKind, Kind, Model, NodeId, Passes, TriggerKind};
use petgraph::algo::kosaraju_scc;
use petgraph::visit::{Dfs, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

/// The events that race with one of a pick.
fn rivals(model: &Model, event: NodeId) -> impl Iterator<Item = NodeId> {
    let is_pick = |&it: &NodeId| model[it].kind == Kind::Gateway(GatewayKind::EventBased);
    model.predecessors(event).into_iter().filter(is_pick).flat_map(|pick| model.successors(pick))
}

/// The nodes in `scope`, at any depth.
fn within(model: &Model, scope: NodeId) -> impl Iterator<Item = NodeId> {
    let mut stack = model[scope].contents.to_vec();
    std::iter::from_fn(move || stack.pop().inspect(|&node| stack.extend(&model[node].contents)))
}

/// The node, and the scopes around it that lie in `scope`.
fn up_to(model: &Model, node: NodeId, scope: NodeId) -> impl Iterator<Item = NodeId> {
    [node].into_iter().chain(model.scopes(node)).take_while(move |&it| it != scope)
}

/// The least and the most time of a timer.
fn length(model: &Model, event: NodeId) -> Option<[i64; 2]> {
    model[event].has_trigger(TriggerKind::Timer).then(|| model.least_and_most(event).unwrap_or([0, ENDLESS]))
}

fn deadline([least, most]: [i64; 2]) -> Deadline {
    Deadline { is_certain: most < ENDLESS, ..Deadline::of(least) }
}

/// An alarm of a pick is no certain deadline if the process may wait for the message again after it.
fn of_pick(model: &Model, message: NodeId) -> Vec<Deadline> {
    let wanted = |node| model.exchange(node).map(|it| (&it.partner, &it.operation));
    let of_alarm = |alarm| {
        let first = deadline(length(model, alarm)?);
        let mut later = Dfs::new(&model.graph, alarm).iter(&model.graph).flat_map(|it| within(model, it).chain([it]));
        Some(Deadline { is_certain: first.is_certain && !later.any(|it| wanted(it) == wanted(message)), ..first })
    };
    rivals(model, message).filter_map(of_alarm).collect()
}

/// An event handler that can throw a fault, or exit, after a time.
struct Alarm {
    handler: NodeId,
    /// The least time after which it can, and the most after which it does.
    length: [i64; 2],
}

/// Whether the scope can come to a plain end, or waits on its way to another.
fn can_linger(model: &Model, scope: NodeId) -> bool {
    let mut stack = Vec::from_iter(model[scope].contents.first().copied());
    let mut seen = FxHashSet::default();
    while let Some(node) = stack.pop() {
        if model[node].kind == Kind::Catch || model[node].kind == Kind::End && model[node].triggers.is_empty() {
            return true;
        }
        let goes_on = model[node].contents.is_empty() || can_linger(model, node);
        let next = model.successors(node).filter(|_| goes_on).chain(model[node].boundary_events.iter().copied());
        stack.extend(next.filter(|&it| seen.insert(it)));
    }
    false
}

/// A scope that has such alarms.
#[derive(Default)]
struct Timed {
    alarms: Vec<Alarm>,
    has_splits: bool,
    /// A message or a wait in it can come any number of times.
    has_loops: bool,
    /// The most that all its waits take.
    waits: i64,
}

pub struct Timing<'a> {
    model: &'a Model,
    partner: &'a str,
    timed: FxHashMap<NodeId, Timed>,
    looping: FxHashSet<NodeId>,
    /// For each node, without the delays that only an alarm bounds, and without deadlines.
    steps: Vec<Vec<Step>>,
    /// The deadlines that a message has by the alarms of its pick.
    of_picks: FxHashMap<NodeId, Vec<Deadline>>,
    /// A wait may have begun before the last message.
    is_concurrent: bool,
}

impl<'a> Timing<'a> {
    pub fn new(model: &'a Model, partner: &'a str) -> Self {
        let cycles = kosaraju_scc(&model.graph).into_iter().filter(|nodes| nodes.len() > 1).flatten();
        let looping = cycles.chain(model.flow_nodes().filter(|&it| model[it].passes != Passes::One)).collect();
        let mut timed = FxHashMap::<_, Timed>::default();
        let breaks_off = |it: NodeId| model[it].throws(TriggerKind::Error) || model[it].throws(TriggerKind::Escalation);
        let handlers = || model.flow_nodes().filter(|&it| model[it].is_event_sub_process());
        for handler in handlers().filter(|&it| within(model, it).any(breaks_off)) {
            let length = model[handler].contents.first().and_then(|&start| length(model, start));
            if let Some((scope, [least, most])) = model[handler].scope.zip(length) {
                let length = [least, if can_linger(model, handler) { ENDLESS } else { most }];
                timed.entry(scope).or_default().alarms.push(Alarm { handler, length });
            }
        }
        let awaited = model.exchanges().filter(|(_, it)| it.partner == partner);
        let of_picks = awaited.map(|(node, _)| (node, of_pick(model, node))).collect();
        let mut own = Self { model, partner, timed, looping, of_picks, steps: Vec::new(), is_concurrent: false };
        own.steps = model.graph.node_indices().map(|node| own.steps_of(node)).collect();
        let has_steps = |it: &NodeId| !own.steps[it.index()].is_empty();
        for (&scope, timed) in &mut own.timed {
            let busy = || within(model, scope).filter(has_steps);
            timed.has_splits = within(model, scope).any(|it| model[it].kind.is_concurrent_gateway());
            timed.has_loops = busy().any(|node| up_to(model, node, scope).any(|it| own.looping.contains(&it)));
            timed.waits = delays(busy().flat_map(|it| &own.steps[it.index()]))[1];
        }
        own.is_concurrent =
            model.flow_nodes().any(|it| model[it].kind.is_concurrent_gateway() || model[it].passes != Passes::One)
                || handlers().flat_map(|it| within(model, it)).any(|it| has_steps(&it));
        own
    }

    fn is_with_partner(&self, node: NodeId) -> bool {
        self.model.exchange(node).is_some_and(|it| it.partner == self.partner)
    }

    fn steps_of(&self, node: NodeId) -> Vec<Step> {
        let model = self.model;
        let operation =
            |node| model.exchange(node).filter(|_| self.is_with_partner(node)).map(|it| (*it.operation).into());
        if let Some((exchange, operation)) = model.exchange(node).zip(operation(node)) {
            return match exchange.kind {
                ExchangeKind::Notify => vec![Step::Send(operation)],
                ExchangeKind::Request => vec![Step::Send(operation.clone()), Step::receive(operation, true)],
                ExchangeKind::Receive { .. } => vec![Step::receive(operation, false)],
                ExchangeKind::Reply { .. } => Vec::new(),
            };
        }
        let Some([least, most]) = length(model, node) else {
            let most = rivals(model, node).filter_map(|it| Some(length(model, it)?[1])).min();
            return Vec::from_iter(most.map(|most| self.delay(node, 0, most)));
        };
        let handler = model[node].scope.filter(|_| model[node].kind == Kind::Start);
        match handler {
            Some(it) if self.alarm_of(node).is_some() || !within(model, it).any(|it| self.is_with_partner(it)) => {
                Vec::new()
            }
            // How often it has repeated by then is not known.
            Some(_) if model.attribute(node, "timeCycle").is_some() => vec![Step::Delay { least: 0, most: ENDLESS }],
            Some(_) => vec![Step::Delay { least: 0, most }],
            None => {
                let silences = rivals(model, node).filter_map(operation).map(Step::Silence);
                [self.delay(node, least, most)].into_iter().chain(silences).collect()
            }
        }
    }

    /// A loop may go round more often than any path does.
    fn delay(&self, node: NodeId, least: i64, most: i64) -> Step {
        let repeats = [node].into_iter().chain(self.model.scopes(node)).any(|it| self.looping.contains(&it));
        Step::Delay { least, most: if repeats { ENDLESS } else { most } }
    }

    /// The alarm that this event starts, and its scope.
    fn alarm_of(&self, event: NodeId) -> Option<(NodeId, &Alarm)> {
        let handler = self.model[event].scope.filter(|_| self.model[event].kind == Kind::Start)?;
        let scope = self.model[handler].scope?;
        self.timed.get(&scope)?.alarms.iter().find(|it| it.handler == handler).map(|alarm| (scope, alarm))
    }

    /// Each with its scope.
    fn alarms_over(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &Alarm)> {
        let scopes = self.model.scopes(node).filter_map(|scope| Some((scope, self.timed.get(&scope)?)));
        let all = scopes.flat_map(|(scope, timed)| timed.alarms.iter().map(move |alarm| (scope, alarm)));
        all.filter(move |(_, alarm)| !self.model.lies_in(node, alarm.handler))
    }

    /// Whether it waits for another partner, or stands for work that the process does not show.
    fn waits_for_others(&self, node: NodeId) -> bool {
        match self.model.exchange(node).map(|it| &it.kind) {
            Some(ExchangeKind::Request | ExchangeKind::Receive { .. }) => !self.is_with_partner(node),
            Some(_) => false,
            None => {
                self.model[node].is_task()
                    && !matches!(self.model.attribute(node, "activity"), Some("assign" | "validate"))
            }
        }
    }

    /// The scope whose alarm alone limits the time at this node, and that limit.
    fn bound(&self, node: NodeId) -> Option<(NodeId, i64)> {
        let is_open = self.steps[node.index()].is_empty() && self.waits_for_others(node);
        let alarms = self.alarms_over(node).filter(|_| is_open).chain(self.alarm_of(node));
        alarms.map(|(scope, alarm)| (scope, alarm.length[1])).min_by_key(|it| it.1)
    }

    /// Whether a path depends on when it occurs.
    pub fn matters(&self, node: NodeId) -> bool {
        let starts_clock = self.model[node].kind == Kind::Start
            && self.model[node].scope.filter(|scope| self.timed.contains_key(scope)).is_some_and(|scope| {
                within(self.model, scope).any(|it| self.steps[it.index()].iter().any(Step::is_answer))
            });
        !self.steps[node.index()].is_empty() || starts_clock || self.bound(node).is_some()
    }

    /// Whether `node` can occur while the process stands at the `pending` ones.
    pub fn can_occur(&self, node: NodeId, mut pending: impl Iterator<Item = NodeId>) -> bool {
        self.alarm_of(node).is_none_or(|(scope, alarm)| {
            let waits_outlast = self.timed[&scope].waits >= alarm.length[0];
            pending.any(|it| {
                let is_slow = match self.steps[it.index()].first() {
                    Some(Step::Delay { .. }) => waits_outlast,
                    _ => self.waits_for_others(it),
                };
                is_slow && self.alarms_over(it).any(|over| over.1.handler == alarm.handler)
            })
        })
    }

    /// The steps of the path through these `nodes`.
    pub fn steps(&self, nodes: &[NodeId]) -> Vec<Step> {
        // An alarm's time passes once between two messages, however much is waited for.
        let (mut path, mut spent) = (Vec::new(), Vec::new());
        for (at, &node) in nodes.iter().enumerate() {
            let bound = self.bound(node).filter(|(scope, _)| !spent.contains(scope));
            spent.extend(bound.map(|it| it.0));
            path.extend(bound.map(|(scope, most)| self.delay(scope, 0, most)));
            for mut step in self.steps[node.index()].iter().cloned() {
                match &mut step {
                    Step::Receive { within, .. } => *within = self.deadlines(nodes, at),
                    Step::Delay { least, .. } if self.is_concurrent => *least = 0,
                    _ => {}
                }
                if step.is_message() {
                    spent.clear();
                }
                path.push(step);
            }
        }
        path
    }

    fn deadlines(&self, nodes: &[NodeId], at: usize) -> Vec<Deadline> {
        let mut all = self.of_picks.get(&nodes[at]).cloned().unwrap_or_default();
        for (scope, alarm) in self.alarms_over(nodes[at]) {
            all.extend(self.shared((scope, deadline(alarm.length)), nodes, at));
        }
        Deadline::tightest(all)
    }

    /// An alarm runs from the start of its scope, so the answers and the waits in that share its time.
    fn shared(&self, (scope, whole): (NodeId, Deadline), nodes: &[NodeId], at: usize) -> Vec<Deadline> {
        let (model, timed) = (self.model, &self.timed[&scope]);
        let is_start = |&it: &NodeId| model[it].kind == Kind::Start && model[it].scope == Some(scope);
        let is_answer = |it: &&NodeId| self.steps[it.index()].iter().any(Step::is_answer);
        let before = &nodes[nodes[..at].iter().rposition(is_start).unwrap_or(0)..at];
        let after =
            nodes[at + 1..].iter().take_while(|it| !is_start(it) && !(is_answer(it) && model.lies_in(**it, scope)));
        // A handler's own timer runs beside the scope.
        let own = before.iter().chain(after).filter(|&&it| model.lies_in(it, scope) && model[it].kind != Kind::Start);
        let (answers, waits) =
            (before.iter().filter(is_answer), delays(own.clone().flat_map(|it| &self.steps[it.index()])));
        let is_in_line = |&node: &NodeId| {
            model.lies_in(node, scope) && !up_to(model, node, scope).any(|it| model[it].is_event_sub_process())
        };
        let is_sum = !timed.has_splits && own.chain(answers.clone()).chain([&nodes[at]]).all(is_in_line);
        let (earlier, mut all) = (answers.count(), vec![whole]);
        // No candidate is to blame for an alarm that the process's own waits use up.
        if !is_sum || waits[0] < whole.length || !whole.is_certain {
            all.extend(Deadline { is_certain: whole.is_certain && is_sum, ..whole }.shared(earlier, waits));
        }
        // However often a loop goes round, answers at once are in time.
        all.extend(timed.has_loops.then_some(Deadline { length: 0, earlier, is_certain: false }));
        all
    }
}
