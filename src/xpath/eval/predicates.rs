//! Predicates, and the positions that they count.

use std::ops::RangeInclusive;

use super::Evaluator;
use super::item::{Focus, ItemRef, Scope};
use super::sink::{Counter, Producer, Sink, Through};
use crate::error::{Flow, Halt, Result, halted};
use crate::xpath::plan::step::Predicate;
use crate::xpath::plan::term::{Kind, Term};

/// What is known of the items that reach the first predicate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known {
    /// How many at the start the producer leaves out.
    pub skipped: u64,
    pub size: Option<u64>,
}

impl Predicate {
    pub(crate) fn needs_size(&self) -> bool {
        self.term().is_some_and(|term| term.uses.size)
    }
}

impl Evaluator<'_> {
    /// Whether an item passes predicates that do not depend on position.
    #[inline]
    pub(crate) fn passes(
        &self,
        predicates: &[Predicate],
        item: ItemRef<'_>,
        scope: &Scope<'_>,
    ) -> Result<bool> {
        for term in predicates.iter().filter_map(Predicate::term) {
            if !self.boolean(term, Focus::on(item, scope))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The positions, among `size` items, that a predicate might keep.
    pub(crate) fn positions(
        &self,
        predicate: &Predicate,
        size: u64,
        scope: &Scope<'_>,
    ) -> Result<RangeInclusive<u64>> {
        Ok(match predicate {
            Predicate::Test(_) => 1..=u64::MAX,
            Predicate::Last => size..=size,
            Predicate::Positional(_, positions) => positions.clone(),
            Predicate::At(term) => {
                let position = self.number(
                    term,
                    Focus { size, ..Focus::on(ItemRef::Node(scope.current), scope) },
                )?;
                if position.fract() == 0.0 { position as u64..=position as u64 } else { 0..=0 }
            }
        })
    }

    /// Passes on the items that every predicate keeps. `last()` costs a pass to count, not memory.
    pub(crate) fn filter(
        &self,
        items: Producer<'_>,
        predicates: &[Predicate],
        known: Known,
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let mut sizes = Vec::new();
        for (index, _) in
            predicates.iter().enumerate().filter(|(_, predicate)| predicate.needs_size())
        {
            let mut counter = Counter(0);
            match known.size.filter(|_| index == 0) {
                Some(size) => counter.0 = size,
                None => self.filter_sized(
                    items,
                    &predicates[..index],
                    (known.skipped, &sizes),
                    scope,
                    &mut counter,
                )?,
            }
            sizes.resize(index + 1, counter.0);
        }
        self.filter_sized(items, predicates, (known.skipped, &sizes), scope, sink)
    }

    fn filter_sized(
        &self,
        items: Producer<'_>,
        predicates: &[Predicate],
        (skipped, sizes): (u64, &[u64]),
        scope: &Scope<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let Some((predicate, earlier)) = predicates.split_last() else { return items(sink) };
        let input =
            |sink: &mut dyn Sink| self.filter_sized(items, earlier, (skipped, sizes), scope, sink);
        let size = sizes.get(earlier.len()).copied().unwrap_or(0);
        match predicate {
            Predicate::Test(term) => {
                let body = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, sink: &mut dyn Sink| {
                    if evaluator.boolean(term, Focus::on(item, scope))? {
                        sink.item(item)
                    } else {
                        Ok(())
                    }
                };
                input(&mut Through { evaluator: self, body: &body, sink })
            }
            Predicate::Last => {
                let mut last = None;
                input(&mut |item: ItemRef<'_>| {
                    last = Some(item.to_owned());
                    Ok(())
                })?;
                last.map_or(Ok(()), |last| last.lend(self.tree, |item| sink.item(item)))
            }
            Predicate::At(_) | Predicate::Positional(..) => {
                let positions = self.positions(predicate, size, scope)?;
                let (mut position, mut is_done) =
                    (if earlier.is_empty() { skipped } else { 0 }, false);
                if *positions.end() <= position {
                    return Ok(());
                }
                let flow = input(&mut |item: ItemRef<'_>| {
                    position += 1;
                    let is_kept = positions.contains(&position)
                        && match predicate {
                            Predicate::Positional(term, _) => {
                                self.holds_at(term, Focus { item, position, size, scope })?
                            }
                            _ => true,
                        };
                    if is_kept {
                        sink.item(item)?;
                    }
                    is_done = position == *positions.end();
                    if is_done { Err(Halt::Enough) } else { Ok(()) }
                });
                if is_done { halted(flow).map(drop).map_err(Halt::from) } else { flow }
            }
        }
    }

    /// A number stands for a position, and anything else for its truth.
    fn holds_at(&self, term: &Term, focus: Focus<'_>) -> Result<bool> {
        if !matches!(term.kind, Kind::Number | Kind::Any) {
            return self.boolean(term, focus);
        }
        let holds = self.first(term, focus, |item| {
            Ok(match item {
                ItemRef::Number(number) => number == focus.position as f64,
                other => other.is_true(),
            })
        })?;
        Ok(holds == Some(true))
    }
}
