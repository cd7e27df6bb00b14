//! `bpmnq index` and `bpmnq store`, and opening a store for other commands.

use super::arguments::{LimitArguments, ProjectArguments, between};
use super::work::{now, start_threads, tell, tell_unreadable, with_progress};
use super::{Error, Status, output};
use crate::batch::{Indexing, Unreadable, Workspace};
use crate::read::Limits;
use crate::report::{counted, printable};
use crate::store::{self, Shelf, Snapshot, Store, Version, describe, state};
use clap::{Args, Subcommand};
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
pub struct StoreFolder {
    /// The folder of the store
    #[arg(long, value_name = "DIR", default_value = ".bpmnq-store", global = true)]
    pub store: PathBuf,
}

#[derive(Args)]
pub struct IndexArguments {
    /// Model files, and folders to search for them [default: those of the project, else the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub store: StoreFolder,
    /// Make a snapshot with this name, even if nothing has changed
    #[arg(long)]
    pub name: Option<String>,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = between(1, 1024))]
    pub jobs: Option<usize>,
    #[command(flatten)]
    pub limits: LimitArguments,
}

#[derive(Args)]
pub struct StoreArguments {
    #[command(subcommand)]
    pub command: StoreCommand,
    #[command(flatten)]
    pub store: StoreFolder,
}

