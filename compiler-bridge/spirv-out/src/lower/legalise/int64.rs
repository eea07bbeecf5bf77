//! Holds 64-bit integers as vectors of two words, low first, for devices that have none.

use clvk_ir::{Alu, Builder, Cast, Compare, Function, Inst, Op, Type, Value};

const PAIR: Type = Type::I32.with_lanes(2);

type Pair = [Value; 2];

pub fn run(function: &mut Function) {
    let operand_types = super::operand_types(function);
    Builder::prepend(function, |builder| {
        for value in builder.function.values.keys() {
            let pair = match builder.function[value] {
                Inst { op: Op::Const(bits), ty: Type::I64, .. } => {
                    [bits, bits >> 32].map(|word| builder.word(word as u32))
                }
                Inst { op: Op::Undef, ty: Type::I64, .. } => [builder.function.undef(Type::I32); 2],
                Inst { op: Op::BlockParam, ty: Type::I64, .. } => {
                    builder.function[value].ty = PAIR;
                    continue;
                }
                _ => continue,
            };
            let pair = builder.build(&pair);
            builder.function.replace(value, pair);
        }
    });
    Builder::rewrite(function, |builder, value| {
        let ty = builder.ty(value);
        if ty != Type::I64 && operand_types[value] != Type::I64 {
            return None;
        }
        let Inst { op, args, .. } = builder.function[value].clone();
        let operand = |builder: &mut Builder, position: usize| [0, 1].map(|lane| builder.extract(args[position], lane));
        let pair = match op {
            Op::Alu(op) => {
                let (left, right) = (operand(builder, 0), operand(builder, args.len() - 1));
                alu(builder, op, left, right)
            }
            Op::Compare(op) => {
                let (left, right) = (operand(builder, 0), operand(builder, 1));
                return Some(compare(builder, op, left, right));
            }
            Op::Select => {
                let (if_true, if_false) = (operand(builder, 1), operand(builder, 2));
                select(builder, args[0], if_true, if_false)
            }
            Op::Cast(Cast::Bits) => {
                return Some(builder.cast(Cast::Bits, if ty == Type::I64 { PAIR } else { ty }, args[0]));
            }
            Op::Cast(Cast::Truncate) => return Some(builder.extract(args[0], 0)),
            Op::Cast(cast) => {
                let low = builder.cast(cast, Type::I32, args[0]);
                [low, if cast == Cast::SignExtend { builder.alu_with(Alu::SShr, low, 31) } else { builder.word(0) }]
            }
            _ => return None,
        };
        Some(builder.build(&pair))
    });
}

fn select(builder: &mut Builder, condition: Value, if_true: Pair, if_false: Pair) -> Pair {
    [0, 1].map(|word| builder.select(condition, if_true[word], if_false[word]))
}

fn compare(builder: &mut Builder, op: Compare, left: Pair, right: Pair) -> Value {
    let (on_low, on_high) = match op {
        Compare::ULt | Compare::ULe => (op, Compare::ULt),
        Compare::SLt => (Compare::ULt, Compare::SLt),
        Compare::SLe => (Compare::ULe, Compare::SLt),
        _ => (op, op),
    };
    let (low, high) = (builder.compare(on_low, left[0], right[0]), builder.compare(on_high, left[1], right[1]));
    match op {
        Compare::Eq => builder.alu(Alu::And, &[low, high]),
        Compare::Ne => builder.alu(Alu::Or, &[low, high]),
        _ => {
            let ties = builder.compare(Compare::Eq, left[1], right[1]);
            builder.select(ties, low, high)
        }
    }
}

fn alu(builder: &mut Builder, op: Alu, left: Pair, right: Pair) -> Pair {
    let each = |builder: &mut Builder| [0, 1].map(|word| builder.alu(op, &[left[word], right[word]][..op.operands()]));
    match op {
        Alu::And | Alu::Or | Alu::Xor | Alu::Not => each(builder),
        Alu::Add | Alu::Sub => {
            let [low, high] = each(builder);
            let carry = if op == Alu::Add {
                builder.alu(Alu::Carry, &[left[0], right[0]])
            } else {
                let borrows = builder.compare(Compare::ULt, left[0], right[0]);
                builder.cast(Cast::ZeroExtend, Type::I32, borrows)
            };
            [low, builder.alu(op, &[high, carry])]
        }
        Alu::Mul => {
            let carried = builder.alu(Alu::UMulHigh, &[left[0], right[0]]);
            let high = [(0, 1), (1, 0)].into_iter().fold(carried, |sum, (first, second)| {
                let product = builder.alu(Alu::Mul, &[left[first], right[second]]);
                builder.alu(Alu::Add, &[sum, product])
            });
            [builder.alu(Alu::Mul, &[left[0], right[0]]), high]
        }
        Alu::Shl | Alu::UShr | Alu::SShr => shift(builder, op, left, right[0]),
        Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax => {
            let order = if matches!(op, Alu::UMin | Alu::UMax) { Compare::ULt } else { Compare::SLt };
            let is_less = compare(builder, order, left, right);
            if matches!(op, Alu::UMin | Alu::SMin) {
                select(builder, is_less, left, right)
            } else {
                select(builder, is_less, right, left)
            }
        }
        Alu::SAbs => {
            let sign = [builder.alu_with(Alu::SShr, left[1], 31); 2];
            let flipped = alu(builder, Alu::Xor, left, sign);
            alu(builder, Alu::Sub, flipped, sign)
        }
        _ => unreachable!("an earlier step expands 64-bit {}", op.name()),
    }
}

/// `kept` shifted by `count` modulo 32, with the vacated bits taken from `entering`.
pub fn funnel(builder: &mut Builder, direction: Alu, kept: Value, entering: Value, count: Value) -> Value {
    let opposite = if direction == Alu::Shl { Alu::UShr } else { Alu::Shl };
    let entered = match builder.function.as_constant(count).map(|count| count % 32) {
        Some(0) => return kept,
        Some(count) => builder.alu_with(opposite, entering, 32 - count),
        // In two steps, because one cannot shift by 32.
        None => {
            let (once, rest) = (builder.alu_with(opposite, entering, 1), builder.alu(Alu::Not, &[count]));
            builder.alu(opposite, &[once, rest])
        }
    };
    let shifted = builder.alu(direction, &[kept, count]);
    builder.alu(Alu::Or, &[shifted, entered])
}

fn shift(builder: &mut Builder, op: Alu, [low, high]: Pair, count: Value) -> Pair {
    let whole_word = builder.alu_with(Alu::And, count, 32);
    let is_far = builder.compare_with(Compare::Ne, whole_word, 0);
    let fill = if op == Alu::SShr { builder.alu_with(Alu::SShr, high, 31) } else { builder.word(0) };
    let (far, near) = if op == Alu::Shl {
        let shifted = builder.alu(op, &[low, count]);
        ([fill, shifted], [shifted, funnel(builder, Alu::Shl, high, low, count)])
    } else {
        let shifted = builder.alu(op, &[high, count]);
        ([shifted, fill], [funnel(builder, Alu::UShr, low, high, count), shifted])
    };
    select(builder, is_far, far, near)
}
