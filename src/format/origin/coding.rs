//! Between source bytes and their UTF-8 form, in both directions.

use std::mem;
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

/// Stands in decoded text for one byte that could not be decoded. It is never valid UTF-8.
const INVALID: u8 = 0xFF;

/// Starts the three bytes with which ISO-2022-JP shifts to another character set.
const ESCAPE: u8 = 0x1B;
const TO_ASCII: &[u8] = b"\x1B(B";

/// The encoding of a stretch of source, with whatever its decoded form does not tell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Coding {
    pub(crate) encoding: &'static Encoding,
    /// The ISO-2022-JP shift in force before the stretch, if any.
    pub(super) shift: Vec<u8>,
    /// The source itself. Only legacy multi-byte encodings need it: they do not round-trip.
    pub(crate) bytes: Vec<u8>,
}

impl Default for Coding {
    fn default() -> Self {
        Self::new(UTF_8)
    }
}

pub(crate) fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// Appends the UTF-8 form of `bytes`, with [`INVALID`] for each byte that has none.
///
/// Gives how many bytes of the source, and of `out`, follow the last invalid sequence.
pub(crate) fn decode(
    decoder: &mut Decoder,
    mut bytes: &[u8],
    last: bool,
    out: &mut Vec<u8>,
) -> Option<(usize, usize)> {
    let mut invalid = None;
    loop {
        let start = out.len();
        out.resize(start + bytes.len().min(16 << 10) + 16, 0);
        let (result, read, written) =
            decoder.decode_to_utf8_without_replacement(bytes, &mut out[start..], last);
        out.truncate(start + written);
        bytes = &bytes[read..];
        match result {
            DecoderResult::InputEmpty => {
                return invalid.map(|(after, end)| (after, out.len() - end));
            }
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(count, ahead) => {
                out.extend((0..count).map(|_| INVALID));
                invalid = Some((bytes.len() + usize::from(ahead), out.len()));
            }
        }
    }
}

/// The ISO-2022-JP shift that `bytes` start with.
fn leading_shift(bytes: &[u8]) -> Option<&[u8]> {
    let is_shift =
        matches!(bytes, [ESCAPE, b'(', b'B' | b'I' | b'J', ..] | [ESCAPE, b'$', b'@' | b'B', ..]);
    is_shift.then(|| &bytes[..3])
}

impl Coding {
    pub(crate) fn new(encoding: &'static Encoding) -> Self {
        Self { encoding, shift: Vec::new(), bytes: Vec::new() }
    }

    /// Whether the encoding has every character.
    pub(crate) fn is_unicode(&self) -> bool {
        self.encoding == UTF_8 || is_utf16(self.encoding)
    }

    fn keeps_bytes(&self) -> bool {
        !self.is_unicode() && !self.encoding.is_single_byte()
    }

    pub(super) fn ascii_width(&self) -> usize {
        if is_utf16(self.encoding) { 2 } else { 1 }
    }

    /// The source bytes in the whole stretch, whose decoded form is `decoded`.
    pub(crate) fn source_len(&self, decoded: &[u8]) -> usize {
        if self.keeps_bytes() { self.bytes.len() } else { Ruler::new(self).advance(decoded) }
    }

    /// Splits off the start of the stretch, whose decoded form is `decoded`.
    pub(crate) fn take_front(&mut self, decoded: &[u8]) -> Self {
        match self.bytes.is_empty() {
            true => self.take_all(),
            false => self.take_bytes(Ruler::new(self).advance(decoded).min(self.bytes.len())),
        }
    }

    /// Splits off the whole stretch, even a last shift that decodes to nothing.
    pub(crate) fn take_all(&mut self) -> Self {
        self.take_bytes(self.bytes.len())
    }

    fn take_bytes(&mut self, count: usize) -> Self {
        let shift = self.shift_after(count).to_vec();
        let kept = if self.keeps_bytes() { count } else { 0 };
        let bytes = self.bytes[..kept].to_vec();
        self.bytes.drain(..count);
        Self { encoding: self.encoding, shift: mem::replace(&mut self.shift, shift), bytes }
    }

    fn shift_after(&self, count: usize) -> &[u8] {
        if self.encoding != ISO_2022_JP {
            return &[];
        }
        let mut escapes = memchr::memrchr_iter(ESCAPE, &self.bytes[..count]);
        escapes.find_map(|at| leading_shift(&self.bytes[at..])).unwrap_or(&self.shift)
    }

