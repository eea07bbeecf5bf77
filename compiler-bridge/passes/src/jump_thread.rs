//! Sends an edge straight past a block that only branches on what the edge gives it, as `a && b` leaves behind. What
//! `b` loaded is then at hand in the code that it guards.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{BlockData, Function, SecondaryMap, Terminator, Value};

pub fn run(function: &mut Function) -> bool {
    let test_of = |block: &BlockData| match (&block.params[..], &block.insts[..], &block.terminator) {
        (&[param], [], Terminator::Branch(condition, edges)) if param == *condition => Some((param, edges.clone())),
        _ => None,
    };
    if function.blocks.values().all(|block| test_of(block).is_none()) {
        return false;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut uses = SecondaryMap::<Value, u32>::new();
    cfg.order.iter().flat_map(|&block| function.used_in(block)).for_each(|used| uses[used] += 1);
    let mut changed = false;
    for &block in cfg.order.iter().rev().filter(|&&block| loops.headed_by(block).is_none()) {
        let Some((_, onward)) = test_of(&function[block]).filter(|&(param, _)| uses[param] == 1) else { continue };
        for incoming in cfg.predecessors(block) {
            let Some(truth) = function.as_constant(incoming.get(function).args[0]) else { continue };
            let onward = &onward[usize::from(truth == 0)];
            // A target that paths meet at anyway, or that ends a loop, needs no test to stay structured.
            let leaves_loop = loops.innermost(block).is_some_and(|id| !loops.contains(id, onward.block));
            if leaves_loop || cfg.predecessors(onward.block).len() > 1 {
                *incoming.get_mut(function) = onward.clone();
                changed = true;
            }
        }
    }
    changed
}
