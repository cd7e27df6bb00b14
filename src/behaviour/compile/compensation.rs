//! Compensation throws, their handlers, and the cancelling of transactions.
//!
//! A throw takes two steps: one launches the handlers of what is done, and one goes on when they
//! have finished.

use super::Compiler;
use super::parts::{nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Role, Step};
use crate::model::{Kind, NodeId, SubProcessKind, TriggerKind};

/// An activity that a throw can undo.
struct Undo {
    activity: NodeId,
    /// Its compensation boundary events, and the start event of its compensation sub-process.
    events: Vec<NodeId>,
    /// The sub-processes on the way down to it, which must have completed.
    within: Vec<NodeId>,
}

impl Compiler<'_> {
    pub(super) fn find_compensation(&mut self) {
        for node in self.model.flow_nodes() {
            if self.model[node].throws(TriggerKind::Compensation) || self.is_cancel_boundary(node) {
                for undo in self.undone_by(node) {
                    self.compensable.extend(undo.within.into_iter().chain([undo.activity]));
                    self.has_strays = true;
                }
            }
        }
    }

    pub(super) fn is_cancel_boundary(&self, event: NodeId) -> bool {
        let is_transaction =
            |activity: NodeId| self.model[activity].kind == Kind::SubProcess(SubProcessKind::Transaction);
        self.model[event].attached_to.is_some_and(is_transaction) && self.model[event].has_trigger(TriggerKind::Cancel)
    }

    pub(super) fn handles_compensation(&self, event: NodeId) -> bool {
        let is_event_start =
            || self.model[event].kind == Kind::Start && self.model[self.scope(event)].is_event_sub_process();
        self.model[event].has_trigger(TriggerKind::Compensation)
            && (self.is_compensation_boundary(event) || is_event_start())
    }

    fn is_compensation_sub_process(&self, node: NodeId) -> bool {
        let is_start = |&event: &NodeId| self.model[event].kind == Kind::Start && self.handles_compensation(event);
        self.model[node].is_event_sub_process() && self.model[node].contents.iter().any(is_start)
    }

    fn undone_by(&self, thrower: NodeId) -> Vec<Undo> {
        let mut undos = Vec::new();
        let scope = self.scope(thrower);
        let activities = match (self.model[thrower].attached_to, &self.model[thrower].compensates) {
            (Some(transaction), _) => &self.model[transaction].contents[..],
            (None, Some(activity)) => std::slice::from_ref(activity),
            (None, None) if self.model[scope].is_event_sub_process() => &self.model[self.scope(scope)].contents,
            (None, None) => &self.model[scope].contents,
        };
        self.collect_undos(activities, &mut Vec::new(), &mut undos);
        undos
    }

    fn collect_undos(&self, activities: &[NodeId], within: &mut Vec<NodeId>, undos: &mut Vec<Undo>) {
        for &activity in activities.iter().filter(|&&node| !self.is_compensation_sub_process(node)) {
            let events = self.model[activity].boundary_events.iter().copied().chain(self.event_starts(activity));
            let events: Vec<NodeId> = events.filter(|&event| self.handles_compensation(event)).collect();
            if !events.is_empty() {
                undos.push(Undo { activity, events, within: within.clone() });
            } else {
                within.push(activity);
                self.collect_undos(&self.model[activity].contents, within, undos);
                within.pop();
            }
        }
    }

    /// The step that launches the handlers, after adding those that go `onward` once they are
    /// done. None if there is nothing to undo. A cancel boundary event throws for its transaction.
    pub(super) fn compensation_throw(&mut self, thrower: NodeId, onward: &[Step]) -> Option<Step> {
        let undos = self.undone_by(thrower);
        if undos.is_empty() {
            return None;
        }
        let mut relays = Vec::new();
        let mut handlers = Vec::new();
        for undo in undos {
            let mut launch = nothing().taking(self.place(Role::Done(undo.activity)));
            for outer in undo.within {
                launch = launch.reading(self.place(Role::Done(outer)));
            }
            for event in undo.events {
                launch = launch.giving(self.place(Role::Before(self.launched(event))));
                handlers.push(self.launched(event));
                handlers.extend(&self.model[event].handlers);
            }
            relays.push(Step { node: undo.activity, ..launch });
        }
        self.net.relays.push(relays);
        let waiting = self.place(Role::Running(thrower));
        let finished = nothing().taking(waiting).if_empty(self.zone(Area::Nodes(handlers)));
        self.add_steps(thrower, times(only(finished), onward));
        Some(nothing().giving(waiting).relaying(self.net.relays.len() as u32 - 1))
    }

    /// What gets a token when `event` is triggered: itself, or its sub-process.
    fn launched(&self, event: NodeId) -> NodeId {
        if self.model[event].kind == Kind::Start { self.scope(event) } else { event }
    }

    /// The event occurs once it is launched, and hands over to its handlers.
    pub(super) fn compensation_event(&mut self, event: NodeId, departures: &[Step]) {
        let launched = self.launched(event);
        let mut step = nothing().taking(self.place(Role::Before(launched)));
        if launched != event {
            step = step.if_empty(self.zone(Area::Busy(launched))).giving(self.place(Role::Running(launched)));
        }
        for &handler in &self.model[event].handlers {
            step = step.giving(self.place(Role::Before(handler)));
        }
        self.add_steps(event, times(only(step), departures));
    }
}
