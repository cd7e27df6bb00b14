//! Puts deadlocks, livelocks and crowded flows into words.

use super::blame::Choice;
use super::finding::Finding;
use super::judge::Case;
use super::words::list;
use crate::behaviour::{Marking, Role, Run, owner};
use crate::model::{Element, Exchange, FlowId, GatewayKind, Kind, NodeId, TriggerKind};
use rustc_hash::FxHashMap;
use std::sync::Arc;

const MOST_NOTED: usize = 3;
pub const DEADLOCK: &str = "deadlock";
pub const UNSAFE: &str = "unsafe";

impl Case<'_> {
    fn end_of(&self, run: &Run) -> Marking {
        self.net().replay(&run.steps).unwrap_or_else(|| self.net().marking(&self.net().initial))
    }

    pub fn explain_deadlock(&self, run: &Run) -> Finding {
        let (model, net) = (self.model, self.net());
        let marking = self.end_of(run);
        let roles: Vec<Role> =
            marking.places().map(|place| net.place(place).role).filter(|role| role.is_token()).collect();
        let mut stuck: Vec<NodeId> = roles.iter().filter_map(|&role| owner(model, role)).collect();
        // A join is more often the cause than the messages that then fail to come.
        stuck.sort_unstable_by_key(|&node| {
            (!matches!(model[node].kind, Kind::Gateway(kind) if kind != GatewayKind::EventBased), node)
        });
        stuck.dedup();
        // In a composition, the file's own process comes first.
        stuck.sort_by_key(|&node| model[model.process_of(node)].element.file.is_some());
        let absent = |node: NodeId| -> Vec<NodeId> {
            let empty = model.incoming(node).into_iter().filter(|flow| !marking.has(flow.index() as u32));
            empty.map(|flow| model.source(flow)).collect()
        };
        let mut waits = stuck.iter().filter_map(|&node| Some((node, self.waiting(node, &absent(node))?)));
        let mut finding = match waits.next() {
            Some((node, waiting)) => {
                let awaited: Vec<_> = absent(node).into_iter().chain(self.senders(node)).map(Into::into).collect();
                let finding = self.finding(format!("deadlock: {waiting} for ever"), Some(node), &run.steps);
                self.blame(finding, self.choice_against(&run.steps, &awaited, Some(node)))
            }
            None => {
                let message = format!("deadlock: a token is stuck at {}", list(model, stuck.iter().copied(), "and"));
                self.finding(message, stuck.first().copied(), &run.steps)
            }
        };
        finding.notes.extend(waits.take(MOST_NOTED).map(|(_, waiting)| format!("{waiting} too")));
        finding.tokens.extend(roles.iter().filter_map(|&role| self.element_of(role)));
        let offenders = stuck.iter().map(|&node| model[node].element.clone()).collect();
        Finding { offenders, fault: DEADLOCK, ..finding }
    }

    fn element_of(&self, role: Role) -> Option<Arc<Element>> {
        match role {
            Role::Flow(flow) => Some(self.model[flow].element.clone()),
            _ => owner(self.model, role).map(|node| self.model[node].element.clone()),
        }
    }

    /// The nodes whose messages `node`, or the events after it, wait for.
    fn senders(&self, node: NodeId) -> Vec<NodeId> {
        let model = self.model;
        let receivers = match model[node].kind {
            Kind::Gateway(GatewayKind::EventBased) => model.successors(node).collect(),
            _ => vec![node],
        };
        receivers.into_iter().flat_map(|node| model.senders(node)).collect()
    }

    /// What can keep `node` waiting, if no token comes from the `absent` nodes.
    pub fn waiting(&self, node: NodeId, absent: &[NodeId]) -> Option<String> {
        let (model, senders) = (self.model, self.senders(node));
        let is_pick = model[node].kind == Kind::Gateway(GatewayKind::EventBased);
        let exchange = model
            .successors(node)
            .filter(|_| is_pick)
            .chain([node])
            .find(|&it| model.waits(it))
            .and_then(|it| model.exchange(it));
        let (has_links, node) = (model.service(node).join.is_some(), &model[node]);
        let awaited = match node.kind {
            _ if has_links => "its links".to_owned(),
            _ if let Some(Exchange { kind, operation, partner, .. }) = exchange => {
                format!("{}{operation} from {partner}", if kind.invokes() { "the reply to " } else { "" })
            }
            _ if node.start_quantity > 1 => format!("the {} tokens of its startQuantity", node.start_quantity),
            _ if !senders.is_empty() => format!("a message from {}", list(model, senders, "or")),
            Kind::Gateway(GatewayKind::EventBased) => "a signal".to_owned(),
            Kind::Gateway(GatewayKind::Exclusive) => return None,
            Kind::Gateway(_) if !absent.is_empty() => list(model, absent.iter().copied(), "and"),
            _ if node.kind.catches() && node.has_trigger(TriggerKind::Signal) => "its signal".to_owned(),
            Kind::Boundary | Kind::Start if !node.triggers.is_empty() => "a throw".to_owned(),
            _ => return None,
        };
        Some(format!("{} waits for {awaited}", node.element))
    }

    pub fn explain_livelock(&self, run: &Run) -> Finding {
        let (model, net) = (self.model, self.net());
        // The run cannot end, so going on by any steps comes round to one of them again.
        let mut marking = self.end_of(run);
        let mut onward = Vec::new();
        let mut seen = FxHashMap::default();
        let round = loop {
            let Some(step) = net.enabled(&marking).next() else { break 0 };
            if let Some(first) = seen.insert(step, onward.len()) {
                break first;
            }
            onward.push(step);
            net.fire(net.step(step), &mut marking);
        };
        let mut circle: Vec<NodeId> = onward[round..].iter().map(|&step| net.step(step).node).collect();
        circle.sort_by_key(|&node| !model[node].element.is_shown_in_runs);
        let choice = run.steps.last().and_then(|&step| Choice::of(model, net.step(step)));
        let place = choice.as_ref().map(|choice| choice.node(model)).or(circle.first().copied());
        let mut finding =
            self.blame(self.finding("livelock: the run can never end".to_owned(), place, &run.steps), choice);
        finding.tokens.extend(circle.iter().map(|&node| model[node].element.clone()));
        finding.fault = "livelock";
        finding.with_note(format!("it goes round through {}", list(model, circle, "and")))
    }

    pub fn explain_crowding(&self, run: &Run) -> Finding {
        match self.net().crowded(&self.end_of(run)).map(|place| self.net().place(place).role) {
            Some(Role::Flow(flow)) => self.explain_crowded(flow, run),
            _ => self.finding("a sequence flow can hold two tokens".to_owned(), None::<NodeId>, &run.steps),
        }
    }

    pub fn explain_crowded(&self, flow: FlowId, run: &Run) -> Finding {
        let model = self.model;
        let (source, target) = (&model[model.source(flow)], &model[model.target(flow)]);
        let message = format!("two tokens can be on the flow from {} to {}", source.element, target.element);
        let mut finding = self.finding(message, Some(model.flow_occurrence(flow)), &run.steps);
        finding.tokens.push(model[flow].element.clone());
        let joins =
            matches!(source.kind, Kind::Gateway(GatewayKind::Parallel | GatewayKind::Inclusive | GatewayKind::Complex));
        if !joins && model.incoming(model.source(flow)).len() > 1 {
            let remedy = "if they come from parallel branches, join those with a parallel or inclusive gateway";
            finding.notes.push(format!("{} passes on each token that arrives; {remedy}", source.element));
        }
        Finding { offenders: vec![source.element.clone()], fault: UNSAFE, ..finding }
    }
}
