//! The arguments that several commands share.

use crate::batch::{Overlay, RuleChoice, RulesError, Workspace};
use crate::behaviour::{Budget, Settings};
use crate::language::Severity;
use crate::policy::Config;
use crate::read::Limits;
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, value_parser};
use std::path::PathBuf;

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub models: ModelArguments,
    #[command(flatten)]
    pub rules: RuleArguments,
    /// The form of the report; with several -o, give one for each or none [default: by the ending of the output file, else text]
    #[arg(long, ignore_case = true)]
    pub format: Vec<Format>,
    /// Write a report to this file, or with `-` to standard output; can be repeated
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write each violation into this folder, as an SVG and as an annotated copy of its model
    #[arg(long, value_name = "DIR")]
    pub evidence: Option<PathBuf>,
    /// The least severity at which a rule fails the run [default: error]
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    pub fail_on: Option<Severity>,
    /// List the rules that hold too, and existing and waived findings in full
    #[arg(short, long)]
    pub verbose: bool,
    /// Name each element that breaks a statement, not just the first, as a project or a gate does anyway
    #[arg(long)]
    pub all_findings: bool,
    /// Tell which technique decided each verdict, and at what cost
    #[arg(long)]
    pub stats: bool,
    #[command(flatten)]
    pub gate: GateArguments,
    #[command(flatten)]
    pub limits: LimitArguments,
    #[command(flatten)]
    pub budget: BudgetArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Gate")]
pub struct GateArguments {
    /// Check what has changed since the merge base with this git revision, and fail only on new findings
    #[arg(long, value_name = "REV", conflicts_with_all = ["as_of", "update_baseline"])]
    pub since: Option<String>,
    /// Fail only on findings that this file lacks
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write the findings into the baseline
    #[arg(long)]
    pub update_baseline: bool,
    /// Leave the project's baseline out
    #[arg(long, conflicts_with_all = ["baseline", "update_baseline"])]
    pub no_baseline: bool,
    /// Do not fail on the findings that this file waives
    #[arg(long, value_name = "FILE")]
    pub waivers: Option<PathBuf>,
}

#[derive(Args, Clone)]
pub struct ProjectArguments {
    /// The project file [default: the nearest bpmnq.toml above the paths, or above the current folder]
    #[arg(long, global = true, value_name = "FILE", overrides_with = "config", display_order = 900)]
    pub config: Option<PathBuf>,
    /// Use no project file
    #[arg(long, global = true, conflicts_with = "config", display_order = 900)]
    pub no_config: bool,
}

impl ProjectArguments {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Workspace, RulesError> {
        self.open_with(paths, None)
    }

    pub fn open_with(&self, paths: &[PathBuf], overlay: Option<&dyn Overlay>) -> Result<Workspace, RulesError> {
        match self.config.is_some() || self.no_config {
            true => Workspace::open(self.config.as_deref(), paths, overlay),
            false => Workspace::find(paths, overlay),
        }
    }
}

#[derive(Args)]
pub struct ModelArguments {
    /// Model files, and folders to search for them [default: those of the project, else the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take the models from this store, and not from files; with --since, only who calls whom
    #[arg(long, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// The store's snapshot, by its number or name or by a date [default: the last]
    #[arg(long, value_name = "WHEN", requires = "store", conflicts_with = "paths")]
    pub as_of: Option<String>,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = between(1, 1024))]
    pub jobs: Option<usize>,
}

#[derive(Args, Clone)]
pub struct RuleArguments {
    /// A rule file, a folder of *.bpmnq files, a drawn rule, or builtin:NAME [default: those of the project, else `well-formed` and `sound`]
    #[arg(short = 'r', long = "rules", value_name = "RULES")]
    pub files: Vec<PathBuf>,
    /// A statement, as a rule of its own with the id e1, e2, …
    #[arg(short = 'e', long = "statement", value_name = "STATEMENT")]
    pub statements: Vec<String>,
}

impl RuleArguments {
    pub fn choice(&self) -> RuleChoice {
        RuleChoice::new(&self.files, &self.statements)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct LimitArguments {
    /// The largest file to read, in MiB [default: 128]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(Config::FILE_MIB))]
    max_file_size: Option<u64>,
    /// How deep XML elements and selectors may nest [default: 256]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(Config::NESTING))]
    max_nesting: Option<u64>,
}

impl LimitArguments {
    pub fn limits(&self, config: &Config) -> Limits {
        Limits {
            file_bytes: self.max_file_size.map_or(config.limits.file_bytes, |size| size << 20),
            nesting: self.max_nesting.map_or(config.limits.nesting, |depth| depth as usize),
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct BudgetArguments {
    /// The states that one search may visit [default: 2000000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(Config::STATES))]
    max_states: Option<u64>,
    /// The memory that one search may take, in MiB [default: 512]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(Config::MEMORY_MIB))]
    max_memory: Option<u64>,
}

impl BudgetArguments {
    pub fn settings(&self, config: &Config) -> Settings {
        let budget = Budget {
            states: self.max_states.map_or(config.budget.states, |states| states as usize),
            bytes: self.max_memory.map_or(config.budget.bytes, Budget::bytes_of),
        };
        Settings { budget, ..Settings::default() }
    }
}

pub fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "txt", alias = "log")]
    Text,
    Json,
    Csv,
    Xlsx,
    #[value(alias = "htm")]
    Html,
    Sarif,
    #[value(alias = "xml")]
    Junit,
    Github,
    Gitlab,
    #[value(alias = "md")]
    Markdown,
}

impl ValueEnum for Severity {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.word().into())
    }
}
