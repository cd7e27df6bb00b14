//! `docs/semantics.md` by example. The reference checker shares its author with the engine, so
//! these verdicts are worked out from the text.

use crate::support::{process, verdict, xml};
use bpmnq::Verdict::{self, *};

/// In `statements`, a single quote stands for a double one.
#[track_caller]
fn assert_verdicts(model: &str, statements: &[(&str, Verdict)]) {
    let model = if model.starts_with('<') { process(model) } else { xml(model) };
    for &(statement, expected) in statements {
        assert_eq!(verdict(&model, &statement.replace('\'', "\"")), expected, "{statement}");
    }
}

#[test]
fn verdicts_are_about_runs_and_not_about_drawn_paths() {
    assert_verdicts(
        "start -> and1 -> Pay -> and2 -> Send -> end; and1 -> Pack -> and2",
        &[
            ("'Pay' precedes 'Send'", Holds),
            ("'Pay' precedes 'Pack'", Violated),
            ("'Pay' ~> 'Pack'", Holds),
            ("'Pay' requires 'Pack'", Holds),
            ("'Pay' leads-to 'Send' directly", Violated),
            ("'Pay' -> 'Send'", Holds),
            ("'Pay' -> 'Pack'", Violated),
            ("'Pay' !-> 'Send'", Violated),
            ("'Send' !-> 'Pay'", Holds),
            ("sound", Holds),
        ],
    );
}

#[test]
fn a_rule_applies_when_its_trigger_is_there() {
    assert_verdicts(
        "start -> Open -> end",
        &[
            ("'Check' precedes 'Open'", Violated),
            ("'Open' precedes 'Check'", NotApplicable),
            ("'Open' leads-to 'Check'", Violated),
            ("'Open' excludes 'Check'", NotApplicable),
            ("'Open' !~> 'Check'", NotApplicable),
            ("always 'Check'", Violated),
            ("never 'Check'", Holds),
            ("'Open' precedes 'Open'", Violated),
            ("'Open' requires 'Open'", Holds),
            ("'Open' excludes 'Open'", Violated),
        ],
    );
}

#[test]
fn a_trigger_that_cannot_occur_is_no_pass() {
    assert_verdicts(
        "start -> Check -> Open1 -> end; Open2 -> end",
        &[
            ("'Check' precedes 'Open2'", Violated),
            ("'Check' precedes 'Open*'", Unconfirmed),
            ("never 'Open2'", Unconfirmed),
            ("no-dead-activities", Violated),
            ("no-deadlock", Holds),
        ],
    );
}

#[test]
fn a_loop_that_can_be_left_is_left() {
    assert_verdicts(
        "start -> Ask -> xor1 -> Work -> xor2 -> Close -> end; xor2 -> xor1",
        &[("'Ask' leads-to 'Close'", Holds), ("'Work' at-most 3", Violated), ("sound", Holds)],
    );
    assert_verdicts(
        "start -> Ask -> xor -> Close -> end; xor -> Work -> Redo -> Work",
        &[("'Ask' leads-to 'Close'", Violated), ("no-livelock", Violated), ("no-deadlock", Holds)],
    );
}

#[test]
fn mismatched_gateways_are_unsound() {
    assert_verdicts("start -> xor -> A -> and -> end; xor -> B -> and", &[("no-deadlock", Violated), ("safe", Holds)]);
    assert_verdicts(
        "start -> and -> A -> xor -> C -> end; and -> B -> xor",
        &[("no-deadlock", Holds), ("safe", Violated), ("'C' at-most 1", Violated), ("'C' at-most 2", Holds)],
    );
}

#[test]
fn an_inclusive_join_waits_for_the_branches_taken_and_a_complex_one_need_not() {
    assert_verdicts(
        "start -> or1 -> A -> or2 -> C -> end; or1 -> B -> or2",
        &[("sound", Holds), ("'C' !~> 'A'", Holds), ("'A' precedes 'C'", Violated), ("'A' excludes 'B'", Violated)],
    );
    assert_verdicts("start -> or1 -> A -> or2 -> end; or1 /> B -> or2", &[("'A' excludes 'B'", Holds)]);
    assert_verdicts(
        "start -> and -> A -> complex -> C -> end; and -> B -> complex",
        &[("sound", Holds), ("'C' ~> 'A'", Holds), ("'C' at-most 1", Holds)],
    );
}

