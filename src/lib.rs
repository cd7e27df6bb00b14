//! Checks BPMN models against compliance rules in BPMN-Q.
//!
//! ```
//! use bpmnq::{Checker, Limits, Settings, Verdict, parse_rules, read_model};
//!
//! let rules = parse_rules(r#"rule risk { "Check risk" precedes "Open account" }"#)?;
//! let model = read_model(&std::fs::read("repository/paper/account-opening.bpmn")?, &Limits::default())?;
//! let checked = Checker::new(rules, Settings::default()).check(&model);
//!
//! assert_eq!(checked.outcomes[0].verdict, Verdict::Violated);
//! assert!(checked.outcomes[0].findings[0].message.ends_with(r#"when "Football player?" takes "yes""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
// Much of the core is there for the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each module imports only from those below it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
mod batch;

#[cfg(feature = "cli")]
mod store;

#[cfg(feature = "cli")]
mod services;

// For the tests and the fuzzer.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod log;

#[cfg(feature = "cli")]
mod export;

#[cfg(feature = "cli")]
mod simulate;

#[cfg(feature = "plugin")]
mod plugin;

mod render;

mod policy;

mod check;

mod behaviour;

mod language;

mod read;

mod model;

pub use behaviour::{Budget, Cost, Settings, Technique};
pub use check::{Checked, Checker, Finding, Match, Outcome, Searched, Searcher, Standing, Verdict};
pub use language::{Mistake, Mistakes, Query, Rule, Severity};
pub use model::{Callee, Element, Model, Position, Project};
pub use read::{Limits, ReadError, read_model};
pub use render::{Marks, Picture, Svg};
#[cfg(fuzzing)]
#[doc(hidden)]
pub use store::decode_stored;

/// A BPMN file as SVG. For a picture with a counter-example on it, see [`Picture`] and [`Marks`].
///
/// ```
/// let svg = bpmnq::render_svg(&std::fs::read("repository/paper/fulfilment.bpmn")?)?;
/// assert!(svg.contains(r#"data-element-id="Task_send""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn render_svg(bytes: &[u8]) -> Result<String, ReadError> {
    let limits = Limits::default();
    read_model(bytes, &limits)?;
    Ok(Picture::new(bytes.to_vec(), &limits)?.svg(&Marks::default()).to_string())
}

/// The rules in the text of a rule file that uses no other.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, Mistakes> {
    language::load_rules(
        &[language::Source::new("rules", text)],
        &[],
        &mut language::NoFiles,
        Limits::default().nesting,
    )
}

/// The query in `text`.
///
/// ```
/// use bpmnq::{Limits, Searcher, Settings, parse_query, read_model};
///
/// let searcher = Searcher::new(parse_query(r#""Send invoice" -> ?next:task"#)?, Settings::default());
/// let model = read_model(&std::fs::read("repository/paper/fulfilment.bpmn")?, &Limits::default())?;
/// assert_eq!(&*searcher.search(&model).matches[0].bindings[0].label, "Receive money");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse_query(text: &str) -> Result<Query, Mistakes> {
    language::load_query(&[], &language::Source::new("query", text), &mut language::NoFiles, Limits::default().nesting)
}
