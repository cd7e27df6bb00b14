//! A model without its ids, places and flows: enough to select nodes by label and kind, and to read
//! from the ordering bitsets that a rule holds. It is several times quicker to load than the model.

use super::{Element, Kind, Model, Node, NodeId, Orders, Position, Trigger};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use thin_vec::ThinVec;

/// The place of a [`Look`] among all that a store has. Many nodes share one, so each is matched once.
pub type LookId = u32;

pub struct Outline<'a> {
    /// For each node.
    pub looks: Vec<LookId>,
    /// None if it has no bitsets, or a defect or a note that a report must tell of.
    pub orders: Option<Orders>,
    pub process_ids: Vec<&'a str>,
}

/// All that a label or a kind asks about a node.
#[derive(Serialize, Deserialize)]
struct Look<'a> {
    label: &'a str,
    kind: Kind,
    has_contents: bool,
    triggers: ThinVec<Trigger>,
}

impl Model {
    /// The encoded look of each node, and the bitsets of its [`Outline`]. None if other files have a say in its runs.
    pub(crate) fn outline(&self) -> Option<(Vec<Vec<u8>>, Option<&Orders>)> {
        if self.has_calls() || self.is_bpel() {
            return None;
        }
        let orders = self.orders.as_deref().filter(|_| self.defects.is_empty() && self.notes.is_empty());
        let look = |Node { element, kind, contents, triggers, .. }: &Node| {
            let (has_contents, triggers) = (!contents.is_empty(), triggers.clone());
            postcard::to_vec(&Look { label: &element.label, kind: *kind, has_contents, triggers }).ok()
        };
        Some((self.graph.node_weights().map(look).collect::<Option<_>>()?, orders))
    }

    /// A node for each of `looks`, with nothing between them.
    pub(crate) fn of_looks<'a>(looks: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut model = Self::default();
        for look in looks {
            let Look { label, kind, has_contents, triggers } = postcard::from_bytes(look).ok()?;
            let element = Element::of_node("", label, kind, Position::START);
            let (scope, contents) =
                ((kind != Kind::Process).then(NodeId::end), Vec::from_iter(has_contents.then(NodeId::end)));
            model.graph.add_node(Node {
                triggers,
                contents: contents.into(),
                ..Node::new(Arc::new(element), kind, scope)
            });
        }
        Some(model)
    }
}
