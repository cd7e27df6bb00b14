//! One log in each format and as people save it, and logs that are broken.

use crate::support::{Folder, Ran, bpmnq};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use std::io::Write;

/// A case, an activity, the day and hour in March 2026, a resource, and an amount.
const EVENTS: [(&str, &str, u8, u8, &str, u32); 5] = [
    ("NA", "Prüfen", 2, 9, "Clerk", 1500),
    ("NA", "Pay", 13, 14, "Clerk", 1500),
    ("7", "Prüfen", 3, 9, "Clerk", 20),
    ("7", "Pay", 3, 10, "Audit", 20),
    ("8", "Pay", 4, 9, "Audit", 3000),
];
const RULES: &str = r#"rule a { "Prüfen" leads-to "Pay" within 1h } rule b { "Prüfen" separate-from "Pay" }
    rule c { "Prüfen" precedes "Pay" where amount > 1000 } rule d { starts-with "Prüfen" }"#;

fn run(log: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("log", log).write("r.bpmnq", RULES);
    folder.write("m.bpmn", crate::support::process(r#"<task id="t1" name="Prüfen"/><task id="t2" name="Pay"/>"#));
    folder.bpmnq(&[&["log", "check", "log", "-r", "r.bpmnq", "--format", "json"], flags].concat())
}

#[track_caller]
fn is_the_log(log: impl AsRef<[u8]>, flags: &[&str]) {
    let report = run(log, flags).is(1, "results").json();
    let gist = |result: &Value| {
        Value::from_iter(
            result["findings"].as_array().unwrap().iter().map(|it| json!([it["case"], it["events"][0]["time"]])),
        )
    };
    let found: Vec<Value> = report["results"].as_array().unwrap()[..4].iter().map(gist).collect();
    let na = if flags.contains(&"--model") { "6" } else { "NA" };
    let (first, last) = (json!([[na, "2026-03-02T09:00:00Z"]]), json!([["8", "2026-03-04T09:00:00Z"]]));
    assert_eq!(found, [first.clone(), first, last.clone(), last]);
    assert_eq!((&report["summary"]["cases"], &report["typos"]), (&json!(3), &json!([])));
}

fn iso(day: u8, hour: u8) -> String {
    format!("2026-03-{day:02}T{hour:02}:00:00Z")
}

fn csv(time: impl Fn(u8, u8) -> String) -> String {
    let rows = EVENTS.map(|(case, activity, day, hour, resource, amount)| {
        format!("{case},{activity},{},{resource},{amount}\n", time(day, hour))
    });
    format!("case,activity,time,resource,amount\n{}", rows.concat())
}

fn xes(copies: usize) -> String {
    let event = |&(_, activity, day, hour, resource, amount): &(&str, &str, u8, u8, &str, u32)| {
        format!(
            "<event>\n<string key=\"concept:name\" value=\"{activity}\"/><date key=\"time:timestamp\" value=\"{}\"/><string key=\"org:resource\" value=\"{resource}\" /><int key=\"amount\" value=\"{amount}\"/></event>\n",
            iso(day, hour)
        )
    };
    let traces = EVENTS.chunk_by(|one, next| one.0 == next.0).map(|events| {
        format!(
            "<trace><string key=\"concept:name\" value=\"{}\"/>{}</trace>\n",
            events[0].0,
            String::from_iter(events.iter().map(event))
        )
    });
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<log>\n{}</log>\n", String::from_iter(traces).repeat(copies))
}

fn objects() -> Vec<Value> {
    let object = |(case, activity, day, hour, user, amount)| json!({ "caseId": case, "event": activity, "timestamp": iso(day, hour), "user": user, "data": { "amount": amount } });
    EVENTS.map(object).to_vec()
}

fn lines(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

fn packed(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_table_is_the_same_however_it_is_saved() {
    let clean = csv(iso);
    let (header, rows) = clean.split_once('\n').unwrap();
    let shuffled: Vec<&str> = rows.lines().rev().collect();
    for text in [
        clean.clone(),
        clean.trim_end().to_owned(),
        clean.replace(',', ";"),
        clean.replace(',', "\t").replace('\n', "\r\n"),
        clean.replace(',', " | ").replace('\n', "\r"),
        format!("\u{feff}sep=,\nPayments, March\n\n,,,,\n{}", clean.replace('\n', "\n\n,,,,\n")),
        format!("\"{}\"\n", clean.trim_end().replace(',', "\", \"").replace('\n', "\"\n\"")),
        format!("{header}\n{}\n{header}\n", shuffled.join("\n")),
        format!("Case ID,ACTIVITY,Complete Timestamp,org:resource,Amount ,\n{}", rows.replace('\n', ",\n")),
        format!("{header},lifecycle\n{}8,Prüfen,2026-03-01,,,START\n", rows.replace('\n', ",Complete\n")),
        csv(|day, hour| format!("{day}.3.2026,{hour}:00")).replace(",time,", ",date,time,"),
        csv(|day, hour| format!("2026-03-{day},{hour:02}00,2020-01-01")).replace(",time,", ",End Date,End Time,Date,"),
        csv(|day, hour| format!("{day}/3/2026 {hour}:00")),
        csv(|day, hour| format!("03/{day:02}/26 {}:00 {}", (hour - 1) % 12 + 1, if hour < 12 { "AM" } else { "PM" })),
        csv(|day, hour| format!("{day} Mar 2026 {:02}:30:00 +0530", hour + 5)),
        csv(|day, hour| (1_772_323_200_000 + (i64::from(day - 1) * 24 + i64::from(hour)) * 3_600_000).to_string()),
    ] {
        is_the_log(&text, &[]);
    }
    is_the_log(utf16(&clean), &[]);
    is_the_log(packed(&clean), &[]);
    is_the_log(encoding_rs::WINDOWS_1252.encode(&clean).0, &["--encoding", "latin1"]);
    is_the_log(
        format!("a,b,c,d,amount\n{rows}"),
        &["--case", "a", "--activity", "B", "--time", "c", "--resource", "d"],
    );
    is_the_log(csv(|day, hour| format!("26-03-{day} {hour}h")), &["--time-format", "%y-%m-%d %Hh"]);
    is_the_log(
        csv(|day, hour| format!("{:.6}", 46_081.0 + f64::from(day) + f64::from(hour) / 24.0)),
        &["--time-format", "excel"],
    );
    run(csv(|day, hour| format!("2026-03-{day} {hour}:00")), &["--zone", "-02:00"]).is(1, "2026-03-04T09:00:00-02:00");
}

#[test]
fn xes_and_json_have_the_same_log() {
    let latin = xes(1).replace("UTF-8", "ISO-8859-1");
    for bytes in [
        xes(1).into_bytes(),
        xes(1).replace('"', "'").replace('ü', "&#252;").into_bytes(),
        xes(1).replace("\"/></event>", "\"><string key=\"concept:name\" value=\"Nested\"/></int></event>").into_bytes(),
        packed(&xes(1)),
        utf16(&xes(1)),
        encoding_rs::WINDOWS_1252.encode(&latin).0.into_owned(),
        lines(&objects()).into_bytes(),
        serde_json::to_vec_pretty(&objects()).unwrap(),
        serde_json::to_vec_pretty(&json!({ "events": objects() })).unwrap(),
    ] {
        is_the_log(bytes, &[]);
    }
}

#[test]
fn a_large_xes_file_is_read_in_pieces_as_a_whole() {
    let text = xes(3000).replace("</trace>", "</trace><!-- </trace> -->");
    let report = run(&text, &[]).json();
    assert_eq!(
        (&report["summary"]["events"], &report["results"][2]["violating_cases"]),
        (&json!(15_000), &json!(3000))
    );
    assert_eq!(report["results"][2]["findings"][2999]["line"], text.lines().count() - 3);
    let at = text.rfind("T09:00").unwrap();
    run([&text[..at], "T99", &text[at + 3..]].concat(), &[])
        .is(2, &format!("log:{}: \"2026-03-04T99:00:00Z\" is no time", text.lines().count() - 3));
}

#[test]
fn engines_export_the_same_log() {
    let instance = |case: &str, name: &str, kind: &str, end: Value| json!({ "activityId": "x", "activityName": name, "activityType": kind, "processInstanceId": case, "startTime": iso(1, 0), "endTime": end, "canceled": false });
    let mut history = EVENTS
        .map(|(case, name, day, hour, assignee, amount)| {
            let mut instance = instance(case, name, "userTask", iso(day, hour).replace('Z', ".000+0000").into());
            (instance["assignee"], instance["amount"]) = (assignee.into(), amount.into());
            instance
        })
        .to_vec();
    history.extend(
        [("startEvent", json!(iso(1, 0))), ("userTask", Value::Null)]
            .map(|(kind, end)| instance("8", "Other", kind, end)),
    );
    history.extend(
        ["exclusiveGateway", "multiInstanceBody", "sequenceFlow", "userTask"]
            .map(|kind| instance("8", "Prüfen", kind, iso(1, 1).into())),
    );
    history.last_mut().unwrap()["canceled"] = true.into();
    is_the_log(json!(history).to_string(), &[]);
    is_the_log(json!({ "data": history, "total": 11, "start": 0, "size": 11 }).to_string(), &[]);
    run(json!({ "data": history, "total": 90 }).to_string(), &[]).is(2, "only 11 of the 90 records");

    let mut records = Vec::new();
    for (key, (case, activity, day, hour, assignee, amount)) in (100..).zip(EVENTS) {
        let (instance, timestamp) =
            (case.parse().unwrap_or(6), iso(day, hour).parse::<jiff::Timestamp>().unwrap().as_millisecond());
        let element =
            json!({ "elementId": if activity == "Pay" { "t2" } else { "t1" }, "bpmnElementType": "USER_TASK" });
        for (kind, intent, mut value) in [
            ("VARIABLE", "UPDATED", json!({ "name": "amount", "value": amount.to_string() })),
            ("VARIABLE", "CREATED", json!({ "name": "amount", "value": "1", "scopeKey": 99 })),
            ("PROCESS_INSTANCE", "ELEMENT_ACTIVATED", element.clone()),
            ("USER_TASK", "COMPLETED", json!({ "assignee": assignee, "elementInstanceKey": key })),
            ("PROCESS_INSTANCE", "ELEMENT_COMPLETED", element),
        ] {
            value["processInstanceKey"] = instance.into();
            records.push(json!({ "recordType": "EVENT", "valueType": kind, "intent": intent, "key": key, "timestamp": timestamp, "partitionId": 1, "position": records.len(), "value": value }));
        }
    }
    is_the_log(lines(&records).repeat(2), &["--model", "m.bpmn"]);
    let hits: Vec<Value> = records.iter().rev().map(|record| json!({ "_source": record })).collect();
    is_the_log(json!({ "hits": { "total": { "value": 25 }, "hits": hits } }).to_string(), &["--model", "m.bpmn"]);
    run(lines(&records), &[]).is(1, "this log has only ids");
}

#[test]
fn a_log_in_text_is_read_by_the_patterns_of_its_project() {
    let report = bpmnq(&["log", "check", "repository/logs/service/broker.log", "--format", "json"])
        .is(1, "matched by no pattern: 2")
        .json();
    assert_eq!(
        (&report["summary"]["events"], &report["results"][0]["findings"][0]["case"]),
        (&json!(8), &json!("Thread-8"))
    );
    assert_eq!(
        report["results"][1]["findings"][0]["events"][1],
        json!({ "line": 23, "activity": "ir.Cars.isAvailable", "time": "2026-03-02T09:15:09.87Z" })
    );
}

#[test]
fn bad_input_is_an_error_with_its_line() {
    let clean = csv(iso);
    for (text, words) in [
        (String::new(), "log: the file is empty"),
        ("case,activity,time\n".to_owned(), "log: the log has no event"),
        (clean.replace("case,", "order,"), "log:1: nothing has a usual name for the case"),
        (clean.replace(",resource", ",Activity"), "have one name"),
        (
            clean.replace("2026-03-13", "2026-13-13").replace('\n', "\r\n\r\n"),
            "log:5: \"2026-13-13T14:00:00Z\" is no time",
        ),
        (clean.replace("2026-03-13T14:00:00Z", ""), "log:3: this event has no time"),
        (clean.replace("7,Pay", ",Pay"), "log:5: this event has no case"),
        (clean.replace("7,Pay", "7,\"Pay"), "log:5: a quote is never closed"),
        (clean.replace("7,Pay", "7,Pay, twice"), "log:5: the header has 5 fields, but this row has 6"),
        (
            clean.replace("Clerk,1500\n7", "\"Clerk,1500\n7").replace("Audit,20", "\"Audit\",20"),
            "log:3: a quote here is not closed in its row",
        ),
        (clean.replace("Audit,20", "20"), "log:5: the header has 5 fields, but this row has 4"),
        (format!("9,Pay,2026-03-01,Clerk,1\n{clean}"), "log:1: this row stands above the header"),
        (csv(|day, hour| format!("202603{day:02}{hour:02}")), "log:2: \"2026030209\" is no time"),
        (
            lines(&objects()).replace("\"data\"", "\"fee\":{\"amount\":1},\"data\""),
            "may mean data.amount or fee.amount",
        ),
        (clean.replace("3000", "3OOO"), "log:6: amount is \"3OOO\", which is no number"),
        (
            clean[..clean.len() - 9].to_owned(),
            "log:6: the header has 5 fields, but this row has 4; the file is cut short",
        ),
        ("case,activity,time\n1,A,2026-03-01 10:00:30\n1,B,2026-03-01 11:00".to_owned(), "log:3: this time is shorter"),
        (
            csv(|day, _| format!("{}/03/2026", day.min(12))),
            "log:2: \"2/03/2026\" may be on 2026-03-02 or on 2026-02-03",
        ),
        (
            csv(|day, _| if day == 2 { "03/14/2026".into() } else { format!("{day}/03/2026") }),
            "log:3: \"13/03/2026\" is no time with the month first, as in line 2",
        ),
        (csv(|day, _| day.to_string()), "the times are bare numbers"),
        (lines(&objects()).replace("20}", "20"), "log:4: bad JSON"),
        (xes(1).replace("<log>", "<definitions>"), "this is not XES"),
        (format!("{clean}9,{}", "x".repeat(17 << 20)), "log:7: a record here is longer than the limit of 16 MiB"),
    ] {
        assert_eq!(run(&text, &[]).is(2, words).out, "");
    }
    run(encoding_rs::WINDOWS_1252.encode(&clean).0, &[]).is(2, "log:2: the bytes here are not UTF-8");
    run(&clean, &["--resource", "who"]).is(2, "there is no \"who\"");
}

#[test]
fn a_document_that_is_cut_anywhere_is_refused() {
    for whole in [xes(1).trim_end().into(), packed(&csv(iso)), serde_json::to_vec_pretty(&objects()).unwrap()] {
        for length in 0..whole.len() {
            assert!(
                super::Checked::new(&whole[..length], RULES, Default::default()).is_err(),
                "{}",
                String::from_utf8_lossy(&whole[..length])
            );
        }
    }
}

#[test]
fn damage_never_panics() {
    let (rng, mut refused) = (&mut fastrand::Rng::with_seed(1), 0);
    for whole in [xes(1), csv(iso), lines(&objects())].iter().cycle().take(1500) {
        let mut bytes = whole.clone().into_bytes();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = if rng.bool() { rng.u8(..) } else { bytes[rng.usize(..bytes.len())] };
        }
        refused += usize::from(super::Checked::new(bytes, RULES, Default::default()).is_err());
    }
    assert!((100..1500).contains(&refused));
}

#[test]
fn no_rule_passes_by_how_a_log_is_spelled() {
    let approved = r#""Approve" precedes "Pay""#;
    let table = |columns: &str, approve: &str, pay: &str| {
        format!("{}\n{}\n{}\n", columns, approve.replace('@', "Approve"), pay.replace('@', "Pay"))
    };
    let lines = |members: [&str; 2]| {
        let line = |(activity, members)| format!(r#"{{"case":1,"activity":"{activity}","time":1,{members}}}"#);
        ["Approve", "Pay"].into_iter().zip(members).map(line).collect::<Vec<_>>().join("\n")
    };
    let both = |value: &str| table("case,activity,time,invoice", &format!("1,@,1,{value}"), &format!("1,@,2,{value}"));
    let engine = |column: &str, [one, other]: [&str; 2]| {
        table(&format!("processInstanceId,activity,time,{column}"), &format!("1,@,1,{one}"), &format!("1,@,2,{other}"))
    };
    let (same, unless_ok) =
        (&*format!("{approved} same invoice"), r#"never ("Approve" | "Pay") where not status = "ok""#);
    let apart = r#""Approve" separate-from "Pay""#;
    for (log, statement, status, said) in [
        (both("7"), same, 0, ""),
        (both("#N/A"), same, 1, ""),
        (both("None"), same, 1, ""),
        (both("2.2518E+15"), same, 1, ""),
        (both("unknown"), r#"when "Pay"(invoice = ?i) at ?t then not ?i > 5"#, 1, "unconfirmed"),
        (table("case,activity,time", "2.2518E+15,@,1", "2.2518E+15,@,2"), approved, 2, "has rounded the case"),
        (engine("canceled", ["0", "0"]), approved, 0, ""),
        (engine("canceled", ["1", "0"]), approved, 1, ""),
        (engine("canceled", ["vrai", "faux"]), approved, 2, "neither true nor false"),
        (engine("ACT_INST_STATE_", ["2.0", "4.0"]), approved, 1, ""),
        (engine("rootProcessInstanceId", ["None"; 2]).replace("1,Pay", "2,Pay"), approved, 1, ""),
        (table("case,activity,Start Time,Finish Time", "1,@,1,9", "1,@,2,3"), approved, 1, ""),
        (
            table("case,activity,Date,Start Time,End Time", "1,@,2026-03-05,23:00,01:00", "1,@,2026-03-05,23:30,23:40"),
            approved,
            2,
            "either day",
        ),
        (lines([r#""user":["ann","bob"]"#, r#""user":"ann""#]), apart, 1, ""),
        (lines([r#""user":["ann"]"#, r#""user":"ann""#]), apart, 1, "violated"),
        (lines([r#""status":["ok","no"]"#; 2]), unless_ok, 2, "status is a list"),
        (lines([r#""a":{"status":"ok"}"#; 2]), unless_ok, 0, ""),
        (lines([r#""status":"ok""#, r#""a":{"status":"ok"}"#]), unless_ok, 1, ""),
        (lines([r#""a":{"status":"ok"}"#, r#""status":"ok""#]), unless_ok, 1, ""),
    ] {
        let ran = Folder::new().write("log", &log).bpmnq(&["log", "check", "log", "-e", statement]);
        assert!(ran.status == status && (ran.out.contains(said) || ran.err.contains(said)), "{log}\n{ran:?}");
    }
}