    /// Makes in the source the replacements, in order, that are being made in `decoded`.
    pub(crate) fn edit(&mut self, decoded: &[u8], edits: &[(Range<usize>, &str)]) {
        if !self.keeps_bytes() {
            return;
        }
        let (mut ruler, mut edited) = (Ruler::new(self), Vec::new());
        let (mut measured, mut copied) = (0, 0);
        for (range, text) in edits {
            let start = ruler.advance(&decoded[measured..range.start]).max(copied);
            edited.extend_from_slice(&self.bytes[copied..start]);
            (measured, copied) = (range.end, ruler.advance(&decoded[range.clone()]));
            // ISO-2022-JP shifts to ASCII for the text and back after it, but never twice in a row.
            let is_ascii = |at| matches!(self.shift_after(at), [] | TO_ASCII);
            if !text.is_empty() && !is_ascii(start) {
                edited.extend_from_slice(TO_ASCII);
            }
            edited.extend_from_slice(&self.encoding.encode(text).0);
            if !text.is_empty()
                && !is_ascii(copied)
                && leading_shift(&self.bytes[copied..]).is_none()
            {
                edited.extend_from_slice(self.shift_after(copied));
            }
        }
        edited.extend_from_slice(&self.bytes[copied..]);
        self.bytes = edited;
    }

    /// Appends the source of the whole stretch, whose decoded form is `decoded`.
    pub(super) fn restore(&self, decoded: &str, out: &mut Vec<u8>) {
        if self.keeps_bytes() {
            out.extend_from_slice(&self.bytes);
        } else if self.encoding == UTF_16LE {
            out.extend(decoded.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            out.extend(decoded.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            out.extend_from_slice(&self.encoding.encode(decoded).0);
        }
    }

    /// Pairs of a decoded offset and its source offset, such that every offset up to the next
    /// pair follows from [`ascii_width`](Self::ascii_width).
    pub(super) fn anchors(&self, decoded: &str) -> Vec<(usize, usize)> {
        let (mut ruler, mut anchors) = (Ruler::new(self), vec![(0, 0)]);
        let (mut at, mut source) = (0, 0);
        while at < decoded.len() {
            // In ISO-2022-JP a shift may hide before any character.
            let ascii = match self.encoding == ISO_2022_JP {
                true => 0,
                false => Encoding::ascii_valid_up_to(&decoded.as_bytes()[at..]),
            };
            let end = decoded.ceil_char_boundary(at + ascii.max(1));
            let expected = source + (end - at) * self.ascii_width();
            (at, source) = (end, ruler.advance(&decoded.as_bytes()[at..end]));
            if source != expected {
                anchors.push((at, source));
            }
        }
        anchors
    }
}

/// Measures decoded text in source bytes, from the start of a stretch onwards.
struct Ruler<'a> {
    coding: &'a Coding,
    /// Follows the text through the kept bytes, where no formula gives its length.
    decoder: Option<Decoder>,
    output: Vec<u8>,
    /// Decoded bytes that the decoder has yet to produce; negative if it has run ahead.
    owed: isize,
    read: usize,
    /// What [`decode`] last gave.
    after_invalid: Option<(usize, usize)>,
}

impl<'a> Ruler<'a> {
    fn new(coding: &'a Coding) -> Self {
        let mut output = Vec::new();
        let decoder = coding.keeps_bytes().then(|| {
            let mut decoder = coding.encoding.new_decoder_without_bom_handling();
            // Two shifts in a row would be an error.
            if leading_shift(&coding.bytes).is_none() {
                decode(&mut decoder, &coding.shift, false, &mut output);
            }
            decoder
        });
        Self { coding, decoder, output, owed: 0, read: 0, after_invalid: None }
    }

    /// Moves past `decoded`, and returns the source offset reached.
    fn advance(&mut self, decoded: &[u8]) -> usize {
        let Some(decoder) = &mut self.decoder else {
            let width = |&byte: &u8| match byte {
                0x80..0xC0 => 0,
                INVALID => 1,
                0xF0.. => 4,
                _ => 2,
            };
            self.read += match self.coding.encoding {
                encoding if encoding == UTF_8 => decoded.len(),
                encoding if is_utf16(encoding) => decoded.iter().map(width).sum(),
                _ => bytecount::num_chars(decoded),
            };
            return self.read;
        };
        self.owed += decoded.len() as isize;
        while self.owed > 0 && self.read < self.coding.bytes.len() {
            // A byte decodes to at most four, so this cannot pass the goal.
            let step = (self.owed.unsigned_abs() / 4).clamp(1, self.coding.bytes.len() - self.read);
            self.output.clear();
            self.after_invalid =
                decode(decoder, &self.coding.bytes[self.read..][..step], false, &mut self.output);
            self.owed -= self.output.len() as isize;
            self.read += step;
        }
        // The decoder sees that a sequence is invalid only from the bytes after it.
        let ahead = self.owed.min(0).unsigned_abs();
        let after_invalid = self.after_invalid.filter(|&(_, decoded)| decoded == ahead);
        self.read.saturating_sub(after_invalid.map_or(ahead, |(source, _)| source))
    }
}
