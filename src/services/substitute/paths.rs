//! The orders in which a process talks to one partner, with the times between.

use super::{ENDLESS, Step, UNKNOWN};
use crate::behaviour::{Budget, Graph, compile};
use crate::model::{ExchangeKind, GatewayKind, Kind, Model, NodeId, TriggerKind};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const MOST_PATHS: usize = 2_000;
const MOST_STEPS: usize = 200_000;

/// The events that race with the message of a pick.
fn rivals(model: &Model, event: NodeId) -> impl Iterator<Item = NodeId> {
    let is_pick = |&it: &NodeId| model[it].kind == Kind::Gateway(GatewayKind::EventBased);
    model.predecessors(event).into_iter().filter(is_pick).flat_map(|pick| model.successors(pick))
}

/// Whether an event handler talks to the partner, or may make the process do so by a fault.
fn bears_on(model: &Model, handler: NodeId, partner: &str) -> bool {
    model[handler].contents.iter().any(|&node| {
        model.exchange(node).is_some_and(|it| it.partner == partner)
            || model[node].throws(TriggerKind::Error)
            || bears_on(model, node, partner)
    })
}

/// The least time of a timer.
fn deadline(model: &Model, event: NodeId) -> Option<i64> {
    model[event]
        .has_trigger(TriggerKind::Timer)
        .then(|| model.least_and_most(event).map_or(UNKNOWN, |[least, _]| least))
}

fn breaks_off(model: &Model, handler: NodeId) -> bool {
    let ends = [TriggerKind::Error, TriggerKind::Escalation];
    model[handler]
        .contents
        .iter()
        .any(|&node| ends.iter().any(|&end| model[node].throws(end)) || breaks_off(model, node))
}

/// The least time after which an alarm of a scope around `node` throws a fault, or exits.
fn time_out(model: &Model, node: NodeId) -> Option<i64> {
    let handlers = model.scopes(node).flat_map(|scope| &model[scope].contents).copied();
    let alarms = handlers.filter(|&it| model[it].is_event_sub_process() && model.scopes(node).all(|scope| scope != it));
    let starts = alarms.filter(|&it| breaks_off(model, it)).filter_map(|it| model[it].contents.first().copied());
    starts.filter_map(|start| deadline(model, start)).min()
}

fn delay(model: &Model, node: NodeId, partner: &str, is_concurrent: bool) -> Option<Step> {
    let [least, most] = match model[node].kind {
        _ if !model[node].has_trigger(TriggerKind::Timer) => {
            [0, rivals(model, node).filter_map(|it| Some(model.least_and_most(it)?[1])).min()?]
        }
        Kind::Start if !model[node].scope.is_some_and(|handler| bears_on(model, handler, partner)) => return None,
        // How often it has repeated by then is not known.
        _ if model.attribute(node, "timeCycle").is_some() => [0, ENDLESS],
        _ => model.least_and_most(node).unwrap_or([0, ENDLESS]),
    };
    // Beside other branches, a wait may have begun before the last message.
    Some(Step::Delay { least: if is_concurrent { 0 } else { least }, most })
}

fn steps_of(model: &Model, node: NodeId, partner: &str, is_concurrent: bool) -> Vec<Step> {
    let Some(exchange) = model.exchange(node).filter(|it| *it.partner == *partner) else {
        return Vec::from_iter(delay(model, node, partner, is_concurrent));
    };
    let operation = Box::<str>::from(&*exchange.operation);
    let receive = |is_reply, within| Step::Receive { operation: operation.clone(), is_reply, value: None, within };
    match exchange.kind {
        ExchangeKind::Notify => vec![Step::Send(operation.clone())],
        ExchangeKind::Request => vec![Step::Send(operation.clone()), receive(true, time_out(model, node))],
        ExchangeKind::Receive { .. } => {
            let alarms = rivals(model, node).filter_map(|it| deadline(model, it));
            vec![receive(false, alarms.chain(time_out(model, node)).min())]
        }
        ExchangeKind::Reply { .. } => Vec::new(),
    }
}

