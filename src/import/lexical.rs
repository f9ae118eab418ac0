//! Finding where text ends, sixteen bytes at a time.

use memchr::{memchr, memchr2};

use crate::format::column::matches;
use crate::format::escape::{CDATA_OPEN, split_cdata, trim_void};

pub(super) const GROUP: usize = 16;

/// The bytes from `at`, padded with NUL, which XML cannot hold.
#[inline]
pub(super) fn group_at(bytes: &[u8], at: usize) -> [u8; GROUP] {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; GROUP] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }
    let rest = bytes.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

/// The first `<` or `other` from `at`, or the end. Most values end within a group or two.
#[inline]
pub(super) fn find_stop(bytes: &[u8], at: usize, other: u8) -> usize {
    for at in [at, at + GROUP] {
        let stops = matches(&group_at(bytes, at), [b'<', other]);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize;
        }
    }
    let rest = bytes.get(at + 2 * GROUP..).unwrap_or_default();
    let found = if other == b'<' { memchr(b'<', rest) } else { memchr2(b'<', other, rest) };
    found.map_or(bytes.len(), |found| at + 2 * GROUP + found)
}

/// Where the text and CDATA sections from `at` end. An unfinished section is left as markup.
#[inline]
pub(super) fn text_end(text: &str, mut at: usize) -> usize {
    loop {
        at = find_stop(text.as_bytes(), at, b'<');
        if !text.as_bytes()[at..].starts_with(CDATA_OPEN.as_bytes()) {
            return at;
        }
        let Some((_, rest)) = split_cdata(&text[at..]) else { return at };
        at = text.len() - rest.len();
    }
}

/// Whether the text from `start` to `end` stands for at least one character.
#[inline]
pub(super) fn has_characters(text: &str, start: usize, end: usize) -> bool {
    end > start && (text.as_bytes()[start] != b'<' || !trim_void(&text[start..end]).is_empty())
}

/// The text before a piece of markup.
#[derive(Clone, Copy)]
pub(super) struct LeadText {
    pub start: usize,
    pub end: usize,
    /// It is more than whitespace, so it goes in a column and not in the shape.
    pub is_value: bool,
}

#[inline]
pub(super) fn lead_at(text: &str, start: usize) -> LeadText {
    let (bytes, mut at) = (text.as_bytes(), start);
    loop {
        let blanks =
            matches(&group_at(bytes, at), [b' ', b'\n', b'\t', b'\r']).trailing_ones() as usize;
        at += blanks;
        if blanks < GROUP {
            break;
        }
    }
    if matches!(bytes[at..], [b'<', next, ..] if next != b'!') {
        return LeadText { start, end: at, is_value: false };
    }
    let end = text_end(text, at);
    LeadText { start, end, is_value: end > at && has_characters(text, start, end) }
}
