//! Finds model files, and reads one.

use super::audit::Unreadable;
use super::git::Blob;
use crate::model::Model;
use crate::read::{Extent, Imports, Limits, MODEL_ENDINGS, Mentions, ReadError, has_ending, is_model_name, read_to};
use crate::render::Picture;
use crate::store::{Shelf, Stored, Version, describe};
use path_clean::PathClean;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// Where a model comes from. [`ModelFile::read`] is the only way to its bytes.
#[derive(Clone)]
pub struct ModelFile {
    /// Empty if it is in a store.
    pub path: PathBuf,
    pub name: Arc<str>,
    pub(super) origin: Origin,
    pub is_link: bool,
    /// Otherwise the store knows that it need not be loaded.
    pub(super) is_relevant: bool,
    /// For an earlier version: by their absolute paths, what the imports that have changed held, if they were there.
    pub(super) earlier_imports: Option<Arc<FxHashMap<PathBuf, Option<Blob>>>>,
}

#[derive(Clone)]
pub(super) enum Origin {
    Disk,
    Store(Arc<(Arc<Shelf>, Stored)>),
    Git(Arc<Blob>),
    /// An editor has it open.
    Buffer(Arc<[u8]>),
}

/// Gives the models of a project that are not among those given.
type Others = Arc<dyn Fn(&[ModelFile]) -> Vec<ModelFile> + Send + Sync>;

#[derive(Default)]
pub struct ModelFiles {
    /// Sorted by name, each once.
    pub files: Vec<ModelFile>,
    pub unreadable: Vec<Unreadable>,
    /// These are all that the rules were written for: a project or, without one, a folder.
    pub is_whole: bool,
    /// What else they may call. It is listed only if one of them calls anything.
    pub(super) others: Option<Others>,
    /// The number of irrelevant models that are not even listed, and where they are.
    pub left_out: usize,
    pub(super) shelf: Option<Arc<Shelf>>,
}

impl ModelFiles {
    /// `files`, which may call the `others`.
    pub(super) fn calling(files: Vec<ModelFile>, others: Vec<ModelFile>) -> Self {
        let others = (!others.is_empty()).then(|| Arc::new(move |_: &[ModelFile]| others.clone()) as _);
        Self { files, others, ..Self::default() }
    }

    pub(super) fn others(&self) -> Vec<ModelFile> {
        self.others.as_ref().map(|others| others(&self.files)).unwrap_or_default()
    }
}

/// The models in `paths`. If those `are_implied`, no name begins with `./`.
pub(super) fn find_models(paths: &[PathBuf], are_implied: bool, ignores: &dyn Fn(&Path) -> bool) -> ModelFiles {
    let mut found = ModelFiles::default();
    let mut seen = FxHashSet::default();
    // Resolving a path takes a call to the system for each of its parts, so it is done once for a folder.
    let mut folders = FxHashMap::default();
    let mut in_folder = |path: &Path| {
        let folder = folders.entry(path.with_file_name(".")).or_insert_with_key(|folder: &PathBuf| identity(folder));
        folder.join(path.file_name().unwrap_or_default())
    };
    for root in paths {
        // What is named outright is meant, even if the project ignores it.
        let is_meant = !are_implied && ignores(root);
        let listed = list_files(root, &MODEL_ENDINGS, &|path| !is_meant && ignores(path));
        found.is_whole |= !matches!(&listed[..], [Ok((only, _))] if only == root);
        if listed.is_empty() {
            found
                .unreadable
                .push(Unreadable::new(root, format!("this folder has no model (*{})", MODEL_ENDINGS.join(", *"))));
        }
        for file in listed {
            match file {
                // Paths can overlap, and a model that came twice would make calls to it ambiguous.
                Ok((path, is_link))
                    if paths.len() > 1 && !seen.insert(if is_link { identity(&path) } else { in_folder(&path) }) => {}
                Ok((path, true))
                    if paths.len() <= 1
                        && path != *root
                        && identity(&path).starts_with(identity(root))
                        && is_model_name(&identity(&path)) => {}
                Ok((path, is_link)) => {
                    let shown = path.to_string_lossy();
                    let name = shown.strip_prefix("./").filter(|_| are_implied).unwrap_or(&shown).into();
                    found.files.push(ModelFile { is_link, ..ModelFile::named(name, path) });
                }
                Err(unreadable) => found.unreadable.push(unreadable),
            }
        }
    }
    found.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    found
}

/// The absolute path of a file, and where the links on that lead.
pub(super) fn places_of(name: &Path) -> impl Iterator<Item = PathBuf> {
    [identity(Path::new(".")).join(name).clean(), identity(name)].into_iter()
}

pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// `root` itself if it is no folder, or else the files in it that have one of `endings`, each with
/// whether it is a link.
pub fn list_files(
    root: &Path,
    endings: &[&str],
    ignores: &dyn Fn(&Path) -> bool,
) -> Vec<Result<(PathBuf, bool), Unreadable>> {
    let kind = root.symlink_metadata().map(|metadata| metadata.file_type());
    if kind.as_ref().is_ok_and(|kind| kind.is_file()) || !root.is_dir() {
        return vec![Ok((root.to_owned(), kind.is_ok_and(|kind| kind.is_symlink())))];
    }
    let mut files = Vec::new();
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || entry.file_name() != ".git" && !ignores(entry.path());
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && has_ending(entry.path(), endings) => {
                let is_link = entry.path_is_symlink();
                files.push(Ok((entry.into_path(), is_link)));
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(root);
                // Behind a link back up lies nothing new, and behind a broken one with another name no model.
                if let Some(cause) =
                    error.io_error().filter(|_| (has_ending(path, endings) || path.is_dir()) && !ignores(path))
                {
                    files.push(Err(Unreadable::new(path, describe(cause))));
                }
            }
        }
    }
    files
}

