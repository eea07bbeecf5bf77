//! Guesses from a kernel's code how long a work-item runs.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, Effect, Function, Value};

/// What is assumed of a loop that was too long, or too uncertain, to be unrolled.
const TRIPS: u32 = 64;
/// Loops in deeper nests are mostly short.
const DEEPEST: u32 = 2;
/// An access to memory takes about as long as this many sums.
const ACCESS: u32 = 12;

/// How often a work-item runs the block.
pub fn runs(loops: &Loops, block: Block) -> u32 {
    TRIPS.pow(loops.depth(block).min(DEEPEST))
}

/// Estimates one work-item's cost, in units of one arithmetic instruction.
pub fn of_a_work_item(function: &Function) -> u32 {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let costs = cfg.order.iter().flat_map(|&block| {
        let trips = runs(&loops, block);
        let cost = move |&value: &Value| trips * if function[value].op.effect() == Effect::Pure { 1 } else { ACCESS };
        function[block].insts.iter().map(cost)
    });
    costs.fold(1, u32::saturating_add)
}
