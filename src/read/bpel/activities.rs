//! The basic activities, the choices and the loops.

use super::grammar::{Key, holds_activity, is_activity, label};
use super::node::{Holding, New, XOR};
use super::writer::{Branch, Id, Way, after, branch};
use super::{Translator, expression, refusal};
use crate::model::{DefectKind, TriggerKind};
use crate::read::tree::Tree;
use crate::read::xml::Result;

/// Handlers are copied, which can double a process at each level.
const MOST_NODES: usize = 2_000_000;
pub const BY_HAND: &str = "look over these runs yourself, and waive the finding";

/// The event definition of a `wait` or an `onAlarm`.
pub fn timer<'t>(tree: &'t Tree) -> Holding<'t> {
    let kinds = [("repeatEvery", "timeCycle"), ("for", "timeDuration"), ("until", "timeDate")];
    let (tag, time) =
        kinds.iter().find_map(|(own, tag)| Some((*tag, expression(tree, own)?))).unwrap_or(("timeDuration", ""));
    Holding::Timer(tag, super::values::constant(time).unwrap_or(time))
}

impl<'t> Translator<'t> {
    /// It reports the other children that hold activities, as their runs are missing.
    pub(super) fn activities_in(&mut self, parent: &'t Tree<'t>) -> impl Iterator<Item = &'t Tree<'t>> + use<'t> {
        let is_read_elsewhere = |child: &Tree| {
            let is_handler = matches!(child.name, "faultHandlers" | "eventHandlers" | "terminationHandler")
                || child.name == "compensationHandler" && parent.name != "process";
            child.is_native
                && (is_handler && matches!(parent.name, "scope" | "process")
                    || matches!(child.name, "then" | "elseif" | "else") && parent.name == "if")
        };
        let others = parent.children.iter().filter(|child| !is_activity(child) && !is_read_elsewhere(child));
        let has_place = matches!(parent.name, "sequence" | "flow") || !parent.children.iter().any(is_activity);
        for child in others.filter(|child| child.name != "variables") {
            // It stands where an activity does, and is named as one is.
            if has_place && child.value(Key::Name).is_some() && !holds_activity(child) {
                self.lose(child, format!("<{}> is no activity of BPEL, so it is left out", child.name));
            } else if (parent.name, child.name) == ("process", "compensationHandler") {
                let message = "the compensation of a whole process is left out".to_owned();
                self.report(DefectKind::Untranslated, child, message, BY_HAND);
            } else {
                self.leave_out(child);
            }
        }
        parent.children.iter().filter(|child| is_activity(child))
    }

    /// The children with these `names`. It reports the others that hold activities.
    fn branches(&mut self, choice: &'t Tree<'t>, names: [&str; 2]) -> Vec<&'t Tree<'t>> {
        let (branches, others): (Vec<_>, Vec<_>) = choice.children.iter().partition(|it| names.contains(&it.name));
        others.into_iter().for_each(|other| self.leave_out(other));
        branches
    }

    fn leave_out(&mut self, tree: &Tree) {
        if holds_activity(tree) {
            self.lose(tree, format!("<{}> means nothing here, so the activities in it are left out", tree.name));
        }
    }

    fn lose(&mut self, tree: &Tree, message: String) {
        self.report(DefectKind::LooseFlow, tree, message, "say it with standard activities");
    }

    /// The activities in `parent`, one after the other.
    pub(super) fn contents(&mut self, way: Option<Way<'t>>, parent: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        self.activities_in(parent).try_fold(way, |way, child| self.activity(way, child))
    }

    pub(super) fn activity(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        if self.out.model.node_count() > MOST_NODES {
            return Err(refusal(tree, format!("the process and its handlers unfold to more than {MOST_NODES} nodes")));
        }
        self.check_for_vendor_control(tree);
        self.around.push(tree);
        let way = match self.links.ends.get(&tree.position()).cloned() {
            Some(ends) => self.between_links((way, tree), &ends, |own, way| match tree.name {
                "flow" => own.flow(way, tree, &ends.declared),
                _ => own.unlinked(way, tree),
            }),
            None => self.unlinked(way, tree),
        };
        self.around.pop();
        way
    }

    fn unlinked(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        match tree.name {
            "sequence" => self.contents(way, tree),
            "flow" => self.flow(way, tree, &[]),
            "if" | "switch" => self.choice(way, tree),
            "while" | "repeatUntil" | "forEach" => self.repeating(|own| own.repetition(way, tree)),
            "pick" => self.pick(way, tree),
            "scope" => self.scope(way, tree, |own, way| own.contents(way, tree)),
            "invoke" => self.scope(way, tree, |own, way| Ok(after(own.exchange(way, tree)))),
            "compensate" | "compensateScope" => self.compensate(way, tree),
            _ => Ok(self.basic(way, tree)),
        }
    }

    /// Kept out of the recursion, whose frames must stay small.
    #[inline(never)]
    fn basic(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Option<Way<'t>> {
        let node = match tree.name {
            "receive" | "reply" => self.exchange(way, tree),
            "throw" | "rethrow" => {
                self.explicit_throw(way, tree);
                return None;
            }
            "exit" | "terminate" => {
                let exit = self.exiting(New::of("endEvent", tree, label(tree)));
                self.add(way, exit);
                return None;
            }
            "empty" if tree.value(Key::Name).is_none() => return way,
            "wait" => self.add(way, New::of("intermediateCatchEvent", tree, label(tree)).holding(timer(tree))),
            "assign" | "validate" => {
                let way = self.past_exit(way, tree);
                let mut new = New::of("scriptTask", tree, label(tree));
                self.check_copies(tree);
                self.add_faults(&mut new, None);
                self.add(way, new)
            }
            "extensionActivity" => {
                self.leave_out(tree);
                let mut new = New::of("serviceTask", tree, label(tree.children.first().unwrap_or(tree)));
                self.add_faults(&mut new, None);
                self.add(way, new)
            }
            _ => self.add(way, New::of("task", tree, label(tree))),
        };
        after(node)
    }

    /// An end event that ends the whole process. A terminate end event would end only its sub-process.
    pub(super) fn exiting<'n>(&mut self, end: New<'n>) -> New<'n> {
        self.exits_from_inside |= self.out.is_in_sub_process();
        let kind = if self.out.is_in_sub_process() { TriggerKind::Escalation } else { TriggerKind::Terminate };
        end.holding(Holding::Plain(kind))
    }

    /// The gateway of a choice or a loop. A condition that reads a variable can end in a fault.
    fn decision(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Id {
        let reads =
            |it: &Tree| expression(it, "condition").is_some_and(|it| it.contains('$') || it.contains("getVariable"));
        let cases = tree.children.iter().filter(|it| matches!(it.name, "case" | "elseif"));
        let mut new = New::of(XOR, tree, tree.value(Key::Name).unwrap_or_default()).with_default();
        if cases.chain([tree]).any(reads) {
            self.add_faults(&mut new, None);
        }
        self.add(way, new)
    }

    /// A node that stands for an activity.
    #[inline]
    pub(super) fn add(&mut self, way: Option<Way>, mut new: New) -> Id {
        if self.is_detailed {
            new.set("bpel:activity", new.at.name);
        }
        self.out.add(way, new)
    }

    fn choice(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        let condition = |tree| Branch::If(expression(tree, "condition").unwrap_or_default());
        let split = self.decision(way, tree);
        let mut ends = Vec::new();
        if tree.name == "if" {
            ends.push(self.contents(branch(split, condition(tree)), tree.child("then").unwrap_or(tree))?);
        }
        let cases = match tree.name {
            "switch" => self.branches(tree, ["case", "otherwise"]),
            _ => tree.all("elseif").collect(),
        };
        for case in cases.into_iter().filter(|case| case.name != "otherwise") {
            ends.push(self.contents(branch(split, condition(case)), case)?);
        }
        let (otherwise, way) = (tree.child("else").or(tree.child("otherwise")), branch(split, Branch::Otherwise));
        ends.push(otherwise.map_or(Ok(way), |otherwise| self.contents(way, otherwise))?);
        Ok(self.out.merge(ends, XOR, tree))
    }

    fn repetition(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        let (name, condition) =
            (tree.value(Key::Name).unwrap_or_default(), expression(tree, "condition").unwrap_or_default());
        if tree.name == "forEach" {
            let [first, last] =
                ["startCounterValue", "finalCounterValue"].map(|it| expression(tree, it).unwrap_or_default());
            let count = match [first, last].map(|it| super::values::constant(it)?.parse::<u32>().ok()) {
                [Some(first), Some(last)] if tree.child("completionCondition").is_none() => {
                    (u64::from(last) + 1).saturating_sub(first.into()).to_string()
                }
                _ => format!("({last}) - ({first}) + 1"),
            };
            let ends_early = tree.child("completionCondition").filter(|it| it.child("branches").is_some());
            if let Some(condition) = ends_early.filter(|_| tree.get("parallel") == Some("yes")) {
                let message = "this condition stops the other branches, and the runs in which it does are left out";
                self.report(DefectKind::Untranslated, condition, message.to_owned(), BY_HAND);
            }
            let marker = Holding::Instances { is_sequential: tree.get("parallel") != Some("yes"), count };
            let new = New::of("subProcess", tree, name).holding(marker);
            return self.sub_process(way, new, |own, way| own.contents(way, tree)).map(after);
        }
        let head = self.out.add(way, New::helper(XOR, tree, "again"));
        let way = if tree.name == "while" { after(head) } else { self.contents(after(head), tree)? };
        let test = self.decision(way, tree);
        let [met, unmet] = [Branch::If(condition), Branch::Otherwise].map(|it| branch(test, it));
        let (back, on) = if tree.name == "while" { (self.contents(met, tree)?, unmet) } else { (unmet, met) };
        self.out.connect(back, head);
        Ok(on)
    }

    fn pick(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        let split = self.add(way, New::of("eventBasedGateway", tree, tree.value(Key::Name).unwrap_or_default()));
        let mut ends = Vec::new();
        for event in self.branches(tree, ["onMessage", "onAlarm"]) {
            let caught =
                self.event(branch(split, Branch::Free), New::of("intermediateCatchEvent", event, label(event)));
            ends.push(self.contents(after(caught), event)?);
        }
        Ok(self.out.merge(ends, XOR, tree))
    }
}
