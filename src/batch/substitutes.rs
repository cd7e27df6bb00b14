//! Matches candidate services against a query, in parallel.

use super::audit::Unreadable;
use super::files::{ModelFile, ModelFiles};
use super::parallel::map;
use super::project::Reading;
use crate::read::Extent;
use crate::services::substitute::{Fit, Query};
use crate::store::{self, Shelf};
use std::sync::Arc;

#[derive(Default)]
pub struct Substitutes {
    /// Sorted by name.
    pub candidates: Vec<(Arc<str>, Fit)>,
    pub unreadable: Vec<Unreadable>,
    /// The others lack an operation, as the store's index tells.
    pub loaded: usize,
}

impl Substitutes {
    /// The models that may take all operations. It notes an operation that each other one lacks.
    pub fn pick(&mut self, shelf: &Arc<Shelf>, query: &Query) -> store::Result<ModelFiles> {
        let needs = query.needs();
        let selectors: Vec<_> = needs.iter().map(|(_, selector)| selector).collect();
        let mut found = ModelFiles::all_on(shelf, &[Vec::new()])?;
        let stored: Vec<_> = found.files.iter().filter_map(|file| Some(&file.stored()?.1)).collect();
        let lacks: Vec<_> = shelf.lacks(&stored, &selectors)?.into_iter().map(|at| at.map(|at| needs[at].0)).collect();
        let lacking =
            found.files.iter().zip(&lacks).filter_map(|(file, &lacks)| Some((file.name.clone(), Fit::lacking(lacks?))));
        self.candidates = lacking.collect();
        let mut lacks = lacks.into_iter();
        found.files.retain(|_| lacks.next().flatten().is_none());
        found.left_out = self.candidates.len();
        Ok(found)
    }

    /// Adds those of `found` that are not `is_the_process`.
    pub fn add(
        &mut self,
        reading: Reading,
        query: &Query,
        found: &ModelFiles,
        is_the_process: impl Fn(&ModelFile) -> bool,
    ) {
        let limits = &reading.limits;
        let judge = |buffer: &mut Vec<u8>, file: &ModelFile| {
            (reading.progress)();
            let model = file.load(buffer, limits, Extent::Attributes)?;
            Ok((file.name.clone(), query.fit(&model, || file.wsdl(buffer, &[], limits))))
        };
        self.unreadable.clone_from(&found.unreadable);
        for result in map(found.files.iter().filter(|file| !is_the_process(file)).collect(), judge) {
            self.loaded += 1;
            result.map_or_else(|error| self.unreadable.push(error), |candidate| self.candidates.push(candidate));
        }
        self.candidates.sort_by(|one, other| one.0.cmp(&other.0));
    }

    pub fn fitting(&self) -> usize {
        self.candidates.iter().filter(|(_, fit)| *fit == Fit::Fits).count()
    }
}
