//! SARIF 2.1.0, within what GitHub's code scanning takes.

use super::json::List;
use super::remarks::{Remark, TYPO, UNREADABLE, WAIVER};
use crate::batch::{Audit, Workspace};
use crate::check::Standing;
use crate::language::{Rule, Severity};
use crate::model::{Element, Position};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};

/// GitHub rejects a run with more results, shows no more steps of one, and takes no longer description.
pub const MOST_RESULTS: usize = 25_000;
const MOST_STEPS: usize = 1_000;
const LONGEST_DESCRIPTION: usize = 1_000;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<Results> {
    tool: Value,
    invocations: Value,
    column_kind: &'static str,
    results: Results,
}

#[derive(Serialize)]
struct Log<Run> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

/// Braces would be placeholders, and `[text](target)` a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({ "text": text })
}

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Info { "note" } else { severity.word() }
}

fn place(file: &str, Position { line, column }: Position) -> Value {
    json!({
        "artifactLocation": { "uri": utf8_percent_encode(file, IN_PATH).to_string(), "uriBaseId": "%SRCROOT%" },
        "region": { "startLine": line, "startColumn": column, "endLine": line, "endColumn": column.saturating_add(1) },
    })
}

fn descriptor(id: &str, severity: Severity, [title, description, help]: [&str; 3]) -> Value {
    let cut = |text: &str| message(&text.chars().take(LONGEST_DESCRIPTION / 2).collect::<String>());
    json!({
        "id": id,
        "shortDescription": cut(title),
        "fullDescription": cut(description),
        "help": message(help),
        "defaultConfiguration": { "level": level(severity) },
    })
}

fn rule_descriptor(rule: &Rule) -> Value {
    let (statements, title) = (super::statements_of(rule), &super::title_of(rule));
    let help: Vec<&str> =
        [&*statements].into_iter().chain(rule.remedy.as_deref()).chain(rule.reference.as_deref()).collect();
    descriptor(&rule.id, rule.severity, [title, rule.rationale.as_deref().unwrap_or(title), &help.join("\n\n")])
}

fn result(remark: &Remark, audit: &Audit, workspace: &Workspace) -> Value {
    let mut result = json!({
        "ruleId": remark.rule,
        "level": level(remark.severity),
        "message": message(&remark.lines.join("\n")),
        "locations": [{ "physicalLocation": place(&remark.file, remark.position) }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{}:1", &remark.fingerprint[16..]) },
    });
    // Either all results have this, or none.
    result["suppressions"] = json!([]);
    let Some(finding) = remark.finding else { return result };
    match finding.standing {
        Standing::Open => {}
        Standing::New => result["baselineState"] = "new".into(),
        Standing::Existing => result["baselineState"] = "unchanged".into(),
        Standing::Waived(_) => {
            let terms = audit.waivers_of(finding).map(|waiver| waiver.terms()).collect::<Vec<_>>().join("; ");
            result["suppressions"] = json!([{ "kind": "external", "status": "accepted", "justification": terms }]);
            // GitHub reads no suppression, and would fail the pull request.
            result["level"] = "note".into();
        }
    }
    let step = |element: &Element| {
        let file = element.file.as_deref().map(|file| workspace.path_in_repository(file));
        let place = place(file.as_deref().unwrap_or(&remark.model), element.position);
        json!({ "location": { "physicalLocation": place, "message": message(&crate::batch::label_of(element)) } })
    };
    let steps: Vec<Value> = finding.run().skip(finding.run().count().saturating_sub(MOST_STEPS)).map(step).collect();
    if !steps.is_empty() {
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
    }
    result
}

pub fn write_sarif(audit: &Audit, remarks: &[Remark], workspace: &Workspace, out: &mut impl Write) -> io::Result<()> {
    let own = [(UNREADABLE, Severity::Error), (TYPO, Severity::Error), (WAIVER, Severity::Warning)];
    let own = own.map(|([id, title], severity)| descriptor(id, severity, [title; 3]));
    let rules: Vec<Value> = audit.rules.iter().map(rule_descriptor).chain(own).collect();
    let left_out = remarks.len().checked_sub(MOST_RESULTS).filter(|&count| count > 0);
    let notifications = left_out
        .map(|count| json!({ "level": "warning", "message": message(&format!("{count} more results are left out")) }));
    let assumptions = audit.notes().take(MOST_RESULTS).map(|(model, note)| {
        let place = place(&workspace.path_in_repository(model), Position::START);
        json!({ "level": "note", "message": message(note), "locations": [{ "physicalLocation": place }] })
    });
    let notifications = notifications.into_iter().chain(assumptions);
    let run = Run {
        tool: json!({ "driver": { "name": "bpmnq", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } }),
        invocations: json!([{ "executionSuccessful": audit.unreadable.is_empty(), "toolExecutionNotifications": Vec::from_iter(notifications) }]),
        column_kind: "unicodeCodePoints",
        results: List(remarks.iter().take(MOST_RESULTS).map(|remark| result(remark, audit, workspace))),
    };
    serde_json::to_writer(
        &mut *out,
        &Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
    )?;
    writeln!(out)
}
