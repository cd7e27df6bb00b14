//! What BPMN can say and the token game does not play. A report tells how each was taken.

use crate::model::{Kind, Model, NodeId, TriggerKind};

pub const ONE_BRANCH: &str = "takes one branch, although its eventGatewayType is Parallel";
pub const ONE_TRIGGER: &str = "fires on any one of its triggers, although it is parallelMultiple";
pub const ALL_CONTENTS: &str = "runs to its end: its completionCondition cancels nothing";
pub const AWAITED: &str = "waits for compensation, although waitForCompletion is false";
pub const NO_BEHAVIOUR: &str = "throws no event of its own as its instances complete";
const NOT_UNDONE: &str = "undoes nothing when it fails, although in BPMN a sub-process with no handler inside does";
const FROM_OUTSIDE: &str = "does not start its sub-process when a flow from outside leads to it";
const MESSAGE_ONLY: &str = "waits for its message flow, and no timer, condition or outside signal fires it";
const KEEPS_RUNNING: &str = "does not interrupt, as it says, although in BPMN an error always does";

pub fn assume(model: &mut Model, node: NodeId, behaviour: &str) {
    model.notes.push(format!("it is assumed that {} {behaviour}", model[node].element));
}

/// Those that show once the events have their triggers and message flows.
pub fn note_triggers(model: &mut Model) {
    for event in model.graph.node_indices() {
        let written = &model[event];
        let comes_otherwise = || {
            [TriggerKind::Timer, TriggerKind::Conditional, TriggerKind::Signal]
                .iter()
                .any(|&it| written.has_trigger(it))
        };
        let is_entered =
            || model.incoming(event).into_iter().any(|flow| model[model.source(flow)].scope != written.scope);
        if !written.interrupting && written.has_trigger(TriggerKind::Error) {
            assume(model, event, KEEPS_RUNNING);
        } else if written.triggers.len() > 1 && comes_otherwise() && model.waits(event) {
            assume(model, event, MESSAGE_ONLY);
        } else if written.kind == Kind::Start && is_entered() {
            assume(model, event, FROM_OUTSIDE);
        } else if aborts_unhandled(model, event) {
            assume(model, event, NOT_UNDONE);
        }
    }
}

/// A sub-process with compensation handlers in it, whose errors are caught only on its boundary.
fn aborts_unhandled(model: &Model, node: NodeId) -> bool {
    let has =
        |nodes: &[NodeId], kind| nodes.iter().any(|&node| model[node].has_trigger(kind) && model[node].kind.catches());
    let (contents, is_handler) = (&model[node].contents, |&inner: &NodeId| model[inner].is_event_sub_process());
    has(&model[node].boundary_events, TriggerKind::Error)
        && has(contents, TriggerKind::Compensation)
        && !contents.iter().filter(|it| is_handler(it)).any(|&it| has(&model[it].contents, TriggerKind::Error))
}
