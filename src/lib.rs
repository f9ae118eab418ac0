//! A persistent on-disk DOM.

mod error;
pub mod limits;
mod number;
mod parallel;
mod xpath;
mod source;

pub use error::{Error, ErrorKind, Location, Result};
pub use source::Input;
