//! The little that is known of data without running a process: constants, and plain copies.

use super::Translator;
use super::activities::is_activity;
use super::node::New;
use crate::read::tree::Tree;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// The value of an expression that is a string or a number.
pub fn constant(expression: &str) -> Option<&str> {
    let text = expression.trim();
    let quoted = |quote: char| text.strip_circumfix(quote, quote).filter(|inner| !inner.contains(quote));
    quoted('\'').or_else(|| quoted('"')).or(text.parse::<f64>().is_ok().then_some(text))
}

/// A variable, and perhaps one of its parts.
type Place<'t> = (&'t str, Option<&'t str>);

/// And whether the `from` or `to` means all of that.
fn place<'t>(end: &Tree<'t>) -> Option<(Place<'t>, bool)> {
    if let Some(variable) = end.get("variable") {
        let is_whole = end.child("query").is_none() && end.get("query").or(end.get("property")).is_none();
        return Some(((variable, end.get("part")), is_whole));
    }
    let text = end.text.trim().strip_prefix('$')?;
    let length = text.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.')).unwrap_or(text.len());
    let place = text[..length].split_once('.').map(|(variable, part)| (variable, Some(part)));
    Some((place.unwrap_or((&text[..length], None)), length == text.len()))
}

/// `from>to` for each copy of one variable or part into another, unless the assign also writes its
/// source, or writes its target again.
fn plain_copies(assign: &Tree) -> String {
    let whole = |end| place(end).filter(|(_, is_whole)| *is_whole).map(|(place, _)| place);
    let candidates = copies(assign).zip(0..).filter_map(|((from, to), at)| Some((at, [whole(from)?, whole(to)?])));
    let (mut candidates, mut text) = (candidates.peekable(), String::new());
    if candidates.peek().is_none() {
        return text;
    }
    // Sorted, so that the last copy into a place is the last of its run.
    let mut targets: SmallVec<_, 8> =
        copies(assign).zip(0..).filter_map(|((_, to), at)| Some((place(to)?.0, at))).collect();
    targets.sort_unstable();
    let last_into = |place: Place| {
        targets[..targets.partition_point(|it| it.0 <= place)].last().filter(|it| it.0 == place).map(|it| it.1)
    };
    let into_variable = |name: &str| {
        let rest = &targets[targets.partition_point(|it| it.0.0 < name)..];
        &rest[..rest.partition_point(|it| it.0.0 == name)]
    };
    for (at, [from, to]) in candidates {
        let is_last = last_into(to).max(last_into((to.0, None))) == Some(at)
            && (to.1.is_some() || into_variable(to.0).iter().all(|it| it.1 <= at));
        if is_last && into_variable(from.0).is_empty() {
            for ((variable, part), after) in [(from, ">"), (to, " ")] {
                text.extend([variable, part.map_or("", |_| "."), part.unwrap_or_default(), after]);
            }
        }
    }
    text
}

/// The texts in a `from`, if it is a constant or a literal.
fn constants<'t>(from: &'t Tree) -> Option<Vec<&'t str>> {
    match from.children.first().filter(|child| child.name != "query") {
        Some(literal) => Some(literal.descendants().map(|it| it.text.trim()).filter(|text| !text.is_empty()).collect()),
        None => constant(from.get("expression").unwrap_or(from.text)).map(|value| vec![value]),
    }
}

fn copies<'t>(assign: &'t Tree<'t>) -> impl Iterator<Item = (&'t Tree<'t>, &'t Tree<'t>)> {
    assign.all("copy").filter_map(|copy| copy.child("from").zip(copy.child("to")))
}

impl<'t> Translator<'t> {
    pub(super) fn with_copies<'n>(&mut self, new: New<'n>) -> New<'n> {
        copies(new.at).flat_map(<[_; 2]>::from).for_each(|end| self.check_variables(end));
        let assign = new.at;
        if self.is_detailed { new.with("bpel:copies", &plain_copies(assign)) } else { new }
    }

    /// The values of a reply, each on a line, if the assign before it fills it with constants only.
    pub(super) fn answers(&self, reply: &Tree) -> String {
        let answers = || {
            let variable = (reply.name == "reply").then(|| reply.get("variable"))??;
            let sequence = self.around.iter().rev().nth(1).filter(|outer| outer.name == "sequence")?;
            let place_of_reply = sequence.children.partition_point(|child| child.position < reply.position);
            let assign = sequence.children[..place_of_reply].iter().rfind(|child| is_activity(child))?;
            let is_filled = |to| place(to).is_some_and(|((name, _), _)| name == variable);
            // From the last copy back, without those that a later one may overwrite.
            let (mut values, mut later, mut parts) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
            for (from, to) in Vec::from_iter(copies(assign).filter(|(_, to)| is_filled(to))).into_iter().rev() {
                let ((_, part), is_whole) = place(to)?;
                let query = [to.get("query"), to.get("property"), to.child("query").map(|it| it.text), Some(to.text)];
                let path = (!is_whole).then(|| query.map(|it| it.map(str::trim)));
                let is_hidden = [(None, None), (part, None), (part, path)].iter().any(|it| later.contains(it))
                    || is_whole && (part.is_none() && !later.is_empty() || parts.contains(&part));
                if !is_hidden {
                    values.push(constants(from)?);
                }
                later.insert((part, path));
                parts.insert(part);
            }
            values.reverse();
            Some(values.concat().join("\n"))
        };
        answers().unwrap_or_default()
    }
}
