//! Runs sub-groups that cannot use barriers in place: their work-items may leave early, take different paths, or wait
//! for another sub-group.
//!
//! The kernel is cut at its sub-group operations and barriers, and put in a loop that every work-item runs to the end.
//! In each round a work-item goes on to its next stop, and the group meets. Of each sub-group, the work-items at the
//! earliest stop then exchange values and go on, while the others wait, so that paths that parted meet again.

use std::collections::{BTreeMap, BTreeSet};

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{
    Alu, Atomic, Block, Builder, Cast, Compare, Edge, Function, Inst, MemoryAccess, Op, Ssa, Terminator, Type, Value,
    Values, memory, ordered,
};

use super::progress::may_poll;
use super::wide::{Exchange, group_barrier, scratch};
use super::{Position, is_collective};
use crate::Error;

/// Stops are numbered from 1 in the kernel's order, but work-group barriers from here on: they wait for all others.
const FIRST_BARRIER: u32 = 1 << 31;
const FINISHED: u32 = u32::MAX;
const START: u32 = 0;

/// Where the kernel is cut: `from` jumps to `resume`, which has only parameters, the first for the operand.
struct Cut {
    stop: u32,
    from: Block,
    resume: Block,
}

/// What the barriers between rounds must order.
struct Fences {
    flags: u64,
    scope: u64,
}

/// Gives the end of the scratch memory that it uses.
pub(super) fn lower(function: &mut Function, exchange: Exchange) -> Result<u32, Error> {
    clvk_passes::make_reducible(function);
    let start = part_from_entry(function, exchange);
    let stops = number_stops(function);
    let mut fences = Fences { flags: memory::LOCAL_FENCE, scope: memory::WORK_GROUP };
    let cuts = cut(function, &stops, &mut fences, exchange)?;
    pass_live_values(function, &cuts);
    Ok(schedule(function, start, &cuts, fences, exchange))
}

/// Leaves in the entry block only what the work-item's position is made from, which every round needs.
fn part_from_entry(function: &mut Function, exchange: Exchange) -> Block {
    let (entry, start) = (function.entry(), function.add_block());
    function[start] = std::mem::take(&mut function[entry]);
    let Position { index, lane, .. } = exchange.position;
    let count = function[start].insts.iter().rposition(|value| [index, lane].contains(value)).map_or(0, |at| at + 1);
    function[entry].insts = function[start].insts.drain(..count).collect();
    function[entry].terminator = Terminator::Jump(start.into());
    start
}

/// Numbers the instructions that work-items stop at. A loop gets a stop of its own, at its head but numbered at its
/// end, which keeps one work-item from starting a new pass while another is in the last. It also lets other
/// sub-groups run while one spins on memory.
fn number_stops(function: &mut Function) -> BTreeMap<Value, u32> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (mut stops, mut needs_stop) = (BTreeMap::new(), BTreeSet::new());
    for &block in &loops.order {
        let around = || std::iter::successors(loops.innermost(block), |&inner| loops[inner].parent);
        for &value in &function[block].insts {
            let inst = &function[value];
            let is_collective = is_collective(function, inst);
            if is_collective || inst.op == Op::Barrier {
                stops.insert(value, stops.len() as u32 + if is_collective { 1 } else { FIRST_BARRIER });
            }
            if is_collective || may_poll(inst) {
                needs_stop.extend(around());
            }
        }
        for ended in around().filter(|&it| loops.blocks(it).last() == Some(&block) && needs_stop.contains(&it)) {
            let operands = [memory::SUBGROUP, 0, memory::WORK_GROUP].map(|word| function.constant(Type::I32, word));
            let barrier = function.values.push(Inst::new(Op::Barrier, Type::VOID, &operands));
            function[loops[ended].header].insts.insert(0, barrier);
            stops.insert(barrier, stops.len() as u32 + 1);
        }
    }
    stops
}

