//! Replays a BPEL process log on its process.
//!
//! No event says what was sent. So it follows the variables, and takes each message from the one that the model names.

use super::conversation::{Answer, Call, Conversation, Message};
use super::gaps::Gaps;
use super::value::{DATA, parts};
use super::{Result, time_of};
use crate::log::{LogError, Record};
use crate::model::Position;
use crate::read::tree::{Tree, local};
use crate::read::wsdl::{Part, Wsdl};
use crate::read::{Limits, bpel};
use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ptr;

const TYPE: [&str; 6] = ["eventtype", "type", "event", "eventname", "lifecycle", "state"];
const ELEMENT: [&str; 7] = ["referencedelement", "element", "locationpath", "path", "location", "variable", "activity"];
const FAULT: [&str; 2] = ["faultname", "fault"];
const TIME: [&str; 4] = ["timestamp", "time", "eventtime", "datetime"];
const PERSISTENCE: &str = "record the log with variable values, at the engine's highest persistence level";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Happening {
    Changed,
    Received,
    Started,
    Completed,
    Faulted,
    Other,
}

fn happening(record: &Record) -> Happening {
    let words = record.text(&TYPE).unwrap_or_default().to_lowercase();
    let kinds = [
        (&["variable"][..], Happening::Changed),
        (&["received"], Happening::Received),
        (&["ready"], Happening::Other),
        (&["fault", "fail"], Happening::Faulted),
        (&["complete"], Happening::Completed),
        (&["executing", "start"], Happening::Started),
    ];
    kinds
        .into_iter()
        .find(|(marks, _)| marks.iter().any(|mark| words.contains(mark)))
        .map_or(Happening::Other, |it| it.1)
}

/// The elements from the process down to an activity.
type Place<'t> = Vec<&'t Tree<'t>>;
/// A variable by its name and, if the log gives its path, its scope and the instances that it lies in.
type Variable<'t> = (&'t str, Option<Position>, Vec<&'t str>);

struct Tracker<'t> {
    conversation: Conversation<'t>,
    limits: &'t Limits,
    /// For each variable, its changes, each with its place in the log.
    values: FxHashMap<Variable<'t>, Vec<(usize, &'t Record)>>,
    now: usize,
    /// The calls of the invokes that have started, and the place in the log where they did.
    running: FxHashMap<&'t str, (usize, usize)>,
    /// An `onMessage` or `onEvent` whose variables have yet to change, and since when.
    receiving: Option<(Place<'t>, usize, &'t Record)>,
    /// A call that has ended in a fault whose data comes with the handler's variable.
    faulted: Option<usize>,
    /// The changes that a message has been taken from.
    taken: FxHashSet<*const Record>,
    /// For each activity, the place in the log where it last completed.
    completed: FxHashMap<&'t str, usize>,
    gaps: Gaps<'t>,
}

fn instances(record: &Record) -> Vec<&str> {
    bpel::instances(record.text(&ELEMENT).unwrap_or_default()).collect()
}

fn last<'t>(place: &Place<'t>) -> &'t Tree<'t> {
    place[place.len() - 1]
}

