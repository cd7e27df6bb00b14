//! `--since`: which models a change can affect.

use super::audit::Unreadable;
use super::earlier::Earlier;
use super::files::{ModelFile, ModelFiles, Origin, identity, places_of};
use super::git::{Blob, Changes, Past, would_add};
use super::parallel::map;
use super::workspace::Workspace;
use crate::read::wsdl::Depth;
use crate::read::{Limits, Mentions, callees, callers, has_ending, is_import_name, is_model_name};
use crate::store::KnownMentions;
use path_clean::PathClean;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A project as it is, beside what git says it was.
pub struct Since<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) top: &'a Path,
    pub changes: Changes,
    pub(super) limits: Limits,
}

/// The models to check, as they are and as they were.
pub struct Affected {
    pub now: ModelFiles,
    pub before: ModelFiles,
    /// The names of those that are still there, and that the project file now leaves out.
    pub left_out: Vec<Arc<str>>,
}

impl<'a> Since<'a> {
    pub fn new(workspace: &'a Workspace, revision: &str, limits: Limits) -> Result<Self, String> {
        let top = workspace
            .repository
            .as_deref()
            .ok_or("--since compares with git's history, and this is no git repository")?;
        Ok(Self { workspace, top, changes: Changes::since(top, revision)?, limits })
    }

    pub(super) fn path_of(&self, name: &Path) -> String {
        self.workspace.path_from(self.top, &name.to_string_lossy())
    }

