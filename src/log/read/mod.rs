//! The bytes of a log into a [`Log`], as a stream. Only the attributes that rules name are kept.

mod builder;
mod clock;
mod engine;
mod input;
mod json;
mod layout;
mod records;
mod table;
mod text;
mod xes;
mod zeebe;

pub use builder::RUNNING;
use clock::parse_zone;
pub use clock::{TimeFormat, instant};
pub use engine::is_cancelled;
pub use records::{Record, records_of};

use super::events::{CaseId, Log, LogError, Result};
use crate::language::data::Field;
use crate::policy::{LogSettings, TextPatterns};
use crate::read::{DecimalMark, Limits, has_ending};
use builder::Builder;
use encoding_rs::Encoding;
use layout::Layout;
use rustc_hash::FxHashMap;
use std::cell::{Ref, RefCell};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    #[value(alias = "tsv")]
    Csv,
    Xes,
    #[value(alias = "jsonl", alias = "ndjson")]
    Json,
    Text,
}

/// How a log is read. By default, all is told from the log itself.
#[derive(Clone)]
pub struct LogOptions {
    pub format: Option<LogFormat>,
    /// The attributes that have the first five roles. For the case and the time, `none` says that there is none.
    pub given: [Option<String>; 5],
    pub time_format: TimeFormat,
    /// For times that have no offset.
    pub zone: Option<jiff::tz::TimeZone>,
    pub decimal_mark: Option<DecimalMark>,
    pub encoding: Option<&'static Encoding>,
    pub patterns: TextPatterns,
    /// For events that have only the id of their element.
    pub labels: Arc<FxHashMap<String, String>>,
    /// The bytes that one record may have.
    pub longest: usize,
    pub limits: Limits,
    /// The log is looked at while it is being read.
    pub is_followed: bool,
}

impl Default for LogOptions {
    fn default() -> Self {
        let (format, given, time_format, zone, decimal_mark) = Default::default();
        let (encoding, patterns, labels, limits, is_followed) = Default::default();
        let longest = 16 << 20;
        Self {
            format,
            given,
            time_format,
            zone,
            decimal_mark,
            encoding,
            patterns,
            labels,
            longest,
            limits,
            is_followed,
        }
    }
}

impl LogOptions {
    /// Those of a project file, or why one of them means nothing.
    pub(crate) fn new(
        settings: &LogSettings,
        patterns: &TextPatterns,
        limits: Limits,
    ) -> std::result::Result<Self, String> {
        let LogSettings { case, activity, time, resource, lifecycle, time_format, zone, decimal, encoding, .. } =
            settings.clone();
        let bad = |name: &str, value: &str, cause: &str| format!("bad {name} \"{value}\": {cause}");
        let time_format =
            time_format.map(|it| it.parse().map_err(|cause| bad("time-format", &it, cause))).transpose()?;
        let zone = zone.map(|it| parse_zone(&it).map_err(|cause| bad("zone", &it, &cause))).transpose()?;
        let decimal_mark = decimal.map(|it| match &*it.to_lowercase() {
            "point" | "." => Ok(DecimalMark::Point),
            "comma" | "," => Ok(DecimalMark::Comma),
            _ => Err(bad("decimal", &it, "expected point or comma")),
        });
        let encoding = encoding.map(|it| {
            Encoding::for_label(it.as_bytes()).ok_or_else(|| bad("encoding", &it, "expected one such as windows-1252"))
        });
        let (time_format, decimal_mark, encoding) =
            (time_format.unwrap_or_default(), decimal_mark.transpose()?, encoding.transpose()?);
        let (given, patterns) = ([case, activity, time, resource, lifecycle], patterns.clone());
        Ok(Self { given, time_format, zone, decimal_mark, encoding, patterns, limits, ..Self::default() })
    }

    fn given(&self, role: layout::Role) -> Option<&str> {
        self.given.get(role as usize)?.as_deref()
    }

    /// A table stays one in a project that has patterns for logs in text.
    pub(crate) fn for_file(&self, path: &Path) -> Self {
        let is_table = has_ending(path, &[".csv", ".tsv", ".csv.gz", ".tsv.gz"]);
        Self { patterns: if is_table { TextPatterns::default() } else { self.patterns.clone() }, ..self.clone() }
    }
}

struct Reading {
    builder: Builder,
    zeebe: zeebe::Zeebe,
}

/// While it waits for bytes it holds no borrow of the log, so its source can [settle](Self::settle) and look at that.
pub struct LogReader {
    options: LogOptions,
    fields: Vec<Field>,
    reading: RefCell<Reading>,
    /// If there is one, it gets the records, and the log stays empty.
    tap: Option<RefCell<records::Tap>>,
}

impl LogReader {
    pub fn new(options: LogOptions, fields: Vec<Field>) -> Self {
        let reading = Reading { builder: Builder::new(&options, &fields), zeebe: Default::default() };
        Self { options, fields, reading: reading.into(), tap: None }
    }

    pub fn read(&self, bytes: impl Read) -> Result<()> {
        let input = input::open(bytes, self.options.encoding)?;
        let (head, input) =
            input::peek(input, |head| head.iter().any(|byte| !byte.is_ascii_whitespace() && *byte != b'['))?;
        let opening = head.iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b'[');
        let format = self.options.format.unwrap_or(match opening.map(|at| head[at]) {
            Some(b'<') => LogFormat::Xes,
            Some(b'{' | b']') => LogFormat::Json,
            _ if self.options.patterns.events.is_empty() => LogFormat::Csv,
            _ => LogFormat::Text,
        });
        match format {
            LogFormat::Xes if self.tap.is_some() => {
                Err(LogError::whole("XES has only events; give the engine's own export, as CSV or JSON"))
            }
            LogFormat::Xes if self.options.is_followed => {
                Err(LogError::whole("XES is one document, and cannot be followed; use --open"))
            }
            LogFormat::Xes => self.read_xes(input),
            LogFormat::Csv => self.read_table(input),
            LogFormat::Json => self.read_json(input),
            LogFormat::Text => self.read_text(input),
        }?;
        self.reading.borrow().builder.layout.unseen().map_or(Ok(()), |cause| Err(LogError::whole(cause)))
    }

    fn fits(&self, names: &[&str]) -> bool {
        Layout::new(names, &self.options, &self.log()).is_ok()
    }

    fn lay_out(&self, names: &[&str]) -> std::result::Result<(), String> {
        let builder = &mut self.reading.borrow_mut().builder;
        Layout::among(names, &self.options, &builder.log).map(|layout| builder.layout = layout)
    }

    /// Makes the log whole as far as it has been read. Returns the cases that have changed.
    pub fn settle(&self) -> Result<Vec<CaseId>> {
        let Reading { builder, zeebe } = &mut *self.reading.borrow_mut();
        zeebe.hand_over(builder).and_then(|()| builder.settle())
    }

    pub fn log(&self) -> Ref<'_, Log> {
        Ref::map(self.reading.borrow(), |reading| &reading.builder.log)
    }

    /// The whole log, which must have an event.
    pub fn finish(self) -> Result<Log> {
        self.settle()?;
        let log = self.reading.into_inner().builder.log;
        let left_out: String =
            log.left_out.iter().map(|(reason, count)| format!("; left out as {reason}: {count}")).collect();
        if log.events.is_empty() { Err(LogError::whole(format!("the log has no event{left_out}"))) } else { Ok(log) }
    }
}
