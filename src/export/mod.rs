//! A model in another formalism. What that cannot express is refused by name.

mod calculus;
mod dot;
mod pnml;
mod promela;

pub use calculus::calculus;
pub use dot::{automaton_of, dot, with_sink};
pub use pnml::pnml;
pub use promela::promela;

use crate::behaviour::{Graph, Marking, Net, PlaceId, Role, Step};
use crate::model::{Model, NodeId};

/// Visits each step of each state of a complete graph, with the marking before it.
fn each_firing(net: &Net, graph: &Graph, mut visit: impl FnMut(&Step, &Marking)) {
    let (mut stack, mut is_seen) = (vec![(0, net.marking(&net.initial))], vec![false; graph.states.len()]);
    while let Some((state, marking)) = stack.pop() {
        for edge in graph.edges_of(state) {
            visit(net.step(edge.step), &marking);
            if !std::mem::replace(&mut is_seen[edge.to as usize], true) {
                let mut next = marking.clone();
                net.fire(net.step(edge.step), &mut next);
                stack.push((edge.to, next));
            }
        }
    }
}

/// The label of the task that occurs in it, or else the task's id.
fn task_in<'a>(model: &'a Model, step: &Step) -> Option<std::borrow::Cow<'a, str>> {
    let task: NodeId = step.occurs.iter().filter_map(|&it| model.as_node(it)).find(|&node| model[node].is_task())?;
    Some(model[task].element.name())
}

fn place_in_words(model: &Model, net: &Net, place: PlaceId) -> String {
    let (what, element) = match net.place(place).role {
        Role::Flow(flow) => ("on", &model[flow].element),
        Role::Message(flow) => ("pending on", &model[flow].element),
        Role::Queue(channel) => return format!("in channel {channel}"),
        Role::Before(node) | Role::Fresh(node) => ("before", &model[node].element),
        Role::Running(node) | Role::Passing(node) | Role::Opening(node) => ("in", &model[node].element),
        Role::Spent(node) | Role::Done(node) => ("after", &model[node].element),
    };
    format!("{what} {element}")
}
