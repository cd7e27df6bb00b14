//! A BPMN node that the translation is about to add.

use super::writer::Id;
use crate::model::{Attribute, TriggerKind};
use crate::read::tree::Tree;

pub const XOR: &str = "exclusiveGateway";
pub const AND: &str = "parallelGateway";
/// The id of an error is this and its code.
pub const ERROR: &str = "Error_";

/// An event definition, or a loop marker.
#[derive(Default)]
pub enum Holding<'a> {
    #[default]
    Nothing,
    /// One that refers to nothing.
    Plain(TriggerKind),
    /// The tag of its time, and that.
    Timer(&'static str, &'a str),
    Error(String),
    Compensation(Id),
    Loop,
    Instances {
        is_sequential: bool,
        count: String,
    },
}

pub struct New<'a> {
    pub tag: &'static str,
    pub at: &'a Tree<'a>,
    pub label: &'a str,
    /// What its id ends in, if it only helps an activity.
    pub role: &'a str,
    pub attributes: Vec<Attribute>,
    pub holding: Holding<'a>,
    pub has_default: bool,
    /// For a boundary event.
    pub host: Option<Id>,
}

impl<'a> New<'a> {
    pub fn of(tag: &'static str, at: &'a Tree<'a>, label: &'a str) -> Self {
        Self {
            tag,
            at,
            label,
            role: "",
            attributes: Vec::new(),
            holding: Holding::Nothing,
            has_default: false,
            host: None,
        }
    }

    pub fn helper(tag: &'static str, at: &'a Tree<'a>, role: &'a str) -> Self {
        Self { role, ..Self::of(tag, at, "") }
    }

    #[inline]
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.set(name, value);
        self
    }

    /// Unless the value is empty.
    #[inline]
    pub fn set(&mut self, name: &'static str, value: &str) {
        if !value.is_empty() {
            self.push(name, value);
        }
    }

    #[inline(never)]
    fn push(&mut self, name: &'static str, value: &str) {
        let value = value.trim_ascii();
        if !value.is_empty() {
            if self.attributes.is_empty() {
                self.attributes = Vec::with_capacity(8);
            }
            self.attributes.push((name.into(), value.into()));
        }
    }

    pub fn holding(self, holding: Holding<'a>) -> Self {
        Self { holding, ..self }
    }

    pub fn with_default(self) -> Self {
        Self { has_default: true, ..self }
    }

    pub fn on(self, host: Id) -> Self {
        Self { host: Some(host), ..self }
    }
}
