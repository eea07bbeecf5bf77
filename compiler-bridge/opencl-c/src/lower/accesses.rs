//! Lvalues and aggregates: where they are, how well they are aligned, and how they are read and written.

use clvk_ir::{Cast, Compare, FloatFlags, MemoryAccess, Op, Space, Value};
use smallvec::SmallVec;

use super::function::FunctionLowering;
use super::lvalue::{Lvalue, Memory, variable_align};
use crate::tree::{ExprId, ExprKind, Initialiser, Lanes, Storage, VariableId};
use crate::types::{Scalar, Type};

/// What is left of an alignment after a step of so many bytes.
fn align_after(align: u32, bytes: u64) -> u32 {
    1 << (u64::from(align) | bytes).trailing_zeros()
}

impl FunctionLowering<'_> {
    pub fn whole(&self, pointer: Value, ty: Type) -> Lvalue {
        Lvalue::Memory(Memory { pointer, access: MemoryAccess::aligned(self.program.types.align(ty.unqualified())) })
    }

    pub fn temporary(&mut self, ty: Type) -> Memory {
        let align = self.program.types.align(ty);
        Memory { pointer: self.ir.slot(self.program.types.bytes(ty), align), access: MemoryAccess::aligned(align) }
    }

    fn offset(&mut self, Memory { pointer, access }: Memory, bytes: u32) -> Memory {
        let align = align_after(access.align, bytes.into());
        Memory { pointer: self.ir.byte_offset(pointer, bytes), access: MemoryAccess { align, ..access } }
    }

    pub fn variable(&mut self, id: VariableId) -> Lvalue {
        if let Some(&lvalue) = self.locals.get(&id) {
            return lvalue;
        }
        let (variable, types) = (&self.program.variables[id], &self.program.types);
        let align = variable_align(self.program, id);
        let pointer = match variable.storage {
            Storage::Value => return Lvalue::Value(self.ir.function.undef(types.ir(variable.ty))),
            Storage::Slot => self.ir.slot(types.bytes(variable.ty), align),
            Storage::Static(_) => {
                let ty = clvk_ir::Type::pointer(variable.static_space());
                self.ir.function.floating(Op::GlobalAddress(self.globals.id(id)), ty)
            }
        };
        let lvalue = Lvalue::Memory(Memory { pointer, access: MemoryAccess::aligned(align) });
        self.locals.insert(id, lvalue);
        lvalue
    }

    /// Lowers an lvalue, or an aggregate's value, to the place where it lies.
    pub fn lvalue(&mut self, expr: ExprId) -> Lvalue {
        let ty = self.program[expr].ty;
        let mut lvalue = match self.program[expr].kind {
            ExprKind::Variable(variable) => self.variable(variable),
            ExprKind::Dereference(pointer) => Lvalue::Memory(self.pointer(pointer)),
            ExprKind::Member(record, bytes) => {
                let record = self.memory(record);
                Lvalue::Memory(self.offset(record, bytes))
            }
            ExprKind::Swizzle(vector, lanes) => match (self.lvalue(vector), self.program[vector].ty) {
                (Lvalue::Memory(memory), whole) => Lvalue::Lanes(memory, whole, lanes),
                (Lvalue::Lanes(memory, whole, outer), part) => {
                    // The lane past the end of three is undefined, and 15 is past the end of any but the widest.
                    let through = |lane| if lane < part.lanes() { outer.get(lane) } else { 15 };
                    Lvalue::Lanes(memory, whole, Lanes::new(&lanes.first(ty.lanes()).map(through).collect::<Vec<_>>()))
                }
                (Lvalue::Value(vector), _) => Lvalue::Value(self.swizzle(vector, lanes, ty.lanes())),
            },
            ExprKind::Temporary(value) => Lvalue::Memory(self.private_copy(value)),
            ExprKind::Load(lvalue) => return self.lvalue(lvalue),
            ExprKind::Assign(target, value) => {
                let source = self.memory(value);
                let target = self.memory(target);
                self.copy(target, source, ty);
                Lvalue::Memory(target)
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.lvalue(second)
            }
            ExprKind::After(code, last) => {
                self.statements(code);
                self.lvalue(last)
            }
            _ => Lvalue::Memory(self.private_copy(expr)),
        };
        if let Lvalue::Memory(memory) | Lvalue::Lanes(memory, ..) = &mut lvalue {
            // No other work-item sees private memory. There `volatile` matters only as a bar to relaxed arithmetic.
            let is_relaxed =
                self.ir.flags.intersects(FloatFlags::CONTRACT | FloatFlags::REASSOCIATE | FloatFlags::FINITE);
            let is_float = ty.as_number().is_some_and(|(scalar, _)| scalar.is_float());
            memory.access.volatile = ty.is_volatile() && (ty.space != Some(Space::Private) || is_relaxed && is_float);
        }
        lvalue
    }

    pub fn memory(&mut self, expr: ExprId) -> Memory {
        match self.lvalue(expr) {
            Lvalue::Memory(memory) => memory,
            _ => unreachable!("the checker gives memory to whatever is pointed at"),
        }
    }

    /// A pointer's value. One that comes from a known object has that object's alignment, packed or raised.
    pub fn pointer(&mut self, expr: ExprId) -> Memory {
        let types = &self.program.types;
        let ty = self.program[expr].ty;
        let pointee = types.pointee(ty).unwrap_or(Type::VOID);
        match self.program[expr].kind {
            ExprKind::AddressOf(lvalue) => self.memory(lvalue),
            ExprKind::PointerAdd { pointer, index, subtract } => {
                let (base, index_value) = self.in_order(pointer, index, Self::pointer, Self::value);
                let stride = types.bytes(pointee);
                let steps = self.ir.function.as_constant(index_value).unwrap_or(1);
                let index = self.index(index_value, self.program[index].ty, subtract);
                let align = align_after(base.access.align, steps.wrapping_mul(stride.into()));
                Memory {
                    pointer: self.ir.pointer_add(base.pointer, index, stride),
                    access: MemoryAccess::aligned(align),
                }
            }
            _ => Memory { pointer: self.value(expr), access: MemoryAccess::aligned(types.align(pointee)) },
        }
    }

    /// The signed `i32` or `i64` that a pointer steps by.
    fn index(&mut self, value: Value, ty: Type, negate: bool) -> Value {
        let is_narrow = ty == Type::INT || self.program.types.pointer_bytes == 4;
        let index = self.ir.resize(value, if is_narrow { clvk_ir::Type::I32 } else { clvk_ir::Type::I64 }, false);
        if negate { self.negate(index) } else { index }
    }

    /// A new slot that holds the value.
    pub fn private_copy(&mut self, value: ExprId) -> Memory {
        let ty = self.program[value].ty;
        let slot = self.temporary(ty);
        match self.program[value].kind {
            ExprKind::Call(callee, arguments) if ty.is_aggregate() => {
                _ = self.call(value, callee, arguments, Some(slot.pointer))
            }
            ExprKind::Conditional(condition, if_true, if_false) if ty.is_aggregate() => {
                self.choose(condition, [if_true, if_false], clvk_ir::Type::VOID, |lowering, arm| {
                    lowering.assign_to(Lvalue::Memory(slot), arm);
                    lowering.ir.nothing()
                });
            }
            _ => self.assign_to(Lvalue::Memory(slot), value),
        }
        slot
    }

    pub fn assign_to(&mut self, lvalue: Lvalue, value: ExprId) {
        let ty = self.program[value].ty;
        match lvalue {
            Lvalue::Memory(target) if ty.is_aggregate() => {
                let source = self.memory(value);
                self.copy(target, source, ty);
            }
            _ => {
                let value = self.value(value);
                self.store(lvalue, ty, value);
            }
        }
    }

    fn copy(&mut self, target: Memory, source: Memory, ty: Type) {
        let access = MemoryAccess {
            align: target.access.align.min(source.access.align),
            volatile: target.access.volatile || source.access.volatile,
        };
        let bytes = self.program.types.bytes(ty);
        if bytes > 0 {
            self.ir.emit(Op::Copy { bytes, access }, clvk_ir::Type::VOID, &[target.pointer, source.pointer]);
        }
    }

    pub fn initialise(&mut self, id: VariableId, values: &Initialiser) {
        let (variable, types) = (&self.program.variables[id], &self.program.types);
        if matches!(variable.storage, Storage::Static(_)) {
            return;
        }
        let Lvalue::Memory(memory) = self.variable(id) else {
            let value = self.value(values[0].1);
            self.locals.insert(id, Lvalue::Value(value));
            return;
        };
        let bytes = types.bytes(variable.ty);
        let covered = values.iter().fold(0, |end, &(offset, value)| {
            if offset <= end { end.max(offset + types.bytes(self.program[value].ty)) } else { end }
        });
        if covered < bytes {
            self.ir.emit(Op::Zero { bytes, access: memory.access }, clvk_ir::Type::VOID, &[memory.pointer]);
        }
        for &(offset, value) in values {
            if covered == bytes || !matches!(self.program[value].kind, ExprKind::Constant(0)) {
                let part = self.offset(memory, offset);
                self.assign_to(Lvalue::Memory(part), value);
            }
        }
    }

    pub fn load(&mut self, lvalue: Lvalue, ty: Type) -> Value {
        match lvalue {
            Lvalue::Value(value) => value,
            Lvalue::Memory(Memory { pointer, access }) if ty.as_scalar() == Some(Scalar::Bool) => {
                let byte = self.ir.load(clvk_ir::Type::I8, pointer, access);
                self.ir.compare_with(Compare::Ne, byte, 0)
            }
            Lvalue::Memory(Memory { pointer, access }) => self.ir.load(self.program.types.ir(ty), pointer, access),
            Lvalue::Lanes(memory, whole, lanes) => {
                let vector = self.load(Lvalue::Memory(memory), whole);
                self.swizzle(vector, lanes, ty.lanes())
            }
        }
    }

    pub fn store(&mut self, lvalue: Lvalue, ty: Type, mut value: Value) {
        match lvalue {
            Lvalue::Memory(Memory { pointer, access }) => {
                if ty.as_scalar() == Some(Scalar::Bool) {
                    value = self.ir.cast(Cast::ZeroExtend, clvk_ir::Type::I8, value);
                }
                self.ir.store(pointer, value, access);
            }
            // Another work-item may be writing the other lanes.
            Lvalue::Lanes(memory, whole, lanes) => {
                let width = self.ir.ty(value).bits() / 8;
                for (position, lane) in (0..).zip(lanes.first(ty.lanes())).filter(|&(_, lane)| lane < whole.lanes()) {
                    let (part, Memory { pointer, access }) =
                        (self.ir.extract(value, position), self.offset(memory, u32::from(lane) * width));
                    self.ir.store(pointer, part, access);
                }
            }
            Lvalue::Value(_) => unreachable!("the checker gives memory to whatever is assigned"),
        }
    }

    pub fn swizzle(&mut self, vector: Value, lanes: Lanes, count: u8) -> Value {
        let ty = self.ir.ty(vector);
        let lane = |lane| if lane < ty.lanes { self.ir.extract(vector, lane) } else { self.ir.constant(ty.lane(), 0) };
        let parts: SmallVec<[Value; 16]> = lanes.first(count).map(lane).collect();
        self.ir.build(&parts)
    }
}
