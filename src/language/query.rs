//! Queries: statements with variables, which ask for the models in which all of them hold.

use super::rule::{Form, Order, Rule, Statement};
use std::ops::Range;

/// A pattern to search models for. [`parse_query`](crate::parse_query) makes one.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The statements of all clauses.
    pub(crate) rule: Rule,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) variables: Vec<String>,
}

/// One statement, or a chain of edges in which each begins where the last one ends.
#[derive(Clone, Debug)]
pub struct Clause {
    pub is_negated: bool,
    /// `some ltl …` asks for one finished run, and not about all.
    pub is_witness: bool,
    /// Its place among the statements of the query.
    pub legs: Range<usize>,
}

impl Query {
    /// The names of its variables, without the `?`, as they first appear.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The operands that a model must have, each as its statement and its place there.
    pub(crate) fn required(&self) -> impl Iterator<Item = (usize, usize)> {
        self.clauses.iter().flat_map(|clause| clause.legs.clone().map(move |leg| (clause, leg))).flat_map(
            |(clause, leg)| {
                let statement = &self.rule.statements[leg];
                let is_required = move |&at: &usize| {
                    statement.operands[at].variable.is_some() || !clause.is_negated && at < affirmed(statement)
                };
                (0..statement.operands.len()).filter(is_required).map(move |at| (leg, at))
            },
        )
    }
}

/// How many of its operands, from the first, a statement names without negating them.
pub fn affirmed(statement: &Statement) -> usize {
    match statement.form {
        Form::Never | Form::Ltl | Form::Calculus => 0,
        Form::Order { order: Order::NoPath, .. } | Form::NoFlow | Form::Excludes => 1,
        _ => statement.operands.len().min(2),
    }
}
