//! When the world around a command goes wrong, and files as people save them.

use crate::support::Folder;

const MODEL: &str = include_str!("../../repository/paper/fulfilment.bpmn");
const RULE: &str = "# Prüfung\nrule r {\n  \"Pack complete package\" precedes \"Send package\"\n}\n";

#[test]
fn encodings_line_ends_and_odd_paths_change_nothing() {
    let report = |save: &dyn Fn(&str) -> Vec<u8>| {
        let folder = Folder::new();
        folder.write("Mes modèles/Commande 1.BPMN", save(MODEL)).write("Règles/a b.bpmnq", save(RULE));
        folder.write("bpmnq.toml", save("models = [\"Mes modèles\"]\nrules = [\"Règles\"]\n"));
        folder.write(
            "é.csv",
            save("case,activity,time\n1,Send package,2027-01-01\n2,Pack complete package,2027-01-01\n"),
        );
        [&["check"][..], &["log", "check", "é.csv"]].map(|line| folder.bpmnq(line).is(1, "1 violated").out.clone())
    };
    let (clean, marked) = (report(&|text| text.into()), |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(report(&|text| marked(text).into()), clean);
    assert_eq!(report(&|text| marked(text).encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(report(&|text| marked(text).encode_utf16().flat_map(u16::to_be_bytes).collect()), clean);
}

#[test]
fn no_output_takes_the_place_of_a_model_or_a_wsdl() {
    let folder = Folder::new();
    folder.write("a.bpmn", MODEL).write("b.bpmn", MODEL).write("c.xml", MODEL).write("d.wsdl", MODEL);
    for line in ["render a.bpmn -o b.bpmn", "check a.bpmn -o c.xml", "export a.bpmn --to bpmn -o d.wsdl"] {
        let arguments: Vec<_> = line.split(' ').collect();
        folder.bpmnq(&arguments).is(2, "is not overwritten");
        assert_eq!(folder.read(arguments[arguments.len() - 1]), MODEL);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_a_closed_pipe_keeps_the_verdict() {
    use std::process::{Command, Stdio};
    let folder = Folder::new();
    folder.write("a.bpmn", MODEL).write("r.bpmnq", RULE);
    for (line, status) in
        [("check a.bpmn -r r.bpmnq", 1), ("render a.bpmn", 0), ("simulate a.bpmn", 0), ("completions zsh", 0)]
    {
        let run = |out: Stdio| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_bpmnq"));
            let output = command.args(line.split(' ')).current_dir(folder.path("")).stdout(out).output().unwrap();
            (output.status.code(), String::from_utf8(output.stderr).unwrap().contains("no space left"))
        };
        assert_eq!(run(std::fs::File::create("/dev/full").unwrap().into()), (Some(2), true), "{line}");
        assert_eq!(run(std::io::pipe().unwrap().1.into()), (Some(status), false), "{line}");
    }
}

#[test]
#[cfg(unix)]
fn links_that_loop_hide_no_model() {
    let folder = Folder::new();
    folder.write("m/a.bpmn", MODEL);
    std::os::unix::fs::symlink("..", folder.path("m/up")).unwrap();
    folder.bpmnq(&["check", "m"]).is(0, "1 model ");
    std::os::unix::fs::symlink("b.bpmn", folder.path("m/b.bpmn")).unwrap();
    folder.bpmnq(&["check", "m"]).is(2, "m/b.bpmn");
}

#[test]
fn each_command_has_a_man_page_and_completions() {
    let folder = Folder::new();
    folder.bpmnq(&["man", "pages"]).is(0, "");
    assert!(folder.read("pages/bpmnq-log-replicate.1").contains("anonymize"));
    folder.bpmnq(&["completions", "fish"]).is(0, "update-baseline");
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_leaves_the_old_output_and_no_draft() {
    use std::process::Command;
    let folder = Folder::new();
    folder.write("a.bpmn", MODEL).write("out/runs.xes", "old");
    let mut command = Command::new("env");
    command.args(["--default-signal", env!("CARGO_BIN_EXE_bpmnq")]);
    let line = "simulate a.bpmn -n 5000000 -o out/runs.xes".split(' ');
    let mut child = command.args(line).current_dir(folder.path("")).spawn().unwrap();
    let sizes = || {
        folder.path("out").read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect::<Vec<_>>()
    };
    while sizes().iter().all(|&size| size < 100) && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), sizes()), (Some(130), vec![3]));
}
