//! Compiled steps and predicates, and what can be said of their order before they run.

use std::ops::{Range, RangeInclusive};

use super::probe::{self, Clause};
use super::route::Routes;
use super::term::{Kind, Op, Start, Term, Uses};
use crate::dom::test::{ANY_NODE, Names, Test};
use crate::format::node::NodeKind;
use crate::number;
use crate::xpath::syntax::{Axis, Comparison, Function};

/// An automaton's states are the bits of a `u64`, and a probe's moves follow a descent's.
pub(super) const MAX_MOVES: usize = 31;

/// A step without its predicates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub axis: Axis,
    pub test: Test<'static>,
}

pub(crate) struct Step {
    pub to: Move,
    pub predicates: Vec<Predicate>,
    /// How many predicates come before the first that depends on position.
    plain_predicates: usize,
    /// The steps from here that one scan can take.
    pub descent: Option<Descent>,
    pub span: Range<usize>,
}

/// Downward steps, of which only the last has predicates. It finds *anchors*.
pub(crate) struct Descent {
    pub moves: Vec<Move>,
    /// An anchor matters only if it has a child or attribute for this next step.
    pub then: Option<Move>,
    /// Each holds of every anchor that matters.
    pub clauses: Vec<Clause>,
    pub routes: Routes,
}

pub(crate) enum Predicate {
    /// Does not depend on position.
    Test(Term),
    /// A position that is the same for every item.
    At(Term),
    Last,
    /// Any other. It is false outside the range of positions.
    Positional(Term, RangeInclusive<u64>),
}

/// What is known of some nodes in document order, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    /// At most one.
    Single,
    /// All at one depth.
    Level,
    /// None is inside another.
    Flat,
    Nested,
}

impl Axis {
    pub fn is_reverse(self) -> bool {
        matches!(
            self,
            Self::Ancestor | Self::AncestorOrSelf | Self::Preceding | Self::PrecedingSibling
        )
    }

    /// Whether nothing that it reaches is outside the node's own tag.
    pub fn stays_on_node(self) -> bool {
        matches!(self, Self::Itself | Self::Attribute | Self::Namespace)
    }

    /// Whether nothing that it reaches is outside the node's subtree.
    pub fn stays_inside(self) -> bool {
        self.stays_on_node() || self.descends()
    }

    pub fn descends(self) -> bool {
        matches!(self, Self::Child | Self::Descendant | Self::DescendantOrSelf | Self::Itself)
    }
}

impl Predicate {
    pub fn new(term: Term) -> Self {
        let calls =
            |term: &Term, function| matches!(term.op, Op::Call(called, _) if called == function);
        let is_last = match &term.op {
            Op::Compare(Comparison::Eq, left, right) => {
                calls(left, Function::Position) && calls(right, Function::Last)
            }
            _ => calls(&term, Function::Last),
        };
        if is_last {
            Self::Last
        } else if term.is_one(Kind::Number) && !term.uses.item && !term.uses.position {
            Self::At(term.hoisted())
        } else if matches!(term.kind, Kind::Number | Kind::Any)
            || term.uses.position
            || term.uses.size
        {
            let positions = possible_positions(&term);
            Self::Positional(term.hoisted(), positions)
        } else {
            Self::Test(term.hoisted())
        }
    }

    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Test(term) | Self::At(term) | Self::Positional(term, _) => Some(term),
            Self::Last => None,
        }
    }

    /// What all of these depend on, beyond the items that they filter.
    pub fn uses(predicates: &[Self]) -> Uses {
        predicates
            .iter()
            .filter_map(Self::term)
            .fold(Uses::default(), |uses, term| uses | term.uses.refocused())
    }
}

/// The positions outside which `term` is false, as far as `position() < 10` and the like show.
fn possible_positions(term: &Term) -> RangeInclusive<u64> {
    let literal = |term: &Term| match &term.op {
        Op::Number(number) => Some(*number),
        Op::String(text) => number::parse_strict(text),
        _ => None,
    };
    match &term.op {
        Op::And(terms) => terms
            .iter()
            .map(possible_positions)
            .fold(1..=u64::MAX, |a, b| *a.start().max(b.start())..=*a.end().min(b.end())),
        Op::Compare(comparison, left, right)
            if matches!(left.op, Op::Call(Function::Position, _)) =>
        {
            let Some(bound) = literal(right) else { return 1..=u64::MAX };
            match comparison {
                Comparison::Lt | Comparison::Le => 1..=bound as u64,
                Comparison::Gt | Comparison::Ge => (bound as u64).max(1)..=u64::MAX,
                Comparison::Eq => (bound as u64).max(1)..=bound as u64,
                Comparison::Ne => 1..=u64::MAX,
            }
        }
        _ => 1..=u64::MAX,
    }
}

