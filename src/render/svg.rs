//! Sheets stacked into one SVG, with a caption above and a legend below.

use super::marks::{Mark, Marked, Marks};
use super::pen::Pen;
use super::picture::Picture;
use super::text::Paragraph;
use super::{legend, overlay};
use crate::read::Escaped;
use crate::read::drawing::{Bounds, Short, point};
use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

const MARGIN: f64 = 16.0;
/// Room for a caption and a legend beside a small model.
const NARROWEST: f64 = 560.0;

/// What all in a picture inherits from its root.
pub const LOOK: &str = r##"color="#22242a" fill="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round" font-family="Arial, 'Liberation Sans', Helvetica, sans-serif" font-size="12""##;

/// All selectors begin with the root's class, so that the SVG can stand inside a page.
pub static STYLE: LazyLock<String> = LazyLock::new(|| {
    let mut style = include_str!("style.css").to_owned();
    for mark in Mark::ALL {
        let (class, colours) = (mark.class(), mark.colours());
        _ = writeln!(
            style,
            ".bpmnq g .{class},.bpmnq .dimmed>.{class}{{color:{};fill:{}}}",
            colours.stroke, colours.fill
        );
    }
    style
});

#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
pub enum Piece {
    Own(String),
    /// A picture's place in the list given, and the start and end of a stretch of its body.
    Shared(usize, usize, usize),
}

/// An SVG file, which its `Display` writes out. It is all ASCII.
pub struct Svg<'a> {
    pictures: Vec<&'a Picture>,
    pieces: Vec<Piece>,
}

/// One sheet that is shown, with its marked spots in the order of the body.
struct Shown<'a> {
    picture: usize,
    sheet: usize,
    spots: Vec<(usize, &'a Marked)>,
}

impl Picture {
    /// This model with `marks`. [`Svg::new`] also shows the called processes that they reach.
    pub fn svg(&self, marks: &Marks) -> Svg<'_> {
        Svg::new(vec![self], marks)
    }
}

impl<'a> Svg<'a> {
    /// The sheets of `pictures` on which something is marked, or all of the first if nothing is.
    pub fn new(pictures: Vec<&'a Picture>, marks: &Marks) -> Self {
        let marked: Vec<_> = pictures.iter().map(|picture| marks.on(picture)).collect();
        let mut shown = Vec::new();
        for (index, (picture, marked)) in pictures.iter().zip(&marked).enumerate() {
            let first = shown.len();
            shown.extend((0..picture.sheets.len()).map(|sheet| Shown { picture: index, sheet, spots: Vec::new() }));
            for (&item, marked) in marked {
                picture
                    .spots_of(item)
                    .for_each(|spot| shown[first + picture.spots[spot].sheet].spots.push((spot, marked)));
            }
        }
        shown.iter_mut().for_each(|sheet| sheet.spots.sort_unstable_by_key(|&(spot, _)| spot));
        let used: BTreeSet<Mark> =
            shown.iter().flat_map(|sheet| &sheet.spots).flat_map(|(_, marked)| marked.marks()).collect();
        shown.retain(|sheet| if used.is_empty() { sheet.picture == 0 } else { !sheet.spots.is_empty() });
        let has_titles = shown.len() > 1 || shown.iter().any(|sheet| sheet.picture > 0 || sheet.sheet > 0);

        let reach = if used.is_empty() { 0.0 } else { overlay::REACH };
        let widest =
            shown.iter().map(|shown| pictures[shown.picture].sheets[shown.sheet].bounds.width).fold(0.0, f64::max);
        let has_words =
            has_titles || shown.is_empty() || !marks.title.is_empty() || !marks.caption.is_empty() || !used.is_empty();
        let width = (widest + 2.0 * reach).max(if has_words { NARROWEST } else { 0.0 });
        let mut page = Page { pieces: vec![Piece::Own(String::new())], pen: Pen::default(), y: MARGIN, width, reach };
        page.words(" title", &marks.title, 15.0);
        page.words("", &marks.caption, 13.0);
        if shown.is_empty() {
            page.words("", "This model has nothing to draw.", 13.0);
        }
        shown.iter().for_each(|shown| page.sheet(pictures[shown.picture], shown, has_titles));
        if !used.is_empty() {
            page.rule();
            page.y += legend::draw(&mut page.pen, used.into_iter(), point(MARGIN, page.y), width);
        }
        Self { pieces: page.finish(marks), pictures }
    }

    /// Its text in pieces, so that a page with many SVGs of one model can hold the body once.
    pub(crate) fn pieces(self) -> Vec<Piece> {
        self.pieces
    }
}

impl fmt::Display for Svg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Own(text) => f.write_str(text),
            Piece::Shared(picture, start, end) => f.write_str(&self.pictures[*picture].body[*start..*end]),
        })
    }
}

