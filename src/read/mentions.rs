//! Which processes a file has and which it calls, found at the speed of a text search.

use super::xml::Xml;
use super::{Extent, Limits, bpel, decode};
use crate::model::{Model, spellings};
use memchr::{memmem, memrchr};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

/// The hashes of process ids, and of the ports of BPEL processes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions {
    pub defines: SmallVec<u64, 2>,
    /// At least those that the file itself lacks.
    pub calls: SmallVec<u64, 2>,
}

fn hash(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

impl Mentions {
    pub fn of(model: &Model) -> Self {
        Self { calls: model.foreign_calls().iter().map(|id| hash(id)).collect(), ..Self::defining(model.callable_as()) }
    }

    pub fn defining<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        Self { defines: ids.map(hash).collect(), calls: SmallVec::new() }
    }

    /// All that [`Self::of`] would give, and perhaps more: what a comment or a broken file seems to say.
    pub fn skim(bytes: &[u8]) -> Self {
        static WORDS: LazyLock<[memmem::Finder; 3]> =
            LazyLock::new(|| ["process", "callActivity", "calledElement"].map(memmem::Finder::new));
        let (text, mut mentions) = (decode(bytes).unwrap_or_default(), Self::default());
        if let Some(opened) = Xml::open_plain(&text, &Limits::default()).ok().filter(|(_, root)| bpel::is_bpel(root)) {
            return bpel::read(opened, &Limits::default(), Extent::Flow, None)
                .as_ref()
                .map(Self::of)
                .unwrap_or_default();
        }
        let [process, call, extension] = &*WORDS;
        let mut each = |word: &memmem::Finder, attribute: &str| {
            let mut is_found = false;
            for start in tags_named(&text, word) {
                is_found = true;
                let Ok(Event::Start(tag) | Event::Empty(tag)) = Reader::from_str(&text[start..]).read_event() else {
                    continue;
                };
                let mut attributes = tag.attributes();
                for found in attributes.with_checks(false).flatten().filter(|found| found.key.0 == attribute) {
                    let value = unescape(&found.value).unwrap_or_default();
                    match attribute {
                        "id" => mentions.defines.push(hash(value.trim_ascii())),
                        _ => mentions.calls.extend(spellings(value.trim_ascii()).map(hash)),
                    }
                }
            }
            is_found
        };
        each(process, "id");
        if each(call, "calledElement") {
            each(extension, "processId");
        }
        mentions
    }
}

/// Where the start tags with this name begin, whatever their prefix.
fn tags_named(text: &str, word: &memmem::Finder) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    word.find_iter(bytes).filter_map(move |at| {
        let ends_name = bytes.get(at + word.needle().len()).is_some_and(u8::is_ascii_whitespace);
        (ends_name && matches!(bytes[..at].last(), Some(b'<' | b':'))).then_some(())?;
        // No prefix has a space, so text full of the word is not searched back over again and again.
        let name = bytes[..at].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
        memrchr(b'<', &bytes[name..at]).map(|start| name + start)
    })
}
