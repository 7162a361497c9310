//! Work that is done once, whichever thread asks first.

use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError};

use elsa::sync::FrozenMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A map that only grows, so that what it hands out lives as long as it does.
pub struct Cache<K, V>(FrozenMap<K, Box<OnceLock<V>>>);

impl<K: Eq + Hash, V> Cache<K, V> {
    /// `make` must not start parallel work: a thread that waits for that work
    /// may take up a task that asks for the same key, and would wait for itself.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> &V {
        let cell = self.0.get(&key).unwrap_or_else(|| self.0.insert(key, Box::default()));
        cell.get_or_init(make)
    }
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(FrozenMap::new())
    }
}

/// The results of a pure function, for a whole process. It forgets them all when it holds too many.
pub struct Memo<K, V> {
    results: Mutex<FxHashMap<K, V>>,
    capacity: usize,
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub const fn new(capacity: usize) -> Self {
        Self { results: Mutex::new(FxHashMap::with_hasher(FxBuildHasher)), capacity }
    }

    /// Threads that ask at the same time each call `make`.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let results = || self.results.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = results().get(&key) {
            return known.clone();
        }
        let (value, mut results) = (make(), results());
        if results.len() >= self.capacity {
            results.clear();
        }
        results.insert(key, value.clone());
        value
    }
}
