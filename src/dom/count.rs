//! Counting elements, and jumping to the nth, by the directory's counts.

use std::ops::Range;

use super::test::Test;
use super::tree::{Tree, broken_link};
use crate::error::Result;
use crate::format::branch::OTHER_PATHS;
use crate::format::id::{NodeId, slot};
use crate::format::node::NodeRef;
use crate::format::page::Page;
use crate::format::paths::{PathId, Traits};
use crate::store::directory::Counted;

impl Tree {
    /// Among the children of `parent` from `from` on, the one after the first `skip` that `test`
    /// names. `None` if only walking can tell.
    pub fn nth_child(
        &self,
        parent: NodeRef<'_>,
        test: &Test<'_>,
        from: NodeId,
        skip: u64,
    ) -> Result<Option<Counted<NodeId>>> {
        let (table, path) = (&self.catalog.paths, parent.path());
        if !test.is_of_containers() || self.stored().is_none() || table.get(path).is_none() {
            return Ok(None);
        }
        let paths: Vec<PathId> =
            match test.element_name().and_then(|name| table.child(path, name, false)) {
                Some(only) => vec![only],
                None if table.may(path, Traits::TRUNCATED) => return Ok(None),
                None => {
                    let children = table
                        .iter()
                        .skip(1)
                        .filter(|(_, child)| child.parent == path && !child.is_attribute);
                    children
                        .filter(|(_, child)| test.names.admit(&child.name))
                        .map(|(id, _)| id)
                        .collect()
                }
            };
        self.nth_on(&(from..self.end_of(parent)?), &paths, skip)
    }

    /// Among the elements in `range` on any of the sorted `paths`, the one after the first `skip`.
    /// `None` if the directory does not count those paths.
    pub fn nth_on(
        &self,
        range: &Range<NodeId>,
        paths: &[PathId],
        skip: u64,
    ) -> Result<Option<Counted<NodeId>>> {
        let Some(stored) = self.stored().filter(|_| paths.iter().all(|&path| path < OTHER_PATHS))
        else {
            return Ok(None);
        };
        let (first, last) = (range.start.page(), range.end.page().min(self.pages));
        let mut left = skip;
        let mut found = nth_in_page(&*self.page(first)?, range, paths, &mut left);
        if found.is_none() && first + 1 < last {
            match stored.directory.skip(&(first + 1..last), paths, left)? {
                Counted::Found((page, mut within)) => {
                    found = Some(
                        nth_in_page(&*self.page(page)?, range, paths, &mut within)
                            .ok_or_else(broken_link)?,
                    );
                }
                Counted::Short(skipped) => left -= skipped,
            }
        }
        if found.is_none() && first < last && last < self.pages {
            found = nth_in_page(&*self.page(last)?, range, paths, &mut left);
        }
        Ok(Some(found.map_or(Counted::Short(skip - left), Counted::Found)))
    }
}

/// Takes the elements that it passes from `left`.
fn nth_in_page(
    page: &Page,
    range: &Range<NodeId>,
    paths: &[PathId],
    left: &mut u64,
) -> Option<NodeId> {
    let wanted: Vec<bool> =
        page.codes.iter().map(|code| paths.binary_search(&code.path).is_ok()).collect();
    let id = |at| NodeId::new(page.number, at, slot::MARKUP);
    let is_wanted = |at: &u32| wanted[page.tokens[*at as usize].code as usize];
    let mut tokens = page.tokens_in(range);
    tokens.start += u32::from(!tokens.is_empty() && id(tokens.start) < range.start);
    tokens.end -= u32::from(!tokens.is_empty() && id(tokens.end - 1) >= range.end);
    // A range mostly takes in nearly the whole page, so what it leaves out is the less to count.
    let outside = (0..tokens.start).chain(tokens.end.max(tokens.start)..page.tokens.len() as u32);
    let in_page: u64 = page
        .codes
        .iter()
        .zip(&wanted)
        .map(|(code, &wanted)| u64::from(code.count) * u64::from(wanted))
        .sum();
    let inside = in_page - outside.filter(is_wanted).count() as u64;
    if *left >= inside {
        *left -= inside;
        return None;
    }
    tokens.filter(is_wanted).nth(*left as usize).map(id)
}
