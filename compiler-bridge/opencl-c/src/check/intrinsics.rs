//! Functions that cannot be written in OpenCL C: their arguments have no fixed type, or their results are constants.

use clvk_ir::{Op, Space, memory};

use super::calls::Arguments;
use super::{Checker, Name, Purpose};
use crate::clang_names;
use crate::source::Span;
use crate::tree::{ExprId, ExprKind, Operation};
use crate::types::{Kind, Qualifiers, Scalar, Type};

impl Checker<'_> {
    /// `None` if the name is not one of these. The arguments are values.
    pub(super) fn intrinsic(&mut self, name: Name, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let text = self.text(name.symbol);
        if let Some(other) = clang_names::renamed(text).filter(|other| clvk_builtins::Library::has_function(other)) {
            return Some(self.call_library(&other, arguments, span));
        }
        if let Some(builtin) = text.strip_prefix("__builtin_") {
            let builtin = builtin.to_owned();
            return self.clang_builtin(&builtin, arguments, span);
        }
        if let Some(ty) = text.strip_prefix("as_").and_then(|ty| self.predeclared_type(ty)) {
            return self.with_arguments(arguments, span, |checker, [value]| checker.reinterpret(value, ty, span));
        }
        let space = match text {
            "__arithmetic_fence" => {
                return self.with_arguments(arguments, span, |checker, [value]| checker.fence_value(value));
            }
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

    pub(super) fn with_arguments<const COUNT: usize>(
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

    pub(super) fn operation(
        &mut self,
        op: impl Into<Op>,
        relaxed: bool,
        ty: Type,
        operands: &[ExprId],
        span: Span,
    ) -> ExprId {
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

    pub(super) fn printf(&mut self, arguments: &[ExprId], span: Span) -> ExprId {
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

    /// A `void` expression.
    pub fn nothing(&mut self, span: Span) -> ExprId {
        let zero = self.constant(Type::INT, 0, span);
        self.convert(zero, Type::VOID)
    }
}
