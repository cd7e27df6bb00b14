//! Lengths of time, in microseconds.

use super::{Model, NodeId};
use jiff::{SignedDuration, Span, SpanRelativeTo};

const DAY: i64 = 24 * 60 * 60 * 1_000_000;

/// Such as `90s`, `1 hour` or `PT1H`. Months and years have no fixed length.
pub fn length_of(text: &str) -> Option<i64> {
    let duration = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    i64::try_from(duration.as_micros()).ok()
}

pub fn length_in_words(length: i64) -> String {
    let (days, rest) = (length / DAY, SignedDuration::from_micros(length % DAY));
    match (days, rest.is_zero()) {
        (0, _) => format!("{rest:#}"),
        (_, true) => format!("{days}d"),
        _ => format!("{days}d {rest:#}"),
    }
}

impl Model {
    /// How long a timer runs, if that is fixed. A cycle has it last, as in `R3/PT10M`.
    pub(crate) fn duration(&self, timer: NodeId) -> Option<i64> {
        let written = self.attribute(timer, "timeDuration").or_else(|| self.attribute(timer, "timeCycle"))?;
        length_of(written.rsplit('/').next()?).map(|length| length.max(0))
    }
}
