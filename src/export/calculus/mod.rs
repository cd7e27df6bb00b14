//! The behavioural properties of a BPEL process, as rules in Event Calculus.
//!
//! The drawing suggests what must follow and precede each event. An order is written only once the
//! checker has proved it of the model, so no log of a correct engine breaks one.

mod neighbours;

use crate::behaviour::Settings;
use crate::check::{Checker, Verdict};
use crate::language::{NoFiles, Source, load_rules};
use crate::model::{
    ExchangeKind, FlowId, FlowKind, GatewayKind, Kind, Label, Model, NodeId, TriggerKind, length_in_words,
};
use crate::read::tree::Tree;
use crate::read::{Limits, bpel};
use neighbours::{Clause, Direction, Neighbours};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

/// One way to state a property, and the statements about the model that it rests on.
struct Claim {
    text: String,
    grounds: Vec<String>,
}

struct Property {
    id: String,
    title: String,
    /// The first that is proved is written.
    claims: Vec<Claim>,
}

fn quoted(text: &str) -> String {
    let shown = text.chars().map(|c| match c {
        '\\' | '"' | '*' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    });
    format!("\"{}\"", shown.collect::<String>())
}

/// The names under which a log has the start and the end of a node, if it has them.
fn events_of(model: &Model, node: NodeId) -> Option<[String; 2]> {
    let Some(exchange) = model.exchange(node) else {
        let name = match model.attribute(node, "activity")? {
            "assign" => format!("as.{}", model[node].element.label),
            "throw" => format!("th.{}", model.attribute(node, "fault")?),
            _ => return None,
        };
        return Some([name.clone(), name]);
    };
    let prefixes = match exchange.kind {
        ExchangeKind::Notify => ["ic", "ic"],
        ExchangeKind::Request => ["ic", "ir"],
        ExchangeKind::Receive { .. } => ["rc", "rc"],
        ExchangeKind::Reply { .. } => ["re", "re"],
    };
    Some(prefixes.map(|prefix| format!("{prefix}.{}.{}", exchange.partner, exchange.operation)))
}

struct Deriver<'a> {
    model: &'a Model,
    events: FxHashMap<NodeId, [String; 2]>,
    neighbours: Neighbours<'a>,
    /// The first events of all fault handlers.
    handlers: Clause,
    /// The nodes whose events no other has.
    unique: FxHashSet<NodeId>,
    properties: Vec<Property>,
}

