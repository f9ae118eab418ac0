//! Undoing the Burrows-Wheeler transform.
//!
//! The text is a chain of links through a table larger than the processor's cache, so following it
//! from its start waits for memory at every byte. Instead it is entered at many rows, and the
//! stretches between them are followed side by side and put in order afterwards.

use std::ops::Range;

/// The chain is entered at every row that is a multiple of this.
const SPACING: usize = 512;

/// Stretches followed at once.
const LANES: usize = 16;

#[derive(Default)]
pub struct Unsorter {
    /// For each sorted rotation: the row of the next rotation, and in the low byte its first byte.
    links: Vec<u32>,
    /// By the row where each starts.
    stretches: Vec<Stretch>,
}

#[derive(Clone, Default)]
struct Stretch {
    /// Where its bytes were put; empty if it was not followed.
    bytes: Range<usize>,
    next_row: usize,
}

impl Unsorter {
    /// The rotation at row `origin`. `counts` tells how often each byte is in `column`, which is
    /// overwritten.
    pub fn unsort(&mut self, column: &mut [u8], counts: &[u32; 256], origin: usize) -> Vec<u8> {
        self.link(column, counts);
        self.follow_stretches(column);
        let mut text = Vec::with_capacity(column.len());
        let mut row = origin;
        while text.len() < column.len() {
            let stretch = &self.stretches[row / SPACING];
            if row.is_multiple_of(SPACING) && !stretch.bytes.is_empty() {
                let bytes = &column[stretch.bytes.clone()];
                text.extend_from_slice(&bytes[..bytes.len().min(column.len() - text.len())]);
                row = stretch.next_row;
            } else {
                text.push(self.links[row] as u8);
                row = self.links[row] as usize >> 8;
            }
        }
        text
    }

    fn link(&mut self, column: &[u8], counts: &[u32; 256]) {
        let mut total = 0;
        let mut next_rows = counts.map(|count| {
            total += count;
            total - count
        });
        self.links.reserve_exact(column.len().saturating_sub(self.links.len()));
        self.links.resize(column.len(), 0);
        let links = &mut self.links[..];
        for (row, &byte) in (0..).zip(column) {
            let next_row = &mut next_rows[usize::from(byte)];
            links[*next_row as usize] = row << 8 | u32::from(byte);
            *next_row += 1;
        }
    }

    /// Follows stretches into `scratch`, a part of it for each lane, until a lane finds none left.
    fn follow_stretches(&mut self, scratch: &mut [u8]) {
        let (links, stretches) = (&self.links[..], &mut self.stretches);
        stretches.clear();
        stretches.resize(links.len().div_ceil(SPACING), Stretch::default());
        if stretches.len() < LANES {
            return;
        }
        let room = links.len() / LANES;
        let mut following: [usize; LANES] = std::array::from_fn(|lane| lane);
        let mut rows = following.map(|stretch| stretch * SPACING);
        let mut starts = following.map(|lane| lane * room);
        let mut unclaimed = LANES..stretches.len();
        for step in 0..room {
            for (lane, row) in rows.iter_mut().enumerate() {
                let (link, at) = (links[*row], lane * room + step);
                scratch[at] = link as u8;
                *row = link as usize >> 8;
                if row.is_multiple_of(SPACING) {
                    stretches[following[lane]] =
                        Stretch { bytes: starts[lane]..at + 1, next_row: *row };
                    let Some(next) = unclaimed.next() else { return };
                    (following[lane], starts[lane], *row) = (next, at + 1, next * SPACING);
                }
            }
        }
    }
}
