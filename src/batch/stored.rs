//! Models from a store in the place of files, and files into a store.

use super::files::{ModelFile, ModelFiles, Origin, identity, list_files};
use super::parallel::map;
use super::project::Progress;
use super::workspace::Workspace;
use crate::language::Selector;
use crate::read::wsdl::Depth;
use crate::read::{IMPORT_ENDINGS, Limits, callees, has_ending, is_import_name};
use crate::store::{Error, Found, Shelf, Snapshot, Store, Stored, Update, Updated};
use path_clean::PathClean;
use rustc_hash::FxHashSet;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// The coarsest file systems keep times to this, so a younger file could change and keep its time.
const TICK: Duration = Duration::from_secs(2);

impl ModelFile {
    fn on(shelf: &Arc<Shelf>, model: Stored, is_relevant: bool) -> Self {
        let file = Self::named(model.name.clone(), PathBuf::new());
        Self { origin: Origin::Store(Arc::new((shelf.clone(), model))), is_relevant, ..file }
    }
}

impl ModelFiles {
    /// All models, of which only those with all the selectors of one of `needs` will be loaded.
    pub fn all_on(shelf: &Arc<Shelf>, needs: &[Vec<&Selector>]) -> Result<Self, Error> {
        let files = shelf.all(needs)?.into_iter().map(|(model, is_relevant)| ModelFile::on(shelf, model, is_relevant));
        Ok(Self { files: files.collect(), is_whole: true, ..Self::default() })
    }

    /// Just the models that may have all of `selectors`.
    pub fn relevant_on(shelf: &Arc<Shelf>, selectors: Vec<&Selector>) -> Result<Self, Error> {
        let (models, count) = shelf.relevant(&[selectors])?;
        let files: Vec<_> = models.into_iter().map(|model| ModelFile::on(shelf, model, true)).collect();
        Ok(Self { left_out: count - files.len(), shelf: Some(shelf.clone()), files, is_whole: true, ..Self::default() })
    }

    /// The models that may have `selector`, if any were left out.
    pub(super) fn left_out_with(&self, selector: &Selector) -> Vec<ModelFile> {
        let shelf = self.shelf.as_ref().filter(|_| self.left_out > 0);
        shelf.and_then(|shelf| Self::relevant_on(shelf, vec![selector]).ok()).unwrap_or_default().files
    }
}

/// None if a change might not show in it.
fn stamp(metadata: &Metadata, now: SystemTime) -> Option<u64> {
    let modified = metadata.modified().ok()?;
    // The time of the last change of status cannot be put back, as that of the contents can.
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        (SystemTime::UNIX_EPOCH + since, metadata.ino())
    };
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0);
    let nanoseconds =
        |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
    let facts = [metadata.len(), inode, nanoseconds(modified), nanoseconds(changed)].map(u64::to_le_bytes);
    (metadata.is_file() && changed + TICK < now).then(|| xxhash_rust::xxh3::xxh3_64(facts.as_flattened()))
}

/// The other models of the project that those of `found` call. A check of the files would follow these calls.
fn called_beside(found: &ModelFiles, limits: &Limits) -> Vec<ModelFile> {
    let others = found.others();
    if others.is_empty() {
        return others;
    }
    let all = Vec::from_iter(found.files.iter().chain(&others));
    let mentions = map(all.clone(), |buffer, file| file.skim(buffer, limits).unwrap_or_default());
    let called = callees(&Vec::from_iter(&mentions), 0..found.files.len());
    called.ones().filter(|&at| at >= found.files.len()).map(|at| all[at].clone()).collect()
}

/// The files under some paths, ready to be put into a store.
pub struct Indexing {
    roots: Vec<PathBuf>,
    project: Option<Workspace>,
    pub found: ModelFiles,
    /// The names that processes import, and that no file has.
    lacking: FxHashSet<PathBuf>,
}

