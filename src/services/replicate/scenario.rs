//! An engine's history of one case as a scenario: what the outside world did, in its order, and the path that came of it.

use super::history::{self, History, Instance, is_observed};
use super::{Pseudonyms, Result};
use crate::log::{LogError, Record};
use crate::model::{Kind, Model, NodeId, Passes, TriggerKind};
use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value};

/// Replays a scenario in the npm package bpmn-engine.
pub const RUNNER: &str = include_str!("replay.mjs");

#[derive(Serialize)]
struct Step {
    element: CompactString,
    name: CompactString,
    /// The variables that it was given, but for those that changed while it ran.
    expects: Value,
    /// Those that it set.
    answers: Value,
    /// The code of the error that it ends in.
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<String>,
    /// Another pass of the same task follows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    repeats: bool,
}

#[derive(Serialize)]
pub struct Scenario {
    format: u32,
    /// The way from the scenario to the model.
    pub model: String,
    case: String,
    variables: Value,
    steps: Vec<Step>,
    /// The elements that the runner stands in for, and those that count in the path.
    mocked: Vec<CompactString>,
    observed: Vec<CompactString>,
    path: Vec<CompactString>,
    /// The tasks at which the case was still running.
    waiting: Vec<CompactString>,
    /// Each change of a variable, as a value that is not kept may have been copied into one that is.
    #[serde(skip)]
    recorded: Value,
}

fn is_mocked(model: &Model, node: NodeId, signals: &[&Option<Box<str>>]) -> bool {
    let is_from_outside = |trigger: &crate::model::Trigger| match trigger.kind {
        TriggerKind::Message | TriggerKind::Timer | TriggerKind::Conditional => true,
        TriggerKind::Signal => !signals.contains(&&trigger.code),
        _ => false,
    };
    let own = &model[node];
    matches!(own.kind, Kind::Task(_) | Kind::Call) || own.kind.catches() && own.triggers.iter().any(is_from_outside)
}

/// An error that the model does not throw itself comes from the task that was last at work where it is caught.
fn find_faults(model: &Model, instances: &mut [Instance]) {
    let mut explained = vec![false; instances.len()];
    for at in 0..instances.len() {
        let (event, end) = (&model[instances[at].node], instances[at].end);
        let host = event.attached_to.or_else(|| model[event.scope?].scope.filter(|_| event.kind == Kind::Start));
        let Some(host) = host.filter(|_| instances[at].is_completed() && event.kind.catches()) else { continue };
        let is_inside = |node: NodeId| node == host || model.lies_in(node, host);
        let error = event.triggers.iter().find(|trigger| trigger.kind == TriggerKind::Error);
        let is_suspect = |&other: &usize| {
            let (Instance { node, start, .. }, own) = (&instances[other], &model[instances[other].node]);
            let is_earlier = Some(*start) < end || Some(*start) == end && other < at;
            is_earlier
                && !explained[other]
                && (*node == host || error.is_some() && is_inside(*node))
                && (own.is_task() || own.throws(TriggerKind::Error))
        };
        let rank = |&other: &usize| {
            let it = &instances[other];
            let ends_with_it =
                it.is_interrupted && it.end >= Some(instances[at].start.min(end.unwrap_or(0))) || it.end == end;
            (ends_with_it && (it.fault.is_some() || model[it.node].kind == Kind::End), other)
        };
        if let Some(culprit) = (0..instances.len()).filter(is_suspect).max_by_key(rank).filter(|_| event.interrupting) {
            explained[culprit] = true;
            let culprit = &mut instances[culprit];
            culprit.is_interrupted = true;
            let code = error
                .filter(|_| model[culprit.node].is_task())
                .map(|it| it.code.as_deref().unwrap_or("error").to_owned());
            culprit.fault = culprit.fault.take().or(code);
        }
    }
}

