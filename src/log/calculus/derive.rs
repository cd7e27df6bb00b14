//! Applies the assumptions, each after those whose conclusions it can use.

use super::KEEPING;
use super::search::{Prepared, Search, Stop};
use super::world::{Cause, Derivation, Derived, Finding, Stretch, World, stretch, time_of};
use crate::language::calculus::{Atom, Happens, Literal, Theory};
use crate::language::data::Value;
use crate::language::{Operand, Statement};
use crate::log::events::{Activity, Event, EventId, Log, LogError, Slot, set};
use crate::log::selection::Subject;
use crate::log::texts::{NONE, TextId};
use crate::log::values::Values;
use petgraph::graph::DiGraph;
use std::cell::RefCell;

/// Whether what `derived` concludes can make a difference to `used`, a literal of `user`.
pub fn feeds(derived: &Literal, used: &Literal, user: &Statement, theory: &Theory) -> bool {
    let label = derived.event().and_then(|event| event.label.as_deref());
    let selects = |operand: &Operand| {
        label.is_some_and(|label| Subject::new(label, "", true).residue(&operand.selector).is_some())
    };
    match (&used.atom, &derived.atom) {
        (Atom::Happens(event), _) => selects(&user.operands[event.operand]),
        (Atom::Holds { fluent, .. }, Atom::Holds { fluent: other, .. }) => fluent == other,
        (Atom::Holds { fluent, .. }, _) => {
            theory.fluents.iter().filter(|it| it.name == *fluent).flat_map(|it| &it.operands).any(selects)
        }
        (Atom::Compare(..), _) => false,
    }
}

/// An assumption may ask that what it derives is not there yet.
fn in_order(theory: &Theory) -> Result<Vec<usize>, LogError> {
    let mut graph = DiGraph::<usize, ()>::new();
    let all: Vec<_> = theory
        .assumptions
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((graph.add_node(at), &it.1, it.1.implication.as_ref()?)))
        .collect();
    for ((from, _, giver), (to, statement, taker)) in
        all.iter().flat_map(|one| all.iter().map(move |other| (one, other)))
    {
        let mut used = taker.premise.iter().filter(|literal| from != to || !literal.is_negated);
        if used.any(|used| giver.conclusions[0].iter().any(|derived| feeds(derived, used, statement, theory))) {
            graph.add_edge(*from, *to, ());
        }
    }
    let order = petgraph::algo::toposort(&graph, None).map_err(|cycle| {
        LogError::whole(format!(
            "the assumption {} rests on what it derives itself; break the circle",
            theory.assumptions[graph[cycle.node_id()]].0
        ))
    });
    Ok(order?.into_iter().map(|node| graph[node]).collect())
}

/// `world` has nothing derived yet.
pub fn derive(theory: &Theory, world: World, values: &RefCell<Values>, work: usize) -> Result<Derived, Stop> {
    let mut derived = Derived::default();
    for assumption in in_order(theory)? {
        let statement = &theory.assumptions[assumption].1;
        let Some(implication) = &statement.implication else { continue };
        let (prepared, mut met) = (
            Prepared::new(statement, implication, theory, World { derived: &derived, ..world }, values, false)?,
            Vec::new(),
        );
        let mut search = Search::new(&prepared, values, work);
        search.solve(&prepared.premise, &mut |search| {
            met.extend(search.is_settled().then(|| (search.bindings.clone(), search.trail.clone())));
            search.spend(KEEPING)
        })?;
        let vague = prepared.premise.into_iter().flat_map(|step| step.index.vague).flatten().chain(search.unknown);
        let vague = Vec::from_iter(vague.map(|(event, lacking)| (assumption, event, lacking)));
        derived.roles.push((assumption, prepared.roles));
        derived.vague.extend(vague);
        for (bindings, grounds) in met {
            for (literal, place) in implication.conclusions[0].iter().zip(implication.premise.len()..) {
                let ((first, last), derivation) =
                    (stretch(&literal.window, &bindings, true), derived.derivations.len());
                match &literal.atom {
                    Atom::Holds { fluent, arguments } => {
                        let arguments = arguments.iter().map(|&it| bindings[it] as TextId).collect();
                        let stretch =
                            Stretch { arguments, first, last, cause: Cause::Derivation(derivation), end: None };
                        let fluent = theory.fluents.iter().position(|it| it.name == *fluent).filter(|_| first <= last);
                        derived.stretches.extend(fluent.map(|fluent| (fluent, stretch)));
                    }
                    Atom::Happens(event)
                        if first < world.horizon()
                            && let Finding::Event(anchor) = grounds[0].finding =>
                    {
                        // Right after the event that it is `at`, or else after all of its time.
                        let moment = if literal.window[0].1.offset.is_some() { first - 1 } else { first + 1 };
                        let log = derived.log.get_or_insert_with(|| world.recorded.clone());
                        add_event(log, event, Event { time: time_of(first), ..*log.event(anchor) }, &bindings);
                        derived.events.push((moment, derivation));
                    }
                    _ => continue,
                }
                derived.derivations.push(Derivation {
                    assumption,
                    literal: place,
                    bindings: bindings.clone(),
                    grounds: grounds.clone(),
                });
            }
        }
    }
    Ok(derived)
}

/// It lies in the case of `like`, and has only the parameters that it is given.
fn add_event(log: &mut Log, event: &Happens, like: Event, bindings: &[i128]) {
    let (id, name) = (log.events.len() as EventId, log.texts.intern(event.label.as_deref().unwrap_or_default()));
    let mut made =
        Event { activity: log.activity_id(Activity { name, id: NONE, is_task: true }), resource: NONE, ..like };
    let mut given: Vec<_> =
        event.parameters.iter().map(|(field, variable)| (field, bindings[*variable] as TextId)).collect();
    for comparison in &event.constants {
        if let Value::Constant(_, text) = &comparison.value {
            given.push((&comparison.field, log.texts.intern(text)));
        }
    }
    for (field, value) in given {
        match log.slot(field) {
            Slot::Resource => made.resource = value,
            Slot::Column { column, of_case: false } => set(&mut log.columns[column].of_event, id, value),
            _ => {}
        }
    }
    log.events.push(made);
}