#[derive(Subcommand)]
pub enum StoreCommand {
    /// List the models, with their hashes and sizes
    List {
        /// A snapshot's number or name, or a date [default: the last]
        #[arg(long, value_name = "WHEN")]
        as_of: Option<String>,
    },
    /// Write the original bytes of a model
    Show {
        /// Its name, as `list` gives it
        model: String,
        /// A snapshot's number or name, or a date [default: the last]
        #[arg(long, value_name = "WHEN")]
        as_of: Option<String>,
        /// Write them to this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List the snapshots, or what they did to one model
    History {
        /// Its name, as `list` gives it
        model: Option<String>,
    },
    /// Read everything, and name what is damaged
    Verify,
    /// Write all snapshots to one file
    Backup { file: PathBuf },
    /// Make a new store from a backup
    Restore { file: PathBuf },
}

fn waiting() {
    tell("note", "waiting for another bpmnq that has the store open");
}

fn rebuilding() {
    tell("note", "rebuilding the index from the sources");
}

fn about(folder: &Path) -> impl Fn(store::Error) -> Error {
    move |error| Error::Other(format!("{}: {error}", folder.display()))
}

pub fn refuse_to_write_into(folder: &Path, output: Option<&Path>) -> Result<(), Error> {
    match output.filter(|output| Indexing::lies_under(&output.to_string_lossy(), folder)) {
        Some(output) => Err(Error::Other(format!("{} lies in the store; write it elsewhere", output.display()))),
        None => Ok(()),
    }
}

fn local(snapshot: &Snapshot) -> ZonedDateTime {
    Timestamp::from_millisecond(snapshot.time).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// Which snapshot it is, for a report that may be read years later.
pub fn snapshot_in_words(shelf: &Shelf) -> store::Result<String> {
    let (number, snapshot) = shelf.snapshot()?;
    let name = snapshot.name.as_ref().map(|name| format!(" \"{name}\"")).unwrap_or_default();
    let time = Timestamp::from_millisecond(snapshot.time).unwrap_or_default().strftime("%Y-%m-%d %H:%M:%S UTC");
    Ok(format!("snapshot {number}{name} of {time}"))
}

/// The last moment that a date or a time stands for.
fn moment(text: &str) -> Option<Timestamp> {
    let has_time = text.contains(':');
    let civil = if has_time {
        text.parse::<DateTime>()
    } else {
        text.parse::<Date>().map(|date| date.at(23, 59, 59, 999_999_999))
    };
    text.parse().ok().or_else(|| TimeZone::system().to_timestamp(civil.ok()?).ok())
}

/// The number of the snapshot that `--as-of` means.
fn snapshot_of(snapshots: &[Snapshot], as_of: Option<&str>) -> store::Result<usize> {
    let Some(text) = as_of.map(str::trim) else { return Ok(snapshots.len()) };
    let named = snapshots.iter().position(|snapshot| snapshot.name.as_deref() == Some(text));
    let cause = match (named, text.parse::<usize>(), moment(text)) {
        (Some(place), ..) => return Ok(place + 1),
        (_, Ok(number), _) if (1..=snapshots.len()).contains(&number) => return Ok(number),
        (_, _, Some(moment)) => match snapshots.iter().rposition(|snapshot| snapshot.time <= moment.as_millisecond()) {
            Some(place) => return Ok(place + 1),
            None => snapshots
                .first()
                .map(|first| format!("the first snapshot is of {}", local(first).date()))
                .unwrap_or_default(),
        },
        _ => "give a number or a name from `bpmnq store history`, or a date as YYYY-MM-DD".to_owned(),
    };
    Err(store::Error::Other(format!("there is no snapshot {text}: {cause}")))
}

/// Does `job` on a snapshot, and does it again if the index turns out to need rebuilding.
pub fn with_shelf<T>(
    folder: &Path,
    as_of: Option<&str>,
    limits: &Limits,
    job: impl Fn(&Arc<Shelf>) -> store::Result<T>,
) -> Result<T, Error> {
    let on_store = |store: Store| {
        let store = Arc::new(store);
        let snapshot = as_of.map(|_| snapshot_of(&store.snapshots()?, as_of)).transpose()?;
        let attempt = || {
            let shelf = Arc::new(Shelf::new(&store, snapshot.map(|number| number as u64), limits, &rebuilding)?);
            job(&shelf)
                .and_then(|result| if shelf.has_met_damage() { Err(store::Error::DamagedIndex) } else { Ok(result) })
        };
        match attempt() {
            Err(store::Error::DamagedIndex) => store.rebuild_index(limits, &rebuilding).and_then(|()| attempt()),
            result => result,
        }
    };
    Store::open(folder, waiting).and_then(on_store).map_err(about(folder))
}

/// What the store knows of the calls in files.
pub fn mentions(folder: &Path) -> Result<store::KnownMentions, Error> {
    Store::mentions(folder).map_err(about(folder))
}

/// The file that has the folder of its project from which a store's names lead.
const ORIGIN: &str = "origin";

/// From another folder, the names would be taken for other paths, with other severities, waivers and baseline entries.
pub fn check_origin(folder: &Path, workspace: &Workspace) -> Result<(), Error> {
    let origin = workspace.config_file.as_ref().and_then(|_| std::fs::read_to_string(folder.join(ORIGIN)).ok());
    match origin.filter(|origin| *origin != workspace.path_of(".")) {
        Some(origin) => Err(Error::Other(format!(
            "{}: its models are named as from {}; run this command in that folder",
            folder.display(),
            workspace.name_of(origin).display()
        ))),
        None => Ok(()),
    }
}

pub fn index(arguments: &IndexArguments, project: &ProjectArguments) -> Result<Status, Error> {
    let workspace = project.open(&arguments.paths)?;
    let (folder, limits) = (&arguments.store.store, arguments.limits.limits(&workspace.config));
    let name = arguments.name.as_deref().map(str::trim);
    if let Some(name) = name.filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()) || moment(name).is_some()) {
        return Err(Error::Other(format!(
            "the name \"{name}\" would be taken for a number or a date; begin it with a word"
        )));
    }
    start_threads(arguments.jobs)?;
    check_origin(folder, &workspace)?;
    let stored = || {
        let snapshots = Store::open(folder, waiting).and_then(|store| store.snapshots()).unwrap_or_default();
        Vec::from_iter(state(&snapshots).into_keys().map(str::to_owned))
    };
    let indexing = Indexing::new(&workspace, &arguments.paths, stored, &limits);
    for (root, cause) in indexing.barren_roots() {
        if !stored().iter().any(|name| Indexing::lies_under(name, root)) {
            return Err(Error::Other(format!("{}: {cause}", root.display())));
        }
    }
    let mut store = Store::open_or_create(folder, waiting).map_err(about(folder))?;
    let snapshot = Snapshot { time: now()?.as_millisecond(), name: name.map(Into::into), changes: Vec::new() };
    let update = |progress: &(dyn Fn() + Sync)| indexing.update(&mut store, snapshot, &limits, progress, &rebuilding);
    let updated = with_progress(indexing.found.files.len(), update).map_err(about(folder))?;
    if workspace.config_file.is_some() && !folder.join(ORIGIN).exists() {
        output::write(Some(&folder.join(ORIGIN)), |out| out.write_all(workspace.path_of(".").as_bytes()))?;
    }
    let status = if updated.unreadable.is_empty() { Status::Passed } else { Status::Trouble };
    for (name, (position, cause)) in updated.unreadable {
        tell_unreadable(&Unreadable { name: name.into(), position, cause });
    }
    let changes = match updated.snapshot {
        Some(number) => format!(
            "snapshot {number}: {} added, {} changed, {} removed",
            updated.added, updated.changed, updated.removed
        ),
        None => "nothing has changed".to_owned(),
    };
    output::write(None, |out| writeln!(out, "{changes}; {}", counted(updated.models, "model")))?;
    Ok(status)
}

