//! Resolves a [`Draft`]'s references into the edges of the graph, and reports what is left out.

use super::assumptions::{AWAITED, assume, note_triggers};
use super::draft::{Definition, Draft, DraftFlow};
use super::extension::connect_statuses;
use super::links::connect_links;
use crate::model::{Defect, DefectKind, Element, Flow, FlowKind, Kind, Model, NodeId, Trigger, TriggerKind};
use crate::read::xml::{Text, local_part, look_up};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::sync::Arc;

pub fn connect(mut draft: Draft<'_>) -> Model {
    let model = std::mem::take(&mut draft.model);
    let elements: Vec<(NodeId, Arc<Element>)> = model.flow_nodes().map(|n| (n, model[n].element.clone())).collect();
    let nodes = FxHashMap::with_capacity_and_hasher(elements.len(), FxBuildHasher);
    let mut connector = Connector { model, nodes };
    for (node, element) in &elements {
        connector.register(*node, element);
    }
    let definitions = all_definitions(&mut draft);
    connector.add_triggers(&draft, &definitions);
    connector.attach_boundary_events(&draft);
    connector.associate_compensation(&draft);
    connector.add_sequence_flows(&draft);
    connect_links(&mut connector.model, &definitions);
    connector.add_message_flows(&draft);
    note_triggers(&mut connector.model);
    connect_statuses(&mut draft, &mut connector.model, &connector.nodes);
    connector.name_processes(&draft);
    if let Some(details) = draft.details.take() {
        connector.model.details = details.connect(&draft, &connector.model, &connector.nodes);
    }
    connector.model.defects.sort_by_key(|defect| defect.element.position);
    connector.model
}

/// The event definitions of each event, whether they stand in it or at the root.
fn all_definitions<'a>(draft: &mut Draft<'a>) -> Vec<(NodeId, Definition<'a>)> {
    let mut definitions = std::mem::take(&mut draft.definitions);
    let shared = draft.shared_definitions.iter().filter_map(|shared| Some((shared.id.as_deref()?, shared))).collect();
    for (event, reference) in &draft.definition_references {
        definitions.extend(look_up::<&Definition>(&shared, reference).map(|&shared| (*event, shared.clone())));
    }
    definitions
}

struct Connector<'e> {
    model: Model,
    nodes: FxHashMap<&'e str, NodeId>,
}

impl<'e> Connector<'e> {
    fn node(&self, reference: &Option<Text>) -> Option<NodeId> {
        look_up(&self.nodes, reference.as_deref()?).copied()
    }

    fn report(&mut self, kind: DefectKind, element: &Arc<Element>, message: String, remedy: &'static str) {
        self.model.defects.push(Defect { kind, element: element.clone(), message, remedy: remedy.into() });
    }

    fn register(&mut self, node: NodeId, element: &'e Arc<Element>) {
        match self.nodes.entry(&element.id) {
            _ if element.id.is_empty() => {}
            Entry::Vacant(free) => _ = free.insert(node),
            Entry::Occupied(taken) => {
                let line = self.model[*taken.get()].element.position.line;
                let message = format!("{element} has the same id as the node in line {line}, which gets all its flows");
                self.report(DefectKind::DuplicateId, element, message, "give it an id of its own");
            }
        }
    }

    fn add_triggers(&mut self, draft: &Draft, definitions: &[(NodeId, Definition)]) {
        let codes = draft.codes.iter().map(|(id, code)| (&**id, code.as_deref())).collect();
        for (event, definition) in definitions {
            if !self.model[*event].kind.is_event() {
                continue;
            }
            let code = definition.reference.as_deref().and_then(|reference| {
                let declared: Option<Option<&str>> = look_up(&codes, reference).copied();
                match definition.kind {
                    // Engines take a reference to no declared error for the code itself.
                    TriggerKind::Error | TriggerKind::Escalation => declared.unwrap_or(Some(reference)).map(Into::into),
                    // The name keeps apart the signals of two files that happen to share an id.
                    TriggerKind::Signal => {
                        Some(format!("{} {}", local_part(reference), declared.flatten().unwrap_or_default()).into())
                    }
                    _ => None,
                }
            });
            if definition.kind == TriggerKind::Compensation && definition.reference.is_some() {
                // A throw that names an unknown activity undoes nothing, like one that names itself.
                self.model.graph[*event].compensates = self.node(&definition.reference).or(Some(*event));
            }
            if definition.goes_on && self.model[*event].kind == Kind::Throw {
                assume(&mut self.model, *event, AWAITED);
            }
            let trigger = Trigger { kind: definition.kind, code, fires_once: definition.fires_once };
            self.model.graph[*event].triggers.push(trigger);
        }
    }

    fn attach_boundary_events(&mut self, draft: &Draft) {
        for &(event, ref reference) in &draft.attachments {
            let Some(activity) = self.node(reference).filter(|&host| self.model[host].kind.is_activity()) else {
                let element = self.model[event].element.clone();
                let message = format!("{element} is attached to no activity, so it never fires");
                self.report(DefectKind::LooseBoundaryEvent, &element, message, "attach it to an activity");
                continue;
            };
            let graph = &mut self.model.graph;
            graph[activity].boundary_events.push(event);
            graph[event].attached_to = Some(activity);
            // It lies beside its activity, wherever the XML puts it.
            if let (Some(written), Some(meant)) = (graph[event].scope, graph[activity].scope)
                && written != meant
            {
                graph[written].contents.retain(|&node| node != event);
                graph[meant].contents.push(event);
                graph[event].scope = Some(meant);
            }
        }
    }

