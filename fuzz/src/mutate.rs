//! Mutations that often leave a program legal, so that the stages after the parser are reached.

use fastrand::Rng;

/// Words that can stand in for one another.
const FAMILIES: &[&str] = &[
    "bool char uchar short ushort int uint long ulong half float double size_t void",
    "char2 uchar3 uchar4 short8 ushort2 int2 int3 int4 uint4 uint16 long2 ulong3 half4 float2 float3 float4 float8 double2",
    "global local constant private generic const volatile static",
    "+ - * / % & | ^ << >> < > == != && || , = += >>= ?",
    "0 1 2 3 7 8 16 31 32 63 64 255 65536 0x7fffffff 0x80000000 0xffffffffffffffff 0.0f 1e38f 1.5 OPAQUE(1)",
    "if while switch",
    "break continue return",
    "struct union",
    "x y w xy xyz lo hi odd s0 s7",
];

/// Applies `change` to most inputs, and libFuzzer's own mutations to the rest.
pub fn mostly(
    data: &mut [u8],
    size: usize,
    most: usize,
    seed: u32,
    change: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match change(&data[..size], &mut random) {
        Some(changed) if changed.len() <= most.min(data.len()) && random.u8(..8) > 0 => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn index<T>(items: &[T], random: &mut Rng) -> Option<usize> {
    random.choice(0..items.len())
}

/// Drops, repeats or moves one item.
fn rearrange<T: Clone>(items: &mut Vec<T>, random: &mut Rng) -> Option<()> {
    let from = index(items, random)?;
    let item = if random.bool() { items.remove(from) } else { items[from].clone() };
    if random.u8(..4) > 0 {
        items.insert(random.usize(from.saturating_sub(8)..=items.len().min(from + 8)), item);
    }
    Some(())
}

pub fn source(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    if random.u8(..4) == 0 {
        let mut lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
        rearrange(&mut lines, random)?;
        return Some(lines.concat());
    }
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_operator = |byte: &u8| b"+-*/%&|^<>=!".contains(byte);
    let mut words: Vec<_> =
        text.chunk_by(|a, b| is_word(a) && is_word(b) || is_operator(a) && is_operator(b)).collect();
    let places: Vec<_> = (0..words.len()).filter(|&at| is_word(&words[at][0]) || is_operator(&words[at][0])).collect();
    let chosen = index(&places, random)?;
    let members = |family: &'static str| family.split(' ').map(str::as_bytes).collect::<Vec<_>>();
    let old = if words[places[chosen]][0].is_ascii_digit() { b"0" } else { words[places[chosen]] };
    words[places[chosen]] = match FAMILIES.iter().position(|family| members(family).contains(&old)) {
        // Scalars and vectors change places too.
        Some(family) => {
            let family = if family < 2 && random.u8(..4) == 0 { 1 - family } else { family };
            random.choice(members(FAMILIES[family]))?
        }
        None => words[places[random.usize(chosen.saturating_sub(30)..=chosen)]],
    };
    Some(words.concat())
}

pub fn spirv(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_at_checked(5)?;
    let mut instructions = Vec::new();
    while let Some(first) = rest.first() {
        instructions.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    let other = instructions[index(&instructions, random)?].clone();
    let chosen = index(&instructions, random)?;
    let instruction = &mut instructions[chosen];
    let operand = random.choice(1..instruction.len())?;
    match random.u8(..6) {
        0 => rearrange(&mut instructions, random)?,
        // The core opcodes end near 400, and neighbours have similar operands.
        1 => instruction[0] = instruction[0] & !0xffff | random.u32(..404),
        2 => instruction[0] ^= random.u32(1..16),
        3 => instruction[operand] = instruction[operand].wrapping_add_signed(random.i32(-4..=4)),
        4 => instruction[operand] = random.choice([0, 1, 2, 3, 8, 16, 64, 1 << 16, 1 << 31, u32::MAX])?,
        _ => instruction[operand] = *other.get(operand)?,
    }
    Some(header.iter().chain(instructions.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect())
}
