//! Finds the choice in a run that is to blame, and puts it into words.

use super::finding::Finding;
use super::judge::Case;
use super::words::branch;
use crate::behaviour::{Act, Step, StepId};
use crate::model::{FlowId, FlowKind, Flows, GatewayKind, Kind, Model, NodeId, Occurrence, TriggerKind};
use fixedbitset::FixedBitSet;

/// A step at which the run could have gone another way.
pub enum Choice {
    Branch {
        at: NodeId,
        taken: Flows,
    },
    Decline(FlowId),
    Skip(NodeId),
    Fault(NodeId),
    /// A boundary event, or the start event of an event sub-process.
    Handler(NodeId),
    Start(NodeId),
}

impl Choice {
    pub fn of(model: &Model, step: &Step) -> Option<Self> {
        let node = &model[step.node];
        match step.act {
            Act::Skip => return Some(Self::Skip(step.node)),
            Act::Fail => return Some(Self::Fault(step.node)),
            Act::Decline(flow) => return Some(Self::Decline(flow)),
            Act::Enter | Act::Take | Act::Other => {}
        }
        let mut occurring = step.occurs.iter().filter_map(|&occurrence| model.as_node(occurrence));
        if let Some(handler) = occurring.find(|&node| handled_activity(model, node).is_some()) {
            return Some(Self::Handler(handler));
        }
        let taken: Flows = step.occurs.iter().filter_map(|&occurrence| model.as_flow(occurrence)).collect();
        let outgoing = model.outgoing(step.node);
        let can_choose = match node.kind {
            Kind::Gateway(kind) => kind != GatewayKind::Parallel,
            _ => outgoing.iter().any(|&flow| model[flow].kind == FlowKind::Conditional),
        };
        if can_choose && outgoing.len() > 1 && !taken.is_empty() {
            Some(Self::Branch { at: step.node, taken })
        } else {
            (node.kind == Kind::Start && rival_starts(model, step.node).next().is_some())
                .then_some(Self::Start(step.node))
        }
    }

    pub fn node(&self, model: &Model) -> NodeId {
        match *self {
            Self::Branch { at: node, .. }
            | Self::Skip(node)
            | Self::Fault(node)
            | Self::Handler(node)
            | Self::Start(node) => node,
            Self::Decline(flow) => model.source(flow),
        }
    }

    /// Whether it turns away from the nodes in `leads_there`.
    fn turns_away(&self, model: &Model, leads_there: &FixedBitSet) -> bool {
        let leads = |node: NodeId| leads_there.contains(node.index());
        match self {
            Self::Branch { at, taken } => {
                let leads = |flow: &FlowId| leads(model.target(*flow));
                !taken.iter().any(leads) && model.outgoing(*at).iter().any(leads)
            }
            Self::Decline(flow) => leads(model.target(*flow)),
            Self::Fault(task) => leads(*task),
            Self::Skip(activity) => {
                leads(*activity) && !model.outgoing(*activity).iter().any(|&flow| leads(model.target(flow)))
            }
            Self::Handler(event) => {
                model[*event].interrupting && !leads(*event) && handled_activity(model, *event).is_some_and(leads)
            }
            Self::Start(event) => !leads(*event) && rival_starts(model, *event).any(leads),
        }
    }

    pub fn describe(&self, model: &Model) -> String {
        let node = &model[self.node(model)];
        let name = &node.element;
        match self {
            Self::Branch { taken, .. } if node.kind == Kind::Gateway(GatewayKind::EventBased) => {
                format!("{} comes first", model[model.target(taken[0])].element)
            }
            Self::Branch { taken, .. } => {
                format!(
                    "{name} takes {}",
                    taken.iter().map(|&flow| branch(model, flow)).collect::<Vec<_>>().join(" and ")
                )
            }
            Self::Decline(flow) => format!("{name} does not take {}", branch(model, *flow)),
            Self::Fault(_) => format!("{name} fails"),
            Self::Skip(_) => format!("{name} is skipped because it has no passes to run"),
            Self::Handler(event) => match handled_activity(model, *event) {
                Some(activity) if node.interrupting => format!("{name} interrupts {}", model[activity].element),
                _ => format!("{name} fires"),
            },
            Self::Start(_) => format!("the process starts with {name}"),
        }
    }
}

/// The activity or process that a boundary event, or an event sub-process's start event, acts on.
fn handled_activity(model: &Model, event: NodeId) -> Option<NodeId> {
    let node = &model[event];
    let handler = node.scope.filter(|&scope| node.kind == Kind::Start && model[scope].is_event_sub_process());
    node.attached_to.or_else(|| model[handler?].scope).filter(|_| !node.has_trigger(TriggerKind::Compensation))
}

fn rival_starts(model: &Model, start: NodeId) -> impl Iterator<Item = NodeId> {
    let siblings = model[start].scope.into_iter().flat_map(|scope| model[scope].contents.iter().copied());
    siblings.filter(move |&other| other != start && model[other].kind == Kind::Start)
}

/// The nodes from which the drawing leads to one of `goals`, other than through `avoided`.
pub fn leading_to(model: &Model, goals: &[NodeId], avoided: Option<NodeId>) -> FixedBitSet {
    let mut leading = FixedBitSet::with_capacity(model.node_count());
    let mut stack = goals.to_vec();
    while let Some(node) = stack.pop() {
        if Some(node) != avoided && !leading.put(node.index()) {
            stack.extend(model.predecessors(node));
            stack.extend(model[node].scope.filter(|&scope| model[scope].kind == Kind::Process));
            stack.extend(model.senders(node));
        }
    }
    leading
}

impl Case<'_> {
    pub fn choices(&self, steps: &[StepId]) -> impl DoubleEndedIterator<Item = Choice> {
        steps.iter().filter_map(|&step| Choice::of(self.model, self.net().step(step)))
    }

    /// The last choice in `steps` that turns away from `missing`, on the way to `offender`.
    pub fn choice_against(&self, steps: &[StepId], missing: &[Occurrence], offender: Option<NodeId>) -> Option<Choice> {
        let model = self.model;
        let mut choices = self.choices(steps).rev().peekable();
        choices.peek().filter(|_| !missing.is_empty())?;
        let goals: Vec<NodeId> = missing.iter().map(|&missing| model.origin(missing)).collect();
        let leads_there = leading_to(model, &goals, offender.filter(|offender| !goals.contains(offender)));
        let passes_by = |choice: &Choice| {
            missing.iter().filter_map(|&flow| model.as_flow(flow)).any(|flow| match choice {
                Choice::Branch { at, taken } => *at == model.source(flow) && !taken.contains(&flow),
                Choice::Decline(declined) => *declined == flow,
                _ => false,
            })
        };
        choices.find(|choice| passes_by(choice) || choice.turns_away(model, &leads_there))
    }

    pub fn blame(&self, mut finding: Finding, choice: Option<Choice>) -> Finding {
        if let Some(choice) = choice {
            finding.message.push_str(" when ");
            finding.message.push_str(&choice.describe(self.model));
            finding.choice = Some(self.model[choice.node(self.model)].element.clone());
        }
        finding
    }
}
