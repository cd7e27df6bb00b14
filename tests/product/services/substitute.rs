use super::samples;
use crate::support::Folder;

const QUERY_1: &str = "substitute rental/broker.bpel --partner CPS";
const QUERY_2: &str = "substitute rental/broker.bpel --partner CPS -r r.bpmnq --unit minutes";

fn folder() -> Folder {
    let folder = samples(&["rental", "payments"]);
    folder.write("r.bpmnq", std::fs::read("repository/logs/payment.bpmnq").unwrap());
    folder
}

#[test]
fn query_2_rejects_the_service_that_ages_off_after_30_minutes() {
    let folder = folder();
    folder
        .run(&format!("{QUERY_1} payments"))
        .is(0, "3 fit")
        .is(0, "authorise: authoriseRequest(card: string, amount: decimal)");
    let ran = folder.run(&format!("{QUERY_2} payments"));
    ran.is(0, "after up to 50m → send capture_reverse").is(0, "cps2.bpel: fits").is(0, "cps3.bpmn: fits");
    ran.is(0, "cps1.bpel: fails: path 2 fails at `send capture_reverse`").is(0, "after 30m");
    folder.edit("payments/cps3.bpmn", "PT2H", "PT49M").run(&format!("{QUERY_2} payments/cps3.bpmn")).is(1, "after 49m");
    folder
        .edit("payments/cps2.bpel", "'OK'", "'NO'")
        .run(&format!("{QUERY_2} payments/cps2.bpel"))
        .is(1, r#"it answers "NO""#);
}

#[test]
fn the_operation_that_fails_is_named() {
    let folder = folder();
    folder.run(&format!("{QUERY_1} rental/cars.bpel")).is(1, "it does not take the operation authorise");
    folder.edit("payments/cps3.wsdl", "xsd:decimal", "xsd:int");
    folder.run(&format!("{QUERY_1} payments/cps3.bpmn")).is(1, "the process sends amount as decimal, and it needs int");
    folder
        .remove("payments/cps3.wsdl")
        .run(&format!("{QUERY_1} payments/cps3.bpmn"))
        .is(1, "unconfirmed: it has no WSDL");
}

#[test]
fn a_store_gives_the_same_and_loads_only_those_with_the_operations() {
    let folder = folder();
    folder.run("index rental payments --store s").is(0, "");
    let [of_files, of_store] =
        ["rental payments", "--store s"].map(|it| folder.run(&format!("{QUERY_2} {it} --format json")).json());
    assert_eq!(of_files["candidates"], of_store["candidates"]);
    assert_eq!([&of_files["summary"]["loaded"], &of_store["summary"]["loaded"]], [5, 3]);
}

#[test]
fn what_is_missing_is_named() {
    let folder = folder();
    folder.run("substitute rental/broker.bpel --partner Bank payments").is(2, "no partner Bank, but CIS, CMS, CPS");
    folder.run(&format!("{QUERY_1} payments -r r.bpmnq")).is(2, "--unit minutes");
    folder
        .remove("rental/payments.wsdl")
        .run(&format!("{QUERY_1} payments"))
        .is(2, "payments.wsdl: there is no such file");
}

#[test]
fn no_candidate_fits_by_what_a_path_leaves_out() {
    let folder = folder();
    let require = |conclusion: &str| {
        let rule = format!("rule r {{ when \"ic.CPS.capture\" at ?t then \"ir.CPS.capture\"{conclusion} }}");
        folder.write("r.bpmnq", rule).run(&format!("{QUERY_2} payments/cps3.bpmn"))
    };
    for beyond in [
        " after ?t + 10m",
        " before ?t",
        r#"(status = ?s) after ?t and ?s != "OK""#,
        r#"(status = "OK", code = "NO") after ?t"#,
    ] {
        require(beyond).is(2, "it cannot become a path");
    }
    require(r#" after ?t and "ft.CPS.capture" after ?t"#).is(2, "no step for");
    require(r#"(status = "OK") within 1m after ?t"#).is(0, "1 fit");
    let silent = std::fs::read_to_string(folder.path("payments/cps3.bpmn")).unwrap().replace(": OK", "");
    folder.write("payments/cps3.bpmn", silent);
    require(r#"(status = "NO") after ?t"#).is(1, "does not show what it answers");
}

#[test]
fn no_candidate_fits_by_a_wait_that_has_no_fixed_length() {
    let (refund, reply) = (r#"<invoke name="Refund""#, r#"<reply partnerLink="client" operation="capture_reverse""#);
    let wait = |time: &str, next: &str| format!("<wait><for>{time}</for></wait>{next}");
    for (time, said) in [("'P1M'", "fails"), ("$later", "unconfirmed")] {
        let slow_process = folder();
        slow_process.edit("rental/broker.bpel", refund, &wait(time, refund));
        slow_process.run(&format!("{QUERY_1} payments/cps1.bpel")).is(1, &format!("cps1.bpel: {said}"));
        let slow_service = folder();
        slow_service
            .edit("payments/cps2.bpel", reply, &wait(time, reply))
            .run(&format!("{QUERY_1} payments/cps2.bpel"))
            .is(0, "1 fit");
        slow_service.run(&format!("{QUERY_2} payments/cps2.bpel")).is(1, &format!("cps2.bpel: {said}"));
    }
}

#[test]
fn no_candidate_fits_by_what_is_overwritten_or_left_out() {
    let copy = r#"<to variable="reversed" part="status"/></copy>"#;
    for (more, said) in [
        (format!("<copy><from>'NO'</from>{copy}"), r#"it answers "NO""#),
        ("<x:skipCondition xmlns:x='urn:x'/>".to_owned(), "unconfirmed: it has more runs"),
    ] {
        let folder = folder();
        folder.edit("payments/cps2.bpel", copy, &format!("{copy}{more}"));
        folder.run(&format!("{QUERY_2} payments/cps2.bpel")).is(1, said);
    }
}

#[test]
fn an_import_may_be_a_file_url_or_have_backslashes() {
    for is_url in [true, false] {
        let folder = folder();
        let url = url::Url::from_file_path(folder.path("rental/payments.wsdl")).unwrap();
        let location = if is_url { url.as_str() } else { r"..\rental\payments.wsdl" };
        folder.edit("payments/cps2.bpel", "../rental/payments.wsdl", location);
        folder.run(&format!("{QUERY_1} payments/cps2.bpel")).is(0, "1 fit");
    }
}

#[test]
fn the_alarm_of_an_event_handler_is_a_delay() {
    let (folder, refund) = (folder(), REFUND);
    let handler = format!("<eventHandlers><onAlarm><for>'PT2H'</for><scope>{refund}</scope></onAlarm></eventHandlers>");
    folder.edit("rental/broker.bpel", refund, &format!(r#"<scope>{handler}<empty name="Work"/></scope>"#));
    folder.run(&format!("{QUERY_1} payments/cps1.bpel")).is(1, "after up to 2h → send capture_reverse");
}

const REFUND: &str = r#"<invoke name="Refund" partnerLink="CPS" operation="capture_reverse" inputVariable="refund" outputVariable="reversed"/>"#;
const REVERSED: &str = r#"<reply partnerLink="client" operation="capture_reverse""#;

#[test]
fn an_alarm_that_breaks_a_request_off_is_its_deadline() {
    for (reaction, said) in
        [(r#"<throw faultName="r:late"/>"#, "bpel: fails"), ("<exit/>", "bpel: fails"), ("<empty/>", "1 fit")]
    {
        let (folder, alarm) = (folder(), format!("<onAlarm><for>'PT5M'</for><scope>{reaction}</scope></onAlarm>"));
        folder.edit(
            "rental/broker.bpel",
            REFUND,
            &format!("<scope><eventHandlers>{alarm}</eventHandlers>{REFUND}</scope>"),
        );
        folder.run(&format!("{QUERY_1} payments/cps2.bpel")).is(0, "1 fit");
        folder.edit("payments/cps2.bpel", REVERSED, &format!("<wait><for>'PT6M'</for></wait>{REVERSED}"));
        folder.run(&format!("{QUERY_1} payments/cps2.bpel")).is((said != "1 fit").into(), said);
        folder.edit("rental/broker.bpel", "'PT5M'", "$limit");
        folder
            .run(&format!("{QUERY_1} payments/cps2.bpel"))
            .is((said != "1 fit").into(), &said.replace("fails", "unconfirmed"));
    }
}

#[test]
fn a_requirement_is_tried_wherever_the_process_comes_to_it() {
    let (folder, reply) = (folder(), REPLY);
    let again = format!(
        r#"{reply}<receive partnerLink="client" operation="capture_reverse"/><wait><for>'PT1H'</for></wait>{reply}"#
    );
    folder.edit("payments/cps2.bpel", reply, &again);
    folder.write("r.bpmnq", r#"rule r { "ic.CPS.capture_reverse" leads-to "ir.CPS.capture_reverse" within 5m }"#);
    folder.run(&format!("{QUERY_2} payments/cps2.bpel")).is(0, "1 fit");
    folder.edit("rental/broker.bpel", REFUND, &REFUND.repeat(2));
    folder.run(&format!("{QUERY_2} payments/cps2.bpel")).is(1, "does not send that in time");
}

#[test]
fn a_requirement_that_asks_nothing_of_the_partner_or_skips_a_call_is_refused() {
    for (statement, said) in [
        (r#"when "ic.CPS.capture_reverse" at ?t then "re.UIS.cancel" within 5m after ?t"#, "no step for"),
        (r#""ic.CPS.authorise" leads-to "ir.CPS.capture" within 5m"#, "but not its call"),
        (r#""ic.CPS.capture" leads-to "rc.CPS.captured" within 5m"#, "never receives captured"),
    ] {
        folder().write("r.bpmnq", format!("rule r {{ {statement} }}")).run(&format!("{QUERY_2} payments")).is(2, said);
    }
}

#[test]
fn a_candidate_is_unconfirmed_by_a_time_out_or_a_number_of_waits_that_is_not_fixed() {
    let folder = folder();
    folder.edit("payments/cps3.bpmn", "PT2H", "${window}");
    folder.run(&format!("{QUERY_2} payments/cps3.bpmn")).is(1, "cps3.bpmn: unconfirmed");
    let each = "<startCounterValue>1</startCounterValue><finalCounterValue>9</finalCounterValue>";
    let waits = format!("<forEach>{each}<scope><wait><for>'PT1M'</for></wait></scope></forEach>{REVERSED}");
    folder.edit("payments/cps2.bpel", REVERSED, &waits);
    folder.run(&format!("{QUERY_2} payments/cps2.bpel")).is(1, "cps2.bpel: unconfirmed");
}

#[test]
fn a_candidate_takes_as_long_as_the_process_that_it_calls() {
    let folder = folder();
    let call = r#"<callActivity id="call" calledElement="clearing"/><sequenceFlow id="on" sourceRef="call" targetRef="reversed"/>"#;
    folder.edit("payments/cps3.bpmn", r#"targetRef="reversed"/>"#, &format!(r#"targetRef="call"/>{call}"#));
    let check = || folder.run(&format!("{QUERY_2} payments/cps3.bpmn"));
    check().is(1, "calls a process that is not in its file");
    let clearing = r#"</process><process id="clearing"><startEvent id="s"/><sequenceFlow id="f" sourceRef="s" targetRef="t"/>
<intermediateCatchEvent id="t"><timerEventDefinition><timeDuration>PT1M</timeDuration></timerEventDefinition></intermediateCatchEvent></process>"#;
    folder.edit("payments/cps3.bpmn", "</process>", clearing);
    check().is(0, "1 fit");
    folder.edit("payments/cps3.bpmn", "PT1M", "P1D");
    check().is(1, "does not send that in time");
}

const REPLY: &str = r#"<reply partnerLink="client" operation="capture_reverse" variable="reversed"/>"#;

fn wait(minutes: u32) -> String {
    format!("<wait><for>'PT{minutes}M'</for></wait>")
}

/// The service takes a second refund, and `minutes` for each.
fn slow_down(folder: &Folder, minutes: u32) {
    let wait = wait(minutes);
    let again = format!(r#"<receive partnerLink="client" operation="capture_reverse"/>{wait}{REPLY}"#);
    folder.edit("payments/cps2.bpel", REPLY, &format!("{wait}{REPLY}{again}"));
}

/// What is said of a service that takes `minutes` for each refund, if the broker has 30 for its `work`.
fn under_alarm(work: &str, minutes: u32) -> String {
    let folder = folder();
    let alarm = r#"<onAlarm><for>'PT30M'</for><scope><throw faultName="r:late"/></scope></onAlarm>"#;
    let scope = format!("<scope><eventHandlers>{alarm}</eventHandlers><sequence>{work}</sequence></scope>");
    folder.edit("rental/broker.bpel", REFUND, &scope);
    slow_down(&folder, minutes);
    folder.run(&format!("{QUERY_1} payments/cps2.bpel")).out
}

#[test]
fn the_answers_and_waits_in_a_scope_share_the_time_of_its_alarm() {
    let (twice, pause) = (REFUND.repeat(2), wait(20));
    for (work, minutes, said) in [
        (twice.clone(), 14, "bpel: fits"),
        (twice.clone(), 16, "within 30m together with the answer before`: it does not send that in time"),
        (format!("{pause}{REFUND}"), 9, "bpel: fits"),
        (format!("{pause}{REFUND}"), 11, "bpel: fails"),
        (format!("{REFUND}{pause}"), 11, "bpel: fails"),
        (format!("{REFUND}{pause}{pause}"), 11, "bpel: fits"),
        (format!("{}{REFUND}", pause.replace("'PT20M'", "$pause")), 1, "bpel: unconfirmed"),
        (format!("<flow>{twice}</flow>"), 14, "bpel: fits"),
        (format!("<flow>{twice}</flow>"), 16, "bpel: unconfirmed"),
        (format!("<flow>{twice}</flow>"), 31, "bpel: fails"),
        (format!("<while><condition>$more</condition>{REFUND}</while>"), 0, "bpel: fits"),
        (format!("<while><condition>$more</condition>{REFUND}</while>"), 14, "bpel: unconfirmed"),
        (format!("<while><condition>$more</condition>{REFUND}</while>"), 16, "bpel: fails"),
    ] {
        let report = under_alarm(&work, minutes);
        assert!(report.contains(said), "{work}, {minutes}: {report}");
    }
}

#[test]
fn an_alarm_starts_anew_with_its_scope_and_may_be_zero() {
    for (length, said) in [("PT30M", "bpel: fits"), ("PT0S", "bpel: fails")] {
        let folder = folder();
        let alarm = format!("<onAlarm><for>'{length}'</for><scope><exit/></scope></onAlarm>");
        let scope = format!("<scope><eventHandlers>{alarm}</eventHandlers>{REFUND}</scope>");
        folder.edit("rental/broker.bpel", REFUND, &format!("<while><condition>$more</condition>{scope}</while>"));
        slow_down(&folder, 20);
        folder.run(&format!("{QUERY_1} payments/cps2.bpel")).is((length == "PT0S").into(), said);
    }
}
