//! `--since`, on a real git repository.

use crate::project::{BAD, GOOD, RULE, WORSE, callee, caller, project, waiver};
use crate::support::{Folder, Ran, xml};

impl Folder {
    pub fn git(&self, arguments: &str) -> &Self {
        let settings = "-c user.name=Test -c user.email=test@example.invalid -c protocol.file.allow=always -c commit.gpgsign=false";
        let mut git = std::process::Command::new("git");
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().for_each(|name| _ = git.env_remove(name));
        let output =
            git.current_dir(self.path("")).args(settings.split(' ')).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        self
    }

    fn commit(&self) -> &Self {
        self.git("add -A").git("commit -q --allow-empty -m change")
    }

    /// Commits what is there to `main`, and goes on in another branch.
    fn branch_off(&self) -> &Self {
        self.git("init -q -b main").commit().git("checkout -q -b work")
    }

    fn gate(&self) -> Ran {
        self.bpmnq(&["check", "--since", "main"])
    }
}

/// One model is in order, and one has broken the rule all along.
fn repository() -> Folder {
    let folder = project("");
    folder.write("models/old.bpmn", xml(BAD)).branch_off();
    folder
}

#[test]
fn breaking_a_rule_fails_and_fixing_it_passes() {
    let folder = repository();
    folder.gate().is(0, "no model to check has changed");
    folder.write("models/good.bpmn", xml(BAD));
    for step in ["status", "add -A", "commit -m change"] {
        folder
            .git(step)
            .gate()
            .is(1, "good.bpmn:19:1: error[risk] violated (new)")
            .is(1, "1 model ×")
            .is(1, "1 new finding, 0 existing");
    }
    folder.write("models/good.bpmn", xml(GOOD)).write("models/old.bpmn", xml(GOOD));
    folder.gate().is(0, "models/old.bpmn: fixed[risk]").is(0, "0 new findings, 0 existing, 1 fixed");
    folder.write("models/neu ü.bpmn", xml(BAD)).gate().is(1, "models/neu ü.bpmn:");
    folder.write("models/neu ü.bpmn", "<definitions").gate().is(2, "cut short");
}

#[test]
fn an_existing_finding_passes_and_hides_no_new_one() {
    let folder = repository();
    folder.write("models/old.bpmn", xml(&format!("{BAD}; Open -> Archive"))).gate().is(0, "existing[risk]");
    folder
        .write("models/old.bpmn", xml(WORSE))
        .gate()
        .is(1, "\"OpenFast\" can happen")
        .is(1, "1 new finding, 1 existing");
    let report = folder.bpmnq_in("models", &["check", "--since", "main", "--format", "json"]).json();
    let findings = report["results"][0]["findings"].as_array().unwrap();
    assert_eq!(
        findings.iter().map(|finding| finding["status"].as_str().unwrap()).collect::<Vec<_>>(),
        ["existing", "new"]
    );
}

#[test]
fn moving_shapes_changes_no_finding() {
    let folder = project("");
    folder.write("plain.xml", xml(BAD)).bpmnq(&["render", "plain.xml", "-o", "models/old.bpmn"]).is(0, "");
    let moved = folder.branch_off().read("models/old.bpmn").replace(" x=\"", " x=\"1").replace('\n', "\r\n\r\n");
    assert!(moved.contains("Bounds x=\"1"));
    folder.write("models/old.bpmn", moved).gate().is(0, "0 new findings, 1 existing, 0 fixed");
}

