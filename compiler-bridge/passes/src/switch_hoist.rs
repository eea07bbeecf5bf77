//! Computes in front of a switch what many of its cases compute.
//!
//! Code that shifts an array by a variable amount has a case for each amount, and all do the same arithmetic. Moving
//! that makes the code linear in the array's length, and work-items in different cases then do it together.

use clvk_ir::{Block, EntityRef, Function, Inst, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::simplify_cfg::entry_counts;

/// An instruction is moved only if this many cases have it, and one in `RAREST_SHARE`.
const FEWEST_CASES: usize = 3;
const RAREST_SHARE: usize = 8;

pub fn run(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let entries = entry_counts(function, &order);
    let mut changed = false;
    for block in order {
        let Terminator::Switch { edges, .. } = &function[block].terminator else { continue };
        let mut edges_to = FxHashMap::default();
        let mut targets: Vec<Block> = edges.iter().map(|edge| edge.block).collect();
        targets.retain(|&target| *edges_to.entry(target).and_modify(|count| *count += 1).or_insert(1) == 1);
        let all_cases = targets.len();
        targets.retain(|target| entries[target.index()] == edges_to[target]);
        changed |= move_shared(function, block, &targets, all_cases);
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

/// Only `switch` leads to `cases`.
fn move_shared(function: &mut Function, switch: Block, cases: &[Block], all_cases: usize) -> bool {
    let mut groups = equal_instructions(function, cases);
    // An operand is in every case that its user is in, so it moves too.
    groups.retain(|group| group.len() >= FEWEST_CASES.max(all_cases / RAREST_SHARE));
    // The average case must need at least half of what it will compute.
    if groups.is_empty() || 2 * groups.iter().map(Vec::len).sum::<usize>() < groups.len() * all_cases {
        return false;
    }
    for group in groups {
        let moved = function.values.push(function[group[0]].clone());
        function[switch].insts.push(moved);
        group.into_iter().for_each(|value| function.replace(value, moved));
    }
    true
}

/// Groups the instructions that could run before the switch, with at most one of each case in a group. Operands'
/// groups come before their users'.
fn equal_instructions(function: &Function, cases: &[Block]) -> Vec<Vec<Value>> {
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut numbers: FxHashMap<Inst, usize> = FxHashMap::default();
    for &case in cases {
        // For each value of this case, the first of its group; `None` if it cannot move.
        let mut leaders: FxHashMap<Value, Option<Value>> =
            function[case].params.iter().map(|&param| (param, None)).collect();
        let mut joined = FxHashSet::default();
        for &value in &function[case].insts {
            let inst = &function[value];
            let leader_of = |arg: &Value| leaders.get(arg).copied().unwrap_or(Some(function.resolve(*arg)));
            let args = function.may_speculate(inst).then(|| inst.args.iter().map(leader_of).collect()).flatten();
            let leader = args.and_then(|args| {
                let number = *numbers.entry(Inst { args, ..*inst }).or_insert(groups.len());
                groups.resize(groups.len().max(number + 1), Vec::new());
                joined.insert(number).then(|| {
                    groups[number].push(value);
                    groups[number][0]
                })
            });
            leaders.insert(value, leader);
        }
    }
    groups
}
