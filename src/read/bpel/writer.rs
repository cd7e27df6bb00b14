//! Adds the translation's nodes and flows to a model and, if that is wanted, to its BPMN text.
//! Reading that text gives the same model, but for the places of its elements and its partners.

use super::grammar::{Key, label};
use super::ids::Ids;
use super::node::{ERROR, Holding, New};
use super::text::Text;
use crate::model::{
    Details, Element, Flow, FlowKind, Kind, Model, Node, NodeId, Passes, SubProcessKind, Trigger, TriggerKind,
    collapse_whitespace,
};
use crate::read::Extent;
use crate::read::bpmn::vocabulary::{may_be_none, node_kind};
use crate::read::bpmn::{faults, join_condition};
use crate::read::tree::Tree;
use compact_str::CompactString;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

pub type Id = NodeId;

const LONGEST_LABEL: usize = 60;
/// Most processes have fewer nodes.
const USUAL_SIZE: usize = 28;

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

pub struct Writer {
    pub model: Model,
    text: Option<Text>,
    extent: Extent,
    /// The process, and the sub-processes that are open.
    scopes: SmallVec<Id, 4>,
    pool: Arc<Element>,
    ids: Ids,
    /// For each node, its numbered flows so far.
    branches: FxHashMap<Id, usize>,
    associations: usize,
    /// They follow all sequence flows, as they do in the text.
    links: Vec<(Id, Id, Flow)>,
}

impl Writer {
    pub fn new(process: &Tree, extent: Extent, wants_text: bool) -> Self {
        let mut model = Model::default();
        model.graph.reserve_exact_nodes(USUAL_SIZE);
        model.graph.reserve_exact_edges(USUAL_SIZE);
        model.details.reserve(if extent > Extent::Flow { USUAL_SIZE } else { 0 });
        let pool = Element::new("", process.value(Key::Name).unwrap_or_default(), "pool", process.position());
        Self {
            model,
            text: wants_text.then(Text::default),
            extent,
            scopes: SmallVec::new(),
            pool: Arc::new(pool),
            ids: Ids::with_capacity(USUAL_SIZE),
            branches: FxHashMap::default(),
            associations: 0,
            links: Vec::new(),
        }
    }

    /// Its id.
    pub fn error(&mut self, name: &str) -> String {
        let id = self.ids.fresh(&[ERROR, name]);
        self.text.iter_mut().for_each(|text| text.error(&id));
        id.into()
    }

    /// Adds the node that BPMN's reader would make of it.
    fn node(&mut self, id: CompactString, new: &New) -> Id {
        let kind = match node_kind(new.tag) {
            Some(Kind::SubProcess(_)) if new.attributes.iter().any(|(name, _)| name == "triggeredByEvent") => {
                Kind::SubProcess(SubProcessKind::Event)
            }
            kind => kind.unwrap_or(Kind::Process),
        };
        let element = Arc::new(Element::of_node(id, new.label, kind, new.at.position()));
        let added = self.model.add_node(Node::new(element, kind, self.scopes.last().copied()));
        let node = &mut self.model.graph[added];
        for (name, value) in &new.attributes {
            match &**name {
                "isInterrupting" => node.interrupting = false,
                "isForCompensation" => node.is_compensation_handler = true,
                "bpel:faults" => node.service.get_or_insert_default().faults = faults(value),
                "bpel:join" => node.service.get_or_insert_default().join = Some(join_condition(value)),
                _ => {}
            }
        }
        let plain = |kind| Trigger { kind, code: None, fires_once: false };
        match new.holding {
            Holding::Nothing => {}
            Holding::Plain(kind) => node.triggers.push(plain(kind)),
            Holding::Timer(tag, _) => {
                node.triggers.push(Trigger { fires_once: tag != "timeCycle", ..plain(TriggerKind::Timer) })
            }
            Holding::Error(ref id) => {
                node.triggers.push(Trigger { code: Some(id[ERROR.len()..].into()), ..plain(TriggerKind::Error) })
            }
            Holding::Compensation(scope) => {
                node.triggers.push(plain(TriggerKind::Compensation));
                node.compensates = Some(scope);
            }
            Holding::Instances { ref count, .. } if may_be_none(count) => node.passes = Passes::AnyNumber,
            Holding::Loop | Holding::Instances { .. } => node.passes = Passes::OneOrMore,
        }
        node.attached_to = new.host;
        added
    }

