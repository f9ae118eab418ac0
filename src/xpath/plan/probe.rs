//! What must be true below an anchor for it to matter, in a form that indexes can answer.
//!
//! A probe names *witnesses*, elements or attributes below the anchor, and a check on their value.
//! Probes are necessary conditions only: the predicates they come from still decide.

use std::ops::Range;
use std::sync::Arc;

use super::step::{MAX_MOVES, Move, Predicate, Step};
use super::term::{Kind, Needle, Op, Term};
use crate::dom::test::{Names, Test};
use crate::format::node::NodeKind;
use crate::xpath::syntax::{Axis, Comparison, Function};

/// At least one of these probes has a witness.
pub(crate) type Clause = Vec<Probe>;

pub(crate) struct Probe {
    pub place: Place,
    pub check: Check,
    /// The part of the expression that it comes from.
    pub span: Range<usize>,
}

/// Where witnesses are, from the anchor.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Place {
    pub moves: Vec<Move>,
    pub end: End,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum End {
    /// The element that the moves reach.
    #[default]
    Element,
    /// One of its text nodes.
    Text,
    Attribute(u64, String),
}

pub(crate) enum Check {
    /// With a value that is the same for every anchor.
    Compare(Comparison, Arc<Term>),
    StartsWith(Box<str>),
    Contains(Arc<Needle>),
    Exists,
}

impl Check {
    /// Whether it looks for a value that changes from one scan to the next.
    pub fn is_join(&self) -> bool {
        matches!(self, Self::Compare(Comparison::Eq, operand) if !operand.uses.is_constant())
    }

    /// Lower for those that tend to leave less.
    fn rank(&self) -> u8 {
        match self {
            Self::Compare(Comparison::Eq, _) => (!self.is_join()).into(),
            Self::Compare(..) | Self::StartsWith(_) => 2,
            Self::Contains(_) => 3,
            Self::Exists => 4,
        }
    }
}

impl Place {
    fn after(&self, to: &Move) -> Option<Self> {
        let (mut moves, mut end) = (self.moves.clone(), End::Element);
        match (to.axis, &to.test.names) {
            _ if self.end != End::Element || moves.len() == MAX_MOVES => return None,
            (Axis::Attribute, Names::Exactly(key, name)) if to.test.wants(NodeKind::Attribute) => {
                end = End::Attribute(*key, name.to_string())
            }
            (Axis::Child, _) if to.test == Test::TEXT => end = End::Text,
            (axis, _) if axis.descends() && to.test.is_of_containers() => moves.push(to.clone()),
            _ => return None,
        }
        Some(Self { moves, end })
    }
}

/// What follows from an anchor's `predicates` holding and the steps after it finding something,
/// the most promising first.
pub(super) fn clauses(predicates: &[Predicate], rest: &[Step]) -> Vec<Clause> {
    let mut found = Vec::new();
    from_predicates(predicates, &Place::default(), &mut found);
    from_path(rest, &Place::default(), Check::Exists, 0..0, &mut found);
    found.sort_by_key(rank);
    found
}

fn rank(clause: &Clause) -> Option<u8> {
    clause.iter().map(|probe| probe.check.rank()).max()
}

fn from_predicates(predicates: &[Predicate], at: &Place, found: &mut Vec<Clause>) {
    for predicate in predicates {
        if let Predicate::Test(term) = predicate {
            from_condition(term, at, found);
        }
    }
}

fn from_condition(term: &Term, at: &Place, found: &mut Vec<Clause>) {
    let (subject, check) = match &term.op {
        Op::And(terms) => return terms.iter().for_each(|term| from_condition(term, at, found)),
        Op::Or(terms) | Op::Union(terms) => {
            let best = |term| {
                let mut clauses = Vec::new();
                from_condition(term, at, &mut clauses);
                clauses.into_iter().min_by_key(rank)
            };
            let alternatives: Option<Vec<Clause>> = terms.iter().map(best).collect();
            return found
                .extend(alternatives.map(|clauses| clauses.into_iter().flatten().collect()));
        }
        Op::Call(Function::Boolean, terms) => return from_condition(&terms[0], at, found),
        Op::Call(Function::Exists, terms) => (&terms[0], Check::Exists),
        // A boolean is compared with whether there are nodes, not with their values.
        Op::Compare(_, _, right) if matches!(right.kind, Kind::Boolean | Kind::Any) => return,
        Op::Compare(comparison, left, right)
            if right.uses.has_focus() || *comparison == Comparison::Ne =>
        {
            (&**left, Check::Exists)
        }
        Op::Compare(comparison, left, right) => {
            (&**left, Check::Compare(*comparison, Arc::clone(right)))
        }
        Op::Contains(text, needle) if !needle.whole.needle().is_empty() => {
            (&**text, Check::Contains(Arc::clone(needle)))
        }
        Op::Call(Function::StartsWith, terms) => match &terms[1].op {
            Op::String(start) if !start.is_empty() => (&terms[0], Check::StartsWith(start.clone())),
            _ => return,
        },
        _ => (term, Check::Exists),
    };
    if let Some(steps) = subject.relative_steps() {
        from_path(steps, at, check, term.span.clone(), found);
    }
}

fn from_path(
    steps: &[Step],
    at: &Place,
    mut check: Check,
    span: Range<usize>,
    found: &mut Vec<Clause>,
) {
    let mut place = at.clone();
    for step in steps {
        let Some(next) = place.after(&step.to) else {
            check = Check::Exists;
            break;
        };
        place = next;
        from_predicates(&step.predicates, &place, found);
    }
    if !matches!(check, Check::Exists) || place != *at {
        found.push(vec![Probe { place, check, span }]);
    }
}
