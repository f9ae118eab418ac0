//! What the bytes of a store mean. Nothing here does I/O; DESIGN.md gives the layouts.

pub(crate) mod branch;
pub(crate) mod catalog;
pub(crate) mod codec;
pub(crate) mod column;
pub(crate) mod escape;
pub(crate) mod id;
pub(crate) mod node;
pub(crate) mod origin;
pub(crate) mod page;
pub(crate) mod paths;
pub(crate) mod record;
pub(crate) mod render;
pub(crate) mod shape;
pub(crate) mod utf8;
pub(crate) mod value;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

const MAGIC: [u8; 8] = *b"\x89pdom\r\n\x1a";
const VERSION: u32 = 1;

/// The magic number and format version, which every engine keeps where it is read first.
pub(crate) fn signature() -> [u8; 12] {
    let mut signature = [0; 12];
    signature[..8].copy_from_slice(&MAGIC);
    signature[8..].copy_from_slice(&VERSION.to_le_bytes());
    signature
}

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Refuses `bytes` unless they start with this version's signature.
pub(crate) fn check_signature(bytes: &[u8]) -> Result<()> {
    let rest = bytes.strip_prefix(&MAGIC);
    let rest = rest.ok_or_else(|| Error::new(ErrorKind::NotAStore, "not a pdom store"))?;
    match rest.first_chunk().copied().map(u32::from_le_bytes) {
        Some(VERSION) => Ok(()),
        Some(0) | None => Err(Error::damaged("it has no format version")),
        Some(newer) => {
            let message =
                format!("the store has a newer format ({newer}) than this pdom reads ({VERSION})");
            Err(Error::new(ErrorKind::Version, message).with_remedy("upgrade pdom"))
        }
    }
}

/// A stretch of the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub offset: u64,
    pub len: u32,
}

impl Extent {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.len.into())
    }
}

/// Where a page finds the columns that it has not decoded yet.
pub(crate) trait Log: Send + Sync {
    /// Exactly the bytes of `extent`, checked.
    fn read(&self, extent: Extent) -> Result<Vec<u8>>;
}

impl Log for Vec<u8> {
    fn read(&self, extent: Extent) -> Result<Vec<u8>> {
        let bytes = self.get(extent.offset as usize..extent.end() as usize);
        bytes.map(<[u8]>::to_vec).ok_or_else(|| Error::damaged("a block lies outside its page"))
    }
}
