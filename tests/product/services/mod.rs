//! BPEL, and the commands for services.

mod bpel;
mod calculus;
mod interpreter;
mod replicate;
mod substitute;
mod timing;

use crate::support::Folder;

/// A process with these contents, whose partner links `a`, `b` and `c` are declared.
fn process(name: &str, contents: &str) -> String {
    let links = ["a", "b", "c"].map(|link| format!(r#"<partnerLink name="{link}"/>"#)).concat();
    format!(
        r#"<process name="{name}" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable" xmlns:x="urn:x"><partnerLinks>{links}</partnerLinks>
{contents}</process>"#
    )
}

/// A copy of the samples in these folders of `docs/examples`.
pub fn samples(folders: &[&str]) -> Folder {
    let copy = Folder::new();
    for folder in folders {
        for file in std::fs::read_dir(format!("docs/examples/{folder}")).unwrap().map(Result::unwrap) {
            copy.write(&format!("{folder}/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
    }
    copy
}

impl Folder {
    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(name, self.read(name).replace(old, new))
    }

    /// Runs a command line whose arguments have no spaces.
    fn run(&self, line: &str) -> crate::support::Ran {
        self.bpmnq(&line.split(' ').collect::<Vec<_>>())
    }
}
