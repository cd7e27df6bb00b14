//! Matches the literals of an implication from left to right, and backtracks.

use super::index::{Entry, Index, key};
use super::roles::{Roles, roles};
use super::world::{Arguments, Bindings, Cause, DAWN, Finding, Ground, Moment, Stretch, UNBOUND, World, stretch};
use crate::language::Statement;
use crate::language::calculus::{Atom, Happens, Implication, Literal, Pick, Side, Theory, VariableId};
use crate::language::data::Constant;
use crate::log::events::{EventId, LogError, Slot};
use crate::log::texts::{NONE, TextId};
use crate::log::values::{Datum, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::sync::Arc;

pub enum Stop {
    /// The caller has seen enough.
    Found,
    Exhausted,
    Error(LogError),
}

impl From<LogError> for Stop {
    fn from(error: LogError) -> Self {
        Self::Error(error)
    }
}

pub type Flow = Result<(), Stop>;

pub struct Step<'a> {
    pub literal: &'a Literal,
    pub place: usize,
    pub index: Index,
}

/// An implication with the indexes of its literals, in one world.
pub struct Prepared<'a> {
    pub implication: &'a Implication,
    pub world: World<'a>,
    pub roles: Roles,
    pub premise: Vec<Step<'a>>,
    pub conclusions: Vec<Vec<Step<'a>>>,
}

impl<'a> Prepared<'a> {
    /// Without `conclusions`, these are left out.
    pub fn new(
        statement: &'a Statement,
        implication: &'a Implication,
        theory: &Theory,
        world: World<'a>,
        values: &RefCell<Values>,
        conclusions: bool,
    ) -> Result<Self, LogError> {
        let (mut places, roles) = (0.., roles(statement, implication, theory, world.derived));
        let mut steps = |literals: &'a [Literal]| {
            let step = |(literal, place)| {
                Ok(Step {
                    literal,
                    place,
                    index: Index::new(literal, (&statement.operands, &roles), theory, world, &mut values.borrow_mut())?,
                })
            };
            literals.iter().zip(places.by_ref()).map(step).collect::<Result<Vec<_>, LogError>>()
        };
        let premise = steps(&implication.premise)?;
        let conclusions =
            implication.conclusions.iter().filter(|_| conclusions).map(|it| steps(it)).collect::<Result<_, _>>()?;
        Ok(Self { implication, world, roles, premise, conclusions })
    }
}

/// Why some literals cannot be met.
#[derive(Clone, Default)]
pub struct Failure {
    /// Of the attempt that got furthest, ending with what stopped it.
    pub grounds: Vec<Ground>,
    /// As they were then.
    pub bindings: Bindings,
    /// More of the log could still change that.
    pub is_open: bool,
}

pub struct Search<'a> {
    world: World<'a>,
    values: &'a RefCell<Values>,
    pub bindings: Bindings,
    /// For each variable, the event and attribute that gave its value.
    origins: Vec<(Slot, EventId)>,
    pub trail: Vec<Ground>,
    pub failure: Failure,
    /// The events that lack a parameter, and would have been a `first` or a `last`.
    pub passed_over: FxHashSet<EventId>,
    /// The events whose number or time was compared, and is not known.
    pub unknown: FxHashMap<EventId, Arc<str>>,
    /// The matches that may still be tried.
    pub work: usize,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Search<'a>) -> Flow;

impl<'a> Search<'a> {
    pub fn new(prepared: &Prepared<'a>, values: &'a RefCell<Values>, work: usize) -> Self {
        let count = prepared.implication.variables.len();
        let (bindings, origins) = (vec![UNBOUND; count], vec![(Slot::Case, 0); count]);
        let (trail, failure, passed_over, unknown) = Default::default();
        Self { world: prepared.world, values, bindings, origins, trail, failure, passed_over, unknown, work }
    }

    pub fn spend(&mut self, work: usize) -> Flow {
        self.work.checked_sub(work).map(|rest| self.work = rest).ok_or(Stop::Exhausted)
    }

    /// Whether nothing that the log may still bring can undo the trail.
    pub fn is_settled(&self) -> bool {
        self.trail.iter().all(|ground| ground.until <= self.world.horizon())
    }

