//! BPMN elements into a [`Draft`]. Elements of other namespaces, and the diagram, are passed over.

use super::assumptions::{ALL_CONTENTS, NO_BEHAVIOUR, ONE_BRANCH, ONE_TRIGGER, assume};
use super::draft::{Definition, Draft, DraftFlow};
use super::vocabulary::{boolean, may_be_none, node_kind, trigger_kind};
use super::{EXTENSION, NAMESPACE};
use crate::model::{Defect, DefectKind, Element, Kind, Node, NodeId, Passes, SubProcessKind, TriggerKind};
use crate::read::Extent;
use crate::read::xml::{Result, Tag, Text, Xml};
use std::sync::Arc;

pub fn parse<'a>(xml: Xml<'a>, root: &Tag<'a>, extent: Extent) -> Result<Draft<'a>> {
    let mut parser = Parser {
        is_extended: root.content.contains(EXTENSION),
        xml,
        extent,
        draft: Draft { details: (extent > Extent::Flow).then(Default::default), ..Draft::default() },
    };
    parser.children(root, None)?;
    parser.xml.close()?;
    Ok(parser.draft)
}

pub struct Parser<'a> {
    pub xml: Xml<'a>,
    pub extent: Extent,
    /// The file declares the namespace of what was BPEL.
    is_extended: bool,
    pub draft: Draft<'a>,
}

