//! Facts about a function's control flow. Each covers the reachable blocks, and holds until an edge changes.

mod cfg;
mod dominators;
mod loops;

pub use cfg::{Cfg, Incoming};
pub use dominators::Dominators;
pub use loops::{Loop, LoopData, Loops};

/// One list for each key, all in one allocation.
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Each list keeps the order that its items have in `pairs`.
    fn new(keys: usize, pairs: &[(usize, T)]) -> Self {
        let mut starts = vec![0; keys + 1];
        for &(key, _) in pairs {
            starts[key] += 1;
        }
        for key in 0..keys {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key] -= 1;
            items[starts[key] as usize] = item;
        }
        Self { starts, items }
    }

    fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
