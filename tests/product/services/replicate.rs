use super::samples;
use serde_json::json;

const TABLE_2: &str = "log replicate incident/process-log.csv --model incident/integration.bpel --case 1";

/// Each track of a suite, with all that is done in it.
fn tracks(suite: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(suite).unwrap();
    let words = |track: roxmltree::Node| {
        let names = track.descendants().filter(|it| it.is_element()).map(|it| match it.tag_name().name() {
            "value" => format!("={}", it.text().unwrap()),
            "condition" | "expression" | "data" => String::new(),
            name if it.attribute("fault") == Some("true") => format!(" {name}!"),
            name => format!(" {name}"),
        });
        names.collect::<String>().trim().to_owned()
    };
    document.descendants().filter(|it| it.tag_name().name().ends_with("Track")).map(words).collect()
}

#[test]
fn the_log_of_table_2_gives_the_two_mocks_of_figure_3() {
    let folder = samples(&["incident"]);
    let ran = folder.run(TABLE_2);
    ran.is(0, "this test holds production data").is(0, "'Message2'").is(0, "'Message4'");
    assert_eq!(
        tracks(&ran.out),
        ["clientTrack sendReceive send Message1 receive=1", "partnerTrack receiveSend receive=1 send Message3"]
    );

    let log = folder.read("incident/process-log.csv");
    let saved = format!("\u{feff}Process log\n\n{}", log.replace("Event Type", "EVENT_TYPE").replace(',', ";"))
        .replace('\n', "\r\n");
    assert_eq!(folder.write("incident/process-log.csv", saved).run(TABLE_2).out, ran.out);
}

