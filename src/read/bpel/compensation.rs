//! Compensation. Each throw names its scope, so that the order is BPEL's: the reverse of the work.

use super::Translator;
use super::faults::{CATCH_INSIDE, Frame, LEAVES_HANDLER, expected};
use super::grammar::{Key, label};
use super::node::{Holding, New, XOR};
use super::writer::{Branch, Id, Way, after, branch};
use crate::model::{DefectKind, TriggerKind};
use crate::read::tree::Tree;
use crate::read::xml::Result;

#[derive(Clone)]
pub enum Undo {
    /// A sub-process that has a handler, with the name of its scope.
    Scope(Id, Box<str>),
    InOrder(Vec<Undo>),
    AnyOrder(Vec<Undo>),
}

impl Undo {
    fn scopes(&self) -> Vec<Self> {
        match self {
            Self::Scope(..) => vec![self.clone()],
            Self::InOrder(parts) | Self::AnyOrder(parts) => parts.iter().flat_map(Self::scopes).collect(),
        }
    }

    pub fn is_any(&self) -> bool {
        match self {
            Self::Scope(..) => true,
            Self::InOrder(parts) | Self::AnyOrder(parts) => parts.iter().any(Self::is_any),
        }
    }
}

/// A scope that has something to do if a fault beside it ends it.
#[derive(Clone)]
pub struct Stoppable<'t> {
    pub scope: &'t Tree<'t>,
    pub undos: Vec<Undo>,
}

impl<'t> Translator<'t> {
    /// The passes of what `work` writes leave their scopes in no one order.
    pub(super) fn repeating<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (first, result) = (self.undos.len(), work(self));
        let scopes = Undo::InOrder(self.undos.split_off(first)).scopes();
        self.undos.push(Undo::AnyOrder(scopes));
        result
    }

    pub(super) fn compensation_handler(&mut self, host: Id, scope: &'t Tree<'t>) -> Result<()> {
        let at = scope.child("compensationHandler").unwrap_or(scope);
        let event = New::helper("boundaryEvent", scope, "compensated").on(host);
        let event = self.out.add(None, event.holding(Holding::Plain(TriggerKind::Compensation)));
        let repeats = self
            .around
            .iter()
            .any(|it| matches!(it.name, "while" | "repeatUntil" | "forEach" | "onEvent" | "onMessage" | "onAlarm"));
        let new = New::helper("subProcess", scope, "compensation").with("isForCompensation", "true");
        let first = self.undos.len();
        self.frames.push(Frame { is_compensating: true, ..Frame::default() });
        let handler =
            self.sub_process(None, new.holding(if repeats { Holding::Loop } else { Holding::Nothing }), |own, way| {
                if at.name == "compensationHandler" { own.contents(way, at) } else { own.undo_all(way, at) }
            })?;
        self.frames.pop();
        self.out.hand_over(event, handler);
        self.undos.truncate(first);
        self.undos.push(Undo::Scope(host, scope.value(Key::Name).unwrap_or_default().into()));
        Ok(())
    }

    fn undo(&mut self, way: Option<Way<'t>>, at: &'t Tree<'t>, undo: Undo) -> Result<Option<Way<'t>>> {
        match undo {
            Undo::Scope(scope, _) => {
                let definition = Holding::Compensation(scope);
                Ok(after(self.out.add(way, New::helper("intermediateThrowEvent", at, "undo").holding(definition))))
            }
            Undo::InOrder(parts) => parts.into_iter().rev().try_fold(way, |way, part| self.undo(way, at, part)),
            Undo::AnyOrder(mut parts) => {
                parts.retain(Undo::is_any);
                self.side_by_side((way, at), parts, |own, way, part| own.undo(way, at, part))
            }
        }
    }

    pub(super) fn undo_all(&mut self, way: Option<Way<'t>>, at: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        self.undo(way, at, Undo::InOrder(self.undoable.last().cloned().unwrap_or_default()))
    }

    pub(super) fn compensate(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) -> Result<Option<Way<'t>>> {
        if self.undoable.is_empty() {
            let message = format!("<{}> stands in no fault, compensation or termination handler", tree.name);
            self.report(DefectKind::Misdeclared, tree, message, "move it into a handler");
        }
        let handler = self.frames.iter().rposition(|frame| frame.handling.is_some() || frame.is_compensating);
        if handler.is_some_and(|handler| expected(&self.frames[handler..]).next().is_some()) {
            self.report(DefectKind::Untranslated, tree, LEAVES_HANDLER.to_owned(), CATCH_INSIDE);
        }
        let way = match tree.get("target").or(tree.get("scope")) {
            None => self.undo_all(way, tree)?,
            Some(target) => {
                let mut scopes: Vec<_> = self.undoable.last().into_iter().flatten().flat_map(Undo::scopes).collect();
                scopes.retain(|scope| matches!(scope, Undo::Scope(_, name) if **name == *target));
                let is_it = |it: &Tree| matches!(it.name, "scope" | "invoke") && it.value(Key::Name) == Some(target);
                if scopes.is_empty() && !self.around[0].descendants().any(is_it) {
                    let message = format!("there is no scope {target} to compensate");
                    self.report(DefectKind::Misdeclared, tree, message, "correct its name");
                }
                self.undo(way, tree, Undo::InOrder(scopes))?
            }
        };
        Ok(after(self.add(way, New::of("intermediateThrowEvent", tree, label(tree)))))
    }

    /// Whether the scope was running is not tracked, so its handler may run or not.
    pub(super) fn termination(&mut self, way: Option<Way<'t>>, stopped: Stoppable<'t>) -> Result<Option<Way<'t>>> {
        let (Stoppable { scope, undos }, first) = (stopped, self.undos.len());
        let choice = self.out.add(way, New::helper(XOR, scope, "stopped").with_default());
        self.undoable.push(undos);
        self.frames.push(Frame { is_compensating: true, is_terminating: true, ..Frame::default() });
        let way = branch(choice, Branch::If("it was running"));
        let way = match scope.child("terminationHandler") {
            Some(handler) => self.contents(way, handler)?,
            None => self.undo_all(way, scope)?,
        };
        self.frames.pop();
        self.undoable.pop();
        self.undos.truncate(first);
        Ok(self.out.merge(vec![way, branch(choice, Branch::Otherwise)], XOR, scope))
    }
}
