//! The command line: arguments, output and exit status.

mod arguments;
mod authoring;
mod check;
mod commands;
mod evidence;
mod explain;
mod export;
mod gate;
mod init;
mod interrupt;
mod log;
mod lsp;
mod manual;
mod models;
mod output;
mod query;
mod render;
mod reports;
mod serve;
mod simulate;
mod store;
mod substitute;
mod watch;
mod watcher;
mod work;

use crate::batch::{RulesError, Unreadable};
use crate::report::printable;
use clap::Parser;
use commands::{Arguments, Command};
use std::io::Write;
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed = 0,
    Failed = 1,
    /// The job was not done in full.
    Trouble = 2,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Rules(#[from] RulesError),
    #[error(transparent)]
    Model(#[from] Unreadable),
    #[error("{0}")]
    Other(String),
}

fn tell_error(error: Error) {
    _ = match error {
        Error::Rules(RulesError::Mistakes(mistakes)) => writeln!(anstream::stderr(), "{}", mistakes.render(true)),
        error => writeln!(anstream::stderr(), "error: {}", printable(&error.to_string())),
    };
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    arguments.colour.apply();
    let project = &arguments.project;
    let outcome = match &arguments.command {
        Command::Check(arguments) => check::run(arguments, project),
        Command::Init(arguments) => init::run(arguments),
        Command::Watch(arguments) => watch::run(arguments, project),
        Command::Serve(arguments) => serve::run(arguments, project),
        Command::Lsp(arguments) => lsp::run(arguments, project),
        Command::Query(arguments) => query::run(arguments, project),
        Command::Index(arguments) => store::index(arguments, project),
        Command::Store(arguments) => store::run(arguments),
        Command::Explain(arguments) => explain::run(arguments, project),
        Command::Terms(arguments) => authoring::terms(arguments, project),
        Command::Test(arguments) => authoring::test(arguments, project),
        Command::Fmt(arguments) => authoring::fmt(arguments, project),
        Command::Simulate(arguments) => simulate::run(arguments, project),
        Command::Export(arguments) => export::run(arguments, project),
        Command::Substitute(arguments) => substitute::run(arguments, project),
        Command::Log(command) => log::run(command, project),
        Command::Render(arguments) => render::run(arguments),
        Command::Completions { shell } => manual::completions(*shell),
        Command::Man { folder } => manual::man(folder),
    };
    let status = outcome.unwrap_or_else(|error| {
        tell_error(error);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}
