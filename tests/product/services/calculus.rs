use super::samples;

const RENTAL: &str = "rc.UIS.rent request.card=c1 payment.card=c1 charge.card=c1 refund.card=c1 as.Prepare
    ic.CMS.authenticate ic.CIS.findAvailable ir.CIS.findAvailable ir.CMS.authenticate known.known=true
    ic.CPS.authorise ir.CPS.authorise ic.CPS.capture ir.CPS.capture as.ChooseTheCar ic.CIS.book re.UIS.rent rc.CSS.depart";

fn log(events: &str) -> String {
    let row = |(at, event): (usize, &str)| {
        let (name, value) = event.split_once('=').unwrap_or((event, ""));
        format!("1,{name},2027-01-01T10:{at:02}:00Z,{value}\n")
    };
    format!("case,activity,time,value\n{}", events.split_whitespace().enumerate().map(row).collect::<String>())
}

#[test]
fn the_derived_properties_pass_a_true_log_and_fail_a_false_one() {
    let folder = samples(&["rental"]);
    folder.run("export rental/broker.bpel -o broker.bpmnq").is(0, "");
    let check = |events: &str| folder.write("log.csv", log(events)).run("log check log.csv -r broker.bpmnq");
    check(RENTAL).is(0, "");
    let at_once = regex::Regex::new(r"10:\d\d").unwrap();
    let at_once = |events: &str| at_once.replace_all(&log(events), "10:00").into_owned();
    let overwritten = RENTAL.replace("as.Prepare", "as.Prepare refund.card=c2");
    folder.write("log.csv", at_once(&overwritten)).run("log check log.csv -r broker.bpmnq").is(0, "");
    for (old, new, rule) in [
        ("ir.CPS.capture ", "", "answered-Capture"),
        ("ic.CPS.authorise ir.CPS.authorise", "", "before-Capture"),
        ("charge.card=c1", "charge.card=c2", "copy-Prepare"),
        ("payment.card=c1", "payment.card=c1 payment.card=c2", "copy-Prepare"),
        ("refund.card=c1 as.Prepare", "refund.card=c2 as.Prepare refund.card=c1", "copy-Prepare"),
        ("re.UIS.rent", "", "answered-Confirm"),
    ] {
        let ran = check(&RENTAL.replace(old, new));
        assert!(
            ran.is(1, "").out.lines().any(|line| line.contains(rule) && line.contains("error")),
            "{rule}: {}",
            ran.out
        );
    }
    let later_case = log(RENTAL).replace("\n1,", "\n2,").replace("T10", "T11");
    folder.write("log.csv", log(&RENTAL.replace("charge.card=c1", "charge.card=c2")) + &later_case);
    folder.run("log check log.csv -r broker.bpmnq").is(1, "charge.card gets the value");
}

#[test]
fn conditions_and_alarms_become_properties() {
    let folder = samples(&["rental"]);
    folder.edit("rental/broker.bpel", "</flow>", r#"</flow><assign name="Decide"/>"#);
    folder
        .run("export rental/broker.bpel --to ec")
        .is(0, r#"last "known.known"(value = ?value) before ?t and ?value != "true""#);
    folder.edit("rental/cars.bpel", r#"<empty name="Release"/>"#, r#"<assign name="Release"/>"#);
    folder.run("export rental/cars.bpel --to ec").is(0, r#"and not "rc.CBS.book" until ?t + 10m"#);
}

#[test]
fn a_copy_that_its_assign_undoes_is_no_property() {
    let copy = |from: &str, to: &str| format!(r#"<copy>{from}<to variable="{to}"/></copy>"#);
    let from = |variable: &str| format!(r#"<from variable="{variable}"/>"#);
    let copies = [copy("<from>'new'</from>", "a"), copy(&from("a"), "w"), copy(&from("b"), "x"), copy(&from("c"), "x")];
    let process = format!(
        r#"<process name="P" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable"><assign name="S">{}</assign></process>"#,
        copies.concat()
    );
    let rules = samples(&[]).write("p.bpel", process).run("export p.bpel --to ec").out;
    assert!(rules.contains("x gets the value of c") && rules.matches("gets the value").count() == 1, "{rules}");
}
