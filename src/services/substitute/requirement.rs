//! A requirement that a log has broken, as a path.

use super::Step;
use crate::language::calculus::{Literal, VariableId};
use crate::language::data::{Duration, Relation, Value};
use crate::language::{Form, Order, Statement};
use crate::read::SECOND;

const FORMS: &str = "write it as `when … then …` with one conclusion, or as `leads-to`";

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
        "ir" | "rc" => Some(Step::Receive { operation, is_reply: kind == "ir", value: None, within: None }),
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
        Step::Receive { within, .. } => *within = limit,
        _ => steps.extend(limit.filter(|_| !steps.is_empty()).map(|most| Step::Delay { least: 0, most })),
    }
    steps.push(step);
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
        (Some(implication), ..)
            if implication.conclusions.len() == 1 && implication.literals().all(|it| !it.is_negated) =>
        {
            // The calls so far, each with the variables that it has.
            let mut calls: Vec<(Box<str>, Vec<VariableId>)> = Vec::new();
            for (literal, event) in implication.literals().filter_map(|it| Some((it, it.event()?))) {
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
                            push(
                                &mut steps,
                                Step::Receive { operation: called.clone(), is_reply: true, value: None, within: None },
                                limit,
                            );
                        }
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
