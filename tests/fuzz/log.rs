//! XES, CSV and JSON logs, and their check.
#![no_main]

use bpmnq::log::{Checking, LogChecker, LogOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rules = bpmnq::parse_rules(r#"rule r { "*e*" precedes "*a*"; "*e*" leads-to "*a*" within 1h }"#).unwrap();
    let mut checker = LogChecker::new(rules, Checking::default());
    _ = checker.check(bytes, LogOptions::default()).map(|log| checker.results(&log));
});
