//! XES. The text is cut after whole traces, and each piece is read as a log of its own, in parallel.

use super::builder::Builder;
use super::input::{Input, after, as_text, failure, more, too_long};
use super::layout::{Layout, Role, Row};
use super::{LogOptions, LogReader};
use crate::language::data::Field;
use crate::log::events::{LogError, Result};
use crate::read::xml::{self, Tag, Text, Xml};
use crate::read::{DecimalMark, ReadError};
use memchr::memmem;
use rayon::prelude::*;
use std::borrow::Cow;

const PIECE: usize = 1 << 19;
/// What can hide a `</trace>`.
const HIDING: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];

/// A document with some of the traces.
struct Piece {
    bytes: Vec<u8>,
    line: u32,
}

struct Cutter<'a> {
    input: Input<'a>,
    /// None once all has been handed out.
    next: Option<Piece>,
    /// The qualified name of the root.
    root: Option<String>,
    options: &'a LogOptions,
}

/// Just after the last `</trace>` in `bytes`.
fn last_cut(bytes: &[u8]) -> Option<usize> {
    let is_end_tag = |&at: &usize| {
        let tag = &bytes[memchr::memrchr(b'<', &bytes[..at]).unwrap_or(0)..at];
        tag == b"</" || tag.starts_with(b"</") && tag.ends_with(b":") && !tag.contains(&b'>')
    };
    let before = &bytes[..memmem::rfind_iter(bytes, "trace>").find(is_end_tag)? + "trace>".len()];
    let mut hidden_until = 0;
    for at in memchr::memchr2_iter(b'!', b'?', before).filter(|&at| before[..at].ends_with(b"<")) {
        let hiding =
            HIDING.iter().find(|(opening, _)| at > hidden_until && before[at - 1..].starts_with(opening.as_bytes()));
        if let Some((_, closing)) = hiding {
            hidden_until = at + memmem::find(&before[at..], closing.as_bytes())?;
        }
    }
    Some(before.len())
}

impl Cutter<'_> {
    fn next(&mut self) -> Result<Option<Piece>> {
        let Some(mut piece) = self.next.take() else { return Ok(None) };
        let mut wanted = PIECE;
        let cut = loop {
            piece.bytes.reserve(wanted.saturating_sub(piece.bytes.len()) + PIECE / 8);
            while piece.bytes.len() < wanted {
                if !more(&mut self.input, &mut piece.bytes)
                    .map_err(|error| failure(&error, after(piece.line, &piece.bytes)))?
                {
                    return Ok(Some(piece));
                }
            }
            if let Some(cut) = last_cut(&piece.bytes) {
                break cut;
            }
            let last_tag = memchr::memrchr(b'<', &piece.bytes).unwrap_or(0);
            if piece.bytes.len() - last_tag > self.options.longest {
                return Err(too_long(after(piece.line, &piece.bytes[..last_tag]), self.options.longest));
            }
            wanted = piece.bytes.len() * 2;
        };
        let root = match &self.root {
            Some(root) => root,
            None => {
                let opened = Xml::open(as_text(&piece.bytes[..cut], 1)?, &self.options.limits).map_err(located(1))?;
                self.root.insert(opened.1.qualified_name.to_owned())
            }
        };
        let bytes = [b"<", root.as_bytes(), b">", &piece.bytes[cut..]].concat();
        self.next = Some(Piece { bytes, line: after(piece.line, &piece.bytes[..cut]) });
        piece.bytes.splice(cut.., format!("</{root}>").into_bytes());
        Ok(Some(piece))
    }
}

fn located(first_line: u32) -> impl Fn(ReadError) -> LogError {
    move |error| LogError::at(first_line.saturating_add(error.position.line - 1), error.cause)
}

/// The key and value of a short attribute that is written just as nearly all tools do, and its length.
#[inline]
fn usual_attribute(text: &str) -> Option<((&str, &str), usize)> {
    let end = |text: &str| memchr::memchr3(b'"', b'&', b'<', &text.as_bytes()[..text.len().min(1024)]);
    let kinds = ["<string key=\"", "<date key=\"", "<boolean key=\"", "<int key=\"", "<float key=\""];
    let rest = kinds.iter().find_map(|kind| text.strip_prefix(kind))?;
    let (key, rest) = rest.split_at(end(rest)?);
    let rest = rest.strip_prefix("\" value=\"")?;
    let (value, rest) = rest.split_at(end(rest)?);
    let rest = rest.strip_prefix("\"/>").or_else(|| rest.strip_prefix("\" />"))?;
    Some(((key, value), text.len() - rest.len()))
}

struct Parser<'a> {
    xml: Xml<'a>,
    builder: Builder,
    first_line: u32,
    longest: usize,
}

