//! The records of one case, whole and as they are, for a log that has more than events.

use super::json::Object;
use super::layout::{is_case_name, plain};
use super::{LogOptions, LogReader};
use crate::log::events::{LogError, Result, quoted};
use serde_json::Value;
use std::io::Read;

const MOST_NAMED: usize = 3;

/// A row or an object.
pub struct Record {
    pub line: u32,
    fields: Vec<(String, Value)>,
}

impl Record {
    /// The first of these fields that has a value. Their names are in lower case, with letters and digits only.
    pub fn get(&self, names: &[&str]) -> Option<&Value> {
        let has_value = |value: &&Value| !value.is_null() && !matches!(value.as_str(), Some("" | "NULL" | "\\N"));
        names.iter().find_map(|name| self.raw(name).filter(has_value))
    }

    pub fn raw(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    pub fn text(&self, names: &[&str]) -> Option<&str> {
        self.get(names)?.as_str()
    }
}

/// Takes the place of the builder, and keeps the records of one case.
pub struct Tap {
    case: String,
    /// The field that names the case, once that is known.
    field: Option<String>,
    is_field_given: bool,
    records: Vec<Record>,
    others: Vec<String>,
}

impl Tap {
    /// The place of the name that is the case's. With none, the log is one case.
    pub(super) fn place_among<'a>(&mut self, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
        let known = self.field.as_deref().and_then(|field| names.clone().position(|name| name == field));
        known.or_else(|| {
            let rank = |name| {
                if self.is_field_given {
                    (Some(plain(name)) == self.field.as_deref().map(plain)).then_some(0)
                } else {
                    is_case_name(name)
                }
            };
            let (_, place, name) =
                names.enumerate().filter_map(|(place, name)| Some((rank(name)?, place, name))).min()?;
            self.field = Some(name.to_owned());
            Some(place)
        })
    }

    pub(super) fn wants(&mut self, case: Option<&str>) -> bool {
        let Some(case) = case else { return self.field.is_none() };
        if case != self.case && self.others.len() < MOST_NAMED && self.others.iter().all(|other| other != case) {
            self.others.push(case.to_owned());
        }
        case == self.case
    }

    pub(super) fn keep<'a>(&mut self, line: u32, fields: impl Iterator<Item = (&'a str, Value)>) {
        self.records.push(Record { line, fields: fields.map(|(name, value)| (plain(name), value)).collect() });
    }

    pub(super) fn object(&mut self, object: &Object, line: u32) {
        // Zeebe has the case within the record's value, which is seldom worth parsing.
        let inner = object.member("value").filter(|_| object.is_of_zeebe());
        let is_wanted = match inner {
            Some(inner) if self.others.len() >= MOST_NAMED && !inner.get().contains(&self.case) => false,
            Some(_) => object
                .object("value")
                .map(|it| it.text("processInstanceKey"))
                .is_some_and(|it| !it.is_empty() && self.wants(Some(&it))),
            None => {
                let place = self.place_among(object.0.iter().map(|(name, _)| &**name));
                self.wants(place.map(|place| object.text(&object.0[place].0)).as_deref())
            }
        };
        if is_wanted {
            self.keep(
                line,
                object.0.iter().map(|(name, value)| (&**name, serde_json::from_str(value.get()).unwrap_or_default())),
            );
        }
    }
}

/// In the order of the file, which is CSV or JSON. `options` may name the field that has the case.
pub fn records_of(case: &str, options: LogOptions, bytes: impl Read) -> Result<Vec<Record>> {
    let (case, field) = (case.to_owned(), options.given(super::layout::Role::Case).map(str::to_owned));
    let tap = Tap { case, is_field_given: field.is_some(), field, records: Vec::new(), others: Vec::new() };
    let reader = LogReader {
        tap: Some(tap.into()),
        ..LogReader::new(LogOptions { given: Default::default(), ..options }, Vec::new())
    };
    reader.read(bytes)?;
    let Some(Tap { case, field, is_field_given, records, others }) = reader.tap.map(|tap| tap.into_inner()) else {
        return Ok(Vec::new());
    };
    let others: Vec<_> = others.iter().map(|other| quoted(other)).collect();
    match (&records[..], &others[..], field.filter(|_| is_field_given)) {
        ([_, ..], ..) => Ok(records),
        ([], [], Some(field)) => Err(LogError::whole(format!("there is no {} to take the case from", quoted(&field)))),
        ([], [], None) => Err(LogError::whole("the log has no record")),
        ([], ..) => {
            Err(LogError::whole(format!("the log has no case {}; it has such as {}", quoted(&case), others.join(", "))))
        }
    }
}
