//! Block order and predecessors.

use super::Lists;
use crate::{Block, Edge, EntityRef, Function, SecondaryMap, Value};

const UNREACHABLE: u32 = u32::MAX;

/// Edge number `edge` of `block`'s terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incoming {
    pub block: Block,
    pub edge: u32,
}

impl Incoming {
    pub fn get(self, function: &Function) -> &Edge {
        &function[self.block].terminator.edges()[self.edge as usize]
    }

    pub fn get_mut(self, function: &mut Function) -> &mut Edge {
        &mut function[self.block].terminator.edges_mut()[self.edge as usize]
    }
}

/// A function's control-flow graph: its reachable blocks in order, and their predecessors.
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Lists<Incoming>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let mut positions = vec![UNREACHABLE; function.blocks.len()];
        let mut edges = Vec::with_capacity(order.len() * 2);
        for (position, &block) in (0..).zip(&order) {
            positions[block.index()] = position;
            for (edge, target) in (0..).zip(function[block].terminator.edges()) {
                edges.push((target.block.index(), Incoming { block, edge }));
            }
        }
        Self { order, predecessors: Lists::new(positions.len(), &edges), positions }
    }

    /// One for each edge, in the order of their sources.
    pub fn predecessors(&self, block: Block) -> &[Incoming] {
        self.predecessors.get(block.index())
    }

    /// Whether an edge leads back to the block, as one does to every loop's header.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|latest| self.position(latest.block) >= self.position(block))
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions.get(block.index()).is_some_and(|&position| position != UNREACHABLE)
    }

    /// A reachable block's index in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// The block that defines each value, as the function is now. A floating value has none.
    pub fn homes(&self, function: &Function) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = SecondaryMap::with_capacity(function.values.len());
        for &block in &self.order {
            function.defined_in(block).for_each(|value| homes[value] = Some(block));
        }
        homes
    }

    /// How many blocks the function had, reachable or not.
    pub fn block_count(&self) -> usize {
        self.positions.len()
    }
}
