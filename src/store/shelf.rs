//! The models of one snapshot, for checking and searching. Those of the last come from the index,
//! and earlier ones from the sources.

use super::index::{Index, ModelId};
use super::sources::{Snapshot, Version, state};
use super::{Error, Refusal, Result, Store};
use crate::language::Selector;
use crate::model::{Model, Outline};
use crate::read::{Extent, Limits, read_to};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Fewer than one model in so many are quicker to look up than to pick from the catalogue.
const FEW: usize = 32;

pub struct Shelf {
    store: Arc<Store>,
    snapshot: u64,
    index: Option<Index>,
    has_met_damage: AtomicBool,
}

/// A model on a shelf.
#[derive(Clone, Debug)]
pub struct Stored {
    pub name: Arc<str>,
    pub version: Version,
    id: Option<ModelId>,
}

impl Shelf {
    /// The snapshot with this number, or else the last. `rebuilding` is called if the index must first be made.
    pub fn new(store: &Arc<Store>, snapshot: Option<u64>, limits: &Limits, rebuilding: &dyn Fn()) -> Result<Self> {
        let last = store.head.snapshots;
        if last == 0 {
            return Err(Error::Other("the store has no snapshot yet; `bpmnq index` makes one".to_owned()));
        }
        let snapshot = snapshot.unwrap_or(last);
        let index = match (snapshot == last).then(|| store.index(limits, rebuilding)).transpose() {
            Err(Error::Full) => store.give_up_index().map(|()| None)?,
            index => index?,
        };
        Ok(Self { store: store.clone(), snapshot, index, has_met_damage: AtomicBool::new(false) })
    }

    /// Its number, and the snapshot itself.
    pub fn snapshot(&self) -> Result<(u64, Snapshot)> {
        Ok((self.snapshot, self.store.snapshots()?.swap_remove(self.snapshot as usize - 1)))
    }

    /// Whether some model could not be loaded only because the index is damaged.
    pub fn has_met_damage(&self) -> bool {
        self.has_met_damage.load(Ordering::Relaxed)
    }

    /// All models by name, each with whether it may have all the selectors of one of `needs`.
    pub fn all(&self, needs: &[Vec<&Selector>]) -> Result<Vec<(Stored, bool)>> {
        let Some(index) = &self.index else {
            let snapshots = self.store.snapshots()?;
            let files = state(&snapshots[..self.snapshot as usize]).into_iter();
            return Ok(files
                .map(|(name, version)| (Stored { name: name.into(), version: version.clone(), id: None }, true))
                .collect());
        };
        let relevant = index.relevance()?.models(needs)?;
        let entries = index.catalogue()?.into_par_iter();
        Ok(entries
            .map(|entry| {
                (
                    Stored { name: entry.name.into(), version: entry.version, id: Some(entry.id) },
                    relevant.contains(entry.id),
                )
            })
            .collect())
    }

    /// Just those that may, by name, and the number of all.
    pub fn relevant(&self, needs: &[Vec<&Selector>]) -> Result<(Vec<Stored>, usize)> {
        if let Some(index) = &self.index
            && let relevant = index.relevance()?.models(needs)?
            && relevant.len() as usize <= index.len() / FEW
        {
            let stored = |id: ModelId| {
                index.compiled(id)?.identity().map(|(name, version)| Stored {
                    name: name.into(),
                    version,
                    id: Some(id),
                })
            };
            let mut models: Vec<Stored> =
                Vec::from_iter(relevant).into_par_iter().map(stored).collect::<Result<_>>()?;
            models.sort_by(|a, b| a.name.cmp(&b.name));
            return Ok((models, index.len()));
        }
        let all = self.all(needs)?;
        let count = all.len();
        Ok((all.into_iter().filter_map(|(model, is_relevant)| is_relevant.then_some(model)).collect(), count))
    }

    /// The bytes of the file.
    pub fn read(&self, model: &Stored, buffer: &mut Vec<u8>) -> Result<()> {
        self.store.read(&model.version, buffer)
    }

    /// What `look` makes of the model's outline, if it has one that can be read.
    pub fn with_outline<T>(&self, model: &Stored, look: impl FnOnce(&Outline) -> Option<T>) -> Option<T> {
        look(&self.index.as_ref()?.compiled(model.id?).ok()?.outline().ok()??)
    }

    pub fn load(
        &self,
        model: &Stored,
        buffer: &mut Vec<u8>,
        limits: &Limits,
        extent: Extent,
    ) -> std::result::Result<Model, Refusal> {
        let is_compiled = extent < Extent::Attributes && matches!(model.version, Version::Bytes { .. });
        let loaded = match self.index.as_ref().zip(model.id).filter(|_| is_compiled) {
            Some((index, id)) => index.compiled(id).and_then(|compiled| compiled.model(extent)),
            None => self.read(model, buffer).map(|()| read_to(buffer, limits, extent)),
        };
        if let Err(Error::DamagedIndex) = loaded {
            self.has_met_damage.store(true, Ordering::Relaxed);
        }
        loaded.map_err(|error| (None, error.to_string()))?.map_err(|error| (Some(error.position), error.cause))
    }
}
