//! The compressed formats that a library decodes as one stream: gzip, xz, lzma and zstd.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

use super::Bytes;
use super::fault::{blame, corrupt};
use super::relay::PIECE_BYTES;
use super::sniff::Format;

/// The largest window that `zstd --long` can ask for, as a power of two.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

pub(super) fn gzip(bytes: Bytes) -> Bytes {
    Box::new(Blamed(Format::Gzip, GzipMembers(Some(GzDecoder::new(buffered(bytes))))))
}

pub(super) fn xz(bytes: Bytes) -> io::Result<Bytes> {
    let stream = Stream::new_stream_decoder(u64::MAX, CONCATENATED)?;
    Ok(Box::new(Blamed(Format::Xz, XzDecoder::new_stream(buffered(bytes), stream))))
}

pub(super) fn lzma(bytes: Bytes) -> io::Result<Bytes> {
    let stream = Stream::new_lzma_decoder(u64::MAX)?;
    Ok(Box::new(Blamed(Format::Lzma, XzDecoder::new_stream(buffered(bytes), stream))))
}

pub(super) fn zstd(bytes: Bytes) -> io::Result<Bytes> {
    let mut decoder = zstd::Decoder::with_buffer(buffered(bytes))?;
    decoder.window_log_max(ZSTD_WINDOW_LOG)?;
    Ok(Box::new(Blamed(Format::Zstd, decoder)))
}

fn buffered(bytes: Bytes) -> BufReader<Bytes> {
    BufReader::with_capacity(PIECE_BYTES, bytes)
}

/// A decoder whose errors name its format.
struct Blamed<R>(Format, R);

impl<R: Read> Read for Blamed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| blame(self.0, error))
    }
}

/// gzip members one after another. Unlike flate2's own reader of them, it allows zero padding.
struct GzipMembers(Option<GzDecoder<BufReader<Bytes>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            self.0 = match skip_zeros(member.get_mut())? {
                Some(0x1f) => self.0.take().map(|ended| GzDecoder::new(ended.into_inner())),
                Some(_) => return Err(corrupt(Format::Gzip, "other data follows its end")),
                None => None,
            };
        }
        Ok(0)
    }
}

/// Moves to the next byte that is not zero, and tells what it is.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        let available = input.fill_buf()?;
        match available.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(available.first().copied()),
            zeros => input.consume(zeros),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::source::testing::{self, COMPRESSORS, document, read, unpack};
    use crate::source::{Input, SourceOptions, open_all};

    #[test]
    fn every_format_and_any_number_of_streams() {
        let xml = document(1, 200_000);
        for (format, compress) in COMPRESSORS {
            assert!(unpack(compress(&xml)).unwrap() == xml, "{format}");
            assert_eq!(unpack(compress(b"")).unwrap(), b"", "{format}");
            if format != Format::Lzma {
                let streams = [&xml[..7], b"", &xml[7..]].map(compress).concat();
                assert!(unpack(streams).unwrap() == xml, "{format}");
            }
        }
    }

    #[test]
    fn zeros_may_follow_but_nothing_else() {
        for compress in [testing::gzip, testing::bzip2, testing::xz] {
            let padded = [compress(b"<r/>"), vec![0; 3 << 20]].concat();
            assert_eq!(unpack(padded).unwrap(), b"<r/>");
            let followed = [compress(b"<r/>"), b"and then some other data".to_vec()].concat();
            assert_eq!(unpack(followed).unwrap_err().kind(), io::ErrorKind::InvalidData);
        }
    }

    #[test]
    fn zstd_with_a_skippable_frame_and_a_long_window() {
        let skippable = b"\x5a\x2a\x4d\x18\x03\0\0\0abc".to_vec();
        let mut encoder = zstd::Encoder::new(skippable, 1).unwrap();
        encoder.window_log(28).unwrap();
        encoder.write_all(b"<r/>").unwrap();
        encoder.flush().unwrap();
        assert_eq!(unpack(encoder.finish().unwrap()).unwrap(), b"<r/>");
    }

    #[test]
    fn a_cut_gives_what_came_before_it() {
        let xml = document(2, 600_000);
        for (format, compress) in COMPRESSORS {
            let whole = compress(&xml);
            for (length, least) in [(13, 0), (whole.len() / 2, 150_000), (whole.len() - 1, 500_000)]
            {
                let (bytes, end) = read(whole[..length].to_vec(), SourceOptions::default());
                let error = end.unwrap_err();
                assert_eq!(error.kind(), io::ErrorKind::UnexpectedEof, "{format}");
                assert_eq!(error.to_string(), format!("the {format} data is cut short"));
                assert!(bytes.len() >= least && xml.starts_with(&bytes), "{format}");
            }
        }
    }

    #[test]
    fn damage_is_named() {
        for (format, compress) in COMPRESSORS {
            let mut bytes = compress(&document(3, 50_000));
            bytes[5000] ^= 0x10;
            let error = unpack(bytes).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidData, "{format}");
            assert!(error.to_string().starts_with(&format!("the {format} data is corrupt")));
        }
    }

    #[test]
    fn a_failing_source_is_not_called_corrupt() {
        for (format, compress) in COMPRESSORS {
            let start = io::Cursor::new(compress(&document(4, 50_000))).take(1000);
            let input = Input::reader("disk", start.chain(testing::Failing));
            let mut opened = open_all(vec![input], SourceOptions::default());
            let mut bytes = opened.next().unwrap().unwrap().bytes;
            let error = io::copy(&mut bytes, &mut io::sink()).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::TimedOut, "{format}");
        }
    }
}
