//! A small XML document as a whole, for formats in which order and nesting are the meaning.

use super::xml::{Result, Tag, Text, Xml, local_part};
use super::{Escaped, Limits};
use crate::model::Position;
use bumpalo::Bump;
use std::fmt::Write;

/// A name with its prefix, and a value.
type Attribute<'a> = (&'a str, &'a str);

/// An element. It borrows from its text, and from an arena for what is not written there.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    /// Without its prefix.
    pub name: &'a str,
    qualified_name: &'a str,
    /// It is in the namespace of the root.
    pub is_native: bool,
    pub position: Position,
    pub attributes: &'a [Attribute<'a>],
    /// All that stands between its children.
    pub text: &'a str,
    pub children: &'a [Tree<'a>],
}

/// How a format is read.
#[derive(Clone, Copy)]
pub struct Grammar {
    /// The attributes whose values are qualified names. They are given as `{namespace}local`.
    pub is_qualified: fn(&str) -> bool,
    /// The elements that are left out, with all in them.
    pub is_ignored: fn(&str) -> bool,
}

impl Grammar {
    pub const PLAIN: Self = Self { is_qualified: |_| false, is_ignored: |_| false };
}

/// The local part of `{namespace}local`.
pub fn local(name: &str) -> &str {
    memchr::memrchr(b'}', name.as_bytes()).map_or(name, |brace| &name[brace + 1..])
}

pub fn namespace(name: &str) -> &str {
    name.strip_prefix('{').and_then(|rest| rest.rsplit_once('}')).map_or("", |(namespace, _)| namespace)
}

pub fn qualified(namespace: &str, local: &str) -> String {
    ["{", namespace, "}", local].concat()
}

pub fn kept<'a>(text: Text<'a>, arena: &'a Bump) -> &'a str {
    match text {
        Text::Borrowed(text) => text,
        Text::Owned(text) => arena.alloc_str(&text),
    }
}

/// Its lists gather what each element gets at its end.
struct Reader<'a> {
    xml: Xml<'a>,
    arena: &'a Bump,
    has_references: bool,
    /// The namespace of the root.
    own: Option<&'a str>,
    grammar: Grammar,
    attributes: Vec<Attribute<'a>>,
    trees: Vec<Tree<'a>>,
}

impl<'a> Reader<'a> {
    /// And whether any declares a prefix. Those are bound here, so that a tag is parsed once.
    fn attributes(&mut self, tag: &Tag<'a>) -> Result<(&'a [Attribute<'a>], bool)> {
        if tag.content.len() == tag.qualified_name.len() {
            return Ok((&[], false));
        }
        self.attributes.clear();
        self.xml.each_attribute(tag, |name, raw| {
            self.attributes.push((name, raw));
            Ok(())
        })?;
        let (all, mut declares) = (self.arena.alloc_slice_copy(&self.attributes), false);
        for (at, &(name, raw)) in all.iter().enumerate().filter(|(_, (name, _))| name.starts_with("xmlns")) {
            if all[..at].iter().any(|(earlier, _)| *earlier == name) {
                return Err(self.xml.doubled(tag, name));
            }
            self.xml.declare(tag, (name, raw))?;
            declares = true;
        }
        let is_escaped = self.has_references && tag.content.contains('&');
        for (name, value) in &mut *all {
            if (self.grammar.is_qualified)(name) {
                let written = value.trim_ascii();
                let parts = ["{", self.xml.namespace_of(written).unwrap_or_default(), "}", local_part(written)];
                let mut whole =
                    bumpalo::collections::String::with_capacity_in(parts[1].len() + value.len() + 2, self.arena);
                parts.into_iter().for_each(|part| whole.push_str(part));
                *value = whole.into_bump_str();
            } else if is_escaped {
                *value = kept(self.xml.unescape(value, tag.offset)?, self.arena);
            }
        }
        Ok((all, declares))
    }

    /// Adds it to `trees`. `outer` is the prefix of its parent, and whether that is native.
    fn element(&mut self, tag: &Tag<'a>, outer: Option<(&str, bool)>) -> Result<()> {
        let (name, qualified_name, (attributes, declares)) = (tag.name, tag.qualified_name, self.attributes(tag)?);
        let prefix = &qualified_name[..qualified_name.len() - name.len()];
        let is_native = match outer {
            None => {
                self.own = self.xml.namespace(tag).map(|own| &*self.arena.alloc_str(own));
                true
            }
            Some((outer, is_native)) if !declares && outer.bytes().eq(prefix.bytes()) => is_native,
            Some(_) => self.xml.namespace(tag) == self.own,
        };
        let (position, first, mut text) = (self.xml.position(tag), self.trees.len(), Text::default());
        while let Some(child) = self.xml.child_after_text(tag, &mut text)? {
            match (self.grammar.is_ignored)(child.name) {
                true => self.xml.leap(&child)?,
                false => self.element(&child, Some((prefix, is_native)))?,
            }
        }
        let children =
            if first == self.trees.len() { &[][..] } else { self.arena.alloc_slice_copy(&self.trees[first..]) };
        self.trees.truncate(first);
        let text = kept(text, self.arena);
        self.trees.push(Tree { name, qualified_name, is_native, position, attributes, text, children });
        Ok(())
    }
}

impl<'a> Tree<'a> {
    pub fn read(text: &'a str, limits: &Limits, grammar: Grammar, arena: &'a Bump) -> Result<Self> {
        Self::from_root(Xml::open_plain(text, limits)?, grammar, arena)
    }