impl Deriver<'_> {
    fn ids(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        let ids: Vec<_> =
            nodes.into_iter().map(|node| format!("id {}", quoted(&self.model[node].element.id))).collect();
        format!("({})", ids.join(" | "))
    }

    /// An invoke is logged once it begins, so that is what its `ic` stands for.
    fn beginnings(&self, nodes: &Clause) -> String {
        let of_node = |&node: &NodeId| match self.model.incoming(node)[..] {
            [flow] if self.model.exchange(node).is_some_and(|it| it.kind.invokes()) => self.flow_id(flow),
            _ => self.ids([node]),
        };
        format!("({})", nodes.iter().map(of_node).collect::<Vec<_>>().join(" | "))
    }

    fn flow_id(&self, flow: FlowId) -> String {
        format!("id {}", quoted(&self.model[flow].element.id))
    }

    /// `end` is 0 for their starts and 1 for their ends.
    fn names(&self, nodes: &Clause, end: usize) -> String {
        let mut names: Vec<_> = nodes.iter().map(|node| quoted(&self.events[node][end])).collect();
        names.sort_unstable();
        names.dedup();
        if names.len() == 1 { names.remove(0) } else { format!("({})", names.join(" | ")) }
    }

    fn add(&mut self, (kind, node): (&str, NodeId), title: String, claims: Vec<Claim>) {
        self.properties.push(Property { id: format!("{kind}-{}", self.model[node].element.id), title, claims });
    }

    /// That the `clause` comes after `trigger`, or else that it or a fault handler does.
    fn followed(&self, (when, window): (&str, &str), trigger: &str, clause: &Clause, grounds: &[String]) -> Vec<Claim> {
        let claim = |clause: &Clause| Claim {
            text: format!("{when}\n  then {} {window}", self.names(clause, 0)),
            grounds: [grounds, &[format!("{trigger} leads-to {}", self.ids(clause.iter().copied()))]].concat(),
        };
        [clause.clone(), clause | &self.handlers].iter().map(claim).collect()
    }

    /// `same` are all the nodes that have one name.
    fn order(&mut self, same: &Clause, first: NodeId) {
        let [start, end] = [0, 1].map(|end| self.names(same, end));
        let [plain_start, plain_end] = self.events[&first].clone();
        // A one-way invoke that fails is logged, and has not occurred.
        if same
            .iter()
            .all(|&node| start != end || !plain_start.starts_with("ic.") || self.model.service(node).faults.is_empty())
        {
            for clause in self.neighbours.of_all(same, Direction::Later) {
                let when = format!("when {end} at ?t");
                let claims = self.followed((&when, "after ?t"), &self.ids(same.iter().copied()), &clause, &[]);
                self.add(("after", first), format!("The process goes on after {plain_end}"), claims);
            }
        }
        for clause in self.neighbours.of_all(same, Direction::Earlier) {
            let text = format!("when {start} at ?t\n  then {} before ?t", self.names(&clause, 1));
            let grounds = vec![format!("{} precedes {}", self.ids(clause), self.beginnings(same))];
            self.add(("before", first), format!("{plain_start} waits for its turn"), vec![Claim { text, grounds }]);
        }
        if let Some(call) = plain_end.strip_prefix("ir.") {
            let text = format!("when {end} at ?t\n  then {start} before ?t");
            self.add(
                ("asked", first),
                format!("{call} returns only if it was invoked"),
                vec![Claim { text, grounds: Vec::new() }],
            );
            let text = format!("when {start} at ?t\n  then {end} after ?t");
            let grounds = vec![format!("{} leads-to {}", self.beginnings(same), self.ids(same.iter().copied()))];
            let or_fails =
                Claim { text: format!("{text} or {} after ?t", quoted(&format!("ft.{call}"))), grounds: Vec::new() };
            let claims =
                [Claim { text, grounds }].into_iter().chain((!self.neighbours.is_concurrent).then_some(or_fails));
            self.add(("answered", first), format!("{call} returns"), claims.collect());
        }
        if let Some(call) = plain_start.strip_prefix("re.") {
            let name = format!("rc.{call}");
            let receives: Clause =
                self.events.iter().filter(|(_, names)| names[0] == name).map(|(&node, _)| node).collect();
            let [requests, replies] = [&receives, same].map(|nodes| self.ids(nodes.iter().copied()));
            let name = quoted(&name);
            for (kind, title, text, relation) in [
                (
                    "asked",
                    "is replied to only if it was received",
                    format!("when {start} at ?t\n  then {name} before ?t"),
                    "precedes",
                ),
                ("answered", "is replied to", format!("when {name} at ?t\n  then {start} after ?t"), "leads-to"),
            ] {
                let claim = (!receives.is_empty())
                    .then(|| Claim { text, grounds: vec![format!("{requests} {relation} {replies}")] });
                self.add((kind, first), format!("{call} {title}"), Vec::from_iter(claim));
            }
        }
    }

    fn copies(&mut self, assign: NodeId, written: &Tree) {
        for [from, to] in &bpel::plain_copies(written) {
            let (name, source, target) = (quoted(&self.events[&assign][0]), quoted(from), quoted(to));
            let text = format!(
                "when {name}(case = ?case) at ?t\n  and last {source}(case = ?case, value = ?value) before ?t\n  then last {target}(case = ?case, value = ?got) before ?t and ?got = ?value"
            );
            self.add(
                ("copy", assign),
                format!("{to} gets the value of {from}"),
                vec![Claim { text, grounds: Vec::new() }],
            );
        }
    }

    /// What the conditions and timers right after `node` say.
    fn decisions(&mut self, node: NodeId) {
        let (model, when) = (self.model, format!("when {} at ?t", quoted(&self.events[&node][1])));
        for next in self.neighbours.certainly_next(node) {
            let (own, reached) = (self.ids([node]), [format!("{} leads-to {}", self.ids([node]), self.ids([next]))]);
            for flow in model.outgoing(next) {
                let (target, title) = (model.target(flow), format!("The branch {} is taken", model[flow].element));
                for clause in self.neighbours.from(target) {
                    if let Some(test) = condition(model, flow) {
                        let claims = self.followed(
                            (&format!("{when}\n  and {test}"), "after ?t"),
                            &self.flow_id(flow),
                            &clause,
                            &reached,
                        );
                        self.add(("branch", node), title.clone(), claims);
                    }
                    let messages: Clause =
                        model.successors(next).filter(|other| self.events.contains_key(other)).collect();
                    let is_only_timer = model.successors(next).count() == messages.len() + 1;
                    if let Some(length) = wait(model, target)
                        .filter(|_| model[next].kind == Kind::Gateway(GatewayKind::EventBased) && is_only_timer)
                    {
                        let when = format!("{when}\n  and not {} until ?t + {length}", self.names(&messages, 0));
                        let claims = self.followed(
                            (&when, &format!("since ?t + {length}")),
                            &self.ids([target]),
                            &clause,
                            &reached,
                        );
                        self.add(("alarm", node), format!("The alarm rings after {length}"), claims);
                    }
                }
            }
            for (length, clause) in wait(model, next)
                .into_iter()
                .cycle()
                .zip(self.neighbours.of_all(&Clause::from([next]), Direction::Later))
            {
                let text = format!("{when}\n  then not {} between ?t and ?t + {length}", self.names(&clause, 0));
                let grounds = vec![format!("{} precedes {} without {own}", self.ids([next]), self.beginnings(&clause))];
                let claim = clause.iter().all(|it| self.unique.contains(it)).then_some(Claim { text, grounds });
                self.add(("wait", node), format!("The process waits for {length}"), Vec::from_iter(claim));
            }
        }
    }
}

