//! A cursor over XML elements that borrows from the text and knows where it is.
//!
//! Each tag that [`Xml::child`] returns must be finished before the next: by reading its children
//! to the end, by [`Xml::text`], or by [`Xml::skip`].

use super::{Limits, ReadError};
use crate::model::Position;
use quick_xml::Reader;
use quick_xml::errors::{Error, IllFormedError, SyntaxError};
use quick_xml::escape::{EscapeError, unescape};
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, QName, ResolveResult};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::BufRead;

pub type Text<'a> = Cow<'a, str>;
pub type Result<T> = std::result::Result<T, ReadError>;

/// In force at once. Each name is looked up among them.
pub const MOST_PREFIXES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    /// The name without its prefix.
    pub name: &'a str,
    pub qualified_name: &'a str,
    /// All between the angle brackets.
    pub content: &'a str,
    pub is_empty: bool,
    /// Of its `<` in the text.
    pub offset: usize,
}

#[derive(Clone)]
pub struct Xml<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    /// Where prefixes mean nothing, no tag need be searched for their declarations.
    namespaces: Option<NamespaceResolver>,
    /// How many tags are yet to be finished.
    depth: usize,
    deepest: usize,
    /// The last offset that was located, so that locating all tags costs one pass.
    located: (usize, Position),
}

impl<'a> Xml<'a> {
    /// Opens a document, and returns its root element.
    pub fn open(text: &'a str, limits: &Limits) -> Result<(Self, Tag<'a>)> {
        Self::open_plain(text, limits).and_then(Self::with_namespaces)
    }

    /// The same, but it knows no namespaces.
    pub fn open_plain(text: &'a str, limits: &Limits) -> Result<(Self, Tag<'a>)> {
        let text = text.trim_start_matches('\u{feff}');
        let (reader, located) = (Reader::from_str(text), (0, Position::START));
        let mut xml = Self { text, reader, namespaces: None, depth: 0, deepest: limits.nesting, located };
        match xml.top_level_tag("not XML: there is text before the first element")? {
            Some(root) => Ok((xml, root)),
            None if text.trim().is_empty() => Err(xml.error(0, "the file is empty")),
            None => Err(xml.error(text.len(), "the file is cut short: it has no root element")),
        }
    }

    /// What [`Self::open`] gives, from what [`Self::open_plain`] did.
    pub fn with_namespaces((mut xml, root): (Self, Tag<'a>)) -> Result<(Self, Tag<'a>)> {
        xml.leave();
        xml.namespaces.insert(NamespaceResolver::default()).set_max_namespace_bindings(MOST_PREFIXES);
        xml.bind(&BytesStart::from_content(root.content, root.qualified_name.len()), root).map(|root| (xml, root))
    }

    /// Checks that nothing follows the root element.
    pub fn close(mut self) -> Result<()> {
        match self.top_level_tag("there is text after the root element")? {
            Some(tag) => Err(self.error(tag.offset, "there is a second root element")),
            None => Ok(()),
        }
    }

    fn top_level_tag(&mut self, about_text: &str) -> Result<Option<Tag<'a>>> {
        loop {
            let offset = self.offset();
            match self.event()? {
                Event::Start(start) => return self.enter(&start, offset, false).map(Some),
                Event::Empty(start) => return self.enter(&start, offset, true).map(Some),
                Event::Eof => return Ok(None),
                Event::Text(text) if text.trim_matches(|c: char| c <= ' ').is_empty() => {}
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => return Err(self.error(offset, about_text)),
                _ => {}
            }
        }
    }