pub fn run(arguments: &StoreArguments) -> Result<Status, Error> {
    let folder = &arguments.store.store;
    let failed = about(folder);
    start_threads(None)?;
    if let StoreCommand::Restore { file } = &arguments.command {
        let backup = std::fs::File::open(file)
            .map_err(|error| Error::Other(format!("{}: {}", file.display(), describe(&error))))?;
        let mut store = Store::open_or_create(folder, waiting).map_err(&failed)?;
        let snapshots =
            store.restore(&mut io::BufReader::new(backup)).and_then(|()| store.snapshots()).map_err(&failed)?;
        return output::write(None, |out| writeln!(out, "restored {}", counted(snapshots.len(), "snapshot")))
            .map(|()| Status::Passed);
    }
    let store = Store::open(folder, waiting).map_err(&failed)?;
    let snapshots = store.snapshots().map_err(&failed)?;
    let files = |as_of: &Option<String>| {
        snapshot_of(&snapshots, as_of.as_deref()).map(|number| state(&snapshots[..number])).map_err(&failed)
    };
    let unknown = |model: &str| {
        failed(store::Error::Other(format!("the store has no model {model} there; see `bpmnq store list`")))
    };
    match &arguments.command {
        StoreCommand::List { as_of } => {
            let files = files(as_of)?;
            output::write(None, |out| {
                files.iter().try_for_each(|(name, version)| writeln!(out, "{}  {}", in_words(version), printable(name)))
            })?;
        }
        StoreCommand::Show { model, as_of, output } => {
            refuse_to_write_into(folder, output.as_deref())?;
            output::protect_inputs(output.as_deref(), [])?;
            let mut bytes = Vec::new();
            let version = files(as_of)?.remove(&**model).ok_or_else(|| unknown(model))?;
            store.read(version, &mut bytes).map_err(|error| Error::Other(format!("{model}: {error}")))?;
            output::write(output.as_deref(), |out| out.write_all(&bytes))?;
        }
        StoreCommand::History { model } => {
            let lines = history(&snapshots, model.as_deref());
            model.as_deref().filter(|_| lines.is_empty()).map_or(Ok(()), |model| Err(unknown(model)))?;
            output::write(None, |out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))?;
        }
        StoreCommand::Verify => {
            let damage = store.verify(&Limits::default(), &rebuilding).map_err(&failed)?;
            if !damage.is_empty() {
                damage.into_iter().for_each(|error| tell("error", &failed(error).to_string()));
                return Ok(Status::Trouble);
            }
            output::write(None, |out| {
                writeln!(out, "the store is intact, with {}", counted(snapshots.len(), "snapshot"))
            })?;
        }
        StoreCommand::Backup { file } => {
            refuse_to_write_into(folder, Some(file))?;
            output::protect(Some(file), [])?;
            output::write(Some(file), |out| store.back_up(out).map_err(io::Error::other))?;
        }
        StoreCommand::Restore { .. } => {}
    }
    Ok(Status::Passed)
}

fn in_words(version: &Version) -> String {
    match version {
        Version::Bytes { hash, size, .. } => format!("{} {size:>9}", blake3::Hash::from(*hash)),
        Version::Unreadable(cause) => format!("unreadable: {}", printable(cause)),
    }
}

/// A line for each snapshot, or for each that changed `model`.
fn history(snapshots: &[Snapshot], model: Option<&str>) -> Vec<String> {
    let line = |(number, snapshot): (usize, &Snapshot)| {
        let removed = snapshot.changes.iter().filter(|(_, version)| version.is_none()).count();
        let what = match model {
            None => format!("{} added or changed, {removed} removed", snapshot.changes.len() - removed),
            Some(model) => snapshot
                .changes
                .iter()
                .find(|(name, _)| name == model)?
                .1
                .as_ref()
                .map_or("removed".to_owned(), in_words),
        };
        let name = snapshot.name.as_ref().map(|name| format!("  {name}")).unwrap_or_default();
        Some(format!("{number:>4}  {}  {what}{name}", local(snapshot).strftime("%Y-%m-%d %H:%M:%S %:z")))
    };
    (1..).zip(snapshots).filter_map(line).collect()
}
