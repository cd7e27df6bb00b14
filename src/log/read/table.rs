//! CSV as people save it. The header is the first line that names an activity, a case and a time.

use super::LogReader;
use super::input::{Input, as_text, failure, too_long};
use super::layout::{Role, Row, Use};
use crate::log::events::{LogError, Result, quoted};
use crate::read::{DecimalMark, WrittenTime};
use csv::{ByteRecord, ReaderBuilder, Terminator};
use std::io::{self, BufRead, Read};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Lines with text that may stand above the header.
const MOST_TITLES: usize = 50;
/// A last row, which a quote that is never closed would swallow.
const CLOSING: u8 = 1;

struct Header {
    names: Vec<String>,
    separator: u8,
    terminator: u8,
    line: u32,
}

/// Ends the last line, adds the [`CLOSING`] row, and bounds the length of a row.
struct Rows<'a> {
    input: Input<'a>,
    terminator: u8,
    last: u8,
    rest: Option<io::Cursor<Vec<u8>>>,
    since_row: usize,
    longest: usize,
}

impl Read for Rows<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(rest) = &mut self.rest {
            return rest.read(buffer);
        } else if self.since_row > self.longest {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let length = self.input.read(buffer)?;
        self.since_row += length;
        let Some(&last) = buffer[..length].last() else {
            let ending = [self.terminator, CLOSING, self.terminator];
            return self
                .rest
                .insert(io::Cursor::new(ending[usize::from(self.last == self.terminator)..].to_vec()))
                .read(buffer);
        };
        self.last = last;
        Ok(length)
    }
}

fn builder(separator: u8, terminator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).terminator(Terminator::Any(terminator));
    builder
}

/// With a space after each separator, quotes are left in the field.
fn bare(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inner @ .., b'"'] if field[0] == b' ' => inner.trim_ascii(),
        trimmed => trimmed,
    }
}

/// The next line, and the byte that ends lines in this file.
fn next_line(input: &mut Input, longest: usize) -> io::Result<Option<(Vec<u8>, u8)>> {
    let mut line = Vec::new();
    while let Some(&byte) = input.fill_buf()?.first() {
        input.consume(1);
        match byte {
            b'\r' if input.fill_buf()?.first() == Some(&b'\n') => {}
            b'\r' | b'\n' => return Ok(Some((line, byte))),
            _ if line.len() >= longest => return Err(io::ErrorKind::FileTooLarge.into()),
            _ => line.push(byte),
        }
    }
    Ok((!line.is_empty()).then_some((line, b'\n')))
}

impl LogReader {
    fn header(&self, input: &mut Input) -> Result<Header> {
        let (mut likeliest, mut titles) = (None, Vec::<(u32, Vec<u8>)>::new());
        for line in 1.. {
            let next = next_line(input, self.options.longest).map_err(|error| self.read_failure(&error, line))?;
            let Some((text, terminator)) = next.filter(|_| titles.len() <= MOST_TITLES) else { break };
            for separator in SEPARATORS {
                let record = builder(separator, terminator).from_reader(&text[..]).into_byte_records().flatten().next();
                let names: Vec<String> =
                    record.iter().flatten().map(|name| String::from_utf8_lossy(bare(name)).into()).collect();
                let width = names.iter().filter(|name| !name.is_empty()).count();
                let laid_out = match &self.tap {
                    Some(_) if width < 3 => Err("this line has too few columns for a header".to_owned()),
                    Some(_) => Ok(()),
                    None => self.lay_out(&names.iter().map(|name| &**name).collect::<Vec<_>>()),
                };
                match laid_out {
                    Ok(()) => {
                        // A title that a spreadsheet has padded has no more than two fields.
                        let is_filled = |text: &[u8]| {
                            text.split(|&byte| byte == separator).filter(|it| !bare(it).is_empty()).count() > 2
                        };
                        return match titles
                            .iter()
                            .find(|(_, text)| is_filled(text) && holds_rows(text, separator, names.len()))
                        {
                            Some((above, _)) => Err(LogError::at(
                                *above,
                                format!("this row stands above the header, which is in line {line}"),
                            )),
                            None => Ok(Header { names, separator, terminator, line }),
                        };
                    }
                    Err(cause) if width > likeliest.as_ref().map_or(0, |(widest, _)| *widest) => {
                        likeliest = Some((width, LogError::at(line, cause)));
                    }
                    Err(_) => {}
                }
            }
            titles.extend(text.iter().any(u8::is_ascii_alphanumeric).then(|| (line, [&text[..], b"\n"].concat())));
        }
        Err(match likeliest {
            Some((1, _)) => LogError::whole(
                "this is not XES, JSON or a table; for a log in text, give patterns under [log] in bpmnq.toml",
            ),
            Some((_, error)) => error,
            None => LogError::whole("the file is empty"),
        })
    }

    fn read_failure(&self, error: &io::Error, line: u32) -> LogError {
        if error.kind() == io::ErrorKind::FileTooLarge {
            too_long(line, self.options.longest)
        } else {
            failure(error, line)
        }
    }

    /// Each column that is needed, with what for.
    fn uses(&self, header: &Header) -> Result<Vec<(usize, Use)>> {
        let (builder, mut all) = (&mut self.reading.borrow_mut().builder, Vec::<(usize, Use)>::new());
        for (column, name) in header.names.iter().enumerate() {
            for &purpose in builder.layout.uses(name) {
                if let Some((other, _)) = all.iter().find(|(_, known)| *known == purpose) {
                    let [one, other] = [&header.names[*other], name].map(|name| quoted(name));
                    return Err(LogError::at(
                        header.line,
                        format!("the columns {one} and {other} have one name; rename one of them"),
                    ));
                }
                all.push((column, purpose));
            }
        }
        if header.separator == b',' {
            builder.log.decimal_mark.get_or_insert(DecimalMark::Point);
        }
        builder.layout.unseen().map_or(Ok(all), |cause| Err(LogError::at(header.line, cause)))
    }