fn wait(model: &Model, node: NodeId) -> Option<String> {
    model
        .duration(node)
        .filter(|&length| length > 0 && model[node].kind == Kind::Catch)
        .map(|length| length_in_words(length).replace(' ', ""))
}

/// If the flow is taken just when a variable compares so with a constant, that in the rule language.
fn condition(model: &Model, flow: FlowId) -> Option<String> {
    static TEST: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let place = r"(?:\$?([\w.-]+)|(?:\w+:)?getVariableData\('([\w-]+)'(?:, ?'([\w-]+)')?\))";
        Regex::new(&format!(r"^{place} ?(=|!=|<=|>=|<|>) ?(.+)$")).ok()
    });
    let (gateway, is_default) = (model.source(flow), model[flow].kind == FlowKind::Default);
    let tested = match model.outgoing(gateway)[..] {
        _ if model[gateway].kind == Kind::Gateway(GatewayKind::Inclusive) => (!is_default).then_some(flow),
        [one, other] if is_default => Some(if one == flow { other } else { one }),
        ref all => {
            all.iter().copied().find(|&it| model[it].kind == FlowKind::Conditional).filter(|&first| first == flow)
        }
    }?;
    let found = TEST.as_ref()?.captures(&model[tested].element.label)?;
    let place: Vec<&str> = (1..=3).filter_map(|group| Some(found.get(group)?.as_str())).collect();
    let opposites = [("=", "!="), ("!=", "="), ("<", ">="), (">=", "<"), (">", "<="), ("<=", ">")];
    let (relation, opposite) = opposites.into_iter().find(|(relation, _)| *relation == &found[4])?;
    let value =
        bpel::constant(&found[5]).map(|value| if value == &found[5] { value.to_owned() } else { quoted(value) })?;
    let relation = if is_default { opposite } else { relation };
    Some(format!("last {}(value = ?value) before ?t and ?value {relation} {value}", quoted(&place.join("."))))
}

