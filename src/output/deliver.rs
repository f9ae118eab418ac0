//! Rendering items on the threads that find them, and writing them in order.
//!
//! An item too large for a worker's buffer is left to the writing thread, which streams it.

use std::io::Write;

use super::buffer::{BUFFER_BYTES, Buffer};
use super::outlet;
use crate::dom::tree::Tree;
use crate::dom::{Document, Node};
use crate::error::{Flow, Halt, Result, halted};
use crate::format::node::NodeRef;
use crate::import::{Observer, Progress};
use crate::parallel;
use crate::stream::{Batch, Batches, Selector};
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;
use crate::xpath::eval::sink::Fold;
use crate::xpath::plan::term::Program;
use crate::xpath::plan::value::Owned;

const PART_BYTES: usize = BUFFER_BYTES / 2;
const PAGES_PER_TASK: usize = 4;

/// A node that runs on for more pages than this is not worth trying on a worker.
const LARGE_PAGES: u32 = 3;

/// What a [`Printer`](super::Printer) or an [`Extract`](super::Extract) wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WriteReport {
    /// The number of items or rows.
    pub items: u64,
    /// False if an input was repaired, so that data may be missing.
    pub is_complete: bool,
    /// Why the output may not be what was meant, a sentence each.
    pub notes: Vec<String>,
}

/// The settings of any delivery.
#[derive(Clone, Debug, Default)]
pub(super) struct Terms {
    pub limit: Option<u64>,
    pub observer: Option<Observer>,
}

/// What was delivered.
#[derive(Default)]
pub(super) struct Tally {
    pub items: u64,
    pub guarded: u64,
    /// Whether any item was more than 0, empty or false.
    pub has_substance: bool,
}

