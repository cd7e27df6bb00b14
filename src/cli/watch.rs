//! `bpmnq watch`.

use super::arguments::ProjectArguments;
use super::watcher::{Saves, WatchArguments, Watched};
use super::work::start_threads;
use super::{Error, Status, output};
use crate::batch::{RulesError, Scope, Session};
use crate::report::{Style, write_changes};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use std::io::{BufWriter, Write};
use std::sync::mpsc;

/// A mistake in a file may be mended by the next save, but not a path that leads nowhere.
pub fn start(arguments: &WatchArguments, project: &ProjectArguments, scope: Scope) -> Result<Session, Error> {
    if let Some(path) = arguments.paths.iter().find(|path| !path.exists()) {
        return Err(Error::Other(format!("{}: no such file or directory", path.display())));
    }
    start_threads(None)?;
    let session = arguments.session(project, scope);
    match &session.trouble {
        None | Some(RulesError::Mistakes(_)) => Ok(session),
        Some(trouble) => Err(trouble.clone().into()),
    }
}

pub fn run(arguments: &WatchArguments, project: &ProjectArguments) -> Result<Status, Error> {
    let (session, (sender, saves)) =
        (start(arguments, project, Scope::Paths(arguments.paths.clone()))?, mpsc::channel());
    let mut watched = Watched::new(session, move |saves| _ = sender.send(saves)).map_err(Error::Other)?;
    let (style, zone) = (Style { colour: output::stdout_has_colour(), ..Style::default() }, TimeZone::system());
    for mut batch in [Saves::of_everything()].into_iter().chain(&saves) {
        saves.try_iter().for_each(|later| batch.join(later));
        let typos: Vec<String> = watched.session.audit.typos.iter().map(|typo| typo.text.clone()).collect();
        let update = watched.take_in(&batch).map_err(Error::Other)?;
        if update.is_reload || !update.changes.is_empty() {
            let time = Timestamp::now().to_zoned_datetime(zone.clone()).strftime("%H:%M:%S").to_string();
            let mut out = BufWriter::new(std::io::stdout().lock());
            if write_changes(&watched.session, &update, &typos, &time, style, &mut out)
                .and_then(|()| out.flush())
                .is_err()
            {
                break;
            }
        }
    }
    Ok(Status::Passed)
}
