//! The iterator behind every list of nodes or values.

use std::fmt;

use super::node::Node;
use crate::error::{Error, Result};
use crate::store::directory::Counted;

/// What an [`Iter`] draws from.
pub(crate) trait Source<T>: Send {
    /// Passes over `skip` items and gives the next.
    fn advance(&mut self, skip: u64) -> Result<Counted<T>>;

    /// The last of the remaining items.
    fn last(&mut self) -> Result<Option<T>> {
        let mut last = None;
        while let Counted::Found(item) = self.advance(0)? {
            last = Some(item);
        }
        Ok(last)
    }
}

/// Nodes in the order of the method that gave them.
pub type Nodes<'d> = Iter<'d, Node<'d>>;

/// An iterator over `Result<T>` that never loses an error.
///
/// [`nth`](Iterator::nth) and [`last`](Iterator::last) return an error that they meet on the way,
/// and [`skip`](Self::skip) and [`count`](Self::count) are replaced by methods that can report
/// one. After an error the iterator ends.
///
/// ```
/// # let doc = pdom::Document::parse("<a><b/><b/><b/></a>")?;
/// assert_eq!(doc.root().children("b").skip(1).count()?, 2);
/// # Ok::<(), pdom::Error>(())
/// ```
#[must_use = "iterators are lazy"]
pub struct Iter<'d, T> {
    source: Option<Box<dyn Source<T> + 'd>>,
    skip: u64,
    /// `Skip` and `StepBy` drop what `nth` returns, so an error that it met comes once more.
    again: Option<Error>,
}

impl<'d, T> Iter<'d, T> {
    pub(crate) fn new(source: impl Source<T> + 'd) -> Self {
        Self { source: Some(Box::new(source)), skip: 0, again: None }
    }

    fn advance(&mut self, skip: u64) -> Result<Counted<T>> {
        let Some(source) = &mut self.source else {
            return self.again.take().map_or(Ok(Counted::Short(0)), Err);
        };
        let skipped = std::mem::take(&mut self.skip);
        let outcome = source.advance(skip.saturating_add(skipped));
        if !matches!(outcome, Ok(Counted::Found(_))) {
            self.source = None;
        }
        Ok(match outcome? {
            Counted::Short(passed) => Counted::Short(passed.saturating_sub(skipped)),
            found => found,
        })
    }

    /// Leaves out the next `n` items, jumping where the iterator can.
    pub fn skip(mut self, n: usize) -> Self {
        self.skip = self.skip.saturating_add(n as u64);
        self
    }

    /// The number of items left, without visiting them where the iterator can.
    pub fn count(mut self) -> Result<usize> {
        Ok(match self.advance(u64::MAX)? {
            Counted::Short(count) => usize::try_from(count).unwrap_or(usize::MAX),
            Counted::Found(_) => usize::MAX,
        })
    }
}

impl<T> Iterator for Iter<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.advance(0).map(Counted::found).transpose()
    }

    fn nth(&mut self, n: usize) -> Option<Result<T>> {
        let was_live = self.source.is_some();
        let outcome = self.advance(n as u64);
        self.again = outcome.as_ref().err().filter(|_| was_live).cloned();
        outcome.map(Counted::found).transpose()
    }

    fn last(mut self) -> Option<Result<T>> {
        let first = self.next()?;
        let rest = self.source.map_or(Ok(None), |mut source| source.last());
        rest.transpose().or(Some(first))
    }
}

impl<T> std::iter::FusedIterator for Iter<'_, T> {}

impl<T> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").finish_non_exhaustive()
    }
}