#[test]
fn conditional_flows_go_any_way_and_the_default_goes_last() {
    assert_verdicts(
        "start -> A -> Sure; A ?> Maybe; A /> Otherwise",
        &[("always 'Sure'", Holds), ("'Maybe' excludes 'Otherwise'", Holds), ("always 'Maybe' | 'Otherwise'", Holds)],
    );
}

#[test]
fn quantities_count_tokens() {
    assert_verdicts("start -> A[gives=2] -> B -> C[takes=2]", &[("'B' at-most 1", Violated), ("'C' at-most 1", Holds)]);
    assert_verdicts("start -> A[takes=2] -> end", &[("no-deadlock", Violated)]);
}

#[test]
fn an_empty_list_of_approvers_approves_nothing() {
    assert_verdicts("start -> Approve[each] -> Pay", &[("'Approve' precedes 'Pay'", Violated)]);
    assert_verdicts("start -> Approve[loop] -> Pay", &[("'Approve' precedes 'Pay'", Holds)]);
    for (marker, expected) in [
        (r#"<multiInstanceLoopCharacteristics xmlns:c="urn:c" c:collection="list"/>"#, Violated),
        (
            r#"<multiInstanceLoopCharacteristics><extensionElements>
               <z:loopCharacteristics xmlns:z="urn:z" inputCollection="=list"/></extensionElements>
               </multiInstanceLoopCharacteristics>"#,
            Violated,
        ),
        (
            "<multiInstanceLoopCharacteristics><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>",
            Holds,
        ),
        (r#"<standardLoopCharacteristics testBefore="true"/>"#, Violated),
    ] {
        assert_verdicts(&format!(r#"<task id="a" name="Approve">{marker}</task>"#), &[("always 'Approve'", expected)]);
    }
}

#[test]
fn an_interrupted_activity_has_not_occurred() {
    assert_verdicts(
        "start -> Check -> Open; late[on=Check duration] -> Open",
        &[("'Check' precedes 'Open'", Violated), ("'Check' excludes 'late'", Holds)],
    );
    assert_verdicts(
        "start -> Check -> Open; once[on=Check duration keeps] -> Remind; often[on=Check cycle keeps] -> Nag",
        &[("always 'Check'", Holds), ("'Remind' at-most 1", Holds), ("'Nag' at-most 9", Violated), ("sound", Holds)],
    );
}

#[test]
fn a_sub_process_occurs_after_its_contents_and_terminate_ends_only_its_scope() {
    assert_verdicts(
        "start -> sub -> After\nsub: start2 -> and -> A -> end2[terminate]; and -> B",
        &[
            ("'A' precedes 'sub'", Holds),
            ("always 'After'", Holds),
            ("always 'B'", Violated),
            ("'After' !~> 'B'", Holds),
        ],
    );
}

#[test]
fn an_error_goes_to_the_nearest_handler_with_its_code() {
    assert_verdicts(
        "start -> sub -> Done; same[on=sub error=1] -> Same; any[on=sub error] -> Any; other[on=sub error=2] -> Other
         sub: start2 -> xor -> end2; xor -> Fail -> end3[error=1]",
        &[("'end3' leads-to 'Same'", Holds), ("'Fail' precedes 'Same'", Holds), ("'Fail' precedes 'Other'", Violated)],
    );
    assert_verdicts(
        "start -> and -> sub -> Done; and -> Beside\nsub: start2 -> end2[error=1]",
        &[("never 'Done'", Unconfirmed), ("always 'Beside'", Violated), ("no-deadlock", Holds)],
    );
}

#[test]
fn an_event_sub_process_runs_beside_its_parent_or_in_place_of_it() {
    let model = |options: &str| format!("start -> A -> B; handler\nhandler: start2[{options}] -> Handle");
    assert_verdicts(&model("message"), &[("always 'B'", Violated), ("'Handle' !~> 'B'", Holds)]);
    assert_verdicts(&model("message keeps"), &[("always 'B'", Holds), ("'Handle' ~> 'B'", Holds)]);
}

#[test]
fn only_receivers_wait_for_a_message() {
    let model = |receiver: &str| format!("start -> Ask -> end\nbank: start2 -> {receiver} -> Pay; Ask => {receiver}");
    assert_verdicts(&model("receive"), &[("'Ask' precedes 'Pay'", Holds), ("'Ask' leads-to 'Pay'", Holds)]);
    assert_verdicts(&model("Listen"), &[("'Ask' precedes 'Pay'", Violated)]);
    assert_verdicts(&format!("{}; main => receive", model("receive")), &[("'Ask' precedes 'Pay'", Violated)]);
}

#[test]
fn a_signal_reaches_only_those_that_listen() {
    let thrower = "start -> A -> throw[signal=1]\nother:";
    assert_verdicts(&format!("{thrower} start2[signal=1] -> B"), &[("'A' precedes 'B'", Holds), ("always 'B'", Holds)]);
    assert_verdicts(&format!("{thrower} start2 -> catch[signal=1] -> B"), &[("no-deadlock", Violated)]);
    assert_verdicts(&format!("{thrower} start2 -> catch[signal=2] -> B"), &[("no-deadlock", Holds)]);
}

#[test]
fn compensation_undoes_what_has_occurred_and_is_waited_for() {
    assert_verdicts(
        "start -> xor -> Book -> throw[compensate] -> After; xor -> throw; event[on=Book compensate]; Undo[handles=event]",
        &[("'Book' precedes 'Undo'", Holds), ("'Book' leads-to 'Undo'", Holds), ("'After' !~> 'Undo'", Holds)],
    );
    assert_verdicts(
        "start -> transaction -> Done; cancelled[on=transaction cancel] -> Sorry
         transaction: start2 -> Book -> xor -> end2; xor -> end3[cancel]; event[on=Book compensate]; Undo[handles=event]",
        &[("'Undo' precedes 'Sorry'", Holds), ("'Undo' excludes 'Done'", Holds)],
    );
}

#[test]
fn compensation_reaches_into_a_completed_event_sub_process() {
    assert_verdicts(
        "start -> Work -> throw[compensate] -> end; handler
         handler: start2[duration keeps] -> Charge -> end2; event[on=Charge compensate]; Refund[handles=event]",
        &[("never 'Refund'", Violated), ("'Charge' precedes 'Refund'", Holds), ("'Work' precedes 'Refund'", Holds)],
    );
}

#[test]
fn ad_hoc_activities_start_any_number_of_times() {
    assert_verdicts(
        "start -> adhoc -> end\nadhoc: A -> B; C",
        &[
            ("always 'C'", Violated),
            ("'C' at-most 2", Violated),
            ("'A' leads-to 'B' without 'A'", Holds),
            ("sound", Holds),
        ],
    );
}

#[test]
fn a_called_process_runs_inside_its_caller_only() {
    assert_verdicts(
        "start -> Before -> call -> Open\ncall: start2 -> Check",
        &[("'Check' precedes 'Open'", Holds), ("'Before' precedes 'Check'", Holds)],
    );
}

#[test]
fn endless_tokens_still_get_a_verdict() {
    assert_verdicts(
        "start -> xor1 -> Order -> and -> xor2 -> end; xor2 -> xor1; and -> Pack -> Ship",
        &[
            ("'Order' leads-to 'Ship'", Holds),
            ("'Pack' precedes 'Ship'", Holds),
            ("safe", Violated),
            ("no-livelock", Holds),
        ],
    );
}

#[test]
fn a_loose_flow_leaves_a_rule_unconfirmed_but_not_soundness() {
    assert_verdicts(
        r#"<startEvent id="s"/><task id="a" name="Check"/><task id="b" name="Open"/>
           <sequenceFlow id="f" sourceRef="s" targetRef="a"/><sequenceFlow id="g" sourceRef="a" targetRef="b"/>
           <sequenceFlow id="h" targetRef="b"/>"#,
        &[
            ("'Check' precedes 'Open'", Unconfirmed),
            ("'Open' precedes 'Check'", Violated),
            ("sound", Holds),
            ("well-formed", Violated),
        ],
    );
}

#[test]
fn a_link_continues_at_its_catch() {
    assert_verdicts(
        "start -> A -> throw[link=1]; catch[link=1] -> B",
        &[("'A' leads-to 'B'", Holds), ("well-formed", Holds)],
    );
    assert_verdicts("start -> A -> throw[link=1]", &[("always 'A'", Unconfirmed), ("well-formed", Violated)]);
}

#[test]
fn a_node_that_several_lanes_list_has_the_roles_of_all() {
    let lane = |name: &str, nodes: &str| {
        let nodes: String = nodes.chars().map(|node| format!("<flowNodeRef>{node}</flowNodeRef>")).collect();
        format!(r#"<laneSet><lane id="{name}" name="{name}">{nodes}</lane></laneSet>"#)
    };
    let tasks = r#"<task id="A" name="A"/><task id="B" name="B"/>"#;
    for lanes in [lane("Clerk", "A") + &lane("Boss", "AB"), lane("Boss", "AB") + &lane("Clerk", "A")] {
        let verdict = |statement| crate::support::verdict(crate::support::process(&(lanes.clone() + tasks)), statement);
        assert_eq!(
            [r#""A" separate-from "B""#, r#"never "A" in lane "Boss""#].map(verdict),
            [bpmnq::Verdict::Violated; 2]
        );
        assert_eq!(
            [r#""A" performed-by "Boss""#, r#""A" performed-by "Clerk""#].map(verdict),
            [bpmnq::Verdict::Holds; 2]
        );
    }
}

#[test]
fn a_signal_reaches_all_that_listen_whatever_else_the_throw_does() {
    assert_verdicts(
        "start -> A -> end[signal=1]; handler\nhandler: start2[signal=1] -> H",
        &[("'A' excludes 'H'", Violated), ("'A' leads-to 'H'", Holds)],
    );
    let (stop, notify) = ("stop[on=Work signal=1] -> Stop", "tell[on=Work signal=1 keeps] -> Notify");
    for (first, second) in [(stop, notify), (notify, stop)] {
        let model = format!("start -> and -> Work; and -> throw[signal=1]; {first}; {second}");
        assert_verdicts(&model, &[("'Stop' requires 'Notify'", Holds), ("'Notify' requires 'Stop'", Holds)]);
    }
}

/// The end event `end2` gets `more` definitions.
fn with_results(sketch: &str, more: &str) -> String {
    let whole = xml(sketch);
    let end = whole.find(r#"<endEvent id="end2""#).unwrap();
    let closing = end + whole[end..].find("</endEvent>").unwrap();
    [&whole[..closing], more, &whole[closing..]].concat()
}

#[test]
fn a_signal_comes_before_the_other_results_of_its_event() {
    let signal = |number: u8| format!(r#"<signalEventDefinition signalRef="signal{number}"/>"#);
    let listening = "start -> sub; stop[on=sub error=1] -> Stop; tell[on=sub signal=1 keeps] -> Notify";
    let failing = with_results(&format!("{listening}\nsub: start2 -> A -> end2[error=1]"), &signal(1));
    assert_eq!(verdict(&failing, r#""A" leads-to "Notify""#), Holds);
    let ending =
        with_results("start -> A -> end2[terminate]; handler\nhandler: start2[signal=1 keeps] -> H", &signal(1));
    assert_eq!(verdict(&ending, r#""A" leads-to "H""#), Violated);
    for (first, second) in [(1, 2), (2, 1)] {
        let listening = "stop[on=Work signal=1] -> Stop; tell[on=Work signal=2 keeps] -> Notify";
        let both =
            with_results(&format!("start -> and -> Work; and -> end2[signal={first}]; {listening}"), &signal(second));
        assert_eq!(verdict(&both, r#""Stop" requires "Notify""#), Holds);
    }
}

#[test]
fn an_event_gives_all_its_results() {
    let model = |more: &str| {
        let sketch = "start -> sub -> After; one[on=sub escalation=1 keeps] -> H1; two[on=sub escalation=2 keeps] -> H2
            sub: start2 -> and -> A -> end2[escalation=1]; and -> B";
        with_results(sketch, more)
    };
    let terminating = model("<terminateEventDefinition/>");
    assert_eq!(verdict(&terminating, r#""A" requires "B""#), Violated);
    assert_eq!(verdict(&terminating, r#""A" leads-to "H1""#), Holds);
    let twice = model(r#"<escalationEventDefinition escalationRef="escalation2"/>"#);
    for statement in [r#""A" leads-to "H1""#, r#""A" leads-to "H2""#, r#""A" requires "B""#, "sound"] {
        assert_eq!(verdict(&twice, statement), Holds, "{statement}");
    }
}

#[test]
fn what_the_token_game_does_not_play_is_told() {
    for (node, told) in [
        (r#"<eventBasedGateway id="n" instantiate="true" eventGatewayType="Parallel"/>"#, "takes one branch"),
        (r#"<intermediateCatchEvent id="n" parallelMultiple="true"/>"#, "any one of its triggers"),
        (r#"<adHocSubProcess id="n"><completionCondition>done</completionCondition></adHocSubProcess>"#, "to its end"),
        (
            r#"<intermediateThrowEvent id="n"><compensateEventDefinition waitForCompletion="false"/></intermediateThrowEvent>"#,
            "waits for compensation",
        ),
        (
            r#"<task id="t"/><boundaryEvent id="n" attachedToRef="t" cancelActivity="false"><errorEventDefinition/></boundaryEvent>"#,
            "does not interrupt",
        ),
        (r#"<task id="n"><multiInstanceLoopCharacteristics behavior="Complex"/></task>"#, "throws no event"),
        (
            r#"<subProcess id="s"><task id="t"/><boundaryEvent id="c" attachedToRef="t"><compensateEventDefinition/></boundaryEvent></subProcess>
               <boundaryEvent id="n" attachedToRef="s"><errorEventDefinition/></boundaryEvent>"#,
            "undoes nothing",
        ),
        (
            r#"<task id="t"/><subProcess id="s"><startEvent id="n"/></subProcess><sequenceFlow id="f" sourceRef="t" targetRef="n"/>"#,
            "does not start its sub-process",
        ),
    ] {
        let notes = |node: &str| crate::support::checked(process(node), "sound").notes;
        assert!(matches!(&notes(node)[..], [note] if note.contains(told)), "{node}");
        let plain = node.replace("Parallel\"", "Exclusive\"").replace("done", "").replace("e=\"true", "e=\"false");
        let plain = plain.replace("Complex", "All").replace("<error", "<timer").replace("Ref=\"n", "Ref=\"s");
        assert_eq!(notes(&plain.replace("n=\"false", "n=\"true").replace("y=\"false", "y=\"true")), [""; 0], "{node}");
    }
}

#[test]
fn an_unnamed_lane_is_not_known_to_be_its_pool() {
    let model = crate::support::definitions(
        r#"<collaboration id="c"><participant id="p" name="Bank" processRef="m"/></collaboration>
           <process id="m"><laneSet><lane id="l"><flowNodeRef>a</flowNodeRef></lane></laneSet>
           <task id="a" name="A"/><task id="b" name="B"/></process>"#,
    );
    let folder = crate::support::Folder::new();
    folder.write("m.bpmn", model).bpmnq(&["check", "m.bpmn", "-e", r#""A" same-role-as "B""#]).is(1, "1 unconfirmed");
}

#[test]
fn a_condition_that_has_lost_its_namespace_confirms_no_rule() {
    let model = crate::support::definitions(
        r#"<process id="m"><task id="a" name="Pay"/><task id="b" name="Audit"/>
           <sequenceFlow id="f" sourceRef="a" targetRef="b"><conditionExpression xmlns="">x</conditionExpression></sequenceFlow></process>"#,
    );
    assert_eq!(crate::support::verdict(&model, r#""Pay" leads-to "Audit""#), bpmnq::Verdict::Unconfirmed);
}