#[test]
fn no_half_filled_test_is_written() {
    for (file, old, new, message) in [
        (
            "process-log.csv",
            "@name='B'",
            "@name='X'",
            "process-log.csv:7: the model has no /process/sequence/invoke[@name='X']",
        ),
        ("process-log.csv", "<Message3/>", "", "the log has no value of Var3"),
        ("process-log.csv", "<Message3/>", "<message><body/></message>", "only 0 of the parts body"),
        (
            "process-log.csv",
            "<Message3/>",
            "<Body><Message3/></Body>",
            "<Body> for this, where the WSDL has the element Message3",
        ),
        ("process-log.csv", "Variable Changed", "Ready", "the case has no variable values"),
        ("process-log.csv", "\n1,", "\n2,", r#"the log has no case "1"; it has such as "2""#),
        ("systems.wsdl", "wsdl/soap/", "wsdl/soap12/", "no WSDL has a SOAP 1.1 <service>"),
        ("integration.bpel", "systems.wsdl", "gone.wsdl", "gone.wsdl: there is no such file"),
    ] {
        let folder = samples(&["incident"]);
        folder.edit(&format!("incident/{file}"), old, new).run(&format!("{TABLE_2} -o t.bpts")).is(2, message);
        assert!(!folder.path("t.bpts").exists());
    }
}

/// `name=value` for a change, and else how an activity of the broker ends.
fn rental(events: &[&str]) -> String {
    let row = |event: &&str| match event.split_once(":=") {
        Some((variable, parts)) => format!("7,Variable Changed,{variable},<message>{parts}</message>,\n"),
        None => format!("7,{event}\n"),
    };
    format!("Process Id,Event Type,Referenced Element,Data,Fault\n{}", events.iter().map(row).collect::<String>())
}

const BEGINNING: [&str; 12] = [
    "request:=<customer>Ann Lee</customer><park>Nord</park><card>4111</card><amount>40</amount>",
    "Completed Successfully,/process/sequence/receive[@name='TakeRequest'],,",
    "who:=<customer>Ann Lee</customer>",
    "known:=<known>true</known>",
    "Completed Successfully,/process/sequence/flow/invoke[@name='Authenticate'],,",
    "where:=<park>Nord</park>",
    "found:=<car>veh1</car>",
    "Completed Successfully,/process/sequence/flow/invoke[@name='FindACar'],,",
    "payment:=<card>4111</card><amount>40</amount>",
    "booking:=<car>for Ann Lee</car>",
    "Executing,/process/sequence/if/if-condition/sequence/invoke[@name='Authorise'],,",
    "answer:=<result>done</result>",
];

#[test]
fn faults_picks_and_one_way_invokes_become_mocks() {
    let folder = samples(&["rental"]);
    let replicate = |rest: &[&str], more: &str| {
        folder.write("log.csv", rental(&[&BEGINNING[..], rest].concat()));
        folder.run(&format!("log replicate log.csv --model rental/broker.bpel --case 7{more}"))
    };
    let declined = [
        "Faulted,/process/sequence/if/if-condition/sequence/invoke[@name='Authorise'],<reason>stolen</reason>,declined",
        "Completed Successfully,/process/faultHandlers/catch/sequence/reply[@name='Decline'],,",
    ];
    assert_eq!(
        tracks(&replicate(&declined, "").is(0, "").out)[3],
        "partnerTrack receiveSend receive='4111'='40' send! reason"
    );

    let departed = [
        "authorised:=<status>OK</status>",
        "Completed Successfully,/process/sequence/if/if-condition/sequence/invoke[@name='Authorise'],,",
        "charge:=<card>4111</card><amount>40</amount>",
        "captured:=<status>OK</status>",
        "Completed Successfully,/process/sequence/if/if-condition/sequence/invoke[@name='Capture'],,",
        "Completed Successfully,/process/sequence/if/if-condition/sequence/invoke[@name='Book'],,",
        "Completed Successfully,/process/sequence/if/if-condition/sequence/reply[@name='Confirm'],,",
        "Message Received,/process/sequence/if/if-condition/sequence/pick/onMessage,,",
        "departure:=<car>veh1</car>",
    ];
    let ran = replicate(&departed, " --anonymize customer,card");
    let found = tracks(&ran.is(0, "still holds production data, in all fields but customer, card").out);
    assert_eq!(found[2], "partnerTrack receiveSend receive='Nord' send car receiveOnly='for customer-1'");
    assert_eq!(found[4..], ["partnerTrack sendOnly car"]);
    assert!(!ran.out.contains("Ann") && !ran.out.contains("4111"), "{}", ran.out);
    replicate(&departed, " --anonymize iban").is(2, "the case has no field iban");

    let handed_over =
        "Completed Successfully,/process/sequence/if/if-condition/sequence/pick/onMessage/empty[@name='HandOver'],,";
    for (lost, message) in [
        ("name='Capture'", "no end before this for the <invoke> in line"),
        ("Message Received", "no `Message Received` before this for the <onMessage>"),
    ] {
        let rest = departed.into_iter().chain([handed_over]).filter(|event| !event.contains(lost));
        replicate(&Vec::from_iter(rest), "").is(2, message);
    }
    replicate(&departed.map(|it| if it.starts_with("charge") { "charge:=<card>4111</card>" } else { it }), "")
        .is(2, "only 1 of the parts card, amount");
    let failing = |end: &str| replicate(&[&declined[0].replace("<reason>stolen</reason>,declined", end)], "");
    failing(",").is(2, "this fault has no name");
    failing(",r:declined").is(0, "no data of the fault declined");
    failing(",Connect to http://bank failed: too slow")
        .is(0, r#"faultstring="Connect to http://bank failed: too slow""#);
}

#[test]
fn a_camunda_history_becomes_a_scenario() {
    let folder = samples(&["incident"]);
    let line = "log replicate incident/history.json --model incident/order.bpmn --case 41";
    let scenario = folder.run(&format!("{line} --anonymize card")).json();
    assert_eq!(scenario["path"], json!(["check", "declined", "notify", "rejected"]));
    assert_eq!(scenario["variables"], json!({ "card": "card-1", "amount": 40 }));
    let charge = json!({ "card": "card-1", "amount": 40, "inStock": true });
    assert_eq!([&scenario["steps"][1]["expects"], &scenario["steps"][1]["fault"]], [&charge, &json!("DECLINED")]);

    let history = folder.read("incident/history.json");
    let nested = history.replace("40,", r#""{\"card\": \"DE99\", \"note\": \"<a><card>DE77</card></a>\"}","#);
    let ran = folder.write("incident/history.json", nested).run(&format!("{line} --anonymize card"));
    assert!(!ran.is(0, "note").out.contains("DE7") && !ran.out.contains("DE9"), "{}", ran.out);
    folder.write("incident/history.json", history.replace("40,", r#"null, "errorMessage": "Cannot deserialize","#));
    folder.run(line).is(2, "deserializeValues=false");

    let bare: String = history.lines().filter(|line| !line.contains("variableName")).collect();
    folder.write("incident/history.json", bare).run(line).is(2, "history level `full`");
    folder
        .write("incident/history.json", history.replace("notify", "gone"))
        .run(line)
        .is(2, "the model has no element gone");
}

/// The sample's history, with more changes of variables: each with its name, value, id and activity instance.
fn with_changes(changes: &[(&str, serde_json::Value, &str, &str)], flags: &str) -> serde_json::Value {
    let folder = samples(&["incident"]);
    let mut records: Vec<serde_json::Value> = serde_json::from_str(&folder.read("incident/history.json")).unwrap();
    let first = records.iter().find(|record| record["variableName"] == "card").unwrap().clone();
    for (at, (name, value, id, owner)) in changes.iter().enumerate() {
        let mut record = first.clone();
        (record["variableName"], record["value"], record["revision"]) = (json!(name), value.clone(), json!(at));
        record["variableInstanceId"] = json!(id);
        if !owner.is_empty() {
            record["activityInstanceId"] = json!(owner);
        }
        records.push(record);
    }
    folder.write("incident/history.json", json!(records).to_string());
    folder.run(&format!("log replicate incident/history.json --model incident/order.bpmn --case 41{flags}")).json()
}

#[test]
fn pseudonyms_replace_all_of_a_value_and_nothing_else() {
    let changes = [
        ("customer", json!("Ann")),
        ("channel", json!("planned")),
        ("pin", json!("125")),
        ("rate", json!(0.125)),
        ("holder", json!("Özil Müller")),
        ("note", json!("HERR ÖZIL MÜLLER")),
        ("surname", json!("Smith")),
        ("mail", json!("johnsmith@example.com")),
        ("accounts", json!({ "DE8937": "open" })),
    ];
    let scenario =
        with_changes(&changes.map(|it| (it.0, it.1, it.0, "")), " --anonymize customer,pin,holder,accounts,surname");
    let variables = &scenario["variables"];
    assert_eq!([&variables["channel"], &variables["rate"]], [&json!("planned"), &json!(0.125)]);
    assert_eq!(variables["note"], format!("HERR {}", variables["holder"].as_str().unwrap()));
    assert!(["Ann", "zil", "DE89", "mith"].iter().all(|secret| !scenario.to_string().contains(secret)), "{scenario}");
}

#[test]
fn a_local_variable_that_comes_first_hides_no_other() {
    let changes = [("draft", "local", ""), ("approved", "global", ""), ("paid", "global", "later")];
    let scenario = with_changes(&changes.map(|(value, id, owner)| ("result", json!(value), id, owner)), "").to_string();
    assert!(!scenario.contains("draft") && scenario.contains("result"), "{scenario}");
}

#[test]
fn a_chosen_value_is_in_no_fault_text_and_no_string_of_xml_or_json() {
    let folder = samples(&["incident"]);
    let log = r#"Case,Event Type,Referenced Element,Data,Fault
1,Variable Changed,Var1,<Message1><iban>DE0212</iban></Message1>,
1,Completed Successfully,/process/sequence/receive[@name='A'],,
1,Variable Changed,Var2,"<Message2><a><![CDATA[<p><iban>FR7630</iban></p>]]></a><b>{""iban"":""NL9141""}</b><c>{ ""d"": 1 }</c></Message2>",
1,Executing,/process/sequence/invoke[@name='B'],,
1,Faulted,/process/sequence/invoke[@name='B'],,"Account DE0212 is blocked, as is {""iban"":""BE68""}"
"#;
    folder.write("incident/process-log.csv", log);
    let [plain, anonymous] = ["", " --anonymize iban"].map(|flag| folder.run(&format!("{TABLE_2}{flag}")));
    for value in ["Account DE0212", "FR7630", "NL9141", "BE68"] {
        assert!(plain.out.contains(value) && !anonymous.out.contains(value), "{value}: {anonymous:?}");
    }
    anonymous.is(0, "{ &quot;d&quot;: 1 }");
}

#[test]
fn a_chosen_value_survives_in_no_copy_fragment_or_other_spelling() {
    let changes = [
        ("iban", "DE11 first"),
        ("iban", "DE22"),
        ("note", "rejected DE11 first"),
        ("holder", "ÖMER MÜLLER"),
        ("letter", "Dear Ömer Müller"),
        ("link", "/accounts?q=DE11%20first"),
        ("failure", r#"400 Bad Request: {"iban":"NL33"#),
        ("parts", "<iban>FR44</iban><bic>x</bic>"),
        ("object", "rO0ABXNyAAhDdXN0b21lcg"),
    ];
    let changes = changes.map(|(name, value)| (name, json!(value), name, ""));
    let [plain, anonymous] = ["", " --anonymize iban,holder"].map(|flags| with_changes(&changes, flags).to_string());
    for secret in ["DE11", "DE22", "Müller", "NL33", "FR44", "rO0AB"] {
        assert!(plain.contains(secret) && !anonymous.contains(secret), "{secret}: {anonymous}");
    }
}

#[test]
fn the_runner_does_not_replace_the_scenario() {
    let line = "log replicate incident/history.json --model incident/order.bpmn --case 41 -o a.json --runner ./a.json";
    samples(&["incident"]).run(line).is(2, "a file each");
}

#[test]
fn a_chosen_value_survives_in_no_longer_number_and_no_message_that_quotes_it() {
    let changes = [
        ("iban", json!("DE89370400")),
        ("ref", json!("DE8937040020270104")),
        ("holder", json!("Jürgen Müller")),
        ("number", json!(4711081)),
        ("double", json!(4711081.0)),
        ("a", json!(r#"400: {"to":"J\u00fcrgen M\u00fcller","number":9988776}"#)),
        ("b", json!(r#"400: {"holder":{"first":"Dora"},"iban":["FR76","FR77"]}"#)),
        ("c", json!(r#"cut: <p iban="NL91"><holder type="a">Bob</holder><holder><![CDATA[Eve]]>"#)),
        ("d", json!(r#"cut: {"holder":"Ren\u00e9 Dupont"#)),
        ("e", json!("Got <p><holder><first>Ida</first></holder></p>.")),
        ("g", json!(r#"<error code="400">{"holder":"Anna Smith","ci"#)),
        ("h", json!("cut: <c><holder>[VIP] Carl</holder><ci")),
        ("contract", json!(55667788)),
        ("long", json!(556677882027_u64)),
        ("f", json!(r#"{"iban":"IT60","iban":"IT61"}"#)),
    ];
    let changes = changes.map(|(name, value)| (name, value, name, ""));
    let [plain, anonymous] =
        ["", " --anonymize iban,holder,number,contract"].map(|it| with_changes(&changes, it).to_string());
    for secret in "DE8937 rgen 4711081 9988776 Dora FR77 NL91 Bob Eve Dupont Ida Anna Carl 55667788 IT60".split(' ') {
        assert!(plain.contains(secret) && !anonymous.contains(secret), "{secret}: {anonymous}");
    }
}

#[test]
fn what_stands_beside_a_chosen_value_stays_as_it_is() {
    let (letter, object) = ("<p>Dear <b>Ann Lee</b>, hello</p>", r#"{"id": 12345678901234567890123, "to": "Ann Lee"}"#);
    let changes = [("holder", "Ann Lee"), ("letter", letter), ("object", object)];
    let scenario = with_changes(&changes.map(|(name, value)| (name, json!(value), name, "")), " --anonymize holder");
    let variables = &scenario["variables"];
    for (name, text) in &changes[1..] {
        assert_eq!(variables[name], text.replace("Ann Lee", variables["holder"].as_str().unwrap()));
    }
}

#[test]
fn what_a_message_brings_before_any_task_is_not_what_the_case_began_with() {
    let folder = samples(&[]);
    folder.write(
        "m.bpmn",
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><startEvent id="s"/>
<intermediateCatchEvent id="paid"><messageEventDefinition/></intermediateCatchEvent>
<sequenceFlow id="f" sourceRef="s" targetRef="paid"/></process></definitions>"#,
    );
    folder.write("acts.csv", "ID_,PROC_INST_ID_,ACT_ID_,START_TIME_,END_TIME_\na,1,s,10,10\nb,1,paid,11,20\n");
    folder.write(
        "vars.csv",
        "PROC_INST_ID_,NAME_,VAR_TYPE_,TEXT_,TIME_\n1,status,string, new ,10\n1,status,string,paid,20\n",
    );
    let scenario = folder.run("log replicate acts.csv --variables vars.csv --model m.bpmn --case 1").json();
    assert_eq!(scenario["variables"], json!({ "status": " new " }));
    assert_eq!(scenario["steps"][0]["answers"], json!({ "status": "paid" }));
}

#[test]
fn an_exchange_that_the_log_lacks_is_missed_within_a_scope_or_flow_too() {
    for tag in ["scope", "flow"] {
        let folder = samples(&["incident"]);
        let model = folder.read("incident/integration.bpel");
        let invoke = model.lines().find(|line| line.contains("<invoke")).unwrap();
        folder.edit("incident/integration.bpel", invoke, &format!("<{tag}>{invoke}</{tag}>"));
        folder
            .edit("incident/process-log.csv", "/invoke", &format!("/{tag}/invoke"))
            .run(TABLE_2)
            .is(0, "partnerTrack");
        let path = format!(",/process/sequence/{tag}/invoke");
        folder.edit("incident/process-log.csv", &format!("Completed Successfully{path}"), &format!("Executing{path}"));
        folder.run(TABLE_2).is(2, "no end before this for the <invoke>");
    }
}

#[test]
fn a_chosen_value_survives_in_no_pair_of_name_and_value_and_no_base64() {
    let changes = [
        ("holder", json!("Erna Berg")),
        ("a", json!([{"name": "IBAN", "value": "NL11"}, {"name": "bic", "value": "kept1"}])),
        (
            "b",
            json!(
                r#"<p><param name="iban">NL22</param><param key="iban" value="NL33"/><param name="bic">kept2</param></p>"#
            ),
        ),
        ("c", json!("<entry><value>NL44</value><key>iban</key><note>kept3</note></entry>")),
        // `Dear Erna Berg`, and `{"iban":"NL55"}`
        ("d", json!("RGVhciBFcm5hIEJlcmc=")),
        ("e", json!("eyJpYmFuIjoiTkw1NSJ9")),
        ("f", json!("see data:text/plain;base64,RGVhciBFcm5hIEJlcmc for more")),
        ("j", json!("https://example.com/a/RGVhciBFcm5hIEJlcmc")),
        ("k", json!(format!("{}RGVhciBFcm5h\n    IEJlcmc=", "ICAg".repeat(16)))),
        ("m", json!("<entry><string>iban</string><string>NL99</string></entry>")),
        ("l", json!({"type": "iban", "text": "kept4"})),
        ("g", json!(r#"cut: <p><param name="iban">NL66</param><pa"#)),
        ("h", json!(r#"cut: [{"name":"iban","value":"NL77"},{"na"#)),
        ("iban", json!("NL88\nAmsterdam")),
        ("i", json!(r#"400: {"to": "NL88\nAmsterdam"}"#)),
    ];
    let changes = changes.map(|(name, value)| (name, value, name, ""));
    let [plain, anonymous] = ["", " --anonymize iban,holder"].map(|flags| with_changes(&changes, flags).to_string());
    for secret in ["NL11", "NL22", "NL33", "NL44", "NL66", "NL77", "NL88", "NL99", "IEJlcmc", "Tkw1NS"] {
        assert!(plain.contains(secret) && !anonymous.contains(secret), "{secret}: {anonymous}");
    }
    assert_eq!(anonymous.matches("kept").count(), plain.matches("kept").count(), "{anonymous}");
}

#[test]
fn a_variable_keeps_its_name_though_that_is_a_chosen_value() {
    let changes = [("holder", json!("amount"), "holder", "")];
    assert_eq!(with_changes(&changes, " --anonymize holder")["variables"]["amount"], 40);
    let changes = [("pair", json!({"name": "iban", "value": "NL11"}), "pair", "")];
    assert!(with_changes(&changes, " --anonymize name,iban").to_string().contains(r#""name":"iban","value":"iban-1""#));
}

#[test]
fn a_history_that_lacks_a_task_is_refused() {
    let folder = samples(&["incident"]);
    let rows: Vec<serde_json::Value> = serde_json::from_str(&folder.read("incident/history.json")).unwrap();
    for task in ["check", "charge"] {
        folder.write("h.json", json!(Vec::from_iter(rows.iter().filter(|row| row["activityId"] != task))).to_string());
        folder.run("log replicate h.json --model incident/order.bpmn --case 41").is(2, "lacks what leads to");
    }
}

/// With the invoke of Table 2 and its events replaced. An event is a change if it has a value, and else an end.
fn with_invoke(model: impl Fn(&str) -> String, events: &[(&str, &str)]) -> crate::support::Ran {
    let folder = samples(&["incident"]);
    let text = folder.read("incident/integration.bpel");
    let invoke = text.lines().find(|line| line.contains("<invoke")).unwrap();
    folder.edit("incident/integration.bpel", invoke, &model(invoke));
    let row = |&(element, value): &(&str, &str)| {
        let path = if element.starts_with('/') { "/process/sequence" } else { "" };
        format!("1,{},{path}{element},{value}\n", if value.is_empty() { "Completed" } else { "Variable Changed" })
    };
    let old = "1,Variable Changed,Var3,<Message3/>\n1,Completed Successfully,/process/sequence/invoke[@name='B'],\n";
    folder.edit("incident/process-log.csv", old, &events.iter().map(row).collect::<String>()).run(TABLE_2)
}

#[test]
fn one_reply_serves_one_invoke() {
    let events = [("Var3", "<Message3/>"), ("/invoke[@name='B']", ""), ("/invoke[@name='B'][2]", "")];
    with_invoke(|invoke| invoke.repeat(2), &events).is(2, "no value of Var3");
}

#[test]
fn a_scope_that_has_completed_without_a_fault_has_made_its_exchanges() {
    let scope =
        |invoke: &str| format!("<scope><faultHandlers><catchAll><empty/></catchAll></faultHandlers>{invoke}</scope>");
    with_invoke(scope, &[("/scope", "")]).is(2, "no end before this for the <invoke>");
    with_invoke(scope, &[("/scope/faultHandlers/catchAll/empty", ""), ("/scope", "")]).is(0, "clientTrack");
}

#[test]
fn each_pass_of_a_parallel_for_each_has_its_own_variables() {
    let each = |invoke: &str| format!(r#"<forEach parallel="yes"><scope>{invoke}</scope></forEach>"#);
    let events = [
        ("/forEach/scope[instance()=1]/variables/variable[@name='Var2']", "<Message2>one</Message2>"),
        ("/forEach/scope[instance()=2]/variables/variable[@name='Var2']", "<Message2>two</Message2>"),
        ("Var3", "<Message3/>"),
        ("/forEach/scope[instance()=1]/invoke[@name='B']", ""),
        ("Var3", "<Message3/>"),
        ("/forEach/scope[instance()=2]/invoke[@name='B']", ""),
    ];
    let suite = with_invoke(each, &events).out;
    assert!(tracks(&suite)[1].ends_with("'one' send Message3 receiveSend receive='two' send Message3"), "{suite}");
}

#[test]
fn each_pass_of_a_loop_has_made_its_exchanges() {
    let twice = |invoke: &str| format!("<while><sequence>{invoke}{invoke}</sequence></while>");
    let [first, second] =
        ["/while/sequence/invoke[1]", "/while/sequence/invoke[2]"].map(|it| [("Var3", "<Message3/>"), (it, "")]);
    with_invoke(twice, &[first, second, first, second].concat()).is(0, "partnerTrack");
    with_invoke(twice, &[first, second, second].concat()).is(2, "no end before this for the <invoke>");
}

#[test]
fn a_history_that_lacks_a_parallel_branch_or_the_inside_of_a_sub_process_is_refused() {
    let flows = ["s split", "split a", "split b", "a join", "b join", "join sub", "i c"].map(|ends| {
        let (source, target) = ends.split_once(' ').unwrap();
        format!(r#"<sequenceFlow id="{source}-{target}" sourceRef="{source}" targetRef="{target}"/>"#)
    });
    let (outer, inner) = (flows[..6].concat(), &flows[6]);
    let folder = samples(&[]);
    folder.write(
        "m.bpmn",
        format!(
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><startEvent id="s"/>
<parallelGateway id="split"/><task id="a"/><task id="b"/><parallelGateway id="join"/>{outer}
<subProcess id="sub"><startEvent id="i"/><task id="c"/>{inner}</subProcess></process></definitions>"#
        ),
    );
    for (recorded, status, said) in [
        ("s a b sub i c", 0, r#""path""#),
        ("s a sub i c", 2, "lacks what leads to sub-process sub"),
        ("s a b sub", 2, "lacks what is in sub-process sub"),
    ] {
        let rows: String = recorded.split(' ').zip(10..).map(|(id, at)| format!("{at},1,{id},{at},{at}\n")).collect();
        folder.write("acts.csv", format!("ID_,PROC_INST_ID_,ACT_ID_,START_TIME_,END_TIME_\n{rows}"));
        folder.run("log replicate acts.csv --no-variables --model m.bpmn --case 1").is(status, said);
    }
}

#[test]
fn a_value_that_is_the_name_of_its_own_field_is_replaced() {
    let changes = [("password", json!("password"), "password", "")];
    assert_eq!(with_changes(&changes, " --anonymize password")["variables"]["password"], "password-1");
}
