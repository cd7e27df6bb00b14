//! What each column, key or attribute of a log is for.

use super::LogOptions;
use crate::language::data::Field;
use crate::log::events::{Log, quoted};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Case,
    Activity,
    Time,
    Resource,
    Lifecycle,
    Id,
    /// The day, where the time is only a clock.
    Day,
    Start,
    // These count only in an engine's history.
    Root,
    Kind,
    Cancelled,
    Reason,
    State,
    Counter,
    Called,
    Execution,
}

/// The usual names of each role, the likeliest first, as [`plain`] spells them.
const ROLES: [(Role, &str, &str); 16] = [
    (
        Role::Case,
        "case",
        "caseconceptname caseid case processinstanceid procinstid processinstancekey traceid trace casekey casenumber caseno casename caseidentifier instanceid fallid fall taskid",
    ),
    (
        Role::Activity,
        "activity",
        "conceptname activity activityname actname aktivität eventname taskname event task action operation step eventtype name",
    ),
    (
        Role::Time,
        "time",
        "timetimestamp completetimestamp endtimestamp completetime endtime completiontimestamp completiontime finishtimestamp finishtime timestamp eventtime eventtimestamp datetime completedat time zeitstempel uhrzeit ts createdat date eventdate datum complete end enddate starttimestamp starttime start",
    ),
    (
        Role::Resource,
        "resource",
        "orgresource resource assignee originator serviceoriginator performer user username userid actor employee ressource bearbeiter",
    ),
    (Role::Lifecycle, "lifecycle", "lifecycletransition lifecycle transition"),
    (Role::Id, "", "activityid actid elementid"),
    (Role::Day, "", "date eventdate datum"),
    (Role::Start, "", "starttime starttimestamp start startdate"),
    (Role::Root, "", "rootprocessinstanceid rootprocinstid"),
    (Role::Kind, "", "activitytype acttype"),
    (Role::Cancelled, "", "canceled"),
    (Role::Reason, "", "deletereason"),
    (Role::State, "", "actinststate"),
    (Role::Counter, "", "sequencecounter transactionorder"),
    (Role::Called, "", "calledprocessinstanceid callprocinstid"),
    (Role::Execution, "", "executionid"),
];
/// Given for the case or the time, it says that the log has none.
const ABSENT: &str = "none";

/// Nothing for how databases, data frames and spreadsheets export a missing value.
pub fn present(text: &str) -> &str {
    match text {
        "null" | "NULL" | "\\N" | "(null)" | "(NULL)" | "[NULL]" | "<null>" | "NaN" | "nan" | "NaT" | "<NA>" => "",
        "#N/A" | "#VALUE!" | "#REF!" | "#DIV/0!" | "#NAME?" | "#NUM!" | "#NULL!" | "#NV" | "#WERT!" | "#BEZUG!" => "",
        _ => text,
    }
}

fn is_of_an_end(name: &str) -> bool {
    ["end", "complet", "finish"].iter().any(|word| name.starts_with(word))
}

/// How likely this is the name of the case, if at all. The lowest is the likeliest.
pub fn is_case_name(name: &str) -> Option<usize> {
    let name = plain(name);
    ["processid", "pid"]
        .into_iter()
        .zip(100..)
        .chain(ROLES[0].2.split(' ').zip(0..))
        .find(|it| it.0 == name)
        .map(|it| it.1)
}

pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Role(Role),
    Data { column: usize, of_case: bool },
}

/// The values of one record. A missing one is empty.
pub struct Row<T> {
    roles: [T; ROLES.len()],
    pub data: Vec<(usize, bool, T)>,
}

impl<T: AsRef<str> + Default> Row<T> {
    pub fn new() -> Self {
        Self { roles: Default::default(), data: Vec::new() }
    }

    pub fn get(&self, role: Role) -> &str {
        self.roles[role as usize].as_ref()
    }

