//! The directory: a tree over the pages that says where each is and what it holds.

use serde::{Deserialize, Serialize};

use super::Extent;
use super::paths::PathId;
use super::value::Bounds;

/// A branch has up to `1 << FANOUT_BITS` children, so that a set of them is a `u32`.
pub(crate) const FANOUT_BITS: u32 = 5;
pub(crate) const FANOUT: usize = 1 << FANOUT_BITS;

/// This path and all later ones share one count and have no bounds, which keeps branches small.
pub(crate) const OTHER_PATHS: PathId = PathId(1024);

/// A page, or a branch over several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Child {
    /// A page's frame and head, or a branch's block.
    pub extent: Extent,
    /// Where its first page starts in the inputs, laid end to end.
    pub source_start: u64,
    /// The least number of elements open anywhere in it.
    pub least_depth: u32,
}

/// How many nodes on a path start in one child.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub path: PathId,
    pub child: u8,
    pub count: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Branch {
    pub children: Vec<Child>,
    /// Sorted by path, then child. None is zero.
    pub tallies: Vec<Tally>,
    /// A block with the [`Bounds`] of each tally, apart because most queries need none.
    pub bounds: Extent,
}

impl Branch {
    /// What the branch above says of this one, which is at `extent`.
    pub fn as_child(&self, extent: Extent) -> Child {
        let source_start = self.children.first().map_or(0, |first| first.source_start);
        let least_depth = self.children.iter().map(|child| child.least_depth).min().unwrap_or(0);
        Child { extent, source_start, least_depth }
    }

    /// The positions in `tallies` of one path's.
    pub fn tallies_of(&self, path: PathId) -> std::ops::Range<usize> {
        let start = self.tallies.partition_point(|tally| tally.path < path);
        start..start + self.tallies[start..].partition_point(|tally| tally.path == path)
    }
}

/// The count and bounds of each path in a page or a branch, sorted by path.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Summary(pub Vec<(PathId, u64, Bounds)>);

impl FromIterator<(PathId, u64, Bounds)> for Summary {
    fn from_iter<I: IntoIterator<Item = (PathId, u64, Bounds)>>(entries: I) -> Self {
        let mut other = (OTHER_PATHS, 0, Bounds::UNKNOWN);
        let mut list = Vec::new();
        for entry in entries {
            if entry.0 < OTHER_PATHS { list.push(entry) } else { other.1 += entry.1 }
        }
        list.extend((other.1 > 0).then_some(other));
        list.sort_unstable_by_key(|entry| entry.0);
        list.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += later.1;
                kept.2.merge(&later.2);
            }
            same
        });
        Self(list)
    }
}

/// How many levels of branches stand over `pages` pages.
pub(crate) fn height(pages: u32) -> u32 {
    (u32::BITS - pages.saturating_sub(1).leading_zeros()).div_ceil(FANOUT_BITS).max(1)
}
