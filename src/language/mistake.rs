//! What is wrong with a rule, and where.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt;
use std::sync::Arc;

pub type Span = std::ops::Range<usize>;

/// Rule text, and the name under which mistakes in it are shown.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The text stands for a drawing, and is in no file.
    pub is_drawn: bool,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), is_drawn: false })
    }
}

/// One thing that is wrong in the text of a rule or a query.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub(crate) source: Arc<Source>,
    /// Its bytes in the text.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl Mistake {
    pub(crate) fn new(source: &Arc<Source>, span: Span, message: impl Into<String>) -> Self {
        Self { source: source.clone(), span, message: message.into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the word among `known` that `written` is closest to, if any is close.
    pub(crate) fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let written = written.to_lowercase();
        let near = known.into_iter().filter(|word| word.len().abs_diff(written.len()) <= 4);
        let closest = near.map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), word)).min();
        match closest {
            Some((distance, word)) if distance <= written.len().div_ceil(3) => {
                self.help(format!("did you mean `{word}`?"))
            }
            _ => self,
        }
    }

    /// The message and the help, on one line.
    pub fn in_words(&self) -> String {
        self.help.as_ref().map_or_else(|| self.message.clone(), |help| format!("{}; {help}", self.message))
    }

    /// The mistake as a compiler shows it, with ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        self.render_at(Level::ERROR, styled)
    }

    /// For what fails nothing.
    pub(crate) fn render_as_note(&self, styled: bool) -> String {
        self.render_at(Level::NOTE, styled)
    }

    fn render_at(&self, level: Level, styled: bool) -> String {
        let name = format!("{}{}", self.source.name, if self.source.is_drawn { ", in its text form" } else { "" });
        let snippet = Snippet::source(&self.source.text).path(&name);
        let group = level
            .primary_title(&self.message)
            .element(snippet.annotation(AnnotationKind::Primary.span(self.span.clone())))
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// All the mistakes in some rules.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Mistakes(pub Vec<Mistake>);

impl Mistakes {
    /// A file that is no rule file at all has a mistake in every line.
    const MOST_SHOWN: usize = 20;

    /// The first twenty as a compiler shows them, with ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let mut shown: Vec<_> = self.0.iter().take(Self::MOST_SHOWN).map(|mistake| mistake.render(styled)).collect();
        if self.0.len() > shown.len() {
            shown.push(format!("… and {} more", self.0.len() - shown.len()));
        }
        shown.join("\n\n")
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