fn cut(
    function: &mut Function,
    stops: &BTreeMap<Value, u32>,
    fences: &mut Fences,
    exchange: Exchange,
) -> Result<Vec<Cut>, Error> {
    let (mut cuts, mut outcome) = (Vec::new(), Ok(()));
    Builder::rewrite(function, |builder, value| {
        let (&stop, inst) = (stops.get(&value)?, builder.function[value].clone());
        let operand = match inst.op {
            Op::Barrier => builder.function.undef(exchange.entry),
            _ => exchange.entry_for(builder, inst.args[0]),
        };
        let [resume, rest] = [(); 2].map(|()| builder.function.add_block());
        builder.function.add_block_param(resume, exchange.entry);
        builder.function[resume].terminator = Terminator::Jump(rest.into());
        cuts.push(Cut { stop, from: builder.block, resume });
        builder.jump(resume, &[operand]);
        builder.block = rest;
        if inst.op != Op::Barrier {
            let values = builder.word(exchange.table(0));
            return exchange
                .gather(builder, &inst, values, exchange.table(1), 1)
                .map_err(|error| outcome = Err(error))
                .ok();
        }
        fences.flags |= builder.function.as_constant(inst.args[1]).unwrap_or(u64::MAX);
        if builder.function.as_constant(inst.args[2]) != Some(memory::WORK_GROUP) {
            fences.scope = memory::DEVICE;
        }
        Some(builder.nothing())
    });
    outcome.map(|()| cuts)
}

/// Makes each value that lives across a cut a parameter of the block where the kernel resumes.
fn pass_live_values(function: &mut Function, cuts: &[Cut]) {
    let cfg = &Cfg::new(function);
    let (dominators, homes) = (&Dominators::new(cfg), cfg.homes(function));
    let mut users = BTreeMap::<(Value, Block), BTreeSet<Block>>::new();
    let entry = function.entry();
    function.visit_uses(cfg, |block, &mut used| {
        if let Some(home) = homes[used].filter(|&home| home != block && home != entry) {
            users.entry((used, home)).or_default().insert(block);
        }
    });
    let cut_before: BTreeMap<_, _> = ordered(cuts.iter().map(|cut| (cut.resume, cut.from)));
    let (mut ssa, mut renamed) = (Ssa::new(cfg, dominators), BTreeMap::new());
    let mut crossings = Vec::new();
    for (&(value, home), users) in &users {
        let (mut live, mut pending) = (users.clone(), Vec::from_iter(users.iter().copied()));
        while let Some(block) = pending.pop() {
            let earlier = cfg.predecessors(block).iter().map(|edge| edge.block);
            pending.extend(earlier.filter(|&earlier| earlier != home && live.insert(earlier)));
        }
        live.retain(|block| cut_before.contains_key(block));
        if !live.is_empty() {
            let variable = ssa.declare(function.ty(value));
            ssa.define(variable, home, value);
            for &resume in &live {
                let param = function.add_block_param(resume, function.ty(value));
                ssa.define(variable, resume, param);
            }
            crossings.push((value, variable, users, live));
        }
    }
    for (value, variable, users, resumes) in crossings {
        renamed.extend(users.iter().map(|&block| ((value, block), ssa.at_start(function, variable, block))));
        for from in resumes.iter().map(|resume| cut_before[resume]) {
            let passed = ssa.at_end(function, variable, from);
            function[from].terminator.edges_mut()[0].args.push(passed);
        }
    }
    function.visit_uses(cfg, |block, used| *used = renamed.get(&(*used, block)).copied().unwrap_or(*used));
    ssa.finish(function);
}

/// Gives each of these values a register of its type, adding registers as needed. The cuts share them.
fn allocate(function: &Function, values: &[Value], registers: &mut Vec<Type>) -> Vec<usize> {
    let mut next = BTreeMap::new();
    let register = |&value: &Value| {
        let ty = function.ty(value);
        let first = next.get(&ty).copied().unwrap_or(0);
        let found = (first..registers.len()).find(|&register| registers[register] == ty).unwrap_or_else(|| {
            registers.push(ty);
            registers.len() - 1
        });
        next.insert(ty, found + 1);
        found
    };
    values.iter().map(register).collect()
}

