//! `bpmnq log replicate`.

use crate::batch::{ModelFile, identity};
use crate::cli::arguments::{LimitArguments, ProjectArguments, between};
use crate::cli::substitute::locations;
use crate::cli::work::tell;
use crate::cli::{Error, Status, output};
use crate::log::{LogError, LogOptions, Record, records_of};
use crate::read::Extent;
use crate::services::replicate::{Conversation, Pseudonyms, RUNNER, Scenario};
use crate::store::describe;
use clap::Args;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct ReplicateArguments {
    /// A BPEL process log, or an export of Camunda 7, Flowable or Zeebe, as CSV or JSON; `-` is standard input
    #[arg(value_name = "LOG")]
    log: PathBuf,
    /// The BPEL or BPMN process that it was recorded with
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The case to replicate
    #[arg(long, value_name = "ID")]
    case: String,
    /// Replace the values of these elements, attributes and BPMN variables, wherever they turn up
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    anonymize: Vec<String>,
    /// Write the BPELUnit suite or the scenario to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A WSDL that the process does not import, such as one with the addresses of services
    #[arg(long, value_name = "FILE", help_heading = "BPEL")]
    wsdl: Vec<PathBuf>,
    /// The historic details of Camunda 7 or Flowable, if they are in a file of their own
    #[arg(long, value_name = "FILE", help_heading = "BPMN")]
    variables: Option<PathBuf>,
    /// The case has no variables
    #[arg(long, conflicts_with = "variables", help_heading = "BPMN")]
    no_variables: bool,
    /// Also write the script that replays scenarios in bpmn-engine, such as replay.mjs
    #[arg(long, value_name = "FILE", help_heading = "BPMN")]
    runner: Option<PathBuf>,
    /// The column or attribute that names the case [default: by its name]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    case_column: Option<String>,
    /// Such as windows-1252 [default: UTF-8, or UTF-16 by its byte order mark]
    #[arg(long, help_heading = "Reading")]
    encoding: Option<String>,
    /// The longest row or object of the log, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = between(1, 4000), help_heading = "Limits")]
    max_record_size: usize,
    #[command(flatten)]
    limits: LimitArguments,
}

fn in_file(path: &Path) -> impl Fn(LogError) -> Error {
    move |error| Error::Other(error.in_file(&path.to_string_lossy()))
}

fn read(path: &Path, case: &str, options: LogOptions) -> Result<Vec<Record>, Error> {
    let records = match path.as_os_str() == "-" {
        true => records_of(case, options, io::stdin()),
        false => File::open(path)
            .map_err(|error| LogError::whole(describe(&error)))
            .and_then(|file| records_of(case, options, file)),
    };
    records.map_err(in_file(path))
}

pub fn run(arguments: &ReplicateArguments, project: &ProjectArguments) -> Result<Status, Error> {
    let (workspace, path) = (project.open(std::slice::from_ref(&arguments.model))?, arguments.output.as_deref());
    let (limits, file, mut bytes) =
        (arguments.limits.limits(&workspace.config), ModelFile::at(arguments.model.clone()), Vec::new());
    for output in path.into_iter().chain(arguments.runner.as_deref()) {
        let inputs = [&arguments.log, &arguments.model].into_iter().chain(&arguments.variables).chain(&arguments.wsdl);
        output::protect(Some(output), inputs.map(|input| &**input))?;
    }
    if path.zip(arguments.runner.clone()).is_some_and(|(path, runner)| output::refuse_among(path, [runner]).is_err()) {
        return Err(Error::Other("the scenario and the runner need a file each".to_owned()));
    }
    let model = file.load(&mut bytes, &limits, Extent::Flow)?;
    if model.is_bpel() && arguments.runner.is_some() {
        return Err(Error::Other("--runner is for BPMN; BPELUnit runs the suite of a BPEL process".to_owned()));
    }
    let mut settings = workspace.config.log.clone();
    settings.case = arguments.case_column.clone().or(settings.case);
    settings.encoding = arguments.encoding.clone().or(settings.encoding);
    let options = LogOptions::new(&settings, &Default::default(), limits).map_err(Error::Other)?;
    let options = LogOptions { longest: arguments.max_record_size << 20, ..options };
    let mut records = read(&arguments.log, &arguments.case, options.clone())?;
    records.extend(
        arguments
            .variables
            .as_ref()
            .map(|path| read(path, &arguments.case, options))
            .transpose()?
            .into_iter()
            .flatten(),
    );

    let folder = identity(&path.map_or(".".into(), |path| path.with_file_name(".")));
    let way_to = |name: &Path| {
        pathdiff::diff_paths(identity(name), &folder).unwrap_or(name.to_owned()).to_string_lossy().replace('\\', "/")
    };
    let (case, pseudonyms) = ((&*arguments.case, &records[..]), Pseudonyms::new(&arguments.anonymize));
    let test = if model.is_bpel() {
        let arena = bumpalo::Bump::new();
        let process = file.process(&bytes, &limits, &arena)?;
        let wsdl = file.wsdl_of(&process, &locations(&arguments.wsdl)?, &limits);
        let mut conversation =
            Conversation::new(&process, &wsdl, case, &limits, &arena).map_err(in_file(&arguments.log))?;
        conversation.anonymize(pseudonyms).map_err(Error::Other)?;
        conversation.notes().for_each(|note| tell("note", &note));
        conversation.suite(|location| way_to(&file.import_name(location))).map_err(|cause| file.unreadable(cause))?
    } else {
        let mut scenario = Scenario::new(&model, case, arguments.no_variables).map_err(in_file(&arguments.log))?;
        scenario.anonymize(pseudonyms).map_err(Error::Other)?;
        scenario.model = way_to(&arguments.model);
        serde_json::to_string_pretty(&scenario).map_err(|error| Error::Other(error.to_string()))? + "\n"
    };
    output::write(path, |out| out.write_all(test.as_bytes()))?;
    arguments
        .runner
        .iter()
        .try_for_each(|runner| output::write(Some(runner), |out| out.write_all(RUNNER.as_bytes())))?;
    match &arguments.anonymize[..] {
        [] => {
            tell("warning", "this test holds production data; --anonymize FIELDS replaces the values of chosen fields")
        }
        fields => {
            tell("warning", &format!("this test still holds production data, in all fields but {}", fields.join(", ")))
        }
    }
    Ok(Status::Passed)
}
