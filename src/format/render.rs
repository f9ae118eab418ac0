//! Putting shapes and values together again: a page's text, its source bytes, and spans in them.

use std::ops::Range;

use super::codec;
use super::escape::{CDATA_CLOSE, CDATA_OPEN, Syntax};
use super::origin::{Offsets, Origin};
use super::page::{Page, Token};
use super::shape::{Lead, Span};
use crate::error::Result;

impl Page {
    /// Appends the markup of the token at `at`, without its lead.
    pub fn render_markup(&self, at: u32, out: &mut String) -> Result<()> {
        let token = &self.tokens[at as usize];
        let shape = &self.code(token).shape;
        self.render_from(token, shape.markup_at, u32::from(shape.lead == Lead::Hole), out)
    }

    /// Appends whole tokens as normalised XML.
    pub fn render(&self, tokens: Range<u32>, out: &mut String) -> Result<()> {
        let tokens =
            self.tokens.get(tokens.start as usize..tokens.end as usize).unwrap_or_default();
        tokens.iter().try_for_each(|token| {
            self.render_from(token, self.code(token).shape.text.start, 0, out)
        })
    }

    #[inline]
    fn render_from(
        &self,
        token: &Token,
        mut start: u32,
        first_hole: u32,
        out: &mut String,
    ) -> Result<()> {
        let code = self.code(token);
        for (hole, index) in
            self.shapes.holes_of(&code.shape)[first_hole as usize..].iter().zip(first_hole..)
        {
            let (column, first) = self.strip(code, index)?;
            out.push_str(self.shapes.str(Span { start, end: hole.at }));
            out.push_str(column.get(first + token.rank));
            start = hole.at + 1;
        }
        out.push_str(self.shapes.str(Span { start, end: code.shape.text.end }));
        Ok(())
    }

    /// As [`Self::render`], for XML that goes on in other pages: a CDATA section that the page's
    /// edge cuts is left open there, as it was written.
    pub fn render_part(&self, tokens: Range<u32>, out: &mut String) -> Result<()> {
        let (start, is_first, is_last) =
            (out.len(), tokens.start == 0, tokens.end as usize >= self.tokens.len());
        self.render(tokens, out)?;
        if is_last && out[start..].ends_with(CDATA_CLOSE) && self.read_origin()?.cuts_cdata()?.1 {
            out.truncate(out.len() - CDATA_CLOSE.len());
        }
        if is_first && out[start..].starts_with(CDATA_OPEN) && self.read_origin()?.cuts_cdata()?.0 {
            out.drain(start..start + CDATA_OPEN.len());
        }
        Ok(())
    }

    /// The whole page as normalised XML.
    pub fn text(&self) -> Result<String> {
        let claimed = self.weight.min(self.frame.source_len as usize);
        let mut text = String::with_capacity(claimed.min(codec::MAX_BLOCK_BYTES));
        self.render(0..self.tokens.len() as u32, &mut text).map(|()| text)
    }

    /// The bytes of the input that this page covers.
    pub fn source(&self) -> Result<Vec<u8>> {
        self.source_of(self.text()?)
    }

    /// The same, given the page's text.
    pub fn source_of(&self, text: String) -> Result<Vec<u8>> {
        restore(&self.read_origin()?, text)
    }

    fn read_origin(&self) -> Result<Origin> {
        match self.origin.len {
            0 => Ok(Origin::default()),
            _ => Origin::decode(&codec::unpack(&self.log.read(self.origin)?)?),
        }
    }
}

fn restore(origin: &Origin, text: String) -> Result<Vec<u8>> {
    if origin.is_identity() {
        return Ok(text.into_bytes());
    }
    let mut source = Vec::with_capacity(text.len());
    origin.restore(&text, &mut source)?;
    Ok(source)
}

/// A page's source bytes, and where each token is in them.
pub(crate) struct Layout {
    pub source: Vec<u8>,
    /// In the page's text.
    starts: Vec<u32>,
    offsets: Offsets,
}

impl Layout {
    pub fn new(page: &Page) -> Result<Self> {
        let (mut text, mut starts) = (String::new(), Vec::with_capacity(page.tokens.len()));
        for at in 0..page.tokens.len() as u32 {
            starts.push(text.len() as u32);
            page.render(at..at + 1, &mut text)?;
        }
        let origin = page.read_origin()?;
        Ok(Self { starts, offsets: origin.offsets(&text)?, source: restore(&origin, text)? })
    }

    /// About the bytes it takes, with room for the table of offsets that an encoding needs.
    pub fn weight(&self) -> usize {
        3 * self.source.len() + size_of_val(&self.starts[..])
    }

    /// Where a position in the shape of the token at `at` falls in the page's text.
    fn text_offset(&self, page: &Page, at: u32, position: u32) -> Result<usize> {
        let token = &page.tokens[at as usize];
        let shape = &page.code(token).shape;
        let mut offset = self.starts[at as usize] as usize + (position - shape.text.start) as usize;
        for hole in 0..page.shapes.holes_of(shape).partition_point(|hole| hole.at < position) {
            offset = offset + page.value(token, hole as u32, Syntax::Text)?.text.len() - 1;
        }
        Ok(offset)
    }

    /// The offset in the input of a node that starts at `position` in a token's shape.
    pub fn start(&self, page: &Page, at: u32, position: u32) -> Result<u64> {
        Ok(page
            .frame
            .source_start
            .saturating_add(self.offsets.start(self.text_offset(page, at, position)?)))
    }

    /// The offset in the input of a node that ends at `position` in a token's shape.
    pub fn end(&self, page: &Page, at: u32, position: u32) -> Result<u64> {
        Ok(page
            .frame
            .source_start
            .saturating_add(self.offsets.end(self.text_offset(page, at, position)?)))
    }
}
