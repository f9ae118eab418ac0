//! The tree of an expression, with its abbreviations expanded.

use std::ops::Range;

use super::Function;

/// An expression and its place in the source.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Range<usize>,
    /// The result of [`ExprKind::depth`], kept so that no level is measured twice.
    pub(super) depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ExprKind {
    Number(f64),
    Literal(String),
    Variable(String),
    Or(Vec<Expr>),
    And(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Arithmetic(Operator, Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Union(Vec<Expr>),
    Sequence(Vec<Expr>),
    Call(Function, Vec<Expr>),
    /// An expression and its predicates.
    Filter(Box<Expr>, Vec<Expr>),
    Path(Start, Vec<Step>),
    /// `left/right`, where `right` is no axis step.
    Map(Box<Expr>, Box<Expr>),
    For {
        variable: String,
        input: Box<Expr>,
        body: Box<Expr>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
}

impl ExprKind {
    /// How many levels an evaluation may recurse. Where one part feeds its items to the next,
    /// as steps and predicates do, both are on the stack at once, so their depths add up.
    pub(super) fn depth(&self) -> usize {
        1 + match self {
            Self::Number(_) | Self::Literal(_) | Self::Variable(_) => 0,
            Self::Or(parts)
            | Self::And(parts)
            | Self::Union(parts)
            | Self::Sequence(parts)
            | Self::Call(_, parts) => deepest(parts),
            Self::Compare(_, left, right) | Self::Arithmetic(_, left, right) => {
                left.depth.max(right.depth)
            }
            Self::Negate(operand) => operand.depth,
            Self::Filter(input, predicates) => input.depth + predicates.len() + deepest(predicates),
            Self::Path(start, steps) => {
                let input = if let Start::Expr(input) = start { input.depth } else { 0 };
                let predicates = steps.iter().flat_map(|step| &step.predicates);
                input + steps.len() + predicates.clone().count() + deepest(predicates)
            }
            Self::Map(input, body) | Self::For { input, body, .. } => input.depth + body.depth,
            Self::If { condition, then, otherwise } => deepest([&**condition, then, otherwise]),
        }
    }
}

fn deepest<'a>(parts: impl IntoIterator<Item = &'a Expr>) -> usize {
    parts.into_iter().map(|part| part.depth).max().unwrap_or(0)
}

/// Where a path begins.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Root,
    Context,
    Expr(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: NodeTest,
    pub predicates: Vec<Expr>,
    /// The place of the node test, or of the abbreviation that stands for it.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NodeTest {
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
    /// `*`
    Any,
    /// `prefix:*`
    Prefix(String),
    Name {
        prefix: Option<String>,
        local: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Child,
    Descendant,
    DescendantOrSelf,
    Parent,
    Ancestor,
    AncestorOrSelf,
    Following,
    FollowingSibling,
    Preceding,
    PrecedingSibling,
    Attribute,
    Namespace,
    Itself,
}

impl Axis {
    /// Each axis with its name, in the order of the variants.
    pub(super) const NAMED: [(Self, &str); 13] = [
        (Self::Child, "child"),
        (Self::Descendant, "descendant"),
        (Self::DescendantOrSelf, "descendant-or-self"),
        (Self::Parent, "parent"),
        (Self::Ancestor, "ancestor"),
        (Self::AncestorOrSelf, "ancestor-or-self"),
        (Self::Following, "following"),
        (Self::FollowingSibling, "following-sibling"),
        (Self::Preceding, "preceding"),
        (Self::PrecedingSibling, "preceding-sibling"),
        (Self::Attribute, "attribute"),
        (Self::Namespace, "namespace"),
        (Self::Itself, "self"),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}
