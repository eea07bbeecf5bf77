//! Mutations that often leave a program legal, so that the stages after the parser are reached.

pub mod source;
pub mod spirv;

use fastrand::Rng;

use crate::Circumstances;

/// Applies `change` to most programs and libFuzzer's own mutations to the rest. Some move to other circumstances.
pub fn mostly(
    data: &mut [u8],
    size: usize,
    most: usize,
    seed: u32,
    change: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let (program, circumstances) = data[..size].split_at(size.saturating_sub(Circumstances::BYTES));
    let circumstances = if random.u8(..3) == 0 { random.u32(..).to_le_bytes().into() } else { circumstances.to_vec() };
    let changed = (0..4).find_map(|_| change(program, &mut random)).map(|program| [program, circumstances].concat());
    match changed {
        Some(changed) if changed.len() <= most.min(data.len()) && random.u8(..10) > 0 => {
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