    fn begin(&mut self, way: Option<Way>, new: &mut New, is_open: bool) -> Id {
        let own = label(new.at);
        let id = if new.role.is_empty() { self.ids.fresh(&[own]) } else { self.ids.fresh(&[own, "_", new.role]) };
        let node = self.node(id, new);
        new.host.inspect(|&host| self.model.graph[host].boundary_events.push(node));
        self.connect(way, node);
        let (model, id) = (&self.model, &*self.model[node].element.id);
        if self.scopes.is_empty() {
            Arc::make_mut(&mut self.pool).id = self.ids.of_part(id, ".pool");
        }
        if self.extent == Extent::Attributes {
            new.set("name", new.label);
            if new.has_default {
                new.set("default", &self.ids.of_part(id, ".otherwise"));
            }
            new.set("attachedToRef", new.host.map_or("", |host| &model[host].element.id));
            self.text.iter_mut().for_each(|text| text.node(self.scopes.len(), (id, new), is_open, model));
            if let Holding::Timer(tag, time) = new.holding {
                new.set(tag, time);
            }
        }
        if self.extent > Extent::Flow {
            let pool = (self.scopes.len() == 1).then(|| self.pool.clone());
            let details = self.model.details.push_mut(Details { pool, ..Details::default() });
            if self.extent == Extent::Attributes {
                std::mem::swap(&mut details.attributes, &mut new.attributes);
            }
        }
        node
    }

    /// Adds a node, and the flow into it.
    #[inline]
    pub fn add(&mut self, way: Option<Way>, mut new: New) -> Id {
        self.begin(way, &mut new, false)
    }

    /// The same for a process or sub-process, which holds all up to [`Self::close`].
    pub fn open(&mut self, way: Option<Way>, mut new: New) -> Id {
        let node = self.begin(way, &mut new, true);
        self.model.graph[node].contents.reserve(USUAL_SIZE);
        self.scopes.push(node);
        node
    }

    pub fn close(&mut self) {
        self.scopes.pop();
        self.text.iter_mut().for_each(|text| text.close(self.scopes.len()));
    }

    pub fn is_in_sub_process(&self) -> bool {
        self.scopes.len() > 1
    }

    pub fn connect(&mut self, way: Option<Way>, to: Id) {
        let Some(Way { from, branch }) = way else { return };
        let [source, target] = [from, to].map(|end| &*self.model[end].element);
        let id = match branch {
            Branch::Only => self.ids.of_part(&source.id, ".next"),
            Branch::Otherwise => self.ids.of_part(&source.id, ".otherwise"),
            // Several branches can be empty, and lead to one node.
            _ => self.ids.numbered(&source.id, *self.branches.entry(from).and_modify(|count| *count += 1).or_insert(1)),
        };
        let condition = if let Branch::If(condition) = branch { Some(collapse_whitespace(condition)) } else { None };
        let (kind, label) = match (branch, condition.as_deref()) {
            (Branch::Otherwise, _) => (FlowKind::Default, "otherwise"),
            (_, Some(long)) if long.len() > LONGEST_LABEL => {
                (FlowKind::Conditional, &*[&long[..long.floor_char_boundary(LONGEST_LABEL)], "…"].concat())
            }
            (_, Some(short)) => (FlowKind::Conditional, short),
            (_, None) => (FlowKind::Unconditional, ""),
        };
        let flow = Element::new(id, label, "sequence flow", source.position);
        if let Some(text) = &mut self.text {
            text.flow(self.scopes.len(), &flow, [&source.id, &target.id], condition.as_deref());
        }
        self.model.graph.add_edge(from, to, Flow { element: Arc::new(flow), kind });
    }

    /// Where the ways meet again.
    pub fn merge<'t>(&mut self, mut ways: Vec<Option<Way<'t>>>, tag: &'static str, at: &Tree) -> Option<Way<'t>> {
        ways.retain(Option::is_some);
        if ways.len() < 2 {
            return ways.pop().flatten();
        }
        let join = self.add(None, New::helper(tag, at, "join"));
        ways.into_iter().for_each(|way| self.connect(way, join));
        after(join)
    }

    pub fn end(&mut self, way: Option<Way>, at: &Tree) {
        way.inspect(|_| _ = self.add(way, New::helper("endEvent", at, "end")));
    }

    /// Its id.
    fn associate(&mut self, ends: [Id; 2], attributes: &[(&str, Option<&str>)]) -> String {
        self.associations += 1;
        let ends = ends.map(|end| &*self.model[end].element.id);
        let id = format!("{}.link{}", ends[0], self.associations);
        self.text.iter_mut().for_each(|text| text.association(&id, ends, attributes));
        id
    }

    pub fn hand_over(&mut self, event: Id, handler: Id) {
        self.associate([event, handler], &[]);
        self.model.graph[event].handlers.push(handler);
    }

    /// A link whose status is kept.
    pub fn link(&mut self, [from, to]: [Id; 2], name: &str, condition: Option<&str>) {
        let id = self.associate([from, to], &[("bpel:link", Some(name)), ("bpel:condition", condition)]);
        let element = Arc::new(Element::new(id, name, "link", self.model[from].element.position));
        self.links.push((from, to, Flow { element, kind: FlowKind::Status { is_conditional: condition.is_some() } }));
    }

    pub fn into_model(mut self) -> Model {
        self.links.into_iter().for_each(|(from, to, link)| _ = self.model.graph.add_edge(from, to, link));
        self.model
    }

    pub fn into_text(self, process: &Tree) -> String {
        self.text.unwrap_or_default().finish(process, &self.model[self.scopes[0]].element.id, &self.pool)
    }
}
