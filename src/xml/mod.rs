//! From the bytes of XML inputs to pieces of text that need no DTD and no decoding.
//!
//! [`Chunks`] reads, decodes and cuts, one input after another, and reads each prolog.
//! [`Chunk::pieces`] does the rest on any thread: it checks characters and references, expands
//! entities and applies attribute declarations. Tags, comments, instructions, nesting and
//! namespaces are left for a tokenizer to check.

mod chunk;
mod chunks;
mod cursor;
mod cut;
mod declaration;
mod dtd;
mod expand;
mod fault;
mod feed;
mod input;
mod markup;
mod notes;
mod pieces;
mod prolog;
mod recover;
mod rewrite;
mod scanner;
mod survey;
#[cfg(test)]
mod tests;
mod window;

use std::path::PathBuf;

use encoding_rs::Encoding;

pub(crate) use self::chunk::Chunk;
pub(crate) use self::chunks::Chunks;
pub(crate) use self::cursor::Cursor;
pub(crate) use self::fault::Fault;
pub(crate) use self::notes::{Note, Notes};
use crate::format::escape::is_space;
use crate::format::origin::Origin;

/// How to read XML.
#[derive(Clone, Debug)]
pub(crate) struct XmlOptions {
    pub(crate) strict: bool,
    pub(crate) recover: bool,
    /// Overrides what an input declares, but not its byte order mark.
    pub(crate) encoding: Option<&'static Encoding>,
    /// Stands for every document's external DTD, whether or not it names one.
    pub(crate) dtd: Option<PathBuf>,
    /// The size to aim at for a piece.
    pub(crate) page_bytes: usize,
    /// Hand over what has arrived when a live input stalls, so that cuts depend on timing.
    pub(crate) eager: bool,
}

impl Default for XmlOptions {
    fn default() -> Self {
        Self {
            strict: false,
            recover: false,
            encoding: None,
            dtd: None,
            page_bytes: 256 << 10,
            eager: false,
        }
    }
}

/// A stretch of one input, cut where a tokenizer can start afresh.
pub(crate) struct Piece {
    /// The source without its prolog, with entities expanded and attribute declarations applied.
    /// Every `&` in text or a value starts a sound predefined or character reference.
    pub(crate) text: String,
    pub(crate) origin: Origin,
    /// The source bytes covered. An input's pieces tile it exactly.
    pub(crate) source_len: u64,
    pub(crate) starts_input: Option<InputStart>,
    pub(crate) ends_input: bool,
    /// Ascending offsets in `text` where the depth of nesting has to be checked.
    pub(crate) marks: Vec<(u32, Mark)>,
    /// The first thing wrong. `text` stops at it, or before the markup that holds it.
    pub(crate) fault: Option<Fault>,
    pub(crate) notes: Notes,
    /// The element and attribute names that a DOCTYPE in this piece declares as IDs.
    pub(crate) id_attributes: Vec<(String, String)>,
    /// Whether `text` may hold raw control characters.
    pub(crate) has_controls: bool,
    /// `text` has no CDATA section, and character references only to ASCII other than letters
    /// and digits.
    pub(crate) literal: bool,
    extent: cursor::Extent,
}

impl Piece {
    /// A piece of text that has been through here before.
    pub(crate) fn normalised(text: String, source_len: u64) -> Self {
        Self {
            has_controls: text
                .bytes()
                .fold(false, |found, byte| found | (byte < b' ' && !is_space(byte))),
            text,
            origin: Origin::default(),
            source_len,
            starts_input: None,
            ends_input: false,
            marks: Vec::new(),
            fault: None,
            notes: Notes::default(),
            id_attributes: Vec::new(),
            literal: false,
            extent: cursor::Extent::default(),
        }
    }
}

/// What is known of an input at its first piece.
#[derive(Clone, Debug)]
pub(crate) struct InputStart {
    pub(crate) name: String,
    pub(crate) encoding: &'static Encoding,
}

/// Something that stood in the source and is allowed only at some depths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// An XML declaration: no element may be open.
    Declaration,
    /// A DOCTYPE: no element may be open.
    Doctype,
    /// A reference to an entity that does not start with text: an element must be open.
    Reference,
}
