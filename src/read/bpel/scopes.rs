//! The process and its scopes, with their handlers.

use super::activities::timer;
use super::compensation::{Stoppable, Undo};
use super::faults::{Catch, Frame};
use super::grammar::{CLEAN_UP, Key, is_activity, label};
use super::node::{Holding, New, XOR};
use super::writer::{Id, Way, after};
use super::{Translator, refusal};
use crate::model::TriggerKind;
use crate::read::tree::{Tree, local};
use crate::read::xml::Result;

type Onward<'t> = Result<Option<Way<'t>>>;

/// Whether something in the scope's own activity has to be done when the scope fails.
fn needs_cleaning_up(scope: &Tree) -> bool {
    let mut inner = scope.children.iter().filter(|child| is_activity(child) || child.name == "eventHandlers");
    inner.any(|child| child.marks_within & CLEAN_UP != 0)
}

impl<'t> Translator<'t> {
    pub(super) fn process(&mut self, process: &'t Tree<'t>) -> Result<()> {
        let main = process.children.iter().find(|child| is_activity(child));
        let main = main.ok_or_else(|| refusal(process, "the process has no activity"))?;
        self.around.push(process);
        self.out.open(None, New::of("process", process, process.value(Key::Name).unwrap_or_default()));
        let mut way = after(self.out.add(None, New::helper("startEvent", process, "start")));
        // Its event handlers listen only once the first message has made the instance.
        let first = main.children.iter().find(|child| is_activity(child)).filter(|first| {
            process.child("eventHandlers").is_some() && main.name == "sequence" && first.name == "receive"
        });
        if let Some(first) = first {
            way = self.activity(way, first)?;
        }
        let way = self.scope(way, process, |own, way| match first {
            Some(_) => {
                let others = own.activities_in(process).skip(1);
                own.activities_in(main).skip(1).chain(others).try_fold(way, |way, child| own.activity(way, child))
            }
            None => own.contents(way, process),
        })?;
        self.out.end(way, process);
        if self.exits_from_inside {
            self.out.open(None, New::helper("subProcess", process, "exit").with("triggeredByEvent", "true"));
            let start = self.out.add(
                None,
                New::helper("startEvent", process, "exited").holding(Holding::Plain(TriggerKind::Escalation)),
            );
            self.out.add(after(start), New::helper("endEvent", process, "end"));
            self.out.close();
        }
        self.check_replies(process);
        Ok(())
    }

