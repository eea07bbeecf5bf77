//! Asks the driver not to unroll the loops that the device's tuning has kept rolled.

use clvk_interface::Unrolling;
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, Function, Op, Unroll};

pub fn run(function: &mut Function, limits: Unrolling) {
    if limits.across_barriers && limits.asked_loads.is_none() {
        return;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for id in loops.all() {
        let has_barrier = |&block: &Block| function[block].insts.iter().any(|&value| function[value].op == Op::Barrier);
        let stays = match function[loops[id].header].unroll {
            Some(Unroll::Full) => limits.asked_loads.is_some(),
            Some(Unroll::By(_) | Unroll::Dispatch) => false,
            None => !limits.across_barriers && loops.blocks(id).iter().any(has_barrier),
        };
        if stays {
            function[loops[id].header].unroll = Some(Unroll::By(1));
        }
    }
}
