//! BPMN, BPEL and DOT, which one reader tells apart. The seeds decide which is fuzzed.
#![no_main]

use bpmnq::{Budget, Checker, Limits, Settings, parse_rules, read_model, render_svg};
use std::sync::LazyLock;

static CHECKER: LazyLock<Checker> = LazyLock::new(|| {
    let rules = parse_rules(r#"rule r { well-formed; sound; "*a*" precedes "*e*"; "*e*" leads-to "*o*" }"#).unwrap();
    Checker::new(rules, Settings { budget: Budget { states: 2_000, bytes: 16 << 20 }, ..Settings::default() })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = read_model(bytes, &Limits::default()) {
        CHECKER.check(&model);
        _ = render_svg(bytes);
    }
});
