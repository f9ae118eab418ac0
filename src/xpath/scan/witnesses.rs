//! Finding a driver's witnesses in one page, straight from its columns.

use std::collections::VecDeque;
use std::sync::Arc;

use super::driver::{Demand, Driver, Search, sort_distinct};
use crate::error::Result;
use crate::format::column::Column;
use crate::format::escape::Syntax;
use crate::format::node::Written;
use crate::format::page::{Code, Page};
use crate::format::paths::PathId;
use crate::format::shape::Markup;
use crate::index::key::Keys;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::compare::Atom;
use crate::xpath::eval::item::Scope;
use crate::xpath::plan::probe::End;
use crate::xpath::plan::route::{Route, Witnesses};

const KEPT_TABLES: usize = 8;

/// What the tokens with one code have to offer a search.
#[derive(Clone, Copy)]
enum Offer<'p> {
    Nothing,
    /// Witnesses whose value is not in one place, or does not matter.
    Unchecked,
    Empty,
    Values(&'p Column, u32, Option<Syntax>),
}

fn offer<'p>(page: &'p Page, code: &Code, search: &Search<'_>) -> Result<Offer<'p>> {
    let (shape, place) = (&code.shape, &search.probe.place);
    let is_named = || place.moves.last().is_none_or(|to| to.test.admits_markup(page, shape));
    if !search.witnesses.elements.contains(code.path)
        || (code.path == PathId::UNKNOWN && !(shape.markup.is_element() && is_named()))
    {
        return Ok(Offer::Nothing);
    }
    let (hole, syntax) = match (&place.end, shape.markup) {
        (End::Attribute(key, name), _) => match page.attribute_index(shape, *key, name) {
            Some(index) => (shape.attribute_holes().start + index, Syntax::Attribute),
            None => return Ok(Offer::Nothing),
        },
        (_, Markup::Leaf) => (shape.holes.len() - 1, Syntax::Text),
        (_, Markup::Empty) => return Ok(Offer::Empty),
        _ => return Ok(Offer::Unchecked),
    };
    if search.demands.is_empty() {
        return Ok(Offer::Unchecked);
    }
    let (column, first) = page.strip(code, hole)?;
    Ok(Offer::Values(column, first, (!column.is_plain(syntax)).then_some(syntax)))
}

/// Shows `visit` each token that a search is about, with its value unless that is unchecked.
#[inline]
fn each_offered(
    page: &Page,
    search: &Search<'_>,
    mut visit: impl FnMut(u32, Option<Written<'_>>),
) -> Result<()> {
    let offers: Vec<Offer<'_>> =
        page.codes.iter().map(|code| offer(page, code, search)).collect::<Result<_>>()?;
    let wanted: Vec<bool> = offers.iter().map(|offer| !matches!(offer, Offer::Nothing)).collect();
    for at in page.tokens_with(&wanted) {
        let token = &page.tokens[at as usize];
        match offers[token.code as usize] {
            Offer::Nothing => {}
            Offer::Unchecked => visit(at, None),
            Offer::Empty => visit(at, Some(Written::EMPTY)),
            Offer::Values(column, first, syntax) => {
                visit(at, Some(Written { text: column.get(first + token.rank), syntax }))
            }
        }
    }
    Ok(())
}

impl Demand<'_> {
    #[inline]
    fn is_met_by(&self, value: Written<'_>, page: &Page, scope: &Scope<'_>) -> bool {
        match self {
            Self::Compare(comparison, operand) => {
                operand.admits(*comparison, Atom::String(&value.unescape()), scope)
            }
            Self::StartsWith(start) => value.unescape().starts_with(start),
            Self::Contains(needle) => needle.is_in(value, page.literal),
        }
    }
}

/// For a join, which asks one page for value after value: its witnesses by key.
struct Table {
    page: u32,
    /// Keeps `witnesses` the address of the same search.
    _route: Arc<Route>,
    witnesses: *const Witnesses,
    /// Sorted, with no key for an unchecked witness. Built when the page is asked a second time.
    entries: Option<Vec<(Option<u64>, u32)>>,
}

/// The tables of the pages that one thread asked last.
#[derive(Default)]
pub(crate) struct Tables(VecDeque<Table>);

impl Tables {
    /// Whether a table answered.
    fn look_up(
        &mut self,
        page: &Page,
        driver: &Driver<'_>,
        search: &Search<'_>,
        found: &mut Vec<u32>,
    ) -> Result<bool> {
        let is_it = |table: &&mut Table| {
            table.page == page.number && std::ptr::eq(table.witnesses, search.witnesses)
        };
        let Some(table) = self.0.iter_mut().find(is_it) else {
            self.0.truncate(KEPT_TABLES - 1);
            self.0.push_front(Table {
                page: page.number,
                _route: Arc::clone(driver.route),
                witnesses: search.witnesses,
                entries: None,
            });
            return Ok(false);
        };
        let keys = Keys::new("", false);
        if table.entries.is_none() {
            let mut entries = Vec::new();
            each_offered(page, search, |at, value| {
                entries.push((value.map(|value| keys.of(&value.unescape())), at))
            })?;
            entries.sort_unstable();
            table.entries = Some(entries);
        }
        let entries = table.entries.as_deref().unwrap_or_default();
        for key in search.keys(keys).into_iter().map(Some).chain([None]) {
            let from = &entries[entries.partition_point(|entry| entry.0 < key)..];
            found.extend(from.iter().take_while(|entry| entry.0 == key).map(|entry| entry.1));
        }
        Ok(true)
    }
}

impl Evaluator<'_> {
    /// The tokens of a page that may be witnesses, in order.
    pub(super) fn witnesses(
        &self,
        page: &Page,
        driver: &Driver<'_>,
        scope: &Scope<'_>,
    ) -> Result<Vec<u32>> {
        let mut found = Vec::new();
        for search in &driver.searches {
            let is_join = search.probe.check.is_join();
            if is_join && self.tables.borrow_mut().look_up(page, driver, search, &mut found)? {
                continue;
            }
            each_offered(page, search, |at, value| {
                if value.is_none_or(|value| {
                    search.demands.iter().all(|demand| demand.is_met_by(value, page, scope))
                }) {
                    found.push(at);
                }
            })?;
        }
        sort_distinct(&mut found);
        Ok(found)
    }
}
