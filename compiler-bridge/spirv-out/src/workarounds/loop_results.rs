//! Keeps what a work-item loaded in its last iteration, on a driver that overwrites it while other lanes go on.
//!
//! Such a driver runs a loop's instructions for all lanes until the last has left, and a lane that has left loads zeros.
//! Only a phi keeps a lane's value. Its optimiser drops a phi that has one input, so each such load is made under a test
//! that always holds.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Builder, Effect, EntitySet, Function, Op, Terminator, Value};

use super::opt_barriers::behind_opaque_test;

pub fn run(function: &mut Function) {
    clvk_passes::make_reducible(function);
    let sources = sources_of_results(function);
    Builder::rewrite(function, |builder, value| {
        let inst = sources.contains(value).then(|| builder.function[value].clone())?;
        Some(behind_opaque_test(builder, inst.ty, true, |builder| builder.push(inst.clone())))
    });
}

/// The loads, atomics and sub-group operations in loops from which a value is computed that leaves its loop.
fn sources_of_results(function: &Function) -> EntitySet<Value> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let (loops, homes) = (Loops::new(&cfg, &dominators), cfg.homes(function));
    let own_loop = |value: Value| homes[value].and_then(|home| loops.innermost(home));
    let leaves = |value: Value, block| own_loop(value).is_some_and(|id| !loops.contains(id, block));
    let mut pending = Vec::new();
    for &block in &cfg.order {
        pending.extend(function.used_in(block).filter(|&value| leaves(value, block)));
        for edge in function[block].terminator.edges() {
            pending.extend(edge.args.iter().filter(|&&value| leaves(value, edge.block)));
        }
    }
    let (mut seen, mut sources) = (EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        let Some(home) = homes[value].filter(|&home| loops.depth(home) > 0 && seen.insert(value)) else { continue };
        match function[value].op {
            Op::BlockParam if cfg.is_header(home) && loops.depth(home) == 1 => {}
            // The driver may make a selection of it, or unroll the inner loop that it heads.
            Op::BlockParam => {
                let position = function[home].params.iter().position(|&param| param == value).unwrap_or_default();
                pending.extend(cfg.predecessors(home).iter().map(|edge| edge.get(function).args[position]));
                if let Some(&Terminator::Branch(condition, _)) =
                    dominators.parent(home).map(|it| &function[it].terminator)
                {
                    pending.push(condition);
                }
            }
            op if op.effect() == Effect::Pure => pending.extend(&function[value].args),
            _ => sources.extend([value]),
        }
    }
    sources
}
