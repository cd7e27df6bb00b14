//! Rule files and queries, and the check of a sample by those that parse.
#![no_main]

use bpmnq::{Budget, Checker, Limits, Searcher, Settings, parse_query, parse_rules, read_model};
use std::sync::LazyLock;

static MODEL: LazyLock<bpmnq::Model> =
    LazyLock::new(|| read_model(include_bytes!("../../repository/paper/fulfilment.bpmn"), &Limits::default()).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let settings = Settings { budget: Budget { states: 2_000, bytes: 16 << 20 }, ..Settings::default() };
    match parse_rules(text) {
        Ok(rules) => _ = Checker::new(rules, settings.clone()).check(&MODEL),
        Err(mistakes) => _ = mistakes.to_string(),
    }
    _ = parse_query(text).map(|query| Searcher::new(query, settings).search(&MODEL));
});
