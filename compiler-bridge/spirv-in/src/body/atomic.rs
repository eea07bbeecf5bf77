//! Atomics, fences and barriers.

use clvk_ir::{Alu, Atomic, Compare, Op as Ir, Space, Type, Value, memory};
use rspirv::spirv::{MemorySemantics as Semantics, Op, Scope};

use super::{Body, Operation};
use crate::library::{Sign, spell, spell_pointer};
use crate::words::Instruction;
use crate::{Id, Result};

impl Body<'_, '_> {
    /// Chooses by the bits of an operand, which need not be constant. Later entries win.
    fn by_semantics(&mut self, semantics: Id, table: &[(Semantics, u64)]) -> Result<Value> {
        let semantics = self.integer(semantics, Type::I32, false)?;
        let mut chosen = self.builder.word(0);
        for &(bits, meaning) in table {
            let (masked, meaning) =
                (self.builder.alu_with(Alu::And, semantics, bits.bits().into()), self.builder.word(meaning as u32));
            let is_set = self.builder.compare_with(Compare::Eq, masked, bits.bits().into());
            chosen = self.builder.select(is_set, meaning, chosen);
        }
        Ok(chosen)
    }

    fn order(&mut self, semantics: Id) -> Result<Value> {
        let orders = [
            (Semantics::ACQUIRE, memory::ACQUIRE),
            (Semantics::RELEASE, memory::RELEASE),
            (Semantics::ACQUIRE_RELEASE, memory::ACQUIRE_RELEASE),
            (Semantics::SEQUENTIALLY_CONSISTENT, memory::SEQUENTIAL),
        ];
        self.by_semantics(semantics, &orders)
    }

    fn fence_flags(&mut self, semantics: Id) -> Result<Value> {
        let mut flags = self.builder.word(0);
        for entry in [
            (Semantics::WORKGROUP_MEMORY, memory::LOCAL_FENCE),
            (Semantics::CROSS_WORKGROUP_MEMORY, memory::GLOBAL_FENCE),
            (Semantics::IMAGE_MEMORY, memory::IMAGE_FENCE),
        ] {
            let flag = self.by_semantics(semantics, &[entry])?;
            flags = self.builder.alu(Alu::Or, &[flags, flag]);
        }
        Ok(flags)
    }

    fn scope(&mut self, scope: Id) -> Result<Value> {
        let scope = self.integer(scope, Type::I32, false)?;
        let mut chosen = self.builder.word(memory::DEVICE as u32);
        for (number, meaning) in [
            (Scope::Workgroup, memory::WORK_GROUP),
            (Scope::Subgroup, memory::SUBGROUP),
            (Scope::Invocation, memory::WORK_ITEM),
        ] {
            let (is_it, meaning) =
                (self.builder.compare_with(Compare::Eq, scope, number as u64), self.builder.word(meaning as u32));
            chosen = self.builder.select(is_it, meaning, chosen);
        }
        Ok(chosen)
    }

    pub(super) fn synchronise(&mut self, instruction: &Instruction) -> Result<()> {
        let (name, values) = match instruction.op {
            Op::MemoryBarrier => {
                let (scope, semantics) = (instruction.word(0)?, instruction.word(1)?);
                (
                    "atomic_work_item_fence",
                    vec![self.fence_flags(semantics)?, self.order(semantics)?, self.scope(scope)?],
                )
            }
            Op::ControlBarrier => {
                let name =
                    if self.is_work_group(instruction.word(0)?)? { "work_group_barrier" } else { "sub_group_barrier" };
                (name, vec![self.fence_flags(instruction.word(2)?)?, self.scope(instruction.word(1)?)?])
            }
            _ => return self.library_code(Type::VOID, "wait_group_events(0, (private event_t *)0)", &[]).map(drop),
        };
        self.built_in(Type::VOID, name, Sign::Signed, &values).map(drop)
    }

    /// The pointer, order and scope with which every atomic instruction starts.
    ///
    /// The Khronos translator gives OpenCL C 1.x's atomics the scope of a work-group, though they must hold across
    /// the device. A wider scope is always right, so the memory's own is used.
    fn atomic_place(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let pointer = self.operand(instruction.word(0)?)?.value;
        let scope =
            if self.builder.ty(pointer).space() == Some(Space::Local) { memory::WORK_GROUP } else { memory::DEVICE };
        Ok(vec![pointer, self.order(instruction.word(2)?)?, self.builder.word(scope as u32)])
    }

