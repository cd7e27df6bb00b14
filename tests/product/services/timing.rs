//! `substitute` on small processes, each written as words: `!a` invokes, `?a` receives, `=a` replies, and a number waits.

use crate::support::Folder;

/// `a` and `b` have replies. `u` is an operation of another partner.
fn file(words: &str) -> String {
    let to = |operation: &str| {
        format!(
            r#"partnerLink="{}" portType="x:T" operation="{operation}""#,
            if operation == "u" { "other" } else { "p" }
        )
    };
    let mut ends = Vec::new();
    let mut activity = |word: &str| {
        let (sign, rest) = word.split_at(1);
        let alarm = |minutes: &str| format!("<onAlarm><for>'PT{minutes}M'</for>").replace("'PT$M'", "$later");
        let (start, end) = match (sign, rest.trim_end_matches('(')) {
            ("!", _) => return format!("<invoke {}/>", to(rest)),
            ("?", _) => return format!("<receive {}/>", to(rest)),
            ("=", _) => return format!("<reply {}/>", to(rest)),
            (")", _) => return format!("<empty/></sequence>{}", ends.pop().unwrap()),
            // A scope that is broken off after so many minutes, and then invokes `cancel`.
            ("T", minutes) => {
                let faults = format!(
                    r#"<faultHandlers><catch faultName="x:late"><invoke {}/></catch></faultHandlers>"#,
                    to("cancel")
                );
                let throw = format!(r#"{}<scope><throw faultName="x:late"/></scope></onAlarm>"#, alarm(minutes));
                (format!("<scope>{faults}<eventHandlers>{throw}</eventHandlers>"), "</scope>")
            }
            // A pick between a message and an alarm, with what follows the alarm.
            ("P", both) => {
                let (operation, minutes) = both.split_once('/').unwrap();
                (
                    format!("<pick><onMessage {}><empty/></onMessage>{}", to(operation), alarm(minutes)),
                    "</onAlarm></pick>",
                )
            }
            ("X", _) => ("<if><condition>$c</condition>".to_owned(), "</if>"),
            ("L", _) => ("<while><condition>$more</condition>".to_owned(), "</while>"),
            _ => return format!("<wait><for>'PT{word}M'</for></wait>"),
        };
        ends.push(end);
        start + "<sequence>"
    };
    let body: String = words.split_whitespace().map(&mut activity).collect();
    format!(
        r#"<process name="P" xmlns:x="urn:x" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
<partnerLinks><partnerLink name="p"/><partnerLink name="other"/></partnerLinks><sequence>{body}</sequence></process>"#
    )
}

fn folder_with(process: &str, service: &str) -> Folder {
    let operation = |name: &str| {
        let output = if matches!(name, "a" | "b") { r#"<output message="x:m"/>"# } else { "" };
        format!(r#"<operation name="{name}"><input message="x:m"/>{output}</operation>"#)
    };
    let wsdl = format!(
        r#"<definitions targetNamespace="urn:x" xmlns:x="urn:x" xmlns="http://schemas.xmlsoap.org/wsdl/"><message name="m"/>
<portType name="T">{}</portType></definitions>"#,
        ["a", "b", "c", "d", "e", "u", "cancel", "done"].map(operation).concat()
    );
    let folder = Folder::new();
    folder.write("p.wsdl", &wsdl).write("s.wsdl", &wsdl).write("p.bpel", file(process)).write("s.bpel", file(service));
    folder
}

fn judged(process: &str, service: &str, requirement: Option<&str>) -> String {
    let folder = folder_with(process, service);
    let rules = requirement.map_or("", |it| {
        folder.write("r.bpmnq", format!("rule r {{ {it} }}"));
        " -r r.bpmnq"
    });
    let ran = folder.run(&format!("substitute p.bpel --partner p s.bpel{rules}"));
    ran.out + &ran.err
}

fn assert_all(cases: &[(&str, &str, &str)], requirement: Option<&str>) {
    for (process, service, said) in cases {
        let report = judged(process, service, requirement);
        assert!(report.contains(&format!("s.bpel: {said}")), "{process} with {service}: {report}");
    }
}

#[test]
fn the_time_to_take_a_one_way_message_counts_against_the_next_deadline() {
    let service = "?c 60 ?d ?e !done";
    assert_all(&[("!c !d 49 !e Pdone/10( )", service, "fails"), ("!c !d 51 !e Pdone/10( )", service, "fits")], None);
}

#[test]
fn an_alarm_rings_only_while_its_scope_waits_for_something_else() {
    // It takes `b` for 30 minutes, and `cancel` only once it has given up.
    let expiring = "?a =a Pb/30( ?cancel 999 ?c ) =b";
    let cases = [
        ("T60( !a !b )", expiring, "fits"),
        ("T60( !a 15 !b )", expiring, "fits"),
        ("!a T120( ?u ) !b", expiring, "fails: path 1 fails at `send b`"),
        ("!c 15 T10( ?done )", "?c 20 !done ?cancel", "fits"),
    ];
    assert_all(&cases, None);
    assert!(judged("!c T20( ?u ?u ) !d", "?c", None).contains("send c → after up to 20m → send d"));
}

#[test]
fn a_wait_that_is_computed_or_repeats_leaves_a_service_that_expires_unconfirmed() {
    let expiring = "?a =a Pb/30( 999999 ?c ) =b";
    let cases = [
        ("!a Pu/20( ) !b", expiring, "fits"),
        ("!a Pu/$( ) !b", expiring, "unconfirmed"),
        ("!a L( 10 ) !b", expiring, "unconfirmed"),
        ("T10( !d L( !c ) !a )", "?d L( 3 ?c ) ?a =a ?cancel", "unconfirmed"),
    ];
    assert_all(&cases, None);
}

#[test]
fn the_alarm_of_a_pick_asks_nothing_of_a_service_that_has_answered() {
    let cases = [
        ("!c Pdone/10( !cancel )", "?c Pcancel/2( !done )", "fits"),
        ("!c Pdone/10( !cancel )", "?c Pcancel/12( !done )", "fails"),
        ("!c Pdone/$( !cancel )", "?c X( !done ) Pcancel/5( 60 !done )", "unconfirmed"),
        ("!c Pdone/10( ?done )", "?c 15 !done", "unconfirmed"),
    ];
    assert_all(&cases, None);
}

#[test]
fn a_requirement_counts_what_the_process_does_between_its_events() {
    let requirement = Some(r#""ic.p.c" leads-to "rc.p.done" within 30m"#);
    let cases = [
        ("!c 20 !d ?done", "?c ?d 9 !done", "fits"),
        ("!c 20 !d ?done", "?c Pd/25( !done ) 15 !done", "fails"),
        ("!c !a ?done", "?c ?a 20 =a 9 !done", "fits"),
        ("!c !a ?done", "?c ?a 20 =a 11 !done", "fails"),
    ];
    assert_all(&cases, requirement);
    assert!(judged("!c 31 ?done", "?c !done", requirement).contains("no service can meet it"));
}

#[test]
fn an_alarm_that_may_not_end_its_scope_sets_no_certain_limit() {
    let folder = folder_with("!a T10( ?u ) !b", "?a =a Pb/30( ?cancel 999 ?c ) =b");
    let throw = r#"<throw faultName="x:late"/>"#;
    for (handler, said) in [
        (format!(r#"<scope name="Named">{throw}</scope>"#), "after up to 10m → send b"),
        (format!("<if><condition>$c</condition>{throw}</if>"), "after any time → send b"),
        (
            format!("<scope><faultHandlers><catchAll><empty/></catchAll></faultHandlers>{throw}</scope>"),
            "after any time → send b",
        ),
    ] {
        let process = file("!a T10( ?u ) !b").replace(throw, &handler);
        let report = folder.write("p.bpel", process).run("substitute p.bpel --partner p s.bpel").out;
        assert!(report.contains(said), "{handler}: {report}");
    }
}
