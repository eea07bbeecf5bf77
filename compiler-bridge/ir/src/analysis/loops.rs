//! The forest of natural loops. A cycle with several entries is not one.

use std::ops::{Index, Range};

use super::{Cfg, Dominators};
use crate::{Block, EntityRef, PrimaryMap, entity_impl};

/// Names one of a function's natural loops.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// A loop's header, and its place among the other loops.
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// Where its blocks are in `Loops::order`.
    span: Range<u32>,
}

/// A function's natural loops, and how they nest.
pub struct Loops {
    /// The reachable blocks with each loop's together, header first. If the graph is reducible, only back edges point
    /// backwards.
    pub order: Vec<Block>,
    pub is_reducible: bool,
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<Option<Loop>>,
    positions: Vec<u32>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut forest = Self {
            order: cfg.order.clone(),
            is_reducible: true,
            loops: PrimaryMap::new(),
            innermost: vec![None; cfg.block_count()],
            positions: vec![u32::MAX; cfg.block_count()],
        };
        forest.discover(cfg, dominators);
        forest.lay_out(cfg);
        forest
    }

    /// Inner loops come before the loops around them, and later loops before earlier ones.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index()).copied().flatten()
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self[id].header == block)
    }

    /// 0 outside all loops.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self[id].depth)
    }

    /// The blocks of nested loops count.
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.positions.get(block.index()).is_some_and(|position| self[id].span.contains(position))
    }

    /// The header first.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        &self.order[self[id].span.start as usize..self[id].span.end as usize]
    }

    /// Walks back from each loop's latches, stepping over the inner loops found before. Leaves sizes in the spans.
    fn discover(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let sources = |block| cfg.predecessors(block).iter().map(|incoming| incoming.block);
        let mut outermost: Vec<Loop> = Vec::new();
        let mut pending = Vec::new();
        for &header in cfg.order.iter().rev() {
            for source in sources(header).filter(|&source| cfg.position(source) >= cfg.position(header)) {
                if dominators.dominates(header, source) {
                    pending.push(source);
                } else {
                    self.is_reducible = false;
                }
            }
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.push(LoopData { header, parent: None, depth: 1, is_innermost: true, span: 0..1 });
            outermost.push(id);
            self.innermost[header.index()] = Some(id);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = self.innermost[block.index()] else {
                    self.innermost[block.index()] = Some(id);
                    self.loops[id].span.end += 1;
                    pending.extend(sources(block));
                    continue;
                };
                while outermost[inner.index()] != inner {
                    outermost[inner.index()] = outermost[outermost[inner.index()].index()];
                    inner = outermost[inner.index()];
                }
                if inner != id {
                    outermost[inner.index()] = id;
                    self.loops[inner].parent = Some(id);
                    self.loops[id].span.end += self.loops[inner].span.end;
                    self.loops[id].is_innermost = false;
                    pending.extend(sources(self.loops[inner].header));
                }
            }
        }
    }

    fn lay_out(&mut self, cfg: &Cfg) {
        // The next free position in each loop, after that outside all loops.
        let mut next_free = vec![0; self.loops.len() + 1];
        let region = |id: Option<Loop>| id.map_or(0, |id| id.index() + 1);
        for &block in &cfg.order {
            if let Some(id) = self.headed_by(block) {
                let (parent, size) = (self[id].parent, self[id].span.end);
                let start = next_free[region(parent)];
                next_free[region(parent)] += size;
                next_free[region(Some(id))] = start;
                self.loops[id].span = start..start + size;
                self.loops[id].depth = parent.map_or(1, |parent| self[parent].depth + 1);
            }
            let position = &mut next_free[region(self.innermost(block))];
            self.positions[block.index()] = *position;
            self.order[*position as usize] = block;
            *position += 1;
        }
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
