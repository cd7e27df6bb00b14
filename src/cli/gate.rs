//! The parts of `check` that make it a gate: `--since`, the baseline and the waivers.

use super::arguments::{CheckArguments, GateArguments};
use super::models::Surroundings;
use super::work::{start_threads, tell, with_progress};
use super::{Error, output, store};
use crate::batch::{
    Audit, Current, Gate, Reading, RuleSource, RulesError, Since, Workspace, joined, read_text, some_of, today,
};
use crate::check::{Checker, Standing};
use crate::policy::{Baseline, Waivers};
use crate::read::Limits;
use crate::report::counted;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct GateFiles {
    baseline: Option<PathBuf>,
    is_to_be_updated: bool,
    waivers: Option<PathBuf>,
}

impl GateFiles {
    pub fn new(arguments: &GateArguments, workspace: &Workspace) -> Result<Self, Error> {
        let own = Self::of_project(workspace);
        let baseline = arguments.baseline.clone().or(own.baseline).filter(|_| !arguments.no_baseline);
        if arguments.update_baseline && baseline.is_none() {
            return Err(Error::Other(
                "there is no baseline to update; name one with --baseline FILE, or in bpmnq.toml".to_owned(),
            ));
        }
        Ok(Self {
            baseline,
            is_to_be_updated: arguments.update_baseline,
            waivers: arguments.waivers.clone().or(own.waivers),
        })
    }

    pub fn of_project(workspace: &Workspace) -> Self {
        let [baseline, waivers] = workspace.baseline_and_waivers();
        Self { baseline, is_to_be_updated: false, waivers }
    }

    /// Refuses a report in the place of a baseline or waivers, even of those that this run does not read.
    pub fn protect(&self, workspace: &Workspace, outputs: &[&Path]) -> Result<(), Error> {
        let files =
            Vec::from_iter(workspace.baseline_and_waivers().into_iter().chain([self.baseline.clone()]).flatten());
        outputs.iter().try_for_each(|output| output::refuse_among(output, files.iter().cloned()))
    }

    pub fn are_any(&self) -> bool {
        self.baseline.is_some() || self.waivers.is_some()
    }

    pub fn open(&self, workspace: &Workspace, limits: &Limits) -> Result<(Gate, Vec<RuleSource>), RulesError> {
        let mut sources = Vec::new();
        let mut read = |path: &PathBuf| {
            read_text(path, limits, None).inspect(|source| sources.push(RuleSource::of(source, Some(path))))
        };
        let baseline = match &self.baseline {
            Some(path) if path.exists() => Some(Baseline::parse(&read(path)?)?),
            Some(_) if self.is_to_be_updated => Some(Baseline::default()),
            Some(path) => {
                let cause = "there is no such baseline; `bpmnq check --update-baseline` makes it".to_owned();
                return Err(RulesError::Unreadable { name: path.to_string_lossy().into(), cause });
            }
            None => None,
        };
        let waivers = match &self.waivers {
            Some(path) => Waivers::parse(&read(path)?)?,
            None => Waivers::default(),
        };
        let today = if waivers.all.is_empty() { Default::default() } else { today() };
        Ok((Gate { workspace: workspace.clone(), waivers, baseline, today, has_all_rules: true }, sources))
    }

    /// Writes the baseline, after which no finding of the audit is new.
    pub fn update_baseline(&self, gate: &Gate, audit: &mut Audit, is_whole: bool) -> Result<(), Error> {
        // Without it, the findings of its callers are not their true ones.
        if let Some(file) = audit.unreadable.first() {
            return Err(Error::Other(format!("{file}; the baseline is left as it is")));
        }
        let baseline = gate.updated_baseline(audit, is_whole);
        output::write(self.baseline.as_deref(), |out| out.write_all(baseline.text().as_bytes()))?;
        let (name, added) = (self.baseline.clone().unwrap_or_default(), audit.standings().new);
        tell(
            "note",
            &format!("{} now has {}, {added} of them new", name.display(), counted(baseline.count(), "finding")),
        );
        let findings = audit
            .models
            .iter_mut()
            .flat_map(|model| &mut model.checked.outcomes)
            .flat_map(|outcome| &mut outcome.findings);
        findings
            .filter(|finding| finding.standing == Standing::New)
            .for_each(|finding| finding.standing = Standing::Existing);
        Ok(())
    }
}

