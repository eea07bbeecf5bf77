//! Keeps in a register, across barriers, a word of local memory that only one work-item ever writes.
//!
//! In `tile[id] += tile[id + reach]` the first load then goes. An array that no work-item reads of another goes altogether.

use clvk_ir::{Alu, Builder, Function, Input, Module, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

use crate::address::Linear;

/// No device has more local memory.
const MOST_BYTES: usize = 1 << 17;

/// The address `start + steps[0] * id(0) + steps[1] * id(1) + steps[2] * id(2)`, from the start of an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Word {
    steps: [u32; 3],
    start: u32,
    ty: Type,
}

#[derive(Default)]
struct Array {
    /// `None` for an address that depends on more than the local id.
    stores: Vec<Option<Word>>,
    loads: Vec<Option<Word>>,
}

/// Promotes the words of a kernel whose local ids are Vulkan's own, in groups of `sizes`. A constant that is stored goes
/// through `hide`.
pub fn run(
    function: &mut Function,
    module: &Module,
    sizes: [u32; 3],
    mut most_words: u32,
    hide: fn(&mut Builder, Value) -> Value,
) -> bool {
    let (mut arrays, mut accesses) = (Vec::<(Value, Array)>::new(), FxHashMap::default());
    for value in function.instructions() {
        let inst = &function[value];
        let may_be_local = |&it: &Value| matches!(function.ty(it).space(), Some(Space::Local | Space::Generic));
        let is_access = matches!(inst.op, Op::Load(access) | Op::Store(access) if !access.volatile);
        match inst.op {
            _ if !inst.args.iter().any(may_be_local) => continue,
            Op::PointerAdd { .. } => continue,
            _ if !is_access || inst.args[1..].iter().any(may_be_local) => return false,
            _ => {}
        }
        let Some((root, word)) = locate(function, module, value, sizes) else { return false };
        let position = arrays.iter().position(|it| it.0 == root).unwrap_or_else(|| {
            arrays.push((root, Array::default()));
            arrays.len() - 1
        });
        let array = &mut arrays[position].1;
        let list = if matches!(inst.op, Op::Store(_)) { &mut array.stores } else { &mut array.loads };
        // An array with so many places is given up.
        let word = word.filter(|word| list.len() < most_words as usize || list.contains(&Some(*word)));
        list.extend((!list.contains(&word)).then_some(word));
        accesses.extend(word.map(|word| (value, (root, word))));
    }

    // For each word its variable, and whether memory must still have it.
    let mut shadows = FxHashMap::default();
    for (root, Array { stores, loads }) in arrays.iter().filter(|(_, array)| are_apart(&array.stores, sizes)) {
        let read_back = || stores.iter().flatten().filter(|&&word| loads.contains(&Some(word)));
        let words = read_back().map(|word| word.ty.bytes(module.pointer_bits).div_ceil(4)).sum();
        let Some(left) = most_words.checked_sub(words) else { continue };
        most_words = left;
        let is_shared = loads.iter().any(|load| !stores.contains(load));
        for &word in read_back() {
            let bytes = word.ty.bytes(module.pointer_bits);
            let variable = Builder::new(function, function.entry()).slot(bytes, bytes.next_power_of_two());
            shadows.insert((*root, word), (variable, is_shared));
        }
    }
    if shadows.is_empty() {
        return false;
    }
    Builder::rewrite(function, |builder, value| {
        let &(variable, is_shared) = shadows.get(accesses.get(&value)?)?;
        let mut inst = builder.function[value].clone();
        inst.args[0] = variable;
        if inst.args.get(1).is_some_and(|&stored| builder.function.as_constant(stored).is_some()) {
            inst.args[1] = hide(builder, inst.args[1]);
        }
        let stays = is_shared && matches!(inst.op, Op::Store(_));
        Some(builder.push(inst)).filter(|_| !stays)
    });
    true
}

/// The array that a load or a store is in, and its word.
fn locate(function: &Function, module: &Module, access: Value, sizes: [u32; 3]) -> Option<(Value, Option<Word>)> {
    let (mut root, mut offset) = (function[access].args[0], Linear::default());
    while let Op::PointerAdd { stride } = function[root].op {
        offset.add(function, function[root].args[1], stride);
        root = function[root].args[0];
    }
    let (mut steps, ty) = ([0u32; 3], function.accessed_type(&function[access]));
    let is_by_id = offset.terms.iter().all(|&(term, step)| {
        let inst = &function[term];
        let (id, mask) = if Alu::And == inst.op {
            (inst.args[0], function.as_constant(inst.args[1]))
        } else {
            (term, Some(u64::MAX))
        };
        let Op::Input(Input::LocalId, axis) = function[id].op else { return false };
        steps[usize::from(axis)] = steps[usize::from(axis)].wrapping_add(step);
        mask.is_some_and(|mask| u64::from(sizes[usize::from(axis)].next_power_of_two() - 1) & !mask == 0)
    });
    let is_word = is_by_id && ty.space().is_none() && ty.bytes(module.pointer_bits).is_power_of_two();
    let is_named = matches!(function[root].op, Op::Param(_) | Op::GlobalAddress(_));
    is_named.then_some((root, is_word.then_some(Word { steps, start: offset.constant, ty })))
}

/// Whether no byte is in two of the words, or in one word of two work-items.
fn are_apart(words: &[Option<Word>], sizes: [u32; 3]) -> bool {
    let mut is_taken = vec![false; MOST_BYTES];
    words.iter().all(|word| {
        let Some(Word { steps, start, ty }) = *word else { return false };
        (0..sizes.iter().product()).all(|number: u32| {
            let ids = [number % sizes[0], number / sizes[0] % sizes[1], number / (sizes[0] * sizes[1])];
            let at = (0..3).fold(start, |at, axis| at.wrapping_add(steps[axis].wrapping_mul(ids[axis]))) as usize;
            let bytes = is_taken.get_mut(at..at.saturating_add(ty.bytes(u64::BITS) as usize));
            bytes.is_some_and(|bytes| bytes.iter_mut().all(|byte| !std::mem::replace(byte, true)))
        })
    })
}
