//! Arithmetic, bit operations, comparisons and tests.

use clvk_ir::{Alu, Cast, Compare, MemoryAccess, Type, Value};
use rspirv::spirv::Op;

use super::{Body, Operation};
use crate::Result;
use crate::library::Sign;

fn alu(op: Op) -> Option<Alu> {
    Some(match op {
        Op::IAdd => Alu::Add,
        Op::ISub => Alu::Sub,
        Op::IMul => Alu::Mul,
        Op::UDiv => Alu::UDiv,
        Op::SDiv => Alu::SDiv,
        Op::UMod => Alu::URem,
        Op::SRem => Alu::SRem,
        Op::BitwiseAnd | Op::LogicalAnd => Alu::And,
        Op::BitwiseOr | Op::LogicalOr => Alu::Or,
        Op::BitwiseXor => Alu::Xor,
        Op::Not | Op::LogicalNot => Alu::Not,
        Op::FAdd => Alu::FAdd,
        Op::FSub => Alu::FSub,
        Op::FMul => Alu::FMul,
        Op::FDiv => Alu::FDiv,
        Op::FNegate => Alu::FNeg,
        _ => return None,
    })
}

/// The comparison, whether its operands are swapped, and whether its result is inverted.
fn comparison(op: Op) -> Option<(Compare, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Compare::Eq, false, false),
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => (Compare::Ne, false, false),
        Op::ULessThan | Op::UGreaterThan => (Compare::ULt, op == Op::UGreaterThan, false),
        Op::ULessThanEqual | Op::UGreaterThanEqual => (Compare::ULe, op == Op::UGreaterThanEqual, false),
        Op::SLessThan | Op::SGreaterThan => (Compare::SLt, op == Op::SGreaterThan, false),
        Op::SLessThanEqual | Op::SGreaterThanEqual => (Compare::SLe, op == Op::SGreaterThanEqual, false),
        Op::FOrdEqual => (Compare::FEq, false, false),
        Op::FUnordNotEqual => (Compare::FNe, false, false),
        Op::FOrdLessThan | Op::FOrdGreaterThan => (Compare::FLt, op == Op::FOrdGreaterThan, false),
        Op::FOrdLessThanEqual | Op::FOrdGreaterThanEqual => (Compare::FLe, op == Op::FOrdGreaterThanEqual, false),
        Op::FUnordLessThan | Op::FUnordGreaterThan => (Compare::FLe, op == Op::FUnordLessThan, true),
        Op::FUnordLessThanEqual | Op::FUnordGreaterThanEqual => (Compare::FLt, op == Op::FUnordLessThanEqual, true),
        Op::Unordered | Op::Ordered => (Compare::FUnordered, false, op == Op::Ordered),
        _ => return None,
    })
}

/// The built-in that makes a test, and whether its result is inverted.
fn test(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::IsNan => ("isnan", false),
        Op::IsInf => ("isinf", false),
        Op::IsFinite => ("isfinite", false),
        Op::IsNormal => ("isnormal", false),
        Op::SignBitSet => ("signbit", false),
        Op::LessOrGreater | Op::FOrdNotEqual | Op::FUnordEqual => ("islessgreater", op == Op::FUnordEqual),
        _ => return None,
    })
}

impl Body<'_, '_> {
    fn pair(&mut self, operation: &Operation) -> Result<[Value; 2]> {
        Ok([self.value_at(operation, 0)?, self.value_at(operation, 1)?])
    }

    pub(super) fn lanes(&mut self, vector: Value) -> Vec<Value> {
        (0..self.builder.ty(vector).lanes).map(|lane| self.builder.extract(vector, lane)).collect()
    }

    fn reduce(&mut self, op: Alu, vector: Value) -> Value {
        let lanes = self.lanes(vector);
        lanes[1..].iter().fold(lanes[0], |total, &lane| self.builder.alu(op, &[total, lane]))
    }