/// Filled from the top down. The first piece is left for the root's tag, which needs the height.
struct Page {
    pieces: Vec<Piece>,
    pen: Pen,
    y: f64,
    width: f64,
    reach: f64,
}

impl Page {
    fn words(&mut self, class: &str, text: &str, size: f64) {
        // Bold type is wider than the widths that are known.
        let paragraph = Paragraph::new(text, self.width * if class.is_empty() { 1.0 } else { 0.9 }, size);
        if !paragraph.lines.is_empty() {
            self.pen.flush_left(class, &paragraph, point(MARGIN, self.y));
            self.y += paragraph.height() + 5.0;
        }
    }

    fn rule(&mut self) {
        self.pen.path("rule", format_args!("M{}h{}", point(MARGIN, self.y + 4.0), Short(self.width)));
        self.y += 12.0;
    }

    fn share(&mut self, picture: usize, stretch: Range<usize>) {
        if !stretch.is_empty() {
            self.pieces.extend((!self.pen.svg.is_empty()).then(|| Piece::Own(std::mem::take(&mut self.pen.svg))));
            self.pieces.push(Piece::Shared(picture, stretch.start, stretch.end));
        }
    }

    /// The group at `markup`, with the attributes of its marks.
    fn mark(&mut self, picture: usize, markup: Range<usize>, marked: &Marked) {
        let classes: Vec<&str> = marked.marks().map(Mark::class).collect();
        self.pen.write(format_args!(r#"<g class="{}""#, classes.join(" ")));
        marked.reached.inspect(|step| self.pen.write(format_args!(r#" data-reached="{step}""#)));
        if !marked.steps.is_empty() {
            let steps: Vec<String> = marked.steps.iter().map(usize::to_string).collect();
            self.pen.write(format_args!(r#" data-steps="{}""#, steps.join(" ")));
        }
        self.share(picture, markup.start + "<g".len()..markup.end);
    }

    fn sheet(&mut self, picture: &Picture, shown: &Shown, has_title: bool) {
        let sheet = &picture.sheets[shown.sheet];
        if has_title {
            if self.y > MARGIN {
                self.y += 8.0;
                self.rule();
            }
            let called = picture.file.as_ref().map(|file| format!("Called process in {file}: ")).unwrap_or_default();
            self.words(" title", &(called + &sheet.title), 12.0);
        }
        // Whole units keep lines as sharp as their coordinates allow.
        let origin =
            point((MARGIN + self.reach - sheet.bounds.x).round(), (self.y + self.reach * 0.7 - sheet.bounds.y).round());
        let class = if shown.spots.is_empty() { "" } else { r#" class="dimmed""# };
        self.pen.write(format_args!("<g{class} transform=\"translate({origin})\">\n"));
        // Marked edges go last, or a dimmed one that shares their way would lie on them.
        let (mut copied, mut edges) = (sheet.body.start, Vec::new());
        for &(spot, marked) in &shown.spots {
            let markup = picture.spots[spot].markup.clone();
            self.share(shown.picture, std::mem::replace(&mut copied, markup.end)..markup.start);
            match picture.figure(spot).shape() {
                Some(_) => self.mark(shown.picture, markup, marked),
                None => edges.push((markup, marked)),
            }
        }
        self.share(shown.picture, copied..sheet.body.end);
        edges.into_iter().for_each(|(markup, marked)| self.mark(shown.picture, markup, marked));
        self.pen.svg.push_str("</g>\n");
        if !shown.spots.is_empty() {
            self.pen.write(format_args!(r#"<g class="signs" transform="translate({origin})">"#));
            for &(spot, marked) in &shown.spots {
                let figure = picture.figure(spot);
                overlay::draw(&mut self.pen, figure, picture.drawing().items[figure.item].symbol, marked);
            }
            self.pen.svg.push_str("</g>\n");
        }
        self.y += sheet.bounds.height + self.reach * 1.1;
    }

    fn finish(mut self, marks: &Marks) -> Vec<Piece> {
        let whole = Bounds::new(0.0, 0.0, (self.width + 2.0 * MARGIN).ceil(), (self.y + MARGIN).ceil());
        let [width, height] = [whole.width, whole.height].map(Short);
        let title = Escaped(if marks.title.is_empty() { "BPMN diagram" } else { &marks.title });
        self.pieces[0] = Piece::Own(format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" class="bpmnq" role="img" aria-label="{title}" width="{width}" height="{height}" viewBox="0 0 {width} {height}" {LOOK}>
<desc>{}</desc>
<style>
{}</style>
<rect {whole}/>
"##,
            Escaped(&marks.caption),
            *STYLE
        ));
        self.pieces.push(Piece::Own(self.pen.svg + "</svg>\n"));
        self.pieces
    }
}
