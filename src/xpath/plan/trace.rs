//! Following an expression through the path table, without reading a page.

use super::automaton::PathSet;
use super::step::{Predicate, Step};
use super::term::{Op, Start, Term};
use crate::format::node::NodeKind;
use crate::format::paths::{PathId, PathTable};
use crate::xpath::syntax::{Axis, Function};

/// One step, with the paths that it goes from and to.
pub(crate) struct Stop<'a> {
    /// This step and those after it.
    pub steps: &'a [Step],
    pub from: &'a PathSet,
    pub to: &'a PathSet,
    /// Which step of its path it is.
    pub index: usize,
    /// How many predicates and loops it is inside.
    pub nesting: usize,
}

pub(crate) struct Tracer<'a> {
    pub table: &'a PathTable,
    /// The paths of the node that evaluation starts from.
    pub current: &'a PathSet,
    pub visit: &'a mut dyn FnMut(Stop<'_>),
}

fn anywhere() -> PathSet {
    PathSet::from_iter([PathId::UNKNOWN])
}

impl Tracer<'_> {
    /// Visits every step of `term`, and gives the paths of its nodes.
    pub fn term(&mut self, term: &Term, context: &PathSet, nesting: usize) -> PathSet {
        match &term.op {
            Op::Item => context.clone(),
            Op::Call(Function::Current, _) => self.current.clone(),
            Op::Variable(_) => anywhere(),
            Op::Path(start, steps) => {
                let mut from = match start {
                    Start::Root => PathSet::from_iter([PathId::DOCUMENT]),
                    Start::Context => context.clone(),
                    Start::Term(start) => self.term(start, context, nesting),
                };
                for (index, step) in steps.iter().enumerate() {
                    let to = self.step(step, &from);
                    (self.visit)(Stop {
                        steps: &steps[index..],
                        from: &from,
                        to: &to,
                        index,
                        nesting,
                    });
                    self.predicates(&step.predicates, &to, nesting);
                    from = to;
                }
                from
            }
            Op::Filter(input, predicates) => {
                let input = self.term(input, context, nesting);
                self.predicates(predicates, &input, nesting);
                input
            }
            Op::Map(input, body) => {
                let input = self.term(input, context, nesting);
                self.term(body, &input, nesting + 1)
            }
            Op::For(input, body) => {
                self.term(input, context, nesting);
                self.term(body, context, nesting + 1)
            }
            _ => term
                .operands()
                .into_iter()
                .flat_map(|operand| self.term(operand, context, nesting).ids)
                .collect(),
        }
    }

    fn predicates(&mut self, predicates: &[Predicate], context: &PathSet, nesting: usize) {
        predicates
            .iter()
            .filter_map(Predicate::term)
            .for_each(|term| drop(self.term(term, context, nesting + 1)));
    }

    fn step(&self, step: &Step, from: &PathSet) -> PathSet {
        let (table, to) = (self.table, &step.to);
        match to.axis {
            _ if from.ids.is_empty() => PathSet::default(),
            Axis::Attribute if to.test.wants(NodeKind::Attribute) => from.below(table, to),
            Axis::Parent => {
                from.ids.iter().map(|&id| table.get(id).map_or(id, |path| path.parent)).collect()
            }
            _ if !to.test.is_of_containers() => anywhere(),
            axis if axis.descends() => from.descend(table, std::slice::from_ref(to)),
            _ => to
                .test
                .element_name()
                .map_or_else(anywhere, |name| table.named(name).into_iter().collect()),
        }
    }
}

impl Term {
    /// Whether any of its steps probes for equality with a value that is not constant.
    pub fn joins(&self) -> bool {
        let mut joins = false;
        let mut visit = |stop: Stop<'_>| {
            let clauses = stop.steps[0].descent.iter().flat_map(|descent| &descent.clauses);
            joins |= clauses.flatten().any(|probe| probe.check.is_join());
        };
        let (table, current) = (&PathTable::default(), &anywhere());
        Tracer { table, current, visit: &mut visit }.term(self, current, 0);
        joins
    }
}
