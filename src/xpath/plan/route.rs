//! A descent as the path table sees it from one starting path: where its anchors and witnesses can be.

use std::sync::{Arc, PoisonError, RwLock};

use super::automaton::PathSet;
use super::probe::{End, Probe};
use super::step::{Descent, Move, Order};
use crate::dom::test::{Names, Test};
use crate::format::branch::OTHER_PATHS;
use crate::format::node::NodeKind;
use crate::format::paths::{PathId, PathTable, Traits};
use crate::index::key::Keys;
use crate::xpath::syntax::Axis;

/// A descent starts from few paths in any real document.
const KEPT_ROUTES: usize = 32;

/// Each name costs a look-up for each value.
const MAX_NAMES: usize = 32;

#[derive(Default)]
pub(crate) struct Routes(RwLock<Vec<(PathId, Arc<Route>)>>);

pub(crate) struct Route {
    /// `None` if anchors may be text or other nodes that have no path.
    pub anchors: Option<PathSet>,
    pub order: Order,
    /// For each probe of each clause.
    pub witnesses: Vec<Vec<Witnesses>>,
}

pub(crate) struct Witnesses {
    /// The paths of the elements that are, or bear, the witnesses.
    pub elements: PathSet,
    /// The paths that their values are summarised under.
    pub values: PathSet,
    /// The summaries and the index hold the very values that the probe checks.
    pub are_summarised: bool,
    /// The names that the index knows them by, if those can be listed.
    pub names: Option<Vec<Keys>>,
    pub are_sorted: bool,
    pub may_be_inexact: bool,
    /// An anchor has at most one.
    pub are_single: bool,
}

impl Descent {
    pub fn route(&self, table: &PathTable, from: PathId) -> Arc<Route> {
        let known = self.routes.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, route)) = known.iter().find(|(path, _)| *path == from) {
            return Arc::clone(route);
        }
        drop(known);
        let route = Arc::new(self.find_route(table, from));
        let mut known = self.routes.0.write().unwrap_or_else(PoisonError::into_inner);
        known.truncate(KEPT_ROUTES - 1);
        known.insert(0, (from, Arc::clone(&route)));
        route
    }

    fn find_route(&self, table: &PathTable, from: PathId) -> Route {
        let by_children = self.moves.iter().all(|to| matches!(to.axis, Axis::Child | Axis::Itself));
        let last = &self.moves[self.moves.len() - 1].test;
        if !last.is_of_containers() {
            let order = if last.wants(NodeKind::Element) { Order::Nested } else { Order::Flat };
            return Route {
                anchors: None,
                order: if by_children { Order::Level } else { order },
                witnesses: Vec::new(),
            };
        }
        let mut anchors = PathSet::from_iter([from]).descend(table, &self.moves);
        if let Some(then) = &self.then {
            let below = anchors.below(table, then);
            let parents = below.ids.iter().filter_map(|&id| Some(table.get(id)?.parent));
            anchors = parents
                .chain(anchors.ids.iter().copied().filter(|&id| table.may(id, Traits::TRUNCATED)))
                .collect();
        }
        let order = if by_children || (anchors.is_exact() && anchors.ids.len() <= 1) {
            Order::Level
        } else {
            let below =
                anchors.descend(table, &[Move { axis: Axis::Descendant, test: Test::ELEMENTS }]);
            if anchors.is_exact() && !anchors.ids.iter().any(|&id| below.contains(id)) {
                Order::Flat
            } else {
                Order::Nested
            }
        };
        let witnesses = self
            .clauses
            .iter()
            .map(|clause| clause.iter().map(|probe| witnesses(table, &anchors, probe)).collect());
        Route { witnesses: witnesses.collect(), anchors: Some(anchors), order }
    }
}

fn witnesses(table: &PathTable, anchors: &PathSet, probe: &Probe) -> Witnesses {
    let moves = &probe.place.moves;
    let elements = anchors.descend(table, moves);
    let (values, names) = match &probe.place.end {
        End::Attribute(_, name) => {
            let to = Move {
                axis: Axis::Attribute,
                test: Test::new(NodeKind::Attribute, Names::exactly(name.clone())),
            };
            (elements.below(table, &to), Some(vec![Keys::new(name, true)]))
        }
        End::Element | End::Text => {
            (elements.clone(), element_names(table, &elements, moves.last()))
        }
    };
    let any = |paths: &PathSet, traits| paths.ids.iter().any(|&id| table.may(id, traits));
    let mut line = anchors.clone();
    let are_single = moves.iter().all(|to| {
        line = line.descend(table, std::slice::from_ref(to));
        to.axis == Axis::Itself
            || (to.axis == Axis::Child
                && to.test.element_name().is_some()
                && !any(&line, Traits::REPEATS))
    });
    let are_summarised = probe.place.end != End::Text || !any(&values, Traits::COMPOUND);
    Witnesses {
        names,
        are_summarised,
        are_sorted: !any(&values, Traits::UNSORTED)
            && values.ids.iter().all(|&id| id < OTHER_PATHS),
        may_be_inexact: any(&values, Traits::INEXACT),
        are_single: are_single && are_summarised,
        elements,
        values,
    }
}

fn element_names(table: &PathTable, elements: &PathSet, last: Option<&Move>) -> Option<Vec<Keys>> {
    let mut names: Vec<&str> = match last.and_then(|to| to.test.element_name()) {
        Some(only) => vec![only],
        None => elements
            .ids
            .iter()
            .map(|&id| Some(table.get(id)?.name.as_str()))
            .collect::<Option<_>>()?,
    };
    names.sort_unstable();
    names.dedup();
    (names.len() <= MAX_NAMES)
        .then(|| names.into_iter().map(|name| Keys::new(name, false)).collect())
}
