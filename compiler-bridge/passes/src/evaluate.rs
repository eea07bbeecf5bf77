//! Computes scalar operations on constants.

use clvk_ir::{Alu, Cast, Compare, Op, Scalar, Type, half};

/// The bits of the result, of type `ty`; `operand` is the first operand's type. `None` leaves it to the device.
pub fn evaluate(op: Op, ty: Type, operand: Type, args: &[u64]) -> Option<u64> {
    let arg = |position| args.get(position).copied().unwrap_or(0);
    let bits = match op {
        Op::Alu(op) if op.is_float() => float(op, ty, [arg(0), arg(1), arg(2)])?,
        Op::Alu(op) => integer(op, ty, arg(0), arg(1))?,
        Op::Compare(op) => compare(op, operand, arg(0), arg(1)).into(),
        Op::Cast(op) => cast(op, operand, ty, arg(0))?,
        Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
        _ => return None,
    };
    Some(bits & ty.mask())
}

pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty.scalar {
        Scalar::F16 => half::to_double(bits),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn float_bits(ty: Type, number: f64) -> u64 {
    match ty.scalar {
        Scalar::F16 => half::from_double(number),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

pub fn sign_bit(ty: Type) -> u64 {
    ty.mask() ^ ty.mask() >> 1
}

fn integer(op: Alu, ty: Type, a: u64, b: u64) -> Option<u64> {
    let width = ty.bits();
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let count = (b % u64::from(width)) as u32;
    let dot = |first_signed: bool, second_signed: bool| {
        let byte = |word: u64, at: u32, signed| {
            if signed { i64::from((word >> at) as i8) } else { i64::from((word >> at) as u8) }
        };
        [0, 8, 16, 24].map(|at| byte(a, at, first_signed) * byte(b, at, second_signed)).iter().sum::<i64>() as u64
    };
    Some(match op {
        Alu::Add => a.wrapping_add(b),
        Alu::Sub => a.wrapping_sub(b),
        Alu::Mul => a.wrapping_mul(b),
        Alu::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Alu::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        // Any value will do, and drivers reject or mishandle a constant division by zero.
        Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem if b == 0 => 0,
        Alu::UDiv => a / b,
        Alu::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Alu::URem => a % b,
        Alu::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Alu::And => a & b,
        Alu::Or => a | b,
        Alu::Xor => a ^ b,
        Alu::Not => !a,
        Alu::Shl => a << count,
        Alu::UShr => a >> count,
        Alu::SShr => (signed_a >> count) as u64,
        Alu::RotateLeft => a << count | a >> ((width - count) % width),
        Alu::UMin => a.min(b),
        Alu::UMax => a.max(b),
        Alu::SMin => signed_a.min(signed_b) as u64,
        Alu::SMax => signed_a.max(signed_b) as u64,
        Alu::SAbs => signed_a.unsigned_abs(),
        Alu::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        Alu::TrailingZeros => a.trailing_zeros().min(width).into(),
        Alu::PopCount => a.count_ones().into(),
        Alu::BitReverse => a.reverse_bits() >> (64 - width),
        Alu::Carry => (a + b) >> 32,
        Alu::UDot => dot(false, false),
        Alu::SDot => dot(true, true),
        Alu::SUDot => dot(true, false),
        _ => return None,
    })
}

/// A double has over twice the digits of the narrower types, so a sum, product, quotient or root that is rounded to a
/// double first still rounds correctly.
fn float(op: Alu, ty: Type, bits: [u64; 3]) -> Option<u64> {
    let [a, b, c] = bits.map(|bits| float_value(ty, bits));
    let number = match op {
        Alu::FNeg => return Some(bits[0] ^ sign_bit(ty)),
        Alu::FAbs => return Some(bits[0] & !sign_bit(ty)),
        Alu::FAdd => a + b,
        Alu::FSub => a - b,
        Alu::FMul => a * b,
        Alu::FDiv => a / b,
        Alu::FMin => a.min(b),
        Alu::FMax => a.max(b),
        Alu::MulAdd | Alu::Fma if ty == Type::F64 => libm::fma(a, b, c),
        Alu::MulAdd | Alu::Fma if ty == Type::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
        Alu::MulAdd => float_value(ty, float_bits(ty, a * b)) + c,
        Alu::Floor => a.floor(),
        Alu::Ceil => a.ceil(),
        Alu::Trunc => a.trunc(),
        Alu::RoundEven => a.round_ties_even(),
        // The nearest value is within any precision that Vulkan allows the hardware.
        Alu::Sqrt => a.sqrt(),
        Alu::InverseSqrt => a.sqrt().recip(),
        Alu::Exp2 => libm::exp2(a),
        Alu::Log2 => libm::log2(a),
        Alu::Sin => libm::sin(a),
        Alu::Cos => libm::cos(a),
        _ => return None,
    };
    // Hosts differ in the NaN that they make.
    Some(float_bits(ty, if number.is_nan() { f64::NAN } else { number }))
}

fn compare(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    let (float_a, float_b) = (float_value(ty, a), float_value(ty, b));
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        Compare::SLt => ty.signed(a) < ty.signed(b),
        Compare::SLe => ty.signed(a) <= ty.signed(b),
        Compare::FEq => float_a == float_b,
        Compare::FNe => float_a != float_b,
        Compare::FLt => float_a < float_b,
        Compare::FLe => float_a <= float_b,
        Compare::FUnordered => float_a.is_nan() || float_b.is_nan(),
    }
}

fn cast(op: Cast, from: Type, to: Type, bits: u64) -> Option<u64> {
    // An integer that a double cannot hold is beyond any half, but a float would be rounded twice.
    let from_integer =
        |integer: i128| float_bits(to, if to == Type::F32 { (integer as f32).into() } else { integer as f64 });
    Some(match op {
        Cast::Truncate | Cast::ZeroExtend | Cast::Bits => bits,
        Cast::SignExtend => from.signed(bits) as u64,
        Cast::Float => float_bits(to, float_value(from, bits)),
        Cast::FloatToUnsigned => (float_value(from, bits) as u64).min(to.mask()),
        Cast::FloatToSigned => {
            let largest = (to.mask() >> 1) as i64;
            (float_value(from, bits) as i64).clamp(!largest, largest) as u64
        }
        Cast::UnsignedToFloat => from_integer(bits.into()),
        Cast::SignedToFloat => from_integer(from.signed(bits).into()),
        Cast::UnpackHalf => float_bits(to, half::to_double(bits)),
        Cast::PointerToInt | Cast::IntToPointer | Cast::Space => (bits == 0).then_some(0)?,
    })
}
