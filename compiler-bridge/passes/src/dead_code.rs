//! Drops the instructions and block parameters that no effect or branch depends on.

use clvk_ir::analysis::Cfg;
use clvk_ir::{EntityRef, Function, Value};

use crate::{demand, params};

pub fn run(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let demands = demand::find(function, &cfg, 1, |_, demand| demand);
    let is_live = |value: Value| demands[value.index()] > 0;
    let mut changed = params::retain(function, &cfg, |_, param| is_live(param));
    for &block in &cfg.order {
        let insts = &mut function[block].insts;
        let before = insts.len();
        insts.retain(|&value| is_live(value));
        changed |= insts.len() < before;
    }
    changed
}
