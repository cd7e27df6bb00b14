//! XML Schema, as far as it tells which values a message carries.

use super::Part;
use crate::read::tree::{Tree, local, namespace, qualified};
use rustc_hash::FxHashMap;

/// Types can double at each level.
const MOST_VISITS: usize = 100_000;
const DEEPEST: usize = 100;

/// A value with no parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// The built-in type that it comes down to.
    pub kind: String,
    pub is_optional: bool,
}

#[derive(Debug)]
enum Content {
    /// One of the global definitions, by its sort and name.
    Named(&'static str, String),
    Listed(Vec<Member>),
}

#[derive(Debug)]
struct Member {
    /// None for a group or a base type.
    name: Option<String>,
    is_optional: bool,
    content: Content,
}

#[derive(Debug, Default)]
pub struct Schemas(FxHashMap<(&'static str, String), Member>);

fn sort_of(element: &str) -> Option<&'static str> {
    match element {
        "complexType" | "simpleType" => Some("type"),
        _ => ["element", "attribute", "group", "attributeGroup"].into_iter().find(|sort| *sort == element),
    }
}

fn member(tree: &Tree, is_alternative: bool) -> Member {
    let is_value = matches!(tree.name, "element" | "attribute");
    let mut inner: Vec<_> = tree.children.iter().map(|child| member(child, tree.name == "choice")).collect();
    inner.retain(|member| member.name.is_some() || !matches!(&member.content, Content::Listed(all) if all.is_empty()));
    // A restriction of a complex type repeats all that it keeps.
    let base = tree.get("base").filter(|_| tree.name == "extension" || inner.is_empty());
    let content = match (tree.get("ref").zip(sort_of(tree.name)), tree.get("type").or(base)) {
        (Some((name, sort)), _) => Content::Named(sort, name.to_owned()),
        (None, Some(name)) => {
            inner
                .insert(0, Member { name: None, is_optional: false, content: Content::Named("type", name.to_owned()) });
            Content::Listed(inner)
        }
        (None, None) => Content::Listed(inner),
    };
    let is_global = tree.get("ref").is_none() && tree.get("use").is_none();
    let is_optional = is_alternative
        || tree.get("minOccurs") == Some("0")
        || tree.name == "attribute" && (is_global || tree.get("use") != Some("required"));
    Member { name: tree.get("name").filter(|_| is_value).map(str::to_owned), is_optional, content }
}

struct Walk<'a> {
    schemas: &'a Schemas,
    fields: Vec<Field>,
    /// The definitions being walked. One that holds itself adds nothing new.
    open: Vec<&'a Member>,
    visits: usize,
}

impl<'a> Walk<'a> {
    fn named(&mut self, sort: &'static str, name: &str, owner: &str, is_optional: bool) -> Result<(), String> {
        if sort == "type" && namespace(name).ends_with("/XMLSchema") {
            self.fields.push(Field { name: owner.to_owned(), kind: local(name).to_owned(), is_optional });
            return Ok(());
        }
        let find = |name: String| self.schemas.0.get(&(sort, name));
        // An included schema may have no namespace of its own.
        let member = find(name.to_owned()).or_else(|| find(qualified("", local(name)))).ok_or(name)?;
        self.visits += 1;
        if self.visits > MOST_VISITS || self.open.len() > DEEPEST {
            return Err(format!("{name} within {MOST_VISITS} parts and {DEEPEST} levels"));
        } else if !self.open.iter().any(|&open| std::ptr::eq(open, member)) {
            self.open.push(member);
            self.member(member, owner, is_optional)?;
            self.open.pop();
        }
        Ok(())
    }

    fn member(&mut self, member: &'a Member, owner: &str, is_optional: bool) -> Result<(), String> {
        let (owner, is_optional) = (member.name.as_deref().unwrap_or(owner), is_optional || member.is_optional);
        match &member.content {
            Content::Named(sort, name) => self.named(sort, name, owner, is_optional),
            Content::Listed(members) => members.iter().try_for_each(|inner| self.member(inner, owner, is_optional)),
        }
    }
}

impl Schemas {
    pub fn add(&mut self, schema: &Tree) {
        for tree in schema.children {
            if let Some((sort, name)) = sort_of(tree.name).zip(tree.get("name")) {
                let name = qualified(schema.get("targetNamespace").unwrap_or(""), name);
                self.0.insert((sort, name), Member { is_optional: false, ..member(tree, false) });
            }
        }
    }

    pub fn fields(&self, parts: &[Part]) -> Result<Vec<Field>, String> {
        let mut walk = Walk { schemas: self, fields: Vec::new(), open: Vec::new(), visits: 0 };
        for part in parts {
            let defined =
                part.element.as_deref().map(|it| ("element", it)).or(part.kind.as_deref().map(|it| ("type", it)));
            defined.map_or(Ok(()), |(sort, name)| walk.named(sort, name, &part.name, false))?;
        }
        Ok(walk.fields)
    }
}
