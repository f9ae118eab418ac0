//! Values that outlive the page they came from.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::format::id::NodeId;
use crate::number;

/// An item that borrows nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Owned {
    Node(NodeId),
    String(String),
    Number(f64),
    Boolean(bool),
}

impl Owned {
    pub fn weight(&self) -> usize {
        size_of::<Self>() + if let Self::String(text) = self { text.len() } else { 0 }
    }
}

/// The values on one side of a comparison, when there are several.
#[derive(Debug, Default)]
pub(crate) struct ValueSet {
    /// The strings end to end, and where each is; sorted by value once sealed.
    text: String,
    strings: Vec<(usize, u32)>,
    /// The numbers and booleans.
    pub others: Vec<Owned>,
    /// The strings that are numbers, sorted.
    numbers: OnceLock<Vec<f64>>,
}

impl ValueSet {
    pub fn add_string(&mut self, value: &str) {
        self.strings.push((self.text.len(), value.len() as u32));
        self.text.push_str(value);
    }

    fn get(&self, &(start, len): &(usize, u32)) -> &str {
        &self.text[start..start + len as usize]
    }

    /// Sorts the strings and drops repeated ones.
    pub fn seal(&mut self) {
        let mut all = std::mem::take(&mut self.strings);
        all.sort_unstable_by_key(|place| self.get(place));
        all.dedup_by_key(|place| self.get(place));
        let text = std::mem::take(&mut self.text);
        all.into_iter()
            .for_each(|(start, len)| self.add_string(&text[start..start + len as usize]));
    }

    pub fn weight(&self) -> usize {
        self.text.len() + size_of_val(&self.strings[..]) + size_of_val(&self.others[..])
    }

    pub fn len(&self) -> usize {
        self.strings.len() + self.others.len()
    }

    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.strings.iter().map(|place| self.get(place))
    }

    /// No string here is longer.
    pub fn longest(&self) -> usize {
        self.text.len()
    }

    pub fn has_string(&self, value: &str) -> bool {
        self.strings.binary_search_by_key(&value, |place| self.get(place)).is_ok()
    }

    /// Whether one of the strings reads as `value`.
    pub fn has_number(&self, value: f64, strict: bool) -> bool {
        let numbers = self.numbers.get_or_init(|| {
            let mut numbers: Vec<f64> = self
                .strings()
                .filter_map(if strict { number::parse_strict } else { number::parse })
                .collect();
            numbers.sort_unstable_by(f64::total_cmp);
            numbers
        });
        numbers.get(numbers.partition_point(|&number| number < value)) == Some(&value)
    }
}
