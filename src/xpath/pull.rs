//! Results as an iterator. The evaluator pushes, so a long evaluation gets a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use super::eval::item::ItemRef;
use super::eval::sink::{Batch, Fold};
use super::eval::{Evaluator, Run};
use super::plan::term::{Count, Program};
use super::plan::value::Owned;
use super::scan::WORTH_SCANNING;
use crate::dom::{Iter, Node, Source};
use crate::error::{Error, ErrorKind, Halt, Result, halted};
use crate::format::id::NodeId;
use crate::parallel::STACK_BYTES;
use crate::store::directory::Counted;

const BATCHES_AHEAD: usize = 8;

/// A short evaluation that turns out to have more items than this starts again on a thread.
const MOST_EAGER_BYTES: usize = 1 << 20;

struct Results<'d, T> {
    program: Arc<Program>,
    context: Node<'d>,
    convert: fn(Node<'d>, Owned) -> Result<T>,
    ready: std::vec::IntoIter<Owned>,
    state: State,
}

enum State {
    Unstarted,
    Running(Producer),
    Ended,
}

struct Producer {
    batches: Receiver<Vec<Owned>>,
    thread: Option<JoinHandle<Result<bool>>>,
    cancelled: Arc<AtomicBool>,
}

impl Drop for Producer {
    fn drop(&mut self) {
        self.cancelled.store(true, Relaxed);
    }
}

pub(super) fn results<'d, T: 'd>(
    program: Arc<Program>,
    context: Node<'d>,
    convert: fn(Node<'d>, Owned) -> Result<T>,
) -> Iter<'d, T> {
    Iter::new(Results {
        program,
        context,
        convert,
        ready: Vec::new().into_iter(),
        state: State::Unstarted,
    })
}

impl<T> Results<'_, T> {
    /// All the items, if finding them is too quick to be worth a thread.
    fn eagerly(&self) -> Result<Option<Vec<Owned>>> {
        let (tree, term) = (self.context.tree(), &self.program.term);
        self.context.with(|node| {
            let pages = if term.stays_in_record() && node.id() != NodeId::DOCUMENT {
                tree.last_page(node)? - node.page.number
            } else {
                tree.pages
            };
            if term.count != Count::One && pages >= WORTH_SCANNING {
                return Ok(None);
            }
            let (mut items, mut weight) = (Vec::new(), 0);
            let overflowed = halted(Evaluator::new(tree).evaluate(
                &self.program,
                node,
                &mut |item: ItemRef<'_>| {
                    if weight > MOST_EAGER_BYTES {
                        return Err(Halt::Enough);
                    }
                    items.push(item.to_owned());
                    weight += items[items.len() - 1].weight();
                    Ok(())
                },
            ))?;
            Ok((!overflowed).then_some(items))
        })
    }

    fn spawn(&self) -> Result<Producer> {
        let (program, tree, context) = (
            Arc::clone(&self.program),
            Arc::clone(&self.context.document().tree),
            self.context.id(),
        );
        let ((sender, batches), cancelled) =
            (sync_channel(BATCHES_AHEAD), Arc::new(AtomicBool::new(false)));
        let flag = Arc::clone(&cancelled);
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let evaluator =
                Evaluator::of_run(Run { tree: &tree, cancelled: Some(&flag) }, tree.budget.threads);
            let mut send =
                |batch: &mut Batch| sender.send(batch.drain().collect()).map_err(|_| Halt::Enough);
            halted(tree.with_node(context, |node| {
                evaluator.evaluate(
                    &program,
                    node,
                    &mut Fold::new(&evaluator, &Batch::add, &mut send),
                )
            }))
        })?;
        Ok(Producer { batches, thread: Some(thread), cancelled })
    }

    /// Whether there may be more in `ready` now.
    fn refill(&mut self) -> Result<bool> {
        match std::mem::replace(&mut self.state, State::Ended) {
            State::Unstarted => match self.eagerly()? {
                Some(items) => self.ready = items.into_iter(),
                None => self.state = State::Running(self.spawn()?),
            },
            State::Running(mut producer) => match producer.batches.recv() {
                Ok(items) => {
                    (self.ready, self.state) = (items.into_iter(), State::Running(producer))
                }
                Err(_) => {
                    let outcome = producer.thread.take().and_then(|thread| thread.join().ok());
                    outcome.unwrap_or_else(|| {
                        Err(Error::new(ErrorKind::XPath, "the evaluation ended unexpectedly"))
                    })?;
                }
            },
            State::Ended => return Ok(false),
        }
        Ok(true)
    }
}

impl<T> Source<T> for Results<'_, T> {
    fn advance(&mut self, skip: u64) -> Result<Counted<T>> {
        let mut left = skip;
        loop {
            let available = self.ready.len() as u64;
            if let Some(item) = self.ready.nth(left.min(available) as usize) {
                return (self.convert)(self.context, item).map(Counted::Found);
            }
            left -= available;
            if !self.refill()? {
                return Ok(Counted::Short(skip - left));
            }
        }
    }
}
