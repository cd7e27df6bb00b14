//! What throwing events do beyond passing their token on.

use super::Compiler;
use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Net, Role, Step};
use crate::model::{Kind, NodeId, Trigger, TriggerKind};

const PROPAGATING: [TriggerKind; 3] = [TriggerKind::Error, TriggerKind::Cancel, TriggerKind::Escalation];

impl<'m> Compiler<'m> {
    /// Notes which signals are thrown, and which handlers have a matching throw inside.
    pub(super) fn find_throws(&mut self) {
        let model = self.model;
        for node in model.flow_nodes() {
            model.service(node).faults.iter().for_each(|fault| self.note_throw(node, &fault.trigger()));
            for trigger in model[node].triggers.iter().filter(|trigger| model[node].throws(trigger.kind)) {
                if PROPAGATING.contains(&trigger.kind) {
                    self.note_throw(node, trigger);
                } else if let (TriggerKind::Signal, Some(signal)) = (trigger.kind, &trigger.code) {
                    self.signals.entry(signal).or_insert_with(|| {
                        self.net.relays.push(Vec::new());
                        self.net.relays.len() as u32 - 1
                    });
                }
            }
        }
    }

    fn note_throw(&mut self, node: NodeId, thrown: &Trigger) {
        let mut handlers = self.handlers_around(node).concat();
        handlers.retain(|&handler| self.catches(handler, thrown).is_some());
        self.thrown_at.extend(handlers);
    }

    pub(super) fn throw_event(&mut self, node: NodeId) {
        let event = &self.model[node];
        let mut occurrence = self.occurrence(node);
        if event.throws(TriggerKind::Signal) {
            // A token that a wide split has yet to hand out may be one that listens.
            occurrence = occurrence.if_empty(self.zone(Area::Deciding));
            occurrence = self.signals_heard(node).into_iter().fold(occurrence, Step::relaying);
        }
        let effects = self.results(node);
        let onward = times(only(occurrence), &effects);
        let arrivals = self.arrivals(node, onward.len());
        match event.throws(TriggerKind::Compensation).then(|| self.compensation_throw(node, &onward)).flatten() {
            Some(compensate) => self.add_steps(node, times(arrivals, &[compensate])),
            None => self.add_steps(node, times(arrivals, &onward)),
        }
    }

    /// An event with several results gives them one by one, and last those that take its token away.
    fn results(&mut self, node: NodeId) -> Ways {
        let (event, exits) = (&self.model[node], self.exits(node));
        let terminates = event.throws(TriggerKind::Terminate);
        let mut ways =
            if terminates { only(nothing().clearing(self.zone(Area::Contents(self.scope(node))))) } else { exits };
        let (mut ending, mut passing) = (Vec::new(), Vec::new());
        for thrown in event.triggers.iter().filter(|it| PROPAGATING.contains(&it.kind) && event.throws(it.kind)) {
            let handlers = self.nearest_handlers(node, thrown);
            if thrown.kind == TriggerKind::Error || handlers.iter().any(|&handler| self.model[handler].interrupting) {
                ending.push(thrown);
            } else if !handlers.is_empty() {
                passing.push(thrown);
            }
        }
        if !ending.is_empty() {
            ways = ending.iter().flat_map(|thrown| self.propagation(node, thrown, ways.clone())).collect();
        }
        let mut has_result = terminates || !ending.is_empty();
        for thrown in passing.into_iter().rev() {
            ways = if std::mem::replace(&mut has_result, true) { self.in_next_step(node, ways) } else { ways };
            ways = self.propagation(node, thrown, ways);
        }
        if has_result && event.throws(TriggerKind::Signal) { self.in_next_step(node, ways) } else { ways }
    }

    fn in_next_step(&mut self, node: NodeId, ways: Ways) -> Ways {
        let between = self.new_place(Role::Passing(node));
        self.add_steps(node, times(only(nothing().taking(between)), &ways));
        only(nothing().giving(between))
    }