type Render<'a> = &'a (dyn Fn(&Evaluator<'_>, ItemRef<'_>, &mut Buffer<'_>) -> Result<()> + Sync);

/// Some rendered items, on their way to the writing thread.
#[derive(Default)]
struct Part {
    bytes: Vec<u8>,
    items: Vec<Rendered>,
    /// An item after those, which is still to be rendered.
    large: Option<Owned>,
    has_substance: bool,
    /// That of the latest node.
    page: u32,
}

struct Rendered {
    end: u32,
    guarded: u32,
}

impl Part {
    /// Tells whether the part is now full.
    fn add(
        &mut self,
        render: Render<'_>,
        evaluator: &Evaluator<'_>,
        item: ItemRef<'_>,
    ) -> Result<bool> {
        self.has_substance |= item.is_true();
        let mut is_large = false;
        if let ItemRef::Node(node) = item {
            self.page = node.page.number;
            is_large = evaluator.tree.last_page(node)?.saturating_sub(self.page) > LARGE_PAGES;
        }
        if !is_large {
            let mut buffer = Buffer::new(&mut self.bytes, None);
            let outcome = render(evaluator, item, &mut buffer);
            if !buffer.has_overflowed {
                let guarded = outcome.map(|()| buffer.guarded)?;
                self.items.push(Rendered { end: self.bytes.len() as u32, guarded });
                return Ok(self.bytes.len() + size_of_val(&self.items[..]) >= PART_BYTES);
            }
        }
        self.large = Some(item.to_owned());
        Ok(true)
    }
}

/// One output in the making.
pub(super) struct Delivery<'a> {
    pub terms: &'a Terms,
    /// It comes with the first item or at the end, so that an early error leaves no output.
    pub header: &'a [u8],
    pub render: Render<'a>,
}

impl Delivery<'_> {
    /// Writes the items of a program.
    pub fn evaluate(
        &self,
        program: &Program,
        context: Node<'_>,
        out: &mut (dyn Write + Send),
    ) -> Result<Tally> {
        let (tree, render) = (context.tree(), self.render);
        let add = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, part: &mut Part| {
            part.add(render, evaluator, item)
        };
        self.run(out, |writer| {
            let (evaluator, mut reached) = (Evaluator::new(tree), 0);
            let mut take = |part: &mut Part| {
                if let Some(observer) = self.terms.observer.as_ref().filter(|_| part.page > reached)
                {
                    reached = part.page;
                    let total = tree.catalog.source_bytes();
                    let done = total / u64::from(tree.pages) * u64::from(reached);
                    observer.0(Progress { done, total: Some(total) });
                }
                writer.take(part, Some(tree))
            };
            let mut fold = Fold::new(&evaluator, &add, &mut take);
            fold.pages_per_task = PAGES_PER_TASK;
            tree.with_node(context.id(), |node| evaluator.evaluate(program, node, &mut fold))
        })
    }

    /// Writes records as they arrive. `check` is shown the batches once they have ended.
    pub fn stream(
        &self,
        (selector, batches): (&Selector, &mut Batches),
        threads: usize,
        check: impl FnOnce(&Batches) -> Result<()>,
        out: &mut (dyn Write + Send),
    ) -> Result<Tally> {
        let render = self.render;
        let work = |batch: Option<Batch>,
                    emit: &mut dyn FnMut((Part, Option<Document>)) -> Flow| {
            let Some(batch) = batch else { return Ok(()) };
            let (evaluator, mut part) = (Evaluator::new(&batch.document.tree), Part::default());
            // The batch's pages wait in the queue only for a record that still needs them.
            let mut send = |part: Part| {
                let document = part.large.is_some().then(|| batch.document.clone());
                emit((part, document))
            };
            let flow = selector.records(&batch, &evaluator, &mut |record: NodeRef<'_>| {
                let is_full = part.add(render, &evaluator, ItemRef::Node(record))?;
                if is_full { send(std::mem::take(&mut part)) } else { Ok(()) }
            });
            send(part).and(flow)
        };
        self.run(out, |writer| {
            let take = |(mut part, document): (Part, Option<Document>)| {
                writer.take(&mut part, document.as_ref().map(|document| &*document.tree))
            };
            parallel::ordered(threads, &mut *batches, || work, take)?;
            Ok(check(batches)?)
        })
    }

    fn run(
        &self,
        out: &mut (dyn Write + Send),
        feed: impl FnOnce(&mut Writer<'_>) -> Flow,
    ) -> Result<Tally> {
        outlet::open(out, |out| {
            let (room, tally) = (self.terms.limit.unwrap_or(u64::MAX), Tally::default());
            let mut writer = Writer { out, render: self.render, header: self.header, room, tally };
            if room > 0 {
                halted(feed(&mut writer))?;
            }
            writer.out.write_all(writer.header)?;
            Ok(writer.tally)
        })
    }
}

/// The writing thread's side of a delivery.
struct Writer<'a> {
    out: &'a mut dyn Write,
    render: Render<'a>,
    /// Empty once it is written.
    header: &'a [u8],
    /// How many more items are wanted.
    room: u64,
    tally: Tally,
}

impl Writer<'_> {
    /// Writes a part and leaves it empty. `tree` is that of its large item.
    fn take(&mut self, part: &mut Part, tree: Option<&Tree>) -> Flow {
        let is_first = self.tally.items == 0 && (part.large.is_some() || !part.items.is_empty());
        if is_first {
            self.out.write_all(std::mem::take(&mut self.header))?;
        }
        self.tally.has_substance |= part.has_substance;
        part.items.truncate(self.room.try_into().unwrap_or(usize::MAX));
        self.out.write_all(&part.bytes[..part.items.last().map_or(0, |last| last.end as usize)])?;
        part.items.drain(..).for_each(|item| self.count(item.guarded));
        part.bytes.clear();
        if let Some((item, tree)) = part.large.take().zip(tree).filter(|_| self.room > 0) {
            let mut buffer = Buffer::new(&mut part.bytes, Some(self.out));
            item.lend(tree, |item| Ok((self.render)(&Evaluator::new(tree), item, &mut buffer)?))?;
            buffer.drain()?;
            let guarded = buffer.guarded;
            self.count(guarded);
        }
        if is_first {
            self.out.flush()?;
        }
        if self.room == 0 { Err(Halt::Enough) } else { Ok(()) }
    }

    fn count(&mut self, guarded: u32) {
        self.room -= 1;
        self.tally.items += 1;
        self.tally.guarded += u64::from(guarded);
    }
}