impl Indexing {
    /// `stored` gives the names that the store has.
    pub fn new(
        workspace: &Workspace,
        paths: &[PathBuf],
        stored: impl FnOnce() -> Vec<String>,
        limits: &Limits,
    ) -> Self {
        let roots = if paths.is_empty() { workspace.roots() } else { paths.to_vec() };
        let mut found = workspace.models(paths);
        found.files.extend(called_beside(&found, limits));
        // They may have been called until now, or be called by what stays.
        if found.others.is_some() {
            let stored: FxHashSet<_> = stored().iter().map(|name| workspace.path_of(name)).collect();
            let others = found.others().into_iter().filter(|file| stored.contains(&workspace.path_of(&file.name)));
            found.files.extend(others);
        }
        let list = |root: &Path| list_files(root, &IMPORT_ENDINGS, &|path| workspace.ignores(path));
        let (mut models, mut imports): (Vec<_>, Vec<_>) =
            std::mem::take(&mut found.files).into_iter().partition(|file| !is_import_name(&*file.name));
        let listed = roots.iter().filter(|root| root.is_dir()).flat_map(|root| list(root)).flatten();
        imports.extend(listed.map(|(path, _)| ModelFile::at(path.clean())));
        let processes = models.extract_if(.., |file| has_ending(&file.path, &[".bpel"])).collect();
        let imported = map(processes, |buffer, file: ModelFile| (file.imported(buffer, limits, Depth::All), file));
        let mut lacking = FxHashSet::default();
        for (names, process) in imported {
            let (there, absent): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.is_file());
            lacking.extend(absent);
            if let Some(odd) = there.iter().find(|name| !is_import_name(name)) {
                let cause = format!("a store cannot keep its import {}; name that *.wsdl or *.xsd", odd.display());
                found.unreadable.push(process.unreadable(cause));
            } else {
                imports.extend(there.into_iter().map(ModelFile::at));
                models.push(process);
            }
        }
        models.sort_by(|a, b| a.name.cmp(&b.name));
        imports.sort_by(|a, b| a.name.cmp(&b.name));
        imports.dedup_by(|a, b| a.name == b.name);
        // Schemas are of use only beside a WSDL.
        let has_wsdl = imports.iter().any(|file| has_ending(&file.path, &IMPORT_ENDINGS[..1]));
        found.files = models.into_iter().chain(imports.into_iter().filter(|_| has_wsdl)).collect();
        Self { roots, project: workspace.config_file.is_some().then(|| workspace.clone()), found, lacking }
    }

    /// The paths that give no model. Either they are mistyped, or their models are gone.
    pub fn barren_roots(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.roots.iter().filter_map(|root| {
            let empty =
                self.found.unreadable.iter().find(|folder| Path::new(&*folder.name) == root && root.read_dir().is_ok());
            Some((&**root, if root.exists() { &*empty?.cause } else { "no such file or directory" }))
        })
    }

    /// Whether a model of this name lies under `root`, however the two are spelled.
    pub fn lies_under(name: &str, root: &Path) -> bool {
        let plain = |path: &Path| path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>();
        let (name, plain_root) = (plain(Path::new(name)), plain(root));
        let is_inside = |rest: &Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
        let absolute = |path: &Path| {
            path.ancestors()
                .find_map(|outer| Some(outer.join(".").canonicalize().ok()?.join(path.strip_prefix(outer).ok()?)))
        };
        name.strip_prefix(&plain_root).is_ok_and(is_inside)
            || absolute(&name).is_some_and(|name| name.starts_with(identity(root)))
    }

    pub fn update(
        &self,
        store: &mut Store,
        snapshot: Snapshot,
        limits: &Limits,
        progress: Progress,
        rebuilding: &dyn Fn(),
    ) -> Result<Updated, Error> {
        let barren: Vec<&Path> = self.barren_roots().map(|(root, _)| root).collect();
        let is_there = |name: &str| !barren.contains(&Path::new(name));
        let files: Vec<_> = self.found.files.iter().filter(|file| is_there(&file.name)).collect();
        // A folder that cannot be searched stays in the store as unreadable, in the place of its models.
        let folders: Vec<_> = self.found.unreadable.iter().filter(|folder| is_there(&folder.name)).collect();
        let now = SystemTime::now();
        let mut found = map(files.clone(), |_, file| {
            let metadata = file.path.metadata().ok();
            Found {
                name: &file.name,
                size: metadata.as_ref().map_or(0, Metadata::len),
                stamp: metadata.and_then(|metadata| stamp(&metadata, now)),
            }
        });
        found.extend(folders.iter().map(|folder| Found { name: &folder.name, size: 0, stamp: None }));
        let read = |place: usize, buffer: &mut Vec<u8>| match files.get(place) {
            Some(file) => file.read(buffer, limits).map_err(|unreadable| unreadable.cause),
            None => Err(folders[place - files.len()].cause.clone()),
        };
        let project_roots = self.project.as_ref().map(Workspace::roots).unwrap_or_default();
        let is_gone = |name: &str, project: &Workspace| {
            let path = Path::new(name);
            !path.exists() && !project.path_of(name).starts_with("../")
                || project.ignores(path) && project.lies_under(name, &project_roots)
        };
        let was_searched_for = |name: &str| {
            self.roots.iter().any(|root| Self::lies_under(name, root))
                || self.lacking.contains(Path::new(name))
                || self.project.as_ref().is_some_and(|it| is_gone(name, it))
        };
        store.update(
            &Update { found: &found, read: &read, was_searched_for: &was_searched_for, snapshot, limits, progress },
            rebuilding,
        )
    }
}
