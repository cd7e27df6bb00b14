//! The language server, over standard input and output.

use crate::clients::Editor;
use crate::project::{BAD, GOOD, RULE, callee, caller, project, waiver};
use crate::support::{Folder, xml};
use serde_json::{Value, json};

const RULES: &str = "use \"words.bpmnq\"\nrule risk { control precedes task \"Open*\" }\n";

fn ask(editor: &mut Editor, method: &str, line: usize, character: usize) -> Value {
    let place = json!({ "textDocument": { "uri": editor.uri("rules/risk.bpmnq") }, "position": { "line": line, "character": character } });
    editor.request(&format!("textDocument/{method}"), place)
}

fn with_rules() -> (Folder, Editor) {
    let folder = project("");
    folder.write("rules/risk.bpmnq", RULES).write("rules/words.bpmnq", "# Ours.\nlet control = \"Check\"\n");
    folder.write("models/b.bpmn", xml("start -> Check[lane=Clerk] -> Open_now -> Opne"));
    let mut editor = Editor::start(&folder.path(""));
    assert!(editor.edit("didOpen", "rules/risk.bpmnq", RULES).is_empty());
    (folder, editor)
}

fn is_empty(published: &Value) -> bool {
    published["diagnostics"] == json!([])
}

#[test]
fn a_model_gets_diagnostics_as_it_is_typed_with_its_run() {
    let (folder, name) = (project(""), "models/my model.bpmn");
    let mut editor = Editor::start(&folder.path(""));
    let text = format!(
        "<?xml version='1.0' encoding='ISO-8859-1'?>{}",
        xml(BAD).replace("<task id=\"Open\" name=\"Open\"", "<!--😀--><task id=\"Open\" name=\"Open ü\"")
    );
    let found = editor.edit("didOpen", name, &text.replace('\n', "\r\n"));
    assert_eq!((found.len(), &found[0]["code"], &found[0]["severity"]), (1, &json!("risk"), &json!(1)));
    assert_eq!(
        found[0]["range"],
        json!({ "start": { "line": 18, "character": 9 }, "end": { "line": 18, "character": 40 } })
    );
    let related: Vec<_> =
        found[0]["relatedInformation"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap()).collect();
    assert_eq!(related, ["step 1: start", "step 2: Open ü", "the choice to blame: xor"]);
    let broken = editor.edit("didChange", name, &xml(BAD)[..300]);
    assert!(broken.len() == 1 && broken[0]["message"].as_str().unwrap().contains("cut short"), "{broken:?}");
    assert!(editor.edit("didChange", name, &xml(GOOD)).is_empty());
    assert_eq!(editor.edit("didChange", name, &xml(BAD)).len(), 1);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(name) } }));
    assert!(editor.published(name, |_| true).is_empty());
    assert_eq!(editor.request("textDocument/rename", json!({})), -32601);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    editor.notify("exit", Value::Null);
    assert!(editor.running.child.wait().unwrap().success());
}

#[test]
fn no_older_version_follows_a_newer_one() {
    let folder = project("");
    let (mut editor, mut seen) = (Editor::start(&folder.path("")), 0);
    editor.edit("didOpen", "models/good.bpmn", &xml(GOOD));
    let last = (0..201)
        .map(|round| editor.send_text("didChange", "models/good.bpmn", &xml([BAD, GOOD][round % 2])))
        .max()
        .unwrap();
    editor.published("models/good.bpmn", |published| {
        let version = published["version"].as_i64().unwrap();
        assert!(version >= seen && is_empty(published) == (version % 2 == 1), "{published}");
        seen = version;
        version == last
    });
}

