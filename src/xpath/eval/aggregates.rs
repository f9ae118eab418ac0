//! `sum`, `avg`, `min` and `max`. Values are read on the scan's threads and combined in order.

use std::cmp::Ordering;

use super::Evaluator;
use super::item::{Focus, ItemRef};
use super::sink::Fold;
use crate::error::{Result, halted};
use crate::number;
use crate::xpath::plan::term::Term;
use crate::xpath::plan::value::Owned;
use crate::xpath::syntax::Function;

const NUMBERS_PER_PART: usize = 1 << 16;

/// The best number and the best other string so far.
#[derive(Default)]
struct Extremes {
    number: Option<f64>,
    text: Option<String>,
}

impl Extremes {
    fn offer_number(&mut self, number: f64, better: Ordering) {
        let wins = |best: f64| number.is_nan() || number.partial_cmp(&best) == Some(better);
        self.number = self.number.filter(|&best| !wins(best)).or(Some(number));
    }

    fn offer_text(&mut self, text: &str, better: Ordering) {
        if self.text.as_deref().is_none_or(|best| text.cmp(best) == better) {
            self.text = Some(text.into());
        }
    }
}

impl Evaluator<'_> {
    /// The sum and the count. Adding in document order makes the rounding the same on any number of threads.
    pub(super) fn sum(&self, term: &Term, focus: Focus<'_>) -> Result<(f64, usize)> {
        let (mut sum, mut count) = (0.0, 0);
        let add = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, part: &mut Vec<f64>| {
            part.push(evaluator.number_of(item, focus.scope)?);
            Ok(part.len() == NUMBERS_PER_PART)
        };
        let mut take = |part: &mut Vec<f64>| {
            count += part.len();
            part.drain(..).for_each(|number| sum += number);
            Ok(())
        };
        halted(self.each(term, focus, &mut Fold::new(self, &add, &mut take)))?;
        Ok((sum, count))
    }

    /// `avg`, `min` or `max`, which have no value for no items. The last two compare as `<` does:
    /// numbers as numbers and other strings, such as dates, by code point.
    pub(super) fn summary(
        &self,
        function: Function,
        term: &Term,
        focus: Focus<'_>,
    ) -> Result<Option<Owned>> {
        if function == Function::Avg {
            let (sum, count) = self.sum(term, focus)?;
            return Ok((count > 0).then(|| Owned::Number(sum / count as f64)));
        }
        let (better, mut best) = (
            if function == Function::Min { Ordering::Less } else { Ordering::Greater },
            Extremes::default(),
        );
        let add = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, part: &mut Extremes| {
            match item {
                ItemRef::Number(number) => part.offer_number(number, better),
                _ => {
                    let text = evaluator.string_of(item)?;
                    match number::parse(&text) {
                        Some(number) => part.offer_number(number, better),
                        None => part.offer_text(&text, better),
                    }
                }
            }
            Ok(false)
        };
        let mut take = |part: &mut Extremes| {
            part.number.take().into_iter().for_each(|number| best.offer_number(number, better));
            part.text.take().into_iter().for_each(|text| best.offer_text(&text, better));
            Ok(())
        };
        halted(self.each(term, focus, &mut Fold::new(self, &add, &mut take)))?;
        Ok(match (best.number, best.text) {
            (Some(_), Some(_)) => {
                focus.scope.program.note_incomparable();
                Some(Owned::Number(f64::NAN))
            }
            (number, text) => number.map(Owned::Number).or(text.map(Owned::String)),
        })
    }
}
