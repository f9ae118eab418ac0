//! Descents over subtrees of many pages: skipping pages, jumping by counts, and using every core.
//!
//! A scan finds the same anchors as following the links would, in the same order. It only chooses
//! which pages to read, and which of their nodes to offer to the predicates.

mod candidates;
pub(crate) mod driver;
pub(crate) mod lineage;
pub(crate) mod pages;
mod window;
mod witnesses;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use self::driver::Driver;
use self::lineage::Lineage;
pub(super) use self::witnesses::Tables;
use super::eval::Evaluator;
use super::eval::item::{ItemRef, Scope};
use super::eval::predicates::Known;
use super::eval::sink::{Sink, Task};
use super::plan::route::Route;
use super::plan::step::{Descent, Order, Predicate, Step};
use crate::error::{Flow, Halt, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::store::directory::Counted;

/// A subtree on fewer pages is quicker to walk.
pub(super) const WORTH_SCANNING: u32 = 3;

/// A scan reads this many pages before it thinks of threads, since one may be all that is wanted.
const OPENING_PAGES: usize = 2;

/// Fewer pages are read sooner than threads start.
const WORTH_THREADS: usize = 6;

/// A longer stretch bypasses the cache. It would only flush it, and pages that one thread makes
/// and frees at once reuse memory that is still in the processor's.
const PASSING_PAGES: usize = 12;

/// One descent from one node.
pub(crate) struct Scan<'s> {
    context: NodeRef<'s>,
    descent: &'s Descent,
    route: Arc<Route>,
    /// The last step's predicates, up to the first that depends on position.
    predicates: &'s [Predicate],
    pages: Range<u32>,
}

impl Scan<'_> {
    /// How many steps it takes.
    pub fn len(&self) -> usize {
        self.descent.moves.len()
    }

    pub fn order(&self) -> Order {
        self.route.order
    }
}

/// A page to read, with its neighbours in the scan.
#[derive(Clone, Copy)]
struct Visit {
    previous: Option<u32>,
    page: u32,
    next: Option<u32>,
}

/// A scan under way.
struct Sweep<'s> {
    scan: &'s Scan<'s>,
    driver: Option<Driver<'s>>,
    /// Anchors have ids in this range.
    range: Range<NodeId>,
    scope: &'s Scope<'s>,
}

