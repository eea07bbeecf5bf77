//! Computes in 32 bits the 64-bit integers whose high half nothing needs, around loops too.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Builder, Cast, EntityRef, Function, Inst, Op, Type, Value};

pub fn run(function: &mut Function) -> bool {
    if !function.values.values().any(|inst| inst.ty == Type::I64 && inst.op != Op::Alias) {
        return false;
    }
    let cfg = Cfg::new(function);
    let narrowed = narrowable(function, &cfg);
    for &value in &narrowed {
        function[value].ty = Type::I32;
    }
    if narrowed.is_empty() {
        return false;
    }
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, .. } = builder.function[value];
        for position in 0..builder.function[value].args.len() {
            let arg = builder.function[value].args[position];
            match op {
                Op::Cast(_) if builder.ty(arg) == ty => return Some(arg),
                Op::Alu(_) | Op::Select if ty == Type::I32 && builder.ty(arg) == Type::I64 => {
                    builder.function[value].args[position] = builder.cast(Cast::Truncate, ty, arg);
                }
                _ => {}
            }
        }
        None
    });
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let mut builder = Builder::new(function, block);
        for edge in terminator.edges_mut() {
            for (position, arg) in edge.args.iter_mut().enumerate() {
                *arg = builder.cast(Cast::Truncate, builder.ty(builder.function[edge.block].params[position]), *arg);
            }
        }
        builder.terminate(terminator);
    }
    true
}

/// Whether the low word of the result depends only on the low words of the operands.
fn keeps_to_low_word(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Alu(Alu::Add | Alu::Sub | Alu::Mul | Alu::And | Alu::Or | Alu::Xor | Alu::Not) => true,
        Op::Alu(Alu::Shl) => function.as_constant(inst.args[1]).is_some_and(|count| count < 32),
        Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate)
        | Op::Select
        | Op::BlockParam
        | Op::WorkItem(_) => true,
        _ => false,
    }
}

fn narrowable(function: &Function, cfg: &Cfg) -> Vec<Value> {
    let mut homes = vec![(function.entry(), 0); function.values.len()];
    let (mut candidates, mut pending) = (Vec::new(), Vec::new());
    for &block in &cfg.order {
        let data = &function[block];
        for (position, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &function[value];
            homes[value.index()] = (block, position);
            if !keeps_to_low_word(function, inst) {
                pending.extend_from_slice(&inst.args);
            } else if inst.ty == Type::I64 {
                candidates.push(value);
            }
        }
        pending.extend(data.terminator.operand());
    }
    let mut is_wide = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if function.ty(value) != Type::I64 || std::mem::replace(&mut is_wide[value.index()], true) {
            continue;
        }
        pending.extend_from_slice(&function[value].args);
        if function[value].op == Op::BlockParam {
            let (block, position) = homes[value.index()];
            pending.extend(cfg.predecessors(block).iter().map(|incoming| incoming.get(function).args[position]));
        }
    }
    candidates.retain(|value| !is_wide[value.index()]);
    candidates
}