    pub(super) fn read_table(&self, mut input: Input) -> Result<()> {
        let header = self.header(&mut input)?;
        let uses = if self.tap.is_some() { Vec::new() } else { self.uses(&header)? };
        let (terminator, longest) = (header.terminator, self.options.longest);
        let case = self.tap.as_ref().and_then(|tap| tap.borrow_mut().place_among(header.names.iter().map(|it| &**it)));
        let width = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let rows = Rows { input, terminator, last: terminator, rest: None, since_row: 0, longest };
        let mut reader = builder(header.separator, terminator).buffer_capacity(1 << 16).from_reader(rows);
        let (mut record, mut previous, mut end) = (ByteRecord::new(), ByteRecord::new(), header.line);
        loop {
            let has_more = reader.read_byte_record(&mut record).map_err(|error| match error.kind() {
                csv::ErrorKind::Io(error) => self.read_failure(error, end + 1),
                _ => LogError::at(end + 1, error.to_string()),
            })?;
            reader.get_mut().since_row = 0;
            if !has_more || record.as_slice() == [CLOSING] && reader.get_ref().rest.is_some() {
                return Ok(());
            }
            let before = end;
            end = header
                .line
                .saturating_add(reader.position().line().try_into().unwrap_or(u32::MAX) - 1)
                .max(end.saturating_add(1));
            let breaks = if end - before > 1 { memchr::memchr_iter(b'\n', record.as_slice()).count() } else { 0 };
            let line = end.saturating_sub(breaks as u32);
            if record.as_slice().ends_with(&[CLOSING, terminator]) {
                return Err(LogError::at(line + 1, "a quote is never closed here, or the file is cut short"));
            }
            if breaks > 0 && record.iter().any(|field| holds_rows(field, header.separator, header.names.len())) {
                return Err(LogError::at(line, "a quote here is not closed in its row, and swallows the next"));
            }
            let is_name = |(field, name): (&[u8], &String)| bare(field) == name.as_bytes();
            if record.as_slice().trim_ascii().is_empty() || record.iter().zip(&header.names).all(is_name) {
                continue;
            }
            // Only in a file that ends with no line break can the last row be a part of one.
            let may_be_cut = reader.get_ref().rest.is_some() && reader.get_ref().last != terminator;
            if record.len() < width || (header.names.len()..record.len()).any(|at| !bare(&record[at]).is_empty()) {
                let advice = match (record.len() > width, may_be_cut) {
                    (true, _) => "; a field with a separator in it goes in quotes",
                    (false, true) => "; the file is cut short",
                    (false, false) => "",
                };
                return Err(LogError::at(
                    line,
                    format!("the header has {width} fields, but this row has {}{advice}", record.len()),
                ));
            }
            if may_be_cut
                && uses.contains(&(width - 1, Use::Role(Role::Time)))
                && is_coarser(&record[width - 1], previous.get(width - 1))
            {
                return Err(LogError::at(line, "this time is shorter than the one before; the file is cut short"));
            }
            if let Some(mut tap) = self.tap.as_ref().map(|tap| tap.borrow_mut()) {
                if tap.wants(case.map(|case| as_text(bare(&record[case]), line)).transpose()?) {
                    // The space around an engine's string is part of it, unless the whole row is padded.
                    let is_padded = record.iter().filter(|field| bare(field) != *field).nth(1).is_some();
                    let values = record.iter().zip(&header.names).map(|(field, name)| {
                        let is_whole = !is_padded && name.trim_end_matches('_').eq_ignore_ascii_case("text");
                        as_text(if is_whole { field } else { bare(field) }, line).map(Into::into)
                    });
                    let values = values.collect::<Result<Vec<serde_json::Value>>>()?;
                    tap.keep(line, header.names.iter().map(|name| &**name).zip(values));
                }
                continue;
            }
            let mut row = Row::new();
            for &(column, purpose) in &uses {
                row.put(purpose, as_text(bare(record.get(column).unwrap_or_default()), line)?);
            }
            self.reading.borrow_mut().builder.record(&row, line)?;
            drop(row);
            std::mem::swap(&mut record, &mut previous);
        }
    }
}

/// Whether some lines have all the separators of as many rows, and a time.
fn holds_rows(text: &[u8], separator: u8, width: usize) -> bool {
    let [breaks, separators] = [b'\n', separator].map(|byte| memchr::memchr_iter(byte, text).count());
    let is_time = |field: &[u8]| {
        std::str::from_utf8(bare(field)).is_ok_and(|it| WrittenTime::parse(it).is_some() || it.parse::<u64>().is_ok())
    };
    breaks > 0
        && separators == breaks * (width - 1)
        && text.split(|&byte| byte == separator || byte == b'\n').any(is_time)
}

/// Whether `time` lacks the clock or the offset that `other` has, or else parts of either.
fn is_coarser(time: &[u8], other: Option<&[u8]>) -> bool {
    let detail = |text: &[u8]| {
        let parsed = WrittenTime::parse(&String::from_utf8_lossy(text));
        let colons = text.iter().filter(|&&byte| byte == b':').count();
        parsed.map(|it| (it.clock.is_some(), it.offset.is_some(), if it.offset.is_some() { 0 } else { colons }))
    };
    detail(time).zip(other.and_then(detail)).is_some_and(|(time, other)| time < other)
}
