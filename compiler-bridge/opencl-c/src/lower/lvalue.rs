//! Where an lvalue is, and how variables are aligned.

use clvk_ir::{MemoryAccess, Value};

use crate::tree::{Lanes, Program, Storage, VariableId};
use crate::types::Type;

/// Arrays are often read through pointers to wider types, up to `float4`.
const AGGREGATE_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub enum Lvalue {
    Memory(Memory),
    /// Some lanes of the vector of this type that lies in memory.
    Lanes(Memory, Type, Lanes),
    /// A variable that has no slot.
    Value(Value),
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub pointer: Value,
    pub access: MemoryAccess,
}

pub fn variable_align(program: &Program, id: VariableId) -> u32 {
    let variable = &program.variables[id];
    let by_size = 1 << program.types.bytes(variable.ty).clamp(1, AGGREGATE_ALIGN).ilog2();
    let is_defined_here = variable.data.is_some() || variable.storage == Storage::Slot;
    let generous = if variable.ty.is_aggregate() && is_defined_here { by_size } else { 1 };
    program.types.align(variable.ty).max(variable.align).max(generous)
}
