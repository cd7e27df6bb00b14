//! The steps of tasks and sub-processes.

use super::Compiler;
use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Act, Role, Step};
use crate::model::{NodeId, Passes};

impl Compiler<'_> {
    pub(super) fn activity(&mut self, node: NodeId) {
        let activity = &self.model[node];
        let exits = self.exits(node);
        let occurrence = times(self.receipts(node), &[self.occurrence(node)]);
        let mut arrivals = self.arrivals(node, exits.len() * occurrence.len());
        arrivals.extend(self.spontaneous_arrivals(node));
        if activity.service.is_some() {
            self.faults(node, &arrivals);
        }
        let takes_time = self.awaits_reply(node)
            || !activity.contents.is_empty()
            || !activity.boundary_events.is_empty()
            || activity.is_event_sub_process();
        if !takes_time && activity.passes == Passes::One {
            return self.add_steps(node, times(times(arrivals, &occurrence), &exits));
        }

        let running = self.place(Role::Running(node));
        let idle = nothing().if_empty(self.zone(Area::Busy(node)));
        if activity.passes == Passes::AnyNumber {
            self.add_steps(node, times(times(arrivals.clone(), &[idle.clone().acting(Act::Skip)]), &exits));
        }
        let request = if self.awaits_reply(node) { self.sending(node) } else { nothing() };
        let pass = self.opening(node).giving(running).and(&request).and(&self.forgetting_links(node));
        self.add_steps(node, times(arrivals, &[idle.and(&pass).acting(Act::Enter)]));

        let mut complete = nothing().taking(running);
        if !activity.contents.is_empty() {
            complete = complete.if_empty(self.zone(Area::TokensIn(node)));
        }
        let complete = times(only(complete), &occurrence);
        let forget = |compiler: &mut Self, area| {
            if compiler.has_one_shot_timer(node) { nothing().clearing(compiler.zone(area)) } else { nothing() }
        };
        if activity.passes != Passes::One {
            let again = forget(self, Area::Contents(node)).and(&pass);
            self.add_steps(node, times(complete.clone(), &[again]));
        }
        let leave = forget(self, Area::Activity(node));
        self.add_steps(node, times(times(complete, &[leave]), &exits));
    }

    /// The tokens that a sub-process puts inside itself when it is entered.
    fn opening(&mut self, node: NodeId) -> Step {
        if self.with_start.contains(&node) {
            return nothing().giving(self.place(Role::Opening(node)));
        }
        Step { gives: self.implicit_starts(node), ..nothing() }
    }

    /// The ways to start an activity that no token leads to.
    fn spontaneous_arrivals(&mut self, node: NodeId) -> Ways {
        let scope = self.scope(node);
        let start = if self.is_start(node) {
            let glances = self.glances(node);
            self.starting(node, glances, self.model.waits(node))
        } else if self.starts_ad_hoc(node) {
            only(nothing().reading(self.place(Role::Running(scope))).if_empty(self.zone(Area::Downstream(node))))
        } else if self.model[node].is_event_sub_process() && !self.with_start.contains(&node) {
            return only(self.parent_runs(node));
        } else {
            return Ways::new();
        };
        let before = self.place(Role::Before(node));
        self.add_steps(node, times(start, &[nothing().giving(before)]));
        if self.is_start(node) { only(nothing().taking(before)) } else { Ways::new() }
    }
}
