//! Rules for comparisons.

use std::ops::RangeInclusive;

use clvk_ir::{Alu, Cast, Compare, FloatFlags, Op, Type, Value};

use super::Simplifier;
use crate::evaluate::{evaluate, float_bits, float_value, sign_bit};

impl Simplifier<'_> {
    pub(super) fn fold_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if ty.is_float() {
            return self.fold_float_compare(op, a, b);
        }
        if ty.space().is_some() {
            return self.fold_pointer_compare(op, a, b);
        }
        if let Some(holds) = self.decided_by_bits(op, a, b) {
            return Some(self.truth(holds));
        }
        if ty == Type::BOOL {
            let differ = self.alu(Alu::Xor, &[a, b]);
            return Some(if op == Compare::Eq { self.not(differ) } else { differ });
        }
        self.compare_two_valued(op, a, b)
            .or_else(|| self.compare_unextended(op, a, b))
            .or_else(|| self.fold_equality(op, a, b))
            .or_else(|| self.fold_sign_test(op, a, b))
    }

    /// The integer comparison that holds when this one does not.
    pub(super) fn opposite_comparison(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let (Op::Compare(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let opposite = match op {
            Compare::Eq => Compare::Ne,
            Compare::Ne => Compare::Eq,
            Compare::ULt => Compare::ULe,
            Compare::ULe => Compare::ULt,
            Compare::SLt => Compare::SLe,
            Compare::SLe => Compare::SLt,
            _ => return None,
        };
        Some(self.compare(opposite, b, a))
    }

    /// Bounds on an integer, read as signed or unsigned.
    pub(super) fn range(&self, value: Value, signed: bool) -> RangeInclusive<i128> {
        let (bits, ty) = (self.bits(value), self.ty(value));
        if !signed {
            return bits.ones.into()..=bits.possible.into();
        }
        if let Some(narrow) = self.operand(value, Cast::SignExtend) {
            return self.range(narrow, true);
        }
        let unknown_sign = (bits.possible ^ bits.ones) & sign_bit(ty);
        ty.signed(bits.ones | unknown_sign).into()..=ty.signed(bits.possible & !unknown_sign).into()
    }

    fn decided_by_bits(&self, op: Compare, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(matches!(op, Compare::Eq | Compare::ULe | Compare::SLe));
        }
        let signed = matches!(op, Compare::SLt | Compare::SLe);
        let ((a_low, a_high), (b_low, b_high)) =
            (self.range(a, signed).into_inner(), self.range(b, signed).into_inner());
        let (a_bits, b_bits) = (self.bits(a), self.bits(b));
        let (always, never) = match op {
            Compare::ULt | Compare::SLt => (a_high < b_low, a_low >= b_high),
            Compare::ULe | Compare::SLe => (a_high <= b_low, a_low > b_high),
            _ => {
                let differ = a_bits.ones & !b_bits.possible != 0 || b_bits.ones & !a_bits.possible != 0;
                (differ && op == Compare::Ne, differ && op == Compare::Eq)
            }
        };
        (always || never).then_some(always)
    }

    /// The condition and both values of an integer that is one of two constants.
    fn two_values(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let inst = &self.function[value];
        let values = match inst.op {
            Op::Cast(Cast::ZeroExtend) => [1, 0],
            Op::Cast(Cast::SignExtend) => [inst.ty.mask(), 0],
            Op::Select => [self.as_constant(inst.args[1])?, self.as_constant(inst.args[2])?],
            _ => return None,
        };
        (self.ty(inst.args[0]) == Type::BOOL).then_some((inst.args[0], values))
    }

    fn compare_two_valued(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let (condition, pairs) = match (self.as_constant(a), self.as_constant(b)) {
            (_, Some(b)) => self.two_values(a).map(|(condition, values)| (condition, values.map(|a| [a, b])))?,
            (Some(a), _) => self.two_values(b).map(|(condition, values)| (condition, values.map(|b| [a, b])))?,
            _ => return None,
        };
        let ty = self.ty(a);
        let [if_true, if_false] =
            pairs.map(|pair| self.truth(evaluate(Op::Compare(op), Type::BOOL, ty, &pair) == Some(1)));
        Some(self.select(condition, if_true, if_false))
    }

    /// 64-bit values that were extended the same way are compared as words. Narrower types gain nothing.
    fn compare_unextended(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let is_signed_word = |value| {
            let range = self.range(value, true);
            i32::try_from(*range.start()).is_ok() && i32::try_from(*range.end()).is_ok()
        };
        let op = match op {
            _ if self.ty(a) != Type::I64 => return None,
            _ if is_signed_word(a) && is_signed_word(b) => op,
            _ if self.bits(a).either(self.bits(b)).possible > u32::MAX.into() => return None,
            Compare::SLt => Compare::ULt,
            Compare::SLe => Compare::ULe,
            _ => op,
        };
        let [a, b] = [a, b].map(|value| self.make(Cast::Truncate, Type::I32, &[value]));
        Some(self.compare(op, a, b))
    }

    fn fold_equality(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let bits = self.as_constant(b).filter(|_| matches!(op, Compare::Eq | Compare::Ne))?;
        let [x, y] = self.operands(a, Alu::Xor).or(self.operands(a, Alu::Sub)).filter(|_| bits == 0)?;
        Some(self.compare(op, x, y))
    }

    /// `select` and `any` test the top bit of a mask, which is often made from a boolean.
    fn fold_sign_test(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let mask = self.negated(a).filter(|&x| self.bits(x).possible == 1)?;
        (op == Compare::SLt && self.as_constant(b) == Some(0)).then(|| self.compare(Compare::Ne, mask, b))
    }

    fn fold_float_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let number = |value| self.as_constant(value).map(|bits| float_value(ty, bits));
        if [a, b].into_iter().filter_map(number).any(f64::is_nan) {
            return Some(self.truth(matches!(op, Compare::FNe | Compare::FUnordered)));
        }
        if op == Compare::FUnordered && self.flags.contains(FloatFlags::FINITE) {
            return Some(self.truth(false));
        }
        // An unsuffixed literal makes C compare floats as doubles.
        let is_float = |value| match number(value) {
            Some(number) => {
                number == 0.0
                    || (number as f32).is_normal() && float_value(Type::F32, float_bits(Type::F32, number)) == number
            }
            None => self.operand(value, Cast::Float).is_some_and(|narrow| self.ty(narrow) == Type::F32),
        };
        if ty != Type::F64 || !is_float(a) || !is_float(b) {
            return None;
        }
        let [a, b] = [a, b].map(|value| self.make(Cast::Float, Type::F32, &[value]));
        Some(self.compare(op, a, b))
    }
}