    pub fn put(&mut self, purpose: Use, value: T) {
        match purpose {
            Use::Role(role) => self.roles[role as usize] = value,
            Use::Data { column, of_case } => self.data.push((column, of_case, value)),
        }
    }
}

type Uses = SmallVec<Use, 2>;

#[derive(Clone, Default)]
pub struct Layout {
    /// For each role, the plain name that it has, or that an option gives it.
    chosen: [Option<String>; ROLES.len()],
    /// The options that name an attribute.
    given: Vec<(Role, String)>,
    keys: Vec<String>,
    /// For each name that has been seen, its place in `uses`.
    places: FxHashMap<String, usize>,
    uses: Vec<Uses>,
    is_engine: bool,
    /// The columns whose key is the whole name of an attribute, for which no nested one stands in.
    pub exact: FixedBitSet,
    /// Those of them for which one has stood in so far.
    pub withdrawn: Vec<usize>,
}

impl Layout {
    /// The layout of records with these `names`, or the role that none of them has.
    pub fn new(names: &[&str], options: &LogOptions, log: &Log) -> Result<Self, String> {
        let mut layout =
            Self { keys: log.columns.iter().map(|column| column.key.clone()).collect(), ..Self::default() };
        let plains: Vec<String> = names.iter().map(|name| plain(name)).collect();
        layout.exact = (0..layout.keys.len()).filter(|&column| plains.contains(&layout.keys[column])).collect();
        for (at, (role, word, usual)) in ROLES.into_iter().enumerate() {
            let given = options.given(role);
            let usual = || usual.split(' ').find(|name| plains.iter().any(|known| known == name));
            // "End Time" goes with "End Date".
            let time = layout.chosen[Role::Time as usize].as_ref().filter(|_| role == Role::Day);
            let twin = time.map(|time| time.replace("time", "date")).filter(|day| plains.contains(day));
            layout.chosen[at] = given.map(plain).or(twin).or_else(|| usual().map(str::to_owned));
            match given {
                Some(ABSENT) if role != Role::Activity => {}
                Some(name) if at <= Role::Time as usize && !plains.contains(&plain(name)) => {
                    return Err(format!("there is no {} to take the {word} from", quoted(name)));
                }
                Some(name) => layout.given.push((role, name.to_owned())),
                None => {}
            }
        }
        let lacks = |role: Role| layout.chosen[role as usize].is_none();
        let (word, otherwise) = match () {
            () if lacks(Role::Activity) && lacks(Role::Id) => ("activity", ""),
            () if lacks(Role::Case) => ("case", ", or give `--case none` if the log is one case"),
            () if lacks(Role::Time) => ("time", ", or give `--time none` to go by the order of the file"),
            () => {
                layout.is_engine =
                    matches!(layout.chosen[Role::Case as usize].as_deref(), Some("processinstanceid" | "procinstid"));
                return Ok(layout);
            }
        };
        Err(format!("nothing has a usual name for the {word}; name it with --{word}{otherwise}"))
    }

    /// The same, with `names` in its complaint.
    pub fn among(names: &[&str], options: &LogOptions, log: &Log) -> Result<Self, String> {
        let listed = names.iter().take(40).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        Self::new(names, options, log).map_err(|cause| format!("{cause}. There is {listed}"))
    }

    /// Whether the option for `role` says that the log has none.
    pub fn is_absent(&self, role: Role) -> bool {
        self.chosen[role as usize].as_deref() == Some(ABSENT)
    }

    pub fn tells_interruptions(&self) -> bool {
        [Role::Cancelled, Role::Reason, Role::State].iter().any(|&role| self.chosen[role as usize].is_some())
    }

    /// Whether a record with a start and no time is of something that has yet to end.
    pub fn times_ends(&self) -> bool {
        self.chosen[Role::Time as usize].as_ref().is_some_and(|name| is_of_an_end(name))
    }

    /// Whether the start and the end of a record are clocks that share one day.
    pub fn has_one_day(&self) -> bool {
        self.times_ends() && !self.chosen[Role::Day as usize].as_deref().is_some_and(is_of_an_end)
    }