    /// `operands` are the pointer, order and scope, then a value if the operation takes one.
    fn float_atomic(&mut self, name: &str, ty: Type, result: Type, operands: &[Value]) -> Result<Value> {
        let atomic = format!("volatile atomic_{}", spell(ty, Sign::Signed)?);
        let mut arguments = vec![(operands[0], spell_pointer(self.builder.ty(operands[0]), &atomic)?)];
        for &value in operands[3..].iter().chain(&operands[1..3]) {
            arguments.push(self.argument(value, Sign::Signed)?);
        }
        self.library_call(result, &format!("atomic_{name}_explicit"), &arguments)
    }

    pub(super) fn atomic_store(&mut self, instruction: &Instruction) -> Result<()> {
        let mut operands = self.atomic_place(instruction)?;
        let value = if instruction.op == Op::AtomicStore {
            self.operand(instruction.word(3)?)?.value
        } else {
            self.builder.word(0)
        };
        operands.push(value);
        match self.builder.ty(value) {
            ty if ty.is_float() => self.float_atomic("store", ty, Type::VOID, &operands),
            ty => self.integer_atomic(Atomic::Store, ty, &operands),
        }
        .map(drop)
    }

    fn integer_atomic(&mut self, atomic: Atomic, ty: Type, operands: &[Value]) -> Result<Value> {
        if ty != Type::I32 && (ty != Type::I64 || !self.declarations.request.target.int64_atomics) {
            refuse!("the device has no atomics of type {ty}");
        }
        Ok(self.builder.emit(Ir::Atomic(atomic), if atomic == Atomic::Store { Type::VOID } else { ty }, operands))
    }

    pub(super) fn atomic(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let Operation { ir: ty, instruction, .. } = operation;
        let (atomic, float_name) = match instruction.op {
            Op::AtomicLoad => (Some(Atomic::Load), Some("load")),
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => (Some(Atomic::Exchange), Some("exchange")),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (Some(Atomic::CompareExchange), None),
            Op::AtomicIAdd | Op::AtomicIIncrement => (Some(Atomic::Add), None),
            Op::AtomicISub | Op::AtomicIDecrement => (Some(Atomic::Sub), None),
            Op::AtomicAnd => (Some(Atomic::And), None),
            Op::AtomicOr => (Some(Atomic::Or), None),
            Op::AtomicXor => (Some(Atomic::Xor), None),
            Op::AtomicUMin => (Some(Atomic::UMin), None),
            Op::AtomicUMax => (Some(Atomic::UMax), None),
            Op::AtomicSMin => (Some(Atomic::SMin), None),
            Op::AtomicSMax => (Some(Atomic::SMax), None),
            Op::AtomicFAddEXT => (None, Some("fetch_add")),
            Op::AtomicFMinEXT => (None, Some("fetch_min")),
            Op::AtomicFMaxEXT => (None, Some("fetch_max")),
            _ => return Ok(None),
        };
        let mut operands = self.atomic_place(instruction)?;
        match instruction.op {
            Op::AtomicLoad => {}
            Op::AtomicIIncrement | Op::AtomicIDecrement => operands.push(self.builder.constant(*ty, 1)),
            Op::AtomicFlagTestAndSet => {
                operands.push(self.builder.word(1));
                let old = self.integer_atomic(Atomic::Exchange, Type::I32, &operands)?;
                return Ok(Some(self.builder.compare_with(Compare::Ne, old, 0)));
            }
            _ if atomic == Some(Atomic::CompareExchange) => {
                operands.extend([self.value_at(operation, 5)?, self.value_at(operation, 4)?])
            }
            _ => operands.push(self.value_at(operation, 3)?),
        }
        match (atomic, float_name) {
            (_, Some(name)) if ty.is_float() => self.float_atomic(name, *ty, *ty, &operands).map(Some),
            (Some(atomic), _) => self.integer_atomic(atomic, *ty, &operands).map(Some),
            _ => refuse!("the result must be a float"),
        }
    }
}
