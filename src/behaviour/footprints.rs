//! Which places and zones each step touches, and the other way round.
//!
//! A step counts as doing all that its relays may do, and as sensitive to all that they depend on.

use super::net::{JoinMode, Net, Step, StepId};
use super::table::Table;
use super::twins::Twins;

/// A relation between steps and places, or steps and zones, that can be read from both sides.
pub struct Relation {
    pub of_step: Table,
    pub steps: Table,
}

impl Relation {
    fn new(net: &Net, others: usize, related: impl Fn(&Step, &mut Vec<u32>)) -> Self {
        let mut pairs: Vec<(StepId, u32)> = Vec::with_capacity(net.steps.len());
        let mut list = Vec::new();
        for (id, step) in (0..).zip(&net.steps) {
            related(step, &mut list);
            list.sort_unstable();
            list.dedup();
            pairs.extend(list.drain(..).map(|other| (id, other)));
        }
        let of_step = Table::new(net.steps.len(), &pairs);
        pairs.iter_mut().for_each(|pair| *pair = (pair.1, pair.0));
        Self { of_step, steps: Table::new(others, &pairs) }
    }

    fn merge(&mut self, others: usize, twins: &Twins) {
        let rows = (0..others as u32)
            .flat_map(|other| self.steps[other].iter().map(move |&step| (other, twins.stand_in(step))));
        let mut pairs: Vec<_> = rows.collect();
        pairs.sort_unstable();
        pairs.dedup();
        self.steps = Table::new(others, &pairs);
    }
}

pub struct Footprints {
    pub needs: Relation,
    pub lowers: Relation,
    pub raises: Relation,
    /// Any change of the place can change whether the step is enabled, or what it does.
    pub senses: Relation,
    /// A token that enters the zone matters to the step.
    pub avoids: Relation,
    /// The last token that leaves the zone matters to the step.
    pub watches: Relation,
    pub clears: Relation,
    /// The step can put a token into the zone while that is empty.
    pub enters: Relation,
    pub zones_of: Table,
}

impl Footprints {
    pub fn new(net: &Net) -> Self {
        let (places, zones) = (net.places.len(), net.zones.len());
        let zones_of = zones_of_places(net);
        let raised = |step: &Step, list: &mut Vec<u32>| {
            list.extend(step.raises().chain(net.relays_of(step).flat_map(Step::raises)));
        };
        let upstream = |step: &Step, list: &mut Vec<u32>| {
            list.extend(net.join_of(step).iter().flat_map(|(join, _)| &join.upstream).map(|upstream| upstream.zone));
        };
        let relay_guards = |step: &Step, list: &mut Vec<u32>| {
            for relay in net.relays_of(step).map(Step::special) {
                list.extend(relay.needs_empty.iter().chain(&relay.needs_occupied));
            }
        };
        Self {
            needs: Relation::new(net, places, |step, list| list.extend(step.takes.iter().map(|arc| arc.0))),
            lowers: Relation::new(net, places, |step, list| {
                list.extend(step.lowers().chain(net.relays_of(step).flat_map(Step::lowers)));
                list.extend(net.join_of(step).iter().flat_map(|(join, _)| &join.inputs));
            }),
            raises: Relation::new(net, places, raised),
            senses: Relation::new(net, places, |step, list| {
                // Taking before or after a second giver decides whether a merging place ends up marked.
                list.extend(step.lowers().filter(|&place| net.place(place).merges));
                list.extend(net.relays_of(step).flat_map(|relay| &relay.takes).map(|arc| arc.0));
                list.extend(net.join_of(step).iter().flat_map(|(join, _)| &join.inputs));
            }),
            avoids: Relation::new(net, zones, |step, list| {
                list.extend(&step.special().needs_empty);
                upstream(step, list);
                relay_guards(step, list);
            }),
            watches: Relation::new(net, zones, |step, list| {
                list.extend(&step.special().needs_occupied);
                if matches!(net.join_of(step), Some((_, JoinMode::Early))) {
                    upstream(step, list);
                }
                relay_guards(step, list);
            }),
            clears: Relation::new(net, zones, |step, list| {
                list.extend(net.relays_of(step).chain([step]).flat_map(|step| &step.special().clears));
            }),
            enters: Relation::new(net, zones, |step, list| {
                raised(step, list);
                *list = list.iter().flat_map(|&place| &zones_of[place]).copied().collect();
                list.sort_unstable();
                list.dedup();
                list.retain(|&zone| !step.takes.iter().any(|arc| net.zone(zone).contains(arc.0)));
            }),
            zones_of,
        }
    }

    /// A twin is still listed itself under the places that it needs, so it fires in some state if it can.
    pub fn merge(&mut self, net: &Net, twins: &Twins) {
        if twins.family_count() > 0 {
            self.raises.merge(net.places.len(), twins);
            self.clears.merge(net.zones.len(), twins);
            self.enters.merge(net.zones.len(), twins);
        }
    }
}

/// The zones that each place lies in, ascending.
pub fn zones_of_places(net: &Net) -> Table {
    let pairs = (0..).zip(&net.zones).flat_map(|(id, zone)| zone.places.iter().map(move |&place| (place, id)));
    Table::new(net.places.len(), &pairs.collect::<Vec<_>>())
}
