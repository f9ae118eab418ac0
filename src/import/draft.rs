//! A worker's share of a page: everything that does not depend on the pages before it.

use super::pack::{Blocks, PagePacker};
use super::strips::Strips;
use super::survey::Survey;
use super::tokenize::{Structure, tokenize};
use crate::error::Result;
use crate::format::codec::{Effort, Packer};
use crate::xml::{Fault, Piece};

/// A buffer that one huge tag has stretched past this is not kept.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub(crate) struct Draft {
    pub(super) piece: Piece,
    pub(super) structure: Structure,
    /// The first thing wrong that the tokenizer saw. A draft with one has no blocks.
    pub(super) fault: Option<Fault>,
    pub blocks: Blocks,
    /// For the value index.
    pub keys: Vec<u64>,
}

pub(crate) struct Drafter(PagePacker);

impl Drafter {
    pub fn new(effort: Effort) -> Self {
        Self(PagePacker { packer: Packer::new(effort), plain: Vec::new() })
    }

    pub fn draft(&mut self, piece: Piece) -> Result<Draft> {
        let (mut structure, values, fault) = tokenize(&piece.text, piece.has_controls);
        let (mut blocks, mut keys) = Default::default();
        if fault.is_none() {
            let strips = Strips::new(&piece.text, &values, &mut structure);
            let mut survey = Survey::new(&structure);
            let inspect =
                |strip: &_, gathered: &[u8]| survey.add_strip(&structure, &strips, strip, gathered);
            blocks = self.0.pack(&piece, &structure, &strips, inspect)?;
            keys = survey.finish(&mut structure, &strips);
        }
        structure.paths.freeze();
        self.0.plain.clear();
        self.0.plain.shrink_to(KEPT_BUFFER_BYTES);
        Ok(Draft { piece, structure, fault, blocks, keys })
    }
}
