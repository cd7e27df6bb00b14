//! The little that is known of data without running a process: constants, and plain copies.

use super::Translator;
use super::grammar::{Key, is_activity};
use crate::read::tree::Tree;
use rustc_hash::FxHashSet;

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
    if let Some(variable) = end.value(Key::Variable) {
        let is_whole = end.child("query").is_none() && end.value(Key::Query).or(end.value(Key::Property)).is_none();
        return Some(((variable, end.value(Key::Part)), is_whole));
    }
    let text = end.text.trim_ascii().strip_prefix('$')?;
    let ends_name = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'-');
    let (variable, rest) = text.split_at(text.bytes().position(ends_name).unwrap_or(text.len()));
    let part = rest
        .strip_prefix('.')
        .map(|rest| &rest[..rest.bytes().position(|byte| byte != b'.' && ends_name(byte)).unwrap_or(rest.len())]);
    Some(((variable, part), part.map_or(0, |part| 1 + part.len()) == rest.len()))
}

/// The source and the target of each copy of one variable or part into another, unless the assign also writes its
/// source, or writes its target again.
pub fn plain_copies(assign: &Tree) -> Vec<[String; 2]> {
    let (mut candidates, mut targets) = (Vec::new(), Vec::new());
    for ((from, to), at) in copies(assign).zip(0_u32..) {
        let Some((to, is_whole)) = place(to) else { continue };
        targets.push((to, at));
        if is_whole && let Some((from, true)) = place(from) {
            candidates.push((at, [from, to]));
        }
    }
    // Sorted, so that the last copy into a place is the last of its run.
    targets.sort_unstable();
    let last_into = |place: Place| {
        targets[..targets.partition_point(|it| it.0 <= place)].last().filter(|it| it.0 == place).map(|it| it.1)
    };
    let into_variable = |name: &str| {
        let rest = &targets[targets.partition_point(|it| it.0.0 < name)..];
        &rest[..rest.partition_point(|it| it.0.0 == name)]
    };
    candidates.retain(|&(at, [from, to])| {
        last_into(to).max(last_into((to.0, None))) == Some(at)
            && (to.1.is_some() || into_variable(to.0).iter().all(|it| it.1 <= at))
            && into_variable(from.0).is_empty()
    });
    let written = |(variable, part): Place| part.map_or(variable.to_owned(), |part| format!("{variable}.{part}"));
    candidates.into_iter().map(|(_, ends)| ends.map(written)).collect()
}

/// The texts in a `from`, if it is a constant or a literal.
fn constants<'t>(from: &'t Tree) -> Option<Vec<&'t str>> {
    match from.children.first().filter(|child| child.name != "query") {
        Some(literal) => Some(literal.descendants().map(|it| it.text.trim()).filter(|text| !text.is_empty()).collect()),
        None => constant(from.get("expression").unwrap_or(from.text)).map(|value| vec![value]),
    }
}

fn copies<'t>(assign: &'t Tree<'t>) -> impl DoubleEndedIterator<Item = (&'t Tree<'t>, &'t Tree<'t>)> {
    assign.all("copy").filter_map(|copy| copy.child("from").zip(copy.child("to")))
}

impl<'t> Translator<'t> {
    pub(super) fn check_copies(&mut self, assign: &Tree) {
        copies(assign).flat_map(<[_; 2]>::from).for_each(|end| self.check_variables(end));
    }

    /// The values of a reply, each on a line, if the assign before it fills it with constants only.
    #[inline(never)]
    pub(super) fn answers(&self, reply: &Tree) -> String {
        let answers = || {
            let variable = reply.value(Key::Variable)?;
            let sequence = self.around.iter().rev().nth(1).filter(|outer| outer.name == "sequence")?;
            let place_of_reply = sequence.children.partition_point(|child| child.position() < reply.position());
            let assign = sequence.children[..place_of_reply].iter().rfind(|child| is_activity(child))?;
            let is_filled = |to| place(to).is_some_and(|((name, _), _)| name == variable);
            // From the last copy back, without those that a later one may overwrite.
            let (mut values, mut later, mut parts) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
            for (from, to) in copies(assign).rev().filter(|(_, to)| is_filled(to)) {
                let ((_, part), is_whole) = place(to)?;
                let query =
                    [to.value(Key::Query), to.value(Key::Property), to.child("query").map(|it| it.text), Some(to.text)];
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
