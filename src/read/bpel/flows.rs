//! Flows, and the two ends of their links.

use super::compensation::Undo;
use super::faults::Fault;
use super::grammar::Key;
use super::links::{Ends, LinkId, Style};
use super::node::{AND, New, XOR};
use super::writer::{Branch, Id, Way, after, branch};
use super::{OPAQUE, Translator};
use crate::read::tree::Tree;
use crate::read::xml::Result;

const OR: &str = "inclusiveGateway";

impl<'t> Translator<'t> {
    /// Runs `work` on each of `parts`, side by side.
    pub(super) fn side_by_side<T>(
        &mut self,
        (way, at): (Option<Way<'t>>, &'t Tree<'t>),
        parts: Vec<T>,
        mut work: impl FnMut(&mut Self, Option<Way<'t>>, T) -> Result<Option<Way<'t>>>,
    ) -> Result<Option<Way<'t>>> {
        if parts.len() < 2 {
            return parts.into_iter().try_fold(way, |way, part| work(self, way, part));
        }
        let split = self.out.add(way, New::helper(AND, at, "split"));
        let ends = parts.into_iter().map(|part| work(self, branch(split, Branch::Free), part));
        let ends: Vec<_> = ends.collect::<Result<_>>()?;
        if ends.iter().all(Option::is_some) {
            return Ok(self.out.merge(ends, AND, at));
        }
        // A branch that ends in a fault keeps the whole from completing.
        ends.into_iter().for_each(|end| self.out.end(end, at));
        Ok(None)
    }

    pub(super) fn flow(
        &mut self,
        way: Option<Way<'t>>,
        flow: &'t Tree<'t>,
        links: &[LinkId],
    ) -> Result<Option<Way<'t>>> {
        links.iter().for_each(|&link| self.links.all[link].nodes = Default::default());
        let (style, children, mut undos) = (self.links.style(), Vec::from_iter(self.activities_in(flow)), Vec::new());
        let mut child = |own: &mut Self, way, child| {
            let first = own.undos.len();
            own.activity(way, child).inspect(|_| undos.push(Undo::InOrder(own.undos.split_off(first))))
        };
        let way = if links.is_empty() || style == Style::Certain {
            let way = self.side_by_side((way, flow), children, child)?;
            self.join_ends(links, flow);
            way
        } else {
            let new = New::of("subProcess", flow, flow.value(Key::Name).unwrap_or_default());
            after(self.sub_process(way, new, |own, way| {
                if style == Style::Status {
                    return own.side_by_side((way, flow), children, child).inspect(|_| own.join_ends(links, flow));
                }
                let is_free =
                    |it: &&Tree| own.links.ends.get(&it.position()).is_none_or(|ends| ends.targets.is_empty());
                let (free, linked): (Vec<_>, Vec<_>) = children.into_iter().partition(is_free);
                let mut finish =
                    |own: &mut Self, way, it| child(own, way, it).map(|way| own.out.end(way, it)).map(|()| None);
                own.side_by_side((way, flow), free, &mut finish)?;
                linked.into_iter().try_for_each(|it| finish(own, None, it).map(drop))?;
                own.join_ends(links, flow);
                Ok(None)
            })?)
        };
        self.undos.push(Undo::AnyOrder(undos));
        Ok(way)
    }

    fn join_ends(&mut self, links: &[LinkId], flow: &'t Tree<'t>) {
        for link in links.iter().map(|&link| &self.links.all[link]) {
            // Where the source always fails, the target waits for a node that nothing leads to.
            let never = link.nodes[0].is_empty().then(|| self.out.add(None, New::helper(XOR, flow, "never")));
            let Some(&target) = link.nodes[1].last() else { continue };
            for source in link.nodes[0].iter().copied().chain(never) {
                if self.links.style() == Style::Status {
                    self.out.link([source, target], link.name, link.condition);
                } else {
                    self.out.connect(branch(source, link.condition.map_or(Branch::Free, Branch::If)), target);
                }
            }
        }
    }

    fn set_ends(&mut self, links: &[LinkId], end: usize, node: Id) {
        links.iter().for_each(|&link| self.links.all[link].nodes[end].push(node));
    }

    /// The activity that `work` writes, after its incoming links and before its outgoing ones.
    pub(super) fn between_links(
        &mut self,
        (way, at): (Option<Way<'t>>, &'t Tree<'t>),
        ends: &Ends<'t>,
        work: impl FnOnce(&mut Self, Option<Way<'t>>) -> Result<Option<Way<'t>>>,
    ) -> Result<Option<Way<'t>>> {
        let (style, mut way, mut skipped) = (self.links.style(), way, None);
        if !ends.targets.is_empty() {
            let gateway = match style {
                Style::Certain => New::helper(AND, at, "links"),
                Style::Graph => New::helper(OR, at, "links"),
                Style::Status => {
                    let names: Vec<_> =
                        ends.targets.iter().map(|&link| format!("${}", self.links.all[link].name)).collect();
                    let written = ends.join_condition.map(|it| if it.is_empty() { OPAQUE } else { it });
                    New::helper(XOR, at, "links")
                        .with("bpel:join", written.unwrap_or(&names.join(" or ")))
                        .with_default()
                }
            };
            // Without a way here, a parallel gateway would fire on its links alone.
            if way.is_none() && style == Style::Certain {
                way = after(self.out.add(None, New::helper(XOR, at, "never")));
            }
            let join = self.out.add(way, gateway);
            self.set_ends(&ends.targets, 1, join);
            way = after(join);
            if style == Style::Status {
                (way, skipped) = (branch(join, Branch::Free), branch(join, Branch::Otherwise));
            }
        }
        if skipped.is_some() && !ends.suppresses_failure {
            self.throw(skipped.take(), at, None, vec![Fault::standard("joinFailure")]);
        }
        let way = work(self, way)?.and_then(|way| self.sources(way, at, &ends.sources));
        Ok(self.out.merge(vec![way, skipped], XOR, at))
    }

    /// Returns the way on.
    fn sources(&mut self, way: Way<'t>, at: &'t Tree<'t>, links: &[LinkId]) -> Option<Way<'t>> {
        let (conditional, certain): (Vec<_>, Vec<_>) =
            links.iter().partition(|&&it| self.links.all[it].condition.is_some());
        let mut split =
            |tag, way| self.out.add(Some(way), New { has_default: tag == OR, ..New::helper(tag, at, "done") });
        match self.links.style() {
            _ if links.is_empty() => Some(way),
            Style::Status => {
                let source = if matches!(way.branch, Branch::Only) { way.from } else { split(XOR, way) };
                self.set_ends(links, 0, source);
                after(source)
            }
            Style::Certain => {
                let source = split(AND, way);
                self.set_ends(links, 0, source);
                branch(source, Branch::Free)
            }
            Style::Graph => {
                let all = match (certain.len(), conditional.len(), way.branch) {
                    (0, ..) | (1, 0, Branch::Only) => way,
                    _ => Way { from: split(AND, way), branch: Branch::Free },
                };
                let some = (!conditional.is_empty()).then(|| split(OR, all));
                self.set_ends(&certain, 0, all.from);
                self.set_ends(&conditional, 0, some?);
                branch(some?, Branch::Otherwise)
            }
        }
    }
}
