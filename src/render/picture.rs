//! A model, drawn once, with the places where marks can be added.

use super::pen::Pen;
use super::shapes::{self, Contents};
use super::{edges, layout};
use crate::model::{Element, Kind, SubProcessKind, collapse_whitespace};
use crate::read::drawing::{Bounds, Document, Drawing, Figure, FigureId, ItemId, Outline, Symbol};
use crate::read::{Escaped, Imports, Limits, ReadError};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// One model's diagrams. What the file has no diagram for is laid out.
pub struct Picture {
    pub(super) document: Document,
    /// The name by which elements refer to it, if it is the file of a called process.
    pub(super) file: Option<Arc<str>>,
    /// The markup of all sheets, one after another.
    pub(super) body: String,
    pub(super) sheets: Vec<Sheet>,
    /// In the order of `body`.
    pub(super) spots: Vec<Spot>,
    /// Each item with each of its spots, sorted.
    spots_by_item: Vec<(ItemId, usize)>,
    /// Only for a translation, whose ids are all there and all different.
    by_id: FxHashMap<Box<str>, ItemId>,
}

/// A plane, or the inside of a collapsed sub-process that has no plane of its own.
pub(super) struct Sheet {
    pub title: String,
    pub bounds: Bounds,
    pub body: Range<usize>,
}

/// A figure as it is drawn.
pub(super) struct Spot {
    pub figure: FigureId,
    pub sheet: usize,
    /// Its `<g>` element in the body.
    pub markup: Range<usize>,
}

impl Picture {
    /// Draws the bytes of a file that [`read_model`](crate::read_model) accepts.
    pub fn new(bytes: Vec<u8>, limits: &Limits) -> Result<Self, ReadError> {
        Self::with_imports(bytes, limits, None)
    }

    pub(crate) fn with_imports(bytes: Vec<u8>, limits: &Limits, imports: Option<Imports>) -> Result<Self, ReadError> {
        let mut document = Document::read(bytes, limits, imports)?;
        layout::complete(&mut document.drawing);
        let drawing = &document.drawing;
        let mut painter = Painter {
            drawing,
            pen: Pen::default(),
            sheets: Vec::new(),
            spots: Vec::new(),
            starts: only_starts(drawing),
        };
        painter.pen.svg.reserve(320 * drawing.planes.iter().map(|plane| plane.figures.len()).sum::<usize>());
        (0..drawing.planes.len()).for_each(|plane| painter.plane(plane));
        let Painter { pen, sheets, spots, .. } = painter;
        let mut spots_by_item: Vec<_> = spots.iter().map(|spot| drawing.figure(spot.figure).item).zip(0..).collect();
        spots_by_item.sort_unstable();
        let ids = drawing.items.iter().take_while(|_| document.is_translated).map(|item| item.id.clone());
        Ok(Self { by_id: ids.zip(0..).collect(), document, file: None, body: pen.svg, sheets, spots, spots_by_item })
    }

    /// As the picture of a called process, whose elements name `file` as theirs.
    pub fn called(self, file: Arc<str>) -> Self {
        Self { file: Some(file), ..self }
    }

    /// The name that [`Self::called`] gave it.
    pub fn called_file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// What all SVGs of this picture have in common. See [`Svg::pieces`](super::Svg::pieces).
    pub(crate) fn body(&self) -> &str {
        &self.body
    }

    pub(super) fn drawing(&self) -> &Drawing {
        &self.document.drawing
    }

    pub(super) fn figure(&self, spot: usize) -> &Figure {
        self.drawing().figure(self.spots[spot].figure)
    }

    /// Ids can be missing or repeated, so an element is known by where it stands.
    pub(super) fn item_of(&self, element: &Element) -> Option<ItemId> {
        let drawing = self.drawing();
        let item = match self.document.is_translated {
            true => self.by_id.get(&*element.id).copied(),
            false => drawing.item_at(element.position),
        };
        let item = item.filter(|_| element.file == self.file)?;
        if drawing.items[item].symbol != Symbol::Node(Kind::Process) {
            return Some(item);
        }
        drawing.items.iter().position(|pool| pool.symbol == Symbol::Pool && pool.link == Some(item)).or(Some(item))
    }

    pub(super) fn spots_of(&self, item: ItemId) -> impl Iterator<Item = usize> {
        let later = &self.spots_by_item[self.spots_by_item.partition_point(|&(other, _)| other < item)..];
        later.iter().take_while(move |&&(other, _)| other == item).map(|&(_, spot)| spot)
    }
}

/// For each event sub-process, its start event, or none if it has several.
fn only_starts(drawing: &Drawing) -> FxHashMap<ItemId, Option<ItemId>> {
    let mut starts = FxHashMap::default();
    for (id, item) in drawing.items.iter().enumerate().filter(|(_, item)| item.symbol == Symbol::Node(Kind::Start)) {
        let on_event =
            |parent: &ItemId| drawing.items[*parent].symbol == Symbol::Node(Kind::SubProcess(SubProcessKind::Event));
        if let Some(parent) = item.parent.filter(on_event) {
            starts.entry(parent).and_modify(|only| *only = None).or_insert(Some(id));
        }
    }
    starts
}

struct Painter<'a> {
    drawing: &'a Drawing,
    pen: Pen,
    sheets: Vec<Sheet>,
    spots: Vec<Spot>,
    starts: FxHashMap<ItemId, Option<ItemId>>,
}

