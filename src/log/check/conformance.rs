//! Whether a model allows a case. The tasks are replayed; gateways, events and sub-processes happen
//! unseen, as do tasks with no label and those of a process that the log never mentions.

use super::plan::Mark;
use super::ties::Ties;
use super::trace::Trace;
use crate::behaviour::{Budget, Exhausted, FrontId, Fronts, Net, Replayer, StepId, compile};
use crate::log::deviation::{CaseVerdict, Deviation};
use crate::log::events::{ActivityId, Log, quoted};
use crate::model::{Element, Label, Model, NodeId};
use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

const MOST_SUGGESTED: usize = 4;

/// What an activity is in the model.
#[derive(Default)]
struct Meaning {
    /// The first node that it names.
    node: Option<NodeId>,
    /// Those in which one of its tasks occurs.
    steps: Vec<StepId>,
    /// It names something that is not replayed.
    may_pass: bool,
}

pub struct Conformance {
    pub model: Model,
    net: Net,
    budget: Budget,
    by_id: FxHashMap<CompactString, Vec<NodeId>>,
    by_label: FxHashMap<String, Vec<NodeId>>,
    steps_of: Vec<Vec<StepId>>,
    /// The tasks that the log names.
    named: FxHashSet<NodeId>,
    meanings: Vec<Meaning>,
    is_recorded: Vec<bool>,
    fronts: Fronts,
    known: Known,
}

#[derive(Default)]
struct Known {
    moves: FxHashMap<(FrontId, ActivityId), Result<Option<FrontId>, Exhausted>>,
    ends: FxHashMap<FrontId, Result<bool, Exhausted>>,
    /// In words, the tasks that can come next.
    offers: FxHashMap<FrontId, String>,
    ties: Ties,
}

/// Where a case leaves the model: at an event, or else at its end.
struct Departure {
    at: Option<usize>,
    front: FrontId,
    exhausted: Option<Exhausted>,
}

impl Conformance {
    pub fn new(model: Model, budget: Budget) -> Self {
        let (net, mut steps_of) = (compile(&model, false), vec![Vec::new(); model.node_count()]);
        let (mut by_id, mut by_label): (FxHashMap<_, Vec<_>>, FxHashMap<_, Vec<_>>) = Default::default();
        for (node, element) in model.flow_nodes().map(|node| (node, &model[node].element)) {
            by_id.entry(element.id.clone()).or_default().push(node);
            if element.has_label() {
                by_label.entry(Label::new(&element.label).key().to_owned()).or_default().push(node);
            }
        }
        for (id, step) in (0..).zip(&net.steps) {
            let tasks = step.occurs.iter().filter_map(|&it| model.as_node(it)).filter(|&node| model[node].is_task());
            tasks.for_each(|task| steps_of[task.index()].push(id));
        }
        let (fronts, (named, meanings, is_recorded, known)) = (Fronts::new(&net, budget), Default::default());
        Self { model, net, budget, by_id, by_label, steps_of, named, meanings, is_recorded, fronts, known }
    }

    /// Takes in the activities that are new. Tells whether all cases must be replayed again.
    pub fn update(&mut self, log: &Log) -> bool {
        let model = &self.model;
        for activity in &log.activities[self.meanings.len()..] {
            let (name, id) = (&log.texts[activity.name], &log.texts[activity.id]);
            let nodes =
                self.by_id.get(id).filter(|_| !id.is_empty()).or_else(|| self.by_label.get(Label::new(name).key()));
            let nodes = nodes.or_else(|| self.by_id.get(name)).map_or(&[][..], |nodes| nodes);
            let mut steps: Vec<StepId> = nodes.iter().flat_map(|node| &self.steps_of[node.index()]).copied().collect();
            steps.sort_unstable();
            self.named.extend(nodes.iter().filter(|&&node| model[node].is_task()));
            let others = nodes.iter().filter(|&&node| !model[node].is_task());
            let may_pass = others.clone().any(|&node| !model[node].kind.is_gateway())
                || steps.is_empty() && (others.count() > 0 || !activity.is_task);
            let node = nodes.iter().copied().min_by_key(|&node| !model[node].is_task());
            self.meanings.push(Meaning { node, steps, may_pass });
        }
        let (unseen, mut is_recorded) = (self.unseen_processes(), vec![false; self.net.steps.len()]);
        let tasks = model.flow_nodes().filter(|task| self.named.contains(task) || model[*task].element.has_label());
        for task in tasks.filter(|&task| !unseen.contains(&model.process_of(task))) {
            self.steps_of[task.index()].iter().for_each(|&step| is_recorded[step as usize] = true);
        }
        let has_changed = is_recorded != self.is_recorded;
        if has_changed {
            (self.is_recorded, self.fronts, self.known) =
                (is_recorded, Fronts::new(&self.net, self.budget), Known::default());
        }
        has_changed
    }

    /// Those of which the log has no task. If it has none of any, all count.
    pub fn unseen_processes(&self) -> Vec<NodeId> {
        let seen: FxHashSet<NodeId> = self.named.iter().map(|&task| self.model.process_of(task)).collect();
        self.model.processes.iter().copied().filter(|process| !seen.is_empty() && !seen.contains(process)).collect()
    }

    pub fn passes_over_any(&self) -> bool {
        self.meanings.iter().any(|meaning| meaning.may_pass && meaning.steps.is_empty())
    }

    pub fn element_of(&self, activity: ActivityId) -> Option<&Arc<Element>> {
        self.meanings[activity as usize].node.map(|node| &self.model[node].element)
    }

