//! JSON: an object for each event, one after another or in arrays, or in the pages that Flowable
//! and Elasticsearch answer with.

use super::LogReader;
use super::input::{Input, after, failure, more, too_long};
use super::layout::{Role, Row, Use};
use crate::log::events::{LogError, Result};
use crate::read::DecimalMark;
use rustc_hash::FxHashSet;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;

type Text<'a> = Cow<'a, str>;

/// Members of members are read down to this depth.
const DEEPEST: usize = 8;
/// The members that hold the events of a page.
const LISTS: [&str; 5] = ["data", "hits", "events", "items", "records"];

#[derive(serde::Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Text<'a>);

/// Its members in order, their values unparsed.
pub struct Object<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object for each event")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> std::result::Result<Self, A::Error> {
        while let Some((Borrowed(key), value)) = members.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}

impl<'a> Object<'a> {
    fn of(value: &'a RawValue) -> Option<Self> {
        value.get().starts_with('{').then(|| serde_json::from_str(value.get()).ok())?
    }

    pub fn member(&self, key: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| *value)
    }

    pub fn is_of_zeebe(&self) -> bool {
        self.member("valueType").and(self.member("intent")).is_some()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        Self::of(self.member(key)?)
    }

    pub fn text(&self, key: &str) -> Text<'a> {
        self.member(key).map(|value| text(value.get())).unwrap_or_default()
    }

    /// Its own values, and then the nested ones under dotted names.
    fn flatten(self, depth: usize) -> Vec<(Text<'a>, &'a RawValue)> {
        let mut all = self.0;
        let nested: Vec<_> = all.extract_if(.., |(_, value)| value.get().starts_with('{')).collect();
        for (outer, object) in
            nested.into_iter().filter(|_| depth < DEEPEST).filter_map(|(key, it)| Some((key, Self::of(it)?)))
        {
            all.extend(
                object.flatten(depth + 1).into_iter().map(|(key, value)| (format!("{outer}.{key}").into(), value)),
            );
        }
        all
    }
}

/// The values in `json` under their dotted names, or else itself under `name`.
pub fn leaves<'a>(name: &'a str, json: &'a str) -> Vec<(Text<'a>, Text<'a>)> {
    let value = serde_json::from_str(json).ok();
    let members = value.map(|value| Object(vec![(name.into(), value)]).flatten(0));
    members.into_iter().flatten().map(|(name, value)| (name, text(value.get()))).collect()
}

/// A string without its quotes, nothing for null, the one item of a list, and anything else as it is written.
fn text(json: &str) -> Text<'_> {
    match json.strip_circumfix('"', '"') {
        Some(inner) if !inner.contains('\\') => inner.trim().into(),
        Some(inner) => serde_json::from_str::<String>(json).map_or(inner.into(), |text| text.trim().to_owned().into()),
        None if json == "null" => "".into(),
        None if json.starts_with('[') => match serde_json::from_str::<Vec<&RawValue>>(json).as_deref() {
            Ok([]) => "".into(),
            Ok([only]) if !only.get().starts_with('[') => text(only.get()),
            _ => json.into(),
        },
        None => json.into(),
    }
}

/// What has been read so far.
#[derive(Default)]
struct Progress {
    is_laid_out: bool,
    listed: usize,
    /// Those of an engine's records in pages, which may overlap.
    ids: FxHashSet<String>,
    /// How many events the pages say that there are.
    total: usize,
}

impl LogReader {
    pub(super) fn read_json(&self, mut input: Input) -> Result<()> {
        self.reading.borrow_mut().builder.log.decimal_mark.get_or_insert(DecimalMark::Point);
        let (mut buffer, mut at, mut line, mut open) = (Vec::new(), 0, 1_u32, 0_usize);
        let mut progress = Progress::default();
        loop {
            let rest = &buffer[at..];
            let length = match rest.first() {
                Some(b'[') => Some(1).inspect(|_| open += 1),
                Some(b']') if open > 0 => Some(1).inspect(|_| open -= 1),
                Some(b',' | b' ' | b'\t' | b'\r' | b'\n') => Some(1),
                Some(_) => self.next_object(rest, line, &mut progress)?,
                None => None,
            };
            if let Some(length) = length.filter(|&length| length <= self.options.longest) {
                (line, at) = (after(line, &rest[..length]), at + length);
                continue;
            } else if rest.len() > self.options.longest {
                return Err(too_long(line, self.options.longest));
            }
            buffer.drain(..std::mem::take(&mut at));
            // A long object is parsed anew only when the buffer has grown by much.
            let (wanted, mut has_more) = (if buffer.len() > 1 << 20 { buffer.len() * 3 / 2 } else { 0 }, false);
            while (!has_more || buffer.len() < wanted)
                && more(&mut input, &mut buffer).map_err(|error| failure(&error, line))?
            {
                has_more = true;
            }
            let Progress { listed, total, .. } = progress;
            match has_more {
                true => {}
                false if !buffer.is_empty() || open > 0 => {
                    return Err(LogError::at(after(line, &buffer), "the file is cut short"));
                }
                false if listed < total => {
                    let advice = "ask for a larger page, or put all pages into one file";
                    return Err(LogError::whole(format!(
                        "the file has only {listed} of the {total} records that it counts; {advice}"
                    )));
                }
                false => return Ok(()),
            }
        }
    }

