//! Compares the data of events. A value is text until a rule takes it for a number or a time.

use super::events::{EventId, Log, LogError, Result, Scale, Slot, Time, person, quoted};
use super::read::instant;
use super::texts::TextId;
use crate::language::data::{Comparison, Condition, Constant, Field, Relation, Value};
use crate::model::Label;
use crate::read::{DayOrder, DecimalMark, Number, SECOND, WrittenTime};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

/// A value, and where it stands.
#[derive(Clone, Copy)]
pub struct Datum {
    /// None for the time of the event.
    pub text: Option<TextId>,
    pub slot: Slot,
    pub event: EventId,
}

/// How one mention of a field has fared.
pub struct Tally {
    slot: Slot,
    pub is_ever_there: bool,
    pub is_ever_equal: bool,
    pub lacking: FixedBitSet,
}

/// What lies in a rule is known by its address, as rules outlive this.
#[derive(Default)]
pub struct Values {
    tallies: FxHashMap<usize, Tally>,
    names: FxHashMap<(usize, TextId), bool>,
    marks: FxHashMap<Slot, Option<DecimalMark>>,
    orders: FxHashMap<Slot, Option<DayOrder>>,
}

fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

/// The values of one attribute, with repeats.
pub fn texts_of(log: &Log, slot: Slot) -> impl Iterator<Item = &str> {
    (0..log.events.len() as EventId).filter_map(move |event| Some(&log.texts[log.value(event, slot)?]))
}

/// What all of `evidence` agrees on.
fn agreed<T: PartialEq>(mut evidence: impl Iterator<Item = T>) -> Option<T> {
    evidence.next().filter(|first| evidence.all(|other| other == *first))
}

