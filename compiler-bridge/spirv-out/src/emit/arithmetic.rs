//! Arithmetic, comparisons and conversions.

use clvk_ir::{Alu, Cast, Compare, FloatFlags, Inst, Scalar, Type, Value};
use rspirv::spirv::{Capability, Decoration, GlslStd450Op as Standard, Op, PackedVectorFormat, Word};

use super::writer::NEVER_CORE;
use super::{Emitter, ids};

impl Emitter<'_> {
    pub(super) fn alu(&mut self, op: Alu, inst: &Inst) -> Word {
        let (ty, operands) = (inst.ty, self.operands(&inst.args));
        let has_fma = || self.job.target.float_support(ty.bits()).is_some_and(|support| support.has_fma_instruction);
        let result = if op == Alu::Fma && has_fma() {
            self.out.require_from(Capability::FMAKHR, "SPV_KHR_fma", NEVER_CORE);
            self.out.value(Op::FmaKHR, ty, &operands)
        } else if let Some(opcode) = opcode(op, ty) {
            self.out.value(opcode, ty, &operands)
        } else if let Some(function) = standard_function(op) {
            self.out.standard(function, ty, &operands)
        } else {
            return self.composed(op, inst, &operands);
        };
        // Without this a driver may reassociate and fuse at will.
        let rounds = matches!(op, Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::MulAdd);
        if op == Alu::Fma || rounds && !inst.flags.contains(FloatFlags::REASSOCIATE) {
            self.out.decorate(result, Decoration::NoContraction, None);
        }
        result
    }

    /// The integer operations that take more than one instruction.
    fn composed(&mut self, op: Alu, inst: &Inst, operands: &[Word]) -> Word {
        let ty = inst.ty;
        match op {
            Alu::Shl | Alu::UShr | Alu::SShr => {
                let count = self.shift_count(inst.args[1]);
                let opcode = match op {
                    Alu::Shl => Op::ShiftLeftLogical,
                    Alu::UShr => Op::ShiftRightLogical,
                    _ => Op::ShiftRightArithmetic,
                };
                self.out.value(opcode, ty, &[operands[0], count])
            }
            Alu::RotateLeft => {
                let (count, mask) = (self.shift_count(inst.args[1]), u64::from(ty.bits() - 1));
                let back = match self.function.as_constant(inst.args[1]) {
                    Some(count) => self.out.constant(ty, count.wrapping_neg() & mask),
                    None => {
                        let (negated, mask) = (self.out.value(Op::SNegate, ty, &[count]), self.out.constant(ty, mask));
                        self.out.value(Op::BitwiseAnd, ty, &[negated, mask])
                    }
                };
                let left = self.out.value(Op::ShiftLeftLogical, ty, &[operands[0], count]);
                let right = self.out.value(Op::ShiftRightLogical, ty, &[operands[0], back]);
                self.out.value(Op::BitwiseOr, ty, &[left, right])
            }
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Alu::SRem => {
                let quotient = self.out.value(Op::SDiv, ty, operands);
                let multiple = self.out.value(Op::IMul, ty, &[quotient, operands[1]]);
                self.out.value(Op::ISub, ty, &[operands[0], multiple])
            }
            // Both searches give -1 for zero.
            Alu::LeadingZeros => {
                let (highest, last) = (self.out.standard(Standard::FindUMsb, ty, operands), self.out.word(31));
                self.out.value(Op::ISub, ty, &[last, highest])
            }
            Alu::TrailingZeros => {
                let (lowest, width) = (self.out.standard(Standard::FindILsb, ty, operands), self.out.word(32));
                self.out.standard(Standard::UMin, ty, &[lowest, width])
            }
            Alu::UMulHigh => self.second_result(Op::UMulExtended, ty, operands),
            Alu::SMulHigh => self.second_result(Op::SMulExtended, ty, operands),
            Alu::Carry => self.second_result(Op::IAddCarry, ty, operands),
            Alu::UDot => self.dot_product(Op::UDot, operands),
            Alu::SDot => self.dot_product(Op::SDot, operands),
            Alu::SUDot => self.dot_product(Op::SUDot, operands),
            _ => unreachable!("{} is a single instruction", op.name()),
        }
    }

    /// SPIR-V leaves a shift by the width or more undefined.
    fn shift_count(&mut self, count: Value) -> Word {
        let (inst, function) = (&self.function[count], self.function);
        let mask = u64::from(inst.ty.bits() - 1);
        let bound = inst.args.get(1).and_then(|&bound| function.as_constant(bound));
        match inst.op {
            clvk_ir::Op::Const(bits) => self.out.constant(inst.ty, bits & mask),
            clvk_ir::Op::Alu(Alu::And) if bound.is_some_and(|bound| bound <= mask) => self.id(count),
            _ => {
                let operands = [self.id(count), self.out.constant(inst.ty, mask)];
                self.out.value(Op::BitwiseAnd, inst.ty, &operands)
            }
        }
    }

    fn second_result(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let member = self.out.ty(ty);
        let pair = self.out.intern(Op::TypeStruct, None, ids(&[member, member]));
        let results = self.out.typed(op, pair, ids(operands));
        self.out.extract(ty, results, 1)
    }

    fn dot_product(&mut self, op: Op, operands: &[Word]) -> Word {
        self.out.require_from(Capability::DotProduct, "SPV_KHR_integer_dot_product", 6);
        self.out.require(Capability::DotProductInput4x8BitPacked);
        let ty = self.out.ty(Type::I32);
        self.out.typed(op, ty, [ids(operands), vec![PackedVectorFormat::PackedVectorFormat4x8Bit.into()]].concat())
    }

    pub(super) fn compare(&mut self, op: Compare, inst: &Inst) -> Word {
        let operands = self.operands(&inst.args);
        let on_booleans = self.function.ty(inst.args[0]).scalar == Scalar::Bool;
        let opcode = match op {
            Compare::Eq if on_booleans => Op::LogicalEqual,
            Compare::Ne if on_booleans => Op::LogicalNotEqual,
            Compare::Eq => Op::IEqual,
            Compare::Ne => Op::INotEqual,
            Compare::ULt => Op::ULessThan,
            Compare::ULe => Op::ULessThanEqual,
            Compare::SLt => Op::SLessThan,
            Compare::SLe => Op::SLessThanEqual,
            Compare::FEq => Op::FOrdEqual,
            Compare::FNe => Op::FUnordNotEqual,
            Compare::FLt => Op::FOrdLessThan,
            Compare::FLe => Op::FOrdLessThanEqual,
            Compare::FUnordered => unreachable!("an earlier step tests for NaNs"),
        };
        self.out.value(opcode, inst.ty, &operands)
    }

    pub(super) fn select(&mut self, inst: &Inst) -> Word {
        let mut operands = self.operands(&inst.args);
        if self.function.ty(inst.args[0]).lanes < inst.ty.lanes {
            let lanes = vec![operands[0]; inst.ty.lanes.into()];
            operands[0] = self.out.value(Op::CompositeConstruct, Type::BOOL.with_lanes(inst.ty.lanes), &lanes);
        }
        self.out.value(Op::Select, inst.ty, &operands)
    }

    pub(super) fn cast(&mut self, cast: Cast, inst: &Inst) -> Word {
        let (ty, operand) = (inst.ty, self.id(inst.args[0]));
        let opcode = match cast {
            _ if self.function.ty(inst.args[0]) == ty => return operand,
            _ if self.function.ty(inst.args[0]) == Type::BOOL => {
                let [one, zero] =
                    [if cast == Cast::SignExtend { u64::MAX } else { 1 }, 0].map(|bits| self.out.constant(ty, bits));
                return self.out.value(Op::Select, ty, &[operand, one, zero]);
            }
            Cast::UnpackHalf => {
                let pair = self.out.standard(Standard::UnpackHalf2x16, Type::F32.with_lanes(2), &[operand]);
                return self.out.extract(ty, pair, 0);
            }
            Cast::Truncate | Cast::ZeroExtend => Op::UConvert,
            Cast::SignExtend => Op::SConvert,
            Cast::Float => Op::FConvert,
            Cast::FloatToUnsigned => Op::ConvertFToU,
            Cast::FloatToSigned => Op::ConvertFToS,
            Cast::UnsignedToFloat => Op::ConvertUToF,
            Cast::SignedToFloat => Op::ConvertSToF,
            Cast::Bits => Op::Bitcast,
            Cast::PointerToInt | Cast::IntToPointer | Cast::Space => unreachable!("pointers are integers by now"),
        };
        self.out.value(opcode, ty, &[operand])
    }
}

