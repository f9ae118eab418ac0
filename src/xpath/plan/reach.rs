//! Whether an expression can be answered from one record and the start tags of its ancestors.

use std::cmp::Reverse;

use super::step::{MAX_MOVES, Predicate, Step};
use super::term::{Kind, Op, Start, Term};
use crate::xpath::syntax::{Axis, Function};

/// Where a term's nodes are, from the best known to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Not nodes at all.
    Nowhere,
    /// In the record, at least this deep.
    Inside(Reverse<u32>),
    /// An attribute of an ancestor.
    OnAncestor,
    /// An ancestor, whose content is not in hand.
    Ancestor,
}

const RECORD: Place = inside(0);

const fn inside(depth: u32) -> Place {
    Place::Inside(Reverse(depth))
}

struct Reach {
    current: Place,
    variables: Vec<Place>,
}

impl Default for Reach {
    fn default() -> Self {
        Self { current: RECORD, variables: Vec::new() }
    }
}

impl Reach {
    /// Where the items of `term` are; `None` if it may need more than is in hand.
    fn term(&mut self, term: &Term, context: Place) -> Option<Place> {
        match &term.op {
            Op::Item => Some(context),
            Op::Variable(index) => self.variables.iter().rev().nth(*index).copied(),
            Op::Call(Function::Current, _) => Some(self.current),
            Op::Path(Start::Root, _) => None,
            Op::Path(Start::Context, steps) => self.steps(steps, context),
            Op::Path(Start::Term(start), steps) => {
                self.term(start, context).and_then(|start| self.steps(steps, start))
            }
            Op::Filter(input, predicates) => {
                self.term(input, context).filter(|&input| self.predicates(predicates, input))
            }
            Op::Map(input, body) => {
                self.term(input, context).and_then(|input| self.term(body, input))
            }
            Op::For(input, body) => {
                let input = self.term(input, context)?;
                self.variables.push(input);
                let body = self.term(body, context);
                self.variables.pop();
                body
            }
            op => {
                let worst =
                    term.operands().into_iter().try_fold(Place::Nowhere, |worst, operand| {
                        Some(worst.max(self.term(operand, context)?))
                    })?;
                use Function::*;
                match op {
                    Op::Union(_) | Op::Sequence(_) | Op::If(_) | Op::Once(_) => Some(worst),
                    Op::Or(_)
                    | Op::And(_)
                    | Op::Call(
                        Name | LocalName | NamespaceUri | Count | Boolean | Not | Exists | Empty,
                        _,
                    ) => Some(Place::Nowhere),
                    _ => (worst != Place::Ancestor).then_some(Place::Nowhere),
                }
            }
        }
    }

    fn steps(&mut self, steps: &[Step], context: Place) -> Option<Place> {
        steps.iter().try_fold(context, |place, step| {
            let depth = if let Place::Inside(depth) = place { Some(depth.0) } else { None };
            let next = match (step.to.axis, depth) {
                (Axis::Itself | Axis::DescendantOrSelf, Some(_)) | (Axis::Itself, None) => place,
                (
                    Axis::Child | Axis::Descendant | Axis::Attribute | Axis::Namespace,
                    Some(depth),
                ) => inside(depth + 1),
                (Axis::Parent, Some(depth @ 1..)) => inside(depth - 1),
                (Axis::FollowingSibling | Axis::PrecedingSibling, Some(1..)) => place,
                (Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf, _) => Place::Ancestor,
                (Axis::Attribute | Axis::Namespace, None) => Place::OnAncestor,
                _ => return None,
            };
            self.predicates(&step.predicates, next).then_some(next)
        })
    }

    fn predicates(&mut self, predicates: &[Predicate], context: Place) -> bool {
        predicates.iter().filter_map(Predicate::term).all(|term| self.term(term, context).is_some())
    }
}

impl Term {
    /// Whether its values need only the context node's subtree and its ancestors' start tags.
    pub fn stays_in_record(&self) -> bool {
        Reach::default().term(self, RECORD).is_some_and(|place| place != Place::Ancestor)
    }

    /// The same from a node `depth` levels inside the record, or from an ancestor; its nodes may be ancestors.
    pub fn is_in_reach(&self, depth: Option<u32>) -> bool {
        let context = depth.map_or(Place::Ancestor, inside);
        Reach { current: context, ..Reach::default() }.term(self, context).is_some()
    }

    /// Its steps, if it selects elements that can be recognised as they stream past: it goes
    /// down from the document, and looks at nothing above a record but names and attributes.
    pub fn streaming_steps(&self) -> Option<&[Step]> {
        let Op::Path(Start::Root | Start::Context, steps) = &self.op else { return None };
        let (last, above) = steps.split_last()?;
        let is_plain = |step: &Step| {
            step.to.axis.descends()
                && !step.is_positional()
                && !Predicate::uses(&step.predicates).current
        };
        let streams = self.kind == Kind::Node
            && steps.len() <= MAX_MOVES
            && steps.iter().all(is_plain)
            && last.to.test.is_of_containers()
            && above
                .iter()
                .all(|step| Reach::default().predicates(&step.predicates, Place::Ancestor))
            && Reach::default().predicates(&last.predicates, RECORD);
        streams.then_some(steps)
    }
}
