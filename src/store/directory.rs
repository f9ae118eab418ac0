//! Questions that the directory answers without reading a page.

use std::ops::Range;
use std::sync::Arc;

use super::cache::Cache;
use crate::error::{Error, Result};
use crate::format::branch::{Branch, Child, FANOUT, FANOUT_BITS, OTHER_PATHS, Summary, height};
use crate::format::paths::PathId;
use crate::format::value::Bounds;
use crate::format::{Extent, Log, codec};

/// A set of one branch's children.
pub(crate) type Children = u32;

pub(crate) struct Directory {
    log: Arc<dyn Log>,
    top: Extent,
    pages: u32,
    branches: Cache<u64, Branch>,
    bounds: Cache<u64, Vec<Bounds>>,
}

/// A branch and the pages under it.
#[derive(Clone)]
pub(crate) struct Level {
    pub branch: Arc<Branch>,
    first_page: u32,
    /// Each child stands over `1 << shift` pages.
    shift: u32,
}

impl Level {
    pub fn is_leaf(&self) -> bool {
        self.shift == 0
    }

    pub fn pages_of(&self, child: usize) -> Range<u32> {
        let start = |child: usize| {
            (u64::from(self.first_page) + ((child as u64) << self.shift)).min(u32::MAX.into())
        };
        start(child) as u32..start(child + 1) as u32
    }

    fn overlapping(&self, pages: &Range<u32>) -> Children {
        let below =
            |child: u32| ((1_u64 << child.min(self.branch.children.len() as u32)) - 1) as Children;
        let (start, end) = (
            pages.start.saturating_sub(self.first_page),
            pages.end.saturating_sub(self.first_page),
        );
        if start < end {
            below(end.div_ceil(1 << self.shift)) & !below(start >> self.shift)
        } else {
            0
        }
    }
}

impl Branch {
    fn children_where(&self, keep: impl Fn(usize, &Child) -> bool) -> Children {
        self.children
            .iter()
            .enumerate()
            .fold(0, |set, (index, child)| set | Children::from(keep(index, child)) << index)
    }

    /// The children with a node on one of `paths`, and perhaps more if one is past the summaries.
    pub fn children_on(&self, paths: &[PathId]) -> Children {
        summarised(paths)
            .flat_map(|path| &self.tallies[self.tallies_of(path)])
            .fold(0, |set, tally| set | 1 << tally.child)
    }
}

/// Sorted `paths` as the summaries know them.
fn summarised(paths: &[PathId]) -> impl Iterator<Item = PathId> {
    let (exact, others) = paths.split_at(paths.partition_point(|&path| path < OTHER_PATHS));
    exact.iter().copied().chain(others.first().map(|_| OTHER_PATHS))
}

/// How far counting nodes got.
pub(crate) enum Counted<T> {
    Found(T),
    /// There were only this many.
    Short(u64),
}

impl<T> Counted<T> {
    pub fn found(self) -> Option<T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }

    pub fn short(self) -> Option<u64> {
        if let Self::Short(count) = self { Some(count) } else { None }
    }
}

fn inconsistent() -> Error {
    Error::damaged("the directory contradicts itself")
}

impl Directory {
    pub fn new(log: Arc<dyn Log>, top: Extent, pages: u32, cache_bytes: usize) -> Self {
        let levels = height(pages) as usize;
        let (branches, bounds) = (Cache::new(cache_bytes), Cache::new(cache_bytes / 2));
        Self { log, top, pages, branches: branches.keeping(levels), bounds: bounds.keeping(1) }
    }

    pub fn top(&self) -> Result<Level> {
        self.level(self.top, 0, (height(self.pages) - 1) * FANOUT_BITS)
    }

    pub fn below(&self, level: &Level, child: usize) -> Result<Level> {
        self.level(
            level.branch.children[child].extent,
            level.pages_of(child).start,
            level.shift - FANOUT_BITS,
        )
    }

    fn level(&self, extent: Extent, first_page: u32, shift: u32) -> Result<Level> {
        let branch = self.branches.get_or_load(extent.offset, || {
            let branch: Branch = codec::unpack_value(&self.log.read(extent)?)?;
            let bytes = size_of_val(&branch.children[..]) + size_of_val(&branch.tallies[..]);
            let sound =
                branch.tallies.iter().all(|tally| usize::from(tally.child) < branch.children.len());
            sound.then_some((branch, bytes)).ok_or_else(inconsistent)
        })?;
        let children =
            (self.pages.saturating_sub(first_page).div_ceil(1 << shift) as usize).min(FANOUT);
        (branch.children.len() == children)
            .then_some(Level { branch, first_page, shift })
            .ok_or_else(inconsistent)
    }

    /// The bounds of each of a branch's tallies.
    pub fn bounds(&self, branch: &Branch) -> Result<Arc<Vec<Bounds>>> {
        let bounds = self.bounds.get_or_load(branch.bounds.offset, || {
            let bounds: Vec<Bounds> = codec::unpack_value(&self.log.read(branch.bounds)?)?;
            let bytes = size_of_val(&bounds[..]);
            Ok((bounds, bytes))
        })?;
        (bounds.len() == branch.tallies.len()).then_some(bounds).ok_or_else(inconsistent)
    }

