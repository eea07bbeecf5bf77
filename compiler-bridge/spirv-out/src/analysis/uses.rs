//! Walks the uses of values.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, Function, Value};

/// Offers each operand and edge argument, with the block that it is in.
pub fn visit_uses(function: &mut Function, cfg: &Cfg, mut visit: impl FnMut(Block, &mut Value)) {
    for &block in &cfg.order {
        let data = &mut function.blocks[block];
        for &value in &data.insts {
            function.values[value].args.iter_mut().for_each(|used| visit(block, used));
        }
        data.terminator.uses_mut().for_each(|used| visit(block, used));
    }
}
