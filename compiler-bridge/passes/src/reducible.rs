//! Gives every cycle one entry, without copying code.
//!
//! All edges to the entries of a cycle that has several go to a new header, which switches on where they were going.
//! What dominated a block before still does, so no value needs repair.

use clvk_ir::analysis::{Cfg, Dominators, Incoming, Loops};
use clvk_ir::{Block, Edge, Function, SecondaryMap, Terminator, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn make_reducible(function: &mut Function) {
    let cfg = Cfg::new(function);
    if Loops::new(&cfg, &Dominators::new(&cfg)).is_reducible {
        return;
    }
    // An entry leaves its region, so the edges into the blocks that stay are still the original ones.
    let mut regions = vec![cfg.order.clone()];
    let mut entered = Vec::new();
    while let Some(region) = regions.pop() {
        for cycle in cycles(&cfg, &region) {
            let members: FxHashSet<Block> = cycle.iter().copied().collect();
            let is_entry = |block: &Block| cfg.predecessors(*block).iter().any(|edge| !members.contains(&edge.block));
            let (entries, rest): (Vec<Block>, Vec<Block>) = cycle.into_iter().partition(is_entry);
            regions.push(rest);
            entered.push(entries);
        }
    }
    for entries in entered.iter().filter(|entries| entries.len() > 1) {
        add_dispatch(function, &cfg, entries);
    }
}

/// The strongly connected components of `region` that have several blocks, by Tarjan's method on reversed edges.
fn cycles(cfg: &Cfg, region: &[Block]) -> Vec<Vec<Block>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    let mut lowest: FxHashMap<Block, usize> = region.iter().map(|&block| (block, UNSEEN)).collect();
    let (mut found, mut open) = (Vec::new(), Vec::new());
    // Each block on the path, its number (its place in `open`, from 1), and the edges still to follow.
    let mut path: Vec<(Block, usize, &[Incoming])> = Vec::new();
    let mut roots = region.iter().copied();
    loop {
        let next = match path.last_mut() {
            None => match roots.next() {
                Some(root) => root,
                None => return found,
            },
            Some((_, _, edges)) if !edges.is_empty() => edges[0].block,
            Some(&mut (block, number, _)) => {
                path.pop();
                if lowest[&block] == number {
                    let mut component = open.split_off(number - 1);
                    lowest.extend(component.iter().map(|&member| (member, DONE)));
                    tiny_sort::stable::sort_by_key(&mut component, |&member| cfg.position(member));
                    found.extend((component.len() > 1).then_some(component));
                }
                continue;
            }
        };
        let reached = lowest.get(&next).copied().unwrap_or(DONE);
        if reached == UNSEEN {
            open.push(next);
            lowest.insert(next, open.len());
            path.push((next, open.len(), cfg.predecessors(next)));
        } else if let Some((block, _, edges)) = path.last_mut() {
            *edges = &edges[1..];
            lowest.insert(*block, reached.min(lowest[block]));
        }
    }
}

fn add_dispatch(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = function.add_block();
    let selector = function.add_block_param(header, Type::I32);
    // Entries share the header's parameters, but for pointers and images, whose origins must not be mixed.
    let mut shared: FxHashMap<(Type, usize, Option<Block>), usize> = FxHashMap::default();
    let mut positions: SecondaryMap<Value, usize> = SecondaryMap::new();
    let mut edges = Vec::new();
    for &entry in entries {
        let mut counts: FxHashMap<Type, usize> = FxHashMap::default();
        let mut args = Values::new();
        for param in function[entry].params.clone() {
            let ty = function.ty(param);
            let nth = *counts.entry(ty).and_modify(|count| *count += 1).or_default();
            positions[param] = *shared.entry((ty, nth, (ty.bits() == 0).then_some(entry))).or_insert_with(|| {
                function.add_block_param(header, ty);
                function[header].params.len() - 1
            });
            args.push(function[header].params[positions[param]]);
        }
        edges.push(Edge { block: entry, args });
    }
    function[header].terminator =
        Terminator::Switch { value: selector, cases: (0..).take(entries.len() - 1).collect(), edges };

    let blank: Values =
        function[header].params.clone().into_iter().map(|param| function.undef(function.ty(param))).collect();
    for (number, &entry) in (0..).zip(entries) {
        for incoming in cfg.predecessors(entry) {
            let mut args = blank.clone();
            args[0] = function.constant(Type::I32, number);
            for (&param, &arg) in function[entry].params.iter().zip(&incoming.get(function).args) {
                args[positions[param]] = arg;
            }
            *incoming.get_mut(function) = Edge { block: header, args };
        }
    }
}
