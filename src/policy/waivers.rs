//! Waivers: findings that someone has accepted, for a reason and for a time.

use super::date::parse_date;
use super::lapse::LAPSE;
use super::settings_file::SettingsFile;
use crate::check::{Checked, Finding, Standing};
use crate::language::{Mistakes, PathPattern, Rule, Source};
use crate::model::{Element, Label, Position};
use compact_str::CompactString;
use jiff::civil::Date;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use std::sync::Arc;
use toml::{Spanned, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    #[serde(default)]
    waiver: Vec<Spanned<Written>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    rule: Spanned<String>,
    file: Spanned<String>,
    element: Option<Spanned<String>>,
    #[serde(default)]
    lapse: bool,
    reason: Spanned<String>,
    approver: Spanned<String>,
    expires: Spanned<Value>,
}

#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: String,
    pub file: String,
    pub files: PathPattern,
    /// An id or a label. With none, it is for all findings of the rule in the file.
    pub element: Option<String>,
    /// It accepts that the rule no longer applies, and no other finding.
    pub lapse: bool,
    pub reason: String,
    pub approver: String,
    /// The last day on which it holds.
    pub expires: Date,
    pub position: Position,
}

#[derive(Clone, Debug, Default)]
pub struct Waivers {
    /// That of their file.
    pub name: String,
    pub all: Vec<Waiver>,
}

impl Waiver {
    /// An id among the `own` offenders of the model means that one, and not its namesake in a called file.
    fn names(&self, offender: Option<&Arc<Element>>, own: &FxHashSet<CompactString>) -> bool {
        self.element.as_ref().is_none_or(|name| {
            offender.is_some_and(|it| {
                *it.id == **name && (it.file.is_none() || !own.contains(&it.id))
                    || it.has_label() && Label::new(&it.label).key() == Label::new(name).key()
            })
        })
    }

    /// Why it is there, who says so, and until when.
    pub fn terms(&self) -> String {
        format!("{} (approved by {}, until {})", self.reason, self.approver, self.expires)
    }
}

impl Waivers {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Mistakes> {
        let mut file = SettingsFile::open(source)?;
        let (mut all, mut located) = (Vec::new(), (0, Position::START));
        for written in file.toml::<WrittenFile>()?.waiver {
            let (start, written) = (written.span().start.max(located.0), written.into_inner());
            located = (start, located.1.after(&source.text[located.0..start]));
            let mut filled = |text: Spanned<String>| {
                if text.get_ref().trim().is_empty() {
                    file.note(text.span(), "this may not be empty");
                }
                text.get_ref().trim().to_owned()
            };
            let [rule, reason, approver] = [written.rule, written.reason, written.approver].map(&mut filled);
            let element = written.element.map(filled);
            let expires = match written.expires.get_ref() {
                Value::String(text) => parse_date(text),
                _ => parse_date(&source.text[written.expires.span()]),
            };
            let expires = expires.map_err(|cause| file.note(written.expires.span(), cause)).ok();
            if let Some((files, expires)) = file.pattern(&written.file, false).zip(expires) {
                let (file, lapse, position) = (written.file.into_inner(), written.lapse, located.1);
                all.push(Waiver { rule, file, files, element, lapse, reason, approver, expires, position });
            }
        }
        file.finish(Self { name: source.name.clone(), all })
    }

    /// Waives each finding of the model at `path` whose offenders all have a waiver that holds `today`.
    pub fn apply(&self, rules: &[Rule], path: &str, checked: &mut Checked, today: Date) {
        for outcome in checked.outcomes.iter_mut().filter(|outcome| !outcome.findings.is_empty()) {
            let is_here =
                |(_, waiver): &(_, &Waiver)| waiver.rule == rules[outcome.rule].id && waiver.files.includes(path);
            let here: Vec<(usize, &Waiver)> = self.all.iter().enumerate().filter(is_here).collect();
            if !here.is_empty() {
                let offenders = outcome.findings.iter().flat_map(|finding| &finding.offenders);
                let own = offenders.filter(|it| it.file.is_none()).map(|it| it.id.clone()).collect();
                outcome.findings.iter_mut().for_each(|finding| waive(finding, &here, &own, today));
            }
        }
    }
}

fn waive(finding: &mut Finding, here: &[(usize, &Waiver)], own: &FxHashSet<CompactString>, today: Date) {
    let here: Vec<_> = here.iter().filter(|(_, waiver)| waiver.lapse == (finding.fault == LAPSE)).collect();
    let offenders: Vec<_> =
        finding.offenders.iter().map(Some).chain(finding.offenders.is_empty().then_some(None)).collect();
    let best = |offender| {
        here.iter()
            .filter(|(_, waiver)| waiver.names(offender, own))
            .max_by_key(|(_, it)| (it.expires >= today, it.element.is_some()))
    };
    let chosen: Vec<_> = offenders.iter().map(|&offender| best(offender)).collect();
    let mut notes = Vec::new();
    match chosen.iter().flatten().find(|(_, waiver)| waiver.expires < today) {
        Some((_, expired)) => notes.push(format!("its waiver has expired: {}", expired.terms())),
        None if chosen.iter().all(Option::is_some) => {
            let mut places: Vec<usize> = chosen.iter().flatten().map(|(place, _)| *place).collect();
            places.sort_unstable();
            places.dedup();
            finding.standing = Standing::Waived(places);
        }
        None if here.is_empty() => {}
        None => {
            let open = offenders.iter().zip(&chosen).filter(|(_, waiver)| waiver.is_none());
            let ids: Vec<&str> = open.filter_map(|(offender, _)| offender.map(|it| &*it.id)).collect();
            notes.push(match ids[..] {
                [] => "it concerns the whole model, so only a waiver without `element` covers it".to_owned(),
                _ => format!("no waiver names {}", ids.join(", ")),
            });
        }
    }
    finding.notes.extend(notes);
}
