//! A question that is too hard as a whole, asked once for each node that a match can begin at.
//!
//! Where each of many branches has such a node, the monitor sees all of them, and no interleaving
//! can be left out. With one of them picked, it sees the others no longer.

use super::{Result, Solver};
use crate::behaviour::budget::Technique;
use crate::behaviour::graph::{Question, Run};
use crate::behaviour::monitor::{Automaton, Letter, Monitor};

/// What the whole question gets at first, beyond some states for each step.
const FIRST_TRY: usize = 10_000;
const FIRST_TRY_PER_STEP: usize = 8;
/// With more cases than this, two searches that may spare them all are worth a try.
const MANY_CASES: usize = 16;

impl Solver<'_> {
    pub(super) fn within<T>(&self, states: usize, work: impl FnOnce() -> T) -> T {
        let (before, result) = (self.most_states.replace(states), work());
        self.most_states.set(before);
        result
    }

    /// As [`Self::find`]. `picked` must match just the runs of `monitor` that begin at the one
    /// of `starts` whose letter has `bit`. If neither of the `parts` has a match, `monitor` must have none.
    pub fn find_by_cases(
        &self,
        monitor: Monitor,
        starts: impl Iterator<Item = usize> + Clone,
        bit: Letter,
        picked: impl FnOnce() -> Automaton,
        parts: impl FnOnce() -> Option<[Automaton; 2]>,
    ) -> Result<Option<Run>> {
        let whole = Question::Match(monitor);
        if !self.settings.uses(Technique::Cases) || starts.clone().nth(1).is_none() {
            return self.find(whole);
        } else if let Some(answer) = self.find_at_a_glance(whole) {
            return Ok(answer);
        }
        let first_try = (FIRST_TRY + FIRST_TRY_PER_STEP * self.net.steps.len()).min(self.settings.budget.states);
        // Without stubborn sets, a big model's whole question is not worth a try.
        let is_worth_a_try = self.settings.uses(Technique::StubbornSets);
        let is_absent = |automaton: &Automaton| {
            matches!(self.within(first_try, || self.find(Question::Match(Monitor { automaton, ..monitor }))), Ok(None))
        };
        self.remembered(whole, || {
            if self.settings.uses(Technique::Proof)
                && (!is_worth_a_try || starts.clone().nth(MANY_CASES).is_some())
                && parts().is_some_and(|parts| parts.iter().all(is_absent))
            {
                self.spend(Technique::Proof, 0);
                return Ok(None);
            }
            self.within(usize::from(is_worth_a_try) * first_try, || self.find(whole))
                .or_else(|_| self.each_case(monitor, starts, bit, &picked()))
        })
    }

    fn each_case(
        &self,
        monitor: Monitor,
        starts: impl Iterator<Item = usize>,
        bit: Letter,
        automaton: &Automaton,
    ) -> Result<Option<Run>> {
        self.spend(Technique::Cases, 0);
        let (mut letters, spent) = (monitor.letters.to_vec(), self.cost.get().states);
        for start in starts {
            letters[start] |= bit;
            let left = self.settings.budget.states.saturating_sub(self.cost.get().states - spent);
            match self.within(left, || self.find(Question::Match(Monitor { automaton, letters: &letters }))) {
                Ok(None) => letters[start] &= !bit,
                Ok(run) => return Ok(run),
                Err(_) => return self.find(Question::Match(monitor)),
            }
        }
        Ok(None)
    }
}
