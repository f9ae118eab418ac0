//! What the index and the summaries keep of a string value.

use serde::{Deserialize, Serialize};

/// The first bytes of a string, as a number that sorts as they do.
#[inline]
pub(crate) fn prefix(text: &str) -> u128 {
    match text.as_bytes().first_chunk() {
        Some(&whole) => u128::from_be_bytes(whole),
        None => {
            let mut padded = [0; 16];
            padded[..text.len()].copy_from_slice(text.as_bytes());
            u128::from_be_bytes(padded)
        }
    }
}

/// The least and greatest of some values, both included.
pub(crate) type Interval<T> = Option<(T, T)>;

/// The range of a set of string values, with those that are numbers kept apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub numbers: Interval<f64>,
    /// The [`prefix`]es of the other values.
    pub texts: Interval<u128>,
}

impl Bounds {
    /// For values that were not seen whole, and so could be anything.
    pub const UNKNOWN: Self =
        Self { numbers: Some((f64::NEG_INFINITY, f64::INFINITY)), texts: Some((0, u128::MAX)) };

    #[inline]
    pub fn add_number(&mut self, number: f64) {
        widen(&mut self.numbers, Some((number, number)));
    }

    #[inline]
    pub fn add_text(&mut self, text: &str) {
        let prefix = prefix(text);
        widen(&mut self.texts, Some((prefix, prefix)));
    }

    pub fn merge(&mut self, other: &Self) {
        widen(&mut self.numbers, other.numbers);
        widen(&mut self.texts, other.texts);
    }

    /// Whether no value here is less than one of the same class in `earlier`.
    pub fn follows(&self, earlier: &Self) -> bool {
        fn after<T: PartialOrd>(this: Interval<T>, earlier: Interval<T>) -> bool {
            this.zip(earlier).is_none_or(|((least, _), (_, greatest))| least >= greatest)
        }
        after(self.numbers, earlier.numbers) && after(self.texts, earlier.texts)
    }
}

#[inline]
fn widen<T: PartialOrd + Copy>(interval: &mut Interval<T>, by: Interval<T>) {
    match (&mut *interval, by) {
        (Some((least, greatest)), Some((low, high))) => {
            *least = if low < *least { low } else { *least };
            *greatest = if high > *greatest { high } else { *greatest };
        }
        (None, _) => *interval = by,
        (Some(_), None) => {}
    }
}
