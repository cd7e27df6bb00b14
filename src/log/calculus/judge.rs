//! The ways to meet each premise, and what becomes of their conclusions.

use super::KEEPING;
use super::search::{Failure, Flow, Prepared, Search, Stop};
use super::world::{Bindings, Finding, Ground, World};
use crate::language::Statement;
use crate::language::calculus::{Atom, Theory};
use crate::log::deviation::{CaseVerdict, DeviationKind};
use crate::log::events::{CaseId, EventId, Result};
use crate::log::values::Values;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::sync::Arc;

pub struct Breach {
    pub verdict: CaseVerdict,
    pub kind: DeviationKind,
    pub case: CaseId,
    pub offender: EventId,
    pub bindings: Bindings,
    /// With those of the attempt that `failure` tells of.
    pub shown: Bindings,
    pub premise: Vec<Ground>,
    /// Why the conclusion fails. For an unjustified event, why its premise does, if that is the reason.
    pub failure: Vec<Ground>,
    /// For an unjustified event: the literal that it meets, and the breach, as its statement and
    /// offender, by which a part of its premise should not have happened.
    pub met: Option<(usize, Option<(usize, EventId)>)>,
    pub rests_on_tie: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// For each case.
    pub verdicts: Vec<CaseVerdict>,
    /// By case.
    pub breaches: Vec<Breach>,
    /// By case: its first event that lacks a parameter, with the name of that.
    pub vague: Vec<(CaseId, EventId, Arc<str>)>,
    /// The matches that fail on the recorded events alone, and hold with the derived facts.
    pub assumed: usize,
    pub has_given_up: bool,
}

impl Outcome {
    /// Leaves the cases of these events unconfirmed, at the best.
    pub fn doubt(&mut self, world: World, vague: impl Iterator<Item = (EventId, Arc<str>)>) {
        let recorded = vague.filter(|it| world.derivation_of(it.0).is_none());
        self.vague.extend(recorded.map(|(event, lacking)| (world.log().event(event).case, event, lacking)));
        self.vague.sort_unstable();
        self.vague.dedup_by_key(|it| it.0);
        for &(case, ..) in &self.vague {
            self.verdicts[case as usize] = self.verdicts[case as usize].max(CaseVerdict::Unconfirmed);
        }
    }

    pub fn breaches_of(&self, case: CaseId) -> &[Breach] {
        let later = &self.breaches[self.breaches.partition_point(|it| it.case < case)..];
        &later[..later.partition_point(|it| it.case == case)]
    }
}

pub struct Judge<'a> {
    /// Each with whether any assumption bears on it.
    pub statements: &'a [(&'a Statement, bool)],
    pub theory: &'a Theory,
    pub recorded: World<'a>,
    pub expected: World<'a>,
    pub values: &'a RefCell<Values>,
    pub work: usize,
}

pub fn events(grounds: &[Ground]) -> impl Iterator<Item = (usize, EventId)> + Clone {
    grounds.iter().filter_map(|ground| {
        if let Finding::Event(event) = ground.finding { Some((ground.literal, event)) } else { None }
    })
}

/// Tells whether the search ran out of work.
fn gave_up(flow: Flow) -> Result<bool> {
    match flow {
        Err(Stop::Error(error)) => Err(error),
        flow => Ok(flow.is_err()),
    }
}

/// None if one of the conclusions is met.
fn conclude(search: &mut Search, prepared: &Prepared) -> std::result::Result<Option<Failure>, Stop> {
    let mut all = Failure::default();
    for steps in &prepared.conclusions {
        let Err(failure) = search.first(steps)? else { return Ok(None) };
        all.grounds.extend(failure.grounds);
        all.is_open |= failure.is_open;
        all.bindings = if prepared.conclusions.len() == 1 { failure.bindings } else { search.bindings.clone() };
    }
    Ok(Some(all))
}

