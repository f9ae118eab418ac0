//! From an offset in a piece to a place in its input.

use std::sync::Arc;

use super::markup::BOM;
use super::{Fault, Piece};
use crate::error::{Error, Location, Result};

/// How far a piece's source moves a [`Cursor`].
#[derive(Default)]
pub(super) struct Extent {
    input: Arc<str>,
    starts_input: bool,
    newlines: u64,
    /// Characters after the last newline.
    columns: u64,
    /// Some of the source after the piece's fault, for the excerpt.
    pub(super) following: String,
}

impl Extent {
    pub(super) fn new(input: Arc<str>, starts_input: bool, source: &str) -> Self {
        let source = source.trim_start_matches(BOM).as_bytes();
        let last_line = memchr::memrchr(b'\n', source).map_or(0, |at| at + 1);
        Self {
            input,
            starts_input,
            newlines: bytecount::count(&source[..last_line], b'\n') as u64,
            columns: bytecount::num_chars(&source[last_line..]) as u64,
            following: String::new(),
        }
    }
}

/// The place in the current input that the pieces so far have reached, counted from 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    line: u64,
    column: u64,
    offset: u64,
}

impl Cursor {
    /// Moves past `piece`.
    pub(crate) fn advance(&mut self, piece: &Piece) {
        let (start, extent) = (self.start_of(piece), &piece.extent);
        *self = Self {
            line: start.line + extent.newlines,
            column: extent.columns + if extent.newlines == 0 { start.column } else { 0 },
            offset: start.offset + piece.source_len,
        };
    }

    /// The error for a fault in `piece`, which the cursor has not yet moved past.
    pub(crate) fn error(&self, piece: &Piece, fault: Fault) -> Error {
        let error = match self.locate(piece, fault.offset) {
            Ok(location) => Error::new(fault.kind, fault.cause).at(location),
            Err(_) => Error::new(fault.kind, fault.cause).about(&piece.extent.input),
        };
        match fault.remedy {
            Some(remedy) => error.with_remedy(remedy),
            None => error,
        }
    }

    fn locate(&self, piece: &Piece, at: usize) -> Result<Location> {
        let offsets = piece.origin.offsets(&piece.text)?;
        let source = piece.origin.decoded_source(&piece.text)? + piece.extent.following.as_str();
        let shown = source.trim_start_matches(BOM);
        let shown_at = offsets.decoded_start(at).saturating_sub(source.len() - shown.len());
        let within = Location::within(shown, shown_at..shown_at);
        let start = self.start_of(piece);
        Ok(Location {
            file: Some(piece.extent.input.to_string()),
            line: start.line + within.line,
            column: within.column + if within.line == 1 { start.column } else { 0 },
            offset: start.offset + offsets.start(at),
            excerpt: within.excerpt,
        })
    }

    fn start_of(&self, piece: &Piece) -> Self {
        if piece.extent.starts_input { Self::default() } else { *self }
    }
}
