//! A requirement that a log has broken, as a path.

use super::step::{Deadline, Step, delays};
use crate::language::calculus::{Happens, Implication, Limit, Literal, VariableId};
use crate::language::data::{Duration, Relation, Value};
use crate::language::{Form, Order, Statement};
use crate::read::SECOND;
use std::collections::{BTreeMap, BTreeSet};

const FORMS: &str = "write it as `leads-to`, or as `when … then …` with each event after the one before, and in the conclusion only events with at most one value each";

/// `ic.CPS.capture` and the like, if it names the partner.
fn step_of(label: &str, partner: &str) -> Option<Step> {
    let (kind, rest) = label.split_once('.')?;
    let operation = rest
        .get(partner.len()..)
        .filter(|_| rest[..partner.len()].eq_ignore_ascii_case(partner))?
        .strip_prefix('.')?
        .into();
    match kind {
        "ic" => Some(Step::Send(operation)),
        "ir" | "rc" => Some(Step::receive(operation, kind == "ir")),
        _ => None,
    }
}

fn scaled(length: i64, written: &[Duration], unit: Option<i64>) -> Result<i64, String> {
    match (written.iter().find(|it| !it.has_unit), unit) {
        (None, _) => Ok(length),
        (Some(_), _) if written.iter().any(|it| it.has_unit) => {
            Err("some of its times have a unit, and others have none".to_owned())
        }
        (Some(_), Some(unit)) => Ok((length as f64 / SECOND as f64 * unit as f64) as i64),
        (Some(bare), None) => Err(format!("`{}` has no unit; give one, as in --unit minutes", bare.text)),
    }
}

/// A time before a message that is sent is a delay, and one before a message that is received a deadline.
fn push(steps: &mut Vec<Step>, mut step: Step, limit: Option<i64>) {
    match &mut step {
        Step::Receive { within, .. } => within.extend(limit.map(Deadline::of)),
        _ => steps.extend(limit.filter(|_| !steps.is_empty()).map(|most| Step::Delay { least: 0, most })),
    }
    steps.push(step);
}

/// Whether a path can say all that it asks. To leave out a condition of the premise only asks more.
fn is_path(implication: &Implication) -> bool {
    let has_plain_value = |event: &Happens| match &event.constants[..] {
        [only] => only.relation == Relation::EQUAL && matches!(only.value, Value::Constant(..)),
        all => all.is_empty(),
    };
    // The times of the event before, from which alone a path can count a deadline.
    let mut previous: Vec<VariableId> = Vec::new();
    let follows = |(literal, event): (&Literal, &Happens)| {
        let is_in_line = literal.window.iter().all(|(limit, point)| match (limit, point.offset.unwrap_or(0)) {
            (Limit::After | Limit::Since | Limit::At, offset) => offset == 0,
            (Limit::Before | Limit::Until, offset) => offset > 0 && previous.contains(&point.variable),
        });
        let same = literal.window.iter().filter(|it| it.0 == Limit::At).map(|it| it.1.variable);
        previous = same.chain([event.time]).collect();
        is_in_line
    };
    matches!(&implication.conclusions[..], [only] if only.iter().all(|it| it.event().is_some_and(has_plain_value)))
        && implication.literals().all(|it| !it.is_negated)
        && implication.literals().filter_map(|it| Some((it, it.event()?))).all(follows)
}

