//! WS-BPEL 2.0, its 2004 draft and BPEL4WS 1.1, as the BPMN that has the same runs.
//!
//! So a check, a picture and a migration all see one translation. `docs/bpel.md` describes it.

mod activities;
mod compensation;
mod exchanges;
mod faults;
mod flows;
mod grammar;
mod ids;
mod links;
mod node;
mod paths;
mod scopes;
mod text;
mod values;
mod vendors;
mod writer;

pub use exchanges::{is_scope, last_certain_among, last_certain_exchanges, partner_of, port_type_of};
pub use grammar::GRAMMAR;
pub use paths::{instances, locate};
pub use values::{constant, plain_copies};

use super::tree::Tree;
use super::wsdl::{Depth, Imports, Wsdl};
use super::xml::{Result, Tag, Xml};
use super::{Extent, Limits, ReadError};
use crate::model::{Defect, DefectKind, Element, Model, NodeId, PartnerLink};
use bumpalo::Bump;
use compact_str::CompactString;
use compensation::{Stoppable, Undo};
use faults::Frame;
use grammar::{FLOW_GRAMMAR, Key};
use links::Links;
use std::sync::Arc;
use writer::Writer;

const NAMESPACES: [&str; 4] = [
    "http://docs.oasis-open.org/wsbpel/2.0/process/executable",
    "http://docs.oasis-open.org/wsbpel/2.0/process/abstract",
    "http://schemas.xmlsoap.org/ws/2004/03/business-process/",
    "http://schemas.xmlsoap.org/ws/2003/03/business-process/",
];

/// Most processes take fewer bytes as a tree.
const USUAL_ARENA: usize = 12_000;

/// Stands for an expression that is left out, and can have any value.
const OPAQUE: &str = "opaque";

pub fn is_bpel(root: &Tag) -> bool {
    root.name == "process"
}

struct Translator<'t> {
    out: Writer,
    wsdl: &'t Wsdl,
    /// Whether to write the attributes that only selectors and other tools need.
    is_detailed: bool,
    links: Links<'t>,
    /// The process, and the scopes and activities around the one at hand.
    around: Vec<&'t Tree<'t>>,
    frames: Vec<Frame<'t>>,
    /// The names of the faults that the process throws itself.
    thrown: Vec<&'t str>,
    /// What has to be undone for the activities so far, in their order.
    undos: Vec<Undo>,
    /// For each handler around the activity at hand, what it may undo.
    undoable: Vec<Vec<Undo>>,
    stoppable: Vec<Stoppable<'t>>,
    partner_links: Vec<PartnerLink>,
    exits_from_inside: bool,
    /// The operation of the first request that no WSDL has.
    unknown_request: Option<CompactString>,
    defects: Vec<Defect>,
}

impl<'t> Translator<'t> {
    #[cold]
    fn report(&mut self, kind: DefectKind, at: &Tree, message: String, remedy: &'static str) {
        let element = Element::new("", at.value(Key::Name).unwrap_or(at.name), "element", at.position());
        self.defects.push(Defect { kind, element: Arc::new(element), message, remedy: remedy.into() });
    }
}

#[cold]
fn refusal(at: &Tree, cause: impl Into<String>) -> ReadError {
    ReadError { position: at.position(), cause: cause.into() }
}

/// An expression, which BPEL4WS has in an attribute and its successors in an element.
fn expression<'t>(tree: &'t Tree, name: &str) -> Option<&'t str> {
    let written = |it: &'t Tree| if it.get("opaque") == Some("yes") { OPAQUE } else { it.text.trim() };
    tree.get(name).or_else(|| tree.child(name).map(written))
}

/// Translates, and gives the result to `finish`.
fn translate<'a, T>(
    opened: (Xml<'a>, Tag<'a>),
    limits: &Limits,
    imports: Option<Imports>,
    (extent, wants_text): (Extent, bool),
    finish: impl FnOnce(Translator, &Tree) -> T,
) -> Result<T> {
    let (is_detailed, arena) = (extent == Extent::Attributes, Bump::with_capacity(USUAL_ARENA));
    let process = &Tree::from_root(opened, if is_detailed { GRAMMAR } else { FLOW_GRAMMAR }, &arena)?;
    let namespace = process.namespace(&[]).unwrap_or("no namespace");
    if !NAMESPACES.contains(&namespace) {
        let cause = format!("neither BPMN 2.0 nor BPEL: <process> is in {namespace}, not in {}", NAMESPACES[0]);
        return Err(refusal(process, cause));
    }
    let wsdl = imports.map(|imports| Wsdl::of(process, imports, limits, Depth::Operations)).unwrap_or_default();
    // They matter only beside the faults that a WSDL declares.
    let all = process.descendants().take_while(|_| !wsdl.port_types.is_empty());
    let (frames, undos, undoable, stoppable, partner_links, exits_from_inside, defects) = Default::default();
    let mut translator = Translator {
        out: Writer::new(process, extent, wants_text),
        wsdl: &wsdl,
        is_detailed,
        links: Links::of(process)?,
        thrown: all.filter(|it| it.name == "throw").filter_map(|throw| throw.value(Key::FaultName)).collect(),
        around: Vec::with_capacity(16),
        frames,
        undos,
        undoable,
        stoppable,
        partner_links,
        exits_from_inside,
        unknown_request: None,
        defects,
    };
    translator.process(process).map(|()| finish(translator, process))
}

/// A scope, a loop and a flow may each become a sub-process with another in it.
pub fn limits_of_translation(limits: &Limits) -> Limits {
    Limits { nesting: 2 * limits.nesting + 8, ..*limits }
}

pub fn as_bpmn<'a>(opened: (Xml<'a>, Tag<'a>), limits: &Limits, imports: Option<Imports>) -> Result<String> {
    translate(opened, limits, imports, (Extent::Attributes, true), |translator, process| {
        translator.out.into_text(process)
    })
}

pub fn read<'a>(
    opened: (Xml<'a>, Tag<'a>),
    limits: &Limits,
    extent: Extent,
    imports: Option<Imports>,
) -> Result<Model> {
    translate(opened, limits, imports, (extent, false), |translator, _| {
        let Translator { out, partner_links, mut defects, wsdl, unknown_request, .. } = translator;
        let mut model = out.into_model();
        model.service_mut(NodeId::new(0)).partner_links = partner_links;
        defects.sort_by_key(|defect| defect.element.position);
        defects.dedup_by(|one, other| one.element == other.element && one.message == other.message);
        model.defects = defects;
        const WANTING: &str = "a request may end in any fault, for want of the WSDL ";
        model.notes = match unknown_request.filter(|_| wsdl.troubles.is_empty()) {
            Some(operation) => vec![[WANTING, "that has the operation ", &operation, "; import it"].concat()],
            None => wsdl.troubles.iter().map(|trouble| [WANTING, trouble].concat()).collect(),
        };
        model
    })
}