    /// From what [`Xml::open_plain`] gives.
    pub fn from_root((xml, root): (Xml<'a>, Tag<'a>), grammar: Grammar, arena: &'a Bump) -> Result<Self> {
        let has_references = memchr::memchr(b'&', xml.source().as_bytes()).is_some();
        let (attributes, trees) = (Vec::with_capacity(16), Vec::with_capacity(32));
        let mut reader = Reader { xml, arena, has_references, own: None, grammar, attributes, trees };
        reader.element(&root, None)?;
        reader.xml.close().map(|()| reader.trees[0])
    }

    /// An element in no namespace that has only text.
    pub fn leaf(name: &'a str, text: &'a str) -> Self {
        let (attributes, children) = Default::default();
        Self { name, qualified_name: name, is_native: true, position: Position::START, attributes, text, children }
    }

    pub fn renamed(self, name: &'a str) -> Self {
        Self { name, qualified_name: name, ..self }
    }

    /// As it or the `outer` elements declare it.
    pub fn namespace<'s>(&'s self, outer: &[&'s Self]) -> Option<&'s str> {
        self.namespace_of(self.qualified_name, outer)
    }

    /// The same for a name that is written in it.
    pub fn namespace_of<'s>(&'s self, written: &str, outer: &[&'s Self]) -> Option<&'s str> {
        let prefix = written.split_once(':').map_or("", |(prefix, _)| prefix);
        let declaration = ["xmlns", if prefix.is_empty() { "" } else { ":" }, prefix].concat();
        [self].into_iter().chain(outer.iter().rev().copied()).find_map(|tree| tree.get(&declaration))
    }

    /// The attribute with this name and no prefix, unless it is empty.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&'a str> {
        let value = self.attributes.iter().find(|(own, _)| *own == name)?.1.trim_ascii();
        (!value.is_empty()).then_some(value)
    }

    #[inline]
    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }

    #[inline]
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The children of a list, such as each `link` in `links`.
    #[inline]
    pub fn listed(&self, list: &str, item: &str) -> impl Iterator<Item = &Self> + Clone {
        self.all(list).flat_map(move |list| list.all(item))
    }

    /// The `item` with this name in a list of such, as a `variable` is in `variables`.
    #[inline]
    pub fn declaration(&self, item: &str, name: &str) -> Option<&Self> {
        let mut lists = self.children.iter().filter(|list| list.name.strip_suffix('s') == Some(item));
        lists.find_map(|list| list.all(item).find(|it| it.get("name") == Some(name)))
    }

    /// Itself and all within it, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|next| stack.extend(next.children.iter().rev())))
    }

    /// Whether any element within it is such.
    pub fn holds(&self, is_such: &impl Fn(&Self) -> bool) -> bool {
        self.children.iter().any(|child| is_such(child) || child.holds(is_such))
    }

    /// As XML that stands alone. It must have been read as [`Grammar::PLAIN`], inside the `outer` elements.
    pub fn write(&self, outer: &[&Self], text: &mut String) {
        let mut attributes: Vec<_> = self.attributes.iter().collect();
        for inherited in outer.iter().rev().flat_map(|outer| outer.attributes) {
            if inherited.0.starts_with("xmlns") && attributes.iter().all(|own| own.0 != inherited.0) {
                attributes.push(inherited);
            }
        }
        _ = write!(text, "<{}", self.qualified_name);
        attributes.iter().for_each(|(name, value)| _ = write!(text, r#" {name}="{}""#, Escaped::exactly(value)));
        _ = write!(text, ">{}", Escaped::exactly(self.text));
        self.children.iter().for_each(|child| child.write(&[], text));
        _ = write!(text, "</{}>", self.qualified_name);
    }
}
