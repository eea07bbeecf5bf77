//! Hands on to the driver what it can use of the bounds on ids and strides, and drops the masks that stated them.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, EntitySet, Function, Inst, Op, Type, Value};
use clvk_passes::KnownBits;

use crate::Job;
use crate::lower::{specialise, work_items};

/// The operands of an Adreno's multiplier.
const SHORT_WORD: u64 = (1 << 24) - 1;

pub fn run(function: &mut Function, job: Job) {
    let (known, tuning) = (KnownBits::new(function), &job.target.tuning);
    let is_short = |function: &Function, value: Value| {
        function.as_constant(value).is_none() && known.get(function, value).possible <= SHORT_WORD
    };
    let operands = |function: &Function, value: Value| match function[value] {
        Inst { op: Op::Alu(op), ty: Type::I32, ref args, .. } if args.len() == 2 => Some((op, [args[0], args[1]])),
        _ => None,
    };
    // Decided first, since nothing is known of a value once its mask has gone.
    let mut short_products = EntitySet::new();
    short_products.extend(function.instructions().filter(|&value| match operands(function, value) {
        Some((Alu::Mul, factors)) => tuning.multiplies_short_words && factors.iter().all(|&it| is_short(function, it)),
        _ => false,
    }));
    Builder::rewrite(function, |builder, value| {
        let (op, [left, right]) = operands(builder.function, value)?;
        if short_products.contains(value) {
            // The driver drops a mask that it can see to do nothing.
            let factors = [left, right].map(|factor| builder.alu_with(Alu::And, factor, SHORT_WORD));
            return Some(builder.alu(Alu::Mul, &factors));
        }
        if op == Alu::SDiv && known.get(builder.function, left).is_non_negative(Type::I32) {
            let divisor = builder.function.as_constant(right).filter(|&it| it.is_power_of_two() && it < 1 << 31)?;
            return Some(builder.alu_with(Alu::UShr, left, divisor.ilog2().into()));
        }
        let mask = builder.function.as_constant(right).filter(|_| op == Alu::And)? as u32;
        let possible = match builder.function[left].op {
            Op::Input(input, axis) => work_items::id_mask(input, axis, job)?,
            // The low zeros tell the driver of alignment.
            Op::Launch(LaunchWord::Argument { index, word: 0 }) => {
                u32::MAX >> specialise::known_zeros(index, job).leading_ones()
            }
            _ => return None,
        };
        (possible & !mask == 0).then_some(left)
    });
}