fn opcode(op: Alu, ty: Type) -> Option<Op> {
    let is_logical = ty.scalar == Scalar::Bool;
    Some(match op {
        Alu::And if is_logical => Op::LogicalAnd,
        Alu::Or if is_logical => Op::LogicalOr,
        Alu::Xor if is_logical => Op::LogicalNotEqual,
        Alu::Not if is_logical => Op::LogicalNot,
        Alu::And => Op::BitwiseAnd,
        Alu::Or => Op::BitwiseOr,
        Alu::Xor => Op::BitwiseXor,
        Alu::Not => Op::Not,
        Alu::Add => Op::IAdd,
        Alu::Sub => Op::ISub,
        Alu::Mul => Op::IMul,
        Alu::UDiv => Op::UDiv,
        Alu::SDiv => Op::SDiv,
        Alu::URem => Op::UMod,
        Alu::PopCount => Op::BitCount,
        Alu::BitReverse => Op::BitReverse,
        Alu::FAdd => Op::FAdd,
        Alu::FSub => Op::FSub,
        Alu::FMul => Op::FMul,
        Alu::FDiv => Op::FDiv,
        Alu::FNeg => Op::FNegate,
        _ => return None,
    })
}

fn standard_function(op: Alu) -> Option<Standard> {
    Some(match op {
        Alu::UMin => Standard::UMin,
        Alu::UMax => Standard::UMax,
        Alu::SMin => Standard::SMin,
        Alu::SMax => Standard::SMax,
        Alu::SAbs => Standard::SAbs,
        Alu::FAbs => Standard::FAbs,
        Alu::FMin => Standard::NMin,
        Alu::FMax => Standard::NMax,
        Alu::MulAdd | Alu::Fma => Standard::Fma,
        Alu::Floor => Standard::Floor,
        Alu::Ceil => Standard::Ceil,
        Alu::Trunc => Standard::Trunc,
        Alu::RoundEven => Standard::RoundEven,
        Alu::Sqrt => Standard::Sqrt,
        Alu::InverseSqrt => Standard::InverseSqrt,
        Alu::Exp2 => Standard::Exp2,
        Alu::Log2 => Standard::Log2,
        Alu::Sin => Standard::Sin,
        Alu::Cos => Standard::Cos,
        _ => return None,
    })
}
