//! Checks a model against one rule, and draws each counter-example.
//!
//! `cargo run --example audit > finding.svg`

use bpmnq::{Checker, Limits, Marks, Picture, Settings, parse_rules, read_model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (bytes, limits) = (include_bytes!("../repository/paper/account-opening.bpmn"), Limits::default());
    let model = read_model(bytes, &limits)?;
    let rules = parse_rules(r#"rule risk-first { "Check risk" precedes "Open account" }"#)?;
    let checker = Checker::new(rules, Settings::default());

    let picture = Picture::new(bytes.to_vec(), &limits)?;
    for outcome in checker.check(&model).outcomes {
        let rule = &checker.rules()[outcome.rule];
        for finding in &outcome.findings {
            eprintln!("{}: {} at {}: {}", rule.id, finding.verdict.word(), finding.position(), finding.message);
            println!("{}", picture.svg(&Marks::of(rule, finding)));
        }
    }
    Ok(())
}
