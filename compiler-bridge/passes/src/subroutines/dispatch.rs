//! Joins routines into one function, round a loop whose state says where each work-item goes on.
//!
//! ```text
//! loop {
//!     if state is the kernel's { switch state { each step, up to a call or a pause } }
//!     if state is the first subroutine's { switch state { ... } }
//!     ...
//! }
//! ```
//!
//! Callers come before their callees, so a call takes effect in the same iteration and a return in the next. Work-items
//! that call one routine from different places meet at its start.
//!
//! Work-items thus drift apart, and two rules bring them together where that can be seen. One that reaches a barrier
//! leaves the loop, and all pass one barrier outside it. And if there are sub-group operations, only the lanes that are
//! least advanced take a step: states are numbered in program order, with callees before callers.

use std::collections::{BTreeMap, BTreeSet};

use clvk_ir::{
    Alu, Block, Builder, Combination, Combiner, Compare, Edge, Function, Module, Op, Subgroup, Terminator, Type,
    Unroll, Value, Values, memory, ordered,
};

use super::Routine;
use super::pauses::Region;
use super::registers::{Frame, Register};
use super::steps::{Steps, returns};
use crate::duplicate::Importer;

/// In a state that belongs to no routine: the work-item waits at a barrier, or for its turn.
const WAITS: u32 = 1 << 31;

/// The first routine is the kernel, and callers come before their callees.
pub fn join(mut routines: Vec<Routine>, module: &Module) -> Function {
    let Some(first) = Region::of_kernel(&mut routines[0].function) else { return routines.swap_remove(0).function };
    let others = routines[1..].iter_mut().map(|routine| Region::of_subroutine(&mut routine.function));
    let regions: Vec<_> = [first].into_iter().chain(others).collect();
    let in_step =
        routines.iter().zip(&regions).any(|(routine, region)| region.has_subgroup_operations(&routine.function));
    let kernel_params = routines[0].function.params.len();
    let mut frames: Vec<_> = routines.iter().map(|_| Frame::default()).collect();
    let mut all = Vec::new();
    for (number, (mut routine, mut region)) in routines.into_iter().zip(regions).enumerate() {
        region.finish(&mut routine.function, in_step);
        let mut frame = std::mem::take(&mut frames[number]);
        let steps = Steps::new(routine, region, number, &mut frame, kernel_params, module);
        for callee in ordered::<BTreeSet<usize>, _>(steps.callees.values().copied()) {
            frames[callee].place_above(&frame);
        }
        all.push(steps);
    }
    let mut first_states = vec![0; all.len()];
    for number in (1..all.len()).rev() {
        first_states[number - 1] = first_states[number] + 1 + all[number].region.pauses.len() as u32;
    }
    let mut function = all[0].function.clone();
    let state = function.constant(Type::I32, first_states[0].into());
    Joiner { function, all: &all, first_states, state, registers: BTreeMap::new(), barrier: None }.run(in_step)
}

struct Joiner<'a> {
    function: Function,
    all: &'a [Steps],
    /// The state of each routine's start. Those of its pauses follow.
    first_states: Vec<u32>,
    /// What the state and the registers hold at the end of the chain so far.
    state: Value,
    registers: BTreeMap<Register, Value>,
    /// The fence flags and the memory scope that cover all barriers.
    barrier: Option<(u64, u64)>,
}

/// A way out of a routine.
struct Exit {
    block: Block,
    state: Value,
    writes: Vec<(Register, Value)>,
}

