//! Inputs for this module's tests.

use std::io::{self, Cursor, Read, Write};

use super::sniff::Format;
use super::{Bytes, Input, SourceOptions, open_all};

type Compress = fn(&[u8]) -> Vec<u8>;

pub const COMPRESSORS: [(Format, Compress); 5] = [
    (Format::Gzip, gzip),
    (Format::Bzip2, bzip2),
    (Format::Xz, xz),
    (Format::Lzma, lzma),
    (Format::Zstd, zstd),
];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    encoded(flate2::read::GzEncoder::new(bytes, flate2::Compression::default()))
}

/// In blocks of 100 kB.
pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    encoded(bzip2::read::BzEncoder::new(bytes, bzip2::Compression::fast()))
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    encoded(liblzma::read::XzEncoder::new(bytes, 0))
}

fn lzma(bytes: &[u8]) -> Vec<u8> {
    let options = liblzma::stream::LzmaOptions::new_preset(0).unwrap();
    let stream = liblzma::stream::Stream::new_lzma_encoder(&options).unwrap();
    encoded(liblzma::read::XzEncoder::new_stream(bytes, stream))
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::stream::read::Encoder::new(bytes, 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoded(encoder)
}

pub fn encoded(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn tar_header(name: &str) -> Vec<u8> {
    let mut header = vec![0; 512];
    header[..name.len()].copy_from_slice(name.as_bytes());
    header[257..262].copy_from_slice(b"ustar");
    header
}

/// Indented XML of at least `size` bytes.
pub fn document(seed: u64, size: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut xml = b"<r>\n".to_vec();
    while xml.len() < size {
        let indent = random.usize(..9);
        writeln!(xml, "{:indent$}<p id='{}'>{}</p>", "", random.u32(..), random.char(..)).unwrap();
    }
    xml.extend(b"</r>");
    xml
}

/// A reader that times out.
pub struct Failing;

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::TimedOut.into())
    }
}

/// All that a reader gives, and how it ends.
pub fn drain(mut reader: Bytes) -> (Vec<u8>, io::Result<usize>) {
    let mut bytes = Vec::new();
    let end = reader.read_to_end(&mut bytes);
    (bytes, end)
}

/// Drains `content` as a pipe called "test".
pub fn read(content: Vec<u8>, options: SourceOptions) -> (Vec<u8>, io::Result<usize>) {
    match open_all(vec![Input::reader("test", Cursor::new(content))], options).next().unwrap() {
        Ok(opened) => drain(opened.bytes),
        Err(error) => (Vec::new(), Err(error.into())),
    }
}

pub fn unpack(content: Vec<u8>) -> io::Result<Vec<u8>> {
    let (bytes, end) = read(content, SourceOptions::default());
    end.map(|_| bytes)
}
