//! `log check --follow`: whenever the reader has to wait for bytes, what it has read is checked.

use super::source::LogArguments;
use crate::cli::Error;
use crate::cli::work::tell;
use crate::log::{CaseId, CaseVerdict, Deviation, EventId, Log, LogChecker, LogError, LogOptions, LogReader};
use crate::report::Style;
use crate::report::log::{write_deviation, write_json_line};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

const BLOCK: usize = 1 << 16;
const POLL: Duration = Duration::from_millis(20);
/// A source that never makes the reader wait is still checked this often.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// Whether the file at `path` is no longer the one, of which so many bytes have been read.
fn is_replaced(path: &Path, first: &std::fs::Metadata, read: u64) -> bool {
    path.metadata().map_or(true, |now| now.len() < read || now.created().ok() != first.created().ok())
}

/// A file has no end. With none, the source is a pipe, which has.
fn pump(
    mut source: Box<dyn Read + Send>,
    file: Option<(&Path, std::fs::Metadata)>,
    blocks: &SyncSender<Block>,
) -> io::Result<()> {
    let (mut block, mut read) = (vec![0; BLOCK], 0);
    loop {
        match (source.read(&mut block)?, &file) {
            (0, None) => return Ok(()),
            (0, Some((path, first))) if is_replaced(path, first, read) => {
                return Err(io::Error::other(
                    "the file was shortened or replaced; to follow it through that, pipe `tail -F` into `-`",
                ));
            }
            (0, Some(_)) => std::thread::sleep(POLL),
            (length, _) if blocks.send(Some(Ok(block[..length].to_vec()))).is_ok() => read += length as u64,
            _ => return Ok(()),
        }
    }
}

/// Empty at the end of the source. None once the user has had enough.
type Block = Option<io::Result<Vec<u8>>>;
type Report = (Arc<str>, Option<EventId>);

struct Follower<'a> {
    name: String,
    reader: &'a LogReader,
    checker: &'a mut LogChecker,
    /// None for JSON Lines.
    style: Option<Style>,
    /// For a rule and a case: the statements and events that it has been reported for.
    reported: FxHashMap<(usize, CaseId), FxHashSet<Report>>,
    blocks: Receiver<Block>,
    block: Cursor<Vec<u8>>,
    /// When the last check ended, and how long it took.
    checked: (Instant, Duration),
    has_remarked: bool,
    has_ended: bool,
    is_stopped: bool,
    /// What ended the reading, from this side.
    trouble: Option<LogError>,
}

impl Follower<'_> {
    fn check(&mut self) -> Result<(), LogError> {
        let (changed, log) = (self.reader.settle()?, self.reader.log());
        let cases = self.checker.update(&log, changed)?;
        if log.event_count() > 0 && !std::mem::replace(&mut self.has_remarked, true) {
            let remarks = self.checker.remarks(&log, false);
            remarks.iter().for_each(|it| tell("note", &format!("so far, {}", it.mistake.in_words())));
        }
        self.report(&log, &cases).map_err(|error| LogError::whole(format!("cannot write the output: {error}")))
    }

    fn report(&mut self, log: &Log, cases: &[CaseId]) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        for (at, rule) in self.checker.rules().iter().enumerate().filter(|_| !cases.is_empty()) {
            let scope = self.checker.scope(log, at);
            let mut write = |deviation: &Deviation| match self.style {
                Some(style) => write_deviation(&self.name, log, rule, deviation, style, &mut out),
                None => write_json_line(log, rule, deviation, &mut out),
            };
            for &case in cases {
                let verdict = self.checker.verdict(&scope, case);
                if verdict.fails() {
                    let known = self.reported.entry((at, case)).or_default();
                    for deviation in self.checker.deviations(log, &scope, case).iter().filter(|it| it.verdict.fails()) {
                        if known.insert((deviation.statement.clone(), deviation.offender)) {
                            write(deviation)?;
                        }
                    }
                } else if let Some((statement, _)) =
                    self.reported.remove(&(at, case)).and_then(|known| known.into_iter().min())
                {
                    let (verdict, message) = (
                        verdict.max(CaseVerdict::Holds),
                        "what was reported is withdrawn, by events that came late".into(),
                    );
                    write(&Deviation { verdict, statement, case, message, ..Deviation::default() })?;
                }
            }
        }
        out.flush()
    }
}

impl Read for Follower<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.has_ended && self.block.position() == self.block.get_ref().len() as u64 {
            // Checking takes at most a quarter of the time, however long the log has grown.
            let (rest, silence) =
                ((self.checked.1 * 3).saturating_sub(self.checked.0.elapsed()), self.checked.1 * 3 + LONGEST_SILENCE);
            let ready = self.blocks.recv_timeout(rest).ok();
            if ready.is_none() || self.checked.0.elapsed() > silence {
                let start = Instant::now();
                self.check().map_err(|error| io::Error::other(self.trouble.insert(error).cause.clone()))?;
                self.checked = (Instant::now(), start.elapsed());
            }
            let Some(block) = ready.or_else(|| self.blocks.recv().ok()).flatten() else {
                self.is_stopped = true;
                return Err(io::Error::other("stopped"));
            };
            self.block = Cursor::new(block?);
            self.has_ended = self.block.get_ref().is_empty();
        }
        self.block.read(buffer)
    }
}

/// Returns the log when its source ends, or as far as it goes when the process is told to stop.
pub fn follow(
    source: &LogArguments,
    options: LogOptions,
    checker: &mut LogChecker,
    style: Option<Style>,
) -> Result<Log, Error> {
    let (bytes, path, (sender, blocks)) = (source.open()?, source.path.clone(), sync_channel(16));
    let file = path.metadata().ok().filter(|metadata| metadata.is_file() && !source.is_stdin());
    let stopper: SyncSender<Block> = sender.clone();
    crate::cli::interrupt::stop_with(move || _ = stopper.send(None));
    std::thread::spawn(move || {
        sender.send(Some(pump(bytes, file.map(|it| (&*path, it)), &sender).map(|()| Vec::new())))
    });
    let reader = checker.reader(LogOptions { is_followed: true, ..options });
    let (name, checked) = (source.name(), (Instant::now(), Duration::ZERO));
    let (reported, block, trouble, has_remarked, has_ended, is_stopped) = Default::default();
    let mut follower = Follower {
        name,
        reader: &reader,
        checker,
        style,
        reported,
        blocks,
        block,
        checked,
        has_remarked,
        has_ended,
        is_stopped,
        trouble,
    };
    let read = reader.read(&mut follower).or_else(|error| if follower.is_stopped { Ok(()) } else { Err(error) });
    follower.has_remarked = true;
    let outcome = read.and_then(|()| follower.check()).map_err(|error| follower.trouble.unwrap_or(error));
    outcome.and_then(|()| reader.finish()).map_err(|error| source.refusal(error))
}
