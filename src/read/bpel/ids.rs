//! Ids for what the translation adds, made of what every modeller takes. A flow's id has a dot, which no other has.

use compact_str::CompactString;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::hash_map::Entry;
use xxhash_rust::xxh3::xxh3_64;

/// For each byte, whether an id may have it.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
        byte += 1;
    }
    table
};

pub struct Ids {
    /// By the hash of each id, the last number that was tried after it. Equal hashes only cost a number.
    taken: FxHashMap<u64, usize>,
    /// The id in the making.
    id: String,
}

impl Ids {
    pub fn with_capacity(count: usize) -> Self {
        Self { taken: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher), id: String::with_capacity(64) }
    }

    /// One that is like the `wish`.
    #[inline]
    pub fn fresh(&mut self, wish: &[&str]) -> CompactString {
        self.id.clear();
        wish.iter().for_each(|part| self.id.push_str(part));
        self.claim()
    }

    fn claim(&mut self) -> CompactString {
        if !self.id.bytes().fold(true, |all, byte| all & IS_PLAIN[usize::from(byte)]) {
            self.id = self.id.replace(|c: char| !c.is_ascii() || !IS_PLAIN[c as usize], "_");
        }
        if !self.id.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            self.id.insert(0, '_');
        }
        let (stem, length) = (xxh3_64(self.id.as_bytes()), self.id.len());
        let mut tried = stem;
        loop {
            if let Entry::Vacant(free) = self.taken.entry(tried) {
                free.insert(1);
                return self.id.as_str().into();
            }
            self.id.truncate(length);
            let number = *self.taken.entry(stem).and_modify(|count| *count += 1).or_default();
            self.push_number('-', number);
            tried = xxh3_64(self.id.as_bytes());
        }
    }

    fn push_number(&mut self, separator: char, number: usize) {
        self.id.push(separator);
        self.id.push_str(number.format_into(&mut core::fmt::NumBuffer::new()));
    }

    /// For a part of its owner, such as the flow from a node.
    #[inline]
    pub fn of_part(&mut self, owner: &str, ending: &str) -> CompactString {
        self.id.clear();
        self.id.extend([owner, ending]);
        self.id.as_str().into()
    }

    /// The same for one of several.
    pub fn numbered(&mut self, owner: &str, number: usize) -> CompactString {
        owner.clone_into(&mut self.id);
        self.push_number('.', number);
        self.id.as_str().into()
    }
}
