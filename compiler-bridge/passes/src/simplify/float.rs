//! Rules for floating-point arithmetic. Each gives IEEE's result unless the instruction's flags allow another.

use clvk_ir::{Alu, FloatFlags, Op, Type, Value};

use super::Simplifier;
use crate::evaluate::{float_bits, float_value, sign_bit};

impl Simplifier<'_> {
    pub(super) fn fold_float(&mut self, op: Alu, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Alu::FNeg, &[a]) => self.operand(a, Alu::FNeg),
            (Alu::FAbs, &[a]) => self.operand(a, Alu::FNeg).or(self.operand(a, Alu::FAbs)).map(|x| self.alu(op, &[x])),
            (Alu::Floor | Alu::Ceil | Alu::Trunc | Alu::RoundEven, &[a]) => {
                matches!(self.function[a].op, Op::Alu(Alu::Floor | Alu::Ceil | Alu::Trunc | Alu::RoundEven))
                    .then_some(a)
            }
            (Alu::FMin | Alu::FMax, &[a, b]) => (a == b).then_some(a),
            (Alu::FAdd, &[a, b]) => self.fold_sum(a, b),
            (Alu::FSub, &[a, b]) => self.fold_difference(a, b),
            (Alu::FMul, &[a, b]) => self.fold_product(a, b),
            (Alu::FDiv, &[a, b]) => self.fold_quotient(a, b),
            (Alu::MulAdd | Alu::Fma, &[a, b, c]) => self.fold_product_and_sum(a, b, c),
            _ => None,
        }
    }

    fn number(&self, value: Value) -> Option<f64> {
        self.as_constant(value).map(|bits| float_value(self.ty(value), bits))
    }

    /// Adding -0 changes nothing; adding +0 turns -0 into +0.
    fn adds_nothing(&self, value: Value) -> bool {
        let bits = self.as_constant(value);
        bits == Some(sign_bit(self.ty(value))) || bits == Some(0) && self.flags.contains(FloatFlags::NO_SIGNED_ZERO)
    }

    fn annihilates(&self, factor: Value) -> bool {
        self.number(factor) == Some(0.0) && self.flags.contains(FloatFlags::FINITE | FloatFlags::NO_SIGNED_ZERO)
    }

    fn fold_sum(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.adds_nothing(b) {
            return Some(a);
        }
        match (self.operand(a, Alu::FNeg), self.operand(b, Alu::FNeg)) {
            (_, Some(y)) => Some(self.alu(Alu::FSub, &[a, y])),
            (Some(x), _) => Some(self.alu(Alu::FSub, &[b, x])),
            _ => self.reassociate(Alu::FAdd, a, b),
        }
    }

    fn fold_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.as_constant(b).is_some() || self.operand(b, Alu::FNeg).is_some() {
            let negated = self.alu(Alu::FNeg, &[b]);
            return Some(self.alu(Alu::FAdd, &[a, negated]));
        }
        self.adds_nothing(a).then(|| self.alu(Alu::FNeg, &[b]))
    }

    fn fold_product(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.number(b) {
            Some(1.0) => return Some(a),
            Some(-1.0) => return Some(self.alu(Alu::FNeg, &[a])),
            _ if self.annihilates(b) => return Some(b),
            _ => {}
        }
        if let Some(x) = self.operand(a, Alu::FNeg)
            && (self.as_constant(b).is_some() || self.operand(b, Alu::FNeg).is_some())
        {
            let negated = self.alu(Alu::FNeg, &[b]);
            return Some(self.alu(Alu::FMul, &[x, negated]));
        }
        self.reassociate(Alu::FMul, a, b)
    }

    fn reassociate(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let [x, first] = self.operands(a, op)?;
        let allowed = (self.flags & self.function[a].flags).contains(FloatFlags::REASSOCIATE);
        if !allowed || self.as_constant(first).is_none() || self.as_constant(b).is_none() {
            return None;
        }
        let merged = self.alu(op, &[first, b]);
        is_normal(self.ty(a), self.number(merged)?).then(|| self.alu(op, &[x, merged]))
    }

    /// A rounded reciprocal would make 41 / 41 less than 1, so only an exact one is used.
    fn fold_quotient(&mut self, a: Value, b: Value) -> Option<Value> {
        let (ty, divisor) = (self.ty(a), self.number(b)?);
        let reciprocal = float_bits(ty, divisor.recip());
        let is_exact = libm::frexp(divisor).0.abs() == 0.5;
        if !is_exact || !is_normal(ty, divisor) || !is_normal(ty, float_value(ty, reciprocal)) {
            return None;
        }
        Some(self.alu_with(Alu::FMul, a, reciprocal))
    }

    fn fold_product_and_sum(&mut self, a: Value, b: Value, c: Value) -> Option<Value> {
        match self.number(b) {
            Some(1.0) => Some(self.alu(Alu::FAdd, &[a, c])),
            Some(-1.0) => Some(self.alu(Alu::FSub, &[c, a])),
            _ if self.annihilates(b) => Some(c),
            _ => self.adds_nothing(c).then(|| self.alu(Alu::FMul, &[a, b])),
        }
    }
}

/// Devices may flush what is not normal.
fn is_normal(ty: Type, number: f64) -> bool {
    let smallest = match ty {
        Type::F16 => libm::ldexp(1.0, -14),
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    number.is_finite() && number.abs() >= smallest
}
