//! What only some selectors ask about a node: who performs it, its attributes, and its data.

use super::{Element, Model, NodeId};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;
use thin_vec::ThinVec;

/// A name and a value.
pub type Attribute = (Cow<'static, str>, CompactString);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Details {
    /// The lanes that list the node, each after those around it.
    pub lanes: Vec<Arc<Element>>,
    /// The same for each further lane, as another lane set gives it.
    pub other_lanes: ThinVec<Vec<Arc<Element>>>,
    /// The pool, for a node that lies directly in its process.
    pub pool: Option<Arc<Element>>,
    /// Attributes and extension properties, each with its value.
    pub attributes: Vec<Attribute>,
    pub reads: ThinVec<Data>,
    pub writes: ThinVec<Data>,
    /// For a process, the text of its file, in which conventions are checked.
    #[serde(skip)]
    pub text: Option<Arc<str>>,
}

impl Details {
    /// `path` is a lane after those around it. An outer lane may list the nodes of its inner ones too.
    pub fn add_lane(&mut self, path: &[Arc<Element>]) {
        let is_in_line = |known: &Vec<Arc<Element>>| known.iter().zip(path).all(|(one, other)| Arc::ptr_eq(one, other));
        let known = match self.other_lanes.iter().position(is_in_line) {
            _ if is_in_line(&self.lanes) => &mut self.lanes,
            Some(place) => &mut self.other_lanes[place],
            None => return self.other_lanes.push(path.to_vec()),
        };
        known.extend_from_slice(path.get(known.len()..).unwrap_or_default());
    }

    pub fn all_lanes(&self) -> impl Iterator<Item = &Arc<Element>> {
        self.lanes.iter().chain(self.other_lanes.iter().flatten())
    }

    /// Its lanes, pool and data.
    pub fn elements(&self) -> impl Iterator<Item = &Arc<Element>> {
        let data = self.reads.iter().chain(&self.writes).map(|data| &data.element);
        self.all_lanes().chain(&self.pool).chain(data)
    }
}

/// A data object or store, in the state in which a node reads or writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Data {
    /// Its label is without the state.
    pub element: Arc<Element>,
    pub state: Box<str>,
}

/// Where a node lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement<'a> {
    pub lanes: &'a [Arc<Element>],
    pub other_lanes: &'a [Vec<Arc<Element>>],
    pub pool: Option<&'a Arc<Element>>,
}

impl<'a> Placement<'a> {
    /// One for each lane that lists the node.
    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        let all = [self.lanes].into_iter().chain(self.other_lanes.iter().map(Vec::as_slice));
        all.map(move |lanes| Self { lanes, other_lanes: &[], pool: self.pool })
    }

    /// The named lanes from the inside out or, if there is none, the pool if that is named.
    pub fn roles(self) -> impl Iterator<Item = &'a Arc<Element>> {
        let pool = self.pool.filter(|_| !self.lanes.iter().any(|lane| lane.has_label()));
        self.lanes.iter().rev().chain(pool).filter(|element| element.has_label())
    }
}

impl Model {
    pub(crate) fn details(&self, node: NodeId) -> Option<&Details> {
        self.details.get(node.index())
    }

    /// The first value of an attribute, by its name without a prefix.
    pub(crate) fn attribute(&self, node: NodeId, name: &str) -> Option<&str> {
        let mut all = self.details(node)?.attributes.iter();
        all.find(|(own, _)| own.rsplit(':').next() == Some(name)).map(|(_, value)| &**value)
    }

    /// The text of its own file, if that was kept. The first node is always one of its own processes.
    pub(crate) fn text(&self) -> Option<&str> {
        self.details.first()?.text.as_deref()
    }

    pub(crate) fn keep_text(&mut self, text: &str) {
        let text = Arc::<str>::from(text);
        // A file with no process has pools and a diagram all the same.
        self.details.resize(self.details.len().max(1), Details::default());
        for at in self.processes.iter().map(|process| process.index()).chain([0]) {
            self.details[at].text = Some(text.clone());
        }
    }

    /// The details of `node` and of all that it lies on or in, from the inside out.
    pub(crate) fn surroundings(&self, node: NodeId) -> impl Iterator<Item = &Details> {
        let nodes = [node].into_iter().chain(self[node].attached_to).chain(self.scopes(node));
        nodes.filter_map(|node| self.details(node))
    }

    /// A called process that has neither lanes nor a pool lies where its call activity does.
    pub(crate) fn placement(&self, node: NodeId) -> Placement<'_> {
        let mut placement = Placement::default();
        let host = self[node].attached_to.and_then(|host| self.details(host));
        for details in self.surroundings(node) {
            if placement.lanes.is_empty() {
                let listed = host.filter(|_| details.lanes.is_empty()).unwrap_or(details);
                (placement.lanes, placement.other_lanes) = (&listed.lanes, &listed.other_lanes);
            }
            if details.pool.is_some() {
                return Placement { pool: details.pool.as_ref(), ..placement };
            }
        }
        placement
    }
}
