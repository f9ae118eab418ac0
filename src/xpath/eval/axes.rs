//! The thirteen axes, from one node, in either direction.

use super::Evaluator;
use crate::dom::test::{Names, Test};
use crate::dom::walk::Visit;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::id::{NodeId, slot};
use crate::format::node::{NodeKind, NodeRef};
use crate::xpath::plan::step::Move;
use crate::xpath::syntax::Axis;

pub(super) type Visitor<'a> = &'a mut dyn FnMut(NodeRef<'_>) -> Flow;

/// Runs a walk that `ends` may cut short, which is not an early end for whoever asked for the walk.
pub(super) fn until(
    walk: impl FnOnce(Visitor<'_>) -> Flow,
    ends: impl Fn(NodeId) -> bool,
    visit: Visitor<'_>,
) -> Flow {
    let mut has_ended = false;
    let flow = walk(&mut |node| {
        has_ended = ends(node.id());
        if has_ended { Err(Halt::Enough) } else { visit(node) }
    });
    if has_ended { Ok(()) } else { flow }
}

impl Evaluator<'_> {
    /// In document order.
    #[inline]
    pub(super) fn forward(&self, to: &Move, node: NodeRef<'_>, visit: &mut impl Visit) -> Flow {
        match (to.axis, &to.test.names) {
            (Axis::Child, _) => self.tree.children(node, &to.test, visit),
            (Axis::Attribute, _) if !to.test.wants(NodeKind::Attribute) => Ok(()),
            (Axis::Attribute, Names::Exactly(key, name)) => {
                node.attribute(*key, name).map_or(Ok(()), visit)
            }
            _ => self.forward_rarely(to, node, visit),
        }
    }

    fn forward_rarely(&self, to: &Move, node: NodeRef<'_>, visit: Visitor<'_>) -> Flow {
        let (tree, test) = (self.tree, &to.test);
        match to.axis {
            Axis::Child => tree.children(node, test, visit),
            Axis::Attribute => {
                node.attributes().filter(|&attribute| test.admits(attribute)).try_for_each(visit)
            }
            Axis::Namespace => self.namespaces(node, test, visit),
            Axis::Itself => self.offer(node, test, visit),
            Axis::Parent => node.parent().map_or(Ok(()), |id| {
                tree.with_near(node.page, id, |parent| self.offer(parent, test, visit))
            }),
            Axis::Descendant | Axis::DescendantOrSelf => {
                if to.axis == Axis::DescendantOrSelf {
                    self.offer(node, test, visit)?;
                }
                tree.nodes_in(node.page, node.id().next()..tree.end_of(node)?, test, visit)
            }
            Axis::Ancestor | Axis::AncestorOrSelf => {
                self.ancestors_from(NodeId::DOCUMENT, to, node, visit)
            }
            Axis::FollowingSibling => tree.following_siblings(node, test, visit),
            Axis::PrecedingSibling => match node.parent().filter(|_| !node.is_attached()) {
                Some(parent) => tree.with_near(node.page, parent, |parent| {
                    until(|visit| tree.children(parent, test, visit), |id| id >= node.id(), visit)
                }),
                None => Ok(()),
            },
            Axis::Following => {
                tree.nodes_in(node.page, tree.end_of(node)?..NodeId::END, test, visit)
            }
            Axis::Preceding => tree.nodes_in(
                node.page,
                NodeId::DOCUMENT..node.id(),
                test,
                &mut self.without_ancestors(node, visit),
            ),
        }
    }

    /// Whether [`Self::backward`] knows an axis.
    pub(super) fn can_reverse(axis: Axis) -> bool {
        axis.is_reverse()
            || matches!(
                axis,
                Axis::Child | Axis::Descendant | Axis::Following | Axis::FollowingSibling
            )
    }

    /// In reverse document order.
    pub(super) fn backward(&self, to: &Move, node: NodeRef<'_>, visit: Visitor<'_>) -> Flow {
        let (tree, test) = (self.tree, &to.test);
        match to.axis {
            Axis::Child => tree.children_backward(node, test, visit),
            Axis::Descendant => {
                tree.nodes_in_backward(node.id().next()..tree.end_of(node)?, test, visit)
            }
            Axis::Following => tree.nodes_in_backward(tree.end_of(node)?..NodeId::END, test, visit),
            Axis::Preceding => tree.nodes_in_backward(
                NodeId::DOCUMENT..node.id(),
                test,
                &mut self.without_ancestors(node, visit),
            ),
            Axis::PrecedingSibling => tree.preceding_siblings(node, test, visit),
            Axis::FollowingSibling => match node.parent().filter(|_| !node.is_attached()) {
                Some(parent) => tree.with_near(node.page, parent, |parent| {
                    until(
                        |visit| tree.children_backward(parent, test, visit),
                        |id| id <= node.id(),
                        visit,
                    )
                }),
                None => Ok(()),
            },
            _ => {
                if to.axis == Axis::AncestorOrSelf {
                    self.offer(node, test, visit)?;
                }
                tree.ancestors(node, &mut |ancestor: NodeRef<'_>| self.offer(ancestor, test, visit))
            }
        }
    }

    pub(super) fn offer(&self, node: NodeRef<'_>, test: &Test<'_>, visit: Visitor<'_>) -> Flow {
        if test.admits(node) { visit(node) } else { Ok(()) }
    }

    /// The nodes of an ancestor axis that are not before `floor`, in document order.
    pub(super) fn ancestors_from(
        &self,
        floor: NodeId,
        to: &Move,
        node: NodeRef<'_>,
        visit: Visitor<'_>,
    ) -> Flow {
        let mut line = self.ancestor_ids(node, floor)?;
        line.extend((to.axis == Axis::AncestorOrSelf).then(|| node.id()));
        line.into_iter().try_for_each(|id| {
            self.tree.with_near(node.page, id, |node| self.offer(node, &to.test, visit))
        })
    }

    /// Outermost first.
    fn ancestor_ids(&self, node: NodeRef<'_>, floor: NodeId) -> Result<Vec<NodeId>> {
        let mut ids = Vec::new();
        let mut keep = |ancestor: NodeRef<'_>| {
            ids.push(ancestor.id());
            Ok(())
        };
        halted(until(|visit| self.tree.ancestors(node, visit), |id| id < floor, &mut keep))?;
        ids.reverse();
        Ok(ids)
    }

    /// Whether `earlier`, which starts before `node`, is one of its ancestors.
    pub(super) fn holds(&self, earlier: NodeRef<'_>, node: NodeRef<'_>) -> Result<bool> {
        let ends_before = self.tree.last_page(earlier)? < node.page.number;
        Ok(!ends_before && self.tree.end_of(earlier)? > node.id())
    }

    fn without_ancestors(&self, node: NodeRef<'_>, visit: Visitor<'_>) -> impl Visit {
        move |earlier: NodeRef<'_>| if self.holds(earlier, node)? { Ok(()) } else { visit(earlier) }
    }

    fn namespaces(&self, node: NodeRef<'_>, test: &Test<'_>, visit: Visitor<'_>) -> Flow {
        if node.kind() != NodeKind::Element || !test.wants(NodeKind::Namespace) {
            return Ok(());
        }
        let mut wanted = self
            .tree
            .namespace_nodes(node)?
            .zip(slot::NAMESPACES..)
            .filter(|(binding, _)| test.names.admit(&binding.prefix));
        wanted.try_for_each(|(_, slot)| visit(NodeRef { slot, ..node }))
    }
}