impl Scenario {
    /// Unless it `may_lack_variables`, a case without any is refused.
    pub fn new(model: &Model, (case, records): (&str, &[Record]), may_lack_variables: bool) -> Result<Self> {
        let is_zeebe = records.iter().any(|record| record.get(&["valuetype"]).and(record.get(&["intent"])).is_some());
        let History { mut instances, changes, local } =
            if is_zeebe { History::of_zeebe(model, records) } else { History::of_details(model, records) }?;
        if instances.is_empty() {
            return Err(LogError::whole(
                "the case has no activity instances; give an export of Camunda 7, Flowable or Zeebe",
            ));
        } else if changes.is_empty() && !may_lack_variables {
            let how = if is_zeebe {
                "export its VARIABLE records too"
            } else {
                "record it at history level `full`, and add its historic details with --variables"
            };
            return Err(LogError::whole(format!(
                "the case has no variable values; {how}, or say --no-variables if it has none"
            )));
        } else if !instances.iter().any(|it| {
            model[it.node].kind == Kind::Start && model[it.node].scope.is_some_and(|scope| model[scope].scope.is_none())
        }) {
            return Err(LogError::whole("the case has no start event; export it from its beginning"));
        }
        history::check_for_gaps(model, &instances)?;
        find_faults(model, &mut instances);
        let thrown = model.flow_nodes().filter(|&node| model[node].throws(TriggerKind::Signal));
        let signals: Vec<_> = thrown.flat_map(|node| &model[node].triggers).map(|trigger| &trigger.code).collect();
        let is_mocked = |node| is_mocked(model, node, &signals);
        let mut ended: Vec<&Instance> = instances.iter().filter(|it| it.is_completed() || it.fault.is_some()).collect();
        ended.sort_by_key(|it| it.end);
        let played: Vec<&Instance> = ended.iter().copied().filter(|it| is_mocked(it.node)).collect();

        let recorded = changes.iter().chain(&local).map(|it| serde_json::json!({ &it.name: it.value })).collect();
        // The first entry is what the case began with.
        let mut answers = vec![Map::new(); played.len() + 1];
        let by_key: FxHashMap<&str, usize> = played.iter().enumerate().map(|(at, it)| (&*it.key, at)).collect();
        let waits = |node| is_mocked(node) && (model[node].kind != Kind::Start || model.scopes(node).count() > 1);
        let first_start = instances.iter().find(|it| waits(it.node)).map_or(i64::MAX, |it| it.start);
        for change in changes {
            let later = played.partition_point(|it| it.end < Some(change.time));
            let running = || played[later..].iter().position(|it| it.start <= change.time).map(|at| later + at);
            let owner = change.owner.as_deref().and_then(|owner| by_key.get(owner).copied());
            let owner = owner.or_else(|| running().filter(|_| change.time > first_start));
            answers[owner.map_or(if change.time > first_start { later } else { 0 }, |at| at + 1)]
                .insert(change.name, change.value);
        }

        let (variables, mut steps) = (answers.remove(0), Vec::<Step>::new());
        // Each with the time of its last change.
        let mut known: FxHashMap<String, (Value, Option<i64>)> =
            variables.iter().map(|(name, value)| (name.clone(), (value.clone(), None))).collect();
        for (at, (&instance, answers)) in played.iter().zip(answers).enumerate() {
            let (node, element) = (instance.node, &model[instance.node].element);
            let settled =
                known.iter().filter(|(_, (_, since))| *since <= Some(instance.start) && model[node].is_task());
            let expects: Map<_, _> = settled.map(|(name, (value, _))| (name.clone(), value.clone())).collect();
            known.extend(answers.iter().map(|(name, value)| (name.clone(), (value.clone(), instance.end))));
            let next = played[at + 1..]
                .iter()
                .find(|it| it.node == node)
                .filter(|_| model[node].passes != Passes::One && instance.fault.is_none());
            let has_gone_on = |next: &Instance| {
                let between = instances.iter().filter(|it| (instance.end..=Some(next.start)).contains(&Some(it.start)));
                between.into_iter().any(|it| {
                    model.successors(node).any(|later| later == it.node && model[later].kind != Kind::Boundary)
                }) && Some(next.start) > instance.end
            };
            let (element, name, fault) = (element.id.clone(), element.label.clone(), instance.fault.clone());
            steps.push(Step {
                element,
                name,
                expects: expects.into(),
                answers: answers.into(),
                fault,
                repeats: next.is_some_and(|it| !has_gone_on(it)),
            });
        }
        let ids = |nodes: &mut dyn Iterator<Item = NodeId>| nodes.map(|node| model[node].element.id.clone()).collect();
        Ok(Self {
            format: 1,
            recorded,
            model: String::new(),
            case: case.to_owned(),
            variables: variables.into(),
            steps,
            mocked: ids(&mut model.flow_nodes().filter(|&node| is_mocked(node))),
            observed: ids(&mut model.flow_nodes().filter(|&node| is_observed(model, node))),
            path: ids(&mut ended
                .iter()
                .filter(|it| it.is_completed() && is_observed(model, it.node))
                .map(|it| it.node)),
            waiting: ids(&mut instances
                .iter()
                .filter(|it| it.end.is_none() && it.fault.is_none() && model[it.node].is_task())
                .map(|it| it.node)),
        })
    }

    pub fn anonymize(&mut self, pseudonyms: Pseudonyms) -> std::result::Result<(), String> {
        pseudonyms.apply(|pseudonyms| {
            pseudonyms.free_text(&mut self.case);
            self.steps.iter_mut().filter_map(|step| step.fault.as_mut()).for_each(|fault| pseudonyms.free_text(fault));
            let of_steps = self.steps.iter_mut().flat_map(|step| [&mut step.expects, &mut step.answers]);
            let recorded = self.recorded.as_array_mut().into_iter().flatten();
            let all = of_steps.chain([&mut self.variables]).chain(recorded).filter_map(Value::as_object_mut);
            all.flatten().for_each(|(name, value)| pseudonyms.variable(name, value));
        })
    }
}
