//! `__int128`. Its operators become calls of the library's functions on a `ulong2`, or constants.

use super::{Binary, Checker, Unary};
use crate::source::Span;
use crate::tree::{Arithmetic, Comparison, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

const PAIR: Type = Type::number(Scalar::ULong, 2);
const UNSIGNED: Kind = Kind::Int128 { is_signed: false };

impl Checker<'_> {
    fn pair(&mut self, wide: ExprId) -> ExprId {
        self.make(ExprKind::Reinterpret(wide), PAIR, self.span(wide))
    }

    fn of_pair(&mut self, pair: ExprId, ty: Type) -> ExprId {
        self.make(ExprKind::Reinterpret(pair), ty.unqualified(), self.span(pair))
    }

    fn wide_constant(&mut self, bits: u128, ty: Type, span: Span) -> ExprId {
        let halves = [bits, bits >> 64].map(|half| self.constant(Scalar::ULong, half as u64, span));
        let pair = self.vector_literal(PAIR, &halves, false, span);
        self.of_pair(pair, ty)
    }

    pub(super) fn wide_bits(&self, wide: ExprId) -> Option<u128> {
        self.program.bits(wide).map(|halves| u128::from(halves[1]) << 64 | u128::from(halves[0]))
    }

    /// Calls `__wide_name`, or the form for the type's sign if there is one for each.
    fn wide_function(&mut self, name: &str, sign_of: Option<Type>, arguments: &[ExprId], span: Span) -> ExprId {
        let sign = sign_of.map_or("", |ty| if ty.kind == Type::INT128.kind { "signed_" } else { "unsigned_" });
        self.call_library(&format!("__wide_{sign}{name}"), arguments, span)
    }

    /// Where either type is `__int128` and the other is too, or is a number or a pointer.
    pub(super) fn convert_wide(&mut self, value: ExprId, to: Type) -> ExprId {
        let (from, span) = (self.ty(value), self.span(value));
        if !from.is_int128() {
            if let Some(number) = self.program.integer(value) {
                return self.wide_constant(number as u128, to, span);
            }
            let wide_enough = from.as_scalar().map_or(Scalar::ULong, |scalar| match scalar.is_float() {
                true => scalar.max(Scalar::Float),
                false => Scalar::integer(8, scalar.is_signed()),
            });
            let value = self.convert(value, wide_enough);
            let pair = self.wide_function("from", None, &[value], span);
            return self.of_pair(pair, to);
        }
        let pair = self.pair(value);
        let scalar = match to.as_number() {
            _ if to.is_int128() => return self.of_pair(pair, to),
            Some((Scalar::Bool, _)) => {
                let zero = self.wide_constant(0, from, span);
                self.wide_comparison(Comparison::NotEqual, value, zero, span)
            }
            Some((Scalar::Double, _)) => self.wide_function("to_double", Some(from), &[pair], span),
            Some((Scalar::Float | Scalar::Half, _)) => self.wide_function("to_float", Some(from), &[pair], span),
            _ => self.swizzle(pair, &[0], span),
        };
        self.convert(scalar, to)
    }

    pub(super) fn wide_unary(&mut self, op: Unary, operand: ExprId, span: Span) -> ExprId {
        let from = match op {
            Unary::Minus => 0,
            Unary::Complement => u128::MAX,
            _ => return operand,
        };
        let from = self.wide_constant(from, self.ty(operand), span);
        self.wide_arithmetic(Arithmetic::Subtract, from, operand, span)
    }

    /// The usual arithmetic conversions, where at least one operand is `__int128`.
    pub(super) fn common_wide(&mut self, left: ExprId, right: ExprId) -> Option<(ExprId, ExprId)> {
        let rank = |ty: Type| match ty.kind {
            Kind::Int128 { is_signed } => Some(2 - u8::from(is_signed)),
            _ => ty.as_scalar().map(|scalar| if scalar.is_float() { 3 } else { 0 }),
        };
        let (a, b) = (self.ty(left), self.ty(right));
        let common = if rank(a)? >= rank(b)? { a } else { b };
        Some((self.convert(left, common), self.convert(right, common)))
    }

    /// An arithmetic operator or a comparison, of which at least one operand is `__int128`.
    pub(super) fn wide_binary(&mut self, op: Binary, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let is_shift = matches!(op, Binary::Arithmetic(Arithmetic::ShiftLeft | Arithmetic::ShiftRight));
        let is_float = |operand| self.ty(operand).as_scalar().is_some_and(Scalar::is_float);
        let (left, right) = match (self.ty(left), self.ty(right)) {
            _ if is_shift && (is_float(left) || is_float(right)) => return None,
            (a, _) if a.is_pointer() || is_shift && !a.is_int128() => (left, self.convert(right, Scalar::Long)),
            (_, b) if b.is_pointer() => (self.convert(left, Scalar::Long), right),
            (a, b) if is_shift && (b.is_integer() || b.is_int128()) => (left, self.convert(right, a)),
            _ => self.common_wide(left, right)?,
        };
        Some(match op {
            Binary::Arithmetic(op) if self.ty(left).is_int128() => self.wide_arithmetic(op, left, right, span),
            Binary::Compare(op) if self.ty(left).is_int128() => self.wide_comparison(op, left, right, span),
            _ => self.binary(op, left, right, span),
        })
    }

    /// Whether `value` is outside a `case` label's range, which is given by its bits.
    pub fn is_outside_case(&mut self, value: ExprId, first: u128, last: u128) -> ExprId {
        let (span, value) = (self.span(value), self.convert_wide(value, UNSIGNED.into()));
        let [first, length] =
            [first, last.wrapping_sub(first)].map(|bits| self.wide_constant(bits, UNSIGNED.into(), span));
        let distance = self.wide_arithmetic(Arithmetic::Subtract, value, first, span);
        let is_outside = self.wide_comparison(Comparison::Greater, distance, length, span);
        self.condition(is_outside)
    }

    /// `__builtin_add_overflow` and its like, if an operand or the result is `__int128` and the others are integers.
    pub(super) fn wide_overflow(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let operation = name.strip_suffix("_overflow").filter(|it| matches!(*it, "add" | "sub" | "mul"))?;
        let &[left, right, pointer] = arguments else { return None };
        let result = self.program.types.pointee(self.ty(pointer))?.unqualified();
        let types = [self.ty(left), self.ty(right), result];
        if !types.iter().any(|ty| ty.is_int128()) || !types.iter().all(|ty| ty.is_int128() || ty.is_integer()) {
            return None;
        }
        let operands = [left, right].map(|operand| self.extended(operand, span));
        let exact = self.wide_function(&format!("exact_{operation}"), None, &operands, span);
        let (compute, exact) = self.remember(exact);
        let low = self.swizzle(exact, &[0, 1], span);
        let (low, place) = (self.of_pair(low, Type::INT128), self.dereference(pointer, span));
        let stored = self.assign(place, low, span);
        let stored = self.extended(stored, span);
        let differs = self.wide_function("differs", None, &[stored, exact], span);
        Some(self.after(vec![compute], differs, span))
    }

    /// Any integer in 192 bits.
    fn extended(&mut self, value: ExprId, span: Span) -> ExprId {
        let value = self.rvalue(value);
        let value = if self.ty(value).is_int128() { value } else { self.convert(value, Type::INT128) };
        let pair = self.pair(value);
        self.wide_function("extend", Some(self.ty(value)), &[pair], span)
    }

    fn wide_comparison(&mut self, op: Comparison, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let ty = self.ty(left);
        let order = match self.wide_bits(left).zip(self.wide_bits(right)) {
            Some((a, b)) => {
                let order = if ty.kind == Type::INT128.kind { (a as i128).cmp(&(b as i128)) } else { a.cmp(&b) };
                self.constant(Type::INT, Scalar::Int.wrap(order as i128), span)
            }
            None => {
                let pairs = [left, right].map(|operand| self.pair(operand));
                self.wide_function("compare", Some(ty), &pairs, span)
            }
        };
        let zero = self.constant(Type::INT, 0, span);
        self.binary(Binary::Compare(op), order, zero, span)
    }

    fn wide_arithmetic(&mut self, op: Arithmetic, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let ty = self.ty(left);
        let operands = self.wide_bits(left).zip(self.wide_bits(right));
        if let Some(bits) = operands.and_then(|(a, b)| fold(op, a, b, ty.kind == Type::INT128.kind)) {
            return self.wide_constant(bits, ty, span);
        }
        let pairs = [left, right].map(|operand| self.pair(operand));
        let pair = match op {
            Arithmetic::And | Arithmetic::Or | Arithmetic::Xor => {
                self.binary(Binary::Arithmetic(op), pairs[0], pairs[1], span)
            }
            Arithmetic::Add => self.wide_function("add", None, &pairs, span),
            Arithmetic::Subtract => self.wide_function("subtract", None, &pairs, span),
            Arithmetic::Multiply => self.wide_function("multiply", None, &pairs, span),
            Arithmetic::ShiftLeft => self.wide_function("shift_left", None, &pairs, span),
            Arithmetic::ShiftRight => self.wide_function("shift_right", Some(ty), &pairs, span),
            Arithmetic::Divide => self.wide_function("divide", Some(ty), &pairs, span),
            Arithmetic::Remainder => self.wide_function("remainder", Some(ty), &pairs, span),
        };
        self.of_pair(pair, ty)
    }
}

fn fold(op: Arithmetic, a: u128, b: u128, is_signed: bool) -> Option<u128> {
    Some(match op {
        Arithmetic::Add => a.wrapping_add(b),
        Arithmetic::Subtract => a.wrapping_sub(b),
        Arithmetic::Multiply => a.wrapping_mul(b),
        Arithmetic::Divide if is_signed => (a as i128).checked_div(b as i128)? as u128,
        Arithmetic::Divide => a.checked_div(b)?,
        Arithmetic::Remainder if is_signed => (a as i128).checked_rem(b as i128)? as u128,
        Arithmetic::Remainder => a.checked_rem(b)?,
        Arithmetic::And => a & b,
        Arithmetic::Or => a | b,
        Arithmetic::Xor => a ^ b,
        Arithmetic::ShiftLeft => a.wrapping_shl(b as u32),
        Arithmetic::ShiftRight if is_signed => (a as i128).wrapping_shr(b as u32) as u128,
        Arithmetic::ShiftRight => a.wrapping_shr(b as u32),
    })
}
