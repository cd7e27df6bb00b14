//! The records of a Zeebe exporter as a history. Their positions serve as times.

use super::Result;
use super::history::{Change, History, Instance, Nodes};
use crate::log::{LogError, Record};
use crate::model::Model;
use rustc_hash::FxHashMap;
use serde_json::Value;

impl History {
    pub fn of_zeebe(model: &Model, records: &[Record]) -> Result<Self> {
        let number = |value: Option<&Value>| value.and_then(|it| it.as_i64().or_else(|| it.as_str()?.parse().ok()));
        let events = records.iter().filter(|record| record.text(&["recordtype"]) == Some("EVENT"));
        let placed = |record: &Record| {
            number(record.get(&["position"])).ok_or_else(|| LogError::at(record.line, "this record has no `position`"))
        };
        let mut events: Vec<_> = events.map(|record| Ok((placed(record)?, record))).collect::<Result<_>>()?;
        events.sort_by_key(|(position, _)| *position);
        events.dedup_by_key(|(position, _)| *position);

        let (mut history, nodes, mut places) = (Self::default(), Nodes::new(model), FxHashMap::default());
        let mut values: Vec<(Option<i64>, String, Value)> = Vec::new();
        for (time, record) in events {
            let (value, key) = (record.get(&["value"]).unwrap_or(&Value::Null), number(record.get(&["key"])));
            let is_node =
                !matches!(value["bpmnElementType"].as_str(), Some("PROCESS" | "MULTI_INSTANCE_BODY" | "SEQUENCE_FLOW"));
            let place_of = |key: Option<i64>| places.get(&key).copied();
            match (record.text(&["valuetype"]).unwrap_or_default(), record.text(&["intent"]).unwrap_or_default()) {
                ("PROCESS_INSTANCE", "ELEMENT_ACTIVATING" | "ELEMENT_ACTIVATED")
                    if is_node && place_of(key).is_none() =>
                {
                    let node = nodes.find(value["elementId"].as_str().unwrap_or_default(), record)?;
                    places.insert(key, history.instances.len());
                    history.instances.push(Instance {
                        node,
                        key: String::new(),
                        start: time,
                        end: None,
                        is_interrupted: false,
                        fault: None,
                    });
                }
                ("PROCESS_INSTANCE", intent @ ("ELEMENT_COMPLETED" | "ELEMENT_TERMINATED"))
                    if let Some(place) = place_of(key) =>
                {
                    let instance = &mut history.instances[place];
                    (instance.end, instance.is_interrupted) = (Some(time), intent == "ELEMENT_TERMINATED");
                    // What the variables of a sub-process have hidden is seen again.
                    for (_, name, _) in values.extract_if(.., |it| it.0 == key).collect::<Vec<_>>() {
                        let outer = values.iter().rfind(|it| it.1 == name).map(|it| it.2.clone());
                        history.changes.extend(outer.map(|value| Change { name, value, time, owner: None }));
                    }
                }
                ("JOB", "ERROR_THROWN") if let Some(place) = place_of(number(value.get("elementInstanceKey"))) => {
                    history.instances[place].fault = value["errorCode"].as_str().map(str::to_owned);
                }
                // What an input mapping gives to one task is no part of the process's data.
                ("VARIABLE", "CREATED" | "UPDATED")
                    if place_of(number(value.get("scopeKey")))
                        .is_none_or(|place| !model[history.instances[place].node].is_task()) =>
                {
                    let name = value["name"].as_str().unwrap_or_default().to_owned();
                    let cause =
                        format!("the value of {name} is cut short or left out; let the exporter write whole values");
                    let (scope, parsed) =
                        (number(value.get("scopeKey")), value["value"].as_str().and_then(|text| text.parse().ok()));
                    let value: Value = parsed.ok_or_else(|| LogError::at(record.line, cause))?;
                    values.push((scope, name.clone(), value.clone()));
                    history.changes.push(Change { name, value, time, owner: None });
                }
                ("VARIABLE", "CREATED" | "UPDATED") => {
                    let (name, value) = (value["name"].as_str().unwrap_or_default().to_owned(), &value["value"]);
                    let value = value.as_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| value.clone());
                    history.local.push(Change { name, value, time, owner: None });
                }
                _ => {}
            }
        }
        Ok(history)
    }
}
