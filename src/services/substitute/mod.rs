//! A query for a service that can take a partner's place, and whether a candidate matches it.

mod behaviour;
mod paths;
mod requirement;
mod roles;
mod signature;
mod step;
mod timing;

use crate::behaviour::Budget;
use crate::language::{Name, Selector, Statement};
use crate::model::{LabelPattern, Model, Project};
use crate::read::wsdl::Wsdl;
pub use signature::Message;
use signature::Signature;
use std::borrow::Cow;
use std::sync::Arc;
pub use step::Step;

pub struct Path {
    pub steps: Vec<Step>,
    /// The id of the rule, if it is no path of the process.
    pub requirement: Option<String>,
}

pub struct Query {
    pub partner: String,
    pub operations: Vec<Signature>,
    pub paths: Vec<Path>,
    budget: Budget,
    /// Why the process may have more paths.
    doubt: Option<Fit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Fits,
    /// Nothing fails, but something cannot be told.
    Unconfirmed(String),
    Fails(String),
}

fn left_out(model: &Model, subject: &str) -> Option<Fit> {
    let defect = model.defects.iter().find(|defect| defect.kind.hides_runs())?;
    Some(Fit::Unconfirmed(format!(
        "{subject} has more runs: in line {}, {}",
        defect.element.position.line, defect.message
    )))
}

impl Query {
    pub fn new(process: &Model, wsdl: &Wsdl, partner: &str, budget: Budget) -> Result<Self, String> {
        let mut partners: Vec<&str> =
            process.exchanges().filter(|(_, it)| it.kind.invokes()).map(|(_, it)| &*it.partner).collect();
        partners.sort_unstable();
        partners.dedup();
        let alike =
            partners.iter().find(|it| **it == partner).or(partners.iter().find(|it| it.eq_ignore_ascii_case(partner)));
        let partner = match alike {
            _ if !process.is_bpel() => return Err("the process must be BPEL, which names its partners".to_owned()),
            None if partners.is_empty() => return Err("the process invokes no partner".to_owned()),
            None => return Err(format!("the process invokes no partner {partner}, but {}", partners.join(", "))),
            Some(&partner) => partner,
        };
        let paths =
            paths::of_process(process, partner, budget)?.into_iter().map(|steps| Path { steps, requirement: None });
        Ok(Self {
            partner: partner.to_owned(),
            operations: signature::used(process, wsdl, partner)?,
            paths: paths.collect(),
            budget,
            doubt: left_out(process, "the process"),
        })
    }

    /// Adds the path of a statement, if that is about the partner. A bare number counts `unit`s.
    pub fn require(&mut self, rule: &str, statement: &Statement, unit: Option<i64>) -> Result<bool, String> {
        let steps = requirement::steps(statement, &self.partner, unit)?;
        if steps.is_empty() {
            return Ok(false);
        }
        let mut called = None;
        for step in &steps {
            let (operation, is_callback) = match step {
                Step::Delay { .. } | Step::Silence(_) => continue,
                Step::Send(operation) => (*called.insert(operation), false),
                Step::Receive { operation, is_reply: true, .. } if called.is_some_and(|it| it != operation) => {
                    return Err(format!(
                        "it cannot become a path, as it has the return of {operation} but not its call"
                    ));
                }
                Step::Receive { operation, is_reply, .. } => (operation, !is_reply),
            };
            if !self.operations.iter().any(|it| it.name == **operation && it.is_callback == is_callback) {
                let verb = if is_callback { "receives" } else { "invokes" };
                return Err(format!("the process never {verb} {operation} of {}", self.partner));
            }
        }
        let own = self.paths.iter().filter(|path| path.requirement.is_none()).map(|path| &path.steps[..]);
        let placed = requirement::placed(&steps, own)?;
        self.paths.extend(placed.into_iter().map(|steps| Path { steps, requirement: Some(rule.to_owned()) }));
        Ok(true)
    }

    /// For each operation that a candidate must take, its name and the labels by which an index knows it.
    pub fn needs(&self) -> Vec<(&str, Selector)> {
        let selector = |name: &str| {
            let label =
                |prefix| Arc::new(Selector::Name(Name::Label(LabelPattern::new(&[format!("{prefix} {name}")]))));
            Selector::Union(roles::RECEIVING.map(label).to_vec())
        };
        self.operations.iter().filter(|it| !it.is_callback).map(|it| (&*it.name, selector(&it.name))).collect()
    }

    /// `wsdl` is read only if the candidate takes all operations.
    pub fn fit(&self, candidate: &Model, wsdl: impl FnOnce() -> Wsdl) -> Fit {
        // A BPEL candidate's own partners are the outside world.
        let whole = if candidate.is_bpel() {
            Ok(Cow::Borrowed(candidate))
        } else {
            candidate.with_calls("", &Project::default())
        };
        let Ok(whole) = whole else {
            return Fit::Unconfirmed("its calls unfold to too many nodes".to_owned());
        };
        let candidate = &*whole;
        let roles = roles::Roles::new(candidate, &self.operations);
        if let Some(missing) = self.operations.iter().find(|it| !it.is_callback && !roles.takes(&it.name)) {
            return Fit::lacking(&missing.name);
        }
        if let Some(call) = candidate.flow_nodes().find(|&node| candidate[node].unresolved.is_some()) {
            return Fit::Unconfirmed(format!("{} calls a process that is not in its file", candidate[call].element));
        }
        let wsdl = wsdl();
        let mut fit = self.doubt.clone().or_else(|| left_out(candidate, "it")).unwrap_or(Fit::Fits);
        let mut simulator = behaviour::Simulator::new(candidate, &roles, self.budget);
        let of_operations = self.operations.iter().map(|wanted| wanted.fit(candidate, &wsdl));
        for found in
            of_operations.chain((1..).zip(&self.paths).map(|(number, path)| simulator.fit(number, &path.steps)))
        {
            match found {
                Fit::Fails(_) => return found,
                Fit::Unconfirmed(_) if fit == Fit::Fits => fit = found,
                _ => {}
            }
        }
        fit
    }
}

impl Fit {
    pub fn lacking(operation: &str) -> Self {
        Self::Fails(format!("it does not take the operation {operation}"))
    }
}
