//! Plays a path against a candidate's token game, with clocks.
//!
//! The candidate's work takes no time. Time passes only while it can do nothing, and a timer that is
//! due goes before all else. A path fits if some way of making the candidate's choices gets through it.

use super::Fit;
use super::roles::{Role, Roles};
use super::step::{ENDLESS, Step, delays};
use crate::behaviour::{Act, Budget, Marking, Net, PlaceId, StepId, compile};
use crate::model::{GatewayKind, Kind, Model, NodeId, Passes, length_in_words};
use rustc_hash::FxHashSet;

/// More messages than this that nobody takes are dropped.
const MOST_PENDING: usize = 8;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    tokens: Vec<(PlaceId, u32)>,
    /// Each timer that is running, with the time that it has left.
    timers: Vec<(NodeId, i64)>,
    /// The operation that the process has sent and the candidate has yet to take.
    inbox: Option<Box<str>>,
    /// The nodes whose messages the process has yet to take.
    outbox: Vec<NodeId>,
    /// How far its clock is past the process's last answer or delay, as far as that matters.
    waited: i64,
    /// For each answer that a later deadline counts, how long the process had waited in all when that came.
    waits: Vec<i64>,
    last_timer: Option<NodeId>,
    /// A timer has fired that may run for longer.
    is_hasty: bool,
    /// A timer has fired whose length is not known at all.
    has_guessed: bool,
}

impl State {
    /// For all answers but the `last` ones.
    fn waited_up_to(&self, last: usize) -> i64 {
        self.waits.iter().nth_back(last).copied().unwrap_or(0)
    }
}

pub struct Simulator<'a> {
    model: &'a Model,
    roles: &'a Roles,
    net: Net,
    /// For each step, the node whose role it has.
    triggers: Vec<Option<NodeId>>,
    /// The states that the search may yet visit.
    left: usize,
    /// Why it cannot be told whether the path at hand fits.
    doubt: Option<&'static str>,
}

/// One of the ways to play a path.
#[derive(Clone, Copy)]
struct Trial {
    /// Each delay is as long as it can be.
    is_slow: bool,
    /// The deadlines that are not certain count too.
    is_strict: bool,
}

impl Trial {
    fn length(self, steps: &[Step]) -> i64 {
        delays(steps)[usize::from(self.is_slow)]
    }

    /// The times that the candidate has for the first answer in `steps`, each with how many earlier answers share it.
    fn limits(self, steps: &[Step]) -> Vec<(i64, usize)> {
        let delay = self.length(steps.split(Step::is_answer).next().unwrap_or_default());
        let answers = steps.iter().filter(|it| it.is_answer()).enumerate();
        let all = answers.flat_map(|(place, step)| step.deadlines().iter().map(move |it| (place, it)));
        all.filter(|(_, it)| it.is_certain || self.is_strict)
            .filter_map(|(place, it)| Some((it.length.saturating_add(delay), it.earlier.checked_sub(place)?)))
            .collect()
    }
}

impl<'a> Simulator<'a> {
    pub fn new(model: &'a Model, roles: &'a Roles, budget: Budget) -> Self {
        let net = compile(model, false);
        let is_pick = |node: NodeId| model[node].kind == Kind::Gateway(GatewayKind::EventBased);
        let trigger = |step: &crate::behaviour::Step| {
            let mut occurring = step.occurs.iter().copied();
            // An event-based gateway goes on with the trigger of the event after it.
            let chosen = occurring.clone().find_map(|it| model.as_flow(it)).filter(|_| is_pick(step.node));
            let own =
                occurring.any(|it| it == step.node.into()) && !model.predecessors(step.node).into_iter().any(is_pick);
            chosen.map(|flow| model.target(flow)).or(own.then_some(step.node))
        };
        Self { model, roles, triggers: net.steps.iter().map(trigger).collect(), net, left: budget.states, doubt: None }
    }

