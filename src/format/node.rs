//! A node in a page that is in hand, and all that can be known of it without another page.

use std::borrow::Cow;

use super::escape::Syntax;
use super::id::{NodeId, slot};
use super::page::{BEYOND, Code, Page, Token};
use super::paths::PathId;
use super::shape::{Hole, Lead, Markup, Shape, Span};
use crate::error::Result;

/// The seven kinds of node in XPath.
///
/// ```
/// # let doc = pdom::Document::parse("<a/>")?;
/// assert_eq!(doc.root().kind()?, pdom::NodeKind::Element);
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// The parent of the root elements.
    Document,
    /// An element.
    Element,
    /// An attribute other than a namespace declaration.
    Attribute,
    /// Adjacent text, CDATA sections and references.
    Text,
    /// A comment.
    Comment,
    /// A processing instruction.
    Instruction,
    /// A prefix in scope at an element, as XPath's `namespace` axis gives it.
    Namespace,
}

/// A value as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Written<'p> {
    pub text: &'p str,
    /// `None` if the text is known to stand for itself.
    pub syntax: Option<Syntax>,
}

impl<'p> Written<'p> {
    pub const EMPTY: Self = Self { text: "", syntax: None };

    #[inline]
    pub fn unescape(self) -> Cow<'p, str> {
        self.syntax.map_or(self.text.into(), |syntax| syntax.unescape(self.text))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NodeRef<'p> {
    pub page: &'p Page,
    pub at: u32,
    pub slot: u32,
}

impl Page {
    /// The node in `slot` of the token at `at`, which the caller knows to exist.
    #[inline]
    pub fn node(&self, at: u32, slot: u32) -> NodeRef<'_> {
        NodeRef { page: self, at, slot }
    }

    /// The node with this id, if there is one in this page.
    #[inline]
    pub fn find(&self, id: NodeId) -> Option<NodeRef<'_>> {
        let node = self.node(id.token(), id.slot());
        if id == NodeId::DOCUMENT {
            return Some(node);
        }
        let token = self.tokens.get(node.at as usize)?;
        let shape = &self.code(token).shape;
        let exists = match node.slot {
            slot::MARKUP => !matches!(shape.markup, Markup::End | Markup::Nothing),
            slot::LEAD => self.has_lead(node.at, token),
            slot::INNER => shape.markup == Markup::Leaf,
            slot::DOCUMENT => false,
            slot::NAMESPACES..slot::ATTRIBUTES => shape.markup.is_element(),
            attribute => ((attribute - slot::ATTRIBUTES) as usize) < shape.attribute_holes().len(),
        };
        exists.then_some(node)
    }

    /// The element that a [`Token::parent`] link leads to, or the document.
    #[inline]
    pub fn follow(&self, parent: u32) -> NodeId {
        match parent & BEYOND {
            0 => NodeId::new(self.number, parent, slot::MARKUP),
            _ => self.frame.outer[(parent & !BEYOND) as usize],
        }
    }

    #[inline]
    pub fn value(&self, token: &Token, hole: u32, syntax: Syntax) -> Result<Written<'_>> {
        let (column, first) = self.strip(self.code(token), hole)?;
        let syntax = (!column.is_plain(syntax)).then_some(syntax);
        Ok(Written { text: column.get(first + token.rank), syntax })
    }

    /// The text before a token's markup, whether or not it starts a node.
    #[inline]
    pub fn lead(&self, token: &Token) -> Result<Written<'_>> {
        let shape = &self.code(token).shape;
        match shape.lead {
            Lead::None => Ok(Written::EMPTY),
            Lead::Hole => self.value(token, 0, Syntax::Text),
            Lead::Blank => {
                let text = self.shapes.str(Span { end: shape.markup_at, ..shape.text });
                Ok(Written {
                    text,
                    syntax: text.as_bytes().contains(&b'\r').then_some(Syntax::Text),
                })
            }
        }
    }

    /// The text of a leaf, a comment or an instruction.
    #[inline]
    pub fn inner(&self, token: &Token) -> Result<Written<'_>> {
        let shape = &self.code(token).shape;
        let syntax = if shape.markup == Markup::Leaf { Syntax::Text } else { Syntax::Verbatim };
        self.value(token, shape.holes.len() - 1, syntax)
    }

    /// The position of an attribute among those of `shape`.
    #[inline]
    pub fn attribute_index(&self, shape: &Shape, key: u64, name: &str) -> Option<u32> {
        let is_it = |hole: &Hole| hole.name_key == key && self.shapes.str(hole.name) == name;
        self.shapes.attributes_of(shape).iter().position(is_it).map(|index| index as u32)
    }
}

