//! Reading BPEL beside reading BPMN, `log replicate` beside reading its log, and `substitute` over a store.
//!
//! `BPEL_CORPUS` and `BPMNQ_CORPUS` are folders of processes and of models. By default they are the samples.

#[path = "support/process.rs"]
mod process;

use bpmnq::{Limits, read_model};
use process::{Usage, bpmnq, filter, side_by_side};
use quick_xml::NsReader;
use quick_xml::events::Event;
use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CANDIDATES: usize = 10_000;
const EVENTS: usize = 1_000_000;

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).to_string_lossy().into_owned();
    if "reading".contains(&filter()) {
        let [bpel, bpmn] = [("BPEL_CORPUS", "docs/examples", "bpel"), ("BPMNQ_CORPUS", "repository", "bpmn")]
            .map(|(variable, default, ending)| files(&env::var(variable).unwrap_or(default.into()), ending));
        let read = |bytes: &[u8]| _ = black_box(read_model(bytes, &Limits::default()));
        let [ours, theirs] = in_equal_turns(&bpel, &bpmn, &read);
        println!("in equal turns, BPEL is read at {ours:.0} MB/s, BPMN at {theirs:.0} MB/s: {:.2}", ours / theirs);
        let [bpel, parsed, bpmn] = at_best([(&bpel, &read), (&bpel, &parse), (&bpmn, &read)]);
        println!("in the best whole pass, BPEL at {bpel:.0} MB/s, BPMN at {bpmn:.0} MB/s: {:.3}", bpel / bpmn);
        println!("the XML parser alone takes BPEL at {parsed:.0} MB/s: {:.2}", parsed / bpmn);
    }
    if "replicate".contains(&filter()) {
        replicate(&path("log.csv"))?;
    }
    if "substitute".contains(&filter()) { substitute(&path("services"), &path("store")) } else { Ok(()) }
}

fn files(folder: &str, ending: &str) -> Vec<Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|own| own == ending)).map(|path| fs::read(path).unwrap()).collect()
}

/// The least that any reader does: it visits each tag and attribute, with their namespaces.
fn parse(bytes: &[u8]) {
    let mut reader = NsReader::from_reader(bytes);
    while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
        if let Event::Start(tag) | Event::Empty(tag) = event {
            black_box(tag.attributes().with_checks(false).count());
        }
    }
}

type Reading<'a> = (&'a [Vec<u8>], &'a dyn Fn(&[u8]));

fn megabytes(files: &[Vec<u8>]) -> f64 {
    files.iter().map(Vec::len).sum::<usize>() as f64 / 1e6
}

fn seconds((files, read): Reading) -> f64 {
    let start = Instant::now();
    files.iter().for_each(|bytes| read(bytes));
    start.elapsed().as_secs_f64()
}

/// Megabytes per second, from the best of several passes over all files.
fn at_best<const N: usize>(readings: [Reading; N]) -> [f64; N] {
    let mut best = [0.0; N];
    for (reading, at) in readings.into_iter().zip(0..).cycle().take(15 * N) {
        best[at] = (megabytes(reading.0) / seconds(reading)).max(best[at]);
    }
    best
}

/// The same over all turns, which are of one size. So both meet the same noise, and caches that the other has filled.
fn in_equal_turns(few: &[Vec<u8>], many: &[Vec<u8>], read: &dyn Fn(&[u8])) -> [f64; 2] {
    let turns = (megabytes(many) / megabytes(few)).max(1.0) as usize;
    let mut totals = [(0.0, 0.0); 2];
    for share in many.chunks(many.len().div_ceil(turns)).cycle().take(10 * turns) {
        for (total, files) in totals.iter_mut().zip([few, share]) {
            // A fresh copy is as near at hand as a file that has just been read.
            let copy = files.to_vec();
            *total = (total.0 + megabytes(files), total.1 + seconds((&copy, read)));
        }
    }
    totals.map(|(megabytes, seconds)| megabytes / seconds)
}

fn replicate(log: &str) -> io::Result<()> {
    let sample = fs::read_to_string("docs/examples/incident/process-log.csv")?;
    let (mut text, rows) =
        ("Case,Event Type,Referenced Element,Data,Time\n".to_owned(), Vec::from_iter(sample.lines().skip(1)));
    for at in 0..EVENTS {
        _ = writeln!(text, "{}{},{at}", at / rows.len(), &rows[at % rows.len()][1..]);
    }
    fs::write(log, text)?;
    let model = "docs/examples/incident/integration.bpel";
    let ours = || bpmnq(&["log", "replicate", log, "--model", model, "--case", "77777"]);
    assert!(Usage::of(ours()).1.contains("partnerTrack"));
    // A rule that every first event settles costs only the reading.
    let read = || bpmnq(&["log", "check", log, "-e", "always task"]);
    assert!(Usage::of(read()).1.contains("111112 cases"));
    let [ours, reading] = side_by_side(5, [&ours, &read]);
    let (Usage { wall, cpu, megabytes }, ratio) = (ours, ours.wall / reading.wall);
    println!(
        "one case from {EVENTS} events: {wall:.2} s, CPU {cpu:.2} s, {megabytes:.0} MB, {ratio:.2} times the reading"
    );
    Ok(())
}

/// One in a hundred has all operations, and the others lack one.
fn substitute(services: &str, store: &str) -> io::Result<()> {
    let sample = fs::read_to_string("docs/examples/payments/cps2.bpel")?.replace("../rental/", "");
    fs::create_dir(services)?;
    fs::copy("docs/examples/rental/payments.wsdl", format!("{services}/payments.wsdl"))?;
    for at in 0..CANDIDATES {
        let lacking =
            if at % 100 == 0 { "\"none\"" } else { ["\"authorise\"", "\"capture\"", "\"capture_reverse\""][at % 3] };
        let text = sample.replace(lacking, &format!("\"other{}\"", at % 500)).replace("CPS2", &format!("CPS{at}"));
        fs::write(format!("{services}/{at}.bpel"), text)?;
    }
    Usage::of(bpmnq(&["index", services, "--store", store]));
    let among = |place: &[&str]| {
        bpmnq(&[&["substitute", "docs/examples/rental/broker.bpel", "--partner", "CPS"], place].concat())
    };
    let [stored, files] = side_by_side(3, [&|| among(&["--store", store]), &|| among(&[services])]);
    let report = Usage::of(among(&["--store", store])).1;
    let (summary, wall) = (report.lines().last().unwrap_or_default(), stored.wall * 1e3);
    println!("{summary}; {wall:.0} ms, {:.1} times as fast as from the files", files.wall / stored.wall);
    Ok(())
}