/// None at all if it does not name the partner.
pub fn steps(statement: &Statement, partner: &str, unit: Option<i64>) -> Result<Vec<Step>, String> {
    let named: Vec<_> = statement.operands.iter().map(|it| step_of(it.text.trim_matches('"'), partner)).collect();
    let mut steps = Vec::new();
    match (&statement.implication, statement.form, &named[..]) {
        _ if named.iter().all(Option::is_none) => {}
        (None, Form::Order { order: Order::LeadsTo, .. }, [Some(first), Some(second)]) => {
            let within = statement.pairing.within.as_slice();
            push(&mut steps, first.clone(), None);
            push(
                &mut steps,
                second.clone(),
                within.first().map(|it| scaled(it.microseconds, within, unit)).transpose()?,
            );
        }
        (Some(implication), ..) if is_path(implication) => {
            // The calls so far, each with the variables that it has.
            let mut calls: Vec<(Box<str>, Vec<VariableId>)> = Vec::new();
            for (at, literal, event) in
                implication.literals().enumerate().filter_map(|(at, it)| Some((at, it, it.event()?)))
            {
                let limit = bound(literal).map(|it| scaled(it, &implication.durations, unit)).transpose()?;
                let variables: Vec<_> = event.parameters.iter().map(|it| it.1).collect();
                let is_callee = |(_, own): &&(Box<str>, Vec<VariableId>)| variables.iter().any(|it| own.contains(it));
                let constant =
                    event.constants.iter().filter(|it| it.relation == Relation::EQUAL).find_map(|it| match &it.value {
                        Value::Constant(_, text) => Some(text.clone()),
                        Value::Field(_) => None,
                    });
                match (named[event.operand].clone(), calls.iter().rfind(is_callee)) {
                    (Some(step), _) => {
                        calls.extend(if let Step::Send(operation) = &step {
                            Some((operation.clone(), variables))
                        } else {
                            None
                        });
                        push(&mut steps, step, limit);
                    }
                    // The value that a call has returned is an event of its own.
                    (None, Some((called, _))) if constant.is_some() => {
                        if !matches!(steps.last(), Some(Step::Receive { operation, .. }) if operation == called) {
                            push(&mut steps, Step::receive(called.clone(), true), limit);
                        }
                    }
                    (None, _) if at >= implication.premise.len() => {
                        return Err(format!("a path has no step for {}", statement.operands[event.operand].text));
                    }
                    (None, _) => {
                        steps.extend(limit.filter(|_| !steps.is_empty()).map(|most| Step::Delay { least: 0, most }));
                        continue;
                    }
                }
                if let Some(Step::Receive { value, .. }) = steps.last_mut() {
                    *value = constant.or(value.take());
                }
            }
        }
        _ => return Err(format!("it cannot become a path; {FORMS}")),
    }
    Ok(steps)
}

/// How long after an earlier event it comes at the latest.
fn bound(literal: &Literal) -> Option<i64> {
    literal.window.iter().filter_map(|(_, point)| point.offset).max().filter(|&length| length > 0)
}

fn is_same_message(one: &Step, other: &Step) -> bool {
    match (one, other) {
        (Step::Receive { operation, .. }, Step::Receive { operation: wanted, .. }) => operation == wanted,
        _ => one == other,
    }
}

/// The `required` steps, with what the process does between them on its `own` path. None if that lacks one of them.
fn woven(required: &[Step], mut own: &[Step]) -> Option<Result<Vec<Step>, String>> {
    let mut path = Vec::new();
    for stretch in required.split_inclusive(Step::is_message) {
        let Some((message, pause)) = stretch.split_last().filter(|it| it.0.is_message()) else { break };
        let at = own.iter().position(|it| is_same_message(it, message))?;
        // A time that the requirement gives stands for the process's own.
        let between = own[..at].iter().filter(|it| it.is_message() || pause.is_empty());
        let (earlier, waits) = (between.clone().filter(|it| it.is_answer()).count(), delays(between.clone()));
        let mut message = message.clone();
        if let Step::Receive { within, operation, .. } = &mut message {
            if within.iter().any(|it| it.length < waits[0]) {
                return Some(Err(format!(
                    "no service can meet it, as the process itself waits longer before {operation}"
                )));
            }
            *within = Deadline::tightest(within.iter().flat_map(|it| it.shared(earlier, waits)).collect());
        }
        path.extend(between.chain(pause).cloned().chain([message]));
        own = &own[at + 1..];
    }
    Some(Ok(path))
}

/// A path for each place at which the process's `own` paths come to the first of the `required` steps.
pub fn placed<'p>(required: &[Step], own: impl Iterator<Item = &'p [Step]>) -> Result<BTreeSet<Vec<Step>>, String> {
    let mut by_lead: BTreeMap<&[Step], BTreeSet<_>> = BTreeMap::new();
    for path in own {
        for at in (0..path.len()).filter(|&at| is_same_message(&path[at], &required[0])) {
            by_lead.entry(&path[..at]).or_default().extend(woven(required, &path[at..]).transpose()?);
        }
    }
    if by_lead.is_empty() {
        by_lead.insert(&[], BTreeSet::new());
    }
    let paths = by_lead.into_iter().flat_map(|(lead, mut rests)| {
        rests.extend(rests.is_empty().then(|| required.to_vec()));
        rests.into_iter().map(move |rest| [lead, &rest].concat())
    });
    Ok(paths.collect())
}