#[test]
fn an_open_model_follows_what_it_calls_and_the_rules_and_the_waivers() {
    let (folder, outer) = (project("waivers = \"waivers.toml\""), "models/outer.bpmn");
    folder.write("waivers.toml", "").write("models/inner.bpmn", callee("inner", GOOD));
    let mut editor = Editor::start(&folder.path(""));
    assert!(editor.edit("didOpen", outer, &caller("outer", "inner", "Wait")).is_empty());
    folder.save("models/inner.bpmn", callee("inner", BAD));
    let found = editor.published(outer, |published| !is_empty(published));
    assert_eq!(
        (&found[0]["range"]["start"]["line"], &found[0]["relatedInformation"][0]["location"]["uri"]),
        (&json!(0), &json!(editor.uri("models/inner.bpmn")))
    );
    editor.send_text("didOpen", "rules/risk.bpmnq", "rule risk { never \"Pay\"; may-be-absent }");
    editor.published(outer, is_empty);
    editor.send_text("didChange", "rules/risk.bpmnq", RULE);
    editor.published(outer, |published| !is_empty(published));
    folder.save("waivers.toml", waiver("file = \"models\"\nexpires = 2999-01-01"));
    editor.published(outer, |published| published["diagnostics"][0]["severity"] == 4);
}

#[test]
fn rules_that_cannot_be_read_are_never_a_pass() {
    let folder = project("");
    let mut editor = Editor::start(&folder.write("rules/risk.bpmnq", "rule risk {").path(""));
    let found = editor.edit("didOpen", "models/good.bpmn", &xml(GOOD));
    assert!(found[0]["message"].as_str().unwrap().starts_with("not checked"), "{found:?}");
    folder.save("rules/risk.bpmnq", RULE);
    editor.published("models/good.bpmn", is_empty);
}

#[test]
fn a_model_outside_any_project_is_checked_for_soundness() {
    let folder = Folder::new();
    let found = Editor::start(&folder.path("")).edit("didOpen", "a.bpmn", &xml("start -> xor -> A -> and; xor -> and"));
    assert_eq!(found[0]["code"], "sound");
}

#[test]
fn a_rule_file_gets_its_mistakes_and_typos() {
    let (_folder, mut editor) = with_rules();
    let half = editor.edit("didChange", "rules/risk.bpmnq", "rule risk {\n  \"Check\" precedes");
    assert_eq!((half.len(), &half[0]["range"]["start"]["line"]), (1, &json!(1)));
    let unknown = editor.edit("didChange", "rules/risk.bpmnq", &RULES.replace("control", "contrl | other"));
    assert!(
        unknown.len() == 2 && unknown[0]["message"].as_str().unwrap().ends_with("did you mean `control`?"),
        "{unknown:?}"
    );
    assert!(editor.edit("didChange", "rules/risk.bpmnq", &RULES.replace("Open*", "Chekc")).is_empty());
    editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri("rules/risk.bpmnq") } }));
    assert!(
        editor.published("rules/risk.bpmnq", |_| true)[0]["message"]
            .as_str()
            .unwrap()
            .contains("typo; did you mean \"Check\"?")
    );
}

