//! Finds the targets that are worth reaching by a `break`, out of a loop that runs once.
//!
//! A work-item that heads for a target passes the merge of each block that is placed meanwhile, and each of those needs
//! all the target's parameters. The calls of a subroutine, which all leave it for one block, would so cost their number
//! times that of the values that they pass.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, BlockData, Edge, EntitySet, Function, SecondaryMap, Terminator};
use rustc_hash::FxHashMap;

/// Structured source seldom has such a target, and keeps its plain selections.
const FEWEST_EDGES: usize = 4;
const FEWEST_PARAMS: usize = 4;
const FEWEST_SAVED_PARAMS: usize = 64;

/// Adds the first block of each such loop, and gives its target.
pub fn prepare(function: &mut Function) -> SecondaryMap<Block, Option<Block>> {
    let mut targets = SecondaryMap::new();
    if function.blocks.values().any(|block| block.params.len() >= FEWEST_PARAMS) {
        for (above, target) in find(function).iter().filter(|(_, target)| target.is_some()) {
            let first = function.add_block();
            function[first].terminator =
                std::mem::replace(&mut function[above].terminator, Terminator::Jump(first.into()));
            targets[first] = *target;
        }
    }
    if !targets.is_empty() {
        let mut all = EntitySet::new();
        all.extend(targets.values().flatten().copied());
        bypass_empty_joins(function, &all);
    }
    targets
}

/// Lets paths that meet only to go on to a target break by themselves, so that no test has to place the meeting.
fn bypass_empty_joins(function: &mut Function, targets: &EntitySet<Block>) {
    let cfg = Cfg::new(function);
    for &join in cfg.order.iter().rev().filter(|&&join| !cfg.is_header(join) && !targets.contains(join)) {
        let (edges, BlockData { params, insts, terminator, .. }) = (cfg.predecessors(join), &function[join]);
        let Terminator::Jump(onward) = terminator else { continue };
        if !insts.is_empty() || !targets.contains(onward.block) {
            continue;
        }
        let (params, onward) = (params.clone(), onward.clone());
        for edge in edges {
            let edge = edge.get_mut(function);
            let given =
                |&arg| params.iter().position(|&param| param == arg).map_or(arg, |position| edge.args[position]);
            *edge = Edge { block: onward.block, args: onward.args.iter().map(given).collect() };
        }
    }
}

/// The targets, by their immediate dominators.
fn find(function: &Function) -> SecondaryMap<Block, Option<Block>> {
    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let loops = Loops::new(cfg, dominators);
    let is_join = |block: &Block| cfg.predecessors(*block).len() > 1 && !cfg.is_header(*block);
    let joins = || cfg.order.iter().copied().filter(is_join).filter_map(|join| Some((dominators.parent(join)?, join)));
    let mut joins_below = SecondaryMap::<Block, Vec<usize>>::new();
    joins().for_each(|(above, join)| joins_below[above].push(cfg.position(join)));
    let (mut targets, mut savings) = (SecondaryMap::new(), SecondaryMap::with_default(FEWEST_SAVED_PARAMS));
    for (start, target) in joins() {
        let (edges, params) = (cfg.predecessors(target), function[target].params.len());
        if edges.len() < FEWEST_EDGES || params < FEWEST_PARAMS || loops.innermost(start) != loops.innermost(target) {
            continue;
        }
        // For each block between the two, the position of the first edge that it dominates.
        let mut first_edges = FxHashMap::default();
        for edge in edges {
            let mut above = Some(edge.block);
            while let Some(block) = above.filter(|block| !first_edges.contains_key(block)) {
                first_edges.insert(block, cfg.position(edge.block));
                above = dominators.parent(block).filter(|_| block != start);
            }
        }
        let before = |block: Block, position| joins_below[block].partition_point(|&join| join < position);
        let passed =
            first_edges.iter().map(|(&block, &first)| before(block, cfg.position(target)) - before(block, first + 1));
        let saved = params * passed.sum::<usize>();
        if saved >= savings[start] {
            (targets[start], savings[start]) = (Some(target), saved);
        }
    }
    targets
}
