//! The path expressions by which ActiveBPEL and ActiveVOS name an activity or a variable in their logs.
//!
//! They look like XPath, but a number counts only the siblings that have the same step: `assign[2]`
//! is the second assign that has no name.

use super::grammar::Key;
use crate::read::tree::Tree;

/// Splits at the slashes that stand in no brackets.
fn steps(path: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_border = move |c: char| {
        depth = if c == ']' { depth.saturating_sub(1) } else { depth + usize::from(c == '[') };
        c == '/' && depth == 0
    };
    path.split(is_border).map(str::trim).filter(|step| !step.is_empty())
}

/// The passes of a `forEach`, or the messages to an `onEvent`, within which `path` lies.
pub fn instances(path: &str) -> impl Iterator<Item = &str> {
    path.split("instance()").skip(1).map(|rest| rest.split(']').next().unwrap_or(rest).trim_matches(['=', ' ']))
}

/// The elements from the process down to the one that `path` names.
pub fn locate<'t>(process: &'t Tree<'t>, path: &str) -> Option<Vec<&'t Tree<'t>>> {
    let mut found: Vec<&Tree> = Vec::new();
    for step in steps(path) {
        let mut parts = step.split('[').map(|part| part.trim_end_matches(']').trim());
        let (tag, mut name, mut number) = (parts.next()?.rsplit(':').next()?, None, 1);
        for predicate in parts {
            match predicate
                .split_once('=')
                .map(|(key, value)| (key.trim(), value.trim().trim_matches(['\'', '"', '‘', '’'])))
            {
                Some(("@name", value)) => name = Some(value),
                Some(("instance()", _)) => {}
                Some(_) => return None,
                None => number = predicate.parse().ok()?,
            }
        }
        let Some(&parent) = found.last() else {
            found.push((tag == "process").then_some(process)?);
            continue;
        };
        // The engine has a step for the first branch of an `if`, which has no element.
        if tag == "if-condition" {
            found.extend(parent.child("then"));
            continue;
        }
        let place = usize::checked_sub(number, 1)?;
        let alike = parent.all(tag).filter(|child| child.value(Key::Name) == name).nth(place);
        found.push(alike.or_else(|| parent.all(tag).nth(place).filter(|_| name.is_none()))?);
    }
    (!found.is_empty()).then_some(found)
}
