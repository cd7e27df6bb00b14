//! The recorded value of a BPEL variable, as the parts of a message.

use super::Result;
use super::conversation::Message;
use crate::log::{LogError, Record};
use crate::read::Limits;
use crate::read::tree::{Grammar, Tree, kept, local};
use crate::read::wsdl::Part;
use bumpalo::Bump;

pub const DATA: [&str; 3] = ["data", "value", "variablevalue"];

/// An engine may wrap the parts in a `<message>`, and each one in an element that names it.
pub fn parts<'t>(
    record: &'t Record,
    declared: &'t [Part],
    part: Option<&'t str>,
    limits: &Limits,
    arena: &'t Bump,
) -> Result<Message<'t>> {
    let find = |name: Option<&str>| declared.iter().find(|it| Some(&*it.name) == name);
    let refused = |cause: String| LogError::at(record.line, format!("this value cannot become a message: {cause}"));
    let text = record
        .get(&DATA)
        .map(|it| it.as_str().map_or_else(|| it.to_string().into(), std::borrow::Cow::from))
        .unwrap_or_default();
    let Some(xml) = record.text(&DATA).map(str::trim).filter(|it| it.starts_with('<')) else {
        let part = find(part)
            .or(declared.first().filter(|_| declared.len() == 1))
            .ok_or_else(|| refused("it is not XML".to_owned()))?;
        let name = part
            .element
            .as_deref()
            .map_or(Ok(&*part.name), |element| Err(refused(format!("it is not the element {}", local(element)))))?;
        return Ok(vec![(Tree::leaf(name, kept(text, arena)), Vec::new())]);
    };
    let root = Tree::read(xml, limits, Grammar::PLAIN, arena).map_err(|error| refused(error.cause))?;
    if let Some(mixed) = root.descendants().find(|it| !it.children.is_empty() && !it.text.trim().is_empty()) {
        return Err(refused(format!("<{}> has both text and elements", mixed.name)));
    }
    let part_of = |child: &Tree| find(child.get("name").filter(|_| child.name == "part").or(Some(child.name)));
    let is_element = declared.iter().any(|it| it.element.as_deref().map(local) == Some(root.name));
    if let Some(part) = find(part).filter(|it| it.element.is_none()) {
        return Ok(vec![(root.renamed(&part.name), Vec::new())]);
    } else if is_element || root.children.is_empty() || !root.children.iter().all(|child| part_of(child).is_some()) {
        return Ok(vec![(root, Vec::new())]);
    }
    let unwrapped = root.children.iter().copied().flat_map(|mut wrapper| match part_of(&wrapper) {
        Some(part) if part.element.is_none() => {
            let own = wrapper.attributes.iter().filter(|(name, _)| wrapper.name != "part" || *name != "name");
            wrapper.attributes = arena.alloc_slice_copy(&Vec::from_iter(own.copied()));
            vec![(wrapper.renamed(&part.name), vec![root])]
        }
        Some(part)
            if part.element.as_deref().map(local) == Some(wrapper.name) && wrapper.child(wrapper.name).is_none() =>
        {
            vec![(wrapper, vec![root])]
        }
        _ => wrapper.children.iter().map(|&it| (it, vec![root, wrapper])).collect(),
    });
    Ok(unwrapped.collect())
}
