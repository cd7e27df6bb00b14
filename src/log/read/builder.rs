//! Records into a [`Log`], whichever format they come from.

use super::LogOptions;
use super::clock::Clock;
use super::engine::{History, is_cancelled};
use super::layout::{Layout, Role, Row, present};
use crate::language::data::Field;
use crate::log::events::{
    Activity, ActivityId, BLANKS, Case, CaseId, Column, Event, EventId, Log, LogError, Result, Slot, get, person, set,
};
use crate::log::texts::{NONE, TextId};
use crate::read::WrittenTime;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// The steps of XES's standard lifecycle, but for `complete` and `unknown`.
const OTHER_STEPS: [&str; 11] = [
    "start",
    "schedule",
    "assign",
    "reassign",
    "withdraw",
    "suspend",
    "resume",
    "pi_abort",
    "ate_abort",
    "autoskip",
    "manualskip",
];
const ROUTING: &str = "gateways, flows and the like";
const MOST_NOTES: usize = 8;
pub const RUNNING: &str = "still running";

#[derive(Default)]
pub struct Builder {
    pub log: Log,
    pub layout: Layout,
    clock: Clock,
    history: History,
    /// Cases have been handed out by their ids.
    is_settled: bool,
    case_ids: FxHashMap<TextId, CaseId>,
    last_case: CaseId,
    /// For each spelling, and each folded one, the spelling that came first.
    resources: FxHashMap<TextId, TextId>,
    folded_resources: FxHashMap<String, TextId>,
    /// The cases that have changed since they were last put in order.
    changed: FixedBitSet,
    /// The texts that have been looked at for [`Log::keys`].
    shortened: usize,
    /// Those of the case and the resource that a rule may join with another attribute.
    joined: Vec<Slot>,
    /// How many resources there were at the last look.
    known_resources: usize,
    /// For each element id, its label in the model.
    labels: std::sync::Arc<FxHashMap<String, String>>,
}

/// Without the zeros at the end of one or two decimals. Three could be a group of thousands.
fn shortest(text: &str) -> Option<&str> {
    let (whole, decimals) = text.rsplit_once(['.', ',']).filter(|_| text.ends_with('0'))?;
    let is_number = decimals.len() <= 2 && decimals.parse::<u8>().is_ok() && whole.parse::<i64>().is_ok();
    is_number.then(|| text.trim_end_matches('0').trim_end_matches(['.', ',']))
}

/// As a spreadsheet shows a number of twelve or more digits: `2.2518E+15`.
fn is_rounded(text: &str) -> bool {
    let [b'1'..=b'9', b'.' | b',', rest @ .., b'E', b'+', tens @ b'1'..=b'9', ones @ b'0'..=b'9'] = text.as_bytes()
    else {
        return false;
    };
    let exponent = usize::from((tens - b'0') * 10 + (ones - b'0'));
    rest.iter().all(u8::is_ascii_digit) && exponent > rest.len().max(10)
}

/// Python writes `None`, where `none` may be a value.
fn is_blank(text: &str) -> bool {
    text == "None" || BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text))
}

/// By the types that Camunda 7 and Flowable give: none for what only routes tokens, else whether it is a task.
fn is_task(kind: &str) -> Option<bool> {
    let routes = kind.ends_with("Gateway") || matches!(kind, "sequenceFlow" | "multiInstanceBody");
    (!routes).then(|| kind.is_empty() || kind.ends_with("Task") || matches!(kind, "task" | "callActivity"))
}

impl Builder {
    pub fn new(options: &LogOptions, fields: &[Field]) -> Self {
        let mut log = Log::default();
        for field in fields.iter().filter(|field| Slot::built_in(field).is_none()) {
            if log.columns.iter().all(|column| column.key != field.key) {
                log.columns.push(Column { key: field.key.clone(), name: field.text.clone(), ..Column::default() });
            }
        }
        (log.zone, log.decimal_mark) = (options.zone.clone(), options.decimal_mark);
        let clock = Clock::new(&options.time_format, options.zone.as_ref());
        let joined = fields.iter().filter_map(Slot::built_in).filter(|_| !log.columns.is_empty()).collect();
        Self { log, clock, joined, labels: options.labels.clone(), ..Self::default() }
    }