    /// An event that interrupts must not take a signal away from one that does not, so it is relayed to last.
    pub(super) fn order_relays(&mut self) {
        let Net { steps, relays, .. } = &mut self.net;
        for special in steps.iter_mut().filter_map(|step| step.special.as_mut()).filter(|it| it.relays.len() > 1) {
            relays.push(special.relays.drain(..).flat_map(|list| relays[list as usize].clone()).collect());
            special.relays.push(relays.len() as u32 - 1);
        }
        relays.iter_mut().for_each(|list| list.sort_by_key(|relay| !relay.special().clears.is_empty()));
    }

    /// The nearest handler fires in the same step.
    pub(super) fn propagation(&mut self, node: NodeId, thrown: &Trigger, exits: Ways) -> Ways {
        let handlers = self.nearest_handlers(node, thrown);
        let unhandled = match thrown.kind {
            TriggerKind::Error => only(nothing().clearing(self.zone(Area::Contents(self.model.process_of(node))))),
            _ => exits.clone(),
        };
        if handlers.is_empty() {
            return unhandled;
        }
        let mut ways = Ways::new();
        for handler in handlers {
            let mut onward = self.departures(handler);
            if self.is_cancel_boundary(handler)
                && let Some(compensate) = self.compensation_throw(handler, &[])
            {
                onward = only(compensate);
            }
            let handled = times(self.handling_of_throw(handler), &onward);
            if self.model[handler].interrupting {
                ways.extend(handled);
            } else {
                ways.extend(times(exits.clone(), &handled));
                ways.extend(times(exits.clone(), &[nothing().if_occupied(self.still_handling(handler))]));
            }
            let activity = self.model[handler].attached_to.unwrap_or_else(|| self.scope(self.scope(handler)));
            if self.has_strays && self.model[activity].kind != Kind::Process {
                let running = self.place(Role::Running(activity));
                ways.extend(times(unhandled.clone(), &[nothing().if_empty(self.zone(Area::Only(running)))]));
            }
        }
        ways
    }

    /// A throw from inside shows that the activity is running, so an interrupting handler need not
    /// ask. That leaves the throw with one condition, which the reduction can work with.
    fn handling_of_throw(&mut self, handler: NodeId) -> Ways {
        if self.has_strays || !self.model[handler].interrupting {
            return self.handling(handler);
        }
        only(match self.model[handler].attached_to {
            Some(activity) => nothing().clearing(self.zone(Area::RunningActivity(activity))),
            None => {
                let sub_process = self.scope(handler);
                let running = self.place(Role::Running(sub_process));
                nothing().clearing(self.zone(Area::Contents(self.scope(sub_process)))).giving(running)
            }
        })
    }

    fn nearest_handlers(&self, throw: NodeId, thrown: &Trigger) -> Vec<NodeId> {
        for mut handlers in self.handlers_around(throw) {
            if let Some(best) = handlers.iter().filter_map(|&handler| self.catches(handler, thrown)).max() {
                handlers.retain(|&handler| self.catches(handler, thrown) == Some(best));
                return handlers;
            }
        }
        Vec::new()
    }

    /// The events that a throw can reach, level by level from the inside.
    fn handlers_around(&self, throw: NodeId) -> Vec<Vec<NodeId>> {
        let mut levels = Vec::new();
        let mut inner = throw;
        for scope in self.model.scopes(throw) {
            if !self.is_interruption(inner) {
                levels.push(self.event_starts(scope).filter(|&start| self.scope(start) != inner).collect());
            }
            levels.push(self.model[scope].boundary_events.to_vec());
            inner = scope;
        }
        levels
    }

    /// If `handler` catches what is thrown: whether it does so by its code.
    fn catches(&self, handler: NodeId, thrown: &Trigger) -> Option<bool> {
        let same_kind = self.model[handler].triggers.iter().filter(|trigger| trigger.kind == thrown.kind);
        same_kind
            .filter(|trigger| trigger.code.is_none() || trigger.code == thrown.code)
            .map(|t| t.code.is_some())
            .max()
    }

    /// Whether `node` is an event sub-process that interrupts its parent.
    pub(super) fn is_interruption(&self, node: NodeId) -> bool {
        let interrupts = |&start: &NodeId| {
            self.model[start].kind == Kind::Start && self.model[start].interrupting && !self.handles_compensation(start)
        };
        self.model[node].is_event_sub_process() && self.model[node].contents.iter().any(interrupts)
    }
}