    /// The next child of `parent`, or none at its end.
    pub fn child(&mut self, parent: &Tag<'a>) -> Result<Option<Tag<'a>>> {
        self.child_except(parent, |_| false)
    }

    /// The same, but it passes over the children whose name is ignored in any namespace.
    #[inline]
    pub fn child_except(&mut self, parent: &Tag<'a>, is_ignored: impl Fn(&str) -> bool) -> Result<Option<Tag<'a>>> {
        loop {
            if parent.is_empty {
                break;
            }
            let offset = self.skip_text();
            let (start, is_empty) = match self.event()? {
                Event::Start(start) => (start, false),
                Event::Empty(start) => (start, true),
                Event::End(_) => break,
                Event::Eof => return Err(self.cut_short(parent)),
                _ => continue,
            };
            let tag = self.tag(&start, offset, is_empty)?;
            if !is_ignored(tag.name) {
                return self.bind(&start, tag).map(Some);
            }
            self.skip_contents(&tag)?;
        }
        self.leave();
        Ok(None)
    }

    /// If the next child is an empty tag that `read` knows by heart, steps over it without parsing it.
    /// `read` gets the text from its `<` on, and tells the length of the tag.
    #[inline]
    pub fn known_leaf<T>(&mut self, parent: &Tag<'a>, read: impl FnOnce(&'a str) -> Option<(T, usize)>) -> Option<T> {
        let rest = self.text[self.offset()..].trim_ascii_start();
        let (value, length) = (!parent.is_empty).then(|| read(rest))??;
        let passed = self.text.len() - rest.len() + length - self.offset();
        self.reader.stream().consume(passed);
        Some(value)
    }

    /// The namespace of the tag that was returned last.
    pub fn namespace(&self, tag: &Tag<'a>) -> Option<&str> {
        self.namespace_of(tag.qualified_name)
    }

    /// The same for another name that stands in that tag.
    pub fn namespace_of(&self, qualified_name: &str) -> Option<&str> {
        match self.namespaces.as_ref()?.resolve_element(QName(qualified_name)).0 {
            ResolveResult::Bound(namespace) => Some(namespace.0),
            _ => None,
        }
    }

    /// The text inside `tag`, trimmed, without that of its children.
    pub fn text(&mut self, tag: &Tag<'a>) -> Result<Text<'a>> {
        let mut text = Text::default();
        while let Some(child) = self.child_after_text(tag, &mut text)? {
            self.skip(&child)?;
        }
        Ok(trim(text))
    }

    /// Like [`Self::child`], but it adds the text before the child to `text`. It accepts just what
    /// [`Self::skip`] does, so a reference that is not known stays as it is written.
    #[inline(always)]
    pub fn child_after_text(&mut self, parent: &Tag<'a>, text: &mut Text<'a>) -> Result<Option<Tag<'a>>> {
        loop {
            if parent.is_empty {
                break;
            }
            let rest = self.reader.get_ref();
            let indent = indent(rest);
            match rest.get(indent) {
                Some(b'<') if text.is_empty() => self.reader.stream().consume(indent),
                _ => self.add_text(text),
            }
            let offset = self.offset();
            match self.event()? {
                Event::CData(part) => *text += part.into_inner(),
                Event::Start(start) => return self.enter(&start, offset, false).map(Some),
                Event::Empty(start) => return self.enter(&start, offset, true).map(Some),
                Event::End(_) => break,
                Event::Eof => return Err(self.cut_short(parent)),
                _ => {}
            }
        }
        self.leave();
        Ok(None)
    }

    #[inline(never)]
    fn add_text(&mut self, text: &mut Text<'a>) {
        let raw = &self.text[self.offset()..self.skip_text()];
        *text += unescape(raw).unwrap_or(raw.into());
    }

    pub fn skip(&mut self, tag: &Tag<'a>) -> Result<()> {
        self.leave();
        self.skip_contents(tag)
    }

    fn skip_contents(&mut self, tag: &Tag<'a>) -> Result<()> {
        let mut open = usize::from(!tag.is_empty);
        while open > 0 {
            let offset = self.skip_text();
            match self.event()? {
                Event::Start(_) | Event::Empty(_) if self.depth + open >= self.deepest => {
                    return Err(self.too_deep(offset));
                }
                Event::Start(start) if start.starts_with('<') => return Err(self.stray_bracket(offset)),
                Event::Start(_) => open += 1,
                Event::End(_) => open -= 1,
                Event::Eof => return Err(self.cut_short(tag)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Like [`Self::skip`] for a large element that does not nest in itself, but without parsing
    /// it. Anything that could hide the end tag, or hints at damage, is parsed after all.
    pub fn leap(&mut self, tag: &Tag<'a>) -> Result<()> {
        use memchr::{memchr_iter, memmem};
        let rest = &self.text.as_bytes()[self.offset()..];
        let has_markup = memchr::memchr(b'<', rest).is_some_and(|next| rest.get(next + 1) != Some(&b'/'));
        if !tag.is_empty
            && has_markup
            && let Some(end) = memmem::find(rest, ["</", tag.qualified_name, ">"].concat().as_bytes())
            && let inside = &rest[..end]
            && memchr::memchr3(b'!', b'?', b'\0', inside).is_none()
            && memmem::find(inside, b"<<").is_none()
            && memchr_iter(b'<', inside).count() == memchr_iter(b'>', inside).count()
        {
            self.reader.stream().consume(end);
        }
        self.skip(tag)
    }

    /// The values of the attributes with these names and no prefix.
    pub fn attributes<const N: usize>(&self, tag: &Tag<'a>, names: [&str; N]) -> Result<[Option<Text<'a>>; N]> {
        let mut raw = [None; N];
        self.each_attribute(tag, |name, value| {
            let is_wanted = |wanted: &&str| wanted.len() == name.len() && wanted.bytes().eq(name.bytes());
            match names.iter().position(is_wanted).and_then(|index| raw[index].replace(value)) {
                Some(_) => Err(self.doubled(tag, name)),
                None => Ok(()),
            }
        })?;
        let mut values = raw.map(|value| value.map(|value| Text::Borrowed(value.trim_ascii())));
        if memchr::memchr(b'&', tag.content.as_bytes()).is_some() {
            for (value, raw) in values.iter_mut().zip(raw) {
                *value = raw.map(|raw| self.unescape(raw, tag.offset)).transpose()?.map(trim);
            }
        }
        Ok(values)
    }

    /// Visits each attribute's qualified name and its value, still escaped.
    pub fn each_attribute(&self, tag: &Tag<'a>, mut visit: impl FnMut(&'a str, &'a str) -> Result<()>) -> Result<()> {
        for attribute in Attributes::new(tag.content, tag.qualified_name.len()).with_checks(false) {
            let attribute = attribute.map_err(|error| self.malformed(tag.offset, error))?;
            if let Cow::Borrowed(value) = attribute.value {
                visit(attribute.key.0, value)?;
            }
        }
        Ok(())
    }

    /// Tags must be located in their order.
    pub fn position(&mut self, tag: &Tag<'a>) -> Position {
        let (earlier, between) = self.way_to(tag);
        self.located = (tag.offset, earlier.after(between));
        self.located.1
    }

    /// The place of the tag that was located last, and the text from there to this one.
    #[inline]
    pub fn way_to(&self, tag: &Tag<'a>) -> (Position, &'a [u8]) {
        (self.located.1, &self.text.as_bytes()[self.located.0..tag.offset])
    }

    pub fn error_at(&self, tag: &Tag<'a>, cause: impl Display) -> ReadError {
        self.error(tag.offset, cause)
    }

    /// The whole document.
    pub fn source(&self) -> &'a str {
        self.text
    }

    /// Where the cursor stands in the text.
    pub fn offset(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// Text that nobody reads is half of all events, and is cheaper to step over than to report.
    fn skip_text(&mut self) -> usize {
        let rest = self.reader.get_ref();
        let length = memchr::memchr(b'<', rest).unwrap_or(rest.len());
        self.reader.stream().consume(length);
        self.offset()
    }

    #[inline(always)]
    fn event(&mut self) -> Result<Event<'a>> {
        self.reader.read_event().map_err(|error| self.syntax_error(error))
    }

    #[inline(always)]
    fn enter(&mut self, start: &BytesStart, offset: usize, is_empty: bool) -> Result<Tag<'a>> {
        self.bind(start, self.tag(start, offset, is_empty)?)
    }

    #[inline(always)]
    fn tag(&self, start: &BytesStart, offset: usize, is_empty: bool) -> Result<Tag<'a>> {
        if self.depth >= self.deepest {
            return Err(self.too_deep(offset));
        }
        if start.starts_with('<') {
            return Err(self.stray_bracket(offset));
        }
        let content = &self.text[offset + 1..][..start.len()];
        let qualified_name = &content[..start.name().0.len()];
        Ok(Tag { name: split_name(qualified_name).1, qualified_name, content, is_empty, offset })
    }

    #[inline(always)]
    fn bind(&mut self, start: &BytesStart, tag: Tag<'a>) -> Result<Tag<'a>> {
        self.depth += 1;
        if let Some(namespaces) = &mut self.namespaces {
            namespaces.push(start).map_err(|error| self.malformed(tag.offset, error))?;
        }
        Ok(tag)
    }

    #[inline]
    fn leave(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.namespaces.iter_mut().for_each(NamespaceResolver::pop);
    }

    pub fn unescape(&self, raw: &'a str, offset: usize) -> Result<Text<'a>> {
        unescape(raw).map_err(|error| match error {
            EscapeError::UnrecognizedEntity(_, name) => {
                self.error(offset, format_args!("the entity &{name}; is not expanded; write its text instead"))
            }
            _ => self.malformed(offset, error),
        })
    }

    #[cold]
    fn syntax_error(&self, error: Error) -> ReadError {
        let offset = self.reader.error_position() as usize;
        match error {
            Error::Syntax(SyntaxError::InvalidBangMarkup) => self.malformed(offset, error),
            Error::Syntax(unclosed) => {
                self.error(offset, format_args!("the file is cut short, or lacks a bracket or quote: {unclosed}"))
            }
            Error::IllFormed(IllFormedError::MismatchedEndTag { expected, found }) => {
                let [expected, found] = [expected, found].map(|name| name.chars().take(60).collect::<String>());
                self.malformed(offset, format_args!("</{found}> stands where </{expected}> should"))
            }
            Error::IllFormed(error) => self.malformed(offset, error),
            _ => self.malformed(offset, error),
        }
    }

    pub fn doubled(&self, tag: &Tag<'a>, attribute: &str) -> ReadError {
        self.malformed(tag.offset, format_args!("two attributes `{attribute}`"))
    }

    fn stray_bracket(&self, offset: usize) -> ReadError {
        self.malformed(offset, "a stray `<`")
    }

    fn cut_short(&self, open: &Tag<'a>) -> ReadError {
        self.error(self.text.len(), format_args!("the file is cut short: <{}> is never closed", open.qualified_name))
    }

    fn too_deep(&self, offset: usize) -> ReadError {
        let limit = self.deepest;
        self.error(offset, format_args!("elements nest deeper than the limit of {limit}; raise it with --max-nesting"))
    }

    fn malformed(&self, offset: usize, cause: impl Display) -> ReadError {
        self.error(offset, format_args!("not well-formed XML: {cause}"))
    }

    #[cold]
    fn error(&self, offset: usize, cause: impl Display) -> ReadError {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        ReadError { position: Position::START.after(before), cause: cause.to_string() }
    }
}

/// How much white space `bytes` begin with. Taking eight at once spares a misprediction for each tag.
#[inline]
fn indent(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    for (at, word) in bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).enumerate() {
        // The sum sets the top bit of a byte above a space. Only such a one can carry into the next.
        let visible = (word | word.wrapping_add(0x5f * EACH)) & (0x80 * EACH);
        if visible != 0 {
            return 8 * at + visible.trailing_zeros() as usize / 8;
        }
    }
    bytes.len() - bytes.trim_ascii_start().len()
}

fn trim(text: Text<'_>) -> Text<'_> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim_ascii()),
        Cow::Owned(text) => Cow::Owned(text.trim_ascii().to_owned()),
    }
}

/// The prefix of a name or a reference, and the rest.
#[inline]
pub fn split_name(name: &str) -> (&str, &str) {
    // Names are too short for a quicker search to pay.
    name.bytes().position(|byte| byte == b':').map_or(("", name), |colon| (&name[..colon], &name[colon + 1..]))
}

pub fn local_part(name: &str) -> &str {
    split_name(name).1
}

/// Looks up a reference, which may carry a prefix.
pub fn look_up<'m, V>(by_id: &'m FxHashMap<&str, V>, reference: &str) -> Option<&'m V> {
    by_id.get(reference).or_else(|| by_id.get(local_part(reference)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_indent_ends_at_the_first_visible_byte() {
        for (length, visible) in (0..20).flat_map(|length| (b'!'..=u8::MAX).map(move |visible| (length, visible))) {
            for after in [&b""[..], b"\xff \xff      <"] {
                let spaces = b" \r\n\t".iter().cycle().take(length);
                let bytes: Vec<u8> = spaces.chain(&[visible]).chain(after).copied().collect();
                assert_eq!(super::indent(&bytes), length, "{bytes:?}");
            }
        }
    }
}
