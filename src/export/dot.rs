//! An automaton in Graphviz DOT, and the automaton of a model's tasks.

use super::task_in;
use crate::behaviour::{Budget, Graph, compile};
use crate::model::Model;
use crate::read::automaton::{Automaton, State, Transition};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// A plain ε is the label of a silent transition.
fn quoted(text: &str) -> String {
    let shown = text.chars().map(|c| match c {
        '\\' | '"' => format!("\\{c}"),
        '&' => "&amp;".to_owned(),
        _ if c.is_control() || text == "ε" => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", if text.is_empty() { "ε".to_owned() } else { shown.collect() })
}

/// The initial state has a blue arrow, an end state a double circle, and a sink is grey.
pub fn dot(automaton: &Automaton) -> String {
    let mut text =
        "digraph automaton {\n  rankdir=LR;\n  node [shape=circle];\n  start [shape=none, label=\"\"];\n".to_owned();
    for State { name, is_initial, is_end, is_sink, .. } in &automaton.states {
        let look = if *is_end {
            " [shape=doublecircle]"
        } else if *is_sink {
            " [style=filled, fillcolor=grey]"
        } else {
            ""
        };
        _ = writeln!(text, "  {name}{look};");
        text.extend(is_initial.then(|| format!("  start -> {name} [color=blue];\n")));
    }
    for Transition { from, label, to, count, .. } in &automaton.transitions {
        let (from, to, label) = (&automaton.states[*from].name, &automaton.states[*to].name, quoted(label));
        let weight = if *count > 0 {
            format!(", tooltip=\"{count}\", penwidth={:.1}", 1.0 + (*count as f64).log10() / 2.0)
        } else {
            String::new()
        };
        _ = writeln!(text, "  {from} -> {to} [label={label}{weight}];");
    }
    text + "}\n"
}

/// With each activity that a state does not offer leading to a sink.
pub fn with_sink(mut automaton: Automaton) -> Automaton {
    let labels: BTreeSet<String> = automaton.transitions.iter().map(|it| it.label.clone()).collect();
    let offered: FxHashSet<(usize, String)> =
        automaton.transitions.iter().map(|it| (it.from, it.label.clone())).collect();
    let sink = automaton.states.len();
    let missing = (0..=sink)
        .flat_map(|from| labels.iter().map(move |label| (from, label.clone())))
        .filter(|it| !offered.contains(it));
    automaton.transitions.extend(missing.map(|(from, label)| Transition {
        from,
        label,
        to: sink,
        ..Transition::default()
    }));
    automaton.states.push(State { name: "sink".into(), is_sink: true, ..State::default() });
    automaton
}

/// The deterministic automaton of the tasks of its runs. One that gets stuck ends in the sink.
pub fn automaton_of(model: &Model, budget: Budget) -> Result<Automaton, String> {
    let net = compile(model, false);
    let (graph, labels) =
        (Graph::complete(&net, budget)?, net.steps.iter().map(|step| task_in(model, step)).collect::<Vec<_>>());
    let closure = |mut stack: Vec<u32>| {
        let mut set = BTreeSet::new();
        while let Some(state) = stack.pop() {
            let silent = graph.edges_of(state).iter().filter(|edge| labels[edge.step as usize].is_none());
            stack.extend(set.insert(state).then_some(silent.map(|edge| edge.to)).into_iter().flatten());
        }
        Vec::from_iter(set)
    };
    let (mut automaton, mut sets, mut stuck) = (Automaton::default(), vec![closure(vec![0])], Vec::new());
    let (mut ids, mut size) = (FxHashMap::from_iter([(sets[0].clone(), 0)]), 0);
    while let Some(set) = sets.get(automaton.states.len()).cloned() {
        let (from, mut onward) = (automaton.states.len(), BTreeMap::<&str, Vec<u32>>::new());
        let ends = |is_stuck: bool| {
            set.iter().map(|&it| &graph.states[it as usize]).any(|it| it.is_final && it.is_stuck == is_stuck)
        };
        automaton.states.push(State {
            name: format!("q{from}"),
            is_initial: from == 0,
            is_end: ends(false),
            ..State::default()
        });
        stuck.extend(ends(true).then_some(from));
        for edge in set.iter().flat_map(|&state| graph.edges_of(state)) {
            labels[edge.step as usize].iter().for_each(|label| onward.entry(label).or_default().push(edge.to));
        }
        for (label, states) in onward {
            let to = *ids.entry(closure(states)).or_insert_with_key(|set| {
                size += set.len();
                sets.push(set.clone());
                sets.len() - 1
            });
            automaton.transitions.push(Transition { from, label: label.to_owned(), to, ..Transition::default() });
        }
        if size > budget.states {
            return Err(format!("the automaton is larger than {} states; raise that with --max-states", budget.states));
        }
    }
    if !automaton.states.iter().any(|state| state.is_end) {
        return Err("no run of the model finishes, so its automaton would have no end state".to_owned());
    }
    let sink = automaton.states.len();
    automaton.states.extend((!stuck.is_empty()).then(|| State {
        name: "sink".into(),
        is_sink: true,
        ..State::default()
    }));
    automaton.transitions.extend(stuck.into_iter().map(|from| Transition { from, to: sink, ..Transition::default() }));
    Ok(automaton)
}
