//! Where items go, and how a sink takes its own work onto a scan's threads.

use super::Evaluator;
use super::item::ItemRef;
use crate::error::{Flow, Halt, Result};
use crate::parallel;
use crate::xpath::plan::value::Owned;

/// A stretch of a scan, to run on any thread.
pub(crate) type Task<'t> = Box<dyn FnOnce(&Evaluator<'_>, &mut dyn Sink) -> Flow + Send + 't>;

pub(crate) type Tasks<'a, 't> = &'a mut (dyn Iterator<Item = Result<Task<'t>>> + Send);

/// Something that gives items to a sink, as often as it is asked.
pub(crate) type Producer<'a> = &'a dyn Fn(&mut dyn Sink) -> Flow;

/// What an [`Evaluator`] makes of one item, on any thread.
pub(crate) type Body<'a> = &'a (dyn Fn(&Evaluator<'_>, ItemRef<'_>, &mut dyn Sink) -> Flow + Sync);

pub(crate) trait Sink {
    fn item(&mut self, item: ItemRef<'_>) -> Flow;

    /// Takes the items of each task in turn, running the tasks in parallel.
    fn spread(&mut self, evaluator: &Evaluator<'_>, tasks: Tasks<'_, '_>) -> Flow {
        let mut replay = |batch: &mut Batch| {
            batch.drain().try_for_each(|item| item.lend(evaluator.tree, |item| self.item(item)))
        };
        Fold::new(evaluator, &Batch::add, &mut replay).spread(evaluator, tasks)
    }

    /// A task's results wait in memory for their turn, so a sink with large ones wants short tasks.
    fn pages_per_task(&self) -> usize {
        8
    }

    /// Whether it would come to the same if the items came in any order.
    fn ignores_order(&self) -> bool {
        false
    }

    /// Its count, if counting is all it does.
    fn counter(&mut self) -> Option<&mut u64> {
        None
    }
}

impl<F: FnMut(ItemRef<'_>) -> Flow> Sink for F {
    #[inline]
    fn item(&mut self, item: ItemRef<'_>) -> Flow {
        self(item)
    }
}

/// Stops at the first item that passes a test.
pub(super) struct Any<F>(pub F);

impl<F: FnMut(ItemRef<'_>) -> Result<bool>> Sink for Any<F> {
    #[inline]
    fn item(&mut self, item: ItemRef<'_>) -> Flow {
        if self.0(item)? { Err(Halt::Enough) } else { Ok(()) }
    }

    fn ignores_order(&self) -> bool {
        true
    }
}

pub(super) struct Counter(pub u64);

impl Sink for Counter {
    fn item(&mut self, _: ItemRef<'_>) -> Flow {
        self.0 += 1;
        Ok(())
    }

    fn spread(&mut self, evaluator: &Evaluator<'_>, tasks: Tasks<'_, '_>) -> Flow {
        let run = evaluator.run;
        let worker = || {
            let evaluator = Evaluator::of_run(run, 1);
            move |task: Task<'_>, emit: &mut dyn FnMut(u64) -> Flow| {
                let mut counter = Self(0);
                task(&evaluator, &mut counter).and_then(|()| emit(counter.0))
            }
        };
        parallel::ordered(evaluator.threads, tasks, worker, |count| {
            self.0 += count;
            Ok(())
        })
    }

    fn pages_per_task(&self) -> usize {
        32
    }

    fn ignores_order(&self) -> bool {
        true
    }

    fn counter(&mut self) -> Option<&mut u64> {
        Some(&mut self.0)
    }
}

/// Passes on what `body` makes of each item.
pub(crate) struct Through<'a> {
    pub evaluator: &'a Evaluator<'a>,
    pub body: Body<'a>,
    pub sink: &'a mut dyn Sink,
}

impl Sink for Through<'_> {
    #[inline]
    fn item(&mut self, item: ItemRef<'_>) -> Flow {
        (self.body)(self.evaluator, item, self.sink)
    }

    fn spread(&mut self, evaluator: &Evaluator<'_>, tasks: Tasks<'_, '_>) -> Flow {
        let body = self.body;
        let mut tasks = tasks.map(|task| {
            task.map(|task| -> Task<'_> {
                Box::new(move |evaluator, sink| {
                    task(evaluator, &mut Through { evaluator, body, sink })
                })
            })
        });
        self.sink.spread(evaluator, &mut tasks)
    }

    fn pages_per_task(&self) -> usize {
        self.sink.pages_per_task()
    }

    fn ignores_order(&self) -> bool {
        self.sink.ignores_order()
    }
}

/// Adds an item to a part, and tells whether the part is now full.
pub(crate) type Add<'a, P> =
    &'a (dyn Fn(&Evaluator<'_>, ItemRef<'_>, &mut P) -> Result<bool> + Sync);

/// Folds items into parts on whichever thread finds them, and takes the parts in order on this one.
pub(crate) struct Fold<'a, P> {
    evaluator: &'a Evaluator<'a>,
    add: Add<'a, P>,
    /// Leaves the part empty.
    take: &'a mut dyn FnMut(&mut P) -> Flow,
    part: P,
    pub pages_per_task: usize,
}

impl<'a, P: Default + Send> Fold<'a, P> {
    pub fn new(
        evaluator: &'a Evaluator<'a>,
        add: Add<'a, P>,
        take: &'a mut dyn FnMut(&mut P) -> Flow,
    ) -> Self {
        Self { evaluator, add, take, part: P::default(), pages_per_task: 16 }
    }
}

impl<P: Default + Send> Sink for Fold<'_, P> {
    fn item(&mut self, item: ItemRef<'_>) -> Flow {
        (self.add)(self.evaluator, item, &mut self.part)?;
        (self.take)(&mut self.part)
    }

    fn spread(&mut self, evaluator: &Evaluator<'_>, tasks: Tasks<'_, '_>) -> Flow {
        let (run, add) = (evaluator.run, self.add);
        let worker = || {
            let evaluator = Evaluator::of_run(run, 1);
            move |task: Task<'_>, emit: &mut dyn FnMut(P) -> Flow| {
                let mut part = P::default();
                let flow = task(&evaluator, &mut |item: ItemRef<'_>| match add(
                    &evaluator, item, &mut part,
                )? {
                    true => emit(std::mem::take(&mut part)),
                    false => Ok(()),
                });
                // What came before an error is given too, as it would be on one thread.
                emit(part).and(flow)
            }
        };
        parallel::ordered(evaluator.threads, tasks, worker, |mut part| (self.take)(&mut part))
    }

    fn pages_per_task(&self) -> usize {
        self.pages_per_task
    }
}

/// Items on their way to another thread.
#[derive(Default)]
pub(crate) struct Batch {
    items: Vec<Owned>,
    weight: usize,
}

impl Batch {
    const FULL: usize = 512 << 10;

    pub fn add(_: &Evaluator<'_>, item: ItemRef<'_>, batch: &mut Self) -> Result<bool> {
        let item = item.to_owned();
        batch.weight += item.weight();
        batch.items.push(item);
        Ok(batch.weight >= Self::FULL)
    }

    pub fn drain(&mut self) -> std::vec::Drain<'_, Owned> {
        self.weight = 0;
        self.items.drain(..)
    }
}
