//! Variables, loads, stores, copies and addresses.

use clvk_ir::{Alu, Cast, Compare, MemoryAccess, Op as Ir, Scalar, Space, Type, Value};
use rspirv::spirv::{self, MemorySemantics, Op};

use super::{Body, Operand, Operation};
use crate::Result;
use crate::library::{Sign, spell_pointer};
use crate::types::{Shape, Ty, TypeData, in_memory};
use crate::words::Instruction;

impl Operand {
    pub fn natural_access(&self, pointee: &TypeData) -> MemoryAccess {
        MemoryAccess::aligned(if self.is_packed { 1 } else { pointee.align })
    }
}

/// Applies one set of memory operands, and steps over it.
fn read_access(words: &mut &[u32], mut access: MemoryAccess) -> MemoryAccess {
    let mask = spirv::MemoryAccess::from_bits_truncate(words.split_off_first().copied().unwrap_or(0));
    access.volatile |= mask.contains(spirv::MemoryAccess::VOLATILE);
    if mask.contains(spirv::MemoryAccess::ALIGNED) {
        let given = words.split_off_first().filter(|align| align.is_power_of_two());
        access.align = given.copied().unwrap_or(access.align);
    }
    let scope_lists = mask & (spirv::MemoryAccess::ALIAS_SCOPE_INTEL_MASK | spirv::MemoryAccess::NO_ALIAS_INTEL_MASK);
    scope_lists.iter().for_each(|_| _ = words.split_off_first());
    access
}

impl Body<'_, '_> {
    pub(super) fn slot(&mut self, ty: &TypeData) -> Value {
        self.builder.slot(ty.bytes, ty.align)
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, bytes: u32, access: MemoryAccess) {
        if bytes > 0 {
            self.builder.emit(Ir::Copy { bytes, access }, Type::VOID, &[to, from]);
        }
    }

    pub(super) fn load(&mut self, ty: &Ty, pointer: Value, access: MemoryAccess) -> Result<Value> {
        if ty.is_aggregate() {
            let slot = self.builder.slot(ty.bytes, ty.align.max(access.align.min(16)));
            self.copy(slot, pointer, ty.bytes, MemoryAccess { align: access.align.min(16), ..access });
            return Ok(slot);
        }
        let ir = ty.ir()?;
        let value = self.builder.load(in_memory(ir), pointer, access);
        Ok(if ir.scalar == Scalar::Bool { self.builder.compare_with(Compare::Ne, value, 0) } else { value })
    }

    pub(super) fn store(&mut self, pointer: Value, Operand { value, ty, .. }: &Operand, access: MemoryAccess) {
        if ty.is_aggregate() {
            return self.copy(pointer, *value, ty.bytes, MemoryAccess { align: access.align.min(ty.align), ..access });
        }
        let value = self.builder.cast(Cast::ZeroExtend, in_memory(self.builder.ty(*value)), *value);
        self.builder.store(pointer, value, access);
    }

    /// The pointer with this id, and how it is accessed unless memory operands say otherwise.
    fn pointer(&mut self, id: u32) -> Result<(Value, Ty, MemoryAccess)> {
        let pointer = self.operand(id)?;
        let pointee = self.declarations.pointee(&pointer.ty)?;
        let volatile = self.is_volatile(id) || self.declarations.decorations.has_volatile_member(pointee.id);
        let access = MemoryAccess { volatile, ..pointer.natural_access(&pointee) };
        Ok((pointer.value, pointee, access))
    }

    fn is_volatile(&self, pointer: u32) -> bool {
        self.volatile.contains(&pointer) || self.declarations.decorations.is_volatile(pointer)
    }

    /// A decoration is on an object, so it holds for the pointers to the object's parts.
    pub(super) fn inherit_volatility(&mut self, operation: &Operation) {
        let derives = matches!(
            operation.instruction.op,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::Bitcast
                | Op::CopyObject
                | Op::PtrCastToGeneric
                | Op::GenericCastToPtr
        );
        if derives && operation.word(0).and_then(|base| self.pointer(base)).is_ok_and(|(.., access)| access.volatile) {
            self.volatile.insert(operation.id);
        }
    }

