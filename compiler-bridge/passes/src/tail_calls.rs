//! Turns recursion into loops, where each recursive call is the last thing that its caller does, or its result only joins
//! a sum, a product or the like.

use clvk_interface::Tuning;
use clvk_ir::{
    Alu, Block, BlockData, Builder, Effect, Function, FunctionId, Module, Op, Terminator, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::inline::{callees, inline_callees};
use crate::pipeline::prepare_callee;

/// In instructions.
const LONGEST_ENDING: usize = 8;

/// A call of the function itself that can become a jump.
struct TailCall {
    block: Block,
    call: Value,
    /// The instruction that combines the call's result with another value, and that value.
    step: Option<(Value, Value)>,
}

/// Takes a function out of every cycle of calls: its calls of itself become a loop, and its callers take in its body.
/// Gives whether that could be done.
pub fn remove_from_cycles(module: &mut Module, id: FunctionId, tuning: &Tuning) -> bool {
    let built_in = |callee: FunctionId| Some(&module.functions[callee]).filter(|it| it.is_built_in);
    let Ok(mut body) = inline_callees(&module.functions[id], built_in) else { return false };
    prepare_callee(&mut body, module, tuning);
    return_early(&mut body);
    prepare_callee(&mut body, module, tuning);
    if make_loop(&mut body, id).is_none() {
        return false;
    }
    for caller in module.functions.keys().filter(|&caller| caller != id) {
        if callees(&module.functions[caller]).contains(&id) {
            let Ok(new) = inline_callees(&module.functions[caller], |callee| (callee == id).then_some(&body)) else {
                return false;
            };
            module.functions[caller] = new;
        }
    }
    module.functions[id] = body;
    true
}

/// Replaces each jump to a block that only converts a result and returns it by a copy of that block.
fn return_early(function: &mut Function) {
    for block in function.reverse_postorder().into_iter().rev() {
        let Terminator::Jump(edge) = function[block].terminator.clone() else { continue };
        let is_pure = |&value: &Value| function[value].op.effect() == Effect::Pure;
        let BlockData { insts, terminator, .. } = &function[edge.block];
        let (&Terminator::Return(result), true) =
            (terminator, insts.len() <= LONGEST_ENDING && insts.iter().all(is_pure))
        else {
            continue;
        };
        let mut copies: FxHashMap<Value, Value> = function[edge.block].params.iter().copied().zip(edge.args).collect();
        let mut builder = Builder::new(function, block);
        for value in builder.function[edge.block].insts.clone() {
            let mut inst = builder.function[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
            copies.insert(value, builder.push(inst));
        }
        builder.terminate(Terminator::Return(result.map(|result| *copies.get(&result).unwrap_or(&result))));
    }
}

/// The value that leaves the other operand as it is, for an operation that may be regrouped freely.
fn identity(op: Op, ty: Type) -> Option<u64> {
    match op {
        _ if ty.is_vector() => None,
        Op::Alu(Alu::Add | Alu::Or | Alu::Xor | Alu::UMax) => Some(0),
        Op::Alu(Alu::Mul) => Some(1),
        Op::Alu(Alu::And | Alu::UMin) => Some(ty.mask()),
        Op::Alu(Alu::SMin) => Some(ty.mask() >> 1),
        Op::Alu(Alu::SMax) => Some(!(ty.mask() >> 1)),
        _ => None,
    }
}

fn tail_call(function: &Function, block: Block, position: usize, only_reads: bool) -> Option<TailCall> {
    let (call, rest) = (function[block].insts[position], &function[block].insts[position + 1..]);
    let Terminator::Return(result) = function[block].terminator else { return None };
    let mut step = None;
    for &value in rest {
        let inst = &function[value];
        let may_go_first = inst.op.effect() == Effect::Pure || inst.op.effect() == Effect::Reads && only_reads;
        match inst.args[..] {
            [a, b] if (a == call) != (b == call) && result == Some(value) && identity(inst.op, inst.ty).is_some() => {
                step = Some((value, if a == call { b } else { a }));
            }
            _ if may_go_first && !inst.args.contains(&call) => {}
            _ => return None,
        }
    }
    (step.is_some() || result.is_none_or(|result| result == call)).then_some(TailCall { block, call, step })
}

fn make_loop(function: &mut Function, id: FunctionId) -> Option<()> {
    let ops = || function.instructions().map(|value| function[value].op);
    let only_reads = ops().all(|op| op.effect() != Effect::Writes || op == Op::Call(id));
    let blocks = function.reverse_postorder();
    let mut calls = Vec::new();
    for &block in &blocks {
        for (position, _) in
            function[block].insts.iter().enumerate().filter(|&(_, &it)| function[it].op == Op::Call(id))
        {
            calls.push(tail_call(function, block, position, only_reads)?);
        }
    }
    if calls.is_empty() {
        return Some(());
    }
    let mut steps = calls.iter().filter_map(|call| Some(function[call.step?.0].op));
    let (combiner, ty) = (steps.next(), function.result);
    // Each level would need its own copy of a variable that the next can point to.
    if steps.any(|op| Some(op) != combiner) || crate::subroutines::lets_slots_out(function) {
        return None;
    }

    let (entry, header) = (function.entry(), function.add_block());
    function[header] = std::mem::take(&mut function[entry]);
    let mut first = Values::new();
    for index in 0..function.params.len() as u32 {
        let param = function.param(index);
        let current = function.add_block_param(header, function.ty(param));
        function.replace(param, current);
        first.push(function.param(index));
    }
    let total = combiner.map(|op| (op, function.add_block_param(header, ty)));
    first.extend(combiner.and_then(|op| identity(op, ty)).map(|bits| function.constant(ty, bits)));
    Builder::new(function, entry).jump(header, &first);
    for original in blocks {
        let builder = &mut Builder::new(function, if original == entry { header } else { original });
        let combined = |builder: &mut Builder, value: Option<Value>| {
            total.map(|(op, total)| value.map_or(total, |value| builder.emit(op, ty, &[total, value])))
        };
        if let Some(&TailCall { call, step, .. }) = calls.iter().find(|call| call.block == original) {
            builder.function.blocks[builder.block]
                .insts
                .retain(|&it| it != call && step.is_none_or(|(step, _)| it != step));
            let mut next = builder.function[call].args.clone();
            next.extend(combined(builder, step.map(|(_, other)| other)));
            builder.jump(header, &next);
        } else if let Terminator::Return(Some(result)) = builder.function[builder.block].terminator {
            let result = combined(builder, Some(result)).unwrap_or(result);
            builder.terminate(Terminator::Return(Some(result)));
        }
    }
    function.resolve_aliases();
    Some(())
}
