//! Anti-patterns, derived from a statement as in the appendix of the BPMN-Q paper.
//!
//! They are what is checked: a statement is violated just when one of its anti-patterns matches.

use super::formula::endings;
use crate::behaviour::{Automaton, Ending, Goal, Letter, Move};
use crate::language::{Convention, Form, Order, Soundness, Statement, bracketed};
use std::fmt::Write;

/// The letter of a node has a bit for each of the statement's sets that it lies in.
pub const IN_A: Letter = 1;
pub const IN_B: Letter = 2;
/// What `without` and `directly` forbid between the two. For `starts-with` and `ends-with`, the tasks.
pub const IN_BETWEEN: Letter = 4;
/// The one node that a search lets a path begin at.
pub const PICKED: Letter = 8;
pub const LETTERS: Letter = 16;

/// The nodes that lie in all of some sets, and in none of some others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nodes {
    pub all_of: Letter,
    pub none_of: Letter,
}

const A: Nodes = Nodes { all_of: IN_A, none_of: 0 };
const B: Nodes = Nodes { all_of: IN_B, none_of: 0 };
const BETWEEN: Nodes = Nodes { all_of: IN_BETWEEN, none_of: 0 };

impl Nodes {
    pub fn includes(self, letter: Letter) -> bool {
        letter & self.all_of == self.all_of && letter & self.none_of == 0
    }

    fn except(self, other: Self) -> Self {
        Self { none_of: other.all_of, ..self }
    }
}

/// One path edge of BPMN-Q, from where the last one ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    /// None stands for END: the point from which what it is without can no longer occur.
    pub to: Option<Nodes>,
    pub without: Option<Nodes>,
}

/// Some nodes in some run, in this order from its beginning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub legs: Vec<Leg>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AntiPattern {
    Path(Path),
    /// The statement's own pattern, if it must match and does not.
    NoPath(Path),
    /// Some A with a sequence flow to a B.
    Flow,
    /// Some A with none.
    NoFlow,
    /// No state in which an A and a B can both come next.
    NotParallel,
    /// Some A without the role.
    Elsewhere,
    /// Some A and B with one role, or with two.
    Roles {
        are_same: bool,
    },
    /// A run that ends and that the formula rejects.
    Ending,
    /// Events of a log that meet the `when` and not the `then`.
    Unmet,
    Unsound(Soundness),
    Defect,
    Breach(Convention),
}

pub fn anti_patterns(statement: &Statement) -> Vec<AntiPattern> {
    let to = |nodes| Leg { to: Some(nodes), without: None };
    let to_without = |nodes, without| Leg { to: Some(nodes), without: Some(without) };
    let end_without = |without| Leg { to: None, without: Some(without) };
    let path = |legs: &[Leg]| AntiPattern::Path(Path { legs: legs.to_vec() });
    match statement.form {
        Form::Order { order, directly } => {
            let between = (directly || statement.operands.len() > 2).then_some(BETWEEN);
            let a_then_b = Path { legs: vec![to(A), Leg { to: Some(B), without: between }] };
            let (first, interrupted) = match order {
                Order::Precedes => (path(&[to_without(B, A)]), path(&[to(BETWEEN.except(A)), to_without(B, A)])),
                Order::LeadsTo => (path(&[to(A), end_without(B)]), path(&[to(A), to_without(BETWEEN.except(B), B)])),
                Order::Path => return vec![AntiPattern::NoPath(a_then_b)],
                Order::NoPath => return vec![AntiPattern::Path(a_then_b)],
            };
            [first].into_iter().chain(between.map(|_| interrupted)).collect()
        }
        Form::Flow => vec![AntiPattern::NoFlow],
        Form::NoFlow => vec![AntiPattern::Flow],
        Form::Requires => vec![path(&[to_without(A.except(B), B), end_without(B)])],
        Form::Excludes => {
            let both = Nodes { all_of: IN_A | IN_B, none_of: 0 };
            vec![path(&[to(both)]), path(&[to(A), to(B)]), path(&[to(B), to(A)])]
        }
        Form::Always => vec![path(&[end_without(A)])],
        Form::Never => vec![path(&[to(A)])],
        Form::AtMost(count) => vec![path(&vec![to(A); count + 1])],
        Form::AtLeast(count) => {
            (0..count).map(|seen| path(&[vec![to_without(A, A); seen], vec![end_without(A)]].concat())).collect()
        }
        Form::StartsWith => vec![path(&[to_without(BETWEEN.except(A), BETWEEN)])],
        Form::EndsWith => vec![path(&[to(BETWEEN.except(A)), end_without(BETWEEN)])],
        Form::ParallelTo => vec![AntiPattern::NotParallel],
        Form::PerformedBy => vec![AntiPattern::Elsewhere],
        Form::SeparateFrom | Form::SameRoleAs => {
            vec![AntiPattern::Roles { are_same: statement.form == Form::SeparateFrom }]
        }
        Form::Ltl => vec![AntiPattern::Ending],
        Form::Calculus => vec![AntiPattern::Unmet],
        Form::Soundness(check) => vec![AntiPattern::Unsound(check)],
        // A search that watches safety answers the other three as well, so it goes first.
        Form::Sound => [Soundness::Safe, Soundness::NoDeadlock, Soundness::NoLivelock, Soundness::NoDeadActivities]
            .map(AntiPattern::Unsound)
            .to_vec(),
        Form::WellFormed => vec![AntiPattern::Defect],
        Form::Convention(convention) => vec![AntiPattern::Breach(convention)],
    }
}

