//! Lengths of time, in microseconds.

use super::{Model, NodeId};
use jiff::{SignedDuration, Span, SpanRelativeTo};

const DAY: i64 = 24 * 60 * 60 * 1_000_000;

/// Such as `90s`, `1 hour` or `PT1H`. Months and years have no fixed length.
pub fn length_of(text: &str) -> Option<i64> {
    micros(text.parse().ok()?)
}

fn micros(span: Span) -> Option<i64> {
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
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
    /// A cycle has it last, as in `R3/PT10M`.
    fn written_length(&self, timer: NodeId) -> Option<&str> {
        self.attribute(timer, "timeDuration").or_else(|| self.attribute(timer, "timeCycle"))?.rsplit('/').next()
    }

    /// How long a timer runs, if that is fixed.
    pub(crate) fn duration(&self, timer: NodeId) -> Option<i64> {
        self.least_and_most(timer).filter(|[least, most]| least == most).map(|[_, most]| most)
    }

    /// Bounds on that, which differ for months and years. None if it is computed, or a date.
    pub(crate) fn least_and_most(&self, timer: NodeId) -> Option<[i64; 2]> {
        let span = self.written_length(timer)?.parse::<Span>().ok()?;
        let rest = micros(span.years(0).months(0))?;
        let with = |[year, month]: [i64; 2]| {
            let days = year * i64::from(span.get_years()) + month * i64::from(span.get_months());
            rest.saturating_add(days.saturating_mul(DAY)).max(0)
        };
        Some([[365, 28], [366, 31]].map(with))
    }
}
