//! The activities that talk to partners, and whether they agree with what is declared.

use super::grammar::{Key, LINK, label};
use super::node::New;
use super::writer::{Id, Way};
use super::{Translator, refusal};
use crate::model::{DefectKind, Exchange, ExchangeKind, PartnerLink, PortName};
use crate::read::tree::{Tree, local};
use crate::read::wsdl::{Operation, Wsdl};
use crate::read::xml::Result;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

const MISDECLARED: DefectKind = DefectKind::Misdeclared;
/// They are searched one by one, which is quickest for the few that a process has.
const MOST_DECLARED: usize = 5_000;
/// A port that is noted twice does no harm, so only the last ones are compared.
const RECENT_PORTS: usize = 32;

/// The tags of a list of declarations, and of its items.
const VARIABLES: [&str; 2] = ["variables", "variable"];
const PARTNER_LINKS: [&str; 2] = ["partnerLinks", "partnerLink"];

pub fn partner_of<'t>(activity: &'t Tree) -> &'t str {
    activity.value(Key::PartnerLink).or_else(|| activity.get("partner")).unwrap_or_default()
}

/// Whether it says itself that it waits for a reply.
pub fn takes_reply(activity: &Tree) -> bool {
    activity.name == "invoke"
        && (activity.value(Key::OutputVariable).is_some() || activity.child("fromParts").is_some())
}

/// The last exchanges that must have been made when `tree` has completed. A link or a vendor's condition can skip one.
pub fn last_certain_exchanges<'t>(tree: &'t Tree<'t>) -> Vec<&'t Tree<'t>> {
    match tree.name {
        _ if tree.marks_within & LINK != 0 || super::vendors::control(tree).is_some() => Vec::new(),
        "invoke" | "receive" | "reply" => vec![tree],
        "flow" => tree.children.iter().rev().flat_map(last_certain_exchanges).collect(),
        "sequence" | "scope" if tree.child("faultHandlers").is_none() => last_certain_among(tree.children),
        _ => Vec::new(),
    }
}

/// The same when these have completed, one after the other.
pub fn last_certain_among<'t>(trees: &'t [Tree<'t>]) -> Vec<&'t Tree<'t>> {
    trees.iter().rev().map(last_certain_exchanges).find(|it| !it.is_empty()).unwrap_or_default()
}

fn creates(activity: &Tree) -> bool {
    activity.value(Key::CreateInstance) == Some("yes")
}

/// Only these declare anything. Others may have any number of children, which would all be searched.
pub fn is_scope(tree: &Tree) -> bool {
    matches!(tree.name, "process" | "scope")
}

/// The type of a partner link, and a role in that.
type Role<'t> = [&'t str; 2];

fn role_in<'t>(link: &Tree<'t>, is_own: bool) -> Option<Role<'t>> {
    Some([link.value(Key::PartnerLinkType)?, link.value(if is_own { Key::MyRole } else { Key::PartnerRole })?])
}

/// What `scope` declares under this name in such a list.
#[inline(always)]
fn declared_in<'t>(scope: &'t Tree<'t>, [list, item]: [&str; 2], name: &str) -> Option<&'t Tree<'t>> {
    let is_it = |it: &&Tree| it.value(Key::Name) == Some(name) && it.name == item;
    scope.children.iter().filter(|it| it.name == list).find_map(|list| list.children.iter().find(is_it))
}

/// `around` is the process, and the scopes down to the activity.
fn link_of<'t>(partner: &str, around: &[&'t Tree<'t>]) -> Option<&'t Tree<'t>> {
    around.iter().rev().filter(|outer| is_scope(outer)).find_map(|scope| {
        declared_in(scope, PARTNER_LINKS, partner).or_else(|| declared_in(scope, ["partners", "partner"], partner))
    })
}

/// By the WSDL, or else as the activity says.
pub fn port_type_of<'t>(activity: &'t Tree<'t>, around: &[&'t Tree<'t>], wsdl: &'t Wsdl) -> Option<&'t str> {
    let role = link_of(partner_of(activity), around).and_then(|link| role_in(link, activity.name != "invoke"));
    port_type_by(role, activity.value(Key::PortType), wsdl)
}

fn port_type_by<'t>(role: Option<Role>, written: Option<&'t str>, wsdl: &'t Wsdl) -> Option<&'t str> {
    role.and_then(|[link_type, role]| wsdl.port_type_of(link_type, role)).or(written)
}