    pub(super) fn memory_statement(&mut self, instruction: &Instruction) -> Result<()> {
        let (to, ty, access) = self.pointer(instruction.word(0)?)?;
        if instruction.op == Op::Store {
            let value = self.operand(instruction.word(1)?)?;
            self.store(to, &value, read_access(&mut instruction.from(2), access));
            return Ok(());
        }
        let (from, _, from_access) = self.pointer(instruction.word(1)?)?;
        let is_sized = instruction.op == Op::CopyMemorySized;
        let all = instruction.from(2 + usize::from(is_sized));
        let mut rest = all;
        let access = read_access(&mut rest, access);
        let from_access = read_access(&mut if rest.is_empty() { all } else { rest }, from_access);
        let access = MemoryAccess {
            align: access.align.min(from_access.align),
            volatile: access.volatile || from_access.volatile,
        };
        if !is_sized {
            self.copy(to, from, ty.bytes, access);
            return Ok(());
        }
        let size = self.operand(instruction.word(2)?)?.value;
        match self.builder.function.as_constant(size).and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(bytes) => self.copy(to, from, bytes, access),
            None => {
                let byte = if access.volatile { "volatile uchar" } else { "uchar" };
                let [to, from] =
                    [to, from].map(|pointer| spell_pointer(self.builder.ty(pointer), byte).map(|ty| (pointer, ty)));
                let arguments = [to?, from?, self.argument(size, Sign::Unsigned)?];
                self.library_code(Type::VOID, "for (size_t i = 0; i < a2; i++) a0[i] = a1[i]", &arguments)?;
            }
        }
        Ok(())
    }

    pub(super) fn memory(&mut self, operation: &Operation) -> Result<Option<Value>> {
        Ok(Some(match operation.instruction.op {
            Op::Load => {
                self.note_built_in_load(operation.id, operation.word(0)?);
                let (pointer, _, access) = self.pointer(operation.word(0)?)?;
                self.load(&operation.ty, pointer, read_access(&mut operation.instruction.from(1), access))?
            }
            Op::Variable => {
                let ty = self.declarations.pointee(&operation.ty)?;
                let align = self.declarations.alignment(operation.id, &ty)?;
                let slot = self.builder.slot(ty.bytes, align);
                if let Some(&initial) = operation.instruction.operands.get(1) {
                    let initial = self.operand(initial)?;
                    self.store(slot, &initial, MemoryAccess::aligned(align));
                }
                slot
            }
            Op::SizeOf => {
                let pointer = self.operand_at(operation, 0)?;
                self.builder.word(self.declarations.pointee(&pointer.ty)?.bytes)
            }
            Op::PtrDiff => {
                let [left, right] = [self.operand_at(operation, 0)?, self.operand_at(operation, 1)?];
                let (size, stride) = (self.declarations.module.size_type(), self.declarations.pointee(&left.ty)?.bytes);
                let addresses = [left, right].map(|pointer| self.builder.cast(Cast::PointerToInt, size, pointer.value));
                let bytes = self.builder.alu(Alu::Sub, &addresses);
                let elements = self.builder.alu_with(Alu::SDiv, bytes, stride.max(1).into());
                self.builder.resize(elements, operation.ir, true)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.value_at(operation, 0)?;
                let mut semantics = self.builder.word(0);
                for (space, bit) in [
                    (Space::Local, MemorySemantics::WORKGROUP_MEMORY),
                    (Space::Global, MemorySemantics::CROSS_WORKGROUP_MEMORY),
                ] {
                    let (is_there, bit) =
                        (self.builder.emit(Ir::InSpace(space), Type::BOOL, &[pointer]), self.builder.word(bit.bits()));
                    semantics = self.builder.select(is_there, bit, semantics);
                }
                semantics
            }
            _ => return Ok(None),
        }))
    }

    fn index(&mut self, pointer: Value, index: u32, stride: u32) -> Result<Value> {
        let is_wide = self.operand(index)?.ty.bytes == 8;
        let index = self.integer(index, if is_wide { Type::I64 } else { Type::I32 }, true)?;
        let is_zero = self.builder.function.as_constant(index) == Some(0) || stride == 0;
        Ok(if is_zero { pointer } else { self.builder.pointer_add(pointer, index, stride) })
    }

    pub(super) fn access_chain(&mut self, operation: &Operation, is_packed: &mut bool) -> Result<Value> {
        let base = self.operand_at(operation, 0)?;
        let (mut pointer, mut ty) = (base.value, self.declarations.pointee(&base.ty)?);
        let mut indices = operation.instruction.from(1);
        *is_packed = base.is_packed;
        if matches!(operation.instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            pointer = self.index(pointer, operation.word(1)?, ty.bytes)?;
            indices = &indices[1..];
        }
        for &index in indices {
            *is_packed |= ty.is_packed();
            (pointer, ty) = match &ty.shape {
                Shape::Array(element, _) => (self.index(pointer, index, element.bytes)?, element.clone()),
                Shape::Plain(vector) if vector.is_vector() => {
                    let lane = TypeData::plain(vector.lane());
                    (self.index(pointer, index, lane.bytes)?, lane)
                }
                _ => {
                    let (offset, member) = ty.part(self.declarations.integer(index)?.try_into().unwrap_or(u32::MAX))?;
                    (self.builder.byte_offset(pointer, offset), member.clone())
                }
            };
        }
        Ok(pointer)
    }
}
