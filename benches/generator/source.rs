//! Random values, and prose in a made-up language that compresses about as English does.

use fastrand::Rng;

const VOCABULARY: usize = 60_000;

/// The share of words that are one of the few that usually follow the word before.
const PREDICTABLE: f64 = 0.6;

const ONSETS: [&str; 24] = [
    "", "b", "c", "d", "f", "g", "h", "l", "m", "n", "p", "r", "s", "t", "t", "v", "w", "ch", "st",
    "th", "tr", "pl", "k", "s",
];
const VOWELS: [&str; 12] = ["a", "e", "i", "o", "u", "a", "e", "i", "o", "e", "ou", "ea"];
const ENDINGS: [&str; 12] = ["", "", "", "n", "r", "s", "t", "l", "d", "ng", "nt", "m"];

pub struct Source {
    pub random: Rng,
    /// From the most frequent to the least.
    words: Vec<String>,
    /// For each word, the ranks of those that usually follow it.
    followers: Vec<[usize; 4]>,
}

impl Source {
    pub fn new(seed: u64) -> Self {
        let mut source = Self { random: Rng::with_seed(seed), words: vec![], followers: vec![] };
        for rank in 0..VOCABULARY {
            let word = source.coin(rank);
            let followers = std::array::from_fn(|_| source.skewed(VOCABULARY));
            source.words.push(word);
            source.followers.push(followers);
        }
        source
    }

    /// A new word. The rarer it is the longer it may be, and a few are not ASCII.
    fn coin(&mut self, rank: usize) -> String {
        let digits = (rank + 1).ilog10() as usize;
        let mut word = String::new();
        for _ in 0..self.random.usize(1 + digits / 2..=1 + digits * 3 / 4) {
            word += self.pick(&ONSETS);
            word += if self.chance(0.005) { "é" } else { self.pick(&VOWELS) };
        }
        word + self.pick(&ENDINGS)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    pub fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    /// A number below `bound` by Zipf's law: its frequency is inverse to its rank.
    pub fn skewed(&mut self, bound: usize) -> usize {
        ((bound + 1) as f64).powf(self.random.f64()).min(bound as f64) as usize - 1
    }

    pub fn word(&self, rank: usize) -> &str {
        &self.words[rank]
    }

    /// From one to `most` words, as escaped XML text.
    pub fn phrase(&mut self, most: usize) -> String {
        let count = self.random.usize(1..=most);
        self.prose(count)
    }

    /// This many words with punctuation, as escaped XML text.
    pub fn prose(&mut self, count: usize) -> String {
        let mut rank = self.skewed(VOCABULARY);
        let mut text = self.words[rank].clone();
        for _ in 1..count {
            text += match self.random.u16(..1000) {
                0..50 => ", ",
                50..95 => ". ",
                95..98 => " &amp; ",
                98 => " &lt; ",
                _ => " ",
            };
            rank = if self.chance(PREDICTABLE) {
                let choice = self.skewed(4);
                self.followers[rank][choice]
            } else {
                self.skewed(VOCABULARY)
            };
            text += &self.words[rank];
        }
        text
    }

    /// The name of the person with this rank.
    pub fn name(&self, rank: usize) -> String {
        format!("{} {}", self.word(100 + rank % 1_999), self.word(5_000 + rank % 50_021))
    }

    /// Someone's name; a few people turn up far more often than the rest.
    pub fn person(&mut self) -> String {
        let rank = self.skewed(1_000_000);
        self.name(rank)
    }

    pub fn timestamp(&mut self) -> String {
        let [year, month, day, hour, minute, second] =
            [2005..2026, 1..13, 1..29, 0..24, 0..60, 0..60].map(|range| self.random.u16(range));
        format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
    }
}

/// A key for the record with this number that is unique, and in no order.
pub fn code(number: u64) -> String {
    format!("K{:08X}", (number as u32).wrapping_mul(0x9E37_79B1))
}
