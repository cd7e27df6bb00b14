//! What a path is made of, as the process sees it. Times are in microseconds.

use crate::model::length_in_words;
use std::fmt;

/// The most of a delay whose length is computed.
pub const ENDLESS: i64 = i64::MAX;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Send(Box<str>),
    /// The reply to an operation of the service, or its call of one of the process's own.
    Receive {
        operation: Box<str>,
        is_reply: bool,
        value: Option<String>,
        within: Vec<Deadline>,
    },
    Delay {
        least: i64,
        most: i64,
    },
    /// The service has not called this operation by now. If it has, the process goes another way.
    Silence(Box<str>),
}

impl Step {
    pub(super) fn receive(operation: Box<str>, is_reply: bool) -> Self {
        Self::Receive { operation, is_reply, value: None, within: Vec::new() }
    }

    pub(super) fn is_answer(&self) -> bool {
        matches!(self, Self::Receive { .. })
    }

    pub(super) fn is_message(&self) -> bool {
        matches!(self, Self::Send(_) | Self::Receive { .. })
    }

    pub(super) fn deadlines(&self) -> &[Deadline] {
        if let Self::Receive { within, .. } = self { within } else { &[] }
    }
}

/// The least and the most of all delays among `steps`.
pub fn delays<'s>(steps: impl IntoIterator<Item = &'s Step>) -> [i64; 2] {
    steps.into_iter().fold([0; 2], |[shortest, longest]: [i64; 2], step| match *step {
        Step::Delay { least, most } => [shortest.saturating_add(least), longest.saturating_add(most)],
        _ => [shortest, longest],
    })
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Send(operation) => write!(f, "send {operation}"),
            Self::Receive { operation, is_reply, value, within } => {
                write!(f, "receive {operation}{}", if *is_reply { "_response" } else { "" })?;
                value.iter().try_for_each(|value| write!(f, " \"{value}\""))?;
                let certain = within.iter().filter(|it| it.is_certain);
                let shown = certain.chain(within.iter().find(|it| !it.is_certain));
                shown.enumerate().try_for_each(|(at, it)| write!(f, "{} {it}", if at == 0 { "" } else { " and" }))
            }
            Self::Delay { least: 0, most: ENDLESS } => write!(f, "after any time"),
            Self::Delay { least, most: ENDLESS } => write!(f, "after at least {}", length_in_words(*least)),
            Self::Delay { least, most } if least == most => write!(f, "after {}", length_in_words(*most)),
            Self::Delay { least: 0, most } => write!(f, "after up to {}", length_in_words(*most)),
            Self::Delay { least, most } => write!(f, "after {} to {}", length_in_words(*least), length_in_words(*most)),
            Self::Silence(operation) => write!(f, "no {operation}"),
        }
    }
}

/// The most that the process waits for an answer and the `earlier` ones before it, all together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    pub length: i64,
    pub earlier: usize,
    /// Otherwise it is the worst case, and a candidate that misses it may be in time all the same.
    pub is_certain: bool,
}

impl Deadline {
    pub(super) fn of(length: i64) -> Self {
        Self { length, earlier: 0, is_certain: true }
    }

    /// What is left of it, at best and at worst, if `earlier` answers and these delays come first.
    pub(super) fn shared(self, earlier: usize, delays: [i64; 2]) -> [Self; 2] {
        delays.map(|delay| Self {
            length: self.length.saturating_sub(delay).max(0),
            earlier,
            is_certain: self.is_certain && delay <= self.length,
        })
    }

    /// Those that no other implies.
    pub(super) fn tightest(mut all: Vec<Self>) -> Vec<Self> {
        let implies = |one: &Self, other: &Self| {
            one != other
                && one.length <= other.length
                && one.earlier >= other.earlier
                && one.is_certain >= other.is_certain
        };
        all.sort_unstable();
        all.dedup();
        all.iter().filter(|own| !all.iter().any(|other| implies(other, own))).copied().collect()
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_certain, length_in_words(self.length), self.earlier) {
            (false, ..) => write!(f, "in time"),
            (true, length, 0) => write!(f, "within {length}"),
            (true, length, 1) => write!(f, "within {length} together with the answer before"),
            (true, length, earlier) => write!(f, "within {length} together with the {earlier} answers before"),
        }
    }
}
