use super::{process, samples};
use crate::support::{Folder, verdict};
use bpmnq::Verdict::{Holds, Violated};

fn task(name: &str) -> String {
    format!(r#"<empty name="{name}"/>"#)
}

fn sequence(parts: &[&str]) -> String {
    format!("<sequence>\n{}</sequence>", parts.join("\n"))
}

const START: &str = r#"<receive partnerLink="a" operation="start" createInstance="yes"/>"#;

#[test]
fn the_car_rental_is_sound_and_selectors_name_partners_and_operations() {
    let folder = samples(&["rental"]);
    folder.run("check rental -e sound").is(0, "3 hold");
    let check = |statement| folder.bpmnq(&["check", "rental/broker.bpel", "-e", statement]);
    check(r#"task with partner = "CMS" precedes task with operation = "capture""#).is(0, "1 hold");
    check(r#"task with operation = "capture" leads-to task with partner = "CSS""#).is(1, "rental/broker.bpel:");
    folder.bpmnq(&["query", r#""Capture" -> ?next"#, "rental"]).is(0, "ChooseTheCar");
    folder.run("render rental/broker.bpel").is(0, "ConfirmCancellation");
}

#[test]
fn a_store_keeps_the_wsdl_too() {
    let folder = samples(&["rental"]);
    let statement = r#"never "Decline""#;
    let of_files = folder.bpmnq(&["check", "rental", "-e", statement]);
    folder.run("index rental --store s").is(0, "");
    std::fs::remove_dir_all(folder.path("rental")).unwrap();
    assert_eq!(folder.bpmnq(&["check", "--store", "s", "-e", statement]).out, of_files.is(1, "Decline").out);
}

#[test]
fn services_that_wait_for_each_other_deadlock() {
    let (folder, exchange) = (Folder::new(), |tag, link, operation| {
        format!(r#"<{tag} partnerLink="{link}" portType="x:{operation}" operation="{operation}"/>"#)
    });
    let (order, pay) = (exchange("invoke", "b", "order"), exchange("invoke", "b", "pay"));
    let shop = |first: &str, second: &str| {
        let start = exchange("receive", "a", "order").replace("/>", r#" createInstance="yes"/>"#);
        process("shop", &sequence(&[&start, first, second]))
    };
    let (paid, ship) = (exchange("receive", "a", "pay"), exchange("invoke", "a", "ship"));
    folder.write("buyer.bpel", process("buyer", &sequence(&[START, &order, &exchange("receive", "b", "ship"), &pay])));
    folder.write("shop.bpel", shop(&ship, &paid)).run("check . -e sound").is(0, "2 hold");
    folder.write("shop.bpel", shop(&paid, &ship)).run("check . -e sound").is(1, "buyer.bpel:5:1");
}

#[test]
fn services_that_start_each_other_still_run() {
    let echo = |own: &str, other: &str| {
        let start = format!(r#"<receive partnerLink="a" portType="x:{own}" operation="{own}" createInstance="yes"/>"#);
        let invoke = format!(r#"<invoke partnerLink="b" portType="x:{other}" operation="{other}"/>"#);
        process(own, &sequence(&[&start, &invoke, &task(&format!("{own}Done"))]))
    };
    let folder = Folder::new();
    folder.write("ping.bpel", echo("ping", "pong")).write("pong.bpel", echo("pong", "ping"));
    folder.run("check . -e sound").is(0, "2 hold");
    folder.bpmnq(&["check", ".", "-e", r#"never "pingDone""#]).is(1, "2 violated");
}

#[test]
fn an_invoke_that_nobody_answers_is_found() {
    let folder = samples(&["rental"]);
    let reply = r#"<reply partnerLink="CBS" operation="authenticate" variable="known"/>"#;
    folder.edit("rental/customers.bpel", reply, &format!("<if><condition>$x</condition>{reply}</if>"));
    folder.run("check rental -e sound").is(1, "Authenticate");
}

#[test]
fn compensation_goes_backwards_and_only_over_what_is_done() {
    let scope = |name| {
        format!(
            "<scope><compensationHandler>{}</compensationHandler>{}</scope>",
            task(&format!("undo{name}")),
            task(name)
        )
    };
    let fail = r#"<if><condition>$c</condition><throw name="fail" faultName="x:f"/></if>"#;
    let model =
        process("p", &sequence(&[START, &scope("A"), &scope("B"), fail, &scope("C"), &fail.replace("fail", "late")]));
    for (statement, expected) in [
        (r#""undoB" precedes "undoA""#, Holds),
        (r#""undoA" precedes "undoB""#, Violated),
        (r#""fail" leads-to "undoA""#, Holds),
        (r#""C" precedes "undoC""#, Holds),
    ] {
        assert_eq!(verdict(&model, statement), expected, "{statement}");
    }
}

#[test]
fn an_event_handler_runs_beside_its_scope() {
    let handlers = format!(
        r#"<eventHandlers><onEvent partnerLink="b" operation="ask"><scope>{}</scope></onEvent></eventHandlers>"#,
        task("tell")
    );
    let scope = format!("<scope>{handlers}{}</scope>", task("work"));
    let model = process("p", &sequence(&[START, &task("open"), &scope, &task("close")]));
    assert_eq!(verdict(&model, r#""open" precedes "tell""#), Holds);
    assert_eq!(verdict(&model, r#""work" precedes "tell""#), Violated);
    assert_eq!(verdict(&model, r#""tell" leads-to "close""#), Holds);
}

#[test]
fn the_older_versions_are_read() {
    let switch =
        format!(r#"<switch><case condition="c">{}</case><otherwise><terminate/></otherwise></switch>"#, task("yes"));
    let model = process("p", &sequence(&[START, &switch, &task("end")]));
    for year in ["2003", "2004"] {
        let old = format!("http://schemas.xmlsoap.org/ws/{year}/03/business-process/");
        let model = model.replace("http://docs.oasis-open.org/wsbpel/2.0/process/executable", &old);
        assert_eq!(verdict(&model, r#""yes" precedes "end""#), Holds);
        assert_eq!(verdict(&model, r#"always "end""#), Violated);
    }
}

#[test]
fn faults_in_a_file_are_named_with_their_place() {
    let folder = samples(&["rental"]);
    let flow =
        r#"<flow><links><link name="l"/></links><empty><sources><source linkName="l"/></sources></empty></flow>"#;
    folder.write("p.bpel", process("p", flow)).run("check p.bpel -e sound").is(2, "p.bpel:2:14");
    let many = format!("<variables>{}</variables><empty/>", "<variable/>".repeat(5_001));
    folder.write("p.bpel", process("p", &many)).run("check p.bpel -e sound").is(2, "the limit of 5000");
    let prefixes: String = (0..4_096).map(|at| format!(r#" xmlns:p{at}="urn:x""#)).collect();
    folder
        .write("p.bpel", process("p", &format!("<empty{prefixes}/>")))
        .run("check p.bpel -e sound")
        .is(2, "4096 prefixes");
    folder.edit("rental/cars.bpel", r#"operation="book""#, r#"operation="reserve""#);
    folder.run("check rental/cars.bpel -e well-formed").is(1, "the port type Cars has no operation reserve");
}

#[test]
fn a_missing_wsdl_is_named_and_hides_no_fault() {
    let folder = samples(&["rental"]);
    let check = || {
        folder.bpmnq(&[
            "check",
            "rental/broker.bpel",
            "-e",
            r#""Capture" leads-to "Book""#,
            "-e",
            r#""cancel" leads-to "Refund""#,
        ])
    };
    check().is(0, "2 hold");
    folder.remove("rental/payments.wsdl");
    check().is(1, "payments.wsdl: there is no such file");
    folder.edit("rental/broker.bpel", "payments.wsdl", "http://localhost/payments.wsdl");
    check().is(1, "nothing is fetched");
}

#[test]
fn an_opaque_condition_of_a_link_can_go_either_way() {
    let linked = |source: &str, target: &str| {
        let a = format!(r#"<empty name="A"><sources><source linkName="l">{source}</source></sources></empty>"#);
        let b = format!(r#"<empty name="B"><targets>{target}<target linkName="l"/></targets></empty>"#);
        process("p", &format!(r#"<flow suppressJoinFailure="yes"><links><link name="l"/></links>{a}{b}</flow>"#))
    };
    assert_eq!(verdict(linked("", ""), r#"always "B""#), Holds);
    for model in [
        linked(r#"<transitionCondition opaque="yes"/>"#, ""),
        linked("", r#"<joinCondition opaque="yes"/>"#),
        linked("", "<joinCondition/>"),
    ] {
        assert_eq!([r#""A" precedes "B""#, r#"always "B""#].map(|it| verdict(&model, it)), [Holds, Violated]);
    }
}

#[test]
fn what_the_translation_leaves_out_confirms_no_rule() {
    let each = "<startCounterValue>1</startCounterValue><finalCounterValue>3</finalCounterValue>";
    let early =
        format!("{each}<completionCondition><branches>1</branches></completionCondition><scope><empty/></scope>");
    for (handler, middle) in [
        ("", r#"<x:exec name="Pay"/>"#),
        ("", r#"<pick><onAlarm><for>1</for><empty/></onAlarm><x:onSignal><empty name="Pay"/></x:onSignal></pick>"#),
        ("", r#"<switch><case condition="c"><empty/></case><x:other><empty name="Pay"/></x:other></switch>"#),
        ("", &format!(r#"<forEach parallel="yes" counterName="i">{early}</forEach>"#)),
        (r#"<compensationHandler><empty name="Pay"/></compensationHandler>"#, ""),
    ] {
        let text = process("p", &[handler, &sequence(&[middle, &task("Approve"), &task("Pay")])].concat());
        assert_eq!(verdict(&text, r#""Approve" precedes "Pay""#), bpmnq::Verdict::Unconfirmed, "{text}");
        assert_eq!(verdict(&text, "well-formed"), if middle.contains("<x:") { Violated } else { Holds }, "{text}");
    }
    let own_source = r#"<extensionActivity><x:copy name="Copy"><x:source>a</x:source></x:copy></extensionActivity>"#;
    assert_eq!(verdict(process("p", &sequence(&[own_source, &task("Pay")])), r#""Copy" precedes "Pay""#), Holds);
}

#[test]
fn a_request_can_fail_whose_wsdl_has_no_location() {
    let request = r#"<invoke partnerLink="a" operation="pay"><fromParts/></invoke>"#;
    let import = r#"<import namespace="urn:bank" importType="http://schemas.xmlsoap.org/wsdl/"/>"#;
    let folder = Folder::new();
    folder.write("p.bpel", process("p", &[import, &sequence(&[&task("Order"), request, &task("Ship")])].concat()));
    folder.bpmnq(&["check", "p.bpel", "-e", r#""Order" leads-to "Ship""#]).is(1, "has no location").is(1, "1 violated");
}

#[test]
fn what_an_engine_adds_to_the_flow_leaves_rules_unconfirmed() {
    for activity in [
        r#"<empty name="A" x:skipCondition="$v"/>"#,
        r#"<empty name="A"><x:skipCondition>$v</x:skipCondition></empty>"#,
        r#"<receive name="A" partnerLink="a" operation="o"><x:for>'PT1H'</x:for></receive>"#,
        r#"<extensionActivity><x:break name="A"/></extensionActivity>"#,
    ] {
        let with =
            |activity: &str| verdict(process("p", &sequence(&[START, activity, &task("B")])), r#""A" precedes "B""#);
        assert_eq!(with(activity), bpmnq::Verdict::Unconfirmed, "{activity}");
        assert_eq!(with(&activity.replace("x:", "x:other")), Holds, "{activity}");
    }
}

fn guarded(attributes: &str, activities: &[&str]) -> String {
    let handlers = format!("<faultHandlers><catchAll>{}</catchAll></faultHandlers>", task("Handle"));
    process("p", &sequence(&[START, &format!("<scope {attributes}>{handlers}{}</scope>", sequence(activities))]))
}

#[test]
fn a_standard_fault_can_end_the_process_past_all_handlers() {
    let (exits, throw) = (r#"exitOnStandardFault="yes""#, r#"<throw faultName="selectionFailure"/>"#);
    for (activity, statement) in
        [(throw, r#"always "Handle""#), (r#"<assign name="A"/>"#, r#"always ("A" | "Handle")"#)]
    {
        assert_eq!(verdict(guarded(exits, &[activity]), statement), Violated, "{activity}");
        assert_eq!(verdict(guarded("", &[activity]), statement), Holds, "{activity}");
    }
    assert_eq!(verdict(guarded(exits, &[&throw.replace("sel", "x:sel")]), r#"always "Handle""#), Holds);
}

#[test]
fn a_condition_and_a_reply_can_end_in_a_fault() {
    let after_paying = |activity| {
        let pay = r#"<invoke name="Pay" partnerLink="b" operation="pay"/>"#;
        verdict(guarded("", &[pay, activity]), r#""Pay" excludes "Handle""#)
    };
    assert_eq!(after_paying("<if><condition>$v</condition><empty/></if>"), Violated);
    assert_eq!(after_paying("<while><condition>$v</condition><empty/></while>"), Violated);
    assert_eq!(after_paying(r#"<reply partnerLink="a" operation="start"/>"#), Violated);
    assert_eq!(after_paying("<if><condition>true()</condition><empty/></if>"), Holds);
}

#[test]
fn a_request_that_no_wsdl_has_can_fail() {
    let request = r#"<invoke partnerLink="a" operation="pay"><fromParts/></invoke>"#;
    let folder = Folder::new();
    folder.write("p.bpel", process("p", &sequence(&[&task("Order"), request, &task("Ship")])));
    let check = || folder.bpmnq(&["check", "p.bpel", "-e", r#""Order" leads-to "Ship""#]);
    check().is(1, "the WSDL that has the operation pay").is(1, "1 violated");
    folder.edit("p.bpel", "<fromParts/>", "");
    check().is(0, "1 hold");
}

#[test]
fn an_engine_can_raise_its_own_fault_though_the_process_throws_that_too() {
    for (fault, status) in [("e:remoteFault", 1), ("r:ours", 0)] {
        let (folder, capture) = (samples(&["rental"]), r#"<invoke name="Capture""#);
        let catch = format!(r#"<catch faultName="{fault}">{}</catch>"#, task("Fallback"));
        let throw = format!(r#"<throw name="Give up" faultName="{fault}"/>"#);
        folder.edit("rental/broker.bpel", "<faultHandlers>", &format!("<faultHandlers>{catch}"));
        folder.edit("rental/broker.bpel", capture, &format!("<if><condition>1</condition>{throw}</if>{capture}"));
        folder.edit("rental/broker.bpel", "xmlns:r=", r#"xmlns:e="urn:engine" xmlns:r="#);
        folder.bpmnq(&["check", "rental/broker.bpel", "-e", r#""Give up" precedes "Fallback""#]).is(status, "");
    }
}

#[test]
fn a_receive_can_end_in_a_fault() {
    let model = guarded("", &[r#"<receive name="Approval" partnerLink="b" operation="o"/>"#, r#"<assign name="A"/>"#]);
    assert_eq!(verdict(&model, r#""Approval" precedes "Handle""#), Violated);
    assert_eq!(verdict(&model, r#""start" precedes "Handle""#), Holds);
}

#[test]
fn a_fault_that_can_leave_a_compensation_handler_for_another_handler_confirms_no_rule() {
    let undo = sequence(&[&task("Undo"), r#"<invoke partnerLink="b" operation="cancel"/>"#, &task("Release")]);
    let work = sequence(&[
        &format!("<scope><compensationHandler>{undo}</compensationHandler>{}</scope>", task("Book")),
        r#"<throw faultName="x:f"/>"#,
    ]);
    let catching = |handler: &str, body: &str| {
        format!("<scope><faultHandlers><catchAll>{handler}</catchAll></faultHandlers>{body}</scope>")
    };
    let undoing = catching("<compensate/>", &work);
    let check = |scope: &str| verdict(process("p", &sequence(&[START, scope])), r#""Undo" leads-to "Release""#);
    assert_eq!(check(&undoing), Holds);
    assert_eq!(check(&catching("<empty/>", &undoing)), bpmnq::Verdict::Unconfirmed);
    assert_eq!(check(&catching(&catching("<empty/>", "<compensate/>"), &work)), bpmnq::Verdict::Unconfirmed);
}

#[test]
fn a_cycle_of_links_and_a_scope_that_is_not_there_are_named() {
    let (source, target) = (
        r#"<empty><sources><source linkName="l"><transitionCondition>$c</transitionCondition></source></sources></empty>"#,
        r#"<empty><targets><target linkName="l"/></targets></empty>"#,
    );
    let folder = Folder::new();
    let check = |contents: &str| folder.write("p.bpel", process("p", contents)).run("check p.bpel -e well-formed");
    let flow = |order: [&str; 2]| format!(r#"<flow><links><link name="l"/></links>{}</flow>"#, sequence(&order));
    check(&flow([source, target])).is(0, "1 hold");
    check(&flow([target, source])).is(2, "the link l closes a cycle");
    let undoing = |name: &str| {
        format!(
            r#"<faultHandlers><catchAll><compensateScope target="{name}"/></catchAll></faultHandlers><scope name="Book"><assign/></scope>"#
        )
    };
    check(&undoing("Book")).is(0, "1 hold");
    check(&undoing("Bok")).is(1, "there is no scope Bok");
}

#[test]
fn attributes_are_read_in_any_order_and_places_are_found_after_long_texts() {
    let (folder, padding) = (Folder::new(), "é".repeat(2_000));
    let many: String = (0..300).map(|at| format!(r#" a{at}="1""#)).collect();
    let throw = format!(r#"<throw{many} faultName="y:f" name=" Fail " xmlns:y="urn:x"/>"#);
    let scope = format!(
        r#"<scope><faultHandlers><catch faultName="x:f">{}</catch></faultHandlers>{throw}</scope>"#,
        task("Caught")
    );
    assert_eq!(verdict(process("p", &scope), r#""Fail" leads-to "Caught""#), Holds);
    let copy = |variable: &str| format!("<copy><from>'{padding}'</from>\n <to variable=\"{variable}\"/></copy>");
    folder.write("p.bpel", process("p", &format!("<assign>{}{}</assign>", copy("v"), copy("w"))));
    folder.run("check p.bpel -e well-formed").is(1, "p.bpel:3:2").is(1, "p.bpel:4:2");
    folder.write("p.bpel", process("p", r#"<empty name="A" name="B"/>"#));
    folder.run("check p.bpel -e sound").is(2, "two attributes `name`");
}

#[test]
fn a_link_may_leave_a_termination_handler() {
    let stop = r#"<assign name="Stop"><sources><source linkName="l"/></sources></assign>"#;
    let after = r#"<assign name="After" suppressJoinFailure="yes"><targets><target linkName="l"/></targets></assign>"#;
    let catches = ["a", "b"].map(|it| format!(r#"<catch faultName="x:{it}">{}</catch>"#, task(it))).concat();
    let failing = r#"<if><condition>$c</condition><throw faultName="x:a"/><elseif><condition>$d</condition><throw faultName="x:b"/></elseif></if>"#;
    let work = format!("<scope><terminationHandler>{stop}</terminationHandler>{}</scope>", task("Work"));
    let scope = format!("<scope><faultHandlers>{catches}</faultHandlers><flow>{work}{failing}</flow></scope>");
    let model = process("p", &format!(r#"<flow><links><link name="l"/></links>{scope}{after}</flow>"#));
    for rule in [r#""Stop" precedes "After""#, r#""Stop" leads-to "After""#, "sound"] {
        assert_eq!(verdict(&model, rule), Holds, "{rule}");
    }
    assert_eq!(verdict(&model, r#"always "After""#), Violated);
}
