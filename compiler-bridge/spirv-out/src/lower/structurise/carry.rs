//! Takes a value from the ends of some blocks to the starts of others: through block parameters, or through a slot.
//!
//! A phi names every edge of its block, and a value needs one at each merge that it passes. A `switch` whose cases each
//! change one of many values would so take space as the square of its length, and a variable does not.

use std::collections::BTreeMap;

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Builder, Compare, Function, MemoryAccess, Op, SecondaryMap, Ssa, Type, Value};

use super::CROWD;

/// In words of SPIR-V.
const PHI_WORDS: usize = 3;
const PHI_EDGE_WORDS: usize = 2;
const VARIABLE_WORDS: usize = 4;
const STORE_WORDS: usize = 3;
const LOAD_WORDS: usize = 4;

/// Where each value is defined.
pub type Homes = SecondaryMap<Value, Option<Block>>;

/// A value that is set at the ends of some blocks and needed at the starts of others.
#[derive(Default)]
pub struct Carried {
    pub definitions: Vec<(Block, Value)>,
    pub uses: Vec<Block>,
    /// A block above all of those, and what it holds there.
    initial: Option<(Block, Value)>,
}

impl Carried {
    pub fn new(definitions: Vec<(Block, Value)>, uses: Vec<Block>) -> Self {
        Self { definitions, uses, initial: None }
    }

    /// The block that dominates all definitions and uses.
    fn above(&self, dominators: &Dominators) -> Option<Block> {
        let blocks = self.definitions.iter().map(|&(block, _)| block).chain(self.uses.iter().copied());
        blocks.reduce(|first, second| dominators.common(first, second))
    }

    /// Where a work-item passes only one of many definitions, those of the commonest value can be made once, above them
    /// all. The merges between then need no parameter unless an arm changes the value.
    pub fn start_with_usual(&mut self, function: &Function, dominators: &Dominators, homes: &Homes) {
        let Some(above) = self.above(dominators).filter(|_| self.definitions.len() > CROWD) else { return };
        self.definitions.retain(|&(_, value)| function[value].op != Op::Undef);
        let mut counts = BTreeMap::<Value, usize>::new();
        for &(_, value) in &self.definitions {
            if homes[value].map_or(function[value].op.is_floating(), |home| dominators.dominates(home, above)) {
                *counts.entry(value).or_default() += 1;
            }
        }
        if let Some((usual, _)) = counts.into_iter().max_by_key(|&(_, count)| count) {
            self.definitions.retain(|&(_, value)| value != usual);
            self.initial = Some((above, usual));
        }
    }
}

pub struct Carrying<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    ssa: Ssa<'a>,
    /// Any value may take a slot. Otherwise only one that is set in a crowd of places does.
    is_tangled: bool,
}

impl<'a> Carrying<'a> {
    pub fn new(cfg: &'a Cfg, dominators: &'a Dominators, is_tangled: bool) -> Self {
        Self { cfg, dominators, ssa: Ssa::new(cfg, dominators), is_tangled }
    }

    /// The value at each use.
    pub fn carry(&mut self, function: &mut Function, ty: Type, carried: &Carried) -> Vec<Value> {
        // Ending the old value above all definitions and uses keeps it from being carried around outer loops.
        let first = carried.initial.or_else(|| Some((carried.above(self.dominators)?, function.undef(ty))));
        let Some(first) = first else { return Vec::new() };
        let variable = self.ssa.declare(ty);
        [first].iter().chain(&carried.definitions).for_each(|&(block, value)| self.ssa.define(variable, block, value));
        if self.is_tangled || carried.initial.is_some() {
            let last_use = carried.uses.iter().map(|&block| self.cfg.position(block)).max().unwrap_or(0);
            let between = self.cfg.position(first.0) + 1..=last_use;
            let joins = self.ssa.joins(variable).filter(|&join| between.contains(&self.cfg.position(join)));
            let as_phis: usize = joins.map(|join| PHI_WORDS + PHI_EDGE_WORDS * self.cfg.predecessors(join).len()).sum();
            let defined = carried.definitions.iter().copied().filter(|&(_, value)| function[value].op != Op::Undef);
            let stores: Vec<_> = [first].into_iter().chain(defined).collect();
            if as_phis > VARIABLE_WORDS + STORE_WORDS * stores.len() + LOAD_WORDS * carried.uses.len() {
                return through_slot(function, ty, &stores, &carried.uses);
            }
        }
        carried.uses.iter().map(|&block| self.ssa.at_start(function, variable, block)).collect()
    }

    pub fn finish(self, function: &mut Function) {
        self.ssa.finish(function);
    }
}

/// Memory holds no booleans, so a word stands for one.
fn through_slot(function: &mut Function, ty: Type, stores: &[(Block, Value)], uses: &[Block]) -> Vec<Value> {
    let (entry, access, held) =
        (function.entry(), MemoryAccess::aligned(1), if ty == Type::BOOL { Type::I32 } else { ty });
    let slot = Builder::new(function, entry).slot(held.bytes(0), 1);
    for &(block, mut value) in stores {
        let builder = &mut Builder::new(function, block);
        if ty == Type::BOOL {
            let [no, yes] = [0, 1].map(|bits| builder.word(bits));
            value = match builder.function[value].op {
                Op::Undef | Op::Const(0) => no,
                Op::Const(_) => yes,
                _ => builder.select(value, yes, no),
            };
        }
        builder.store(slot, value, access);
    }
    let load = |&block: &Block| {
        let rest = std::mem::take(&mut function[block].insts);
        let builder = &mut Builder::new(function, block);
        let value = builder.load(held, slot, access);
        let value = if ty == Type::BOOL { builder.compare_with(Compare::Ne, value, 0) } else { value };
        function[block].insts.extend(rest);
        value
    };
    uses.iter().map(load).collect()
}
