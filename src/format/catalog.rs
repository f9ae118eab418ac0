//! The catalog: what a store says about itself, and the way to everything else in it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Extent;
use super::id::NodeId;
use super::paths::PathTable;

pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    pub pages: u32,
    /// The top branch of the directory.
    pub directory: Extent,
    pub index: Option<IndexInfo>,
    /// The root element, or the document node if there are several.
    pub root: NodeId,
    pub elements: u64,
    /// Elements, attributes, text nodes, comments and instructions.
    pub nodes: u64,
    /// The input needed a repair, so data may be missing.
    pub repaired: bool,
    /// What the import passed over or repaired.
    pub notes: Vec<String>,
    pub inputs: Vec<InputInfo>,
    pub paths: PathTable,
    /// Each prefix with each URI it is bound to; an empty URI where it is used unbound, and the
    /// empty prefix for the default namespace.
    pub bindings: Pairs,
    /// The elements and attributes that a DTD declares to be of type ID.
    pub id_attributes: Pairs,
}

impl Catalog {
    /// Stands in for that of a document that is still to be read: it rules no prefix out.
    pub fn pending() -> Self {
        Self { bindings: Pairs { truncated: true, ..Pairs::default() }, ..Self::default() }
    }

    pub fn source_bytes(&self) -> u64 {
        self.inputs.iter().fold(0, |sum, input| sum.saturating_add(input.bytes))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InputInfo {
    pub name: String,
    /// The encoding's name in the WHATWG Encoding Standard.
    pub encoding: String,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IndexInfo {
    /// An index of another version is ignored, so that it can change while the format stays.
    pub version: u32,
    /// The index's own description of itself.
    pub extent: Extent,
    pub bytes: u64,
}

/// A set of pairs of strings that stops growing at a fixed size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pairs {
    pub known: BTreeSet<(String, String)>,
    /// Some did not fit.
    pub truncated: bool,
    #[serde(skip)]
    bytes: usize,
}

impl Pairs {
    const MAX_BYTES: usize = 256 << 10;

    pub fn insert(&mut self, first: &str, second: &str) {
        if self.truncated {
            return;
        }
        if self.known.insert((first.into(), second.into())) {
            self.bytes += first.len() + second.len() + size_of::<(String, String)>();
            self.truncated = self.bytes > Self::MAX_BYTES;
        }
    }
}
