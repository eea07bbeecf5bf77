//! Rules for conversions and for the lanes of vectors.

use clvk_ir::{Alu, Cast, Op, Type, Value};

use super::Simplifier;

/// How deep an expression may be that is redone in a narrower type.
const MAX_NARROWED_DEPTH: u32 = 4;

const WORD_PAIR: Type = Type::I32.with_lanes(2);

impl Simplifier<'_> {
    pub(super) fn fold_cast(&mut self, op: Cast, ty: Type, value: Value) -> Option<Value> {
        if self.ty(value) == ty {
            return Some(value);
        }
        if let Op::Cast(inner) = self.function[value].op
            && let Some(folded) = self.fold_two_casts(op, ty, inner, value)
        {
            return Some(folded);
        }
        match op {
            Cast::Truncate => self.fold_truncate(ty, value),
            Cast::SignExtend if self.is_non_negative(value) => Some(self.make(Cast::ZeroExtend, ty, &[value])),
            Cast::UnsignedToFloat | Cast::SignedToFloat if self.ty(value) == Type::I64 => {
                let word = self.is_extended_word(value).then(|| self.make(Cast::Truncate, Type::I32, &[value]))?;
                Some(self.make(Cast::UnsignedToFloat, ty, &[word]))
            }
            Cast::IntToPointer => self.displaced_pointer(ty, value),
            _ => None,
        }
    }

    /// `middle` is an `inner` cast.
    fn fold_two_casts(&mut self, outer: Cast, ty: Type, inner: Cast, middle: Value) -> Option<Value> {
        let source = self.function[middle].args[0];
        let source_ty = self.ty(source);
        let is_exact_float = inner == Cast::Float && source_ty.bits() < self.ty(middle).bits();
        // A device may have narrow types only to convert them to and from 32 bits.
        let is_direct = self.may_compute_in(source_ty) && self.may_compute_in(ty) || source_ty == ty;
        match (outer, inner) {
            (Cast::Truncate, Cast::Bits) if source_ty.lane() == ty => Some(self.make(Op::Extract(0), ty, &[source])),
            _ if source_ty.is_vector() || !is_direct => None,
            (Cast::Bits, Cast::Bits) | (Cast::SignExtend, Cast::SignExtend) | (Cast::ZeroExtend, Cast::ZeroExtend) => {
                Some(self.make(outer, ty, &[source]))
            }
            (Cast::Truncate, Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend) => {
                Some(self.resize(source, ty, inner))
            }
            (Cast::ZeroExtend, Cast::Truncate) if ty.bits() <= source_ty.bits().min(32) => {
                let resized = self.resize(source, ty, outer);
                Some(self.alu_with(Alu::And, resized, self.ty(middle).mask()))
            }
            (Cast::SignExtend, Cast::Truncate) if self.fits_signed(source, self.ty(middle)) => {
                Some(self.resize(source, ty, outer))
            }
            (Cast::Float, Cast::Float) if is_exact_float && (source_ty == ty || !self.keep_legal) => {
                Some(self.make(outer, ty, &[source]))
            }
            (Cast::SignedToFloat, Cast::SignExtend) if source_ty == Type::I32 => Some(self.make(outer, ty, &[source])),
            (Cast::IntToPointer, Cast::PointerToInt) | (Cast::PointerToInt, Cast::IntToPointer) => {
                (source_ty == ty).then_some(source)
            }
            (Cast::Space, Cast::Space) => {
                (source_ty == ty && ty.space() != Some(clvk_ir::Space::Generic)).then_some(source)
            }
            _ => None,
        }
    }

    fn fits_signed(&self, value: Value, ty: Type) -> bool {
        let (range, largest) = (self.range(value, true), i128::from(ty.mask() >> 1));
        !largest <= *range.start() && *range.end() <= largest
    }

    fn fold_truncate(&mut self, ty: Type, value: Value) -> Option<Value> {
        if let Some((whole, 32)) = self.with_constant(value, Alu::UShr)
            && let Some(pair) =
                self.operand(whole, Cast::Bits).filter(|&pair| self.ty(pair) == WORD_PAIR && ty == Type::I32)
        {
            return Some(self.make(Op::Extract(1), ty, &[pair]));
        }
        if let Some(simpler) = self.simpler_within(value, ty.mask(), MAX_NARROWED_DEPTH) {
            return Some(self.make(Cast::Truncate, ty, &[simpler]));
        }
        // Narrower types live in words on the device, where they would only need more masks.
        if ty != Type::I32 || !self.narrows_freely(value, ty, MAX_NARROWED_DEPTH) {
            return None;
        }
        let (op, mut args) = (self.function[value].op, self.function[value].args.clone());
        let narrowed = match op {
            Op::Alu(_) => &mut args[..],
            Op::Select => &mut args[1..],
            _ => return None,
        };
        for arg in narrowed {
            *arg = self.make(Cast::Truncate, ty, &[*arg]);
        }
        Some(self.make(op, ty, &args))
    }

    /// Whether the low bits of `value` come from values of type `ty` alone.
    fn narrows_freely(&self, value: Value, ty: Type, depth: u32) -> bool {
        let inst = &self.function[value];
        let all = |args: &[Value]| depth > 0 && args.iter().all(|&arg| self.narrows_freely(arg, ty, depth - 1));
        match inst.op {
            Op::Const(_) => true,
            Op::Cast(Cast::ZeroExtend | Cast::SignExtend) => self.ty(inst.args[0]).bits() <= ty.bits(),
            Op::Alu(Alu::Add | Alu::Sub | Alu::Mul | Alu::And | Alu::Or | Alu::Xor | Alu::Not) => all(&inst.args),
            Op::Alu(Alu::Shl) => {
                self.as_constant(inst.args[1]).is_some_and(|count| count < ty.bits().into()) && all(&inst.args)
            }
            Op::Select => all(&inst.args[1..]),
            _ => false,
        }
    }

    pub(super) fn fold_extract(&mut self, vector: Value, lane: u8) -> Option<Value> {
        let inst = &self.function[vector];
        match inst.op {
            Op::Build => Some(inst.args[usize::from(lane)]),
            Op::Undef => Some(self.function.undef(inst.ty.lane())),
            Op::Cast(Cast::Bits) => {
                let ty = inst.ty;
                let original = self.operand(inst.args[0], Cast::Bits).filter(|&original| self.ty(original) == ty)?;
                Some(self.make(Op::Extract(lane), ty.lane(), &[original]))
            }
            _ => None,
        }
    }

    /// The result of one packed operation goes straight into the next. Until memory is lowered, a store needs its lanes.
    pub(super) fn fold_build(&mut self, ty: Type, lanes: &[Value]) -> Option<Value> {
        let vector = self.operand(lanes[0], Op::Extract(0))?;
        let is_whole = (0..).zip(lanes).all(|(lane, &value)| self.operand(value, Op::Extract(lane)) == Some(vector));
        (is_whole
            && self.ty(vector) == ty
            && matches!(self.function[vector].op, Op::Alu(_) | Op::ArrayLoad(_) | Op::Cast(Cast::Bits)))
        .then_some(vector)
    }
}
