//! The `__builtin_` functions of clang and GNU C. Those that OpenCL C can express are in the library.

use clvk_ir::{Alu, MemoryAccess, Op};

use super::calls::Arguments;
use super::overloads::Choice;
use super::{Checker, Purpose};
use crate::source::Span;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type, VECTOR_WIDTHS};

impl Checker<'_> {
    /// `name` is what follows the prefix.
    pub(super) fn clang_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        if let Some(special) = self.special_float(name, span) {
            return Some(special);
        }
        match name {
            "printf" => Some(self.printf(arguments, span)),
            "is_constant_evaluated" => Some(self.constant(Type::BOOL, 0, span)),
            "unreachable" | "assume" => Some(self.nothing(span)),
            "prefetch" => arguments.first().map(|&address| self.convert(address, Type::VOID)),
            "expect_with_probability" => {
                self.with_arguments(arguments, span, |checker, [value, likely, _]| checker.expect(value, likely, span))
            }
            "unpredictable" => {
                self.with_arguments(arguments, span, |checker, [value]| checker.cast(value, Scalar::Long.into(), span))
            }
            "expect" => {
                self.with_arguments(arguments, span, |checker, [value, likely]| checker.expect(value, likely, span))
            }
            "constant_p" => self.with_arguments(arguments, span, |checker, [value]| {
                checker.constant(Type::INT, checker.program.bits(value).is_some().into(), span)
            }),
            "shufflevector" => Some(self.shuffle_vectors(arguments, span)),
            "memcpy" => self.fixed_copy(arguments, span),
            _ => [Self::generic_builtin, Self::wide_overflow, Self::bit_builtin, Self::maths_builtin]
                .iter()
                .find_map(|family| family(self, name, arguments, span)),
        }
    }

    fn expect(&mut self, value: ExprId, likely: ExprId, span: Span) -> ExprId {
        let value = self.cast(value, Scalar::Long.into(), span);
        if self.program.bits(likely).is_some() { value } else { self.comma(likely, value) }
    }

    /// Each way to read a name as a stem and the suffix that C gives a type of float.
    fn float_forms(name: &str, plain: Scalar) -> impl Iterator<Item = (&str, Scalar)> {
        let suffixes = [("", plain), ("f", Scalar::Float), ("f16", Scalar::Half), ("l", plain)];
        suffixes.into_iter().filter_map(move |(suffix, scalar)| Some((name.strip_suffix(suffix)?, scalar)))
    }

    fn special_float(&mut self, name: &str, span: Span) -> Option<ExprId> {
        let plain = if self.double_literals { Scalar::Double } else { Scalar::Float };
        let (scalar, bits) = Self::float_forms(name, plain).find_map(|(stem, scalar)| {
            let (nan, fraction_bits) = (scalar.ir().mask() >> 1, [10, 23, 52][scalar.bytes() as usize / 4]);
            let infinity = nan >> fraction_bits << fraction_bits;
            match stem {
                "inf" | "huge_val" => Some((scalar, infinity)),
                "nan" => Some((scalar, nan)),
                "nans" => Some((scalar, infinity | 1 << (fraction_bits - 2))),
                _ => None,
            }
        })?;
        Some(self.constant(scalar, bits, span))
    }

    fn bit_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'l' || letter == 's');
        let scalar = match &name[stem.len()..] {
            "8" => Scalar::UChar,
            "16" | "s" => Scalar::UShort,
            "" | "32" => Scalar::UInt,
            "l" | "ll" | "64" => Scalar::ULong,
            _ => return None,
        };
        let (op, result) = match stem {
            "clz" => (Alu::LeadingZeros, Scalar::Int),
            "ctz" => (Alu::TrailingZeros, Scalar::Int),
            "popcount" => (Alu::PopCount, Scalar::Int),
            "bitreverse" => (Alu::BitReverse, scalar),
            "rotateleft" | "rotateright" => (Alu::RotateLeft, scalar),
            "bswap" if scalar != Scalar::UChar => {
                return self
                    .with_arguments(arguments, span, |checker, [value]| checker.swap_bytes(value, scalar, span));
            }
            _ => return None,
        };
        if !self.check_argument_count(arguments, if op == Alu::RotateLeft { 2 } else { 1 }, span) {
            return Some(self.poison(span));
        }
        let mut operands: Arguments =
            arguments.iter().map(|&value| self.implicit(value, scalar.into(), Purpose::Passing)).collect();
        if stem == "rotateright" {
            operands[1] = self.make(ExprKind::Negate(operands[1]), scalar.into(), span);
        }
        let value = self.operation(op, false, scalar.into(), &operands, span);
        Some(self.convert(value, result))
    }

    fn swap_bytes(&mut self, value: ExprId, scalar: Scalar, span: Span) -> ExprId {
        let count = scalar.bytes() as u8;
        let value = self.implicit(value, scalar.into(), Purpose::Passing);
        let bytes = self.reinterpret(value, Type::number(Scalar::UChar, count), span);
        let swapped = self.swizzle(bytes, &(0..count).rev().collect::<Vec<_>>(), span);
        self.reinterpret(swapped, scalar.into(), span)
    }

    /// As in C, `__builtin_sqrtf` is `sqrt` for floats and `__builtin_sqrt` for doubles, and a test takes any type.
    fn maths_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let plain = match self.ty(*arguments.first()?).as_scalar()? {
            own if own.is_float() && (name.starts_with("is") || name == "signbit") => own,
            _ if self.session.features.double => Scalar::Double,
            _ => Scalar::Float,
        };
        Self::float_forms(name, plain).find_map(|(stem, scalar)| {
            let symbol = self.session.symbols.intern(crate::clang_names::maths_name(stem));
            let overloads = self.built_ins_named(symbol)?;
            let parameters = |&index: &usize| &overloads[index].signature.parameters[..];
            let suited: Vec<_> =
                (0..overloads.len()).filter(|index| parameters(index).first() == Some(&scalar.into())).collect();
            let Choice::Best(best) = self.choose(suited.iter().map(parameters), arguments) else { return None };
            let function = self.built_in_function(symbol, &overloads, suited[best]);
            Some(self.call_function(function, arguments, span))
        })
    }

    fn shuffle_vectors(&mut self, arguments: &[ExprId], span: Span) -> ExprId {
        let [first, second, ref picks @ ..] = *arguments else { return self.invalid(span, "expected two vectors") };
        let count = i128::from(self.ty(first).lanes());
        if count == 1
            || self.ty(first) != self.ty(second)
            || !VECTOR_WIDTHS.iter().any(|&width| picks.len() == width.into())
        {
            return self.invalid(span, "expected two vectors of one type, and 2, 3, 4, 8 or 16 indices");
        }
        let (statements, vectors): (Vec<_>, Vec<_>) =
            [first, second].map(|vector| self.remember(vector)).into_iter().unzip();
        let lanes = picks.iter().map(|&pick| match self.integer_constant(pick).unwrap_or(0).max(0) {
            index if index < 2 * count => {
                self.swizzle(vectors[(index / count) as usize], &[(index % count) as u8], span)
            }
            _ => self.invalid(self.span(pick), "index must be less than the total number of vector elements"),
        });
        let lanes: Arguments = lanes.collect();
        let ty =
            self.ty(first).as_number().map_or(Type::ERROR, |(element, _)| Type::number(element, picks.len() as u8));
        let result = self.vector_literal(ty, &lanes, false, span);
        self.after(statements, result, span)
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, vector: ExprId, to: Type, span: Span) -> ExprId {
        let vector = self.rvalue(vector);
        if !self.ty(vector).is_error() && (!to.is_vector() || self.ty(vector).lanes() != to.lanes()) {
            return self.invalid(span, "expected a vector and a vector type with the same number of elements");
        }
        self.convert(vector, to)
    }

    /// A copy of a constant size is one operation. Any other is left to the library's loop.
    fn fixed_copy(&mut self, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let [destination, source, bytes] = *arguments else { return None };
        let bytes = u32::try_from(i32::try_from(self.program.integer(bytes)?).ok()?).ok()?;
        if self.program.types.pointee(self.ty(destination))?.is_read_only() || !self.ty(source).is_pointer() {
            return None;
        }
        let (statement, destination) = self.remember(destination);
        let op = Op::Copy { bytes, access: MemoryAccess::aligned(1) };
        let copy = self.operation(op, false, Type::VOID, &[destination, source], span);
        let result = self.comma(copy, destination);
        Some(self.after(vec![statement], result, span))
    }
}
