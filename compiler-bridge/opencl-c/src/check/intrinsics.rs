//! Functions that cannot be written in OpenCL C: their arguments have no fixed type, or their results are constants.

use clvk_ir::{Alu, MemoryAccess, Op, Space, memory};

use super::calls::Arguments;
use super::{Checker, Name, Purpose};
use crate::source::Span;
use crate::tree::{ExprId, ExprKind, Operation};
use crate::types::{Kind, Qualifiers, Scalar, Type, VECTOR_WIDTHS};

impl Checker<'_> {
    /// `None` if the name is not one of these. The arguments are values.
    pub(super) fn intrinsic(&mut self, name: Name, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let text = self.text(name.symbol);
        if let Some(builtin) = text.strip_prefix("__builtin_") {
            let builtin = builtin.to_owned();
            return self.clang_builtin(&builtin, arguments, span);
        }
        if let Some(ty) = text.strip_prefix("as_").and_then(|ty| self.predeclared_type(ty)) {
            self.require_type(ty, span);
            return self.with_arguments(arguments, span, |checker, [value]| checker.reinterpret(value, ty, span));
        }
        let space = match text {
            "printf" => return Some(self.printf(arguments, span)),
            _ if !self.has_generic_space() => return None,
            "to_global" => Some(Space::Global),
            "to_local" => Some(Space::Local),
            "to_private" => Some(Space::Private),
            "get_fence" => None,
            _ => return None,
        };
        self.with_arguments(arguments, span, |checker, [pointer]| checker.query_space(pointer, space, span))
    }

    fn with_arguments<const COUNT: usize>(
        &mut self,
        arguments: &[ExprId],
        span: Span,
        build: impl FnOnce(&mut Self, [ExprId; COUNT]) -> ExprId,
    ) -> Option<ExprId> {
        self.check_argument_count(arguments, COUNT, span);
        Some(match arguments.try_into() {
            Ok(arguments) => build(self, arguments),
            Err(_) => self.poison(span),
        })
    }

    fn operation(&mut self, op: impl Into<Op>, relaxed: bool, ty: Type, operands: &[ExprId], span: Span) -> ExprId {
        let operation = self.program.operations.push(Operation { op: op.into(), relaxed });
        let list = self.program.list(operands);
        self.make(ExprKind::Operation(operation, list), ty.unqualified(), span)
    }

    /// `__ir` and `__ir_fast`.
    pub fn ir_intrinsic(&mut self, ty: Type, arguments: &[ExprId], relaxed: bool, span: Span) -> ExprId {
        let text = arguments.first().and_then(|&text| str::from_utf8(self.as_string(text)?.strip_suffix(b"\0")?).ok());
        let Some(op) = text.and_then(clvk_ir::text::parse_op) else {
            return self.invalid(span, "expected the name of an IR operation");
        };
        let operands: Arguments = arguments[1..].iter().map(|&operand| self.rvalue(operand)).collect();
        self.operation(op, relaxed, ty, &operands, span)
    }

    fn printf(&mut self, arguments: &[ExprId], span: Span) -> ExprId {
        let Some((&format, values)) = arguments.split_first() else {
            return self.invalid(span, "too few arguments to function call, expected at least 1, have 0");
        };
        let text = Type { qualifiers: Qualifiers::CONST, ..Type::from(Scalar::Char).in_space(Space::Constant) };
        let text = self.pointer_to(text);
        let mut operands = Arguments::from_slice(&[self.implicit(format, text, Purpose::Passing)]);
        for &value in values {
            operands.push(match self.ty(value).kind {
                Kind::Number(Scalar::Half, 1) => self.convert(value, Scalar::Float),
                Kind::Number(..) | Kind::Pointer(_) => self.promote(value),
                _ => self
                    .invalid(self.span(value), format!("cannot print a value of type {}", self.quote(self.ty(value)))),
            });
        }
        self.operation(Op::Printf, false, Type::INT, &operands, span)
    }

    /// `to_global` and its like, or with no space `get_fence`.
    fn query_space(&mut self, pointer: ExprId, space: Option<Space>, span: Span) -> ExprId {
        let pointee = self.program.types.pointee(self.ty(pointer));
        let Some(pointee) = pointee.filter(|pointee| pointee.space != Some(Space::Constant)) else {
            return self.invalid(
                self.span(pointer),
                "expected a pointer to the global, local, private or generic address space",
            );
        };
        let generic = self.pointer_to(pointee.in_space(Space::Generic));
        let generic = self.convert(pointer, generic);
        let (statement, generic) = self.remember(generic);
        let is_inside = self.operation(Op::InSpace(space.unwrap_or(Space::Local)), false, Type::BOOL, &[generic], span);
        let (inside, outside) = match space {
            Some(space) => {
                let named = self.pointer_to(pointee.in_space(space));
                (self.convert(generic, named), self.constant(named, 0, span))
            }
            None => (
                self.constant(Type::UINT, memory::LOCAL_FENCE, span),
                self.constant(Type::UINT, memory::GLOBAL_FENCE, span),
            ),
        };
        let result = self.make(ExprKind::Conditional(is_inside, inside, outside), self.ty(inside), span);
        self.after(vec![statement], result, span)
    }

    fn clang_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let mut constant = |ty: Type, bits| Some(self.constant(ty, bits, span));
        match name {
            "inff" | "huge_valf" => constant(Scalar::Float.into(), f32::INFINITY.to_bits().into()),
            "nanf" => constant(Scalar::Float.into(), u64::from(u32::MAX >> 1)),
            "inf" | "huge_val" | "nan" if !self.double_literals => {
                self.clang_builtin(&format!("{name}f"), arguments, span)
            }
            "inf" | "huge_val" => Some(self.constant(Scalar::Double, f64::INFINITY.to_bits(), span)),
            "nan" => Some(self.constant(Scalar::Double, u64::MAX >> 1, span)),
            "unreachable" | "assume" | "prefetch" => Some(self.nothing(span)),
            "expect" => self
                .with_arguments(arguments, span, |checker, [value, _]| checker.cast(value, Scalar::Long.into(), span)),
            "assume_aligned" => arguments.first().copied(),
            "constant_p" => self.with_arguments(arguments, span, |checker, [value]| {
                checker.constant(Type::INT, checker.program.bits(value).is_some().into(), span)
            }),
            "shufflevector" => Some(self.shuffle_vectors(arguments, span)),
            "memcpy" => {
                self.with_arguments(arguments, span, |checker, [to, from, bytes]| checker.copy(to, from, bytes, span))
            }
            _ => self.bit_builtin(name, arguments, span).or_else(|| self.maths_builtin(name, arguments, span)),
        }
    }

    /// A `void` expression.
    pub fn nothing(&mut self, span: Span) -> ExprId {
        let zero = self.constant(Type::INT, 0, span);
        self.convert(zero, Type::VOID)
    }

    fn bit_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'l');
        let scalar = match &name[stem.len()..] {
            "8" => Scalar::UChar,
            "16" => Scalar::UShort,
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

    /// `__builtin_sqrt` and `__builtin_sqrtf` are `sqrt`.
    fn maths_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        [Some(name), name.strip_suffix('f')].into_iter().flatten().find_map(|name| {
            let symbol = self.session.symbols.intern(name);
            self.built_ins_named(symbol)?;
            Some(self.call_overload(Name { symbol, span }, &[], arguments, span))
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

    fn copy(&mut self, destination: ExprId, source: ExprId, bytes: ExprId, span: Span) -> ExprId {
        let is_writable =
            self.program.types.pointee(self.ty(destination)).is_some_and(|pointee| !pointee.is_read_only());
        let bytes = self.program.integer(bytes).and_then(|bytes| u32::try_from(i32::try_from(bytes).ok()?).ok());
        let Some(bytes) = bytes.filter(|_| is_writable && self.ty(source).is_pointer()) else {
            return self.invalid(span, "expected a pointer to writable memory, a pointer and a constant size");
        };
        let (statement, destination) = self.remember(destination);
        let op = Op::Copy { bytes, access: MemoryAccess::aligned(1) };
        let copy = self.operation(op, false, Type::VOID, &[destination, source], span);
        let result = self.comma(copy, destination);
        self.after(vec![statement], result, span)
    }

    /// A variable may be more aligned than its type.
    pub fn measure_object(&mut self, measure: Measure, object: ExprId, span: Span) -> ExprId {
        self.note_read(object);
        let mut ty = self.ty(object);
        if let ExprKind::Variable(variable) = self.program[object].kind {
            ty.align_log2 =
                Some(self.program.variables[variable].align.max(self.program.types.align(ty)).ilog2() as u8);
        }
        self.measure(measure, ty, span)
    }

    /// `sizeof`, `_Alignof` and `vec_step`.
    pub fn measure(&mut self, measure: Measure, ty: Type, span: Span) -> ExprId {
        let (size_t, layout) = (self.program.types.size_t(), self.program.types.layout(ty));
        match (measure, ty.kind) {
            (_, Kind::Error) => self.poison(span),
            (Measure::Step, Kind::Number(_, lanes)) => self.constant(Type::INT, lanes.next_power_of_two().into(), span),
            (Measure::Step, _) => {
                self.invalid(span, format!("'vec_step' requires a scalar or vector type, {} invalid", self.quote(ty)))
            }
            _ if layout.is_none() => {
                self.invalid(span, format!("invalid application to an incomplete type {}", self.quote(ty)))
            }
            (Measure::Size, _) => self.constant(size_t, self.program.types.bytes(ty).into(), span),
            (Measure::Alignment, _) => self.constant(size_t, self.program.types.align(ty).into(), span),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Size,
    Alignment,
    Step,
}
