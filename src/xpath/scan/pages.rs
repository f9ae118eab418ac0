//! Which pages a scan has to read.

use std::ops::Range;

use super::driver::{Driver, Means, Search};
use super::window::{Window, windows};
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::format::branch::Branch;
use crate::format::value::Bounds;
use crate::xpath::plan::route::Route;

/// Those in `range` that may hold the driver's witnesses, or else the route's anchors, in order.
pub(crate) fn to_read<'a>(
    tree: &'a Tree,
    route: &'a Route,
    driver: Option<&'a Driver<'a>>,
    range: Range<u32>,
) -> Box<dyn Iterator<Item = Result<u32>> + Send + 'a> {
    match (tree.stored().map(|stored| &stored.directory), driver, &route.anchors) {
        (_, Some(Driver { listed: Some(pages), .. }), _) => Box::new(pages.iter().copied().map(Ok)),
        (Some(directory), Some(driver), _) if driver.means == Means::Counts => {
            let with_any = move |branch: &Branch| {
                driver.searches.iter().fold(0, |children, search| {
                    children | branch.children_on(&search.witnesses.values.ids)
                })
            };
            Box::new(directory.pages(range, move |branch: &Branch| Ok(with_any(branch))))
        }
        (Some(directory), Some(driver), _) => {
            let windows = |search: &Search<'_>| {
                search.demands.iter().map(|demand| windows(demand, driver.program.strict)).collect()
            };
            let windows: Vec<Vec<Vec<Window>>> = driver.searches.iter().map(windows).collect();
            Box::new(directory.pages(range, move |branch: &Branch| {
                driver.searches.iter().zip(&windows).try_fold(0, |children, (search, demands)| {
                    let meets = |bounds: &Bounds| {
                        demands.iter().all(|any| {
                            any.iter().any(|window| window.meets(bounds, driver.program))
                        })
                    };
                    Ok(children
                        | directory.children_within(branch, &search.witnesses.values.ids, meets)?)
                })
            }))
        }
        (Some(directory), None, Some(anchors)) => {
            Box::new(directory.pages(range, |branch: &Branch| Ok(branch.children_on(&anchors.ids))))
        }
        _ => Box::new(range.map(Ok)),
    }
}
