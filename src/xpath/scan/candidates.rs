//! The nodes of one page that a scan offers to its predicates.
//!
//! An anchor's witness may be on a later page than its start tag. So that each anchor is offered
//! once and in order, it belongs to the first page of the scan that it touches, and is offered
//! there if it has a witness there or goes on as far as the scan's next page.

use super::driver::{Driver, sort_distinct};
use super::lineage::Lineage;
use super::{Sweep, Visit};
use crate::error::{Flow, Result};
use crate::format::id::{NodeId, slot};
use crate::format::node::NodeRef;
use crate::format::page::{BEYOND, Page};
use crate::format::paths::PathId;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::sink::Sink;
use crate::xpath::plan::automaton::PathSet;
use crate::xpath::syntax::Axis;

impl Evaluator<'_> {
    pub(super) fn candidates(&self, sweep: &Sweep<'_>, visit: Visit, sink: &mut dyn Sink) -> Flow {
        let (page, scan) = (self.tree.page(visit.page)?, sweep.scan);
        let (moves, mut lineage) =
            (&scan.descent.moves[..], Lineage::new(&scan.descent.moves, scan.context));
        let test = &moves[moves.len() - 1].test;
        let reaches_all = matches!(moves, [only] if only.axis != Axis::Child);
        let mut offer = |node: NodeRef<'_>| {
            let is_known = scan.route.anchors.is_some() && node.path() != PathId::UNKNOWN;
            let is_anchor = sweep.range.contains(&node.id())
                && (is_known
                    || (test.admits(node) && (reaches_all || lineage.accepts(self.tree, node)?)));
            if is_anchor {
                self.offer_node(node, scan.predicates, sweep.scope, sink)
            } else {
                Ok(())
            }
        };
        match (&scan.route.anchors, &sweep.driver) {
            (None, _) => page.nodes_in(&sweep.range, test, &mut offer),
            (Some(anchors), None) => {
                let wanted: Vec<bool> = page
                    .codes
                    .iter()
                    .map(|code| {
                        anchors.contains(code.path) && test.admits_markup(&page, &code.shape)
                    })
                    .collect();
                page.tokens_with(&wanted)
                    .into_iter()
                    .try_for_each(|at| offer(page.node(at, slot::MARKUP)))
            }
            (Some(anchors), Some(driver)) => {
                let (local, level) = self.above_witnesses(&page, sweep, driver, anchors, visit)?;
                for id in self.outer_anchors(&page, level, sweep, anchors, visit)?.into_iter().rev()
                {
                    self.tree.with_node(id, &mut offer)?;
                }
                local.into_iter().try_for_each(|at| offer(page.node(at, slot::MARKUP)))
            }
        }
    }

    /// The tokens on anchors' paths that have a witness or may yet have, and the innermost level
    /// of the elements open at the page's start of which that is true.
    fn above_witnesses(
        &self,
        page: &Page,
        sweep: &Sweep<'_>,
        driver: &Driver<'_>,
        anchors: &PathSet,
        visit: Visit,
    ) -> Result<(Vec<u32>, u32)> {
        let is_on_path = |at: u32| anchors.contains(page.code(&page.tokens[at as usize]).path);
        let (mut local, mut level, mut floor) = (Vec::new(), page.closers.len() as u32, 0);
        for witness in self.witnesses(page, driver, sweep.scope)? {
            // An ancestor that is not after the last witness is that one's too, and is done.
            let mut at = witness;
            while at >= floor && at & BEYOND == 0 {
                local.extend(is_on_path(at).then_some(at));
                at = page.tokens[at as usize].parent;
            }
            level = if at & BEYOND == 0 { level } else { level.min(at & !BEYOND) };
            floor = witness + 1;
        }
        if let Some(next) = visit.next {
            for at in page.left_open().filter(|&at| is_on_path(at)) {
                let goes_on = next == page.number + 1
                    || self.tree.last_page(page.node(at, slot::MARKUP))? >= next;
                local.extend(goes_on.then_some(at));
            }
        }
        sort_distinct(&mut local);
        Ok((local, level))
    }

    /// The elements on anchors' paths from `level` outward that began after the scan's last page.
    fn outer_anchors(
        &self,
        page: &Page,
        level: u32,
        sweep: &Sweep<'_>,
        anchors: &PathSet,
        visit: Visit,
    ) -> Result<Vec<NodeId>> {
        let floor =
            visit.previous.map_or(sweep.range.start, |previous| NodeId::page_start(previous + 1));
        let (mut found, mut next) = (Vec::new(), Some(page.follow(BEYOND | level)));
        while let Some(id) = next.filter(|&id| id >= floor) {
            next = self.tree.with_node(id, |element| {
                found.extend(anchors.contains(element.path()).then_some(id));
                Result::<_>::Ok(element.parent())
            })?;
        }
        Ok(found)
    }
}
