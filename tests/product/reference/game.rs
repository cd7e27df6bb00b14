//! The token game, one kind of node after the other.

use super::drawing::Drawing;
use crate::sketch::{Kind, Line, Marker, Trigger};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spot {
    Flow(usize),
    /// A token that was put before a node without a flow.
    Entry(usize),
    Running(usize),
    Opening(usize),
    /// A signal has reached a catch event, perhaps through an event-based gateway.
    Signalled(usize, Option<usize>),
    Compensating(usize),
    Fresh(usize),
    Message(usize),
    Spent(usize),
    Done(usize),
}

impl Spot {
    pub fn is_token(self) -> bool {
        !matches!(self, Self::Fresh(_) | Self::Message(_) | Self::Spent(_) | Self::Done(_))
    }
}

pub type State = BTreeMap<Spot, u32>;

/// A step under way.
#[derive(Clone, Debug, Default)]
pub struct Move {
    pub state: State,
    /// Flows are numbered after the nodes.
    pub occurred: Vec<usize>,
    pub started: Option<usize>,
}

impl Move {
    fn has(&self, spot: Spot) -> bool {
        self.state.contains_key(&spot)
    }

    fn put(mut self, spot: Spot, count: u32) -> Self {
        let held = self.state.entry(spot).or_default();
        *held = if spot.is_token() { *held + count } else { 1 };
        self
    }

    fn take(mut self, spot: Spot) -> Option<Self> {
        *self.state.get_mut(&spot)? -= 1;
        self.state.retain(|_, count| *count > 0);
        Some(self)
    }

    fn remove(mut self, doomed: impl Fn(Spot) -> bool) -> Self {
        self.state.retain(|spot, _| !doomed(*spot));
        self
    }
}

fn each(moves: Vec<Move>, then: impl Fn(Move) -> Vec<Move>) -> Vec<Move> {
    moves.into_iter().flat_map(then).collect()
}

impl Drawing {
    pub fn initial(&self) -> State {
        let begin = |step: Move, process: usize| self.implicit_starts(process, step).put(Spot::Fresh(process), 1);
        self.all(|node| self.kind(node) == Kind::Process).into_iter().fold(Move::default(), begin).state
    }

    pub fn moves(&self, state: &State) -> Vec<Move> {
        let now = Move { state: state.clone(), ..Move::default() };
        let of = |node: usize| match self.kind(node) {
            Kind::Process => Vec::new(),
            Kind::Start | Kind::Catch | Kind::Boundary => self.catch_event(node, &now),
            Kind::Throw | Kind::End => self.throw_event(node, &now),
            kind if kind.is_gateway() => self.gateway(node, &now),
            _ => self.activity(node, &now),
        };
        (0..self.nodes.len()).flat_map(of).collect()
    }

    /// The node at which a spot lies.
    fn site(&self, spot: Spot) -> Option<usize> {
        match spot {
            Spot::Flow(flow) => Some(self.flows[flow].to),
            Spot::Opening(scope) => self.contents(scope).first().copied(),
            Spot::Entry(n)
            | Spot::Running(n)
            | Spot::Signalled(n, _)
            | Spot::Compensating(n)
            | Spot::Spent(n)
            | Spot::Done(n) => Some(n),
            Spot::Fresh(_) | Spot::Message(_) => None,
        }
    }

    fn lies_in(&self, spot: Spot, scope: usize) -> bool {
        self.site(spot).is_some_and(|node| self.is_inside(node, scope))
    }

    fn has_token_in(&self, scope: usize, now: &Move) -> bool {
        now.state.keys().any(|&spot| spot.is_token() && self.lies_in(spot, scope))
    }

    /// Whether a token lies at, in or right after one of `nodes`.
    fn has_token_among(&self, nodes: &BTreeSet<usize>, now: &Move) -> bool {
        now.state.keys().filter(|spot| spot.is_token()).any(|&spot| {
            let node = if let Spot::Flow(flow) = spot { Some(self.flows[flow].from) } else { self.site(spot) };
            node.is_some_and(|node| nodes.contains(&node)) || nodes.iter().any(|&node| self.lies_in(spot, node))
        })
    }