impl Datum {
    pub fn name(self, log: &Log) -> String {
        match self.slot {
            Slot::Column { column, .. } => log.columns[column].name.clone(),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    fn refusal(self, log: &Log, fault: &str) -> LogError {
        let name = self.name(log);
        let text =
            self.text.map_or_else(|| log.time_in_words(log.event(self.event).time), |text| log.texts[text].to_owned());
        LogError::at(log.event(self.event).line, format!("{name} is {}, which {fault}", quoted(&text)))
    }

    pub fn is_blank(self, log: &Log) -> bool {
        self.text.is_some_and(|text| log.is_unknown(text))
    }
}

impl Values {
    pub fn tally(&self, field: &Field) -> Option<&Tally> {
        self.tallies.get(&address(field))
    }

    fn tally_mut(&mut self, log: &Log, field: &Field) -> &mut Tally {
        let new =
            || Tally { slot: log.slot(field), is_ever_there: false, is_ever_equal: false, lacking: FixedBitSet::new() };
        self.tallies.entry(address(field)).or_insert_with(new)
    }

    /// A value that is not `is_usable` counts as missing.
    pub fn fetch(
        &mut self,
        log: &Log,
        field: &Field,
        event: EventId,
        is_usable: impl Fn(Datum) -> bool,
    ) -> Option<Datum> {
        let tally = self.tally_mut(log, field);
        let datum = Datum { text: log.value(event, tally.slot), slot: tally.slot, event };
        let is_there =
            (datum.text.is_some() || datum.slot == Slot::Time && log.scale != Scale::Untimed) && is_usable(datum);
        match is_there {
            true => tally.is_ever_there = true,
            false => tally.lacking.grow_and_insert(event as usize),
        }
        is_there.then_some(datum)
    }

    pub fn meets(&mut self, log: &Log, condition: &Condition, event: EventId) -> Result<bool> {
        let mut any_is = |parts: &[Condition], wanted: bool| {
            parts
                .iter()
                .map(|part| self.meets(log, part, event))
                .find(|is| is.as_ref().is_ok_and(|is| *is == wanted) || is.is_err())
                .transpose()
        };
        match condition {
            Condition::All(parts) => Ok(any_is(parts, false)?.is_none()),
            Condition::Any(parts) => Ok(any_is(parts, true)?.is_some()),
            Condition::Not(inner) => Ok(!self.meets(log, inner, event)?),
            Condition::Compare(comparison) => self.compares(log, comparison, event),
        }
    }

    pub fn compares(
        &mut self,
        log: &Log,
        Comparison { field, relation, value }: &Comparison,
        event: EventId,
    ) -> Result<bool> {
        let is_named = matches!(value, Value::Constant(Constant::Name(_), _));
        // A rule can look for `unknown`, but `unknown` does not differ from anyone.
        let is_usable =
            |it: Datum| is_named && !(relation.is_negated && it.slot == Slot::Resource) || !it.is_blank(log);
        let Some(datum) = self.fetch(log, field, event, is_usable) else { return Ok(false) };
        let is_met = match value {
            Value::Constant(constant, _) => self.with_constant(log, datum, *relation, constant)?,
            Value::Field(other) => self
                .fetch(log, other, event, is_usable)
                .map_or(Ok(false), |other| self.with_other(log, datum, *relation, other))?,
        };
        self.tally_mut(log, field).is_ever_equal |= is_met != relation.is_negated;
        Ok(is_met)
    }

    pub fn with_constant(&mut self, log: &Log, datum: Datum, relation: Relation, constant: &Constant) -> Result<bool> {
        let (order, wanted) = match constant {
            Constant::Name(name) => {
                let matches = |text: &str| name.matches(text, &Label::new(text), text);
                let is_named = match datum.text {
                    Some(text) => *self.names.entry((address(name), text)).or_insert_with(|| matches(&log.texts[text])),
                    None => matches(&log.time_in_words(log.event(datum.event).time)),
                };
                return Ok(is_named != relation.is_negated);
            }
            Constant::Number(number) => (self.number(log, datum)?.map(|own| own.compare(*number)), "is no number"),
            Constant::Time(time) => {
                // A day with no clock stands for all of it.
                let first = time.day.date(None).and_then(|date| instant(date, *time, log.zone.as_ref()));
                let next_day =
                    time.day.date(None).and_then(|date| instant(date.tomorrow().ok()?, *time, log.zone.as_ref()));
                let last = if time.clock.is_some() { first } else { next_day.map(|next| next - 1).or(first) };
                let place = |own: Time| Some(own.cmp(&own.clamp(first?, last?.max(first?))));
                (self.time(log, datum)?.and_then(place), "is no date")
            }
        };
        match order {
            None if !datum.is_blank(log) => Err(datum.refusal(log, wanted)),
            order => Ok(order.is_some_and(|order| relation.admits(order))),
        }
    }

    /// As numbers if both are, else as times if both are, else as texts, which have no order.
    pub fn with_other(&mut self, log: &Log, one: Datum, relation: Relation, other: Datum) -> Result<bool> {
        let are_persons = [one.slot, other.slot].contains(&Slot::Resource);
        let is_same = |(one, other): (TextId, TextId)| {
            one == other || are_persons && person(&log.texts[one]) == person(&log.texts[other])
        };
        if relation.is == Ordering::Equal && one.text.zip(other.text).is_some_and(is_same) {
            return Ok(!relation.is_negated);
        }
        let numbers = [self.number(log, one)?, self.number(log, other)?];
        if let [Some(one), Some(other)] = numbers {
            return Ok(relation.admits(one.compare(other)));
        }
        let times = [self.time(log, one)?, self.time(log, other)?];
        match times {
            [Some(one), Some(other)] => Ok(relation.admits(one.cmp(&other))),
            _ if relation.is == Ordering::Equal => Ok(relation.is_negated),
            _ if one.is_blank(log) || other.is_blank(log) => Ok(false),
            [Some(_), _] => Err(other.refusal(log, "is no date")),
            _ if numbers[0].is_some() => Err(other.refusal(log, "is no number")),
            _ => Err(one.refusal(log, "is no number or date")),
        }
    }

    fn number(&mut self, log: &Log, datum: Datum) -> Result<Option<Number>> {
        let Some(text) = datum.text else {
            let unit = if let Scale::Elapsed(unit) = log.scale { unit } else { SECOND };
            return Ok((log.scale != Scale::Dates).then(|| (log.event(datum.event).time as f64 / unit as f64).into()));
        };
        let readings = |text: &str| MARKS.map(|mark| Number::parse(text, mark));
        let (one, other) = match readings(&log.texts[text]) {
            [Some(one), Some(other)] => (one, other),
            [one, other] => return Ok(one.or(other)),
        };
        if one.compare(other).is_eq() {
            return Ok(Some(one));
        }
        let evidence = |text| match readings(text) {
            [Some(_), None] => Some(MARKS[0]),
            [None, Some(_)] => Some(MARKS[1]),
            _ => None,
        };
        let mark =
            self.marks.entry(datum.slot).or_insert_with(|| agreed(texts_of(log, datum.slot).filter_map(evidence)));
        let doubt = || format!("may be {} or {}; give --decimal point or --decimal comma", one.value, other.value);
        mark.or(log.decimal_mark)
            .map(|mark| Some([one, other][mark as usize]))
            .ok_or_else(|| datum.refusal(log, &doubt()))
    }

    fn time(&mut self, log: &Log, datum: Datum) -> Result<Option<Time>> {
        let Some(text) = datum.text else {
            return Ok((log.scale == Scale::Dates).then_some(log.event(datum.event).time));
        };
        let Some(time) = WrittenTime::parse(&log.texts[text]) else { return Ok(None) };
        let evidence = |text| WrittenTime::parse(text)?.day.evidence();
        let order =
            *self.orders.entry(datum.slot).or_insert_with(|| agreed(texts_of(log, datum.slot).filter_map(evidence)));
        let date = time.day.date(time.day.evidence().or(order).or(log.day_order));
        let doubt = "may have the day or the month first; give --time-format day-first or month-first";
        Ok(instant(date.ok_or_else(|| datum.refusal(log, doubt))?, time, log.zone.as_ref()))
    }
}
