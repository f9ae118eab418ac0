//! Location paths: step after step, in document order, holding as little as the order allows.

use super::Evaluator;
use super::item::{Focus, ItemRef, Scope};
use super::predicates::Known;
use super::sink::{Producer, Sink, Through};
use super::sorter::Sorter;
use crate::dom::walk::nth;
use crate::error::Flow;
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::xpath::plan::step::{Order, Predicate, Step};
use crate::xpath::plan::term::{Count, Op, Start, Term};

impl Evaluator<'_> {
    #[inline]
    pub(super) fn path(
        &self,
        start: &Start,
        steps: &[Step],
        focus: Focus<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        match start {
            Start::Context => self.steps_from(focus.item.node()?, steps, focus.scope, sink),
            Start::Root => self.tree.with_node(NodeId::DOCUMENT, |root| {
                self.steps_from(root, steps, focus.scope, sink)
            }),
            Start::Term(term) => {
                let order = if term.count == Count::One { Order::Single } else { Order::Nested };
                self.steps_from_each(
                    &|sink| self.each(term, focus, sink),
                    order,
                    steps,
                    focus.scope,
                    sink,
                )
            }
        }
    }

    /// `(path)[n]` jumps as `step[n]` does, if the path is one descent.
    pub(super) fn filtered(
        &self,
        input: &Term,
        predicates: &[Predicate],
        focus: Focus<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let plainly = |sink: &mut dyn Sink| {
            self.filter(
                &|sink| self.each(input, focus, sink),
                predicates,
                Known::default(),
                focus.scope,
                sink,
            )
        };
        let (start, steps) = match &input.op {
            Op::Path(Start::Root, steps) => (NodeId::DOCUMENT, steps),
            Op::Path(Start::Context, steps) => (focus.item.node()?.id(), steps),
            _ => return plainly(sink),
        };
        self.tree.with_node(start, |start| match self.plan_scan(start, steps)? {
            Some(scan) if scan.len() == steps.len() && !steps[0].is_positional() => {
                self.scan(&scan, predicates, focus.scope, sink)
            }
            _ => plainly(sink),
        })
    }

    pub(super) fn steps_from(
        &self,
        node: NodeRef<'_>,
        steps: &[Step],
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let Some((first, rest)) = steps.split_first() else {
            return sink.item(ItemRef::Node(node));
        };
        if !node.is_local()
            && let Some(scan) = self.plan_scan(node, steps)?
        {
            let positional = first.positional();
            let order = if first.gives_one() { Order::Single } else { scan.order() };
            return self.steps_from_each(
                &|sink| self.scan(&scan, positional, scope, sink),
                order,
                &steps[scan.len()..],
                scope,
                sink,
            );
        } else if rest.is_empty() {
            return self.step(node, first, scope, sink);
        }
        self.steps_from_each(
            &|sink| self.step(node, first, scope, sink),
            first.order(Order::Single),
            rest,
            scope,
            sink,
        )
    }

    fn steps_from_each(
        &self,
        contexts: Producer<'_>,
        order: Order,
        steps: &[Step],
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let Some(first) = steps.first() else { return contexts(sink) };
        // Steps whose results from one context all come before those from the next need no merging.
        let independent = match order {
            Order::Single => steps.len(),
            Order::Level | Order::Flat => {
                steps.iter().take_while(|step| step.to.axis.stays_inside()).count()
            }
            Order::Nested => steps.iter().take_while(|step| step.to.axis.stays_on_node()).count(),
        };
        let (now, later) = steps.split_at(independent.max(1));
        let body = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, sink: &mut dyn Sink| {
            evaluator.steps_from(item.node()?, now, scope, sink)
        };
        let stage = |sink: &mut dyn Sink| match independent {
            0 => self.merge(contexts, order, first, scope, sink),
            _ => contexts(&mut Through { evaluator: self, body: &body, sink }),
        };
        match later {
            [] => stage(sink),
            _ => self.steps_from_each(
                &stage,
                now.iter().fold(order, |order, step| step.order(order)),
                later,
                scope,
                sink,
            ),
        }
    }

    /// One step from one node, along the links.
    #[inline]
    pub(super) fn step(
        &self,
        node: NodeRef<'_>,
        step: &Step,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let axis = step.to.axis;
        if step.is_positional() {
            self.positional_step(node, step, scope, sink)
        } else if axis.stays_inside() || (axis.is_reverse() && !sink.ignores_order()) {
            self.forward(&step.to, node, &mut |node: NodeRef<'_>| {
                self.offer_node(node, &step.predicates, scope, sink)
            })
        } else {
            self.outward(node, step, scope, &mut |node| sink.item(ItemRef::Node(node)))
        }
    }

    /// Passes a node on if it passes predicates that do not depend on position.
    #[inline]
    pub(crate) fn offer_node(
        &self,
        node: NodeRef<'_>,
        predicates: &[Predicate],
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        if self.passes(predicates, ItemRef::Node(node), scope)? {
            sink.item(ItemRef::Node(node))
        } else {
            Ok(())
        }
    }

    fn positional_step(
        &self,
        node: NodeRef<'_>,
        step: &Step,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let (axis, positional, known) = (step.to.axis, step.positional(), Known::default());
        if matches!(positional[0], Predicate::Last) && Self::can_reverse(axis) {
            let last = nth(0, |visit| {
                let mut found = |item: ItemRef<'_>| visit(item.node()?);
                let visit =
                    &mut |node: NodeRef<'_>| self.offer_node(node, step.plain(), scope, &mut found);
                if axis.is_reverse() {
                    self.forward(&step.to, node, visit)
                } else {
                    self.backward(&step.to, node, visit)
                }
            })?;
            let Some(last) = last.found() else { return Ok(()) };
            let only = |sink: &mut dyn Sink| {
                self.tree.with_near(node.page, last, |last| sink.item(ItemRef::Node(last)))
            };
            return self.filter(&only, &positional[1..], known, scope, sink);
        }
        let nearest_first = |sink: &mut dyn Sink| {
            self.outward(node, step, scope, &mut |node| sink.item(ItemRef::Node(node)))
        };
        if !axis.is_reverse() || step.gives_one() || sink.ignores_order() {
            return self.filter(&nearest_first, positional, known, scope, sink);
        }
        let mut sorter = Sorter::new(self.tree);
        self.filter(&nearest_first, positional, known, scope, &mut sorter)?;
        sorter.finish(sink)
    }
}
