//! Arithmetic, comparisons and conversions.

use clvk_ir::{Alu, Cast, Compare, FloatFlags, Value};

use super::function::FunctionLowering;
use crate::tree::{Arithmetic, Comparison, ExprId, ExprKind, Lanes};
use crate::types::{Kind, Scalar, Type};

const FIRST_FOUR: [u8; 4] = [0, 1, 2, 3];

impl FunctionLowering<'_> {
    fn lane_type(&self, expr: ExprId) -> Scalar {
        self.program[expr].ty.as_number().map_or(self.program.types.size_t(), |(scalar, _)| scalar)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let ty = self.ir.ty(value);
        if ty.is_float() {
            return self.ir.alu(Alu::FNeg, &[value]);
        }
        let zero = self.ir.constant(ty, 0);
        self.ir.alu(Alu::Sub, &[zero, value])
    }

    pub fn arithmetic(&mut self, op: Arithmetic, left: ExprId, right: ExprId, barred: FloatFlags) -> Value {
        let scalar = self.lane_type(left);
        if scalar.is_float()
            && !barred.contains(FloatFlags::CONTRACT)
            && matches!(op, Arithmetic::Add | Arithmetic::Subtract)
            && let Some(fused) = self.multiply_add(left, right, op == Arithmetic::Subtract)
        {
            self.ir.function[fused].flags -= barred;
            return fused;
        }
        let by_sign = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        let op = match (op, scalar.is_float()) {
            (Arithmetic::Add, true) => Alu::FAdd,
            (Arithmetic::Subtract, true) => Alu::FSub,
            (Arithmetic::Multiply, true) => Alu::FMul,
            (Arithmetic::Divide, true) => Alu::FDiv,
            (Arithmetic::Add, _) => Alu::Add,
            (Arithmetic::Subtract, _) => Alu::Sub,
            (Arithmetic::Multiply, _) => Alu::Mul,
            (Arithmetic::Divide, _) => by_sign(Alu::SDiv, Alu::UDiv),
            (Arithmetic::Remainder, _) => by_sign(Alu::SRem, Alu::URem),
            (Arithmetic::And, _) => Alu::And,
            (Arithmetic::Or, _) => Alu::Or,
            (Arithmetic::Xor, _) => Alu::Xor,
            (Arithmetic::ShiftLeft, _) => Alu::Shl,
            (Arithmetic::ShiftRight, _) => by_sign(Alu::SShr, Alu::UShr),
        };
        let (left, right) = self.in_order(left, right, Self::value, Self::value);
        let result = self.ir.alu(op, &[left, right]);
        self.ir.function[result].flags -= barred;
        result
    }

    /// Contracts a sum or difference of which one side is a product.
    fn multiply_add(&mut self, left: ExprId, right: ExprId, subtract: bool) -> Option<Value> {
        let factors = |expr: ExprId| match self.program[expr].kind {
            ExprKind::Arithmetic { op: Arithmetic::Multiply, left, right, .. } => Some([left, right]),
            _ => None,
        };
        let (product, product_is_left) =
            factors(left).map(|pair| (pair, true)).or(factors(right).map(|pair| (pair, false)))?;
        let lower_factors = |lowering: &mut Self, _| product.map(|factor| lowering.value(factor));
        let mut operands = if product_is_left {
            let ([a, b], c) = self.in_order(left, right, lower_factors, Self::value);
            [a, b, c]
        } else {
            let (c, [a, b]) = self.in_order(left, right, Self::value, lower_factors);
            [a, b, c]
        };
        if subtract {
            let negated = if product_is_left { 2 } else { 0 };
            operands[negated] = self.negate(operands[negated]);
        }
        Some(self.ir.alu(Alu::MulAdd, &operands))
    }

    /// Gives booleans.
    pub fn compare(&mut self, op: Comparison, left: ExprId, right: ExprId) -> Value {
        let scalar = self.lane_type(left);
        let [float, signed, unsigned] = match op {
            Comparison::Equal => [Compare::FEq, Compare::Eq, Compare::Eq],
            Comparison::NotEqual => [Compare::FNe, Compare::Ne, Compare::Ne],
            Comparison::Less | Comparison::Greater => [Compare::FLt, Compare::SLt, Compare::ULt],
            Comparison::LessEqual | Comparison::GreaterEqual => [Compare::FLe, Compare::SLe, Compare::ULe],
        };
        let compare = match scalar {
            _ if scalar.is_float() => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        let (left, right) = (self.value(left), self.value(right));
        match op {
            Comparison::Greater | Comparison::GreaterEqual => self.ir.compare(compare, right, left),
            _ => self.ir.compare(compare, left, right),
        }
    }

    pub fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        let (target, size_t) = (self.program.types.ir(to), self.program.types.size_t());
        match (from.kind, to.kind) {
            (_, Kind::Number(Scalar::Bool, _)) => {
                self.ir.compare_with(if self.ir.ty(value).is_float() { Compare::FNe } else { Compare::Ne }, value, 0)
            }
            // In a vector, true has every bit set.
            (Kind::Number(Scalar::Bool, _), Kind::Number(_, 2..)) => {
                let mask = self.ir.cast(Cast::SignExtend, clvk_ir::Type::I32, value);
                self.convert(mask, Type::INT, to)
            }
            (Kind::Number(from, 1), Kind::Number(to, lanes)) => {
                let lane = self.convert_lanes(value, from, to);
                self.ir.splat(lane, lanes)
            }
            (Kind::Number(from, _), Kind::Number(to, _)) => self.convert_lanes(value, from, to),
            (Kind::Pointer(_), Kind::Number(to, _)) => {
                let address = self.ir.cast(Cast::PointerToInt, size_t.ir(), value);
                self.convert_lanes(address, size_t, to)
            }
            (Kind::Number(from, _), Kind::Pointer(_)) => {
                let address = self.convert_lanes(value, from, size_t);
                self.ir.cast(Cast::IntToPointer, target, address)
            }
            (Kind::Pointer(_), Kind::Pointer(_)) => self.ir.cast(Cast::Space, target, value),
            (_, Kind::Event) => self.ir.constant(target, 0),
            _ => value,
        }
    }

    fn convert_lanes(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let ty = to.ir().with_lanes(self.ir.ty(value).lanes);
        let cast = match (from.is_float(), to.is_float()) {
            (false, false) => return self.ir.resize(value, ty, from.is_signed()),
            (false, true) if from == Scalar::Bool => {
                let word = self.convert_lanes(value, from, Scalar::Int);
                return self.convert_lanes(word, Scalar::Int, to);
            }
            (false, true) if from.is_signed() => Cast::SignedToFloat,
            (false, true) => Cast::UnsignedToFloat,
            (true, false) if to.is_signed() => Cast::FloatToSigned,
            (true, false) => Cast::FloatToUnsigned,
            (true, true) => Cast::Float,
        };
        self.ir.cast(cast, ty, value)
    }

    /// A vector of three takes the room of four.
    pub fn reinterpret(&mut self, mut value: Value, to: clvk_ir::Type) -> Value {
        let from = self.ir.ty(value);
        if from.lanes == 3 && to.lanes != 3 {
            value = self.swizzle(value, Lanes::new(&FIRST_FOUR), 4);
        } else if from.lanes != 3 && to.lanes == 3 {
            let padded = self.ir.cast(Cast::Bits, to.with_lanes(4), value);
            return self.swizzle(padded, Lanes::new(&FIRST_FOUR), 3);
        }
        self.ir.cast(Cast::Bits, to, value)
    }
}
