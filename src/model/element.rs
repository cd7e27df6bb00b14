//! What identifies a node or flow to the user.

use super::{Kind, collapse_whitespace};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// A line and a column, both counted from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
}

impl Position {
    /// The first character of a file.
    pub const START: Self = Self { line: 1, column: 1 };

    /// The position reached by moving over `text`.
    pub(crate) fn after(self, text: impl AsRef<[u8]>) -> Self {
        let (text, count) = (text.as_ref(), |n: usize| u32::try_from(n).unwrap_or(u32::MAX));
        let (breaks, column, last_line) = match memchr::memrchr(b'\n', text) {
            Some(at) => (count(bytecount::count(&text[..=at], b'\n')), 1, &text[at + 1..]),
            None => (0, self.column, text),
        };
        let width = bytecount::num_chars(last_line);
        Self { line: self.line.saturating_add(breaks), column: column.saturating_add(count(width)) }
    }
}

/// Stands in for the crate, whose SIMD cannot be translated to JavaScript.
#[cfg(target_family = "wasm")]
mod bytecount {
    pub fn count(bytes: &[u8], wanted: u8) -> usize {
        memchr::memchr_iter(wanted, bytes).count()
    }

    pub fn num_chars(bytes: &[u8]) -> usize {
        String::from_utf8_lossy(bytes).chars().count()
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

pub type Noun = &'static str;

/// A noun is stored as its place in a list.
mod noun {
    use super::*;

    const NOUNS: [Noun; 23] = [
        "element",
        "sequence flow",
        "task",
        "exclusive gateway",
        "parallel gateway",
        "start event",
        "end event",
        "intermediate event",
        "boundary event",
        "lane",
        "pool",
        "process",
        "message flow",
        "receive task",
        "event sub-process",
        "transaction",
        "sub-process",
        "call activity",
        "inclusive gateway",
        "event-based gateway",
        "complex gateway",
        "link",
        "data object",
    ];

    pub fn serialize<S: serde::Serializer>(noun: &Noun, serializer: S) -> Result<S::Ok, S::Error> {
        NOUNS.iter().position(|known| known == noun).unwrap_or(0).serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Noun, D::Error> {
        usize::deserialize(deserializer).map(|place| *NOUNS.get(place).unwrap_or(&NOUNS[0]))
    }
}

/// A node or flow as it stands in its file. Findings share these, and so outlive the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Element {
    /// The `id` attribute.
    pub id: CompactString,
    /// The `name` attribute, as written.
    pub label: CompactString,
    /// What it is, in BPMN's words: "task", "parallel gateway", "sequence flow".
    #[serde(with = "noun")]
    pub noun: Noun,
    /// It is an activity or an event, which are what people see of a run.
    pub is_shown_in_runs: bool,
    /// Where its tag begins.
    pub position: Position,
    /// The file, if it is not the model's own but that of a called process.
    pub file: Option<Arc<str>>,
}

impl Element {
    /// One that runs do not show, in the model's own file.
    #[inline(always)]
    pub(crate) fn new(
        id: impl Into<CompactString>,
        label: impl Into<CompactString>,
        noun: Noun,
        position: Position,
    ) -> Self {
        Self { id: id.into(), label: label.into(), noun, is_shown_in_runs: false, position, file: None }
    }

    pub(crate) fn of_node(
        id: impl Into<CompactString>,
        label: impl Into<CompactString>,
        kind: Kind,
        position: Position,
    ) -> Self {
        Self { is_shown_in_runs: kind.is_activity() || kind.is_event(), ..Self::new(id, label, kind.noun(), position) }
    }

    pub(crate) fn is_flow(&self) -> bool {
        self.noun.ends_with("flow")
    }

    /// How a log would name it: by its label on one line, or else by its id.
    pub(crate) fn name(&self) -> std::borrow::Cow<'_, str> {
        collapse_whitespace(if self.has_label() { &self.label } else { &self.id })
    }

    /// Whether its label is more than white space.
    pub fn has_label(&self) -> bool {
        !self.label.trim().is_empty()
    }
}

/// The label in quotes or, without one, the kind and the id.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.has_label() {
            write!(f, "\"{}\"", collapse_whitespace(&self.label))
        } else if self.id.is_empty() {
            write!(f, "the {} in line {}", self.noun, self.position.line)
        } else {
            write!(f, "{} {}", self.noun, collapse_whitespace(&self.id))
        }
    }
}
