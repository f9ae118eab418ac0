//! The meaning of the language.
//!
//! Evaluation pushes: [`Evaluator::each`] hands every item to a [`Sink`] as it is
//! found, in order and borrowed from its page, and the sink may stop it at any time.

mod aggregates;
mod axes;
pub(crate) mod compare;
mod distinct;
mod functions;
pub(crate) mod item;
mod merge;
mod neighbours;
mod path;
pub(crate) mod predicates;
mod scalars;
mod sequences;
pub(crate) mod sink;
mod sorter;
mod text;
mod union;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use self::item::{Focus, ItemRef, Scope};
use self::sink::Sink;
use self::sorter::Sorter;
use super::patterns::Pattern;
use super::plan::term::{Count, Program};
use super::scan::Tables;
use crate::dom::tree::Tree;
use crate::error::Flow;
use crate::format::node::NodeRef;

/// What the threads of one evaluation share.
#[derive(Clone, Copy)]
pub(crate) struct Run<'e> {
    pub tree: &'e Tree,
    /// Set when nobody wants the rest of the results.
    pub cancelled: Option<&'e AtomicBool>,
}

/// One thread's evaluator.
pub(crate) struct Evaluator<'e> {
    pub tree: &'e Tree,
    pub(super) run: Run<'e>,
    /// How many threads a scan may start. A worker starts none.
    pub(super) threads: usize,
    pub(super) tables: RefCell<Tables>,
    gaps: RefCell<neighbours::Gaps>,
    last_pattern: RefCell<Option<(String, String, Rc<Pattern>)>>,
}

impl<'e> Evaluator<'e> {
    pub fn new(tree: &'e Tree) -> Self {
        Self::of_run(Run { tree, cancelled: None }, tree.budget.threads)
    }

    pub fn of_run(run: Run<'e>, threads: usize) -> Self {
        Self {
            tree: run.tree,
            run,
            threads,
            tables: RefCell::default(),
            gaps: RefCell::default(),
            last_pattern: RefCell::default(),
        }
    }

    /// Evaluates a program with `node` as its context.
    pub fn evaluate(&self, program: &Program, node: NodeRef<'_>, sink: &mut dyn Sink) -> Flow {
        self.each(&program.term, Focus::on(ItemRef::Node(node), &Scope::new(program, node)), sink)
    }

    /// The same for a program that gives nodes, which come in document order and once each.
    pub fn evaluate_set(&self, program: &Program, node: NodeRef<'_>, sink: &mut dyn Sink) -> Flow {
        if program.term.count <= Count::Set {
            return self.evaluate(program, node, sink);
        }
        let mut sorter = Sorter::new(self.tree);
        self.evaluate(program, node, &mut sorter)?;
        sorter.finish(sink)
    }
}
