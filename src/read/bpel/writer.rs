//! Writes BPMN, and remembers where each node stands in the BPEL.

use crate::model::{Exchange, Position, collapse_whitespace};
use crate::read::Escaped;
use crate::read::bpmn::{EXTENSION, NAMESPACE};
use crate::read::tree::Tree;
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A place in [`Writer::nodes`], and in the model that is read from the text.
pub type Id = usize;

pub const XOR: &str = "exclusiveGateway";
pub const AND: &str = "parallelGateway";
const LONGEST_LABEL: usize = 60;

pub struct Written {
    pub id: String,
    pub position: Position,
    pub exchange: Option<Exchange>,
}

#[derive(Clone, Copy, Default)]
pub enum Branch<'t> {
    /// The only flow from its node.
    #[default]
    Only,
    /// One of several, with no condition.
    Free,
    If(&'t str),
    Otherwise,
}

/// A sequence flow that has yet to get its target. Where control does not go on, there is none.
#[derive(Clone, Copy)]
pub struct Way<'t> {
    pub from: Id,
    pub branch: Branch<'t>,
}

pub fn after<'t>(from: Id) -> Option<Way<'t>> {
    Some(Way { from, branch: Branch::Only })
}

pub fn branch(from: Id, branch: Branch) -> Option<Way> {
    Some(Way { from, branch })
}

/// A node that is about to be written.
pub struct New<'a> {
    pub tag: &'static str,
    pub at: &'a Tree<'a>,
    pub label: &'a str,
    /// What its id ends in, if it only helps an activity.
    pub role: &'a str,
    pub attributes: String,
    pub contents: String,
    pub has_default: bool,
}

impl<'a> New<'a> {
    pub fn of(tag: &'static str, at: &'a Tree<'a>, label: &'a str) -> Self {
        Self { tag, at, label, role: "", attributes: String::new(), contents: String::new(), has_default: false }
    }

    pub fn helper(tag: &'static str, at: &'a Tree<'a>, role: &'a str) -> Self {
        Self { role, ..Self::of(tag, at, "") }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        _ = write!(self.attributes, r#" {name}="{}""#, Escaped(value));
        self
    }

    pub fn holding(self, contents: impl Into<String>) -> Self {
        Self { contents: contents.into(), ..self }
    }

    pub fn with_default(self) -> Self {
        Self { has_default: true, ..self }
    }
}

#[derive(Default)]
pub struct Writer {
    text: String,
    depth: usize,
    pub nodes: Vec<Written>,
    /// For each id, the last number that was tried after it.
    ids: FxHashMap<String, usize>,
    /// These follow the flow nodes, and the process.
    pub artifacts: Vec<String>,
    pub roots: Vec<String>,
}

impl Writer {
    /// Like `wish`, and made of what every modeller takes. A flow's id has a dot, which no other has.
    pub fn fresh_id(&mut self, wish: &str) -> String {
        let mut id: String =
            wish.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
        if !id.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            id.insert(0, '_');
        }
        let mut tried = id.clone();
        while self.ids.contains_key(&tried) {
            let count = self.ids.entry(id.clone()).and_modify(|count| *count += 1).or_default();
            tried = format!("{id}-{count}");
        }
        self.ids.insert(tried.clone(), 1);
        tried
    }

