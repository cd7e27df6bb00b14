//! A small XML document as a whole, for formats in which order and nesting are the meaning.

mod reader;

pub use reader::Grammar;

use super::xml::{Result, Tag, Text, Xml, split_name};
use super::{Escaped, Limits};
use crate::model::Position;
use bumpalo::Bump;
use quick_xml::name::{PrefixDeclaration, QName};
use smallvec::SmallVec;
use std::fmt::Write;

/// A name with its prefix, and a value.
type Attribute<'a> = (&'a str, &'a str);

/// Bits that a grammar gives to the elements that are looked for again and again.
pub type Marks = u8;

/// How many attributes a grammar can number.
const KEYS: usize = 20;

/// An element. It borrows from its text, and from an arena for what is not written there.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    /// Without its prefix.
    pub name: &'a str,
    qualified_name: &'a str,
    /// It is in the namespace of the root.
    pub is_native: bool,
    pub marks: Marks,
    /// Those of all elements within it.
    pub marks_within: Marks,
    /// An earlier place, and the text from there to its tag.
    way_here: (Position, &'a [u8]),
    pub attributes: &'a [Attribute<'a>],
    /// For each key of the grammar, where its attribute is, or else a place past the end.
    places: [u8; KEYS],
    /// All that stands between its children.
    pub text: &'a str,
    pub children: &'a [Tree<'a>],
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

/// The namespace of a prefix, by the first of the `attributes` that declares it.
#[inline]
fn namespace_by<'a>(mut attributes: impl Iterator<Item = Attribute<'a>>, prefix: &str) -> Option<&'a str> {
    let (wanted, length) = match prefix {
        "" => (PrefixDeclaration::Default, "xmlns".len()),
        _ => (PrefixDeclaration::Named(prefix), "xmlns:".len() + prefix.len()),
    };
    let found = attributes.find(|(name, _)| name.len() == length && QName(name).as_namespace_binding() == Some(wanted));
    found.map(|(_, namespace)| namespace.trim_ascii()).filter(|namespace| !namespace.is_empty())
}

impl<'a> Tree<'a> {
    pub fn read(text: &'a str, limits: &Limits, grammar: Grammar, arena: &'a Bump) -> Result<Self> {
        Self::from_root(Xml::open_plain(text, limits)?, grammar, arena)
    }

    /// From what [`Xml::open_plain`] gives.
    pub fn from_root((xml, root): (Xml<'a>, Tag<'a>), grammar: Grammar, arena: &'a Bump) -> Result<Self> {
        reader::read(xml, &root, grammar, arena)
    }

    /// An element in no namespace that has only text.
    pub const fn leaf(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            qualified_name: name,
            is_native: true,
            marks: 0,
            marks_within: 0,
            way_here: (Position::START, &[]),
            attributes: &[],
            places: [u8::MAX; KEYS],
            text,
            children: &[],
        }
    }

    #[inline]
    pub fn position(&self) -> Position {
        let (earlier, between) = self.way_here;
        if between.is_empty() { earlier } else { earlier.after(between) }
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
        let trees = [self].into_iter().chain(outer.iter().rev().copied());
        namespace_by(trees.flat_map(|tree| tree.attributes).copied(), split_name(written).0)
    }

    /// The attribute with this name and no prefix, unless it is empty.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&'a str> {
        let value = self.attributes.iter().find(|(own, _)| *own == name)?.1.trim_ascii();
        (!value.is_empty()).then_some(value)
    }

    /// The same without a search, for one that the grammar has numbered.
    #[inline]
    pub fn value(&self, key: impl Into<usize>) -> Option<&'a str> {
        self.attributes.get(usize::from(self.places[key.into()])).map(|(_, value)| *value)
    }

    #[inline]
    pub fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = &Self> + Clone {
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

    /// Itself and all within it, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut stack = SmallVec::<_, 8>::from([self]);
        std::iter::from_fn(move || stack.pop().inspect(|next| stack.extend(next.children.iter().rev())))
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
