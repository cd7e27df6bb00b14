//! Which faults can arise where, and which handlers get them. Each handler has an error of its own.

use super::exchanges::takes_reply;
use super::grammar::Key;
use super::node::{ERROR, Holding, New, XOR};
use super::writer::{Branch, Way, branch};
use super::{NAMESPACES, Translator};
use crate::model::DefectKind;
use crate::read::bpmn::ANY_FAULT;
use crate::read::tree::{Tree, local, namespace};
use crate::read::wsdl::Operation;

/// In `bpel:faults`, any fault, with no handler.
const ANY_UNCAUGHT: &str = "*=";
pub const LEAVES_HANDLER: &str = "a fault here leaves a compensation or termination handler, and is not followed";
pub const CATCH_INSIDE: &str = "catch it in a scope inside the handler";

/// The message type or the element of a fault's data.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Data<'t> {
    Absent,
    Message(&'t str),
    Element(&'t str),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fault<'t> {
    /// None for any that no handler names.
    name: Option<&'t str>,
    data: Data<'t>,
}

impl Fault<'_> {
    pub fn standard(name: &'static str) -> Self {
        Self { name: Some(name), data: Data::Absent }
    }
}

/// Each version of BPEL has the standard faults in its own namespace.
fn plain(name: &str) -> &str {
    if NAMESPACES.contains(&namespace(name)) { local(name) } else { name }
}

fn is_standard(name: &str) -> bool {
    !name.starts_with('{')
}

/// Those of WS-BPEL 2.0 that `exitOnStandardFault` is about.
const FATAL: [&str; 19] = [
    "ambiguousReceive",
    "completionConditionFailure",
    "conflictingReceive",
    "conflictingRequest",
    "correlationViolation",
    "invalidBranchCondition",
    "invalidExpressionValue",
    "invalidVariables",
    "mismatchedAssignmentFailure",
    "missingReply",
    "missingRequest",
    "scopeInitializationFailure",
    "selectionFailure",
    "subLanguageExecutionFault",
    "uninitializedPartnerRole",
    "uninitializedVariable",
    "unsupportedReference",
    "xsltInvalidSource",
    "xsltStylesheetNotFound",
];

pub struct Catch<'t> {
    /// None for the handler that a scope has by default.
    pub written: Option<&'t Tree<'t>>,
    takes: Fault<'t>,
    /// None for `catchAll`.
    pub error: Option<String>,
    pub caught: Vec<Fault<'t>>,
}

impl<'t> Catch<'t> {
    pub fn faults_at_hand(&self) -> Vec<Fault<'t>> {
        if self.caught.is_empty() { vec![self.takes] } else { self.caught.clone() }
    }

    /// The lower its rank, the sooner it is chosen. And whether it is certain to take the fault.
    fn fit(&self, fault: Fault) -> Option<(u8, bool)> {
        let is_certain = match (self.takes.data, fault.data) {
            _ if self.written.is_none() => return (self.takes == fault).then_some((4, true)),
            _ if self.takes.name.is_some() && self.takes.name != fault.name => return None,
            (Data::Absent, _) => true,
            (_, Data::Absent) => return None,
            (Data::Message(one), Data::Message(other)) | (Data::Element(one), Data::Element(other)) => {
                (one == other).then_some(true)?
            }
            _ => false,
        };
        Some((2 * u8::from(self.takes.name.is_none()) + u8::from(self.takes.data == Data::Absent), is_certain))
    }
}

/// A scope, or a handler, around the activity at hand.
#[derive(Default)]
pub struct Frame<'t> {
    pub catches: Vec<Catch<'t>>,
    /// A fault that it does not catch must stop here all the same, for compensation.
    pub cleans_up: bool,
    /// A standard fault that gets here ends the process.
    pub exits: bool,
    /// In a fault handler, what it handles.
    pub handling: Option<Vec<Fault<'t>>>,
    /// A compensation or termination handler, which does not run where it stands.
    pub is_compensating: bool,
    pub is_terminating: bool,
}

impl Frame<'_> {
    /// Whether one of its handlers is certain to.
    fn takes(&self, fault: Fault) -> bool {
        self.catches.iter().any(|catch| catch.fit(fault).is_some_and(|(_, is_certain)| is_certain))
    }
}

/// What the handlers that are written in `frames` take, from the inside out.
pub fn expected<'t>(frames: &[Frame<'t>]) -> impl Iterator<Item = Fault<'t>> {
    frames
        .iter()
        .rev()
        .flat_map(|frame| &frame.catches)
        .filter(|catch| catch.written.is_some())
        .map(|catch| catch.takes)
}

impl<'t> Translator<'t> {
    fn new_error(&mut self, name: Option<&str>) -> String {
        self.out.error(name.map_or("fault", local))
    }

    /// For the scope at hand, which inherits it.
    pub(super) fn exits_on_standard_fault(&self) -> bool {
        self.around.iter().rev().find_map(|outer| outer.get("exitOnStandardFault")) == Some("yes")
    }

