//! Keeps in private memory the values that Mesa's PowerVR driver would have to spill. It can spill neither phis nor values
//! that are later stored, and ends the process instead.
//!
//! This is a linear scan over the structured code. A spilled value is stored where it is made, and loaded at each use.

use std::collections::BinaryHeap;

use clvk_ir::analysis::Cfg;
use clvk_ir::{ArrayAccess, Block, Builder, Cast, Compare, Effect, EntitySet, Function, Op, SecondaryMap, Type, Value};

use crate::Job;
use crate::analysis::intervals::{Interval, OpenLoops, place, sort};
use crate::lower::frames::{keep_in_memory, volatile};
use crate::lower::memory::{Array, Storage};
use crate::lower::structurise::Structure;

/// The driver takes a shorter array apart into registers again.
const FEWEST_WORDS: u32 = 4;
/// Of the registers, for values that the driver adds.
const DRIVERS_SHARE: usize = 32;
/// The driver puts a value that will be stored beside its address, from where the value is made.
const REGISTERS_OF_STORED: usize = 3;

/// Where the spilled values are. Each has two words. A loop's parameter arrives in the second, since the old value may
/// still be needed then.
struct Frame {
    words: SecondaryMap<Value, Option<u32>>,
    access: ArrayAccess,
}

pub fn run(function: &mut Function, structure: &Structure, arrays: &mut Vec<Array>, job: Job) {
    let (cfg, room) = (Cfg::new(function), registers(function, job) - DRIVERS_SHARE);
    let intervals = intervals(function, &cfg, structure);
    if choose(weighted(function, &intervals), room).is_empty() {
        return;
    }
    // Any value may now be stored, into a spilled parameter.
    let (words, count) = place(choose(intervals, room / REGISTERS_OF_STORED), 2);
    let frame = Frame { words, access: volatile(arrays.len() as u32) };
    let storage = Storage::Private { arena: u32::MAX, bytes: 4 * count.max(FEWEST_WORDS) };
    arrays.push(Array { storage, element: Type::I32, written: true, is_plain: false });
    for &block in &cfg.order {
        frame.rewrite(&mut Builder::new(function, block), &cfg);
    }
    for &block in &cfg.order {
        function[block].params.retain(|&param| frame.words[param].is_none());
    }
    Builder::prepend(function, |builder| keep_in_memory(builder, frame.access.array, Type::I32));
}

/// Of one invocation, as measured on a BXS-4-64. A group that meets at a barrier must fit a core all at once.
fn registers(function: &Function, job: Job) -> usize {
    let has_barrier = function.instructions().any(|value| function[value].op == Op::Barrier);
    match job.invocations().iter().product::<u32>() {
        65.. if has_barrier => 120,
        33.. if has_barrier => 170,
        _ => 230,
    }
}

/// Has each interval once for each register that it takes.
fn weighted(function: &Function, intervals: &[Interval]) -> Vec<Interval> {
    let mut stored = EntitySet::new();
    for inst in function.instructions().map(|value| &function[value]) {
        if inst.op == Op::Build || inst.op.effect() == Effect::Writes {
            _ = inst
                .args
                .last()
                .filter(|&&value| function[value].op != Op::BlockParam)
                .map(|&value| stored.insert(value));
        }
    }
    let weight = |interval: &Interval| if stored.contains(interval.value) { REGISTERS_OF_STORED } else { 1 };
    intervals.iter().flat_map(|interval| std::iter::repeat_n(*interval, weight(interval))).collect()
}

