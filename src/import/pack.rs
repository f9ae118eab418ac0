//! From tokens and strips to a page's blocks.

use foldhash::HashMap;

use super::lexical::{GROUP, group_at};
use super::strips::{Role, Strip, Strips};
use super::tokenize::Structure;
use crate::error::Result;
use crate::format::codec::{self, Packer};
use crate::format::column::NUL;
use crate::format::paths::Traits;
use crate::format::record::{Head, code_width};
use crate::xml::Piece;

/// Smaller columns share one, since each costs a zstd frame and its tables.
const OWN_COLUMN_BYTES: usize = 1024;

/// A page without its frame.
#[derive(Default)]
pub(crate) struct Blocks {
    pub head: Vec<u8>,
    /// The columns, then the origin.
    pub rest: Vec<u8>,
}

/// Keeps its compressor and buffer from page to page.
pub(super) struct PagePacker {
    pub packer: Packer,
    pub plain: Vec<u8>,
}

impl PagePacker {
    /// `inspect` sees each strip with its values laid end to end, while they are in the CPU's cache.
    pub fn pack(
        &mut self,
        piece: &Piece,
        structure: &Structure,
        strips: &Strips<'_>,
        mut inspect: impl FnMut(&Strip, &[u8]),
    ) -> Result<Blocks> {
        let mut blocks = Blocks::default();
        let mut head = Head {
            shapes: structure.shapes.text.clone(),
            shape_lengths: structure.shapes.list.iter().map(|shape| shape.text.len()).collect(),
            codes: structure.codes.iter().map(|code| (code.shape, code.count)).collect(),
            strips: vec![0; strips.list.len()],
            literal: piece.literal,
            ..Head::default()
        };
        for (members, column) in columns(structure, strips).iter().zip(0..) {
            self.plain.clear();
            for &member in members {
                let (strip, start) = (&strips.list[member as usize], self.plain.len());
                head.strips[member as usize] = column;
                gather(strips, strip, &mut self.plain);
                inspect(strip, &self.plain[start..]);
            }
            head.columns
                .push((self.packer.pack(&self.plain, &mut blocks.rest)?, self.plain.len() as u32));
        }
        if !piece.origin.is_identity() {
            self.plain.clear();
            piece.origin.encode(&mut self.plain);
            head.origin_len = self.packer.pack(&self.plain, &mut blocks.rest)?;
        }
        self.plain.clear();
        codec::encode(&head, &mut self.plain)?;
        let codes = structure.tokens.iter().map(|token| token.code);
        match code_width(structure.codes.len()) {
            1 => self.plain.extend(codes.map(|code| code as u8)),
            2 => self.plain.extend(codes.flat_map(|code| (code as u16).to_le_bytes())),
            _ => self.plain.extend(codes.flat_map(u32::to_le_bytes)),
        }
        self.packer.pack(&self.plain, &mut blocks.head)?;
        Ok(blocks)
    }
}

/// Appends a strip's values, each with its terminator.
fn gather(strips: &Strips<'_>, strip: &Strip, out: &mut Vec<u8>) {
    let text = strips.text.as_bytes();
    out.reserve(strip.bytes as usize + strips.spans(strip).len() + GROUP);
    for span in strips.spans(strip) {
        if span.len() as usize <= GROUP {
            // A copy of fixed size is two instructions, where one of any size is a call.
            let end = out.len() + span.len() as usize;
            out.extend_from_slice(&group_at(text, span.start as usize));
            out.truncate(end);
        } else {
            out.extend_from_slice(&text[span.range()]);
        }
        out.push(NUL);
    }
}

/// The strips of each column: those with one name and one parent's name, or all running text,
/// which reads alike and is read together. Small columns come first, where reading the head has
/// fetched them already.
fn columns(structure: &Structure, strips: &Strips<'_>) -> Vec<Vec<u32>> {
    let mut numbers = HashMap::default();
    let mut sizes = Vec::new();
    let mut kind_of = |strip: &Strip| {
        let (paths, parent) = (&structure.paths, structure.paths.parent(strip.path));
        let is_running_text = match strip.role {
            Role::Lead | Role::Aside => true,
            Role::Leaf => parent.is_some_and(|parent| parent.traits.has(Traits::HAS_TEXT)),
            Role::Attribute => false,
        };
        let names = (strip.role, parent.map(|parent| parent.name_key), paths[strip.path].name_key);
        let kind = *numbers.entry((!is_running_text).then_some(names)).or_insert(sizes.len());
        sizes.resize(sizes.len().max(kind + 1), 0);
        sizes[kind] += strip.bytes as usize + strips.spans(strip).len();
        kind
    };
    let kinds: Vec<usize> = strips.list.iter().map(&mut kind_of).collect();
    let place = |&strip: &u32| {
        let kind = kinds[strip as usize];
        if sizes[kind] < OWN_COLUMN_BYTES { (0, 0) } else { (sizes[kind], kind) }
    };
    let mut order: Vec<u32> = (0..kinds.len() as u32).collect();
    order.sort_by_key(place);
    order.chunk_by(|a, b| place(a) == place(b)).map(<[u32]>::to_vec).collect()
}
