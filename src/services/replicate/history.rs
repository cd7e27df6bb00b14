//! What an engine recorded of one case, and how Camunda 7 and Flowable export that.

use super::{Result, time_of};
use crate::log::{LogError, Record, is_cancelled};
use crate::model::{GatewayKind, Kind, Model, NodeId, Passes, TriggerKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

const ELEMENT: [&str; 2] = ["activityid", "actid"];

/// One run of an activity or event.
pub struct Instance {
    pub node: NodeId,
    pub key: String,
    pub start: i64,
    /// None if it is still running.
    pub end: Option<i64>,
    pub is_interrupted: bool,
    /// The code of the error that it has ended in.
    pub fault: Option<String>,
}

pub struct Change {
    pub name: String,
    pub value: Value,
    pub time: i64,
    /// The key of the instance that made it.
    pub owner: Option<String>,
}

#[derive(Default)]
pub struct History {
    /// As they started.
    pub instances: Vec<Instance>,
    /// In their order.
    pub changes: Vec<Change>,
    /// Those of local variables, which are no part of the process's data.
    pub local: Vec<Change>,
}

/// Engines differ in what they record of the other nodes.
pub fn is_observed(model: &Model, node: NodeId) -> bool {
    let own = &model[node];
    match own.kind {
        Kind::Task(_) | Kind::Call => true,
        Kind::Catch | Kind::Boundary => {
            !own.has_trigger(TriggerKind::Link) && !own.has_trigger(TriggerKind::Compensation)
        }
        Kind::End => own.triggers.is_empty(),
        _ => false,
    }
}

impl Instance {
    pub fn is_completed(&self) -> bool {
        self.end.is_some() && !self.is_interrupted && self.fault.is_none()
    }
}

/// Each recorded node must have been reached from another, or from one that engines need not record.
pub fn check_for_gaps(model: &Model, instances: &[Instance]) -> Result<()> {
    let recorded: FxHashSet<_> = instances.iter().map(|it| it.node).collect();
    let is_lacking = |node: NodeId| is_observed(model, node) && !recorded.contains(&node);
    let is_source =
        |&node: &NodeId| model.incoming(node).is_empty() && !model[node].attached_to.is_some_and(is_lacking);
    let mut reached: FxHashSet<_> = model.flow_nodes().filter(is_source).collect();
    let mut stack: Vec<_> = reached.iter().copied().filter(|&it| !is_lacking(it)).collect();
    // For each parallel gateway, the flows by which it has been reached.
    let mut inputs = FxHashMap::<NodeId, usize>::default();
    while let Some(node) = stack.pop() {
        for next in model.successors(node) {
            let is_new = reached.insert(next);
            let goes_on = match model[next].kind {
                Kind::Gateway(GatewayKind::Parallel) => {
                    *inputs.entry(next).and_modify(|count| *count += 1).or_insert(1) == model.incoming(next).len()
                }
                _ => is_new && !is_lacking(next),
            };
            stack.extend(goes_on.then_some(next));
        }
    }
    let is_hollow = |it: &&Instance| {
        let (own, is_start) = (&model[it.node], |&inner: &NodeId| model[inner].kind == Kind::Start);
        it.is_completed()
            && own.passes == Passes::One
            && own.contents.iter().any(is_start)
            && !own.contents.iter().any(|inner| recorded.contains(inner))
    };
    let cause = match (instances.iter().find(|it| !reached.contains(&it.node)), instances.iter().find(is_hollow)) {
        (Some(it), _) => format!("the case lacks what leads to {}", model[it.node].element),
        (_, Some(it)) => format!("the case lacks what is in {}", model[it.node].element),
        _ => return Ok(()),
    };
    Err(LogError::whole(format!("{cause}; export all its activity instances")))
}

pub struct Nodes<'m>(FxHashMap<&'m str, NodeId>);

impl<'m> Nodes<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self(model.graph.node_indices().rev().map(|node| (&*model[node].element.id, node)).collect())
    }

    pub fn find(&self, id: &str, record: &Record) -> Result<NodeId> {
        let cause =
            || format!("the model has no element {id}; give the version of the process that the log was recorded with");
        self.0.get(id).copied().ok_or_else(|| LogError::at(record.line, cause()))
    }
}

fn key_of(value: Option<&Value>) -> Option<String> {
    value.map(super::text_of)
}

