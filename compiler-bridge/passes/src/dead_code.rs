//! Drops the instructions and block parameters that no effect or branch depends on.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Effect, EntityRef, Function, Op};

use crate::params;

pub fn run(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut homes = vec![(function.entry(), 0u32); function.values.len()];
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &function[block];
        for (position, param) in (0..).zip(&data.params) {
            homes[param.index()] = (block, position);
        }
        pending.extend(data.insts.iter().filter(|&&value| function[value].op.effect() == Effect::Writes));
        pending.extend(data.terminator.operand());
    }

    let mut live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        pending.extend_from_slice(&function[value].args);
        if let Op::BlockParam = function[value].op {
            let (block, position) = homes[value.index()];
            pending
                .extend(cfg.predecessors(block).iter().map(|incoming| incoming.get(function).args[position as usize]));
        }
    }

    let mut changed = params::retain(function, &cfg, |_, param| live[param.index()]);
    for &block in &cfg.order {
        let insts = &mut function[block].insts;
        let before = insts.len();
        insts.retain(|value| live[value.index()]);
        changed |= insts.len() < before;
    }
    changed
}
