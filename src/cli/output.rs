//! Where a report goes: to a file, whole or not at all, or to standard output.

use super::Error;
use crate::batch::Workspace;
use crate::read::{Limits, RULE_ENDINGS, has_ending, is_import_name, is_model_name, read_model};
use crate::store::describe;
use clap::ValueEnum;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub type Out<'a> = BufWriter<&'a mut dyn Write>;

pub fn stdout_has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// The format that is asked for, or else the one that the ending of `path` stands for.
pub fn format<F: ValueEnum>(asked: Option<F>, path: Option<&Path>, usual: F) -> Result<F, Error> {
    match (asked, path.and_then(Path::extension).map(|ending| ending.to_string_lossy())) {
        (None, Some(ending)) => F::from_str(&ending, true)
            .map_err(|_| Error::Other(format!("no format has the ending .{ending}; choose one with --format"))),
        (asked, _) => Ok(asked.unwrap_or(usual)),
    }
}

/// Refuses an output that is one of the inputs, a rule file, a model, or a project's file, baseline or waivers.
pub fn protect<'a>(output: Option<&Path>, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
    protect_inputs(output, inputs).and_then(|()| output.map_or(Ok(()), protect_model))
}

/// For an output that is meant to replace a model.
pub fn protect_inputs<'a>(output: Option<&Path>, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
    let Some((output, Ok(target))) = output.map(|output| (output, output.canonicalize())) else { return Ok(()) };
    let config = Workspace::config_above(&target);
    let project = config.as_ref().and_then(|file| Workspace::open(Some(file), &[], None).ok());
    let of_project = project.into_iter().flat_map(|project| project.baseline_and_waivers()).chain([config]).flatten();
    let rule_file = has_ending(&target, &RULE_ENDINGS).then_some(target);
    refuse_among(output, of_project.chain(rule_file).chain(inputs.into_iter().map(Path::to_owned)))
}

/// They need not exist yet.
pub fn refuse_among(output: &Path, inputs: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).map(path_clean::clean).ok();
    let target = place(output);
    match inputs.into_iter().any(|input| place(&input) == target) {
        true => Err(Error::Other(format!("{} is an input, and is not overwritten", output.display()))),
        false => Ok(()),
    }
}

fn protect_model(output: &Path) -> Result<(), Error> {
    let is_model = |target: &Path| {
        let has_model = || std::fs::read(target).is_ok_and(|bytes| read_model(&bytes, &Limits::default()).is_ok());
        is_model_name(target) || is_import_name(target) || has_ending(target, &[".xml"]) && has_model()
    };
    if output.canonicalize().is_ok_and(|target| target.is_file() && is_model(&target)) {
        return Err(Error::Other(format!("{} is a model, and is not overwritten", output.display())));
    }
    Ok(())
}

pub fn write(path: Option<&Path>, report: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<(), Error> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        report(&mut out).and_then(|()| out.flush())
    };
    let path = path.filter(|path| *path != "-");
    let written = match path {
        None => buffered(&mut io::stdout().lock()),
        // A device or a pipe cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => File::create(path).and_then(|mut file| buffered(&mut file)),
        Some(path) => replace(&path.canonicalize().unwrap_or_else(|_| path.to_owned()), buffered),
    };
    match written {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let target = path.map_or("the output".into(), Path::to_string_lossy);
            Err(Error::Other(format!("cannot write {target}: {}", describe(&error))))
        }
        _ => Ok(()),
    }
}

/// A link at `path` is replaced, not followed.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
    // Made by hand, so that it gets the permissions of any new file.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let name = draft.path().to_owned();
    super::interrupt::drafting(&name, || {
        write(draft.as_file_mut())?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    })
}
