//! Where markup starts and ends, found without tokenizing.
//!
//! No value may hold a `<`, so outside the [`Section`]s every `<` starts a tag.

use std::ops::Range;

use crate::format::escape::{CDATA_CLOSE, CDATA_OPEN, is_space};
use memchr::{memchr, memchr_iter, memchr2, memmem};

pub(super) const BOM: &str = "\u{FEFF}";
/// A UTF-8 byte order mark, decoded as part of a Latin-1 document before it.
pub(super) const MISREAD_BOM: &str = "\u{EF}\u{BB}\u{BF}";

/// The length of the whitespace that starts `text`.
pub(super) fn leading_space(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| is_space(byte)).count()
}

pub(super) fn starts_with_declaration(text: &[u8]) -> bool {
    text.strip_prefix(b"<?xml").is_some_and(|rest| leading_space(rest) > 0)
}

/// Where `text` ends if a byte order mark at its end is left off.
pub(super) fn before_bom(text: &[u8]) -> usize {
    let without = [BOM, MISREAD_BOM].iter().find_map(|bom| text.strip_suffix(bom.as_bytes()));
    without.unwrap_or(text).len()
}

/// What a stretch of text starts in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Input,
    Content,
    Cdata,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Comment,
    Instruction,
    Cdata,
    /// A byte order mark that no declaration follows.
    Bom,
    /// An XML declaration, with its byte order mark.
    Declaration,
    Doctype,
}

impl Kind {
    pub(super) fn is_prolog(self) -> bool {
        matches!(self, Self::Bom | Self::Declaration | Self::Doctype)
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Comment => "a comment",
            Self::Instruction => "a processing instruction",
            Self::Cdata => "a CDATA section",
            Self::Bom => "a byte order mark",
            Self::Declaration => "an XML declaration",
            Self::Doctype => "a DOCTYPE",
        }
    }
}

/// Markup in which `<` and `&` do not mean what they do in content.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) end: usize,
    /// Whether the section ends within the text. Only the last may not.
    pub(super) closed: bool,
}

/// The sections of `text`, in order.
pub(super) fn sections(text: &[u8], context: Context) -> Vec<Section> {
    let section = |kind, start, end: Option<usize>| Section {
        kind,
        start,
        end: end.unwrap_or(text.len()),
        closed: end.is_some(),
    };
    let mut found = Vec::new();
    if context == Context::Cdata {
        found.push(section(Kind::Cdata, 0, end_of(text, 0, CDATA_CLOSE)));
    } else if context == Context::Input
        && text.strip_prefix(BOM.as_bytes()).is_some_and(|rest| !starts_with_declaration(rest))
    {
        found.push(section(Kind::Bom, 0, Some(BOM.len())));
    }
    let mut from = found.last().map_or(0, |section| section.end);
    while let Some(distance) = memchr2(b'!', b'?', &text[from..]) {
        from += distance + 1;
        if distance == 0 || text[from - 2] != b'<' {
            continue;
        }
        let (start, rest) = (from - 2, &text[from - 2..]);
        let next = if starts_with_declaration(rest) {
            section(Kind::Declaration, before_bom(&text[..start]), end_of(text, from, "?>"))
        } else if rest.starts_with(b"<?") {
            section(Kind::Instruction, start, end_of(text, from, "?>"))
        } else if rest.starts_with(b"<!--") {
            section(Kind::Comment, start, end_of(text, start + 4, "-->"))
        } else if rest.starts_with(CDATA_OPEN.as_bytes()) {
            section(Kind::Cdata, start, end_of(text, from, CDATA_CLOSE))
        } else if rest.starts_with(b"<!DOCTYPE") {
            section(Kind::Doctype, start, doctype_end(text, from))
        } else {
            continue;
        };
        from = next.end;
        found.push(next);
    }
    found
}

/// The offset after the first `terminator` at or after `from`.
fn end_of(text: &[u8], from: usize, terminator: &str) -> Option<usize> {
    memmem::find(&text[from..], terminator.as_bytes()).map(|at| from + at + terminator.len())
}

fn doctype_end(text: &[u8], mut at: usize) -> Option<usize> {
    let mut in_subset = false;
    loop {
        at += 1;
        match &text[at - 1..] {
            [] => return None,
            [b'>', ..] if !in_subset => return Some(at),
            [bracket @ (b'[' | b']'), ..] => in_subset = *bracket == b'[',
            [quote @ (b'"' | b'\''), rest @ ..] => at += memchr(*quote, rest)? + 1,
            [b'<', b'!', b'-', b'-', ..] => at = end_of(text, at + 3, "-->")?,
            [b'<', b'?', ..] => at = end_of(text, at + 1, "?>")?,
            _ => {}
        }
    }
}

/// The stretches of tags and text around `sections`, in a text of `length` bytes.
pub(super) fn gaps(
    sections: &[Section],
    length: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..=sections.len()).map(move |index| {
        let start = index.checked_sub(1).map_or(0, |before| sections[before].end);
        start..sections.get(index).map_or(length, |section| section.start)
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Start,
    End,
    Empty,
    /// Cut short by another `<` or by the end of the text.
    Unfinished,
}

/// The extent of a tag, whose syntax has not been checked.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    pub(super) shape: Shape,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Tag {
    /// The tag whose `<` is at `start`.
    pub(super) fn at(text: &[u8], start: usize) -> Self {
        let mut at = start + 1;
        let shape = loop {
            match text.get(at) {
                None | Some(b'<') => return Self { shape: Shape::Unfinished, start, end: at },
                Some(b'>') if text[start + 1] == b'/' => break Shape::End,
                Some(b'>') if text[at - 1] == b'/' => break Shape::Empty,
                Some(b'>') => break Shape::Start,
                Some(&quote @ (b'"' | b'\'')) => {
                    let value = &text[at + 1..];
                    let length = memchr2(quote, b'<', value).unwrap_or(value.len());
                    at += 1 + length + usize::from(value.get(length) == Some(&quote));
                }
                Some(_) => at += 1,
            }
        };
        Self { shape, start, end: at + 1 }
    }

    /// The tag that `gap`, a stretch with no section, ends inside.
    pub(super) fn around_end(text: &[u8], gap: Range<usize>) -> Option<Self> {
        let start = gap.start + memchr::memrchr(b'<', &text[gap.clone()])?;
        Some(Self::at(text, start))
            .filter(|tag| tag.end > gap.end || tag.shape == Shape::Unfinished)
    }
}

/// The name in the start tag whose `<` is at `start`.
pub(super) fn tag_name(text: &[u8], start: usize) -> Range<usize> {
    let is_name = |&&byte: &&u8| byte > b' ' && !matches!(byte, b'/' | b'>' | b'<' | b'"' | b'\'');
    start + 1..start + 1 + text[start + 1..].iter().take_while(is_name).count()
}

/// The tags in `gap`, a stretch with no section.
pub(super) fn tags(text: &[u8], gap: Range<usize>) -> impl DoubleEndedIterator<Item = Tag> {
    let text = &text[..gap.end];
    memchr_iter(b'<', &text[gap.start..]).map(move |at| Tag::at(text, gap.start + at))
}
