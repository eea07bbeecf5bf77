//! Constants that must be known outside a function: lengths, scopes and initialisers.

use clvk_ir::{Cast, Function, Global, Initialiser, Op as Ir, Relocation, Terminator, Value};
use rspirv::spirv::{Decoration, Op};

use crate::declarations::{Declarations, Definition};
use crate::types::{Shape, Ty, TypeData, in_memory};
use crate::words::{self, Instruction};
use crate::{Id, Result, body};

/// Each lane is bits, to which a pointer adds the address of a variable.
pub(crate) type Evaluated = Vec<(u64, Option<Global>)>;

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

    /// Operations are translated as in any function, and the optimiser folds them.
    fn evaluate(&mut self, id: Id) -> Result<Evaluated> {
        let Some((ty, definition)) = self.definitions.get(&id).cloned() else { refuse!("%{id} is not a constant") };
        if let Definition::Constant(instruction) = definition
            && let Some(bits) = self.literal(&instruction)?
        {
            return Ok(vec![(bits & ty.ir()?.mask(), None)]);
        }
        if let Some(known) = self.evaluated.get(&id) {
            return Ok(known.clone());
        }
        // A constant that is defined by itself finds this.
        self.evaluated.insert(id, Vec::new());
        let mut function = body::constant_function(self, id, ty.ir()?)?;
        clvk_ir::verify(&function, &self.module)?;
        clvk_passes::optimise(&mut function, &self.module, &clvk_interface::Tuning::default());
        let returned = function.reverse_postorder().into_iter().find_map(|block| match function[block].terminator {
            Terminator::Return(value) => value,
            _ => None,
        });
        let lanes = returned.and_then(|value| match function[value].op {
            Ir::Build => function[value].args.iter().map(|&lane| folded(&function, lane)).collect(),
            _ => Some(vec![folded(&function, value)?]),
        });
        let lanes = lanes.ok_or_else(|| format!("%{id} cannot be computed before the program runs"))?;
        self.evaluated.insert(id, lanes.clone());
        Ok(lanes)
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

fn folded(function: &Function, mut value: Value) -> Option<(u64, Option<Global>)> {
    let mut offset = 0u64;
    loop {
        let inst = &function[value];
        match inst.op {
            Ir::Const(bits) => return Some((bits.wrapping_add(offset), None)),
            Ir::Undef => return Some((0, None)),
            Ir::GlobalAddress(global) => return Some((offset, Some(global))),
            Ir::PointerAdd { stride } => {
                let index = function.ty(inst.args[1]).signed(function.as_constant(inst.args[1])?);
                offset = offset.wrapping_add_signed(index.wrapping_mul(stride.into()));
            }
            Ir::Cast(Cast::Space | Cast::PointerToInt | Cast::IntToPointer) => {}
            _ => return None,
        }
        value = inst.args[0];
    }
}