    fn is_fatal(&self, fault: Fault) -> bool {
        let first =
            || self.frames.iter().rev().find(|frame| frame.exits || frame.is_compensating || frame.takes(fault));
        fault.name.is_some_and(|name| FATAL.contains(&name)) && first().is_some_and(|frame| frame.exits)
    }

    /// Where a handler for all faults expects an activity to fail, a standard fault may end the process instead.
    pub(super) fn past_exit(&mut self, way: Option<Way<'t>>, at: &'t Tree<'t>) -> Option<Way<'t>> {
        let any = Fault::standard(FATAL[0]);
        let is_expected = || self.frames.iter().flat_map(|frame| &frame.catches).any(|it| it.fit(any).is_some());
        if self.frames.is_empty() || !self.is_fatal(any) || !is_expected() {
            return way;
        }
        let choice = self.out.add(way, New::helper(XOR, at, "faulty").with_default());
        let exit = self.exiting(New::helper("endEvent", at, "exit"));
        self.out.add(branch(choice, Branch::If("a standard fault")), exit);
        branch(choice, Branch::Otherwise)
    }

    fn data_of(&self, tree: &'t Tree<'t>) -> Data<'t> {
        let Some(variable) = tree.value(Key::FaultVariable) else { return Data::Absent };
        let typed = |tree: &'t Tree<'t>, [message, element]: [&str; 2]| {
            tree.get(message).map(Data::Message).or(tree.get(element).map(Data::Element))
        };
        let own = ["faultMessageType", "faultElement"];
        let declared =
            || self.declaration_of(variable).and_then(|it| typed(it, ["messageType", "element"]).or(typed(it, own)));
        typed(tree, own).or_else(declared).unwrap_or(Data::Unknown)
    }

