//! Gives each call activity a copy of the process that it calls, as its contents.

use super::composition::Composition;
use super::{Defect, Element, Flow, FlowKind, Kind, Model, Node, NodeId, PortName};
use compact_str::CompactString;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::Arc;

/// Calls can double a model at each level, so their copies have a limit.
const MOST_COPIED_NODES: usize = 2_000_000;
const DEEPEST_SCOPE: usize = 2_000;

#[derive(Debug, thiserror::Error)]
#[error("its calls unfold to more than {MOST_COPIED_NODES} nodes or {DEEPEST_SCOPE} levels")]
pub struct TooManyNodes;

/// A model of the project, and the name of its file.
#[derive(Clone, Debug)]
pub struct Callee {
    /// As findings are to name it.
    pub file: Arc<str>,
    /// What was read from the file.
    pub model: Arc<Model>,
}

/// The models that call activities may call into, by the ids of their processes.
#[derive(Debug, Default)]
pub struct Project {
    processes: FxHashMap<CompactString, Vec<(Callee, NodeId)>>,
    /// The BPEL processes that offer each port.
    pub(super) ports: FxHashMap<PortName, Vec<Callee>>,
}

impl Project {
    /// Lets other models call its processes.
    pub fn add(&mut self, callee: &Callee) {
        for port in callee.model.partner_links().iter().flat_map(|link| &link.offers) {
            self.ports.entry(port.clone()).or_default().push(callee.clone());
        }
        for &process in callee.model.processes.iter().filter(|_| !callee.model.is_bpel()) {
            let id = callee.model[process].element.id.clone();
            self.processes.entry(id).or_default().push((callee.clone(), process));
        }
    }
}

/// A reference is a qualified name, though ids with a colon occur too.
pub fn spellings(reference: &str) -> impl Iterator<Item = &str> {
    std::iter::once(reference).chain(reference.split_once(':').map(|(_, local)| local))
}

type ProcessesById<'a> = FxHashMap<&'a str, Vec<NodeId>>;

impl Model {
    fn calls(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.graph.node_indices().filter_map(|node| Some((node, self[node].called_element.as_deref()?)))
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.graph.node_weights().any(|node| node.kind == Kind::Call)
            || self.partner_links().iter().any(|link| !link.needs.is_empty())
    }

    /// The model with the nodes of the processes that it calls. `file` names it within `project`.
    pub(crate) fn with_calls(&self, file: &str, project: &Project) -> Result<Cow<'_, Self>, TooManyNodes> {
        if self.has_calls() { inline_calls(self, file, project).map(Cow::Owned) } else { Ok(Cow::Borrowed(self)) }
    }

    /// A call activity or an invoke of its own file that leads to nodes of the called `file`.
    pub(crate) fn call_into(&self, file: &str) -> Option<Arc<Element>> {
        let inner = self.flow_nodes().find(|&node| self[node].element.file.as_deref() == Some(file))?;
        let invokes = self.exchanges().filter(|&(node, it)| it.kind.invokes() && !self.service(node).gives.is_empty());
        let is_heard = |node: NodeId| {
            let sent = &self.service(node).gives;
            self.receivers(sent).any(|receiver| self[receiver].element.file.as_deref() == Some(file))
        };
        let invokes = invokes.map(|(node, _)| node);
        let ways_in = self.scopes(inner).chain(invokes.clone().filter(|&node| is_heard(node))).chain(invokes);
        ways_in.map(|node| &self[node].element).find(|element| element.file.is_none()).cloned()
    }

    fn processes_by_id(&self) -> ProcessesById<'_> {
        let mut by_id = ProcessesById::default();
        for (id, &process) in self.process_ids().zip(&self.processes) {
            by_id.entry(id).or_default().push(process);
        }
        by_id
    }

    /// The process ids that its call activities may mean and that the file itself lacks, or the ports that it invokes.
    pub fn foreign_calls(&self) -> Vec<String> {
        if !self.has_calls() {
            return Vec::new();
        }
        let own = self.processes_by_id();
        let foreign = self.calls().filter(|(_, called)| !spellings(called).any(|id| own.contains_key(id)));
        let ports = self.partner_links().iter().flat_map(|link| &link.needs).map(|port| &*port.written);
        foreign.flat_map(|(_, called)| spellings(called)).chain(ports).map(str::to_owned).collect()
    }

    /// The process ids, or the ports, by which other files can call it.
    pub(crate) fn callable_as(&self) -> impl Iterator<Item = &str> {
        let ports = self.partner_links().iter().flat_map(|link| &link.offers).map(|port| &*port.written);
        self.process_ids().filter(|_| !self.is_bpel()).chain(ports)
    }

    /// The processes that start on their own: those that no other one calls. Where processes
    /// call only each other, all of them start, so that none goes unchecked.
    fn starting_processes(&self) -> Vec<NodeId> {
        let own = self.processes_by_id();
        let mut calls = DiGraph::<NodeId, ()>::new();
        let vertex: FxHashMap<_, _> = self.processes.iter().map(|&p| (p, calls.add_node(p))).collect();
        for (call, called) in self.calls() {
            if let Some([process]) = spellings(called).find_map(|id| own.get(id)).map(Vec::as_slice) {
                calls.add_edge(vertex[&self.process_of(call)], vertex[process], ());
            }
        }
        let mut starting = Vec::new();
        for circle in kosaraju_scc(&calls) {
            let members: FxHashSet<_> = circle.iter().collect();
            let mut callers = circle.iter().flat_map(|&p| calls.neighbors_directed(p, petgraph::Incoming));
            if callers.all(|caller| members.contains(&caller)) {
                starting.extend(circle.iter().map(|&p| calls[p]));
            }
        }
        starting.sort_unstable();
        starting
    }
}

