//! The values of ids: results, and the module's constants and variables.

use clvk_ir::{GlobalData, Linkage, MemoryAccess, Op as Ir, Space, Type, Value};
use rspirv::spirv::{BuiltIn, Op};

use super::{Body, Operand, Operation};
use crate::declarations::Definition;
use crate::types::Ty;
use crate::words::Instruction;
use crate::{Id, Result};

const CONSTANT_NESTING: u32 = 512;
/// A constant aggregate up to this size is built by stores, which fold away; a larger one is copied from a table.
const STORED_CONSTANT_BYTES: u32 = 256;
const CONSTANT_VALUE_BYTES: u32 = 1 << 20;

impl<'a> Body<'_, 'a> {
    pub(super) fn operand(&mut self, id: Id) -> Result<Operand> {
        if let Some(operand) = self.operands.get(&id) {
            return Ok(operand.clone());
        }
        let Some((ty, definition)) = self.declarations.definitions.get(&id).cloned() else {
            refuse!("%{id} is not a value that is defined before this use");
        };
        if self.constant_depth == CONSTANT_NESTING {
            refuse!("constants exceed the limit of {CONSTANT_NESTING} levels of nesting");
        }
        self.constant_depth += 1;
        let place = (std::mem::replace(&mut self.builder.block, self.prologue), self.builder.flags);
        let value = match definition {
            Definition::Constant(instruction) => self.constant(id, &ty, &instruction)?,
            Definition::Variable(global) => self.builder.function.floating(Ir::GlobalAddress(global), ty.ir()?),
            Definition::BuiltIn(built_in) => self.built_in_variable(built_in, &ty)?,
        };
        (self.builder.block, self.builder.flags) = place;
        self.constant_depth -= 1;
        Ok(self.operands.entry(id).or_insert(Operand { value, ty, is_packed: false }).clone())
    }

    pub(super) fn operand_at(&mut self, operation: &Operation, index: usize) -> Result<Operand> {
        self.operand(operation.word(index)?)
    }

    pub(super) fn value_at(&mut self, operation: &Operation, index: usize) -> Result<Value> {
        Ok(self.operand_at(operation, index)?.value)
    }

    pub(super) fn values(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| Ok(self.operand(id)?.value)).collect()
    }

    /// A scalar integer, truncated or extended.
    pub(super) fn integer(&mut self, id: Id, ty: Type, signed: bool) -> Result<Value> {
        let value = self.operand(id)?.value;
        if !self.builder.ty(value).is_int() || self.builder.ty(value).is_vector() {
            refuse!("%{id} is not a scalar integer");
        }
        Ok(self.builder.resize(value, ty, signed))
    }

    fn constant(&mut self, id: Id, ty: &Ty, instruction: &Instruction<'a>) -> Result<Value> {
        let ir = ty.ir()?;
        if let Some(bits) = self.declarations.literal(instruction)? {
            if ir.is_vector() || ir.bits() == 0 {
                refuse!("the constant %{id} is not a scalar");
            }
            return Ok(self.builder.constant(ir, bits));
        }
        let (op, first_operand) = match instruction.op {
            Op::Undef => (Op::Undef, 2),
            Op::ConstantNull => return self.null(ty),
            Op::SpecConstantOp => match Op::from_u32(instruction.word(2)?).filter(|&op| may_be_constant(op)) {
                Some(op) => (op, 3),
                None => refuse!("the constant %{id} has an operation that a constant cannot have"),
            },
            _ if ty.bytes > STORED_CONSTANT_BYTES => return self.table(id, ty),
            _ => (Op::CompositeConstruct, 2),
        };
        let instruction = Instruction { op, ..instruction.skip(first_operand) };
        Ok(self.define(Operation { id, ty: ty.clone(), ir, instruction })?.value)
    }

    fn null(&mut self, ty: &Ty) -> Result<Value> {
        if !ty.is_aggregate() {
            return Ok(self.builder.constant(ty.ir()?, 0));
        }
        let slot = self.slot(ty);
        self.builder.emit(Ir::Zero { bytes: ty.bytes, access: MemoryAccess::aligned(ty.align) }, Type::VOID, &[slot]);
        Ok(slot)
    }

    fn table(&mut self, id: Id, ty: &Ty) -> Result<Value> {
        if ty.bytes > CONSTANT_VALUE_BYTES {
            refuse!("the constant %{id} exceeds the limit of {CONSTANT_VALUE_BYTES} bytes for a value");
        }
        let initialiser = Some(self.declarations.initialiser(id, ty)?);
        let (name, linkage, space) = (format!("%{id}"), Linkage::Internal, Space::Constant);
        let table = GlobalData { name, linkage, space, bytes: ty.bytes, align: ty.align, initialiser };
        let table = self.declarations.add_global(table)?;
        let (slot, table) =
            (self.slot(ty), self.builder.function.floating(Ir::GlobalAddress(table), Type::pointer(space)));
        self.copy(slot, table, ty.bytes, MemoryAccess::aligned(ty.align));
        Ok(slot)
    }

    /// The Khronos translator turns `get_global_size(axis)` into an extraction, which SPIR-V leaves undefined past 2.
    pub(super) fn note_built_in_load(&mut self, result: Id, pointer: Id) {
        use BuiltIn::*;
        if let Some((_, Definition::BuiltIn(built_in))) = self.declarations.definitions.get(&pointer) {
            let is_size = matches!(built_in, GlobalSize | WorkgroupSize | EnqueuedWorkgroupSize | NumWorkgroups);
            self.beyond_axes.insert(result, is_size.into());
        }
    }

    /// A private copy, so that the pointer can be cast and indexed like any other.
    fn built_in_variable(&mut self, built_in: BuiltIn, pointer: &Ty) -> Result<Value> {
        let ty = self.declarations.pointee(pointer)?;
        let (ir, (name, has_axes)) = (ty.ir()?, query(built_in)?);
        let value = if has_axes {
            let lane = |axis| self.library_code(ir.lane(), &format!("{name}({axis})"), &[]);
            let lanes = (0..ir.lanes).map(lane).collect::<Result<Vec<_>>>()?;
            self.builder.build(&lanes)
        } else {
            self.library_call(ir, name, &[])?
        };
        let slot = self.slot(&ty);
        self.builder.store(slot, value, MemoryAccess::aligned(ty.align));
        Ok(slot)
    }
}