    /// The grounds of the first way to meet `steps`.
    pub fn first(&mut self, steps: &[Step]) -> Result<Result<Vec<Ground>, Failure>, Stop> {
        let (outer, start, mut found) = (std::mem::take(&mut self.failure), self.trail.len(), None);
        let flow = self.solve(steps, &mut |search| {
            found = Some(search.trail[start..].to_vec());
            Err(Stop::Found)
        });
        let mut failure = std::mem::replace(&mut self.failure, outer);
        failure.grounds.drain(..start.min(failure.grounds.len()));
        flow.or_else(|stop| if let Stop::Found = stop { Ok(()) } else { Err(stop) }).map(|()| found.ok_or(failure))
    }

    /// Visits each way to meet `steps`.
    pub fn solve(&mut self, steps: &[Step], visit: Visit<'_, 'a>) -> Flow {
        let [step, rest @ ..] = steps else { return visit(self) };
        let literal = step.literal;
        match &literal.atom {
            Atom::Happens(event) => self.happens(step, event, rest, visit),
            Atom::Holds { arguments, .. } => self.holds(step, arguments, rest, visit),
            Atom::Compare(left, relation, right) => {
                // A value is compared as it is written, if it is still known where that was.
                let datum = |it: VariableId| {
                    let (log, (slot, event), key) =
                        (self.world.log(), self.origins[it], Some(self.bindings[it] as TextId));
                    Datum { text: if log.key(event, slot) == key { log.value(event, slot) } else { key }, slot, event }
                };
                let is_so = match right {
                    Side::Variable(right) => {
                        self.values.borrow_mut().with_other(self.world.log(), datum(*left), *relation, datum(*right))
                    }
                    Side::Constant(right) => {
                        self.values.borrow_mut().with_constant(self.world.log(), datum(*left), *relation, right)
                    }
                };
                let measured = match right {
                    Side::Constant(Constant::Name(_)) => [None; 2],
                    Side::Constant(_) => [Some(*left), None],
                    Side::Variable(right) => [*left, *right].map(|it| relation.is.is_ne().then_some(it)),
                };
                let log = self.world.log();
                let is_unknown = |it: &Datum| it.is_blank(log) && log.value(it.event, it.slot) == it.text;
                let unknown = measured.map(|it| it.map(datum).filter(is_unknown));
                self.unknown.extend(unknown.into_iter().flatten().map(|it| (it.event, it.name(log).into())));
                if is_so? == literal.is_negated {
                    self.fail(step, Finding::Absent(None), DAWN)
                } else {
                    self.solve(rest, visit)
                }
            }
        }
    }

    fn fail(&mut self, step: &Step, finding: Finding, until: Moment) -> Flow {
        self.failure.is_open |= until > self.world.horizon() || !self.is_settled();
        if self.failure.grounds.len() <= self.trail.len() {
            self.failure.bindings.clone_from(&self.bindings);
            self.failure.grounds.clone_from(&self.trail);
            self.failure.grounds.push(Ground { literal: step.place, finding, until });
        }
        Ok(())
    }

    /// Gives each variable its value, unless one has another. Returns those that had none.
    fn bind(&mut self, pairs: impl Iterator<Item = (VariableId, i128)>) -> Option<Arguments> {
        let mut fresh = Arguments::new();
        for (variable, value) in pairs {
            if self.bindings[variable] == UNBOUND {
                self.bindings[variable] = value;
                fresh.push(variable as u32);
            } else if self.bindings[variable] != value {
                self.unbind(fresh);
                return None;
            }
        }
        Some(fresh)
    }

    fn unbind(&mut self, fresh: Arguments) {
        fresh.into_iter().for_each(|variable| self.bindings[variable as usize] = UNBOUND);
    }

    fn go_on(
        &mut self,
        step: &Step,
        (finding, until): (Finding, Moment),
        fresh: Arguments,
        rest: &[Step],
        visit: Visit<'_, 'a>,
    ) -> Flow {
        self.trail.push(Ground { literal: step.place, finding, until });
        let flow = self.solve(rest, visit);
        self.trail.pop();
        self.unbind(fresh);
        flow
    }

