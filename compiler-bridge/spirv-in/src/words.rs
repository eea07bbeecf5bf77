//! The binary form: a header, then instructions that each start with their length and opcode.

use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::{Result, environment};

const HEADER_WORDS: usize = 5;
/// `docs/language.md` lists this.
const MODULE_BYTES: usize = 64 << 20;

pub(crate) struct Words(Vec<u32>);

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    /// Where the instruction is, in words from the start of the module.
    pub offset: u32,
}

impl Words {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MODULE_BYTES {
            refuse!("the module exceeds the limit of {MODULE_BYTES} bytes");
        }
        let (words, rest) = bytes.as_chunks();
        let read = match words.first() {
            Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
            Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
            _ => refuse!("the module does not start with SPIR-V's magic number"),
        };
        if words.len() < HEADER_WORDS || !rest.is_empty() {
            refuse!("the module is truncated");
        }
        let [_, major, minor, _] = read(words[1]).to_be_bytes();
        if major != 1 || !environment::MINOR_VERSIONS.contains(&minor.into()) {
            refuse!("SPIR-V {major}.{minor} is not supported");
        }
        Ok(Self(words.iter().map(|&word| read(word)).collect()))
    }

    /// The module's instructions, without those that only carry debugging information.
    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let (mut instructions, mut offset) = (Vec::new(), HEADER_WORDS);
        let (mut has_memory_model, mut in_function) = (false, false);
        while let Some(&first) = self.0.get(offset) {
            let (length, opcode) = (first as usize >> 16, first & 0xffff);
            let Some(operands) = self.0.get(offset + 1..offset + length) else {
                refuse!("the instruction at word {offset} is truncated");
            };
            let Some(op) = Op::from_u32(opcode) else { refuse!("unknown opcode {opcode} at word {offset}") };
            has_memory_model |= op == Op::MemoryModel;
            if matches!(op, Op::Function | Op::FunctionEnd) {
                if in_function == (op == Op::Function) {
                    refuse!("misplaced Op{op:?} at word {offset}");
                }
                in_function = !in_function;
            }
            let is_hint = matches!(
                op,
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL | Op::LoopControlINTEL
            );
            if !is_hint && !matches!(op, Op::Nop | Op::Line | Op::NoLine) {
                instructions.push(Instruction { op, operands, offset: offset as u32 });
            }
            offset += length;
        }
        if in_function || !has_memory_model {
            refuse!(
                "the module is truncated: it lacks an {}",
                if in_function { "OpFunctionEnd" } else { "OpMemoryModel" }
            );
        }
        Ok(instructions)
    }
}

impl<'a> Instruction<'a> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| format!("Op{:?} has too few operands", self.op))
    }

    pub fn from(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The same instruction without its first operands.
    pub fn skip(&self, count: usize) -> Self {
        Self { operands: self.from(count), ..*self }
    }

    /// Says where a fault was found.
    pub fn locate(&self, fault: String) -> String {
        format!("Op{:?} at word {}: {fault}", self.op, self.offset)
    }
}

pub(crate) fn string(words: &[u32]) -> Result<String> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    if bytes.len() == words.len() * 4 {
        refuse!("a string is not terminated");
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A literal number of one or two words.
pub(crate) fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |value, &word| value << 32 | u64::from(word))
}