#[test]
fn completion_offers_the_labels_of_the_models() {
    let (folder, mut editor) = with_rules();
    let mut offered = |text: &str| {
        editor.send_text("didChange", "rules/risk.bpmnq", text);
        let answer = ask(&mut editor, "completion", 0, text.len());
        let items = answer.get("items").unwrap_or(&answer).as_array().cloned().unwrap_or_default();
        items
            .iter()
            .map(|item| item["textEdit"]["newText"].as_str().or(item["label"].as_str()).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(offered("let a = task \"ope"), ["\"Open\"", "\"Open_now\""]);
    assert_eq!(offered("rule r { task performed-by \"cl"), ["\"Clerk\""]);
    assert!(offered("rule r { title \"").is_empty());
    let words = offered("use \"words.bpmnq\"; rule r { con");
    assert!(words[0] == "control" && words.contains(&"precedes".to_owned()), "{words:?}");
    folder.save("models/c.bpmn", xml("start -> Pay").replace("name=\"Pay\"", "name='Pay \"5*\"'"));
    assert!((0..500).any(|_| offered("let a = \"pay") == [r#""Pay \"5\*\"""#]
        || (std::thread::sleep(std::time::Duration::from_millis(20)), false).1));
}

#[test]
fn hover_definition_and_formatting() {
    let (_folder, mut editor) = with_rules();
    let hover = ask(&mut editor, "hover", 1, 36)["contents"]["value"].as_str().unwrap().to_owned();
    assert!(
        hover.contains("matches 2 labels, 2 times, in 2 of 2 models")
            && hover.contains("Open_now")
            && hover.contains("Opne"),
        "{hover}"
    );
    assert!(ask(&mut editor, "hover", 1, 13)["contents"]["value"].as_str().unwrap().contains("Check"));
    assert_eq!(ask(&mut editor, "hover", 1, 22), Value::Null);
    let place = ask(&mut editor, "definition", 1, 13);
    assert_eq!(
        (&place["uri"], &place["range"]["start"]),
        (&json!(editor.uri("rules/words.bpmnq")), &json!({ "line": 1, "character": 4 }))
    );
    assert_eq!(ask(&mut editor, "definition", 0, 8)["uri"], editor.uri("rules/words.bpmnq"));
    assert_eq!(ask(&mut editor, "formatting", 0, 0), json!([]));
    editor.send_text("didChange", "rules/risk.bpmnq", "rule   r{\nsound # why\n}");
    assert_eq!(ask(&mut editor, "formatting", 0, 0)[0]["newText"], "rule r {\n  sound  # why\n}\n");
    editor.send_text("didChange", "rules/risk.bpmnq", "rule   r{");
    assert_eq!(ask(&mut editor, "formatting", 0, 0), Value::Null);
}

#[test]
fn only_the_document_itself_changes_its_diagnostics() {
    let (folder, name) = (project(""), "models/good.bpmn");
    let mut editor = Editor::start(&folder.path(""));
    editor.edit("didOpen", name, &xml(GOOD));
    let earlier = json!({ "uri": editor.uri(name).replace("file://", "git:"), "version": 1, "text": xml(GOOD) });
    editor.notify("textDocument/didOpen", json!({ "textDocument": earlier }));
    editor.notify("textDocument/didClose", json!({ "textDocument": earlier }));
    let own = json!({ "uri": editor.uri(name), "version": 1 });
    editor.notify("textDocument/didChange", json!({ "textDocument": own, "contentChanges": [] }));
    editor.send_text("didChange", name, &xml(BAD));
    assert_eq!(editor.published(name, |_| true).len(), 1);
}

#[test]
fn a_rule_file_is_formatted_whole_whether_open_or_not() {
    let folder = project("");
    folder.write("closed.bpmnq", "rule a {sound}");
    let mut editor = Editor::start(&folder.path(""));
    editor.edit("didOpen", "marked.bpmnq", "\u{feff}rule a {sound}");
    for (name, end) in [("closed.bpmnq", 14), ("marked.bpmnq", 15)] {
        let edits = editor.request("textDocument/formatting", json!({ "textDocument": { "uri": editor.uri(name) } }));
        assert_eq!(edits[0]["range"]["end"], json!({ "line": 0, "character": end }), "{name}");
    }
    assert_eq!(editor.request("textDocument/hover", json!({ "position": "here" })), -32602);
}

#[test]
fn a_message_that_cannot_be_read_gets_an_error_and_ends_nothing() {
    let bodies = [
        r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#,
        r#"{"jsonrpc":"2.0","method":"initialized","params":{}}"#,
        r#"{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"text":"\ud83d"}}"#,
        r#"{"jsonrpc":"2.0","id":2,"method":"shutdown"}"#,
        r#"{"jsonrpc":"2.0","method":"exit"}"#,
    ];
    let input = bodies.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).concat();
    let output = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bpmnq")).arg("lsp").write_stdin(input).unwrap().stdout;
    let output = String::from_utf8(output).unwrap();
    assert!(output.contains(r#""code":-32700"#) && output.contains(r#""id":2"#), "{output}");
}
