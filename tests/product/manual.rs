//! The commands, rules and links that the manual shows.
#![cfg(unix)]

use crate::support::Folder;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Gives the names that the manual uses for a user's own files to samples, in a git repository.
const SET_UP: &str = r#"
cp -r "$ROOT/repository" "$ROOT/queries" . && mkdir docs && cp -r "$ROOT/docs/examples" docs
cp -r repository models && cp -r queries rules && sed 's/rule risk-before-account/rule risk/' queries/banking.bpmnq > rules/banking.bpmnq
rm -r rules/drawn
cp repository/logs/fulfilment.csv orders.csv && cp repository/paper/account-opening.bpmn order.bpmn
cp docs/examples/incident/order.bpmn generated.bpmn20.xml
SOURCE_DATE_EPOCH=1700000000 bpmnq index models --store audit-store
git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm all && git branch origin/main
"#;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = Path::new("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "ARCHITECTURE.md", "repository/README.md"].map(PathBuf::from);
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain(others);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn shell(folder: &Folder, script: &str) -> std::process::Output {
    let binaries = Path::new(env!("CARGO_BIN_EXE_bpmnq")).parent().unwrap().display();
    let mut command = Command::new("sh");
    command
        .env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()))
        .env("ROOT", env!("CARGO_MANIFEST_DIR"));
    command.args(["-ec", script]).current_dir(folder.path("")).output().unwrap()
}

#[test]
fn each_command_does_its_job() {
    let (mut count, mut failures) = (0, Vec::new());
    for (path, page) in pages().into_iter().filter(|(_, page)| page.contains("```sh")) {
        let folder = Folder::new();
        assert!(shell(&folder, SET_UP).status.success());
        for block in blocks(&page, "sh").map(|block| block.replace("\\\n", "")) {
            let moves: String =
                block.lines().filter(|line| line.starts_with("cd ")).map(|line| format!("{line}\n")).collect();
            // A server never ends.
            for line in block.lines().filter(|line| line.starts_with("bpmnq ") && !line.starts_with("bpmnq serve")) {
                let output = shell(&folder, &format!("{moves}{line}"));
                let failure = format!("{}: {line}\n{}", path.display(), String::from_utf8_lossy(&output.stderr));
                failures.extend((!matches!(output.status.code(), Some(0 | 1))).then_some(failure));
                count += 1;
            }
        }
    }
    assert!(failures.is_empty() && count > 60, "{count}: {}", failures.join("\n"));
}

#[test]
fn each_rule_parses() {
    let is_rule = |block: &&str| block.lines().any(|line| line.starts_with("rule "));
    let (mut count, mut failures, folder) = (0, Vec::new(), Folder::new());
    assert!(shell(&folder, SET_UP).status.success());
    for (path, page) in pages() {
        for block in blocks(&page, "").filter(is_rule) {
            let ran = folder.write("rules/shown.bpmnq", block).bpmnq(&["explain", "-r", "rules/shown.bpmnq"]);
            failures.extend((ran.status != 0).then(|| format!("{}: {}", path.display(), ran.err)));
            count += 1;
        }
    }
    assert!(failures.is_empty() && count > 5, "{count}: {}", failures.join("\n"));
}

#[test]
fn each_link_leads_somewhere() {
    for (path, page) in pages() {
        for link in
            page.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', '\''], "")
            };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            let is_there = if heading.is_empty() {
                target.exists()
            } else {
                std::fs::read_to_string(&target).is_ok_and(has_heading)
            };
            // The crate leaves the plugin out.
            assert!(is_there || file.contains("bpmnlint-plugin"), "{}: {link}", path.display());
        }
    }
}
