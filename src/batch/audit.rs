//! The result of checking many models.

use super::files::ModelFile;
use crate::check::{Checked, Finding, Outcome, Standing, Verdict};
use crate::language::{Mistake, Rule, Severity};
use crate::model::Position;
use crate::policy::{Waiver, Waivers};
use std::sync::Arc;

#[derive(Default)]
pub struct Audit {
    pub rules: Arc<[Rule]>,
    /// Sorted by name.
    pub models: Vec<CheckedModel>,
    pub unreadable: Vec<Unreadable>,
    pub typos: Vec<Typo>,
    pub comparison: Option<Comparison>,
    pub waivers: Waivers,
    /// For each of them, unless the audit cannot tell whether it is used.
    pub waiver_states: Vec<Option<WaiverState>>,
}

/// What is known from a baseline or an earlier revision, beyond the standing of each finding.
pub struct Comparison {
    /// The revision as it was given, and the merge base.
    pub since: Option<(String, String)>,
    pub fixed: Vec<Fixed>,
    pub notes: Vec<String>,
}

#[derive(serde::Serialize)]
pub struct Fixed {
    pub model: Arc<str>,
    pub rule: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaiverState {
    Used { findings: usize },
    Unused,
    Expired,
}

impl WaiverState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Used { .. } => "used",
            Self::Unused => "unused",
            Self::Expired => "expired",
        }
    }
}

/// Numbers of findings.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Standings {
    pub new: usize,
    pub existing: usize,
    pub fixed: usize,
    pub waived: usize,
}

#[derive(Clone)]
pub struct CheckedModel {
    /// The path as it was reached from the one given.
    pub name: Arc<str>,
    pub checked: Checked,
    pub file: ModelFile,
    pub record: Record,
}

/// What is kept of a model for pictures and for auditors, as far as the batch was asked to.
#[derive(Clone, Default)]
pub struct Record {
    /// Of the bytes that were checked.
    pub hash: Option<blake3::Hash>,
    /// The bytes themselves, if they came through a pipe and cannot be read again.
    pub piped: Option<Vec<u8>>,
    /// Each label that an operand matches, with the operand's place among those of all rules.
    pub labels: Vec<(usize, Box<str>)>,
    /// The files that it calls and that were not checked themselves.
    pub callees: Vec<ModelFile>,
}

impl CheckedModel {
    /// None if the rule at this place does not apply.
    pub fn outcome(&self, rule: usize) -> Option<&Outcome> {
        let outcomes = &self.checked.outcomes;
        outcomes.binary_search_by_key(&rule, |outcome| outcome.rule).ok().map(|at| &outcomes[at])
    }

    pub fn verdict(&self, rule: usize) -> Verdict {
        self.outcome(rule).map_or(Verdict::NotApplicable, |outcome| outcome.verdict)
    }
}

/// A file or folder that could not be checked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", self.place())]
pub struct Unreadable {
    pub name: Arc<str>,
    pub position: Option<Position>,
    pub cause: String,
}

impl Unreadable {
    /// Its name, with the line and column if they are known.
    pub fn place(&self) -> String {
        self.position.map_or_else(|| self.name.to_string(), |position| format!("{}:{position}", self.name))
    }
}

/// An operand, or a pattern of paths, that matches nothing in any model.
#[derive(Clone)]
pub struct Typo {
    pub rule: String,
    pub text: String,
    pub near_misses: Vec<String>,
    pub mistake: Mistake,
    /// Otherwise the rule was given outright, or is built in.
    pub is_in_file: bool,
}

/// The verdicts add up to `models` times `rules`.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Summary {
    pub models: usize,
    pub rules: usize,
    pub holds: usize,
    pub violated: usize,
    pub unconfirmed: usize,
    pub inconclusive: usize,
    pub not_applicable: usize,
    pub unreadable: usize,
}

impl Audit {
    pub fn model(&self, name: &str) -> Option<&CheckedModel> {
        self.models.binary_search_by(|model| (*model.name).cmp(name)).ok().map(|at| &self.models[at])
    }

    /// Each model with each rule that applies to it.
    pub fn outcomes(&self) -> impl Iterator<Item = (&CheckedModel, &Rule, &Outcome)> + Clone {
        self.models
            .iter()
            .flat_map(|model| model.checked.outcomes.iter().map(move |outcome| (model, outcome)))
            .map(|(model, outcome)| (model, &self.rules[outcome.rule], outcome))
    }

    pub fn findings_of<'m>(&'m self, model: &'m CheckedModel) -> impl Iterator<Item = (&'m Rule, &'m Finding)> {
        let outcomes = model.checked.outcomes.iter();
        outcomes.flat_map(|outcome| outcome.findings.iter().map(|finding| (&self.rules[outcome.rule], finding)))
    }

    pub fn summary(&self) -> Summary {
        let mut counts = [0; Verdict::Violated as usize + 1];
        self.outcomes().for_each(|(_, _, outcome)| counts[outcome.verdict as usize] += 1);
        let count = |verdict| counts[verdict as usize];
        Summary {
            models: self.models.len(),
            rules: self.rules.len(),
            holds: count(Verdict::Holds),
            violated: count(Verdict::Violated),
            unconfirmed: count(Verdict::Unconfirmed),
            inconclusive: count(Verdict::Inconclusive),
            not_applicable: self.models.len() * self.rules.len() - counts.iter().sum::<usize>(),
            unreadable: self.unreadable.len(),
        }
    }

    /// What had to be assumed, each with the name of its model.
    pub fn notes(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.models.iter().flat_map(|model| model.checked.notes.iter().map(|note| (&*model.name, &**note)))
    }

    pub fn standings(&self) -> Standings {
        let mut counts =
            Standings { fixed: self.comparison.as_ref().map_or(0, |it| it.fixed.len()), ..Standings::default() };
        for finding in self.outcomes().flat_map(|(_, _, outcome)| &outcome.findings) {
            match finding.standing {
                Standing::Open => {}
                Standing::New => counts.new += 1,
                Standing::Existing => counts.existing += 1,
                Standing::Waived(_) => counts.waived += 1,
            }
        }
        counts
    }

    /// The waivers that the audit can tell about.
    pub fn waivers(&self) -> impl Iterator<Item = (&Waiver, WaiverState)> + Clone {
        self.waivers.all.iter().zip(&self.waiver_states).filter_map(|(waiver, state)| Some((waiver, (*state)?)))
    }

    pub fn waivers_of<'f>(&'f self, finding: &'f Finding) -> impl Iterator<Item = &'f Waiver> {
        let places = if let Standing::Waived(places) = &finding.standing { &places[..] } else { &[] };
        places.iter().map(|&place| &self.waivers.all[place])
    }

    pub fn fails(&self, threshold: Severity) -> bool {
        !self.typos.is_empty() || self.outcomes().any(|(_, _, outcome)| outcome.fails(threshold))
    }
}