    fn empty_out(&self, scope: usize, step: Move) -> Move {
        step.remove(|spot| self.lies_in(spot, scope) && !matches!(spot, Spot::Done(_)))
    }

    /// The activity's token is gone, and with it all that belonged to this run of it.
    fn abandon(&self, activity: usize, step: Move) -> Move {
        let events = self.boundary_events(activity);
        self.empty_out(activity, step).remove(|spot| matches!(spot, Spot::Spent(event) if events.contains(&event)))
    }

    fn implicit_starts(&self, scope: usize, step: Move) -> Move {
        let nodes = self
            .contents(scope)
            .into_iter()
            .filter(|&n| !self.has_start(scope) && self.is_loose(n) && !self.starts_ad_hoc(n));
        nodes.fold(step, |step, node| step.put(Spot::Entry(node), 1))
    }

    fn inputs(&self, node: usize) -> Vec<Spot> {
        self.incoming(node).into_iter().map(Spot::Flow).chain([Spot::Entry(node)]).collect()
    }

    fn arrive(&self, node: usize, now: &Move) -> Vec<Move> {
        let one = |step: Move| self.inputs(node).into_iter().filter_map(|spot| step.clone().take(spot)).collect();
        (0..=self.nodes[node].extra_start_tokens).fold(vec![now.clone()], |moves, _| each(moves, one))
    }

    fn receive(&self, node: usize, step: Move) -> Vec<Move> {
        if !self.waits(node) {
            return vec![step];
        }
        self.messages_to(node).into_iter().filter_map(|flow| step.clone().take(Spot::Message(flow))).collect()
    }

    fn occur(&self, node: usize, mut step: Move) -> Move {
        step.occurred.push(node);
        let heard = self.messages_from(node).into_iter().filter(|&flow| self.waits(self.flows[flow].to));
        step = heard.fold(step, |step, flow| step.put(Spot::Message(flow), 1));
        let compensates = (0..self.nodes.len()).any(|event| self.handles_compensation(event));
        if compensates && self.kind(node).is_activity() { step.put(Spot::Done(node), 1) } else { step }
    }

    fn give(&self, flows: impl IntoIterator<Item = usize>, mut step: Move) -> Move {
        let mut flows: Vec<usize> = flows.into_iter().collect();
        flows.sort_by_key(|&flow| {
            self.flows[flow].line != Line::Plain && !self.kind(self.flows[flow].from).is_gateway()
        });
        step.occurred.extend(flows.iter().map(|flow| self.nodes.len() + flow));
        let count = |flow: usize| self.nodes[self.flows[flow].from].extra_completion_tokens + 1;
        flows.into_iter().fold(step, |step, flow| step.put(Spot::Flow(flow), count(flow)))
    }

