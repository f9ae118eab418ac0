//! A shared least-recently-used cache, bounded by the bytes it holds.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use crate::error::Result;

pub(crate) struct Cache<K, V> {
    capacity: usize,
    fewest: usize,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    entries: LruCache<K, (Arc<V>, usize)>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            fewest: 0,
            state: Mutex::new(State { entries: LruCache::unbounded(), bytes: 0 }),
        }
    }

    /// Keeps so many entries whatever their size, for values that are asked for again and again.
    pub fn keeping(self, fewest: usize) -> Self {
        Self { fewest, ..self }
    }

    fn lock(&self) -> MutexGuard<'_, State<K, V>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.lock().entries.get(key).map(|(value, _)| Arc::clone(value))
    }

    /// `load` gives the value and its size. It runs without the lock, so threads decode at once.
    pub fn get_or_load(&self, key: K, load: impl FnOnce() -> Result<(V, usize)>) -> Result<Arc<V>> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let (value, bytes) = load()?;
        let value = Arc::new(value);
        // Declared before the guard, so that what is evicted is freed after the lock is released.
        let mut evicted = Vec::new();
        let mut state = self.lock();
        let replaced = state.entries.put(key, (Arc::clone(&value), bytes));
        state.bytes = state.bytes + bytes - replaced.map_or(0, |(_, bytes)| bytes);
        while state.bytes > self.capacity
            && state.entries.len() > self.fewest
            && let Some((_, (old, bytes))) = state.entries.pop_lru()
        {
            state.bytes -= bytes;
            evicted.push(old);
        }
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_go_when_the_bytes_run_out() {
        let cache = Cache::new(100);
        for (key, bytes) in [(1, 40), (2, 40), (1, 40), (3, 50)] {
            cache.get_or_load(key, || Ok((key, bytes))).unwrap();
        }
        assert_eq!([1, 2, 3].map(|key| cache.get(&key).is_some()), [true, false, true]);
    }

    #[test]
    fn the_fewest_stay_however_large() {
        let cache = Cache::new(10).keeping(2);
        for key in 1..=3 {
            cache.get_or_load(key, || Ok((key, 40))).unwrap();
        }
        assert_eq!([1, 2, 3].map(|key| cache.get(&key).is_some()), [false, true, true]);
    }
}