    fn associate_compensation(&mut self, draft: &Draft) {
        for (source, target) in &draft.associations {
            let (Some(&source), Some(&target)) = (look_up(&self.nodes, source), look_up(&self.nodes, target)) else {
                continue;
            };
            for (event, handler) in [(source, target), (target, source)] {
                if let Some(activity) = self.model[event].attached_to
                    && self.model[event].has_trigger(TriggerKind::Compensation)
                    && self.model[handler].kind.is_activity()
                    && handler != activity
                    && !self.model[event].handlers.contains(&handler)
                {
                    self.model.graph[event].handlers.push(handler);
                    self.model.graph[handler].is_compensation_handler = true;
                }
            }
        }
    }

    fn add_sequence_flows(&mut self, draft: &Draft) {
        let mut ids = FxHashSet::with_capacity_and_hasher(draft.sequence_flows.len(), FxBuildHasher);
        self.model.graph.reserve_exact_edges(draft.sequence_flows.len() + draft.message_flows.len());
        for flow in &draft.sequence_flows {
            let element = &flow.element;
            if !element.id.is_empty() && !ids.insert(&*element.id) {
                let message = format!("two sequence flows have the id {}", element.id);
                self.report(DefectKind::DuplicateId, element, message, "give each an id of its own");
            }
            let (Some(source), Some(target)) = (self.node(&flow.source), self.node(&flow.target)) else {
                let ends =
                    [&flow.source, &flow.target].map(|end| self.node(end).map(|n| self.model[n].element.clone()));
                self.report_loose(DefectKind::LooseFlow, flow, ends);
                continue;
            };
            if self.model[source].scope != self.model[target].scope {
                let [from, to] = [source, target].map(|node| &self.model[node].element);
                let message =
                    format!("the sequence flow from {from} to {to} crosses the border of a pool or sub-process");
                let remedy = "end it at the sub-process, or use a message flow between pools";
                self.report(DefectKind::CrossesBorder, element, message, remedy);
            }
            let default = draft.default_flows.get(&source);
            let kind = match default {
                Some(default) if **default == *element.id || local_part(default) == &*element.id => FlowKind::Default,
                _ if flow.has_condition => FlowKind::Conditional,
                _ => FlowKind::Unconditional,
            };
            self.model.graph.add_edge(source, target, Flow { element: element.clone(), kind });
        }
    }

    fn add_message_flows(&mut self, draft: &Draft) {
        if draft.message_flows.is_empty() {
            return;
        }
        let processes = self.model.processes.iter().map(|&process| self.model[process].element.clone());
        let pools: Vec<_> = draft.pools.iter().map(|(pool, _)| pool.clone()).chain(processes).collect();
        let pools = pools.iter().map(|pool| (&*pool.id, pool)).collect();
        for flow in &draft.message_flows {
            let pool = |end: &Option<Text>| look_up::<&Arc<Element>>(&pools, end.as_deref()?).map(|&pool| pool.clone());
            match (self.node(&flow.source), self.node(&flow.target)) {
                (Some(source), Some(target)) => {
                    let flow = Flow { element: flow.element.clone(), kind: FlowKind::Message };
                    self.model.graph.add_edge(source, target, flow);
                }
                (None, Some(target)) if pool(&flow.source).is_some() => self.model.graph[target].hears_from_pool = true,
                (source, target) => {
                    let end =
                        |node: Option<NodeId>, end| node.map(|n| self.model[n].element.clone()).or_else(|| pool(end));
                    let ends = [end(source, &flow.source), end(target, &flow.target)];
                    if ends.contains(&None) {
                        self.report_loose(DefectKind::LooseMessageFlow, flow, ends);
                    }
                }
            }
        }
    }

    fn report_loose(&mut self, kind: DefectKind, flow: &DraftFlow, ends: [Option<Arc<Element>>; 2]) {
        let lacks = |end: &str, reference: &Option<Text>| match reference {
            Some(id) => format!("has the unknown {end} {id}"),
            None => format!("has no {end}"),
        };
        let noun = flow.element.noun;
        let problem = match ends {
            [Some(source), _] => format!("the {noun} from {source} {}", lacks("target", &flow.target)),
            [_, Some(target)] => format!("the {noun} to {target} {}", lacks("source", &flow.source)),
            _ => format!("{} is connected at neither end", flow.element),
        };
        self.report(
            kind,
            &flow.element,
            format!("{problem}, so it is left out"),
            "connect both of its ends, or delete it",
        );
    }

    /// People know a process by the name of its pool.
    fn name_processes(&mut self, draft: &Draft) {
        let named = draft.pools.iter().filter(|(pool, _)| pool.has_label());
        let pools: FxHashMap<_, _> = named.filter_map(|(pool, id)| Some((local_part(id.as_deref()?), pool))).collect();
        for node in self.model.graph.node_weights_mut().filter(|node| node.kind == Kind::Process) {
            if let Some(pool) = pools.get(&*node.element.id) {
                Arc::make_mut(&mut node.element).label = pool.label.clone();
            }
        }
    }
}