impl Joiner<'_> {
    fn run(mut self, in_step: bool) -> Function {
        let start = self.all[0].region.start;
        let top = clvk_ir::analysis::Cfg::new(&self.function).predecessors(start)[0].block;
        let [outer, header] = [(); 2].map(|()| self.function.add_block());
        let used = self.all.iter().flat_map(|steps| {
            steps.arguments.iter().chain(&steps.results).flatten().chain(steps.saved.values().flatten()).copied()
        });
        let used: BTreeSet<Register> = ordered(used);
        let types: Vec<Type> = [Type::I32].into_iter().chain(used.iter().map(|register| register.class.0)).collect();
        let [entered, carried]: [Values; 2] =
            [outer, header].map(|block| types.iter().map(|&ty| self.function.add_block_param(block, ty)).collect());
        self.registers = used.into_iter().zip(carried[1..].iter().copied()).collect();
        for block in [outer, header] {
            self.function[block].unroll = Some(Unroll::Dispatch);
        }

        let builder = &mut Builder::new(&mut self.function, top);
        let mut initial: Values = types.iter().map(|&ty| builder.function.undef(ty)).collect();
        initial[0] = self.state;
        builder.jump(outer, &initial);
        builder.block = outer;
        builder.jump(header, &entered);
        builder.block = header;
        let has_turn = in_step.then(|| {
            let least = Op::Subgroup(Subgroup::Combine(Combination::Reduce, Combiner::UMin));
            let least = builder.emit(least, Type::I32, &[carried[0]]);
            builder.compare(Compare::Eq, carried[0], least)
        });
        let idle = builder.word(WAITS);
        self.state = has_turn.map_or(carried[0], |has_turn| builder.select(has_turn, carried[0], idle));

        let end = (0..self.all.len()).fold(header, |block, number| self.add_routine(block, number));
        let builder = &mut Builder::new(&mut self.function, end);
        let state = has_turn.map_or(self.state, |has_turn| builder.select(has_turn, self.state, carried[0]));
        let mut next: Values = [state].into_iter().chain(self.registers.into_values()).collect();
        let Some((flags, scope)) = self.barrier else {
            builder.jump(header, &next);
            return self.function;
        };
        let (runs_on, barrier) =
            (builder.compare_with(Compare::ULt, state, WAITS.into()), builder.function.add_block());
        builder.branch(runs_on, Edge::new(header, &next), barrier);
        builder.block = barrier;
        let operands = [memory::WORK_GROUP, flags, scope].map(|operand| builder.word(operand as u32));
        builder.emit(Op::Barrier, Type::VOID, &operands);
        next[0] = builder.alu_with(Alu::Xor, state, WAITS.into());
        builder.jump(outer, &next);
        self.function
    }

    /// Adds a routine to the chain, which ends with `block`, and gives the new end.
    fn add_routine(&mut self, block: Block, number: usize) -> Block {
        let steps = &self.all[number];
        // Nothing reads what stands for an argument with no register.
        let own = steps.arguments.iter().map(|register| register.map_or(self.state, |it| self.registers[&it]));
        let kernel_params = 0..self.function.params.len() as u32;
        let arguments: Values = kernel_params.map(|index| self.function.param(index)).chain(own).collect();
        let mut importer = Importer::new(&steps.function, Some(&arguments));
        // The kernel's blocks and values are in place already.
        let copies = (number > 0).then(|| importer.import_blocks(&mut self.function));
        let copy = |block: Block| copies.as_ref().map_or(block, |copies| copies[block.as_u32() as usize]);
        let first_state = self.first_states[number];

        let mut entries = vec![copy(steps.region.start).into()];
        let mut exits = Vec::new();
        for (state, pause) in (first_state + 1..).zip(&steps.region.pauses) {
            let (block, resume) = (copy(pause.block), copy(pause.resume));
            let (received, saved) = (&steps.received[pause.resume], &steps.saved[pause.resume]);
            let kept = self.function[block].terminator.edges()[0].args[received.len()..].to_vec();
            let mut exit = Exit { block, state: self.word(state), writes: saved.iter().copied().zip(kept).collect() };
            let cause = pause.cause.and_then(|_| self.function[block].insts.pop());
            let mut args = Values::new();
            match (cause, pause.cause.and_then(|call| steps.callees.get(&call))) {
                (Some(call), Some(&callee)) => {
                    let Steps { arguments, results, .. } = &self.all[callee];
                    let passed = [exit.state].into_iter().chain(self.function[call].args.iter().copied());
                    exit.writes
                        .extend(arguments.iter().zip(passed).filter_map(|(&register, value)| Some((register?, value))));
                    exit.state = self.word(self.first_states[callee]);
                    for (&position, param) in received.iter().zip(self.function[resume].params.clone()) {
                        let undefined = self.function.undef(self.function.ty(param));
                        args.push(
                            results
                                .get(position as usize)
                                .copied()
                                .flatten()
                                .map_or(undefined, |it| self.registers[&it]),
                        );
                    }
                }
                (Some(barrier), None) => {
                    self.cover(barrier);
                    exit.state = self.word(state | WAITS);
                }
                (None, _) => {}
            }
            args.extend(saved.iter().map(|register| self.registers[register]));
            entries.push(Edge { block: resume, args });
            exits.push(exit);
        }
        for (source, last) in returns(&steps.function) {
            let position = steps.function[source].insts.iter().rposition(|&value| value == last).unwrap_or_default();
            let last = self.function[copy(source)].insts.remove(position);
            if let [ref results @ .., state] = self.function[last].args[..] {
                let writes =
                    steps.results.iter().zip(results).filter_map(|(&register, &value)| Some((register?, value)));
                exits.push(Exit { block: copy(source), state, writes: writes.collect() });
            }
        }
        self.guard(block, first_state, entries, exits)
    }

    /// Runs a routine at the end of `block` if the state is one of its own, and gives the block where both paths meet.
    fn guard(&mut self, block: Block, first_state: u32, entries: Vec<Edge>, exits: Vec<Exit>) -> Block {
        let [gate, leave, done] = [(); 3].map(|()| self.function.add_block());
        let written: BTreeSet<Register> =
            ordered(exits.iter().flat_map(|exit| &exit.writes).map(|&(register, _)| register));
        let before: Values =
            [self.state].into_iter().chain(written.iter().map(|register| self.registers[register])).collect();
        let [left, after]: [Values; 2] = [leave, done]
            .map(|block| before.iter().map(|&it| self.function.add_block_param(block, self.function.ty(it))).collect());
        let builder = &mut Builder::new(&mut self.function, block);
        let step = builder.alu_with(Alu::Sub, before[0], first_state.into());
        let is_own = builder.compare_with(Compare::ULt, step, entries.len() as u64);
        builder.branch(is_own, gate, Edge::new(done, &before));
        builder.function[gate].terminator =
            Terminator::Switch { value: step, cases: (0..entries.len() as u64 - 1).collect(), edges: entries };
        // What an exit does not write is dead: its own frame, or a transfer that has been received.
        let blank: Values = left.iter().map(|&param| builder.function.undef(builder.ty(param))).collect();
        let positions: BTreeMap<Register, usize> = ordered(written.iter().copied().zip(1..));
        for Exit { block, state, writes } in exits {
            let mut args = blank.clone();
            args[0] = state;
            writes.into_iter().for_each(|(register, value)| args[positions[&register]] = value);
            builder.function[block].terminator = Terminator::Jump(Edge { block: leave, args });
        }
        builder.block = leave;
        builder.jump(done, &left);
        self.state = after[0];
        self.registers.extend(written.into_iter().zip(after[1..].iter().copied()));
        done
    }

    fn word(&mut self, bits: u32) -> Value {
        self.function.constant(Type::I32, bits.into())
    }

    /// Widens the loop's one barrier to do all that this one does.
    fn cover(&mut self, barrier: Value) {
        const ALL_FENCES: u64 = memory::LOCAL_FENCE | memory::GLOBAL_FENCE | memory::IMAGE_FENCE;
        let operand = |position: usize| self.function.as_constant(self.function[barrier].args[position]);
        let (flags, scope) = self.barrier.unwrap_or((0, memory::WORK_GROUP));
        let scope = if operand(2) == Some(memory::WORK_GROUP) { scope } else { memory::DEVICE };
        self.barrier = Some((flags | operand(1).unwrap_or(ALL_FENCES), scope));
    }
}