impl Unreadable {
    pub(super) fn new(path: &Path, cause: String) -> Self {
        Self { name: path.to_string_lossy().into(), position: None, cause }
    }
}

impl ModelFile {
    pub fn at(path: PathBuf) -> Self {
        Self::named(path.to_string_lossy().into(), path)
    }

    pub(super) fn named(name: Arc<str>, path: PathBuf) -> Self {
        Self { name, path, origin: Origin::Disk, is_link: false, is_relevant: true, earlier_imports: None }
    }

    /// The name of the file at `location`. The empty one is the WSDL that has the model's name.
    pub fn import_name(&self, location: &str) -> PathBuf {
        let (own, decoded) =
            (Path::new(&*self.name), percent_encoding::percent_decode_str(location).decode_utf8_lossy());
        match location {
            "" => own
                .with_file_name(self.name.rsplit('/').next().unwrap_or_default().replace(".bpmn20.", "."))
                .with_extension("wsdl"),
            _ if let Some(path) = url::Url::parse(location)
                .ok()
                .filter(|it| it.scheme() == "file")
                .and_then(|it| it.to_file_path().ok()) =>
            {
                path
            }
            _ => own.with_file_name("").join(decoded.replace('\\', "/")),
        }
        .clean()
    }

    /// Its bytes, from where the model comes from.
    pub fn import(&self, location: &str, limits: &Limits) -> Result<Vec<u8>, String> {
        let (name, mut bytes) = (self.import_name(location), Vec::new());
        if let Some((shelf, _)) = self.stored() {
            return shelf.import(&name).map_err(|error| error.to_string());
        }
        let earlier =
            |changed: &'_ FxHashMap<_, Option<Blob>>| places_of(&name).find_map(|it| changed.get(&it).cloned());
        let origin = match self.earlier_imports.as_deref().and_then(earlier) {
            Some(Some(blob)) => Origin::Git(Arc::new(blob)),
            None if name.is_file() => Origin::Disk,
            _ => return Err("there is no such file".to_owned()),
        };
        Self { origin, ..Self::at(name) }.read(&mut bytes, limits).map(|()| bytes).map_err(|error| error.cause)
    }

    /// `bytes` are those that were read from it.
    pub fn picture(&self, bytes: Vec<u8>, limits: &Limits) -> Result<Picture, Unreadable> {
        Picture::with_imports(
            bytes,
            limits,
            Some(Imports { read: &|location| self.import(location, limits), more: &[] }),
        )
        .map_err(|error| self.refusal(error))
    }

    pub(super) fn stored(&self) -> Option<&(Arc<Shelf>, Stored)> {
        if let Origin::Store(stored) = &self.origin { Some(stored) } else { None }
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.origin, Origin::Disk) && !self.path.is_file()
    }

    pub fn stored_hash(&self) -> Option<blake3::Hash> {
        if let Version::Bytes { hash, .. } = self.stored()?.1.version { Some(hash.into()) } else { None }
    }

    /// Puts its bytes in the place of those in `buffer`.
    pub fn read(&self, buffer: &mut Vec<u8>, limits: &Limits) -> Result<(), Unreadable> {
        let failed = |error: io::Error| self.unreadable(describe(&error));
        match &self.origin {
            Origin::Disk => {}
            Origin::Buffer(bytes) => {
                bytes[..].clone_into(buffer);
                return Ok(());
            }
            Origin::Store(stored) => {
                return stored.0.read(&stored.1, buffer).map_err(|error| self.unreadable(error.to_string()));
            }
            Origin::Git(blob) => return blob.read(buffer, limits.file_bytes.saturating_add(1)).map_err(failed),
        }
        let file = File::open(&self.path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        limits.admit(size).map_err(|error| self.refusal(error))?;
        buffer.clear();
        buffer.reserve(size as usize + 1);
        // A pipe does not know its size.
        file.take(limits.file_bytes.saturating_add(1)).read_to_end(buffer).map(drop).map_err(failed)
    }

    pub fn skim(&self, buffer: &mut Vec<u8>, limits: &Limits) -> Result<Mentions, Unreadable> {
        self.read(buffer, limits).map(|()| Mentions::skim(buffer))
    }

    /// Reads the model. If it is a file, `buffer` is left with its bytes.
    pub fn load(&self, buffer: &mut Vec<u8>, limits: &Limits, extent: Extent) -> Result<Model, Unreadable> {
        self.load_with(buffer, &[], limits, extent)
    }

    /// As if it also imported the locations `more`.
    pub fn load_with(
        &self,
        buffer: &mut Vec<u8>,
        more: &[String],
        limits: &Limits,
        extent: Extent,
    ) -> Result<Model, Unreadable> {
        let imports = Imports { read: &|location| self.import(location, limits), more };
        if let Some((shelf, model)) = self.stored() {
            let refused = |(position, cause)| Unreadable { position, ..self.unreadable(cause) };
            return shelf.load(model, buffer, limits, extent, imports).map_err(refused);
        }
        self.read(buffer, limits)?;
        read_to(buffer, limits, extent, Some(imports)).map_err(|error| self.refusal(error))
    }

    pub fn unreadable(&self, cause: String) -> Unreadable {
        Unreadable { name: self.name.clone(), position: None, cause }
    }

    pub fn refusal(&self, error: ReadError) -> Unreadable {
        Unreadable { position: Some(error.position), ..self.unreadable(error.cause) }
    }
}