#[test]
fn renaming_a_task_gets_round_no_rule() {
    let folder = project("waivers = \"waivers.toml\"");
    folder.write("waivers.toml", "").write("models/old.bpmn", xml(WORSE)).branch_off();
    let renamed = |model, task: &str| xml(model).replace(&format!("name=\"{task}\""), "name=\"Create\"");
    folder.write("models/good.bpmn", renamed(GOOD, "Open"));
    folder.gate().is(1, "the rule applied to \"Open\", and no longer does now that it is called \"Create\"");
    folder
        .write("models/good.bpmn", xml("start -> Check -> Create"))
        .gate()
        .is(1, "applied to this model through \"Open\"");
    folder
        .write("waivers.toml", waiver("file = \"models/good.bpmn\"\nexpires = 2999-01-31"))
        .gate()
        .is(1, "lapse = true");
    folder
        .write("waivers.toml", waiver("file = \"models/good.bpmn\"\nlapse = true\nexpires = 2999-01-31"))
        .gate()
        .is(0, "1 finding waived");
    // The rule still applies to this model, through its other task.
    folder
        .write("models/old.bpmn", renamed(WORSE, "OpenFast"))
        .gate()
        .is(1, "applied to \"OpenFast\"")
        .is(1, "0 fixed");
    folder.write("models/old.bpmn", renamed(WORSE, "Wait")).gate().is(0, "2 existing");
}

#[test]
fn a_renamed_file_is_followed_and_a_deleted_one_is_fixed() {
    let folder = repository();
    folder.remove("models/old.bpmn").gate().is(0, "models/old.bpmn: fixed[risk]");
    folder.write("models/sub/new.bpmn", xml(BAD).replace('\n', "")).gate().is(0, "0 new findings, 1 existing, 0 fixed");
    folder.commit().gate().is(0, "models/sub/new.bpmn:1:");
    folder.write("models/copy.bpmn", xml(BAD)).gate().is(1, "1 new finding, 1 existing");
    folder
        .remove("models/copy.bpmn")
        .write("models/sub/new.bpmn", xml(BAD).replace("name=\"Open\"", "name=\"Create\""));
    folder.gate().is(1, "no longer does");
    folder
        .write("models/sub/new.bpmn", xml("start2 -> Ask -> Think -> Open -> Tell"))
        .gate()
        .is(1, "1 new finding, 0 existing, 1 fixed");
    folder.remove("models/sub/new.bpmn").remove("models/good.bpmn").gate().is(2, "no model");
}

#[test]
fn a_file_that_moves_out_of_a_rules_reach_fails() {
    let folder = project("[paths.legacy]\nrisk = \"off\"");
    folder.write("models/legacy/a.bpmn", xml("start -> Pay")).branch_off().git("mv models/good.bpmn models/legacy");
    folder.gate().is(1, "no longer does");
}

#[test]
fn the_callers_of_what_has_changed_are_checked() {
    let folder = project("");
    folder
        .write("models/outer.bpmn", caller("outer", "middle", "Open"))
        .write("models/middle.bpmn", caller("middle", "inner", "Wait"));
    folder.write("models/inner.bpmn", callee("inner", "start -> Check")).branch_off();
    folder.write("models/inner.bpmn", callee("inner", "start -> xor -> Check; xor -> end"));
    folder.gate().is(1, "models/outer.bpmn:").is(1, "3 models ×");
    folder.write("models/inner.bpmn", callee("other", "start -> Check")).gate().is(1, "models/outer.bpmn:");
    folder.remove("models/inner.bpmn").gate().is(1, "models/outer.bpmn:");
    folder
        .git("checkout -- .")
        .write("models/twin.bpmn", callee("inner", "start -> Check"))
        .gate()
        .is(1, "several processes");
    // What a changed model calls is read, and not checked.
    folder.remove("models/twin.bpmn").write("models/outer.bpmn", caller("outer", "middle", "OpenNow"));
    folder.gate().is(0, "1 model × 1 rule = 1 check: 1 hold");
}

#[test]
fn a_store_finds_the_same_callers_even_if_it_is_stale() {
    let folder = project("");
    folder.write("models/a.bpmn", caller("a", "inner", "Open")).write("models/b.bpmn", caller("b", "other", "Wait"));
    folder.write("models/inner.bpmn", callee("inner", "start -> Check")).write(".gitignore", "store");
    folder.bpmnq(&["index", "--store", "store"]).is(0, "4 added");
    folder
        .write("models/b.bpmn", caller("b", "inner", "Open"))
        .branch_off()
        .write("models/inner.bpmn", callee("inner", "start -> Skip"));
    let with_store = folder.bpmnq(&["check", "--since", "main", "--store", "store"]);
    assert_eq!(*with_store.is(1, "2 new findings"), folder.gate());
    folder.bpmnq(&["check", "--since", "main", "--store", "stroe"]).is(2, "no store here");
}

