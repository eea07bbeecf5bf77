//! Copies blocks, within a function or into another.

use clvk_ir::{Block, EntityRef, Function, Inst, Op, Slot, Terminator, Value};

/// Copies a whole function's reachable blocks into another function.
pub struct Importer<'s> {
    source: &'s Function,
    values: Vec<Option<Value>>,
    slots: Vec<Option<Slot>>,
    /// What stands for the source's parameters; the target's own if `None`.
    arguments: Option<&'s [Value]>,
}

impl<'s> Importer<'s> {
    pub fn new(source: &'s Function, arguments: Option<&'s [Value]>) -> Self {
        Self { source, values: vec![None; source.values.len()], slots: vec![None; source.slots.len()], arguments }
    }

    /// The copies are the target's last blocks, the entry's first. Gives the copy of each, by its index.
    pub fn import_blocks(&mut self, target: &mut Function) -> Vec<Block> {
        let source = self.source;
        let order = source.reverse_postorder();
        let mut copies = vec![source.entry(); source.blocks.len()];
        for &block in &order {
            copies[block.index()] = target.add_block();
        }
        for block in order {
            let copy = copies[block.index()];
            for &param in &source[block].params {
                self.values[param.index()] = Some(target.add_block_param(copy, source.ty(param)));
            }
            let mut terminator = self.import_body(target, block, copy);
            for edge in terminator.edges_mut() {
                edge.block = copies[edge.block.index()];
            }
            target[copy].terminator = terminator;
            target[copy].unroll = source[block].unroll;
        }
        copies
    }

    /// Appends `block`'s instructions to `copy`, and gives its terminator, whose edges still name the source's blocks.
    pub fn import_body(&mut self, target: &mut Function, block: Block, copy: Block) -> Terminator {
        let source = self.source;
        target[copy].insts.reserve(source[block].insts.len());
        for &value in &source[block].insts {
            let mut inst = source[value].clone();
            for arg in &mut inst.args {
                *arg = self.value(target, *arg);
            }
            let new = target.values.push(inst);
            target[copy].insts.push(new);
            self.values[value.index()] = Some(new);
        }
        let mut terminator = source[block].terminator.clone();
        for used in terminator.uses_mut() {
            *used = self.value(target, *used);
        }
        terminator
    }

    /// Definitions are copied before their uses, so a value met for the first time is floating.
    fn value(&mut self, target: &mut Function, value: Value) -> Value {
        let Inst { op, ty, .. } = self.source[value];
        *self.values[value.index()].get_or_insert_with(|| match (op, self.arguments) {
            (Op::Param(index), Some(arguments)) => arguments[index as usize],
            (Op::SlotAddress(slot), _) => {
                let copy = self.slots[slot.index()].get_or_insert_with(|| target.slots.push(self.source.slots[slot]));
                target.floating(Op::SlotAddress(*copy), ty)
            }
            _ => target.floating(op, ty),
        })
    }
}
