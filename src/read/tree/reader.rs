//! XML text into a [`Tree`], as a grammar asks for it.

use super::{Attribute, KEYS, Marks, Tree, kept, namespace_by};
use crate::read::xml::{MOST_PREFIXES, Result, Tag, Text, Xml, split_name};
use bumpalo::Bump;

/// Elements without marks are located on demand, from no further back than this.
const LONGEST_UNLOCATED: usize = 1024;

/// How a format is read.
#[derive(Clone, Copy)]
pub struct Grammar {
    /// Numbers the attributes that are asked for again and again, or are qualified names.
    pub key: fn(&str) -> Option<usize>,
    /// The keys below this are for qualified names. Those are given as `{namespace}local`.
    pub qualified_keys: usize,
    /// For the name of an element. One that gets none is left out, with all in it.
    pub marks: fn(&str) -> Option<Marks>,
    /// What is left out is mostly large, and so worth a search for its end.
    pub leaps: bool,
}

impl Grammar {
    pub const PLAIN: Self = Self { key: |_| None, qualified_keys: 0, marks: |_| Some(0), leaps: true };
}

/// Its lists gather what each element gets at its end.
struct Reader<'a> {
    xml: Xml<'a>,
    arena: &'a Bump,
    has_references: bool,
    /// The namespace of the root.
    own: Option<&'a str>,
    grammar: Grammar,
    /// The attributes that declare the prefixes in force. With these at hand, a tag is parsed only once.
    declarations: Vec<Attribute<'a>>,
    attributes: Vec<Attribute<'a>>,
    trees: Vec<Tree<'a>>,
}

pub fn read<'a>(xml: Xml<'a>, root: &Tag<'a>, grammar: Grammar, arena: &'a Bump) -> Result<Tree<'a>> {
    let has_references = memchr::memchr(b'&', xml.source().as_bytes()).is_some();
    let ([declarations, attributes], trees) = ([16; 2].map(Vec::with_capacity), Vec::with_capacity(16));
    let mut reader = Reader { xml, arena, has_references, own: None, grammar, declarations, attributes, trees };
    reader.element(root, 0, None)?;
    reader.xml.close().map(|()| reader.trees[0])
}

impl<'a> Reader<'a> {
    fn namespace_of(&self, prefix: &str) -> Option<&'a str> {
        namespace_by(self.declarations.iter().rev().copied(), prefix)
    }

    fn qualified(&self, written: &str) -> &'a str {
        let (prefix, local) = split_name(written);
        let namespace = self.namespace_of(prefix).unwrap_or_default();
        let mut whole = bumpalo::collections::String::with_capacity_in(namespace.len() + local.len() + 2, self.arena);
        for (brace, part) in [('{', namespace), ('}', local)] {
            whole.push(brace);
            whole.push_str(part);
        }
        whole.into_bump_str()
    }

    /// Kept out of the recursion, whose frames must stay small.
    #[inline(never)]
    fn attributes(&mut self, tag: &Tag<'a>, places: &mut [u8; KEYS]) -> Result<&'a [Attribute<'a>]> {
        let (is_escaped, outer) = (self.has_references && tag.content.contains('&'), self.declarations.len());
        let (mut keys, mut keyed) = (0_u32, 0);
        self.attributes.clear();
        self.xml.each_attribute(tag, |name, raw| {
            let value = if is_escaped { kept(self.xml.unescape(raw, tag.offset)?, self.arena) } else { raw };
            match (self.grammar.key)(name) {
                Some(key) if places[key] < u8::MAX => return Err(self.xml.doubled(tag, name)),
                Some(_) if value.trim_ascii().is_empty() => {}
                Some(key) => {
                    // These come first, so that a byte can tell their places.
                    self.attributes.insert(usize::from(keyed), (name, value.trim_ascii()));
                    (places[key], keyed, keys) = (keyed, keyed + 1, keys | 1 << key);
                }
                None if !name.starts_with("xmlns") => self.attributes.push((name, value)),
                None if self.declarations[outer..].iter().any(|(earlier, _)| *earlier == name) => {
                    return Err(self.xml.doubled(tag, name));
                }
                None if self.declarations.len() >= MOST_PREFIXES => {
                    return Err(self
                        .xml
                        .error_at(tag, format_args!("more than {MOST_PREFIXES} prefixes are declared")));
                }
                None => {
                    self.declarations.push((name, value));
                    self.attributes.push((name, value));
                }
            }
            Ok(())
        })?;
        let all = self.arena.alloc_slice_copy(&self.attributes);
        let mut qualified = keys & ((1 << self.grammar.qualified_keys) - 1);
        while qualified != 0 {
            let (_, value) = &mut all[usize::from(places[qualified.trailing_zeros() as usize])];
            *value = self.qualified(value);
            qualified &= qualified - 1;
        }
        Ok(all)
    }

    /// Adds it to `trees`, and tells the marks within it. `outer` is the prefix of its parent, and whether that is native.
    fn element(&mut self, tag: &Tag<'a>, marks: Marks, outer: Option<(&[u8], bool)>) -> Result<Marks> {
        let (mut tree, declared) =
            (Tree { qualified_name: tag.qualified_name, marks, ..Tree::leaf(tag.name, "") }, self.declarations.len());
        if tag.content.len() > tag.qualified_name.len() {
            tree.attributes = self.attributes(tag, &mut tree.places)?;
        }
        let prefix = &tag.qualified_name.as_bytes()[..tag.qualified_name.len() - tag.name.len()];
        let namespace = |own: &Self| own.namespace_of(split_name(tag.qualified_name).0);
        match outer {
            None => self.own = namespace(self),
            Some((outer, is_native))
                if declared == self.declarations.len() && outer.len() == prefix.len() && outer.iter().eq(prefix) =>
            {
                tree.is_native = is_native
            }
            Some(_) => tree.is_native = namespace(self) == self.own,
        }
        tree.way_here = self.xml.way_to(tag);
        if marks != 0 || outer.is_none() || tree.way_here.1.len() > LONGEST_UNLOCATED {
            tree.way_here = (self.xml.position(tag), &[]);
        }
        let (first, mut text) = (self.trees.len(), Text::default());
        while let Some(child) = self.xml.child_after_text(tag, &mut text)? {
            match (self.grammar.marks)(child.name) {
                None if self.grammar.leaps => self.xml.leap(&child)?,
                None => self.xml.skip(&child)?,
                Some(marks) => {
                    tree.marks_within |= marks | self.element(&child, marks, Some((prefix, tree.is_native)))?
                }
            }
        }
        if self.trees.len() > first {
            tree.children = self.arena.alloc_slice_copy(&self.trees[first..]);
            self.trees.truncate(first);
        }
        if !text.is_empty() {
            tree.text = kept(text, self.arena);
        }
        self.declarations.truncate(declared);
        self.trees.push(tree);
        Ok(tree.marks_within)
    }
}