#[test]
fn a_changed_rule_checks_everything_against_what_the_old_rules_found() {
    let folder = repository();
    folder
        .write("rules/risk.bpmnq", format!("# tidied\n{RULE}"))
        .gate()
        .is(0, "2 models ×")
        .is(0, "0 new findings, 1 existing");
    folder.write("rules/more.bpmnq", "rule more { never \"Check\" }").gate().is(1, "2 new findings, 1 existing");
    folder.write("rules/more.bpmnq", "rule more { never \"Chekc\" }").gate().is(1, "typo");
    folder
        .write("rules/more.bpmnq", "rule more { sound }")
        .write("rules/risk.bpmnq", "rule risk { may-be-absent; \"Check\" precedes \"Create\" }");
    folder.gate().is(1, "no longer does");
    folder.remove("rules/risk.bpmnq").gate().is(0, "the rule risk is removed");

    let folder = project("ignore = [\"old.bpmn\"]");
    folder
        .write("rules/risk.bpmnq", "use \"../words.txt\"\nrule risk { control precedes \"Open\" }")
        .write("words.txt", "let control = \"Check\"");
    folder
        .write("models/old.bpmn", xml(BAD))
        .branch_off()
        .write("words.txt", "let control = end")
        .gate()
        .is(1, "1 new finding");
    folder.git("checkout -- .").write("bpmnq.toml", "rules = [\"rules\"]").gate().is(1, "old.bpmn:");
}

#[test]
fn only_what_has_happened_since_the_merge_base_counts() {
    let folder = repository();
    folder.git("checkout -q main").write("models/old.bpmn", xml(GOOD)).commit().git("checkout -q work");
    folder.gate().is(0, "no model to check has changed");
}

#[test]
fn it_works_without_a_project_file() {
    let folder = Folder::new();
    folder
        .write("a/one.bpmn", xml(BAD))
        .write("a/two.bpmn", xml("start -> Pay"))
        .write("b/three.bpmn", xml(GOOD))
        .write("policy/r.bpmnq", RULE);
    folder
        .write(".gitignore", "policy")
        .branch_off()
        .write("a/two.bpmn", xml("start -> Pay -> end"))
        .write("b/three.bpmn", xml(BAD));
    folder.bpmnq(&["check", "a", "--since", "main", "-r", "policy"]).is(0, "1 model ×");
    folder.bpmnq(&["check", "--since", "main", "-r", "policy"]).is(1, "1 new finding");
    folder.bpmnq(&["check", "a", "--since", "main", "-e", "never \"Open\""]).is(0, "1 hold");
    folder.bpmnq(&["check", "a", "--since", "main", "-e", "never \"Opne\""]).is(1, "typo");
    folder.bpmnq(&["check", "a/none.bpmn", "--since", "main"]).is(2, "no such file");
}

#[test]
fn a_submodule_is_compared_with_its_own_earlier_commit() {
    let (folder, part) = (project(""), Folder::new());
    part.write("old.bpmn", xml(BAD)).write("fine.bpmn", xml(GOOD)).branch_off();
    folder
        .git("init -q -b main")
        .git(&format!("submodule add -q {} models/part", part.path("").display()))
        .commit()
        .git("checkout -q -b work");
    folder.gate().is(0, "no model to check has changed");
    folder.write("models/part/fine.bpmn", xml(BAD)).gate().is(1, "1 new finding, 0 existing");
}

