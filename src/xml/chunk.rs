//! The unit of work that passes from the reader to a worker.

use std::ops::Range;
use std::sync::Arc;

use super::dtd::Dtd;
use super::markup::{Context, Section, sections};
use super::pieces::Pieces;
use super::{Fault, Notes, Piece, XmlOptions};
use crate::format::origin::Coding;

/// A stretch of an input, or nothing while a live input is stalled.
pub(crate) struct Chunk(pub(super) Option<Stretch>);

impl Chunk {
    /// Checks and expands the chunk, one piece at a time. No piece follows one with a fault.
    pub(crate) fn pieces(self) -> impl Iterator<Item = Piece> {
        self.0.into_iter().flat_map(Pieces::new)
    }
}

/// Decoded source that has not been checked, and all that is needed to check it.
pub(super) struct Stretch {
    pub(super) options: Arc<XmlOptions>,
    pub(super) input: Arc<str>,
    pub(super) text: Vec<u8>,
    pub(super) coding: Coding,
    pub(super) context: Context,
    pub(super) sections: Vec<Section>,
    /// The DTD in force at the start, and after each section of a prolog.
    pub(super) dtds: Vec<Arc<Dtd>>,
    pub(super) ends_input: bool,
    /// What the reader found wrong; there may be an earlier fault.
    pub(super) fault: Option<Fault>,
    pub(super) notes: Notes,
}

impl Stretch {
    /// The DTD in force after `prologs` sections of a prolog.
    pub(super) fn dtd(&self, prologs: usize) -> &Arc<Dtd> {
        &self.dtds[prologs.min(self.dtds.len() - 1)]
    }

    /// Changes the source itself, by replacements that are in order.
    pub(super) fn edit(&mut self, edits: &[(Range<usize>, &str)]) {
        if edits.is_empty() {
            return;
        }
        self.coding.edit(&self.text, edits);
        let (mut text, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for (range, replacement) in edits {
            text.extend_from_slice(&self.text[copied..range.start]);
            text.extend_from_slice(replacement.as_bytes());
            copied = range.end;
        }
        text.extend_from_slice(&self.text[copied..]);
        if let Some(fault) = &mut self.fault {
            let before = edits.partition_point(|(range, _)| range.end <= fault.offset);
            for (range, replacement) in &edits[..before] {
                fault.offset = fault.offset + replacement.len() - range.len();
            }
        }
        self.sections = sections(&text, self.context);
        self.text = text;
    }
}
