//! What only a log can tell: the data of events, and the time between them.

use super::mistake::{Source, Span};
use super::selector::Name;
use crate::read::{Number, WrittenTime};
use std::cmp::Ordering;
use std::sync::Arc;

/// An attribute of events or, after `case:`, of cases.
#[derive(Clone, Debug)]
pub struct Field {
    pub text: String,
    pub key: String,
    pub of_case: bool,
    pub source: Arc<Source>,
    pub span: Span,
}

impl Field {
    /// What names of one attribute have in common, and whether this one is marked as that of a case.
    pub fn key_of(name: &str) -> (String, bool) {
        let name = name.trim().to_lowercase();
        let own = ["case:", "case.", "(case)"].iter().find_map(|prefix| name.strip_prefix(prefix));
        (own.unwrap_or(&name).chars().filter(|c| c.is_alphanumeric()).collect(), own.is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub is: Ordering,
    pub is_negated: bool,
}

impl Relation {
    pub const EQUAL: Self = Self { is: Ordering::Equal, is_negated: false };

    pub fn admits(self, found: Ordering) -> bool {
        (found == self.is) != self.is_negated
    }
}

#[derive(Clone, Debug)]
pub enum Constant {
    Number(Number),
    Time(WrittenTime),
    Name(Name),
}

#[derive(Clone, Debug)]
pub enum Value {
    /// With its text, unquoted.
    Constant(Constant, String),
    Field(Field),
}

/// It is false for an event that lacks the field.
#[derive(Debug)]
pub struct Comparison {
    pub field: Field,
    pub relation: Relation,
    pub value: Value,
}

impl Comparison {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        [&self.field].into_iter().chain(if let Value::Field(other) = &self.value { Some(other) } else { None })
    }
}

#[derive(Clone, Debug)]
pub enum Condition {
    Compare(Arc<Comparison>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub fn comparisons(&self) -> Vec<&Arc<Comparison>> {
        match self {
            Self::Compare(comparison) => vec![comparison],
            Self::Not(inner) => inner.comparisons(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::comparisons).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Duration {
    pub text: String,
    pub microseconds: i64,
    /// A bare number is for a log whose times are bare numbers. Each unit then counts as a second.
    pub has_unit: bool,
    pub source: Arc<Source>,
}

/// What a statement asks of its two events, beyond their order.
#[derive(Clone, Debug, Default)]
pub struct Pairing {
    pub within: Option<Duration>,
    pub same: Vec<Field>,
    pub different: Vec<Field>,
}

impl Pairing {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.same.iter().chain(&self.different)
    }

    pub fn is_empty(&self) -> bool {
        self.within.is_none() && self.fields().next().is_none()
    }

    /// As it is written, with a space before each part.
    pub fn in_words(&self) -> String {
        let within = self.within.iter().map(|duration| format!(" within {}", duration.text));
        let same = self.same.iter().map(|field| format!(" same {}", field.text));
        within.chain(same).chain(self.different.iter().map(|field| format!(" different {}", field.text))).collect()
    }
}
