//! Rearranges a local array so that strided words become neighbours.
//!
//! Tiled kernels give each work-item every 16th or 32nd word of a tile, to keep the banks apart, and so pay a load for
//! each word. Nothing can observe where an arena keeps its words. Moving two bits of the word's number to the bottom
//! makes one wide access of each four, and neighbouring work-items still touch neighbouring memory.

use clvk_ir::{Alu, Builder, Function, Op, Space, Value};
use clvk_passes::KnownBits;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::{Base, MemoryOperand, Table, WIDEST};

/// The strides that are tried, as the lower of the two bits that move.
const STRIDE_BITS: std::ops::RangeInclusive<u32> = 2..=7;

/// An access to the word `variable + constant`.
struct Word {
    inst: Value,
    /// Accesses of one kind in one block that differ only in their constants have the same number.
    family: u32,
    /// The bits that the variable part may have set.
    possible: u64,
    constant: i64,
}

impl Word {
    /// Whether the moved bits are the constant's own, so that the two parts can be rearranged separately.
    fn is_separable(&self, bit: u32) -> bool {
        let below = (1 << bit) - 1;
        self.possible >> bit & 3 == 0 && (self.possible & below) + (self.constant as u64 & below) <= below
    }
}

pub fn run(function: &mut Function, layout: &Layout, operands: &mut Table<MemoryOperand>) -> bool {
    if !layout.arenas.iter().any(|arena| arena.space == Space::Local) {
        return false;
    }
    let mut chosen = FxHashMap::default();
    for (arena, words) in layout.arenas.iter().zip(word_accesses(function, layout, operands)) {
        let Some(words) = words.filter(|_| arena.space == Space::Local) else { continue };
        let fitting = STRIDE_BITS.filter(|bit| arena.bytes.is_multiple_of(WIDEST << bit));
        // An access that does not merge gets worse: its neighbours are then four words apart.
        let pays =
            |&bit: &u32| 4 * merging(&words, bit) >= 3 * words.len() && merging(&words, bit) > merging(&words, 0);
        if let Some(bit) = fitting.filter(pays).max_by_key(|&bit| merging(&words, bit)) {
            chosen.extend(words.iter().map(|word| (word.inst, (bit, word.is_separable(bit)))));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    Builder::rewrite(function, |builder, value| {
        let &(bit, is_separable) = chosen.get(&value)?;
        let (Op::ArrayLoad(mut access) | Op::ArrayStore(mut access)) = builder.function[value].op else { return None };
        let (operand, index) = (operands[access.array], builder.function[value].args[0]);
        let (apart, added) = if is_separable { (operand.constant / 4, 0) } else { (0, operand.constant / 4) };
        let word = builder.alu_with(Alu::Mul, index, (operand.unit / 4).into());
        let word = builder.alu_with(Alu::Add, word, added as u64);
        let [mut index, low, moved] =
            [-4 << bit, (1 << bit) - 1, 3 << bit].map(|mask: i64| builder.alu_with(Alu::And, word, mask as u64));
        for part in [builder.alu_with(Alu::Shl, low, 2), builder.alu_with(Alu::UShr, moved, bit.into())] {
            index = builder.alu(Alu::Or, &[index, part]);
        }
        let constant = 4 * (apart & -4 << bit | (apart & ((1 << bit) - 1)) << 2 | apart >> bit & 3);
        let align = if is_separable { WIDEST } else { 4 };
        access.array = operands.number(MemoryOperand {
            unit: 4,
            constant,
            align,
            misalign: constant as u32 % align,
            proven: WIDEST,
            ..operand
        });
        let inst = &mut builder.function[value];
        inst.op = if inst.args.len() == 1 { Op::ArrayLoad(access) } else { Op::ArrayStore(access) };
        inst.args[0] = index;
        None
    });
    true
}

/// For each arena its accesses, if all are direct loads and stores of aligned words.
fn word_accesses(function: &Function, layout: &Layout, operands: &Table<MemoryOperand>) -> Vec<Option<Vec<Word>>> {
    let mut arenas: Vec<_> = layout.arenas.iter().map(|_| Some(Vec::new())).collect();
    let (known, mut families) = (KnownBits::new(function), Table::default());
    for block in function.reverse_postorder() {
        for &value in &function[block].insts {
            let inst = &function[value];
            let Some(operand) = super::operand_of(inst, operands) else { continue };
            let is_word = operand.bytes == 4 && operand.unit >= 4 && operand.constant % 4 == 0;
            let is_plain = matches!(inst.op, Op::ArrayLoad(access) | Op::ArrayStore(access) if !access.volatile);
            for base in layout.bases(&operand) {
                let Base::Arena(arena) = *base else { continue };
                match &mut arenas[arena as usize] {
                    Some(words) if is_word && is_plain && operand.base == *base => words.push(Word {
                        inst: value,
                        family: families.number((block, inst.args[0], operand.unit, inst.args.len())),
                        possible: known.get(function, inst.args[0]).possible * u64::from(operand.unit / 4),
                        constant: operand.constant / 4,
                    }),
                    words => *words = None,
                }
            }
        }
    }
    arenas
}

/// How many of the accesses are in complete sets of four that differ only in `bit` and the next.
fn merging(words: &[Word], bit: u32) -> usize {
    let mut sets = FxHashMap::<_, (u8, usize)>::default();
    for word in words.iter().filter(|word| word.is_separable(bit)) {
        let (present, count) = sets.entry((word.family, word.constant & !(3 << bit))).or_default();
        *present |= 1 << (word.constant >> bit & 3);
        *count += 1;
    }
    sets.into_values().filter(|&(present, _)| present == 0xf).map(|(_, count)| count).sum()
}
