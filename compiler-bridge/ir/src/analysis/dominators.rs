//! The dominator tree, by iterating to a fixed point in reverse postorder.

use std::ops::Range;

use super::{Cfg, Lists};
use crate::{Block, EntityRef};

/// A function's dominator tree.
pub struct Dominators {
    /// The reachable blocks, each followed by all that it dominates. Forward edges point forwards in this order too.
    pub preorder: Vec<Block>,
    parents: Vec<Option<Block>>,
    children: Lists<Block>,
    subtrees: Vec<Range<u32>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let parent_positions = parent_positions(cfg);
        let mut sizes = vec![1; cfg.order.len()];
        for position in (1..cfg.order.len()).rev() {
            sizes[parent_positions[position]] += sizes[position];
        }

        let mut preorder = cfg.order.clone();
        let mut parents = vec![None; cfg.block_count()];
        let mut subtrees = vec![0..0; cfg.block_count()];
        let mut next_free = vec![1; cfg.order.len()];
        let mut families = Vec::with_capacity(cfg.order.len());
        subtrees[cfg.order[0].index()] = 0..sizes[0];
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            let parent = parent_positions[position];
            let start = next_free[parent];
            next_free[parent] += sizes[position];
            next_free[position] = start + 1;
            preorder[start as usize] = block;
            subtrees[block.index()] = start..start + sizes[position];
            parents[block.index()] = Some(cfg.order[parent]);
            families.push((cfg.order[parent].index(), block));
        }
        Self { preorder, parents, children: Lists::new(cfg.block_count(), &families), subtrees }
    }

    /// The immediate dominator; the entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        self.children.get(block.index())
    }

    /// Where `block` and the blocks that it dominates are in `preorder`.
    pub fn subtree(&self, block: Block) -> Range<u32> {
        self.subtrees[block.index()].clone()
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.subtrees[dominator.index()].contains(&self.subtrees[block.index()].start)
    }

    /// The deepest block that dominates both. It climbs from `first`, so a fold should pass its result there.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while let Some(parent) = self.parent(first).filter(|_| !self.dominates(first, second)) {
            first = parent;
        }
        first
    }
}

/// For each position in `cfg.order`, that of the immediate dominator.
fn parent_positions(cfg: &Cfg) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; cfg.order.len()];
    parents[0] = 0;
    loop {
        let mut changed = false;
        // The last block whose predecessors were followed through each, so that no chain is climbed twice for one.
        let mut climbed_for = vec![0; parents.len()];
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            let sources = cfg.predecessors(block).iter().map(|incoming| cfg.position(incoming.block));
            let common = sources.filter(|&source| parents[source] != UNKNOWN).reduce(|mut common, mut source| {
                while common != source {
                    if common > source {
                        common = parents[common];
                    } else if std::mem::replace(&mut climbed_for[source], position) == position {
                        break;
                    } else {
                        source = parents[source];
                    }
                }
                common
            });
            let common = common.unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut parents[position], common) != common;
        }
        if !changed {
            return parents;
        }
    }
}
