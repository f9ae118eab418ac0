//! The compiled form of an expression.

use std::ops::{BitOr, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

use super::step::{Predicate, Step};
use super::value::{Owned, ValueSet};
use crate::xpath::patterns::Pattern;
use crate::xpath::syntax::{Comparison, Function, Operator};

/// An expression, compiled for the documents of one catalog.
pub(crate) struct Program {
    pub term: Term,
    pub source: String,
    pub strict: bool,
    /// See [`Self::note_incomparable`].
    pub incomparable: AtomicBool,
}

impl Program {
    /// Remembers that values turned out to have no order, which the default dialect tells of.
    #[cold]
    pub fn note_incomparable(&self) {
        if !self.strict && !self.incomparable.load(Relaxed) {
            self.incomparable.store(true, Relaxed);
        }
    }
}

pub(crate) struct Term {
    pub op: Op,
    pub kind: Kind,
    pub count: Count,
    pub uses: Uses,
    pub span: Range<usize>,
}

/// What a term's items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Node,
    Number,
    String,
    Boolean,
    Any,
}

/// How many items a term has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Count {
    One,
    /// Distinct nodes in document order.
    Set,
    Sequence,
}

/// What a term's value depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Uses {
    pub item: bool,
    pub position: bool,
    pub size: bool,
    pub current: bool,
    /// The outermost `for` variable, counted from the outside.
    pub variable: Option<usize>,
}

impl Uses {
    /// What remains for a term that gives this one a focus of its own.
    pub fn refocused(self) -> Self {
        Self { item: false, position: false, size: false, ..self }
    }

    pub fn has_focus(self) -> bool {
        self != self.refocused()
    }

    pub fn is_constant(self) -> bool {
        self == Self::default()
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            item: self.item | other.item,
            position: self.position | other.position,
            size: self.size | other.size,
            current: self.current | other.current,
            variable: self.variable.into_iter().chain(other.variable).min(),
        }
    }
}

pub(crate) enum Op {
    Number(f64),
    String(Box<str>),
    Boolean(bool),
    /// The context item.
    Item,
    /// A `for` variable, counted from the inside.
    Variable(usize),
    Or(Vec<Term>),
    And(Vec<Term>),
    /// The right side is evaluated first, and shared with the probes made from it.
    Compare(Comparison, Box<Term>, Arc<Term>),
    Arithmetic(Operator, Vec<Term>),
    Negate(Box<Term>),
    /// Also sorts a single operand.
    Union(Vec<Term>),
    Sequence(Vec<Term>),
    Call(Function, Vec<Term>),
    /// `contains` with a literal.
    Contains(Box<Term>, Arc<Needle>),
    /// A function of a regular expression, which is compiled already if it is a literal.
    Regex(Function, Vec<Term>, Option<Pattern>),
    /// The whitespace-separated words of each item.
    Words(Box<Term>),
    Filter(Box<Term>, Vec<Predicate>),
    Path(Start, Vec<Step>),
    /// The second term with each item of the first as its context.
    Map(Box<Term>, Box<Term>),
    For(Box<Term>, Box<Term>),
    /// The condition, then each branch.
    If(Vec<Term>),
    Once(Box<Once>),
}

pub(crate) enum Start {
    Root,
    Context,
    Term(Box<Term>),
}

/// A constant term inside one that is not, with its value once that is known.
pub(crate) struct Once {
    pub term: Term,
    /// `None` if they are too many to keep.
    pub items: OnceLock<Option<Vec<Owned>>>,
    pub values: OnceLock<Arc<ValueSet>>,
}

/// A string to search for.
pub(crate) struct Needle {
    pub whole: Finder<'static>,
    /// Its longest stretch that a [literal](crate::format::record::Head::literal) page cannot escape.
    pub unescapable: Finder<'static>,
}

impl Needle {
    pub fn new(text: &str) -> Self {
        let stretches = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
        let longest = stretches.max_by_key(|stretch| stretch.len()).unwrap_or_default();
        Self {
            whole: Finder::new(text).into_owned(),
            unescapable: Finder::new(longest).into_owned(),
        }
    }
}

impl Term {
    /// The terms that are evaluated with this one's own focus.
    pub fn operands(&self) -> Vec<&Self> {
        match &self.op {
            Op::Or(terms)
            | Op::And(terms)
            | Op::Arithmetic(_, terms)
            | Op::Union(terms)
            | Op::Sequence(terms)
            | Op::Call(_, terms)
            | Op::Regex(_, terms, _)
            | Op::If(terms) => terms.iter().collect(),
            Op::Compare(_, left, right) => vec![left, right],
            Op::For(input, body) => vec![input, body],
            Op::Negate(term)
            | Op::Contains(term, _)
            | Op::Words(term)
            | Op::Filter(term, _)
            | Op::Path(Start::Term(term), _)
            | Op::Map(term, _) => vec![term],
            Op::Once(once) => vec![&once.term],
            Op::Number(_)
            | Op::String(_)
            | Op::Boolean(_)
            | Op::Item
            | Op::Variable(_)
            | Op::Path(..) => Vec::new(),
        }
    }

    /// This term, remembering its value if that is constant and takes any work.
    pub fn hoisted(self) -> Self {
        if !self.uses.is_constant()
            || matches!(self.op, Op::Number(_) | Op::String(_) | Op::Boolean(_) | Op::Once(_))
        {
            return self;
        }
        let Self { kind, count, uses, .. } = self;
        let span = self.span.clone();
        let once = Once { term: self, items: OnceLock::new(), values: OnceLock::new() };
        Self { op: Op::Once(Box::new(once)), kind, count, uses, span }
    }

    pub fn is_one(&self, kind: Kind) -> bool {
        self.kind == kind && self.count == Count::One
    }
}

impl Comparison {
    /// The comparison that holds with the sides exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            symmetric => symmetric,
        }
    }

    /// Whether it holds of two values in this order, or in none.
    #[inline]
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self == Self::Ne, |order| match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        })
    }
}
