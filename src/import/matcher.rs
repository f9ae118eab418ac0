//! Recognising markup that the page has seen before, by comparing bytes.
//!
//! Nearly every tag of a dump repeats an earlier one but for its values. Bytes equal to markup
//! that xmlparser has accepted need no second parse.

use super::lexical::{GROUP, LeadText, find_stop, group_at, has_characters, text_end};
use crate::format::column::matches;
use crate::format::shape::{Lead, Markup, Shape, Shapes, Span};

const BUCKET_BITS: u32 = 10;

/// How many shapes are tried before xmlparser is asked.
const WAYS: usize = 8;

const VACANT: u32 = u32::MAX;

/// The markup between two holes.
struct Literal {
    /// Its first [`GROUP`] bytes, and ones over them.
    start: u128,
    mask: u128,
    text: Span,
    /// What ends the value after it: a quote, or `<` for an element's text.
    stop: u8,
}

#[derive(Clone, Copy)]
struct Pattern {
    context: u32,
    lead_is_value: bool,
    markup: Markup,
    literals: Span,
}

pub(super) struct Matcher {
    /// The codes seen under each hash, the latest first.
    buckets: Vec<[u32; WAYS]>,
    /// One for each code.
    patterns: Vec<Pattern>,
    /// For each shape, its literals.
    shapes: Vec<Span>,
    literals: Vec<Literal>,
}

impl Matcher {
    pub fn new() -> Self {
        let buckets = vec![[VACANT; WAYS]; 1 << BUCKET_BITS];
        Self { buckets, patterns: Vec::new(), shapes: Vec::new(), literals: Vec::new() }
    }

    /// Hashes what tells most tokens apart at a glance: the context, the lead and the name.
    #[inline]
    pub fn bucket(text: &str, context: u32, lead: LeadText) -> usize {
        let tag = group_at(text.as_bytes(), lead.end);
        let name_len = matches(&tag, [b' ', b'>']).trailing_zeros();
        let name = u128::from_le_bytes(tag)
            & u128::MAX.checked_shl(8 * name_len).map_or(u128::MAX, |rest| !rest);
        let lead = if lead.is_value { u32::MAX } else { (lead.end - lead.start) as u32 };
        let place = u64::from(context) << 32 | u64::from(lead);
        const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
        let hash =
            (name as u64 ^ ((name >> 64) as u64 ^ place).wrapping_mul(MIX)).wrapping_mul(MIX);
        (hash >> (u64::BITS - BUCKET_BITS)) as usize
    }

    pub fn add_shape(&mut self, shapes: &Shapes, shape: &Shape) {
        let first = self.literals.len();
        let skipped = usize::from(shape.lead == Lead::Hole);
        let mut start = shape.text.start + skipped as u32;
        for end in
            shapes.holes_of(shape)[skipped..].iter().map(|hole| hole.at).chain([shape.text.end])
        {
            let (text, bytes) = (Span { start, end }, shapes.str(Span { start, end }).as_bytes());
            let mask = u128::MAX.checked_shl(8 * text.len()).map_or(u128::MAX, |rest| !rest);
            let stop =
                bytes.last().copied().filter(|last| matches!(last, b'"' | b'\'')).unwrap_or(b'<');
            self.literals.push(Literal {
                start: u128::from_le_bytes(group_at(bytes, 0)),
                mask,
                text,
                stop,
            });
            start = end + 1;
        }
        self.shapes.push(Span::new(first, self.literals.len()));
    }

    pub fn add_code(&mut self, context: u32, number: u32, shape: &Shape) {
        let literals = self.shapes[number as usize];
        self.patterns.push(Pattern {
            context,
            lead_is_value: shape.lead == Lead::Hole,
            markup: shape.markup,
            literals,
        });
    }

    /// Offers `code` first from now on. Comments and instructions have rules that only xmlparser checks.
    pub fn remember(&mut self, bucket: usize, code: u32) {
        let markup = self.patterns[code as usize].markup;
        if markup.is_element() || markup == Markup::End {
            self.buckets[bucket].rotate_right(1);
            self.buckets[bucket][0] = code;
        }
    }

    /// The code of the token at `lead` and where it ends, with its values appended.
    #[inline]
    pub fn recognise(
        &mut self,
        text: &str,
        shapes: &Shapes,
        (bucket, context, lead): (usize, u32, LeadText),
        values: &mut Vec<Span>,
    ) -> Option<(u32, usize)> {
        let known = values.len();
        for way in 0..WAYS {
            let code = self.buckets[bucket][way];
            let pattern = self.patterns.get(code as usize)?;
            if pattern.context != context || pattern.lead_is_value != lead.is_value {
                continue;
            }
            if let Some(end) = self.compare(text, shapes, pattern, lead, values) {
                // Moving up one place keeps the commonest first even when shapes alternate.
                self.buckets[bucket].swap(way.saturating_sub(1), way);
                return Some((code, end));
            }
            values.truncate(known);
        }
        None
    }

    #[inline]
    fn compare(
        &self,
        text: &str,
        shapes: &Shapes,
        pattern: &Pattern,
        lead: LeadText,
        values: &mut Vec<Span>,
    ) -> Option<usize> {
        let bytes = text.as_bytes();
        let pass = |literal: &Literal, at: usize| {
            let same = u128::from_le_bytes(group_at(bytes, at)) & literal.mask == literal.start
                && (literal.text.len() as usize <= GROUP
                    || bytes[at..].starts_with(&shapes.text.as_bytes()[literal.text.range()]));
            same.then_some(at + literal.text.len() as usize)
        };
        let mut at = lead.start;
        if lead.is_value {
            values.push(Span::new(lead.start, lead.end));
            at = lead.end;
        }
        let (last, others) = self.literals[pattern.literals.range()].split_last()?;
        for literal in others {
            let start = pass(literal, at)?;
            at = match literal.stop {
                b'<' => {
                    Some(text_end(text, start)).filter(|&end| has_characters(text, start, end))?
                }
                quote => find_stop(bytes, start, quote),
            };
            values.push(Span::new(start, at));
        }
        let end = pass(last, at)?;
        let is_leaf =
            pattern.markup == Markup::Start && bytes[text_end(text, end)..].starts_with(b"</");
        (!is_leaf).then_some(end)
    }
}
