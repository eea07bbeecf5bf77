//! A shader's types, constants and blocks, by id.

use rspirv::dr::{self, Block, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, Word};

/// A value, with each lane zero-extended.
pub type Lanes = [u64; 4];

/// Of a scalar, a vector, a pointer, or the pair that a carry or a wide product gives.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub bits: u32,
    pub lanes: usize,
}

impl Shape {
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn lane_bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub fn bytes(self) -> u64 {
        (self.lane_bytes() * self.lanes) as u64
    }

    pub fn read_bytes(self, bytes: &[u8]) -> Lanes {
        let mut value = Lanes::default();
        for (lane, bytes) in value.iter_mut().zip(bytes.chunks(self.lane_bytes())) {
            *lane = bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)) & self.mask();
        }
        value
    }

    pub fn write_bytes(self, value: Lanes, bytes: &mut [u8]) {
        for (lane, bytes) in value.iter().zip(bytes.chunks_mut(self.lane_bytes())) {
            bytes.copy_from_slice(&lane.to_le_bytes()[..bytes.len()]);
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Type {
    pub shape: Shape,
    /// In memory. Our shaders' arrays have no padding, and their blocks have one member.
    pub bytes: u64,
    /// The element, first member or pointee.
    pub inner: Word,
}

pub struct Module {
    pub parsed: dr::Module,
    /// Of each type, and of each value's type.
    types: Vec<Type>,
    /// Each id's value before the shader runs.
    pub constants: Vec<Lanes>,
    /// Of each label, among the blocks.
    positions: Vec<usize>,
}

/// The id or number that an operand is.
pub fn word(operand: &Operand) -> Word {
    match *operand {
        Operand::IdRef(word)
        | Operand::IdScope(word)
        | Operand::IdMemorySemantics(word)
        | Operand::LiteralBit32(word)
        | Operand::LiteralExtInstInteger(word) => word,
        Operand::BuiltIn(built_in) => built_in as Word,
        _ => 0,
    }
}

impl Module {
    pub fn new(spirv: &[u32]) -> Result<Self, String> {
        let parsed = dr::load_words(spirv).map_err(|error| error.to_string())?;
        let ids = parsed.header.as_ref().map_or(0, |header| header.bound as usize);
        let (mut types, mut constants) = (vec![Type::default(); ids], vec![Lanes::default(); ids]);
        for inst in parsed.all_inst_iter() {
            let Some(id) = inst.result_id.map(|id| id as usize) else { continue };
            let operand = |position: usize| word(&inst.operands[position]);
            let held = |bits, lanes, inner| {
                let shape = Shape { bits, lanes };
                Type { shape, bytes: shape.bytes(), inner }
            };
            let inner = || types[operand(0) as usize];
            types[id] = match inst.class.opcode {
                Op::TypeBool => held(1, 1, 0),
                Op::TypeInt | Op::TypeFloat => held(operand(0), 1, 0),
                Op::TypeVector => held(inner().shape.bits, operand(1) as usize, operand(0)),
                Op::TypePointer => held(64, 1, operand(1)),
                Op::TypeStruct => Type { bytes: inner().bytes, ..held(inner().shape.bits, 2, operand(0)) },
                Op::TypeArray => {
                    Type { bytes: inner().bytes * constants[operand(1) as usize][0], ..held(0, 0, operand(0)) }
                }
                Op::TypeRuntimeArray => held(0, 0, operand(0)),
                _ => inst.result_type.map(|ty| types[ty as usize]).unwrap_or_default(),
            };
            constants[id] = match (inst.class.opcode, &inst.operands[..]) {
                (Op::ConstantTrue, _) => [1; 4],
                (Op::Constant, &[Operand::LiteralBit64(bits)]) => [bits; 4],
                (Op::Constant, _) => [operand(0).into(); 4],
                (Op::ConstantComposite, lanes) => {
                    std::array::from_fn(|lane| lanes.get(lane).map_or(0, |it| constants[word(it) as usize][0]))
                }
                _ => Lanes::default(),
            };
        }
        let mut positions = vec![0; ids];
        for (position, block) in parsed.functions[0].blocks.iter().enumerate() {
            positions[block.label_id().unwrap_or_default() as usize] = position;
        }
        Ok(Self { parsed, types, constants, positions })
    }

    pub fn ty(&self, id: Word) -> Type {
        self.types[id as usize]
    }

    pub fn entry(&self) -> &Block {
        &self.parsed.functions[0].blocks[0]
    }

    pub fn block(&self, label: Word) -> &Block {
        &self.parsed.functions[0].blocks[self.positions[label as usize]]
    }

    pub fn variables(&self) -> impl Iterator<Item = &Instruction> {
        self.parsed.types_global_values.iter().filter(|inst| inst.class.opcode == Op::Variable)
    }

    pub fn decoration(&self, id: Word, decoration: Decoration) -> Option<Word> {
        self.parsed.annotations.iter().find_map(|inst| match &inst.operands[..] {
            [Operand::IdRef(target), Operand::Decoration(kind), value] if (*target, *kind) == (id, decoration) => {
                Some(word(value))
            }
            _ => None,
        })
    }
}