    fn line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.depth.min(16) + 1));
    }

    fn begin(&mut self, way: Option<Way>, new: &New) -> Id {
        let own = new.at.get("name").or(new.at.get("operation")).unwrap_or(new.at.name);
        let id = self.fresh_id(&if new.role.is_empty() { own.into() } else { [own, "_", new.role].concat() });
        self.nodes.push(Written { id, position: new.at.position, exchange: None });
        let node = self.nodes.len() - 1;
        self.connect(way, node);
        self.line();
        let id = &self.nodes[node].id;
        self.text.extend(["<", new.tag, " id=\"", id, "\""]);
        if !new.label.is_empty() {
            _ = write!(self.text, r#" name="{}""#, Escaped(new.label));
        }
        if new.has_default {
            self.text.extend([" default=\"", id, ".otherwise\""]);
        }
        self.text.push_str(&new.attributes);
        node
    }

    /// Writes a node, and the flow into it.
    pub fn add(&mut self, way: Option<Way>, new: New) -> Id {
        let node = self.begin(way, &new);
        match &*new.contents {
            "" => self.text.push_str("/>"),
            contents => self.text.extend([">", contents, "</", new.tag, ">"]),
        }
        node
    }

    /// The same for a process or sub-process, which holds all up to [`Self::close`].
    pub fn open(&mut self, way: Option<Way>, new: New) -> Id {
        let node = self.begin(way, &new);
        self.text.extend([">", &new.contents]);
        self.depth += 1;
        node
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line();
        self.text.push_str("</subProcess>");
    }

    pub fn is_in_sub_process(&self) -> bool {
        self.depth > 1
    }

    pub fn connect(&mut self, way: Option<Way>, to: Id) {
        let Some(Way { from, branch }) = way else { return };
        self.line();
        let (source, target) = (&*self.nodes[from].id, &*self.nodes[to].id);
        self.text.extend(["<sequenceFlow id=\"", source, "."]);
        match branch {
            Branch::Only => self.text.push_str("next"),
            Branch::Otherwise => self.text.push_str("otherwise\" name=\"otherwise"),
            // Several branches can be empty, and lead to one node.
            Branch::Free | Branch::If(_) => {
                let count = self.ids.entry([source, "."].concat()).and_modify(|count| *count += 1).or_insert(1);
                _ = write!(self.text, "{count}");
            }
        }
        self.text.extend(["\" sourceRef=\"", source, "\" targetRef=\"", target, "\""]);
        let Branch::If(condition) = branch else { return self.text.push_str("/>") };
        let condition = collapse_whitespace(condition);
        let end = condition.floor_char_boundary(LONGEST_LABEL);
        let (label, more) = (Escaped(&condition[..end]), if end < condition.len() { "&#8230;" } else { "" });
        let expression = format_args!(
            "<conditionExpression xsi:type=\"tFormalExpression\">{}</conditionExpression>",
            Escaped(&condition)
        );
        _ = write!(self.text, r#" name="{label}{more}">{expression}</sequenceFlow>"#);
    }

    /// Where the ways meet again.
    pub fn merge<'t>(&mut self, ways: Vec<Option<Way<'t>>>, tag: &'static str, at: &Tree) -> Option<Way<'t>> {
        match ways.into_iter().flatten().collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(only),
            ref all => {
                let join = self.add(None, New::helper(tag, at, "join"));
                all.iter().for_each(|&way| self.connect(Some(way), join));
                after(join)
            }
        }
    }

    pub fn end(&mut self, way: Option<Way>, at: &Tree) {
        way.inspect(|_| _ = self.add(way, New::helper("endEvent", at, "end")));
    }

    pub fn associate(&mut self, from: Id, to: Id, attributes: &str) {
        let (number, source, target) = (self.artifacts.len() + 1, &self.nodes[from].id, &self.nodes[to].id);
        let ends = format!(r#"sourceRef="{source}" targetRef="{target}" associationDirection="One""#);
        self.artifacts.push(format!(r#"<association id="{source}.link{number}" {ends}{attributes}/>"#));
    }

    /// The whole file, with the process in a pool that has its name.
    pub fn finish(&mut self, process: &Tree) -> String {
        let (id, name) = (&self.nodes[0].id, Escaped(process.get("name").unwrap_or_default()));
        let namespace = Escaped(process.get("targetNamespace").unwrap_or(EXTENSION));
        let mut text = String::with_capacity(self.text.len() + 1024);
        _ = write!(
            text,
            r#"<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="{NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:bpel="{EXTENSION}" id="{id}.definitions" targetNamespace="{namespace}">
  <collaboration id="{id}.collaboration">
    <participant id="{id}.pool" name="{name}" processRef="{id}"/>
  </collaboration>"#
        );
        text.push_str(&self.text);
        self.artifacts.iter().for_each(|artifact| text.extend(["\n    ", artifact]));
        text.push_str("\n  </process>");
        self.roots.iter().for_each(|root| text.extend(["\n  ", root]));
        text + "\n</definitions>\n"
    }
}
