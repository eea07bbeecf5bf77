//! Lets a shader run work-groups that have fewer work-items than it has invocations.
//!
//! Vulkan needs every invocation to reach every barrier. So a spare one computes, as the group's first work-item does,
//! whatever decides the way to the barriers. At any other branch it takes the way out, and it skips every other access.

use clvk_interface::{Access, KernelUsage, SpareInvocations};
use clvk_ir::{Block, Builder, Edge, EntitySet, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::{Origins, Region};
use crate::analysis::barrier_slice::BarrierSlice;
use crate::branches::run_only_if;

fn has_barriers(function: &Function) -> bool {
    function.instructions().any(|value| function[value].op == Op::Barrier)
}

/// A spare invocation writes nothing, so it can find the barriers only if no write bears on the way to them.
pub fn allowed(function: &Function, usage: &KernelUsage, origins: &Origins) -> SpareInvocations {
    if usage.uses_subgroups {
        return SpareInvocations::Never;
    }
    if !has_barriers(function) {
        return SpareInvocations::Always;
    }
    let Some(slice) = BarrierSlice::new(function) else { return SpareInvocations::Never };
    let regions = |value: Value| origins.candidates(function, function[value].args[0]);
    let changes_arguments = function.instructions().any(|value| {
        matches!(function[value].op, Op::Store(_) | Op::Atomic(_)) && regions(value).contains(&Region::ValueArgument)
    });
    let of_region = |region| match region {
        Region::ValueArgument if !changes_arguments => SpareInvocations::Always,
        Region::Buffer(source) if matches!(usage.access(source), Access { writes: false, .. }) => {
            SpareInvocations::UnlessBuffersOverlap
        }
        _ => SpareInvocations::Never,
    };
    let of_instruction = |value: Value| match function[value].op {
        Op::Load(access) if !access.volatile && !usage.follows_unknown_pointers => {
            regions(value).into_iter().map(of_region).min().unwrap_or_default()
        }
        op if op == Op::Barrier || op.effect() == clvk_ir::Effect::Pure => SpareInvocations::Always,
        _ => SpareInvocations::Never,
    };
    function.instructions().filter(|&value| slice.values.contains(value)).map(of_instruction).min().unwrap_or_default()
}

/// `is_real` tells the work-items from the spare invocations. The kernel must be one for which they are `allowed`.
pub fn apply(function: &mut Function, is_real: impl FnOnce(&mut Builder) -> Value) {
    if !has_barriers(function) {
        return run_only_if(function, is_real);
    }
    let slice = BarrierSlice::new(function).expect("the kernel allows spare invocations");
    let (entry, start) = (function.entry(), function.add_block());
    function[start] = std::mem::take(&mut function[entry]);
    let builder = &mut Builder::new(function, entry);
    let is_real = is_real(builder);
    builder.jump(start, &[]);

    let (mut visited, mut pending) = (EntitySet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        let mut terminator = std::mem::take(&mut builder.function[block].terminator);
        guard_accesses(builder, block, &slice, is_real);
        let is_decisive = slice.branches.contains(if block == start { entry } else { block });
        let way_out = slice.way_out(&terminator).filter(|_| !is_decisive);
        let taken = terminator.edges().iter().enumerate().filter(|&(number, _)| way_out.is_none_or(|it| it == number));
        pending.extend(taken.map(|(_, edge)| edge.block).filter(|&next| visited.insert(next)));
        match (&mut terminator, way_out) {
            (Terminator::Branch(condition, _), Some(number)) => {
                let leaves = builder.constant(Type::BOOL, (number == 0).into());
                *condition = builder.select(is_real, *condition, leaves);
            }
            (Terminator::Switch { edges, .. }, Some(number)) => {
                let switch = builder.function.add_block();
                builder.branch(is_real, switch, edges[number].clone());
                builder.block = switch;
            }
            _ => {}
        }
        builder.terminate(terminator);
    }
    function.resolve_aliases();
}

/// Puts each stretch of `block` that has accesses outside the slice under one test. Leaves the builder at the end.
fn guard_accesses(builder: &mut Builder, block: Block, slice: &BarrierSlice, is_real: Value) {
    builder.block = block;
    let mut stretch = Vec::new();
    for value in std::mem::take(&mut builder.function[block].insts) {
        let is_harmless = builder.function.may_speculate(&builder.function[value]);
        if !is_harmless && slice.values.contains(value) {
            guard(builder, &std::mem::take(&mut stretch), is_real);
        } else if !is_harmless || !stretch.is_empty() {
            stretch.push(value);
            continue;
        }
        builder.function.blocks[builder.block].insts.push(value);
    }
    guard(builder, &stretch, is_real);
}

/// Runs a copy of `stretch` under the test. Its arithmetic follows again, on the copy's results, for later users.
fn guard(builder: &mut Builder, stretch: &[Value], is_real: Value) {
    if stretch.is_empty() {
        return;
    }
    let (before, [guarded, after]) = (builder.block, [(); 2].map(|()| builder.function.add_block()));
    let (mut copies, mut done, mut skipped) = (FxHashMap::default(), Edge::from(after), Edge::from(after));
    builder.block = guarded;
    for &value in stretch {
        let mut inst = builder.function[value].clone();
        let (ty, is_harmless) = (inst.ty, builder.function.may_speculate(&inst));
        inst.args.iter_mut().for_each(|operand| *operand = copies.get(operand).copied().unwrap_or(*operand));
        let copy = builder.push(inst);
        copies.insert(value, copy);
        if is_harmless {
            builder.function[after].insts.push(value);
        } else if ty != Type::VOID {
            let result = builder.function.add_block_param(after, ty);
            builder.function.replace(value, result);
            done.args.push(copy);
            skipped.args.push(builder.function.undef(ty));
        }
    }
    builder.terminate(Terminator::Jump(done));
    builder.block = before;
    builder.branch(is_real, guarded, skipped);
    builder.block = after;
}
