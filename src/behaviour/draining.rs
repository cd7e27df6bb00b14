//! What can be reached for certain when some counts are known only as "many".
//!
//! Taking a token from many may leave many, so no single step is sure to empty a place. But a way
//! of going on that keeps taking from a place and never gives to it must get there in the end.

use super::graph::{Edge, Graph, NOWHERE};
use super::marking::PlaceId;
use super::net::{Net, Step};
use super::states::StateId;
use fixedbitset::FixedBitSet;

impl Graph {
    /// The states from which `certain` can be reached, whatever the true counts are.
    pub(super) fn must_reach(&self, net: &Net, certain: FixedBitSet) -> FixedBitSet {
        let mut certain = self.attract(certain, |_| true);
        loop {
            let before = certain.count_ones(..);
            for &place in &self.rounded {
                if !certain.is_full() {
                    certain = self.attract(self.drain(net, place, &certain), |_| true);
                }
            }
            if certain.count_ones(..) == before {
                return certain;
            }
        }
    }

    /// The states that can go on taking from `place`, without giving to it, until they are `certain`.
    fn drain(&self, net: &Net, place: PlaceId, certain: &FixedBitSet) -> FixedBitSet {
        let gives = |step: &Step| step.raises().any(|raised| raised == place);
        let spares: Vec<bool> = net.steps.iter().map(|step| !gives(step) && !net.relays_of(step).any(gives)).collect();
        let mut draining = FixedBitSet::with_capacity(self.states.len());
        draining.insert_range(..);
        loop {
            let mut progressing = certain.clone();
            for state in draining.ones() {
                let progresses = |outcomes: &[Edge]| {
                    let step = outcomes[0].step;
                    spares[step as usize] && all_lie_in(outcomes, &draining) && self.lowers(net, outcomes, place)
                };
                if self.choices(state as StateId).any(progresses) {
                    progressing.insert(state);
                }
            }
            let is_allowed = |edge: &Edge| spares[edge.step as usize];
            let remaining = self.prune(self.attract(progressing, is_allowed), certain, is_allowed);
            if remaining == draining {
                return draining;
            }
            draining = remaining;
        }
    }

    fn lowers(&self, net: &Net, outcomes: &[Edge], place: PlaceId) -> bool {
        net.step(outcomes[0].step).lowers().any(|lowered| lowered == place)
    }

    /// Adds each state that has an allowed step whose outcomes all lie in the set.
    fn attract(&self, mut set: FixedBitSet, is_allowed: impl Fn(&Edge) -> bool) -> FixedBitSet {
        let mut stack: Vec<StateId> = set.ones().map(|state| state as StateId).collect();
        while let Some(state) = stack.pop() {
            for &earlier in &self.predecessors()[state] {
                let leads_in = |outcomes: &[Edge]| is_allowed(&outcomes[0]) && all_lie_in(outcomes, &set);
                if !set.contains(earlier as usize) && self.choices(earlier).any(leads_in) {
                    set.insert(earlier as usize);
                    stack.push(earlier);
                }
            }
        }
        set
    }

    /// Drops the states that are not `certain` and have no allowed step that stays in the set. Each round of
    /// [`Self::drain`] would drop only the last of a row of them.
    fn prune(&self, mut set: FixedBitSet, certain: &FixedBitSet, is_allowed: impl Fn(&Edge) -> bool) -> FixedBitSet {
        let mut stack: Vec<StateId> = set.zeroes().map(|state| state as StateId).collect();
        while let Some(state) = stack.pop() {
            for &earlier in &self.predecessors()[state] {
                let (at, stays) =
                    (earlier as usize, |outcomes: &[Edge]| is_allowed(&outcomes[0]) && all_lie_in(outcomes, &set));
                if set.contains(at) && !certain.contains(at) && !self.choices(earlier).any(stays) {
                    set.remove(at);
                    stack.push(earlier);
                }
            }
        }
        set
    }

    /// Each step of a state, as its possible outcomes.
    fn choices(&self, state: StateId) -> impl Iterator<Item = &[Edge]> {
        self.edges_of(state).chunk_by(|_, next| next.is_alternative)
    }
}

fn all_lie_in(outcomes: &[Edge], set: &FixedBitSet) -> bool {
    outcomes.iter().all(|edge| edge.to != NOWHERE && set.contains(edge.to as usize))
}
