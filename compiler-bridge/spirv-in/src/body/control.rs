//! Blocks, phis and terminators.

use clvk_ir::{Block, Edge, MemoryAccess, Terminator, Type, Unroll, Value};
use rspirv::spirv::{LoopControl, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Operand};
use crate::types::Ty;
use crate::words::{self, Instruction};
use crate::{Id, Result};

struct Phi {
    id: Id,
    ty: Ty,
    /// The block's parameter; for an aggregate, the memory into which each predecessor copies its value.
    incoming: Value,
}

struct Label<'i, 'a> {
    /// After the `OpLabel`.
    instructions: &'i [Instruction<'a>],
    block: Block,
    phis: Vec<Phi>,
    /// By predecessor, the operand of each phi.
    arguments: FxHashMap<Id, Vec<Id>>,
    is_reached: bool,
}

struct Flow<'i, 'a> {
    labels: FxHashMap<Id, Label<'i, 'a>>,
    /// A block is translated only after a predecessor, and so after all that dominate it.
    reached: Vec<Id>,
    result: &'i Ty,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn blocks(&mut self, instructions: &[Instruction<'a>], result: &Ty) -> Result<()> {
        let mut flow = Flow { labels: FxHashMap::default(), reached: Vec::new(), result };
        for block in instructions.chunk_by(|_, next| next.op != Op::Label) {
            let label = self.label(&block[1..]).map_err(|fault| block[0].locate(fault))?;
            flow.labels.insert(block[0].word(0)?, label);
        }
        let first = self.edge(&mut flow, 0, instructions[0].word(0)?)?;
        self.builder.terminate(Terminator::Jump(first));
        while let Some(id) = flow.reached.pop() {
            self.block(&mut flow, id)?;
        }
        Ok(())
    }

    fn label<'i>(&mut self, instructions: &'i [Instruction<'a>]) -> Result<Label<'i, 'a>> {
        let block = self.builder.function.add_block();
        let (mut phis, mut arguments) = (Vec::new(), FxHashMap::<Id, Vec<Id>>::default());
        for phi in instructions.iter().filter(|instruction| instruction.op == Op::Phi) {
            let ty = self.declarations.ty(phi.word(0)?)?;
            let incoming =
                if ty.is_aggregate() { self.slot(&ty) } else { self.builder.function.add_block_param(block, ty.ir()?) };
            for &[value, predecessor] in phi.from(2).as_chunks().0 {
                // A predecessor is listed once for each of its edges.
                let list = arguments.entry(predecessor).or_default();
                list.extend((list.len() == phis.len()).then_some(value));
            }
            phis.push(Phi { id: phi.word(1)?, ty, incoming });
        }
        Ok(Label { instructions, block, phis, arguments, is_reached: false })
    }

    fn block(&mut self, flow: &mut Flow<'_, 'a>, id: Id) -> Result<()> {
        let label = &flow.labels[&id];
        self.builder.block = label.block;
        for Phi { id, ty, incoming } in &label.phis {
            let value =
                if ty.is_aggregate() { self.load(ty, *incoming, MemoryAccess::aligned(ty.align))? } else { *incoming };
            self.operands.insert(*id, Operand { value, ty: ty.clone(), is_packed: false });
        }
        let Some((last, rest)) = label.instructions.split_last() else { refuse!("block %{id} is empty") };
        for instruction in rest.iter().filter(|instruction| instruction.op != Op::Phi) {
            if instruction.op == Op::LoopMerge {
                self.builder.function[label.block].unroll = unroll(instruction);
            }
            self.instruction(instruction).map_err(|fault| instruction.locate(fault))?;
        }
        let terminator = self.terminator(flow, id, last).map_err(|fault| last.locate(fault))?;
        self.builder.terminate(terminator);
        Ok(())
    }

    fn edge(&mut self, flow: &mut Flow, from: Id, to: Id) -> Result<Edge> {
        let Some(label) = flow.labels.get_mut(&to) else { refuse!("%{to} is not a block of this function") };
        if !std::mem::replace(&mut label.is_reached, true) {
            flow.reached.push(to);
        }
        let given = label.arguments.get(&from).map_or(&[][..], Vec::as_slice);
        if given.len() != label.phis.len() {
            refuse!("a phi of block %{to} has no value for block %{from}");
        }
        let mut edge = Edge::from(label.block);
        for (Phi { ty, incoming, .. }, &id) in label.phis.iter().zip(given) {
            let argument = self.operand(id)?;
            if ty.is_aggregate() {
                self.store(*incoming, &argument, MemoryAccess::aligned(ty.align));
            } else {
                edge.args.push(argument.value);
            }
        }
        Ok(edge)
    }

    fn terminator(&mut self, flow: &mut Flow, from: Id, last: &Instruction) -> Result<Terminator> {
        Ok(match last.op {
            Op::Branch => Terminator::Jump(self.edge(flow, from, last.word(0)?)?),
            Op::BranchConditional => {
                let edges = [self.edge(flow, from, last.word(1)?)?, self.edge(flow, from, last.word(2)?)?];
                Terminator::Branch(self.operand(last.word(0)?)?.value, edges)
            }
            Op::Switch => {
                let value = self.operand(last.word(0)?)?.value;
                let ty = self.builder.ty(value);
                let (mut cases, mut edges, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
                for case in last.from(2).chunks_exact(if ty == Type::I64 { 3 } else { 2 }) {
                    let (literal, target) = case.split_at(case.len() - 1);
                    if seen.insert(words::number(literal) & ty.mask()) {
                        cases.push(words::number(literal) & ty.mask());
                        edges.push(self.edge(flow, from, target[0])?);
                    }
                }
                edges.push(self.edge(flow, from, last.word(1)?)?);
                Terminator::Switch { value, cases, edges }
            }
            Op::ReturnValue if flow.result.is_aggregate() => {
                let (returned, value) = (self.builder.function.param(0), self.operand(last.word(0)?)?);
                self.store(returned, &value, MemoryAccess::aligned(flow.result.align));
                Terminator::Return(None)
            }
            Op::ReturnValue => Terminator::Return(Some(self.operand(last.word(0)?)?.value)),
            Op::Return => Terminator::Return(None),
            Op::Unreachable => Terminator::Unreachable,
            _ => refuse!("a block cannot end with this instruction"),
        })
    }
}

fn unroll(merge: &Instruction) -> Option<Unroll> {
    let control = LoopControl::from_bits_truncate(*merge.operands.get(2)?);
    if control.contains(LoopControl::DONT_UNROLL) {
        return Some(Unroll::By(1));
    }
    // Of the controls that have an operand, this is the last.
    let count = merge.from(3).last().filter(|&&count| count > 0 && control.contains(LoopControl::PARTIAL_COUNT));
    count.map(|&count| Unroll::By(count)).or(control.contains(LoopControl::UNROLL).then_some(Unroll::Full))
}
