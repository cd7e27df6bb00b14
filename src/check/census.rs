//! What a model has and why the rules apply to it, for comparing it with another version of itself.

use super::anti_pattern::triggers;
use super::matcher::Selection;
use super::{Checker, Plan};
use crate::language::{Form, Order, Statement};
use crate::model::{Element, Model, Occurrence};
use compact_str::CompactString;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Its nodes, and the flows that have a label, with those of the processes that it calls.
    pub elements: Vec<Arc<Element>>,
    /// The BPEL activities that talk to a partner, each with that and its operation.
    pub exchanges: Vec<(Arc<Element>, [CompactString; 2])>,
    pub applying: Vec<Applying>,
}

/// A statement that applies.
#[derive(Clone, Debug)]
pub struct Applying {
    pub rule: usize,
    pub statement: Arc<str>,
    /// What it is about.
    pub triggers: Vec<Arc<Element>>,
}

impl Checker {
    pub(super) fn census(&self, model: &Model, selection: &Selection, all: &[(usize, &Statement, &Plan)]) -> Census {
        let applying = |&(rule, statement, plan): &(usize, &Statement, &Plan)| {
            // These apply to all models, and are about whatever they name.
            let is_about = |at: &usize| match statement.form {
                Form::Never | Form::Ltl => true,
                // Its `without` forbids, so a rename gets round that too.
                Form::Order { order: Order::Precedes | Order::LeadsTo, .. } if *at == 2 => true,
                form => triggers(form).contains(at),
            };
            let own = (0..plan.sets.len()).filter(is_about).map(|operand| &plan.sets[operand]);
            let members = own.chain(&self.plans[rule].having).flat_map(|&set| selection.members(set));
            let triggers = members.map(|&member| model.element(member).clone()).collect();
            Applying { rule, statement: statement.text.clone(), triggers }
        };
        let is_listed = |at: &Occurrence| model.as_node(*at).is_some() || model.element(*at).has_label();
        let listed = (0..model.occurrence_count()).map(Occurrence::new).filter(is_listed);
        Census {
            elements: listed.map(|at| model.element(at).clone()).collect(),
            exchanges: Vec::from_iter(
                model
                    .exchanges()
                    .map(|(node, it)| (model[node].element.clone(), [it.partner.clone(), it.operation.clone()])),
            ),
            applying: all.iter().map(applying).collect(),
        }
    }
}
