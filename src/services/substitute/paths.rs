//! The orders in which a process talks to one partner, with the times between.

use super::step::Step;
use super::timing::Timing;
use crate::behaviour::{Budget, Graph, compile};
use crate::model::{Model, NodeId};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const MOST_PATHS: usize = 2_000;
const MOST_STEPS: usize = 200_000;

/// Delays in a row are one, and those at either end are none.
fn tidy(steps: Vec<Step>) -> Vec<Step> {
    let mut path: Vec<Step> = Vec::new();
    for step in steps {
        match (path.last_mut(), step) {
            (None, step) if !step.is_message() => {}
            (Some(Step::Delay { least, most }), Step::Delay { least: more, most: at_most }) => {
                (*least, *most) = (least.saturating_add(more), most.saturating_add(at_most));
            }
            (_, step) => path.push(step),
        }
    }
    path.truncate(path.iter().rposition(Step::is_message).map_or(0, |last| last + 1));
    path
}

type States = BTreeSet<u32>;

/// The graph as an automaton over the nodes that matter, made deterministic as far as it is walked.
struct Automaton<'a> {
    graph: &'a Graph,
    timing: &'a Timing<'a>,
    /// For each step, its node, and the one that matters among those that occur in it.
    nodes: Vec<(NodeId, Option<NodeId>)>,
    moves: FxHashMap<States, BTreeMap<NodeId, States>>,
}

impl Automaton<'_> {
    fn moves(&mut self, states: &States) -> &BTreeMap<NodeId, States> {
        self.moves.entry(states.clone()).or_insert_with(|| {
            let (mut seen, mut stack, mut moves) =
                (states.clone(), Vec::from_iter(states.clone()), BTreeMap::<_, States>::new());
            while let Some(state) = stack.pop() {
                for edge in self.graph.edges_of(state) {
                    let pending = self.graph.edges_of(state).iter().map(|it| self.nodes[it.step as usize].0);
                    match self.nodes[edge.step as usize].1 {
                        Some(node) if !self.timing.can_occur(node, pending) => {}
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
    let (net, timing) = (compile(model, false), &Timing::new(model, partner));
    let graph = &Graph::complete(&net, budget)?;
    let nodes = net.steps.iter().map(|step| {
        (step.node, step.occurs.iter().filter_map(|&it| model.as_node(it)).find(|&node| timing.matters(node)))
    });
    let mut automaton = Automaton { graph, timing, nodes: nodes.collect(), moves: FxHashMap::default() };
    let path = |word: &Vec<NodeId>| tidy(timing.steps(word));
    let paths = [2, 1].into_iter().find_map(|most| {
        let mut paths: Vec<_> = automaton.words(most)?.iter().map(path).collect();
        paths.sort_unstable_by(|one, other| other.cmp(one));
        paths.dedup_by(|shorter, longer| longer.starts_with(shorter));
        paths.reverse();
        (paths.len() <= MOST_PATHS).then_some(paths)
    });
    paths.ok_or_else(|| format!("the process talks to {partner} in more orders than the limit of {MOST_PATHS}"))
}
