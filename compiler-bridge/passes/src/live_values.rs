//! Passes the values that live across some edges along those edges. The edges can then be sent through a dispatch loop with
//! no harm to SSA form.

use std::collections::BTreeMap;

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, Effect, Function, SecondaryMap, Ssa, Value};
use rustc_hash::FxHashMap;

/// Each of `cuts` is a block and the one that it jumps to, which nothing else leads to. Only values that `start` dominates are
/// passed. Gives, by the second block of each cut, the values that its new parameters stand for.
pub fn pass_live_values(
    function: &mut Function,
    start: Block,
    cuts: &[(Block, Block)],
) -> SecondaryMap<Block, Vec<Value>> {
    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let homes = cfg.homes(function);
    let mut paused_in = SecondaryMap::<Block, Option<Block>>::new();
    cuts.iter().for_each(|&(paused, resume)| paused_in[resume] = Some(paused));
    let mut users = BTreeMap::<(Value, Block), Vec<Block>>::new();
    for &block in &cfg.order {
        for used in function.used_in(block) {
            if let Some(home) = homes[used].filter(|&home| home != block && dominators.dominates(start, home)) {
                users.entry((used, home)).or_default().push(block);
            }
        }
    }

    let mut ssa = Ssa::new(cfg, dominators);
    let mut saved = SecondaryMap::<Block, Vec<Value>>::new();
    let mut visited_for = SecondaryMap::<Block, Option<Value>>::new();
    let mut renamed = FxHashMap::default();
    for ((value, home), mut users) in users {
        let (mut pending, mut resumes) = (users.clone(), Vec::new());
        while let Some(block) = pending.pop() {
            if block != home && visited_for[block].replace(value) != Some(value) {
                resumes.extend(paused_in[block].map(|paused| (paused, block)));
                pending.extend(cfg.predecessors(block).iter().map(|edge| edge.block));
            }
        }
        if resumes.is_empty() {
            continue;
        }
        let inst = function[value].clone();
        let is_cheaper_anew = inst.op.effect() == Effect::Pure
            && !inst.args.is_empty()
            && inst.args.iter().all(|&arg| function[arg].op.is_floating());
        let variable = ssa.declare(inst.ty);
        ssa.define(variable, home, value);
        for (paused, resume) in resumes {
            let again = if is_cheaper_anew {
                let copy = function.values.push(inst.clone());
                function[resume].insts.insert(0, copy);
                copy
            } else {
                function[paused].terminator.edges_mut()[0].args.push(value);
                users.push(paused);
                saved[resume].push(value);
                function.add_block_param(resume, inst.ty)
            };
            ssa.define(variable, resume, again);
        }
        // No block uses the value before it defines it.
        renamed.extend(users.into_iter().map(|block| ((block, value), ssa.at_end(function, variable, block))));
    }
    function.visit_uses(cfg, |block, used| *used = renamed.get(&(block, *used)).copied().unwrap_or(*used));
    ssa.finish(function);
    saved
}
