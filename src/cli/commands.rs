//! The commands, and their help texts.

use super::arguments::{CheckArguments, ProjectArguments};
use super::authoring::{FmtArguments, TermsArguments, TestArguments};
use super::explain::ExplainArguments;
use super::export::ExportArguments;
use super::init::InitArguments;
use super::log::LogCommand;
use super::lsp::LspArguments;
use super::query::QueryArguments;
use super::render::RenderArguments;
use super::serve::ServeArguments;
use super::simulate::SimulateArguments;
use super::store::{IndexArguments, StoreArguments};
use super::substitute::SubstituteArguments;
use super::watcher::WatchArguments;
use clap::{Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// Checks BPMN models against compliance rules in BPMN-Q.
#[derive(Parser)]
#[command(
    name = "bpmnq",
    version,
    after_help = "Exit status: 0 if nothing failed, 1 if a rule did, 2 if the job was not done in full."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub project: ProjectArguments,
    /// When to use colour
    #[arg(long = "color", alias = "colour", global = true, value_name = "WHEN", default_value = "auto")]
    pub colour: Colour,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check models against rules
    #[command(after_help = "Examples:
  bpmnq check models
  bpmnq check models -r rules
  bpmnq check models -r rules --evidence evidence -o audit.html
  bpmnq check --since origin/main -o findings.sarif -o -
  bpmnq check models -e '\"Check risk\" precedes \"Open account\"'")]
    Check(CheckArguments),
    /// Make a folder a project, with a bpmnq.toml and a first rule file
    Init(InitArguments),
    /// Check again whenever a model or a rule is saved, and show what is new and what is fixed
    Watch(WatchArguments),
    /// Show the model just saved in a browser, with its findings drawn; browse and search the others
    Serve(ServeArguments),
    /// Be a language server for models and rule files, on standard input and output
    Lsp(LspArguments),
    /// Search models for a pattern
    #[command(after_help = "Examples:
  bpmnq query '\"Check risk\" -> ?next:task; ?next !~> \"Archive*\"' models
  bpmnq query '?a:user-task parallel-to ?b:user-task' --store audit-store --count")]
    Query(QueryArguments),
    /// Bring a store up to date with model files
    Index(IndexArguments),
    /// Look into a store, verify it, back it up or restore it
    Store(StoreArguments),
    /// Print or draw the anti-patterns by which rules are checked
    Explain(ExplainArguments),
    /// Show which labels selectors match, and which they narrowly miss
    #[command(after_help = "Examples:
  bpmnq terms models --limit 30
  bpmnq terms models -s 'task \"*risk*\"'
  bpmnq terms models -r rules")]
    Terms(TermsArguments),
    /// Run the examples that rules carry
    Test(TestArguments),
    /// Lay rule files out in the usual way
    Fmt(FmtArguments),
    /// Draw a model, laying out what has no diagram
    #[command(after_help = "Examples:
  bpmnq render order.bpmn -o order.svg
  bpmnq render generated.bpmn20.xml -o laid-out.bpmn")]
    Render(RenderArguments),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:
  bpmnq completions bash > ~/.local/share/bash-completion/completions/bpmnq")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    #[command(after_help = "Example:
  bpmnq man ~/.local/share/man/man1")]
    Man {
        /// The folder for the pages
        folder: PathBuf,
    },
    /// Make random runs of a model, or choose one step by step
    #[command(after_help = "Examples:
  bpmnq simulate order.bpmn -n 1000 --seed 7 -o runs.xes
  bpmnq simulate order.bpmn --negative 5 --distinct
  bpmnq simulate order.bpmn --violating '\"Pay\" precedes \"Ship\"'")]
    Simulate(Box<SimulateArguments>),
    /// Write a model as Promela, PNML or DOT, or a BPEL process as BPMN or as rules for its logs
    #[command(after_help = "Examples:
  bpmnq export order.bpmn --to promela -r rules -o order.pml
  bpmnq export order.bpmn -o order.pnml
  bpmnq export rental.bpel -o rental.bpmn
  bpmnq export rental.bpel --to ec -o rental.bpmnq")]
    Export(ExportArguments),
    /// Find the services that can take the place of a partner of a BPEL process
    #[command(after_help = "Examples:
  bpmnq substitute rental.bpel --partner CPS candidates
  bpmnq substitute rental.bpel --partner CPS --store services.db -r rules --rule capture-in-time")]
    Substitute(Box<SubstituteArguments>),
    /// Work with an event log
    #[command(subcommand)]
    Log(LogCommand),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Colour {
    Auto,
    Always,
    Never,
}

impl Colour {
    pub fn apply(self) {
        match self {
            Self::Auto => anstream::ColorChoice::Auto,
            Self::Always => anstream::ColorChoice::Always,
            Self::Never => anstream::ColorChoice::Never,
        }
        .write_global();
    }
}
