//! Recognising records as they stream past.

use std::sync::Arc;

use super::Batch;
use crate::dom::test::Test;
use crate::dom::tree::Tree;
use crate::dom::walk::Visit;
use crate::error::{Flow, Result, halted};
use crate::format::catalog::Catalog;
use crate::format::id::NodeId;
use crate::format::node::NodeRef;
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::{ItemRef, Scope};
use crate::xpath::plan::step::{Move, Predicate};
use crate::xpath::plan::term::Program;
use crate::xpath::scan::lineage::Lineage;

type Judge<'a> = &'a mut dyn FnMut(NodeRef<'_>) -> Result<bool>;

/// An expression that recognises records as they stream past.
pub(crate) struct Selector {
    /// Stands in for the real one, which is known only at the end: it rules nothing out.
    pub catalog: Arc<Catalog>,
    pub program: Program,
}

impl Selector {
    /// `None` if the expression needs more than a record and its ancestors' start tags.
    pub fn new(records: &XPath) -> Result<Option<Self>> {
        let catalog = Catalog::pending();
        let program = records.compile(&catalog)?;
        program.require_nodes()?;
        Ok(program
            .term
            .streaming_steps()
            .is_some()
            .then(|| Self { catalog: Arc::new(catalog), program }))
    }

    /// Runs `walk` with the records' node test, a judge of whether an element's start tag allows it
    /// to be a record, and one of whether its content then does.
    fn recognise(
        &self,
        evaluator: &Evaluator<'_>,
        walk: impl FnOnce(&Test<'_>, Judge<'_>, Judge<'_>) -> Flow,
    ) -> Flow {
        let steps = self.program.term.streaming_steps().unwrap_or_default();
        let Some((last, above)) = steps.split_last() else { return Ok(()) };
        let moves: Vec<Move> = steps.iter().map(|step| step.to.clone()).collect();
        evaluator.tree.with_node(NodeId::DOCUMENT, |document| {
            let scope = Scope::new(&self.program, document);
            let guard = |index: usize, node: NodeRef<'_>| {
                above.get(index).map_or(Ok(true), |step| {
                    evaluator.passes(&step.predicates, ItemRef::Node(node), &scope)
                })
            };
            let mut lineage = Lineage::new(&moves, document).guarded(&guard);
            let needs_no_content = |predicate: &&Predicate| {
                predicate.term().is_some_and(|term| term.is_in_reach(None))
            };
            let early = last.predicates.iter().take_while(needs_no_content).count();
            let (early, late) = last.predicates.split_at(early);
            let passes = |predicates, node: NodeRef<'_>| {
                evaluator.passes(predicates, ItemRef::Node(node), &scope)
            };
            walk(
                &last.to.test,
                &mut |node| {
                    Ok(last.to.test.admits(node)
                        && lineage.accepts(evaluator.tree, node)?
                        && passes(early, node)?)
                },
                &mut |node| passes(late, node),
            )
        })
    }

    /// The first of the `open` elements that may turn out to be a record.
    pub(super) fn first_pending(
        &self,
        tree: &Tree,
        open: impl Iterator<Item = NodeId>,
    ) -> Result<Option<NodeId>> {
        let mut pending = None;
        halted(self.recognise(&Evaluator::new(tree), |_, by_tag, _| {
            for element in open {
                if tree.with_node(element, &mut *by_tag)? {
                    pending = Some(element);
                    break;
                }
            }
            Ok(())
        }))?;
        Ok(pending)
    }

    /// Shows `visit` each record of a batch. The evaluator is of the batch's document.
    pub fn records(
        &self,
        batch: &Batch,
        evaluator: &Evaluator<'_>,
        visit: &mut impl Visit,
    ) -> Flow {
        let (tree, range) = (evaluator.tree, batch.range.clone());
        self.recognise(evaluator, |test, by_tag, by_content| {
            tree.nodes_in(&*tree.page(range.start.page())?, range, test, &mut |node: NodeRef<
                '_,
            >| {
                if by_tag(node)? && by_content(node)? { visit(node) } else { Ok(()) }
            })
        })
    }
}
