//! An element's children with those of one name together, however many there are.
//!
//! A *stretch* is some adjacent children of one name. Sorting the stretches by name finds each
//! name's first, and sorting by that keeps as close to document order as grouping allows.

use crate::dom::test::Test;
use crate::dom::tree::Tree;
use crate::error::{Halt, Result, halted};
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::format::page::Page;
use crate::spill::{Merge, Runs};

type Pair = [u64; 2];

pub(super) struct Members {
    /// The first child of each stretch, after the first of its name.
    stretches: Sorted,
    /// The next child, if it is in the same stretch as the last.
    following: Option<NodeId>,
    pub are_none: bool,
    /// The bytes that this holds.
    pub weight: usize,
}

fn name_key(element: NodeRef<'_>) -> u64 {
    element.shape().map_or(0, |shape| shape.name_key)
}

impl Members {
    pub fn of(tree: &Tree, parent: NodeRef<'_>) -> Result<Self> {
        let capacity = tree.budget.buffer() / 4 / size_of::<Pair>();
        let (mut by_name, mut latest, mut count) = (Pile::new(capacity), None, 0);
        halted(tree.children(parent, &Test::ELEMENTS, &mut |child: NodeRef<'_>| {
            let key = name_key(child);
            if latest.replace(key) != Some(key) {
                by_name.add([key, child.id().into()])?;
                count += 1;
            }
            Ok(())
        }))?;
        let (mut by_name, mut by_first) = (by_name.sort()?, Pile::new(capacity));
        let mut first: Option<Pair> = None;
        while let Some(stretch @ [key, id]) = by_name.next()? {
            let [_, first] = *first.insert(first.filter(|it| it[0] == key).unwrap_or(stretch));
            by_first.add([first, id])?;
        }
        let weight = capacity.min(count) * size_of::<Pair>();
        Ok(Self { stretches: by_first.sort()?, following: None, are_none: count == 0, weight })
    }

    pub fn next(&mut self, tree: &Tree, near: &Page) -> Result<Option<NodeId>> {
        let next = match self.following.take() {
            None => self.stretches.next()?.map(|[_, id]| id.into()),
            following => following,
        };
        let Some(id) = next else { return Ok(None) };
        halted(tree.with_near(near, id, |child| {
            tree.following_siblings(child, &Test::ELEMENTS, &mut |sibling: NodeRef<'_>| {
                self.following = (name_key(sibling) == name_key(child)).then(|| sibling.id());
                Err(Halt::Enough)
            })
        }))?;
        Ok(next)
    }
}

/// Pairs to be sorted, of which at most `capacity` are in memory.
struct Pile {
    pairs: Vec<Pair>,
    capacity: usize,
    spilled: Option<Runs<2>>,
}

enum Sorted {
    Held(std::vec::IntoIter<Pair>),
    Spilled(Box<Merge<2>>),
}

impl Pile {
    fn new(capacity: usize) -> Self {
        Self { pairs: Vec::new(), capacity, spilled: None }
    }

    fn add(&mut self, pair: Pair) -> Result<()> {
        if self.pairs.len() == self.capacity {
            self.spilled = Some(self.spill()?);
        }
        self.pairs.push(pair);
        Ok(())
    }

    fn spill(&mut self) -> Result<Runs<2>> {
        let mut runs = self.spilled.take().map_or_else(Runs::new, Ok)?;
        self.pairs.sort_unstable();
        runs.add(self.pairs.drain(..))?;
        Ok(runs)
    }

    fn sort(mut self) -> Result<Sorted> {
        if self.spilled.is_some() {
            return Ok(Sorted::Spilled(self.spill()?.merge(self.capacity)?.into()));
        }
        self.pairs.sort_unstable();
        Ok(Sorted::Held(self.pairs.into_iter()))
    }
}

impl Sorted {
    fn next(&mut self) -> Result<Option<Pair>> {
        match self {
            Self::Held(pairs) => Ok(pairs.next()),
            Self::Spilled(merge) => Ok(merge.next()?),
        }
    }
}
