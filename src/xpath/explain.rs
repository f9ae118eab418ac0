//! Saying in words how an expression will be evaluated.

use std::sync::Arc;

use super::eval::Evaluator;
use super::eval::item::Scope;
use super::plan::automaton::PathSet;
use super::plan::probe::{Check, Probe};
use super::plan::route::Route;
use super::plan::step::{Descent, Predicate, Step};
use super::plan::term::{Op, Program};
use super::plan::trace::{Stop, Tracer};
use super::scan::driver::{Means, is_useful, means};
use super::scan::{WORTH_SCANNING, pages};
use super::syntax::{Axis, Function};
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::format::node::NodeRef;
use crate::format::paths::PathId;

struct Explainer<'a> {
    tree: &'a Tree,
    scope: Scope<'a>,
}

/// A line for each stage, indented by how deep in predicates and loops it is.
pub(super) fn explain(tree: &Tree, program: &Program, context: NodeRef<'_>) -> Result<String> {
    let explainer = Explainer { tree, scope: Scope::new(program, context) };
    let current = PathSet::from_iter([context.path()]);
    // For each level of nesting, how many steps of its path the last line covered.
    let (mut lines, mut covered) = (Vec::new(), Vec::new());
    let mut visit = |stop: Stop<'_>| {
        covered.resize(stop.nesting + 1, 0);
        if stop.index == 0 || stop.index >= covered[stop.nesting] {
            let (steps, how) = explainer.stage(&stop);
            covered[stop.nesting] = stop.index + steps.len();
            let names: Vec<String> =
                steps.iter().map(|step| name_of(step, &program.source)).collect();
            lines.push(
                how.map(|how| format!("{}{}: {how}\n", "  ".repeat(stop.nesting), names.join("/"))),
            );
        }
    };
    Tracer { table: &tree.catalog.paths, current: &current, visit: &mut visit }.term(
        &program.term,
        &current,
        0,
    );
    if !lines.is_empty() && tree.pages < WORTH_SCANNING {
        lines.push(Ok("the document is too small for an index to help\n".into()));
    }
    if lines.is_empty() {
        Ok("no path: the value is computed without reading a page\n".into())
    } else {
        lines.into_iter().collect()
    }
}

fn name_of(step: &Step, source: &str) -> String {
    match source.get(step.span.clone()).unwrap_or_default().trim_start_matches('/') {
        "" => "any element".into(),
        name if step.to.axis == Axis::Attribute => format!("@{name}"),
        name => name.into(),
    }
}

impl Explainer<'_> {
    /// The steps that one stage takes, and how.
    fn stage<'s>(&self, stop: &Stop<'s>) -> (&'s [Step], Result<String>) {
        let (table, first) = (&self.tree.catalog.paths, &stop.steps[0]);
        let spans_pages = |&path: &PathId| {
            stop.from.nodes(table).saturating_mul(WORTH_SCANNING.into()) <= self.tree.pages.into()
                && self.is_large(path)
        };
        match first.descent.as_ref().zip(stop.from.ids.iter().copied().find(spans_pages)) {
            Some((descent, from)) => {
                let steps = &stop.steps[..descent.moves.len()];
                let is_counted = stop.nesting == 0
                    && steps.len() == stop.steps.len()
                    && matches!(self.scope.program.term.op, Op::Call(Function::Count, _));
                (
                    steps,
                    self.scan(
                        descent,
                        &descent.route(table, from),
                        &steps[steps.len() - 1],
                        is_counted,
                    ),
                )
            }
            None => {
                let test = if first.predicates.is_empty() { "" } else { ", and test each node" };
                (
                    &stop.steps[..1],
                    Ok(format!("follow the links of the {} axis{test}", first.to.axis.name())),
                )
            }
        }
    }

    /// Whether the nodes on a path together take up several pages.
    fn is_large(&self, path: PathId) -> bool {
        let (table, catalog) = (&self.tree.catalog.paths, &self.tree.catalog);
        let bytes = table.subtree_bytes().get(usize::from(path.0)).copied().unwrap_or(0);
        bytes / u64::from(WORTH_SCANNING) >= catalog.source_bytes() / u64::from(self.tree.pages)
    }

    fn scan(
        &self,
        descent: &Descent,
        route: &Arc<Route>,
        last: &Step,
        is_counted: bool,
    ) -> Result<String> {
        let is_countable =
            route.anchors.as_ref().is_some_and(PathSet::is_exact) && last.plain().is_empty();
        if is_countable && last.is_positional() {
            let then = if matches!(last.predicates[0], Predicate::Positional(..)) {
                ", and read on from there"
            } else {
                ""
            };
            return Ok(format!("jump to the position by the path counts{then}"));
        } else if is_countable && is_counted {
            return Ok("count by the path counts, without reading the pages".into());
        }
        let is_fixed = |probe: &Probe| !matches!(&probe.check, Check::Compare(_, operand) if !operand.uses.is_constant());
        let mut clauses = descent
            .clauses
            .iter()
            .zip(&route.witnesses)
            .filter(|(clause, found)| is_useful(self.tree, route, clause, found));
        let test = if last.predicates.is_empty() { "" } else { ", and test each candidate" };
        if !descent.clauses.iter().flatten().all(is_fixed)
            && let Some((clause, found)) = clauses.next()
        {
            return Ok(format!(
                "each time, {}{test}",
                self.narrowing(clause.iter(), means(self.tree, clause, found, 1))
            ));
        }
        let (evaluator, all) = (Evaluator::new(self.tree), 0..self.tree.pages);
        let driver = evaluator.choose_driver(descent, route, &all, &self.scope)?;
        let how = match &driver {
            Some(driver) => {
                self.narrowing(driver.searches.iter().map(|search| search.probe), driver.means)
            }
            None => "scan the pages that the path counts show to have any".into(),
        };
        let count = pages::to_read(self.tree, route, driver.as_ref(), all)
            .try_fold(0, |count, page| page.map(|_| count + 1))?;
        Ok(format!(
            "{how}{test} ({count} of {} pages, on up to {} threads)",
            self.tree.pages, self.tree.budget.threads
        ))
    }

    fn narrowing<'p>(&self, probes: impl Iterator<Item = &'p Probe>, means: Means) -> String {
        let text = |probe: &Probe| match self.scope.program.source.get(probe.span.clone()) {
            Some("") | None => "what the next steps need".into(),
            Some(text) => format!("`{text}`"),
        };
        let what = probes.map(text).collect::<Vec<String>>().join(" or ");
        match means {
            Means::Index => format!("look up {what} in the value index"),
            Means::SortedBounds => format!(
                "find {what} by binary search in the page bounds, since the values are sorted"
            ),
            Means::Bounds => format!("scan the pages whose bounds allow {what}"),
            Means::Counts => format!(
                "scan the columns for {what}, in the pages that the path counts show to have any"
            ),
        }
    }
}
