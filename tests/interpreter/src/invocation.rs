//! Runs one invocation from barrier to barrier.

use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{Op, Word};

use crate::arithmetic;
use crate::memory::Memory;
use crate::module::{Lanes, Module, word};

/// Far more than any random kernel takes between two barriers.
const MOST_STEPS: usize = 100_000_000;

pub struct Invocation<'a> {
    module: &'a Module,
    /// By id.
    values: Vec<Lanes>,
    block: &'a Block,
    position: usize,
}

impl<'a> Invocation<'a> {
    /// `variables` has the address of each of the module's variables.
    pub fn new(module: &'a Module, variables: &[(Word, u64)]) -> Self {
        let mut values = module.constants.clone();
        variables.iter().for_each(|&(id, pointer)| values[id as usize][0] = pointer);
        Self { module, values, block: module.entry(), position: 0 }
    }

    /// Gives the place of the barrier where it waits, or `None` at its end.
    pub fn run(&mut self, memory: &mut Memory) -> Result<Option<(Option<Word>, usize)>, String> {
        for _ in 0..MOST_STEPS {
            let inst = &self.block.instructions[self.position];
            self.position += 1;
            let first = || self.value(&inst.operands[0])[0];
            match inst.class.opcode {
                Op::Return => return Ok(None),
                Op::ControlBarrier => return Ok(Some((self.block.label_id(), self.position))),
                Op::SelectionMerge | Op::LoopMerge | Op::MemoryBarrier => {}
                Op::Branch => self.jump(&inst.operands[0])?,
                Op::BranchConditional => self.jump(&inst.operands[if first() != 0 { 1 } else { 2 }])?,
                Op::Switch => {
                    let case = inst.operands[2..].chunks(2).find(|case| u64::from(word(&case[0])) == first());
                    self.jump(case.map_or(&inst.operands[1], |case| &case[1]))?;
                }
                Op::Store => {
                    let shape = self.module.ty(word(&inst.operands[1])).shape;
                    memory.store(first(), shape, self.value(&inst.operands[1]))?;
                }
                op => {
                    let id = inst.result_id.ok_or_else(|| format!("{op:?} is not interpreted"))?;
                    let mask = self.module.ty(id).shape.mask();
                    self.values[id as usize] = self.evaluate(id, inst, memory)?.map(|lane| lane & mask);
                }
            }
        }
        Err("the shader does not end".into())
    }

    fn value(&self, operand: &Operand) -> Lanes {
        self.values[word(operand) as usize]
    }

    /// All of the target's phis read before any is written.
    fn jump(&mut self, label: &Operand) -> Result<(), String> {
        let (source, target) = (self.block.label_id(), self.module.block(word(label)));
        let phis = target.instructions.iter().take_while(|inst| inst.class.opcode == Op::Phi);
        let incoming = phis.map(|phi| {
            let pair = phi.operands.chunks(2).find(|pair| Some(word(&pair[1])) == source)?;
            Some((phi.result_id?, self.value(&pair[0])))
        });
        let incoming: Vec<_> = incoming.collect::<Option<_>>().ok_or("a phi lacks a predecessor")?;
        (self.block, self.position) = (target, incoming.len());
        incoming.into_iter().for_each(|(id, value)| self.values[id as usize] = value);
        Ok(())
    }

    fn evaluate(&self, id: Word, inst: &Instruction, memory: &mut Memory) -> Result<Lanes, String> {
        let (op, operands, ty) = (inst.class.opcode, &inst.operands[..], self.module.ty(id));
        let scalar = |position: usize| self.value(&operands[position])[0];
        let first_type = || self.module.ty(word(&operands[0]));
        Ok(match op {
            Op::Variable => [memory.add_variable(self.module.ty(ty.inner).bytes); 4],
            Op::AccessChain => {
                let (mut pointer, mut pointee) = (scalar(0), self.module.ty(first_type().inner));
                for position in 1..operands.len() {
                    pointee = self.module.ty(pointee.inner);
                    // An index that is too large must not lead into the next object.
                    pointer += (scalar(position) * pointee.bytes).min(1 << 30);
                }
                [pointer; 4]
            }
            Op::Load | Op::AtomicLoad => memory.load(scalar(0), ty.shape)?,
            Op::AtomicAnd | Op::AtomicOr => {
                let old = memory.load(scalar(0), ty.shape)?;
                let new = if op == Op::AtomicAnd { old[0] & scalar(3) } else { old[0] | scalar(3) };
                memory.store(scalar(0), ty.shape, [new; 4])?;
                old
            }
            Op::CompositeConstruct => std::array::from_fn(|lane| scalar(lane.min(operands.len() - 1))),
            Op::CompositeExtract => [self.value(&operands[0])[word(&operands[1]) as usize]; 4],
            Op::Bitcast => {
                let mut bytes = [0; size_of::<Lanes>()];
                first_type().shape.write_bytes(self.value(&operands[0]), &mut bytes);
                ty.shape.read_bytes(&bytes)
            }
            Op::IAddCarry | Op::UMulExtended | Op::SMulExtended => {
                let [low, high] = arithmetic::extended(op, scalar(0), scalar(1), ty.shape.bits);
                [low, high, 0, 0]
            }
            Op::ExtInst => self.by_lane(ty.shape.lanes, &operands[2..], |lane, bits| {
                arithmetic::standard(word(&operands[1]), lane, bits)
            })?,
            _ => self.by_lane(ty.shape.lanes, operands, |lane, bits| arithmetic::core(op, lane, bits))?,
        })
    }

    fn by_lane(
        &self,
        lanes: usize,
        operands: &[Operand],
        compute: impl Fn([u64; 3], u32) -> Result<u64, String>,
    ) -> Result<Lanes, String> {
        let (mut result, bits) = (Lanes::default(), self.module.ty(word(&operands[0])).shape.bits);
        for (lane, result) in result[..lanes].iter_mut().enumerate() {
            *result = compute(std::array::from_fn(|nth| operands.get(nth).map_or(0, |it| self.value(it)[lane])), bits)?;
        }
        Ok(result)
    }
}
