//! Rules for integer arithmetic.

use clvk_ir::{Alu, Cast, Compare, Op, Type, Value};

use super::Simplifier;
use crate::evaluate::evaluate;

const WORD: u64 = u32::MAX as u64;

impl Simplifier<'_> {
    /// A unary operation has its operand in both places.
    pub(super) fn fold_integer(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let by_kind = match op {
            Alu::Add => self.fold_add(a, b),
            Alu::Sub => self.fold_sub(a, b),
            Alu::Mul => self.fold_mul(a, b),
            // Whatever the divisor: programs rely on this, which compilers built on LLVM give them.
            _ if op.is_integer_division() && self.as_constant(a) == Some(0) => Some(a),
            Alu::UDiv | Alu::URem => self.fold_unsigned_division(op, a, b),
            Alu::SDiv | Alu::SRem => self.fold_signed_division(op, a, b),
            Alu::And | Alu::Or | Alu::Xor => self.fold_logic(op, a, b),
            Alu::Shl | Alu::UShr | Alu::SShr | Alu::RotateLeft => self.fold_shift(op, a, b),
            Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax => self.fold_extreme(op, a, b),
            Alu::SAbs => self.is_non_negative(a).then_some(a),
            _ => None,
        };
        by_kind.or_else(|| self.merge_constants(op, a, b)).or_else(|| self.compute_in_word(op, a, b))
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.bits(value).is_non_negative(self.ty(value))
    }

    /// `x`, if the value is `0 - x`.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        self.operands(value, Alu::Sub).filter(|&[zero, _]| self.as_constant(zero) == Some(0)).map(|[_, x]| x)
    }

    /// `(x op c1) op c2` is `x op (c1 op c2)`.
    fn merge_constants(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        use Alu::*;
        let associates = matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax);
        let (second, ty) = (self.as_constant(b).filter(|_| associates)?, self.ty(a));
        let (x, first) = self.with_constant(a, op)?;
        Some(self.alu_with(op, x, evaluate(op.into(), ty, ty, &[first, second])?))
    }

    fn fold_add(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.as_constant(b) == Some(0) {
            return Some(a);
        }
        for (x, y) in [(a, b), (b, a)] {
            let Some([minuend, subtrahend]) = self.operands(x, Alu::Sub) else { continue };
            if subtrahend == y {
                return Some(minuend);
            }
            if self.as_constant(minuend).is_some_and(|bits| bits == 0 || self.as_constant(y).is_some()) {
                let sum = self.alu(Alu::Add, &[minuend, y]);
                return Some(self.alu(Alu::Sub, &[sum, subtrahend]));
            }
        }
        self.join_halves(Alu::Add, a, b)
    }

    fn fold_sub(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.as_constant(b) {
            return Some(self.alu_with(Alu::Add, a, bits.wrapping_neg()));
        }
        let displaced = |value| self.with_constant(value, Alu::Add).unwrap_or((value, 0));
        let ((a_base, a_offset), (b_base, b_offset)) = (displaced(a), displaced(b));
        if a_base == b_base {
            return Some(self.constant(self.ty(a), a_offset.wrapping_sub(b_offset)));
        }
        if let Some(x) = self.negated(b) {
            return Some(self.alu(Alu::Add, &[a, x]));
        }
        match (self.operands(a, Alu::Add), self.operands(b, Alu::Sub)) {
            (Some([x, y] | [y, x]), _) if y == b => Some(x),
            (_, Some([x, y])) if x == a => Some(y),
            _ => self.pointer_difference(a, b),
        }
    }

    fn fold_mul(&mut self, a: Value, b: Value) -> Option<Value> {
        let (factor, ty) = (self.as_constant(b)?, self.ty(a));
        if factor.is_power_of_two() {
            return Some(self.alu_with(Alu::Shl, a, factor.ilog2().into()));
        }
        if factor == ty.mask() {
            let zero = self.constant(ty, 0);
            return Some(self.alu(Alu::Sub, &[zero, a]));
        }
        let (x, count) = self.with_constant(a, Alu::Shl)?;
        Some(self.alu_with(Alu::Mul, x, factor.wrapping_shl(count as u32)))
    }

    fn fold_unsigned_division(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        if op == Alu::URem && self.bits(a).possible < self.bits(b).ones {
            return Some(a);
        }
        let count = match (self.as_constant(b), self.operands(b, Alu::Shl)) {
            (Some(0), _) => return Some(b),
            (Some(divisor), _) if divisor.is_power_of_two() => self.constant(self.ty(a), divisor.ilog2().into()),
            (_, Some([one, count])) if self.as_constant(one) == Some(1) => count,
            _ => return self.divide_word(op, a, b),
        };
        if op == Alu::UDiv {
            return Some(self.alu(Alu::UShr, &[a, count]));
        }
        let mask = self.alu_with(Alu::Add, b, u64::MAX);
        Some(self.alu(Alu::And, &[a, mask]))
    }

    /// A word needs no 64-bit division, whatever the divisor: one that is not a word is the greater.
    fn divide_word(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        if self.bits(a).possible > WORD || self.bits(b).possible <= WORD {
            return None;
        }
        let (limit, one) = (self.constant(Type::I64, WORD), self.constant(Type::I32, 1));
        let is_word = self.make(Op::Compare(Compare::ULe), Type::BOOL, &[b, limit]);
        let [dividend, low] = [a, b].map(|operand| self.make(Cast::Truncate, Type::I32, &[operand]));
        let divisor = self.make(Op::Select, Type::I32, &[is_word, low, one]);
        let if_greater = if op == Alu::UDiv { self.constant(Type::I32, 0) } else { dividend };
        let if_word = self.alu(op, &[dividend, divisor]);
        let result = self.make(Op::Select, Type::I32, &[is_word, if_word, if_greater]);
        Some(self.make(Cast::ZeroExtend, Type::I64, &[result]))
    }

    fn fold_signed_division(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let is_quotient = op == Alu::SDiv;
        if self.is_non_negative(a) && self.is_non_negative(b) {
            return Some(self.alu(if is_quotient { Alu::UDiv } else { Alu::URem }, &[a, b]));
        }
        let ty = self.ty(a);
        match ty.signed(self.as_constant(b)?) {
            0 => Some(b),
            -1 | 1 if is_quotient => Some(self.alu(Alu::Mul, &[a, b])),
            divisor @ 1.. if divisor.count_ones() == 1 => {
                // A negative dividend is raised first, so that the shift rounds towards zero.
                let is_exact = self.bits(a).trailing_zeros() >= divisor.ilog2();
                let sign = self.alu_with(Alu::SShr, a, (ty.bits() - 1).into());
                let bias = self.alu_with(Alu::And, sign, if is_exact { 0 } else { divisor as u64 - 1 });
                let raised = self.alu(Alu::Add, &[a, bias]);
                if is_quotient {
                    return Some(self.alu_with(Alu::SShr, raised, divisor.ilog2().into()));
                }
                let multiple = self.alu_with(Alu::And, raised, -divisor as u64);
                Some(self.alu(Alu::Sub, &[a, multiple]))
            }
            _ => None,
        }
    }

    fn fold_extreme(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let signed = matches!(op, Alu::SMin | Alu::SMax);
        let (a_range, b_range) = (self.range(a, signed), self.range(b, signed));
        let (smaller, larger) = match () {
            () if a == b || a_range.end() <= b_range.start() => (a, b),
            () if b_range.end() <= a_range.start() => (b, a),
            () => return None,
        };
        Some(if matches!(op, Alu::UMin | Alu::SMin) { smaller } else { larger })
    }

    /// Whether a 64-bit value is an unsigned word that takes no work to get.
    pub(super) fn is_extended_word(&self, value: Value) -> bool {
        self.bits(value).possible <= WORD
            && matches!(self.function[value].op, Op::Const(_) | Op::Cast(Cast::ZeroExtend) | Op::WorkItem(_))
    }

    /// Devices are 32-bit machines: a 64-bit operation on words that gives a word is done in 32 bits.
    fn compute_in_word(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        if self.ty(a) != Type::I64 {
            return None;
        }
        let (largest_a, largest_b) = (self.bits(a).possible, self.bits(b).possible);
        let both_fit = largest_a <= WORD && largest_b <= WORD;
        let fits = match op {
            Alu::And => self.is_extended_word(a) || self.is_extended_word(b),
            Alu::UDiv | Alu::URem | Alu::UMin | Alu::UMax | Alu::Or | Alu::Xor | Alu::PopCount => both_fit,
            Alu::SMin | Alu::SMax => largest_a.max(largest_b) <= WORD >> 1,
            Alu::Add => both_fit && largest_a + largest_b <= WORD,
            Alu::Sub => both_fit && largest_b <= self.bits(a).ones,
            Alu::Mul => both_fit && largest_a * largest_b <= WORD,
            Alu::UShr => both_fit && largest_b < 32,
            Alu::Shl => both_fit && largest_b < 32 && largest_a << largest_b <= WORD,
            _ => false,
        };
        if !fits {
            return None;
        }
        let words = [a, b].map(|operand| self.make(Cast::Truncate, Type::I32, &[operand]));
        let word = self.alu(op, &words[..op.operands()]);
        Some(self.make(Cast::ZeroExtend, Type::I64, &[word]))
    }
}
