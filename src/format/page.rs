//! A decoded page: the node table for a stretch of the document.
//!
//! One pass over the stored codes rebuilds the links. Columns are decoded when first read.

use std::sync::{Arc, OnceLock};

use super::column::Column;
use super::id::{MAX_TOKENS, NodeId};
use super::paths::PathId;
use super::record::{Frame, Head, code_width};
use super::shape::{Lead, Markup, Shape, Shapes};
use super::{Extent, Log, codec};
use crate::error::{Error, Result};

/// Set in a link that leaves the page. The other bits are a level of [`Frame::outer`] in
/// [`Token::parent`], and the element's depth in [`Token::end`].
pub(crate) const BEYOND: u32 = 1 << 31;

/// One row of the node table: a piece of markup and the text before it.
#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub code: u32,
    /// How many earlier tokens have this code, which finds its values.
    pub rank: u32,
    /// The innermost element open before this token.
    pub parent: u32,
    /// The token that ends this one's element: itself, unless it is a start tag.
    pub end: u32,
}

/// A shape in one place in the tree.
#[derive(Clone, Copy)]
pub(crate) struct Code {
    pub shape: Shape,
    pub path: PathId,
    pub count: u32,
    first_strip: u32,
}

/// The values of one hole of one code, which stand together in a column.
#[derive(Clone, Copy)]
struct Strip {
    column: u32,
    first: u32,
}

struct LazyColumn {
    extent: Extent,
    values: u32,
    decoded: OnceLock<Column>,
}

pub(crate) struct Page {
    pub number: u32,
    pub frame: Frame,
    pub shapes: Shapes,
    pub codes: Vec<Code>,
    pub tokens: Vec<Token>,
    /// The end tags of [`Frame::outer`]'s elements.
    pub closers: Vec<u32>,
    /// The innermost element open where the page ends, as in [`Token::parent`].
    pub last_open: u32,
    /// See [`Head::literal`].
    pub literal: bool,
    /// The bytes this page takes once every part of it is decoded.
    pub weight: usize,
    pub(super) origin: Extent,
    pub(super) log: Arc<dyn Log>,
    strips: Vec<Strip>,
    columns: Vec<LazyColumn>,
}

fn inconsistent() -> Error {
    Error::damaged("a page's structure contradicts itself")
}

impl Page {
    /// Reads the page whose frame and head are at `front`; its columns follow them.
    ///
    /// Every number that later indexes a table is checked here, once.
    pub fn read(number: u32, front: Extent, log: Arc<dyn Log>) -> Result<Self> {
        let bytes = log.read(front)?;
        let (frame, head): (Frame, _) = codec::decode(&bytes)?;
        let head = codec::unpack(head)?;
        let (head, sequence): (Head, _) = codec::decode(&head)?;
        if frame.paths.len() != head.codes.len() || sequence.len() > 4 * MAX_TOKENS as usize {
            return Err(inconsistent());
        }
        let mut next = front.end();
        let mut extent = |len| {
            let extent = Extent { offset: next, len };
            next = extent.end();
            extent
        };
        let lazy = |extent| LazyColumn { extent, values: 0, decoded: OnceLock::new() };
        let mut page = Self {
            number,
            frame,
            shapes: Shapes::parse(head.shapes, &head.shape_lengths)?,
            codes: Vec::with_capacity(head.codes.len()),
            tokens: Vec::new(),
            closers: Vec::new(),
            last_open: BEYOND,
            literal: head.literal,
            weight: head.columns.iter().map(|&(_, plain)| plain as usize).sum(),
            columns: head.columns.iter().map(|&(stored, _)| lazy(extent(stored))).collect(),
            origin: extent(head.origin_len),
            log,
            strips: Vec::with_capacity(head.strips.len()),
        };
        page.place_values(&head.codes, &head.strips).ok_or_else(inconsistent)?;
        match code_width(page.codes.len()) {
            1 => page.link(sequence.iter().map(|&code| code.into())),
            2 => page
                .link(sequence.as_chunks().0.iter().map(|&code| u16::from_le_bytes(code).into())),
            _ => page.link(sequence.as_chunks().0.iter().map(|&code| u32::from_le_bytes(code))),
        }
        .ok_or_else(inconsistent)?;
        page.weight += page.table_bytes();
        Ok(page)
    }

    fn place_values(&mut self, codes: &[(u32, u32)], strips: &[u32]) -> Option<()> {
        let mut columns = strips.iter();
        for (&(shape, count), &path) in codes.iter().zip(&self.frame.paths) {
            let shape = *self.shapes.list.get(shape as usize)?;
            // Scans take whatever is on a path for an element.
            (shape.markup.is_element() || path == PathId::UNKNOWN).then_some(())?;
            self.codes.push(Code { shape, path, count, first_strip: self.strips.len() as u32 });
            for _ in shape.holes.range() {
                let column = *columns.next()?;
                let values = &mut self.columns.get_mut(column as usize)?.values;
                self.strips.push(Strip { column, first: *values });
                *values = values.checked_add(count)?;
            }
        }
        Some(())
    }