/// A row of ACT_HI_DETAIL, or an object of the REST API's details.
fn change(record: &Record) -> Result<Option<Change>> {
    let (nested, line) = (record.get(&["variable"]), record.line);
    let name = nested.and_then(|it| it["name"].as_str()).or(record.text(&["variablename", "name"]));
    let Some(name) = name else { return Ok(None) };
    let cause = "this is only the last value of a variable; export the historic details, which have each change";
    let time = time_of(record, &["time"])?.ok_or_else(|| LogError::at(line, cause))?;
    let kind = nested
        .and_then(|it| it["type"].as_str())
        .or(record.text(&["variabletype", "vartype"]))
        .unwrap_or_default()
        .to_lowercase();
    let parsed = |names: &[&str]| {
        record.get(names).and_then(|it| it.as_str().map_or(Some(it.clone()), |text| text.parse().ok()))
    };
    let is_dump = record.raw("value").is_some_and(|it| it.get("nodeType").and(it.get("dataFormatName")).is_some());
    if is_dump || record.get(&["errormessage"]).is_some() {
        let cause =
            format!("the value of {name} is not in this record; export the details with deserializeValues=false");
        return Err(LogError::at(line, cause));
    }
    let is_json = record.get(&["valueinfo"]).is_some_and(|it| it["serializationDataFormat"] == "application/json");
    let value = match (nested.map(|it| &it["value"]).or(record.raw("value")), &*kind) {
        (Some(Value::String(text)), _) if is_json || kind == "json" => text.parse().ok(),
        (Some(value), _) => Some(value.clone()),
        (None, "null") => Some(Value::Null),
        (None, "string") => Some(record.get(&["text"]).cloned().unwrap_or("".into())),
        (None, "boolean") => parsed(&["long"]).map(|it: Value| (it != 0).into()),
        (None, "double") => parsed(&["double"]),
        (None, "integer" | "long" | "short" | "date") => parsed(&["long"]),
        (None, "json") => parsed(&["text"]),
        (None, _) => None,
    };
    let value = value.ok_or_else(|| {
        LogError::at(line, format!("the value of {name} is not in this record; export the details by the REST API"))
    })?;
    Ok(Some(Change {
        name: name.to_owned(),
        value,
        time,
        owner: key_of(record.get(&["activityinstanceid", "actinstid"])),
    }))
}

impl History {
    pub fn of_details(model: &Model, records: &[Record]) -> Result<Self> {
        let (mut history, nodes, mut taken, mut changes) = (Self::default(), Nodes::new(model), Vec::new(), Vec::new());
        let flows: FxHashMap<&str, _> = model.sequence_flows().map(|flow| (&*model[flow].element.id, flow)).collect();
        let mut has_flows = false;
        // The order of a table's rows means nothing.
        let mut records = Vec::from_iter(records);
        records.sort_by_key(|it| {
            key_of(it.get(&["sequencecounter", "transactionorder"])).and_then(|it| it.parse::<i64>().ok())
        });
        for record in records {
            let Some((id, start)) = record.text(&ELEMENT).zip(time_of(record, &["starttime"])?) else {
                let order =
                    key_of(record.get(&["sequencecounter", "revision", "rev"])).and_then(|it| it.parse::<i64>().ok());
                let variable = key_of(record.get(&["variableinstanceid", "varinstid"]));
                changes.extend(change(record)?.map(|change| (order, variable, change)));
                continue;
            };
            match record.text(&["activitytype", "acttype"]) {
                Some("sequenceFlow") => {
                    has_flows = true;
                    taken.extend(flows.get(id).map(|&flow| (start, model.source(flow))));
                }
                Some("multiInstanceBody") => {}
                _ => history.instances.push(Instance {
                    node: nodes.find(id, record)?,
                    key: key_of(record.get(&["id"])).unwrap_or_default(),
                    start,
                    end: time_of(record, &["endtime"])?,
                    is_interrupted: {
                        let marks =
                            ["canceled", "actinststate", "deletereason"].map(|name| key_of(record.get(&[name])));
                        is_cancelled(marks.each_ref().map(|it| it.as_deref().unwrap_or_default()), record.line)?
                    },
                    fault: None,
                }),
            }
        }
        history.instances.sort_by_key(|instance| instance.start);
        changes.sort_by_key(|(order, _, change)| (change.time, *order));
        // Of several variables with one name, all but one are local. The records do not say which, but a local one is
        // seldom set by several activities, and is mostly made after the one that it hides.
        let (mut owners, mut own) = (FxHashMap::default(), FxHashMap::default());
        for (_, variable, change) in &changes {
            let is_shared = *owners.entry((&change.name, variable)).or_insert(&change.owner) != &change.owner;
            let chosen = own.entry(change.name.clone()).or_insert_with(|| (variable.clone(), false));
            if is_shared && !chosen.1 {
                *chosen = (variable.clone(), true);
            }
        }
        for (_, variable, change) in changes {
            let list = if own[&change.name].0 == variable { &mut history.changes } else { &mut history.local };
            list.push(change);
        }
        if has_flows {
            history.confirm(model, taken);
        }
        Ok(history)
    }

    /// Flowable's REST API does not say what was interrupted. But only what has completed is left by a flow.
    fn confirm(&mut self, model: &Model, mut taken: Vec<(i64, NodeId)>) {
        let mut by_node: FxHashMap<NodeId, Vec<&mut Instance>> = FxHashMap::default();
        let is_judged = |it: &Instance| {
            model[it.node].passes == Passes::One && !model.outgoing(it.node).is_empty() && it.end.is_some()
        };
        for instance in self.instances.iter_mut().filter(|it| is_judged(it) && !it.is_interrupted) {
            instance.is_interrupted = true;
            by_node.entry(instance.node).or_default().push(instance);
        }
        taken.sort_unstable();
        for (time, source) in taken {
            let all = by_node.get_mut(&source).map_or(&mut [][..], |all| &mut all[..]);
            let latest = all.iter().filter_map(|it| it.end).filter(|&end| end <= time).max();
            all.iter_mut()
                .filter(|it| it.is_interrupted && it.end == latest)
                .take(1)
                .for_each(|it| it.is_interrupted = false);
        }
    }
}
