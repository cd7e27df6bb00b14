//! Users' text inside XML.

use std::fmt::{self, Write};

/// Shows text so that it stays text, in an element or in an attribute of XML or HTML.
///
/// The result is ASCII, so it fits a file in any encoding. What XML cannot hold becomes U+FFFD.
pub struct Escaped<'a>(pub &'a str);

impl Escaped<'_> {
    /// For data, whose tabs and carriage returns count.
    pub fn exactly(text: &str) -> String {
        let lines = text.split('\r').map(|line| line.split('\t').map(|it| Escaped(it).to_string()).collect::<Vec<_>>());
        lines.map(|parts| parts.join("&#9;")).collect::<Vec<_>>().join("&#13;")
    }
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_special = |byte: u8| !matches!(byte, b' '..=b'~') || matches!(byte, b'<' | b'>' | b'&' | b'"');
        let mut rest = self.0;
        while let Some(at) = rest.bytes().position(is_special) {
            f.write_str(&rest[..at])?;
            let mut chars = rest[at..].chars();
            match chars.next().unwrap_or_default() {
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                '&' => f.write_str("&amp;")?,
                '"' => f.write_str("&quot;")?,
                '\t' => f.write_char(' ')?,
                '\n' => f.write_str("&#10;")?,
                c if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => f.write_str("&#65533;")?,
                c => write!(f, "&#{};", u32::from(c))?,
            }
            rest = chars.as_str();
        }
        f.write_str(rest)
    }
}
