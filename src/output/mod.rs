//! Getting data out, in forms other than nodes.

mod buffer;
mod deliver;
mod extract;
mod json;
mod outlet;
mod outline;
mod parts;
#[cfg(feature = "html")]
mod plain;
mod print;

pub use deliver::WriteReport;
pub use extract::{Extract, RowFormat};
pub use outline::{InputSummary, Outline, PathSummary};
pub use parts::{Cut, Parts};
pub use print::{Format, Printer};