impl Path {
    /// The automaton whose stage is the leg that a run is on.
    pub fn automaton(&self) -> Automaton {
        let mut goals: Vec<Goal> =
            self.legs.iter().map(|leg| if leg.to.is_some() { Goal::Never } else { Goal::Abandoned }).collect();
        let mut moves = Vec::new();
        for (stage, leg) in (0..).zip(&self.legs) {
            // Where the next leg forbids nothing, moving on at the first chance loses no match.
            let is_greedy = self.legs.get(stage as usize + 1).is_none_or(|next| next.without.is_none());
            moves.extend((0..LETTERS).map(|letter| {
                let arrives = leg.to.is_some_and(|nodes| nodes.includes(letter));
                let may_stay = !leg.without.is_some_and(|nodes| nodes.includes(letter));
                Move::on_leg(stage, arrives, may_stay && !(arrives && is_greedy))
            }));
        }
        let awaited = self.awaited();
        if awaited.is_none() {
            moves.extend((0..LETTERS).map(|_| Move { next: Some(goals.len() as u32), guess: None }));
            goals.push(Goal::Reached);
        }
        let awaited = (0..LETTERS).map(|letter| awaited.is_some_and(|nodes| nodes.includes(letter))).collect();
        Automaton { goals, awaited, moves, ending: Ending::Any }
    }

    /// Where it begins, and the same path from the picked node alone. That helps only if the
    /// second leg forbids something, so that a search must guess which node is the first stop.
    pub fn by_cases(&self) -> Option<(Nodes, Self)> {
        let &[Leg { to: Some(first), without: None }, second @ Leg { without: Some(_), .. }] = &self.legs[..] else {
            return None;
        };
        Some((
            first,
            Self { legs: vec![Leg { to: Some(Nodes { all_of: PICKED, none_of: 0 }), without: None }, second] },
        ))
    }

    /// For `X ~> Y without Z`: `X ~> END without Z` and `Y ~> Z`. After the Y, a Z can come or cannot,
    /// so each match is the start of a match of one of these. None if one of `letters` is both Y and Z.
    pub fn parts(&self, letters: &[Letter]) -> Option<[Self; 2]> {
        let &[first, Leg { to: Some(last), without: Some(missing) }] = &self.legs[..] else { return None };
        let to = |nodes| Leg { to: Some(nodes), without: None };
        let parts = [vec![first, Leg { to: None, without: Some(missing) }], vec![to(last), to(missing)]];
        letters
            .iter()
            .all(|&letter| !(last.includes(letter) && missing.includes(letter)))
            .then(|| parts.map(|legs| Self { legs }))
    }

    /// The leg that ends at a node of the set with this bit.
    pub fn stop_of(&self, bit: Letter) -> Option<usize> {
        self.legs.iter().rposition(|leg| leg.to.is_some_and(|nodes| nodes.all_of & bit != 0))
    }

    /// What can no longer occur at its END, if it has one.
    pub fn awaited(&self) -> Option<Nodes> {
        self.legs.last().filter(|leg| leg.to.is_none())?.without
    }

    /// For each stop, what may not lie on the way there, and its name. BEGIN and END have none.
    pub fn stops(&self, statement: &Statement) -> Vec<(Option<String>, Option<String>)> {
        let name = |nodes: Nodes| {
            let operand = |at: usize| statement.operands.get(at).map(|operand| bracketed(&operand.text));
            let is_direct = matches!(statement.form, Form::Order { directly: true, .. });
            let tasks = match statement.form {
                Form::StartsWith | Form::EndsWith if nodes.none_of == 0 => Some("any task of its process".to_owned()),
                Form::StartsWith | Form::EndsWith => operand(0).map(|a| format!("a task other than {a}")),
                _ => is_direct.then(|| "any task of their process".to_owned()),
            };
            let parts: Vec<String> = match nodes.all_of {
                IN_A => operand(0).into_iter().collect(),
                IN_B => operand(1).into_iter().collect(),
                IN_BETWEEN => operand(2).into_iter().chain(tasks).collect(),
                _ => {
                    return format!(
                        "a node that is both {} and {}",
                        operand(0).unwrap_or_default(),
                        operand(1).unwrap_or_default()
                    );
                }
            };
            parts.join(" or ")
        };
        let begin = (self.legs.len() == 1 || self.legs[0].without.is_some()).then_some((None, None));
        begin.into_iter().chain(self.legs.iter().map(|leg| (leg.without.map(name), leg.to.map(name)))).collect()
    }

