//! Bypasses empty blocks, drops branches that decide nothing, and joins blocks that always follow each other.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, BlockData, Edge, EntityRef, Function, Terminator};

pub fn run(function: &mut Function) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    bypass_empty_blocks(function) | join_blocks(function)
}

fn bypass_empty_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    // Successors first, so that each edge takes one step.
    for &block in cfg.order.iter().rev() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let target = &function[edge.block];
            if let Terminator::Jump(onward) = &target.terminator
                && target.params.is_empty()
                && target.insts.is_empty()
                // Bypassing a header would merge two loops, and change which work-items run together.
                && !cfg.is_header(edge.block)
            {
                *edge = onward.clone();
                changed = true;
            }
        }
        changed |= drop_needless_edges(function, block, &mut terminator);
        function[block].terminator = terminator;
    }
    changed
}

fn drop_needless_edges(function: &Function, block: Block, terminator: &mut Terminator) -> bool {
    let is_dead_end = |edge: &Edge| {
        let target = &function[edge.block];
        edge.block != block && target.insts.is_empty() && target.terminator == Terminator::Unreachable
    };
    let Some(last) = terminator.edges().iter().rfind(|edge| !is_dead_end(edge)).cloned() else { return false };
    let is_needless = |edge: &Edge| *edge == last || is_dead_end(edge);
    match terminator {
        Terminator::Jump(_) => false,
        _ if terminator.edges().iter().all(is_needless) => {
            *terminator = Terminator::Jump(last);
            true
        }
        Terminator::Switch { cases, edges, .. } if edges[..cases.len()].iter().any(is_needless) => {
            (*cases, *edges) =
                cases.iter().copied().zip(edges.drain(..)).filter(|(_, edge)| !is_needless(edge)).unzip();
            edges.push(last);
            true
        }
        _ => false,
    }
}

fn join_blocks(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let mut entries = entry_counts(function, &order);
    let mut changed = false;
    for block in order {
        while absorb_successor(function, block, &mut entries) {
            changed = true;
        }
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

/// How many edges lead to each block.
pub fn entry_counts(function: &Function, reachable: &[Block]) -> Vec<u32> {
    let mut entries = vec![0; function.blocks.len()];
    for edge in reachable.iter().flat_map(|&block| function[block].terminator.edges()) {
        entries[edge.block.index()] += 1;
    }
    entries
}

/// Appends the block that `block` jumps to, if nothing else leads there. Its parameters become aliases.
pub fn absorb_successor(function: &mut Function, block: Block, entries: &mut [u32]) -> bool {
    let edge = match &function[block].terminator {
        Terminator::Jump(edge) if entries[edge.block.index()] == 1 && edge.block != block => edge.clone(),
        _ => return false,
    };
    entries[edge.block.index()] = 0;
    let BlockData { params, insts, terminator, .. } = std::mem::take(&mut function[edge.block]);
    for (param, arg) in params.into_iter().zip(edge.args) {
        function.replace(param, arg);
    }
    function[block].insts.extend(insts);
    function[block].terminator = terminator;
    true
}
