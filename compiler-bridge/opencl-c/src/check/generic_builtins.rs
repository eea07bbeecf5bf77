//! Those of clang's `__builtin_` functions that take operands of any type.

use clvk_ir::Space;

use super::{Binary, Checker, Unary};
use crate::source::Span;
use crate::tree::{Arithmetic, Comparison, ExprId, ExprKind, Initialiser, Statement, Storage, Variable};
use crate::types::{Kind, Qualifiers, Scalar, Type};

impl Checker<'_> {
    /// `name` is what follows the prefix.
    pub(super) fn generic_builtin(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        if let Some(operation) = name.strip_prefix("reduce_") {
            return self.reduction(operation, arguments, span);
        }
        match name {
            "assume_aligned" | "annotation" | "launder" | "preserve_access_index" => arguments.first().copied(),
            "nondeterministic_value" => self.with_arguments(arguments, span, |checker, [like]| {
                let zero = checker.constant(Type::INT, 0, span);
                checker.cast(zero, checker.ty(like), span)
            }),
            "nontemporal_load" => self.with_arguments(arguments, span, |checker, [pointer]| {
                let place = checker.dereference(pointer, span);
                checker.rvalue(place)
            }),
            "nontemporal_store" => self.with_arguments(arguments, span, |checker, [value, pointer]| {
                let place = checker.dereference(pointer, span);
                let store = checker.assign(place, value, span);
                checker.convert(store, Type::VOID)
            }),
            // Each kind has an answer that means "not known".
            "object_size" | "dynamic_object_size" => self.with_arguments(arguments, span, |checker, [_, kind]| {
                let (size_t, kind) = (checker.program.types.size_t(), checker.integer_constant(kind).unwrap_or(0));
                checker.constant(size_t, size_t.wrap(if kind < 2 { -1 } else { 0 }), span)
            }),
            "classify_type" => self.with_arguments(arguments, span, |checker, [value]| {
                checker.constant(Type::INT, checker.type_class(checker.ty(value)), span)
            }),
            "is_aligned" | "align_down" | "align_up" => {
                self.with_arguments(arguments, span, |checker, [value, align]| checker.align(name, value, align, span))
            }
            _ => None,
        }
    }

    /// By GNU C's numbers.
    fn type_class(&self, ty: Type) -> u64 {
        match ty.kind {
            Kind::Void => 0,
            Kind::Number(_, 2..) => 19,
            Kind::Number(Scalar::Bool, _) => 4,
            Kind::Number(scalar, _) if scalar.is_float() => 8,
            Kind::Pointer(_) => 5,
            Kind::Record(id) => 12 + u64::from(self.program.types.records[id].is_union),
            _ => 1,
        }
    }

    fn reduction(&mut self, operation: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let operators = [
            ("add", Arithmetic::Add),
            ("mul", Arithmetic::Multiply),
            ("and", Arithmetic::And),
            ("or", Arithmetic::Or),
            ("xor", Arithmetic::Xor),
        ];
        let operator = operators.into_iter().find(|&(name, _)| name == operation).map(|(_, op)| Binary::Arithmetic(op));
        if operator.is_none() && !matches!(operation, "max" | "min") {
            return None;
        }
        self.with_arguments(arguments, span, |checker, [vector]| {
            let Some((element, lanes)) = checker.ty(vector).as_vector() else {
                return checker.invalid(span, "expected a vector");
            };
            let (statement, vector) = checker.remember(vector);
            let mut total = checker.swizzle(vector, &[0], span);
            for lane in 1..lanes {
                let next = checker.swizzle(vector, &[lane], span);
                total = match operator {
                    Some(op) => checker.binary(op, total, next, span),
                    None => checker.call_library(&format!("__number_{operation}"), &[total, next], span),
                };
            }
            let total = checker.convert(total, element);
            checker.after(vec![statement], total, span)
        })
    }

    /// A pointer is moved rather than rebuilt from its address, so that it keeps its origin.
    fn align(&mut self, name: &str, value: ExprId, align: ExprId, span: Span) -> ExprId {
        let (ty, size_t) = (self.ty(value), self.program.types.size_t());
        let (statement, value) = self.remember(value);
        let mut number = if ty.is_pointer() { self.convert(value, size_t) } else { value };
        if name == "align_up" {
            number = self.unary(Unary::Minus, number, span);
        }
        let one = self.constant(Type::INT, 1, span);
        let mask = self.binary(Binary::Arithmetic(Arithmetic::Subtract), align, one, span);
        let distance = self.binary(Binary::Arithmetic(Arithmetic::And), number, mask, span);
        let (result, ty) = if name == "is_aligned" {
            (self.binary(Binary::Compare(Comparison::Less), distance, one, span), Type::BOOL)
        } else {
            let bytes = self.program.types.pointee(ty).map(|pointee| Type { kind: Type::VOID.kind, ..pointee });
            let start = bytes.map(|bytes| self.pointer_to(bytes)).map_or(value, |bytes| self.convert(value, bytes));
            let op = if name == "align_up" { Arithmetic::Add } else { Arithmetic::Subtract };
            (self.binary(Binary::Arithmetic(op), start, distance, span), ty)
        };
        let result = self.convert(result, ty);
        self.after(vec![statement], result, span)
    }

    /// `__builtin_bit_cast`, which takes structs too.
    pub fn bit_cast(&mut self, to: Type, value: ExprId, span: Span) -> ExprId {
        let (types, from) = (&self.program.types, self.ty(value));
        if !from.is_aggregate() && !to.is_aggregate() || types.layout(to).map(|it| it.bytes) != Some(types.bytes(from))
        {
            return self.reinterpret(value, to, span);
        }
        let object = if from.is_array() { value } else { self.temporary(value) };
        let (address, space) = (self.address_of(object, span), self.ty(object).space);
        let pointer = self.pointer_to(Type { space, align_log2: Some(0), ..to.unqualified() });
        let pointer = self.convert(address, pointer);
        let place = self.dereference(pointer, span);
        self.rvalue(place)
    }

    /// The same value, but no relaxed arithmetic may reach across it.
    pub fn fence_value(&mut self, value: ExprId) -> ExprId {
        let value = self.rvalue(value);
        let (ty, span) = (self.ty(value), self.span(value));
        let held = Type { qualifiers: Qualifiers::VOLATILE, ..ty.in_space(Space::Private) };
        let id = self.program.variables.push(Variable::unnamed(held, span, Storage::Slot));
        let name = self.variable(id, span);
        let read = self.make(ExprKind::Load(name), ty, span);
        self.after(vec![Statement::Initialise(id, Initialiser::from_buf([(0, value)]))], read, span)
    }
}