    fn happens(&mut self, step: &Step, event: &Happens, rest: &[Step], visit: Visit<'_, 'a>) -> Flow {
        let (literal, time) = (step.literal, self.bindings[event.time]);
        let (first, last) = stretch(&literal.window, &self.bindings, false);
        let window = if time == UNBOUND { (first, last) } else { (first.max(time), last.min(time)) };
        let is_finished = |(it, slot): (&(_, VariableId), &Slot)| {
            *slot == Slot::Case && self.world.finished.contains(&self.bindings[it.1])
        };
        let last = if event.parameters.iter().zip(&step.index.slots).any(is_finished) {
            last.min(self.world.horizon())
        } else {
            last
        };
        let key = key(event.parameters.iter().map(|it| self.bindings[it.1] as TextId), &literal.is_bound);
        let (found, mut has_match) = (step.index.events(key, window), false);
        for at in 0..found.len() {
            let &Entry { event: id, moment, ref values, .. } =
                &found[if event.pick == Pick::Last { found.len() - 1 - at } else { at }];
            self.spend(1)?;
            if event.pick != Pick::Each && values.contains(&NONE) {
                self.passed_over.insert(id);
                continue;
            }
            let parameters = || event.parameters.iter().map(|it| it.1).zip(&step.index.slots);
            let values = parameters().zip(values).map(|((variable, _), &value)| (variable, value.into()));
            let is_taken =
                self.trail.iter().any(|ground| matches!(ground.finding, Finding::Event(other) if other == id));
            let Some(fresh) = (!is_taken).then(|| self.bind(values.chain([(event.time, moment)]))).flatten() else {
                continue;
            };
            if literal.is_negated {
                self.unbind(fresh);
                return self.fail(step, Finding::Event(id), DAWN);
            }
            parameters()
                .filter(|(it, _)| fresh.contains(&(*it as u32)))
                .for_each(|(it, &slot)| self.origins[it] = (slot, id));
            self.go_on(
                step,
                (Finding::Event(id), if event.pick == Pick::Last { last } else { moment }),
                fresh,
                rest,
                visit,
            )?;
            has_match = true;
            if event.pick != Pick::Each {
                return Ok(());
            }
        }
        match (literal.is_negated, has_match) {
            (true, _) => self.go_on(step, (Finding::Absent(None), last), Arguments::new(), rest, visit),
            (false, false) => self.fail(step, Finding::Absent(None), last),
            (false, true) => {
                self.failure.is_open |= last > self.world.horizon();
                Ok(())
            }
        }
    }

    /// Over a stretch of time, `holds` means all the while, and `not holds` at no moment.
    fn holds(&mut self, step: &Step, arguments: &[VariableId], rest: &[Step], visit: Visit<'_, 'a>) -> Flow {
        let (literal, index) = (step.literal, &step.index);
        let (first, last) = stretch(&literal.window, &self.bindings, true);
        if first > last {
            return self.solve(rest, visit);
        }
        let bound: Arguments = arguments.iter().map(|&it| self.bindings[it] as TextId).collect();
        let (key, initial) = (
            key(bound.iter().copied(), &literal.is_bound),
            index.is_initial.then(|| index.initial_stretch(bound.clone())),
        );
        let touching = |first: Moment, last: Moment| {
            let stretches = index.stretches(key, last).take_while(move |it| it.1 >= first).map(|it| it.0);
            stretches.chain(&initial)
        };
        let (mut from, mut seen): (_, Vec<&Stretch>) = (first, Vec::new());
        'covering: loop {
            for stretch in touching(from, if literal.is_negated { last } else { from }) {
                self.spend(1 + seen.len() / 16)?;
                let pairs = arguments.iter().copied().zip(stretch.arguments.iter().map(|&value| value.into()));
                let is_new = stretch.last >= from && seen.iter().all(|other| other.arguments != stretch.arguments);
                let Some(fresh) = is_new.then(|| self.bind(pairs)).flatten() else { continue };
                if literal.is_negated {
                    self.unbind(fresh);
                    return self.fail(step, Finding::Holds(stretch.cause), first.max(stretch.first));
                } else if stretch.last < last {
                    self.unbind(fresh);
                    from = stretch.last + 1;
                    continue 'covering;
                }
                let is_only = fresh.is_empty();
                let event = if let Cause::Event(event) = stretch.cause { event } else { 0 };
                let slots = arguments.iter().zip(&index.slots).filter(|(it, _)| fresh.contains(&(**it as u32)));
                slots.for_each(|(&it, &slot)| self.origins[it] = (slot, event));
                self.go_on(step, (Finding::Holds(stretch.cause), last), fresh, rest, visit)?;
                if is_only {
                    return Ok(());
                }
                seen.push(stretch);
            }
            break;
        }
        let before = index.stretches(key, from).map(|it| it.0).take(1).chain(&initial).find(|it| it.arguments == bound);
        let absence = Finding::Absent(before.and_then(|stretch| stretch.end));
        match (literal.is_negated, seen.is_empty()) {
            (true, _) => self.go_on(step, (absence, last), Arguments::new(), rest, visit),
            (false, true) => self.fail(step, absence, from),
            (false, false) => Ok(()),
        }
    }
}
