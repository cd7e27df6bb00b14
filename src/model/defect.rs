//! What the reader found broken in the flow.

use super::Element;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefectKind {
    /// A sequence flow or link that was left out. The runs that it stood for are missing.
    LooseFlow,
    LooseMessageFlow,
    LooseBoundaryEvent,
    CrossesBorder,
    DuplicateId,
    /// Behaviour that is not a process, such as a choreography.
    NotRead,
    /// BPEL that disagrees with its own declarations, its WSDL or its partner.
    Misdeclared,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Defect {
    pub kind: DefectKind,
    pub element: Arc<Element>,
    pub message: String,
    pub remedy: Cow<'static, str>,
}
