//! SPIR-V instructions as words. rspirv's own would bring its whole grammar into the library, and search it for each.

use rspirv::spirv::{self, Op, Word};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    IdRef(Word),
    LiteralBit32(Word),
}

impl From<Word> for Operand {
    fn from(word: Word) -> Self {
        Self::LiteralBit32(word)
    }
}

macro_rules! literals {
    (enumerations: $($enumeration:ident),*; masks: $($mask:ident),*) => {
        $(impl From<spirv::$enumeration> for Operand {
            fn from(value: spirv::$enumeration) -> Self {
                Self::LiteralBit32(value as Word)
            }
        })*
        $(impl From<spirv::$mask> for Operand {
            fn from(mask: spirv::$mask) -> Self {
                Self::LiteralBit32(mask.bits())
            }
        })*
    };
}

literals! {
    enumerations: AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op,
        GroupOperation, ImageFormat, MemoryModel, PackedVectorFormat, StorageClass;
    masks: FunctionControl, ImageOperands, LoopControl, MemoryAccess, SelectionControl
}

/// A string, with the zero byte that ends it.
pub fn text(text: &str) -> Vec<Operand> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | Word::from(byte)).into();
    text.as_bytes().chunks(4).chain(text.len().is_multiple_of(4).then_some(&[][..])).map(word).collect()
}

#[derive(PartialEq, Eq, Hash)]
pub struct Instruction {
    op: Op,
    ty: Option<Word>,
    id: Option<Word>,
    pub operands: Vec<Operand>,
}

impl Instruction {
    pub fn new(op: Op, ty: Option<Word>, id: Option<Word>, operands: Vec<Operand>) -> Self {
        Self { op, ty, id, operands }
    }

    fn write(&self, words: &mut Vec<Word>) {
        let start = words.len();
        words.push(self.op as Word);
        words.extend(self.ty);
        words.extend(self.id);
        words.extend(self.operands.iter().map(|&(Operand::IdRef(word) | Operand::LiteralBit32(word))| word));
        words[start] |= ((words.len() - start) as Word) << 16;
    }
}

/// The sections of a module, in their order.
#[derive(Default)]
pub struct Module {
    /// Capabilities, extensions and imports.
    pub preamble: Vec<Instruction>,
    pub memory_model: Option<Instruction>,
    pub entry_points: Vec<Instruction>,
    pub execution_modes: Vec<Instruction>,
    pub annotations: Vec<Instruction>,
    pub types_global_values: Vec<Instruction>,
    pub functions: Vec<Instruction>,
}

impl Module {
    /// `bound` is above every id.
    pub fn assemble(&self, minor_version: u8, bound: Word) -> Vec<Word> {
        let mut words = vec![spirv::MAGIC_NUMBER, 1 << 16 | Word::from(minor_version) << 8, 0, bound, 0];
        let sections: [&[_]; _] = [
            &self.preamble,
            self.memory_model.as_slice(),
            &self.entry_points,
            &self.execution_modes,
            &self.annotations,
            &self.types_global_values,
            &self.functions,
        ];
        sections.into_iter().flatten().for_each(|instruction| instruction.write(&mut words));
        words
    }
}
