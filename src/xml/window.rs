//! The part of an input that has been read and decoded but not yet cut off.

use std::io::{self, ErrorKind};
use std::mem;

use encoding_rs::{Decoder, Encoding, UTF_8};

use super::feed::{Feed, Supply};
use crate::format::origin::{Coding, decode};

/// The least to read for a decoder, whose output may be shorter than its input.
const DECODER_READ_BYTES: usize = 4096;

pub(super) struct Window {
    feed: Feed,
    /// UTF-8, except where the input is invalid.
    text: Vec<u8>,
    /// While there is a decoder, this holds the source of `text`.
    coding: Coding,
    decoder: Option<Decoder>,
    ended: bool,
    /// Why the input ended, if its container is cut short or corrupt.
    pub(super) breakage: Option<io::Error>,
}

impl Window {
    pub(super) fn new(feed: Feed) -> Self {
        let (text, coding) = Default::default();
        Self { feed, text, coding, decoder: None, ended: false, breakage: None }
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn encoding(&self) -> &'static Encoding {
        self.coding.encoding
    }

    /// Reads until the text is longer than `length`.
    pub(super) fn fill(&mut self, length: usize) -> io::Result<Supply> {
        let mut stalled = false;
        while self.text.len() <= length {
            if self.ended || stalled {
                return Ok(if stalled { Supply::Stalled } else { Supply::Ended });
            }
            let (missing, decoded) = (length + 1 - self.text.len(), self.coding.bytes.len());
            let read = match self.decoder {
                None => self.feed.read(missing, &mut self.text),
                Some(_) => self.feed.read(missing.max(DECODER_READ_BYTES), &mut self.coding.bytes),
            };
            match read {
                Ok(Supply::Enough) => {}
                Ok(Supply::Stalled) => stalled = true,
                Ok(Supply::Ended) => self.ended = true,
                Err(e) if matches!(e.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidData) => {
                    (self.ended, self.breakage) = (true, Some(e));
                }
                Err(error) => return Err(error),
            }
            self.decode_from(decoded);
        }
        Ok(Supply::Enough)
    }

    /// Decodes the window afresh, and all that follows, as `encoding`.
    pub(super) fn switch_to(&mut self, encoding: &'static Encoding) {
        let text = mem::take(&mut self.text);
        let old = mem::replace(&mut self.coding, Coding::new(encoding));
        let source = if self.decoder.is_some() { old.bytes } else { text };
        self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
        match self.decoder {
            None => self.text = source,
            Some(_) => self.coding.bytes = source,
        }
        self.decode_from(0);
    }

    fn decode_from(&mut self, start: usize) {
        if let Some(decoder) = &mut self.decoder {
            decode(decoder, &self.coding.bytes[start..], self.ended, &mut self.text);
        }
    }

    /// Cuts off the first `length` bytes of text, copying the shorter side.
    pub(super) fn take(&mut self, length: usize) -> (Vec<u8>, Coding) {
        let front = if length < self.text.len() / 2 {
            let front = self.text[..length].to_vec();
            self.text.drain(..length);
            front
        } else {
            let rest = self.text.split_off(length);
            mem::replace(&mut self.text, rest)
        };
        let coding = match self.ended && self.text.is_empty() {
            true => self.coding.take_all(),
            false => self.coding.take_front(&front),
        };
        (front, coding)
    }
}
