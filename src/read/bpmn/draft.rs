//! A model whose references are still text.

use super::details::DraftDetails;
use super::extension::DraftLink;
use crate::model::{Element, Model, NodeId, TriggerKind};
use crate::read::xml::Text;
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Draft<'a> {
    /// The nodes, with no flows yet.
    pub model: Model,
    pub sequence_flows: Vec<DraftFlow<'a>>,
    pub message_flows: Vec<DraftFlow<'a>>,
    pub associations: Vec<(Text<'a>, Text<'a>)>,
    pub links: Vec<DraftLink<'a>>,
    /// Each pool, and the process that it shows.
    pub pools: Vec<(Arc<Element>, Option<Text<'a>>)>,
    pub attachments: Vec<(NodeId, Option<Text<'a>>)>,
    pub default_flows: FxHashMap<NodeId, Text<'a>>,
    pub definitions: Vec<(NodeId, Definition<'a>)>,
    /// Event definitions at the root, and the events that refer to them.
    pub shared_definitions: Vec<Definition<'a>>,
    pub definition_references: Vec<(NodeId, Text<'a>)>,
    /// The id of each error and escalation with its code, and of each signal with its name.
    pub codes: Vec<(Text<'a>, Option<Text<'a>>)>,
    /// None if they are not wanted.
    pub details: Option<DraftDetails<'a>>,
}

pub struct DraftFlow<'a> {
    pub element: Arc<Element>,
    pub source: Option<Text<'a>>,
    pub target: Option<Text<'a>>,
    pub has_condition: bool,
}

#[derive(Clone)]
pub struct Definition<'a> {
    pub kind: TriggerKind,
    pub id: Option<Text<'a>>,
    /// The error, escalation, signal or activity that it refers to, or the name of a link.
    pub reference: Option<Text<'a>>,
    /// The `target` or `source` definitions of a link.
    pub partners: Vec<Text<'a>>,
    pub fires_once: bool,
    /// A compensation throw that does not wait.
    pub goes_on: bool,
}
