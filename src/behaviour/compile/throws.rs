//! What throwing events do beyond passing their token on.

use super::Compiler;
use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Role, Step};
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
        let exits = self.exits(node);
        let thrown = PROPAGATING.iter().find(|&&kind| event.throws(kind));
        let effects = match thrown.and_then(|&kind| event.triggers.iter().find(|trigger| trigger.kind == kind)) {
            Some(trigger) => self.propagation(node, trigger, exits),
            None => self.unhandled(node, None, exits),
        };
        let onward = times(only(occurrence), &effects);
        let arrivals = self.arrivals(node, onward.len());
        match event.throws(TriggerKind::Compensation).then(|| self.compensation_throw(node, &onward)).flatten() {
            Some(compensate) => self.add_steps(node, times(arrivals, &[compensate])),
            None => self.add_steps(node, times(arrivals, &onward)),
        }
    }

    /// What the event does if no handler takes over.
    fn unhandled(&mut self, node: NodeId, thrown: Option<TriggerKind>, exits: Ways) -> Ways {
        if thrown == Some(TriggerKind::Error) {
            only(nothing().clearing(self.zone(Area::Contents(self.model.process_of(node)))))
        } else if self.model[node].throws(TriggerKind::Terminate) {
            only(nothing().clearing(self.zone(Area::Contents(self.scope(node)))))
        } else {
            exits
        }
    }

    /// The nearest handler fires in the same step.
    pub(super) fn propagation(&mut self, node: NodeId, thrown: &Trigger, exits: Ways) -> Ways {
        let handlers = self.nearest_handlers(node, thrown);
        let unhandled = self.unhandled(node, Some(thrown.kind), exits.clone());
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
            levels.push(self.model[scope].boundary_events.clone());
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
