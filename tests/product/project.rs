//! The project file, the baseline and waivers.

use crate::support::{Folder, definitions, xml};
use serde_json::json;

pub const RULE: &str = "rule risk { \"Check\" precedes \"Open*\" }\n";
pub const GOOD: &str = "start -> Check -> Open -> end";
pub const BAD: &str = "start -> xor -> Check -> Open -> end; xor -> Open";
/// The first offender is still the nearest.
pub const WORSE: &str = "start -> xor -> Check -> Open -> end; xor -> Open; xor -> Wait -> Hurry -> OpenFast";

/// A model that calls the process `called`, and then has `rest`.
pub fn caller(id: &str, called: &str, rest: &str) -> String {
    definitions(&format!(
        r#"<process id="{id}"><callActivity id="call" calledElement="{called}"/>
           <task id="{rest}" name="{rest}"/><sequenceFlow id="f" sourceRef="call" targetRef="{rest}"/></process>"#
    ))
}

pub fn callee(id: &str, notation: &str) -> String {
    xml(notation).replace("process_main", id)
}

pub fn project(settings: &str) -> Folder {
    let folder = Folder::new();
    folder.write("bpmnq.toml", format!("models = [\"models\"]\nrules = [\"rules\"]\n{settings}"));
    folder.write("rules/risk.bpmnq", RULE).write("models/good.bpmn", xml(GOOD));
    folder
}

pub fn waiver(lines: &str) -> String {
    format!("[[waiver]]\nrule = \"risk\"\nreason = \"Known customers\"\napprover = \"Compliance\"\n{lines}\n")
}

#[test]
fn init_makes_a_project_that_works_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.bpmnq(&["init"]).is(0, "wrote bpmnq.toml and rules");
    folder.bpmnq(&["check"]).is(2, "no model");
    folder.write("a.bpmn", xml(GOOD)).write("node_modules/x/b.bpmn", "no model");
    folder.bpmnq(&["check"]).is(0, "1 model × 3 rules");
    folder.bpmnq(&["test"]).is(0, "2 examples");
    folder.bpmnq(&["fmt", "--check"]).is(0, "");
    folder.write("b.bpmn", xml("start -> Open_account")).bpmnq(&["check"]).is(1, "risk-before-account");
    folder.write("bpmnq.toml", "# mine").bpmnq(&["init"]).is(2, "not overwritten");
    assert_eq!(folder.read("bpmnq.toml"), "# mine");
}

#[test]
fn the_project_is_found_from_any_folder_and_gives_the_same_verdicts() {
    let folder = project("ignore = [\"drafts\", \"*.old.bpmn\"]");
    folder.write("rules/risk.bpmnq", "rule risk { for files \"models/sales\"; \"Check\" precedes \"Open\" }");
    folder
        .write("models/sales/a.bpmn", xml(BAD))
        .write("models/drafts/b.bpmn", "x")
        .write("models/sales/c.old.bpmn", "x");
    folder.bpmnq(&["check"]).is(1, "models/sales/a.bpmn:").is(1, "2 models");
    folder.bpmnq_in("models/sales", &["check"]).is(1, "\n  \"Open\" can happen").is(1, "2 models");
    folder.bpmnq_in("models/sales", &["check", "a.bpmn"]).is(1, "1 violated");
    Folder::new().bpmnq(&["check", folder.path("models/sales").to_str().unwrap()]).is(1, "error[risk]");
    folder.bpmnq(&["check", "models/drafts"]).is(2, "not XML");
    folder.bpmnq(&["check", "models/sales/a.bpmn", "--no-config"]).is(0, "2 hold");
    folder.bpmnq(&["check", "-e", "sound"]).is(0, "2 models × 1 rule");
    folder.bpmnq(&["query", "\"Open\"", "--count"]).is(0, "2");
    folder.bpmnq(&["index"]).is(0, "2 added");
}

