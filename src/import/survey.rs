//! What a page's summary and the value index need to know of its values.

use super::local_paths::{Anchor, LocalPath};
use super::strips::{Role, Strip, Strips};
use super::tokenize::{LocalToken, Structure};
use crate::format::escape::{Syntax, is_space};
use crate::format::paths::Traits;
use crate::format::shape::{Lead, Markup, Span};
use crate::format::value::Bounds;
use crate::index::key::{KEY_BYTES, Keys};
use crate::number;

/// The size of the table that spots repeated values. A miss only costs time.
const RECENT: usize = 1 << 12;

/// An element of more tokens than this is not worth piecing together.
const COMPOUND_TOKENS: usize = 64;

/// Gathers the bounds of each path and the index keys of one page.
pub(super) struct Survey {
    pub keys: Vec<u64>,
    bounds: Vec<Bounds>,
    recent: Box<[u64; RECENT]>,
    unescaped: String,
}

impl Survey {
    pub fn new(structure: &Structure) -> Self {
        let bounds = vec![Bounds::default(); structure.paths.list.len()];
        let keys = Vec::with_capacity(structure.tokens.len());
        Self { keys, bounds, recent: Box::new([0; RECENT]), unescaped: String::new() }
    }

    /// `gathered` is the strip's values end to end.
    pub fn add_strip(
        &mut self,
        structure: &Structure,
        strips: &Strips<'_>,
        strip: &Strip,
        gathered: &[u8],
    ) {
        if !matches!(strip.role, Role::Attribute | Role::Leaf) {
            return;
        }
        let (syntax, keys) = (strip.role.syntax(), keys_of(structure, strip.path));
        let is_plain = syntax.find_special(gathered).is_none();
        let mut unescaped = std::mem::take(&mut self.unescaped);
        for span in strips.spans(strip) {
            let written = &strips.text[span.range()];
            if is_plain {
                self.add(strip.path, keys, written);
            } else {
                unescaped.clear();
                syntax.unescape_into(written, &mut unescaped, KEY_BYTES);
                self.add(strip.path, keys, &unescaped);
            }
        }
        self.unescaped = unescaped;
    }

    /// A `value` longer than [`KEY_BYTES`] may be only the start of the real one.
    #[inline]
    fn add(&mut self, path: u32, keys: Keys, value: &str) {
        let text_key = keys.text(value);
        let seen = text_key ^ u64::from(path);
        if std::mem::replace(&mut self.recent[seen as usize % RECENT], seen) == seen
            && value.len() < KEY_BYTES
        {
            return;
        }
        let numeric = |byte: &u8| is_space(*byte) || number::is_numeric(*byte);
        if value.len() > KEY_BYTES && value.as_bytes()[..KEY_BYTES].iter().all(numeric) {
            self.add_unknown(path, keys);
        } else if let Some(number) = number::parse(value) {
            self.bounds[path as usize].add_number(number);
            self.keys.push(keys.number(number));
        } else {
            self.bounds[path as usize].add_text(value);
            self.keys.push(text_key);
        }
    }

    fn add_unknown(&mut self, path: u32, keys: Keys) {
        if std::mem::replace(&mut self.bounds[path as usize], Bounds::UNKNOWN) != Bounds::UNKNOWN {
            self.keys.push(keys.inexact());
        }
    }

    /// Adds the elements whose value is in no strip, and leaves the findings in the paths.
    pub fn finish(mut self, structure: &mut Structure, strips: &Strips<'_>) -> Vec<u64> {
        let mut is_mixed = vec![false; structure.codes.len()];
        for (code, is_mixed) in structure.codes.iter().zip(&mut is_mixed) {
            match code.markup {
                Markup::Empty => self.add(code.path, keys_of(structure, code.path), ""),
                Markup::Start if structure.paths[code.path].traits.has(Traits::HAS_TEXT) => {
                    *is_mixed = true
                }
                Markup::Start => self.add_unknown(code.path, keys_of(structure, code.path)),
                _ => {}
            }
        }
        if is_mixed.contains(&true) {
            let mut value = String::new();
            for (at, token) in structure
                .tokens
                .iter()
                .enumerate()
                .filter(|(_, token)| is_mixed[token.code as usize])
            {
                let path = structure.codes[token.code as usize].path;
                value.clear();
                match piece_together(structure, strips, &structure.tokens[at + 1..], &mut value) {
                    Some(()) => self.add(path, keys_of(structure, path), &value),
                    None => self.add_unknown(path, keys_of(structure, path)),
                }
            }
        }
        for (path, bounds) in structure.paths.list.iter_mut().zip(self.bounds) {
            path.bounds = bounds;
            if bounds == Bounds::UNKNOWN {
                path.traits.add(Traits::INEXACT);
            }
        }
        self.keys
    }
}

fn keys_of(structure: &Structure, path: u32) -> Keys {
    let LocalPath { name, anchor, .. } = structure.paths[path];
    Keys::new(structure.shapes.str(name), matches!(anchor, Anchor::Attribute { .. }))
}

/// The string value of the element whose content starts with `tokens`, or enough of it for a key,
/// so that `H<sub>2</sub>O` is found as `H2O`.
fn piece_together(
    structure: &Structure,
    strips: &Strips<'_>,
    tokens: &[LocalToken],
    value: &mut String,
) -> Option<()> {
    let mut depth = 1;
    for token in tokens.iter().take(COMPOUND_TOKENS) {
        let shape = structure.shape(&structure.codes[token.code as usize]);
        let hole = |hole: u32| &strips.text[strips.values[(token.values + hole) as usize].range()];
        let lead = if shape.lead == Lead::Hole {
            hole(0)
        } else {
            structure.shapes.str(Span { end: shape.markup_at, ..shape.text })
        };
        Syntax::Text.unescape_into(lead, value, KEY_BYTES);
        match shape.markup {
            Markup::Leaf => {
                Syntax::Text.unescape_into(hole(shape.holes.len() - 1), value, KEY_BYTES)
            }
            Markup::Start => depth += 1,
            Markup::End => depth -= 1,
            _ => {}
        }
        if depth == 0 || value.len() > KEY_BYTES {
            return Some(());
        }
    }
    None
}

/// Fills in each path's count, bytes, traits and sample.
pub(super) fn describe_paths(structure: &mut Structure, strips: &Strips<'_>) {
    let Structure { shapes, codes, paths, .. } = structure;
    for code in codes.iter() {
        let shape = &shapes.list[code.shape as usize];
        paths[code.path].bytes += code.count * (shape.text.len() - shape.holes.len());
        if code.markup.is_element() {
            paths[code.path].count += code.count;
            paths[code.context].traits.add(Traits::HAS_ELEMENTS);
        }
        if code.markup == Markup::Start {
            paths[code.path].traits.add(Traits::COMPOUND);
        }
    }
    for strip in &strips.list {
        let code = &codes[strip.code as usize];
        paths[strip.path].bytes += strip.bytes;
        if strip.role == Role::Attribute {
            let markup = code.count * (paths[strip.path].name.len() + " =\"\"".len() as u32);
            paths[strip.path].count += code.count;
            paths[strip.path].bytes += markup;
            paths[code.path].bytes -= markup;
            paths[code.path].traits.add(Traits::HAS_ATTRIBUTES);
        }
        let path = &mut paths[strip.path];
        if strip.role != Role::Aside
            && path.sample.len() == 0
            && let Some(sample) =
                strips.spans(strip).find(|span| !strips.text[span.range()].bytes().all(is_space))
        {
            path.sample = sample;
            path.traits.add(Traits::HAS_TEXT);
        }
    }
}
