//! Numbers as people and spreadsheets write them.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Keys and account numbers have more digits than a float keeps.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub value: f64,
    whole: Option<i128>,
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self { value, whole: None }
    }
}

impl Number {
    /// With its digits grouped in any usual way, and perhaps a sign of currency.
    pub fn parse(text: &str, mark: DecimalMark) -> Option<Self> {
        let (decimal, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
        if !text.contains(group)
            && let Some(number) = Self::plain(text)
        {
            return Some(number);
        }
        fn bare(text: &str) -> &str {
            text.trim_matches(|c: char| c.is_whitespace() || "€$£¥".contains(c))
        }
        let (sign, text) = match bare(text) {
            text if text.starts_with('(') => ("-", text[1..].strip_suffix(')')?),
            text => {
                text.strip_prefix(['-', '\u{2212}']).or(text.strip_suffix('-')).map_or(("", text), |rest| ("-", rest))
            }
        };
        let (whole, fraction) =
            bare(text).split_once(decimal).map_or((bare(text), None), |(whole, it)| (whole, Some(it)));
        let groups: Vec<&str> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        // In India, the groups before the last have two digits.
        let is_grouped = match &groups[..] {
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && last.len() == 3
                    && middle.iter().all(|it| matches!(it.len(), 2 | 3))
            }
            _ => true,
        };
        let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
        Self::plain(&format!("{sign}{}{fraction}", groups.concat())).filter(|_| is_grouped)
    }

    /// As a program writes it.
    pub fn plain(text: &str) -> Option<Self> {
        let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
        Some(Self { value, whole: (value.abs() > 1e15).then(|| text.parse().ok()).flatten() })
    }

    pub fn compare(self, other: Self) -> Ordering {
        match (self.whole, other.whole) {
            (Some(one), Some(other)) => one.cmp(&other),
            _ => self.value.partial_cmp(&other.value).unwrap_or(Ordering::Equal),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::*;
    use super::*;

    #[test]
    fn a_spelling_has_a_value_only_under_the_marks_that_fit_it() {
        for (text, values) in [
            ("1500", [Some(1500.0), Some(1500.0)]),
            ("1,500", [Some(1500.0), Some(1.5)]),
            ("0.500", [Some(0.5), None]),
            ("9,6", [None, Some(9.6)]),
            ("-$1,234.50", [Some(-1234.5), None]),
            ("1.234,5 €", [None, Some(1234.5)]),
            ("(1 234)", [Some(-1234.0), Some(-1234.0)]),
            ("12abc", [None, None]),
            ("inf", [None, None]),
        ] {
            assert_eq!([Point, Comma].map(|mark| Number::parse(text, mark).map(|it| it.value)), values, "{text}");
        }
    }
}
