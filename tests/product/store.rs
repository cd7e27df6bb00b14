//! The store: the same results as the files, history, and faults.

use crate::differential::seeds;
use crate::random::Generator;
use crate::support::{Folder, Ran, definitions, xml};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const RISK: &str = r#""Check" precedes "Open""#;
const GOOD: &str = "start -> Check -> Open";
const BAD: &str = "start -> Open -> Check";

impl Folder {
    fn index(&self) -> Ran {
        self.bpmnq(&["index", "models", "--store", "store"])
    }

    fn stored(&self, arguments: &[&str]) -> Ran {
        self.bpmnq(&[arguments, &["--store", "store"]].concat())
    }

    fn check(&self) -> Ran {
        self.stored(&["check", "-e", RISK])
    }

    fn spawn(&self, arguments: &[&str]) -> std::process::Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bpmnq"));
        command.current_dir(self.path("")).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// So many models, each different, that all hold or all break the rule.
    fn fill(&self, count: usize, model: &str) -> &Self {
        (0..count).fold(self, |_, at| self.write(&format!("models/{at}.bpmn"), xml(&format!("{model} -> Task{at}"))))
    }

    #[track_caller]
    fn assert_same(&self, arguments: &[&str]) -> Ran {
        let from_files = self.bpmnq(&[arguments, &["models", "--format", "json"]].concat());
        assert_eq!(self.stored(&[arguments, &["--format", "json"]].concat()), from_files, "{arguments:?}");
        from_files
    }
}

fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    entries
        .filter(|path| path.is_file())
        .map(|path| (path.strip_prefix(folder).unwrap().to_owned(), fs::read(path).unwrap()))
        .collect()
}

fn copy(from: &Path, folder: &Folder, to: &str) {
    files(from).into_iter().for_each(|(path, bytes)| _ = folder.write(&format!("{to}/{}", path.display()), bytes));
}

#[test]
fn random_models_give_the_same_results_as_their_files_through_changes() {
    let (folder, first) = (Folder::new(), seeds(1).start);
    let mut generator = Generator::new(first);
    let selectors = [
        r#""n3""#,
        r#""n1*""#,
        r#""*2""#,
        "/^n.[05]$/",
        r#"id "n4""#,
        "boundary",
        "subprocess",
        r#"gateway "n5""#,
        r#"task in lane "Clerk""#,
        r#""n30" | "n2" except event"#,
        r#"flow from inclusive"#,
        r#""N 41.""#,
        r#"node with name = "n6""#,
    ];
    for round in 0..3 {
        for at in 0..80 {
            match generator.rng.u32(0..4) {
                0 => _ = fs::remove_file(folder.path(&format!("models/{at}.bpmn"))),
                1 if round > 0 => {}
                _ => {
                    _ = folder
                        .write(&format!("models/{at}.bpmn"), Generator::new(first + 80 * round + at).model().xml())
                }
            }
        }
        folder.index().is(0, &format!("snapshot {}", round + 1));
        for word in ["precedes", "leads-to", "~>", "!~>", "->", "requires", "excludes", "parallel-to", "separate-from"]
        {
            let [a, b] = [(); 2].map(|()| generator.pick(&selectors));
            folder.assert_same(&["check", "-e", &format!("{a} {word} {b}"), "--max-states", "20000"]);
            folder.assert_same(&["query", &format!("{a} {word} ?x:({b}) except \"n1*\""), "--max-states", "20000"]);
        }
        assert!(folder.assert_same(&["check"]).json()["summary"]["violated"].as_u64().unwrap() > 5);
    }
}

