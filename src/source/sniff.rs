//! Telling a container by its first bytes.

use std::fmt::{self, Display};

use super::Bytes;
use super::relay::Lookahead;

/// What a run of bytes turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Plain,
    Gzip,
    Bzip2,
    Xz,
    Lzma,
    Zstd,
    Zip,
    SevenZ,
    Tar,
    Store,
}

const TAR_MAGIC_AT: usize = 257;
const TAR_MAGIC: &[u8] = b"ustar";
/// No format needs more bytes than this to show itself.
const HEAD_BYTES: usize = TAR_MAGIC_AT + TAR_MAGIC.len();

/// Reads until the format is known, and gives the bytes back whole.
pub(super) fn sniff(bytes: Bytes) -> (Format, Bytes) {
    let (mut reader, mut head) = (Lookahead::new(bytes), Vec::new());
    while Format::of(&head).is_none() && reader.take_into(&mut head, HEAD_BYTES) {}
    (Format::of(&head).unwrap_or(Format::Plain), reader.resume(head))
}

impl Format {
    /// `None` while more bytes could change the answer.
    fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            // Markup, blank space, a byte order mark, or the high byte of UTF-16.
            [b'<' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xfe | 0xff | 0, ..] => Self::Plain,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Self::Zip,
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Self::SevenZ,
            _ if crate::format::has_magic(head) => Self::Store,
            _ if is_lzma(head) => Self::Lzma,
            _ if head.get(TAR_MAGIC_AT..HEAD_BYTES)? == TAR_MAGIC => Self::Tar,
            _ => Self::Plain,
        })
    }
}

/// lzma has no magic number, but its header is like no text: a byte of properties, a window size
/// that is a round number, and a length that is unknown or below 2^40.
fn is_lzma(head: &[u8]) -> bool {
    let Some([..225, 0, window @ .., _, _, _, _, _, a, b, c]) = head.first_chunk::<13>() else {
        return false;
    };
    *window != [0; 3] && window[0] % 4 == 0 && matches!([a, b, c], [0, 0, 0] | [0xff, 0xff, 0xff])
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "plain",
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
            Self::Lzma => "lzma",
            Self::Zstd => "zstd",
            Self::Zip => "zip",
            Self::SevenZ => "7z",
            Self::Tar => "tar",
            Self::Store => "store",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::testing::{COMPRESSORS, tar_header};

    #[test]
    fn xml_is_known_by_one_byte() {
        for first in [b'<', b'\n', 0xef, 0xff, 0xfe, 0] {
            assert_eq!(Format::of(&[first]), Some(Format::Plain));
        }
    }

    #[test]
    fn no_prefix_gives_a_wrong_answer() {
        let compressed = COMPRESSORS.map(|(format, compress)| (format, compress(b"<r/>")));
        let tars = ["a.xml", "]", "a0", "PK"].map(|name| (Format::Tar, tar_header(name)));
        let text = (Format::Plain, b"Plain words. ".repeat(30));
        for (format, bytes) in compressed.into_iter().chain(tars).chain([text]) {
            assert_eq!(Format::of(&bytes), Some(format));
            for length in 0..bytes.len() {
                assert!(Format::of(&bytes[..length]).is_none_or(|found| found == format));
            }
        }
    }
}
