//! The steps of what only BPEL has: links with a status, faults of tasks, and channels.

use super::parts::{Ways, nothing, only, times};
use super::zones::Area;
use super::{Compiler, flow_place};
use crate::behaviour::net::{Act, Role, Step};
use crate::model::{Condition, Fault, FlowId, FlowKind, Kind, NodeId, Trigger, TriggerKind};

/// Beyond this many cases of one join condition, the rest can go either way.
const MOST_CASES: usize = 4_096;

impl Fault {
    pub(super) fn trigger(&self) -> Trigger {
        Trigger { kind: TriggerKind::Error, code: self.code.clone(), fires_once: false }
    }
}

impl Compiler<'_> {
    /// A link forgets its status when the innermost scope around both its ends starts.
    pub(super) fn find_links(&mut self) {
        let model = self.model;
        for link in model.graph.edge_indices().filter(|&flow| matches!(model[flow].kind, FlowKind::Status { .. })) {
            self.statuses.entry(model.scope_of_link(link)).or_default().push(flow_place(link));
        }
    }

    pub(super) fn forgetting_links(&mut self, scope: NodeId) -> Step {
        let places = self.statuses.get(&scope).cloned();
        places.map_or_else(nothing, |places| nothing().clearing(self.zone(Area::Places(places))))
    }

    /// The gateway waits until each link is true, or no token can get to its source any more.
    pub(super) fn link_join(&mut self, node: NodeId, condition: &Condition) {
        let (model, links) = (self.model, self.model.links(node, petgraph::Incoming));
        let mut settled = nothing();
        for &link in &links {
            settled = settled.if_empty(self.zone(Area::Leading(link)));
        }
        settled = settled.clearing(self.zone(Area::Places(links.iter().map(|&link| flow_place(link)).collect())));
        let occurrence = self.occurrence(node);
        let (mut open, mut ways) = (vec![(settled.and(&occurrence), Vec::<bool>::new())], Ways::new());
        while let Some((step, values)) = open.pop() {
            let status = |name: &str| {
                // A link has a source in each copy of a termination handler.
                let places = (0..links.len()).filter(|&at| *model[links[at]].element.label == *name);
                let mut known = places.map(|at| values.get(at).copied());
                known.clone().find(|&value| value != Some(false)).or_else(|| known.next())?
            };
            match (condition.value(&status), links.get(values.len())) {
                (None, Some(&link)) if ways.len() < MOST_CASES => open.extend(self.statuses_of(link, step, &values)),
                (value, _) => {
                    let is_taken = |&flow: &FlowId| value != Some(model[flow].kind == FlowKind::Default);
                    let flows = model.outgoing(node).into_iter().filter(is_taken);
                    ways.extend(flows.map(|flow| step.clone().and(&self.along([flow]))));
                }
            }
        }
        let arrivals = self.arrivals(node, 1);
        self.add_steps(node, times(arrivals, &ways));
    }

    /// A transition condition is decided when the link is read, as nothing can tell before.
    fn statuses_of(&mut self, link: FlowId, step: Step, values: &[bool]) -> [(Step, Vec<bool>); 2] {
        let unset = match self.model[link].kind {
            FlowKind::Status { is_conditional: true } => step.clone(),
            _ => step.clone().if_empty(self.zone(Area::Only(flow_place(link)))),
        };
        [(step.taking(flow_place(link)), [values, &[true]].concat()), (unset, [values, &[false]].concat())]
    }

    /// It sends its request when it starts, and occurs with the reply.
    pub(super) fn awaits_reply(&self, node: NodeId) -> bool {
        let service = self.model.service(node);
        !service.takes.is_empty() && !service.gives.is_empty()
    }

    pub(super) fn sending(&mut self, node: NodeId) -> Step {
        self.model.service(node).gives.iter().fold(nothing(), |step, &to| step.giving(self.place(Role::Queue(to))))
    }

    pub(super) fn channel_receipts(&mut self, node: NodeId) -> Ways {
        let model = self.model;
        let starts = model[node].kind == Kind::Start && model[self.scope(node)].kind == Kind::Process;
        let receipt = |&from| {
            let place = self.place(Role::Queue(from));
            if starts { nothing().reading(place) } else { nothing().taking(place) }
        };
        model.service(node).takes.iter().map(receipt).collect()
    }

    /// A task fails where it would go on, so a fault never frees a token that waits.
    pub(super) fn faults(&mut self, node: NodeId, arrivals: &Ways) {
        let service = self.model.service(node);
        let mut causes = Vec::new();
        for (at, fault) in service.faults.iter().enumerate() {
            if service.faults[..at].iter().all(|earlier| earlier.code != fault.code) {
                let receipts = if self.awaits_reply(node) { only(nothing()) } else { self.receipts(node) };
                causes.push((times(arrivals.clone(), &receipts), fault));
            }
        }
        for (channel, fault) in &service.refusals {
            let refused = nothing().taking(self.place(Role::Running(node))).taking(self.place(Role::Queue(*channel)));
            causes.push((only(refused), fault));
        }
        for (cause, fault) in causes {
            let effects = times(self.propagation(node, &fault.trigger(), Ways::new()), &[nothing().acting(Act::Fail)]);
            self.add_steps(node, times(cause, &effects));
        }
    }
}
