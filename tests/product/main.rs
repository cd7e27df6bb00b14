//! The product through its public interfaces: the library and the binary.

mod automata;
mod clients;
mod commands;
mod differential;
mod export;
#[path = "../../benches/support/families.rs"]
mod families;
mod faults;
mod findings;
mod hard;
mod hosts;
mod language;
mod logs;
mod lsp;
mod manual;
mod offenders;
mod project;
mod queries;
mod random;
mod reading;
mod reference;
mod semantics;
mod services;
mod simulation;
mod since;
mod sketch;
mod store;
mod support;
mod watch;