    pub(super) fn sub_process(
        &mut self,
        way: Option<Way<'t>>,
        new: New<'t>,
        inside: impl FnOnce(&mut Self, Option<Way<'t>>) -> Onward<'t>,
    ) -> Result<Id> {
        let (at, node) = (new.at, self.out.open(way, new));
        let start = self.out.add(None, New::helper("startEvent", at, "start"));
        let way = inside(self, after(start))?;
        self.out.end(way, at);
        self.out.close();
        Ok(node)
    }

    /// For a process, a scope, or an invoke, which may have handlers as a scope does.
    pub(super) fn scope(
        &mut self,
        way: Option<Way<'t>>,
        scope: &'t Tree<'t>,
        inside: impl FnOnce(&mut Self, Option<Way<'t>>) -> Onward<'t>,
    ) -> Onward<'t> {
        // Most invokes have nothing in them.
        if scope.name == "invoke" && scope.children.is_empty() {
            return inside(self, way);
        }
        self.declare(scope)?;
        let (catches, cleans_up) = (self.catches_of(scope), needs_cleaning_up(scope));
        let frame = Frame { catches, cleans_up, exits: self.exits_on_standard_fault(), ..Frame::default() };
        let [events, handler, termination] =
            ["eventHandlers", "compensationHandler", "terminationHandler"].map(|it| scope.child(it));
        let name = scope.value(Key::Name).filter(|_| scope.name == "scope");
        if frame.catches.is_empty()
            && !frame.cleans_up
            && !(scope.name == "scope" && scope.get("exitOnStandardFault") == Some("yes"))
            && events.or(handler).or(termination).is_none()
            && name.is_none()
        {
            return inside(self, way);
        }
        let (first_undo, first_stoppable) = (self.undos.len(), self.stoppable.len());
        self.frames.push(frame);
        let role = if scope.name == "scope" { "" } else { "scope" };
        let node = self.sub_process(
            way,
            New { role, ..New::of("subProcess", scope, name.unwrap_or_default()) },
            |own, way| {
                let way = inside(own, way)?;
                let mut handlers = events.into_iter().flat_map(|events| events.children).filter(|it| it.is_native);
                handlers.try_for_each(|handler| own.repeating(|own| own.event_handler(handler))).map(|()| way)
            },
        )?;
        let (catches, undos) = (self.frames.pop().unwrap_or_default().catches, self.undos.split_off(first_undo));
        let stopped = self.stoppable[first_stoppable..].to_vec();
        let mut ends = vec![after(node)];
        self.undoable.push(undos.clone());
        for catch in catches {
            ends.push(self.fault_handler(node, scope, catch, &stopped)?);
        }
        // What a fault handler has done is never undone.
        self.undos.truncate(first_undo);
        if scope.name != "process" && (handler.is_some() || undos.iter().any(Undo::is_any)) {
            self.compensation_handler(node, scope)?;
        }
        self.undoable.pop();
        if self.is_beside_others() && (termination.is_some() || undos.iter().any(Undo::is_any)) {
            self.stoppable.push(Stoppable { scope, undos });
        }
        Ok(self.out.merge(ends, XOR, scope))
    }

    /// Whether a fault elsewhere can end the scope at hand.
    fn is_beside_others(&self) -> bool {
        let is_concurrent =
            |it: &&Tree| it.name == "flow" || it.get("parallel") == Some("yes") || it.child("eventHandlers").is_some();
        self.around.iter().rev().skip(1).any(is_concurrent)
    }

    fn event_handler(&mut self, handler: &'t Tree<'t>) -> Result<()> {
        self.out.open(None, New::helper("subProcess", handler, "handler").with("triggeredByEvent", "true"));
        self.around.push(handler);
        let start = self.event(None, New::of("startEvent", handler, label(handler)).with("isInterrupting", "false"));
        let way = self.contents(after(start), handler)?;
        self.around.pop();
        self.out.end(way, handler);
        self.out.close();
        Ok(())
    }

    /// An `onAlarm`, `onMessage` or `onEvent`.
    pub(super) fn event(&mut self, way: Option<Way<'t>>, new: New<'t>) -> Id {
        match new.at.name {
            "onAlarm" => self.add(way, New { holding: timer(new.at), ..new }),
            _ => self.exchanging(way, new.holding(Holding::Plain(TriggerKind::Message))),
        }
    }

    /// One that the scope does not write undoes what was done, and throws the fault on.
    fn fault_handler(
        &mut self,
        host: Id,
        scope: &'t Tree<'t>,
        catch: Catch<'t>,
        stopped: &[Stoppable<'t>],
    ) -> Onward<'t> {
        let at = catch.written.unwrap_or(scope);
        let name = catch.written.map_or("", |it| it.value(Key::FaultName).map_or(it.name, local));
        let definition = catch.error.clone().map_or(Holding::Plain(TriggerKind::Error), Holding::Error);
        let new =
            New { role: if catch.written.is_some() { name } else { "fails" }, ..New::of("boundaryEvent", at, name) };
        let event = self.out.add(None, new.on(host).holding(definition));
        let way = self.side_by_side((after(event), at), stopped.to_vec(), Self::termination)?;
        let Some(written) = catch.written else {
            let way = self.undo_all(way, at)?;
            self.throw(way, at, None, catch.caught);
            return Ok(None);
        };
        self.frames.push(Frame { handling: Some(catch.faults_at_hand()), ..Frame::default() });
        self.around.push(written);
        let way = self.contents(way, written);
        self.around.pop();
        self.frames.pop();
        way
    }
}
