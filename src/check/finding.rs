//! Verdicts and findings. Every output format is a view of these.

use crate::behaviour::Cost;
use crate::language::Severity;
use crate::model::{Defect, Element, Position};
use std::sync::Arc;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The model has no node that would trigger the rule.
    NotApplicable,
    /// Proved for every run.
    Holds,
    /// No run breaks it, but the model is broken in a way that could hide one that does.
    Unconfirmed,
    /// A budget ran out first.
    Inconclusive,
    /// Some run breaks it.
    Violated,
}

impl Verdict {
    /// Whether it is no pass.
    pub fn fails(self) -> bool {
        self > Self::Holds
    }

    /// As reports write it.
    pub fn word(self) -> &'static str {
        match self {
            Self::NotApplicable => "not applicable",
            Self::Holds => "holds",
            Self::Unconfirmed => "unconfirmed",
            Self::Inconclusive => "inconclusive",
            Self::Violated => "violated",
        }
    }
}

/// What a baseline, an earlier revision or a waiver makes of a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It was compared with nothing.
    #[default]
    Open,
    /// It is not in the baseline or the earlier revision.
    New,
    /// It was there before.
    Existing,
    /// By the waivers at these places in their file.
    Waived(Vec<usize>),
}

impl Standing {
    /// Whether the finding can fail a run.
    pub fn counts(&self) -> bool {
        matches!(self, Self::Open | Self::New)
    }

    pub(crate) fn word(&self) -> Option<&'static str> {
        match self {
            Self::Open => None,
            Self::New => Some("new"),
            Self::Existing => Some("existing"),
            Self::Waived(_) => Some("waived"),
        }
    }
}

/// One reason why a statement does not hold on a model.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Never one that passes.
    pub verdict: Verdict,
    /// As the rule has it.
    pub statement: Arc<str>,
    /// What goes wrong, in one sentence.
    pub message: String,
    /// Where to look. None if it concerns the model as a whole.
    pub element: Option<Arc<Element>>,
    /// All nodes and flows of the counter-example, as they occur.
    pub trail: Vec<Arc<Element>>,
    /// The node whose choice leads to the violation.
    pub choice: Option<Arc<Element>>,
    /// The nodes that the rule asks for and that the run lacks.
    pub skipped: Vec<Arc<Element>>,
    /// The flows and nodes where tokens are stuck or crowded.
    pub tokens: Vec<Arc<Element>>,
    /// Remedies, and assumptions that the finding rests on.
    pub notes: Vec<String>,
    /// The elements that break the statement, whichever run shows it. None if the model does as a whole.
    pub offenders: Vec<Arc<Element>>,
    /// Whether it is new, known or waived.
    pub standing: Standing,
    /// It is about something that the reader had to leave out or mend.
    pub(crate) is_defect: bool,
    /// Tells the faults apart that one statement can find. Baselines hold its hash, so no word may change.
    pub(crate) fault: &'static str,
    /// Others like it may be hidden, so it is the same finding only while the model has this shape.
    pub(crate) shape: Option<u64>,
}

impl Finding {
    /// A violation that has yet to be given its statement.
    pub(crate) fn new(message: String, element: Option<&Arc<Element>>) -> Self {
        Self {
            verdict: Verdict::Violated,
            statement: Arc::default(),
            message,
            element: element.cloned(),
            trail: Vec::new(),
            choice: None,
            skipped: Vec::new(),
            tokens: Vec::new(),
            notes: Vec::new(),
            offenders: Vec::new(),
            standing: Standing::Open,
            is_defect: false,
            fault: "",
            shape: None,
        }
    }

    /// A violation by one element.
    pub(crate) fn against(message: String, offender: &Arc<Element>) -> Self {
        Self { offenders: vec![offender.clone()], ..Self::new(message, Some(offender)) }
    }

    pub(super) fn of_defect(message: String, defect: &Defect) -> Self {
        Self { is_defect: true, ..Self::against(message, &defect.element) }.with_note(&*defect.remedy)
    }

    pub(super) fn with_verdict(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }

    pub(super) fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The activities and events that occur, from the start up to the violation.
    pub fn run(&self) -> impl Iterator<Item = &Element> + Clone {
        self.trail.iter().map(|element| &**element).filter(|element| element.is_shown_in_runs)
    }

    /// That of its element, or else the start of the file.
    pub fn position(&self) -> Position {
        self.element.as_ref().map_or(Position::START, |element| element.position)
    }

    /// The file of a called process, if that is where the finding lies.
    pub fn file(&self) -> Option<&str> {
        self.element.as_ref()?.file.as_deref()
    }
}

/// What one rule says about one model.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The rule's place in [`Checker::rules`](super::Checker::rules).
    pub rule: usize,
    /// The worst of its statements.
    pub verdict: Verdict,
    /// The rule's, unless a project gives it another for this model.
    pub severity: Severity,
    /// None if the rule holds.
    pub findings: Vec<Finding>,
    /// What the search took.
    pub cost: Cost,
}

impl Outcome {
    /// Whether it fails a run that cares about this severity and above.
    pub fn fails(&self, threshold: Severity) -> bool {
        self.severity >= threshold && self.findings.iter().any(|finding| finding.standing.counts())
    }
}