    /// The length of the object that `bytes` begin with, or none if it is not all there.
    fn next_object(&self, bytes: &[u8], line: u32, progress: &mut Progress) -> Result<Option<usize>> {
        let mut stream = serde_json::Deserializer::from_slice(bytes).into_iter::<Object>();
        match stream.next().transpose() {
            Ok(Some(object)) => self.object(object, (bytes, line), progress).map(|()| Some(stream.byte_offset())),
            Err(error) if !error.is_eof() => {
                let (words, line) = (error.to_string(), line.saturating_add((error.line() as u32).saturating_sub(1)));
                Err(LogError::at(line, format!("bad JSON: {}", words.split(" at line ").next().unwrap_or_default())))
            }
            _ => Ok(None),
        }
    }

    /// `object` is borrowed from `bytes`, which begin on `line`.
    fn object(&self, object: Object, (bytes, mut line): (&[u8], u32), progress: &mut Progress) -> Result<()> {
        let page = object.object("hits").unwrap_or(object);
        let list = page.0.iter().find(|(key, value)| value.get().starts_with('[') && LISTS.contains(&&**key));
        // An event may have such a list among its own data.
        let is_event = || self.fits(&page.0.iter().map(|(key, _)| &**key).collect::<Vec<_>>());
        let Some((_, list)) = list.filter(|_| !is_event()) else { return self.event(page, line, progress) };
        if page.object("total").is_some_and(|total| total.text("relation") == "gte") {
            let cause = "Elasticsearch has more hits than it counts here; ask with track_total_hits=true, and put all pages into one file";
            return Err(LogError::at(line, cause));
        }
        let total = page.object("total").map_or(page.text("total"), |total| total.text("value"));
        progress.total = progress.total.max(total.parse().unwrap_or(0));
        let mut counted = 0;
        for item in
            serde_json::from_str::<Vec<&RawValue>>(list.get()).map_err(|error| LogError::at(line, error.to_string()))?
        {
            let offset = item.get().as_ptr().addr() - bytes.as_ptr().addr();
            line = after(line, &bytes[std::mem::replace(&mut counted, offset)..offset]);
            let item = Object::of(item).ok_or_else(|| LogError::at(line, "expected an object for each event"))?;
            let id = item.member("processInstanceId").and(item.member("id")).or(item.member("_id"));
            if id.is_none_or(|id| progress.ids.insert([&item.text("_index"), id.get()].concat())) {
                self.event(item, line, progress)?;
            }
        }
        Ok(())
    }

    fn event(&self, object: Object, line: u32, progress: &mut Progress) -> Result<()> {
        let object = object.object("_source").unwrap_or(object);
        progress.listed += 1;
        if let Some(tap) = &self.tap {
            tap.borrow_mut().object(&object, line);
            return Ok(());
        } else if object.is_of_zeebe() {
            if !std::mem::replace(&mut progress.is_laid_out, true) {
                self.lay_out_for_zeebe()?;
            }
            return self.reading.borrow_mut().zeebe.take(&object, line);
        }
        let members = object.flatten(1);
        if !std::mem::replace(&mut progress.is_laid_out, true) {
            let mut names: Vec<&str> = members.iter().map(|(key, _)| &**key).collect();
            // An engine may leave out the end of what is still running.
            names.extend((names.contains(&"processInstanceId") && names.contains(&"startTime")).then_some("endTime"));
            self.lay_out(&names).map_err(|cause| LogError::at(line, cause))?;
        }
        let (builder, mut row) = (&mut self.reading.borrow_mut().builder, Row::new());
        for (key, value) in &members {
            for &purpose in builder.layout.uses(key) {
                let text = text(value.get());
                match (value.get().starts_with('[') && text == value.get(), purpose) {
                    // Of several people, no one is known to have done it.
                    (true, Use::Role(Role::Resource)) => {}
                    (true, Use::Data { .. }) => {
                        return Err(LogError::at(
                            line,
                            format!("{key} is a list, and a rule compares only single values"),
                        ));
                    }
                    _ => row.put(purpose, text),
                }
            }
        }
        builder.record(&row, line)
    }
}
