//! The sibling, following and preceding axes from one context after another.
//!
//! `//a[following-sibling::b]` would cross the same long gap to the same `b` from every `a`. So the
//! gap that a step last crossed is remembered, and no stretch of it is searched twice.

use std::collections::VecDeque;
use std::ops::Range;

use super::Evaluator;
use super::axes::{Visitor, until};
use super::item::{ItemRef, Scope};
use crate::dom::test::ANY_NODE;
use crate::dom::walk::nth;
use crate::error::{Flow, Halt, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::format::page::BEYOND;
use crate::xpath::plan::step::{Predicate, Step};
use crate::xpath::syntax::Axis;

const KEPT_GAPS: usize = 8;

/// Siblings within so few tokens are quicker to search again.
const WORTH_REMEMBERING: u32 = 128;

/// A stretch with no node that a step wants, but for `nearest` at its far end.
#[derive(Clone, Copy)]
struct Gap {
    step: *const Step,
    /// Whose children it is among; the document if it is among all nodes.
    parent: NodeId,
    origin: NodeId,
    nearest: Option<NodeId>,
}

#[derive(Default)]
pub(super) struct Gaps(VecDeque<Gap>);

impl Gaps {
    fn take(&mut self, step: &Step, parent: NodeId) -> Option<Gap> {
        self.0.remove(
            self.0.iter().position(|gap| std::ptr::eq(gap.step, step) && gap.parent == parent)?,
        )
    }

    fn keep(&mut self, gap: Gap) {
        self.0.truncate(KEPT_GAPS - 1);
        self.0.push_front(gap);
    }
}

/// What a step's gaps are kept under, if they are worth keeping and the same for every context.
fn family(node: NodeRef<'_>, step: &Step) -> Option<NodeId> {
    let parent = match step.to.axis {
        Axis::Following | Axis::Preceding => NodeId::DOCUMENT,
        Axis::FollowingSibling | Axis::PrecedingSibling
            if !node.is_attached() && node.id() != NodeId::DOCUMENT =>
        {
            let link = node.token().parent;
            let is_wide = link & BEYOND != 0
                || node.page.tokens[link as usize].end - link > WORTH_REMEMBERING;
            node.parent().filter(|&parent| is_wide && parent == node.page.follow(link))?
        }
        _ => return None,
    };
    Predicate::uses(step.plain()).is_constant().then_some(parent)
}

impl Evaluator<'_> {
    /// The nodes of a step that pass its plain predicates, nearest first.
    pub(super) fn outward(
        &self,
        node: NodeRef<'_>,
        step: &Step,
        scope: &Scope<'_>,
        visit: Visitor<'_>,
    ) -> Flow {
        let (axis, plain) = (step.to.axis, step.plain());
        let passing = |node: NodeRef<'_>, visit: Visitor<'_>| {
            if self.passes(plain, ItemRef::Node(node), scope)? { visit(node) } else { Ok(()) }
        };
        let Some(parent) = family(node, step) else {
            let visit = &mut |node: NodeRef<'_>| passing(node, visit);
            return if axis.is_reverse() {
                self.backward(&step.to, node, visit)
            } else {
                self.forward(&step.to, node, visit)
            };
        };
        let search = |from: NodeRef<'_>, range, visit: Visitor<'_>| {
            self.along(step, from, range, &mut |node| passing(node, visit))
        };
        let origin = if axis.is_reverse() { node.id() } else { self.tree.end_of(node)? };
        let known = self.gaps.borrow_mut().take(step, parent).filter(|gap| gap.origin <= origin);
        let first_in =
            |range| -> Result<_> { Ok(nth(0, |visit| search(node, range, visit))?.found()) };
        let nearest = match (known, axis.is_reverse()) {
            (Some(gap), false) if gap.nearest.is_none_or(|nearest| nearest >= origin) => {
                gap.nearest
            }
            (_, false) => first_in(origin..NodeId::END)?,
            (Some(gap), true) => first_in(gap.origin..origin)?.or(gap.nearest),
            (None, true) => first_in(NodeId::DOCUMENT..origin)?,
        };
        self.gaps.borrow_mut().keep(Gap { step, parent, origin, nearest });

        let Some(nearest) = nearest else { return Ok(()) };
        let beyond =
            if axis.is_reverse() { NodeId::DOCUMENT..nearest } else { nearest.next()..NodeId::END };
        let mut visit = |found: NodeRef<'_>| {
            if axis == Axis::Preceding && self.holds(found, node)? { Ok(()) } else { visit(found) }
        };
        self.tree.with_near::<_, Halt>(node.page, nearest, |nearest| {
            visit(nearest).and_then(|()| search(nearest, beyond, &mut visit))
        })
    }

    /// The nodes in `range` on one side of `from`, ancestors included.
    fn along(
        &self,
        step: &Step,
        from: NodeRef<'_>,
        range: Range<NodeId>,
        visit: Visitor<'_>,
    ) -> Flow {
        let (tree, test) = (self.tree, &step.to.test);
        match step.to.axis {
            Axis::Following => tree.nodes_in(from.page, range, test, visit),
            Axis::Preceding => tree.nodes_in_backward(range, test, visit),
            Axis::FollowingSibling => tree.following_siblings(from, test, visit),
            // Every sibling is walked, so that the walk stops at the range's start, wanted or not.
            _ => until(
                |visit| tree.preceding_siblings(from, &ANY_NODE, visit),
                |id| id < range.start,
                &mut |node| self.offer(node, test, visit),
            ),
        }
    }
}
