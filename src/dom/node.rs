//! The public handle to a node.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::ops::Range;

use super::document::Document;
use super::iter::{Iter, Nodes};
use super::test::{ANY_NODE, Test};
use super::tree::{Tree, outside_window};
use super::walk::nth;
use super::walks::{Route, Walk};
use crate::error::{Flow, Halt, Result};
use crate::format::id::{NodeId, slot};
use crate::format::node::{NodeKind, NodeRef};
use crate::format::shape::{name_key, split_name};

/// A node of a [`Document`], as XPath sees it: whitespace is kept, `xmlns` is no attribute, and
/// adjacent text, CDATA sections and references are one node.
///
/// It is two words, pins no page, and sorts in document order. Names are matched as they are
/// written, whatever default namespace is in scope, and `"*"` matches every element.
///
/// ```
/// let doc = pdom::Document::parse("<wiki><page><title>Ada</title></page></wiki>")?;
/// for page in doc.root().children("page") {
///     assert_eq!(page?.child_text("title")?.as_deref(), Some("Ada"));
/// }
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    id: NodeId,
}

/// Gives a method a doctest in which `doc` holds `$xml`.
macro_rules! example {
    ($xml:literal, $($line:literal),+) => {
        concat!(
            "\n```\nlet doc = pdom::Document::parse(\"", $xml, "\")?;\n",
            $($line, "\n",)+
            "# Ok::<(), pdom::Error>(())\n```"
        )
    };
}

impl<'d> Node<'d> {
    pub(crate) fn new(document: &'d Document, id: NodeId) -> Self {
        Self { document, id }
    }

    pub(crate) fn at(self, id: NodeId) -> Self {
        Self { id, ..self }
    }

