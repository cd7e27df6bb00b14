//! One recorded case as a test that needs no production system: each exchange with a partner becomes a mock.

mod anonymize;
mod conversation;
mod gaps;
mod history;
mod scenario;
mod suite;
mod tracker;
mod value;
mod zeebe;

pub use anonymize::Pseudonyms;
pub use conversation::Conversation;
pub use scenario::{RUNNER, Scenario};

use crate::log::{LogError, Record, instant};
use crate::read::WrittenTime;
use serde_json::Value;

type Result<T> = std::result::Result<T, LogError>;

/// In microseconds or, if it is a number, as that. None if it has none of these fields.
fn time_of(record: &Record, names: &[&str]) -> Result<Option<i64>> {
    let read = |value: &Value| {
        let parsed = || WrittenTime::parse(value.as_str()?).and_then(|time| instant(time.day.date(None)?, time, None));
        let time = value.as_i64().or_else(|| value.as_str()?.parse().ok()).or_else(parsed);
        time.ok_or_else(|| {
            LogError::at(record.line, format!("{value} is no time that can be told for certain; write it year first"))
        })
    };
    record.get(names).map(read).transpose()
}

/// An attribute that is neither a declaration nor one of XML Schema's own, whatever prefix that has.
fn is_data(name: &str) -> bool {
    !name.starts_with("xmlns") && ![":type", ":nil", ":schemaLocation"].iter().any(|own| name.ends_with(own))
}

/// A string without its quotes, and anything else as JSON.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
