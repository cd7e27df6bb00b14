//! The steps of events, and when catching ones can fire.

use super::Compiler;
use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Role, Step};
use crate::model::{Kind, NodeId, TriggerKind};

impl Compiler<'_> {
    pub(super) fn event(&mut self, node: NodeId) {
        let event = &self.model[node];
        if !event.kind.catches() {
            return self.throw_event(node);
        }
        let departures = self.departures(node);
        let arrivals = self.arrivals(node, departures.len());
        if event.kind == Kind::Catch {
            return self.catch(node, &departures, |_, _| arrivals.clone());
        }
        // A flow into a start or boundary event is not allowed, but is drawn, and is followed.
        let receipts = self.receipts(node);
        self.add_steps(node, times(times(arrivals, &receipts), &departures));
        let scope = self.scope(node);
        let starts_handler = event.kind == Kind::Start && self.model[scope].is_event_sub_process();
        // So is a flow into an event sub-process.
        if starts_handler && !self.model.incoming(scope).is_empty() {
            let opening = times(self.starting(node, receipts, false), &departures);
            self.add_steps(node, opening);
        }
        if self.handles_compensation(node) {
            return self.compensation_event(node, &departures);
        }
        if self.is_cancel_boundary(node)
            && let Some(compensate) = self.compensation_throw(node, &departures)
        {
            return self.catch(node, &[compensate], |compiler, _| compiler.handling(node));
        }
        self.catch(node, &departures, |compiler, waits| match event.kind {
            Kind::Start if !starts_handler => compiler.starting(node, only(nothing()), waits),
            _ => compiler.handling(node),
        });
    }

    /// Adds a step for each thing that can trigger `event`. `listening` gives what it needs and
    /// does beside that, for a trigger that it waits for or for one that it does not.
    fn catch(&mut self, event: NodeId, onward: &[Step], listening: impl Fn(&mut Self, bool) -> Ways) {
        if !self.signals_heard(event).is_empty() {
            let listening = listening(self, true);
            self.catch_signals(event, listening, onward);
        }
        let waits = self.model.waits(event);
        if waits || self.fires_freely(event) {
            let ways = times(listening(self, waits), &self.receipts(event));
            self.add_steps(event, times(ways, onward));
        }
    }

    /// Whether some trigger of `event` comes from the outside world, and not from a throw.
    pub(super) fn fires_freely(&self, event: NodeId) -> bool {
        let triggers = &self.model[event].triggers;
        triggers.is_empty()
            || triggers.iter().any(|trigger| match (trigger.kind, &trigger.code) {
                (TriggerKind::Signal, Some(signal)) => !self.signals.contains_key(&**signal),
                (TriggerKind::Error | TriggerKind::Escalation | TriggerKind::Cancel, _) => {
                    !self.thrown_at.contains(&event)
                }
                _ => true,
            })
    }

    /// The relay lists of the signals that `event` names and that the model throws.
    pub(super) fn signals_heard(&self, event: NodeId) -> Vec<u32> {
        let signals = self.model[event].triggers.iter().filter(|trigger| trigger.kind == TriggerKind::Signal);
        signals.filter_map(|trigger| self.signals.get(trigger.code.as_deref()?).copied()).collect()
    }

    /// The throw moves the listening token into the event at once, which then occurs in its own time.
    pub(super) fn catch_signals(&mut self, event: NodeId, listening: Ways, onward: &[Step]) {
        let triggered = self.new_place(Role::Passing(event));
        let relays = times(listening, &[nothing().giving(triggered)]);
        for list in self.signals_heard(event) {
            self.net.relays[list as usize].extend(relays.iter().map(|relay| Step { node: event, ..relay.clone() }));
        }
        self.add_steps(event, times(only(nothing().taking(triggered)), onward));
    }

    /// What a boundary event, or the start event of an event sub-process, needs and does to its
    /// activity when it fires.
    pub(super) fn handling(&mut self, event: NodeId) -> Ways {
        let written = &self.model[event];
        let mut step = match (written.kind, written.attached_to) {
            (Kind::Start, _) => {
                let handler = self.scope(event);
                let step = self.parent_runs(handler).giving(self.place(Role::Running(handler)));
                if written.interrupting { step.clearing(self.zone(Area::Contents(self.scope(handler)))) } else { step }
            }
            (_, Some(activity)) if written.interrupting => {
                nothing().taking(self.place(Role::Running(activity))).clearing(self.zone(Area::Activity(activity)))
            }
            (_, Some(activity)) => nothing().reading(self.place(Role::Running(activity))),
            (_, None) => return Ways::new(),
        };
        if !written.interrupting {
            step = step.if_empty(self.still_handling(event));
        }
        if self.is_one_shot_timer(event) {
            let spent = self.place(Role::Spent(if written.kind == Kind::Start { self.scope(event) } else { event }));
            step = step.if_empty(self.zone(Area::Only(spent))).giving(spent);
        }
        only(step)
    }

    /// The zone that must be empty before a non-interrupting event can fire again.
    pub(super) fn still_handling(&mut self, event: NodeId) -> u32 {
        self.zone(if self.model[event].kind == Kind::Start {
            Area::Busy(self.scope(event))
        } else {
            Area::Behind(event)
        })
    }

    /// What any event sub-process needs in order to start.
    pub(super) fn parent_runs(&mut self, handler: NodeId) -> Step {
        let parent = self.scope(handler);
        let step = nothing().if_empty(self.zone(Area::Interruptions(parent)));
        match self.model[parent].kind {
            Kind::Process => step.if_occupied(self.zone(Area::TokensIn(parent))),
            _ => step.reading(self.place(Role::Running(parent))),
        }
    }

    fn is_one_shot_timer(&self, event: NodeId) -> bool {
        let event = &self.model[event];
        !event.interrupting && !event.triggers.is_empty() && event.triggers.iter().all(|trigger| trigger.fires_once)
    }

    pub(super) fn has_one_shot_timer(&self, scope: NodeId) -> bool {
        let mut events = self.model[scope].boundary_events.iter().copied().chain(self.event_starts(scope));
        events.any(|event| self.is_one_shot_timer(event))
    }

    /// Whether an instance of the process can leave marks behind that the next must not see.
    pub(super) fn remembers(&self, process: NodeId) -> bool {
        !self.compensable.is_empty() || self.has_one_shot_timer(process)
    }

    /// The start events of the event sub-processes of `scope`.
    pub(super) fn event_starts(&self, scope: NodeId) -> impl Iterator<Item = NodeId> {
        self.event_starts.get(&scope).into_iter().flatten().copied()
    }
}
