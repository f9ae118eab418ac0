//! Getting data out, in forms other than nodes.

mod outline;
mod parts;

pub use outline::{InputSummary, Outline, PathSummary};
pub use parts::{Cut, Parts};
