//! Guesses which values would be constants if all loops of constant length were unrolled.

use clvk_ir::analysis::Loop;
use clvk_ir::{Block, EntityRef, Function, Op, Slot, Space, Value};
use rustc_hash::FxHashSet;

use super::Analyses;
use super::trips::exits;
use crate::mem2reg::MAX_SLOT_BYTES;

const MAX_SWEEPS: usize = 6;

pub struct Counted {
    is_counted: Vec<bool>,
    /// The slot that each pointer leads into.
    slots: Vec<Option<Slot>>,
    /// The slots that no unrolling gets out of memory.
    is_stuck: Vec<bool>,
}

impl Counted {
    pub fn new(analyses: &Analyses) -> Self {
        let function = analyses.function;
        let may_be_counted = |op: Op| {
            matches!(op, Op::Const(_) | Op::Undef | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::BlockParam)
                || matches!(
                    op,
                    Op::Alu(_) | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::PointerAdd { .. } | Op::Load(_)
                )
        };
        let slot = |op| if let Op::SlotAddress(slot) = op { Some(slot) } else { None };
        let mut counted = Self {
            is_counted: function.values.values().map(|inst| may_be_counted(inst.op)).collect(),
            slots: function.values.values().map(|inst| slot(inst.op)).collect(),
            is_stuck: function.slots.values().map(|slot| slot.bytes > MAX_SLOT_BYTES).collect(),
        };
        (0..MAX_SWEEPS).any(|_| !counted.sweep(analyses));
        for pointer in addresses(function, &analyses.cfg.order) {
            if let Some(slot) = counted.slots[pointer.index()] {
                counted.is_stuck[slot.index()] |= !counted.is_counted[pointer.index()];
            }
        }
        counted
    }

    /// Says whether a block parameter turned out not to be counted.
    fn sweep(&mut self, analyses: &Analyses) -> bool {
        let Analyses { function, cfg, dominators, loops, .. } = analyses;
        let mut changed = false;
        for &block in &cfg.order {
            let is_decided = match loops.headed_by(block) {
                Some(id) => exits(analyses, id).iter().any(|exit| self.is_counted[exit.condition.index()]),
                None => (dominators.parent(block).and_then(|parent| function[parent].terminator.operand()))
                    .is_none_or(|condition| self.is_counted[condition.index()]),
            };
            for (position, param) in function[block].params.iter().enumerate() {
                let mut args = cfg.predecessors(block).iter().map(|edge| edge.get(function).args[position].index());
                self.slots[param.index()] = args.clone().find_map(|arg| self.slots[arg]);
                if !is_decided || !args.all(|arg| self.is_counted[arg]) {
                    changed |= std::mem::take(&mut self.is_counted[param.index()]);
                }
            }
            for &value in &function[block].insts {
                let inst = &function[value];
                let is_variable =
                    matches!(inst.op, Op::Load(_)) && function.ty(inst.args[0]).space() != Some(Space::Constant);
                self.is_counted[value.index()] &=
                    !is_variable && inst.args.iter().all(|arg| self.is_counted[arg.index()]);
                if matches!(inst.op, Op::PointerAdd { .. } | Op::Select) {
                    self.slots[value.index()] = inst.args.iter().find_map(|arg| self.slots[arg.index()]);
                }
            }
        }
        changed
    }

    /// Accesses to slots that will become values vanish too.
    pub fn size_after_folding(&self, function: &Function, blocks: &[Block]) -> usize {
        let vanishes = |value: Value| {
            self.is_counted[value.index()] || address(function, value).is_some_and(|pointer| self.is_freed(pointer))
        };
        blocks.iter().flat_map(|&block| &function[block].insts).filter(|&&value| !vanishes(value)).count()
    }

    fn is_freed(&self, pointer: Value) -> bool {
        self.slots[pointer.index()].is_some_and(|slot| !self.is_stuck[slot.index()])
    }

    /// The size of the largest slot that the loop touches.
    pub fn largest_slot(&self, Analyses { function, loops, .. }: &Analyses, id: Loop) -> u32 {
        let slots = addresses(function, loops.blocks(id)).filter_map(|pointer| self.slots[pointer.index()]);
        slots.map(|slot| function.slots[slot].bytes).max().unwrap_or(0)
    }

    /// Whether the loop's counters index a slot that unrolling can turn into values.
    pub fn frees_slot(&self, analyses: &Analyses, id: Loop) -> bool {
        let Analyses { function, loops, .. } = analyses;
        let blocks = loops.blocks(id);
        if !addresses(function, blocks).any(|pointer| self.is_freed(pointer)) {
            return false;
        }
        let mut varying: FxHashSet<Value> = function[blocks[0]].params.iter().copied().collect();
        varying.retain(|param| self.is_counted[param.index()]);
        for &block in blocks {
            for &value in function[block].insts.iter().filter(|value| self.is_counted[value.index()]) {
                if function[value].args.iter().any(|arg| varying.contains(arg)) {
                    varying.insert(value);
                }
            }
            let terminator = &function[block].terminator;
            let in_inner_loop = loops.innermost(block) != Some(id);
            if in_inner_loop && terminator.operand().is_some_and(|bound| varying.contains(&bound)) {
                // The inner loop's length is constant only once this one is unrolled.
                return true;
            }
            for edge in terminator.edges() {
                for (arg, &param) in edge.args.iter().zip(&function[edge.block].params) {
                    if varying.contains(arg) {
                        varying.insert(param);
                    }
                }
            }
        }
        addresses(function, blocks).any(|pointer| self.is_freed(pointer) && varying.contains(&pointer))
    }
}

fn address(function: &Function, value: Value) -> Option<Value> {
    matches!(function[value].op, Op::Load(_) | Op::Store(_)).then(|| function[value].args[0])
}

fn addresses(function: &Function, blocks: &[Block]) -> impl Iterator<Item = Value> {
    blocks.iter().flat_map(|&block| &function[block].insts).filter_map(|&value| address(function, value))
}