/// Builds the loop of rounds, and leads each cut through it. The first register holds the operand.
fn schedule(function: &mut Function, start: Block, cuts: &[Cut], fences: Fences, exchange: Exchange) -> u32 {
    let mut types = vec![exchange.entry];
    let allocations: Vec<_> =
        cuts.iter().map(|cut| allocate(function, &function[cut.resume].params, &mut types)).collect();
    let ends: Vec<_> = function
        .reverse_postorder()
        .into_iter()
        .filter(|&block| function[block].terminator.edges().is_empty())
        .collect();
    let [header, meet, end] = [(); 3].map(|()| function.add_block());
    let mut params =
        |block, types: &[Type]| types.iter().map(|&ty| function.add_block_param(block, ty)).collect::<Values>();
    let (state, registers) = (params(header, &[Type::I32; 3]), params(header, &types));
    let (reached, kept) = (params(meet, &[Type::I32])[0], params(meet, &types));
    let undefined: Values = types.iter().map(|&ty| function.undef(ty)).collect();

    let builder = &mut Builder::new(function, header);
    let stop_at = |builder: &mut Builder, block: Block, stop: u32, registers: &[Value]| {
        builder.block = block;
        let stop = builder.word(stop);
        builder.jump(meet, &[&[stop], registers].concat());
    };
    let mut edges = vec![Edge::from(start)];
    for (cut, allocation) in cuts.iter().zip(&allocations) {
        let mut passed = undefined.clone();
        for (&register, &value) in allocation.iter().zip(&builder.function[cut.from].terminator.edges()[0].args) {
            passed[register] = value;
        }
        stop_at(builder, cut.from, cut.stop, &passed);
        edges.push(Edge::new(cut.resume, &allocation.iter().map(|&register| registers[register]).collect::<Values>()));
    }
    ends.into_iter().for_each(|block| stop_at(builder, block, FINISHED, &undefined));
    let (resumed, waiting_at, earliest_table) = (state[0], state[1], state[2]);
    edges.push(Edge::new(meet, &[&[waiting_at], &registers[..]].concat()));
    let cases = [START].into_iter().chain(cuts.iter().map(|cut| cut.stop)).map(u64::from).collect();
    builder.function[header].terminator = Terminator::Switch { value: resumed, cases, edges };
    builder.function[end].terminator = Terminator::Return(None);

    // The earliest stop of the group, then of each sub-group. One such table is cleared while the other is in use.
    let earliest_bytes = 4 * (1 + exchange.job.work_items().div_ceil(exchange.job.subgroup_size()));
    let [first, second, scratch_end] = [0, 1, 2].map(|table| exchange.table(2) + table * earliest_bytes);
    builder.block = builder.function.entry();
    let (first_table, finished, started) = (builder.word(first), builder.word(FINISHED), builder.word(START));
    update_earliest(builder, Atomic::Store, first_table, finished, exchange);
    group_barrier(builder, memory::LOCAL_FENCE, memory::WORK_GROUP);
    builder.jump(header, &[&[started, started, first_table], &undefined[..]].concat());

    builder.block = meet;
    let next_table = builder.alu_with(Alu::Xor, earliest_table, (first ^ second).into());
    let (goes_on, is_over) = elect(builder, reached, [earliest_table, next_table], fences, exchange);
    let flag = builder.cast(Cast::ZeroExtend, exchange.entry, goes_on);
    for (table, entry) in [(0, kept[0]), (1, flag)] {
        let table = builder.word(exchange.table(table));
        exchange.publish(builder, table, entry);
    }
    group_barrier(builder, memory::LOCAL_FENCE, memory::WORK_GROUP);
    let resumed = builder.select(goes_on, reached, finished);
    builder.branch(is_over, end, Edge::new(header, &[&[resumed, reached, next_table], &kept[..]].concat()));
    scratch_end
}

/// Whether the work-item goes on from the stop that it has reached, and whether all have finished.
fn elect(
    builder: &mut Builder,
    reached: Value,
    [table, next_table]: [Value; 2],
    fences: Fences,
    exchange: Exchange,
) -> (Value, Value) {
    let words = update_earliest(builder, Atomic::UMin, table, reached, exchange);
    group_barrier(builder, fences.flags, fences.scope);
    let [in_group, in_subgroup] = words.map(|word| builder.load(Type::I32, word, MemoryAccess::aligned(4)));
    let [finished, first_barrier] = [FINISHED, FIRST_BARRIER].map(|stop| builder.word(stop));
    update_earliest(builder, Atomic::Store, next_table, finished, exchange);

    let is_at_barrier = builder.compare(Compare::ULe, first_barrier, reached);
    let earliest = builder.select(is_at_barrier, in_group, in_subgroup);
    let own = builder.alu(Alu::UMin, &[reached, first_barrier]);
    (builder.compare(Compare::ULe, own, earliest), builder.compare(Compare::Eq, in_group, finished))
}

/// Applies a stop to the group's word and the sub-group's, and gives their places.
fn update_earliest(builder: &mut Builder, atomic: Atomic, table: Value, stop: Value, exchange: Exchange) -> [Value; 2] {
    let subgroup = builder.alu_with(Alu::UDiv, exchange.position.index, exchange.job.subgroup_size().into());
    let [order, scope] = [memory::RELAXED, memory::WORK_GROUP].map(|word| builder.word(word as u32));
    [builder.word(0), builder.alu_with(Alu::Add, subgroup, 1)].map(|index| {
        let word = scratch(builder, table, index, 4);
        builder.emit(
            Op::Atomic(atomic),
            if atomic == Atomic::Store { Type::VOID } else { Type::I32 },
            &[word, order, scope, stop],
        );
        word
    })
}
