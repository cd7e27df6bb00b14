//! Simulated runs as text or as a log, and their statistics.

use super::printable;
use super::sheets::{write_rows, write_table};
use crate::model::{Model, NodeId};
use crate::read::Escaped;
use crate::simulate::{End, SimulatedRun};
use fastrand::Rng;
use jiff::Timestamp;
use rustc_hash::FxHashSet;
use std::hash::BuildHasher;
use std::io::{self, Write};

/// Cases begin, and tasks follow each other, at most so many seconds apart.
const LONGEST_GAP: i64 = 7200;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum RunFormat {
    #[value(alias = "txt")]
    Text,
    Csv,
    Xes,
}

pub struct RunWriter {
    format: RunFormat,
    /// For each node, its name and its role.
    words: Vec<[String; 2]>,
    /// When the last case began.
    second: i64,
    /// Of its own, so that a seed gives the same runs in each format.
    rng: Rng,
    /// By [`End`].
    counts: [usize; 3],
    lengths: Option<(usize, usize)>,
    tasks: usize,
    variants: FxHashSet<u64>,
}

impl RunWriter {
    pub fn new(model: &Model, format: RunFormat, start: Timestamp, seed: u64) -> Self {
        let words = (0..model.node_count()).map(NodeId::new).map(|node| {
            let role = model.placement(node).roles().next().map(|role| role.name()).unwrap_or_default();
            [model[node].element.name(), role].map(|text| printable(&text).into_owned())
        });
        let (counts, lengths, tasks, variants) = Default::default();
        Self {
            format,
            words: words.collect(),
            second: start.as_second(),
            rng: Rng::with_seed(seed),
            counts,
            lengths,
            tasks,
            variants,
        }
    }

    pub fn begin(&self, out: &mut impl Write) -> io::Result<()> {
        match self.format {
            RunFormat::Text => Ok(()),
            RunFormat::Csv => write_table(
                [["case", "activity", "time", "resource", "case:ending"].map(str::to_owned).to_vec()].into_iter(),
                out,
            ),
            RunFormat::Xes => {
                writeln!(
                    out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<log xes.version=\"1849.2016\" xmlns=\"http://www.xes-standard.org/\">"
                )?;
                [("Concept", "concept"), ("Time", "time"), ("Organizational", "org")].iter().try_for_each(|(name, prefix)| {
                    writeln!(out, r#"  <extension name="{name}" prefix="{prefix}" uri="http://www.xes-standard.org/{prefix}.xesext"/>"#)
                })
            }
        }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn write(&mut self, SimulatedRun { tasks, end }: &SimulatedRun, out: &mut impl Write) -> io::Result<()> {
        let (words, length) = (tasks.iter().map(|task| &self.words[task.index()]), tasks.len());
        self.counts[*end as usize] += 1;
        (self.tasks, self.lengths) = (
            self.tasks + length,
            Some(self.lengths.map_or((length, length), |it| (it.0.min(length), it.1.max(length)))),
        );
        self.variants
            .insert(rustc_hash::FxBuildHasher.hash_one((words.clone().map(|it| &it[0]).collect::<Vec<_>>(), end)));
        self.second += self.rng.i64(1..LONGEST_GAP);
        let (case, ending, mut second) = (self.counts.iter().sum::<usize>(), end.word(), self.second);
        let mut time = || {
            second += self.rng.i64(1..LONGEST_GAP);
            Timestamp::from_second(second).unwrap_or(Timestamp::MAX)
        };
        match self.format {
            RunFormat::Text => {
                words.flat_map(|[name, _]| [&**name, " → "]).try_for_each(|piece| out.write_all(piece.as_bytes()))?;
                ["(", ending, ")\n"].iter().try_for_each(|piece| out.write_all(piece.as_bytes()))
            }
            RunFormat::Csv => write_rows(
                words.map(|[name, role]| {
                    vec![case.to_string(), name.clone(), time().to_string(), role.clone(), ending.into()]
                }),
                out,
            ),
            RunFormat::Xes => {
                writeln!(
                    out,
                    "  <trace>\n    <string key=\"concept:name\" value=\"{case}\"/>\n    <string key=\"ending\" value=\"{ending}\"/>"
                )?;
                for [name, role] in words {
                    let resource = if role.is_empty() {
                        String::new()
                    } else {
                        format!(r#"<string key="org:resource" value="{}"/>"#, Escaped(role))
                    };
                    let (name, time) = (Escaped(name), time());
                    writeln!(
                        out,
                        r#"    <event><string key="concept:name" value="{name}"/><date key="time:timestamp" value="{time}"/>{resource}</event>"#
                    )?;
                }
                writeln!(out, "  </trace>")
            }
        }
    }

    pub fn end(&self, out: &mut impl Write) -> io::Result<()> {
        if self.format == RunFormat::Xes { writeln!(out, "</log>") } else { Ok(()) }
    }

    /// Each with its title.
    pub fn statistics(&self) -> Vec<(&'static str, String)> {
        let ([positive, negative, cut], (shortest, longest)) = (self.counts, self.lengths.unwrap_or_default());
        let mut all = vec![("runs", self.count().to_string()), ("distinct", self.variants.len().to_string())];
        all.extend([("positive (finished)", positive.to_string()), ("negative (stuck)", negative.to_string())]);
        all.extend((cut > 0).then(|| (End::Cut.word(), cut.to_string())));
        all.extend(
            (negative > 0)
                .then(|| ("positive to negative", format!("{:.2}%", 100.0 * positive as f64 / negative as f64))),
        );
        all.extend([("shortest, in tasks", shortest.to_string()), ("longest", longest.to_string())]);
        all.push(("average", format!("{:.2}", self.tasks as f64 / self.count().max(1) as f64)));
        all
    }
}
