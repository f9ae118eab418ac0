//! The tree's walks as sources for iterators: each remembers its last node and starts again there.

use super::iter::Source;
use super::node::Node;
use super::test::Test;
use super::walk::nth;
use crate::error::{Halt, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::store::directory::Counted;

/// Skipping fewer children is quicker on foot.
const WORTH_JUMPING: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Children,
    Descendants,
    Ancestors,
    Attributes,
}

pub(super) struct Walk<'d> {
    origin: Node<'d>,
    route: Route,
    test: Test<'static>,
    /// The node last given, or the origin.
    latest: NodeId,
    /// Where the descendants end, once that is known.
    end: Option<NodeId>,
}

impl<'d> Walk<'d> {
    pub fn new(origin: Node<'d>, route: Route, test: Test<'static>) -> Self {
        Self { origin, route, test, latest: origin.id(), end: None }
    }

    fn jump(&self, skip: u64) -> Result<Option<Counted<NodeId>>> {
        let tree = self.origin.tree();
        self.origin.with(|parent| match parent.is_local() {
            true => Ok(None),
            false => tree.nth_child(parent, &self.test, self.latest.next(), skip),
        })
    }

    fn walk(&mut self, skip: u64) -> Result<Counted<NodeId>> {
        let (tree, test, is_first) =
            (self.origin.tree(), &self.test, self.latest == self.origin.id());
        if self.route == Route::Descendants && self.end.is_none() {
            self.end = Some(self.origin.with(|origin| tree.end_of(origin))?);
        }
        nth(skip, |visit| {
            tree.with_node::<_, Halt>(self.latest, |latest| match self.route {
                Route::Children if is_first => tree.children(latest, test, visit),
                Route::Children => tree.following_siblings(latest, test, visit),
                Route::Descendants => tree.nodes_in(
                    latest.page,
                    self.latest.next()..self.end.unwrap_or_default(),
                    test,
                    visit,
                ),
                Route::Ancestors => tree.ancestors(latest, visit),
                Route::Attributes => {
                    let element = if is_first {
                        latest
                    } else {
                        NodeRef { slot: self.origin.id().slot(), ..latest }
                    };
                    element.attributes_after(latest.slot).try_for_each(visit)
                }
            })
        })
    }
}

impl<'d> Source<Node<'d>> for Walk<'d> {
    fn advance(&mut self, skip: u64) -> Result<Counted<Node<'d>>> {
        if matches!(self.route, Route::Children | Route::Descendants) {
            self.origin.whole()?;
        }
        let jumped = if self.route == Route::Children && skip >= WORTH_JUMPING {
            self.jump(skip)?
        } else {
            None
        };
        Ok(match jumped.map_or_else(|| self.walk(skip), Ok)? {
            Counted::Found(id) => {
                self.latest = id;
                Counted::Found(self.origin.at(id))
            }
            Counted::Short(count) => Counted::Short(count),
        })
    }

    fn last(&mut self) -> Result<Option<Node<'d>>> {
        let (tree, origin, latest) = (self.origin.tree(), self.origin, self.latest);
        let last = match (self.route, self.end) {
            (Route::Children, _) => {
                origin.first(|node, visit| tree.children_backward(node, &self.test, visit))?
            }
            (Route::Descendants, Some(end)) => {
                origin.first(|_, visit| tree.nodes_in_backward(latest..end, &self.test, visit))?
            }
            _ => {
                return std::iter::from_fn(|| self.advance(0).map(Counted::found).transpose())
                    .try_fold(None, |_, node| node.map(Some));
            }
        };
        Ok(last.filter(|last| last.id() > latest))
    }
}
