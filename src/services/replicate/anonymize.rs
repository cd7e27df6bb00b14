//! Replaces the values of chosen fields, wherever they turn up. A pseudonym is a count, so it tells nothing.

use crate::model::Label;
use crate::read::tree::{Grammar, Tree};
use crate::read::{Escaped, Limits, WrittenTime};
use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use bumpalo::Bump;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// A shorter value is replaced only in its field, as elsewhere it is more likely something else.
const SHORTEST_DISTINCT: usize = 3;
/// A shorter one is a part of many a word, in another letter case.
const SHORTEST_RARE: usize = 5;

/// A shorter one is a part of many a longer number.
const SHORTEST_RARE_NUMBER: usize = 8;
/// Each may cost a pass over the text.
const MOST_FALSE_STARTS: usize = 32;

/// How Java's serialization begins, in Base64. Nothing in it can be replaced.
const JAVA_OBJECT: &str = "rO0AB";

pub struct Pseudonyms {
    /// Each as it was given, its key, and whether it has been met.
    fields: Vec<(String, String, bool)>,
    by_value: BTreeMap<String, String>,
    finder: Option<(AhoCorasick, Vec<String>)>,
}

/// The finder ignores the case of ASCII letters only.
fn spellings(value: &str) -> [String; 9] {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let capitalized = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + &rest.to_lowercase()
    };
    let quoted = |text: &str| Value::from(text).to_string().strip_circumfix('"', '"').unwrap_or_default().to_owned();
    let in_json = |unit: u16| match char::from_u32(unit.into()).filter(char::is_ascii) {
        Some(plain) => quoted(&plain.to_string()),
        None => format!("\\u{unit:04x}"),
    };
    let in_url = utf8_percent_encode(value, IN_URL).to_string();
    [
        value.to_owned(),
        value.to_uppercase(),
        value.to_lowercase(),
        value.split_inclusive([' ', '-']).map(capitalized).collect(),
        in_url.replace("%20", "+"),
        in_url,
        Escaped::exactly(value).to_string(),
        quoted(value),
        value.encode_utf16().map(in_json).collect(),
    ]
}

/// The digits that only the value decides, at each of the three places at which it can begin.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    (0..3).filter(|_| value.len() >= SHORTEST_RARE_NUMBER).map(move |shift| {
        let digits = STANDARD_NO_PAD.encode(" ".repeat(shift) + value);
        digits[(4 * shift).div_ceil(3)..4 * (shift + value.len()) / 3].to_owned()
    })
}

fn ends_in(name: &str, words: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    words.iter().any(|word| name.ends_with(word))
}

fn is_name_of_pair(name: &str) -> bool {
    ends_in(name, &["name", "key", "field", "type", "id"])
}

fn is_value_of_pair(name: &str) -> bool {
    ends_in(name, &["value", "values", "val"])
}

impl Pseudonyms {
    pub fn new(fields: &[String]) -> Self {
        let fields = fields.iter().map(|field| (field.clone(), Label::new(field).key().to_owned(), false));
        Self { fields: fields.collect(), by_value: BTreeMap::new(), finder: None }
    }

    /// The chosen field that this name is, or that it lies in.
    fn field(&mut self, name: &str, outer: Option<usize>) -> Option<usize> {
        let own = Label::new(name.rsplit(':').next().unwrap_or(name));
        let place = self.fields.iter().position(|field| field.1 == own.key());
        place.inspect(|&place| self.fields[place].2 = true).or(outer)
    }

