//! Event logs: reading them, checking them against the rules that check models, and discovering a model.

mod calculus;
mod check;
mod deviation;
mod discover;
mod events;
mod read;
mod selection;
mod texts;
mod values;

pub use check::{Checking, Counts, LogChecker, Remark, RuleResult, WholeModel};
pub use deviation::{CaseVerdict, Deviation, DeviationKind, Fact, Origin, Reasoning};
pub use discover::{Discovered, Discovery, Example, Learning, Quality};
pub(crate) use events::Slot;
pub use events::{CaseId, EventId, Log, LogError, Scale, Time};
pub use read::{LogFormat, LogOptions, LogReader, TimeFormat};
pub(crate) use read::{Record, instant, is_cancelled, records_of};
