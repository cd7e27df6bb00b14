//! The exchanges that a process must have made, to get where its log says it did.

use super::Result;
use crate::log::{LogError, Record};
use crate::model::Position;
use crate::read::bpel::{is_scope, last_certain_among, last_certain_exchanges};
use crate::read::tree::Tree;
use rustc_hash::{FxHashMap, FxHashSet};

/// It knows each element by its position.
#[derive(Default)]
pub struct Gaps<'t> {
    /// How often each has ended or, if it is a branch for a message, got that.
    seen: FxHashMap<Position, usize>,
    completions: FxHashMap<Position, usize>,
    /// The last exchanges that must come before each.
    needs: FxHashMap<Position, Vec<&'t Tree<'t>>>,
    /// The log has no gap within these, or they may have been broken off.
    settled: FxHashSet<Position>,
}

impl<'t> Gaps<'t> {
    pub fn see(&mut self, element: &Tree) {
        *self.seen.entry(element.position()).or_default() += 1;
    }

    /// Takes note of an event at `place`, which is the elements from the process down.
    pub fn pass(&mut self, place: &[&Tree], is_fault: bool) {
        if is_fault || place.iter().any(|it| matches!(it.name, "faultHandlers" | "throw" | "exit" | "terminate")) {
            self.settled.extend(place.iter().map(|it| it.position()));
        }
    }

    /// For a `record` that says that `place` has completed.
    pub fn check(&mut self, record: &Record, place: &[&'t Tree<'t>]) -> Result<()> {
        let (Some(own), mut missing) = (place.last(), None) else { return Ok(()) };
        let is_short = |exchange: &&Tree, times| self.seen.get(&exchange.position()).is_none_or(|&seen| seen < times);
        // Within its innermost loop, what comes before it does so each time.
        let mut times = *self.completions.entry(own.position()).and_modify(|count| *count += 1).or_insert(1);
        for [outer, inner] in place.array_windows().rev() {
            let needed = self.needs.entry(inner.position()).or_insert_with(|| match (outer.name, inner.name) {
                (_, "onMessage" | "onEvent") => vec![*inner],
                ("sequence", _) => last_certain_among(
                    &outer.children[..outer.children.partition_point(|it| it.position() < inner.position())],
                ),
                _ => Vec::new(),
            });
            missing = needed.iter().copied().find(|it| is_short(it, times)).or(missing);
            if matches!(outer.name, "while" | "repeatUntil" | "forEach" | "eventHandlers") {
                times = 1;
            }
        }
        if missing.is_none() && self.settled.insert(own.position()) {
            let within = if is_scope(own) { last_certain_among(own.children) } else { last_certain_exchanges(own) };
            missing = within.into_iter().find(|it| is_short(it, 1));
        }
        let Some(missing) = missing else { return Ok(()) };
        let what = if missing.name.starts_with("on") { "`Message Received`" } else { "end" };
        let (name, line) = (missing.name, missing.position().line);
        let cause = format!(
            "the log has no {what} before this for the <{name}> in line {line} of the model; export all events of the case"
        );
        Err(LogError::at(record.line, cause))
    }
}
