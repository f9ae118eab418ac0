//! Joining drafts into one document, in order.

use super::census::Census;
use super::draft::Draft;
use super::nesting::Nesting;
use super::tokenize::{LocalCode, Structure};
use crate::error::{Error, ErrorKind, Result};
use crate::format::branch::Summary;
use crate::format::catalog::{Catalog, InputInfo};
use crate::format::codec;
use crate::format::id::{MAX_PAGES, NodeId, slot};
use crate::format::paths::PathId;
use crate::format::record::Frame;
use crate::format::shape::{Lead, Markup};
use crate::xml::{Cursor, Notes, Piece};

/// A finished page.
pub(crate) struct Stitched {
    pub number: u32,
    /// The frame and the head.
    pub front: Vec<u8>,
    pub rest: Vec<u8>,
    /// Where it starts in the inputs laid end to end.
    pub source_start: u64,
    pub least_depth: u32,
    pub summary: Summary,
    pub keys: Vec<u64>,
    /// What is wrong where the page ends. What comes before it is sound.
    pub fault: Option<Error>,
}

#[derive(Default)]
pub(crate) struct Stitcher {
    catalog: Catalog,
    nesting: Nesting,
    census: Census,
    cursor: Cursor,
    notes: Notes,
    source_bytes: u64,
    roots: u64,
    /// The last page ended in text.
    in_text: bool,
}

impl Stitcher {
    pub fn new(strict: bool) -> Self {
        let mut stitcher = Self::default();
        stitcher.nesting.namespaces.strict = strict;
        stitcher
    }

    /// The elements that the pages so far leave open, outermost first.
    pub fn open_elements(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.nesting.open.iter().map(|open| open.id)
    }

    pub fn stitch(&mut self, draft: Draft) -> Result<Stitched> {
        let Draft { mut piece, structure: page, fault, blocks, keys } = draft;
        let number = self.begin_page(&piece)?;
        let depths = self.nesting.depths(&page);
        let misfits = self.nesting.faults(&piece, &page, &depths, &mut self.notes);
        let fits = misfits.is_empty();
        // Text stops at its own fault, which then is the cause of anything unfinished there.
        let faults = piece.fault.take().into_iter().chain(fault).chain(misfits);
        let fault = match faults.min_by_key(|fault| fault.offset) {
            Some(first) if !fits => return Err(self.cursor.error(&piece, first)),
            first => first,
        };
        let (paths, summary) = self.census.add_page(number, &piece.text, &page, &self.nesting);
        let frame = self.frame(&piece, &page, &paths);
        let mut front = Vec::with_capacity(blocks.head.len() + 256);
        codec::encode(&frame, &mut front)?;
        front.extend_from_slice(&blocks.head);

        self.count_nodes(&page, &depths);
        self.nesting.advance(number, &page, &paths);
        let fault = fault.or_else(|| self.nesting.check_end(&piece).err());
        let fault = fault.map(|fault| self.cursor.error(&piece, fault));
        let (source_start, least_depth) =
            (self.source_bytes, frame.depth - page.closers.len() as u32);
        self.end_page(&piece);
        Ok(Stitched {
            number,
            front,
            rest: blocks.rest,
            source_start,
            least_depth,
            summary,
            keys,
            fault,
        })
    }

    /// Gives the page's number.
    fn begin_page(&mut self, piece: &Piece) -> Result<u32> {
        if self.catalog.pages + 1 == MAX_PAGES {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("a store holds fewer than {MAX_PAGES} pages"),
            ));
        }
        if let Some(start) = &piece.starts_input {
            let (name, encoding) = (start.name.clone(), start.encoding.name().into());
            self.catalog.inputs.push(InputInfo { name, encoding, bytes: 0 });
        }
        Ok(self.catalog.pages)
    }

    /// `paths` has each local path's global one.
    fn frame(&self, piece: &Piece, page: &Structure, paths: &[PathId]) -> Frame {
        let outer = (0..=page.closers.len() as u32).map(|level| self.nesting.outer(level));
        let path_of = |code: &LocalCode| {
            if code.markup.is_element() { paths[code.path as usize] } else { PathId::UNKNOWN }
        };
        Frame {
            input: self.catalog.inputs.len().saturating_sub(1) as u32,
            source_start: self.catalog.inputs.last().map_or(0, |input| input.bytes),
            source_len: piece.source_len,
            depth: self.nesting.open.len() as u32,
            outer: outer.map(|open| open.map_or(NodeId::DOCUMENT, |open| open.id)).collect(),
            continues_text: self.in_text,
            paths: page.codes.iter().map(path_of).collect(),
        }
    }

    fn end_page(&mut self, piece: &Piece) {
        self.catalog.pages += 1;
        self.source_bytes += piece.source_len;
        if let Some(input) = self.catalog.inputs.last_mut() {
            input.bytes += piece.source_len;
        }
        for (element, attribute) in &piece.id_attributes {
            self.catalog.id_attributes.insert(element, attribute);
        }
        self.notes.merge(&piece.notes);
        self.cursor.advance(piece);
    }

    fn count_nodes(&mut self, page: &Structure, depths: &[u32]) {
        for code in &page.codes {
            let (shape, count) = (page.shape(code), u64::from(code.count));
            let is_top_level = depths[code.context as usize] == 0;
            let lead = u64::from(shape.lead != Lead::None && !is_top_level);
            let own = match code.markup {
                Markup::End | Markup::Nothing => 0,
                markup => {
                    1 + u64::from(markup == Markup::Leaf) + shape.attribute_holes().len() as u64
                }
            };
            self.catalog.nodes +=
                count * (lead + own) - u64::from(code.first == 0 && self.in_text) * lead;
            self.catalog.elements += count * u64::from(code.markup.is_element());
            if is_top_level && code.markup.is_element() {
                self.roots += count;
                let root = NodeId::new(self.catalog.pages, code.first, slot::MARKUP);
                self.catalog.root = if self.roots == 1 { root } else { NodeId::DOCUMENT };
            }
        }
        if let Some(last) = page.tokens.len().checked_sub(1) {
            let shape = page.shape(page.code_at(last as u32));
            // A page with no character and no tag leaves things as they were.
            self.in_text = shape.markup == Markup::Nothing
                && (shape.lead != Lead::None || (last == 0 && self.in_text));
        }
    }

    /// The catalog, but for the places of the directory and the index.
    pub fn finish(self) -> Catalog {
        Catalog {
            repaired: self.notes.is_repaired(),
            notes: self.notes.sentences(),
            paths: self.census.table,
            bindings: self.nesting.namespaces.bindings,
            ..self.catalog
        }
    }
}