    pub(super) fn arithmetic(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let (op, ty) = (operation.instruction.op, operation.ir);
        if let Some(alu) = alu(op) {
            let operands = self.values(operation.instruction.operands)?;
            return Ok(Some(self.builder.emit(alu, ty, &operands)));
        }
        if let Some((compare, swapped, inverted)) = comparison(op) {
            let pair = self.pair(operation)?;
            let holds = self.builder.compare(compare, pair[usize::from(swapped)], pair[usize::from(!swapped)]);
            return Ok(Some(if inverted { self.builder.alu(Alu::Not, &[holds]) } else { holds }));
        }
        if let Some((name, inverted)) = test(op) {
            let tested = self.operand_at(operation, 0)?.ty.ir()?;
            let mask = Type::int(tested.bits().max(8)).with_lanes(tested.lanes);
            let operands = self.values(operation.instruction.operands)?;
            let mask = self.built_in(mask, name, Sign::Signed, &operands)?;
            return Ok(Some(self.builder.compare_with(if inverted { Compare::Eq } else { Compare::Ne }, mask, 0)));
        }
        Ok(Some(match op {
            Op::SNegate => {
                let operands = [self.builder.constant(ty, 0), self.value_at(operation, 0)?];
                self.builder.alu(Alu::Sub, &operands)
            }
            Op::ShiftLeftLogical => self.shift(Alu::Shl, operation)?,
            Op::ShiftRightLogical => self.shift(Alu::UShr, operation)?,
            Op::ShiftRightArithmetic => self.shift(Alu::SShr, operation)?,
            Op::FRem | Op::FMod | Op::SMod => {
                // The last two take the sign of the divisor.
                let code = match op {
                    Op::FRem => "fmod(a0, a1)",
                    Op::FMod => {
                        "copysign(fmod(a0, a1) != 0 && signbit(a0) != signbit(a1) ? fmod(a0, a1) + a1 : fmod(a0, a1), a1)"
                    }
                    _ => "(a0 % a1 != (typeof(a0))0 && (a0 ^ a1) < (typeof(a0))0) ? a0 % a1 + a1 : a0 % a1",
                };
                let [left, right] = self.pair(operation)?.map(|value| self.argument(value, Sign::Signed));
                self.library_code(ty, code, &[left?, right?])?
            }
            Op::VectorTimesScalar => {
                let [vector, scalar] = self.pair(operation)?;
                let factor = self.builder.splat(scalar, ty.lanes);
                self.builder.alu(Alu::FMul, &[vector, factor])
            }
            Op::Dot => {
                let pair = self.pair(operation)?;
                let products = self.builder.alu(Alu::FMul, &pair);
                self.reduce(Alu::FAdd, products)
            }
            Op::Any | Op::All => {
                let vector = self.value_at(operation, 0)?;
                self.reduce(if op == Op::Any { Alu::Or } else { Alu::And }, vector)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.extended(operation)?,
            Op::BitCount => {
                let value = self.value_at(operation, 0)?;
                let count = self.builder.alu(Alu::PopCount, &[value]);
                self.builder.resize(count, ty, false)
            }
            Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.bit_field(operation)?
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(operation)?
            }
            _ => return Ok(None),
        }))
    }

    fn shift(&mut self, op: Alu, operation: &Operation) -> Result<Value> {
        let [value, count] = self.pair(operation)?;
        let count = self.builder.resize(count, operation.ir, false);
        Ok(self.builder.alu(op, &[value, count]))
    }

    /// The result is a structure of the low and the high part.
    fn extended(&mut self, operation: &Operation) -> Result<Value> {
        let pair @ [left, right] = self.pair(operation)?;
        let (op, ty) = (operation.instruction.op, self.builder.ty(left));
        let parts = match op {
            Op::IAddCarry | Op::ISubBorrow => {
                let low = self.builder.alu(if op == Op::IAddCarry { Alu::Add } else { Alu::Sub }, &pair);
                let wrapped = self.builder.compare(Compare::ULt, if op == Op::IAddCarry { low } else { left }, right);
                [low, self.builder.cast(Cast::ZeroExtend, ty, wrapped)]
            }
            _ => [Alu::Mul, if op == Op::UMulExtended { Alu::UMulHigh } else { Alu::SMulHigh }]
                .map(|alu| self.builder.alu(alu, &pair)),
        };
        let slot = self.slot(&operation.ty);
        for (index, part) in (0..).zip(parts) {
            let (offset, member) = operation.ty.part(index)?;
            let pointer = self.builder.byte_offset(slot, offset);
            self.builder.store(pointer, part, MemoryAccess::aligned(member.align.min(operation.ty.align)));
        }
        Ok(slot)
    }

    fn bit_field(&mut self, operation: &Operation) -> Result<Value> {
        let (name, sources) = match operation.instruction.op {
            Op::BitReverse => ("bit_reverse", 1),
            Op::BitFieldInsert => ("bitfield_insert", 2),
            Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
            _ => ("bitfield_extract_unsigned", 1),
        };
        let mut values = (0..sources).map(|index| self.value_at(operation, index)).collect::<Result<Vec<_>>>()?;
        for &offset_or_count in operation.instruction.from(sources) {
            values.push(self.integer(offset_or_count, Type::I32, false)?);
        }
        self.built_in(operation.ir, name, Sign::Unsigned, &values)
    }

    /// Of four bytes, packed or not, to any width.
    fn integer_dot(&mut self, operation: &Operation) -> Result<Value> {
        let op = operation.instruction.op;
        let (name, sign) = match op {
            Op::UDot | Op::UDotAccSat => ("dot_4x8packed_uu_uint", Sign::Unsigned),
            Op::SDot | Op::SDotAccSat => ("dot_4x8packed_ss_int", Sign::Signed),
            _ => ("dot_4x8packed_su_int", Sign::Signed),
        };
        let words = self.pair(operation)?.map(|bytes| self.builder.cast(Cast::Bits, Type::I32, bytes));
        let product = self.built_in(Type::I32, name, Sign::Unsigned, &words)?;
        let product = self.builder.resize(product, operation.ir, sign == Sign::Signed);
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(product);
        }
        let total = self.value_at(operation, 2)?;
        self.built_in(operation.ir, "add_sat", sign, &[product, total])
    }
}
