//! Keeping bytes: the engines, the log laid over them, the directory and the caches.

pub(crate) mod background;
pub(crate) mod cache;
pub(crate) mod directory;
pub(crate) mod directory_writer;
pub(crate) mod engine;
pub(crate) mod log;
mod redb;
mod scratch;
mod sealed;
#[cfg(feature = "sled")]
mod sled;
