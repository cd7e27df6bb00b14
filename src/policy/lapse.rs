//! Rules that applied to a model and no longer do. Renaming a task would otherwise get round any rule.

use crate::check::{Applying, Census, Checked, Finding, Outcome, Verdict};
use crate::language::{Rule, Severity};
use crate::model::{Element, Label};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// The fault of such a finding.
pub const LAPSE: &str = "lapse";
const REMEDY: &str = "if that is meant, add a waiver with `lapse = true`";

/// A model as it was checked, with the rules of its time.
type Version<'a, C> = (&'a [Rule], C);

/// Adds a finding for each lapse of a rule that both versions have. `severities` gives those that
/// today's project has for a rule at the model's earlier path and at its present one.
pub fn add_lapses(
    before: Version<&Checked>,
    (rules, now): Version<&mut Checked>,
    severities: impl Fn(&Rule) -> [Option<Severity>; 2],
) {
    let Some((old, new)) = before.1.census.as_deref().zip(now.census.as_deref()) else { return };
    let elements = successors(old, new);
    for outcome in &before.1.outcomes {
        let Some(place) = rules.iter().position(|rule| rule.id == before.0[outcome.rule].id) else { continue };
        let [Some(severity), here] = severities(&rules[place]) else { continue };
        let applied = || old.applying.iter().filter(|applying| applying.rule == outcome.rule);
        let mut findings: Vec<_> =
            applied().flat_map(|applied| lapses(applied, &rules[place], place, new, &elements)).collect();
        if let Some((here, applied)) = here.filter(|&here| here < severity).zip(applied().next()) {
            let message = format!(
                "the model has moved to where the rule is no longer of the severity {}, but {}",
                severity.word(),
                here.word()
            );
            findings.push(lapse(Finding::new(message, None), applied));
        }
        let mut seen = FxHashSet::default();
        findings.retain(|finding| seen.insert((finding.message.clone(), finding.position())));
        if findings.is_empty() {
            continue;
        }
        let at = now.outcomes.binary_search_by_key(&place, |outcome| outcome.rule).unwrap_or_else(|at| {
            let empty = Outcome { rule: place, verdict: Verdict::Holds, findings: Vec::new(), ..outcome.clone() };
            now.outcomes.insert(at, empty);
            at
        });
        now.outcomes[at].verdict = now.outcomes[at].verdict.max(Verdict::Unconfirmed);
        now.outcomes[at].severity = now.outcomes[at].severity.max(severity);
        now.outcomes[at].findings.extend(findings);
    }
}

/// Whether it lies in a called file, which may have been renamed, and its id.
type Key<'a> = (bool, &'a str);

fn key(element: &Element) -> Key<'_> {
    (element.file.is_some(), &element.id)
}

/// What each element is now. A BPEL activity's id is its name, so a renamed one is known by whom it talks to.
fn successors<'a>(old: &'a Census, new: &'a Census) -> FxHashMap<Key<'a>, &'a Arc<Element>> {
    let mut elements: FxHashMap<_, _> = new.elements.iter().map(|element| (key(element), element)).collect();
    let known: FxHashSet<_> = old.exchanges.iter().map(|(element, _)| key(element)).collect();
    let added = new.exchanges.iter().filter(|(element, _)| !known.contains(&key(element)));
    let added: FxHashMap<_, _> = added.map(|(element, call)| ((element.noun, call), element)).collect();
    for (element, call) in &old.exchanges {
        added.get(&(element.noun, call)).inspect(|&&heir| _ = elements.entry(key(element)).or_insert(heir));
    }
    elements
}

fn lapses(
    applied: &Applying,
    rule: &Rule,
    place: usize,
    new: &Census,
    elements: &FxHashMap<Key, &Arc<Element>>,
) -> Vec<Finding> {
    // Of a statement that was edited, any other of its rule may be the heir.
    let is_same = |text: &str| {
        text.split_whitespace().flat_map(str::chars).eq(applied.statement.split_whitespace().flat_map(str::chars))
    };
    let is_kept = rule.statements.iter().any(|statement| is_same(&statement.text));
    let heirs = || new.applying.iter().filter(|it| it.rule == place && (!is_kept || is_same(&it.statement)));
    let triggers: FxHashSet<Key> = heirs().flat_map(|heir| &heir.triggers).map(|trigger| key(trigger)).collect();
    let lost =
        || applied.triggers.iter().filter(|old| !triggers.contains(&key(elements.get(&key(old)).unwrap_or(old))));
    let renamed = lost().filter_map(|old| {
        let new = elements.get(&key(old))?;
        let change = match Label::new(&new.label).key() == Label::new(&old.label).key() {
            true if new.noun == old.noun => return None,
            true => format!("is of the kind {}", new.noun),
            false if new.has_label() => format!("is called {new}"),
            false => "has no label".to_owned(),
        };
        Some(Finding::against(format!("the rule applied to {old}, and no longer does now that it {change}"), new))
    });
    let mut findings: Vec<Finding> = renamed.collect();
    if findings.is_empty() && heirs().next().is_none() {
        // What is gone is the more likely cause.
        let cause = lost().min_by_key(|old| elements.contains_key(&key(old)));
        let through = cause.map(|old| format!(" through {old}")).unwrap_or_default();
        let message = format!("the rule applied to this model{through}, and no longer does");
        let finding = Finding::new(message, cause.and_then(|old| elements.get(&key(old)).copied()));
        findings.push(Finding { offenders: cause.into_iter().cloned().collect(), ..finding });
    }
    findings.into_iter().map(|finding| lapse(finding, applied)).collect()
}

fn lapse(finding: Finding, applied: &Applying) -> Finding {
    let (statement, notes) = (applied.statement.clone(), vec![REMEDY.to_owned()]);
    Finding { verdict: Verdict::Unconfirmed, statement, notes, fault: LAPSE, ..finding }
}