    fn describe(&self, statement: &Statement) -> String {
        let (mut limits, names): (Vec<_>, Vec<_>) = self.stops(statement).into_iter().unzip();
        let or_border =
            |(at, name): (usize, Option<String>)| name.unwrap_or_else(|| if at == 0 { "BEGIN" } else { "END" }.into());
        let stops: Vec<String> = names.into_iter().enumerate().map(or_border).collect();
        let mut text = match stops.len() {
            ..=5 => stops.join(" ~> "),
            count => {
                let times = self.legs.iter().filter(|leg| leg.to.is_some()).count();
                format!("{} ~> … ~> {} ({} {times} times)", stops[0], stops[count - 1], stops[1])
            }
        };
        if let Some(without) = limits.pop().flatten() {
            _ = write!(text, " without {without}");
        }
        text
    }
}

impl AntiPattern {
    /// For the anti-patterns that are runs.
    pub fn automaton(&self, statement: &Statement) -> Option<Automaton> {
        match self {
            Self::Path(path) | Self::NoPath(path) => Some(path.automaton()),
            _ => statement.formula.as_ref().map(|formula| endings(&formula.automaton, 0, false, Ending::Any)),
        }
    }

    /// The anti-pattern in the words of `statement`, from which it was derived.
    pub fn describe(&self, statement: &Statement) -> String {
        let operand = |at: usize| bracketed(&statement.operands[at].text);
        match self {
            Self::Path(path) if !statement.pairing.is_empty() => {
                format!("{}, for a pair{}", path.describe(statement), statement.pairing.in_words())
            }
            Self::Unmet => "events that meet the `when`, and none that meet the `then`".to_owned(),
            Self::Path(path) => path.describe(statement),
            Self::NoPath(path) => format!("no run with {}{}", path.describe(statement), statement.pairing.in_words()),
            Self::Flow => format!("{} -> {}", operand(0), operand(1)),
            Self::NoFlow => format!("{} !-> {}", operand(0), operand(1)),
            Self::NotParallel => {
                format!("no state in which {} and {} can come next in either order", operand(0), operand(1))
            }
            Self::Elsewhere => format!("{} outside {}", operand(0), operand(1)),
            Self::Roles { are_same: true } => format!("{} and {} with one role", operand(0), operand(1)),
            Self::Roles { are_same: false } => format!("{} and {} with two roles", operand(0), operand(1)),
            Self::Ending => format!("a run that ends, with not ({})", statement.text.trim_start_matches("ltl").trim()),
            Self::Unsound(Soundness::NoDeadlock) => "a run that ends with a token left".to_owned(),
            Self::Unsound(Soundness::NoLivelock) => "a run to a state from which it cannot end".to_owned(),
            Self::Unsound(Soundness::Safe) => "a run that puts two tokens on one sequence flow".to_owned(),
            Self::Unsound(Soundness::NoDeadActivities) => "an activity that is in no run".to_owned(),
            Self::Breach(convention) => convention.anti_pattern().to_owned(),
            Self::Defect => "a loose end, a flow across a border, or a duplicate id".to_owned(),
        }
    }
}

/// The operands, by their place, that a model must have for the statement to apply to it.
pub fn triggers(form: Form) -> &'static [usize] {
    match form {
        Form::Order { order: Order::Precedes, .. } => &[1],
        Form::Order { order: Order::LeadsTo | Order::Path, .. } | Form::Flow | Form::Requires | Form::AtMost(_) => &[0],
        Form::ParallelTo | Form::PerformedBy => &[0],
        Form::SeparateFrom | Form::SameRoleAs => &[0, 1],
        Form::AtLeast(_) | Form::StartsWith | Form::EndsWith | Form::Ltl | Form::Calculus | Form::Convention(_) => &[],
        Form::Order { order: Order::NoPath, .. } | Form::NoFlow | Form::Excludes => &[0, 1],
        Form::Always | Form::Never | Form::Soundness(_) | Form::Sound | Form::WellFormed => &[],
    }
}

/// Whether the statement is violated if none of its triggers can occur.
pub fn pattern_must_match(form: Form) -> bool {
    matches!(form, Form::Order { order: Order::Precedes | Order::LeadsTo, .. } | Form::Requires)
}

/// The sets whose nodes break the statement one by one. Its paths end legs at them and forbid none,
/// so taking a node out of such a set loses only the matches at that node.
pub fn offending_letters(form: Form) -> &'static [Letter] {
    match form {
        Form::Order { order: Order::Precedes, .. } => &[IN_B],
        Form::Order { order: Order::LeadsTo, .. } | Form::Requires | Form::Never => &[IN_A],
        Form::Order { order: Order::NoPath, .. } | Form::Excludes => &[IN_A, IN_B],
        _ => &[],
    }
}
