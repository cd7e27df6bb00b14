//! A comment for a pull request. All of users' text stands in code spans, where it can be no
//! markup, link or mention.

use super::remarks::Remark;
use super::text::{waiver_in_words, write_summary};
use super::{Style, printable};
use crate::batch::{Audit, Workspace};
use crate::check::Standing;
use crate::language::Severity;
use std::io::{self, Write};

/// In bytes. GitHub takes a comment of 65,536 characters.
const LONGEST: usize = 60_000;
const LONGEST_SPAN: usize = 1_000;

fn code(text: &str) -> String {
    let ending = if text.len() > LONGEST_SPAN { "…" } else { "" };
    let text = printable(&text[..text.floor_char_boundary(LONGEST_SPAN)]);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{ending}{gap}{fence}")
}

fn item(remark: &Remark, is_in_full: bool) -> String {
    let place = code(&format!("{}:{}", remark.file, remark.position.line));
    let lines =
        remark.lines.iter().take(if is_in_full { usize::MAX } else { 1 }).map(|line| format!("\n  - {}", code(line)));
    format!("- **{}** {} in {place}{}\n", remark.severity.word(), code(remark.rule), lines.collect::<String>())
}

pub fn write_markdown(
    audit: &Audit,
    remarks: &[Remark],
    workspace: &Workspace,
    threshold: Severity,
    out: &mut impl Write,
) -> io::Result<()> {
    let result = match (audit.unreadable.is_empty(), audit.fails(threshold)) {
        (false, _) => "not all models could be checked",
        (true, true) => "failed",
        (true, false) => "passed",
    };
    let mut summary = Vec::new();
    write_summary(audit, Style::default(), &mut summary)?;
    writeln!(out, "## bpmnq: {result}\n")?;
    String::from_utf8_lossy(&summary).lines().try_for_each(|line| writeln!(out, "{}\n", code(line)))?;

    let of = |is_wanted: fn(&Standing) -> bool, is_in_full| -> Vec<String> {
        remarks.iter().filter(|remark| is_wanted(remark.standing())).map(|remark| item(remark, is_in_full)).collect()
    };
    let (fixed, notes) = audit.comparison.as_ref().map(|it| (&it.fixed[..], &it.notes[..])).unwrap_or_default();
    let fixed = fixed.iter().map(|it| {
        format!(
            "- {} in {}\n  - {}\n",
            code(&it.rule),
            code(&workspace.path_in_repository(&it.model)),
            code(&it.message)
        )
    });
    let waivers =
        audit.waivers().map(|(waiver, state)| format!("- {}: {}\n", state.word(), code(&waiver_in_words(waiver))));
    let assumptions = audit
        .notes()
        .map(|(model, note)| format!("- {}: {}\n", code(&workspace.path_in_repository(model)), code(note)));
    let mut room = LONGEST;
    for (title, is_folded, items) in [
        ("Notes", false, notes.iter().map(|note| format!("- {}\n", code(note))).collect()),
        (if audit.comparison.is_some() { "New" } else { "Findings" }, false, of(Standing::counts, true)),
        ("Fixed", false, fixed.collect()),
        ("Waivers", false, waivers.collect()),
        ("Assumptions", true, assumptions.collect()),
        ("Waived", true, of(|standing| matches!(standing, Standing::Waived(_)), false)),
        ("Existing", true, of(|standing| *standing == Standing::Existing, false)),
    ] {
        let (count, mut shown) = (items.len(), String::new());
        let fitting = items.iter().take_while(|item| room.checked_sub(item.len()).map(|left| room = left).is_some());
        let left_out = count - fitting.inspect(|item| shown.push_str(item)).count();
        if left_out > 0 {
            shown += &format!("- … and {left_out} more\n");
        }
        match (count, is_folded) {
            (0, _) => {}
            (_, false) => writeln!(out, "### {title} ({count})\n\n{shown}")?,
            (_, true) => writeln!(out, "<details><summary>{title} ({count})</summary>\n\n{shown}\n</details>\n")?,
        }
    }
    Ok(())
}