/// Adds the name of a port type or link type, with the `part` of that after a `#`, unless it is known.
#[inline(never)]
fn note_port(known: &mut Vec<PortName>, owner: &str, part: Option<&str>, within: Option<&str>) {
    let length = owner.len() + part.map_or(0, |part| 1 + part.len());
    let is_same = |PortName { written, within: own }: &PortName| {
        written.len() == length
            && part.is_none_or(|part| written.ends_with(part) && written.as_bytes()[owner.len()] == b'#')
            && (owner.is_empty() || written.starts_with(owner))
            && own.as_deref() == within
    };
    if !known.iter().rev().take(RECENT_PORTS).any(is_same) {
        let mut written = String::with_capacity(length);
        written.push_str(owner);
        part.inspect(|part| written.extend(["#", part]));
        known.push(PortName { written: written.into(), within: within.map(Into::into) });
    }
}

impl<'t> Translator<'t> {
    fn partner_link(&mut self, name: &str) -> &mut PartnerLink {
        let links = &mut self.partner_links;
        let place = links.iter().position(|link| *link.name == *name).unwrap_or_else(|| {
            links.push(PartnerLink { name: name.into(), ..PartnerLink::default() });
            links.len() - 1
        });
        &mut links[place]
    }

    pub(super) fn declare(&mut self, scope: &'t Tree<'t>) -> Result<()> {
        let mut lists = scope.children.iter().filter(|it| matches!(it.name, "variables" | "partnerLinks" | "partners"));
        if self.partner_links.len() > MOST_DECLARED || lists.any(|list| list.children.len() > MOST_DECLARED) {
            return Err(refusal(
                scope,
                format!("this has more variables or partner links than the limit of {MOST_DECLARED}"),
            ));
        }
        for link in scope.listed("partnerLinks", "partnerLink") {
            let offers = &mut self.partner_link(link.value(Key::Name).unwrap_or_default()).offers;
            role_in(link, true).into_iter().for_each(|[owner, role]| note_port(offers, owner, Some(role), None));
        }
        for [list, item] in [VARIABLES, PARTNER_LINKS] {
            let mut named: SmallVec<_, 8> = scope.listed(list, item).map(|it| (it.value(Key::Name), it)).collect();
            named.sort_by_key(|(name, _)| name.map(|name| (name.len(), name)));
            for [_, (_, twice)] in named.array_windows().filter(|[one, other]| one.0 == other.0) {
                let message = format!("the {item} {} is declared twice", label(twice));
                self.report(MISDECLARED, twice, message, "give each a name of its own");
            }
        }
        Ok(())
    }

    pub(super) fn declaration_of(&self, variable: &str) -> Option<&'t Tree<'t>> {
        self.around.iter().rev().find_map(|&outer| match outer.name {
            "catch" if outer.value(Key::FaultVariable) == Some(variable) => Some(outer),
            "onEvent" if outer.value(Key::Variable) == Some(variable) => Some(outer),
            "onEvent" => outer.listed("fromParts", "fromPart").find(|part| part.get("toVariable") == Some(variable)),
            "forEach" if outer.get("counterName") == Some(variable) => Some(outer),
            _ if is_scope(outer) => declared_in(outer, VARIABLES, variable),
            _ => None,
        })
    }

    pub(super) fn check_variables(&mut self, tree: &Tree) {
        let keys = [Key::Variable, Key::InputVariable, Key::OutputVariable, Key::FaultVariable];
        for variable in keys.into_iter().filter_map(|key| tree.value(key)) {
            if self.declaration_of(variable).is_none() {
                self.report(
                    MISDECLARED,
                    tree,
                    format!("the variable {variable} is not declared"),
                    "declare it in <variables>",
                );
            }
        }
    }