impl<'a> Parser<'a> {
    fn child(&mut self, parent: &Tag<'a>) -> Result<Option<Tag<'a>>> {
        self.xml.child(parent).map_err(located(self.first_line))
    }

    fn line(&mut self, tag: &Tag<'a>) -> u32 {
        self.first_line.saturating_add(self.xml.position(tag).line - 1)
    }

    fn log(&mut self, root: &Tag<'a>) -> Result<()> {
        if root.name != "log" {
            return Err(LogError::at(
                self.line(root),
                format!("this is not XES: its root is <{}>, not <log>", root.name),
            ));
        }
        while let Some(tag) = self.child(root)? {
            match tag.name {
                "trace" => self.trace(&tag)?,
                "event" | "events" => {
                    return Err(LogError::at(self.line(&tag), "this event is in no trace, so it has no case"));
                }
                _ => self.xml.skip(&tag).map_err(located(self.first_line))?,
            }
        }
        Ok(())
    }

    fn trace(&mut self, trace: &Tag<'a>) -> Result<()> {
        let (case, mut own) = (self.builder.new_case(), Row::new());
        while let Some(tag) = self.child(trace)? {
            if tag.name != "event" {
                self.attribute(&tag, true, &mut own)?;
                continue;
            }
            let (line, mut row) = (self.line(&tag), Row::new());
            loop {
                if let Some((key, value)) = self.xml.known_leaf(&tag, usual_attribute) {
                    self.builder
                        .layout
                        .uses(key)
                        .iter()
                        .for_each(|&purpose| row.put(purpose, value.trim_ascii().into()));
                } else if let Some(attribute) = self.child(&tag)? {
                    self.attribute(&attribute, false, &mut row)?;
                } else {
                    break;
                }
            }
            self.builder.event(case, &row, line)?;
        }
        self.builder.data(case, None, &own);
        self.builder.log.cases[case as usize].name = self.builder.log.texts.intern(own.get(Role::Case));
        Ok(())
    }

    /// Those nested in it describe it, not the event.
    fn attribute(&mut self, tag: &Tag<'a>, of_case: bool, row: &mut Row<Text<'a>>) -> Result<()> {
        if tag.content.len() > self.longest {
            return Err(too_long(self.line(tag), self.longest));
        }
        self.take(tag, of_case, row).and_then(|()| self.xml.skip(tag)).map_err(located(self.first_line))
    }

    fn take(&mut self, tag: &Tag<'a>, of_case: bool, row: &mut Row<Text<'a>>) -> xml::Result<()> {
        let [Some(key), value] = self.xml.attributes(tag, ["key", "value"])? else {
            return Err(self.xml.error_at(tag, format_args!("this <{}> has no key", tag.name)));
        };
        let key = if of_case { Cow::Owned(format!("case:{key}")) } else { key };
        self.builder
            .layout
            .uses(&key)
            .iter()
            .copied()
            .for_each(|purpose| row.put(purpose, value.clone().unwrap_or_default()));
        Ok(())
    }
}

fn parse(piece: &Piece, layout: &Layout, options: &LogOptions, fields: &[Field]) -> Result<Builder> {
    let (xml, root) =
        Xml::open_plain(as_text(&piece.bytes, piece.line)?, &options.limits).map_err(located(piece.line))?;
    let mut parser =
        Parser { xml, builder: Builder::new(options, fields), first_line: piece.line, longest: options.longest };
    parser.builder.layout = layout.clone();
    parser.log(&root)?;
    parser.xml.close().map_err(located(piece.line))?;
    parser.builder.settle_times().map(|()| parser.builder)
}

impl LogReader {
    pub(super) fn read_xes(&self, input: Input) -> Result<()> {
        let (options, fields) = (&self.options, &self.fields[..]);
        if options.given(Role::Case).is_some_and(|case| !case.to_lowercase().starts_with("case:")) {
            return Err(LogError::whole(
                "in XES each trace is a case; --case can only name one of its attributes, as in case:number",
            ));
        }
        let standard = ["case:concept:name", "concept:name", "time:timestamp", "org:resource", "lifecycle:transition"];
        let given = [Role::Case, Role::Activity, Role::Time].into_iter().filter_map(|role| options.given(role));
        self.lay_out(&given.chain(standard).collect::<Vec<_>>()).map_err(LogError::whole)?;
        let builder = &mut self.reading.borrow_mut().builder;
        builder.log.decimal_mark.get_or_insert(DecimalMark::Point);
        builder.layout.keep_roles();
        let (layout, next) = (&builder.layout.clone(), Some(Piece { bytes: Vec::new(), line: 1 }));
        let mut cutter = Cutter { input, next, root: None, options };
        let mut cut =
            || (0..4 * rayon::current_num_threads()).map_while(|_| cutter.next().transpose()).collect::<Vec<_>>();
        let mut pieces = cut();
        while !pieces.is_empty() {
            let (ready, mut parts) = (std::mem::take(&mut pieces), Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    parts = ready.into_par_iter().map(|piece| parse(&piece?, layout, options, fields)).collect()
                });
                pieces = cut();
            });
            parts.into_iter().try_for_each(|part: Result<Builder>| builder.append(part?))?;
        }
        Ok(())
    }
}
