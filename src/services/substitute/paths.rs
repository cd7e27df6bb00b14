//! The orders in which a process talks to one partner, with the times between.

use super::deadlines::{Alarms, Effect, breaks_off, holds, rivals};
use super::{ENDLESS, Step};
use crate::behaviour::{Budget, Graph, compile};
use crate::model::{ExchangeKind, Kind, Model, NodeId, TriggerKind};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const MOST_PATHS: usize = 2_000;
const MOST_STEPS: usize = 200_000;

/// The least and the most time that the process spends at a node that does not talk to the partner.
fn delay(model: &Model, node: NodeId, partner: &str) -> Option<[i64; 2]> {
    let bears_on_partner = |it| model.exchange(it).is_some_and(|it| it.partner == partner) || breaks_off(model, it);
    Some(match model[node].kind {
        _ if !model[node].has_trigger(TriggerKind::Timer) => {
            [0, rivals(model, node).filter_map(|it| Some(model.least_and_most(it)?[1])).min()?]
        }
        Kind::Start if !model[node].scope.is_some_and(|handler| holds(model, handler, &bears_on_partner)) => {
            return None;
        }
        // How often it has repeated by then is not known.
        _ if model.attribute(node, "timeCycle").is_some() => [0, ENDLESS],
        _ => model.least_and_most(node).unwrap_or([0, ENDLESS]),
    })
}

/// They have no deadlines yet, as those depend on the path.
fn steps_of(model: &Model, node: NodeId, partner: &str) -> Vec<Step> {
    let Some(exchange) = model.exchange(node).filter(|it| *it.partner == *partner) else {
        return Vec::from_iter(delay(model, node, partner).map(|[least, most]| Step::Delay { least, most }));
    };
    let operation = Box::<str>::from(&*exchange.operation);
    match exchange.kind {
        ExchangeKind::Notify => vec![Step::Send(operation)],
        ExchangeKind::Request => vec![Step::Send(operation.clone()), Step::receive(operation, true)],
        ExchangeKind::Receive { .. } => vec![Step::receive(operation, false)],
        ExchangeKind::Reply { .. } => Vec::new(),
    }
}

fn effect(steps: &[Step]) -> Effect {
    match steps.last() {
        Some(&Step::Delay { least, most }) => Effect { awaits: false, takes: [least, most] },
        last => Effect { awaits: matches!(last, Some(Step::Receive { .. })), takes: [0; 2] },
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
    let steps: Vec<_> = model.graph.node_indices().map(|node| steps_of(model, node, partner)).collect();
    let alarms = Alarms::new(model, steps.iter().map(|it| effect(it)).collect());
    let matters = |&node: &NodeId| !steps[node.index()].is_empty() || alarms.is_set_by(node);
    let node_of = |step: &crate::behaviour::Step| step.occurs.iter().filter_map(|&it| model.as_node(it)).find(matters);
    let path = |word: &Vec<NodeId>| {
        let all = word.iter().enumerate().flat_map(|(at, node)| steps[node.index()].iter().map(move |it| (at, it)));
        tidy(all.map(|(at, step)| {
            let mut step = step.clone();
            match &mut step {
                Step::Receive { within, .. } => *within = alarms.deadlines(word, at),
                // Beside other branches, a wait may have begun before the last message.
                Step::Delay { least, .. } if is_concurrent => *least = 0,
                _ => {}
            }
            step
        }))
    };
    let mut automaton =
        Automaton { graph: &graph, nodes: net.steps.iter().map(node_of).collect(), moves: FxHashMap::default() };
    let paths = [2, 1].into_iter().find_map(|most| {
        let mut paths: Vec<_> = automaton.words(most)?.iter().map(path).collect();
        paths.sort_unstable_by(|one, other| other.cmp(one));
        paths.dedup_by(|shorter, longer| longer.starts_with(shorter));
        paths.reverse();
        (paths.len() <= MOST_PATHS).then_some(paths)
    });
    paths.ok_or_else(|| format!("the process talks to {partner} in more orders than the limit of {MOST_PATHS}"))
}
