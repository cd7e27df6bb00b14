//! `bpmnq log`.

mod check;
mod discover;
mod examples;
mod follow;
mod replicate;
mod source;

use super::arguments::ProjectArguments;
use super::{Error, Status};
use clap::Subcommand;

#[derive(Subcommand)]
pub enum LogCommand {
    /// Check the cases of an event log against rules, and against a model
    #[command(after_help = "Examples:
  bpmnq log check orders.csv -e '\"Order\" leads-to \"Ship\" within 2d'
  bpmnq log check orders.xes.gz -r rules --model order.bpmn -o deviations.html
  bpmnq log check events.jsonl -r rules --follow")]
    Check(Box<check::LogCheckArguments>),
    /// Discover a model from an event log, by k-tails
    #[command(after_help = "Examples:
  bpmnq log discover stays.csv -k 1,2,3
  bpmnq log discover stays.csv -k 2 --min-frequency 2% -o stays.bpmn
  bpmnq log discover stays.csv --unwanted 'Check in → Check out' -o stays.dot")]
    Discover(Box<discover::DiscoverArguments>),
    /// Turn one recorded case into a test with mocks for all partners
    #[command(after_help = "Examples:
  bpmnq log replicate process.csv --model loan.bpel --case 42 -o incident.bpts
  bpmnq log replicate history.json --model order.bpmn --case 7 --anonymize iban,name -o incident.json --runner replay.mjs")]
    Replicate(Box<replicate::ReplicateArguments>),
}

pub fn run(command: &LogCommand, project: &ProjectArguments) -> Result<Status, Error> {
    match command {
        LogCommand::Check(arguments) => check::run(arguments, project),
        LogCommand::Replicate(arguments) => replicate::run(arguments, project),
        LogCommand::Discover(arguments) => discover::run(arguments, project),
    }
}