impl<'t> Tracker<'t> {
    fn locate(&self, record: &Record, path: &str) -> Result<Place<'t>> {
        let cause =
            || format!("the model has no {path}; give the version of the process that the log was recorded with");
        bpel::locate(self.conversation.process, path).ok_or_else(|| LogError::at(record.line, cause()))
    }

    /// The change of a variable that came `skip` before the last, if that was after `since`.
    fn change(
        &self,
        name: &'t str,
        (at, place): (&'t Record, &Place<'t>),
        skip: usize,
        since: usize,
    ) -> Option<&'t Record> {
        let inner = last(place).child("scope").filter(|_| last(place).name == "onEvent");
        let scopes = inner.into_iter().chain(place.iter().rev().copied()).map(|scope| Some(scope.position()));
        let instances = instances(at);
        let in_scope = |scope| {
            (0..=instances.len()).rev().find_map(|depth| self.values.get(&(name, scope, instances[..depth].to_vec())))
        };
        let changes = scopes.chain([None]).find_map(in_scope)?;
        changes.iter().rev().nth(skip).filter(|(at, _)| *at >= since).map(|it| it.1)
    }

    /// The variables that the message of an activity is in, each with its part if it is only that.
    fn variables(activity: &'t Tree<'t>, attribute: &str, is_sent: bool) -> Vec<(&'t str, Option<&'t str>)> {
        let [list, item, variable] =
            if is_sent { ["toParts", "toPart", "fromVariable"] } else { ["fromParts", "fromPart", "toVariable"] };
        let parts = activity.listed(list, item).filter_map(|part| Some((part.get(variable)?, part.get("part"))));
        activity.get(attribute).map(|whole| (whole, None)).into_iter().chain(parts).collect()
    }

    /// `value_of` gives the change of a variable that the message is in.
    fn message(
        &self,
        (at, variables): (&Record, Vec<(&'t str, Option<&'t str>)>),
        kind: Option<&str>,
        value_of: impl Fn(&'t str) -> Option<&'t Record>,
    ) -> Result<Message<'t>> {
        let (mut message, is_whole) = (Vec::new(), variables.iter().any(|(_, part)| part.is_none()));
        for (variable, part) in variables {
            let changed = value_of(variable).filter(|it| DATA.iter().any(|name| it.raw(name).is_some()));
            let missing =
                || LogError::at(at.line, format!("the log has no value of {variable} for this; {PERSISTENCE}"));
            let changed = changed.filter(|it| part.is_some() || it.get(&DATA).is_some()).ok_or_else(missing)?;
            message.extend(self.parts(changed, kind, part)?);
        }
        let declared = self.declared(kind);
        if (usize::from(!is_whole)..declared.len()).contains(&message.len()) {
            let names: Vec<_> = declared.iter().map(|part| &*part.name).collect();
            let why = if is_whole { PERSISTENCE } else { "the process keeps the others in no variable" };
            let cause = format!("the log has only {} of the parts {} for this; {why}", message.len(), names.join(", "));
            return Err(LogError::at(at.line, cause));
        }
        let names = || declared.iter().map(|part| part.element.as_deref().map(local));
        if names().all(|name| name.is_some())
            && let Some(lacking) = names().flatten().find(|&name| message.iter().all(|(part, _)| part.name != name))
            && let Some((other, _)) = message.first()
        {
            let cause = format!("the log has <{}> for this, where the WSDL has the element {lacking}", other.name);
            return Err(LogError::at(at.line, cause));
        }
        Ok(message)
    }

    fn declared(&self, kind: Option<&str>) -> &'t [Part] {
        kind.and_then(|kind| self.conversation.wsdl.messages.get(kind)).map_or(&[], Vec::as_slice)
    }

    fn parts(&self, record: &'t Record, kind: Option<&str>, part: Option<&'t str>) -> Result<Message<'t>> {
        parts(record, self.declared(kind), part, self.limits, self.conversation.arena)
    }

    fn call(&self, record: &Record, place: &Place<'t>) -> Result<Call<'t>> {
        let (activity, wsdl) = (last(place), self.conversation.wsdl);
        let (partner, name) = (bpel::partner_of(activity), activity.get("operation").unwrap_or_default());
        let found = bpel::port_type_of(activity, place, wsdl)
            .and_then(|port_type| Some((port_type, wsdl.operation(port_type, name)?)));
        let (port_type, operation) =
            found.ok_or_else(|| LogError::at(record.line, wsdl.lack(&format!("the operation {name} of {partner}"))))?;
        let (is_inbound, exchange) = (activity.name != "invoke", activity.get("messageExchange"));
        let answer = operation.output.as_ref().map(|_| Answer::Missing);
        Ok(Call { partner, port_type, operation, is_inbound, exchange, request: Vec::new(), answer })
    }

    /// The message that came in by an activity, which has put it into these `variables` `since` then.
    fn incoming(
        &mut self,
        at: (&'t Record, &Place<'t>),
        variables: Vec<(&'t str, Option<&'t str>)>,
        kind: Option<&str>,
        since: usize,
    ) -> Result<Message<'t>> {
        let fresh = |name| self.change(name, at, 0, since).filter(|&it| !self.taken.contains(&ptr::from_ref(it)));
        let changes: Vec<_> = variables.iter().filter_map(|it| fresh(it.0)).map(ptr::from_ref).collect();
        let message = self.message((at.0, variables), kind, fresh)?;
        self.taken.extend(changes);
        Ok(message)
    }

    fn receive(&mut self, record: &'t Record, place: &Place<'t>, since: usize) -> Result<()> {
        let (mut call, variables) = (self.call(record, place)?, Self::variables(last(place), "variable", false));
        if variables.is_empty() && !self.declared(call.operation.input.as_deref()).is_empty() {
            return Err(LogError::at(
                record.line,
                "this activity puts its message in no variable, so the log does not have it",
            ));
        }
        call.request = self.incoming((record, place), variables, call.operation.input.as_deref(), since)?;
        self.conversation.calls.push(call);
        Ok(())
    }

    /// With `is_late` the reply is there already, and may have replaced the request in its variable.
    fn invoke(&mut self, record: &'t Record, place: &Place<'t>, is_late: bool) -> Result<usize> {
        let (mut call, invoke) = (self.call(record, place)?, last(place));
        let skip = |name| {
            usize::from(is_late && Self::variables(invoke, "outputVariable", false).iter().any(|it| it.0 == name))
        };
        let variables = (record, Self::variables(invoke, "inputVariable", true));
        call.request = self.message(variables, call.operation.input.as_deref(), |name| {
            self.change(name, (record, place), skip(name), 0)
        })?;
        self.conversation.calls.push(call);
        Ok(self.conversation.calls.len() - 1)
    }

    fn finish_invoke(
        &mut self,
        record: &'t Record,
        (path, place): (&'t str, &Place<'t>),
        has_failed: bool,
    ) -> Result<()> {
        let since = self.completed.get(path).copied().unwrap_or(0);
        let (at, since) = self
            .running
            .remove(path)
            .map_or_else(|| self.invoke(record, place, !has_failed).map(|at| (at, since)), Ok)?;
        let operation = self.conversation.calls[at].operation;
        let answer = if has_failed {
            let data = record.text(&DATA).map(str::trim);
            // What is no qualified name is the engine's text about it.
            let name = record.text(&FAULT).or(data.filter(|it| !it.starts_with('<'))).map(str::trim);
            let name = name.map(|it| {
                it.rsplit([':', '}'])
                    .next()
                    .filter(|end| !it.contains(' ') || operation.fault(end).is_some())
                    .unwrap_or(it)
            });
            let name =
                name.ok_or_else(|| LogError::at(record.line, "this fault has no name; add a column `fault` with it"))?;
            let has_data = data.is_some_and(|it| it.starts_with('<'));
            self.faulted = (!has_data).then_some(at);
            Answer::Fault(
                name.to_owned(),
                if has_data {
                    self.parts(record, operation.fault(name).and_then(|it| it.1), None)?
                } else {
                    Vec::new()
                },
            )
        } else {
            let variables = Self::variables(last(place), "outputVariable", false);
            Answer::Reply(self.incoming((record, place), variables, operation.output.as_deref(), since)?)
        };
        if has_failed && operation.output.is_none() {
            return Err(LogError::at(
                record.line,
                format!("{} is one-way, so no mock can answer it with this fault", operation.name),
            ));
        }
        self.conversation.calls[at].answer = operation.output.as_ref().map(|_| answer);
        Ok(())
    }

    fn reply(&mut self, record: &'t Record, place: &Place<'t>) -> Result<()> {
        let (reply, own) = (last(place), self.call(record, place)?);
        let fault = reply.get("faultName").map(local);
        let kind = fault.map_or(own.operation.output.as_deref(), |name| own.operation.fault(name)?.1);
        let message = self.message((record, Self::variables(reply, "variable", true)), kind, |name| {
            self.change(name, (record, place), 0, 0)
        })?;
        let is_open = |it: &&mut Call| {
            it.is_inbound
                && matches!(it.answer, Some(Answer::Missing))
                && (it.partner, &it.operation.name, it.exchange) == (own.partner, &own.operation.name, own.exchange)
        };
        let cause = || {
            format!(
                "no request for {} is open before this reply; export the case from its beginning",
                own.operation.name
            )
        };
        let open =
            self.conversation.calls.iter_mut().rfind(is_open).ok_or_else(|| LogError::at(record.line, cause()))?;
        open.answer =
            Some(if let Some(name) = fault { Answer::Fault(name.to_owned(), message) } else { Answer::Reply(message) });
        Ok(())
    }

    fn changed(&mut self, record: &'t Record, written: &'t str) -> Result<()> {
        let name =
            written.rsplit_once("variable[@name=").map_or(written, |(_, name)| name.trim_matches([']', '\'', '"']));
        let scope = written.rsplit_once("/variables/").map(|(scope, _)| self.locate(record, scope)).transpose()?;
        let variable = (name, scope.map(|it| last(&it).position()), instances(record));
        self.values.entry(variable).or_default().push((self.now, record));
        let is_of_handler = self
            .conversation
            .process
            .descendants()
            .take_while(|_| self.faulted.is_some())
            .any(|it| it.name == "catch" && it.get("faultVariable") == Some(name));
        if let Some(at) = self.faulted.take().filter(|_| is_of_handler)
            && let Call { operation, answer: Some(Answer::Fault(fault, _)), .. } = &self.conversation.calls[at]
        {
            let answer =
                Answer::Fault(fault.clone(), self.parts(record, operation.fault(fault).and_then(|it| it.1), None)?);
            self.conversation.calls[at].answer = Some(answer);
        }
        Ok(())
    }

    /// Takes the message of an `onMessage` or `onEvent`, once all its variables have changed or it `must`.
    fn settle(&mut self, must: bool) -> Result<()> {
        let is_there = |(place, since, record): &(Place<'t>, usize, &'t Record)| {
            Self::variables(last(place), "variable", false)
                .iter()
                .all(|it| self.change(it.0, (record, place), 0, *since).is_some())
        };
        let is_ready = must || self.receiving.as_ref().is_some_and(is_there);
        self.receiving
            .take_if(|_| is_ready)
            .map_or(Ok(()), |(place, since, record)| self.receive(record, &place, since))
    }

    fn take(&mut self, record: &'t Record) -> Result<()> {
        let (happening, path) = (happening(record), record.text(&ELEMENT).unwrap_or_default().trim());
        let place = match happening {
            Happening::Other => return Ok(()),
            Happening::Changed => return self.changed(record, path).and_then(|()| self.settle(false)),
            _ => self.locate(record, path)?,
        };
        let is_branch = matches!(last(&place).name, "onMessage" | "onEvent");
        if happening == Happening::Received || happening != Happening::Started && !is_branch {
            self.gaps.see(last(&place));
        }
        self.gaps.pass(&place, happening == Happening::Faulted);
        if happening == Happening::Completed {
            self.gaps.check(record, &place)?;
        }
        let since = self.completed.get(path).copied().unwrap_or(0);
        match (happening, last(&place).name) {
            (Happening::Received, "onMessage" | "onEvent") => {
                self.settle(true)?;
                self.receiving = Some((place, self.now, record));
                return self.settle(false);
            }
            (Happening::Started, "invoke") => {
                let at = self.invoke(record, &place, false)?;
                self.running.insert(path, (at, self.now));
                return Ok(());
            }
            (Happening::Completed, "receive") => self.receive(record, &place, since)?,
            (Happening::Completed, "reply") => self.reply(record, &place)?,
            (Happening::Completed | Happening::Faulted, "invoke") => {
                self.finish_invoke(record, (path, &place), happening == Happening::Faulted)?
            }
            _ => return Ok(()),
        }
        self.completed.insert(path, self.now);
        Ok(())
    }
}

