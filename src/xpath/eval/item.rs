//! Items in flight, and the context that they are evaluated in.

use crate::dom::tree::Tree;
use crate::error::{Error, ErrorKind, Flow, Result};
use crate::format::node::NodeRef;
use crate::number;
use crate::xpath::plan::term::Program;
use crate::xpath::plan::value::Owned;

pub(crate) const NOT_NODES: &str = "the expression gives a value where nodes are needed";

#[derive(Clone, Copy)]
pub(crate) enum ItemRef<'a> {
    Node(NodeRef<'a>),
    String(&'a str),
    Number(f64),
    Boolean(bool),
}

impl<'a> ItemRef<'a> {
    #[inline]
    pub fn node(self) -> Result<NodeRef<'a>> {
        match self {
            Self::Node(node) => Ok(node),
            _ => Err(Error::new(ErrorKind::XPath, NOT_NODES)),
        }
    }

    /// Whether a sequence that starts with this item is true.
    #[inline]
    pub fn is_true(self) -> bool {
        match self {
            Self::Node(_) => true,
            Self::String(text) => !text.is_empty(),
            Self::Number(number) => number != 0.0 && !number.is_nan(),
            Self::Boolean(boolean) => boolean,
        }
    }

    #[inline]
    pub fn to_owned(self) -> Owned {
        match self {
            Self::Node(node) => Owned::Node(node.id()),
            Self::String(text) => Owned::String(text.into()),
            Self::Number(number) => Owned::Number(number),
            Self::Boolean(boolean) => Owned::Boolean(boolean),
        }
    }
}

impl Owned {
    /// Calls `visit` with this item, with its page in hand if it is a node.
    #[inline]
    pub(crate) fn lend(&self, tree: &Tree, visit: impl FnOnce(ItemRef<'_>) -> Flow) -> Flow {
        match self {
            Self::Node(id) => tree.with_node(*id, |node| visit(ItemRef::Node(node))),
            Self::String(text) => visit(ItemRef::String(text)),
            Self::Number(number) => visit(ItemRef::Number(*number)),
            Self::Boolean(boolean) => visit(ItemRef::Boolean(*boolean)),
        }
    }
}

/// What stays the same as the focus moves.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub program: &'a Program,
    pub current: NodeRef<'a>,
    /// The innermost `for` variable, and the scope around it.
    pub variable: Option<(ItemRef<'a>, &'a Scope<'a>)>,
}

impl<'a> Scope<'a> {
    pub fn new(program: &'a Program, current: NodeRef<'a>) -> Self {
        Self { program, current, variable: None }
    }

    /// `text` as a number in this program's dialect.
    #[inline]
    pub fn parse(&self, text: &str) -> f64 {
        if self.program.strict { number::parse_strict(text) } else { number::parse(text) }
            .unwrap_or(f64::NAN)
    }

    pub fn variable(&self, index: usize) -> ItemRef<'a> {
        let mut variables = std::iter::successors(self.variable, |(_, outer)| outer.variable);
        variables.nth(index).map_or(ItemRef::Boolean(false), |(item, _)| item)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Focus<'a> {
    pub item: ItemRef<'a>,
    /// These two are right only for a term that uses them.
    pub position: u64,
    pub size: u64,
    pub scope: &'a Scope<'a>,
}

impl<'a> Focus<'a> {
    #[inline]
    pub fn on(item: ItemRef<'a>, scope: &'a Scope<'a>) -> Self {
        Self { item, position: 1, size: 1, scope }
    }
}
