//! How a page's text differs from the bytes that it came from.
//!
//! Undoing the patches turns the text into the *decoded source*, which is UTF-8; the [`Coding`]
//! turns that into the source bytes. Stored, with numbers as LEB128 and a string as its length and
//! its bytes:
//!
//! ```text
//! origin = (nothing, for the identity) | string(patch*) coding?
//! patch  = text bytes since the last patch, text bytes in this one, string(decoded source)
//! coding = string(encoding's name) string(ISO-2022-JP shift) string(kept source bytes)
//! ```

mod coding;

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

pub(crate) use self::coding::{Coding, decode, is_utf16};
use super::escape::{CDATA_CLOSE, CDATA_OPEN};
use crate::error::{Error, Result};

/// The way back from a page's text to its source. The default is the identity.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    patches: Vec<u8>,
    coding: Coding,
}

/// Records, in order, the stretches of a text that stand for something else in the source.
#[derive(Default)]
pub(crate) struct Patches {
    bytes: Vec<u8>,
    end: usize,
}

impl Patches {
    pub(crate) fn push(&mut self, text: Range<usize>, source: &str) {
        put_number(&mut self.bytes, text.start - self.end);
        put_number(&mut self.bytes, text.len());
        put_string(&mut self.bytes, source.as_bytes());
        self.end = text.end;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }
}

impl Origin {
    pub(crate) fn new(patches: Patches, coding: Coding) -> Self {
        Self { patches: patches.bytes, coding }
    }

    /// Whether the text is the source, byte for byte.
    pub(crate) fn is_identity(&self) -> bool {
        self.patches.is_empty() && self.coding.encoding == UTF_8
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        if !self.is_identity() {
            put_string(out, &self.patches);
        }
        if self.coding.encoding != UTF_8 {
            put_string(out, self.coding.encoding.name().as_bytes());
            put_string(out, &self.coding.shift);
            put_string(out, &self.coding.bytes);
        }
    }

    /// Reads all of `bytes`, which [`encode`](Self::encode) wrote.
    pub(crate) fn decode(mut bytes: &[u8]) -> Result<Self> {
        let mut origin = Self::default();
        if !bytes.is_empty() {
            origin.patches = take_string(&mut bytes)?.to_vec();
        }
        if !bytes.is_empty() {
            let name = take_string(&mut bytes)?;
            origin.coding = Coding {
                encoding: Encoding::for_label_no_replacement(name).ok_or_else(damaged)?,
                shift: take_string(&mut bytes)?.to_vec(),
                bytes: take_string(&mut bytes)?.to_vec(),
            };
        }
        bytes.is_empty().then_some(origin).ok_or_else(damaged)
    }

    /// Appends the source bytes of `text`.
    pub(crate) fn restore(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        self.coding.restore(&self.decoded_source(text)?, out);
        Ok(())
    }

    /// The source of `text`, as UTF-8.
    pub(crate) fn decoded_source<'a>(&self, text: &'a str) -> Result<Cow<'a, str>> {
        if self.patches.is_empty() {
            return Ok(text.into());
        }
        let (mut decoded, mut copied) = (String::with_capacity(text.len()), 0);
        self.each_patch(text, |range, source| {
            decoded.push_str(&text[copied..range.start]);
            decoded.push_str(source);
            copied = range.end;
        })?;
        decoded.push_str(&text[copied..]);
        Ok(decoded.into())
    }

    /// The map from offsets in `text` to offsets in its source.
    pub(crate) fn offsets(&self, text: &str) -> Result<Offsets> {
        let mut patches = vec![(0..0, 0..0)];
        let (mut text_end, mut decoded_end) = (0, 0);
        self.each_patch(text, |range, source| {
            let start = decoded_end + (range.start - text_end);
            (text_end, decoded_end) = (range.end, start + source.len());
            patches.push((range, start..decoded_end));
        })?;
        let anchors = match self.coding.encoding == UTF_8 {
            true => vec![(0, 0)],
            false => self.coding.anchors(&self.decoded_source(text)?),
        };
        Ok(Offsets { patches, anchors, ascii_width: self.coding.ascii_width() })
    }

    /// Whether the text opens a CDATA section that began on an earlier page, and whether it closes
    /// one that goes on. No other patch of those lengths at those places has no source.
    pub(crate) fn cuts_cdata(&self) -> Result<(bool, bool)> {
        self.patches().try_fold((false, false), |(opens, _), patch| {
            let (range, source) = patch?;
            let opens = opens || (source.is_empty() && range == (0..CDATA_OPEN.len()));
            Ok((opens, source.is_empty() && range.len() == CDATA_CLOSE.len()))
        })
    }

    /// Each patch's range in the text, and its decoded source.
    fn patches(&self) -> impl Iterator<Item = Result<(Range<usize>, &str)>> {
        let (mut bytes, mut end) = (&self.patches[..], 0_usize);
        let mut take = move || {
            if bytes.is_empty() {
                return Ok(None);
            }
            let start = end.saturating_add(take_number(&mut bytes)?);
            end = start.saturating_add(take_number(&mut bytes)?);
            let source = str::from_utf8(take_string(&mut bytes)?).map_err(|_| damaged())?;
            Ok(Some((start..end, source)))
        };
        std::iter::from_fn(move || take().transpose())
    }

    /// Visits each patch's range, which is sure to slice `text`, and its decoded source.
    fn each_patch(&self, text: &str, mut visit: impl FnMut(Range<usize>, &str)) -> Result<()> {
        self.patches().try_for_each(|patch| {
            let (range, source) = patch?;
            text.get(range.clone()).map(|_| visit(range, source)).ok_or_else(damaged)
        })
    }
}

