//! What engines add to BPEL that changes the flow. It has no translation, so it must not pass unnoticed.

use super::Translator;
use super::activities::BY_HAND;
use super::grammar::Key;
use crate::model::DefectKind;
use crate::read::tree::{Tree, local, namespace};
use crate::read::xml::local_part;

const ORACLE: &str = "http://schemas.oracle.com/bpel/extension";

/// The name of what can skip, repeat or leave the activity.
pub fn control<'t>(activity: &Tree<'t>) -> Option<&'t str> {
    let is_control = |name: &str| match name {
        "skipCondition" | "assert" | "preAssert" | "postAssert" => true,
        "for" | "until" => activity.name == "receive",
        "break" | "continue" | "replay" => activity.name == "extensionActivity",
        _ => false,
    };
    let attributes = activity.attributes.iter().map(|it| it.0).filter(|name| name.ends_with(":skipCondition"));
    let mut names =
        activity.children.iter().filter(|it| !it.is_native).map(|it| it.name).chain(attributes.map(local_part));
    let thrown =
        || activity.value(Key::FaultName).filter(|it| namespace(it) == ORACLE).map(local).filter(|it| *it == "replay");
    names.find(|name| is_control(name)).or_else(|| (activity.name == "throw").then(thrown)?)
}

impl Translator<'_> {
    pub(super) fn check_for_vendor_control(&mut self, activity: &Tree) {
        if let Some(name) = control(activity) {
            let message =
                format!("the engine's own `{name}` changes the flow, and the runs in which it does are left out");
            self.report(DefectKind::Untranslated, activity, message, BY_HAND);
        }
    }
}