    /// Its operation, if the WSDL has that.
    fn check_against_wsdl(&mut self, tree: &'t Tree<'t>, port_type: &str) -> Option<&'t Operation> {
        let is_other = |&written: &&str| written != port_type && local(written) != local(port_type);
        if let Some(written) = tree.value(Key::PortType).filter(is_other) {
            let [own, written] = [port_type, written].map(local);
            let message = format!("the partner link {} has the port type {own}, not {written}", partner_of(tree));
            self.report(MISDECLARED, tree, message, "correct portType, or leave it out");
        }
        let operations = self.wsdl.operations(port_type)?;
        let (name, own) = (tree.value(Key::Operation).unwrap_or_default(), local(port_type));
        let operation = operations.iter().find(|operation| operation.name == name);
        let is_two_way = tree.name == "reply" || takes_reply(tree);
        let message = match operation {
            None => format!("the port type {own} has no operation {name}"),
            Some(Operation { output: None, .. }) if is_two_way => {
                format!("the operation {name} of {own} is one-way, and has no reply")
            }
            Some(_) => return operation,
        };
        self.report(MISDECLARED, tree, message, "make the process and its WSDL agree");
        operation
    }

    pub(super) fn exchange(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Id {
        let way = if creates(tree) { way } else { self.past_exit(way, tree) };
        self.exchanging(
            way,
            New::of(if tree.name == "receive" { "receiveTask" } else { "sendTask" }, tree, label(tree)),
        )
    }

    #[inline(never)]
    pub(super) fn exchanging(&mut self, way: Option<Way<'t>>, mut new: New<'t>) -> Id {
        let (tree, partner, name) = (new.at, partner_of(new.at), new.at.value(Key::Operation).unwrap_or_default());
        // The scope in an `onEvent` may declare its partner link.
        let depth = self.around.len();
        self.around.extend(tree.child("scope").filter(|_| tree.name == "onEvent"));
        let (link, written, is_invoke) =
            (link_of(partner, &self.around), tree.value(Key::PortType), tree.name == "invoke");
        let role = link.and_then(|link| role_in(link, !is_invoke));
        let port_type = port_type_by(role, written, self.wsdl);
        self.around.truncate(depth);
        if link.is_none() {
            self.report(
                MISDECLARED,
                tree,
                format!("the partner link {partner} is not declared"),
                "declare it in <partnerLinks>",
            );
        }
        self.check_variables(tree);
        let declared = port_type.and_then(|port_type| Some((port_type, self.check_against_wsdl(tree, port_type)?)));
        let fault = tree.value(Key::FaultName).map(local);
        let kind = match tree.name {
            "invoke" if takes_reply(tree) || declared.is_some_and(|it| it.1.output.is_some()) => ExchangeKind::Request,
            "invoke" => ExchangeKind::Notify,
            "reply" => ExchangeKind::Reply { fault: fault.map(Into::into) },
            _ => ExchangeKind::Receive { starts: self.around.last().is_some_and(|outer| creates(outer)) },
        };
        let own = self.partner_link(partner);
        let known = if is_invoke { &mut own.needs } else { &mut own.offers };
        role.into_iter().for_each(|[owner, role]| note_port(known, owner, Some(role), None));
        written.into_iter().for_each(|written| note_port(known, written, None, None));
        note_port(known, "", Some(name), Some(port_type.unwrap_or_default()));

        if new.tag.ends_with("Task") && !creates(tree) {
            self.add_faults(&mut new, declared.filter(|_| is_invoke));
        }
        if kind == ExchangeKind::Request {
            new.tag = "serviceTask";
        }
        if self.is_detailed {
            if tree.name == "reply" {
                new.set("bpel:answers", &self.answers(tree));
            }
            for (name, value) in [
                ("bpel:partner", Some(partner)),
                ("bpel:operation", Some(name)),
                ("bpel:portType", port_type.map(local)),
                ("bpel:fault", fault),
                ("bpel:variable", tree.value(Key::Variable)),
                ("bpel:inputVariable", tree.value(Key::InputVariable)),
                ("bpel:outputVariable", tree.value(Key::OutputVariable)),
            ] {
                new.set(name, value.unwrap_or_default());
            }
        }
        let node = self.add(way, new);
        self.out.model.service_mut(node).exchange = Some(Exchange {
            kind,
            partner: partner.into(),
            operation: name.into(),
            port_type: port_type.map(Into::into),
        });
        node
    }

    /// A request that the WSDL says gets a reply, and that the process never replies to.
    pub(super) fn check_replies(&mut self, process: &Tree) {
        if self.wsdl.port_types.is_empty() {
            return;
        }
        let model = &self.out.model;
        let all = || model.exchanges().map(|(node, exchange)| (model[node].element.position, exchange));
        let replies = all().filter(|(_, it)| matches!(it.kind, ExchangeKind::Reply { .. }));
        let replied: FxHashSet<_> = replies.map(|(_, it)| (&it.partner, &it.operation)).collect();
        let is_unanswered = |it: &Exchange| {
            let operation = it.port_type.as_ref().and_then(|port_type| self.wsdl.operation(port_type, &it.operation));
            matches!(it.kind, ExchangeKind::Receive { .. })
                && operation.is_some_and(|operation| operation.output.is_some())
                && !replied.contains(&(&it.partner, &it.operation))
        };
        let unanswered: FxHashSet<_> =
            all().filter(|(_, it)| is_unanswered(it)).map(|(position, _)| position).collect();
        for receive in process
            .descendants()
            .take_while(|_| !unanswered.is_empty())
            .filter(|it| unanswered.contains(&it.position()))
        {
            let message = format!(
                "nothing replies to {}, whose caller waits for that",
                receive.value(Key::Operation).unwrap_or_default()
            );
            self.report(MISDECLARED, receive, message, "add a <reply>, or make the operation one-way");
        }
    }
}
