//! Which files in a folder are models, and which are rules.

use std::path::Path;

pub const MODEL_ENDINGS: [&str; 4] = [".bpmn", ".bpmn2", ".bpmn20.xml", ".bpel"];
pub const RULE_ENDINGS: [&str; 1] = [".bpmnq"];

/// What a service imports.
pub const IMPORT_ENDINGS: [&str; 2] = [".wsdl", ".xsd"];

pub fn is_import_name(path: impl AsRef<Path>) -> bool {
    has_ending(path.as_ref(), &IMPORT_ENDINGS)
}

pub fn is_model_name(path: &Path) -> bool {
    has_ending(path, &MODEL_ENDINGS)
}

pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let ends_with = |ending: &&str| {
        name.len().checked_sub(ending.len()).is_some_and(|at| name[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    // macOS leaves a `._` file of its own beside each one that it copies to a foreign disk.
    endings.iter().any(ends_with) && !name.starts_with(b"._")
}
