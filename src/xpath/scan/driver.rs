//! Choosing the clause that drives a scan: the one whose witnesses are on the fewest pages.

use std::ops::Range;
use std::sync::Arc;

use super::pages;
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::index::key::Keys;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::compare::{Atom, Operand};
use crate::xpath::eval::item::{Focus, ItemRef, Scope};
use crate::xpath::plan::probe::{Check, Probe};
use crate::xpath::plan::route::{Route, Witnesses};
use crate::xpath::plan::step::Descent;
use crate::xpath::plan::term::{Needle, Program};
use crate::xpath::syntax::Comparison;

/// No other clause is tried once one leaves only this many pages.
const FEW_PAGES: usize = 2;

/// With more values than this, bounds cost more to test than the index does to ask.
const VALUES_FOR_BOUNDS: usize = 16;

/// With more values than this, nearly every page has one.
const VALUES_FOR_INDEX: usize = 4096;

/// Looking for elements just because they must exist pays if they are this much rarer than anchors.
const RARITY: u64 = 4;

/// A check with its operand evaluated.
pub(crate) enum Demand<'a> {
    Compare(Comparison, Operand<'a>),
    StartsWith(&'a str),
    Contains(&'a Needle),
}

/// A probe under way.
pub(crate) struct Search<'a> {
    pub probe: &'a Probe,
    pub witnesses: &'a Witnesses,
    /// A witness's value meets them all.
    pub demands: Vec<Demand<'a>>,
}

/// Anchors that matter have a witness for one of its searches.
pub(crate) struct Driver<'a> {
    pub route: &'a Arc<Route>,
    pub searches: Vec<Search<'a>>,
    pub program: &'a Program,
    pub means: Means,
    /// The pages with witnesses, if the index listed them.
    pub listed: Option<Vec<u32>>,
}

/// What narrows the pages for a clause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Means {
    Index,
    SortedBounds,
    Bounds,
    Counts,
}

/// `values` is the most that any of the clause's probes looks for.
pub(crate) fn means(
    tree: &Tree,
    clause: &[Probe],
    witnesses: &[Witnesses],
    values: usize,
) -> Means {
    let all = |test: fn(&Probe, &Witnesses) -> bool| {
        clause
            .iter()
            .zip(witnesses)
            .all(|(probe, found)| found.are_summarised && test(probe, found))
    };
    let is_indexed = tree.catalog.index.is_some()
        && values <= VALUES_FOR_INDEX
        && all(|probe, found| {
            matches!(probe.check, Check::Compare(Comparison::Eq, _)) && found.names.is_some()
        });
    let is_bounded = values <= VALUES_FOR_BOUNDS
        && all(|probe, _| matches!(probe.check, Check::Compare(..) | Check::StartsWith(_)));
    match (is_bounded, is_indexed) {
        (true, _) if all(|_, found| found.are_sorted) => Means::SortedBounds,
        (_, true) => Means::Index,
        (true, false) => Means::Bounds,
        (false, false) => Means::Counts,
    }
}

/// Whether looking for a clause's witnesses could save any work.
pub(crate) fn is_useful(
    tree: &Tree,
    route: &Route,
    clause: &[Probe],
    witnesses: &[Witnesses],
) -> bool {
    let table = &tree.catalog.paths;
    let anchors = route.anchors.as_ref().map_or(0, |anchors| anchors.nodes(table));
    let is_rare = |found: &Witnesses| {
        found.values.is_exact() && found.values.nodes(table).saturating_mul(RARITY) < anchors
    };
    clause
        .iter()
        .zip(witnesses)
        .all(|(probe, found)| !matches!(probe.check, Check::Exists) || is_rare(found))
}