impl<'a> Judge<'a> {
    fn prepare(&self, statement: &'a Statement, world: World<'a>) -> Result<Option<Prepared<'a>>> {
        statement
            .implication
            .as_ref()
            .map(|it| Prepared::new(statement, it, self.theory, world, self.values, true))
            .transpose()
    }

    pub fn outcomes(&self) -> Result<Vec<Outcome>> {
        let mut outcomes =
            self.statements.iter().map(|it| self.outcome(it.0, self.expected)).collect::<Result<Vec<_>>>()?;
        if !self.expected.derived.derivations.is_empty() {
            for ((statement, _), outcome) in self.statements.iter().zip(&mut outcomes).filter(|(it, _)| it.1) {
                let recorded = self.outcome(statement, self.recorded)?;
                let mut firm: FxHashSet<&Bindings> = recorded.breaches.iter().map(|it| &it.bindings).collect();
                for breach in outcome.breaches.iter_mut().filter(|breach| !firm.remove(&breach.bindings)) {
                    breach.kind = DeviationKind::Expected;
                }
                outcome.assumed = firm.len();
            }
            self.find_unjustified(&mut outcomes)?;
        }
        for outcome in &mut outcomes {
            outcome.breaches.sort_by_key(|breach| (breach.case, self.expected.moment(breach.offender)));
            for breach in &outcome.breaches {
                outcome.verdicts[breach.case as usize] = outcome.verdicts[breach.case as usize].max(breach.verdict);
            }
        }
        Ok(outcomes)
    }

    /// A match belongs to the case of the event that it forbids, or else of the last event of its premise.
    fn outcome(&self, statement: &'a Statement, world: World<'a>) -> Result<Outcome> {
        let mut outcome =
            Outcome { verdicts: vec![CaseVerdict::NotApplicable; world.recorded.cases.len()], ..Outcome::default() };
        let Some(prepared) = self.prepare(statement, world)? else { return Ok(outcome) };
        let is_negated = |at: usize| prepared.implication.literals().nth(at).is_some_and(|literal| literal.is_negated);
        let mut search = Search::new(&prepared, self.values, self.work);
        let flow = search.solve(&prepared.premise, &mut |search| {
            let latest =
                events(&search.trail).map(|it| it.1).max_by_key(|&event| world.moment(event)).unwrap_or_default();
            outcome.verdicts[world.log().event(latest).case as usize] = CaseVerdict::Holds;
            let Some(Failure { grounds: failure, bindings: shown, is_open }) = conclude(search, &prepared)? else {
                return Ok(());
            };
            let offender = events(&failure).find(|it| is_negated(it.0)).map_or(latest, |it| it.1);
            outcome.breaches.push(Breach {
                verdict: if is_open || !search.is_settled() { CaseVerdict::Pending } else { CaseVerdict::Violated },
                kind: DeviationKind::Recorded,
                case: world.log().event(offender).case,
                offender,
                bindings: search.bindings.clone(),
                shown,
                premise: search.trail.clone(),
                failure,
                met: None,
                rests_on_tie: false,
            });
            search.spend(KEEPING)
        });
        outcome.has_given_up = gave_up(flow)?;
        for event in prepared.premise[0].index.all_events().filter(|_| outcome.has_given_up) {
            outcome.verdicts[world.log().event(event).case as usize] = CaseVerdict::Inconclusive;
        }
        // Passing over an event that could have met the premise, or broken a conclusion, would spare it the rule.
        let meeting = prepared.premise.iter().map(|step| (step, step.literal.is_negated));
        let breaking = prepared.conclusions.iter().flatten().map(|step| (step, !step.literal.is_negated));
        let vague = meeting.chain(breaking).flat_map(|(step, makes_false)| {
            let unpicked = step.index.vague[0].iter().filter(|it| search.passed_over.contains(&it.0));
            step.index.vague[usize::from(makes_false)].iter().chain(unpicked)
        });
        outcome.doubt(world, vague.cloned().chain(search.unknown.clone()));
        Ok(outcome)
    }

    /// The events that should not have happened, given the assumptions, each with the statement that says so.
    fn refuted(&self, outcomes: &[Outcome]) -> FxHashMap<EventId, usize> {
        let mut refuted = FxHashMap::default();
        for (at, ((statement, _), outcome)) in self.statements.iter().zip(outcomes).enumerate() {
            // What only lacks a later event was right when it happened.
            let is_refuted = |breach: &&Breach| {
                let last =
                    breach.failure.last().and_then(|last| statement.implication.as_ref()?.literals().nth(last.literal));
                breach.verdict.fails()
                    && breach.kind == DeviationKind::Expected
                    && last.is_some_and(|it| it.is_negated || !matches!(it.atom, Atom::Happens(_)))
            };
            refuted.extend(outcome.breaches.iter().filter(is_refuted).map(|breach| (breach.offender, at)));
        }
        refuted
    }

    /// An event is unjustified if some premise calls for it on the record, and none that stands in the expected world does.
    fn find_unjustified(&self, outcomes: &mut [Outcome]) -> Result<()> {
        let (refuted, mut suspects) = (self.refuted(outcomes), FxHashMap::default());
        let refutation = |trail: &[Ground]| events(trail).find_map(|(_, event)| Some((*refuted.get(&event)?, event)));
        let calls_for_events = |statement: &Statement| {
            statement
                .implication
                .iter()
                .flat_map(|it| it.conclusions.iter().flatten())
                .any(|it| it.event().is_some() && !it.is_negated)
        };
        let statements =
            || self.statements.iter().map(|it| it.0).enumerate().filter(|(_, statement)| calls_for_events(statement));
        for (at, statement) in statements().filter(|(at, _)| self.statements[*at].1 || !refuted.is_empty()) {
            let Some(recorded) = self.prepare(statement, self.recorded)? else { continue };
            let other = self.statements[at].1.then(|| self.prepare(statement, self.expected)).transpose()?.flatten();
            let expected = other.as_ref().unwrap_or(&recorded);
            let mut again = Search::new(expected, self.values, self.work);
            let flow = Search::new(&recorded, self.values, self.work).solve(&recorded.premise, &mut |search| {
                again.bindings.clone_from(&search.bindings);
                let failure = again
                    .first(&expected.premise)?
                    .err()
                    .filter(|failure| !failure.is_open)
                    .map(|failure| failure.grounds);
                let refutation = refutation(&search.trail);
                let is_suspect = search.is_settled() && (failure.is_some() || refutation.is_some());
                for steps in recorded.conclusions.iter().filter(|_| is_suspect) {
                    for (literal, offender) in events(&search.first(steps)?.unwrap_or_default()) {
                        let breach = Breach {
                            verdict: CaseVerdict::Violated,
                            kind: DeviationKind::Unjustified,
                            case: self.recorded.log().event(offender).case,
                            offender,
                            bindings: search.bindings.clone(),
                            shown: search.bindings.clone(),
                            premise: search.trail.clone(),
                            failure: failure.iter().flatten().last().into_iter().copied().collect(),
                            met: Some((literal, refutation)),
                            rests_on_tie: false,
                        };
                        suspects.entry(offender).or_insert((at, breach));
                    }
                }
                Ok(())
            });
            outcomes[at].has_given_up |= gave_up(flow)?;
        }
        for (at, statement) in statements() {
            let Some(expected) =
                (!suspects.is_empty()).then(|| self.prepare(statement, self.expected)).transpose()?.flatten()
            else {
                break;
            };
            let flow = Search::new(&expected, self.values, self.work).solve(&expected.premise, &mut |search| {
                let (start, stands) = (search.trail.len(), refutation(&search.trail).is_none());
                let mut justify = |search: &mut Search| {
                    events(&search.trail[start..]).for_each(|(_, event)| _ = suspects.remove(&event));
                    Ok(())
                };
                expected.conclusions.iter().filter(|_| stands).try_for_each(|steps| search.solve(steps, &mut justify))
            });
            outcomes[at].has_given_up |= gave_up(flow)?;
        }
        suspects.into_values().for_each(|(at, breach)| outcomes[at].breaches.push(breach));
        Ok(())
    }
}
