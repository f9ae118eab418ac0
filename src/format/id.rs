//! Node ids: a page, a token in it and a slot in that, packed so that ids sort in document order.

use std::fmt;

use serde::{Deserialize, Serialize};

const SLOT_BITS: u32 = 18;
const TOKEN_BITS: u32 = 20;
pub(crate) const PAGE_BITS: u32 = 64 - TOKEN_BITS - SLOT_BITS;

pub(crate) const MAX_TOKENS: u32 = (1 << TOKEN_BITS) - 1;
pub(crate) const MAX_PAGES: u32 = (1 << PAGE_BITS) - 1;

/// The nodes that one token can stand for, in document order.
pub(crate) mod slot {
    /// The document node, in the first token of the first page.
    pub const DOCUMENT: u32 = 0;
    /// The text before the markup.
    pub const LEAD: u32 = 1;
    /// The element, comment or instruction.
    pub const MARKUP: u32 = 2;
    /// The first namespace node.
    pub const NAMESPACES: u32 = 3;
    /// The first attribute.
    pub const ATTRIBUTES: u32 = 1 << 17;
    /// The text of an element that holds nothing else.
    pub const INNER: u32 = (1 << super::SLOT_BITS) - 1;
}

/// Names a node in one store, for any process that opens it. Ids sort in document order.
///
/// ```
/// # let doc = pdom::Document::parse("<a><b/></a>")?;
/// let number = u64::from(doc.root().id());
/// assert_eq!(doc.node(number.into())?, doc.root());
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(u64);

impl NodeId {
    pub(crate) const DOCUMENT: Self = Self(0);
    /// After every node.
    pub(crate) const END: Self = Self::new(MAX_PAGES, 0, 0);

    #[inline]
    pub(crate) const fn new(page: u32, token: u32, slot: u32) -> Self {
        Self(((page as u64) << TOKEN_BITS | token as u64) << SLOT_BITS | slot as u64)
    }

    /// Before every node of `page`.
    pub(crate) const fn page_start(page: u32) -> Self {
        Self::new(page, 0, 0)
    }

    #[inline]
    pub(crate) fn page(self) -> u32 {
        (self.0 >> (TOKEN_BITS + SLOT_BITS)) as u32
    }

    #[inline]
    pub(crate) fn token(self) -> u32 {
        (self.0 >> SLOT_BITS) as u32 & MAX_TOKENS
    }

    #[inline]
    pub(crate) fn slot(self) -> u32 {
        self.0 as u32 & slot::INNER
    }

    /// The next id up, which need not be a node's.
    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl From<u64> for NodeId {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

impl From<NodeId> for u64 {
    fn from(id: NodeId) -> Self {
        id.0
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NodeId({}.{}.{})", self.page(), self.token(), self.slot())
    }
}
