//! The repairs that `--recover` makes to the source itself.

use std::collections::VecDeque;
use std::ops::Range;

use encoding_rs::UTF_8;

use super::Note;
use super::chunk::Stretch;
use super::markup::{Context, Shape, gaps, tag_name, tags};
use super::scanner::{Reference, Scanner};
use crate::format::escape::CDATA_CLOSE;

/// How much may wait for an element to end. Past it, an unfinished element's start is kept.
const HELD_BYTES: usize = 4 << 20;

/// Follows the nesting of one input, and holds back what a truncation would make it drop.
#[derive(Default)]
pub(super) struct Mender {
    /// The names of the open elements, end to end, and where each starts.
    names: Vec<u8>,
    open: Vec<usize>,
    in_tag: bool,
    has_root: bool,
    /// The offset and depth at which an element last ended in the chunk being followed.
    completed: Option<(usize, usize)>,
    /// Chunks, each with the depth at its end.
    held: VecDeque<(Stretch, usize)>,
    held_bytes: usize,
    /// The offset in the first held chunk, and the depth, up to which all is kept.
    kept: (usize, usize),
}

impl Mender {
    /// Follows the tags in `gap` of the next chunk, whose text starts `text`.
    pub(super) fn follow(&mut self, text: &[u8], gap: Range<usize>) {
        for tag in tags(text, gap) {
            self.in_tag = tag.shape == Shape::Unfinished;
            match tag.shape {
                Shape::Unfinished => continue,
                Shape::Start => {
                    self.open.push(self.names.len());
                    self.names.extend_from_slice(&text[tag_name(text, tag.start)]);
                }
                Shape::End => self.names.truncate(self.open.pop().unwrap_or(0)),
                Shape::Empty => {}
            }
            // The first root is kept even if empty, so that there is a document.
            if tag.shape != Shape::Start || !self.has_root {
                self.completed = Some((tag.end, self.open.len()));
            }
            self.has_root = true;
        }
    }

    pub(super) fn is_unfinished(&self) -> bool {
        self.in_tag || !self.open.is_empty()
    }

    /// Takes the chunk that has been followed, and moves to `ready` what is sure to be kept.
    pub(super) fn push(&mut self, stretch: Stretch, is_cut: bool, ready: &mut VecDeque<Stretch>) {
        let is_last = stretch.ends_input || stretch.fault.is_some();
        let is_unfinished =
            self.is_unfinished() || stretch.sections.last().is_some_and(|last| !last.closed);
        let is_truncated = stretch.fault.is_none() && (is_cut || is_last && is_unfinished);
        if let Some(completed) = self.completed.take() {
            self.release(ready, |_| true);
            self.kept = completed;
        }
        self.held_bytes += stretch.text.len();
        self.held.push_back((stretch, self.open.len()));
        if is_truncated {
            self.close(is_unfinished);
        }
        self.release(ready, |mender| {
            let is_all_kept = mender.kept.0 == mender.held_bytes;
            is_last || is_truncated || is_all_kept || mender.held_bytes > HELD_BYTES
        });
    }

    fn release(&mut self, ready: &mut VecDeque<Stretch>, is_due: impl Fn(&Self) -> bool) {
        while is_due(self)
            && let Some((stretch, depth)) = self.held.pop_front()
        {
            self.held_bytes = self.held_bytes.saturating_sub(stretch.text.len());
            self.kept = (0, depth);
            ready.push_back(stretch);
        }
        if self.held.is_empty() {
            self.held_bytes = 0;
        }
    }

    /// Ends a truncated document: drops what is held of it, if unfinished, and closes the rest.
    fn close(&mut self, is_unfinished: bool) {
        let ends_input = self.held.back().is_some_and(|(last, _)| last.ends_input);
        let source_len = |stretch: &Stretch| stretch.coding.source_len(&stretch.text);
        let held_len: usize = self.held.iter().map(|(stretch, _)| source_len(stretch)).sum();
        if is_unfinished {
            self.held.truncate(1);
        }
        let Some((stretch, depth)) = self.held.back_mut() else { return };
        stretch.notes.add(Note::Truncation, 1);
        if !is_unfinished {
            return;
        }
        let (length, open) = self.kept;
        stretch.edit(&[(length..stretch.text.len(), "")]);
        stretch.notes.add(Note::DroppedByte, held_len.saturating_sub(source_len(stretch)) as u64);
        stretch.notes.add(Note::ClosedElement, open as u64);
        let in_cdata = length == 0 && stretch.context == Context::Cdata;
        let mut ending = String::from(if in_cdata { CDATA_CLOSE } else { "" });
        while let Some(start) = self.open.pop() {
            if self.open.len() < open {
                ending += &format!("</{}>", String::from_utf8_lossy(&self.names[start..]));
            }
            self.names.truncate(start);
        }
        stretch.edit(&[(length..length, &ending)]);
        (stretch.ends_input, *depth, self.in_tag) = (ends_input, 0, false);
    }
}

/// Replaces invalid bytes, and escapes each `&` that starts no known reference.
pub(super) fn repair(stretch: &mut Stretch) {
    if simdutf8::basic::from_utf8(&stretch.text).is_err() {
        replace_invalid_bytes(stretch);
    }
    let Ok(text) = simdutf8::basic::from_utf8(&stretch.text) else { return };
    let (mut edits, mut prologs) = (Vec::new(), 0);
    for (index, gap) in gaps(&stretch.sections, text.len()).enumerate() {
        for at in memchr::memchr_iter(b'&', text[gap.clone()].as_bytes()).map(|at| gap.start + at) {
            let note = match Scanner::new(text, at).reference() {
                Err(_) => Note::BareAmpersand,
                Ok(Reference::Entity(name)) if stretch.dtd(prologs).entity(name).is_none() => {
                    Note::UnknownEntity
                }
                Ok(_) => continue,
            };
            stretch.notes.add(note, 1);
            edits.push((at + 1..at + 1, "amp;"));
        }
        prologs += usize::from(stretch.sections.get(index).is_some_and(|s| s.kind.is_prolog()));
    }
    stretch.edit(&edits);
}

fn replace_invalid_bytes(stretch: &mut Stretch) {
    let replacement = if stretch.coding.is_unicode() { "\u{FFFD}" } else { "?" };
    let (mut edits, mut at) = (Vec::<(Range<usize>, &str)>::new(), 0);
    for part in stretch.text.utf8_chunks() {
        let start = at + part.valid().len();
        at = start + part.invalid().len();
        stretch.notes.add(Note::InvalidByte, part.invalid().len() as u64);
        match edits.last_mut() {
            _ if start == at => {}
            // Only in UTF-8 do the bytes show where one bad character ends.
            Some((run, _)) if run.end == start && stretch.coding.encoding != UTF_8 => run.end = at,
            _ => edits.push((start..at, replacement)),
        }
    }
    stretch.edit(&edits);
}
