//! Numbers, strings and vector literals.

use clvk_ir::{Linkage, Space};
use smallvec::SmallVec;

use super::{Checker, Purpose};
use crate::literal::{self, FloatWidth, Number};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{Data, ExprId, ExprKind, Storage, Variable};
use crate::types::{Scalar, Spelling, Type};
use crate::warnings::Group;

impl Checker<'_> {
    pub fn number(&mut self, spelling: Symbol, span: Span) -> ExprId {
        match literal::number(self.text(spelling)) {
            Ok(Number::Integer(integer)) => {
                let suits = |scalar: &Scalar| {
                    let sign_suits = match scalar.is_signed() {
                        true => !integer.unsigned_suffix,
                        false => integer.unsigned_suffix || !integer.decimal,
                    };
                    sign_suits && (scalar.bytes() == 8 || !integer.long_suffix) && scalar.holds(integer.value.into())
                };
                let scalar = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(suits);
                let spelling = Spelling { is_long_long: integer.long_long_suffix };
                self.constant(Type { spelling, ..scalar.unwrap_or(Scalar::ULong).into() }, integer.value, span)
            }
            Ok(Number::Float(float)) => self.float(float, span),
            Err(message) => self.invalid(span, message),
        }
    }

    fn float(&mut self, float: literal::Float, span: Span) -> ExprId {
        let wants_single = self.session.options.single_precision_constant && !self.in_library;
        match float.suffix {
            Some(FloatWidth::Half) => self.constant(Scalar::Half, float.half_bits.into(), span),
            None | Some(FloatWidth::Double) if self.double_literals && !wants_single => {
                self.constant(Scalar::Double, float.double.to_bits(), span)
            }
            suffix => {
                if suffix != Some(FloatWidth::Single) && !wants_single && !self.in_library {
                    self.warning(
                        Group::DoubleConstant,
                        span,
                        "double precision constant requires cl_khr_fp64, casting to single precision",
                    );
                }
                self.constant(Scalar::Float, float.single.to_bits().into(), span)
            }
        }
    }

    pub fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> ExprId {
        bytes.push(0);
        let ty = self.array_of(Type::from(Scalar::Char).in_space(Space::Constant), Some(bytes.len() as u64), span);
        let variable = self.program.variables.push(Variable {
            name: None,
            ty,
            span,
            storage: Storage::Static(Linkage::Internal),
            align: 1,
            data: Some(Box::new(Data { bytes, pointers: Vec::new() })),
            has_initialiser: true,
        });
        self.make(ExprKind::Variable(variable), ty, span)
    }

    /// The characters of a string literal, with the final zero.
    pub fn as_string(&self, expr: ExprId) -> Option<&[u8]> {
        let ExprKind::Variable(variable) = self.program[expr].kind else { return None };
        let variable = &self.program.variables[variable];
        let is_string =
            variable.name.is_none() && self.program.types.array(variable.ty)?.element.as_scalar()? == Scalar::Char;
        Some(&variable.data.as_ref().filter(|_| is_string)?.bytes)
    }

    /// `(type)(parts)`, or `{parts}`, where missing lanes are zero.
    pub fn vector_literal(&mut self, ty: Type, parts: &[ExprId], braced: bool, span: Span) -> ExprId {
        let Some((element, lanes)) = ty.as_vector() else { return self.poison(span) };
        let mut converted = SmallVec::<[ExprId; 16]>::new();
        let mut count = 0;
        for &part in parts {
            let part = self.rvalue(part);
            let part_lanes = self.ty(part).lanes();
            let part = self.implicit(part, Type::number(element, part_lanes), Purpose::Initialising);
            if self.ty(part).is_error() {
                return part;
            }
            converted.push(part);
            count += usize::from(part_lanes);
        }
        while braced && count < lanes.into() {
            converted.push(self.constant(element, 0, span));
            count += 1;
        }
        if count != lanes.into() {
            let problem = if count < lanes.into() { "too few" } else { "too many" };
            let message =
                format!("{problem} elements in vector initialization (expected {lanes} elements, have {count})");
            return self.invalid(span, message);
        }
        let list = self.program.list(&converted);
        self.make(ExprKind::Vector(list), ty.unqualified(), span)
    }
}
