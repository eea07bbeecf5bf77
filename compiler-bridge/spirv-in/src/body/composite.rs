//! Building vectors and aggregates, and taking them apart.

use clvk_ir::{Compare, MemoryAccess, Type, Value};
use rspirv::spirv::Op;

use super::{Body, Operand, Operation};
use crate::Result;
use crate::types::{Shape, Ty, TypeData};

/// The offset, type and alignment of the part that literal indices name.
fn locate(whole: &Ty, indices: &[u32]) -> Result<(u32, Ty, MemoryAccess)> {
    let (mut offset, mut ty, mut align) = (0, whole.clone(), whole.align);
    for &index in indices {
        let (at, part) = match ty.shape {
            Shape::Plain(vector) if vector.is_vector() && index < vector.lanes.into() => {
                let lane = TypeData::plain(vector.lane());
                (index * lane.bytes, lane)
            }
            _ => ty.part(index).map(|(at, part)| (at, part.clone()))?,
        };
        (offset, align, ty) = (offset + at, align.min(part.align), part);
    }
    Ok((offset, ty, MemoryAccess::aligned(align)))
}

impl Body<'_, '_> {
    pub(super) fn composite(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let Operation { ty, ir, instruction, .. } = operation;
        Ok(Some(match instruction.op {
            Op::Undef if ty.is_aggregate() => self.slot(ty),
            Op::Undef => self.builder.function.undef(*ir),
            Op::CopyObject | Op::ExpectKHR => self.value_at(operation, 0)?,
            Op::CopyLogical => {
                let source = self.operand_at(operation, 0)?;
                let copy = self.slot(ty);
                self.copy_parts(copy, ty, source.value, &source.ty, ty.align.min(source.ty.align), &mut 0)?;
                copy
            }
            Op::Select => {
                let [condition, if_true, if_false] = [0, 1, 2].map(|index| self.value_at(operation, index));
                self.builder.select(condition?, if_true?, if_false?)
            }
            Op::CompositeConstruct if ty.is_aggregate() => {
                let slot = self.slot(ty);
                for (index, &id) in (0..).zip(instruction.operands) {
                    let part = self.operand(id)?;
                    self.insert(slot, ty, &[index], &part)?;
                }
                slot
            }
            Op::CompositeConstruct => {
                let parts = self.values(instruction.operands)?;
                let lanes: Vec<_> = parts.into_iter().flat_map(|part| self.lanes(part)).collect();
                self.vector(*ir, &lanes)?
            }
            Op::CompositeExtract => self.extract(operation)?,
            Op::CompositeInsert => {
                let (part, whole) = (self.operand_at(operation, 0)?, self.operand_at(operation, 1)?);
                if ty.is_aggregate() {
                    let copy = self.load(ty, whole.value, MemoryAccess::aligned(ty.align))?;
                    self.insert(copy, ty, instruction.from(2), &part)?;
                    copy
                } else {
                    let mut lanes = self.lanes(whole.value);
                    *lanes.get_mut(operation.word(2)? as usize).ok_or("the vector has no such lane")? = part.value;
                    self.vector(*ir, &lanes)?
                }
            }
            Op::VectorShuffle => {
                let (first, second) = (self.value_at(operation, 0)?, self.value_at(operation, 1)?);
                let (sources, undefined) =
                    ([self.lanes(first), self.lanes(second)].concat(), self.builder.function.undef(ir.lane()));
                let pick = |&index: &u32| sources.get(index as usize).copied().unwrap_or(undefined);
                self.vector(*ir, &instruction.from(2).iter().map(pick).collect::<Vec<_>>())?
            }
            Op::VectorExtractDynamic => {
                let vector = self.value_at(operation, 0)?;
                let lanes = self.lanes_and_choice(vector, operation.word(1)?)?;
                let beyond = self.beyond_axes.get(&operation.word(0)?).map(|&bits| self.builder.constant(*ir, bits));
                let choose = |other, &(lane, is_chosen)| self.builder.select(is_chosen, lane, other);
                lanes[usize::from(beyond.is_none())..].iter().fold(beyond.unwrap_or(lanes[0].0), choose)
            }
            Op::VectorInsertDynamic => {
                let (vector, new) = (self.value_at(operation, 0)?, self.value_at(operation, 1)?);
                let lanes = self.lanes_and_choice(vector, operation.word(2)?)?.into_iter();
                let lanes: Vec<_> = lanes.map(|(lane, is_chosen)| self.builder.select(is_chosen, new, lane)).collect();
                self.vector(*ir, &lanes)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn vector(&mut self, ty: Type, lanes: &[Value]) -> Result<Value> {
        if lanes.len() != ty.lanes.into() || lanes.iter().any(|&lane| self.builder.ty(lane) != ty.lane()) {
            refuse!("the lanes do not make a vector of the result's type");
        }
        Ok(self.builder.build(lanes))
    }

    /// Each lane, and whether it is the one with this index.
    fn lanes_and_choice(&mut self, vector: Value, index: u32) -> Result<Vec<(Value, Value)>> {
        let index = self.integer(index, Type::I32, false)?;
        let lanes = (0..).zip(self.lanes(vector));
        Ok(lanes.map(|(number, lane)| (lane, self.builder.compare_with(Compare::Eq, index, number))).collect())
    }

    fn extract(&mut self, operation: &Operation) -> Result<Value> {
        let whole = self.operand_at(operation, 0)?;
        let (offset, ty, access) = locate(&whole.ty, operation.instruction.from(1))?;
        if !whole.ty.is_aggregate() {
            return Ok(self.builder.extract(whole.value, operation.word(1)? as u8));
        }
        let pointer = self.builder.byte_offset(whole.value, offset);
        self.load(&ty, pointer, access)
    }

    fn insert(&mut self, whole: Value, ty: &Ty, indices: &[u32], part: &Operand) -> Result<()> {
        let (offset, wanted, access) = locate(ty, indices)?;
        if wanted.bytes != part.ty.bytes {
            refuse!("a part does not have the type that its place needs");
        }
        let pointer = self.builder.byte_offset(whole, offset);
        self.store(pointer, part, access);
        Ok(())
    }

    /// Between types with the same members, which packing may have put in different places.
    fn copy_parts(
        &mut self,
        to: Value,
        to_type: &Ty,
        from: Value,
        from_type: &Ty,
        align: u32,
        count: &mut u32,
    ) -> Result<()> {
        const PARTS: u32 = 1 << 12;
        *count += 1;
        if *count > PARTS {
            refuse!("the copy exceeds the limit of {PARTS} parts");
        }
        if to_type.id == from_type.id || !to_type.is_aggregate() {
            self.copy(to, from, to_type.bytes.min(from_type.bytes), MemoryAccess::aligned(align.min(to_type.align)));
            return Ok(());
        }
        for (index, (to_offset, to_part)) in (0..).map_while(|index| Some((index, to_type.part(index).ok()?))) {
            let (from_offset, from_part) = from_type.part(index)?;
            let (to, from) = (self.builder.byte_offset(to, to_offset), self.builder.byte_offset(from, from_offset));
            self.copy_parts(to, to_part, from, from_part, align.min(to_part.align).min(from_part.align), count)?;
        }
        Ok(())
    }
}
