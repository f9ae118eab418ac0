//! Which pages a scan has to read.

use std::ops::Range;

use super::driver::{Demand, Driver, Means, Search};
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::format::branch::Branch;
use crate::format::value::{Bounds, Interval, prefix};
use crate::number;
use crate::store::directory::{Children, Directory};
use crate::xpath::eval::compare::Atom;
use crate::xpath::plan::route::Route;
use crate::xpath::strings::is_year;
use crate::xpath::syntax::Comparison;

/// Those in `range` that may hold the driver's witnesses, or else the route's anchors, in order.
pub(crate) fn to_read<'a>(
    tree: &'a Tree,
    route: &'a Route,
    driver: Option<&'a Driver<'a>>,
    range: Range<u32>,
) -> Box<dyn Iterator<Item = Result<u32>> + Send + 'a> {
    match (tree.stored().map(|stored| &stored.directory), driver, &route.anchors) {
        (_, Some(Driver { listed: Some(pages), .. }), _) => Box::new(pages.iter().copied().map(Ok)),
        (Some(directory), Some(driver), _) => {
            Box::new(directory.pages(range, move |branch: &Branch| {
                driver.searches.iter().try_fold(0, |children, search| {
                    Ok(children | with_witnesses(directory, branch, driver, search)?)
                })
            }))
        }
        (Some(directory), None, Some(anchors)) => {
            Box::new(directory.pages(range, |branch: &Branch| Ok(branch.children_on(&anchors.ids))))
        }
        _ => Box::new(range.map(Ok)),
    }
}

fn with_witnesses(
    directory: &Directory,
    branch: &Branch,
    driver: &Driver<'_>,
    search: &Search<'_>,
) -> Result<Children> {
    let (paths, demands) = (&search.witnesses.values.ids, &search.demands);
    if driver.means == Means::Counts {
        return Ok(branch.children_on(paths));
    }
    let windows: Vec<Vec<Window>> =
        demands.iter().map(|demand| windows(demand, driver.strict)).collect();
    directory.children_within(branch, paths, |bounds| {
        windows.iter().all(|any| any.iter().any(|window| window.meets(bounds)))
    })
}

/// Where a value has to be to meet a demand. It errs on the side of too much.
struct Window {
    numbers: Interval<f64>,
    texts: Interval<u128>,
    /// It was made for a year, which has an order with dates but with no other text.
    is_for_dates: bool,
}

const ALL_TEXTS: Interval<u128> = Bounds::UNKNOWN.texts;
const ALL_NUMBERS: Interval<f64> = Bounds::UNKNOWN.numbers;

fn windows(demand: &Demand<'_>, strict: bool) -> Vec<Window> {
    let any_number = |texts| vec![Window { numbers: ALL_NUMBERS, texts, is_for_dates: false }];
    match demand {
        Demand::Compare(comparison, operand) => {
            operand.atoms().map(|atom| Window::comparing(*comparison, atom, strict)).collect()
        }
        Demand::StartsWith(start) => {
            let rest = u128::MAX.checked_shr(8 * start.len().min(16) as u32).unwrap_or(0);
            any_number(Some((prefix(start), prefix(start) | rest)))
        }
        Demand::Contains(_) => any_number(ALL_TEXTS),
    }
}

impl Window {
    /// Values that have no order with `atom` are let through, so that the note about them is given.
    fn comparing(comparison: Comparison, atom: Atom<'_>, strict: bool) -> Self {
        fn side<T: Copy>(comparison: Comparison, value: T, all: Interval<T>) -> Interval<T> {
            all.map(|(least, greatest)| match comparison {
                Comparison::Eq => (value, value),
                Comparison::Lt | Comparison::Le => (least, value),
                Comparison::Gt | Comparison::Ge => (value, greatest),
                Comparison::Ne => (least, greatest),
            })
        }
        let (text, number) = match atom {
            Atom::String(text) => (Some(text), number::parse(text)),
            Atom::Number(number) => (None, Some(number)),
            Atom::Boolean(_) => {
                return Self { numbers: ALL_NUMBERS, texts: ALL_TEXTS, is_for_dates: false };
            }
        };
        let numbers = number.and_then(|number| side(comparison, number, ALL_NUMBERS));
        let texts = text.and_then(|text| side(comparison, prefix(text), ALL_TEXTS));
        let is_for_dates = text.is_some_and(is_year) && comparison != Comparison::Eq && !strict;
        let (numbers, texts) = match (number, comparison) {
            (None, Comparison::Eq) => (None, texts),
            (_, _) if comparison == Comparison::Eq || strict || text.is_none() => (numbers, None),
            (None, _) => (ALL_NUMBERS, texts),
            (Some(_), _) => (numbers, if is_for_dates { texts } else { ALL_TEXTS }),
        };
        Self { numbers, texts, is_for_dates }
    }

    fn meets(&self, bounds: &Bounds) -> bool {
        fn overlap<T: PartialOrd>(a: Interval<T>, b: Interval<T>) -> bool {
            a.zip(b).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
        }
        let is_dated = |text: u128| matches!(text.to_be_bytes(), [b'0'..=b'9', _, _, _, b'-', ..]);
        overlap(self.numbers, bounds.numbers)
            || overlap(self.texts, bounds.texts)
            || (self.is_for_dates
                && bounds
                    .texts
                    .is_some_and(|(least, greatest)| !is_dated(least) || !is_dated(greatest)))
    }
}