    pub fn new_case(&mut self) -> CaseId {
        self.log.cases.push(Case::default());
        self.changed.grow_and_insert(self.log.cases.len() - 1);
        self.log.cases.len() as CaseId - 1
    }

    pub fn case(&mut self, name: &str) -> CaseId {
        if self.log.cases.is_empty() || self.log.case_name(self.last_case) != name {
            let name = self.log.texts.intern(name);
            self.last_case = self.case_ids.get(&name).copied().unwrap_or_else(|| {
                let case = self.new_case();
                self.log.cases[case as usize].name = name;
                self.case_ids.insert(name, case);
                case
            });
        }
        self.last_case
    }

    pub fn end(&mut self, case: CaseId) {
        self.log.cases[case as usize].has_ended = true;
        self.changed.insert(case as usize);
    }

    pub fn leave_out(&mut self, reason: &'static str) {
        *self.log.left_out.entry(reason).or_default() += 1;
    }

    /// Lets the log's time go on, for a record that is no occurrence.
    pub fn pass_time(&mut self, time: &str, line: u32) -> Result<()> {
        if time.is_empty() { Ok(()) } else { self.clock.read(time, line, None).map(drop) }
    }

    /// A record that names its case.
    pub fn record<T: AsRef<str> + Default>(&mut self, row: &Row<T>, line: u32) -> Result<()> {
        let root = Some(present(row.get(Role::Root))).filter(|root| !is_blank(root));
        let name = match (root.unwrap_or_default(), row.get(Role::Case)) {
            ("", "") if self.layout.is_absent(Role::Case) => "all",
            ("", "") => return Err(LogError::at(line, "this event has no case")),
            ("", name) | (name, _) => name,
        };
        if is_rounded(name) {
            let cause =
                format!("a spreadsheet has rounded the case {name}, so cases have merged; export that column as text");
            return Err(LogError::at(line, cause));
        }
        let caller = self.history.callers.get(name).copied();
        let case = caller.unwrap_or_else(|| self.case(name));
        if !row.get(Role::Kind).is_empty() {
            self.history.take(row, (case, line), self.layout.tells_interruptions());
        }
        if present(row.get(Role::Time)).is_empty() && !self.layout.is_absent(Role::Time) {
            if !self.layout.times_ends() || row.get(Role::Start).is_empty() {
                return Err(LogError::at(line, "this event has no time"));
            }
            self.leave_out(RUNNING);
            self.activity(row, true);
            return self.pass_time(row.get(Role::Start), line).or(Ok(()));
        }
        self.event(case, row, line)
    }

    pub fn event<T: AsRef<str> + Default>(&mut self, case: CaseId, row: &Row<T>, line: u32) -> Result<()> {
        let (time, day, step) = (row.get(Role::Time), row.get(Role::Day), row.get(Role::Lifecycle));
        let is_clock = || time != day && (time.len() < 10 || time.contains(':')) && WrittenTime::parse(time).is_none();
        let joined = (!day.is_empty() && is_clock()).then(|| format!("{day} {time}"));
        let start = row.get(Role::Start);
        if let Some(end) = joined.as_deref().filter(|_| !start.is_empty() && self.layout.has_one_day())
            && let [Some(first), Some(last)] = [&format!("{day} {start}"), end].map(|it| WrittenTime::parse(it)?.clock)
            && last < first
        {
            let cause = format!(
                "this event lasts from {start} to {time}, so its one date may be either day; add a column `End Date`"
            );
            return Err(LogError::at(line, cause));
        }
        let time = joined.as_deref().unwrap_or(time);
        let is_cancelled = is_cancelled([Role::Cancelled, Role::State, Role::Reason].map(|role| row.get(role)), line)?;
        let is_task = match is_task(row.get(Role::Kind)) {
            _ if step != "complete" && OTHER_STEPS.iter().any(|other| other.eq_ignore_ascii_case(step)) => {
                Err("other steps of a lifecycle")
            }
            // An end event that throws is cancelled with its scope, when it has occurred.
            _ if is_cancelled && !row.get(Role::Kind).ends_with("ndEvent") => Err("cancelled"),
            is_task => is_task.ok_or(ROUTING),
        };
        let id = self.log.events.len() as EventId;
        self.data(case, is_task.is_ok().then_some(id), row);
        let activity = (is_task != Err(ROUTING)).then(|| self.activity(row, is_task.unwrap_or(true))).flatten();
        if let Err(reason) = is_task {
            return self.pass_time(time, line).map(|()| self.leave_out(reason));
        } else if !matches!(step, "" | "complete") {
            self.note_step(step);
        }
        let activity = activity.ok_or_else(|| LogError::at(line, "this event has no activity"))?;
        let time = self.clock.read(time, line, Some(id))?;
        let resource = self.resource(row.get(Role::Resource));
        self.history.count(id, row.get(Role::Counter));
        self.push(Event { time, activity, case, resource, line })
    }

