//! Implicit conversions and casts.

use clvk_ir::Space;

use super::Checker;
use crate::source::Span;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Qualifiers, Scalar, Type};
use crate::warnings::Group;

/// Why a value is converted, for the diagnostic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Assigning,
    Initialising,
    Passing,
    Returning,
}

/// How well a value suits a type, best first, as overload resolution ranks it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    AddsQualifiers,
    Promotion,
    Conversion,
    Splat,
    ConvertedSplat,
    // These earn a warning.
    DropsQualifiers,
    OtherSign,
    OtherPointee,
    IntegerAndPointer,
    // These are errors.
    OtherSpace,
    Incompatible,
}

/// Whether every pointer into `inner` is also a pointer into `outer`.
pub fn encloses(outer: Option<Space>, inner: Option<Space>) -> bool {
    outer == inner || outer == Some(Space::Generic) && inner != Some(Space::Constant)
}

impl Checker<'_> {
    /// The value of an expression: an lvalue is read, and an array becomes a pointer.
    pub fn rvalue(&mut self, expr: ExprId) -> ExprId {
        if !self.program.is_lvalue(expr) {
            return expr;
        }
        let (ty, span) = (self.ty(expr), self.span(expr));
        match ty.kind {
            Kind::Error => self.poison(span),
            Kind::Array(_) => {
                let element = self.program.types.array(ty).map_or(ty, |array| array.element);
                let pointer = self.pointer_to(element);
                self.make(ExprKind::AddressOf(expr), pointer, span)
            }
            Kind::Record(_) if self.program.types.layout(ty).is_none() => {
                self.invalid(span, format!("incomplete type {} where a complete type is required", self.quote(ty)))
            }
            _ => {
                self.note_read(expr);
                self.make(ExprKind::Load(expr), ty.unqualified(), span)
            }
        }
    }

    /// Converts a value with no questions asked.
    pub(super) fn convert(&mut self, expr: ExprId, to: impl Into<Type>) -> ExprId {
        let (from, to, span) = (self.ty(expr), to.into().unqualified(), self.span(expr));
        match (self.program[expr].kind, from.kind, to.kind) {
            _ if from.kind == to.kind || from.is_error() => expr,
            _ if (from.is_int128() || to.is_int128()) && !to.is_void() && !to.is_error() => self.convert_wide(expr, to),
            (ExprKind::Convert(inner), _, Kind::Number(Scalar::Bool, _)) if self.ty(inner) == Type::BOOL => inner,
            (_, _, Kind::Pointer(_)) if self.is_null(expr) => self.constant(to, 0, span),
            _ => self.make(ExprKind::Convert(expr), to, span),
        }
    }

    /// An integer constant 0, or that cast to `void *`.
    pub(super) fn is_null(&self, expr: ExprId) -> bool {
        match self.program.types.pointee(self.ty(expr)) {
            Some(pointee) => pointee.is_void() && matches!(self.program[expr].kind, ExprKind::Constant(_)),
            None => self.program.integer(expr) == Some(0),
        }
    }

    /// The `bool` that a statement or a logical operator tests.
    pub fn condition(&mut self, expr: ExprId) -> ExprId {
        let expr = self.rvalue(expr);
        match self.ty(expr).kind {
            Kind::Number(_, 1) | Kind::Int128 { .. } | Kind::Pointer(_) | Kind::Error => self.convert(expr, Type::BOOL),
            _ => {
                let message = format!("expression of scalar type is required ({} invalid)", self.quote(self.ty(expr)));
                self.invalid(self.span(expr), message)
            }
        }
    }

    pub(super) fn fit(&self, value: ExprId, to: Type) -> Fit {
        let from = self.ty(value);
        match (from.kind, to.kind) {
            (Kind::Void, _) => Fit::Incompatible,
            (from, to) if from == to => Fit::Exact,
            (Kind::Number(from, 1), Kind::Number(to, 1)) => match (from, to) {
                (_, Scalar::Int) if from < to => Fit::Promotion,
                (Scalar::Half, Scalar::Float) | (Scalar::Float, Scalar::Double) => Fit::Promotion,
                _ => Fit::Conversion,
            },
            (Kind::Int128 { .. } | Kind::Number(_, 1), Kind::Int128 { .. } | Kind::Number(_, 1)) => Fit::Conversion,
            (Kind::Number(from, 1), Kind::Number(to, _)) if from == to => Fit::Splat,
            (Kind::Int128 { .. } | Kind::Number(_, 1), Kind::Number(..)) => Fit::ConvertedSplat,
            (_, Kind::Pointer(_) | Kind::Event) if self.is_null(value) => Fit::Conversion,
            (Kind::Pointer(_), Kind::Pointer(_)) => self.pointer_fit(from, to),
            (Kind::Pointer(_), Kind::Number(Scalar::Bool, 1)) => Fit::Conversion,
            (Kind::Pointer(_), _) if to.is_integer() => Fit::IntegerAndPointer,
            (_, Kind::Pointer(_)) if from.is_integer() => Fit::IntegerAndPointer,
            (Kind::Number(Scalar::Int | Scalar::UInt, 1), Kind::Sampler) => Fit::Conversion,
            _ => Fit::Incompatible,
        }
    }

    fn pointer_fit(&self, from: Type, to: Type) -> Fit {
        let types = &self.program.types;
        let (Some(from), Some(to)) = (types.pointee(from), types.pointee(to)) else { return Fit::Incompatible };
        if !encloses(to.space, from.space) {
            return Fit::OtherSpace;
        }
        if !(types.compatible(from, to) || from.is_void() || to.is_void()) {
            // Reading a pointer as one into another space would misread its address.
            if types.pointee(from).zip(types.pointee(to)).is_some_and(|(from, to)| from.space != to.space) {
                return Fit::OtherSpace;
            }
            let differ_in_sign = from.as_scalar().zip(to.as_scalar()).is_some_and(|(from, to)| from.ir() == to.ir());
            return if differ_in_sign { Fit::OtherSign } else { Fit::OtherPointee };
        }
        let kept = to.qualifiers | if to.is_read_only() { Qualifiers::CONST } else { Qualifiers::empty() };
        if !kept.contains(from.qualifiers) {
            Fit::DropsQualifiers
        } else if from.is_void() != to.is_void() {
            Fit::Conversion
        } else if from.space != to.space {
            Fit::Promotion
        } else {
            Fit::AddsQualifiers
        }
    }

    /// Converts as assignment does.
    pub fn implicit(&mut self, expr: ExprId, to: Type, purpose: Purpose) -> ExprId {
        let value = self.rvalue(expr);
        let (from, span) = (self.ty(value), self.span(value));
        if from.is_error() || to.is_error() {
            return self.poison(span);
        }
        if let (Kind::Atomic(scalar), Kind::Number(_, 1), Purpose::Initialising) = (to.kind, from.kind, purpose) {
            let plain = self.convert(value, scalar);
            return self.convert(plain, to);
        }
        let fit = self.fit(value, to);
        if fit >= Fit::DropsQualifiers {
            let (source, target) = (self.quote(from), self.quote(to.unqualified()));
            let other = if fit == Fit::Incompatible { "incompatible type " } else { "type " };
            let action = match purpose {
                Purpose::Assigning => format!("assigning to {target} from {other}{source}"),
                Purpose::Initialising => format!("initializing {target} with an expression of {other}{source}"),
                Purpose::Passing => format!("passing {source} to parameter of {other}{target}"),
                Purpose::Returning => format!("returning {source} from a function with result of {other}{target}"),
            };
            let (group, warning) = match fit {
                Fit::DropsQualifiers => (Group::DiscardedQualifiers, format!("{action} discards qualifiers")),
                Fit::OtherSign => (
                    Group::PointerSign,
                    format!("{action} converts between pointers to integer types with different sign"),
                ),
                Fit::OtherPointee => (Group::IncompatiblePointers, format!("incompatible pointer types {action}")),
                Fit::IntegerAndPointer => {
                    (Group::IntConversion, format!("incompatible conversion between integer and pointer {action}"))
                }
                Fit::OtherSpace => return self.invalid(span, format!("{action} changes address space of pointer")),
                _ => return self.invalid(span, action),
            };
            self.warning(group, span, warning);
        }
        self.convert(value, to)
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.rvalue(expr);
        let from = self.ty(value);
        if from.is_error() || to.is_error() {
            return self.poison(span);
        }
        let pointees = self.program.types.pointee(from).zip(self.program.types.pointee(to));
        let allowed = match pointees {
            Some((from, to)) => encloses(to.space, from.space) || encloses(from.space, to.space) || self.is_null(value),
            None => to.is_void() || self.fit(value, to) != Fit::Incompatible,
        };
        if !allowed {
            let (source, target) = (self.quote(from), self.quote(to.unqualified()));
            let message = match pointees {
                Some(_) => format!("casting {source} to type {target} changes address space of pointer"),
                None if from.is_vector() && to.is_vector() => {
                    format!("invalid conversion between vector types {source} and {target}; use convert_ or as_")
                }
                None => format!("cannot cast {source} to type {target}"),
            };
            return self.invalid(span, message);
        }
        let result = self.convert(value, to);
        self.program.exprs[result].span = span.to(self.span(value));
        self.program.exprs[result].ty.spelling = to.spelling;
        result
    }

    /// `as_type`.
    pub fn reinterpret(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.rvalue(expr);
        let from = self.ty(value);
        if from.is_error() || to.is_error() {
            return self.poison(span);
        }
        let has_bits = |ty: Type| match ty.kind {
            Kind::Number(scalar, _) => scalar != Scalar::Bool,
            Kind::Pointer(_) | Kind::Int128 { .. } => true,
            Kind::Sampler | Kind::Event | Kind::Atomic(_) => self.in_library,
            _ => false,
        };
        if !has_bits(from) || !has_bits(to) || self.program.types.bytes(from) != self.program.types.bytes(to) {
            let (source, target) = (self.quote(from), self.quote(to));
            return self.invalid(span, format!("invalid reinterpretation: sizes of {target} and {source} must match"));
        }
        let size_t = Type::from(self.program.types.size_t());
        let bits = if from.is_pointer() { self.convert(value, size_t) } else { value };
        let result =
            self.make(ExprKind::Reinterpret(bits), if to.is_pointer() { size_t } else { to.unqualified() }, span);
        self.convert(result, to)
    }
}
