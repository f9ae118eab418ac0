//! A persistent on-disk DOM: import XML that is too large for memory once, then navigate and
//! query it at once, in bounded memory.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let (xml, store) = (folder.path().join("dump.xml"), folder.path().join("dump.pdom"));
//! # std::fs::write(&xml, "<mediawiki><page><title>Ada</title><ns>0</ns></page></mediawiki>")?;
//! pdom::import(&xml, &store)?;
//! let doc = pdom::Document::open(&store)?;
//!
//! for page in doc.root().children("page") {
//!     let page = page?;
//!     println!("{:?} at {:?}", page.child_text("title")?, page.span()?);
//! }
//! for title in doc.root().select("page[ns=0]/title")? {
//!     println!("{}", title?.text()?);
//! }
//! # Ok::<(), pdom::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Make a store | [`import()`], [`ImportOptions`] |
//! | Open one | [`Document`], [`OpenOptions`] |
//! | Walk it | [`Node`] |
//! | Query it | [`Node::select`], [`XPath`] |
//! | Fill your own types | [`Node::deserialize`] |
//! | Write results, or a table of records | [`Printer`], [`Extract`] |
//! | Cut it into parts, or see its paths | [`Parts`], [`Document::outline`] |
//! | Read XML once, with no store | [`ImportOptions::records`] |

mod budget;
mod dom;
mod error;
#[cfg(test)]
mod faults;
mod format;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod import;
mod index;
pub mod limits;
mod number;
mod output;
mod parallel;
mod source;
mod spill;
mod staging;
mod store;
mod stream;
mod temporary;
mod verify;
mod xml;
mod xpath;

pub use dom::{Document, Iter, Node, Nodes, OpenOptions, ParallelNodes};
pub use error::{Error, ErrorKind, Location, Result};
pub use format::id::NodeId;
pub use format::node::NodeKind;
pub use import::{ImportOptions, ImportReport, Progress, import};
pub use output::{
    Cut, Extract, Format, InputSummary, Outline, Parts, PathSummary, Printer, RowFormat,
    WriteReport,
};
pub use source::Input;
pub use staging::{Staged, remove_unfinished};
pub use store::engine::Engine;
pub use stream::Records;
pub use xpath::{Item, Value, XPath};

/// Makes doctests of the Rust examples in these pages.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../README.md")]
    struct Readme;

    #[doc = include_str!("../docs/guide.md")]
    struct Guide;

    #[doc = include_str!("../docs/library.md")]
    struct Library;
}