/// Tokens pile up in these, so the index has no bitsets for them, and keeps only what its searches have found.
#[test]
fn endless_models_get_the_verdicts_and_runs_of_their_files() {
    let long = "B -> C -> D -> E -> F -> G -> H -> I -> J -> K -> L -> M";
    let pile = format!("start -> xor -> xor2 -> and -> Ask -> xor; and -> Check -> {long} -> xor3 -> Open -> end");
    let folder = Folder::new();
    for (name, more) in [
        ("finishing", "xor2 -> end2"),
        ("livelocked", ""),
        ("stuck", "xor2 -> end2; xor3 -> and2 -> Open; Never -> and2"),
    ] {
        folder.write(&format!("models/{name}.bpmn"), xml(&format!("{pile}; {more}")));
    }
    let statements = [r#""Never" excludes "M""#, r#""Check" leads-to "Open""#, "no-livelock", "no-deadlock"];
    folder.write(
        "rules.bpmnq",
        String::from_iter((0..).zip(statements).map(|(at, it)| format!("rule r{at} {{ {it} }}\n"))),
    );
    folder.index().is(0, "3 added");
    let report = folder.assert_same(&["check", "-r", "rules.bpmnq"]).json();
    let verdicts = report["results"].as_array().unwrap().iter().map(|result| result["verdict"].as_str().unwrap());
    let expected = "holds holds holds, holds violated holds, unconfirmed violated holds violated";
    assert_eq!(Vec::from_iter(verdicts).join(" "), expected.replace(',', ""), "{report}");
}

#[test]
fn the_samples_are_checked_searched_and_drawn_with_the_files_gone() {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    copy(&root.join("repository"), &folder, "models");
    copy(&root.join("queries"), &folder, "queries");
    folder.index().is(0, "14 added");
    let audit = folder.assert_same(&["check", "-r", "queries"]);
    // The two lie in different files, of which one calls the other.
    folder.assert_same(&["query", "risk_check ~> account_opening", "-r", "queries"]).is(0, "business-account");
    folder.assert_same(&["check", "-e", r#"never "Opne account""#]).is(1, r#"did you mean "Open account""#);
    folder.assert_same(&["check", "-e", r#""Open inner door" excludes "Open account""#]).is(0, "");
    fs::remove_dir_all(folder.path("models")).unwrap();
    assert_eq!(folder.stored(&["check", "-r", "queries", "--format", "json"]), audit);
    folder
        .stored(&["check", "-r", "queries", "--evidence", "drawn", "-o", "report.html"])
        .is(1, "wrote the evidence of");
    assert!(fs::read_to_string(folder.path("report.html")).unwrap().contains("Pack partial package"));
    let shown = folder.stored(&["store", "show", "models/paper/airlock.bpmn"]);
    assert_eq!(shown.out, include_str!("../../repository/paper/airlock.bpmn"));
}

#[test]
fn snapshots_show_what_the_models_said_then() {
    let folder = Folder::new();
    let index_on = |seconds: &str, name: &[&str]| {
        folder.bpmnq_with(
            &[("SOURCE_DATE_EPOCH", seconds), ("TZ", "UTC")],
            &[&["index", "models", "--store", "store"], name].concat(),
        )
    };
    folder.write("models/a.bpmn", xml(GOOD)).write("models/b.bpmn", xml(GOOD));
    index_on("1767268800", &["--name", "audit-2026"]).is(0, "snapshot 1: 2 added, 0 changed, 0 removed");
    folder.index().is(0, "nothing has changed");
    // The same size, within the same second, and with the old time of change put back.
    let time = folder.path("models/a.bpmn").metadata().unwrap().modified().unwrap();
    folder.write("models/a.bpmn", xml(BAD));
    fs::File::options().write(true).open(folder.path("models/a.bpmn")).unwrap().set_modified(time).unwrap();
    fs::remove_file(folder.path("models/b.bpmn")).unwrap();
    index_on("1780315200", &[]).is(0, "snapshot 2: 0 added, 1 changed, 1 removed");

    folder.check().is(1, "0 hold, 1 violated");
    for then in ["1", "audit-2026", "2026-01-02", "2026-05-30", "2026-01-01T12:00:00Z"] {
        folder.stored(&["check", "-e", RISK, "--as-of", then]).is(0, "2 hold");
    }
    folder.stored(&["check", "--as-of", "2025-06-01"]).is(2, "the first snapshot is of 2026-01-01");
    folder.stored(&["check", "--as-of", "3"]).is(2, "there is no snapshot 3");
    folder.stored(&["check", "--as-of", "01/02/2026"]).is(2, "YYYY-MM-DD");
    assert_eq!(folder.stored(&["store", "show", "models/b.bpmn", "--as-of", "1"]).out, xml(GOOD));
    folder.stored(&["store", "show", "models/b.bpmn"]).is(2, "has no model");
    assert_eq!(folder.stored(&["store", "list"]).out.lines().count(), 1);
    folder.stored(&["store", "history"]).is(0, "audit-2026");
    folder.stored(&["store", "history", "models/b.bpmn"]).is(0, "removed");
    index_on("1780315201", &["--name", "audit-2026"]).is(2, "already");
}

#[test]
fn only_what_lies_under_the_given_paths_is_removed() {
    let folder = Folder::new();
    folder.write("models/a.bpmn", xml(GOOD)).write("more/b.bpmn", xml(BAD)).index();
    folder.stored(&["index", "more"]).is(0, "1 added, 0 changed, 0 removed; 2 models");
    folder.stored(&["index", "./more/"]).is(0, "2 models");
    folder.stored(&["index", "modles"]).is(2, "no such file");
    fs::remove_dir_all(folder.path("more")).unwrap();
    folder.stored(&["index", "more"]).is(0, "1 removed; 1 model");
}

#[test]
fn equal_content_is_stored_once() {
    let folder = Folder::new();
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(50_000).collect();
    (0..20).for_each(|at| _ = folder.write(&format!("models/{at}.bpmn"), definitions(&format!("<!-- {noise} -->"))));
    folder.index().is(0, "20 added");
    folder.stored(&["store", "backup", "backup"]).is(0, "");
    assert!(folder.path("backup").metadata().unwrap().len() < 50_000);
}

#[test]
fn a_model_that_has_become_unreadable_loses_its_verdict() {
    let folder = Folder::new();
    folder.fill(2, GOOD).index();
    folder.write("models/0.bpmn", &xml(GOOD)[..400]).index().is(2, "models/0.bpmn:").is(2, "1 changed");
    folder.assert_same(&["check", "-e", RISK]).is(2, "cut short");
    folder.assert_same(&["query", r#""Task1" at-most 1"#]).is(2, "cut short");
    folder.index().is(2, "nothing has changed");
    folder.fill(2, GOOD).index().is(0, "1 changed");
    folder.check().is(0, "2 hold");
}

#[test]
fn a_mistyped_store_is_an_error() {
    let folder = Folder::new();
    folder.fill(1, GOOD).check().is(2, "there is no store here");
    folder.stored(&["query", "sound"]).is(2, "there is no store here");
    assert!(!folder.path("store").exists());
    folder.bpmnq(&["index", "models", "--store", "models"]).is(2, "needs an empty one");
    folder.bpmnq(&["check", "--as-of", "1"]).is(2, "--store");
}

#[test]
fn a_store_of_format_1_opens_and_a_newer_one_is_refused_untouched() {
    let (folder, fixture) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1"));
    copy(&fixture.join("store"), &folder, "store");
    folder
        .bpmnq(&["store", "restore", fixture.join("backup").to_str().unwrap(), "--store", "restored"])
        .is(0, "2 snapshots");
    for store in ["store", "restored"] {
        folder.bpmnq(&["store", "verify", "--store", store]).is(0, "intact");
        folder.bpmnq(&["check", "-e", RISK, "--store", store]).is(2, "1 violated").is(2, "2 unreadable");
        folder.bpmnq(&["check", "-e", RISK, "--store", store, "--as-of", "first"]).is(0, "2 hold");
    }
    let newer = Folder::new();
    newer.write("store/store.json", r#"{"format":2}"#).write("store/sources/db", "?").fill(1, GOOD);
    let before = files(&newer.path("store"));
    newer.check().is(2, "takes a newer bpmnq");
    newer.index().is(2, "takes a newer bpmnq");
    assert_eq!(files(&newer.path("store")), before);
}

#[test]
fn a_backup_is_restored_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.fill(3, GOOD).index();
    folder.fill(3, BAD).index();
    folder.stored(&["store", "backup", "backup"]).is(0, "");
    folder.stored(&["store", "restore", "backup"]).is(2, "there is a store here already");
    let (history, bytes) = (folder.stored(&["store", "history"]), fs::read(folder.path("backup")).unwrap());
    fs::remove_dir_all(folder.path("store")).unwrap();
    for length in [0, 50, bytes.len() / 2, bytes.len() - 1] {
        folder.write("cut", &bytes[..length]).stored(&["store", "restore", "cut"]).is(2, "cut short");
        folder.check().is(2, "no snapshot");
    }
    folder.stored(&["store", "restore", "backup"]).is(0, "2 snapshots");
    assert_eq!(folder.stored(&["store", "history"]), history);
    folder.stored(&["check", "-e", RISK, "--as-of", "1"]).is(0, "3 hold");
}

#[test]
fn eight_commands_at_once_all_succeed() {
    let folder = Folder::new();
    folder.fill(50, GOOD);
    let index: &[&str] = &["index", "models", "--store", "store"];
    let mixed = [
        index,
        &["check", "--store", "store"],
        &["query", "sound", "--store", "store"],
        &["store", "verify", "--store", "store"],
    ];
    for commands in [[index; 4], mixed] {
        let children: Vec<_> = commands.iter().chain(&commands).map(|arguments| folder.spawn(arguments)).collect();
        assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    }
    assert_eq!(folder.stored(&["store", "history"]).out.lines().count(), 1);
}

/// The store has one whole state or the other, and all its earlier snapshots.
#[track_caller]
fn assert_whole(folder: &Folder, count: usize) {
    let ran = folder.check();
    assert!([format!("{count} hold"), format!("{count} violated")].iter().any(|all| ran.out.contains(all)), "{ran:?}");
    folder.stored(&["check", "-e", RISK, "--as-of", "1"]).is(0, &format!("{count} hold"));
    folder.stored(&["store", "verify"]).is(0, "intact");
}

#[test]
fn a_killed_index_leaves_the_last_complete_snapshot() {
    let folder = Folder::new();
    let kill_after = |wait: std::time::Duration| {
        let mut child = folder.spawn(&["index", "models", "--store", "store"]);
        std::thread::sleep(wait);
        child.kill().and_then(|()| child.wait()).unwrap();
    };
    folder.fill(200, GOOD);
    (0..6).for_each(|round| kill_after(std::time::Duration::from_millis(3 * round)));
    folder.index().is(0, "200 models");
    // The moments are spread over a whole run, however fast this machine is.
    let start = std::time::Instant::now();
    folder.fill(200, BAD).index();
    let whole = start.elapsed();
    for round in 0..16 {
        folder.fill(200, &format!("{} -> Round{round}", [GOOD, BAD][round as usize % 2]));
        kill_after(whole * round / 14);
        assert_whole(&folder, 200);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_complete_snapshot() {
    let folder = Folder::new();
    folder.fill(200, GOOD).index();
    folder.fill(200, BAD);
    // With a limit on the size of files, writes fail as they do on a full disk.
    let outcomes = [0, 1, 100, 400, 900, 1_100, 1_500, 2_200, 1_000_000].map(|blocks| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" index models --store store");
        let output = Command::new("sh")
            .current_dir(folder.path(""))
            .args(["-c", &script, env!("CARGO_BIN_EXE_bpmnq")])
            .output()
            .unwrap();
        assert!(
            output.status.success() || String::from_utf8_lossy(&output.stderr).contains("file too large"),
            "{output:?}"
        );
        assert_whole(&folder, 200);
        output.status.code().unwrap()
    });
    assert_eq!((outcomes[0], outcomes[8]), (2, 0));
    folder.check().is(1, "200 violated");
}

#[test]
fn damaged_bytes_never_become_a_verdict() {
    let original = Folder::new();
    original.fill(40, GOOD).index();
    original.fill(20, BAD).index();
    let commands: [&[&str]; 2] = [&["check", "-e", RISK], &["check", "-e", RISK, "--as-of", "1"]];
    let expected = commands.map(|command| original.stored(command));
    let (mut rng, mut named, mut rebuilt) = (fastrand::Rng::with_seed(seeds(1).start), 0, 0);
    for round in 0..40 {
        let (folder, part) = (Folder::new(), ["index", "sources"][round % 2]);
        copy(&original.path("store"), &folder, "store");
        let mut all = files(&folder.path("store").join(part));
        let (path, bytes) = all
            .iter_mut()
            .filter(|(path, _)| round % 5 == 0 || path.ends_with("db"))
            .max_by_key(|_| rng.u8(..))
            .unwrap();
        let used: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
        (0..1 + round % 7).for_each(|_| bytes[used[rng.usize(..used.len())]] = rng.u8(..));
        folder.write(&format!("store/{part}/{}", path.display()), bytes);

        let mut is_noticed = false;
        for (command, expected) in commands.iter().zip(&expected) {
            let ran = folder.stored(command);
            rebuilt += usize::from(ran.err.contains("rebuilding the index"));
            if (ran.status, &ran.out) != (expected.status, &expected.out) {
                assert_eq!(part, "sources", "{ran:?}");
                is_noticed = true;
                ran.is(2, "is damaged");
            }
        }
        if is_noticed {
            folder.stored(&["store", "verify"]).is(2, "is damaged");
            folder.stored(&["store", "backup", "backup"]).is(2, "is damaged");
            named += 1;
        }
    }
    assert!(named > 3 && rebuilt > 3, "{named} named, {rebuilt} rebuilt");
}

#[test]
fn a_model_keeps_its_history_and_its_file_however_it_is_named() {
    let folder = Folder::new();
    folder
        .write("models/a.bpmn", xml(GOOD))
        .bpmnq(&["index", "models", "--store", "store", "--name", "first"])
        .is(0, "1 added");
    folder.bpmnq(&["index", "./models/", "--store", "store"]).is(0, "nothing has changed");
    folder
        .write("models/a.bpmn", xml(BAD))
        .bpmnq(&["index", ".", "--store", "store"])
        .is(0, "0 added, 1 changed, 0 removed");
    folder.stored(&["check", "--as-of", "1", "--format", "html"]).is(0, r#"snapshot 1 \"first\" of 2"#);
    folder.stored(&["store", "backup", "models/a.bpmn"]).is(2, "is a model");
    folder.stored(&["check", "--format", "json", "-o", "models/a.bpmn"]).is(2, "is a model");
    folder.remove("store/store.json").check().is(2, "store.json is damaged");
}

#[test]
fn the_letters_of_a_regular_expression_lose_no_match() {
    let folder = Folder::new();
    for (at, label) in
        ["Cafe\u{301} au lait", "RIS\u{212a} check", "Risc", "Open-account", "Bananas"].iter().enumerate()
    {
        folder.write(&format!("models/{at}.bpmn"), xml(GOOD).replace("name=\"Check\"", &format!("name=\"{label}\"")));
    }
    folder.index();
    for pattern in [
        "cafe",
        "^risk c",
        "risck?$",
        "risc|zzzz",
        "(?x) ri sc",
        r"open\-acc",
        "abcd*|cafe",
        "(zzzz)?lait",
        "riscx{0}",
        "anas",
    ] {
        let found = folder.assert_same(&["query", &format!("/{pattern}/ -> ?next")]);
        assert!(found.out.contains("models/"), "{pattern}: {found:?}");
    }
}

#[test]
fn a_store_of_a_part_of_a_project_has_its_callees_and_leaves_the_rest_of_the_baseline() {
    use crate::project::{callee, caller, project};
    let folder = project("baseline = \"known.json\"");
    folder.write("models/a/main.bpmn", caller("main", "inner", "Done")).write("models/b/old.bpmn", xml(BAD));
    folder.write("models/b/inner.bpmn", callee("inner", "start -> Bribe -> end"));
    folder.bpmnq(&["check", "--update-baseline"]).is(0, "now has 1 finding");
    folder.stored(&["index", "models/a", "models/good.bpmn"]).is(0, "3 models");
    folder.stored(&["check", "-e", r#"may-be-absent; never "Bribe""#]).is(1, "called from: models/a/main.bpmn");
    folder.stored(&["check", "--update-baseline"]).is(0, "now has 1 finding");
    folder.remove("models/b/inner.bpmn").stored(&["index", "models/a"]).is(0, "1 removed");
    folder.bpmnq(&["simulate", "models/good.bpmn", "--format", "text", "-o", "known.json"]).is(2, "is not overwritten");
    folder.bpmnq(&["query", "task", "-o", "-"]).is(0, "models/good.bpmn");
}

#[test]
fn a_limit_of_one_command_does_not_stay_in_the_store() {
    let (folder, padding) = (Folder::new(), format!("<!-- {} -->", "x".repeat(1 << 20)));
    folder.write("models/big.bpmn", xml(BAD) + &padding).index().is(0, "1 added");
    fs::remove_dir_all(folder.path("store/index")).unwrap();
    folder.stored(&["check", "--max-file-size", "1"]).is(2, "--max-file-size");
    folder.check().is(1, "1 violated");
    folder.write("models/big.bpmn", xml(BAD)).write("models/big.wsdl", format!("<definitions/>{padding}"));
    folder.stored(&["index", "models", "--max-file-size", "1"]).is(2, "big.wsdl");
    folder.index().is(0, "1 changed");
}

#[test]
fn a_store_has_what_a_process_imports_from_elsewhere() {
    use crate::since::{broken, rental};
    let folder = rental("wsdl/payments.wsdl");
    folder.write("wsdl/payments.wsdl", broken(&folder.read("wsdl/payments.wsdl"))).bpmnq(&["index"]).is(0, "");
    folder.bpmnq(&["check", "--store", ".bpmnq-store"]).is(1, "no operation capture");
    rental("payments.xml").bpmnq(&["index"]).is(2, "cannot keep its import payments.xml");
}

#[test]
fn a_store_follows_its_project() {
    use crate::project::{callee, caller, project};
    let folder = project("");
    let check = |id| callee(id, "start -> Check -> end");
    folder.write("models/a/a.bpmn", caller("a", "check", "Open")).write("models/b/check.bpmn", check("check"));
    let verdict = |paths: &[&str]| {
        folder.bpmnq(&[&["index"], paths].concat()).is(0, "");
        folder.bpmnq(&["check", "--store", ".bpmnq-store"]).status
    };
    assert_eq!(verdict(&["models/a"]), 0);
    folder.write("models/b/check.bpmn", check("other"));
    assert_eq!(verdict(&["models/a"]), 1);
    folder.write("models/b/check.bpmn", check("check"));
    assert_eq!(verdict(&[]), 0);
    folder.write("bpmnq.toml", "models = [\"models/a\"]\nrules = [\"rules\"]").remove("models/b/check.bpmn");
    assert_eq!(verdict(&[]), 1);

    folder.bpmnq_in("models", &["check", "--store", "../.bpmnq-store"]).is(2, "named as from ..;");
    folder.bpmnq(&["store", "show", "models/a/a.bpmn", "-o", "bpmnq.toml"]).is(2, "is not overwritten");
}
