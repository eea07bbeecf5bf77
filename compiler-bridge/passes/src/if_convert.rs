//! Replaces branches around a few cheap, pure instructions with selections, and merges short-circuit conditions.

use clvk_ir::{Alu, Block, Builder, Edge, Effect, EntityRef, Function, Op, Terminator, Type, Value, Values};

use crate::simplify_cfg::{absorb_successor, entry_counts};

/// What one arm may cost, in simple instructions, when it is run whether it is needed or not.
const MAX_ARM_COST: usize = 16;
const MAX_SELECTIONS: usize = 16;

pub fn run(function: &mut Function) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let order = function.reverse_postorder();
    let mut merger = Merger { entries: entry_counts(function, &order), function };
    let mut changed = false;
    // Inner branches first, so that what is left of them may be an arm of an outer one.
    for &block in order.iter().rev() {
        while merger.merge_arms(block) || merger.merge_conditions(block) {
            changed = true;
            if let Terminator::Jump(edge) = &merger.function[block].terminator
                && merger.arm(edge).is_some()
            {
                absorb_successor(merger.function, block, &mut merger.entries);
            }
        }
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

struct Merger<'f> {
    function: &'f mut Function,
    entries: Vec<u32>,
}

impl Merger<'_> {
    /// How the edge's target ends, if nothing else leads there and it may be run early.
    fn arm(&self, edge: &Edge) -> Option<&Terminator> {
        let target = &self.function[edge.block];
        let cost = |&value: &Value| match self.function[value].op {
            op if op.effect() != Effect::Pure => MAX_ARM_COST + 1,
            Op::Alu(op) if op.is_integer_division() => MAX_ARM_COST + 1,
            Op::Alu(Alu::FDiv | Alu::Sqrt | Alu::InverseSqrt) if self.function.ty(value) == Type::F64 => {
                MAX_ARM_COST + 1
            }
            Op::Alu(Alu::FDiv | Alu::Sqrt | Alu::InverseSqrt | Alu::Exp2 | Alu::Log2 | Alu::Sin | Alu::Cos) => 4,
            _ => 1,
        };
        let is_cheap =
            target.insts.len() <= MAX_ARM_COST && target.insts.iter().map(cost).sum::<usize>() <= MAX_ARM_COST;
        (self.entries[edge.block.index()] == 1 && is_cheap).then_some(&target.terminator)
    }

    fn can_merge(&self, first: &Edge, second: &Edge) -> bool {
        let function = &*self.function;
        let pairs = first.args.iter().zip(&second.args);
        let mut differing = pairs.filter(|&(&a, &b)| function.resolve(a) != function.resolve(b));
        first.block == second.block
            && differing.clone().count() <= MAX_SELECTIONS
            && differing.all(|(&arg, _)| function.ty(arg) != Type::IMAGE)
    }

    /// Moves an arm's instructions into `block`.
    fn take_arm(&mut self, block: Block, edge: &Edge) {
        let arm = std::mem::take(&mut self.function[edge.block]);
        for (&param, &arg) in arm.params.iter().zip(&edge.args) {
            self.function.replace(param, arg);
        }
        self.function[block].insts.extend(arm.insts);
    }

    /// One edge in place of two to the same block.
    fn merged(&mut self, block: Block, condition: Value, [if_true, if_false]: [&Edge; 2]) -> Edge {
        self.entries[if_true.block.index()] -= 1;
        let mut builder = Builder::new(self.function, block);
        let pairs = if_true.args.iter().zip(&if_false.args);
        let args: Values = pairs.map(|(&a, &b)| if a == b { a } else { builder.select(condition, a, b) }).collect();
        Edge { block: if_true.block, args }
    }

    fn merge_arms(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.function[block].terminator.clone() else { return false };
        let onward = edges.each_ref().map(|edge| match self.arm(edge) {
            Some(Terminator::Jump(onward)) => Some(onward.clone()),
            _ => None,
        });
        let ends = [0, 1].map(|side| onward[side].as_ref().unwrap_or(&edges[side]));
        if !self.can_merge(ends[0], ends[1]) {
            return false;
        }
        for side in (0..2).filter(|&side| onward[side].is_some()) {
            self.take_arm(block, &edges[side]);
        }
        self.function[block].terminator = Terminator::Jump(self.merged(block, condition, ends));
        true
    }

    /// One edge leads to a second branch, which shares a target with the other edge.
    fn merge_conditions(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.function[block].terminator.clone() else { return false };
        let found = (0..2).find_map(|side| {
            let Terminator::Branch(second, onward) = self.arm(&edges[side])? else { return None };
            let shared = onward.iter().position(|edge| self.can_merge(edge, &edges[1 - side]))?;
            Some((side, *second, onward.clone(), shared))
        });
        let Some((side, second, mut onward, shared)) = found else { return false };
        self.take_arm(block, &edges[side]);
        let mut ends = edges.each_ref();
        ends[side] = &onward[shared];
        onward[shared] = self.merged(block, condition, ends);

        let mut builder = Builder::new(self.function, block);
        let mut choices = [builder.constant(Type::BOOL, u64::from(shared == 0)); 2];
        choices[side] = second;
        let combined = builder.select(condition, choices[0], choices[1]);
        builder.terminate(Terminator::Branch(combined, onward));
        true
    }
}
