//! Terms as sequences of items.

use super::Evaluator;
use super::item::{Focus, ItemRef, Scope};
use super::sink::{Any, Counter, Sink, Through};
use crate::error::{Flow, Halt, Result, halted};
use crate::number::is_space;
use crate::xpath::plan::term::{Kind, Once, Op, Term};
use crate::xpath::plan::value::Owned;
use crate::xpath::syntax::Function;

impl Evaluator<'_> {
    /// Gives `sink` each item of a term.
    #[inline]
    pub(crate) fn each(&self, term: &Term, focus: Focus<'_>, sink: &mut dyn Sink) -> Flow {
        match &term.op {
            Op::Path(start, steps) => self.path(start, steps, focus, sink),
            Op::Item => sink.item(focus.item),
            _ => self.each_of_other(term, focus, sink),
        }
    }

    fn each_of_other(&self, term: &Term, focus: Focus<'_>, sink: &mut dyn Sink) -> Flow {
        match &term.op {
            Op::Variable(index) => sink.item(focus.scope.variable(*index)),
            Op::Call(Function::Current, _) => sink.item(ItemRef::Node(focus.scope.current)),
            Op::Filter(input, predicates) => self.filtered(input, predicates, focus, sink),
            Op::Sequence(terms) => terms.iter().try_for_each(|term| self.each(term, focus, sink)),
            Op::Union(terms) => self.union(terms, focus, sink),
            Op::If(terms) => {
                self.each(&terms[if self.boolean(&terms[0], focus)? { 1 } else { 2 }], focus, sink)
            }
            Op::Map(input, body) => self.map(input, body, focus, sink),
            Op::For(input, body) => {
                let body = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, sink: &mut dyn Sink| {
                    let scope = Scope { variable: Some((item, focus.scope)), ..*focus.scope };
                    evaluator.each(body, Focus { scope: &scope, ..focus }, sink)
                };
                self.each(input, focus, &mut Through { evaluator: self, body: &body, sink })
            }
            Op::Once(once) => match self.remembered(once, focus)? {
                Some(items) => {
                    items.iter().try_for_each(|item| item.lend(self.tree, |item| sink.item(item)))
                }
                None => self.each(&once.term, focus, sink),
            },
            Op::Words(input) => self.each(input, focus, &mut |item: ItemRef<'_>| {
                let text = self.string_of(item)?;
                text.split(is_space)
                    .filter(|word| !word.is_empty())
                    .try_for_each(|word| sink.item(ItemRef::String(word)))
            }),
            Op::Regex(Function::Tokenize, terms, _) => self.tokenize(term, terms, focus, sink),
            Op::Call(Function::DistinctValues, terms) => {
                self.distinct_values(&terms[0], focus, sink)
            }
            Op::Call(function @ (Function::Min | Function::Max | Function::Avg), terms) => {
                let found = self.summary(*function, &terms[0], focus)?;
                found.map_or(Ok(()), |found| found.lend(self.tree, |item| sink.item(item)))
            }
            _ => match term.kind {
                Kind::Boolean => sink.item(ItemRef::Boolean(self.boolean(term, focus)?)),
                Kind::Number => sink.item(ItemRef::Number(self.number(term, focus)?)),
                _ => sink.item(ItemRef::String(&self.string(term, focus)?)),
            },
        }
    }

    fn map(&self, input: &Term, body: &Term, focus: Focus<'_>, sink: &mut dyn Sink) -> Flow {
        if body.uses.position || body.uses.size {
            let (mut position, size) =
                (0, if body.uses.size { self.count(input, focus)? } else { 0 });
            return self.each(input, focus, &mut |item: ItemRef<'_>| {
                position += 1;
                self.each(body, Focus { item, position, size, ..focus }, sink)
            });
        }
        let body = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, sink: &mut dyn Sink| {
            evaluator.each(body, Focus::on(item, focus.scope), sink)
        };
        self.each(input, focus, &mut Through { evaluator: self, body: &body, sink })
    }

    /// The items of a constant term, unless they are too many to keep.
    fn remembered<'t>(&self, once: &'t Once, focus: Focus<'_>) -> Result<Option<&'t [Owned]>> {
        if once.items.get().is_none() {
            let (mut items, mut room) = (Vec::new(), self.tree.budget.buffer() / 4);
            let overflowed = halted(self.each(&once.term, focus, &mut |item: ItemRef<'_>| {
                let item = item.to_owned();
                room = room.checked_sub(item.weight()).ok_or(Halt::Enough)?;
                items.push(item);
                Ok(())
            }))?;
            once.items.get_or_init(|| (!overflowed).then_some(items));
        }
        Ok(once.items.get().and_then(Option::as_deref))
    }

    /// What `convert` makes of a term's first item.
    #[inline]
    pub(crate) fn first<T>(
        &self,
        term: &Term,
        focus: Focus<'_>,
        mut convert: impl FnMut(ItemRef<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        halted(self.each(term, focus, &mut |item: ItemRef<'_>| {
            first = Some(convert(item)?);
            Err(Halt::Enough)
        }))?;
        Ok(first)
    }

    #[inline]
    pub(super) fn any(
        &self,
        term: &Term,
        focus: Focus<'_>,
        test: impl FnMut(ItemRef<'_>) -> Result<bool>,
    ) -> Result<bool> {
        halted(self.each(term, focus, &mut Any(test)))
    }

    pub(crate) fn count(&self, term: &Term, focus: Focus<'_>) -> Result<u64> {
        let mut counter = Counter(0);
        halted(self.each(term, focus, &mut counter))?;
        Ok(counter.0)
    }
}