fn inline_calls(model: &Model, file: &str, project: &Project) -> Result<Model, TooManyNodes> {
    let mut inliner = Inliner {
        project,
        sources: vec![Source::new(model, None)],
        source_of_file: FxHashMap::from_iter([(file, 0)]),
        result: Model { defects: model.defects.clone(), notes: model.notes.clone(), ..Model::default() },
        copies: Vec::new(),
        stack: Vec::new(),
        instances: 0,
        most_nodes: model.node_count() + MOST_COPIED_NODES,
    };
    // The processes of one file are one instance, so that flows between pools stay connected.
    for process in model.starting_processes() {
        inliner.stack = vec![(0, process)];
        inliner.copy(Original { source: 0, instance: 0, node: process }, None, 0)?;
    }
    let composition = Composition::of(model, file, project);
    for partner in &composition.partners {
        let source = inliner.source(partner);
        inliner.copy(Original { source, instance: 0, node: partner.model.processes[0] }, None, 0)?;
    }
    let mut whole = inliner.connect();
    composition.connect(&mut whole);
    // What was worked out beforehand is true only of the model as its own project.
    Ok(match whole.called_files.is_empty() {
        true => Model { orders: model.orders.clone(), liveness: model.liveness, ..whole },
        false => whole,
    })
}

struct Source<'a> {
    model: &'a Model,
    file: Option<Arc<str>>,
    processes: ProcessesById<'a>,
    /// The copies of one node share their element, which is how they are known to be one.
    elements: FxHashMap<*const Element, Arc<Element>>,
}

impl<'a> Source<'a> {
    fn new(model: &'a Model, file: Option<Arc<str>>) -> Self {
        Self { model, file, processes: model.processes_by_id(), elements: FxHashMap::default() }
    }

    fn element(&mut self, element: &Arc<Element>) -> Arc<Element> {
        if self.file.is_none() {
            return element.clone();
        }
        let placed = || Arc::new(Element { file: self.file.clone(), ..Element::clone(element) });
        self.elements.entry(Arc::as_ptr(element)).or_insert_with(placed).clone()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Original {
    source: usize,
    /// Tells the copies for different calls apart.
    instance: usize,
    node: NodeId,
}

struct Inliner<'a> {
    project: &'a Project,
    sources: Vec<Source<'a>>,
    source_of_file: FxHashMap<&'a str, usize>,
    result: Model,
    /// The original of each node of `result`.
    copies: Vec<Original>,
    /// The processes being copied, outermost first.
    stack: Vec<(usize, NodeId)>,
    instances: usize,
    most_nodes: usize,
}

impl<'a> Inliner<'a> {
    fn copy(&mut self, original: Original, scope: Option<NodeId>, depth: usize) -> Result<(), TooManyNodes> {
        if self.copies.len() >= self.most_nodes || depth > DEEPEST_SCOPE {
            return Err(TooManyNodes);
        }
        let source = &mut self.sources[original.source];
        let node: &'a Node = &source.model[original.node];
        let element = source.element(&node.element);
        let copy = self.result.add_node(Node { element, scope, contents: Default::default(), ..node.clone() });
        self.copies.push(original);
        self.result.details.extend(source.model.details(original.node).cloned());
        if node.kind != Kind::Call {
            return self.copy_contents(original, copy, depth);
        }
        match self.resolve(original.source, node) {
            Ok((source, process)) => {
                self.instances += 1;
                self.stack.push((source, process));
                self.copy_contents(Original { source, instance: self.instances, node: process }, copy, depth)?;
                self.stack.pop();
            }
            Err(reason) => self.result.graph[copy].unresolved = Some(reason),
        }
        Ok(())
    }

