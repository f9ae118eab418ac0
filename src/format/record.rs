//! A page as it is stored: its [`Frame`], its [`Head`] as a block, then its other blocks.

use serde::{Deserialize, Serialize};

use super::id::NodeId;
use super::paths::PathId;

/// Where a page stands in the document. Only this part depends on earlier pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    /// Which input the page is from, and the bytes of it that the page covers.
    pub input: u32,
    pub source_start: u64,
    pub source_len: u64,
    /// How many elements are open where the page starts.
    pub depth: u32,
    /// Innermost first: the open elements that this page closes, and one more.
    pub outer: Vec<NodeId>,
    /// The first token's lead is the rest of a text node that began on an earlier page.
    pub continues_text: bool,
    /// For each code, the path of its element.
    pub paths: Vec<PathId>,
}

/// The structure of a page. The code of each token follows it, in [`code_width`] bytes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The texts of the shapes, one after another.
    pub shapes: String,
    pub shape_lengths: Vec<u32>,
    /// A code is a shape in one place in the tree: the shape's number, and how many tokens use it.
    pub codes: Vec<(u32, u32)>,
    /// For each hole of each code, the column that holds its values.
    pub strips: Vec<u32>,
    /// The stored and the plain length of each column.
    pub columns: Vec<(u32, u32)>,
    /// The stored length of the origin, which follows the columns; 0 if the page is its own source.
    pub origin_len: u32,
    /// Letters, digits and characters outside ASCII are never escaped or split by markup.
    pub literal: bool,
}

/// The bytes that each token's code takes, little-endian.
pub(crate) fn code_width(codes: usize) -> usize {
    match codes {
        0..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    }
}