impl Evaluator<'_> {
    pub(crate) fn choose_driver<'a>(
        &self,
        descent: &'a Descent,
        route: &'a Arc<Route>,
        range: &Range<u32>,
        scope: &'a Scope<'a>,
    ) -> Result<Option<Driver<'a>>> {
        let clauses = descent.clauses.iter().zip(&route.witnesses);
        let mut useful = clauses
            .filter(|(clause, witnesses)| is_useful(self.tree, route, clause, witnesses))
            .peekable();
        let (mut best, mut fewest) = (None, usize::MAX);
        while fewest > FEW_PAGES
            && let Some((clause, witnesses)) = useful.next()
        {
            let driver = self.driver(descent, route, (clause, witnesses), range, scope)?;
            if best.is_none() && useful.peek().is_none() {
                return Ok(Some(driver));
            }
            let count = pages::to_read(self.tree, route, Some(&driver), range.clone())
                .take(fewest)
                .try_fold(0, |count, page| page.map(|_| count + 1))?;
            if count < fewest {
                (best, fewest) = (Some(driver), count);
            }
        }
        Ok(best)
    }

    fn driver<'a>(
        &self,
        descent: &'a Descent,
        route: &'a Arc<Route>,
        (clause, witnesses): (&'a [Probe], &'a [Witnesses]),
        range: &Range<u32>,
        scope: &'a Scope<'a>,
    ) -> Result<Driver<'a>> {
        let mut searches = Vec::new();
        for (probe, witnesses) in clause.iter().zip(witnesses) {
            let mut demands = Vec::from_iter(self.demand(probe, scope)?);
            // Where an anchor has one witness, that one meets every clause on it: two dates make a range.
            if witnesses.are_single && !matches!(probe.check, Check::Compare(Comparison::Eq, _)) {
                let others = descent.clauses.iter().filter(|other| other.len() == 1).flatten();
                for other in others
                    .filter(|&other| other.place == probe.place && !std::ptr::eq(other, probe))
                {
                    demands.extend(self.demand(other, scope)?);
                }
            }
            searches.push(Search { probe, witnesses, demands });
        }
        let values = |demand: &Demand<'_>| {
            if let Demand::Compare(_, operand) = demand { operand.len() } else { 1 }
        };
        let most_values =
            searches.iter().flat_map(|search| &search.demands).map(values).max().unwrap_or(0);
        let means = means(self.tree, clause, witnesses, most_values);
        let listed = if means == Means::Index { self.look_up(&searches, range)? } else { None };
        Ok(Driver { route, searches, program: scope.program, means, listed })
    }

    fn demand<'a>(&self, probe: &'a Probe, scope: &'a Scope<'a>) -> Result<Option<Demand<'a>>> {
        Ok(Some(match &probe.check {
            Check::Compare(comparison, term) => Demand::Compare(
                *comparison,
                self.operand(term, Focus::on(ItemRef::Node(scope.current), scope))?,
            ),
            Check::StartsWith(start) => Demand::StartsWith(start),
            Check::Contains(needle) => Demand::Contains(needle),
            Check::Exists => return Ok(None),
        }))
    }

    fn look_up(&self, searches: &[Search<'_>], range: &Range<u32>) -> Result<Option<Vec<u32>>> {
        let Some(index) = self.tree.index()? else { return Ok(None) };
        let mut pages = Vec::new();
        for search in searches {
            for &name in search.witnesses.names.iter().flatten() {
                let mut keys = search.keys(name);
                keys.extend(search.witnesses.may_be_inexact.then(|| name.inexact()));
                for key in keys {
                    let mut found = Vec::new();
                    index.look_up(key, &mut found)?;
                    pages.extend(found.into_iter().filter(|page| range.contains(page)));
                    if pages.len() > 2 * range.len() {
                        sort_distinct(&mut pages);
                    }
                }
            }
        }
        sort_distinct(&mut pages);
        Ok(Some(pages))
    }
}

pub(super) fn sort_distinct(numbers: &mut Vec<u32>) {
    numbers.sort_unstable();
    numbers.dedup();
}

impl Search<'_> {
    /// The keys of the values that a search for equality is after.
    pub(super) fn keys(&self, name: Keys) -> Vec<u64> {
        let mut keys = Vec::new();
        if let Some(Demand::Compare(Comparison::Eq, operand)) = self.demands.first() {
            keys.extend(operand.atoms().filter_map(|atom| match atom {
                Atom::String(text) => Some(name.of(text)),
                Atom::Number(number) => Some(name.number(number)),
                Atom::Boolean(_) => None,
            }));
        }
        keys
    }
}
