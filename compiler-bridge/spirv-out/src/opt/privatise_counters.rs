//! Gives each group its own copy, in local memory, of a small buffer that the kernel only adds to, such as a histogram.
//!
//! Atomics on a few lines of a buffer run one at a time for the whole GPU. Far fewer groups are dispatched than the range
//! has. Each runs many of those in turn, and then adds what it has counted to the buffer.

use clvk_interface::{BufferSource, Counting, KernelUsage, LaunchWord};
use clvk_ir::analysis::Cfg;
use clvk_ir::{
    Alu, Atomic, Block, Builder, Compare, Edge, EntitySet, Function, Input, MemoryAccess, Op, Space, Terminator, Type,
    Unroll, Value, memory,
};

use crate::Job;
use crate::branches::choose;
use crate::launch::launch;
use crate::lower::memory::{Origins, Region};

const MOST_BUFFERS: usize = 4;

/// Gives `KernelUsage::counter_arguments`.
pub fn candidates(function: &Function, usage: &KernelUsage, origins: &Origins) -> Vec<u32> {
    let has_atomics = function.instructions().any(|value| matches!(function[value].op, Op::Atomic(_)));
    if !has_atomics || usage.observes_work_groups || usage.reports || usage.follows_unknown_pointers || usage.may_wait {
        return Vec::new();
    }
    let mut used = EntitySet::new();
    function
        .reverse_postorder()
        .into_iter()
        .flat_map(|block| function.used_in(block))
        .for_each(|it| _ = used.insert(it));
    let mut only_counts: Vec<_> = usage.arguments.iter().map(|access| access.writes && !access.escapes).collect();
    for value in function.instructions() {
        let inst = &function[value];
        match inst.op {
            Op::Fence => return Vec::new(),
            Op::Load(_) | Op::Store(_) | Op::Atomic(_)
                if used.contains(value) || counter(function, value).is_none() =>
            {
                for region in origins.regions(inst.args[0]) {
                    if let Region::Buffer(BufferSource::Argument(index)) = region {
                        only_counts[index as usize] = false;
                    }
                }
            }
            _ => {}
        }
    }
    let is_buffer = |&index: &u32| function.params[index as usize] == Type::pointer(Space::Global);
    (0..).zip(only_counts).filter(|it| it.1).map(|it| it.0).filter(is_buffer).take(MOST_BUFFERS).collect()
}

/// The argument, if the instruction adds a word to it in no particular order.
fn counter(function: &Function, value: Value) -> Option<u32> {
    let inst = &function[value];
    let adds = matches!(inst.op, Op::Atomic(Atomic::Add | Atomic::Sub))
        && inst.ty == Type::I32
        && [1, 2].map(|it| function.as_constant(inst.args[it])) == [Some(memory::RELAXED), Some(memory::DEVICE)];
    let root = chain(function, *inst.args.first().filter(|_| adds)?).last()?;
    if let Op::Param(index) = function[root].op { Some(index) } else { None }
}

/// A pointer, the one that it is an offset from, and so on.
fn chain(function: &Function, pointer: Value) -> impl Iterator<Item = Value> {
    let base = |&it: &Value| matches!(function[it].op, Op::PointerAdd { .. }).then(|| function[it].args[0]);
    std::iter::successors(Some(pointer), base)
}

/// Privatises the counters of a specialised kernel. Returns the bytes of scratch memory that it takes.
pub fn run(function: &mut Function, Counting { axis, bytes }: Counting, job: Job) -> u32 {
    let group_of = |source| job.variant.buffers().find(|it| it.0 == source).map(|it| it.1.group);
    let is_alone = |&index: &u32| {
        let own = group_of(BufferSource::Argument(index));
        job.variant.buffers().filter(|it| Some(it.1.group) == own).count() == 1
    };
    let buffers: Vec<_> = job.usage.counter_arguments.iter().copied().filter(is_alone).collect();
    count_locally(function, &buffers, bytes);

    let returns =
        function.reverse_postorder().into_iter().filter(|&it| function[it].terminator == Terminator::Return(None));
    let mut returns: Vec<_> = returns.collect();
    let (entry, body) = (function.entry(), take_body(function, axis, job));
    let (start, [next, end]) = (function[body].terminator.edges()[0].block, [(); 2].map(|()| function.add_block()));
    returns.iter_mut().filter(|it| **it == entry).for_each(|it| *it = start);
    returns.into_iter().for_each(|block| function[block].terminator = Terminator::Jump(next.into()));
    function[body].unroll = Some(Unroll::By(1));

    let builder = &mut Builder::new(function, entry);
    for_each_word(builder, bytes, job, |builder, offset| {
        for number in 0..buffers.len() {
            let (place, zero) = (copy(builder, number, bytes, offset), builder.word(0));
            builder.store(place, zero, MemoryAccess::aligned(4));
        }
    });
    barrier(builder);
    let first = builder.emit(Op::Input(Input::GroupId, axis), Type::I32, &[]);
    builder.jump(body, &[first]);

    builder.block = next;
    let [step, count] = [LaunchWord::DispatchedGroups { axis }, LaunchWord::GroupCount { axis, high: false }]
        .map(|word| launch(builder, word));
    let id = builder.alu(Alu::Add, &[builder.function[body].params[0], step]);
    let goes_on = builder.compare(Compare::ULt, id, count);
    builder.branch(goes_on, Edge::new(body, &[id]), end);

    builder.block = end;
    barrier(builder);
    for_each_word(builder, bytes, job, |builder, offset| {
        buffers.iter().enumerate().for_each(|(number, &index)| flush(builder, index, number, bytes, offset));
    });
    builder.terminate(Terminator::Return(None));
    bytes * buffers.len() as u32
}

