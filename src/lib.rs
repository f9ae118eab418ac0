//! A persistent on-disk DOM.

mod error;
mod format;
pub mod limits;
mod number;
mod parallel;
mod xpath;
mod source;
mod staging;
mod xml;

pub use error::{Error, ErrorKind, Location, Result};
pub use source::Input;
pub use staging::{Staged, remove_unfinished};
