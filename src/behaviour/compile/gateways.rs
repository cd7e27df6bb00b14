//! The steps of gateways.

use super::Compiler;
use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use crate::behaviour::net::{Join, JoinMode, Role, Step};
use crate::model::{GatewayKind, Kind, NodeId};

impl Compiler<'_> {
    pub(super) fn gateway(&mut self, node: NodeId, kind: GatewayKind) {
        if kind == GatewayKind::EventBased {
            return self.event_based_gateway(node);
        } else if let Some(condition) = &self.model.service(node).join {
            return self.link_join(node, condition);
        }
        let departures = self.departures(node);
        let inputs = self.inputs(node);
        let arrivals = match kind {
            _ if inputs.len() <= 1 => inputs.into_iter().map(|input| nothing().taking(input)).collect(),
            GatewayKind::Parallel => {
                only(Step { takes: inputs.iter().map(|&input| (input, 1)).collect(), ..nothing() })
            }
            GatewayKind::Inclusive | GatewayKind::Complex => {
                self.net.joins.push(Join { inputs: inputs.to_vec(), ..Join::default() });
                self.join_nodes.push(node);
                if kind == GatewayKind::Complex { self.complex_join(node) } else { only(self.joining(JoinMode::Ready)) }
            }
            _ => self.arrivals(node, departures.len()),
        };
        if kind == GatewayKind::Exclusive {
            self.faults(node, &arrivals);
        }
        self.add_steps(node, times(arrivals, &departures));
    }

    /// A step of the join that was added last.
    fn joining(&self, mode: JoinMode) -> Step {
        let mut step = nothing();
        step.special_mut().join = Some((self.net.joins.len() as u32 - 1, mode));
        step
    }

    /// If it fires early, the tokens stay on their flows until an inclusive join would take them.
    fn complex_join(&mut self, node: NodeId) -> Ways {
        let fired = self.place(Role::Spent(node));
        let not_fired = nothing().if_empty(self.zone(Area::Only(fired)));
        self.add_steps(node, only(self.joining(JoinMode::Ready).taking(fired)));
        times(
            [self.joining(JoinMode::Ready), self.joining(JoinMode::Early).giving(fired)].into_iter().collect(),
            &[not_fired],
        )
    }

    fn event_based_gateway(&mut self, node: NodeId) {
        let flows = self.model.outgoing(node);
        let arrivals = self.arrivals(node, flows.len());
        let occurrence = self.occurrence(node);
        let is_start = self.is_start(node);
        let arriving = |compiler: &mut Self, ways: Ways, waits: bool| {
            if is_start { compiler.starting(node, ways, waits) } else { times(arrivals.clone(), &ways) }
        };
        if flows.is_empty() {
            let ways = arriving(self, only(occurrence.clone()), false);
            self.add_steps(node, ways);
        }
        for flow in flows {
            let target = self.model.target(flow);
            let is_catch = self.model[target].kind == Kind::Catch;
            // The catch listens while the token is still before the gateway.
            if is_catch && !self.signals_heard(target).is_empty() {
                let passing = occurrence.clone().occurring(self.model.flow_occurrence(flow));
                let onward = times(only(passing), &self.departures(target));
                let listening = arriving(self, only(nothing()), true);
                self.catch_signals(target, listening, &onward);
            }
            let waits = self.model.waits(target);
            if waits || !is_catch || self.fires_freely(target) {
                let glances = self.glances(target);
                let ways = times(glances, &[occurrence.clone().and(&self.along([flow]))]);
                let ways = arriving(self, ways, waits);
                self.add_steps(node, ways);
            }
        }
    }
}
