//! What a BPEL process and its partners said to each other.

use super::Pseudonyms;
use crate::read::tree::Tree;
use crate::read::wsdl::{Operation, Wsdl};
use bumpalo::Bump;

/// The parts of a message, each with the elements that were around it.
pub type Message<'t> = Vec<(Tree<'t>, Vec<Tree<'t>>)>;

pub enum Answer<'t> {
    Reply(Message<'t>),
    Fault(String, Message<'t>),
    /// The case ends before there is one.
    Missing,
}

pub struct Call<'t> {
    pub partner: &'t str,
    pub port_type: &'t str,
    pub operation: &'t Operation,
    /// The partner calls the process.
    pub is_inbound: bool,
    pub exchange: Option<&'t str>,
    pub request: Message<'t>,
    /// None for a one-way operation.
    pub answer: Option<Answer<'t>>,
}

pub struct Conversation<'t> {
    pub(super) process: &'t Tree<'t>,
    pub(super) wsdl: &'t Wsdl,
    /// It holds the messages.
    pub(super) arena: &'t Bump,
    pub(super) case: String,
    pub(super) calls: Vec<Call<'t>>,
}

impl Conversation<'_> {
    pub fn anonymize(&mut self, pseudonyms: Pseudonyms) -> Result<(), String> {
        pseudonyms.apply(|pseudonyms| {
            pseudonyms.free_text(&mut self.case);
            for Call { request, answer, operation, .. } in &mut self.calls {
                // What is not the name of a fault is the engine's text about it.
                if let Some(Answer::Fault(name, _)) = answer
                    && operation.fault(name).is_none()
                {
                    pseudonyms.free_text(name);
                }
                let answer = if let Some(Answer::Reply(message) | Answer::Fault(_, message)) = answer {
                    &mut message[..]
                } else {
                    &mut []
                };
                request.iter_mut().chain(answer).for_each(|(part, _)| *part = pseudonyms.xml(part, None, self.arena));
            }
        })
    }

    /// What the test lacks, as the case does.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.calls.iter().filter_map(|Call { partner, operation, answer, .. }| match answer {
            Some(Answer::Missing) => Some(format!("the case ends with no answer to {} of {partner}", operation.name)),
            Some(Answer::Fault(name, data)) if data.is_empty() && operation.fault(name).is_some() => {
                Some(format!("the log has no data of the fault {name} of {partner}, so the test has none"))
            }
            _ => None,
        })
    }
}