impl Frame {
    fn rewrite(&self, builder: &mut Builder, cfg: &Cfg) {
        let block = builder.block;
        let insts = std::mem::take(&mut builder.function[block].insts);
        let params = if cfg.is_header(block) { builder.function[block].params.clone() } else { Vec::new() };
        for word in params.into_iter().filter_map(|param| self.words[param]) {
            let arrived = self.load(builder, word + 1, Type::I32);
            self.store(builder, word, arrived);
        }
        for value in insts {
            let args = builder.function[value].args.clone();
            builder.function[value].args = args.into_iter().map(|arg| self.at_hand(builder, arg)).collect();
            builder.function[block].insts.push(value);
            self.words[value].into_iter().for_each(|word| self.store(builder, word, value));
        }
        let mut terminator = std::mem::take(&mut builder.function[block].terminator);
        for edge in terminator.edges_mut() {
            let params = builder.function[edge.block].params.clone();
            for (arg, param) in std::mem::take(&mut edge.args).into_iter().zip(params) {
                match self.words[param] {
                    None => edge.args.push(arg),
                    Some(_) if builder.function[arg].op == Op::Undef => {}
                    Some(word) => {
                        let value = self.at_hand(builder, arg);
                        self.store(builder, word + u32::from(cfg.is_header(edge.block)), value);
                    }
                }
            }
        }
        terminator.uses_mut().for_each(|used| *used = self.at_hand(builder, *used));
        builder.terminate(terminator);
    }

    fn at_hand(&self, builder: &mut Builder, value: Value) -> Value {
        self.words[value].map_or(value, |word| self.load(builder, word, builder.ty(value)))
    }

    fn load(&self, builder: &mut Builder, word: u32, ty: Type) -> Value {
        let index = builder.word(word);
        let bits = builder.emit(Op::ArrayLoad(self.access), Type::I32, &[index]);
        if ty == Type::BOOL { builder.compare_with(Compare::Ne, bits, 0) } else { builder.cast(Cast::Bits, ty, bits) }
    }

    fn store(&self, builder: &mut Builder, word: u32, value: Value) {
        let [index, one, zero] = [word, 1, 0].map(|bits| builder.word(bits));
        let bits = match builder.ty(value) {
            Type::BOOL => builder.select(value, one, zero),
            _ => builder.cast(Cast::Bits, Type::I32, value),
        };
        builder.emit(Op::ArrayStore(self.access), Type::VOID, &[index, bits]);
    }
}

fn intervals(function: &Function, cfg: &Cfg, structure: &Structure) -> Vec<Interval> {
    // The position of each block's terminator.
    let (mut ends, mut position) = (SecondaryMap::<Block, usize>::new(), 0);
    for &block in &structure.blocks {
        position += function[block].insts.len() + 1;
        ends[block] = position;
    }
    let mut intervals = SecondaryMap::<Value, Option<Interval>>::new();
    let start = |value, first, last| {
        matches!(function.ty(value), Type::I32 | Type::F32 | Type::BOOL).then_some(Interval { first, last, value })
    };
    let mut loops = OpenLoops::default();
    for &block in &structure.blocks {
        let (data, end) = (&function[block], ends[block]);
        let first = end - data.insts.len();
        loops.enter_block(first, structure.latch(block).map(|latch| ends[latch]));
        // A parameter holds its register from the first edge that sets it.
        let edges = || cfg.predecessors(block).iter().map(|edge| ends[edge.block]);
        let (first_edge, last_edge) = (edges().fold(first, usize::min), edges().fold(first, usize::max));
        data.params.iter().for_each(|&param| intervals[param] = start(param, first_edge, last_edge));
        (first..).zip(&data.insts).for_each(|(at, &value)| intervals[value] = start(value, at, at));
        let operands =
            (first..).zip(&data.insts).flat_map(|(at, &it)| function[it].args.iter().map(move |&it| (at, it)));
        for (at, used) in operands.chain(data.terminator.uses().map(|used| (end, used))) {
            if let Some(interval) = &mut intervals[used] {
                loops.note_use(interval, at);
            }
        }
    }
    intervals.values().flatten().copied().collect()
}

/// Where more than `most` overlap, takes the one that lasts longest.
fn choose(mut intervals: Vec<Interval>, most: usize) -> Vec<Interval> {
    sort(&mut intervals);
    let (mut live, mut spilled) = (BinaryHeap::new(), Vec::new());
    for interval in intervals {
        live.push((interval.last, interval));
        if live.len() > most {
            live.retain(|&(last, _)| last >= interval.first);
        }
        if live.len() > most {
            spilled.extend(live.pop().map(|(_, longest)| longest));
        }
    }
    spilled
}
