//! Expands operations that Vulkan lacks for some types on every device.

use clvk_ir::{Alu, Builder, Cast, Compare, Function, Inst, Op, Subgroup, SubgroupSimple, Terminator, Type, Value};

pub fn run(function: &mut Function) {
    number_wide_switches(function);
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, ref args, .. } = builder.function[value];
        let (&first, second) = (args.first()?, args.get(1).copied());
        let from = builder.ty(first);
        match op {
            Op::Alu(op) if ty == Type::I64 => wide_alu(builder, op, first, second),
            Op::Subgroup(Subgroup::Simple(simple)) if simple >= SubgroupSimple::BroadcastFirst && from.bits() != 32 => {
                Some(move_words(builder, op, first, second))
            }
            _ => None,
        }
    });
}

/// Few drivers have met a 64-bit selector, so it becomes the number of its case.
fn number_wide_switches(function: &mut Function) {
    for block in function.reverse_postorder() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let mut builder = Builder::new(function, block);
        if let Terminator::Switch { value, cases, .. } = &mut terminator
            && builder.ty(*value) == Type::I64
        {
            let mut chosen = builder.word(u32::MAX);
            for (number, case) in (0..).zip(cases) {
                let (matches, word) = (builder.compare_with(Compare::Eq, *value, *case), builder.word(number));
                chosen = builder.select(matches, word, chosen);
                *case = number.into();
            }
            *value = chosen;
        }
        builder.terminate(terminator);
    }
}

fn words(builder: &mut Builder, value: Value) -> [Value; 2] {
    let pair = builder.cast(Cast::Bits, Type::I32.with_lanes(2), value);
    [0, 1].map(|lane| builder.extract(pair, lane))
}

fn wide_alu(builder: &mut Builder, op: Alu, first: Value, second: Option<Value>) -> Option<Value> {
    match op {
        Alu::UMulHigh | Alu::SMulHigh => return Some(multiply_high(builder, op, first, second?)),
        Alu::RotateLeft => return Some(rotate(builder, first, second?)),
        Alu::LeadingZeros | Alu::TrailingZeros | Alu::PopCount | Alu::BitReverse => {}
        _ => return None,
    }
    let [low, high] = words(builder, first).map(|word| builder.alu(op, &[word]));
    if op == Alu::BitReverse {
        let pair = builder.build(&[high, low]);
        return Some(builder.cast(Cast::Bits, Type::I64, pair));
    }
    let mut count = builder.alu(Alu::Add, &[low, high]);
    if op != Alu::PopCount {
        let nearer = if op == Alu::LeadingZeros { high } else { low };
        let is_empty = builder.compare_with(Compare::Eq, nearer, 32);
        count = builder.select(is_empty, count, nearer);
    }
    Some(builder.resize(count, Type::I64, false))
}

/// Two funnel shifts of words, which hardware has, where shifts of the whole would take four.
fn rotate(builder: &mut Builder, value: Value, count: Value) -> Value {
    let [low, high] = words(builder, value);
    let count = match builder.function.as_constant(count) {
        Some(count) => builder.word(count as u32),
        None => builder.resize(count, Type::I32, false),
    };
    let half_turn = builder.alu_with(Alu::And, count, 32);
    let swaps = builder.compare_with(Compare::Ne, half_turn, 0);
    let (low, high) = (builder.select(swaps, high, low), builder.select(swaps, low, high));
    let rotated = [(low, high), (high, low)]
        .map(|(kept, entering)| super::int64::funnel(builder, Alu::Shl, kept, entering, count));
    let pair = builder.build(&rotated);
    builder.cast(Cast::Bits, Type::I64, pair)
}

/// From the four products of halves.
fn multiply_high(builder: &mut Builder, op: Alu, left: Value, right: Value) -> Value {
    let bits = u64::from(builder.ty(left).bits());
    let split = |builder: &mut Builder, value: Value| {
        [builder.alu_with(Alu::And, value, (1 << (bits / 2)) - 1), builder.alu_with(Alu::UShr, value, bits / 2)]
    };
    let multiply_add = |builder: &mut Builder, a: Value, b: Value, c: Value| {
        let product = builder.alu(Alu::Mul, &[a, b]);
        builder.alu(Alu::Add, &[product, c])
    };
    let ([left_low, left_high], [right_low, right_high]) = (split(builder, left), split(builder, right));
    let lowest = builder.alu(Alu::Mul, &[left_low, right_low]);
    let [_, carried] = split(builder, lowest);
    let middle = multiply_add(builder, left_high, right_low, carried);
    let [middle_low, middle_high] = split(builder, middle);
    let other = multiply_add(builder, left_low, right_high, middle_low);
    let [_, other_high] = split(builder, other);
    let highest = multiply_add(builder, left_high, right_high, middle_high);
    let mut result = builder.alu(Alu::Add, &[highest, other_high]);
    if op == Alu::SMulHigh {
        for (negative, other) in [(left, right), (right, left)] {
            let sign = builder.alu_with(Alu::SShr, negative, bits - 1);
            let excess = builder.alu(Alu::And, &[sign, other]);
            result = builder.alu(Alu::Sub, &[result, excess]);
        }
    }
    result
}

pub fn avoid_extended_multiply(function: &mut Function) {
    Builder::rewrite(function, |builder, value| match builder.function[value] {
        Inst { op: Op::Alu(op @ (Alu::UMulHigh | Alu::SMulHigh)), ref args, .. } => {
            let (left, right) = (args[0], args[1]);
            Some(multiply_high(builder, op, left, right))
        }
        _ => None,
    });
}

/// A shuffle or broadcast of any number, word by word.
fn move_words(builder: &mut Builder, op: Op, value: Value, lane: Option<Value>) -> Value {
    let ty = builder.ty(value);
    let moved = |builder: &mut Builder, word: Value| {
        builder.emit(op, Type::I32, &[word].into_iter().chain(lane).collect::<Vec<_>>())
    };
    if ty.bits() == 64 {
        let pair = words(builder, value).map(|word| moved(builder, word));
        let pair = builder.build(&pair);
        return builder.cast(Cast::Bits, ty, pair);
    }
    let bits = builder.cast(Cast::Bits, Type::int(ty.bits()), value);
    let word = builder.resize(bits, Type::I32, false);
    let word = moved(builder, word);

    let bits = builder.resize(word, Type::int(ty.bits()), false);
    builder.cast(Cast::Bits, ty, bits)
}
