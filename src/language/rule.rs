//! Rules and their statements.

use super::calculus::{Implication, Literal, Theory};
use super::convention::Convention;
use super::data::Pairing;
use super::ltl::Formula;
use super::mistake::{Source, Span};
use super::paths::PathPattern;
use super::selector::Selector;
use std::sync::Arc;

/// How much it matters that a rule fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Worth a look.
    Warning,
    /// It fails a run.
    #[default]
    Error,
}

impl Severity {
    pub(crate) const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Info];

    /// As a rule file writes it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// Statements under one id, with what a report says about them.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// The name after `rule`.
    pub id: String,
    /// What it demands, in words.
    pub title: Option<String>,
    /// That of its findings.
    pub severity: Severity,
    /// The regulation or policy that it comes from.
    pub reference: Option<String>,
    /// Why the rule exists.
    pub rationale: Option<String>,
    /// What to do about a finding.
    pub remedy: Option<String>,
    /// Its selectors need not match anywhere.
    pub may_be_absent: bool,
    /// It was given as bare statements, not in a rule file.
    pub is_inline: bool,
    /// If there are any, it is only for the models whose path matches one.
    pub(crate) files: Vec<Files>,
    /// It is only for the models that have each of these.
    pub(crate) having: Vec<Operand>,
    #[doc(hidden)]
    pub statements: Vec<Statement>,
    #[doc(hidden)]
    pub examples: Vec<Example>,
    /// Its text form, if it was drawn.
    pub(crate) drawn: Option<Arc<Source>>,
    /// That of all rules that were loaded together.
    pub(crate) theory: Arc<Theory>,
}

impl Rule {
    /// What to do about a name in it that rightly matches nothing.
    pub(crate) fn absence_advice(&self) -> &'static str {
        match self.is_inline {
            true => "if it need not be there, write `may-be-absent;` before the statement",
            false => "if it need not be there, add `may-be-absent` to the rule",
        }
    }

    /// Those of its statements, and then those after `for`.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.statements.iter().flat_map(|statement| &statement.operands).chain(&self.having)
    }
}

/// A pattern of paths.
#[derive(Clone, Debug)]
pub struct Files {
    pattern: PathPattern,
    pub source: Arc<Source>,
    pub span: Span,
}

impl Files {
    /// It matches from any folder on, so that a rule applies wherever the check is started.
    pub(super) fn new(pattern: &str, source: &Arc<Source>, span: Span) -> Result<Self, String> {
        Ok(Self { pattern: PathPattern::new(pattern, true)?, source: source.clone(), span })
    }

    pub fn includes(&self, file: &str) -> bool {
        self.pattern.includes(file)
    }
}

/// A model, and the verdict that its rule must give it.
#[derive(Clone, Debug)]
pub struct Example {
    /// One of [`Self::VERDICTS`].
    pub expected: &'static str,
    pub specimen: Specimen,
    pub source: Arc<Source>,
    pub span: Span,
}

impl Example {
    pub const VERDICTS: [&str; 5] = ["holds", "fails", "violated", "unconfirmed", "not-applicable"];
}

#[derive(Clone, Debug)]
pub enum Specimen {
    /// A path from the rule's file.
    File(String),
    /// The same, of an event log.
    Log(String),
    /// Tasks in a row, each by its label and perhaps its lane.
    Run(Vec<(String, Option<String>)>),
}

#[derive(Clone, Debug)]
pub struct Statement {
    /// As written, on one line.
    pub text: Arc<str>,
    pub form: Form,
    /// A, B, and the C of `without`, as far as the form has them; or the atoms of the formula.
    pub operands: Vec<Operand>,
    pub formula: Option<Arc<Formula>>,
    pub pairing: Pairing,
    pub implication: Option<Arc<Implication>>,
}

impl Statement {
    /// One that has no operands.
    pub fn bare(form: Form) -> Self {
        let (text, operands, formula, pairing, implication) = Default::default();
        Self { text, form, operands, formula, pairing, implication }
    }

    /// Those of its `when … then …`.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.implication.iter().flat_map(|implication| implication.literals())
    }

    /// No model can decide it, not even in part.
    pub fn needs_data(&self) -> bool {
        self.form == Form::Calculus
            || self.pairing.fields().next().is_some()
            || self.operands.iter().any(|operand| !operand.selector.conditions().is_empty())
    }

    pub fn is_for_logs(&self) -> bool {
        self.pairing.within.is_some() || self.needs_data()
    }
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub text: String,
    pub selector: Arc<Selector>,
    pub source: Arc<Source>,
    pub span: Span,
    /// In a query: the variable that binds one of its nodes.
    pub variable: Option<usize>,
}

/// The statements that take `without` and `directly`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Precedes,
    LeadsTo,
    Path,
    NoPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soundness {
    NoDeadlock,
    NoLivelock,
    Safe,
    NoDeadActivities,
}

impl Soundness {
    pub const ALL: [Self; 4] = [Self::NoDeadlock, Self::NoLivelock, Self::Safe, Self::NoDeadActivities];

    pub fn word(self) -> &'static str {
        match self {
            Self::NoDeadlock => "no-deadlock",
            Self::NoLivelock => "no-livelock",
            Self::Safe => "safe",
            Self::NoDeadActivities => "no-dead-activities",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Order {
        order: Order,
        directly: bool,
    },
    Flow,
    NoFlow,
    Requires,
    Excludes,
    Always,
    Never,
    AtMost(usize),
    AtLeast(usize),
    StartsWith,
    EndsWith,
    ParallelTo,
    /// Its B is the nodes that have the role.
    PerformedBy,
    SeparateFrom,
    SameRoleAs,
    Ltl,
    /// `when … then …`. Its operands are the selectors of its events.
    Calculus,
    Soundness(Soundness),
    Sound,
    WellFormed,
    /// Its one operand selects nothing, and asks for the text of the file.
    Convention(Convention),
}

impl Form {
    /// One of the four edges of BPMN-Q.
    pub fn is_edge(self) -> bool {
        matches!(self, Self::Flow | Self::NoFlow | Self::Order { order: Order::Path | Order::NoPath, .. })
    }

    pub fn is_about_roles(self) -> bool {
        matches!(self, Self::PerformedBy | Self::SeparateFrom | Self::SameRoleAs)
    }
}

/// The text of a selector, in parentheses if it has parts.
pub fn bracketed(selector: &str) -> String {
    let is_compound = selector.contains('|') || selector.contains(" except ");
    if is_compound { format!("({selector})") } else { selector.to_owned() }
}
