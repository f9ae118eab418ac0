//! Putting nodes in document order, without repeats, in bounded memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::item::ItemRef;
use super::sink::Sink;
use crate::dom::tree::Tree;
use crate::error::{Flow, Result};
use crate::format::id::NodeId;
use crate::spill::Runs;

const ID_BYTES: usize = size_of::<u64>();

pub(super) struct Sorter<'t> {
    tree: &'t Tree,
    waiting: BinaryHeap<Reverse<NodeId>>,
    capacity: usize,
    spilled: Option<Runs<1>>,
    last_added: Option<NodeId>,
    last_given: Option<NodeId>,
}

impl Sink for Sorter<'_> {
    fn item(&mut self, item: ItemRef<'_>) -> Flow {
        let id = item.node()?.id();
        if self.last_added.replace(id) != Some(id) {
            if self.waiting.len() == self.capacity {
                self.spill()?;
            }
            self.waiting.push(Reverse(id));
        }
        Ok(())
    }

    fn ignores_order(&self) -> bool {
        true
    }
}

impl<'t> Sorter<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let capacity = 1 << (tree.budget.buffer() / ID_BYTES).ilog2();
        Self {
            tree,
            waiting: BinaryHeap::new(),
            capacity,
            spilled: None,
            last_added: None,
            last_given: None,
        }
    }

    fn take_sorted(&mut self) -> impl Iterator<Item = NodeId> + use<> {
        let mut ids = std::mem::take(&mut self.waiting).into_vec();
        ids.sort_unstable_by_key(|id| id.0);
        ids.dedup();
        ids.into_iter().map(|id| id.0)
    }

    fn spill(&mut self) -> Result<()> {
        let mut runs = self.spilled.take().map_or_else(Runs::new, Ok)?;
        runs.add(self.take_sorted().map(|id| [id.into()]))?;
        self.spilled = Some(runs);
        Ok(())
    }

    fn give(&mut self, id: NodeId, sink: &mut dyn Sink) -> Flow {
        if self.last_given.replace(id) == Some(id) {
            return Ok(());
        }
        self.tree.with_node(id, |node| sink.item(ItemRef::Node(node)))
    }

    /// Passes on what it can, given that nothing before `floor` is still to come.
    pub fn release_before(&mut self, floor: NodeId, sink: &mut dyn Sink) -> Flow {
        while self.spilled.is_none()
            && let Some(&Reverse(id)) = self.waiting.peek().filter(|id| id.0 < floor)
        {
            self.waiting.pop();
            self.give(id, sink)?;
        }
        Ok(())
    }

    pub fn finish(mut self, sink: &mut dyn Sink) -> Flow {
        if self.spilled.is_some() {
            self.spill()?;
        }
        let Some(runs) = self.spilled.take() else {
            return self.take_sorted().try_for_each(|id| self.give(id, sink));
        };
        let mut merged = runs.merge(self.capacity)?;
        while let Some([id]) = merged.next()? {
            self.give(id.into(), sink)?;
        }
        Ok(())
    }
}
