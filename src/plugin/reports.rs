//! The findings of one model, as bpmnlint takes them.

use super::pack::{Known, Pack, Settings, process_key};
use crate::check::Checker;
use crate::language::Severity;
use crate::model::{Callee, Model, Project};
use crate::policy::{Listed, in_order};
use crate::read::{Mentions, read_model};
use compact_str::CompactString;
use jiff::civil::Date;
use serde::Serialize;
use std::sync::Arc;

pub struct Linter {
    checker: Checker,
    settings: Settings,
    callees: Vec<Callee>,
    models: Vec<Known>,
}

#[derive(Serialize)]
pub struct Report {
    /// That of an element, if the report has one.
    id: Option<CompactString>,
    rule: String,
    /// It is an error just if it fails `bpmnq check`.
    severity: Severity,
    message: String,
}

impl Linter {
    pub fn new(pack: &Pack) -> Result<Self, String> {
        let mut settings = pack.settings()?;
        let budget = settings.config.budget;
        let mut checker =
            Checker::new(std::mem::take(&mut settings.rules), crate::Settings { budget, ..Default::default() });
        checker.lists_all_offenders = true;
        let callee = |known: &Known| {
            let model = read_model(&pack.bytes(&known.path)?, &settings.config.limits);
            Some(
                model
                    .map(|model| Callee { file: known.path.as_str().into(), model: Arc::new(model) })
                    .map_err(|error| format!("{}: {error}", known.path)),
            )
        };
        let callees = pack.models.iter().filter_map(callee).collect::<Result<_, _>>()?;
        Ok(Self { checker, callees, settings, models: pack.models.clone() })
    }

    /// The files that `model` may be.
    fn paths_of(&self, model: &Model) -> Vec<&str> {
        let (processes, shape) = (process_key(&Mentions::of(model)), Some(format!("{:x}", model.shape(true))));
        let mut alike: Vec<&Known> = self.models.iter().filter(|known| known.processes == processes).collect();
        if alike.iter().any(|known| known.shape == shape) {
            alike.retain(|known| known.shape == shape);
        }
        alike.iter().map(|known| &*known.path).collect()
    }

    pub fn reports(&self, xml: &str, today: Date) -> Result<Vec<Report>, String> {
        let (Settings { config, waivers, baseline, .. }, rules) = (&self.settings, self.checker.rules());
        let model = Arc::new(read_model(xml.as_bytes(), &config.limits).map_err(|error| error.cause)?);
        let paths = self.paths_of(&model);
        let (path, mut project) = (if let [only] = paths[..] { only } else { "" }, Project::default());
        self.callees.iter().filter(|callee| *callee.file != *path).for_each(|callee| project.add(callee));
        if !path.is_empty() {
            project.add(&Callee { file: path.into(), model: model.clone() });
        }
        let mut checked = self.checker.check_in(&model, path, &project);
        if path.is_empty() {
            config.grade_for_any_path(rules, &mut checked);
        } else {
            config.grade(rules, path, &mut checked);
            waivers.apply(rules, path, &mut checked, today);
            let known =
                baseline.iter().flat_map(|baseline| baseline.records(path)).flat_map(|record| &record.fingerprints);
            checked.compare_with(rules, &known.map(String::as_str).collect());
        }
        let report = |listed: &Listed| {
            let Listed { rule, finding, severity, .. } = *listed;
            let place = finding.file().map(|file| format!(" (in {file})")).unwrap_or_default();
            let standing = finding
                .standing
                .word()
                .filter(|_| !finding.standing.counts())
                .map(|word| format!("{word}: "))
                .unwrap_or_default();
            let words =
                [format!("{standing}{}{place} [{}]", finding.message, rule.id)].into_iter().chain(listed.notes());
            Report {
                id: checked.own_element(finding).map(|element| element.id.clone()).filter(|id| !id.is_empty()),
                rule: rule.id.clone(),
                severity: match severity {
                    _ if !finding.standing.counts() => Severity::Info,
                    _ if severity >= config.fail_on => Severity::Error,
                    _ => severity,
                },
                message: words.collect::<Vec<_>>().join("; "),
            }
        };
        let mut reports: Vec<Report> = in_order(rules, &checked).iter().map(report).collect();
        let needs_path = config.grades_by_path()
            || baseline.is_some()
            || !waivers.all.is_empty()
            || rules.iter().any(|rule| !rule.files.is_empty());
        if paths.len() > 1 && needs_path && !reports.is_empty() {
            let message = format!(
                "{} and {} have the same process ids, so the strictest settings are used, and no waiver",
                paths[0], paths[1]
            );
            reports.push(Report { id: None, rule: "project".to_owned(), severity: Severity::Info, message });
        }
        Ok(reports)
    }
}
