//! Constants that must be known outside a function: lengths, scopes and initialisers.

use clvk_ir::{Initialiser, Relocation};
use rspirv::spirv::{Decoration, Op};

use crate::declarations::{Declarations, Definition};
use crate::types::{Shape, Ty, TypeData, in_memory};
use crate::words::{self, Instruction};
use crate::{Id, Result};

impl Declarations<'_> {
    /// The bits of a scalar constant that needs no computing.
    pub fn literal(&self, instruction: &Instruction) -> Result<Option<u64>> {
        let id = self.decorations.word(instruction.word(1)?, Decoration::SpecId);
        let given = id.and_then(|id| self.request.constants.get(&id)).copied();
        Ok(Some(match instruction.op {
            Op::ConstantTrue | Op::ConstantFalse => (instruction.op == Op::ConstantTrue).into(),
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                given.map_or(instruction.op == Op::SpecConstantTrue, |bits| bits != 0).into()
            }
            Op::Constant => words::number(instruction.from(2)),
            Op::SpecConstant => given.unwrap_or(words::number(instruction.from(2))),
            Op::ConstantSampler => {
                let [addressing, normalised, filter] = [2, 3, 4].map(|index| instruction.word(index).map(u64::from));
                addressing?.min(4) << 1 | normalised?.min(1) | 0x10 << filter?.min(1)
            }
            _ => return Ok(None),
        }))
    }

    pub fn integer(&mut self, id: Id) -> Result<u64> {
        match self.evaluate(id)?[..] {
            [(bits, None)] => Ok(bits),
            _ => refuse!("%{id} is not a constant integer"),
        }
    }

    pub fn initialiser(&mut self, id: Id, ty: &Ty) -> Result<Initialiser> {
        let mut initialiser = Initialiser::default();
        self.write_constant(id, ty, 0, &mut initialiser)?;
        Ok(initialiser)
    }

    fn write_constant(&mut self, id: Id, wanted: &Ty, offset: u32, output: &mut Initialiser) -> Result<()> {
        let (ty, definition) = match self.definitions.get(&id) {
            Some((ty, definition)) if ty.bytes == wanted.bytes && ty.ir()? == wanted.ir()? => (ty.clone(), *definition),
            _ => refuse!("%{id} is not a constant of the type that is needed"),
        };
        match (definition, &wanted.shape) {
            _ if ty.bytes == 0 => {}
            (Definition::Constant(Instruction { op: Op::ConstantNull | Op::Undef, .. }), _) => {}
            (
                Definition::Constant(parts @ Instruction { op: Op::ConstantComposite | Op::SpecConstantComposite, .. }),
                shape,
            ) => {
                for (index, &part) in (0..).zip(parts.from(2)) {
                    let (at, part_type) = match *shape {
                        Shape::Plain(vector) if vector.is_vector() && index < vector.lanes.into() => {
                            let lane = TypeData::plain(vector.lane());
                            (index * lane.bytes, lane)
                        }
                        _ => wanted.part(index).map(|(at, part)| (at, part.clone()))?,
                    };
                    self.write_constant(part, &part_type, offset + at, output)?;
                }
            }
            _ if wanted.is_aggregate() => refuse!("%{id} cannot be computed before the program runs"),
            _ => {
                let width = in_memory(ty.ir()?.lane()).bytes(self.module.pointer_bits);
                for (lane, (bits, target)) in (0..).zip(self.evaluate(id)?) {
                    let at = offset + lane * width;
                    if let Some(target) = target {
                        output.pointers.push(Relocation { offset: at, target, addend: bits as i64 });
                    }
                    output.bytes.resize(at as usize, 0);
                    output.bytes.extend(&if target.is_some() { 0 } else { bits }.to_le_bytes()[..width as usize]);
                }
            }
        }
        Ok(())
    }
}
