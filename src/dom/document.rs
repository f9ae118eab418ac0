//! An open store.

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::node::Node;
use super::tree::Tree;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeKind;
use crate::store::engine;

/// An open store. It is `Send + Sync`, and a clone shares its cache.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let store = folder.path().join("dump.pdom");
/// # pdom::ImportOptions::new().import([pdom::Input::reader("dump", &b"<wiki><page/></wiki>"[..])], &store)?;
/// let doc = pdom::Document::open(&store)?;
/// assert_eq!(doc.root().children("page").count()?, 1);
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone)]
pub struct Document {
    pub(crate) tree: Arc<Tree>,
    /// While streaming, the ids of the record in hand. Only its ancestors' start tags are known beside it.
    pub(crate) record: Option<Range<NodeId>>,
}

/// Settings for opening a store.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let store = folder.path().join("dump.pdom");
/// # pdom::ImportOptions::new().import([pdom::Input::reader("dump", &b"<wiki/>"[..])], &store)?;
/// let doc = pdom::OpenOptions::new().memory(16 << 20).threads(1).open(&store)?;
/// assert_eq!(doc.root().name()?, "wiki");
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    memory: Option<usize>,
    threads: Option<usize>,
    cache: Option<usize>,
}

impl OpenOptions {
    /// The defaults: every core, and 64 MB on two of them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the cache and one query at a time within this many bytes, 16 MiB at the least.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Runs a query on at most this many threads.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Keeps this many bytes of decoded pages, in place of about a quarter of the memory.
    pub fn cache(self, bytes: usize) -> Self {
        Self { cache: Some(bytes), ..self }
    }

    /// Opens a store for reading, in a time that does not grow with its size.
    pub fn open(&self, store: impl AsRef<Path>) -> Result<Document> {
        let (store, budget) = (store.as_ref(), Budget::new(self.memory, self.threads)?);
        let tree = engine::open(store).and_then(|engine| Tree::open(engine, budget, self.cache));
        Ok(Document::new(tree.map_err(|error| error.about(store.display()))?))
    }
}

impl Document {
    pub(crate) fn new(tree: Tree) -> Self {
        Self { tree: Arc::new(tree), record: None }
    }

    /// Opens a store with the default [`OpenOptions`].
    pub fn open(store: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().open(store)
    }

    /// Whether `path` is a store, sound or not, rather than XML or anything else.
    ///
    /// ```
    /// assert!(!pdom::Document::is_store("Cargo.toml"));
    /// ```
    pub fn is_store(path: impl AsRef<Path>) -> bool {
        engine::is_store(path.as_ref())
    }

    /// The root element. Where there are several it is the document node, so none is passed over.
    ///
    /// ```
    /// assert_eq!(pdom::Document::parse("<a/>")?.root().name()?, "a");
    /// assert_eq!(pdom::Document::parse("<a/><a/>")?.root().children("a").count()?, 2);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn root(&self) -> Node<'_> {
        Node::new(self, self.tree.catalog.root)
    }

    /// The node that XPath calls `/`.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<!--first--><a/>")?;
    /// assert_eq!(doc.document_node().child_nodes().count()?, 2);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn document_node(&self) -> Node<'_> {
        Node::new(self, NodeId::DOCUMENT)
    }

    /// The node with this id. See [`NodeId`].
    pub fn node(&self, id: NodeId) -> Result<Node<'_>> {
        let page = (id.page() < self.tree.pages).then(|| self.tree.page(id.page())).transpose()?;
        let exists = match page.as_ref().and_then(|page| page.find(id)) {
            Some(node) if node.kind() == NodeKind::Namespace => {
                self.tree.namespace_node(node)?.is_some()
            }
            found => found.is_some(),
        };
        let absent = || {
            Error::new(
                ErrorKind::Usage,
                format!("no node of this store has the id {}", u64::from(id)),
            )
        };
        exists.then(|| Node::new(self, id)).ok_or_else(absent)
    }

    /// The innermost node whose span holds a byte of the input; `None` past its end. Several
    /// inputs count as laid end to end, as [`export`](Self::export) writes them.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a><b c='1'/></a>")?;
    /// assert_eq!(doc.node_at(9)?.unwrap().name()?, "c");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn node_at(&self, offset: u64) -> Result<Option<Node<'_>>> {
        Ok(self.tree.node_at(offset)?.map(|id| Node::new(self, id)))
    }

    /// Writes the uncompressed inputs again, one after another, byte for byte.
    ///
    /// ```
    /// let mut xml = Vec::new();
    /// pdom::Document::parse("<a  b='1'/>\n")?.export(&mut xml)?;
    /// assert_eq!(xml, b"<a  b='1'/>\n");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn export(&self, out: impl Write) -> Result<()> {
        self.document_node().write_raw(out)
    }

    /// The size of the uncompressed inputs.
    ///
    /// ```
    /// assert_eq!(pdom::Document::parse("<a/>")?.source_bytes(), 4);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn source_bytes(&self) -> u64 {
        self.tree.catalog.source_bytes()
    }

    /// False if the input was repaired under [`recover`](crate::ImportOptions::recover), so that data may be missing.
    ///
    /// ```
    /// assert!(pdom::Document::parse("<a/>")?.is_complete());
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn is_complete(&self) -> bool {
        !self.tree.catalog.repaired
    }

    /// What the import passed over or repaired, a sentence each.
    ///
    /// ```
    /// assert_eq!(pdom::Document::parse("<a/><a/>")?.notes().len(), 1);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn notes(&self) -> &[String] {
        &self.tree.catalog.notes
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("source_bytes", &self.source_bytes())
            .finish_non_exhaustive()
    }
}