impl Painter<'_> {
    fn plane(&mut self, plane: usize) {
        let drawing = self.drawing;
        let (items, figures) = (&drawing.items, &drawing.planes[plane].figures);
        let is_open = self.open_activities(figures);
        let hosts: FxHashSet<ItemId> = figures.iter().filter_map(|figure| items[figure.item].link).collect();
        let mut sheets: BTreeMap<Option<ItemId>, Vec<usize>> = BTreeMap::new();
        for (index, figure) in figures.iter().enumerate() {
            let hidden_by = drawing
                .ancestors(figure.item)
                .find(|scope| items[*scope].symbol.is_sub_process() && is_open.get(scope) == Some(&false));
            // A sub-process has data associations of its own, which lie outside it.
            let is_outside = |scope: &ItemId| {
                items[figure.item].symbol == Symbol::DataAssociation && items[figure.item].parent == Some(*scope)
            };
            sheets.entry(hidden_by.filter(|scope| !is_outside(scope))).or_default().push(index);
        }
        for (hidden_by, mut members) in sheets {
            members.sort_by_cached_key(|&index| {
                (layer(&figures[index], items[figures[index].item].symbol), figures[index].item)
            });
            let start = self.pen.svg.len();
            for index in members {
                let item = figures[index].item;
                let is_open = is_open.get(&item).copied().unwrap_or(figures[index].is_expanded);
                self.figure(
                    (plane, index),
                    Contents {
                        is_open,
                        has_boundary_events: hosts.contains(&item),
                        start: self.starts.get(&item).copied().flatten(),
                    },
                );
            }
            let bounds = self.pen.covered.take().unwrap_or_default();
            self.sheets.push(Sheet { title: self.title(plane, hidden_by), bounds, body: start..self.pen.svg.len() });
        }
    }

    /// Whether each sub-process and call shows its inside. Some tools draw that and omit `isExpanded`.
    fn open_activities(&self, figures: &[Figure]) -> FxHashMap<ItemId, bool> {
        let items = &self.drawing.items;
        let scopes = figures.iter().filter(|figure| items[figure.item].symbol.is_sub_process());
        let mut scopes: FxHashMap<_, _> =
            scopes.map(|figure| (figure.item, (figure.bounds(), figure.is_expanded, None))).collect();
        for figure in figures
            .iter()
            .filter(|figure| items[figure.item].symbol.is_flow_node() && items[figure.item].link.is_none())
        {
            if let Some((bounds, _, all_inside)) = items[figure.item].parent.and_then(|parent| scopes.get_mut(&parent))
            {
                *all_inside = Some(all_inside.unwrap_or(true) && bounds.contains(figure.middle()));
            }
        }
        scopes
            .into_iter()
            .map(|(item, (_, is_expanded, all_inside))| (item, is_expanded || all_inside == Some(true)))
            .collect()
    }

    fn figure(&mut self, id: FigureId, contents: Contents) {
        let (pen, figure) = (&mut self.pen, self.drawing.figure(id));
        let start = pen.svg.len();
        pen.write(format_args!(r#"<g data-element-id="{}""#, Escaped(&self.drawing.items[figure.item].id)));
        figure.stroke.as_ref().inspect(|stroke| pen.write(format_args!(r#" color="{stroke}""#)));
        figure.fill.as_ref().inspect(|fill| pen.write(format_args!(r#" fill="{fill}""#)));
        pen.svg.push('>');
        pen.cover(figure.bounds());
        pen.text_colour.clone_from(&figure.label_colour);
        match &figure.outline {
            Outline::Shape(bounds) => shapes::draw(pen, self.drawing, figure, *bounds, contents),
            Outline::Edge(points) => edges::draw(pen, self.drawing, figure, points),
        }
        pen.svg.push_str("</g>\n");
        self.spots.push(Spot { figure: id, sheet: self.sheets.len(), markup: start..pen.svg.len() });
    }

    fn title(&self, plane: usize, hidden_by: Option<ItemId>) -> String {
        let plane = &self.drawing.planes[plane];
        let Some(subject) = hidden_by.or(plane.subject).map(|item| &self.drawing.items[item]) else {
            return collapse_whitespace(&plane.name).into_owned();
        };
        let id = if subject.symbol == Symbol::Collaboration { "" } else { &subject.id };
        let name =
            [&*subject.label, &plane.name, id].map(collapse_whitespace).into_iter().find(|name| !name.is_empty());
        let kind = if subject.symbol.is_sub_process() { "Sub-process: " } else { "" };
        [kind, &name.unwrap_or_default()].concat()
    }
}

/// Later layers are drawn over earlier ones. Among shapes that can hold others, the larger lie below.
fn layer(figure: &Figure, symbol: Symbol) -> (u8, i64) {
    let size = || figure.shape().map_or(0, |shape| -(shape.width + shape.height) as i64);
    match symbol {
        Symbol::Pool => (0, size()),
        Symbol::Lane => (1, size()),
        Symbol::Node(Kind::SubProcess(_) | Kind::Call) => (2, size()),
        Symbol::Group => (3, 0),
        Symbol::Node(Kind::Task(_)) => (4, 0),
        Symbol::Message => (7, 0),
        _ if symbol.is_connection() => (6, 0),
        _ => (5, 0),
    }
}
