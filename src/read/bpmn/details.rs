//! Lanes, attributes, extension properties and data associations, which only some selectors need.

use super::draft::Draft;
use super::parse::{Parser, present};
use crate::model::{Attribute, Data, Details, Element, Model, NodeId};
use crate::read::Extent;
use crate::read::xml::{Result, Tag, Text, local_part, look_up};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The prefixes by which engines' documentation knows their namespaces, whatever a file binds.
const USUAL_PREFIXES: [(&str, &str); 5] = [
    ("http://camunda.org/schema/1.0/bpmn", "camunda"),
    ("http://camunda.org/schema/zeebe/1.0", "zeebe"),
    ("http://flowable.org/bpmn", "flowable"),
    ("http://activiti.org/bpmn", "activiti"),
    ("http://operaton.org/schema/1.0/bpmn", "operaton"),
];
/// The attributes by which an extension element is a property with a name and a value.
const PROPERTIES: [[&str; 2]; 5] =
    [["name", "value"], ["key", "value"], ["metaKey", "metaValue"], ["name", "stringValue"], ["name", "expression"]];

#[derive(Default)]
pub struct DraftDetails<'a> {
    lanes: Vec<DraftLane<'a>>,
    attributes: Vec<(NodeId, Attribute)>,
    data: Vec<DraftData<'a>>,
    /// A node, the data that it refers to, and whether it writes it.
    accesses: Vec<(NodeId, Text<'a>, bool)>,
}

struct DraftLane<'a> {
    /// The lanes around it, and then itself.
    path: Vec<Arc<Element>>,
    members: Vec<Text<'a>>,
}

struct DraftData<'a> {
    element: Element,
    /// The object or store that it is a reference to.
    original: Option<Text<'a>>,
    state: Option<Text<'a>>,
}

