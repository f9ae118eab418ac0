//! Unions.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use super::item::{Focus, ItemRef};
use super::sink::Sink;
use super::sorter::Sorter;
use super::{Evaluator, Run};
use crate::error::{Flow, Halt, Result, halted};
use crate::format::id::NodeId;
use crate::parallel::STACK_BYTES;
use crate::xpath::plan::term::{Op, Start, Term};

/// Paths over fewer pages are sorted sooner than threads start.
const WORTH_THREADS: u32 = 64;

/// Each has a thread, its pages and perhaps a sorter.
const MOST_STREAMS: usize = 3;

const LONGEST_BATCH: usize = 2048;
const BATCHES_AHEAD: usize = 4;

impl Evaluator<'_> {
    pub(super) fn union(&self, terms: &[Term], focus: Focus<'_>, sink: &mut dyn Sink) -> Flow {
        if !sink.ignores_order() && self.are_long_scans(terms, focus)? {
            return self.merge_streams(terms, focus, sink);
        }
        let mut sorter = Sorter::new(self.tree);
        terms.iter().try_for_each(|term| self.each(term, focus, &mut sorter))?;
        sorter.finish(sink)
    }

    fn are_long_scans(&self, terms: &[Term], focus: Focus<'_>) -> Result<bool> {
        if self.threads == 1 || !(2..=MOST_STREAMS).contains(&terms.len()) {
            return Ok(false);
        }
        let context_pages = match focus.item {
            ItemRef::Node(node) if self.tree.stored().is_some() => {
                self.tree.last_page(node)? - node.page.number
            }
            _ => 0,
        };
        Ok(context_pages >= WORTH_THREADS
            && terms.iter().all(|term| {
                matches!(term.op, Op::Path(Start::Root | Start::Context, _))
                    && term.uses.variable.is_none()
            }))
    }

    /// Runs the paths side by side, so that the first node comes as soon as each has found one.
    fn merge_streams(&self, terms: &[Term], focus: Focus<'_>, sink: &mut dyn Sink) -> Flow {
        let (cancelled, threads) = (AtomicBool::new(false), self.threads / terms.len());
        let run = Run { cancelled: Some(&cancelled), ..self.run };
        thread::scope(|scope| {
            let start = |term| {
                let (sender, batches) = sync_channel(BATCHES_AHEAD);
                let produce =
                    move || Evaluator::of_run(run, threads.max(1)).send_nodes(term, focus, &sender);
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, produce)?;
                Ok(batches.into_iter().flatten())
            };
            let streams = terms.iter().map(start).collect::<Result<Vec<_>, Halt>>();
            let flow = streams.and_then(|streams| self.merge_in_order(streams, sink));
            cancelled.store(true, Relaxed);
            flow
        })
    }

    /// Batches start with one node, so that the first comes at once.
    fn send_nodes(&self, term: &Term, focus: Focus<'_>, sender: &SyncSender<Vec<Result<NodeId>>>) {
        let (mut batch, mut size) = (Vec::new(), 1);
        let flow = self.each(term, focus, &mut |item: ItemRef<'_>| {
            batch.push(Ok(item.node()?.id()));
            if batch.len() == size {
                size = LONGEST_BATCH.min(2 * size);
                sender.send(std::mem::take(&mut batch)).map_err(|_| Halt::Enough)?;
            }
            Ok(())
        });
        batch.extend(halted(flow).err().map(Err));
        sender.send(batch).ok();
    }

    fn merge_in_order(
        &self,
        mut streams: Vec<impl Iterator<Item = Result<NodeId>>>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let next = |stream: &mut _| Iterator::next(stream).unwrap_or(Ok(NodeId::END));
        let mut heads = streams.iter_mut().map(next).collect::<Result<Vec<NodeId>>>()?;
        while let Some(least) = heads.iter().copied().min().filter(|&least| least != NodeId::END) {
            self.tree.with_node(least, |node| sink.item(ItemRef::Node(node)))?;
            for (head, stream) in
                heads.iter_mut().zip(&mut streams).filter(|(head, _)| **head == least)
            {
                *head = next(stream)?;
            }
        }
        Ok(())
    }
}