    fn role(&self, id: StepId) -> &'a Role {
        let (step, role) =
            (self.net.step(id), self.triggers[id as usize].map_or(&Role::Inner, |node| self.roles.of(node)));
        let node = &self.model[step.node];
        let is_handler = node.kind == Kind::Boundary
            || node.kind == Kind::Start && node.scope.is_some_and(|it| self.model[it].is_event_sub_process());
        // Nothing goes wrong unless the model itself throws it.
        let is_mishap = step.act == Act::Fail || is_handler && matches!(role, Role::Inner) && self.fires_freely(step);
        if is_mishap { &Role::Blocked } else { role }
    }

    fn fires_freely(&self, step: &crate::behaviour::Step) -> bool {
        step.takes.iter().all(|arc| matches!(self.net.place(arc.0).role, crate::behaviour::Role::Running(_)))
    }

    /// How often a loop marker repeats it is not the candidate's choice.
    fn may_take_longer(&self, timer: NodeId) -> bool {
        let model = self.model;
        model.duration(timer).is_none() || model.scopes(timer).any(|scope| model[scope].passes != Passes::One)
    }

    fn marking(&self, state: &State) -> Marking {
        self.net.marking(&state.tokens.iter().copied().collect())
    }

    fn initial(&self) -> State {
        self.moved(&State::default(), &self.net.marking(&self.net.initial), None)
    }

    /// With the timers that `marking` starts, and without those that it stops.
    fn moved(&self, state: &State, marking: &Marking, fired: Option<NodeId>) -> State {
        let mut timers = Vec::new();
        for step in self.net.enabled(marking) {
            if let (&Role::Timer(length), Some(timer)) = (self.role(step), self.triggers[step as usize]) {
                let running = state.timers.iter().find(|it| it.0 == timer && Some(timer) != fired);
                timers.push(running.copied().unwrap_or((timer, length)));
            }
        }
        timers.sort_unstable();
        timers.dedup();
        State { tokens: marking.places().map(|place| (place, marking.count(place))).collect(), timers, ..state.clone() }
    }

    /// What the candidate can do at once.
    fn moves(&self, state: &State) -> Vec<State> {
        let (marking, is_due) = (self.marking(state), |timer| state.timers.contains(&(timer, 0)));
        let is_any_due = state.timers.iter().any(|it| it.1 == 0);
        let fire = |id: StepId| {
            let (trigger, role) = (self.triggers[id as usize], self.role(id));
            match role {
                Role::Timer(_) if trigger.is_some_and(is_due) => {}
                Role::Receives(operation) if !is_any_due && state.inbox.as_ref() == Some(operation) => {}
                Role::Inner | Role::Sends(_) if !is_any_due => {}
                _ => return None,
            }
            let mut marking = marking.clone();
            self.net.fire(self.net.step(id), &mut marking);
            let mut next = self.moved(state, &marking, trigger);
            match role {
                Role::Timer(_) => {
                    next.last_timer = trigger;
                    next.is_hasty |= trigger.is_some_and(|timer| self.may_take_longer(timer));
                    next.has_guessed |= trigger.is_some_and(|timer| self.model.least_and_most(timer).is_none());
                }
                Role::Receives(_) => next.inbox = None,
                Role::Sends(_) => next.outbox.extend(trigger.filter(|_| state.outbox.len() < MOST_PENDING)),
                _ => {}
            }
            Some(next)
        };
        self.net.enabled(&marking).filter_map(fire).collect()
    }

    /// All states within `limit` of waiting, up to those that are goals. None past the budget.
    fn explore(
        &mut self,
        from: Vec<State>,
        limit: impl Fn(&State) -> Option<i64>,
        is_goal: impl Fn(&Self, &State, bool) -> bool,
    ) -> Option<[Vec<State>; 2]> {
        let (mut seen, mut stack, [mut goals, mut others]) =
            (FxHashSet::from_iter(from.clone()), from, [Vec::new(), Vec::new()]);
        while let Some(state) = stack.pop() {
            self.left = self.left.checked_sub(1)?;
            let (mut next, limit) = (self.moves(&state), limit(&state));
            if is_goal(self, &state, next.is_empty()) {
                goals.push(state);
                continue;
            }
            let pause = state.timers.iter().map(|it| it.1).chain(limit.map(|limit| limit - state.waited)).min();
            if let Some(pause) = pause.filter(|&pause| pause > 0 && next.is_empty()) {
                let timers = state.timers.iter().map(|&(timer, left)| (timer, left - pause)).collect();
                next.push(State { timers, waited: limit.map_or(0, |_| state.waited + pause), ..state.clone() });
            }
            stack.extend(next.into_iter().filter(|next| seen.insert(next.clone())));
            others.push(state);
        }
        Some([goals, others])
    }

    /// The place in the outbox of the first message that is for this step, and whether it has what is asked.
    fn awaited(&self, state: &State, step: &Step) -> Option<(usize, bool)> {
        let Step::Receive { operation, is_reply, value, .. } = step else { return None };
        state.outbox.iter().enumerate().find_map(|(at, &node)| match self.roles.of(node) {
            Role::Sends(sent)
                if sent.is_reply == *is_reply && sent.operation.as_ref().is_none_or(|own| own == operation) =>
            {
                Some((at, sent.fault.is_none() && value.as_ref().is_none_or(|value| sent.has(value))))
            }
            _ => None,
        })
    }

    /// The states after the first of the `steps`, and those that did not get there.
    fn after(&mut self, mut states: Vec<State>, steps: &[Step], trial: Trial) -> Option<[Vec<State>; 2]> {
        let limits = trial.limits(steps);
        let limit = |state: &State| {
            let left =
                |&(length, earlier): &(i64, usize)| length - (state.waited_up_to(0) - state.waited_up_to(earlier));
            limits.iter().map(left).min()
        };
        let [mut goals, others] = match &steps[0] {
            Step::Send(operation) => {
                // The message may start a new instance.
                let waits = FxHashSet::from_iter(states.iter().map(|state| state.waits.clone()));
                states.extend(waits.into_iter().map(|waits| State { waits, ..self.initial() }));
                for state in &mut states {
                    state.outbox.retain(|&node| !matches!(self.roles.of(node), Role::Sends(sent) if sent.is_reply));
                    state.inbox = Some(operation.clone());
                }
                self.explore(states, limit, |_, state, _| state.inbox.is_none())?
            }
            step @ Step::Receive { within, value, .. } => {
                let [mut goals, others] = self.explore(states, limit, |own, state, _| {
                    own.awaited(state, step).is_some_and(|it| it.1) && limit(state).is_none_or(|it| state.waited <= it)
                })?;
                let shows_value = |state: &State| {
                    let role = self.awaited(state, step).map(|(at, _)| self.roles.of(state.outbox[at]));
                    matches!(role, Some(Role::Sends(sent)) if !sent.values.is_empty())
                };
                if value.is_some() && !goals.iter().any(shows_value) {
                    self.doubt = Some("asks for a value, and it does not show what it answers");
                } else if !within.is_empty() && goals.iter().all(|state| state.is_hasty) {
                    self.doubt = Some("has a deadline, and it waits for a time that is not fixed");
                }
                let is_shared = |step: &Step| step.deadlines().iter().any(|it| it.earlier > 0);
                let is_counted = steps[1..].iter().any(is_shared);
                for state in &mut goals {
                    self.awaited(state, step).inspect(|&(at, _)| _ = state.outbox.remove(at));
                    let total = state.waited_up_to(0).saturating_add(std::mem::take(&mut state.waited));
                    state.waits.extend(is_counted.then_some(total));
                }
                [goals, others]
            }
            Step::Silence(operation) => {
                let call = Step::receive(operation.clone(), false);
                states.retain(|state| self.awaited(state, &call).is_none());
                [states, Vec::new()]
            }
            Step::Delay { .. } => {
                // A candidate that was late to take a message has used some of it already.
                let length = trial.length(&steps[..1]);
                let [mut goals, others] =
                    self.explore(states, |_| Some(length), |_, state, is_idle| is_idle && state.waited >= length)?;
                goals.iter_mut().for_each(|state| state.waited -= length);
                [goals, others]
            }
        };
        goals.dedup();
        Some([goals, others])
    }

    fn cause(&self, (step, is_timed): (&Step, bool), states: &[State]) -> String {
        let wrong = states.iter().find_map(|state| Some(state.outbox[self.awaited(state, step)?.0]));
        let what = match (step, wrong.map(|node| self.roles.of(node))) {
            (_, Some(Role::Sends(sent))) => match &sent.fault {
                Some(fault) => format!("it answers with the fault {fault}"),
                None => format!("it answers \"{}\"", sent.values.join(", ")),
            },
            (Step::Send(_), _) => "it does not take that".to_owned(),
            (Step::Delay { .. }, _) => "it never comes to rest".to_owned(),
            _ if is_timed => "it does not send that in time".to_owned(),
            _ => "it does not send that".to_owned(),
        };
        let fired = states.iter().find_map(|state| state.last_timer);
        let Some((timer, [least, _])) = fired.and_then(|timer| Some((timer, self.model.least_and_most(timer)?))) else {
            return what;
        };
        format!("{what} once {} has fired, after {}", self.model[timer].element, length_in_words(least))
    }

    /// Each delay is tried at its longest and at its shortest.
    pub fn fit(&mut self, number: usize, path: &[Step]) -> Fit {
        self.doubt = None;
        let varies = path.iter().any(|step| matches!(step, Step::Delay { least, most } if least < most));
        let is_endless = path.iter().any(|step| matches!(step, Step::Delay { most: ENDLESS, .. }));
        let is_vague = path.iter().flat_map(Step::deadlines).any(|it| !it.is_certain);
        let trials = [(true, false), (false, false), (true, true), (false, true)]
            .map(|(is_slow, is_strict)| Trial { is_slow, is_strict });
        // Whether the candidate has called before an alarm rang, with the shortest delays and with the longest.
        let mut is_cut_off = [false; 2];
        for trial in trials.into_iter().filter(|it| (it.is_slow || varies) && (is_vague || !it.is_strict)) {
            let mut states = vec![self.initial()];
            for (at, step) in path.iter().enumerate() {
                match self.after(states, &path[at..], trial) {
                    Some([goals, _]) if !goals.is_empty() => states = goals,
                    Some(_) if matches!(step, Step::Silence(_)) => {
                        is_cut_off[usize::from(trial.is_slow)] = true;
                        break;
                    }
                    Some(_) if trial.is_slow && is_endless => {
                        self.doubt = Some("fails if the process waits for long enough, and its wait is not fixed");
                        break;
                    }
                    Some(_) if trial.is_strict => {
                        self.doubt.get_or_insert("has a deadline that is not fixed, and it may answer too late");
                        break;
                    }
                    Some([_, others]) if others.iter().any(|state| state.has_guessed) => {
                        self.doubt = Some("fails if one of its timers is short, and that time is not fixed");
                        break;
                    }
                    Some([_, others]) => {
                        let cause = self.cause((step, !trial.limits(&path[at..]).is_empty()), &others);
                        return Fit::Fails(format!("path {number} fails at `{step}`: {cause}"));
                    }
                    None => {
                        return Fit::Unconfirmed(format!(
                            "path {number} used up the states; raise them with --max-states"
                        ));
                    }
                }
            }
        }
        if is_endless && is_cut_off == [false, true] {
            self.doubt.get_or_insert("depends on whether it calls before an alarm rings, and that time is not fixed");
        }
        self.doubt.map_or(Fit::Fits, |doubt| Fit::Unconfirmed(format!("path {number} {doubt}")))
    }
}