    pub fn judge(&mut self) -> Judge<'_> {
        let Self { model, net, steps_of, meanings, is_recorded, fronts, known, .. } = self;
        Judge { replayer: Replayer::new(net, is_recorded, fronts), model, steps_of, meanings, is_recorded, known }
    }

    /// For a trace that has been judged, and does not fit.
    pub fn deviation(&self, trace: &Trace, verdict: CaseVerdict) -> Deviation {
        let step = |front, activity| self.known.moves.get(&(front, activity)).copied().unwrap_or(Ok(None));
        let Departure { at, front, exhausted } = walk(trace, step);
        let activity = |at: usize| trace.log.event(trace.events[at]).activity;
        let name = |at: usize| quoted(trace.log.label(trace.events[at]));
        let is_task = |&at: &usize| !self.meanings[activity(at) as usize].steps.is_empty();
        let previous = (0..at.unwrap_or(trace.events.len())).rfind(is_task);
        let place = previous.map_or("at the beginning".to_owned(), |previous| format!("after {}", name(previous)));
        let offer = self.known.offers.get(&front).map_or("", |offer| offer);
        let message = match (exhausted.or(self.known.ends.get(&front).and_then(|end| end.err())), at) {
            (Some(exhausted), _) if verdict == CaseVerdict::Inconclusive => format!("no verdict: {exhausted}"),
            (_, Some(at)) if self.element_of(activity(at)).is_none() => {
                format!("the model has no {}; {place} it {offer}", name(at))
            }
            (_, Some(at)) => format!("the model does not allow {} {place}; there it {offer}", name(at)),
            (_, None) if verdict == CaseVerdict::Pending => {
                format!("the case has yet to finish; {place} the model {offer}")
            }
            (_, None) => format!("the case ends too early; {place} the model {offer}"),
        };
        let element = at.into_iter().chain(previous).find_map(|at| self.element_of(activity(at)));
        let element =
            element.or_else(|| self.model.flow_nodes().next().map(|first| &self.model[first].element)).cloned();
        let events: Vec<_> = previous.into_iter().chain(at).map(|at| trace.events[at]).collect();
        Deviation { verdict, message, offender: events.last().copied(), events, element, ..Deviation::default() }
    }
}

fn walk(trace: &Trace, mut step: impl FnMut(FrontId, ActivityId) -> Result<Option<FrontId>, Exhausted>) -> Departure {
    let mut front = Fronts::BEGINNING;
    for (at, &event) in trace.events.iter().enumerate() {
        match step(front, trace.log.event(event).activity) {
            Ok(Some(next)) => front = next,
            stopped => return Departure { at: Some(at), front, exhausted: stopped.err() },
        }
    }
    Departure { at: None, front, exhausted: None }
}

pub struct Judge<'a> {
    replayer: Replayer<'a>,
    model: &'a Model,
    steps_of: &'a [Vec<StepId>],
    meanings: &'a [Meaning],
    is_recorded: &'a [bool],
    known: &'a mut Known,
}

impl Judge<'_> {
    fn step(&mut self, front: FrontId, activity: ActivityId) -> Result<Option<FrontId>, Exhausted> {
        *self.known.moves.entry((front, activity)).or_insert_with(|| {
            let Meaning { steps, may_pass, .. } = &self.meanings[activity as usize];
            let after = self.replayer.after(front, steps)?;
            Ok(if *may_pass { Some(self.replayer.fronts.union(front, after.unwrap_or(front))) } else { after })
        })
    }

    fn can_finish(&mut self, front: FrontId) -> Result<bool, Exhausted> {
        *self.known.ends.entry(front).or_insert_with(|| self.replayer.can_finish(front))
    }

    pub fn mark(&mut self, trace: &Trace) -> Mark {
        let Departure { at, front, exhausted } = walk(trace, |front, activity| self.step(front, activity));
        let verdict = match exhausted.map_or_else(|| if at.is_some() { Ok(false) } else { self.can_finish(front) }, Err)
        {
            Ok(true) => return Mark { verdict: CaseVerdict::Holds, rests_on_tie: false },
            Ok(false) if at.is_none() && trace.is_open => CaseVerdict::Pending,
            Ok(false) => CaseVerdict::Violated,
            Err(_) => CaseVerdict::Inconclusive,
        };
        if !self.known.offers.contains_key(&front) {
            let offer = self.offer(front);
            self.known.offers.insert(front, offer);
        }
        let rests_on_tie = verdict == CaseVerdict::Violated && {
            let (mut ties, symbol) =
                (std::mem::take(&mut self.known.ties), |at| Some(trace.log.event(trace.events[at]).activity));
            let ends = ties.ends(trace, symbol, |front, activity| self.step(front, activity).ok()?);
            self.known.ties = ties;
            ends.into_iter().any(|front| trace.is_open || self.can_finish(front) == Ok(true))
        };
        Mark { verdict, rests_on_tie }
    }

    fn offer(&mut self, front: FrontId) -> String {
        let mut names: Vec<String> = Vec::new();
        for (task, steps) in self.model.flow_nodes().map(|node| (node, &self.steps_of[node.index()])) {
            let is_recorded = steps.first().is_some_and(|&step| self.is_recorded[step as usize]);
            if names.len() <= MOST_SUGGESTED && is_recorded && matches!(self.replayer.after(front, steps), Ok(Some(_)))
            {
                let name = self.model[task].element.to_string();
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
        names.iter_mut().skip(MOST_SUGGESTED).for_each(|name| *name = "another".to_owned());
        names.extend((self.can_finish(front) == Ok(true)).then(|| "the end".to_owned()));
        match &names[..] {
            [] => "can neither go on nor finish".to_owned(),
            [only] => format!("expects {only}"),
            [others @ .., last] => format!("expects {} or {last}", others.join(", ")),
        }
    }
}