    fn link(&mut self, sequence: impl ExactSizeIterator<Item = u32>) -> Option<()> {
        let mut uses: Vec<_> = self.codes.iter().map(|code| (code.shape.markup, 0)).collect();
        let mut tokens: Vec<Token> = Vec::with_capacity(sequence.len());
        let mut open = BEYOND;
        for (code, at) in sequence.zip(0..) {
            let (markup, rank) = uses.get_mut(code as usize)?;
            tokens.push(Token { code, rank: *rank, parent: open, end: at });
            *rank += 1;
            match *markup {
                Markup::Start => open = at,
                Markup::End if open & BEYOND == 0 => {
                    let start = &mut tokens[open as usize];
                    (start.end, open) = (at, start.parent);
                }
                Markup::End => {
                    self.closers.push(at);
                    open += 1;
                }
                _ => {}
            }
        }
        (self.tokens, self.last_open) = (tokens, open);

        let left_open: Vec<_> = self.left_open().collect();
        let floor = self.frame.depth.checked_sub(self.closers.len() as u32)?;
        for (&start, above) in left_open.iter().rev().zip(1..) {
            self.tokens[start as usize].end = BEYOND | floor.checked_add(above)?;
        }
        let earlier = |id: &NodeId| id.page() < self.number || *id == NodeId::DOCUMENT;
        let sound = self.tokens.len() <= MAX_TOKENS as usize
            && uses.iter().zip(&self.codes).all(|((_, uses), code)| *uses == code.count)
            && self.frame.outer.len() == self.closers.len() + 1
            && self.frame.outer.iter().all(earlier);
        sound.then_some(())
    }

    fn table_bytes(&self) -> usize {
        let values: usize = self.columns.iter().map(|column| column.values as usize).sum();
        size_of_val(&self.tokens[..])
            + size_of_val(&self.codes[..])
            + size_of_val(&self.strips[..])
            + size_of_val(&self.columns[..])
            + size_of_val(&self.shapes.list[..])
            + size_of_val(&self.shapes.holes[..])
            + self.shapes.text.len()
            + values * size_of::<u32>()
            + size_of::<Self>()
    }

    /// The start tags that this page does not close, innermost first.
    pub fn left_open(&self) -> impl Iterator<Item = u32> {
        let local = |link: u32| (link & BEYOND == 0).then_some(link);
        std::iter::successors(local(self.last_open), move |&at| {
            local(self.tokens[at as usize].parent)
        })
    }

    /// The tokens whose codes are `wanted`, in order.
    pub fn tokens_with(&self, wanted: &[bool]) -> Vec<u32> {
        let counts = self
            .codes
            .iter()
            .zip(wanted)
            .map(|(code, &wanted)| code.count as usize * usize::from(wanted));
        let (mut found, mut next) = (vec![0; counts.sum()], 0);
        for (token, at) in self.tokens.iter().zip(0..) {
            // Writing every token and moving on only past a wanted one takes no unpredictable branch.
            let Some(place) = found.get_mut(next) else { break };
            *place = at;
            next += usize::from(wanted[token.code as usize]);
        }
        found
    }

    #[inline]
    pub fn code(&self, token: &Token) -> &Code {
        &self.codes[token.code as usize]
    }

    /// Whether the lead of the token at `at` starts a text node.
    #[inline]
    pub fn has_lead(&self, at: u32, token: &Token) -> bool {
        self.code(token).shape.lead != Lead::None
            && token.parent != BEYOND | self.frame.depth
            && !(at == 0 && self.frame.continues_text)
    }

    /// The column that holds a hole's values, and the ordinal of the first.
    #[inline]
    pub fn strip(&self, code: &Code, hole: u32) -> Result<(&Column, u32)> {
        let strip = self.strips[(code.first_strip + hole) as usize];
        let column = &self.columns[strip.column as usize];
        Ok((column.decoded.get().map_or_else(|| self.decode(column), Ok)?, strip.first))
    }

    #[cold]
    fn decode<'p>(&self, column: &'p LazyColumn) -> Result<&'p Column> {
        let decoded = Column::new(codec::unpack(&self.log.read(column.extent)?)?, column.values)?;
        Ok(column.decoded.get_or_init(|| decoded))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::format::codec::{Effort, Packer};

    /// A page of one token, with whatever else `head` claims.
    fn forge(markup: &str, path: PathId, head: Head) -> Result<Page> {
        let frame = Frame {
            input: 0,
            source_start: 0,
            source_len: u64::MAX,
            depth: 0,
            outer: vec![NodeId::DOCUMENT],
            continues_text: false,
            paths: vec![path],
        };
        let (shapes, shape_lengths) = (markup.into(), vec![markup.len() as u32]);
        let head = Head { shapes, shape_lengths, codes: vec![(0, 1)], ..head };
        let mut bytes = Vec::new();
        codec::encode(&frame, &mut bytes)?;
        bytes.extend(Packer::new(Effort::None).pack_value(&(head, 0_u8))?);
        Page::read(0, Extent { offset: 0, len: bytes.len() as u32 }, Arc::new(bytes))
    }

    #[test]
    fn only_an_element_may_be_on_a_path() {
        assert!(forge("<a/>", PathId(1), Head::default()).is_ok());
        assert!(forge(" ", PathId::UNKNOWN, Head::default()).is_ok());
        let refusal = forge(" ", PathId(1), Head::default()).err();
        assert_eq!(refusal.map(|error| error.kind()), Some(ErrorKind::Damaged));
    }

    #[test]
    fn claimed_sizes_cause_no_huge_allocation() {
        let head = Head { columns: vec![(0, u32::MAX); 1000], ..Head::default() };
        let source = forge("<a/>", PathId(1), head).unwrap().source().unwrap();
        assert_eq!(source, b"<a/>");
        assert!(source.capacity() <= codec::MAX_BLOCK_BYTES);
    }
}