#[test]
fn what_cannot_be_compared_is_an_error_that_says_what_to_do() {
    project("").gate().is(2, "no git repository");
    project("").git("init -q").gate().is(2, "no commit yet");
    let (folder, clones) = (repository(), Folder::new());
    folder.commit().bpmnq(&["check", "--since", "mian"]).is(2, "git knows no revision mian; check its spelling");
    folder.bpmnq(&["check", "--since=--all"]).is(2, "no revision");
    folder.bpmnq(&["check", "--since", ""]).is(2, "no revision");
    clones.git(&format!("clone -q --depth 1 file://{} shallow", folder.path("").display()));
    clones.bpmnq_in("shallow", &["check", "--since", "origin/work"]).is(2, "git fetch --unshallow");
    clones.git(&format!("clone -q {} whole", folder.path("").display()));
    clones.bpmnq_in("whole", &["check", "--since", "main"]).is(2, "did you mean origin/main?");
}

#[test]
fn a_renamed_folder_of_models_or_rules_or_the_whole_project_is_followed() {
    let folder = repository();
    folder
        .git("mv models processes")
        .write("bpmnq.toml", "models = [\"processes\"]\nrules = [\"rules\"]")
        .gate()
        .is(0, "1 existing");
    folder
        .git("mv rules policy")
        .bpmnq(&["check", "processes", "-r", "policy", "--since", "main", "--no-config"])
        .is(0, "1 existing");
    folder.write("new/keep", "").git("mv processes bpmnq.toml new").git("mv policy new/rules");
    folder.bpmnq_in("new", &["check", "--since", "main"]).is(0, "0 new findings, 1 existing, 0 fixed");
    folder
        .write("new/processes/good.bpmn", xml("start -> Check -> Create"))
        .bpmnq_in("new", &["check", "--since", "main"])
        .is(1, "no longer does");
    folder.gate().is(2, "bpmnq.toml is deleted");
}

#[test]
fn a_finding_is_new_once_it_is_more_severe_or_has_lost_its_waiver() {
    let folder = project("waivers = \"w.toml\"\n[paths.legacy]\nrisk = \"info\"");
    let waived = |until: &str| waiver(&format!("file = \"models/waived.bpmn\"\nexpires = {until}"));
    folder
        .write("models/legacy/a.bpmn", xml(WORSE))
        .write("models/waived.bpmn", xml(BAD))
        .write("w.toml", waived("2999-01-01"))
        .branch_off();
    folder.write("w.toml", "").gate().is(1, "1 new finding, 2 existing");
    folder.write("w.toml", waived("2001-01-01")).gate().is(1, "its waiver has expired");
    folder.git("checkout -- .").git("mv models/legacy/a.bpmn models").gate().is(1, "2 new findings");
    folder
        .git("reset -q --hard")
        .git("mv models/good.bpmn models/legacy")
        .gate()
        .is(1, "no longer of the severity error");
}

#[test]
fn what_the_settings_take_out_of_reach_is_noted() {
    let (folder, head) = (repository(), "models = [\"models\"]\nrules = [\"rules\"]\n");
    folder.write("bpmnq.toml", format!("{head}ignore = [\"old.bpmn\"]")).gate().is(0, "now leaves out models/old.bpmn");
    folder
        .write("bpmnq.toml", format!("{head}[paths.\"old.bpmn\"]\nrisk = \"off\""))
        .gate()
        .is(0, "off or less severe for models/old.bpmn");
    folder
        .write("bpmnq.toml", format!("{head}[paths.models]\nrisk = \"off\""))
        .bpmnq(&["check"])
        .is(2, "every rule off");
    folder
        .write("bpmnq.toml", format!("{head}[paths.modles]\nrisk = \"off\""))
        .bpmnq(&["check"])
        .is(1, "no model is under");
    folder.git("checkout -- .").git("mv models/good.bpmn .").gate().is(0, "moved out of the project: models/good.bpmn");
}

#[test]
fn rewording_a_rule_fails_nothing_and_renaming_what_it_forbids_does() {
    let folder = project("");
    folder
        .write("rules/more.bpmnq", "rule slow { never \"Hurry\" }\nrule idle { never \"Gone\" }")
        .write("models/old.bpmn", xml(WORSE))
        .branch_off();
    folder
        .write("rules/risk.bpmnq", "rule risk { \"Check\" | \"Screen\" precedes \"Open*\" }")
        .gate()
        .is(0, "3 existing")
        .is(0, "as before");
    folder
        .git("checkout -- .")
        .write("models/old.bpmn", xml(WORSE).replace("name=\"Hurry\"", "name=\"Rush\""))
        .gate()
        .is(1, "applied to \"Hurry\"");
}