fn may_be_constant(op: Op) -> bool {
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    within(Op::AccessChain, Op::PtrAccessChain)
        || within(Op::VectorShuffle, Op::CompositeInsert)
        || within(Op::ConvertFToU, Op::FMod)
        || within(Op::LogicalEqual, Op::Not)
        || op == Op::InBoundsPtrAccessChain
}

/// The function that gives a built-in variable, and whether it takes an axis.
fn query(built_in: BuiltIn) -> Result<(&'static str, bool)> {
    Ok(match built_in {
        BuiltIn::GlobalInvocationId => ("get_global_id", true),
        BuiltIn::GlobalSize => ("get_global_size", true),
        BuiltIn::GlobalOffset => ("get_global_offset", true),
        BuiltIn::LocalInvocationId => ("get_local_id", true),
        BuiltIn::WorkgroupSize => ("get_local_size", true),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
        BuiltIn::WorkgroupId => ("get_group_id", true),
        BuiltIn::NumWorkgroups => ("get_num_groups", true),
        BuiltIn::WorkDim => ("get_work_dim", false),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", false),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", false),
        BuiltIn::SubgroupSize => ("get_sub_group_size", false),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", false),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", false),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
        BuiltIn::SubgroupId => ("get_sub_group_id", false),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", false),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", false),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", false),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", false),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", false),
        other => refuse!("{other:?} is not one of OpenCL's built-in variables"),
    })
}