    /// The children whose values on one of `paths` have bounds that `admits` lets through.
    pub fn children_within(
        &self,
        branch: &Branch,
        paths: &[PathId],
        admits: impl Fn(&Bounds) -> bool,
    ) -> Result<Children> {
        let bounds = self.bounds(branch)?;
        let admitted = summarised(paths)
            .flat_map(|path| branch.tallies_of(path))
            .filter(|&at| admits(&bounds[at]));
        Ok(admitted.fold(0, |set, at| set | 1 << branch.tallies[at].child))
    }

    /// The summary of one child of a branch.
    pub fn summary(&self, branch: &Branch, child: usize) -> Result<Summary> {
        let bounds = self.bounds(branch)?;
        let own = branch
            .tallies
            .iter()
            .zip(bounds.iter())
            .filter(|(tally, _)| usize::from(tally.child) == child);
        Ok(Summary(own.map(|(tally, bounds)| (tally.path, tally.count, *bounds)).collect()))
    }

    /// Goes down to a page by the child that `choose` picks in each branch.
    fn descend(&self, choose: impl Fn(&Level) -> usize) -> Result<(Level, usize)> {
        let mut level = self.top()?;
        loop {
            let child = Some(choose(&level)).filter(|&child| child < level.branch.children.len());
            let child = child.ok_or_else(inconsistent)?;
            if level.is_leaf() {
                return Ok((level, child));
            }
            level = self.below(&level, child)?;
        }
    }

    /// The lowest branch over a page, and which of its children the page is.
    pub fn leaf_over(&self, page: u32) -> Result<(Level, usize)> {
        self.descend(|level| ((page - level.first_page) >> level.shift) as usize)
    }

    /// The page that holds a byte of the inputs laid end to end, and where in them it starts.
    pub fn page_at(&self, offset: u64) -> Result<(u32, u64)> {
        let (leaf, child) = self.descend(|level| {
            level
                .branch
                .children
                .partition_point(|child| child.source_start <= offset)
                .saturating_sub(1)
        })?;
        Ok((leaf.pages_of(child).start, leaf.branch.children[child].source_start))
    }

    /// The first page after `page` where fewer than `depth` elements are open.
    pub fn page_below_depth(&self, page: u32, depth: u32) -> Result<u32> {
        let shallower =
            |branch: &Branch| Ok(branch.children_where(|_, child| child.least_depth < depth));
        self.pages(page + 1..self.pages, shallower).next().unwrap_or_else(|| Err(inconsistent()))
    }

    /// The pages in `range` that `choose` picks at every level, in order and lazily.
    pub fn pages<F: Fn(&Branch) -> Result<Children>>(
        &self,
        range: Range<u32>,
        choose: F,
    ) -> Pages<'_, F> {
        Pages { directory: self, range, choose, stack: None }
    }

    /// The page in `range` where the node after the first `skip` on `paths` starts, and how many
    /// are still to skip there. Every path must be below [`OTHER_PATHS`].
    pub fn skip(
        &self,
        range: &Range<u32>,
        paths: &[PathId],
        skip: u64,
    ) -> Result<Counted<(u32, u64)>> {
        let mut left = skip;
        Ok(match self.skip_in(&self.top()?, range, paths, &mut left)? {
            Some(page) => Counted::Found((page, left)),
            None => Counted::Short(skip - left),
        })
    }

    fn skip_in(
        &self,
        level: &Level,
        range: &Range<u32>,
        paths: &[PathId],
        left: &mut u64,
    ) -> Result<Option<u32>> {
        let mut counts = [0_u64; FANOUT];
        for tally in
            paths.iter().flat_map(|&path| &level.branch.tallies[level.branch.tallies_of(path)])
        {
            counts[usize::from(tally.child)] =
                counts[usize::from(tally.child)].saturating_add(tally.count);
        }
        let overlapping = level.overlapping(range);
        for (child, count) in counts
            .into_iter()
            .enumerate()
            .filter(|&(child, count)| count > 0 && overlapping >> child & 1 == 1)
        {
            let pages = level.pages_of(child);
            if range.start <= pages.start
                && pages.end.min(self.pages) <= range.end
                && count <= *left
            {
                *left -= count;
            } else if level.is_leaf() {
                return Ok(Some(pages.start));
            } else if let Some(page) =
                self.skip_in(&self.below(level, child)?, range, paths, left)?
            {
                return Ok(Some(page));
            }
        }
        Ok(None)
    }
}

/// See [`Directory::pages`].
pub(crate) struct Pages<'d, F> {
    directory: &'d Directory,
    range: Range<u32>,
    choose: F,
    /// The branches on the way down, each with its children that are still to visit.
    stack: Option<Vec<(Level, Children)>>,
}

impl<F: Fn(&Branch) -> Result<Children>> Pages<'_, F> {
    fn advance(&mut self) -> Result<Option<u32>> {
        let enter = |level: Level| -> Result<_> {
            let children = level.overlapping(&self.range) & (self.choose)(&level.branch)?;
            Ok((level, children))
        };
        let stack = match &mut self.stack {
            Some(stack) => stack,
            unstarted => unstarted.insert(vec![enter(self.directory.top()?)?]),
        };
        while let Some((level, children)) = stack.last_mut() {
            if *children == 0 {
                stack.pop();
                continue;
            }
            let child = children.trailing_zeros() as usize;
            *children &= *children - 1;
            if level.is_leaf() {
                return Ok(Some(level.pages_of(child).start));
            }
            let below = enter(self.directory.below(level, child)?)?;
            stack.push(below);
        }
        Ok(None)
    }
}

impl<F: Fn(&Branch) -> Result<Children>> Iterator for Pages<'_, F> {
    type Item = Result<u32>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}
