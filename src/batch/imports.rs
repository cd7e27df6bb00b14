//! The WSDL and schemas that a model file imports.

use super::audit::Unreadable;
use super::files::ModelFile;
use crate::read::tree::{Grammar, Tree, kept};
use crate::read::wsdl::{Depth, Wsdl};
use crate::read::{Imports, Limits, bpel, decode};
use bumpalo::Bump;
use std::cell::RefCell;
use std::path::PathBuf;

fn with_root<T: Default>(bytes: &[u8], limits: &Limits, work: impl FnOnce(&Tree) -> T) -> T {
    let (text, arena) = (decode(bytes).unwrap_or_default(), Bump::new());
    let grammar = Grammar { marks: |name| (name != "BPMNDiagram").then_some(0), ..Grammar::PLAIN };
    Tree::read(&text, limits, grammar, &arena).map(|root| work(&root)).unwrap_or_default()
}

impl ModelFile {
    /// The BPEL process in the file's `bytes`, as it is written.
    pub fn process<'a>(&self, bytes: &'a [u8], limits: &Limits, arena: &'a Bump) -> Result<Tree<'a>, Unreadable> {
        let read = decode(bytes).and_then(|text| Tree::read(kept(text, arena), limits, bpel::GRAMMAR, arena));
        read.map_err(|error| self.refusal(error))
    }

    /// All that `root`, the file's root element, imports, and the files at the locations `more`.
    pub fn wsdl_of(&self, root: &Tree, more: &[String], limits: &Limits) -> Wsdl {
        Wsdl::of(root, Imports { read: &|location| self.import(location, limits), more }, limits, Depth::All)
    }

    /// The same from the file's `bytes`.
    pub fn wsdl(&self, bytes: &[u8], more: &[String], limits: &Limits) -> Wsdl {
        with_root(bytes, limits, |root| self.wsdl_of(root, more, limits))
    }

    /// For a BPEL process, the names of all files that it asks for, whether they are there or not.
    pub(super) fn imported(&self, buffer: &mut Vec<u8>, limits: &Limits, depth: Depth) -> Vec<PathBuf> {
        let names = RefCell::new(Vec::new());
        let read = |location: &str| {
            names.borrow_mut().push(self.import_name(location));
            self.import(location, limits)
        };
        if self.read(buffer, limits).is_ok() {
            with_root(buffer, limits, |root| Wsdl::of(root, Imports { read: &read, more: &[] }, limits, depth));
        }
        names.into_inner()
    }
}
