//! Putting nodes in document order, without repeats, in bounded memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::item::ItemRef;
use super::sink::Sink;
use crate::dom::tree::Tree;
use crate::error::{Flow, Result};
use crate::format::id::NodeId;
use crate::spill;

const ID_BYTES: usize = size_of::<u64>();

pub(super) struct Sorter<'t> {
    tree: &'t Tree,
    waiting: BinaryHeap<Reverse<NodeId>>,
    capacity: usize,
    /// Sorted runs that did not fit, as ranges of the file.
    spilled: Option<(File, Vec<Range<u64>>)>,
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
        let (mut file, mut runs) =
            self.spilled.take().map_or_else(|| spill::file().map(|file| (file, Vec::new())), Ok)?;
        let mut writer = BufWriter::new(&file);
        self.take_sorted().try_for_each(|id| writer.write_all(&u64::from(id).to_le_bytes()))?;
        writer.into_inner().map_err(|error| error.into_error())?;
        runs.push(runs.last().map_or(0, |run: &Range<u64>| run.end)..file.stream_position()?);
        self.spilled = Some((file, runs));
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
        let Some((file, runs)) = self.spilled.take() else {
            return self.take_sorted().try_for_each(|id| self.give(id, sink));
        };
        let buffer = (self.capacity / runs.len()).clamp(64, 8192);
        let mut runs: Vec<Run> =
            runs.into_iter().map(|unread| Run { unread, read: Vec::new() }).collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(&file, buffer)?.map(|id| Reverse((id, index))));
        }
        while let Some(Reverse((id, index))) = heads.pop() {
            self.give(id, sink)?;
            heads.extend(runs[index].next(&file, buffer)?.map(|id| Reverse((id, index))));
        }
        Ok(())
    }
}

struct Run {
    unread: Range<u64>,
    /// Last first.
    read: Vec<[u8; ID_BYTES]>,
}

impl Run {
    fn next(&mut self, mut file: &File, buffer: usize) -> Result<Option<NodeId>> {
        if self.read.is_empty() && !self.unread.is_empty() {
            self.read.resize(
                buffer.min((self.unread.end - self.unread.start) as usize / ID_BYTES),
                [0; ID_BYTES],
            );
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.read_exact(self.read.as_flattened_mut())?;
            self.unread.start += (self.read.len() * ID_BYTES) as u64;
            self.read.reverse();
        }
        Ok(self.read.pop().map(|bytes| u64::from_le_bytes(bytes).into()))
    }
}
