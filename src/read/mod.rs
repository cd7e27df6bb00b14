//! Source text into a [`Model`] or a drawing, and edits to that text. No other module parses a model format.

pub mod automaton;
pub mod bpel;
mod bpmn;
mod calls;
mod decode;
mod dot;
pub mod drawing;
mod escape;
mod mentions;
mod names;
mod number;
mod time;
pub mod tree;
pub mod wsdl;
pub mod xml;

pub use bpmn::NAMESPACE;
pub use calls::{callees, callers};
pub use decode::{decode, encoding_and_body};
pub use escape::Escaped;
pub use mentions::Mentions;
pub use names::{IMPORT_ENDINGS, MODEL_ENDINGS, RULE_ENDINGS, has_ending, is_import_name, is_model_name};
pub use number::{DecimalMark, Number};
pub use time::{Day, DayOrder, SECOND, WrittenTime};
pub use wsdl::Imports;

use crate::model::{Model, Position};
use xml::Xml;

/// Why a file is no model, and where that shows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{cause}")]
pub struct ReadError {
    /// Where it shows.
    pub position: Position,
    /// What is wrong, and what to do.
    pub cause: String,
}

/// What a file may ask of the reader.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of the largest file that is read.
    pub file_bytes: u64,
    /// How deep XML elements, and the parentheses and names of a rule, may nest.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 128 << 20, nesting: 256 }
    }
}

impl Limits {
    /// Refuses a file by its size, so that it need not be loaded first.
    pub fn admit(&self, bytes: u64) -> Result<(), ReadError> {
        if bytes <= self.file_bytes {
            return Ok(());
        }
        let limit = self.file_bytes >> 20;
        let cause = format!("the file is larger than the limit of {limit} MiB; raise it with --max-file-size");
        Err(ReadError { position: Position::START, cause })
    }
}

/// How much of a file is read. Each has all of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    #[default]
    Flow,
    /// Lanes, pools and data too.
    Roles,
    /// Attributes, extensions and the text itself too.
    Attributes,
}

fn from_dot(text: &str, limits: &Limits) -> Result<Option<String>, ReadError> {
    dot::is_dot(text).then(|| dot::read(text, limits).map(|it| it.as_bpmn(automaton::Detail::States))).transpose()
}

/// For BPEL or an automaton in DOT, the BPMN that it stands for.
fn translated(text: &str, limits: &Limits, imports: Option<Imports>) -> Result<Option<String>, ReadError> {
    match Xml::open_plain(text, limits) {
        Ok(opened) if bpel::is_bpel(&opened.1) => bpel::as_bpmn(opened, limits, imports).map(Some),
        _ => from_dot(text, limits),
    }
}

/// Reads the bytes of a BPMN 2.0 file, an automaton in DOT, or a BPEL process. That is without its WSDL, so each of
/// its requests may end in any fault.
pub fn read_model(bytes: &[u8], limits: &Limits) -> Result<Model, ReadError> {
    read_to(bytes, limits, Extent::Attributes, None)
}

pub fn read_to(bytes: &[u8], limits: &Limits, extent: Extent, imports: Option<Imports>) -> Result<Model, ReadError> {
    limits.admit(bytes.len() as u64)?;
    let text = decode::decode(bytes)?;
    let text = from_dot(&text, limits)?.map_or(text, Into::into);
    let read = || {
        let opened = Xml::open_plain(&text, limits)?;
        if bpel::is_bpel(&opened.1) {
            return bpel::read(opened, limits, extent, imports);
        }
        let mut model = bpmn::read(Xml::with_namespaces(opened)?, extent)?;
        if extent == Extent::Attributes {
            model.keep_text(&text);
        }
        Ok(model)
    };
    read().map_err(|error| match conflict_marker(&text) {
        Some(offset) => ReadError { position: Position::START.after(&text[..offset]), cause: CONFLICT.to_owned() },
        None => error,
    })
}

pub const CONFLICT: &str = "the file has merge-conflict markers";

/// Where the first line begins that git marks a conflict with.
pub fn conflict_marker(text: &str) -> Option<usize> {
    let marks = ["<<<<<<<", ">>>>>>>"].into_iter().flat_map(|mark| text.match_indices(mark));
    marks.map(|(at, _)| at).find(|&at| matches!(text[..at].chars().next_back(), None | Some('\n' | '\r' | '\u{feff}')))
}