impl<'t> Conversation<'t> {
    pub fn new(
        process: &'t Tree<'t>,
        wsdl: &'t Wsdl,
        (case, records): (&str, &'t [Record]),
        limits: &'t Limits,
        arena: &'t Bump,
    ) -> Result<Self> {
        if records.iter().all(|record| happening(record) == Happening::Other || record.get(&ELEMENT).is_none()) {
            return Err(LogError::whole(
                "this is no process log: it needs the columns `Event Type`, `Referenced Element` and `Data`",
            ));
        } else if records.iter().all(|record| happening(record) != Happening::Changed || record.get(&DATA).is_none()) {
            return Err(LogError::whole(format!("the case has no variable values; {PERSISTENCE}")));
        }
        let mut records: Vec<_> =
            records.iter().map(|record| (time_of(record, &TIME).ok().flatten(), record)).collect();
        // The engine writes in order. Only an export with the newest first needs turning.
        if records.iter().all(|it| it.0.is_some())
            && records.is_sorted_by(|a, b| a.0 >= b.0)
            && records[0].0 > records[records.len() - 1].0
        {
            records.reverse();
        }
        let conversation = Self { process, wsdl, arena, case: case.to_owned(), calls: Vec::new() };
        let (values, running, receiving, faulted, taken, completed, gaps) = Default::default();
        let mut tracker =
            Tracker { conversation, limits, values, now: 0, running, receiving, faulted, taken, completed, gaps };
        for (now, (_, record)) in (1..).zip(records) {
            tracker.now = now;
            tracker.take(record)?;
        }
        tracker.settle(true)?;
        match tracker.conversation.calls.first() {
            Some(Call { is_inbound: true, .. }) => Ok(tracker.conversation),
            _ => Err(LogError::whole(
                "the case does not begin with a message to the process; export it from its beginning",
            )),
        }
    }
}