impl Step {
    pub fn new(to: Move, predicates: Vec<Predicate>, span: Range<usize>) -> Self {
        let plain_predicates = predicates
            .iter()
            .take_while(|predicate| matches!(predicate, Predicate::Test(_)))
            .count();
        Self { to, predicates, plain_predicates, descent: None, span }
    }

    /// The predicates before the first that depends on position.
    pub fn plain(&self) -> &[Predicate] {
        &self.predicates[..self.plain_predicates]
    }

    /// The rest.
    pub fn positional(&self) -> &[Predicate] {
        &self.predicates[self.plain_predicates..]
    }

    pub fn is_positional(&self) -> bool {
        self.plain_predicates < self.predicates.len()
    }

    /// Whether it gives at most one node for each context.
    pub fn gives_one(&self) -> bool {
        matches!(self.to.axis, Axis::Itself | Axis::Parent)
            || (self.to.axis == Axis::Attribute && matches!(self.to.test.names, Names::Exactly(..)))
            || self
                .predicates
                .iter()
                .any(|predicate| matches!(predicate, Predicate::At(_) | Predicate::Last))
    }

    /// The order of its nodes, given that of its contexts.
    pub fn order(&self, contexts: Order) -> Order {
        let by_axis = match self.to.axis {
            _ if contexts == Order::Single && self.gives_one() => Order::Single,
            Axis::Itself => contexts,
            Axis::Child | Axis::Attribute | Axis::Namespace => contexts.max(Order::Level),
            Axis::Parent | Axis::FollowingSibling | Axis::PrecedingSibling
                if contexts <= Order::Level =>
            {
                Order::Level
            }
            _ => Order::Nested,
        };
        let has_children = self.to.test.wants(NodeKind::Element)
            && !matches!(self.to.axis, Axis::Attribute | Axis::Namespace);
        if has_children { by_axis } else { by_axis.min(Order::Flat) }
    }

    fn is_any(&self, axis: Axis) -> bool {
        self.to.axis == axis && self.to.test == ANY_NODE && self.predicates.is_empty()
    }
}

/// Drops `.`, fuses `//x` into one step, and works out each step's descent.
pub(super) fn optimize(written: Vec<Step>) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for mut step in written.into_iter().filter(|step| !step.is_any(Axis::Itself)) {
        if let Some(previous) =
            steps.last_mut().filter(|previous| previous.is_any(Axis::DescendantOrSelf))
        {
            match step.to.axis {
                Axis::Child | Axis::Descendant if !step.is_positional() => {
                    step.to.axis = Axis::Descendant;
                    step.span.start = previous.span.start;
                    steps.pop();
                }
                Axis::Child | Axis::Attribute | Axis::Namespace => {
                    previous.to.test = Test::containers()
                }
                _ => {}
            }
        }
        steps.push(step);
    }
    for first in 0..steps.len() {
        steps[first].descent = descent(&steps[first..]);
    }
    steps
}

fn descent(steps: &[Step]) -> Option<Descent> {
    // Positions count from each context, so a step that has them is a scan by itself.
    let joins = |pair: &[Step]| {
        pair[0].predicates.is_empty() && pair[1].to.axis.descends() && !pair[1].is_positional()
    };
    let first =
        steps.first().filter(|first| first.to.axis.descends() && first.to.axis != Axis::Itself)?;
    let mut len = 1 + steps.windows(2).take(MAX_MOVES - 1).take_while(|pair| joins(pair)).count();
    // Elements have paths and counts, so it is better to find them and go on to their text.
    len -= usize::from(
        len > 1
            && !steps[len - 1].to.test.is_of_containers()
            && steps[len - 1].to.axis == Axis::Child,
    );
    let (last, rest) = (&steps[len - 1], if first.is_positional() { &[] } else { &steps[len..] });
    Some(Descent {
        moves: steps[..len].iter().map(|step| step.to.clone()).collect(),
        then: rest.first().map(|next| next.to.clone()).filter(|next| {
            next.axis == Axis::Attribute
                || (next.axis == Axis::Child && next.test.is_of_containers())
        }),
        clauses: probe::clauses(last.plain(), rest),
        routes: Routes::default(),
    })
}

impl Term {
    /// The steps of a path from the context node, which has none if it is `.`.
    pub fn relative_steps(&self) -> Option<&[Step]> {
        match &self.op {
            Op::Path(Start::Context, steps) => Some(steps),
            Op::Item if self.is_one(Kind::Node) => Some(&[]),
            _ => None,
        }
    }
}
