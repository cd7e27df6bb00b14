//! The records of a Zeebe exporter. They may come in any order and more than once, so they wait
//! here until the log is settled.

use super::LogReader;
use super::builder::Builder;
use super::json::{self, Object};
use super::layout::{Role, Row, Use};
use crate::log::events::{LogError, Result};
use crate::log::texts::{TextId, Texts};
use rustc_hash::{FxHashMap, FxHashSet};

type Key = i64;

enum Change {
    /// With its type as Camunda 7 would name it.
    Element {
        id: TextId,
        kind: &'static str,
        is_completed: bool,
    },
    Ended,
    Variable {
        name: TextId,
        value: TextId,
        scope: Key,
    },
    Other,
}

struct Record {
    time: i64,
    /// Its partition, and its position there.
    place: (i64, i64),
    line: u32,
    key: Key,
    instance: Key,
    change: Change,
}

#[derive(Default)]
pub struct Zeebe {
    texts: Texts,
    waiting: Vec<Record>,
    seen: FxHashSet<(i64, i64)>,
    /// For the instance of a called process, that of its caller.
    parents: FxHashMap<Key, Key>,
    /// For the instance of a user task.
    assignees: FxHashMap<Key, TextId>,
    /// For the instance of an element, that of the scope around it.
    scopes: FxHashMap<Key, Key>,
    /// For a scope: the name of each variable that a rule reads, and its latest value.
    variables: FxHashMap<Key, Vec<(TextId, Use, String)>>,
}

impl LogReader {
    pub(super) fn lay_out_for_zeebe(&self) -> Result<()> {
        let names = ["processInstanceKey", "elementId", "timestamp", "assignee"];
        self.lay_out(&names).map_err(LogError::whole)?;
        let layout = &mut self.reading.borrow_mut().builder.layout;
        layout.keep_roles();
        names.iter().for_each(|name| _ = layout.uses(name));
        Ok(())
    }
}

impl Zeebe {
    pub fn take(&mut self, record: &Object, line: u32) -> Result<()> {
        let Some(value) = record.object("value").filter(|_| record.text("recordType") == "EVENT") else {
            return Ok(());
        };
        let number = |object: &Object, key: &str| {
            object
                .text(key)
                .parse::<i64>()
                .map_err(|_| LogError::at(line, format!("this record has no number for `{key}`")))
        };
        let mut intern = |key: &str| self.texts.intern(&value.text(key));
        let kind = value.text("bpmnElementType");
        let change = match (&*record.text("valueType"), &*record.text("intent")) {
            ("PROCESS_INSTANCE", "ELEMENT_COMPLETED" | "ELEMENT_TERMINATED") if kind == "PROCESS" => Change::Ended,
            ("PROCESS_INSTANCE", intent @ ("ELEMENT_ACTIVATED" | "ELEMENT_COMPLETED")) if kind != "PROCESS" => {
                self.scopes.extend(number(record, "key").ok().zip(number(&value, "flowScopeKey").ok()));
                // What throws an error or an escalation may never complete.
                let throws = matches!(&*kind, "END_EVENT" | "INTERMEDIATE_THROW_EVENT")
                    && matches!(&*value.text("bpmnEventType"), "ERROR" | "ESCALATION");
                let kind = match &*kind {
                    kind if kind.ends_with("TASK") || kind == "CALL_ACTIVITY" => "task",
                    kind if kind.ends_with("GATEWAY") || kind == "MULTI_INSTANCE_BODY" => "multiInstanceBody",
                    _ => "event",
                };
                Change::Element {
                    id: intern("elementId"),
                    kind,
                    is_completed: (intent == "ELEMENT_COMPLETED") != throws,
                }
            }
            ("PROCESS_INSTANCE", _) => Change::Other,
            ("VARIABLE", "CREATED" | "UPDATED") => {
                let scope = number(&value, "scopeKey").or_else(|_| number(&value, "processInstanceKey"))?;
                Change::Variable { name: intern("name"), value: intern("value"), scope }
            }
            ("USER_TASK", "COMPLETED") => {
                self.assignees.insert(number(&value, "elementInstanceKey")?, intern("assignee"));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let instance = number(&value, "processInstanceKey")?;
        self.parents
            .extend(number(&value, "parentProcessInstanceKey").ok().filter(|&key| key >= 0).map(|key| (instance, key)));
        let place =
            number(record, "position").ok().map(|position| (number(record, "partitionId").unwrap_or(0), position));
        if place.is_none_or(|place| self.seen.insert(place)) {
            let (time, key) = (number(record, "timestamp")?, number(record, "key").unwrap_or(-1));
            self.waiting.push(Record { time, place: place.unwrap_or_default(), line, key, instance, change });
        }
        Ok(())
    }

    /// A called process runs in the case of its caller.
    pub fn hand_over(&mut self, builder: &mut Builder) -> Result<()> {
        self.waiting.sort_by_key(|record| (record.time, record.place));
        for Record { time, line, key, instance, change, .. } in std::mem::take(&mut self.waiting) {
            let callers = std::iter::successors(Some(instance), |inner| self.parents.get(inner).copied());
            let (root, time) = (callers.take(1000).last().unwrap_or(instance), time.to_string());
            let case = builder.case(&root.to_string());
            builder.pass_time(&time, line)?;
            match change {
                Change::Ended if root == instance => builder.end(case),
                Change::Variable { name, value, scope } => {
                    self.variables.get_mut(&scope).into_iter().for_each(|known| known.retain(|it| it.0 != name));
                    for (path, text) in json::leaves(&self.texts[name], &self.texts[value]) {
                        for &purpose in builder.layout.uses(&path).iter().filter(|it| matches!(it, Use::Data { .. })) {
                            self.variables.entry(scope).or_default().push((name, purpose, text.to_string()));
                        }
                    }
                }
                Change::Element { id, kind, is_completed } => {
                    let (mut row, assignee) = (Row::new(), self.assignees.get(&key).copied().unwrap_or_default());
                    let roles = [
                        (Role::Id, &self.texts[id]),
                        (Role::Kind, kind),
                        (Role::Time, &time),
                        (Role::Resource, &self.texts[assignee]),
                    ];
                    roles.into_iter().for_each(|(role, text)| row.put(Use::Role(role), text));
                    // The innermost value comes first, and counts.
                    let scopes = std::iter::successors(Some(key), |inner| self.scopes.get(inner).copied())
                        .take(1000)
                        .chain([instance]);
                    scopes
                        .filter_map(|scope| self.variables.get(&scope))
                        .flatten()
                        .for_each(|(_, purpose, text)| row.put(*purpose, text));
                    match is_completed {
                        true => builder.event(case, &row, line)?,
                        false => _ = (kind == "task").then(|| builder.activity(&row, true)),
                    }
                }
                Change::Ended | Change::Other => {}
            }
        }
        Ok(())
    }
}