    /// What `file` held at the merge base: None if the same, and else perhaps nothing. And what it
    /// mentions now, if the store knows.
    fn survey<'k>(
        &self,
        file: &ModelFile,
        known: &'k KnownMentions,
    ) -> (Option<Option<Box<ModelFile>>>, Option<&'k Mentions>) {
        let mut past = self.changes.past(&self.workspace.path_from(self.top, &file.name));
        if matches!(past, Past::Untracked) || file.is_link && matches!(past, Past::Same(_)) {
            past = self.changes.past(&self.path_of(&identity(&file.path)));
        }
        let (before, id) = match past {
            Past::Same(id) => (None, id),
            Past::Was(blob) => {
                (Some(Some(Box::new(ModelFile { origin: Origin::Git(Arc::new(blob.clone())), ..file.clone() }))), None)
            }
            Past::Absent | Past::Untracked => (Some(None), None),
        };
        (before, id.and_then(|id| known.of(&id)))
    }

    /// Those of `found`, which lie under `paths`, that have changed or call what has, with all that they call.
    pub fn affected(
        &self,
        found: &ModelFiles,
        known: &KnownMentions,
        paths: &[PathBuf],
        earlier: &Earlier,
    ) -> Affected {
        let others = found.others();
        let files: Vec<&ModelFile> = found.files.iter().chain(&others).collect();
        let (mut before, mut mentions): (Vec<_>, Vec<_>) = files.iter().map(|file| self.survey(file, known)).unzip();
        let unknown = files.iter().zip(&mentions).filter(|(_, known)| known.is_none());
        let skimmed = map(unknown.collect(), |buffer, (file, _)| file.skim(buffer, &self.limits).ok());
        // Those that stay unknown cannot be read.
        mentions.iter_mut().filter(|it| it.is_none()).zip(&skimmed).for_each(|(it, skimmed)| *it = skimmed.as_ref());
        let (is_everything, mut left_out) = (earlier.settings_differ || self.changes.has_changed_link, Vec::new());
        if earlier.settings_differ && (paths.is_empty() || self.workspace.config_file.is_some()) {
            let [(old, old_roots), (new, roots)] = [&earlier.workspace, self.workspace].map(|it| (it, it.roots()));
            let has_joined = |file: &ModelFile| {
                !old.includes(&file.name, &old_roots) && (paths.is_empty() || new.includes(&file.name, &roots))
            };
            files.iter().zip(&mut before).filter(|(file, _)| has_joined(file)).for_each(|(_, it)| *it = Some(None));
            let names: FxHashSet<_> = files.iter().map(|file| self.workspace.path_of(&file.name)).collect();
            let is_left_out =
                |file: &ModelFile| !names.contains(&self.workspace.path_of(&file.name)) && file.path.is_file();
            left_out.extend(old.models(&[]).files.into_iter().filter(is_left_out));
        }
        // If all that was asked for is new, its folder may be another one renamed. A project knows where its models were.
        let may_have_moved = !paths.is_empty()
            && self.workspace.config_file.is_none()
            && before[..found.files.len()].iter().all(|before| matches!(before, Some(None)))
            && self.absent(paths, earlier, false).is_empty();
        let (missing, deleted): (Vec<_>, Vec<_>) =
            self.absent(paths, earlier, may_have_moved).into_iter().partition(|(_, is_missing)| *is_missing);
        let (deleted, asked) = (deleted.into_iter().map(|(file, _)| file).collect::<Vec<_>>(), found.files.len());
        let missing = missing
            .iter()
            .map(|(file, _)| file.unreadable("it has changed, and this sparse checkout lacks it".to_owned()));
        // The files as they are, then the earlier version of each that has changed, then the deleted ones.
        let replaced: Vec<(usize, &ModelFile)> =
            before.iter().enumerate().filter_map(|(at, old)| Some((at, old.as_ref()?.as_deref()?))).collect();
        let old: Vec<&ModelFile> = replaced.iter().map(|(_, file)| *file).chain(&deleted).collect();
        let old_mentions = map(old, |buffer, file| file.skim(buffer, &self.limits).unwrap_or_default());
        let nothing = Mentions::default();
        let all: Vec<&Mentions> = mentions.iter().map(|known| known.unwrap_or(&nothing)).chain(&old_mentions).collect();

        let (imports, importers) = self.changed_imports(&files);
        let imports = (!imports.is_empty()).then(|| Arc::new(imports));
        let is_changed = |&at: &usize| {
            at >= files.len()
                || is_everything
                || before[at].is_some()
                || mentions[at].is_none()
                || importers.contains(&at)
        };
        let mut checked = callers(&all, (0..all.len()).filter(is_changed));
        checked.extend((0..all.len()).filter(is_changed));
        let called = callees(&all, checked.ones());
        let is_asked = |at: usize| at < asked && checked.contains(at);
        let version_before = |at: usize| {
            let file = before[at].as_ref().map_or(Some(files[at]), Option::as_deref)?;
            Some(ModelFile { earlier_imports: imports.clone(), ..file.clone() })
        };
        let mut is_called = called.clone();
        replaced
            .iter()
            .zip(files.len()..)
            .filter(|(_, old)| called.contains(*old))
            .for_each(|((at, _), _)| is_called.insert(*at));
        let side = |version: &dyn Fn(usize) -> Option<ModelFile>, more: &[ModelFile], more_called: Vec<ModelFile>| {
            let mut own: Vec<_> =
                (0..asked).filter(|&at| is_asked(at)).filter_map(version).chain(more.iter().cloned()).collect();
            own.sort_by(|a, b| a.name.cmp(&b.name));
            let others: Vec<_> = is_called
                .ones()
                .filter(|&at| at < files.len() && !is_asked(at))
                .filter_map(version)
                .chain(more_called)
                .collect();
            ModelFiles::calling(own, others)
        };
        let now = ModelFiles {
            unreadable: found.unreadable.iter().cloned().chain(missing).chain(self.obscure(paths, earlier)).collect(),
            is_whole: found.is_whole && is_everything,
            ..side(&|at| Some(files[at].clone()), &[], Vec::new())
        };
        // What the project now leaves out could still be called then.
        let as_it_was =
            |file: &ModelFile| self.survey(file, known).0.map_or(Some(file.clone()), |old| old.map(|old| *old));
        let before = side(&version_before, &deleted, left_out.iter().filter_map(as_it_was).collect());
        let left_out = left_out.into_iter().map(|file| file.name).collect();
        Affected { before: ModelFiles { is_whole: now.is_whole, ..before }, now, left_out }
    }

    /// By their absolute paths, the imports that have changed with what they held. And the places of the files that import one.
    fn changed_imports(&self, files: &[&ModelFile]) -> (FxHashMap<PathBuf, Option<Blob>>, FxHashSet<usize>) {
        let processes = files.iter().enumerate().filter(|(_, file)| has_ending(&file.path, &[".bpel"]));
        let imported =
            map(processes.collect(), |buffer, (at, file)| (at, file.imported(buffer, &self.limits, Depth::Operations)));
        let named = self.changes.changed.iter().filter(|(path, _)| is_import_name(path));
        let mut changed: FxHashMap<_, _> = named.map(|(path, blob)| (self.top.join(path), blob.clone())).collect();
        let mut has_changed = |place: PathBuf| {
            let path = self.path_of(&place);
            let held = match self.changes.past(&path) {
                Past::Was(blob) => Some(blob.clone()),
                Past::Absent => None,
                Past::Untracked if place.is_file() && !path.starts_with("../") && would_add(self.top, &path) => None,
                Past::Untracked | Past::Same(_) => return false,
            };
            changed.insert(place, held);
            true
        };
        let names: FxHashSet<&PathBuf> = imported.iter().flat_map(|(_, names)| names).collect();
        let new: FxHashSet<_> = names.into_iter().filter(|name| places_of(name).any(&mut has_changed)).collect();
        let importers = imported.iter().filter(|(_, names)| names.iter().any(|name| new.contains(name)));
        let importers = importers.map(|(at, _)| *at).collect();
        (changed, importers)
    }

    /// `paths` and the roots of `workspace`, with where the links under them lead.
    fn reach(&self, paths: &[PathBuf], workspace: &Workspace) -> Vec<PathBuf> {
        let in_project = self.workspace.config_file.is_some() || paths.is_empty();
        let mut roots = [paths, &if in_project { workspace.roots() } else { Vec::new() }].concat();
        let links = self.changes.links().map(|link| self.workspace.name_of(self.top.join(link)));
        let links = links.filter(|link| workspace.includes(&link.to_string_lossy(), &roots));
        let targets =
            Vec::from_iter(links.filter_map(|link| Some(link.with_file_name("").join(link.read_link().ok()?).clean())));
        roots.extend(targets);
        roots
    }

    /// The changed submodules among the models, of which git cannot tell what they held or hold.
    fn obscure(&self, paths: &[PathBuf], earlier: &Earlier) -> impl Iterator<Item = Unreadable> {
        let names = self.changes.obscure.iter().map(|path| self.workspace.name_of(self.top.join(path)));
        let is_inside = move |name: &PathBuf| {
            let name = name.to_string_lossy();
            earlier.workspace.lies_under(&name, &self.reach(paths, &earlier.workspace))
                && !self.workspace.ignores(Path::new(&*name))
        };
        let cause =
            "this submodule has changed, and is gone or not checked out; check it out, ignore it, or leave out --since";
        names.filter(is_inside).map(|name| Unreadable::new(&name, cause.to_owned()))
    }

    /// The changed models under `paths` or in the project, or else `anywhere`, that are not on the
    /// disk, each with whether it should be.
    fn absent(&self, paths: &[PathBuf], earlier: &Earlier, anywhere: bool) -> Vec<(ModelFile, bool)> {
        let sides = LazyCell::new(|| [&earlier.workspace, self.workspace].map(|own| (own, self.reach(paths, own))));
        let mut absent = Vec::new();
        for (path, blob) in self.changes.changed.iter().filter(|(path, _)| is_model_name(Path::new(path))) {
            let (name, is_missing) =
                (self.workspace.name_of(self.top.join(path)), !self.changes.deleted.contains(path));
            let is_inside = || {
                let (workspace, roots) = &sides[usize::from(is_missing)];
                workspace.includes(&name.to_string_lossy(), roots)
            };
            if name.symlink_metadata().is_err()
                && (is_inside() || anywhere && !is_missing)
                && (is_missing || blob.is_some())
            {
                let origin = blob.clone().map_or(Origin::Disk, |blob| Origin::Git(Arc::new(blob)));
                absent.push((ModelFile { origin, ..ModelFile::at(name) }, is_missing));
            }
        }
        absent
    }
}
