//! Records from XML as it arrives, with no store.
//!
//! Pages are kept while a record or an ancestor's start tag is in them. Each time a page completes
//! some records, those pages become a small document for the usual evaluator.

mod batches;
mod hand;
mod records;
mod selector;

use std::ops::Range;

pub(crate) use self::batches::Batches;
pub use self::records::Records;
pub(crate) use self::selector::Selector;
use crate::dom::Document;
use crate::format::id::NodeId;

/// A stretch of the document in which every record that starts is whole.
pub(crate) struct Batch {
    pub document: Document,
    range: Range<NodeId>,
}