    /// The chosen field that one of these `members` names, as in `{"name": "iban", "value": …}`.
    fn field_of_pair<'m>(&mut self, members: impl Iterator<Item = (&'m str, &'m str)>) -> Option<usize> {
        let mut names = members.filter(|(key, _)| is_name_of_pair(key));
        names.find_map(|(_, name)| self.field(name, None))
    }

    /// On the first visit it takes note of the value. On the second it gives what stands in its place.
    fn text(&mut self, text: &str, field: Option<usize>) -> String {
        let (value, count) = (text.trim(), self.by_value.len() + 1);
        // In a pair, `name` may be chosen and hold the name of another field.
        let names_field = |field: usize| {
            is_name_of_pair(&self.fields[field].0) && self.fields.iter().any(|it| it.0.eq_ignore_ascii_case(value))
        };
        match (&self.finder, field.filter(|&field| !value.is_empty() && !names_field(field))) {
            (None, Some(field)) => {
                // It keeps its type, so that the message stays valid.
                let pseudonym = match WrittenTime::parse(value) {
                    _ if matches!(value, "true" | "false") => "false".to_owned(),
                    _ if value.parse::<f64>().is_ok_and(f64::is_finite) => (9_000 + count).to_string(),
                    Some(time) => format!(
                        "{}-01-01{}",
                        1_800 + count % 8_000,
                        if time.clock.is_some() { "T00:00:00Z" } else { "" }
                    ),
                    None => format!("{}-{count}", self.fields[field].0),
                };
                self.by_value.entry(value.to_owned()).or_insert(pseudonym);
                text.to_owned()
            }
            (None, None) => text.to_owned(),
            (Some(_), Some(_)) => self.by_value.get(value).cloned().unwrap_or_default(),
            (Some(_), None) => self.replaced(text, true),
        }
    }

    /// With `splits_words`, a value that is long, or written just as in its field, is replaced within a word too.
    fn replaced(&self, text: &str, splits_words: bool) -> String {
        let Some((finder, pseudonyms)) = &self.finder else { return text.to_owned() };
        let mut replaced = String::new();
        finder.replace_all_with(text, &mut replaced, |found, original, replaced| {
            let before = [text[..found.start()].chars().next_back(), original.chars().next()];
            let after = [original.chars().next_back(), text[found.end()..].chars().next()];
            let goes_on = |is_such: fn(char) -> bool| {
                [before, after].iter().any(|edge| edge.iter().all(|c| c.is_some_and(is_such)))
            };
            let is_part = goes_on(|c| c.is_ascii_digit()) && original.len() < SHORTEST_RARE_NUMBER
                || goes_on(|c| c.is_lowercase() || c.is_uppercase())
                    && !(splits_words
                        && (self.by_value.contains_key(original) || original.chars().count() >= SHORTEST_RARE));
            replaced.push_str(if is_part { original } else { &pseudonyms[found.pattern()] });
            true
        });
        replaced
    }

    pub(super) fn free_text(&mut self, text: &mut String) {
        *text = self.serialized(text, None);
    }

    /// It keeps its name, by which the model knows it.
    pub(super) fn variable(&mut self, name: &str, value: &mut Value) {
        let field = self.field(name, None);
        self.json(value, field);
    }

    fn json(&mut self, value: &mut Value, field: Option<usize>) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item, field)),
            Value::Object(members) => {
                let of_pair = self.field_of_pair(members.iter().filter_map(|(key, it)| Some((&**key, it.as_str()?))));
                for (name, mut inner) in std::mem::take(members) {
                    // In a chosen field, a key with a number in it is data, as in a map of accounts.
                    let is_data =
                        field.is_some() && name.bytes().filter(u8::is_ascii_digit).count() >= SHORTEST_DISTINCT;
                    let key = if is_data { self.text(&name, field) } else { self.replaced(&name, false) };
                    let field = self.field(&name, of_pair.filter(|_| is_value_of_pair(&name)).or(field));
                    self.json(&mut inner, field);
                    members.insert(key, inner);
                }
            }
            Value::String(text) => *text = self.serialized(text, field),
            _ => {
                // An engine may have copied a whole number into a double.
                let written = super::text_of(value);
                let whole = written.strip_suffix(".0").filter(|it| self.by_value.contains_key(*it)).unwrap_or(&written);
                if field.is_some() || self.by_value.contains_key(whole) || value.is_u64() {
                    *value = self.text(whole, field).parse().unwrap_or_default();
                }
            }
        }
    }

    /// JSON or XML in one form, after the replacement if it `replaces`. None if it is neither.
    fn rewritten(&mut self, text: &str, field: Option<usize>, replaces: bool) -> Option<String> {
        if let Ok(mut object @ (Value::Object(_) | Value::Array(_))) = text.parse() {
            if replaces {
                self.json(&mut object, field);
            }
            return Some(object.to_string());
        }
        let (arena, mut written) = (Bump::new(), String::new());
        let tree = Tree::read(text, &Limits::default(), Grammar::PLAIN, &arena).ok()?;
        if replaces { self.xml(&tree, field, &arena) } else { tree }.write(&[], &mut written);
        Some(written)
    }

    /// Files, tokens and `data:` URLs have text in Base64.
    fn encoded<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        static RUN: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"(?:[A-Za-z0-9+/]{60,}(?:\s|\\r|\\n)+)+[A-Za-z0-9+/]+=*|[A-Za-z0-9+/_-]{8,}=*").ok()
        });
        let Some(run) = &*RUN else { return text.into() };
        run.replace_all(text, |found: &Captures| {
            let run = &found[0];
            let digits = run.replace("\\r", "").replace("\\n", "").replace(|c: char| c == '=' || c.is_whitespace(), "");
            let is_text = |bytes: &Vec<u8>| bytes.iter().all(|&byte| byte >= b'\t');
            let bytes = STANDARD_NO_PAD.decode(digits.replace('-', "+").replace('_', "/")).ok().filter(is_text);
            let Some(decoded) = bytes.map(String::from_utf8_lossy_owned) else { return run.to_owned() };
            let replaced = self.serialized(&decoded, None);
            if replaced == decoded { run.to_owned() } else { STANDARD.encode(replaced) }
        })
    }

    /// An engine keeps an object as JSON or XML in a string.
    fn serialized(&mut self, text: &str, field: Option<usize>) -> String {
        let text = &*if field.is_none() { self.encoded(text) } else { text.into() };
        let rewritten = self.rewritten(text, field, true);
        if self.finder.is_none() {
            if rewritten.is_none() {
                self.learn_from_fragments(text);
                self.learn_from_quotes(text);
                self.text(text, field);
            }
            return text.to_owned();
        }
        let Some(rewritten) = rewritten else {
            return if text.starts_with(JAVA_OBJECT) {
                "a serialized Java object is left out".to_owned()
            } else {
                self.text(text, field)
            };
        };
        if field.is_some() {
            return rewritten;
        }
        // Writing it anew may round numbers and move text, so that is done only if it replaces more.
        let in_place = self.replaced(text, true);
        // A comment or a doubled key has not been read, and may hold a value.
        let is_all_read = !text.contains("<!--") && in_place.matches(':').count() == rewritten.matches(':').count();
        let is_same = self.rewritten(&in_place, None, false).as_ref() == Some(&rewritten);
        if is_same && (is_all_read || in_place == text) { in_place } else { rewritten }
    }

    /// JSON or XML may be cut short, or escaped.
    fn learn_from_fragments(&mut self, text: &str) {
        // Each has a pass of its own, as a match of one may lie within that of another.
        static MEMBERS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            let patterns = [
                r"<([\w:.-]+)(?:\s[^<>]*)?>([^<]+)",
                r"(?s)<([\w:.-]+)(?:\s[^<>]*)?><!\[CDATA\[(.*?)(?:\]\]>|$)",
                r#"([\w:.-]+)=\\*["']([^"'\\]+)"#,
                r#""([\w:.-]+)\\*"\s*:\s*(?:\[\s*)?\\*"((?:[^"\\]|\\+[^"\\])+)"#,
                r#"(?i)(?:name|key)=\\*["']([\w:.-]+)\\*["'](?:\s+value=\\*["']|\s*>)([^<"'\\]+)"#,
                r#"(?i)(?:name|key)\\*"\s*:\s*\\*"([\w:.-]+)\\*"\s*,\s*\\*"value\\*"\s*:\s*\\*"([^"\\]+)"#,
                r#""([\w:.-]+)\\*"\s*:\s*(-?\d[\d.]*)"#,
            ];
            patterns.into_iter().flat_map(Regex::new).collect()
        });
        for member in MEMBERS.iter().flat_map(|it| it.captures_iter(text)) {
            let [name, value] = member.extract().1;
            let field = self.field(name, None);
            self.text(value, field);
        }
    }

    /// Whole JSON or XML that is quoted in a message.
    fn learn_from_quotes(&mut self, text: &str) {
        let (mut rest, mut false_starts) = (text, 0);
        while let Some(start) = rest.find('{').filter(|_| false_starts < MOST_FALSE_STARTS) {
            let mut objects = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
            match objects.next() {
                Some(Ok(mut object)) => self.json(&mut object, None),
                _ => false_starts += 1,
            }
            rest = &rest[start + objects.byte_offset().max(1)..];
        }
        let markup = text.find('<').zip(text.rfind('>')).and_then(|(start, end)| text.get(start..=end));
        markup.filter(|it| it.len() < text.len()).and_then(|it| self.rewritten(it, None, true));
    }

    pub(super) fn xml<'a>(&mut self, tree: &Tree<'a>, field: Option<usize>, arena: &'a Bump) -> Tree<'a> {
        let (field, attributes) = (self.field(tree.name, field), arena.alloc_slice_copy(tree.attributes));
        let members = tree.attributes.iter().copied().chain(tree.children.iter().map(|it| (it.name, it.text.trim())));
        let of_pair = self.field_of_pair(members);
        let field_of = |name: &str| of_pair.filter(|_| is_value_of_pair(name)).or(field);
        // Java's maps are written as entries of a key and a value, whose tags are their types.
        let of_entry =
            if let ("entry", [key, _]) = (tree.name, tree.children) { self.field(key.text.trim(), None) } else { None };
        for (name, value) in attributes.iter_mut().filter(|(name, _)| super::is_data(name)) {
            let field = self.field(name, field_of(name));
            *value = arena.alloc_str(&self.serialized(value, field));
        }
        let mut replaced = *tree;
        (replaced.attributes, replaced.text) =
            (attributes, arena.alloc_str(&self.serialized(tree.text, of_pair.or(field))));
        replaced.children = arena.alloc_slice_fill_iter(
            tree.children
                .iter()
                .enumerate()
                .map(|(at, child)| self.xml(child, of_entry.filter(|_| at == 1).or(field_of(child.name)), arena)),
        );
        replaced
    }

    /// Calls `visit` once to learn the values, and once to replace them. A field that is not met is an error.
    pub(super) fn apply(mut self, mut visit: impl FnMut(&mut Self)) -> Result<(), String> {
        if self.fields.is_empty() {
            return Ok(());
        }
        visit(&mut self);
        if let Some((field, ..)) = self.fields.iter().find(|field| !field.2) {
            return Err(format!("the case has no field {field} to anonymize; check its spelling"));
        }
        let is_distinct = |value: &str| value.len() >= SHORTEST_DISTINCT && !matches!(value, "true" | "false");
        let spellings = |(value, pseudonym): (&String, &String)| {
            Vec::from_iter(spellings(value).into_iter().chain(in_base64(value)).map(|it| (it, pseudonym.clone())))
        };
        let (values, pseudonyms): (Vec<_>, Vec<_>) =
            self.by_value.iter().filter(|(value, _)| is_distinct(value)).flat_map(spellings).unzip();
        let finder =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true).build(values);
        self.finder = Some((finder.map_err(|error| error.to_string())?, pseudonyms));
        visit(&mut self);
        Ok(())
    }
}
