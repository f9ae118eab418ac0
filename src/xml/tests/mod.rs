//! The front end from bytes to pieces, with pages small enough to cut everywhere.

mod cutting;
mod dtds;
mod faults;
mod generated;
mod recovery;

use std::io::{self, Read};
use std::path::Path;

use super::{Chunk, Chunks, Cursor, Notes, Piece, XmlOptions};
use crate::error::Result;
use crate::format::origin::Origin;
use crate::source::Opened;

const PAGE_SIZES: [usize; 4] = [16, 23, 100, 256 << 10];

fn pages_of(page_bytes: usize) -> XmlOptions {
    XmlOptions { page_bytes, ..XmlOptions::default() }
}

fn strict() -> XmlOptions {
    XmlOptions { strict: true, ..XmlOptions::default() }
}

fn chunks(bytes: impl Read + Send + 'static, folder: Option<&Path>, options: XmlOptions) -> Chunks {
    let (name, folder) = ("in.xml".to_owned(), folder.map(Path::to_owned));
    let opened = Opened { name, folder, bytes: Box::new(bytes), utf8: false, live: true };
    Chunks::new([Ok(opened)].into_iter(), options)
}

/// The pieces of an input, and what they add up to.
#[derive(Default)]
struct Outcome {
    pieces: Vec<Piece>,
    text: String,
    source: Vec<u8>,
    notes: Notes,
}

fn gather(chunks: Chunks) -> Result<Outcome> {
    let (mut outcome, mut cursor) = (Outcome::default(), Cursor::default());
    for chunk in chunks {
        for mut piece in Chunk::pieces(chunk?) {
            if let Some(fault) = piece.fault.take() {
                assert_eq!(fault.offset, piece.text.len());
                return Err(cursor.error(&piece, fault));
            }
            let (mut stored, before) = (Vec::new(), outcome.source.len());
            piece.origin.encode(&mut stored);
            Origin::decode(&stored)?.restore(&piece.text, &mut outcome.source)?;
            assert_eq!((outcome.source.len() - before) as u64, piece.source_len);
            assert_eq!(piece.starts_input.is_some(), outcome.pieces.is_empty());
            assert!(!outcome.pieces.last().is_some_and(|last| last.ends_input));
            cursor.advance(&piece);
            outcome.text += &piece.text;
            outcome.notes.merge(&piece.notes);
            outcome.pieces.push(piece);
        }
    }
    assert!(outcome.pieces.last().is_some_and(|last| last.ends_input));
    Ok(outcome)
}

fn read_in(folder: Option<&Path>, bytes: impl AsRef<[u8]>, options: XmlOptions) -> Result<Outcome> {
    let outcome = gather(chunks(io::Cursor::new(bytes.as_ref().to_vec()), folder, options))?;
    assert!(outcome.notes.is_repaired() || outcome.source == bytes.as_ref(), "the source changed");
    Ok(outcome)
}

fn read(bytes: impl AsRef<[u8]>, options: XmlOptions) -> Result<Outcome> {
    read_in(None, bytes, options)
}

/// The normalised text, which must not depend on the page size.
#[track_caller]
fn text(bytes: impl AsRef<[u8]>) -> String {
    let texts = PAGE_SIZES.map(|page| read(&bytes, pages_of(page)).unwrap().text);
    assert!(texts.iter().all(|text| *text == texts[0]), "{texts:?}");
    texts[0].clone()
}

#[track_caller]
fn assert_refused(outcome: Result<Outcome>, words: &str) {
    let message = outcome.map_or_else(|error| error.to_string(), |_| "accepted".into());
    assert!(message.contains(words), "no `{words}` in: {message}");
}

fn encoded(text: &str, label: &str) -> Vec<u8> {
    match label {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into(),
    }
}

fn declared(label: &str, body: &str) -> Vec<u8> {
    encoded(&format!("<?xml version='1.0' encoding='{label}'?>{body}"), label)
}
