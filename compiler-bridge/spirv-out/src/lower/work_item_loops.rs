//! Runs a work-group that is larger than the device's, with two work-items in each invocation.
//!
//! The two take turns: each runs until its next barrier, and when both have, the invocation passes a real one. The
//! kernel is cut at its barriers and put in a loop that exchanges the two work-items' live values after each turn.

use clvk_ir::{
    Alu, Block, Builder, Compare, Edge, Function, Op, SecondaryMap, Terminator, Type, Value, Values, memory,
};
use rustc_hash::FxHashMap;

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
    let edges: Vec<_> = cuts.iter().map(|&(block, state)| (block, resumes[state as usize])).collect();
    let live = clvk_passes::pass_live_values(function, start, &edges);
    let (types, carriers) = variables(function, &resumes, &live);
    let returns =
        function.reverse_postorder().into_iter().filter(|&block| function[block].terminator.edges().is_empty());
    cuts.extend(returns.map(|block| (block, FINISHED)).collect::<Vec<_>>());

    let [turn, state, waiting] = [(); 3].map(|()| function.add_block_param(header, Type::I32));
    let reached = function.add_block_param(pause, Type::I32);
    let [own, parked, kept]: [Values; 3] =
        [header, header, pause].map(|block| types.iter().map(|&ty| function.add_block_param(block, ty)).collect());
    let blank: Values = types.iter().map(|&ty| function.undef(ty)).collect();
    function.replace(stand_in, turn);
    let builder = &mut Builder::new(function, entry);
    let zero = builder.word(0);
    builder.jump(header, &[&[zero; 3][..], &blank, &blank].concat());
    for (block, state) in cuts {
        builder.block = block;
        let mut args = [&[builder.word(state)][..], &blank].concat();
        let passed = builder.function[block].terminator.edges().iter().flat_map(|edge| &edge.args);
        carriers
            .get(state as usize)
            .into_iter()
            .flatten()
            .zip(passed)
            .for_each(|(&number, &value)| args[1 + number] = value);
        builder.jump(pause, &args);
    }
    builder.block = header;
    let cases = (0..resumes.len() as u64).collect();
    let resume =
        |(block, numbers): (Block, &Vec<usize>)| Edge { block, args: numbers.iter().map(|&it| own[it]).collect() };
    let edges = resumes
        .into_iter()
        .zip(&carriers)
        .map(resume)
        .chain([Edge::new(pause, &[&[state][..], &blank].concat())])
        .collect();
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
    builder.jump(header, &[&[other, waiting, reached][..], &parked, &kept].concat());
    function[end].terminator = Terminator::Return(None);
    function.resolve_aliases();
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

/// Numbers the variables that carry live values, and gives their types and those of each resuming block. Values at different
/// barriers share them, except pointers and images, whose origins must not be mixed.
fn variables(
    function: &Function,
    resumes: &[Block],
    live: &SecondaryMap<Block, Vec<Value>>,
) -> (Vec<Type>, Vec<Vec<usize>>) {
    let (mut types, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut of_block = |&resume: &Block| {
        let mut counts = FxHashMap::<_, usize>::default();
        let number = |&value: &Value| {
            let ty = function.ty(value);
            let class = (ty, (ty.bits() == 0).then_some(value));
            let nth = *counts.entry(class).and_modify(|count| *count += 1).or_default();
            *numbers.entry((class, nth)).or_insert_with(|| {
                types.push(ty);
                types.len() - 1
            })
        };
        live[resume].iter().map(number).collect()
    };
    let carriers = resumes.iter().map(&mut of_block).collect();
    (types, carriers)
}
