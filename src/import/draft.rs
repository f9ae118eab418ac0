//! A worker's share of a page: everything that does not depend on the pages before it.

use super::pack::{Blocks, PagePacker};
use super::strips::Strips;
use super::survey::{Survey, describe_paths};
use super::tokenize::{Structure, tokenize};
use crate::error::Result;
use crate::format::codec::{Effort, Packer};
use crate::xml::{Fault, Piece};

/// A buffer that one huge tag has stretched past this is not kept.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub(crate) struct Draft {
    pub(super) piece: Piece,
    pub(super) structure: Structure,
    /// The first thing wrong that the tokenizer saw. The draft is of the tokens before it.
    pub(super) fault: Option<Fault>,
    pub blocks: Blocks,
    /// For the value index.
    pub keys: Vec<u64>,
}

pub(crate) struct Drafter {
    packer: PagePacker,
    /// Whether to find bounds and index keys, which only a store has a use for.
    surveys: bool,
}

impl Drafter {
    pub fn new(effort: Effort, surveys: bool) -> Self {
        Self { packer: PagePacker { packer: Packer::new(effort), plain: Vec::new() }, surveys }
    }

    pub fn draft(&mut self, piece: Piece) -> Result<Draft> {
        let (mut structure, values, fault) = tokenize(&piece.text, piece.has_controls);
        let strips = Strips::new(&piece.text, &values, &mut structure);
        describe_paths(&mut structure, &strips);
        let mut survey = self.surveys.then(|| Survey::new(&structure));
        let blocks = self.packer.pack(&piece, &structure, &strips, |strip, gathered| {
            if let Some(survey) = &mut survey {
                survey.add_strip(&structure, &strips, strip, gathered);
            }
        })?;
        let keys = survey.map(|survey| survey.finish(&mut structure, &strips)).unwrap_or_default();
        structure.paths.freeze();
        self.packer.plain.clear();
        self.packer.plain.shrink_to(KEPT_BUFFER_BYTES);
        Ok(Draft { piece, structure, fault, blocks, keys })
    }
}
