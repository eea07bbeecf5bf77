//! Runs a work-group that is larger than the device's, with two work-items in each invocation.
//!
//! The two take turns: each runs until its next barrier, and when both have, the invocation passes a real one. The
//! kernel is cut at its barriers and put in a loop that exchanges the two work-items' live values after each turn.

use std::collections::BTreeMap;

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Alu, Block, Builder, Compare, Edge, Function, Op, Ssa, Terminator, Type, Value, memory};

/// Where a work-item is that has returned. The other states number the places where one can resume.
const FINISHED: u32 = u32::MAX;

/// The stand-in for which of its two work-items an invocation is running: 0 or 1.
pub fn declare(function: &mut Function) {
    function.params.push(Type::I32);
}

pub fn current(function: &mut Function) -> Value {
    function.param(function.params.len() as u32 - 1)
}

pub fn apply(function: &mut Function) {
    let (entry, stand_in) = (function.entry(), current(function));
    double_slots(function, stand_in);
    let [start, header, pause, second_done, wait, next, end] = [(); 7].map(|()| function.add_block());
    function[start] = std::mem::take(&mut function[entry]);
    function[entry].terminator = Terminator::Jump(start.into());

    let (mut resumes, mut flags, mut scope) = (vec![start], 0, memory::WORK_GROUP);
    let mut cuts = Vec::new();
    Builder::rewrite(function, |builder, value| {
        let (op, args) = (builder.function[value].op, builder.function[value].args.clone());
        if op != Op::Barrier || builder.function.as_constant(args[0]) == Some(memory::SUBGROUP) {
            return None;
        }
        flags |= builder.function.as_constant(args[1]).unwrap_or(u64::MAX);
        if builder.function.as_constant(args[2]) != Some(memory::WORK_GROUP) {
            scope = memory::DEVICE;
        }
        let resume = builder.function.add_block();
        cuts.push((builder.block, resumes.len() as u32));
        resumes.push(resume);
        builder.jump(resume, &[]);
        builder.block = resume;
        Some(builder.nothing())
    });
    let returns =
        function.reverse_postorder().into_iter().filter(|&block| function[block].terminator.edges().is_empty());
    cuts.extend(returns.map(|block| (block, FINISHED)).collect::<Vec<_>>());

    let [turn, state, waiting] = [(); 3].map(|()| function.add_block_param(header, Type::I32));
    let reached = function.add_block_param(pause, Type::I32);
    function.replace(stand_in, turn);
    let builder = &mut Builder::new(function, entry);
    let zero = builder.word(0);
    builder.jump(header, &[zero; 3]);
    for (block, state) in cuts {
        builder.block = block;
        let state = builder.word(state);
        builder.jump(pause, &[state]);
    }
    builder.block = header;
    let cases = (0..resumes.len() as u64).collect();
    let edges = resumes.into_iter().map(Edge::from).chain([Edge::new(pause, &[state])]).collect();
    builder.terminate(Terminator::Switch { value: state, cases, edges });

    builder.block = pause;
    let is_second = builder.compare_with(Compare::Ne, turn, 0);
    builder.branch(is_second, second_done, next);
    builder.block = second_done;
    let both = builder.alu(Alu::And, &[reached, waiting]);
    let are_finished = builder.compare_with(Compare::Eq, both, FINISHED.into());
    builder.branch(are_finished, end, wait);
    builder.block = wait;
    let operands = [memory::WORK_GROUP, flags, scope].map(|operand| builder.word(operand as u32));
    builder.emit(Op::Barrier, Type::VOID, &operands);
    builder.jump(next, &[]);
    builder.block = next;
    let other = builder.alu_with(Alu::Xor, turn, 1);
    builder.jump(header, &[other, waiting, reached]);
    function[end].terminator = Terminator::Return(None);
    function.resolve_aliases();
    exchange_live_values(function, header, next);
}

/// Gives each work-item its own half of every private object.
fn double_slots(function: &mut Function, turn: Value) {
    Builder::prepend(function, |builder| {
        for value in builder.function.values.keys() {
            if let Op::SlotAddress(slot) = builder.function[value].op {
                let data = builder.function.slots[slot];
                let stride = data.bytes.next_multiple_of(data.align.max(4));
                let doubled = builder.slot(stride.saturating_mul(2), data.align);
                let own = builder.pointer_add(doubled, turn, stride);
                builder.function.replace(value, own);
            }
        }
    });
    function.resolve_aliases();
}

/// A value lives across a barrier if the cut has parted it from a use. The header then holds one for each work-item.
fn exchange_live_values(function: &mut Function, header: Block, latch: Block) {
    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let homes = cfg.homes(function);
    let mut parted = BTreeMap::<(Value, Block), Vec<Block>>::new();
    function.visit_uses(cfg, |block, &mut used| {
        if let Some(home) = homes[used].filter(|&home| !dominators.dominates(home, block)) {
            parted.entry((used, home)).or_default().push(block);
        }
    });
    let mut ssa = Ssa::new(cfg, dominators);
    let mut found = BTreeMap::new();
    let mut variables = Vec::new();
    // The header's own parameters come before any that `ssa` adds.
    for &(value, home) in parted.keys() {
        let ty = function.ty(value);
        let ([own, waiting], variable) = ([(); 2].map(|()| function.add_block_param(header, ty)), ssa.declare(ty));
        ssa.define(variable, header, own);
        ssa.define(variable, home, value);
        variables.push((variable, waiting));
    }
    for ((&(value, _), blocks), (variable, waiting)) in parted.iter().zip(variables) {
        found.extend(blocks.iter().map(|&block| ((value, block), ssa.at_start(function, variable, block))));
        let (entry, undefined, paused) =
            (function.entry(), function.undef(function.ty(value)), ssa.at_start(function, variable, latch));
        function[entry].terminator.edges_mut()[0].args.extend([undefined; 2]);
        function[latch].terminator.edges_mut()[0].args.extend([waiting, paused]);
    }
    function.visit_uses(cfg, |block, used| *used = found.get(&(*used, block)).copied().unwrap_or(*used));
    ssa.finish(function);
}
