//! `log check`, through the library and the binary.

mod calculus;
mod commands;
mod discovery;
mod engines;
mod formats;
mod models;
mod statements;

use bpmnq::log::{CaseId, CaseVerdict, Checking, Deviation, Log, LogChecker, LogError, LogOptions, RuleResult};
use bpmnq::parse_rules;

pub struct Checked {
    checker: LogChecker,
    log: Log,
    results: Vec<RuleResult>,
}

impl Checked {
    fn new(log: impl AsRef<[u8]>, rules: &str, checking: Checking) -> Result<Self, LogError> {
        let mut checker = LogChecker::new(parse_rules(rules).unwrap_or_else(|mistakes| panic!("{mistakes}")), checking);
        let log = checker.check(log.as_ref(), LogOptions::default())?;
        Ok(Self { results: checker.results(&log), checker, log })
    }

    fn verdict(&self, rule: usize, case: usize) -> CaseVerdict {
        self.checker.verdict(&self.results[rule], case as CaseId)
    }

    fn deviations(&self, rule: usize, case: usize) -> Vec<Deviation> {
        self.checker.deviations(&self.log, &self.results[rule], case as CaseId)
    }

    fn all(&self, rule: usize) -> Vec<Deviation> {
        (0..self.log.case_count()).flat_map(|case| self.deviations(rule, case)).collect()
    }
}

fn as_rules(statements: &[impl AsRef<str>]) -> String {
    statements.iter().enumerate().map(|(at, text)| format!("rule r{at} {{ {} }}\n", text.as_ref())).collect()
}

fn running(is_open: bool) -> Checking {
    Checking { is_open, ..Checking::default() }
}
