//! `bpmnq export`.

use super::arguments::{BudgetArguments, LimitArguments, ProjectArguments, RuleArguments};
use super::work::tell;
use super::{Error, Status, output};
use crate::batch::{ModelFile, Reading};
use crate::behaviour::Settings;
use crate::export::{automaton_of, calculus, dot, pnml, promela};
use crate::model::FlowKind;
use crate::read::{Extent, Limits};
use crate::render::Marks;
use crate::report::counted;
use bumpalo::Bump;
use clap::{Args, ValueEnum};
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
pub struct ExportArguments {
    /// A model file
    model: PathBuf,
    /// The formalism [default: by the ending of the output file]
    #[arg(long, alias = "format", ignore_case = true, required_unless_present = "output")]
    to: Option<Formalism>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    limits: LimitArguments,
    #[command(flatten)]
    budget: BudgetArguments,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Formalism {
    /// For Spin, with the rules of -r and -e as claims
    #[value(alias = "pml")]
    Promela,
    /// A Petri net
    Pnml,
    /// The automaton of its tasks
    #[value(alias = "gv")]
    Dot,
    /// BPMN 2.0 with a diagram, from BPEL or DOT
    Bpmn,
    /// The behavioural properties of a BPEL process in Event Calculus, as rules for `log check`
    #[value(alias = "bpmnq")]
    Ec,
}

/// The formalisms that take the file as it stands, and not with what it calls.
fn translate(file: &ModelFile, formalism: Formalism, limits: &Limits, settings: &Settings) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let model = file.load(&mut bytes, limits, Extent::Attributes)?;
    model.notes.iter().chain(model.defects.iter().map(|defect| &defect.message)).for_each(|note| tell("note", note));
    if formalism == Formalism::Bpmn {
        if model.sequence_flows().any(|flow| matches!(model[flow].kind, FlowKind::Status { .. })) {
            tell("note", "other tools ignore the join conditions in bpel:join; look over the gateways that have one");
        }
        return Ok(file.picture(bytes, limits)?.bpmn(&Marks::default()));
    }
    if !model.is_bpel() {
        return Err(file.unreadable("only a BPEL process has properties in Event Calculus".to_owned()).into());
    }
    let arena = Bump::new();
    let process = file.process(&bytes, limits, &arena)?;
    let (text, unproved) = calculus(&model, &process, settings).map_err(|cause| file.unreadable(cause))?;
    if unproved > 0 {
        tell("note", &format!("left out, as some run of the process may break them: {}", counted(unproved, "rule")));
    }
    Ok(text.into_bytes())
}

pub fn run(arguments: &ExportArguments, project: &ProjectArguments) -> Result<Status, Error> {
    let (path, choice) = (arguments.output.as_deref(), arguments.rules.choice());
    let formalism = output::format(arguments.to, path, Formalism::Promela)?;
    if formalism != Formalism::Promela && !choice.is_empty() {
        return Err(Error::Other("only Promela can carry rules".to_owned()));
    }
    let workspace = &project.open(std::slice::from_ref(&arguments.model))?;
    let (limits, settings) = (arguments.limits.limits(&workspace.config), arguments.budget.settings(&workspace.config));
    let (rules, sources) =
        if choice.is_empty() { Default::default() } else { workspace.rules(&choice, &limits, None)? };
    output::protect(path, sources.iter().filter_map(|it| it.path.as_deref()).chain([&*arguments.model]))?;
    if matches!(formalism, Formalism::Bpmn | Formalism::Ec) {
        let bytes = translate(&ModelFile::at(arguments.model.clone()), formalism, &limits, &settings)?;
        return output::write(path, |out| out.write_all(&bytes)).map(|()| Status::Passed);
    }
    let checker = workspace.checker(rules, settings.clone());
    let (_, whole) = Reading::quiet(limits).whole_model(workspace, &arguments.model, checker.extent())?;
    let model = &whole.0;
    let (text, notes) = match formalism {
        Formalism::Promela => promela(model, &checker, &settings),
        Formalism::Pnml => pnml(model, settings.budget).map(|text| (text, Vec::new())),
        _ => automaton_of(model, settings.budget).map(|automaton| (dot(&automaton), Vec::new())),
    }
    .map_err(|cause| Error::Other(format!("{}: {cause}", arguments.model.display())))?;
    let unmatched = checker.unmatched([&checker.matched_in(model)]).into_iter().filter(|(rule, _)| !rule.may_be_absent);
    unmatched.for_each(|(rule, operand)| {
        tell("note", &format!("{}: {} matches nothing in this model", rule.id, operand.text))
    });
    notes.iter().chain(model.defects.iter().map(|defect| &defect.message)).for_each(|note| tell("note", note));
    output::write(path, |out| out.write_all(text.as_bytes())).map(|()| Status::Passed)
}