/// Delays in a row are one, and those at either end are none.
fn tidy(steps: impl Iterator<Item = Step>) -> Vec<Step> {
    let mut path: Vec<Step> = Vec::new();
    for step in steps {
        match (path.last_mut(), step) {
            (None, Step::Delay { .. }) => {}
            (Some(Step::Delay { least, most }), Step::Delay { least: more, most: at_most }) => {
                (*least, *most) = (least.saturating_add(more), most.saturating_add(at_most));
            }
            (_, step) => path.push(step),
        }
    }
    path.pop_if(|last| matches!(last, Step::Delay { .. }));
    path
}

type States = BTreeSet<u32>;

/// The graph as an automaton over the nodes that matter, made deterministic as far as it is walked.
struct Automaton<'a> {
    graph: &'a Graph,
    /// For each step.
    nodes: Vec<Option<NodeId>>,
    moves: FxHashMap<States, BTreeMap<NodeId, States>>,
}

impl Automaton<'_> {
    fn moves(&mut self, states: &States) -> &BTreeMap<NodeId, States> {
        self.moves.entry(states.clone()).or_insert_with(|| {
            let (mut seen, mut stack, mut moves) =
                (states.clone(), Vec::from_iter(states.clone()), BTreeMap::<_, States>::new());
            while let Some(state) = stack.pop() {
                for edge in self.graph.edges_of(state) {
                    match self.nodes[edge.step as usize] {
                        Some(node) => _ = moves.entry(node).or_default().insert(edge.to),
                        None => stack.extend(seen.insert(edge.to).then_some(edge.to)),
                    }
                }
            }
            moves
        })
    }

    /// The longest words that have no node more than `most` times. None if they are too many.
    fn words(&mut self, most: usize) -> Option<Vec<Vec<NodeId>>> {
        let (mut words, mut stack) = (Vec::new(), vec![(States::from([0]), Vec::new())]);
        for _ in 0..MOST_STEPS {
            let Some((states, word)) = stack.pop() else { return Some(words) };
            let (before, is_free) = (stack.len(), |node| word.iter().filter(|&own| own == node).count() < most);
            let moves = self.moves(&states).iter().filter(|(node, _)| is_free(*node));
            stack.extend(moves.map(|(&node, next)| (next.clone(), [&word[..], &[node]].concat())));
            words.extend((stack.len() == before).then_some(word));
        }
        None
    }
}

/// A loop is gone through twice or, if that gives too many paths, once. No path is the start of another.
pub fn of_process(model: &Model, partner: &str, budget: Budget) -> Result<Vec<Vec<Step>>, String> {
    let (net, is_concurrent) = (compile(model, false), model.is_concurrent());
    let graph = Graph::complete(&net, budget)?;
    let steps: Vec<_> = model.graph.node_indices().map(|node| steps_of(model, node, partner, is_concurrent)).collect();
    let node_of = |step: &crate::behaviour::Step| {
        step.occurs.iter().filter_map(|&it| model.as_node(it)).find(|node| !steps[node.index()].is_empty())
    };
    let mut automaton =
        Automaton { graph: &graph, nodes: net.steps.iter().map(node_of).collect(), moves: FxHashMap::default() };
    let paths = [2, 1].into_iter().find_map(|most| {
        let path = |word: &Vec<NodeId>| tidy(word.iter().flat_map(|node| &steps[node.index()]).cloned());
        let mut paths: Vec<_> = automaton.words(most)?.iter().map(path).collect();
        paths.sort_unstable_by(|one, other| other.cmp(one));
        paths.dedup_by(|shorter, longer| longer.starts_with(shorter));
        paths.reverse();
        (paths.len() <= MOST_PATHS).then_some(paths)
    });
    paths.ok_or_else(|| format!("the process talks to {partner} in more orders than the limit of {MOST_PATHS}"))
}