    pub(super) fn catches_of(&mut self, scope: &'t Tree<'t>) -> Vec<Catch<'t>> {
        let all = scope.child("faultHandlers").unwrap_or(scope).children.iter();
        let catch = |written: &'t Tree<'t>| {
            let takes = Fault { name: written.value(Key::FaultName).map(plain), data: self.data_of(written) };
            let error = (written.name == "catch").then(|| self.new_error(takes.name));
            Catch { written: Some(written), takes, error, caught: Vec::new() }
        };
        all.filter(|it| it.is_native && matches!(it.name, "catch" | "catchAll")).map(catch).collect()
    }

    /// For each place where the fault can end up, its error if it needs one, and whether it is a handler.
    fn raise(&mut self, fault: Fault<'t>) -> Vec<(Option<String>, bool)> {
        let mut outcomes = Vec::new();
        for depth in (0..self.frames.len()).rev() {
            let frame = &self.frames[depth];
            if frame.is_compensating {
                break;
            }
            if frame.cleans_up && !frame.takes(fault) {
                let error = Some(self.new_error(fault.name));
                self.frames[depth].catches.push(Catch { written: None, takes: fault, error, caught: Vec::new() });
            }
            let mut fitting: Vec<_> =
                self.frames[depth].catches.iter_mut().filter_map(|it| Some((it.fit(fault)?, it))).collect();
            fitting.sort_by_key(|(fit, _)| *fit);
            for ((_, is_certain), catch) in fitting {
                if !catch.caught.contains(&fault) {
                    catch.caught.push(fault);
                }
                outcomes.push((catch.error.clone(), true));
                if is_certain {
                    return outcomes;
                }
            }
        }
        outcomes.push((None, false));
        outcomes
    }

    /// `label` is that of a `throw` or `rethrow`.
    pub(super) fn throw(
        &mut self,
        mut way: Option<Way<'t>>,
        at: &'t Tree<'t>,
        label: Option<&str>,
        faults: Vec<Fault<'t>>,
    ) {
        let mut errors = Vec::new();
        for fault in faults {
            for (error, is_caught) in self.raise(fault) {
                if !is_caught && label.is_some() && self.frames.iter().any(|frame| frame.is_compensating) {
                    self.report(DefectKind::LooseFlow, at, LEAVES_HANDLER.to_owned(), CATCH_INSIDE);
                }
                errors.push(error.unwrap_or_else(|| self.new_error(fault.name)));
            }
        }
        errors.sort_unstable();
        errors.dedup();
        if errors.len() > 1 {
            way = branch(self.out.add(way, New::helper(XOR, at, "which")), Branch::Free);
        }
        for error in errors {
            let new = New::of("endEvent", at, label.unwrap_or_default()).holding(Holding::Error(error));
            match (label, at.value(Key::FaultName).filter(|_| self.is_detailed)) {
                (None, _) => self.out.add(way, New { role: "fault", ..new }),
                (_, Some(fault)) => self.add(way, new.with("bpel:fault", local(fault))),
                (_, None) => self.add(way, new),
            };
        }
    }

    pub(super) fn explicit_throw(&mut self, way: Option<Way<'t>>, tree: &'t Tree<'t>) {
        self.check_variables(tree);
        let (name, handled) =
            (tree.value(Key::FaultName), self.frames.iter().rev().find_map(|frame| frame.handling.clone()));
        if tree.name == "rethrow" && handled.is_none() {
            self.report(
                DefectKind::Misdeclared,
                tree,
                "<rethrow> stands in no fault handler".to_owned(),
                "use <throw>",
            );
        }
        let own = Fault { name: name.map(plain), data: self.data_of(tree) };
        let label = tree.value(Key::Name).or(name.map(local)).unwrap_or(tree.name);
        let (fatal, others): (Vec<_>, Vec<_>) = handled
            .filter(|_| tree.name == "rethrow")
            .unwrap_or(vec![own])
            .into_iter()
            .partition(|&it| self.is_fatal(it));
        let is_choice = !fatal.is_empty() && !others.is_empty();
        let way =
            if is_choice { branch(self.out.add(way, New::helper(XOR, tree, "fatal")), Branch::Free) } else { way };
        if let Some(fault) = fatal.first() {
            let exit = self.exiting(New::of("endEvent", tree, label));
            self.add(
                way,
                if self.is_detailed { exit.with("bpel:fault", fault.name.unwrap_or_default()) } else { exit },
            );
        }
        self.throw(way, tree, Some(label), others);
    }

    /// Gives it the faults that the WSDL declares for an invoke, and those that the handlers around it expect.
    #[inline]
    pub(super) fn add_faults(&mut self, new: &mut New, declared: Option<(&str, &'t Operation)>) {
        // What no WSDL declares may be anything.
        let is_unknown = declared.is_none() && takes_reply(new.at);
        if is_unknown {
            self.unknown_request.get_or_insert_with(|| new.at.value(Key::Operation).unwrap_or_default().into());
        }
        match (declared, &self.frames[..]) {
            (None, []) => new.set("bpel:faults", if is_unknown { ANY_UNCAUGHT } else { "" }),
            _ => new.set("bpel:faults", &self.faults_of(new.at, declared, is_unknown)),
        }
    }

    /// Whether it is one of the process's own, which no engine or partner raises without saying so.
    fn is_own_fault(&self, name: &str) -> bool {
        let defined = self.wsdl.port_types.iter().map(|(port_type, _)| namespace(port_type));
        self.thrown.contains(&name)
            && defined.chain(self.around[0].get("targetNamespace")).any(|it| it == namespace(name))
    }

    /// Each as `name=code`.
    #[inline(never)]
    fn faults_of(&mut self, at: &Tree, declared: Option<(&str, &'t Operation)>, is_unknown: bool) -> String {
        let calls = matches!(at.name, "invoke" | "extensionActivity");
        let could_be_declared = |name: &str| {
            declared.is_some_and(|(port_type, _)| namespace(name) == namespace(port_type) || self.is_own_fault(name))
        };
        let is_possible = |fault: &Fault| match (fault.name, fault.data) {
            (Some("joinFailure"), _) => false,
            (Some(name), _) if is_standard(name) => true,
            (Some(name), _) => calls && !could_be_declared(name),
            (None, data) => calls || data == Data::Absent,
        };
        let handler = self.frames.iter().rposition(|frame| frame.is_compensating);
        let (outside, inside) = self.frames.split_at(handler.unwrap_or(0));
        let of_wsdl = declared.into_iter().flat_map(|(_, operation)| &operation.faults);
        let of_wsdl = of_wsdl.map(|(name, message)| Fault {
            name: Some(name),
            data: message.as_deref().map_or(Data::Unknown, Data::Message),
        });
        let mut faults = Vec::from_iter(is_unknown.then_some(Fault { name: None, data: Data::Unknown }));
        for fault in of_wsdl.chain(expected(inside).filter(is_possible)) {
            faults.extend((!faults.contains(&fault)).then_some(fault));
        }
        // A fault that leaves a handler is taken to end the process. That is so if the outermost scope has called it.
        let escapes = |fault: &Fault| !inside.iter().any(|frame| frame.takes(*fault));
        let beyond = &outside[..outside.len().saturating_sub(1)];
        let goes_on = !beyond.is_empty() || inside.first().is_some_and(|frame| frame.is_terminating);
        if goes_on && faults.iter().copied().chain(expected(beyond).filter(is_possible)).any(|it| escapes(&it)) {
            self.report(DefectKind::Untranslated, at, LEAVES_HANDLER.to_owned(), CATCH_INSIDE);
        }
        let mut written = String::new();
        for fault in faults {
            for (error, is_caught) in self.raise(fault) {
                // No other handler has this code, so it reaches the `catchAll`.
                let code =
                    error.as_deref().map_or(if is_caught { ANY_FAULT } else { "" }, |error| &error[ERROR.len()..]);
                written.extend([fault.name.map_or(ANY_FAULT, local), "=", code, " "]);
            }
        }
        written
    }
}
