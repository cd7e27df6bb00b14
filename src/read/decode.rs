//! The bytes of an XML file into text, and edits of that text back into its bytes. quick-xml names
//! the encoding and encoding_rs decodes.

use super::ReadError;
use crate::model::Position;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::Reader;
use quick_xml::encoding::{DetectedEncoding, detect_encoding};
use quick_xml::events::Event;
use std::borrow::Cow;
use std::ops::Range;

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (encoding, body) = encoding_and_body(bytes)?;
    let (text, malformed) = encoding.decode_without_bom_handling(body);
    if malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let name = encoding.name();
        return Err(ReadError {
            position: Position::START.after(before),
            cause: format!("the bytes here are not {name}; save the file as {name}, or declare its encoding"),
        });
    }
    Ok(text)
}

/// The body is what follows the byte order mark.
pub fn encoding_and_body(bytes: &[u8]) -> Result<(&'static Encoding, &[u8]), ReadError> {
    Ok(match detect_encoding(bytes) {
        None | Some(DetectedEncoding::AsciiCompatible) => (declared_encoding(bytes)?, bytes),
        Some(detected) => (detected.encoding(), &bytes[detected.bom_len()..]),
    })
}

fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding, ReadError> {
    // Only a declaration is worth reading ahead, and not a long comment.
    let start = if bytes.trim_ascii_start().starts_with(b"<?") { bytes } else { &[] };
    let Ok(Event::Decl(declaration)) = Reader::from_reader(start).read_event() else {
        return Ok(UTF_8);
    };
    let Some(Ok(name)) = declaration.encoding() else { return Ok(UTF_8) };
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    Encoding::for_label(name.as_bytes()).map(Encoding::output_encoding).ok_or_else(|| ReadError {
        position: Position::START,
        cause: format!("unknown encoding \"{name}\"; save the file as UTF-8"),
    })
}

/// A stretch of the decoded text, and what takes its place.
pub type Edit = (Range<usize>, String);

/// `bytes` with `edits`, which are in order and do not overlap. All else is copied, not encoded again.
pub fn splice(bytes: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (encoding, body) = encoding_and_body(bytes).unwrap_or((UTF_8, bytes));
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut read, mut decoded) = (0, 0);
    let mut locate = |offset: usize| {
        if encoding == UTF_8 {
            return offset;
        }
        while decoded < offset && read < body.len() {
            decoded += decoder.decode_to_utf8(&body[read..=read], &mut [0; 32], false).2;
            read += 1;
        }
        read
    };
    let mut edited = Vec::with_capacity(bytes.len() + edits.iter().map(|(_, text)| text.len()).sum::<usize>());
    edited.extend_from_slice(&bytes[..bytes.len() - body.len()]);
    let mut copied = 0;
    for (stretch, text) in edits {
        edited.extend_from_slice(&body[copied..locate(stretch.start).max(copied)]);
        copied = locate(stretch.end).max(copied);
        if encoding == UTF_16LE || encoding == UTF_16BE {
            edited.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            }));
        } else {
            edited.extend_from_slice(&encoding.encode(text).0);
        }
    }
    edited.extend_from_slice(&body[copied..]);
    edited
}