/// The audit of what has changed. With `is_project_chosen`, a flag has named the project file or asked for none.
pub fn check_since(
    arguments: &CheckArguments,
    (revision, is_project_chosen): (&str, bool),
    mut surroundings: Surroundings,
    (checker, rule_sources): (&Checker, &[RuleSource]),
    gate: &mut Gate,
    wants_labels: bool,
) -> Result<Audit, Error> {
    let (Surroundings { workspace, limits, for_pictures, .. }, models) = (&surroundings, &arguments.models);
    let (workspace, limits, for_pictures, choice) = (*workspace, *limits, *for_pictures, arguments.rules.choice());
    start_threads(models.jobs)?;
    // Git, the store and the folders are each asked without waiting for the others.
    let (history, known, found) = std::thread::scope(|scope| {
        let history = scope.spawn(|| {
            let since = Since::new(workspace, revision, limits)?;
            let waivers = arguments.gate.waivers.as_deref();
            let current = Current {
                choice: &choice,
                rules: checker.rules(),
                sources: rule_sources,
                waivers,
                is_project_chosen,
                paths: &models.paths,
            };
            Ok::<_, String>((since.earlier(&current)?, since))
        });
        let known = scope.spawn(|| models.store.as_deref().map(store::mentions).transpose());
        let found = surroundings.find(&models.paths);
        (joined(history), joined(known), found)
    });
    let ((mut earlier, since), known, found) = (history.map_err(Error::Other)?, known?.unwrap_or_default(), found?);
    let affected = since.affected(&found, &known, &models.paths, &earlier);
    let check = |found| {
        with_progress(affected.now.files.len(), |progress| {
            Reading { limits, progress, for_pictures }.check(checker, found, wants_labels)
        })
    };
    let mut audit = check(&affected.now);
    if !audit.typos.is_empty() && !affected.now.is_whole {
        // What the changed models lack, others may have.
        let whole = Reading::quiet(limits).check(checker, &found, false);
        audit.typos.retain(|typo| whole.typos.iter().any(|other| other.text == typo.text));
    }
    earlier.check(&affected.before, checker, arguments.budget.settings(&workspace.config), limits);
    earlier.excuse_typos(&mut audit.typos);
    earlier.notes.extend(
        some_of(affected.left_out.iter().map(|name| &**name))
            .map(|names| format!("the project now leaves out {names}")),
    );
    gate.judge(&mut audit, Some(&earlier), affected.now.is_whole);
    if let Some(comparison) = &mut audit.comparison {
        comparison.since = Some((revision.to_owned(), since.changes.commit.clone()));
    }
    // The process is about to end, which frees it all at once.
    std::mem::forget((found, known, since));
    Ok(audit)
}

/// Refuses settings under which nothing was checked, and tells of those that do nothing.
pub fn review_paths(audit: &Audit, workspace: &Workspace, is_whole: bool) -> Result<(), Error> {
    let config = &workspace.config;
    if !is_whole || !config.grades_by_path() || audit.models.is_empty() {
        return Ok(());
    }
    let paths: Vec<String> = audit.models.iter().map(|model| workspace.path_of(&model.name)).collect();
    config
        .idle_patterns(&paths)
        .iter()
        .for_each(|idle| tell("warning", &format!("no model is under [paths.\"{idle}\"]")));
    match paths.iter().any(|path| audit.rules.iter().any(|rule| config.severity(rule, Some(path)).is_some())) {
        true => Ok(()),
        false => Err(Error::Other("the project file turns every rule off for every model".to_owned())),
    }
}
