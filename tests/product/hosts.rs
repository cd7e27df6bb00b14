//! The reports for CI. `.ci/hosts.py` also checks them with outside programs.

use crate::project::{BAD, WORSE, project, waiver};
use crate::support::{Folder, xml};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const ODD_LABEL: &str = "Open 100%0A {0} [x](y) `@all` ]]&gt;&#10;::error::";

/// Two findings in a file with an odd name, one that is waived, and an unreadable file.
fn folder() -> Folder {
    let folder = project("waivers = \"waivers.toml\"");
    folder.write("models/v1.2/a, b.c.bpmn", xml(WORSE).replace("name=\"OpenFast\"", &format!("name=\"{ODD_LABEL}\"")));
    folder.write("models/waived.bpmn", xml(BAD)).write("models/cut.bpmn", "<definitions");
    folder.write("waivers.toml", waiver("file = \"models/waived.bpmn\"\nexpires = 2999-01-31"));
    folder
}

fn report(folder: &Folder, format: &str) -> String {
    let ran = folder.bpmnq_in("models", &["check", "--format", format]);
    assert_eq!(ran.status, 2, "{ran:?}");
    ran.out
}

#[test]
fn sarif_has_one_location_a_fingerprint_and_the_run() {
    let folder = folder();
    let results = || {
        serde_json::from_str::<Value>(&report(&folder, "sarif")).unwrap()["runs"][0]["results"]
            .as_array()
            .unwrap()
            .clone()
    };
    let hashes = |all: &[Value]| {
        all.iter()
            .map(|result| result["partialFingerprints"]["primaryLocationLineHash"].to_string())
            .collect::<BTreeSet<_>>()
    };
    let all = results();
    assert_eq!(
        all.iter().map(|result| result["ruleId"].as_str().unwrap()).collect::<Vec<_>>(),
        ["bpmnq/unreadable", "risk", "risk", "risk"]
    );
    assert!(all.iter().all(|result| result["locations"].as_array().unwrap().len() == 1));
    assert_eq!(all[2]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "models/v1.2/a%2C%20b.c.bpmn");
    assert!(all[2]["message"]["text"].as_str().unwrap().contains(r"{{0}} \[x\](y)"));
    let steps = all[1]["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(
        steps.iter().map(|step| step["location"]["message"]["text"].as_str().unwrap()).collect::<Vec<_>>(),
        ["start", "Open"]
    );
    assert_eq!((&all[3]["level"], &all[3]["suppressions"][0]["kind"]), (&json!("note"), &json!("external")));
    assert_eq!(hashes(&all).len(), 4);
    folder.write("models/waived.bpmn", xml(BAD).replace('\n', ""));
    assert_eq!(hashes(&results()), hashes(&all));
}

#[test]
fn sarif_keeps_the_gravest_results_that_github_takes() {
    let folder = project("");
    let tasks: String = (0..25_010).map(|number| format!("<task id=\"T{number}\"/>")).collect();
    folder.write("models/big.bpmn", crate::support::process(&tasks)).write("models/z.bpmn", xml(BAD));
    folder.write("rules/more.bpmnq", "rule onward { severity warning; task -> node }");
    let ran = folder.bpmnq(&["check", "--format", "sarif"]);
    let results = ran.is(1, "the gravest 25000 of 25011").json()["runs"][0]["results"].take();
    assert_eq!((results.as_array().unwrap().len(), &results[0]["ruleId"]), (25_000, &json!("risk")));
}

#[test]
fn workflow_commands_are_escaped() {
    let report = report(&folder(), "github");
    let lines: Vec<&str> = report.lines().collect();
    assert_eq!(lines.iter().filter(|line| line.starts_with("::")).count(), 3, "{report}");
    assert!(lines[2].starts_with("::error file=models/v1.2/a%2C b.c.bpmn,line="), "{report}");
    assert!(
        lines[2].contains(",title=risk%3A ") && lines[2].contains("Open 100%250A") && lines[2].contains("%0Arun: "),
        "{report}"
    );
}