    /// Tries every subset of the outgoing flows against the node's rule.
    fn leave(&self, node: usize, step: Move) -> Vec<Move> {
        let flows = self.outgoing(node);
        let is_allowed = |taken: &Vec<usize>| {
            let with = |line: Line| flows.iter().filter(move |&&flow| self.flows[flow].line == line);
            let default_fits =
                |others_taken: bool| with(Line::Default).all(|flow| taken.contains(flow) != others_taken);
            match self.kind(node) {
                _ if taken.is_empty() => flows.is_empty(),
                Kind::Parallel => taken.len() == flows.len(),
                Kind::Exclusive => taken.len() == 1,
                Kind::Inclusive | Kind::Complex => {
                    default_fits(taken.iter().any(|&flow| self.flows[flow].line != Line::Default))
                }
                _ => {
                    with(Line::Plain).all(|flow| taken.contains(flow))
                        && default_fits(with(Line::Conditional).any(|flow| taken.contains(flow)))
                }
            }
        };
        let subset =
            |bits: u32| flows.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|(_, &flow)| flow).collect();
        (0..1 << flows.len()).map(subset).filter(is_allowed).map(|taken| self.give(taken, step.clone())).collect()
    }

    fn pass(&self, node: usize, step: Move) -> Vec<Move> {
        self.leave(node, self.occur(node, step))
    }

    /// Starts the scope of `node`, if that can start.
    fn start(&self, node: usize, waits: bool, now: &Move) -> Option<Move> {
        let scope = self.scope(node);
        if self.kind(scope) != Kind::Process {
            return now.clone().take(Spot::Opening(scope));
        }
        let forgotten =
            (!self.has_token_in(scope, now)).then(|| now.clone().remove(|spot| self.lies_in(spot, scope)))?;
        if waits { Some(forgotten) } else { forgotten.take(Spot::Fresh(scope)) }
    }

    fn gateway(&self, node: usize, now: &Move) -> Vec<Move> {
        let incoming: Vec<Spot> = self.incoming(node).into_iter().map(Spot::Flow).collect();
        let filled: Vec<Spot> = incoming.iter().copied().filter(|&spot| now.has(spot)).collect();
        let joined = || filled.iter().fold(now.clone(), |step, &spot| step.take(spot).unwrap());
        let arrivals = match self.kind(node) {
            Kind::EventBased => return self.event_based_gateway(node, now),
            _ if incoming.len() <= 1 => self.arrive(node, now),
            Kind::Exclusive => self.arrive(node, now),
            Kind::Parallel if filled == incoming => vec![joined()],
            _ if filled.is_empty() => Vec::new(),
            Kind::Complex if now.has(Spot::Spent(node)) => {
                return self
                    .is_ready(node, now)
                    .then(|| joined().take(Spot::Spent(node)).unwrap())
                    .into_iter()
                    .collect();
            }
            Kind::Inclusive | Kind::Complex if self.is_ready(node, now) => vec![joined()],
            Kind::Complex => vec![now.clone().put(Spot::Spent(node), 1)],
            _ => Vec::new(),
        };
        each(arrivals, |step| self.pass(node, step))
    }

    /// Every other token in the scope that can reach an empty incoming flow can reach a filled one.
    fn is_ready(&self, join: usize, now: &Move) -> bool {
        let in_scope =
            |&spot: &Spot| self.site(spot).filter(|&node| spot.is_token() && self.scope(node) == self.scope(join));
        now.state.keys().filter_map(in_scope).filter(|&node| node != join).all(|node| {
            let reachable = self.reachable(vec![node], Some(join));
            let mut reached = self.incoming(join);
            reached.retain(|&flow| self.flows[flow].from != join && reachable.contains(&self.flows[flow].from));
            reached.is_empty() || reached.iter().any(|&flow| now.has(Spot::Flow(flow)))
        })
    }

    fn before_gateway(&self, node: usize, waits: bool, now: &Move) -> Vec<Move> {
        if self.is_start(node) { self.start(node, waits, now).into_iter().collect() } else { self.arrive(node, now) }
    }

    fn event_based_gateway(&self, node: usize, now: &Move) -> Vec<Move> {
        if self.outgoing(node).is_empty() {
            return each(self.before_gateway(node, false, now), |step| vec![self.occur(node, step)]);
        }
        let towards = |flow: usize| {
            let target = self.flows[flow].to;
            let is_open = if self.waits(target) {
                !self.receive(target, now.clone()).is_empty()
            } else {
                self.kind(target) != Kind::Catch || !self.needs_throw(target)
            };
            let arrivals = if is_open { self.before_gateway(node, self.waits(target), now) } else { Vec::new() };
            each(arrivals, |step| vec![self.give([flow], self.occur(node, step))])
        };
        self.outgoing(node).into_iter().flat_map(towards).collect()
    }

    fn activity(&self, node: usize, now: &Move) -> Vec<Move> {
        let (activity, scope) = (&self.nodes[node], self.scope(node));
        let has_contents = !self.contents(node).is_empty();
        let mut moves = Vec::new();
        if self.is_start(node) && !self.receive(node, now.clone()).is_empty() {
            moves.extend(self.start(node, self.waits(node), now).map(|step| step.put(Spot::Entry(node), 1)));
        }
        if self.starts_ad_hoc(node)
            && now.has(Spot::Running(scope))
            && !self.has_token_among(&self.reachable(vec![node], None), now)
        {
            moves.push(now.clone().put(Spot::Entry(node), 1));
        }
        let arrivals = if activity.kind == Kind::EventSubProcess { Vec::new() } else { self.arrive(node, now) };
        if !has_contents && activity.marker == Marker::None && self.boundary_events(node).is_empty() {
            return [moves, each(each(arrivals, |step| self.receive(node, step)), |step| self.pass(node, step))]
                .concat();
        }
        let begin_pass = |step: Move| {
            let step = Move { started: Some(node), ..step.put(Spot::Running(node), 1) };
            if self.has_start(node) { step.put(Spot::Opening(node), 1) } else { self.implicit_starts(node, step) }
        };
        match now.clone().take(Spot::Running(node)) {
            None => {
                if activity.marker == Marker::Each {
                    moves.extend(each(arrivals.clone(), |step| self.leave(node, step)));
                }
                moves.extend(arrivals.into_iter().map(begin_pass));
            }
            Some(_) if self.has_token_in(node, now) => {}
            Some(step) => {
                for step in self.receive(node, step).into_iter().map(|step| self.occur(node, step)) {
                    if activity.marker != Marker::None {
                        moves.push(begin_pass(self.empty_out(node, step.clone())));
                    }
                    moves.extend(self.leave(node, self.abandon(node, step)));
                }
            }
        }
        moves
    }

    /// Whether a non-interrupting event still has tokens from the last time.
    fn is_busy(&self, event: usize, now: &Move) -> bool {
        let is_running = || now.has(Spot::Running(self.scope(event)));
        self.nodes[event].keeps
            && if self.is_event_start(event) { is_running() } else { self.has_token_among(&self.behind(event), now) }
    }

    /// What a boundary event or an event sub-process's start does to its activity, if it can fire
    /// in the state `now`.
    fn handle(&self, event: usize, now: &Move, mut step: Move) -> Option<Move> {
        let node = &self.nodes[event];
        let activity = node.attached_to.unwrap_or_else(|| self.scope(self.scope(event)));
        let runs = if self.kind(activity) == Kind::Process {
            self.has_token_in(activity, now)
        } else {
            now.has(Spot::Running(activity))
        };
        let is_interrupted = || {
            self.contents(activity)
                .into_iter()
                .any(|other| self.is_interruption(other) && now.has(Spot::Running(other)))
        };
        let spent = Spot::Spent(if node.kind == Kind::Start { self.scope(event) } else { event });
        if !runs || self.is_busy(event, now) || now.has(spent) || node.kind == Kind::Start && is_interrupted() {
            return None;
        }
        if node.keeps && node.trigger == Trigger::Duration {
            step = step.put(spent, 1);
        }
        match (node.kind, node.keeps) {
            (Kind::Start, keeps) => {
                let step = if keeps { step } else { self.empty_out(activity, step) };
                Some(Move { started: node.scope, ..step.put(Spot::Running(self.scope(event)), 1) })
            }
            (_, true) => Some(step),
            (_, false) => step.take(Spot::Running(activity)).map(|step| self.abandon(activity, step)),
        }
    }

    /// The ways in which the event is listening, with what that uses up.
    fn listen(&self, event: usize, waits: bool, now: &Move) -> Vec<Move> {
        match self.kind(event) {
            Kind::Catch => self.arrive(event, now),
            Kind::Start if !self.is_event_start(event) => self.start(event, waits, now).into_iter().collect(),
            _ => self.handle(event, now, now.clone()).into_iter().collect(),
        }
    }

    fn catch_event(&self, node: usize, now: &Move) -> Vec<Move> {
        if self.handles_compensation(node) {
            return self.compensation_event(node, now);
        }
        let mut moves = self.after_compensation(node, now);
        for (&spot, _) in now.state.range(Spot::Signalled(node, None)..=Spot::Signalled(node, Some(usize::MAX))) {
            let mut step = now.clone().take(spot).unwrap();
            if let Spot::Signalled(_, Some(gateway)) = spot {
                step = self.occur(gateway, step);
                let flow = self.outgoing(gateway).into_iter().find(|&flow| self.flows[flow].to == node);
                step.occurred.push(self.nodes.len() + flow.unwrap());
            }
            moves.extend(self.pass(node, step));
        }
        if self.waits(node) || !self.needs_throw(node) {
            let triggered = each(self.listen(node, self.waits(node), now), |step| self.receive(node, step));
            moves.extend(each(triggered, |step| self.fire_handler(node, step)));
        }
        moves
    }

    fn fire_handler(&self, event: usize, step: Move) -> Vec<Move> {
        let cancels = self.nodes[event].trigger == Trigger::Cancel
            && self.nodes[event].attached_to.is_some_and(|activity| self.kind(activity) == Kind::Transaction);
        if cancels { self.compensate(event, step) } else { self.pass(event, step) }
    }

    fn throw_event(&self, node: usize, now: &Move) -> Vec<Move> {
        let throw = |step: Move| match self.thrown(node) {
            Trigger::Terminate => vec![self.empty_out(self.scope(node), self.occur(node, step))],
            Trigger::Compensate(_) => self.compensate(node, step),
            Trigger::Error(_) | Trigger::Escalation(_) | Trigger::Cancel => {
                self.propagate(node, now, self.occur(node, step))
            }
            Trigger::Signal(_) => {
                self.pass(node, step).into_iter().map(|step| self.broadcast(node, now, step)).collect()
            }
            _ => self.pass(node, step),
        };
        [each(self.arrive(node, now), throw), self.after_compensation(node, now)].concat()
    }

    fn propagate(&self, throw: usize, now: &Move, step: Move) -> Vec<Move> {
        let best = |level: &Vec<usize>| level.iter().filter_map(|&handler| self.catches(handler, throw)).max();
        let nearest = self.handlers_around(throw).into_iter().find(|level| best(level).is_some()).unwrap_or_default();
        let unhandled = || match self.thrown(throw) {
            Trigger::Error(_) => vec![self.empty_out(self.process(throw), step.clone())],
            _ => self.leave(throw, step.clone()),
        };
        let by = |&handler: &usize| {
            if self.is_busy(handler, now) {
                return self.leave(throw, step.clone());
            }
            let onward = if self.nodes[handler].keeps { self.leave(throw, step.clone()) } else { vec![step.clone()] };
            let handled: Vec<Move> = onward.into_iter().filter_map(|step| self.handle(handler, now, step)).collect();
            if handled.is_empty() { unhandled() } else { each(handled, |step| self.fire_handler(handler, step)) }
        };
        if nearest.is_empty() {
            return unhandled();
        }
        nearest.iter().filter(|&&handler| self.catches(handler, throw) == best(&nearest)).flat_map(by).collect()
    }

    /// Triggers each catch that was listening `before` the throw, and still is.
    fn broadcast(&self, throw: usize, before: &Move, mut step: Move) -> Move {
        let hears = |node: usize| {
            matches!(self.kind(node), Kind::Start | Kind::Catch | Kind::Boundary)
                && self.nodes[node].trigger == self.thrown(throw)
        };
        let interrupts =
            |&node: &usize| !self.nodes[node].keeps && (self.kind(node) == Kind::Boundary || self.is_event_start(node));
        let (last, first): (Vec<_>, Vec<_>) = (0..self.nodes.len()).partition(interrupts);
        for node in first.into_iter().chain(last) {
            let catches: Vec<(usize, Option<usize>)> = match self.kind(node) {
                Kind::EventBased => {
                    let targets = self.outgoing(node).into_iter().map(|flow| self.flows[flow].to);
                    targets
                        .filter(|&target| self.kind(target) == Kind::Catch && hears(target))
                        .map(|target| (target, Some(node)))
                        .collect()
                }
                _ => hears(node).then_some((node, None)).into_iter().collect(),
            };
            for (catch, gateway) in catches {
                let signalled = |step: Move| step.put(Spot::Signalled(catch, gateway), 1);
                if matches!(self.kind(node), Kind::Catch | Kind::EventBased) && !self.is_start(node) {
                    for spot in self.inputs(node).into_iter().filter(|&spot| before.has(spot)) {
                        step = step.clone().take(spot).map_or(step, signalled);
                    }
                    continue;
                }
                let listen = |now: &Move| {
                    if gateway.is_some() { self.before_gateway(node, true, now) } else { self.listen(node, true, now) }
                };
                if !listen(before).is_empty() {
                    // The throw may have taken the last token of the process that was listening.
                    let mut ways =
                        match self.is_event_start(node) && self.kind(self.scope(self.scope(node))) == Kind::Process {
                            true if !self.has_token_in(self.scope(self.scope(node)), &step) => {
                                Vec::from_iter(self.handle(node, before, step.clone()))
                            }
                            _ => listen(&step),
                        };
                    step = ways.pop().map_or(step, signalled);
                }
            }
        }
        step
    }

    /// The activities with handlers that a throw can undo, each with the sub-processes on the way.
    fn undoable(&self, thrower: usize) -> Vec<(usize, Vec<usize>)> {
        let scope = self.scope(thrower);
        let mut pending: Vec<(usize, Vec<usize>)> =
            match (self.nodes[thrower].attached_to, self.nodes[thrower].trigger) {
                (Some(transaction), _) => self.contents(transaction),
                (_, Trigger::Compensate(Some(activity))) => vec![activity],
                _ if self.kind(scope) == Kind::EventSubProcess => self.contents(self.scope(scope)),
                _ => self.contents(scope),
            }
            .into_iter()
            .map(|node| (node, Vec::new()))
            .collect();
        let mut found = Vec::new();
        while let Some((node, within)) = pending.pop() {
            if !self.launches(node).is_empty() {
                found.push((node, within));
            } else if !self
                .contents(node)
                .into_iter()
                .any(|it| self.is_event_start(it) && self.handles_compensation(it))
            {
                pending.extend(self.contents(node).into_iter().map(|inner| (inner, [&within[..], &[node]].concat())));
            }
        }
        found
    }

    /// What compensating `activity` puts a token before.
    fn launches(&self, activity: usize) -> Vec<usize> {
        let events = [self.boundary_events(activity), self.event_starts(activity)].concat().into_iter();
        events
            .filter(|&event| self.handles_compensation(event))
            .map(|e| if self.is_event_start(e) { self.scope(e) } else { e })
            .collect()
    }

    fn compensate(&self, thrower: usize, mut step: Move) -> Vec<Move> {
        if self.undoable(thrower).is_empty() {
            return self.pass(thrower, step);
        }
        for (activity, within) in self.undoable(thrower) {
            if step.has(Spot::Done(activity)) && within.iter().all(|&outer| step.has(Spot::Done(outer))) {
                step = step.take(Spot::Done(activity)).unwrap();
                step = self.launches(activity).into_iter().fold(step, |step, node| step.put(Spot::Entry(node), 1));
            }
        }
        vec![step.put(Spot::Compensating(thrower), 1)]
    }

    fn after_compensation(&self, thrower: usize, now: &Move) -> Vec<Move> {
        let Some(step) =
            now.has(Spot::Compensating(thrower)).then(|| now.clone().take(Spot::Compensating(thrower))).flatten()
        else {
            return Vec::new();
        };
        let launched: Vec<usize> =
            self.undoable(thrower).into_iter().flat_map(|(activity, _)| self.launches(activity)).collect();
        let handlers = self.all(|node| {
            launched.contains(&node) || self.nodes[node].handles.is_some_and(|event| launched.contains(&event))
        });
        if self.has_token_among(&handlers.into_iter().collect(), now) { Vec::new() } else { self.pass(thrower, step) }
    }

    fn compensation_event(&self, event: usize, now: &Move) -> Vec<Move> {
        let step = if self.is_event_start(event) {
            let handler = self.scope(event);
            now.clone()
                .take(Spot::Entry(handler))
                .filter(|_| !now.has(Spot::Running(handler)))
                .map(|step| step.put(Spot::Running(handler), 1))
        } else {
            let handlers = self.all(|node| self.nodes[node].handles == Some(event));
            now.clone()
                .take(Spot::Entry(event))
                .map(|step| handlers.into_iter().fold(step, |step, node| step.put(Spot::Entry(node), 1)))
        };
        step.map(|step| self.pass(event, step)).unwrap_or_default()
    }
}
