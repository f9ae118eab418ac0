//! A persistent on-disk DOM.

mod error;
pub mod limits;
mod parallel;

pub use error::{Error, ErrorKind, Location, Result};