pub fn present(value: Option<Text<'_>>) -> Option<Text<'_>> {
    value.filter(|text| !text.is_empty())
}

/// Whether runs go missing with it, though no flow is left loose.
fn changes_runs(tag: &str) -> bool {
    matches!(
        tag,
        "sequenceFlow" | "process" | "collaboration" | "messageFlow" | "conditionExpression" | "eventDefinitionRef"
    ) || tag.ends_with("EventDefinition")
        || tag.ends_with("LoopCharacteristics")
}

impl<'a> Parser<'a> {
    /// The next child in BPMN's namespace.
    pub fn child(&mut self, parent: &Tag<'a>) -> Result<Option<Tag<'a>>> {
        let is_extended = self.extent == Extent::Attributes
            || parent.name.ends_with("LoopCharacteristics")
            || parent.name == "callActivity";
        let is_ignored =
            |name: &str| matches!(name, "incoming" | "outgoing") || name == "extensionElements" && !is_extended;
        while let Some(tag) = self.xml.child_except(parent, is_ignored)? {
            match self.xml.namespace(&tag) {
                Some(NAMESPACE) => return Ok(Some(tag)),
                _ if tag.name == "BPMNDiagram" => self.xml.leap(&tag)?,
                Some(_) => self.xml.skip(&tag)?,
                // A flow element that lost its prefix would vanish from the model unnoticed.
                None if changes_runs(tag.name) || node_kind(tag.name).is_some() => {
                    self.not_read(&tag, "is in no namespace", "give it the prefix of the other BPMN elements")?;
                }
                None => self.xml.skip(&tag)?,
            }
        }
        Ok(None)
    }

    /// The children of the root, a collaboration, a process or a node. `owner` is the last two.
    fn children(&mut self, parent: &Tag<'a>, owner: Option<NodeId>) -> Result<()> {
        let kind = owner.map(|owner| self.draft.model[owner].kind);
        let scope = owner.filter(|_| matches!(kind, Some(Kind::Process | Kind::SubProcess(_))));
        while let Some(tag) = self.child(parent)? {
            match (tag.name, owner) {
                ("sequenceFlow", _) => {
                    let flow = self.flow(&tag, "sequence flow")?;
                    self.draft.sequence_flows.push(flow);
                }
                ("messageFlow", _) => {
                    let flow = self.flow(&tag, "message flow")?;
                    self.draft.message_flows.push(flow);
                }
                ("collaboration", None) => self.children(&tag, None)?,
                ("process", None) => self.node(&tag, Kind::Process, None)?,
                ("choreography", None) => {
                    self.not_read(&tag, "is not a process", "check the participants' processes")?
                }
                ("standardLoopCharacteristics" | "multiInstanceLoopCharacteristics", Some(owner)) => {
                    let passes = self.passes(&tag, owner)?;
                    if kind.is_some_and(Kind::is_activity) {
                        self.draft.model.graph[owner].passes = passes;
                    }
                }
                ("extensionElements", Some(call)) if kind == Some(Kind::Call) => self.call_extensions(&tag, call)?,
                ("completionCondition", _) => self.completion_condition(&tag, scope)?,
                ("eventDefinitionRef", Some(owner)) => {
                    let reference = self.xml.text(&tag)?;
                    self.draft.definition_references.push((owner, reference));
                }
                (name, _) => match (node_kind(name), scope) {
                    (Some(kind), Some(_)) => self.node(&tag, kind, scope)?,
                    (Some(_), None) => self.not_read(&tag, "lies in no process", "move it into a process")?,
                    (None, _) => self.other(&tag, owner)?,
                },
            }
        }
        Ok(())
    }

    /// Camunda 8 names the called process in an extension.
    #[inline(never)]
    fn call_extensions(&mut self, tag: &Tag<'a>, call: NodeId) -> Result<()> {
        let mut ahead = self.xml.clone();
        while let Some(extension) = ahead.child(tag)? {
            if extension.name == "calledElement" {
                let [process] = ahead.attributes(&extension, ["processId"])?;
                let called = &mut self.draft.model.graph[call].called_element;
                *called = present(process).map(Into::into).or(called.take());
            }
            ahead.skip(&extension)?;
        }
        if self.extent == Extent::Attributes { self.detail(tag, Some(call)) } else { self.xml.skip(tag) }
    }

    /// What flow nodes refer to.
    fn other(&mut self, tag: &Tag<'a>, owner: Option<NodeId>) -> Result<()> {
        if let Some((kind, attribute)) = trigger_kind(tag.name) {
            let definition = self.definition(tag, kind, attribute, owner)?;
            match owner {
                Some(owner) => self.draft.definitions.push((owner, definition)),
                None => self.draft.shared_definitions.push(definition),
            }
            return Ok(());
        }
        match tag.name {
            "participant" => {
                let [id, name, process] = self.xml.attributes(tag, ["id", "name", "processRef"])?;
                let pool = Arc::new(self.element(tag, "pool", id, name));
                self.draft.pools.push((pool, process));
            }
            "association" => {
                let [source, target] = self.xml.attributes(tag, ["sourceRef", "targetRef"])?;
                self.draft.associations.extend(source.zip(target));
                if self.is_extended {
                    self.link_extension(tag)?;
                }
            }
            "error" => self.code(tag, "errorCode")?,
            "escalation" => self.code(tag, "escalationCode")?,
            "signal" => self.code(tag, "name")?,
            _ if self.draft.details.is_some() => return self.detail(tag, owner),
            _ => {}
        }
        self.xml.skip(tag)
    }

    fn code(&mut self, tag: &Tag<'a>, attribute: &str) -> Result<()> {
        let [id, code] = self.xml.attributes(tag, ["id", attribute])?;
        self.draft.codes.extend(id.map(|id| (id, present(code))));
        Ok(())
    }

    pub fn element(&mut self, tag: &Tag<'a>, noun: &'static str, id: Option<Text>, name: Option<Text>) -> Element {
        Element::new(id.unwrap_or_default(), name.unwrap_or_default(), noun, self.xml.position(tag))
    }

    fn not_read(&mut self, tag: &Tag<'a>, reason: &str, remedy: &'static str) -> Result<()> {
        let [id, name] = self.xml.attributes(tag, ["id", "name"])?;
        let element = Arc::new(self.element(tag, "element", id, name));
        let kind = if changes_runs(tag.name) { DefectKind::LooseFlow } else { DefectKind::NotRead };
        let message = format!("this <{}> {reason}, so it is left out", tag.name);
        self.draft.model.defects.push(Defect { kind, element, message, remedy: remedy.into() });
        self.xml.skip(tag)
    }

    fn node(&mut self, tag: &Tag<'a>, kind: Kind, scope: Option<NodeId>) -> Result<()> {
        let node = self.add_node(tag, kind, scope)?;
        self.own_attributes(tag, node);
        if self.is_extended {
            self.node_extension(tag, node)?;
        }
        self.children(tag, Some(node))
    }

    /// Kept out of the recursion, whose frames must stay small.
    #[inline(never)]
    fn add_node(&mut self, tag: &Tag<'a>, mut kind: Kind, scope: Option<NodeId>) -> Result<NodeId> {
        // The attributes that only this kind of node has.
        let [flag, reference, mode] = match kind {
            Kind::Boundary => ["cancelActivity", "attachedToRef", "parallelMultiple"],
            Kind::Start | Kind::Catch => ["isInterrupting", "", "parallelMultiple"],
            Kind::SubProcess(_) => ["triggeredByEvent", "", ""],
            Kind::Call => ["", "calledElement", ""],
            _ => ["instantiate", "", "eventGatewayType"],
        };
        let names = [
            "id",
            "name",
            "startQuantity",
            "completionQuantity",
            "isForCompensation",
            "default",
            flag,
            reference,
            mode,
        ];
        let [id, name, takes, gives, is_handler, default, flag, reference, mode] = self.xml.attributes(tag, names)?;
        let flag = boolean(flag.as_deref());
        if matches!(kind, Kind::SubProcess(_)) && flag == Some(true) {
            kind = Kind::SubProcess(SubProcessKind::Event);
        }
        let element = Element::of_node(id.unwrap_or_default(), name.unwrap_or_default(), kind, self.xml.position(tag));
        let mut node = Node::new(Arc::new(element), kind, scope);
        if kind.is_activity() {
            let quantity = |text: Option<Text>| text.and_then(|text| text.parse::<u32>().ok()).unwrap_or(1).max(1);
            node.start_quantity = quantity(takes);
            node.completion_quantity = quantity(gives);
            node.is_compensation_handler = boolean(is_handler.as_deref()) == Some(true);
        }
        match kind {
            Kind::Boundary | Kind::Start => node.interrupting = flag != Some(false),
            Kind::Call => node.called_element = present(reference.clone()).map(Into::into),
            Kind::Task(_) | Kind::Gateway(_) => node.instantiates = flag == Some(true),
            _ => {}
        }
        let id = self.draft.model.add_node(node);
        if mode.is_some_and(|mode| mode == "Parallel" || boolean(Some(&mode)) == Some(true)) {
            assume(&mut self.draft.model, id, if kind.is_gateway() { ONE_BRANCH } else { ONE_TRIGGER });
        }
        if kind == Kind::Boundary {
            self.draft.attachments.push((id, present(reference)));
        }
        self.draft.default_flows.extend(present(default).map(|flow| (id, flow)));
        Ok(id)
    }

    fn flow(&mut self, tag: &Tag<'a>, noun: &'static str) -> Result<DraftFlow<'a>> {
        let [id, name, source, target] = self.xml.attributes(tag, ["id", "name", "sourceRef", "targetRef"])?;
        let element = Arc::new(self.element(tag, noun, id, name));
        let mut has_condition = false;
        while let Some(child) = self.child(tag)? {
            has_condition |= child.name == "conditionExpression";
            self.xml.skip(&child)?;
        }
        Ok(DraftFlow { element, source: present(source), target: present(target), has_condition })
    }

    fn definition(
        &mut self,
        tag: &Tag<'a>,
        kind: TriggerKind,
        attribute: &str,
        owner: Option<NodeId>,
    ) -> Result<Definition<'a>> {
        let [id, reference, waits] = self.xml.attributes(tag, ["id", attribute, "waitForCompletion"])?;
        let (reference, goes_on) = (present(reference), boolean(waits.as_deref()) == Some(false));
        let mut definition = Definition { kind, id, reference, partners: Vec::new(), fires_once: false, goes_on };
        while let Some(child) = self.child(tag)? {
            definition.fires_once |= matches!(child.name, "timeDate" | "timeDuration");
            match child.name {
                "source" | "target" => definition.partners.push(self.xml.text(&child)?),
                "timeDate" | "timeDuration" | "timeCycle"
                    if let Some(event) = owner.filter(|_| self.extent == Extent::Attributes) =>
                {
                    let time = self.xml.text(&child)?;
                    self.note_attribute(event, child.name, &time);
                }
                _ => self.xml.skip(&child)?,
            }
        }
        Ok(definition)
    }

    /// It makes a difference only where it could end something that is half done.
    fn completion_condition(&mut self, tag: &Tag<'a>, sub_process: Option<NodeId>) -> Result<()> {
        let is_given = !self.xml.text(tag)?.is_empty();
        sub_process.filter(|_| is_given).inspect(|&node| assume(&mut self.draft.model, node, ALL_CONTENTS));
        Ok(())
    }

    /// A loop or multi-instance marker. It may be skipped if its number of passes can be none.
    fn passes(&mut self, tag: &Tag<'a>, activity: NodeId) -> Result<Passes> {
        let names = ["testBefore", "isSequential", "behavior", "oneBehaviorEventRef", "noneBehaviorEventRef"];
        let [test_before, is_sequential, behaviour, one, none] = self.xml.attributes(tag, names)?;
        let has_contents = matches!(self.draft.model[activity].kind, Kind::SubProcess(_) | Kind::Call);
        let overlapping = (has_contents && boolean(is_sequential.as_deref()) != Some(true)).then_some(activity);
        if behaviour.is_some_and(|it| it == "Complex" || it != "All" && one.or(none).is_some()) {
            assume(&mut self.draft.model, activity, NO_BEHAVIOUR);
        }
        let mut may_skip = boolean(test_before.as_deref()) == Some(true) || self.names_collection(tag)?;
        while let Some(child) = self.child(tag)? {
            match child.name {
                "loopDataInputRef" => may_skip |= !self.xml.text(&child)?.is_empty(),
                "completionCondition" => self.completion_condition(&child, overlapping)?,
                "loopCardinality" => may_skip |= may_be_none(&self.xml.text(&child)?),
                "extensionElements" => {
                    while let Some(extension) = self.xml.child(&child)? {
                        may_skip |= extension.name == "collection" || self.names_collection(&extension)?;
                        self.xml.skip(&extension)?;
                    }
                }
                _ => self.xml.skip(&child)?,
            }
        }
        Ok(if may_skip { Passes::AnyNumber } else { Passes::OneOrMore })
    }

    /// Camunda 7, Activiti and Flowable say `collection`, and Zeebe says `inputCollection`.
    fn names_collection(&self, tag: &Tag<'a>) -> Result<bool> {
        let mut found = false;
        self.xml.each_attribute(tag, |name, value| {
            found |=
                matches!(name.rsplit(':').next(), Some("collection" | "inputCollection")) && !value.trim().is_empty();
            Ok(())
        })?;
        Ok(found)
    }
}