#[test]
fn code_quality_has_a_fingerprint_of_its_own_for_each_finding() {
    let folder = folder();
    folder.write("models/copy.bpmn", xml(WORSE));
    let issues: Vec<Value> = serde_json::from_str(&report(&folder, "gitlab")).unwrap();
    assert_eq!(issues.iter().map(|issue| issue["fingerprint"].as_str().unwrap()).collect::<BTreeSet<_>>().len(), 5);
    assert_eq!((&issues[1]["check_name"], &issues[1]["severity"]), (&json!("risk"), &json!("major")));
    assert_eq!(issues[1]["location"], json!({ "path": "models/copy.bpmn", "lines": { "begin": 20 } }));
}

#[test]
fn junit_suits_both_jenkins_and_gitlab() {
    let report = report(&folder(), "junit");
    let document = roxmltree::Document::parse(&report).unwrap();
    let root = document.root_element();
    assert_eq!(
        ["tests", "failures", "errors", "skipped"].map(|name| root.attribute(name).unwrap()),
        ["4", "1", "1", "1"]
    );
    let cases: Vec<_> = root.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    assert_eq!(cases.iter().map(|case| case.attribute("name")).collect::<BTreeSet<_>>().len(), 4);
    assert_eq!(cases[2].attribute("classname").unwrap().rsplit_once('.'), Some(("models/v1.2", "a, b_c_bpmn")));
    let failure = cases[2].first_element_child().unwrap();
    assert!(
        failure.text().unwrap().contains(failure.attribute("message").unwrap())
            && failure.text().unwrap().contains("]]>")
    );
}

#[test]
fn markdown_keeps_labels_in_code_spans() {
    let report = report(&folder(), "markdown");
    assert!(report.starts_with("## bpmnq: not all models could be checked"), "{report}");
    assert!(report.contains("  - `` violated: \"Open 100%0A {0} [x](y) `@all` ]]> ::error::\" can happen"), "{report}");
    assert!(report.contains("### Waivers (1)\n\n- used: `risk in models/waived.bpmn: Known customers"), "{report}");

    let folder = project("");
    (0..600).for_each(|number| _ = folder.write(&format!("models/{number}.bpmn"), xml(BAD)));
    assert!(folder.bpmnq(&["check", "--format", "markdown"]).is(1, "more\n").out.len() < 65_536);
}

#[test]
fn one_run_writes_several_formats() {
    let folder = project("");
    folder.write("models/a.bpmn", xml(BAD));
    folder.bpmnq(&["check", "-o", "a.sarif", "-o", "b.xml", "-o", "c.MD", "-o", "-"]).is(1, "error[risk]");
    assert!(
        folder.read("a.sarif").contains("codeFlows")
            && folder.read("b.xml").contains("<failure")
            && folder.read("c.MD").contains("failed")
    );
    folder
        .bpmnq(&["check", "--format", "gitlab", "-o", "d.json", "--format", "json", "-o", "e.json"])
        .is(1, "1 violated");
    assert!(folder.read("d.json").contains("check_name") && folder.read("e.json").contains("\"summary\""));
    folder.bpmnq(&["check", "--format", "gitlab", "-o", "d.json", "-o", "b.xml"]).is(2, "its own --format");
    folder.bpmnq(&["check", "-o", "b.xml", "-o", "b.xml"]).is(2, "two reports");
    folder.bpmnq(&["check", "--format", "json", "-o", "bpmnq.toml"]).is(2, "is an input");
}

#[test]
fn no_format_hides_what_was_assumed() {
    let folder = crate::support::Folder::new();
    folder.write("m.bpmn", crate::support::process(r#"<intermediateCatchEvent id="n" parallelMultiple="true"/>"#));
    for format in ["text", "json", "csv", "sarif", "junit", "github", "gitlab", "markdown"] {
        let ran = folder.bpmnq(&["check", "m.bpmn", "-e", "sound", "--format", format]);
        assert_eq!((ran.out + &ran.err).matches("any one of its triggers").count(), 1, "{format}");
    }
}
