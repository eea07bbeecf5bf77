//! Unary, binary, conditional and assignment operators.

use super::conversions::encloses;
use super::{Checker, Purpose};
use crate::source::Span;
use crate::tree::{Arithmetic, Comparison, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};
use crate::warnings::Group;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Minus,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Arithmetic(Arithmetic),
    Compare(Comparison),
    LogicalAnd,
    LogicalOr,
}

impl Checker<'_> {
    pub fn unary(&mut self, op: Unary, operand: ExprId, span: Span) -> ExprId {
        let operand = self.rvalue(operand);
        let ty = self.ty(operand);
        let whole = span.to(self.span(operand));
        match (op, ty.kind) {
            (_, Kind::Error) => operand,
            (Unary::Not, Kind::Number(_, 2..)) => self.compare_with_zero(Comparison::Equal, operand),
            (Unary::Not, Kind::Number(..) | Kind::Int128 { .. } | Kind::Pointer(_)) => {
                let truth = self.condition(operand);
                let negation = self.make(ExprKind::Not(truth), Type::BOOL, whole);
                self.convert(negation, Type::INT)
            }
            (_, Kind::Int128 { .. }) => self.wide_unary(op, operand, whole),
            (_, Kind::Number(scalar, _)) if op != Unary::Complement || scalar.is_integer() => {
                let operand = self.promote(operand);
                match op {
                    Unary::Minus => self.make(ExprKind::Negate(operand), self.ty(operand), whole),
                    Unary::Complement => self.make(ExprKind::Not(operand), self.ty(operand), whole),
                    _ => operand,
                }
            }
            _ => self.invalid(span, format!("invalid argument type {} to unary expression", self.quote(ty))),
        }
    }

    /// The integer promotions, which vectors do not undergo.
    pub fn promote(&mut self, value: ExprId) -> ExprId {
        self.ty(value).as_scalar().map_or(value, |scalar| self.convert(value, scalar.promoted()))
    }

    /// `span` is the operator's.
    pub fn binary(&mut self, op: Binary, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (left, right) = (self.rvalue(left), self.rvalue(right));
        let (left_type, right_type) = (self.ty(left), self.ty(right));
        if left_type.is_error() || right_type.is_error() {
            return self.poison(span);
        }
        let has_pointer = left_type.is_pointer() || right_type.is_pointer();
        let result = match op {
            Binary::Arithmetic(_) | Binary::Compare(_) if left_type.is_int128() || right_type.is_int128() => {
                self.wide_binary(op, left, right, span)
            }
            Binary::Arithmetic(op) if has_pointer => self.pointer_arithmetic(op, left, right, span),
            Binary::Arithmetic(op) => self.arithmetic(op, left, right, span),
            Binary::Compare(op) if has_pointer => {
                self.common_pointers(left, right, span).map(|(left, right)| self.compare(op, left, right))
            }
            Binary::Compare(op) => self.common_numbers(left, right, span).map(|(a, b)| self.compare(op, a, b)),
            Binary::LogicalAnd | Binary::LogicalOr => self.logical(op == Binary::LogicalAnd, left, right, span),
        };
        result.unwrap_or_else(|| {
            let (left, right) = (self.quote(left_type), self.quote(right_type));
            self.invalid(span, format!("invalid operands to binary expression ({left} and {right})"))
        })
    }

    fn arithmetic(&mut self, op: Arithmetic, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let ((left_scalar, left_lanes), (right_scalar, right_lanes)) =
            (self.ty(left).as_number()?, self.ty(right).as_number()?);
        let takes_floats =
            matches!(op, Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide);
        if !takes_floats && (left_scalar.is_float() || right_scalar.is_float()) {
            return None;
        }
        let (left, right) = match op {
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight if right_lanes != 1 && right_lanes != left_lanes => {
                return None;
            }
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => {
                let (left, right) = (self.promote(left), self.promote(right));
                self.check_long_long_shift(left, right, span);
                (left, self.convert(right, self.ty(left)))
            }
            _ => self.common_numbers(left, right, span)?,
        };
        let ty = self.ty(left);
        let divides = matches!(op, Arithmetic::Divide | Arithmetic::Remainder);
        if divides && ty.is_integer() && matches!(self.program[right].kind, ExprKind::Constant(0)) && !self.in_library {
            self.warning(Group::DivisionByZero, span, "division by zero is undefined");
        }
        let whole = self.span(left).to(self.span(right));
        Some(self.make(ExprKind::Arithmetic { op, left, right, barred: self.barred }, ty, whole))
    }

    /// A count of 64 or more would be taken modulo 64, where its author meant the high half of clang's 128 bits.
    fn check_long_long_shift(&mut self, value: ExprId, count: ExprId, span: Span) {
        if self.ty(value).spelling.is_long_long
            && let Some(count @ 64..) = self.program.integer(count)
        {
            let message = format!("'long long' has 64 bits here and cannot be shifted by {count}; use '__int128'");
            self.warning(Group::IgnoredMeaning, span, message);
        }
    }

    /// The usual arithmetic conversions.
    fn common_numbers(&mut self, left: ExprId, right: ExprId, span: Span) -> Option<(ExprId, ExprId)> {
        match (self.ty(left).as_number()?, self.ty(right).as_number()?) {
            ((a, 1), (b, 1)) => {
                let common = a.max(b).promoted();
                let operands = [left, right].map(|operand| self.convert(operand, common));
                // The result takes the first operand's type.
                let is_long_long = operands.iter().any(|&operand| self.ty(operand).spelling.is_long_long);
                self.program.exprs[operands[0]].ty.spelling.is_long_long = is_long_long;
                Some(operands.into())
            }
            (_, (_, 1)) => Some((left, self.widen(right, self.ty(left), span))),
            ((_, 1), _) => Some((self.widen(left, self.ty(right), span), right)),
            (a, b) => (a == b).then_some((left, right)),
        }
    }

    /// Makes a scalar operand a vector.
    fn widen(&mut self, value: ExprId, vector: Type, span: Span) -> ExprId {
        let (Some(scalar), Some((element, _))) = (self.ty(value).as_scalar(), vector.as_number()) else { return value };
        if scalar > element && !self.in_library {
            let (from, to) = (self.quote(scalar.into()), self.quote(vector));
            let message =
                format!("scalar operand type has greater rank than the type of the vector element ({from} and {to})");
            // `v * 0.5` is legal on a device without doubles, and programs written for those must still build.
            if scalar.is_float() == element.is_float() && self.program.bits(value).is_some() {
                let fits =
                    |number| [false, true].iter().any(|&signed| Scalar::integer(element.bytes(), signed).holds(number));
                let group =
                    if self.program.integer(value).is_none_or(fits) { Group::Pedantic } else { Group::IgnoredMeaning };
                self.warning(group, span, message);
            } else {
                self.error(span, message);
            }
        }
        let lane = self.convert(value, element);
        self.convert(lane, vector)
    }

    fn compare(&mut self, op: Comparison, left: ExprId, right: ExprId) -> ExprId {
        let (kind, span) = (ExprKind::Compare(op, left, right, self.barred), self.span(left).to(self.span(right)));
        if let Some((scalar, lanes)) = self.ty(left).as_vector() {
            return self.make(kind, Type::number(scalar.mask(), lanes), span);
        }
        let truth = self.make(kind, Type::BOOL, span);
        self.convert(truth, Type::INT)
    }

    fn compare_with_zero(&mut self, op: Comparison, value: ExprId) -> ExprId {
        let zero = self.constant(self.ty(value), 0, self.span(value));
        self.compare(op, value, zero)
    }

    fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        if self.ty(left).is_vector() || self.ty(right).is_vector() {
            let (left, right) = self.common_numbers(left, right, span)?;
            let [left, right] = [left, right].map(|operand| self.compare_with_zero(Comparison::NotEqual, operand));
            return self.arithmetic(if is_and { Arithmetic::And } else { Arithmetic::Or }, left, right, span);
        }
        let whole = self.span(left).to(self.span(right));
        let (left, right) = (self.condition(left), self.condition(right));
        let decided = self.constant(Type::BOOL, (!is_and).into(), span);
        let (if_true, if_false) = if is_and { (right, decided) } else { (decided, right) };
        let truth = self.make(ExprKind::Conditional(left, if_true, if_false), Type::BOOL, whole);
        Some(self.convert(truth, Type::INT))
    }

    fn pointer_arithmetic(&mut self, op: Arithmetic, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let subtract = op == Arithmetic::Subtract;
        let (pointer, other) = match op {
            Arithmetic::Add if !self.ty(left).is_pointer() => (right, left),
            Arithmetic::Add | Arithmetic::Subtract => (left, right),
            _ => return None,
        };
        let pointee = self.program.types.pointee(self.ty(pointer))?;
        if !pointee.is_void() && self.program.types.layout(pointee).is_none() {
            let message = format!("arithmetic on a pointer to an incomplete type {}", self.quote(pointee));
            return Some(self.invalid(span, message));
        }
        let whole = self.span(left).to(self.span(right));
        if self.ty(other).is_integer() {
            let index = self.promote(other);
            return Some(self.make(ExprKind::PointerAdd { pointer, index, subtract }, self.ty(pointer), whole));
        }
        if !subtract || !self.program.types.compatible(pointee, self.program.types.pointee(self.ty(other))?) {
            return None;
        }
        let ptrdiff_t = self.program.types.ptrdiff_t();
        let (left, right) = self.common_pointers(left, right, span)?;
        let [left, right] = [left, right].map(|pointer| self.convert(pointer, ptrdiff_t));
        let bytes = self.arithmetic(Arithmetic::Subtract, left, right, span)?;
        let stride = self.program.types.bytes(pointee).max(1);
        let (op, operand) = if stride.is_power_of_two() {
            (Arithmetic::ShiftRight, stride.ilog2())
        } else {
            (Arithmetic::Divide, stride)
        };
        let operand = self.constant(ptrdiff_t, operand.into(), span);
        self.arithmetic(op, bytes, operand, span)
    }

    /// Gives two operands, of which one at least is a pointer, the same type.
    fn common_pointers(&mut self, left: ExprId, right: ExprId, span: Span) -> Option<(ExprId, ExprId)> {
        let (left_type, right_type) = (self.ty(left), self.ty(right));
        let operands = |checker: &Self| format!("({} and {})", checker.quote(left_type), checker.quote(right_type));
        let common = match (self.program.types.pointee(left_type), self.program.types.pointee(right_type)) {
            (Some(_), _) if self.is_null(right) => left_type,
            (_, Some(_)) if self.is_null(left) => right_type,
            (Some(a), Some(b)) => {
                let space = if encloses(a.space, b.space) { a.space } else { b.space };
                let agree = self.program.types.compatible(a, b);
                if !encloses(space, a.space) {
                    self.error(span, format!("operands {} point to non-overlapping address spaces", operands(self)));
                } else if !agree && !a.is_void() && !b.is_void() {
                    self.warning(Group::PointerMismatch, span, format!("pointer type mismatch {}", operands(self)));
                }
                let pointee = if agree { a } else { Type::VOID };
                self.pointer_to(Type { qualifiers: a.qualifiers | b.qualifiers, space, ..pointee })
            }
            _ if left_type.is_integer() || right_type.is_integer() => {
                self.warning(Group::IntConversion, span, format!("pointer/integer type mismatch {}", operands(self)));
                if left_type.is_pointer() { left_type } else { right_type }
            }
            _ => return None,
        };
        Some((self.convert(left, common), self.convert(right, common)))
    }

    pub fn conditional(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, span: Span) -> ExprId {
        let [condition, if_true, if_false] = [condition, if_true, if_false].map(|operand| self.rvalue(operand));
        if [condition, if_true, if_false].iter().any(|&operand| self.ty(operand).is_error()) {
            return self.poison(span);
        }
        let (true_type, false_type) = (self.ty(if_true), self.ty(if_false));
        let mask = self.ty(condition).as_vector();
        let arms = match (true_type.kind, false_type.kind) {
            (Kind::Number(a, 1), Kind::Number(b, 1)) if mask.is_some() => {
                // These are not promoted: the result's lanes must be as wide as the condition's.
                let ty = Type::number(a.max(b).max(Scalar::Char), self.ty(condition).lanes());
                Some((self.widen(if_true, ty, span), self.widen(if_false, ty, span)))
            }
            (Kind::Number(..), Kind::Number(..)) => self.common_numbers(if_true, if_false, span),
            (Kind::Void, _) | (_, Kind::Void) => {
                Some((self.convert(if_true, Type::VOID), self.convert(if_false, Type::VOID)))
            }
            (Kind::Int128 { .. }, _) | (_, Kind::Int128 { .. }) => self.common_wide(if_true, if_false),
            (Kind::Pointer(_), _) | (_, Kind::Pointer(_)) => self.common_pointers(if_true, if_false, span),
            (Kind::Image(..), _) => None,
            (a, b) => (a == b).then_some((if_true, if_false)),
        };
        let Some((if_true, if_false)) = arms else {
            let (a, b) = (self.quote(true_type), self.quote(false_type));
            return self.invalid(span, format!("incompatible operand types ({a} and {b})"));
        };
        let (ty, whole) = (self.ty(if_true), self.span(condition).to(self.span(if_false)));
        let condition = match (mask, ty.as_number()) {
            (None, _) if self.ty(condition).as_scalar().is_some_and(Scalar::is_float) => {
                let message =
                    format!("used type {} where floating point type is not allowed", self.quote(self.ty(condition)));
                self.warning(Group::Pedantic, span, message);
                self.condition(condition)
            }
            (None, _) => self.condition(condition),
            (Some((test, lanes)), Some((element, count)))
                if test.is_integer() && test.bytes() == element.bytes() && lanes == count =>
            {
                condition
            }
            _ => {
                let (test, result) = (self.quote(self.ty(condition)), self.quote(ty));
                let rule = "must be of integers, as many and as wide as the elements of the result type";
                return self.invalid(span, format!("vector condition type {test} {rule} {result}"));
            }
        };
        self.make(ExprKind::Conditional(condition, if_true, if_false), ty, whole)
    }

    pub fn comma(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let (first, second) = (self.rvalue(first), self.rvalue(second));
        self.make(ExprKind::Comma(first, second), self.ty(second), self.span(first).to(self.span(second)))
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, span: Span) -> ExprId {
        if !self.check_assignable(target, span) {
            return self.poison(span);
        }
        let ty = self.ty(target).unqualified();
        let value = self.implicit(value, ty, Purpose::Assigning);
        self.make(ExprKind::Assign(target, value), ty, self.span(target).to(self.span(value)))
    }

    pub fn compound_assign(&mut self, op: Arithmetic, target: ExprId, operand: ExprId, span: Span) -> ExprId {
        self.update(op, target, operand, false, span)
    }

    pub fn increment(&mut self, op: Arithmetic, target: ExprId, gives_old: bool, span: Span) -> ExprId {
        let ty = self.ty(target);
        if ty.as_vector().is_some_and(|(element, _)| element.is_float()) {
            self.warning(
                Group::Pedantic,
                span,
                format!("cannot increment or decrement a value of type {}", self.quote(ty.unqualified())),
            );
        }
        let one = self.constant(Scalar::Char, 1, span);
        self.update(op, target, one, gives_old, span)
    }

    /// Leaves an object as it is, but no relaxed arithmetic may reach across that.
    pub fn fence_object(&mut self, target: ExprId, span: Span) -> ExprId {
        let ty = self.ty(target).unqualified();
        if !ty.as_number().is_some_and(|(scalar, _)| scalar.is_float()) || !self.check_assignable(target, span) {
            return self.rvalue(target);
        }
        let current = self.make(ExprKind::Current, ty, span);
        let value = self.fence_value(current);
        self.make(ExprKind::Update { target, value, gives_old: false }, ty, span)
    }

    fn update(&mut self, op: Arithmetic, target: ExprId, operand: ExprId, gives_old: bool, span: Span) -> ExprId {
        if !self.check_assignable(target, span) {
            return self.poison(span);
        }
        let ty = self.ty(target).unqualified();
        let current = self.make(ExprKind::Current, ty, self.span(target));
        let result = self.binary(Binary::Arithmetic(op), current, operand, span);
        let value = self.implicit(result, ty, Purpose::Assigning);
        self.make(ExprKind::Update { target, value, gives_old }, ty, self.span(target).to(self.span(value)))
    }
}
