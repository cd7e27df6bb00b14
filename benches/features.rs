//! Each command and output format, on a small input, a usual one and one ten times that.
//!
//! The sizes are 10, 2,000 and 20,000 models; one model of 20, 400 and 4,000 nodes; and 10, 10,000 and 100,000 cases.

#[path = "../tests/product/clients.rs"]
#[expect(dead_code, reason = "other benchmarks use the rest")]
mod clients;
#[path = "support/corpus.rs"]
mod corpus;
#[path = "support/process.rs"]
#[expect(dead_code, reason = "other benchmarks use the rest")]
mod process;

use clients::{Editor, Running, Site};
use process::{Usage, bpmnq, filter};
use std::fs;
use std::path::Path;
use std::time::Instant;

/// No other benchmark has these models.
const FIRST_SEED: usize = 7_000_000;
const SIZES: [(usize, usize, usize); 3] = [(10, 20, 10), (2_000, 400, 10_000), (20_000, 4_000, 100_000)];
const COMMANDS: &str = "check
check --format json
check --format csv
check -o out.xlsx
check --format html
check --format sarif
check --format junit
check --format github
check --format gitlab
check --format markdown
check --evidence evidence
check --baseline baseline.json --update-baseline
check --baseline baseline.json
query …
query … --format json
terms
index models --store fresh
index models --store store
check --store store
query … --store store
store verify --store store
store backup --store store backup
explain -r many.bpmnq
fmt --check many.bpmnq
test many.bpmnq
check one.bpmn -r one.bpmnq
check one.bpmn -r builtin:conventions
check one.bpel -r one.bpmnq
render one.bpmn
render one.bpel
simulate one.bpmn -n 100
export one.bpmn --to promela
export one.bpmn --to pnml
export one.bpmn --to dot
export one.bpel --to bpmn
export one.bpel --to ec
log check log.csv -r log.bpmnq
log check log.xes -r log.bpmnq
log check log.csv -r log.bpmnq --format json
log check log.csv -r log.bpmnq --format html
log check log.csv --model logged.bpmn -r log.bpmnq
log discover log.csv";

fn run(folder: &Path, line: &str) -> Usage {
    let query = r#""Check*" -> ?next:task"#;
    let arguments: Vec<_> = line.split(' ').map(|word| if word == "…" { query } else { word }).collect();
    let command = || {
        _ = fs::remove_dir_all(folder.join("fresh"));
        let mut command = bpmnq(&arguments);
        command.current_dir(folder);
        command
    };
    let mut trial = command();
    let output = trial.stdout(std::process::Stdio::null()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Usage::best_of(2, command).0
}

fn prepare(folder: &Path, (models, nodes, cases): (usize, usize, usize)) {
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
    let make = |line: &str| {
        assert!(
            bpmnq(&Vec::from_iter(line.split(' '))).current_dir(folder).output().unwrap().status.success(),
            "{line}"
        )
    };
    fs::create_dir_all(folder.join("models")).unwrap();
    (0..models).for_each(|at| write(&format!("models/{at}.bpmn"), &corpus::model(FIRST_SEED + at)));
    write("rules.bpmnq", &corpus::rules());
    write("bpmnq.toml", "models = [\"models\"]\nrules = [\"rules.bpmnq\"]\n");
    let rule =
        |at| format!("rule r{at} {{\n  \"A{at}\" precedes \"B{at}\"\n  example holds \"A{at}\", \"B{at}\"\n}}\n");
    write("many.bpmnq", &(0..nodes / 4).map(rule).collect::<Vec<_>>().join("\n"));
    write("one.bpmnq", r#"rule r { sound; "A*" precedes "B*"; "A*" leads-to "D*" }"#);
    write(
        "log.bpmnq",
        r#"rule r { "Pack complete package" precedes "Send package"; "Send invoice" leads-to "Receive money" within 1h }"#,
    );
    let block = |at| {
        let [a, b, c, d] = ["A", "B", "C", "D"].map(|name| format!(r#"<assign name="{name}{at}"/>"#));
        format!("{a}<flow><if><condition>$c</condition>{b}<else>{c}</else></if>{d}</flow>")
    };
    let (namespace, blocks) = ("http://docs.oasis-open.org/wsbpel/2.0/process/executable", (0..nodes / 8).map(block));
    write(
        "one.bpel",
        &format!(
            r#"<process name="p" xmlns="{namespace}"><sequence>{}</sequence></process>"#,
            blocks.collect::<String>()
        ),
    );
    fs::copy("repository/paper/fulfilment.bpmn", folder.join("logged.bpmn")).unwrap();
    make("export one.bpel -o one.bpmn");
    ["csv", "xes"].into_iter().for_each(|ending| make(&format!("simulate logged.bpmn -n {cases} -o log.{ending}")));
}

/// The time until it has its first result.
fn start(way: &str, folder: &Path) -> f64 {
    let start = Instant::now();
    match way {
        "watch" => _ = Running::lines(folder, &["watch"]).until(" models"),
        "serve" => _ = Site::start(folder, &[]).get("/state", &[]),
        "lsp" => _ = Editor::start(folder).edit("didOpen", "models/0.bpmn", &corpus::model(FIRST_SEED)),
        _ => {
            let checker = bpmnq::Checker::new(bpmnq::parse_rules(&corpus::rules()).unwrap(), Default::default());
            for file in folder.join("models").read_dir().unwrap() {
                checker
                    .check(&bpmnq::read_model(&fs::read(file.unwrap().path()).unwrap(), &Default::default()).unwrap());
            }
        }
    }
    start.elapsed().as_secs_f64()
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let folders = SIZES.map(|size| scratch.path().join(size.0.to_string()));
    folders.iter().zip(SIZES).for_each(|(folder, size)| prepare(folder, size));
    let row = |name: &str, [small, usual, large]: [f64; 3], memory: String| {
        println!(
            "| {name} | {:.0} | {:.0} | {:.0} | {:.1} | {memory} |",
            small * 1e3,
            usual * 1e3,
            large * 1e3,
            large / usual
        );
    };
    println!("| Job | Small, ms | Usual, ms | Tenfold, ms | Growth | Tenfold, MB |\n|---|--:|--:|--:|--:|--:|");
    for line in COMMANDS.lines().filter(|line| line.contains(&filter())) {
        let usages = folders.each_ref().map(|folder| run(folder, line));
        row(&format!("`{line}`"), usages.map(|it| it.wall), format!("{:.0}", usages[2].megabytes));
    }
    for way in ["watch", "serve", "lsp", "the library, on one thread"].into_iter().filter(|way| way.contains(&filter()))
    {
        row(way, folders.each_ref().map(|folder| start(way, folder)), String::new());
    }
}
