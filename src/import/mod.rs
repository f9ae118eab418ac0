//! From XML to pages.
//!
//! Workers turn pieces of XML into [`draft`]s, knowing nothing of what came before. One thread
//! [`stitch`]es the drafts in order, and [`write`](mod@write)s the pages.

mod census;
pub(crate) mod draft;
mod lexical;
mod local_paths;
mod markup;
mod matcher;
mod namespaces;
mod nesting;
mod options;
mod pack;
pub(crate) mod pipeline;
pub(crate) mod stitch;
mod strips;
mod survey;
mod tokenize;
mod write;

pub(crate) use options::Observer;
pub use options::{ImportOptions, Progress};
pub use write::{ImportReport, import};
