//! Changes to SPIR-V, by instruction.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{index, rearrange};

const TYPE_OPCODES: RangeInclusive<u32> = 19..=38;
const LABEL_OPCODE: u32 = 248;

pub fn change(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_at_checked(5)?;
    let mut instructions = Vec::new();
    while let Some(first) = rest.first() {
        instructions.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    let chosen = index(&instructions, random)?;
    let operand = random.choice(1..instructions[chosen].len())?;
    let old = instructions[chosen][operand];
    match random.u8(..12) {
        0 => rearrange(&mut instructions, random)?,
        // The core opcodes end near 400, and neighbours have similar operands.
        1 => instructions[chosen][0] = instructions[chosen][0] & !0xffff | random.u32(..404),
        2 | 3 => instructions[chosen][0] ^= random.u32(1..16),
        4 => instructions[chosen][operand] = old.wrapping_add_signed(random.i32(-4..=4)),
        5 => instructions[chosen][operand] = random.choice([0, 1, 2, 3, 8, 16, 64, 1 << 16, 1 << 31, u32::MAX])?,
        6 => instructions[chosen][operand] = *instructions[index(&instructions, random)?].get(operand)?,
        _ => instructions[chosen][operand] = similar_id(&instructions, chosen, old, random)?,
    }
    Some(header.iter().chain(instructions.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect())
}

/// Another label for a label, another type of the same kind for a type, and an earlier value of a value's type.
fn similar_id(instructions: &[Vec<u32>], user: usize, id: u32, random: &mut Rng) -> Option<u32> {
    let is_type = |words: &[u32]| TYPE_OPCODES.contains(&(words[0] & 0xffff));
    let types: Vec<_> = instructions.iter().filter(|words| is_type(words)).filter_map(|words| words.get(1)).collect();
    // Each id, and what similar ids have in common.
    let definitions = instructions.iter().enumerate().filter_map(|(at, words)| match words[..] {
        [first, id, ..] if is_type(words) || first & 0xffff == LABEL_OPCODE => Some((id, first)),
        [_, ty, id, ..] if at < user && types.contains(&&ty) => Some((id, ty)),
        _ => None,
    });
    let definitions: Vec<_> = definitions.collect();
    let kind = definitions.iter().rfind(|definition| definition.0 == id)?.1;
    random
        .choice(definitions.iter().filter(|other| other.1 == kind && other.0 != id).map(|it| it.0).collect::<Vec<_>>())
}
