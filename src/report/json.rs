//! `check --format json`. Fields may be added, but none changes its meaning within a format number.

use super::Style;
use crate::batch::{Audit, Summary, Unreadable};
use crate::behaviour::Cost;
use crate::check::{Finding, Verdict};
use crate::language::Severity;
use crate::model::Position;
use crate::policy::LAPSE;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::io::{self, Write};

/// Serializes an iterator as a list, without collecting it.
pub struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

#[derive(Serialize)]
struct Document<Rules, Results, Unreadable, Typos, Notes> {
    format: u32,
    summary: Summary,
    rules: Rules,
    results: Results,
    unreadable: Unreadable,
    typos: Typos,
    notes: Notes,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct RuleEntry<'a> {
    id: &'a str,
    severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rationale: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<&'a str>,
}

#[derive(Serialize)]
struct ResultEntry<'a, Findings> {
    model: &'a str,
    rule: &'a str,
    verdict: Verdict,
    /// If it is not the rule's.
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    findings: Findings,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Cost>,
}

#[derive(Serialize)]
struct FindingEntry<'a, Run, Offenders> {
    statement: &'a str,
    verdict: Verdict,
    message: &'a str,
    element: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    line: u32,
    column: u32,
    run: Run,
    #[serde(skip_serializing_if = "Option::is_none")]
    choice: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    offenders: Offenders,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lapse: bool,
}

#[derive(Serialize)]
pub struct ModelMessage<'a> {
    model: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
}

impl<'a> ModelMessage<'a> {
    pub fn new(model: &'a str, message: &'a str, position: Option<Position>) -> Self {
        Self {
            model,
            message,
            line: position.map(|position| position.line),
            column: position.map(|position| position.column),
        }
    }

    pub fn of(file: &'a Unreadable) -> Self {
        Self::new(&file.name, &file.cause, file.position)
    }
}

#[derive(Serialize)]
struct TypoEntry<'a> {
    rule: &'a str,
    selector: &'a str,
    near_misses: &'a [String],
}

fn finding_entry(finding: &Finding) -> impl Serialize {
    FindingEntry {
        statement: &finding.statement,
        verdict: finding.verdict,
        message: &finding.message,
        element: finding.element.as_ref().map(|element| &*element.id),
        file: finding.file(),
        line: finding.position().line,
        column: finding.position().column,
        run: List(finding.run().map(|element| &*element.id)),
        choice: finding.choice.as_ref().map(|element| &*element.id),
        notes: &finding.notes,
        offenders: List(finding.offenders.iter().map(|element| &*element.id)),
        status: finding.standing.word(),
        lapse: finding.fault == LAPSE,
    }
}

fn gate(audit: &Audit) -> serde_json::Value {
    let waivers = audit.waivers().map(|(waiver, state)| {
        json!({
            "rule": waiver.rule, "file": waiver.file, "element": waiver.element, "lapse": waiver.lapse, "reason": waiver.reason,
            "approver": waiver.approver, "expires": waiver.expires.to_string(), "line": waiver.position.line, "status": state.word(),
        })
    });
    let (fixed, notes) = audit.comparison.as_ref().map(|it| (&it.fixed[..], &it.notes[..])).unwrap_or_default();
    let merge_base = audit.comparison.as_ref().and_then(|it| it.since.as_ref()).map(|(_, commit)| commit);
    json!({ "summary": audit.standings(), "merge_base": merge_base, "fixed": fixed, "waivers": List(waivers), "notes": notes })
}

pub fn write_json(audit: &Audit, style: Style, out: &mut impl Write) -> io::Result<()> {
    let document = Document {
        format: 1,
        summary: audit.summary(),
        rules: List(audit.rules.iter().map(|rule| RuleEntry {
            id: &rule.id,
            severity: rule.severity,
            title: rule.title.as_deref(),
            reference: rule.reference.as_deref(),
            rationale: rule.rationale.as_deref(),
            remedy: rule.remedy.as_deref(),
        })),
        results: List(audit.outcomes().map(|(model, rule, outcome)| ResultEntry {
            model: &model.name,
            rule: &rule.id,
            verdict: outcome.verdict,
            severity: Some(outcome.severity).filter(|&own| own != rule.severity),
            findings: List(outcome.findings.iter().map(finding_entry)),
            stats: style.stats.then_some(outcome.cost),
        })),
        unreadable: List(audit.unreadable.iter().map(ModelMessage::of)),
        typos: List(audit.typos.iter().map(|typo| TypoEntry {
            rule: &typo.rule,
            selector: &typo.text,
            near_misses: &typo.near_misses,
        })),
        notes: List(audit.notes().map(|(model, note)| ModelMessage::new(model, note, None))),
        gate: (audit.comparison.is_some() || !audit.waivers.all.is_empty()).then(|| gate(audit)),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}