/// The rule file, and the number of properties that could not be proved. The `model` has been read from `process`.
pub fn calculus(model: &Model, process: &Tree, settings: &Settings) -> Result<(String, usize), String> {
    let assigns = process.descendants().filter(|it| it.name == "assign");
    let assigns: FxHashMap<_, _> = assigns.map(|assign| (assign.position(), assign)).collect();
    let events: FxHashMap<_, _> = model.flow_nodes().filter_map(|node| Some((node, events_of(model, node)?))).collect();
    let mut by_name: BTreeMap<String, Clause> = BTreeMap::new();
    events
        .iter()
        .for_each(|(&node, names)| _ = by_name.entry(Label::new(&names[0]).key().to_owned()).or_default().insert(node));
    let mut groups: Vec<Clause> = by_name.into_values().collect();
    groups.sort_unstable();
    let neighbours = Neighbours::new(model, events.keys().copied().collect());
    let catches = model
        .flow_nodes()
        .filter(|&node| model[node].kind == Kind::Boundary && model[node].has_trigger(TriggerKind::Error));
    let handlers = catches.flat_map(|node| neighbours.from(node)).flatten().collect();
    let unique = groups.iter().filter(|same| same.len() == 1).flatten().copied().collect();
    let mut deriver = Deriver { model, events, neighbours, handlers, unique, properties: Vec::new() };
    for (same, &first) in groups.iter().filter_map(|same| Some((same, same.first()?))) {
        deriver.order(same, first);
        if same.len() == 1 {
            assigns.get(&model[first].element.position).inspect(|written| deriver.copies(first, written));
            deriver.decisions(first);
        }
    }
    written(model, deriver.properties, settings)
}

fn written(model: &Model, properties: Vec<Property>, settings: &Settings) -> Result<(String, usize), String> {
    let mut grounds: Vec<&String> =
        properties.iter().flat_map(|it| &it.claims).flat_map(|claim| &claim.grounds).collect();
    grounds.sort_unstable();
    grounds.dedup();
    let inline: Vec<_> =
        (0..).zip(&grounds).map(|(at, text): (usize, _)| (format!("r{at}"), Source::new("", *text))).collect();
    let rules =
        load_rules(&[], &inline, &mut NoFiles, Limits::default().nesting).map_err(|mistakes| mistakes.to_string())?;
    let outcomes = Checker::new(rules, settings.clone()).check_whole(model, "").outcomes;
    let proved: FxHashSet<_> =
        outcomes.iter().filter(|it| it.verdict == Verdict::Holds).map(|it| grounds[it.rule]).collect();

    let process = &model[model.processes[0]].element;
    let mut text = format!("# The behavioural properties of the process {process}, for `bpmnq log check`.\n");
    text += "# ic: an invoke, ir: its return, ft: its fault, rc: a receive, re: a reply, as: an assign, th: a throw.\n";
    let (mut count, mut open) = (0, 0);
    for Property { id, title, claims } in &properties {
        let Some(claim) = claims.iter().find(|claim| claim.grounds.iter().all(|it| proved.contains(it))) else {
            open += 1;
            continue;
        };
        count += 1;
        let id = id.split(['_', '-']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        _ = write!(text, "\nrule p{count}-{id} {{\n  title {}\n  may-be-absent\n  {}\n}}\n", quoted(title), claim.text);
    }
    if count == 0 { Err("the process has no two events whose order is certain".to_owned()) } else { Ok((text, open)) }
}
