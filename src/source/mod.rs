//! Inputs to uncompressed bytes.

mod input;

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use encoding_rs::Encoding;

use crate::error::Result;
pub use input::Input;
pub(crate) use input::total_bytes;

/// How inputs are opened.
#[derive(Clone, Default)]
pub(crate) struct SourceOptions {
    /// The member to read from an archive.
    pub member: Option<String>,
    /// Whether inputs are HTML, to be turned into XML.
    pub html: bool,
    /// The encoding of HTML that has no byte order mark.
    pub encoding: Option<&'static Encoding>,
    pub threads: usize,
    /// Bytes that decompression may hold in buffers, its windows aside.
    pub memory: usize,
    /// Bytes of the inputs, as they are stored, that have been read so far.
    pub consumed: Arc<AtomicU64>,
}

/// An input, ready to be read.
pub(crate) struct Opened {
    pub name: String,
    /// Where a DTD may be looked for.
    pub folder: Option<PathBuf>,
    pub bytes: Box<dyn Read + Send>,
    /// Whether the bytes are UTF-8, whatever encoding the user named.
    pub utf8: bool,
    /// Whether a read may stall, as on a pipe.
    pub live: bool,
}

/// Opens the inputs one after another.
pub(crate) fn open_all(
    inputs: Vec<Input>,
    _options: SourceOptions,
) -> impl Iterator<Item = Result<Opened>> + Send + 'static {
    inputs.into_iter().map(|input| {
        let folder = input.path().and_then(|path| path.parent()).map(PathBuf::from);
        let live = input.path().is_none();
        let mut reader: Box<dyn Read + Send> = match input.origin {
            input::Origin::File(path) => Box::new(std::fs::File::open(path)?),
            input::Origin::Reader(reader) => reader,
        };
        let mut head = Vec::new();
        io::copy(&mut reader.by_ref().take(2), &mut head)?;
        let gzip = head == [0x1f, 0x8b];
        let mut bytes: Box<dyn Read + Send> = Box::new(Cursor::new(head).chain(reader));
        if gzip {
            bytes = Box::new(flate2::read::MultiGzDecoder::new(bytes));
        }
        Ok(Opened { name: input.name, folder, bytes, utf8: false, live })
    })
}
