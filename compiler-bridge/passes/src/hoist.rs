//! Moves computations out of the loops that they do not depend on.

use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{Block, Edge, Effect, EntityRef, Function, Terminator, Values};

/// Moves each pure instruction in front of the outermost loop that defines none of its operands.
pub fn hoist_invariants(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    if loops.all().len() == 0 {
        return;
    }
    let mut preheaders: Vec<Option<Block>> = vec![None; loops.all().len()];
    // The innermost loop that each value is computed in.
    let mut homes: Vec<Option<Loop>> = vec![None; function.values.len()];
    let mut hoisted = Vec::new();
    for &block in &cfg.order {
        let Some(innermost) = loops.innermost(block) else { continue };
        for param in &function[block].params {
            homes[param.index()] = Some(innermost);
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let inst = &function[value];
            let defines_operand = |id| {
                inst.args.iter().filter_map(|arg| homes[arg.index()]).any(|home| loops.contains(id, loops[home].header))
            };
            let enclosing = std::iter::successors(Some(innermost), |&id| loops[id].parent);
            let left = enclosing.take_while(|&id| inst.op.effect() == Effect::Pure && !defines_operand(id)).last();
            homes[value.index()] = left.map_or(Some(innermost), |id| loops[id].parent);
            hoisted.extend(left.map(|id| (id, value)));
            left.is_none()
        });
        function[block].insts = insts;
    }
    for (id, value) in hoisted {
        let preheader = *preheaders[id.index()].get_or_insert_with(|| preheader(function, &cfg, &loops, id));
        function[preheader].insts.push(value);
    }
}

/// A block that jumps to the loop's header, and through which alone the loop is entered.
fn preheader(function: &mut Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Block {
    let header = loops[id].header;
    let entries: Vec<_> = cfg.predecessors(header).iter().filter(|entry| !loops.contains(id, entry.block)).collect();
    if let [only] = entries[..]
        && matches!(function[only.block].terminator, Terminator::Jump(_))
    {
        return only.block;
    }
    let block = function.add_block();
    let args: Values = match entries[..] {
        [only] => std::mem::take(&mut only.get_mut(function).args),
        _ => (function[header].params.clone().into_iter())
            .map(|param| function.add_block_param(block, function.ty(param)))
            .collect(),
    };
    function[block].terminator = Terminator::Jump(Edge { block: header, args });
    for entry in entries {
        entry.get_mut(function).block = block;
    }
    block
}
