//! Keeps small private arrays in values, indexing them by selection. Drivers put an array that is indexed at run time
//! in device memory, which costs far more than a few selects.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Alu, Block, Builder, Compare, Function, Inst, Op, Ssa, Type, Value};
use clvk_passes::SELECTED_BYTES;
use rustc_hash::FxHashMap;

use super::{Array, Storage};

/// For all arrays together, since each word takes a register for as long as it is live.
const TOTAL_BYTES: u32 = 256;

/// The elements that blocks have set or needed so far, by block, array and position.
#[derive(Default)]
struct Elements {
    current: FxHashMap<(Block, u32, u32), Value>,
    /// Stand-ins for what a block finds on entry.
    incoming: Vec<((Block, u32, u32), Value)>,
}

impl Elements {
    fn get(&mut self, builder: &mut Builder, array: u32, position: u32, ty: Type) -> Value {
        *self.current.entry((builder.block, array, position)).or_insert_with_key(|&key| {
            let value = builder.function.values.push(Inst::new(Op::BlockParam, ty, &[]));
            self.incoming.push((key, value));
            value
        })
    }
}

pub fn run(function: &mut Function, arrays: &[Array]) {
    let mut room = TOTAL_BYTES;
    let length = |array: &Array| match array.storage {
        Storage::Private { bytes, .. } if bytes <= SELECTED_BYTES.min(room) => {
            room -= bytes;
            Some(bytes.div_ceil(array.element.bytes(0)))
        }
        _ => None,
    };
    let lengths: Vec<_> = arrays.iter().map(length).collect();
    if room == TOTAL_BYTES {
        return;
    }
    let mut elements = Elements::default();
    let mut stored = std::collections::BTreeSet::new();
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::ArrayLoad(access) | Op::ArrayStore(access), args, .. } = builder.function[value].clone()
        else {
            return None;
        };
        let (array, index) = (access.array, args[0]);
        let (length, ty) = (lengths[array as usize]?, arrays[array as usize].element);
        let fixed = builder.function.as_constant(index).map(|position| (position as u32).min(length - 1));
        let positions = fixed.map_or(0..length, |position| position..position + 1);
        let Some(&new) = args.get(1) else {
            let choices = positions.map(|position| elements.get(builder, array, position, ty)).collect();
            return Some(choose(builder, index, choices));
        };
        for position in positions {
            let mut element = new;
            if fixed.is_none() {
                let old = elements.get(builder, array, position, ty);
                let is_hit = builder.compare_with(Compare::Eq, index, position.into());
                element = builder.select(is_hit, new, old);
            }
            elements.current.insert((builder.block, array, position), element);
            stored.insert((builder.block, array, position));
        }
        Some(builder.nothing())
    });

    let cfg = &Cfg::new(function);
    let dominators = &Dominators::new(cfg);
    let mut ssa = Ssa::new(cfg, dominators);
    let declare = |(array, length): (&Array, &Option<u32>)| {
        (0..length.unwrap_or(0)).map(|_| ssa.declare(array.element)).collect()
    };
    let variables: Vec<Vec<_>> = arrays.iter().zip(&lengths).map(declare).collect();
    for key @ (block, array, position) in stored {
        ssa.define(variables[array as usize][position as usize], block, elements.current[&key]);
    }
    let found = |((block, array, position), stand_in): ((Block, u32, u32), Value)| {
        (stand_in, ssa.at_start(function, variables[array as usize][position as usize], block))
    };
    let replacements: Vec<_> = elements.incoming.into_iter().map(found).collect();
    ssa.finish(function);
    replacements.into_iter().for_each(|(stand_in, value)| function.replace(stand_in, value));
    function.resolve_aliases();
}

/// Halves the choices by each bit of the index in turn.
fn choose(builder: &mut Builder, index: Value, mut choices: Vec<Value>) -> Value {
    let mut bit = 1;
    while choices.len() > 1 {
        let masked = builder.alu_with(Alu::And, index, bit);
        let is_odd = builder.compare_with(Compare::Ne, masked, 0);
        choices = choices.chunks(2).map(|pair| builder.select(is_odd, pair[pair.len() - 1], pair[0])).collect();
        bit *= 2;
    }
    choices[0]
}
