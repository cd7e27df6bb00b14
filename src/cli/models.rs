//! The models that a command works on: files, or a snapshot of a store.

use super::arguments::ModelArguments;
use super::work::{start_threads, with_progress};
use super::{Error, evidence, output, store};
use crate::batch::{ModelFile, ModelFiles, Reading, RuleSource, Workspace};
use crate::read::Limits;
use crate::store::Shelf;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a command must keep apart from its models.
pub struct Surroundings<'a, 'e> {
    pub workspace: &'a Workspace,
    pub limits: Limits,
    pub for_pictures: bool,
    pub rule_sources: &'a [RuleSource],
    pub outputs: &'a [&'a Path],
    pub evidence: Option<&'a mut evidence::Folder<'e>>,
}

impl Surroundings<'_, '_> {
    /// The models in `paths`, which nothing will overwrite.
    pub fn find(&mut self, paths: &[PathBuf]) -> Result<ModelFiles, Error> {
        let mut found = self.workspace.models(paths);
        self.evidence.as_ref().inspect(|folder| folder.leave_out_evidence(&mut found, paths, &self.limits));
        self.protect(&found.files).map(|()| found)
    }

    fn protect(&mut self, files: &[ModelFile]) -> Result<(), Error> {
        let rule_files = self.rule_sources.iter().filter_map(|source| source.path.as_deref());
        for output in self.outputs.iter().filter_map(|output| Some((*output, output.canonicalize().ok()?))) {
            let has_its_name = |path: &Path| {
                path.file_name().zip(output.1.file_name()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
            };
            let suspects = files.iter().filter(|file| file.is_link || has_its_name(&file.path));
            output::protect(Some(output.0), suspects.map(|file| &*file.path).chain(rule_files.clone()))?;
        }
        if let Some(folder) = &mut self.evidence {
            folder.reserve(files.iter().map(|file| &*file.path).chain(rule_files));
        }
        Ok(())
    }
}

impl ModelArguments {
    /// Does `job` on the files, or on what `pick` takes from the store.
    pub fn with_models<T>(
        &self,
        mut surroundings: Surroundings,
        pick: impl Fn(&Arc<Shelf>) -> crate::store::Result<ModelFiles>,
        job: impl Fn(Reading, &ModelFiles) -> T,
    ) -> Result<T, Error> {
        let Surroundings { limits, for_pictures, .. } = surroundings;
        let found = match (&self.store, &self.paths[..]) {
            (None, paths) => surroundings.find(paths)?,
            (Some(_), []) => surroundings.protect(&[]).map(|()| ModelFiles::default())?,
            (Some(_), _) => return Err(Error::Other("--store cannot be used with a PATH".to_owned())),
        };
        if found.files.len() != 1 {
            start_threads(self.jobs)?;
        }
        let run = |found: &ModelFiles| {
            with_progress(found.files.len(), |progress| job(Reading { limits, progress, for_pictures }, found))
        };
        let Some(folder) = &self.store else { return Ok(run(&found)) };
        store::check_origin(folder, surroundings.workspace)?;
        surroundings.outputs.iter().try_for_each(|output| store::refuse_to_write_into(folder, Some(output)))?;
        store::with_shelf(folder, self.as_of.as_deref(), &limits, |shelf| {
            let found = pick(shelf)?;
            if found.files.is_empty() && found.left_out == 0 {
                return Err(crate::store::Error::Other("this snapshot has no model".to_owned()));
            }
            // The process is about to end, which frees it all at once.
            Ok(run(&std::mem::ManuallyDrop::new(found)))
        })
    }
}