    /// The log has it from now on, even if it never occurs.
    pub fn activity<T: AsRef<str> + Default>(&mut self, row: &Row<T>, is_task: bool) -> Option<ActivityId> {
        let name = match (present(row.get(Role::Activity)), row.get(Role::Id)) {
            ("", "") => return None,
            ("", element) => self.labels.get(element).map_or(element, |label| label),
            (name, _) => name,
        };
        let activity =
            Activity { name: self.log.texts.intern(name), id: self.log.texts.intern(row.get(Role::Id)), is_task };
        Some(self.log.activity_id(activity))
    }

    fn note_step(&mut self, step: &str) {
        let is_usual = ["complete", "completed", "unknown"].iter().any(|usual| usual.eq_ignore_ascii_case(step));
        if !is_usual && self.log.other_steps.len() < MOST_NOTES && !self.log.other_steps.contains(step) {
            self.log.other_steps.insert(step.to_owned());
        }
    }

    fn push(&mut self, event: Event) -> Result<()> {
        // Event Calculus numbers the moments between events too.
        if self.log.events.len() >= i32::MAX as usize {
            return Err(LogError::at(event.line, "the log has more than the limit of 2,147,483,647 events"));
        }
        // A list that doubles leaves copies behind, while room that is never touched costs nothing.
        if self.log.events.len() == 1 << 16 {
            self.log.events.reserve(1 << 22);
        }
        self.log.cases[event.case as usize].events.push(self.log.events.len() as EventId);
        self.log.events.push(event);
        self.changed.insert(event.case as usize);
        Ok(())
    }

    /// Of two values for one field, the first counts.
    pub fn data<T: AsRef<str>>(&mut self, case: CaseId, event: Option<EventId>, row: &Row<T>) {
        self.withdraw_stand_ins();
        for (column, of_case, value) in &row.data {
            let (column, value) = (&mut self.log.columns[*column], present(value.as_ref()));
            let target =
                if *of_case { Some((&mut column.of_case, case)) } else { event.map(|it| (&mut column.of_event, it)) };
            if let Some((list, at)) = target.filter(|(list, at)| !value.is_empty() && get(list, *at).is_none()) {
                set(list, at, self.log.texts.intern(value));
                self.changed.insert(case as usize);
            }
        }
    }

    fn withdraw_stand_ins(&mut self) {
        while let Some(column) = self.layout.withdrawn.pop() {
            self.log.columns[column].of_event.clear();
        }
    }

    fn resource(&mut self, written: &str) -> TextId {
        let written = shortest(written).unwrap_or(present(written));
        if written.is_empty() {
            return NONE;
        }
        let spelling = self.log.texts.intern(written);
        *self
            .resources
            .entry(spelling)
            .or_insert_with(|| *self.folded_resources.entry(person(written)).or_insert(spelling))
    }

