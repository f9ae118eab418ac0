//! Where one part ends and the next begins.

use std::io::Write;

use super::part::Part;
use super::pieces::Piece;
use crate::dom::tree::Tree;
use crate::error::Result;

/// How [`Parts::split`](super::Parts::split) shares the records out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// This many parts of about the same size, or one for each record if they are fewer.
    Parts(u64),
    /// This many records in each part but the last.
    Records(u64),
    /// At most this many bytes in a part, unless it has only one record.
    Bytes(u64),
}

impl Cut {
    /// Whether every record has to be shown to [`Cutter::expect`] first.
    pub(super) fn needs_totals(self) -> bool {
        matches!(self, Self::Parts(_))
    }
}

#[derive(Clone, Copy, Default)]
struct Load {
    records: u64,
    bytes: u64,
}

pub(super) struct Cutter {
    cut: Cut,
    started: u64,
    /// In the current part.
    held: Load,
    /// Expected, and not in an earlier part.
    left: Load,
}

impl Cutter {
    pub fn new(cut: Cut) -> Self {
        Self { cut, started: 0, held: Load::default(), left: Load::default() }
    }

    /// Counts a record that is to come.
    pub fn expect(&mut self, bytes: u64) {
        self.left = Load { records: self.left.records + 1, bytes: self.left.bytes + bytes };
    }

    /// Takes the next record, and tells whether it is the first of a new part.
    pub fn starts_part(
        &mut self,
        tree: &Tree,
        record: Piece<'_>,
        current: Option<&Part<'_, impl Write>>,
    ) -> Result<bool> {
        let bytes = if self.cut.needs_totals() { record.bytes(tree)? } else { 0 };
        let starts = match (current, self.cut) {
            (None, _) => true,
            (Some(_), Cut::Parts(parts)) => self.has_its_share(parts, bytes),
            (Some(_), Cut::Records(records)) => self.held.records >= records,
            (Some(part), Cut::Bytes(most)) => part.bytes_with(record)? > most,
        };
        if starts {
            let held = std::mem::take(&mut self.held);
            self.left.records = self.left.records.saturating_sub(held.records);
            self.left.bytes = self.left.bytes.saturating_sub(held.bytes);
            self.started += 1;
        }
        self.held = Load { records: self.held.records + 1, bytes: self.held.bytes + bytes };
        Ok(starts)
    }

    /// Whether the current part is nearer its share without a further record of `bytes`, or the
    /// later parts need every record that is left.
    fn has_its_share(&self, parts: u64, bytes: u64) -> bool {
        let later = parts.saturating_sub(self.started);
        later > 0
            && (self.left.records.saturating_sub(self.held.records) <= later
                || self.held.bytes + bytes / 2 > self.left.bytes / (later + 1))
    }
}
