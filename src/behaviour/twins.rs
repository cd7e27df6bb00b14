//! Sweeps that differ only in the token that they begin with, such as the error end events of many
//! branches. Whichever fires, the state is the same, so one that is enabled stands for them all.

use super::marking::PlaceId;
use super::monitor::Monitor;
use super::net::{Net, Special, Step, StepId, weight};
use super::table::Table;
use rustc_hash::FxHashMap;

/// Each family has a *stand-in*: an id beyond those of the steps, which lists have in the place of its members.
pub struct Twins {
    first_stand_in: StepId,
    families: Vec<Vec<StepId>>,
    stand_ins: FxHashMap<StepId, StepId>,
}

impl Twins {
    pub fn new(net: &Net, monitor: Option<Monitor>, zones_of: &Table) -> Self {
        let effect = |step: &Step| {
            let special = step.special.as_deref()?;
            let [swept] = special.clears[..] else { return None };
            let is_swept = |place: PlaceId| {
                net.zone(swept).contains(place) && !net.place(place).merges && weight(&step.gives, place) == 0
            };
            let only_sweeps = *special == Special { clears: special.clears.clone(), ..Special::default() };
            (only_sweeps && step.takes.iter().all(|arc| is_swept(arc.0))).then(|| {
                let zones = step.gives.iter().flat_map(|arc| &zones_of[arc.0]);
                let stays_in = zones.map(|&zone| step.takes.iter().any(|arc| net.zone(zone).contains(arc.0)));
                let word = monitor.iter().flat_map(|monitor| monitor.word(step));
                (swept, step.gives.clone(), stays_in.collect::<Vec<_>>(), word.collect::<Vec<_>>())
            })
        };
        let mut by_effect: FxHashMap<_, Vec<StepId>> = FxHashMap::default();
        for (id, effect) in (0..).zip(&net.steps).filter_map(|(id, step)| Some((id, effect(step)?))) {
            by_effect.entry(effect).or_default().push(id);
        }
        let mut families: Vec<_> = by_effect.into_values().filter(|family| family.len() > 1).collect();
        families.sort_unstable();
        let first_stand_in = net.steps.len() as StepId;
        let members = (first_stand_in..).zip(&families).flat_map(|(id, all)| all.iter().map(move |&step| (step, id)));
        Self { first_stand_in, stand_ins: members.collect(), families }
    }

    pub fn family_count(&self) -> usize {
        self.families.len()
    }

    /// Itself, for a step that has no twin.
    pub fn stand_in(&self, step: StepId) -> StepId {
        self.stand_ins.get(&step).copied().unwrap_or(step)
    }

    /// None for the id of a step.
    pub fn family(&self, stand_in: StepId) -> Option<&[StepId]> {
        Some(&self.families[stand_in.checked_sub(self.first_stand_in)? as usize])
    }
}
