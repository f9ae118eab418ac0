//! Choosing where a chunk ends.

use std::ops::Range;

use memchr::{memchr, memrchr, memrchr_iter};

use super::markup::{self, Kind, Section, Shape, Tag, before_bom, gaps, leading_space};
use crate::format::escape::{CDATA_OPEN, is_space};

/// Bytes left after a cut in text, so that what they begin can be seen.
const MARGIN: usize = 8;

/// The next length of text to look at, after `length` offered no cut.
pub(super) fn widen(length: usize, page: usize) -> usize {
    if length < 2 * page { (length + page / 4).min(2 * page) } else { 2 * length }
}

/// The best cut in `view`, after which the input goes on; `None` asks for a wider view.
pub(super) fn choose(view: &[u8], sections: &[Section], page: usize) -> Option<usize> {
    let head = leading_space(view);
    let last_start = |floor: usize| {
        let gaps = gaps(sections, view.len()).rev().take_while(|gap| gap.end > floor);
        gaps.filter_map(|gap| before_last_start_tag(view, gap)).next().filter(|&at| at > floor)
    };
    if view.len() < 2 * page {
        return last_start(head.max(page / 2));
    }
    let is_stretched = view.len() > 2 * page;
    if !is_stretched {
        let cut = last_start(head).or_else(|| last_markup(view, sections).filter(|&at| at > head));
        if cut.is_some() {
            return cut;
        }
    }
    // What is left is at most one piece of markup, and then text.
    let text = match sections.first().filter(|section| section.start <= head) {
        Some(section) if section.closed => section.end,
        Some(section) if section.kind == Kind::Cdata => {
            return within_characters(view, section.start + CDATA_OPEN.len());
        }
        Some(_) => return None,
        None if view.get(before_markup(view, head)) == Some(&b'<') => {
            let tag = Tag::at(view, before_markup(view, head));
            (tag.shape != Shape::Unfinished || tag.end < view.len()).then_some(tag.end)?
        }
        None => 0,
    };
    let markup_end = (text > 0).then_some(text);
    if is_stretched && markup_end.is_some() {
        return markup_end;
    }
    match memchr(b'<', &view[text..]) {
        Some(distance) => Some(before_bom(&view[..text + distance]).max(text)),
        None => within_text(view, text).or(markup_end),
    }
}

/// Where markup would start that is at `head` or follows a byte order mark there.
fn before_markup(view: &[u8], head: usize) -> usize {
    let has = |bom: &&str| view[head..].starts_with(bom.as_bytes());
    head + [markup::BOM, markup::MISREAD_BOM].into_iter().find(has).map_or(0, str::len)
}

/// The cut before the last start tag in `gap`, a stretch with no section, and its indentation.
pub(super) fn before_last_start_tag(text: &[u8], gap: Range<usize>) -> Option<usize> {
    let is_start = |&at: &usize| !matches!(text.get(at + 1), None | Some(b'/' | b'!' | b'?'));
    let tag = memrchr_iter(b'<', &text[gap.clone()]).map(|at| gap.start + at).find(is_start)?;
    let indent = text[gap.start..tag].iter().rev().take_while(|&&byte| is_space(byte)).count();
    Some(if text[..tag - indent].ends_with(b">") { tag - indent } else { tag })
}

fn last_markup(view: &[u8], sections: &[Section]) -> Option<usize> {
    let from = sections.last().map_or(0, |section| section.end);
    let tag = memrchr(b'<', &view[from..]).map(|at| before_bom(&view[..from + at]).max(from));
    tag.or(sections.last().map(|section| section.start))
}

/// A late cut in the text that runs from `start` to the end of `view`, outside any reference.
fn within_text(view: &[u8], start: usize) -> Option<usize> {
    let cut = within_characters(view, start)?;
    let in_reference =
        |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"#-._:".contains(byte);
    let before = start + view[start..cut].iter().rposition(|byte| !in_reference(byte)).unwrap_or(0);
    if view[before] != b'&' {
        return Some(cut);
    }
    let after = view[cut..].iter().position(|byte| !in_reference(byte));
    let after = after.map(|distance| cut + distance + usize::from(view[cut + distance] == b';'));
    after.or((before > start && !b"\r]".contains(&view[before - 1])).then_some(before))
}

/// A late cut after `start` that parts no bytes whose meaning depends on each other.
fn within_characters(view: &[u8], start: usize) -> Option<usize> {
    let is_safe = |&at: &usize| match (view[at - 1], &view[at..]) {
        (b'\r', [b'\n' | b'&', ..]) | (b']', [b'>' | b'&', ..] | [b']', b'>', ..]) => false,
        // Some Big5 characters decode to a letter and an accent.
        (_, [0x80..0xC0 | 0xCC | 0xFF, ..]) => false,
        _ => true,
    };
    let cuts = (start + 1..=view.len().saturating_sub(MARGIN)).rev();
    // Only invalid bytes leave no safe cut among so many.
    cuts.clone().find(is_safe).or(cuts.clone().nth(2 * MARGIN))
}

/// The end of the last element to end in `view`: all that is of use while an input is stalled.
pub(super) fn after_last_element(view: &[u8], sections: &[Section]) -> Option<usize> {
    let mut tags = gaps(sections, view.len()).rev().flat_map(|gap| markup::tags(view, gap).rev());
    tags.find(|tag| matches!(tag.shape, Shape::End | Shape::Empty)).map(|tag| tag.end)
}
