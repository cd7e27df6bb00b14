//! A query for a service, and how the candidates fare.

use super::{counted, printable};
use crate::batch::Substitutes;
use crate::services::substitute::{Fit, Message, Query};
use serde_json::{Value, json};
use std::io::{self, Write};

fn in_words(Message { name, fields }: &Message) -> String {
    let fields = fields.iter().map(|it| format!("{}{}: {}", it.name, if it.is_optional { "?" } else { "" }, it.kind));
    format!("{name}({})", fields.collect::<Vec<_>>().join(", "))
}

fn verdict(fit: &Fit) -> (&'static str, Option<&str>) {
    match fit {
        Fit::Fits => ("fits", None),
        Fit::Unconfirmed(cause) => ("unconfirmed", Some(cause)),
        Fit::Fails(cause) => ("fails", Some(cause)),
    }
}

/// Those that fit come last, where a reader of a long list sees them.
pub fn write_substitutes(query: &Query, found: &Substitutes, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "The query for a service in the place of {}\n\noperations", printable(&query.partner))?;
    for operation in &query.operations {
        let reply = operation.output.as_ref().map(|output| format!(" → {}", in_words(output))).unwrap_or_default();
        let way = if operation.is_callback { " (a callback)" } else { "" };
        writeln!(out, "  {}", printable(&format!("{}{way}: {}{reply}", operation.name, in_words(&operation.input))))?;
    }
    writeln!(out, "\npaths")?;
    for (number, path) in (1..).zip(&query.paths) {
        let rule = path.requirement.as_ref().map(|rule| format!("for {rule}: ")).unwrap_or_default();
        let steps: Vec<_> = path.steps.iter().map(ToString::to_string).collect();
        writeln!(out, "  {number}. {rule}{}", printable(&steps.join(" → ")))?;
    }
    writeln!(out)?;
    let (fitting, others): (Vec<_>, Vec<_>) = found.candidates.iter().partition(|(_, fit)| *fit == Fit::Fits);
    for (name, fit) in others.into_iter().chain(fitting) {
        let (word, cause) = verdict(fit);
        writeln!(
            out,
            "{}: {word}{}",
            printable(name),
            printable(&cause.map(|it| format!(": {it}")).unwrap_or_default())
        )?;
    }
    let (all, fitting) = (counted(found.candidates.len(), "candidate"), found.fitting());
    writeln!(out, "\n{all}, {} loaded: {fitting} {}", found.loaded, if fitting == 1 { "fits" } else { "fit" })
}

pub fn write_substitutes_json(query: &Query, found: &Substitutes, out: &mut impl Write) -> io::Result<()> {
    let message = |Message { name, fields }: &Message| {
        let fields = fields.iter().map(|it| json!({ "name": it.name, "type": it.kind, "optional": it.is_optional }));
        json!({ "message": name, "fields": fields.collect::<Value>() })
    };
    let operations = query.operations.iter().map(|it| {
        json!({ "name": it.name, "callback": it.is_callback, "input": message(&it.input), "output": it.output.as_ref().map(message) })
    });
    let paths = query.paths.iter().map(|it| json!({ "requirement": it.requirement, "steps": it.steps.iter().map(ToString::to_string).collect::<Value>() }));
    let candidates = found
        .candidates
        .iter()
        .map(|(name, fit)| json!({ "model": name, "verdict": verdict(fit).0, "message": verdict(fit).1 }));
    let unreadable = found.unreadable.iter().map(|file| json!({ "model": file.name, "message": file.cause }));
    let report = json!({
        "format": 1,
        "query": { "partner": query.partner, "operations": operations.collect::<Value>(), "paths": paths.collect::<Value>() },
        "summary": { "candidates": found.candidates.len(), "loaded": found.loaded, "fit": found.fitting() },
        "candidates": candidates.collect::<Value>(),
        "unreadable": unreadable.collect::<Value>(),
    });
    writeln!(out, "{report:#}")
}
