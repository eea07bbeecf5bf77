//! One lane of an operation. The caller cuts the result to its width.

use rspirv::spirv::{GlslStd450Op as Standard, Op};

fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

fn float(value: u64) -> f32 {
    f32::from_bits(value as u32)
}

/// `bits` is the first operand's width. Floats have 32.
pub fn core(op: Op, [a, b, c]: [u64; 3], bits: u32) -> Result<u64, String> {
    let ([signed_a, signed_b], [x, y]) = ([a, b].map(|it| signed(it, bits)), [a, b].map(float));
    Ok(match op {
        Op::UDiv | Op::SDiv | Op::UMod if b == 0 => return Err("a division by zero".into()),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic if b >= bits.into() => {
            return Err(format!("a shift of {bits} bits by {b}"));
        }
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SNegate => a.wrapping_neg(),
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::Not | Op::LogicalNot => !a,
        Op::ShiftLeftLogical => a << b,
        Op::ShiftRightLogical => a >> b,
        Op::ShiftRightArithmetic => (signed_a >> b) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::UConvert | Op::ConvertUToPtr => a,
        Op::SConvert => signed_a as u64,
        Op::FAdd => (x + y).to_bits().into(),
        Op::FSub => (x - y).to_bits().into(),
        Op::FMul => (x * y).to_bits().into(),
        Op::FDiv => (x / y).to_bits().into(),
        Op::FNegate => (-x).to_bits().into(),
        Op::FOrdEqual => (x == y).into(),
        Op::FUnordNotEqual => (x != y).into(),
        Op::FOrdLessThan => (x < y).into(),
        Op::FOrdLessThanEqual => (x <= y).into(),
        Op::ConvertFToU => x as u64,
        Op::ConvertFToS => x as i64 as u64,
        Op::ConvertUToF => (a as f32).to_bits().into(),
        Op::ConvertSToF => (signed_a as f32).to_bits().into(),
        _ => return Err(format!("{op:?} is not interpreted")),
    })
}

/// A function of `GLSL.std.450`.
pub fn standard(number: u32, [a, b, c]: [u64; 3], bits: u32) -> Result<u64, String> {
    let [signed_a, signed_b] = [a, b].map(|it| signed(it, bits));
    Ok(match Standard::from_u32(number) {
        Some(Standard::UMin) => a.min(b),
        Some(Standard::UMax) => a.max(b),
        Some(Standard::SMin) => signed_a.min(signed_b) as u64,
        Some(Standard::SMax) => signed_a.max(signed_b) as u64,
        Some(Standard::SAbs) => signed_a.unsigned_abs(),
        Some(Standard::FindUMsb) => a.checked_ilog2().map_or(u64::MAX, u64::from),
        Some(Standard::FAbs) => float(a).abs().to_bits().into(),
        Some(Standard::Trunc) => float(a).trunc().to_bits().into(),
        Some(Standard::Fma) => float(a).mul_add(float(b), float(c)).to_bits().into(),
        other => return Err(format!("{other:?} is not interpreted")),
    })
}

/// The low and the high half of a sum or product.
pub fn extended(op: Op, a: u64, b: u64, bits: u32) -> [u64; 2] {
    let whole = match op {
        Op::IAddCarry => u128::from(a) + u128::from(b),
        Op::UMulExtended => u128::from(a) * u128::from(b),
        _ => (i128::from(signed(a, bits)) * i128::from(signed(b, bits))) as u128,
    };
    [whole as u64, (whole >> bits) as u64]
}
