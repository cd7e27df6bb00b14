//! What engines record in ways of their own.

use crate::support::{Folder, Ran};

fn check(log: &str, statement: &str) -> Ran {
    Folder::new().write("log", log).bpmnq(&["log", "check", "log", "-e", statement])
}

/// Rows of a case, a name, a type, a second and the `more` columns.
fn history(more: &str, rows: &str) -> String {
    format!(
        "processInstanceId,activityName,activityType,endTime,{more}\n{}\n",
        rows.replace(' ', "\n").replace('@', "2027-01-04T09:00:0")
    )
}

#[test]
fn an_error_end_occurs_though_it_never_completes() {
    check(&history("canceled", "1,Fraud,errorEndEvent,@1,true 1,Pay,userTask,@2,false"), r#""Fraud" !~> "Pay""#)
        .is(1, "1 violated");
    let record = |at, intent, id, kind| {
        let value = format!(
            r#"{{"processInstanceKey":1,"elementId":"{id}","bpmnElementType":"{kind}","bpmnEventType":"ERROR"}}"#
        );
        format!(
            r#"{{"timestamp":180000000000{at},"recordType":"EVENT","valueType":"PROCESS_INSTANCE","intent":"ELEMENT_{intent}","value":{value}}}"#
        )
    };
    let zeebe = record(1, "ACTIVATED", "fraud", "END_EVENT") + &record(2, "COMPLETED", "pay", "USER_TASK");
    check(&zeebe, r#"id "fraud" !~> id "pay""#).is(1, "1 violated");
}

#[test]
fn the_engine_orders_what_happens_in_one_millisecond() {
    check(&history("SEQUENCE_COUNTER_", "1,Check,task,@1,10 1,Open,task,@1,9"), r#""Check" precedes "Open""#)
        .is(1, "1 violated");
}

#[test]
fn a_called_process_is_a_part_of_its_caller_in_any_order() {
    let mut rows = [
        "3,Request,userTask,@1,bo,",
        "1,Request,userTask,@1,ann,",
        "1,Call,callActivity,@5,,2",
        "2,Approve,userTask,@4,ann,",
    ];
    for _ in 0..2 {
        let log = history("assignee,calledProcessInstanceId", &rows.join(" "));
        check(&log, r#""Request" separate-from "Approve""#).is(1, "2 cases").is(1, "1 violated");
        rows.reverse();
    }
}

#[test]
fn an_export_that_may_hide_a_violation_is_refused() {
    let flowable = |leaving| {
        history(
            "executionId",
            &format!(
                "1,Check,userTask,@1,a 1,Late,boundaryEvent,@1,b 1,,sequenceFlow,@1,{leaving} 1,Open,userTask,@2,a"
            ),
        )
    };
    check(&flowable("a"), r#""Check" precedes "Open""#).is(0, "1 hold");
    check(&flowable("b"), r#""Check" precedes "Open""#).is(2, "log:3: this boundary event may have interrupted");
    let page =
        r#"{"hits":{"total":{"value":1,"relation":"gte"},"hits":[{"_source":{"case":1,"activity":"A","time":1}}]}}"#;
    check(page, r#"always "A""#).is(2, "track_total_hits");
}
