//! The values of expressions.

use clvk_ir::{Cast, Compare, Effect, FloatFlags, Inst, Op, Space, Value, Values};
use smallvec::SmallVec;

use super::function::{Call, FunctionLowering};
use crate::constant::Constant;
use crate::tree::{Arithmetic, ExprId, ExprKind, ExprList, FunctionId, Operation};
use crate::types::Type;

/// How many operations of both arms of a conditional are worth computing to save its branch.
const SELECT_BUDGET: u32 = 24;

impl FunctionLowering<'_> {
    pub fn discard(&mut self, expr: ExprId) {
        if self.program[expr].ty.is_aggregate() {
            self.lvalue(expr);
        } else {
            self.value(expr);
        }
    }

    /// Lowers an expression of any type but an aggregate to its value.
    pub fn value(&mut self, expr: ExprId) -> Value {
        let ty = self.program[expr].ty;
        let ir_type = self.program.types.ir(ty);
        match self.program[expr].kind {
            ExprKind::Constant(bits) => self.ir.constant(ir_type, bits),
            ExprKind::Load(lvalue) => self.read(lvalue, ty),
            ExprKind::AddressOf(_) | ExprKind::PointerAdd { .. } => self.pointer(expr).pointer,
            ExprKind::Swizzle(vector, lanes) => {
                let vector = self.value(vector);
                self.swizzle(vector, lanes, ty.lanes())
            }
            ExprKind::Convert(operand) if ty.is_void() => {
                self.discard(operand);
                self.ir.nothing()
            }
            ExprKind::Convert(operand) => {
                let value = self.value(operand);
                self.convert(value, self.program[operand].ty, ty)
            }
            ExprKind::Reinterpret(operand) => {
                let value = self.value(operand);
                self.reinterpret(value, ir_type)
            }
            ExprKind::Negate(operand) => {
                let value = self.value(operand);
                self.negate(value)
            }
            ExprKind::Not(operand) => {
                let value = self.value(operand);
                self.ir.alu(clvk_ir::Alu::Not, &[value])
            }
            ExprKind::Arithmetic { op, left, right, barred } => self.arithmetic(op, left, right, barred),
            ExprKind::Compare(op, left, right, barred) => {
                let truth = self.compare(op, left, right);
                self.ir.function[truth].flags -= barred;
                self.ir.cast(Cast::SignExtend, ir_type, truth)
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                self.conditional(condition, [if_true, if_false], ir_type)
            }
            ExprKind::Assign(target, value) => {
                let (value, lvalue) = (self.value(value), self.lvalue(target));
                self.store(lvalue, ty, value);
                value
            }
            ExprKind::Update { target, value, gives_old } => self.update(target, value, gives_old),
            ExprKind::Current => self.current(ty),
            ExprKind::Vector(parts) => self.vector(parts),
            ExprKind::Call(callee, arguments) => self.call(expr, callee, arguments, None),
            ExprKind::Operation(operation, operands) => {
                self.operation(self.program.operations[operation], operands, ir_type)
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.value(second)
            }
            ExprKind::After(code, last) => {
                self.statements(code);
                self.value(last)
            }
            ExprKind::Error
            | ExprKind::Variable(_)
            | ExprKind::Dereference(_)
            | ExprKind::Member(..)
            | ExprKind::Temporary(_) => {
                unreachable!("the checker loads every lvalue, and a program with errors is not lowered")
            }
        }
    }

    fn read(&mut self, lvalue: ExprId, ty: Type) -> Value {
        let ir_type = self.program.types.ir(ty);
        // Only the cheap cases are tried: the optimiser folds the rest.
        if self.program[lvalue].depth <= 2
            && let Some(Constant::Bits(bits)) = self.program.read(lvalue)
        {
            let lanes: SmallVec<[Value; 16]> =
                bits.iter().map(|&bits| self.ir.constant(ir_type.lane(), bits)).collect();
            return self.ir.build(&lanes);
        }
        let lvalue = self.lvalue(lvalue);
        if ty.is_void() { self.ir.nothing() } else { self.load(lvalue, ty) }
    }

    fn update(&mut self, target: ExprId, value: ExprId, gives_old: bool) -> Value {
        let (lvalue, ty) = (self.lvalue(target), self.program[value].ty);
        self.updates.push((lvalue, None));
        let new = self.value(value);
        let old = self.updates.pop().and_then(|(_, old)| old);
        self.store(lvalue, ty, new);
        old.filter(|_| gives_old).unwrap_or(new)
    }

    fn current(&mut self, ty: Type) -> Value {
        let innermost = self.updates.len() - 1;
        let old = self.load(self.updates[innermost].0, ty);
        self.updates[innermost].1 = Some(old);
        old
    }

    /// Evaluates left to right, except that a compound assignment reads its target last: `x += f()` sees what `f` wrote.
    pub fn in_order<L, R>(
        &mut self,
        left: ExprId,
        right: ExprId,
        lower_left: impl FnOnce(&mut Self, ExprId) -> L,
        lower_right: impl FnOnce(&mut Self, ExprId) -> R,
    ) -> (L, R) {
        let mut unconverted = left;
        while let ExprKind::Convert(inner) = self.program[unconverted].kind {
            unconverted = inner;
        }
        if matches!(self.program[unconverted].kind, ExprKind::Current) {
            let right = lower_right(self, right);
            return (lower_left(self, left), right);
        }
        (lower_left(self, left), lower_right(self, right))
    }

    fn vector(&mut self, parts: ExprList) -> Value {
        let mut lanes = SmallVec::<[Value; 16]>::new();
        for &part in &self.program[parts] {
            let part = self.value(part);
            lanes.extend((0..self.ir.ty(part).lanes).map(|lane| self.ir.extract(part, lane)));
        }
        self.ir.build(&lanes)
    }

    /// `result` is where an aggregate is returned.
    pub fn call(&mut self, expr: ExprId, callee: FunctionId, arguments: ExprList, result: Option<Value>) -> Value {
        let mut args = Values::from_iter(result);
        for &argument in &self.program[arguments] {
            let is_aggregate = self.program[argument].ty.is_aggregate();
            args.push(if is_aggregate { self.private_copy(argument).pointer } else { self.value(argument) });
        }
        let ty = if result.is_some() { clvk_ir::Type::VOID } else { self.program.types.ir(self.program[expr].ty) };
        let value = self.ir.emit(Op::Call(clvk_ir::FunctionId::from_u32(0)), ty, &args);
        self.calls.push(Call { value, block: self.ir.block, callee, span: self.program[expr].span });
        value
    }

    fn operation(&mut self, Operation { op, relaxed }: Operation, operands: ExprList, ty: clvk_ir::Type) -> Value {
        let args: Values = self.program[operands].iter().map(|&operand| self.value(operand)).collect();
        match (op, &args[..]) {
            (Op::Cast(cast), &[value]) if !relaxed => self.ir.cast(cast, ty, value),
            _ => {
                let flags = if relaxed { FloatFlags::all() - FloatFlags::ROUND_CORRECTLY } else { self.ir.flags };
                self.ir.push(Inst { op, ty, flags, args })
            }
        }
    }

    fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], ty: clvk_ir::Type) -> Value {
        let is_vector = self.program[condition].ty.is_vector();
        let mut budget = SELECT_BUDGET;
        let selects = ty != clvk_ir::Type::VOID && arms.iter().all(|&arm| self.is_harmless(arm, &mut budget));
        if !is_vector && !selects {
            return self.choose(condition, arms, ty, Self::value);
        }
        let mut test = self.value(condition);
        if is_vector {
            test = self.ir.compare_with(Compare::SLt, test, 0);
        }
        let [if_true, if_false] = arms.map(|arm| self.value(arm));
        match [if_true, if_false].map(|arm| self.ir.function.as_constant(arm).filter(|_| ty == clvk_ir::Type::BOOL)) {
            [_, Some(0)] => self.ir.alu(clvk_ir::Alu::And, &[test, if_true]),
            [Some(1), _] => self.ir.alu(clvk_ir::Alu::Or, &[test, if_false]),
            _ => self.ir.select(test, if_true, if_false),
        }
    }

    /// Runs one of two arms, and gives its value.
    pub fn choose(
        &mut self,
        condition: ExprId,
        arms: [ExprId; 2],
        ty: clvk_ir::Type,
        mut lower: impl FnMut(&mut Self, ExprId) -> Value,
    ) -> Value {
        let condition = self.value(condition);
        if let Some(truth) = self.ir.function.as_constant(condition) {
            return lower(self, arms[usize::from(truth == 0)]);
        }
        let [if_true, if_false, merge] = [(); 3].map(|()| self.ir.function.add_block());
        self.ir.branch(condition, if_true, if_false);
        let has_value = ty != clvk_ir::Type::VOID;
        for (block, arm) in [if_true, if_false].into_iter().zip(arms) {
            self.ir.block = block;
            let value = lower(self, arm);
            self.ir.jump(merge, &[value][..has_value.into()]);
        }
        self.ir.block = merge;
        if has_value { self.ir.function.add_block_param(merge, ty) } else { self.ir.nothing() }
    }

    /// Whether an expression is cheap, and may be evaluated where the program would not.
    fn is_harmless(&self, expr: ExprId, budget: &mut u32) -> bool {
        use ExprKind::*;
        let mut all = |cost: u32, operands: &[ExprId]| {
            budget.checked_sub(cost).is_some_and(|left| {
                *budget = left;
                operands.iter().all(|&operand| self.is_harmless(operand, budget))
            })
        };
        match self.program[expr].kind {
            Constant(_) => true,
            Variable(_) => self.program[expr].ty.space == Some(Space::Private),
            Load(inner) => all(0, &[inner]),
            Member(inner, _) | Swizzle(inner, _) | Convert(inner) | Reinterpret(inner) | Negate(inner) | Not(inner) => {
                all(1, &[inner])
            }
            ExprKind::Arithmetic { op, left, right, .. } => {
                !matches!(op, self::Arithmetic::Divide | self::Arithmetic::Remainder) && all(1, &[left, right])
            }
            ExprKind::Compare(_, left, right, _) => all(1, &[left, right]),
            Conditional(condition, if_true, if_false) => all(1, &[condition, if_true, if_false]),
            Vector(parts) => all(1, &self.program[parts]),
            ExprKind::Operation(operation, operands) => {
                self.program.operations[operation].op.effect() == Effect::Pure && all(2, &self.program[operands])
            }
            _ => false,
        }
    }
}
