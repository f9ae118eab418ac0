//! Whether a descent leads to a node, judged by its ancestors, where no path can say.

use crate::dom::tree::Tree;
use crate::error::{Error, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::xpath::plan::automaton::State;
use crate::xpath::plan::step::Move;

/// A further condition on the node that a move, given by its index, reaches.
pub(crate) type Guard<'a> = &'a dyn Fn(usize, NodeRef<'_>) -> Result<bool>;

/// Remembers the ancestors of the last node, so that nodes in document order cost a step each.
pub(crate) struct Lineage<'a> {
    moves: &'a [Move],
    context: NodeRef<'a>,
    guard: Option<Guard<'a>>,
    /// From the context down.
    line: Vec<(NodeId, State)>,
}

impl<'a> Lineage<'a> {
    pub fn new(moves: &'a [Move], context: NodeRef<'a>) -> Self {
        Self { moves, context, guard: None, line: Vec::new() }
    }

    pub fn guarded(self, guard: Guard<'a>) -> Self {
        Self { guard: Some(guard), ..self }
    }

    fn passes(&self, index: usize, node: NodeRef<'_>) -> Result<bool> {
        Ok(self.moves[index].test.admits(node)
            && self.guard.map_or(Ok(true), |guard| guard(index, node))?)
    }

    fn first_state(&self) -> Result<State> {
        State::default().begin(self.moves, |index| self.passes(index, self.context))
    }

    fn enter(&self, state: State, node: NodeRef<'_>) -> Result<State> {
        state.enter(self.moves, |index| self.passes(index, node))
    }

    pub fn accepts_context(&self) -> Result<bool> {
        Ok(self.first_state()?.accepts(self.moves))
    }

    /// `node` must be below the context.
    pub fn accepts(&mut self, tree: &Tree, node: NodeRef<'_>) -> Result<bool> {
        if self.line.is_empty() {
            self.line.push((self.context.id(), self.first_state()?));
        }
        let (mut unknown, mut above) = (Vec::new(), node.parent());
        let known = loop {
            let id = above.ok_or_else(|| Error::damaged("a node is outside its ancestor"))?;
            if let Ok(position) = self.line.binary_search_by_key(&id, |(known, _)| *known) {
                break position;
            }
            unknown.push(id);
            above = tree.with_near(node.page, id, |ancestor| Ok::<_, Error>(ancestor.parent()))?;
        };
        self.line.truncate(known + 1);
        let mut state = self.line[known].1;
        for &id in unknown.iter().rev() {
            state = tree.with_near(node.page, id, |ancestor| self.enter(state, ancestor))?;
            self.line.push((id, state));
        }
        Ok(self.enter(state, node)?.accepts(self.moves))
    }
}