    #[inline]
    pub fn uses(&mut self, name: &str) -> &[Use] {
        let place = self.places.get(name).copied().unwrap_or_else(|| self.learn(name));
        &self.uses[place]
    }

    /// Where a standard names the roles, no other attribute takes one.
    pub fn keep_roles(&mut self) {
        self.chosen.iter_mut().for_each(|chosen| _ = chosen.get_or_insert_with(|| ABSENT.to_owned()));
    }

    /// A role that no name had at first goes to the first one that fits.
    fn learn(&mut self, name: &str) -> usize {
        let (plain, (key, of_case), mut uses) = (plain(name), Field::key_of(name), Uses::new());
        for (role, _, usual) in ROLES.into_iter().filter(|it| self.is_engine || (it.0 as usize) < Role::Root as usize) {
            let chosen = &mut self.chosen[role as usize];
            if chosen.is_none() && usual.split(' ').any(|usual| usual == plain) {
                *chosen = Some(plain.clone());
            }
            uses.extend((chosen.as_ref() == Some(&plain) && plain != ABSENT).then_some(Use::Role(role)));
        }
        // What is nested is also known by its own name, unless another has just that name.
        let own = name.rsplit_once('.').filter(|_| !of_case).map(|(_, own)| Field::key_of(own).0);
        for (column, wanted) in self.keys.iter().enumerate() {
            let purpose = Use::Data { column, of_case };
            if *wanted == key && !of_case && !self.exact.contains(column) {
                self.exact.grow_and_insert(column);
                self.withdrawn.extend(self.uses.iter().any(|uses| uses.contains(&purpose)).then_some(column));
                self.uses.iter_mut().for_each(|uses| uses.retain(|it| *it != purpose));
            }
            uses.extend(
                (*wanted == key || Some(wanted) == own.as_ref() && !self.exact.contains(column)).then_some(purpose),
            );
        }
        self.places.insert(name.to_owned(), self.uses.len());
        self.uses.push(uses);
        self.uses.len() - 1
    }

    pub fn absorb(&mut self, other: &Self) {
        other.places.keys().for_each(|name| _ = self.uses(name));
    }

    /// Tells `log` what its attributes are, and which were taken for what.
    pub fn describe(&self, log: &mut Log) {
        if log.attributes.len() == self.uses.len() {
            return;
        }
        log.attributes = self.places.keys().cloned().collect();
        let source = |role| log.attributes.iter().find(|name| self.uses[self.places[*name]].contains(&Use::Role(role)));
        let named = ROLES.into_iter().filter(|(_, word, _)| !word.is_empty());
        log.sources = named.filter_map(|(role, word, _)| Some((word, source(role)?.clone()))).collect();
    }

    /// A name in a rule that fits several nested attributes.
    pub fn ambiguity(&self) -> Option<String> {
        let nested = |column: usize| {
            let serves = |place: usize| self.uses[place].contains(&Use::Data { column, of_case: false });
            let mut names: Vec<&str> =
                self.places.iter().filter(|(_, place)| serves(**place)).map(|(name, _)| &**name).collect();
            names.sort_unstable();
            names.dedup_by_key(|name| plain(name));
            Some(format!(
                "`{}` may mean {} or {}; write one of those in the rule",
                self.keys[column],
                names.first()?,
                names.get(1)?
            ))
        };
        (0..self.keys.len())
            .filter(|&column| !self.places.keys().any(|name| plain(name) == self.keys[column]))
            .find_map(nested)
    }

    /// An attribute that an option names, and that no record had.
    pub fn unseen(&self) -> Option<String> {
        let (role, name) =
            self.given.iter().find(|(role, _)| !self.uses.iter().any(|uses| uses.contains(&Use::Role(*role))))?;
        Some(format!("there is no {} to take the {} from", quoted(name), ROLES[*role as usize].1))
    }
}