/// Moves a specialised kernel to a new block, whose parameter is its group's id along the axis. The caller must fill the
/// entry block.
fn take_body(function: &mut Function, axis: u8, job: Job) -> Block {
    let (entry, body, start) = (function.entry(), function.add_block(), function.add_block());
    let [group, global, local] = [Input::GroupId, Input::GlobalId, Input::LocalId]
        .map(|input| function.floating(Op::Input(input, axis), Type::I32));
    let id = function.add_block_param(body, Type::I32);
    let builder = &mut Builder::new(function, body);
    let first = builder.alu_with(Alu::Mul, id, job.invocations()[usize::from(axis)].into());
    let new = [(group, id), (global, builder.alu(Alu::Add, &[first, local]))];
    builder.jump(start, &[]);
    function.visit_uses(&Cfg::new(function), |_, used| {
        *used = new.iter().find(|it| it.0 == *used).map_or(*used, |it| it.1)
    });
    function[start] = std::mem::take(&mut function[entry]);
    body
}

/// An addition outside the copy still goes to the buffer.
fn count_locally(function: &mut Function, buffers: &[u32], bytes: u32) {
    Builder::rewrite(function, |builder, value| {
        let index = counter(builder.function, value)?;
        let (number, mut inst) = (buffers.iter().position(|&it| it == index)?, builder.function[value].clone());
        let steps: Vec<_> = chain(builder.function, inst.args[0]).map(|it| builder.function[it].clone()).collect();
        let offset = steps.iter().fold(builder.word(0), |sum, step| {
            let Op::PointerAdd { stride } = step.op else { return sum };
            let count = builder.resize(step.args[1], Type::I32, true);
            let distance = builder.alu_with(Alu::Mul, count, stride.into());
            builder.alu(Alu::Add, &[sum, distance])
        });
        let is_inside = |builder: &mut Builder, _| builder.compare_with(Compare::ULt, offset, bytes.into());
        let original = inst.clone();
        choose(builder, Type::VOID, 2, is_inside, |builder, alternative| {
            (inst.args[0], inst.args[2]) =
                (copy(builder, number, bytes, offset), builder.word(memory::WORK_GROUP as u32));
            builder.push(if alternative == 0 { inst.clone() } else { original.clone() })
        });
        Some(builder.function.undef(Type::I32))
    });
}

/// A word of the group's copy of a buffer.
fn copy(builder: &mut Builder, number: usize, bytes: u32, offset: Value) -> Value {
    let scratch = builder.emit(Op::GroupScratch, Type::pointer(Space::Local), &[]);
    let start = builder.byte_offset(scratch, number as u32 * bytes);
    builder.pointer_add(start, offset, 1)
}

/// Words past the buffer's end have stayed zero.
fn flush(builder: &mut Builder, index: u32, number: usize, bytes: u32, offset: Value) {
    let place = copy(builder, number, bytes, offset);
    let count = builder.load(Type::I32, place, MemoryAccess::aligned(4));
    let has_counted = |builder: &mut Builder, _| builder.compare_with(Compare::Ne, count, 0);
    choose(builder, Type::VOID, 2, has_counted, |builder, alternative| {
        if alternative > 0 {
            return builder.nothing();
        }
        let buffer = builder.function.param(index);
        let [order, scope] = [memory::RELAXED, memory::DEVICE].map(|operand| builder.word(operand as u32));
        let place = builder.pointer_add(buffer, offset, 1);
        builder.emit(Op::Atomic(Atomic::Add), Type::I32, &[place, order, scope, count])
    });
}

/// Shares out the offsets of a copy's words among the group's invocations.
fn for_each_word(builder: &mut Builder, bytes: u32, job: Job, visit: impl FnOnce(&mut Builder, Value)) {
    let sizes = job.invocations();
    let invocation = (0..3).rev().fold(builder.word(0), |outer, axis: u8| {
        let first = builder.alu_with(Alu::Mul, outer, sizes[usize::from(axis)].into());
        let id = builder.emit(Op::Input(Input::LocalId, axis), Type::I32, &[]);
        builder.alu(Alu::Add, &[first, id])
    });
    let [header, body, done] = [(); 3].map(|()| builder.function.add_block());
    let word = builder.function.add_block_param(header, Type::I32);
    builder.function[header].unroll = Some(Unroll::By(1));
    builder.jump(header, &[invocation]);
    builder.block = header;
    let exists = builder.compare_with(Compare::ULt, word, (bytes / 4).into());
    builder.branch(exists, body, done);
    builder.block = body;
    let offset = builder.alu_with(Alu::Mul, word, 4);
    visit(builder, offset);
    let next = builder.alu_with(Alu::Add, word, sizes.iter().product::<u32>().into());
    builder.jump(header, &[next]);
    builder.block = done;
}

fn barrier(builder: &mut Builder) {
    let operands = [memory::WORK_GROUP, memory::LOCAL_FENCE, memory::WORK_GROUP].map(|it| builder.word(it as u32));
    builder.emit(Op::Barrier, Type::VOID, &operands);
}