    fn copy_contents(&mut self, original: Original, into: NodeId, depth: usize) -> Result<(), TooManyNodes> {
        let model = self.sources[original.source].model;
        let mut contents = model[original.node].contents.iter();
        contents.try_for_each(|&node| self.copy(Original { node, ..original }, Some(into), depth + 1))
    }

    fn resolve(&mut self, source: usize, call: &Node) -> Result<(usize, NodeId), &'static str> {
        const AMBIGUOUS: &str = "several processes have the id that it calls";
        let called = call.called_element.as_deref().ok_or("it names no process")?;
        let own = spellings(called).find_map(|id| self.sources[source].processes.get(id));
        let found = match own.map(Vec::as_slice) {
            Some(&[process]) => (source, process),
            Some(_) => return Err(AMBIGUOUS),
            None => match spellings(called).find_map(|id| self.project.processes.get(id)).map(Vec::as_slice) {
                Some([(callee, process)]) => (self.source(callee), *process),
                Some(_) => return Err(AMBIGUOUS),
                None => return Err("no checked file has the process that it calls"),
            },
        };
        if self.stack.contains(&found) { Err("the call is recursive") } else { Ok(found) }
    }

    fn source(&mut self, callee: &'a Callee) -> usize {
        *self.source_of_file.entry(&callee.file).or_insert_with(|| {
            let mut source = Source::new(&callee.model, Some(callee.file.clone()));
            self.result.notes.extend(callee.model.notes.iter().map(|note| format!("in {}, {note}", callee.file)));
            let defects = callee.model.defects.iter();
            self.result.defects.extend(defects.map(|d| Defect { element: source.element(&d.element), ..d.clone() }));
            self.result.called_files.push(callee.file.clone());
            self.sources.push(source);
            self.sources.len() - 1
        })
    }

    /// Points the copies' references at each other, and copies the flows between them.
    fn connect(mut self) -> Model {
        let copies = || self.copies.iter().copied().zip((0..).map(NodeId::new));
        let copy_of: FxHashMap<Original, NodeId> = copies().collect();
        let mut all_copies: FxHashMap<(usize, NodeId), Vec<NodeId>> = FxHashMap::default();
        for (original, copy) in copies() {
            all_copies.entry((original.source, original.node)).or_default().push(copy);
        }
        for (original, copy) in copies() {
            let twin = |node: NodeId| copy_of.get(&Original { node, ..original }).copied();
            let source = &mut self.sources[original.source];
            let model = source.model;
            let node = &mut self.result.graph[copy];
            node.boundary_events = node.boundary_events.iter().copied().filter_map(twin).collect();
            node.attached_to = node.attached_to.and_then(twin);
            node.handlers = node.handlers.iter().copied().filter_map(twin).collect();
            node.compensates = node.compensates.map(|activity| twin(activity).unwrap_or(copy));
            // A sender that stayed behind in its file is part of the outside world.
            let mut senders = model.incoming_messages(original.node).into_iter().map(|flow| model.source(flow));
            node.hears_from_pool |= senders.any(|sender| !all_copies.contains_key(&(original.source, sender)));

            let others = model
                .outgoing_messages(original.node)
                .into_iter()
                .chain(model.links(original.node, petgraph::Outgoing));
            for flow in model.outgoing(original.node).into_iter().chain(others) {
                let (target, kind) = (model.target(flow), model[flow].kind);
                let same_instance = twin(target).filter(|_| kind != FlowKind::Message);
                let everywhere = all_copies.get(&(original.source, target)).map_or(&[][..], Vec::as_slice);
                let element = source.element(&model[flow].element);
                for &target in same_instance.as_ref().map_or(everywhere, std::slice::from_ref) {
                    self.result.graph.add_edge(copy, target, Flow { element: element.clone(), kind });
                }
            }
        }
        self.result
    }
}