#[test]
fn a_changed_model_that_the_checkout_lacks_is_an_error() {
    let folder = repository();
    folder
        .write("models/far/a.bpmn", xml(BAD))
        .commit()
        .git("sparse-checkout set rules models/near")
        .gate()
        .is(2, "sparse checkout");
}

#[test]
fn a_fault_that_a_wsdl_gains_is_a_new_finding_of_its_process() {
    let folder = crate::services::samples(&["rental"]);
    folder.write("bpmnq.toml", "models = [\"rental\"]\nrules = [\"r.bpmnq\"]\n");
    folder.write("r.bpmnq", r#"rule r { "cancel" leads-to "Refund" }"#).branch_off();
    let reply = r#"<output message="r:capture_reverseResponse"/>"#;
    let wsdl = folder
        .read("rental/payments.wsdl")
        .replace(reply, &format!(r#"{reply}<fault name="late" message="r:declined"/>"#));
    folder.write("rental/payments.wsdl", wsdl).gate().is(1, "1 new");
}

#[test]
fn what_joins_or_leaves_the_project_excuses_no_finding() {
    let folder = project("ignore = [\"models/drafts\"]");
    folder.write("models/drafts/bad.bpmn", xml(BAD)).write("models/main.bpmn", caller("main", "inner", "Open"));
    folder.write("models/lib/inner.bpmn", callee("inner", "start -> Check -> end")).branch_off();
    let (settings, within) = (folder.read("bpmnq.toml"), |path| folder.bpmnq(&["check", "--since", "main", path]));
    folder.write("bpmnq.toml", settings.replace("drafts\"", "drafts\", \"models/lib\"")).gate().is(1, "1 new finding");
    folder.write("bpmnq.toml", settings.replace("models/drafts", "none"));
    within("models").is(1, "1 new finding");
    folder.write("bpmnq.toml", settings).git("mv models/drafts/bad.bpmn models/bad.bpmn");
    within("models/bad.bpmn").is(1, "1 new finding");
}

#[test]
fn a_project_file_above_does_not_stand_in_for_a_deleted_one() {
    let folder = repository();
    folder.write("models/bpmnq.toml", "rules = [\"../rules\"]").git("checkout -q main").commit();
    folder.remove("models/bpmnq.toml").bpmnq(&["check", "--since", "main", "models"]).is(2, "is deleted");
    folder.bpmnq(&["check", "--since", "main", "models", "--config", "bpmnq.toml"]).is(0, "");
}

#[test]
fn a_mistake_in_the_earlier_rules_hides_no_lapse() {
    let folder = project("");
    folder.write("rules/more.bpmnq", "rule {").write("models/other.bpmn", xml(GOOD)).branch_off();
    folder.write("rules/more.bpmnq", "rule more { sound }").gate().is(0, "0 new findings");
    folder.write("models/good.bpmn", xml(&GOOD.replace("Open", "Opn"))).gate().is(1, "1 new finding");
}

#[test]
fn a_mistake_in_the_earlier_settings_hides_no_lapse() {
    let folder = project("");
    let settings = folder.read("bpmnq.toml");
    folder.write("bpmnq.toml", format!("{settings}nonsense")).write("models/other.bpmn", xml(GOOD)).branch_off();
    folder.write("bpmnq.toml", settings).gate().is(0, "had mistakes");
    folder.write("models/good.bpmn", xml(&GOOD.replace("Open", "Opn"))).gate().is(1, "1 new finding");
}

#[test]
fn renaming_what_may_not_come_between_is_a_lapse() {
    let (folder, model) = (project(""), xml("start -> Amend -> Check -> Open -> end"));
    folder.write("rules/risk.bpmnq", RULE.replace(" }", r#" without "Amend" }"#));
    folder.write("models/good.bpmn", &model).write("models/other.bpmn", &model).branch_off();
    folder
        .write("models/good.bpmn", model.replace(r#"name="Amend""#, r#"name="Adjust""#))
        .gate()
        .is(1, "1 new finding");
}

#[test]
fn a_submodule_that_is_gone_is_an_error() {
    let (folder, part) = (project(""), Folder::new());
    part.write("check.bpmn", callee("check", "start -> Check -> end")).branch_off();
    folder.git("init -q -b main").git(&format!("submodule add -q {} models/part", part.path("").display()));
    folder
        .commit()
        .git("checkout -q -b work")
        .git("rm -q models/part")
        .gate()
        .is(2, "models/part: unreadable: this submodule");
}

#[test]
#[cfg(unix)]
fn a_callee_that_is_deleted_behind_a_link_or_a_filter_is_noticed() {
    for is_filtered in [false, true] {
        let folder = project("");
        let name = if is_filtered { "models/check.bpmn" } else { "shared/check.bpmn" };
        folder
            .write("models/a.bpmn", caller("a", "check", "Open"))
            .write(name, callee("check", "start -> Check -> end"));
        folder.write("shared/other.bpmn", xml(GOOD)).git("init -q -b main");
        std::os::unix::fs::symlink("../shared", folder.path("models/shared")).unwrap();
        if is_filtered {
            folder.write(".gitattributes", "*.bpmn filter=z\n").git("config filter.z.clean base64");
            folder.git("config filter.z.smudge base64\t-d");
        }
        folder.commit().git("checkout -q -b work").remove(name).gate().is(1, "1 new finding");
    }
}

#[test]
fn a_draft_that_replaces_the_models_of_a_folder_is_new() {
    let folder = Folder::new();
    folder.write("r.bpmnq", RULE).write("live/one.bpmn", callee("one", "start -> A -> B -> C -> D -> E -> end"));
    folder.write("drafts/two.bpmn", xml(BAD)).branch_off().git("mv drafts/two.bpmn live").remove("live/one.bpmn");
    folder.bpmnq(&["check", "live", "-r", "r.bpmnq", "--since", "main"]).is(1, "1 new finding");
}

/// The rental processes in `models`, with the WSDL of the payments at `wsdl`.
pub fn rental(wsdl: &str) -> Folder {
    let folder = Folder::new();
    for name in ["broker.bpel", "rental.wsdl", "payments.wsdl"] {
        let text = std::fs::read_to_string(format!("docs/examples/rental/{name}")).unwrap();
        let place = if name == "payments.wsdl" { wsdl.to_owned() } else { format!("models/{name}") };
        folder.write(&place, text.replace("\"payments.wsdl", &format!("\"../{wsdl}")));
    }
    folder.write("bpmnq.toml", "models = [\"models\"]");
    folder
}

pub fn broken(wsdl: &str) -> String {
    wsdl.replace(r#"operation name="capture""#, r#"operation name="other""#)
}

#[test]
fn an_import_has_changed_whatever_its_name_and_staged_or_not() {
    let folder = rental("payments.xml");
    folder.branch_off().gate().is(0, "no model to check has changed");
    folder.write("payments.xml", broken(&folder.read("payments.xml"))).gate().is(1, "no operation capture");

    let folder = rental("payments.wsdl");
    let wsdl = folder.read("payments.wsdl");
    folder
        .remove("payments.wsdl")
        .branch_off()
        .write("payments.wsdl", broken(&wsdl))
        .gate()
        .is(1, "no operation capture");
}

#[test]
fn renaming_a_bpel_activity_is_a_lapse() {
    let folder = rental("payments.wsdl");
    let rule = r#""Authorise" precedes ("Capture*" | "Refund")"#;
    let renamed = |name: &str| {
        folder
            .git("checkout -q .")
            .write("models/broker.bpel", folder.read("models/broker.bpel").replace(r#""Capture""#, name));
        folder.bpmnq(&["check", "--since", "main", "-e", rule])
    };
    folder.branch_off();
    renamed(r#""CaptureAll""#).is(0, "0 new");
    renamed(r#""Take""#).is(1, r#"no longer does now that it is called "Take""#);
}