impl Evaluator<'_> {
    /// A scan for the first of `steps`, if one would be quicker than walking.
    pub(super) fn plan_scan<'s>(
        &self,
        context: NodeRef<'s>,
        steps: &'s [Step],
    ) -> Result<Option<Scan<'s>>> {
        let descent = steps.first().and_then(|first| first.descent.as_ref());
        let Some(descent) = descent.filter(|descent| descent.moves.len() <= steps.len()) else {
            return Ok(None);
        };
        if self.tree.stored().is_none() {
            return Ok(None);
        }
        let (pages, last) = (
            context.page.number..self.tree.last_page(context)? + 1,
            &steps[descent.moves.len() - 1],
        );
        Ok((pages.end - pages.start >= WORTH_SCANNING).then(|| Scan {
            context,
            descent,
            route: descent.route(&self.tree.catalog.paths, context.path()),
            predicates: last.plain(),
            pages,
        }))
    }

    /// Gives `sink` the anchors that pass the scan's predicates and then `positional`.
    pub(super) fn scan(
        &self,
        scan: &Scan<'_>,
        positional: &[Predicate],
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let below = scan.context.id().next()..self.tree.end_of(scan.context)?;
        let includes_context = Lineage::new(&scan.descent.moves, scan.context).accepts_context()?;
        if !includes_context && let Some(flow) = self.jump(scan, &below, positional, scope, sink)? {
            return flow;
        }
        let anchors = |sink: &mut dyn Sink| {
            if includes_context {
                self.offer_node(scan.context, scan.predicates, scope, sink)?;
            }
            self.sweep(scan, below.clone(), scope, sink)
        };
        self.filter(&anchors, positional, Known::default(), scope, sink)
    }

    /// Counts anchors, or goes to the first wanted position, by the directory, if that can tell.
    fn jump(
        &self,
        scan: &Scan<'_>,
        below: &Range<NodeId>,
        positional: &[Predicate],
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Option<Flow>> {
        let anchors = scan
            .route
            .anchors
            .as_ref()
            .filter(|anchors| anchors.is_exact() && scan.predicates.is_empty());
        let Some(anchors) = anchors else { return Ok(None) };
        let count = || -> Result<Option<u64>> {
            if scan.context.id() == NodeId::DOCUMENT {
                return Ok(Some(anchors.nodes(&self.tree.catalog.paths)));
            }
            Ok(self.tree.nth_on(below, &anchors.ids, u64::MAX)?.and_then(Counted::short))
        };
        let Some(first) = positional.first() else {
            let Some(counter) = sink.counter() else { return Ok(None) };
            return Ok(count()?.map(|count| {
                *counter += count;
                Ok(())
            }));
        };
        let size =
            if first.needs_size() || matches!(first, Predicate::Last) { count()? } else { Some(0) };
        let Some(size) = size else { return Ok(None) };
        let positions = self.positions(first, size, scope)?;
        let skipped = positions.start().saturating_sub(1);
        let start = match self.tree.nth_on(below, &anchors.ids, skipped)? {
            Some(Counted::Found(start)) => start,
            Some(Counted::Short(_)) => return Ok(Some(Ok(()))),
            None => return Ok(None),
        };
        let from_start = |sink: &mut dyn Sink| match positions.start() == positions.end() {
            true => self.tree.with_node(start, |node| sink.item(ItemRef::Node(node))),
            false => self.sweep(scan, start..below.end, scope, sink),
        };
        Ok(Some(self.filter(
            &from_start,
            positional,
            Known { skipped, size: Some(size) },
            scope,
            sink,
        )))
    }

    fn sweep(
        &self,
        scan: &Scan<'_>,
        range: Range<NodeId>,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let pages = range.start.page()..scan.pages.end;
        let driver = self.choose_driver(scan.descent, &scan.route, &pages, scope)?;
        let sweep = &Sweep { scan, driver, range, scope };
        let mut visits =
            visits(pages::to_read(self.tree, &scan.route, sweep.driver.as_ref(), pages));
        let read =
            |evaluator: &Evaluator<'_>, visit: Visit, is_passing: bool, sink: &mut dyn Sink| {
                if evaluator.run.cancelled.is_some_and(|cancelled| cancelled.load(Relaxed)) {
                    return Err(Halt::Enough);
                }
                // The last anchor of a page mostly runs into the next.
                let touched = [visit.next.filter(|&next| next == visit.page + 1), Some(visit.page)];
                for page in touched.into_iter().flatten().filter(|_| is_passing) {
                    evaluator.tree.hold_in_passing(page)?;
                }
                evaluator.candidates(sweep, visit, sink)
            };
        let opening = if self.threads > 1 { OPENING_PAGES } else { usize::MAX };
        for (count, visit) in visits.by_ref().take(opening).enumerate() {
            read(self, visit?, count >= PASSING_PAGES, sink)?;
        }
        let ahead: Vec<Visit> = visits.by_ref().take(WORTH_THREADS).collect::<Result<_>>()?;
        if ahead.len() < WORTH_THREADS {
            return ahead.into_iter().try_for_each(|visit| read(self, visit, false, sink));
        }
        // Tasks start short, so that the first results come at once and a short scan is shared out.
        let (mut visits, longest, threads) =
            (ahead.into_iter().map(Ok).chain(visits), sink.pages_per_task(), self.threads);
        let stretches = (0..).map_while(|number: usize| {
            let stretch: Result<Vec<Visit>> =
                visits.by_ref().take(longest.min(1 + number / threads)).collect();
            stretch.map(|stretch| Some(stretch).filter(|stretch| !stretch.is_empty())).transpose()
        });
        let run = |stretch: Vec<Visit>| -> Task<'_> {
            Box::new(move |evaluator, sink| {
                let is_passing = stretch.len() >= PASSING_PAGES;
                stretch.into_iter().try_for_each(|visit| read(evaluator, visit, is_passing, sink))
            })
        };
        let mut tasks = stretches.map(|stretch| stretch.map(run));
        sink.spread(self, &mut tasks)
    }
}

fn visits(pages: impl Iterator<Item = Result<u32>>) -> impl Iterator<Item = Result<Visit>> {
    let (mut pages, mut previous) = (pages.peekable(), None);
    std::iter::from_fn(move || {
        let page = pages.next()?;
        let next = pages.peek().cloned().transpose();
        Some(
            page.and_then(|page| Ok(Visit { previous: previous.replace(page), page, next: next? })),
        )
    })
    .fuse()
}