#[test]
fn a_broken_project_file_is_an_error_with_its_line() {
    for (settings, said) in [
        ("ignores = []", "unknown key `ignores`"),
        ("[budget]\nmax-states = 0", "bpmnq.toml:4:14"),
        ("[budget]\nstates = 10", "unknown key `states`"),
        ("[severity]\nrisk = \"fatal\"", "`info` or `off`"),
        ("[severity]\nrsik = \"info\"", "did you mean `risk`?"),
        ("[severity]\nrisk = \"off\"", "turns every rule off"),
        ("ignore = [\"a/[\"]", "no pattern of paths"),
        ("fail-on = “error”", "typographic quotes"),
        ("<<<<<<< HEAD\nfail-on = \"info\"\n=======\n>>>>>>> main", "merge-conflict markers"),
        ("waivers = \"none.toml\"", "none.toml: no such file"),
        ("baseline = \"none.json\"", "--update-baseline"),
    ] {
        project(settings).bpmnq(&["check"]).is(2, said);
    }
    project("").write("bpmnq.toml", "models = [\"modles\"]").bpmnq(&["check"]).is(2, "modles: unreadable");
    project("").write("bpmnq.toml", "models = []").bpmnq(&["check"]).is(2, "nothing would be checked");
}

#[test]
fn severities_and_budgets_hold_per_rule_and_per_path() {
    let folder = project(
        "[severity]\nrisk = \"Warning\"\n[paths.\"models/core\"]\nrisk = \"error\"\n[paths.legacy]\n\"*\" = \"off\"",
    );
    folder.write("models/a.bpmn", xml(BAD)).write("models/core/legacy/b.bpmn", xml(BAD));
    folder.bpmnq(&["check"]).is(0, "warning[risk]").is(0, "1 violated");
    folder.bpmnq(&["check", "--fail-on", "warning"]).is(1, "warning[risk]");
    folder.write("models/core/c.bpmn", xml(BAD)).bpmnq(&["check"]).is(1, "error[risk]");
    assert_eq!(folder.bpmnq(&["check", "--format", "json"]).json()["results"][1]["severity"], "error");

    let folder = project("[budget]\nmax-states = 1");
    folder.bpmnq(&["check", "-e", "sound"]).is(1, "1 inconclusive");
    folder.bpmnq(&["check", "-e", "sound", "--max-states", "1000"]).is(0, "1 hold");
}

