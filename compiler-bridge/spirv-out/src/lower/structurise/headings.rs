//! Numbers the targets for the variable that says where a work-item is heading.
//!
//! A number is used again once its target is placed, since no work-item that passes the test still has it. A large shader
//! then needs a few dozen constants, and not one for each block.

use std::collections::BTreeSet;

use clvk_ir::Block;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Headings {
    /// By the target's position.
    numbers: FxHashMap<usize, u32>,
    free: BTreeSet<u32>,
    /// What the variable is set to at the end of each block that takes an edge.
    pub settings: Vec<(Block, u32)>,
}

impl Headings {
    pub fn set(&mut self, block: Block, target: usize) {
        let unused = self.numbers.len() as u32;
        let number = *self.numbers.entry(target).or_insert_with(|| self.free.pop_first().unwrap_or(unused));
        self.settings.push((block, number));
    }

    /// The number that stands for a pending target.
    pub fn number(&self, target: usize) -> u32 {
        self.numbers[&target]
    }

    pub fn release(&mut self, target: usize) {
        self.free.extend(self.numbers.remove(&target));
    }
}
