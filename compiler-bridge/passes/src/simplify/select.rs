//! Rules for selections.

use clvk_ir::{Alu, Cast, Compare, Op, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let is_undefined = |value: Value| self.function[value].op == Op::Undef;
        match self.as_constant(condition) {
            Some(0) => return Some(b),
            Some(_) => return Some(a),
            None if a == b || is_undefined(b) || is_undefined(condition) => return Some(a),
            None if is_undefined(a) => return Some(b),
            None if self.ty(a).is_vector() => return None,
            None => {}
        }
        if let Some(opposite) = self.operand(condition, Alu::Not) {
            return Some(self.select(opposite, b, a));
        }
        let arm = |value, side: usize| match self.operands::<3>(value, Op::Select) {
            Some(inner) if inner[0] == condition => inner[side],
            _ => value,
        };
        let (taken_a, taken_b) = (arm(a, 1), arm(b, 2));
        if (taken_a, taken_b) != (a, b) {
            return Some(self.select(condition, taken_a, taken_b));
        }
        match self.ty(a) {
            Type::BOOL => self.select_as_logic(condition, a, b),
            ty if ty.is_int() => self.select_integer(condition, a, b),
            _ => None,
        }
    }

    fn select_as_logic(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let when = |value, holds: bool| if value == condition { Some(holds.into()) } else { self.as_constant(value) };
        let (op, negate, other) = match (when(a, true), when(b, false)) {
            (Some(1), _) => (Alu::Or, false, b),
            (_, Some(0)) => (Alu::And, false, a),
            (Some(_), _) => (Alu::And, true, b),
            (_, Some(_)) => (Alu::Or, true, a),
            (None, None) => return None,
        };
        let condition = if negate { self.not(condition) } else { condition };
        Some(self.alu(op, &[condition, other]))
    }

    fn select_integer(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        // The back end may have written an extension as a selection.
        if self.keep_legal {
            return None;
        }
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(1), Some(0)) => return Some(self.make(Cast::ZeroExtend, ty, &[condition])),
            (Some(bits), Some(0)) if bits == ty.mask() => return Some(self.make(Cast::SignExtend, ty, &[condition])),
            _ => {}
        }
        let test = &self.function[condition];
        let (Op::Compare(op), &[x, y]) = (test.op, &test.args[..]) else { return None };
        let picks_left = (a, b) == (x, y);
        if !picks_left && (a, b) != (y, x) {
            return None;
        }
        let extreme = match op {
            Compare::Eq => return Some(b),
            Compare::Ne => return Some(a),
            Compare::ULt | Compare::ULe if picks_left => Alu::UMin,
            Compare::ULt | Compare::ULe => Alu::UMax,
            _ if picks_left => Alu::SMin,
            _ => Alu::SMax,
        };
        Some(self.alu(extreme, &[a, b]))
    }
}
