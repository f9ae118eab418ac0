//! Shapes: the distinct pieces of markup in a page, with holes where the values were.
//!
//! A shape is the text before a tag (its *lead*) and the tag, or a whole element that holds only
//! text. With `_` for a hole: `\n  <node id="_"/>`, `_<i>_</i>`, `\n</page>`.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::column::NUL;
use super::escape::{Syntax, is_space, trim_void};
use crate::error::{Error, Result};
use crate::limits;

/// What follows a shape's lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Markup {
    /// A start tag whose content is in later tokens.
    Start,
    /// A whole element with no content.
    Empty,
    /// A whole element with text in its last hole.
    Leaf,
    End,
    Comment,
    Instruction,
    /// The page ends in text.
    Nothing,
}

impl Markup {
    #[inline]
    pub fn is_element(self) -> bool {
        matches!(self, Self::Start | Self::Empty | Self::Leaf)
    }

    /// Whether the markup's own value is in the last hole.
    #[inline]
    pub fn has_inner(self) -> bool {
        matches!(self, Self::Leaf | Self::Comment | Self::Instruction)
    }
}

/// The text before a shape's markup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lead {
    /// No characters, so no node.
    None,
    /// Whitespace, kept in the shape.
    Blank,
    /// A value, in the first hole.
    Hole,
}

/// A stretch of some text that its owner holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }
}

/// A name's hash, so that most misses cost one comparison.
#[inline]
pub(crate) fn name_key(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

/// The prefix (empty if none) and local part of a name as written.
#[inline]
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub text: Span,
    pub lead: Lead,
    pub markup: Markup,
    /// Where in the text the lead ends.
    pub markup_at: u32,
    /// The element's name or the instruction's target.
    pub name: Span,
    pub name_key: u64,
    /// In [`Shapes::holes`]: the lead's, the attributes', then the inner one.
    pub holes: Span,
    declarations: Span,
}

impl Shape {
    /// Which of this shape's holes are attributes.
    #[inline]
    pub fn attribute_holes(&self) -> Range<u32> {
        u32::from(self.lead == Lead::Hole)..self.holes.len() - u32::from(self.markup.has_inner())
    }

