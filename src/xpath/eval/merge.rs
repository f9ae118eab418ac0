//! One step from many nodes whose results overlap or interleave, without visiting any node often.

use super::Evaluator;
use super::axes::until;
use super::item::{ItemRef, Scope};
use super::sink::{Producer, Sink};
use super::sorter::Sorter;
use crate::dom::test::ANY_NODE;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::id::NodeId;
use crate::format::node::{NodeKind, NodeRef};
use crate::xpath::plan::step::{Order, Step};
use crate::xpath::syntax::Axis;

fn each_node(contexts: Producer<'_>, mut visit: impl FnMut(NodeRef<'_>) -> Flow) -> Flow {
    contexts(&mut |item: ItemRef<'_>| visit(item.node()?))
}

/// The parents that have had a context among their children and may have another.
#[derive(Default)]
struct Families(Vec<Family>);

struct Family {
    parent: NodeId,
    end: NodeId,
    latest: NodeId,
}

impl Families {
    /// Notes a context, and gives the one before it with the same parent.
    fn earlier_sibling(
        &mut self,
        evaluator: &Evaluator<'_>,
        node: NodeRef<'_>,
        parent: NodeId,
    ) -> Result<Option<NodeId>> {
        while self.0.pop_if(|family| family.end <= node.id()).is_some() {}
        if let Some(family) = self.0.last_mut().filter(|family| family.parent == parent) {
            return Ok(Some(std::mem::replace(&mut family.latest, node.id())));
        }
        let end =
            evaluator.tree.with_near(node.page, parent, |parent| evaluator.tree.end_of(parent))?;
        self.0.push(Family { parent, end, latest: node.id() });
        Ok(None)
    }
}

impl Evaluator<'_> {
    pub(super) fn merge(
        &self,
        contexts: Producer<'_>,
        order: Order,
        step: &Step,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let (tree, axis, steps) = (self.tree, step.to.axis, std::slice::from_ref(step));
        let whole_step =
            |node: NodeRef<'_>, sink: &mut dyn Sink| self.steps_from(node, steps, scope, sink);
        if step.is_positional() && axis != Axis::Parent {
            return self.sorted(contexts, axis, sink, whole_step);
        }
        match axis {
            // A context inside the one before adds nothing, unless it is an attribute and itself wanted.
            Axis::Descendant | Axis::DescendantOrSelf
                if axis == Axis::Descendant || !step.to.test.wants(NodeKind::Attribute) =>
            {
                let mut covered = NodeId::DOCUMENT;
                each_node(contexts, |node| {
                    if node.id() < covered {
                        return Ok(());
                    }
                    covered = tree.end_of(node)?;
                    whole_step(node, sink)
                })
            }
            // An ancestor that is before the last context is that one's ancestor too.
            Axis::Ancestor | Axis::AncestorOrSelf => {
                let mut floor = NodeId::DOCUMENT;
                each_node(contexts, |node| {
                    let from = std::mem::replace(
                        &mut floor,
                        if axis == Axis::Ancestor { node.id() } else { node.id().next() },
                    );
                    self.ancestors_from(from, &step.to, node, &mut |ancestor| {
                        self.offer_node(ancestor, &step.predicates, scope, sink)
                    })
                })
            }
            Axis::Following | Axis::Preceding => match self.widest_context(contexts, axis)? {
                Some(widest) => tree.with_node(widest, |node| whole_step(node, sink)),
                None => Ok(()),
            },
            Axis::Parent | Axis::FollowingSibling | Axis::PrecedingSibling => {
                let mut families = Families::default();
                let mut from_family = |node: NodeRef<'_>, sink: &mut dyn Sink| {
                    let Some(parent) =
                        node.parent().filter(|_| axis == Axis::Parent || !node.is_attached())
                    else {
                        return Ok(());
                    };
                    match families.earlier_sibling(self, node, parent)? {
                        None => self.step(node, step, scope, sink),
                        Some(earlier) if axis == Axis::PrecedingSibling => {
                            self.siblings_between(earlier, node, step, scope, sink)
                        }
                        Some(_) => Ok(()),
                    }
                };
                match order <= Order::Level {
                    true => each_node(contexts, |node| from_family(node, sink)),
                    false => self.sorted(contexts, axis, sink, from_family),
                }
            }
            _ => self.sorted(contexts, axis, sink, whole_step),
        }
    }

    /// Sorts what `step` gives for each context, passing results on as soon as the axis allows.
    fn sorted(
        &self,
        contexts: Producer<'_>,
        axis: Axis,
        sink: &mut dyn Sink,
        mut step: impl FnMut(NodeRef<'_>, &mut dyn Sink) -> Flow,
    ) -> Flow {
        let mut sorter = Sorter::new(self.tree);
        each_node(contexts, |node| {
            if !axis.is_reverse() && axis != Axis::Parent {
                sorter.release_before(node.id(), sink)?;
            }
            step(node, &mut sorter)
        })?;
        sorter.finish(sink)
    }

    /// The context whose following or preceding nodes include those of all the others.
    fn widest_context(&self, contexts: Producer<'_>, axis: Axis) -> Result<Option<NodeId>> {
        let (mut widest, mut end) = (None, NodeId::END);
        halted(each_node(contexts, |node| {
            if node.id() >= end {
                return Err(Halt::Enough);
            } else if axis == Axis::Following {
                end = self.tree.end_of(node)?;
            }
            widest = Some(node.id());
            Ok(())
        }))?;
        Ok(widest)
    }

    /// The step's nodes among `earlier` and the siblings between it and `node`.
    fn siblings_between(
        &self,
        earlier: NodeId,
        node: NodeRef<'_>,
        step: &Step,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let mut offer = |sibling: NodeRef<'_>| match step.to.test.admits(sibling) {
            true => self.offer_node(sibling, &step.predicates, scope, sink),
            false => Ok(()),
        };
        self.tree.with_near(node.page, earlier, |earlier| {
            offer(earlier)?;
            // Walking every sibling is what makes the walk stop at `node`, wanted or not.
            until(
                |visit| self.tree.following_siblings(earlier, &ANY_NODE, visit),
                |id| id >= node.id(),
                &mut offer,
            )
        })
    }
}