impl<'a> Parser<'a> {
    fn note(&mut self, change: impl FnOnce(&mut DraftDetails<'a>)) {
        self.draft.details.as_mut().map(change);
    }

    pub fn note_attribute(&mut self, node: NodeId, name: &str, value: &str) {
        if !value.trim().is_empty() {
            self.note(|details| details.attributes.push((node, (name.to_owned().into(), value.trim().into()))));
        }
    }

    /// A qualified name, with the usual prefix of its namespace if that has one.
    fn usual_name(&self, name: &'a str) -> Text<'a> {
        let Some((_, local)) = name.split_once(':') else { return name.into() };
        let namespace = self.xml.namespace_of(name);
        let usual = USUAL_PREFIXES.iter().find(|(known, _)| Some(*known) == namespace);
        usual.map_or(name.into(), |(_, prefix)| format!("{prefix}:{local}").into())
    }

    /// The attributes of a tag. A value that cannot be unescaped stays as it is written, so that a
    /// file is readable whether or not details are wanted.
    fn all_attributes(&self, tag: &Tag<'a>) -> Vec<(Text<'a>, Text<'a>)> {
        let mut attributes = Vec::new();
        _ = self.xml.each_attribute(tag, |name, raw| {
            if !name.starts_with("xmlns") {
                attributes.push((self.usual_name(name), self.xml.unescape(raw, 0).unwrap_or(raw.into())));
            }
            Ok(())
        });
        attributes
    }

    pub fn own_attributes(&mut self, tag: &Tag<'a>, node: NodeId) {
        if self.extent == Extent::Attributes {
            for (name, value) in self.all_attributes(tag).iter().filter(|(name, _)| name != "id") {
                self.note_attribute(node, name, value);
            }
        }
    }

    /// Reads to its end an element that plays no part in the flow.
    pub fn detail(&mut self, tag: &Tag<'a>, owner: Option<NodeId>) -> Result<()> {
        match (tag.name, owner) {
            ("laneSet", _) => self.lane_set(tag, &[]),
            ("dataObject" | "dataObjectReference" | "dataStore" | "dataStoreReference", _) => self.data(tag),
            ("ioSpecification", Some(owner)) if self.draft.model[owner].scope.is_none() => {
                while let Some(child) = self.child(tag)? {
                    if matches!(child.name, "dataInput" | "dataOutput") {
                        self.data(&child)?
                    } else {
                        self.xml.skip(&child)?
                    }
                }
                Ok(())
            }
            ("dataInputAssociation", Some(node)) => self.access(tag, node, false),
            ("dataOutputAssociation", Some(node)) => self.access(tag, node, true),
            ("extensionElements", Some(node)) => self.extensions(tag, node),
            ("documentation", Some(node)) if self.extent == Extent::Attributes => {
                let text = self.xml.text(tag)?;
                self.note_attribute(node, "documentation", &text);
                Ok(())
            }
            _ => self.xml.skip(tag),
        }
    }

    fn lane_set(&mut self, set: &Tag<'a>, outer: &[Arc<Element>]) -> Result<()> {
        while let Some(lane) = self.child(set)? {
            if lane.name != "lane" {
                self.xml.skip(&lane)?;
                continue;
            }
            let [id, name] = self.values(&lane, ["id", "name"]);
            let path = [outer, &[Arc::new(self.element(&lane, "lane", id, name))]].concat();
            let mut members = Vec::new();
            while let Some(child) = self.child(&lane)? {
                match child.name {
                    "flowNodeRef" => members.push(self.xml.text(&child)?),
                    "childLaneSet" => self.lane_set(&child, &path)?,
                    _ => self.xml.skip(&child)?,
                }
            }
            self.note(|details| details.lanes.push(DraftLane { path, members }));
        }
        Ok(())
    }

    fn values<const N: usize>(&self, tag: &Tag<'a>, names: [&str; N]) -> [Option<Text<'a>>; N] {
        self.xml.attributes(tag, names).unwrap_or([const { None }; N]).map(present)
    }

    fn data(&mut self, tag: &Tag<'a>) -> Result<()> {
        let [id, name, object, store] = self.values(tag, ["id", "name", "dataObjectRef", "dataStoreRef"]);
        let mut data =
            DraftData { element: self.element(tag, "data object", id, name), original: object.or(store), state: None };
        while let Some(child) = self.child(tag)? {
            if child.name == "dataState" {
                [data.state] = self.values(&child, ["name"]);
            }
            self.xml.skip(&child)?;
        }
        self.note(|details| details.data.push(data));
        Ok(())
    }

    fn access(&mut self, tag: &Tag<'a>, node: NodeId, writes: bool) -> Result<()> {
        while let Some(child) = self.child(tag)? {
            let reference = self.xml.text(&child)?;
            if child.name == if writes { "targetRef" } else { "sourceRef" } {
                self.note(|details| details.accesses.push((node, reference, writes)));
            }
        }
        Ok(())
    }

    /// `<x:property name="a" value="b"/>` and `<x:parameter name="a">b</x:parameter>` give `a`. Any
    /// other `<x:y a="b">c</x:y>` gives `x:y.a` and `x:y`.
    fn extensions(&mut self, tag: &Tag<'a>, node: NodeId) -> Result<()> {
        let mut found = Vec::new();
        self.extension_contents(tag, &mut found)?;
        found.iter().for_each(|(name, value)| self.note_attribute(node, name, value));
        Ok(())
    }

    fn extension_contents(&mut self, tag: &Tag<'a>, found: &mut Vec<(Text<'a>, Text<'a>)>) -> Result<Text<'a>> {
        let mut text = Text::default();
        while let Some(child) = self.xml.child_after_text(tag, &mut text)? {
            let (element, attributes) = (self.usual_name(child.qualified_name), self.all_attributes(&child));
            let value =
                |wanted: &str| attributes.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
            let property = PROPERTIES.iter().find_map(|[name, content]| value(name).zip(value(content)));
            let own_text = self.extension_contents(&child, found)?;
            match property {
                Some(property) => found.push(property),
                None => {
                    found.push((value("name").unwrap_or(element.clone()), own_text));
                    found.extend(
                        attributes.into_iter().map(|(name, value)| (format!("{element}.{name}").into(), value)),
                    );
                }
            }
        }
        Ok(text)
    }
}

impl<'a> DraftDetails<'a> {
    /// The details of each node.
    pub fn connect(mut self, draft: &Draft<'a>, model: &Model, nodes: &FxHashMap<&str, NodeId>) -> Vec<Details> {
        let mut all = vec![Details::default(); model.node_count()];
        for (node, attribute) in self.attributes {
            all[node.index()].attributes.push(attribute);
        }
        for lane in &self.lanes {
            for node in lane.members.iter().filter_map(|member| look_up(nodes, member)) {
                all[node.index()].add_lane(&lane.path);
            }
        }
        let pools: FxHashMap<_, _> = draft
            .pools
            .iter()
            .rev()
            .filter_map(|(pool, process)| Some((local_part(process.as_deref()?), pool)))
            .collect();
        for &process in &model.processes {
            let pool = pools.get(&*model[process].element.id).copied();
            model[process].contents.iter().for_each(|node| all[node.index()].pool = pool.cloned());
        }

        let by_id: FxHashMap<&str, &DraftData> = self.data.iter().rev().map(|data| (&*data.element.id, data)).collect();
        // Some tools join data and activities by plain associations.
        for (source, target) in &draft.associations {
            self.accesses.extend(look_up(nodes, source).map(|&node| (node, target.clone(), true)));
            self.accesses.extend(look_up(nodes, target).map(|&node| (node, source.clone(), false)));
        }
        for (node, reference, writes) in &self.accesses {
            let details = &mut all[node.index()];
            let data = look_up(&by_id, reference).map(|data| data.resolved(&by_id));
            if *writes { details.writes.extend(data) } else { details.reads.extend(data) }
        }
        all
    }
}

impl DraftData<'_> {
    /// A reference has the name and state of its original unless it has its own.
    fn resolved<'d>(&'d self, by_id: &FxHashMap<&str, &'d DraftData<'d>>) -> Data {
        let original = self.original.as_deref().and_then(|original| look_up(by_id, original)).copied().unwrap_or(self);
        let [(own_name, own_state), (name, state)] = [self, original].map(|data| {
            let label = data.element.label.trim();
            let (name, state) = label.strip_suffix(']').and_then(|label| label.rsplit_once('[')).unwrap_or((label, ""));
            (name.trim(), data.state.as_deref().unwrap_or(state).trim_matches(['[', ']']))
        });
        let [label, state] =
            [[own_name, name], [own_state, state]].map(|[own, other]| if own.is_empty() { other } else { own });
        Data { element: Arc::new(Element { label: label.into(), ..self.element.clone() }), state: state.into() }
    }
}
