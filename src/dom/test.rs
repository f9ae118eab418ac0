//! Which nodes a walk is after.

use std::borrow::Cow;

use crate::format::node::{NodeKind, NodeRef};
use crate::format::page::Page;
use crate::format::shape::{Markup, Shape, name_key, split_name};

/// Which names, as they are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Names<'a> {
    Any,
    /// With its [`name_key`].
    Exactly(u64, Cow<'a, str>),
    Local(String),
    Prefix(String),
    OneOf(Vec<Self>),
}

impl<'a> Names<'a> {
    pub fn exactly(name: impl Into<Cow<'a, str>>) -> Self {
        let name = name.into();
        Self::Exactly(name_key(&name), name)
    }

    pub fn admit(&self, name: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(_, wanted) => name == wanted,
            Self::Local(wanted) => split_name(name).1 == wanted,
            Self::Prefix(wanted) => split_name(name).0 == wanted,
            Self::OneOf(choices) => choices.iter().any(|choice| choice.admit(name)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Test<'a> {
    /// A bit for each [`NodeKind`], and one for each [`Markup`] of those kinds.
    kinds: u8,
    markups: u8,
    pub names: Names<'a>,
}

pub(crate) static ANY_NODE: Test<'static> = Test::of_kinds(u8::MAX);

impl<'a> Test<'a> {
    pub const ELEMENTS: Self = Self::of_kinds(1 << NodeKind::Element as u8);
    pub const TEXT: Self = Self::of_kinds(1 << NodeKind::Text as u8);

    const fn of_kinds(kinds: u8) -> Self {
        let elements =
            (1 << Markup::Start as u8 | 1 << Markup::Empty as u8 | 1 << Markup::Leaf as u8)
                * (kinds >> NodeKind::Element as u8 & 1);
        let comments = (kinds >> NodeKind::Comment as u8 & 1) << Markup::Comment as u8;
        let instructions = (kinds >> NodeKind::Instruction as u8 & 1) << Markup::Instruction as u8;
        Self { kinds, markups: elements | comments | instructions, names: Names::Any }
    }

    pub fn new(kind: NodeKind, names: Names<'a>) -> Self {
        Self { names, ..Self::of_kinds(1 << kind as u8) }
    }

    /// A test for what any of `tests` wants, if they differ only in names.
    pub fn either(tests: Vec<Self>) -> Option<Self> {
        let kinds = tests.first()?.kinds;
        let names = tests.into_iter().map(|test| (test.kinds == kinds).then_some(test.names));
        Some(Self { names: Names::OneOf(names.collect::<Option<_>>()?), ..Self::of_kinds(kinds) })
    }

    /// The nodes that can have children.
    pub fn containers() -> Self {
        Self::of_kinds(1 << NodeKind::Element as u8 | 1 << NodeKind::Document as u8)
    }

    /// The elements written with this name, or all for `*`.
    pub fn elements(name: impl Into<Cow<'a, str>>) -> Self {
        let name = name.into();
        Self::new(NodeKind::Element, if name == "*" { Names::Any } else { Names::exactly(name) })
    }

    #[inline]
    pub fn wants(&self, kind: NodeKind) -> bool {
        self.kinds >> kind as u8 & 1 == 1
    }

    /// Whether it wants nothing that lacks a path.
    pub fn is_of_containers(&self) -> bool {
        self.kinds & !Self::containers().kinds == 0
    }

    /// The one name of the elements it wants, if it is that kind of test.
    pub fn element_name(&self) -> Option<&str> {
        match &self.names {
            Names::Exactly(_, name) if self.is_of_containers() => Some(name),
            _ => None,
        }
    }

    /// Whether it wants the element, comment or instruction that a token with this shape starts.
    #[inline]
    pub fn admits_markup(&self, page: &Page, shape: &Shape) -> bool {
        self.markups >> shape.markup as u8 & 1 == 1
            && match &self.names {
                Names::Any => true,
                Names::Exactly(key, name) => {
                    shape.name_key == *key && page.shapes.str(shape.name) == name
                }
                names => names.admit(page.shapes.str(shape.name)),
            }
    }

    /// Not for namespace nodes, whose names only the tree knows.
    #[inline]
    pub fn admits(&self, node: NodeRef<'_>) -> bool {
        match node.shape() {
            Some(shape) => self.admits_markup(node.page, shape),
            None => {
                self.wants(node.kind())
                    && (matches!(self.names, Names::Any) || self.names.admit(node.name()))
            }
        }
    }
}
