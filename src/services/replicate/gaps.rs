//! The exchanges that a process must have made, to get where its log says it did.

use super::Result;
use crate::log::{LogError, Record};
use crate::model::Position;
use crate::read::bpel::last_certain_exchanges;
use crate::read::tree::Tree;
use rustc_hash::FxHashSet;

/// Each set holds elements, by their positions.
#[derive(Default)]
pub struct Gaps {
    /// The log has had an event of these.
    seen: FxHashSet<Position>,
    /// It has no gap before these.
    reached: FxHashSet<Position>,
    /// It has none within these, or they may have been broken off.
    settled: FxHashSet<Position>,
}

fn last_among<'t>(trees: &'t [Tree<'t>]) -> Vec<&'t Tree<'t>> {
    trees.iter().rev().map(last_certain_exchanges).find(|it| !it.is_empty()).unwrap_or_default()
}

impl Gaps {
    pub fn see(&mut self, element: &Tree) {
        self.seen.insert(element.position());
    }

    /// Takes note of an event at `place`, which is the elements from the process down.
    pub fn pass(&mut self, place: &[&Tree], is_fault: bool) {
        if is_fault || place.iter().any(|it| matches!(it.name, "faultHandlers" | "throw" | "exit" | "terminate")) {
            self.settled.extend(place.iter().map(|it| it.position()));
        }
    }

    /// For a `record` that says that `place` has completed.
    pub fn check<'t>(&mut self, record: &Record, place: &[&'t Tree<'t>]) -> Result<()> {
        let mut needed = Vec::new();
        for [outer, inner] in place.array_windows().filter(|[_, inner]| self.reached.insert(inner.position())) {
            let earlier = &outer.children[..outer.children.partition_point(|it| it.position() < inner.position())];
            match (outer.name, inner.name) {
                (_, "onMessage" | "onEvent") => needed.push(*inner),
                ("sequence", _) => needed.extend(last_among(earlier)),
                _ => {}
            }
        }
        if let Some(own) = place.last().filter(|own| self.settled.insert(own.position())) {
            let is_scope = matches!(own.name, "process" | "scope");
            needed.extend(if is_scope { last_among(own.children) } else { last_certain_exchanges(own) });
        }
        let Some(missing) = needed.into_iter().find(|it| !self.seen.contains(&it.position())) else { return Ok(()) };
        let what = if missing.name.starts_with("on") { "`Message Received`" } else { "end" };
        let (name, line) = (missing.name, missing.position().line);
        let cause = format!(
            "the log has no {what} before this for the <{name}> in line {line} of the model; export all events of the case"
        );
        Err(LogError::at(record.line, cause))
    }
}
