//! A hash of a model that survives moving shapes, reformatting and reordering.

use super::{Model, NodeId};
use xxhash_rust::xxh3::xxh3_64;

impl Model {
    /// Of its nodes and how they are joined. Baselines hold it, so what goes into it may not change.
    pub(crate) fn shape(&self, with_labels: bool) -> u64 {
        let id = |node: Option<NodeId>| node.map_or("", |node| &self[node].element.id);
        let nodes = self.graph.node_weights().map(|node| {
            let label: String = node.element.label.split_whitespace().filter(|_| with_labels).collect();
            let triggers = node.triggers.iter().fold(0u32, |all, trigger| all | 1 << trigger.kind as u32);
            let (own, noun, scope, host) = (&node.element.id, node.element.noun, id(node.scope), id(node.attached_to));
            let counts = (node.start_quantity, node.completion_quantity, node.passes as u8, node.interrupting);
            format!(
                "{own}\0{noun}\0{label}\0{scope}\0{host}\0{triggers} {} {} {} {}",
                counts.0, counts.1, counts.2, counts.3
            )
        });
        let flows = self.graph.raw_edges().iter().map(|flow| {
            format!("{}\0{}\0{}", id(Some(flow.source())), id(Some(flow.target())), flow.weight.kind.number())
        });
        nodes.chain(flows).fold(0, |sum: u64, part| sum.wrapping_add(xxh3_64(part.as_bytes())))
    }
}