    #[inline]
    pub(crate) fn tree(self) -> &'d Tree {
        &self.document.tree
    }

    #[inline]
    pub(crate) fn with<T>(self, visit: impl FnOnce(NodeRef<'_>) -> Result<T>) -> Result<T> {
        self.tree().with_node(self.id, visit)
    }

    /// This node, unless it is an ancestor of a streamed record, whose content is not in hand.
    #[inline]
    pub(crate) fn whole(self) -> Result<Self> {
        match &self.document.record {
            Some(record) if self.id < record.start && self.id.slot() <= slot::MARKUP => {
                Err(outside_window())
            }
            _ => Ok(self),
        }
    }

    /// This node, unless its parent's content is not in hand.
    #[inline]
    fn among_siblings(self) -> Result<Self> {
        match &self.document.record {
            Some(record) if self.id <= record.start => Err(outside_window()),
            _ => Ok(self),
        }
    }

    /// The first node of a walk from here.
    #[inline]
    pub(super) fn first(
        self,
        walk: impl FnOnce(NodeRef<'_>, &mut dyn FnMut(NodeRef<'_>) -> Flow) -> Flow,
    ) -> Result<Option<Self>> {
        let found =
            nth(0, |visit| self.tree().with_node::<_, Halt>(self.id, |node| walk(node, visit)))?;
        Ok(found.found().map(|id| self.at(id)))
    }

    /// The document that this node is in.
    #[doc = example!("<a/>", "assert_eq!(doc.root().document().root(), doc.root());")]
    pub fn document(self) -> &'d Document {
        self.document
    }

    /// The id by which [`Document::node`] finds this node again.
    #[doc = example!("<a/>", "assert_eq!(doc.node(doc.root().id())?, doc.root());")]
    pub fn id(self) -> NodeId {
        self.id
    }

    /// What kind of node this is.
    #[doc = example!("<a/>", "assert_eq!(doc.root().kind()?, pdom::NodeKind::Element);")]
    pub fn kind(self) -> Result<NodeKind> {
        self.with(|node| Ok(node.kind()))
    }

    /// The name as it is written, or an instruction's target. Empty for a node that has none.
    #[doc = example!("<x:a xmlns:x='urn:x'/>", "assert_eq!(doc.root().name()?, \"x:a\");")]
    pub fn name(self) -> Result<String> {
        self.with(|node| Ok(self.tree().name(node)?.into()))
    }

    /// The name without its prefix.
    #[doc = example!("<x:a xmlns:x='urn:x'/>", "assert_eq!(doc.root().local_name()?, \"a\");")]
    pub fn local_name(self) -> Result<String> {
        self.with(|node| Ok(split_name(&self.tree().name(node)?).1.into()))
    }

    /// The URI of the namespace that the name is in.
    #[doc = example!("<a xmlns='urn:x'/>", "assert_eq!(doc.root().namespace()?.as_deref(), Some(\"urn:x\"));")]
    pub fn namespace(self) -> Result<Option<String>> {
        Ok(Some(self.with(|node| self.tree().namespace_uri(node))?).filter(|uri| !uri.is_empty()))
    }

    /// The element or document that holds this node.
    #[doc = example!("<a/>", "assert_eq!(doc.root().parent()?, Some(doc.document_node()));")]
    #[inline]
    pub fn parent(self) -> Result<Option<Self>> {
        self.with(|node| Ok(node.parent().map(|id| self.at(id))))
    }

    /// The first child of any kind.
    #[doc = example!("<a>one<b/></a>", "assert_eq!(doc.root().first_child()?.unwrap().text()?, \"one\");")]
    #[inline]
    pub fn first_child(self) -> Result<Option<Self>> {
        self.whole()?.first(|node, visit| self.tree().children(node, &ANY_NODE, visit))
    }

    /// The last child of any kind.
    #[doc = example!("<a>one<b/></a>", "assert_eq!(doc.root().last_child()?.unwrap().name()?, \"b\");")]
    pub fn last_child(self) -> Result<Option<Self>> {
        self.whole()?.first(|node, visit| self.tree().children_backward(node, &ANY_NODE, visit))
    }

    /// The next child of this node's parent.
    #[doc = example!("<a><b/><c/></a>", "assert_eq!(doc.root().child(\"b\")?.unwrap().next_sibling()?, doc.root().child(\"c\")?);")]
    #[inline]
    pub fn next_sibling(self) -> Result<Option<Self>> {
        self.among_siblings()?
            .first(|node, visit| self.tree().following_siblings(node, &ANY_NODE, visit))
    }

    /// The previous child of this node's parent.
    #[doc = example!("<a><b/><c/></a>", "assert_eq!(doc.root().child(\"c\")?.unwrap().prev_sibling()?, doc.root().child(\"b\")?);")]
    pub fn prev_sibling(self) -> Result<Option<Self>> {
        self.among_siblings()?
            .first(|node, visit| self.tree().preceding_siblings(node, &ANY_NODE, visit))
    }

    /// The first child element with this name.
    #[doc = example!("<a><b/></a>", "assert!(doc.root().child(\"b\")?.is_some());")]
    pub fn child(self, name: &str) -> Result<Option<Self>> {
        self.whole()?.first(|node, visit| self.tree().children(node, &Test::elements(name), visit))
    }

    /// The text of the first child element with this name.
    #[doc = example!("<a><b>one</b></a>", "assert_eq!(doc.root().child_text(\"b\")?.as_deref(), Some(\"one\"));")]
    pub fn child_text(self, name: &str) -> Result<Option<String>> {
        self.child(name)?.map(Self::text).transpose()
    }

    /// The value of the attribute with this name.
    #[doc = example!("<a b='1'/>", "assert_eq!(doc.root().attribute(\"b\")?.as_deref(), Some(\"1\"));")]
    pub fn attribute(self, name: &str) -> Result<Option<String>> {
        self.with(|node| {
            node.attribute(name_key(name), name)
                .map(|found| Ok(self.tree().string(found)?.into()))
                .transpose()
        })
    }

    /// The child elements with this name. `nth`, `skip`, `count` and `last` jump; they do not walk.
    #[doc = example!("<a><b>1</b><c/><b>2</b></a>", "assert_eq!(doc.root().children(\"b\").nth(1).unwrap()?.text()?, \"2\");")]
    pub fn children(self, name: &str) -> Nodes<'d> {
        Iter::new(Walk::new(self, Route::Children, Test::elements(name.to_owned())))
    }

    /// The children of every kind.
    #[doc = example!("<a>one<b/><!--two--></a>", "assert_eq!(doc.root().child_nodes().count()?, 3);")]
    pub fn child_nodes(self) -> Nodes<'d> {
        Iter::new(Walk::new(self, Route::Children, ANY_NODE.clone()))
    }

    /// The elements with this name at any depth below this node, in document order.
    #[doc = example!("<a><b><b/></b></a>", "assert_eq!(doc.root().descendants(\"b\").count()?, 2);")]
    pub fn descendants(self, name: &str) -> Nodes<'d> {
        Iter::new(Walk::new(self, Route::Descendants, Test::elements(name.to_owned())))
    }

    /// The parent, its parent, and so on up to the document node.
    #[doc = example!("<a><b/></a>", "assert_eq!(doc.root().child(\"b\")?.unwrap().ancestors().count()?, 2);")]
    pub fn ancestors(self) -> Nodes<'d> {
        Iter::new(Walk::new(self, Route::Ancestors, ANY_NODE.clone()))
    }

    /// The attributes, as nodes, in the order they are written.
    #[doc = example!("<a b='1'/>", "let b = doc.root().attributes().next().unwrap()?;", "assert_eq!((b.name()?, b.text()?), (\"b\".into(), \"1\".into()));")]
    pub fn attributes(self) -> Nodes<'d> {
        Iter::new(Walk::new(self, Route::Attributes, ANY_NODE.clone()))
    }

    /// XPath's string value: for an element, all the text below it. One too long for the memory
    /// budget is an error; [`write_text`](Self::write_text) takes any length.
    #[doc = example!("<a>H<sub>2</sub>O</a>", "assert_eq!(doc.root().text()?, \"H2O\");")]
    pub fn text(self) -> Result<String> {
        self.whole()?.with(|node| Ok(self.tree().string(node)?.into()))
    }

    /// The node's bytes in its uncompressed input, in that input's encoding, counting any byte
    /// order mark. A node made by an entity has the reference's span, and a defaulted attribute
    /// an empty one.
    #[doc = example!("<a><b/></a>", "assert_eq!(doc.root().child(\"b\")?.unwrap().span()?, 3..7);")]
    pub fn span(self) -> Result<Range<u64>> {
        self.whole()?.with(|node| self.tree().span(node))
    }

    /// The name of the input that this node is from.
    #[doc = example!("<a/>", "assert_eq!(doc.root().input_name()?, \"<string>\");")]
    pub fn input_name(self) -> Result<&'d str> {
        let input = self.with(|node| Ok(node.page.frame.input))?;
        Ok(self.tree().catalog.inputs.get(input as usize).map_or("", |input| &input.name))
    }

    /// Writes the string value.
    #[doc = example!("<a>1 &lt; 2</a>", "let mut out = Vec::new();", "doc.root().write_text(&mut out)?;", "assert_eq!(out, b\"1 < 2\");")]
    pub fn write_text(self, mut out: impl Write) -> Result<()> {
        self.whole()?.with(|node| self.tree().write_text(node, &mut out))
    }

    /// Writes an element as UTF-8 XML that stands alone: with the namespace declarations it
    /// needs, entities expanded and attribute defaults applied. Of an attribute or text, the value.
    #[doc = example!("<a xmlns='urn:x'><b/></a>", "let mut out = Vec::new();", "doc.root().child(\"b\")?.unwrap().write_xml(&mut out)?;", "assert_eq!(out, br#\"<b xmlns=\"urn:x\"/>\"#);")]
    pub fn write_xml(self, mut out: impl Write) -> Result<()> {
        self.whole()?.with(|node| self.tree().write_xml(node, &mut out))
    }

    /// Writes the bytes of [`span`](Self::span) as they stood in the input.
    #[doc = example!("<a  b='&#49;'/>", "let mut out = Vec::new();", "doc.root().write_raw(&mut out)?;", "assert_eq!(out, b\"<a  b='&#49;'/>\");")]
    pub fn write_raw(self, mut out: impl Write) -> Result<()> {
        self.whole()?.with(|node| self.tree().write_raw(node, &mut out))
    }

    fn key(&self) -> (*const Tree, NodeId) {
        (self.tree(), self.id)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Node<'_> {}

impl PartialOrd for Node<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.id).finish()
    }
}
