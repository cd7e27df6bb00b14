//! Random BPEL processes have the runs that a plain interpreter of the standard gives them.

use super::process;
use crate::differential::seeds;
use crate::support::Folder;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Done,
    Task(usize),
    Throw(&'static str),
    Exit,
    Sequence(Vec<Activity>),
    Flow(Vec<Activity>),
    If(Vec<Activity>),
    While(Box<Activity>),
    /// The body, and the handler of a fault.
    Scope(Box<Activity>, &'static str, Box<Activity>),
    Linked(Ends, Box<Activity>),
}
use Activity::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Ends {
    targets: Vec<usize>,
    needs_all: bool,
    suppresses: bool,
    /// Each with whether it has a condition.
    sources: Vec<(usize, bool)>,
}

type Links = Vec<Option<bool>>;
/// The task that occurs, what is left or the fault that is thrown, and the links after that.
type Move = (Option<usize>, Result<Activity, &'static str>, Links);

impl Activity {
    fn children(&self) -> Vec<&Self> {
        match self {
            Sequence(all) | Flow(all) | If(all) => all.iter().collect(),
            While(inner) | Linked(_, inner) => vec![inner],
            Scope(body, _, handler) => vec![body, handler],
            _ => Vec::new(),
        }
    }

    /// Dead-path elimination.
    fn skip(&self, links: &mut Links) {
        if let Linked(ends, _) = self {
            ends.sources.iter().for_each(|&(link, _)| _ = links[link].get_or_insert(false));
        }
        self.children().into_iter().for_each(|child| child.skip(links));
    }

    fn moves(&self, links: &Links) -> Vec<Move> {
        let silent = |next| vec![(None, next, links.clone())];
        let skipping = |skipped: Vec<&Self>, next| {
            let mut links = links.clone();
            skipped.into_iter().for_each(|it| it.skip(&mut links));
            (None, Ok(next), links)
        };
        let within = |inner: &Self, wrap: &dyn Fn(Self) -> Self| -> Vec<Move> {
            inner.moves(links).into_iter().map(|(task, next, links)| (task, next.map(wrap), links)).collect()
        };
        let with = |all: &[Self], at: usize, next| [&all[..at], &[next], &all[at + 1..]].concat();
        match self {
            Done => Vec::new(),
            &Task(task) => vec![(Some(task), Ok(Done), links.clone())],
            &Throw(fault) => silent(Err(fault)),
            Exit => silent(Err("exit")),
            Sequence(all) | Flow(all) if all.iter().all(|it| *it == Done) => silent(Ok(Done)),
            Sequence(all) if all.len() == 2 && all[0] == Done => silent(Ok(all[1].clone())),
            Sequence(all) => {
                let at = all.iter().position(|it| *it != Done).unwrap();
                within(&all[at], &|next| {
                    if next == Done && at + 1 == all.len() { Done } else { Sequence(with(all, at, next)) }
                })
            }
            Flow(all) => (0..all.len()).flat_map(|at| within(&all[at], &|next| Flow(with(all, at, next)))).collect(),
            If(all) => (0..all.len())
                .map(|at| skipping(all[..at].iter().chain(&all[at + 1..]).collect(), all[at].clone()))
                .collect(),
            While(body) => [silent(Ok(Done)), silent(Ok(Sequence(vec![(**body).clone(), self.clone()])))].concat(),
            Scope(body, ..) if **body == Done => silent(Ok(Done)),
            Scope(body, caught, handler) => {
                let moves = within(body, &|next| Scope(next.into(), caught, handler.clone())).into_iter();
                moves
                    .map(|it| if it.1 == Err(*caught) { skipping(vec![body], (**handler).clone()) } else { it })
                    .collect()
            }
            Linked(ends, inner) if !ends.targets.is_empty() => {
                let statuses: Option<Vec<bool>> = ends.targets.iter().map(|&link| links[link]).collect();
                match statuses.map(|all| if ends.needs_all { !all.contains(&false) } else { all.contains(&true) }) {
                    None => Vec::new(),
                    Some(true) => silent(Ok(Linked(Ends { targets: Vec::new(), ..ends.clone() }, inner.clone()))),
                    Some(false) if ends.suppresses => vec![skipping(vec![self], Done)],
                    Some(false) => silent(Err("joinFailure")),
                }
            }
            Linked(ends, inner) if **inner == Done => {
                let set = |all: Vec<Links>, &(link, is_conditional): &(usize, bool)| {
                    let values = [true].into_iter().chain(is_conditional.then_some(false));
                    let with = |value| {
                        all.iter().map(move |links| [&links[..link], &[Some(value)], &links[link + 1..]].concat())
                    };
                    values.flat_map(with).collect()
                };
                ends.sources
                    .iter()
                    .fold(vec![links.clone()], set)
                    .into_iter()
                    .map(|links| (None, Ok(Done), links))
                    .collect()
            }
            Linked(ends, inner) => {
                // Its links are set as it completes.
                let finish = |(task, next, links): Move| match &next {
                    Ok(rest @ Linked(_, inner)) if **inner == Done => {
                        rest.moves(&links).into_iter().map(|it| (task, it.1, it.2)).collect()
                    }
                    _ => vec![(task, next, links)],
                };
                within(inner, &|next| Linked(ends.clone(), next.into())).into_iter().flat_map(finish).collect()
            }
        }
    }

    fn xml(&self, (attributes, ends): (&str, &str)) -> String {
        let element =
            |tag: &str, own: &str, contents: &str| format!("<{tag}{own}{attributes}>{ends}{contents}</{tag}>\n");
        let inner: Vec<_> = self.children().iter().map(|child| child.xml(("", ""))).collect();
        match self {
            Done => String::new(),
            Task(task) => element("empty", &format!(r#" name="t{task}""#), ""),
            Throw(fault) => element("throw", &format!(r#" faultName="{fault}""#), ""),
            Exit => element("exit", "", ""),
            Sequence(_) => element("sequence", "", &inner.concat()),
            Flow(_) => element("flow", "", &inner.concat()),
            If(all) if all[1] == Done => element("if", "", &format!("<condition>$c</condition>{}", inner[0])),
            If(_) => element("if", "", &format!("<condition>$c</condition>{}<else>{}</else>", inner[0], inner[1])),
            While(_) => element("while", "", &format!("<condition>$c</condition>{}", inner[0])),
            Scope(_, fault, _) => {
                let handlers =
                    format!(r#"<faultHandlers><catch faultName="{fault}">{}</catch></faultHandlers>"#, inner[1]);
                element("scope", "", &(handlers + &inner[0]))
            }
            Linked(Ends { targets, needs_all, suppresses, sources }, inner) => {
                let all: Vec<_> = targets.iter().map(|link| format!("$l{link}")).collect();
                let join = if *needs_all {
                    format!("<joinCondition>{}</joinCondition>", all.join(" and "))
                } else {
                    String::new()
                };
                let targets: String = targets.iter().map(|link| format!(r#"<target linkName="l{link}"/>"#)).collect();
                let source = |&(link, is_conditional): &(usize, bool)| {
                    let condition = if is_conditional { "<transitionCondition>$c</transitionCondition>" } else { "" };
                    format!(r#"<source linkName="l{link}">{condition}</source>"#)
                };
                let targets = if all.is_empty() { targets } else { format!("<targets>{join}{targets}</targets>") };
                let ends = format!("{targets}<sources>{}</sources>", sources.iter().map(source).collect::<String>());
                inner.xml((&format!(r#" suppressJoinFailure="{}""#, if *suppresses { "yes" } else { "no" }), &ends))
            }
        }
    }
}

struct Generator {
    rng: Rng,
    tasks: usize,
    links: usize,
    /// The links that have a source, and no target yet. So all lead forwards, and there is no cycle.
    open: Vec<usize>,
    /// Some processes are plainer, as those are translated in other ways.
    wildness: u32,
}

impl Generator {
    fn activity(&mut self, depth: u32, may_link: bool) -> Activity {
        let targets: Vec<_> = self.open.extract_if(.., |_| may_link && self.rng.u32(..3) == 0).collect();
        let links_inside = may_link && self.wildness > 1;
        let two = |own: &mut Self| vec![own.activity(depth - 1, links_inside), own.activity(depth - 1, links_inside)];
        let fault = ["x:f", "x:g"][self.rng.usize(..2)];
        let inner = match if depth == 0 { 11 } else { self.rng.u32(..14) } {
            0 | 1 => Sequence(two(self)),
            2 => Flow(two(self)),
            3 => If(two(self)),
            4 => If(vec![self.activity(depth - 1, links_inside), Done]),
            5 => While(self.activity(depth - 1, false).into()),
            6 | 7 => {
                let parts = vec![self.activity(depth - 1, links_inside), If(vec![Throw(fault), Done])];
                let body = if self.rng.bool() { Sequence(parts) } else { Flow(parts) };
                Scope(body.into(), fault, self.activity(0, false).into())
            }
            8..=11 if self.wildness > 2 && self.rng.u32(..4) == 0 => {
                [Throw("x:f"), Throw("x:f"), Throw("x:g"), Exit][self.rng.usize(..4)].clone()
            }
            _ => {
                self.tasks += 1;
                Task(self.tasks)
            }
        };
        let mut sources = Vec::new();
        while may_link && self.links < 5 && self.rng.u32(..5) < 2 {
            sources.push((self.links, self.wildness > 0 && self.rng.bool()));
            self.open.push(self.links);
            self.links += 1;
        }
        let (needs_all, suppresses) = (self.wildness > 1 && self.rng.bool(), self.wildness < 3 || self.rng.bool());
        Linked(Ends { targets, needs_all, suppresses, sources }, inner.into())
    }
}

type States = BTreeSet<(Activity, Links)>;

/// Whether a run can end here, and where each task leads.
fn successors(mut states: States) -> (bool, BTreeMap<String, States>) {
    let (mut stack, mut next) = (Vec::from_iter(states.clone()), BTreeMap::<_, States>::new());
    while let Some((activity, links)) = stack.pop() {
        for (task, rest, links) in activity.moves(&links) {
            let state = (rest.unwrap_or(Done), links);
            match task {
                Some(task) => _ = next.entry(format!("t{task}")).or_default().insert(state),
                None => stack.extend(states.insert(state.clone()).then_some(state)),
            }
        }
    }
    (states.iter().any(|it| it.0 == Done), next)
}

/// A run that the automaton lacks or, if it `is_exact`, that only it has.
fn difference(dot: &str, start: States, is_exact: bool) -> Option<String> {
    let (mut seen, mut queue) = (BTreeSet::new(), std::collections::VecDeque::from([("q0", start, String::new())]));
    while let Some((state, states, run)) = queue.pop_front() {
        if !seen.insert((state, states.clone())) {
            continue;
        }
        let edges = dot
            .lines()
            .filter_map(|line| line.trim().strip_prefix(state)?.strip_prefix(" -> ")?.split_once(" [label=\""));
        let edges: BTreeMap<_, _> = edges.map(|(to, label)| (label.trim_end_matches("\"];").to_owned(), to)).collect();
        let (is_final, next) = successors(states);
        let ends = dot.contains(&format!(" {state} [shape=doublecircle"));
        let has_all = (ends || !is_final) && next.keys().all(|task| edges.contains_key(task));
        if !has_all || is_exact && (ends != is_final || edges.len() > next.len()) {
            return Some(format!("after{run}: {:?}, but should be {:?} and {is_final}", edges.keys(), next.keys()));
        }
        queue.extend(next.into_iter().map(|(task, states)| (edges[&task], states, format!("{run} {task}"))));
    }
    None
}

#[test]
fn a_process_and_its_migration_have_the_runs_of_the_standard() {
    let folder = Folder::new();
    for seed in seeds(150) {
        let mut generator =
            Generator { rng: Rng::with_seed(seed), tasks: 0, links: 0, open: Vec::new(), wildness: seed as u32 % 5 };
        let mut children: Vec<_> = (0..3).map(|_| generator.activity(1 + seed as u32 % 2, true)).collect();
        children.push(Linked(Ends { targets: generator.open, suppresses: true, ..Ends::default() }, Task(0).into()));
        let links: String = (0..generator.links).map(|link| format!(r#"<link name="l{link}"/>"#)).collect();
        let flow = Flow(children);
        let text = process("p", &flow.xml(("", &format!("<links>{links}</links>"))));
        let dot = folder.write("p.bpel", &text).run("export p.bpel --to dot");
        // A link is false as soon as its source cannot complete, which is too soon around a fault.
        let is_exact = generator.wildness < 2 || generator.wildness == 2 && !text.contains("<throw");
        let found = difference(&dot.is(0, "digraph").out, [(flow, vec![None; generator.links])].into(), is_exact);
        assert!(found.is_none(), "seed {seed}: {found:?}\n{text}");
        if seed % 4 == 0 {
            folder.write("p.bpmn", &folder.run("export p.bpel --to bpmn").is(0, "BPMNDiagram").out);
            assert_eq!(folder.run("export p.bpmn --to dot").out, dot.out, "seed {seed}");
        }
    }
}
