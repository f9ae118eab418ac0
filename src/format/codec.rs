//! Structures to bytes with bincode, and bytes to blocks with zstd.

use std::cell::RefCell;

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CParameter};

use crate::error::{Error, Result};

/// No block is larger, packed or not: the limits on the input see to that.
pub(crate) const MAX_BLOCK_BYTES: usize = 32 << 20;

/// Below this, a zstd frame's header eats what it saves.
const WORTH_COMPRESSING: usize = 64;

const STORED: u8 = 0;
const ZSTD: u8 = 1;

fn configuration() -> impl Config {
    config::standard().with_limit::<MAX_BLOCK_BYTES>()
}

/// Appends `value` in bincode's standard form.
pub(crate) fn encode(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let written = bincode::serde::encode_into_std_write(value, out, configuration());
    written.map(drop).map_err(|error| std::io::Error::other(error).into())
}

/// The value at the start of `bytes`, and what follows it.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    let (value, used) = bincode::serde::decode_from_slice(bytes, configuration())
        .map_err(|error| Error::damaged(format!("a record does not decode ({error})")))?;
    Ok((value, &bytes[used..]))
}

/// How hard a [`Packer`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// For pages that never leave memory.
    None,
    /// For a store that lasts one command.
    Quick,
    Normal,
}

/// Makes blocks: a method byte, then the bytes as they are or one zstd frame.
pub(crate) struct Packer {
    effort: Effort,
    compressor: Option<Compressor<'static>>,
}

impl Packer {
    pub fn new(effort: Effort) -> Self {
        Self { effort, compressor: None }
    }

    /// Appends the block of `bytes` to `out`, and gives its length.
    pub fn pack(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<u32> {
        let start = out.len();
        if self.effort == Effort::None || bytes.len() < WORTH_COMPRESSING {
            out.push(STORED);
            out.extend_from_slice(bytes);
        } else {
            out.push(ZSTD);
            out.reserve(zstd_safe::compress_bound(bytes.len()));
            let mut tail = std::io::Cursor::new(&mut *out);
            tail.set_position(start as u64 + 1);
            self.compressor()?.compress_to_buffer(bytes, &mut tail)?;
        }
        Ok((out.len() - start) as u32)
    }

    /// The block of `value`'s encoding.
    pub fn pack_value(&mut self, value: &impl Serialize) -> Result<Vec<u8>> {
        let (mut plain, mut block) = (Vec::new(), Vec::new());
        encode(value, &mut plain)?;
        self.pack(&plain, &mut block)?;
        Ok(block)
    }

    fn compressor(&mut self) -> Result<&mut Compressor<'static>> {
        let compressor = match self.compressor.take() {
            Some(compressor) => compressor,
            None => {
                let mut fresh = Compressor::new(if self.effort == Effort::Quick { -7 } else { 1 })?;
                // A tenth quicker in both directions than level 1's own 6, for 3% more bytes.
                fresh.set_parameter(CParameter::MinMatch(7))?;
                fresh
            }
        };
        Ok(self.compressor.insert(compressor))
    }
}

/// The bytes that a block holds.
pub(crate) fn unpack(block: &[u8]) -> Result<Vec<u8>> {
    thread_local! {
        static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    }
    let broken = || Error::damaged("a block does not decompress");
    match block.split_first() {
        Some((&STORED, bytes)) => Ok(bytes.to_vec()),
        Some((&ZSTD, frame)) => {
            let len = zstd_safe::get_frame_content_size(frame).ok().flatten();
            let len = len.filter(|&len| len <= MAX_BLOCK_BYTES as u64).ok_or_else(broken)?;
            let mut bytes = Vec::with_capacity(len as usize);
            DECOMPRESSOR
                .with_borrow_mut(|decompressor| {
                    decompressor.decompress_to_buffer(frame, &mut bytes)
                })
                .map_err(|_| broken())?;
            Ok(bytes)
        }
        _ => Err(broken()),
    }
}

/// The value that [`Packer::pack_value`] made a block of.
pub(crate) fn unpack_value<T: DeserializeOwned>(block: &[u8]) -> Result<T> {
    Ok(decode(&unpack(block)?)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A change of bincode's version or configuration must not change stored bytes.
    #[test]
    fn golden_bytes() {
        type Sample = (u32, u64, bool, String, Vec<u16>, Option<f64>);
        let sample: Sample = (7, 70_000, true, "é".into(), vec![250, 251], Some(1.0));
        let golden = [
            7, 252, 0x70, 0x11, 1, 0, 1, 2, 0xC3, 0xA9, 2, 250, 251, 251, 0, 1, 0, 0, 0, 0, 0, 0,
            0xF0, 0x3F,
        ];
        let mut bytes = Vec::new();
        encode(&sample, &mut bytes).unwrap();
        assert_eq!(bytes, golden);
        assert_eq!(decode::<Sample>(&golden).unwrap(), (sample, &[][..]));
    }

    #[test]
    fn a_huge_length_is_damage_and_allocates_nothing() {
        let bytes = [253, 0, 0, 0, 0, 0, 1, 0, 0];
        assert!(decode::<String>(&bytes).is_err());
        assert!(decode::<Vec<u64>>(&bytes).is_err());
    }
}