/// Source offsets, counted from the page's first byte, for offsets in its text.
pub(crate) struct Offsets {
    /// Each patch in the text and in the decoded source, after an empty one at the start.
    patches: Vec<(Range<usize>, Range<usize>)>,
    /// See [`Coding::anchors`].
    anchors: Vec<(usize, usize)>,
    ascii_width: usize,
}

impl Offsets {
    /// Where a node that starts at `at` starts in the source.
    pub(crate) fn start(&self, at: usize) -> u64 {
        self.in_source(self.decoded_start(at))
    }

    /// Where a node that ends at `at` ends in the source.
    pub(crate) fn end(&self, at: usize) -> u64 {
        let after = self.patches.partition_point(|(text, _)| text.start < at);
        let (text, decoded) = &self.patches[after.saturating_sub(1)];
        self.in_source(decoded.end + at.saturating_sub(text.end))
    }

    /// Where a node that starts at `at` starts in the decoded source.
    pub(crate) fn decoded_start(&self, at: usize) -> usize {
        let after = self.patches.partition_point(|(text, _)| text.start <= at);
        let (text, decoded) = &self.patches[after - 1];
        at.checked_sub(text.end).map_or(decoded.start, |past| decoded.end + past)
    }

    fn in_source(&self, at: usize) -> u64 {
        let after = self.anchors.partition_point(|&(decoded, _)| decoded <= at);
        let (decoded, source) = self.anchors[after - 1];
        (source + (at - decoded) * self.ascii_width) as u64
    }
}

fn damaged() -> Error {
    Error::damaged("a page's record of its source is malformed")
}

fn put_number(out: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn put_string(out: &mut Vec<u8>, string: &[u8]) {
    put_number(out, string.len());
    out.extend_from_slice(string);
}

fn take_number(bytes: &mut &[u8]) -> Result<usize> {
    let mut number = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *bytes.split_off_first().ok_or_else(damaged)?;
        number |= usize::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(damaged())
}

fn take_string<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = take_number(bytes)?;
    bytes.split_off(..length).ok_or_else(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "<é a='1'><b/>ü</é>";

    fn sample(encoding: &'static Encoding) -> Origin {
        let mut patches = Patches::default();
        patches.push(0..0, "<?xml?>");
        patches.push(3..9, "");
        patches.push(10..16, "&e;");
        Origin::new(patches, Coding::new(encoding))
    }

    #[test]
    fn spans_follow_the_patches_and_the_encoding() {
        for (encoding, width) in [(encoding_rs::WINDOWS_1252, 1), (encoding_rs::UTF_16BE, 2)] {
            let origin = sample(encoding);
            let mut source = Vec::new();
            origin.restore(TEXT, &mut source).unwrap();
            assert_eq!(encoding.decode(&source).0, "<?xml?><é>&e;</é>");
            let offsets = origin.offsets(TEXT).unwrap();
            let span = |start, end| (offsets.start(start) / width, offsets.end(end) / width);
            assert_eq!(span(0, TEXT.len()), (7, 17), "the element");
            assert_eq!(span(4, 9), (9, 9), "the defaulted attribute");
            assert_eq!([span(10, 14), span(14, 16)], [(10, 13); 2], "the entity's nodes");
            assert_eq!(offsets.end(0), 0, "what ends before the declaration");
        }
    }

    #[test]
    fn damaged_bytes_never_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        for encoding in [UTF_8, encoding_rs::UTF_16LE, encoding_rs::ISO_2022_JP] {
            let mut sound = Vec::new();
            sample(encoding).encode(&mut sound);
            assert_eq!(Origin::decode(&sound).unwrap(), sample(encoding));
            for _ in 0..2000 {
                let mut bytes = sound.clone();
                bytes[rng.usize(..sound.len())] = rng.u8(..);
                let Ok(origin) = Origin::decode(&bytes) else { continue };
                let offsets = origin.offsets(TEXT).map(|map| (map.start(4), map.end(16)));
                assert_eq!(origin.restore(TEXT, &mut Vec::new()).is_ok(), offsets.is_ok());
            }
        }
    }
}
