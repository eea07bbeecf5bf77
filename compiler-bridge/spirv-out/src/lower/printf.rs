//! Gives a kernel its report buffer, and writes `printf` records to it.

use clvk_interface::{BufferSource, LaunchWord, PrintfArgument, report};
use clvk_ir::{
    Alu, Atomic, Builder, Cast, Compare, Edge, Function, Inst, MemoryAccess, Op, Space, Terminator, Type, Value, memory,
};

use crate::Job;
use crate::launch::launch;
use crate::workarounds::loop_cap;

/// What one call writes.
struct Record {
    words: Vec<Value>,
    /// The position of each word that is a string's length, and the string, which is written after it.
    texts: Vec<(usize, Value)>,
}

/// Adds the report buffer as a last parameter, and returns the argument types of each `printf`.
pub fn lower(function: &mut Function, job: Job) -> Vec<Vec<PrintfArgument>> {
    let mut sites = Vec::new();
    if !job.usage.reports {
        return sites;
    }
    function.params.push(Type::pointer(Space::Global));
    let buffer = function.param(function.params.len() as u32 - 1);
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        if inst.op == Op::Trap {
            return Some(trap(builder, buffer));
        }
        let arguments = (inst.op == Op::Printf).then(|| inst.args.clone())?;
        let mut record = Record { words: vec![builder.word(sites.len() as u32)], texts: Vec::new() };
        sites.push(arguments.iter().map(|&argument| encode(builder, argument, &mut record, job)).collect());
        Some(append_record(builder, buffer, &record))
    });
    Builder::rewrite(function, |builder, value| (builder.function[value].op == Op::Text).then(|| builder.word(0)));
    super::sequential_fences::lower(function, buffer);
    if job.target.faults.caps_loop_iterations {
        loop_cap::probe(function, buffer);
    }
    if job.target.faults.pads_rows && !job.loops_over_work_items() {
        loop_cap::turn_padding_away(function, job.variant.local_size[0]);
    }
    sites
}

fn trap(builder: &mut Builder, buffer: Value) -> Value {
    let one = builder.word(1);
    store_word(builder, buffer, report::TRAPPED, one);
    builder.terminate(Terminator::Return(None));
    builder.block = builder.function.add_block();
    builder.nothing()
}

fn encode(builder: &mut Builder, argument: Value, Record { words, texts }: &mut Record, job: Job) -> PrintfArgument {
    if let Inst { op: Op::Text, args, .. } = &builder.function[argument] {
        texts.push((words.len(), args[0]));
        words.push(args[1]);
        return PrintfArgument::Text;
    }
    let ty = builder.ty(argument);
    let (bytes, lanes) = ((ty.bits() / 8).max(1) as u8, ty.lanes);
    for lane in 0..lanes {
        let mut value = builder.extract(argument, lane);
        if ty.space().is_some() {
            value = builder.cast(Cast::PointerToInt, job.module.size_type(), value);
            value = builder.resize(value, Type::I64, false);
        } else if ty.is_float() {
            value = builder.cast(Cast::Bits, Type::int(ty.bits()), value);
        }
        words.push(builder.resize(value, Type::I32, false));
        if builder.ty(value) == Type::I64 {
            let high = builder.alu_with(Alu::UShr, value, 32);
            words.push(builder.resize(high, Type::I32, false));
        }
    }
    match ty.space() {
        Some(_) => PrintfArgument::Pointer,
        None if ty.is_float() => PrintfArgument::Float { bytes, lanes },
        None => PrintfArgument::Integer { bytes, lanes },
    }
}

pub fn store_word(builder: &mut Builder, base: Value, index: u32, word: Value) {
    let place = builder.byte_offset(base, 4 * index);
    builder.store(place, word, MemoryAccess::aligned(4));
}

/// Gives `printf`'s result: 0, or -1 if the buffer is full.
fn append_record(builder: &mut Builder, buffer: Value, Record { words, texts }: &Record) -> Value {
    let [reserve, write, full, mark, done] = [(); 5].map(|()| builder.function.add_block());
    let result = builder.function.add_block_param(done, Type::I32);
    let [succeeded, failed] = [0, u32::MAX].map(|result| Edge::new(done, &[builder.word(result)]));
    let [order, scope, length] =
        [memory::RELAXED as u32, memory::DEVICE as u32, words.len() as u32].map(|word| builder.word(word));

    let length = texts.iter().fold(length, |sum, &(position, _)| builder.alu(Alu::Add, &[sum, words[position]]));

    let size = launch(builder, LaunchWord::Size(BufferSource::Report));
    let size = builder.alu_with(Alu::UShr, size, 2);
    let capacity = builder.alu_with(Alu::Sub, size, report::HEADER_WORDS.into());
    let counter = builder.byte_offset(buffer, 4 * report::USED);
    // Once output is lost the count stops, so that it cannot wrap around.
    let used = builder.emit(Op::Atomic(Atomic::Load), Type::I32, &[counter, order, scope]);
    let is_open = builder.compare(Compare::ULe, used, capacity);
    builder.branch(is_open, reserve, failed.clone());

    builder.block = reserve;
    let start = builder.emit(Op::Atomic(Atomic::Add), Type::I32, &[counter, order, scope, length]);
    let record = builder.pointer_add(buffer, start, 4);
    let end = builder.alu(Alu::Add, &[start, length]);
    let fits = builder.compare(Compare::ULe, end, capacity);
    builder.branch(fits, write, full);

    builder.block = write;
    let mut rest = record;
    for (position, &word) in words.iter().enumerate() {
        let index = report::HEADER_WORDS + position as u32;
        store_word(builder, rest, index, word);
        if let Some(&(_, text)) = texts.iter().find(|text| text.0 == position) {
            let bytes = builder.byte_offset(rest, 4 * (index + 1));
            super::printf_text::copy(builder, bytes, text, word);
            rest = builder.pointer_add(rest, word, 4);
        }
    }
    builder.terminate(Terminator::Jump(succeeded));

    builder.block = full;
    let starts_inside = builder.compare(Compare::ULt, start, capacity);
    builder.branch(starts_inside, mark, failed.clone());

    builder.block = mark;
    let marker = builder.word(report::END);
    store_word(builder, record, report::HEADER_WORDS, marker);
    builder.terminate(Terminator::Jump(failed));

    builder.block = done;
    result
}
