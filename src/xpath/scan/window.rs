//! Where a value has to be to meet a demand, in the terms of a page's bounds.

use super::driver::Demand;
use crate::format::value::{Bounds, Interval, prefix};
use crate::number;
use crate::xpath::eval::compare::Atom;
use crate::xpath::plan::term::Program;
use crate::xpath::strings::is_year;
use crate::xpath::syntax::Comparison;

const ALL_TEXTS: Interval<u128> = Bounds::UNKNOWN.texts;
const ALL_NUMBERS: Interval<f64> = Bounds::UNKNOWN.numbers;

/// It errs on the side of too much.
pub(super) struct Window {
    numbers: Interval<f64>,
    texts: Interval<u128>,
    unordered: Unordered,
}

/// Which texts have no order with the operand. A page of them is passed over, but with a note.
#[derive(Clone, Copy)]
enum Unordered {
    None,
    AllButDates,
    All,
}

/// A value that meets the demand is in one of these.
pub(super) fn windows(demand: &Demand<'_>, strict: bool) -> Vec<Window> {
    match demand {
        Demand::Compare(comparison, operand) => {
            operand.atoms().map(|atom| Window::comparing(*comparison, atom, strict)).collect()
        }
        Demand::StartsWith(start) => {
            let rest = u128::MAX.unbounded_shr(8 * start.len().min(16) as u32);
            vec![Window::new(ALL_NUMBERS, Some((prefix(start), prefix(start) | rest)))]
        }
        Demand::Contains(_) => vec![Window::new(ALL_NUMBERS, ALL_TEXTS)],
    }
}

fn side<T: Copy>(comparison: Comparison, value: T, all: Interval<T>) -> Interval<T> {
    all.map(|(least, greatest)| match comparison {
        Comparison::Eq => (value, value),
        Comparison::Lt | Comparison::Le => (least, value),
        Comparison::Gt | Comparison::Ge => (value, greatest),
        Comparison::Ne => (least, greatest),
    })
}

fn overlap<T: PartialOrd>(a: Interval<T>, b: Interval<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
}

impl Window {
    fn new(numbers: Interval<f64>, texts: Interval<u128>) -> Self {
        Self { numbers, texts, unordered: Unordered::None }
    }

    fn comparing(comparison: Comparison, atom: Atom<'_>, strict: bool) -> Self {
        let (text, number) = match atom {
            Atom::String(text) => (Some(text), number::parse(text)),
            Atom::Number(number) => (None, Some(number)),
            Atom::Boolean(_) => return Self::new(ALL_NUMBERS, ALL_TEXTS),
        };
        let numbers = number.and_then(|number| side(comparison, number, ALL_NUMBERS));
        let texts = text.and_then(|text| side(comparison, prefix(text), ALL_TEXTS));
        match (number, comparison) {
            (None, Comparison::Eq) => Self::new(None, texts),
            _ if comparison == Comparison::Eq || strict => Self::new(numbers, None),
            // A number may be a year, which has an order with a date.
            (None, _) => Self::new(ALL_NUMBERS, texts),
            _ if text.is_some_and(is_year) => {
                Self { numbers, texts, unordered: Unordered::AllButDates }
            }
            _ => Self { numbers, texts: None, unordered: Unordered::All },
        }
    }

    #[inline]
    pub fn meets(&self, bounds: &Bounds, program: &Program) -> bool {
        let meets = overlap(self.numbers, bounds.numbers) || overlap(self.texts, bounds.texts);
        if !meets && let Some((_, greatest @ 1..)) = bounds.texts {
            match (self.unordered, greatest.to_be_bytes()) {
                (Unordered::None, _)
                | (Unordered::AllButDates, [b'0'..=b'9', _, _, _, b'-', ..]) => {}
                _ => program.note_incomparable(),
            }
        }
        meets
    }
}