    /// Adds the cases of a later part of the file, which has been settled.
    pub fn append(&mut self, part: Self) -> Result<()> {
        let Self {
            log: Log { texts, events, cases, activities, columns, now, left_out, other_steps, .. },
            layout,
            clock,
            ..
        } = part;
        let ids: Vec<TextId> = texts.iter().map(|text| self.log.texts.intern(text)).collect();
        let own = |text: TextId| ids[text as usize];
        let activities: Vec<_> = activities
            .iter()
            .map(|it| self.log.activity_id(Activity { name: own(it.name), id: own(it.id), ..*it }))
            .collect();
        let (first_case, first_event) = (self.log.cases.len() as CaseId, self.log.events.len() as EventId);
        for case in &cases {
            let id = self.new_case();
            self.log.cases[id as usize] =
                Case { name: own(case.name), events: Vec::with_capacity(case.events.len()), ..*case };
        }
        if let Some(scale) = clock.scale
            && *self.clock.scale.get_or_insert(scale) != scale
        {
            return Err(LogError {
                line: events.first().map(|it| it.line),
                cause: "some events have a time, and others have none".into(),
            });
        }
        for event in events {
            let (activity, resource) = (activities[event.activity as usize], self.resource(&texts[event.resource]));
            self.push(Event { activity, resource, case: first_case + event.case, ..event })?;
        }
        self.layout.absorb(&layout);
        self.withdraw_stand_ins();
        for (column, (ours, mut theirs)) in self.log.columns.iter_mut().zip(columns).enumerate() {
            if self.layout.exact.contains(column) && !layout.exact.contains(column) {
                theirs.of_event.clear();
            }
            (first_event..).zip(theirs.of_event).for_each(|(at, value)| set(&mut ours.of_event, at, own(value)));
            (first_case..).zip(theirs.of_case).for_each(|(at, value)| set(&mut ours.of_case, at, own(value)));
        }
        left_out.into_iter().for_each(|(reason, count)| *self.log.left_out.entry(reason).or_default() += count);
        self.log.now = self.log.now.max(now);
        other_steps.iter().for_each(|step| self.note_step(step));
        Ok(())
    }

    pub fn settle_times(&mut self) -> Result<()> {
        self.log.now = self.log.now.max(self.clock.settle(&mut self.log.events)?);
        (self.log.scale, self.log.day_order) = (self.clock.scale.unwrap_or_default(), self.clock.order.map(|it| it.0));
        Ok(())
    }

    /// Makes the log whole as far as it has been read. Returns the cases that have changed.
    pub fn settle(&mut self) -> Result<Vec<CaseId>> {
        self.settle_times()?;
        self.layout.describe(&mut self.log);
        self.layout.ambiguity().map_or(Ok(()), |cause| Err(LogError::whole(cause)))?;
        self.history.refuse_interruptions()?;
        if !std::mem::replace(&mut self.is_settled, true) && !self.history.callers.is_empty() {
            let ids = self.history.join_calls(&mut self.log);
            self.case_ids.values_mut().for_each(|case| *case = ids[*case as usize]);
            (self.changed, self.last_case) = ((0..self.log.cases.len()).collect(), 0);
        }
        let changed: Vec<CaseId> = self.changed.ones().map(|case| case as CaseId).collect();
        self.changed.clear();
        let Log { cases, events, columns, texts, keys, persons, case_names, .. } = &mut self.log;
        let new = std::mem::replace(&mut self.shortened, texts.count()) as TextId..texts.count() as TextId;
        for text in new.clone().filter(|_| !columns.is_empty()) {
            let is_blank = is_blank(&texts[text]) || is_rounded(&texts[text]);
            let key = shortest(&texts[text]).or(is_blank.then_some("")).map(str::to_owned);
            keys.extend(key.map(|key| (text, texts.intern(&key))));
        }
        if self.joined.contains(&Slot::Resource) {
            let count = self.folded_resources.len();
            let first = if std::mem::replace(&mut self.known_resources, count) == count { new.start } else { 0 };
            let resource = |text| self.folded_resources.get(&person(&texts[text])).copied();
            let named = (first..new.end).filter_map(|text| Some((text, resource(text)?)));
            persons.extend(named.filter(|(text, resource)| text != resource));
        }
        for &id in &changed {
            let case = &mut cases[id as usize];
            case.events
                .sort_unstable_by_key(|&event| (events[event as usize].time, self.history.counter(event), event));
            if case.name == NONE {
                case.name = texts.intern(&format!("#{}", id + 1));
            }
            if self.joined.contains(&Slot::Case) {
                case_names.insert(case.name, case.name);
                keys.get(&case.name).inspect(|&&key| _ = case_names.entry(key).or_insert(case.name));
            }
            for column in columns.iter_mut() {
                let first = case.events.iter().find_map(|&event| get(&column.of_event, event));
                set(&mut column.first_in_case, id, first.unwrap_or(NONE));
            }
        }
        Ok(changed)
    }
}
