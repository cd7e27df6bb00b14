//! The reports of one `check`: which form goes where.

use super::arguments::{CheckArguments, Format};
use super::work::{now, tell, tell_unreadable};
use super::{Error, output};
use crate::batch::{Audit, RuleSource, Workspace};
use crate::language::Severity;
use crate::read::Limits;
use crate::report::{self, Dossier, MOST_RESULTS, Style};
use clap::ValueEnum;
use jiff::Timestamp;
use std::cell::LazyCell;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

/// Each report's format and file. One with no file goes to standard output.
pub fn destinations<'a, F: ValueEnum + Copy>(
    formats: &[F],
    outputs: &'a [PathBuf],
    usual: F,
) -> Result<Vec<(F, Option<&'a Path>)>, Error> {
    let mut paths: Vec<_> = outputs.iter().map(|path| Some(&**path).filter(|path| *path != "-")).collect();
    paths.extend(paths.is_empty().then_some(None));
    if !formats.is_empty() && formats.len() != paths.len() {
        let advice =
            "give each -o its own --format, in the same order, or let the endings choose; `-o -` is standard output";
        return Err(Error::Other(advice.to_owned()));
    }
    let destination = |(at, &path): (usize, &Option<&'a Path>)| match paths[..at].contains(&path) {
        true => Err(Error::Other(format!(
            "two reports would go to {}",
            path.map_or("standard output".into(), Path::to_string_lossy)
        ))),
        false => Ok((output::format(formats.get(at).copied(), path, usual)?, path)),
    };
    paths.iter().enumerate().map(destination).collect()
}

pub struct Reports<'a> {
    /// One with no path goes to standard output.
    all: Vec<(Format, Option<&'a Path>)>,
    style: Style,
    date: Timestamp,
}

impl<'a> Reports<'a> {
    pub fn new(arguments: &'a CheckArguments) -> Result<Self, Error> {
        let all = destinations(&arguments.format, &arguments.output, Format::Text)?;
        if all.contains(&(Format::Xlsx, None)) && std::io::stdout().is_terminal() {
            return Err(Error::Other("a workbook is not for a terminal; name a file with -o".to_owned()));
        }
        let reports = Self {
            all,
            style: Style { colour: false, stats: arguments.stats, verbose: arguments.verbose },
            date: Timestamp::default(),
        };
        Ok(if reports.are_for_auditors() { Self { date: now()?, ..reports } } else { reports })
    }

    pub fn paths(&self) -> Vec<&'a Path> {
        self.all.iter().filter_map(|(_, path)| *path).collect()
    }

    pub fn are_for_auditors(&self) -> bool {
        self.all.iter().any(|(format, _)| matches!(format, Format::Html | Format::Xlsx))
    }

    pub fn have_fingerprints(&self) -> bool {
        self.all.iter().any(|(format, _)| matches!(format, Format::Sarif | Format::Gitlab))
    }

    /// Returns what went wrong. One report that cannot be written stops no other.
    pub fn write(
        &self,
        audit: &Audit,
        workspace: &Workspace,
        (rule_sources, snapshot): (&[RuleSource], Option<String>),
        threshold: Severity,
        limits: &Limits,
    ) -> Vec<String> {
        let dossier = Dossier { audit, rule_sources, snapshot, date: self.date };
        let (remarks, mut troubles) = (LazyCell::new(|| report::remarks(audit, workspace)), Vec::new());
        for &(format, path) in &self.all {
            let style = Style { colour: path.is_none() && output::stdout_has_colour(), ..self.style };
            let written = output::write(path, |out| match format {
                Format::Text => report::write_text(audit, style, out),
                Format::Json => report::write_json(audit, style, out),
                Format::Csv => report::write_csv(audit, out),
                Format::Xlsx => report::write_xlsx(&dossier, out),
                Format::Html => report::write_html(&dossier, limits, out).map(|undrawn| troubles.extend(undrawn)),
                Format::Sarif => report::write_sarif(audit, &remarks, workspace, out),
                Format::Junit => report::write_junit(audit, &remarks, workspace, threshold, out),
                Format::Github => report::write_github(audit, &remarks, out),
                Format::Gitlab => report::write_gitlab(&remarks, out),
                Format::Markdown => report::write_markdown(audit, &remarks, workspace, threshold, out),
            });
            troubles.extend(written.err().map(|error| error.to_string()));
            if format == Format::Sarif && remarks.len() > MOST_RESULTS {
                tell(
                    "note",
                    &format!(
                        "the SARIF report has the gravest {MOST_RESULTS} of {} results, as GitHub takes no more",
                        remarks.len()
                    ),
                );
            }
        }
        // Where nobody reads the report, what went wrong with the job itself is still said.
        if !self.all.iter().any(|report| matches!(report, (Format::Text | Format::Github, None))) {
            audit.unreadable.iter().for_each(tell_unreadable);
            audit.typos.iter().for_each(|typo| _ = writeln!(anstream::stderr(), "{}", typo.mistake.render(true)));
        }
        let has_notes =
            |format| matches!(format, Format::Text | Format::Json | Format::Html | Format::Sarif | Format::Markdown);
        if !self.all.iter().any(|&(format, _)| has_notes(format)) {
            audit.notes().for_each(|(model, note)| tell("note", &format!("{model}: {note}")));
        }
        if self.all.iter().all(|(_, path)| path.is_some()) {
            _ = report::write_summary(audit, Style::default(), &mut anstream::stderr());
        }
        troubles
    }
}
