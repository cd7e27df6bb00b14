//! Many models at once: finding and loading files, checking and searching them in parallel, typos, pictures, and the gate.

mod audit;
mod buffers;
mod check;
mod earlier;
mod examples;
mod files;
mod gate;
mod git;
mod imports;
mod labels;
mod parallel;
mod pictures;
mod project;
mod rule_files;
mod search;
mod session;
mod since;
mod stored;
mod substitutes;
mod terms;
mod workspace;

pub use audit::{Audit, CheckedModel, Standings, Summary, Unreadable, WaiverState};
pub use earlier::Current;
pub use examples::{Trial, try_examples};
pub use files::{ModelFile, ModelFiles, identity};
pub use gate::{Gate, some_of, today};
pub use labels::label_of;
pub use parallel::joined;
pub use pictures::{Scene, map_scenes};
pub use project::{Progress, Reading};
pub use rule_files::{
    Overlay, RuleSource, RulesError, definitions_in, load_query_with, load_rule_files, load_selector_with,
    read_faultless, read_text, rule_files_in,
};
pub use search::Search;
pub use session::{Change, Scope, Session, Setup, Update};
pub use since::Since;
pub use stored::Indexing;
pub use substitutes::Substitutes;
pub use terms::{Tally, Term, Terms};
pub use workspace::{RuleChoice, Workspace};
