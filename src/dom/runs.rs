//! Nodes on rayon's threads.

use rayon::iter::plumbing::UnindexedConsumer;
use rayon::iter::{IntoParallelIterator, ParallelBridge, ParallelIterator};

use super::iter::Nodes;
use super::node::Node;
use crate::error::Result;

const LONGEST_RUN: usize = 8192;

/// A run is at most this small a share of the nodes before it, so that a few are shared out too.
const GROWTH: usize = 16;

/// [`Nodes`] as a rayon iterator, in no particular order.
///
/// A thread takes a run of nodes from one page at a time, so threads seldom decode the same page
/// and memory stays bounded. An error is an item like any other, and no nodes are found after it.
///
/// ```
/// use rayon::prelude::*;
/// let doc = pdom::Document::parse("<wiki><page>one</page><page>three</page></wiki>")?;
/// let pages = doc.root().select("page")?.into_par_iter();
/// let letters: pdom::Result<usize> = pages.map(|page| Ok(page?.text()?.len())).sum();
/// assert_eq!(letters?, 8);
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct ParallelNodes<'d>(Nodes<'d>);

impl<'d> IntoParallelIterator for Nodes<'d> {
    type Item = Result<Node<'d>>;
    type Iter = ParallelNodes<'d>;

    fn into_par_iter(self) -> Self::Iter {
        ParallelNodes(self)
    }
}

impl<'d> ParallelIterator for ParallelNodes<'d> {
    type Item = Result<Node<'d>>;

    fn drive_unindexed<C: UnindexedConsumer<Self::Item>>(self, consumer: C) -> C::Result {
        let page = |node: &Self::Item| node.as_ref().ok().map(|node| node.id().page());
        let (mut nodes, mut given) = (self.0.peekable(), 0);
        let runs = std::iter::from_fn(move || {
            let first = nodes.next()?;
            let first_page = page(&first);
            let rest = std::iter::from_fn(|| nodes.next_if(|node| page(node) == first_page));
            let run: Vec<_> =
                [first].into_iter().chain(rest.take(LONGEST_RUN.min(given / GROWTH))).collect();
            given += run.len();
            Some(run)
        });
        runs.par_bridge().flatten_iter().drive_unindexed(consumer)
    }
}