#[test]
fn one_file_is_checked_with_the_processes_that_it_calls() {
    let folder = project("");
    let camunda_8 = r#"<callActivity id="call"><extensionElements><z:calledElement xmlns:z="urn:z" processId="inner"/></extensionElements></callActivity>"#;
    folder.write("models/outer.bpmn", caller("outer", "tns:middle", "Open"));
    folder.write(
        "models/middle.bpmn",
        caller("middle", "x", "Wait").replace(r#"<callActivity id="call" calledElement="x"/>"#, camunda_8),
    );
    let inner = callee("inner", "start -> Check").replace("<process id=\"inner\"", "<process\n  id = ' &#105;nner'");
    folder.write(
        "models/inner.bpmn",
        [0xff, 0xfe].into_iter().chain(inner.encode_utf16().flat_map(u16::to_le_bytes)).collect::<Vec<_>>(),
    );
    folder.bpmnq(&["check", "models/outer.bpmn"]).is(0, "1 model × 1 rule = 1 check: 1 hold");
    folder.bpmnq(&["check", "models/outer.bpmn", "--no-config", "-r", "rules"]).is(1, "1 violated");
    folder.bpmnq(&["check", "models/outer.bpmn", "-e", "never \"Check\"", "--evidence", "out"]).is(1, "inner.bpmn:");
    assert!(folder.path("out/models_outer.e1.in.inner.bpmn").exists());
}

#[test]
fn a_selector_is_a_typo_only_in_the_whole_project() {
    let folder = project("");
    folder.write("rules/more.bpmnq", "rule more { never \"Opne\" }").write("models/part/a.bpmn", xml(GOOD));
    folder.bpmnq(&["check", "models/part"]).is(0, "2 hold");
    folder.bpmnq(&["check"]).is(1, "typo");
    folder.bpmnq(&["check", "."]).is(1, "typo");
}

#[test]
fn a_model_with_conflict_markers_is_named_as_that() {
    let conflict = |ours: &str| format!("\n<<<<<<< HEAD\n{ours}\n=======\n{ours}\n>>>>>>> main\n");
    for part in ["<task id=\"Open\" name=\"Open\"/>", "name=\"Open\"", "<definitions"] {
        let folder = project("");
        folder.write("models/a.bpmn", xml(GOOD).replacen(part, &conflict(part), 1));
        folder.bpmnq(&["check"]).is(2, "merge-conflict markers");
    }
}

#[test]
fn a_baseline_lets_only_known_findings_pass() {
    let folder = project("baseline = \"known.json\"");
    folder.write("models/a.bpmn", xml(BAD)).bpmnq(&["check", "--update-baseline"]).is(0, "now has 1 finding");
    let written = folder.read("known.json");
    folder.bpmnq(&["check"]).is(0, "0 new findings, 1 existing");
    folder.bpmnq(&["check", "--no-baseline"]).is(1, "1 violated");
    folder.bpmnq(&["check", "--no-baseline", "-o", "known.json"]).is(2, "is an input");

    let mut lines: Vec<String> = xml(BAD).lines().map(|line| format!("\t {line}\r\n")).collect();
    let inside = lines.len() - 11..lines.len() - 2;
    lines[inside].reverse();
    folder.write("models/a.bpmn", lines.concat()).bpmnq(&["check"]).is(0, "1 existing");
    folder.bpmnq(&["render", "models/a.bpmn", "-o", "models/moved.bpmn"]).is(0, "");
    folder.bpmnq(&["check"]).is(1, "1 new finding, 1 existing");
    folder.remove("models/a.bpmn").bpmnq_in("models", &["check"]).is(0, "0 new findings, 1 existing, 0 fixed");

    folder.remove("models/moved.bpmn").write("models/a.bpmn", xml(WORSE));
    folder
        .bpmnq(&["check"])
        .is(1, "violated (new)")
        .is(1, "\"OpenFast\" can happen")
        .is(1, "1 new finding, 1 existing");
    folder.write("models/a.bpmn", xml(GOOD)).bpmnq(&["check"]).is(0, "fixed[risk]");
    assert_eq!(folder.read("known.json"), written);
    folder.bpmnq(&["check", "--update-baseline"]).is(0, "now has 0 findings");
}

#[test]
fn an_update_keeps_what_it_did_not_check() {
    let folder = project("baseline = \"known.json\"");
    folder.write("models/a.bpmn", xml(BAD)).write("models/b.bpmn", xml(BAD)).write("models/c.bpmn", xml(BAD));
    folder.bpmnq(&["check", "--update-baseline"]).is(0, "now has 3 findings");
    folder.bpmnq(&["check", "models/a.bpmn", "--update-baseline"]).is(0, "now has 3 findings");
    folder.bpmnq(&["check", "-e", "sound", "--update-baseline"]).is(0, "now has 3 findings");
    folder.write("models/b.bpmn", "cut").remove("models/c.bpmn");
    folder.bpmnq(&["check", "--update-baseline"]).is(2, "the baseline is left as it is");
}

#[test]
fn a_broken_baseline_is_never_rewritten() {
    for (text, said) in [
        ("{\n  \"format\": 1,\n  \"models\": [\n", "known.json:3:"),
        ("{ \"format\": 2 }", "takes a newer bpmnq"),
        ("{\n<<<<<<< HEAD\n", "merge-conflict markers"),
        ("", "no baseline"),
    ] {
        let folder = project("");
        folder.write("known.json", text).bpmnq(&["check", "--baseline", "known.json", "--update-baseline"]).is(2, said);
        assert_eq!(folder.read("known.json"), text);
    }
}

#[test]
fn a_baseline_of_format_1_still_knows_its_findings() {
    let folder = Folder::new();
    for name in ["bpmnq.toml", "baseline.json", "rules.bpmnq"] {
        folder.write(
            name,
            std::fs::read(format!("{}/tests/formats/1/project/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
    }
    folder.write("moved.bpmn", include_str!("../formats/1/project/faulty.bpmn"));
    folder.bpmnq(&["check"]).is(0, "0 new findings, 9 existing, 0 fixed");
}

#[test]
fn a_waiver_covers_its_element_until_it_expires() {
    let folder = project("waivers = \"waivers.toml\"");
    let check = |lines: &str| folder.write("waivers.toml", waiver(lines)).bpmnq(&["check"]);
    folder.write("models/a.bpmn", xml(BAD));
    check("file = \"models/a.bpmn\"\nelement = \"Open\"\nexpires = 2999-01-31")
        .is(0, "waived[risk]")
        .is(0, "approved by Compliance, until 2999-01-31");
    let report = folder.bpmnq(&["check", "--format", "json"]).json();
    assert_eq!(report["results"][0]["findings"][0]["status"], "waived");
    assert_eq!(
        (&report["gate"]["waivers"][0]["status"], &report["gate"]["summary"]["waived"]),
        (&json!("used"), &json!(1))
    );
    folder.bpmnq(&["check", "--format", "csv"]).is(0, "waived,\"Known customers (approved by Compliance");
    folder.bpmnq(&["check", "--format", "html"]).is(0, "[\"used\",\"risk\",\"models/a.bpmn\",\"Open\"");

    folder.write("models/a.bpmn", xml(WORSE)).bpmnq(&["check"]).is(1, "no waiver names OpenFast");
    check("file = 'models\\a.bpmn'\nexpires = \"31.01.2999\"").is(0, "2 findings waived");
    check("file = \"models/*.bpmn\"\nexpires = 2001-01-31")
        .is(1, "its waiver has expired")
        .is(1, "waivers.toml:1:1: warning: expired waiver");
    folder.bpmnq_with(&[("SOURCE_DATE_EPOCH", "1")], &["check"]).is(1, "1 expired waiver");
    check("file = \"a.bpmn\"\nexpires = 2999-01-31").is(1, "warning: unused waiver");
    check("file = \"models/good.bpmn\"\nexpires = 2999-01-31").is(1, "1 unused waiver");
    assert!(!folder.bpmnq(&["check", "models/a.bpmn"]).out.contains("unused"));
}

#[test]
fn a_waived_violation_hides_no_loose_flow_and_enters_no_baseline() {
    let folder = project("waivers = \"waivers.toml\"");
    folder.write("waivers.toml", waiver("file = \"models/a.bpmn\"\nelement = \"open\"\nexpires = 2999-01-31"));
    folder.write(
        "models/a.bpmn",
        xml(BAD).replace("</process>", "<sequenceFlow id=\"loose\" sourceRef=\"start\"/></process>"),
    );
    folder.bpmnq(&["check"]).is(1, "unconfirmed").is(1, "1 finding waived");
    folder.bpmnq(&["check", "--baseline", "known.json", "--update-baseline"]).is(0, "now has 1 finding");
}

#[test]
fn a_broken_waiver_is_an_error_with_its_line() {
    for (lines, said) in [
        ("file = \"a\"", "missing key `expires`"),
        ("file = \"a\"\nexpires = \"01/02/2999\"", "may mean 2999-01-02 or 2999-02-01"),
        ("file = \"a\"\nexpires = \"never\"", "waivers.toml:6:11"),
        ("file = \" \"\nexpires = 2999-01-31", "it is empty"),
        ("file = \"a\"\nelemnt = \"Open\"\nexpires = 2999-01-31", "unknown key `elemnt`"),
    ] {
        project("").write("waivers.toml", waiver(lines)).bpmnq(&["check", "--waivers", "waivers.toml"]).is(2, said);
    }
}

#[test]
fn a_waived_id_covers_no_namesake_in_a_called_file() {
    let folder = project("waivers = \"w.toml\"");
    folder.write("w.toml", waiver("file = \"models/a.bpmn\"\nelement = \"Open\"\nexpires = 2999-01-01"));
    folder.write("models/a.bpmn", caller("a", "b", "Open"));
    folder
        .write("models/b.bpmn", callee("b", "start -> Wait -> end"))
        .bpmnq(&["check", "models/a.bpmn"])
        .is(0, "waived");
    let namesake = definitions(r#"<process id="b"><task id="Open" name="Open too"/></process>"#);
    folder.write("models/b.bpmn", namesake).bpmnq(&["check", "models/a.bpmn"]).is(1, "Open too");
}