impl<'p> NodeRef<'p> {
    #[inline]
    pub fn id(self) -> NodeId {
        NodeId::new(self.page.number, self.at, self.slot)
    }

    /// Not for the document node, whose page may have no token.
    #[inline]
    pub fn token(self) -> &'p Token {
        &self.page.tokens[self.at as usize]
    }

    #[inline]
    fn code(self) -> &'p Code {
        self.page.code(self.token())
    }

    /// The shape of this node's own markup, if it is an element, comment or instruction.
    #[inline]
    pub fn shape(self) -> Option<&'p Shape> {
        (self.slot == slot::MARKUP).then(|| &self.code().shape)
    }

    #[inline]
    pub fn markup(self) -> Option<Markup> {
        self.shape().map(|shape| shape.markup)
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        match self.slot {
            slot::MARKUP => match self.code().shape.markup {
                Markup::Comment => NodeKind::Comment,
                Markup::Instruction => NodeKind::Instruction,
                _ => NodeKind::Element,
            },
            slot::LEAD | slot::INNER => NodeKind::Text,
            slot::DOCUMENT => NodeKind::Document,
            slot::NAMESPACES..slot::ATTRIBUTES => NodeKind::Namespace,
            _ => NodeKind::Attribute,
        }
    }

    /// Whether this is an attribute or a namespace node, which has a parent but is not a child.
    #[inline]
    pub fn is_attached(self) -> bool {
        (slot::NAMESPACES..slot::INNER).contains(&self.slot)
    }

    /// Which hole of its token an attribute's value is.
    #[inline]
    pub fn attribute_hole(self) -> Option<u32> {
        let index = self.slot.checked_sub(slot::ATTRIBUTES).filter(|_| self.slot != slot::INNER)?;
        Some(self.code().shape.attribute_holes().start + index)
    }

    /// The name as written of an element or attribute, or an instruction's target; else empty.
    #[inline]
    pub fn name(self) -> &'p str {
        let shapes = &self.page.shapes;
        match (self.shape(), self.attribute_hole()) {
            (Some(shape), _) => shapes.str(shape.name),
            (_, Some(hole)) => shapes.str(shapes.holes_of(&self.code().shape)[hole as usize].name),
            _ => "",
        }
    }

    /// The path of an element or the document; unknown for other nodes.
    #[inline]
    pub fn path(self) -> PathId {
        match self.slot {
            slot::DOCUMENT => PathId::DOCUMENT,
            slot::MARKUP => self.code().path,
            _ => PathId::UNKNOWN,
        }
    }

    #[inline]
    pub fn parent(self) -> Option<NodeId> {
        match self.slot {
            slot::DOCUMENT => None,
            slot::LEAD | slot::MARKUP => Some(self.page.follow(self.token().parent)),
            _ => Some(NodeId::new(self.page.number, self.at, slot::MARKUP)),
        }
    }

    /// Whether everything below this node is in its page.
    #[inline]
    pub fn is_local(self) -> bool {
        match self.slot {
            slot::DOCUMENT => false,
            slot::MARKUP => self.token().end & BEYOND == 0,
            _ => true,
        }
    }

    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = Self> {
        self.attributes_after(slot::MARKUP)
    }

    #[inline]
    pub fn attributes_after(self, after: u32) -> impl Iterator<Item = Self> {
        let count = self.shape().map_or(0, |shape| shape.attribute_holes().len() as u32);
        (slot::ATTRIBUTES.max(after + 1)..slot::ATTRIBUTES + count)
            .map(move |slot| Self { slot, ..self })
    }

    /// `key` is the [`name_key`](super::shape::name_key) of `name`.
    #[inline]
    pub fn attribute(self, key: u64, name: &str) -> Option<Self> {
        let index = self.page.attribute_index(self.shape()?, key, name)?;
        Some(Self { slot: slot::ATTRIBUTES + index, ..self })
    }

    /// The string value, if it is one stored value: so for all but containers, namespace nodes
    /// and text that may go on in the next page.
    #[inline]
    pub fn written(self) -> Result<Option<Written<'p>>> {
        if self.slot == slot::DOCUMENT {
            return Ok(None);
        }
        let (page, token) = (self.page, self.token());
        match (self.slot, page.code(token).shape.markup) {
            (slot::MARKUP, Markup::Start) | (slot::LEAD, Markup::Nothing) => Ok(None),
            (slot::MARKUP, Markup::Empty) => Ok(Some(Written::EMPTY)),
            (slot::MARKUP | slot::INNER, _) => page.inner(token).map(Some),
            (slot::LEAD, _) => page.lead(token).map(Some),
            _ => self
                .attribute_hole()
                .map(|hole| page.value(token, hole, Syntax::Attribute))
                .transpose(),
        }
    }
}