    pub fn declares_namespaces(&self) -> bool {
        self.declarations.len() > 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hole {
    /// The position of its NUL.
    pub at: u32,
    /// Empty unless it is an attribute's.
    pub name: Span,
    pub name_key: u64,
}

/// The shapes of one page. Every [`Span`] of text here is in `text`.
#[derive(Default)]
pub(crate) struct Shapes {
    pub text: String,
    pub list: Vec<Shape>,
    pub holes: Vec<Hole>,
    /// The prefix and the written URI of each `xmlns` attribute, which is markup and not a hole.
    declarations: Vec<(Span, Span)>,
}

impl Shapes {
    /// The shapes whose texts, with these lengths, make up `text`.
    pub fn parse(text: String, lengths: &[u32]) -> Result<Self> {
        let mut shapes = Self { text, list: Vec::with_capacity(lengths.len()), ..Self::default() };
        let mut start = 0;
        for &len in lengths {
            shapes.describe(start..start + len as usize)?;
            start += len as usize;
        }
        Ok(shapes)
    }

    pub fn push(&mut self, text: &str) -> Result<u32> {
        let start = self.text.len();
        self.text.push_str(text);
        self.describe(start..self.text.len())?;
        Ok(self.list.len() as u32 - 1)
    }

    #[inline]
    pub fn str(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    #[inline]
    pub fn holes_of(&self, shape: &Shape) -> &[Hole] {
        &self.holes[shape.holes.range()]
    }

    #[inline]
    pub fn attributes_of(&self, shape: &Shape) -> &[Hole] {
        let Range { start, end } = shape.attribute_holes();
        &self.holes_of(shape)[start as usize..end as usize]
    }

    /// The prefixes that a shape declares (empty for the default namespace), with their URIs.
    pub fn declarations_of(
        &self,
        shape: &Shape,
    ) -> impl Iterator<Item = (&str, std::borrow::Cow<'_, str>)> {
        let declarations = self.declarations[shape.declarations.range()].iter();
        declarations
            .map(|&(prefix, uri)| (self.str(prefix), Syntax::Attribute.unescape(self.str(uri))))
    }

    fn describe(&mut self, range: Range<usize>) -> Result<()> {
        let whole = self.text.get(range.clone()).and(self.text.get(..range.end));
        let reader = whole.map(|text| Reader { text, at: range.start });
        let shape = reader.and_then(|reader| reader.shape(&mut self.holes, &mut self.declarations));
        self.list.push(shape.ok_or_else(|| Error::damaged("a page has malformed markup"))?);
        Ok(())
    }
}

/// Takes a shape's text apart. The importer has checked its syntax, so this only finds the parts.
struct Reader<'a> {
    /// Ends where the shape does.
    text: &'a str,
    at: usize,
}

impl Reader<'_> {
    fn shape(
        mut self,
        holes: &mut Vec<Hole>,
        declarations: &mut Vec<(Span, Span)>,
    ) -> Option<Shape> {
        let (start, first_hole, first_declaration) = (self.at, holes.len(), declarations.len());
        let lead = if self.hole(Span::default(), holes) {
            Lead::Hole
        } else if self.take_while(is_space).len() > 0 {
            Lead::Blank
        } else {
            self.at = self.text.len() - trim_void(&self.text[start..]).len();
            Lead::None
        };
        let markup_at = self.at as u32;
        let (markup, name) = if self.at == self.text.len() {
            (Markup::Nothing, Span::default())
        } else if self.eat("</") {
            (Markup::End, self.name())
        } else if self.eat("<!--") {
            (self.hole(Span::default(), holes).then_some(Markup::Comment)?, Span::default())
        } else if self.eat("<?") {
            let target = self.name();
            self.take_while(is_space);
            (self.hole(Span::default(), holes).then_some(Markup::Instruction)?, target)
        } else {
            let name = self.eat("<").then(|| self.name())?;
            (self.rest_of_element(holes, declarations)?, name)
        };
        (holes.len() - first_hole <= limits::ATTRIBUTES + 2).then(|| Shape {
            text: Span::new(start, self.text.len()),
            lead,
            markup,
            markup_at,
            name,
            name_key: name_key(&self.text[name.range()]),
            holes: Span::new(first_hole, holes.len()),
            declarations: Span::new(first_declaration, declarations.len()),
        })
    }

    fn rest_of_element(
        &mut self,
        holes: &mut Vec<Hole>,
        declarations: &mut Vec<(Span, Span)>,
    ) -> Option<Markup> {
        loop {
            self.take_while(is_space);
            if self.eat("/>") {
                return Some(Markup::Empty);
            } else if self.eat(">") {
                let after = if self.at == self.text.len() { Markup::Start } else { Markup::Empty };
                return Some(if self.hole(Span::default(), holes) { Markup::Leaf } else { after });
            }
            let name = self.name();
            self.take_while(|byte| byte == b'=' || is_space(byte));
            let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote))?;
            if !self.hole(name, holes) {
                let (_, prefix) = self.text[name.range()].split_once(':').unwrap_or_default();
                let prefix = Span { start: name.end - prefix.len() as u32, ..name };
                declarations.push((prefix, self.take_while(|byte| byte != quote.as_bytes()[0])));
            }
            self.eat(quote).then_some(())?;
        }
    }

    fn hole(&mut self, name: Span, holes: &mut Vec<Hole>) -> bool {
        let found = self.eat("\0");
        if found {
            holes.push(Hole {
                at: self.at as u32 - 1,
                name,
                name_key: name_key(&self.text[name.range()]),
            });
        }
        found
    }

    fn name(&mut self) -> Span {
        self.take_while(|byte| !is_space(byte) && !matches!(byte, b'=' | b'/' | b'>' | NUL))
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(expected.as_bytes());
        self.at += if found { expected.len() } else { 0 };
        found
    }

    /// `keep` must treat all bytes outside ASCII alike, so that a character is never split.
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> Span {
        let start = self.at;
        self.at += self.text.as_bytes()[start..].iter().take_while(|&&byte| keep(byte)).count();
        Span::new(start, self.at)
    }
}
