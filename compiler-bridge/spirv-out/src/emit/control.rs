//! Blocks, phis and terminators.

use clvk_interface::Optimisations;
use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, SecondaryMap, Terminator, Type, Unroll, Value};
use rspirv::spirv::{LoopControl, Op, SelectionControl, StorageClass, Word};

use super::encoding::{Instruction, Operand};
use super::{Emitter, ids};
use crate::Error;
use crate::lower::structurise::{Construct, Structure};

type Labels = SecondaryMap<Block, Word>;

impl Emitter<'_> {
    pub(super) fn blocks(&mut self, structure: &Structure) -> Result<Vec<Vec<Instruction>>, Error> {
        let (function, cfg) = (self.function, Cfg::new(self.function));
        // A block that merely continues the one before it shares its label: drivers take time for each block.
        let mut labels = Labels::new();
        let mut is_named = SecondaryMap::<Block, bool>::new();
        let mut continues = SecondaryMap::<Block, bool>::new();
        let mut previous = None;
        for &block in &structure.blocks {
            match structure.constructs[block] {
                Some(Construct::Selection { merge }) => is_named[merge] = true,
                Some(Construct::Loop { merge, latch, .. }) => {
                    [block, merge, latch].into_iter().for_each(|named| is_named[named] = true)
                }
                None => {}
            }
            let before = previous.filter(|&before| {
                matches!(cfg.predecessors(block), [only] if only.block == before)
                    && structure.constructs[before].is_none()
                    && !is_named[block]
                    && function[block].params.is_empty()
            });
            continues[block] = before.is_some();
            labels[block] = before.map_or_else(|| self.out.id(), |before| labels[before]);
            function[block].params.iter().for_each(|&param| self.ids[param] = self.out.id());
            previous = Some(block);
        }

        let mut written = Vec::new();
        let mut joins = Vec::new();
        for (position, &block) in structure.blocks.iter().enumerate() {
            if !function[block].params.is_empty() {
                joins.push((written.len(), block));
            }
            function[block].insts.iter().try_for_each(|&value| self.instruction(value))?;
            if !structure.blocks.get(position + 1).is_some_and(|&next| continues[next]) {
                self.memory.pointers.iter_mut().for_each(|known| known.in_block.clear());
                self.terminator(&function[block].terminator, structure.constructs[block], &labels);
                let label = Instruction::new(Op::Label, None, Some(labels[block]), vec![]);
                written.push(std::iter::once(label).chain(self.out.code.drain(..)).collect::<Vec<_>>());
            }
        }
        for (position, block) in joins {
            let phis = self.phis(block, &cfg, &labels);
            written[position].splice(1..1, phis);
        }
        written[0].splice(1..1, self.out.variables.drain(..).chain(self.out.prologue.drain(..)));
        Ok(written)
    }

    /// The variable of a slot that the structuriser has made for one value.
    pub(super) fn slot_variable(&mut self, slot: Value, ty: Type) -> Word {
        if self.ids[slot] == 0 {
            let ty = self.out.ty(ty);
            self.ids[slot] = self.out.variable(StorageClass::Function, ty);
        }
        self.ids[slot]
    }

    fn phis(&mut self, block: Block, cfg: &Cfg, labels: &Labels) -> Vec<Instruction> {
        let function = self.function;
        let tuning = &self.job.target.tuning;
        // A sum that a program forgets to clear still starts from zero.
        let may_be_undefined =
            tuning.leaves_phis_undefined && tuning.allows(Optimisations::UNDEFINED_PHIS) && !cfg.is_header(block);
        let phi = |(position, &param): (usize, &Value)| {
            let ty = self.out.ty(function.ty(param));
            let mut id = |value: Value| match function[value].op {
                clvk_ir::Op::Undef if may_be_undefined => self.out.intern(Op::Undef, Some(ty), vec![]),
                _ => self.id(value),
            };
            let incoming = cfg.predecessors(block).iter();
            let sources: Vec<_> =
                incoming.flat_map(|edge| [id(edge.get(function).args[position]), labels[edge.block]]).collect();
            Instruction::new(Op::Phi, Some(ty), Some(self.ids[param]), ids(&sources))
        };
        function[block].params.iter().enumerate().map(phi).collect()
    }

    fn terminator(&mut self, terminator: &Terminator, construct: Option<Construct>, labels: &Labels) {
        match construct {
            Some(Construct::Selection { merge }) => {
                self.out
                    .statement(Op::SelectionMerge, vec![Operand::IdRef(labels[merge]), SelectionControl::NONE.into()]);
            }
            Some(Construct::Loop { merge, latch, unroll }) => {
                let control = match unroll {
                    Some(Unroll::Full) => LoopControl::UNROLL,
                    Some(Unroll::By(1) | Unroll::Dispatch) => LoopControl::DONT_UNROLL,
                    _ => LoopControl::NONE,
                };
                self.out
                    .statement(Op::LoopMerge, [ids(&[labels[merge], labels[latch]]), vec![control.into()]].concat());
            }
            None => {}
        }
        let (op, operands) = match terminator {
            Terminator::Jump(edge) => (Op::Branch, ids(&[labels[edge.block]])),
            Terminator::Branch(condition, [first, second]) => {
                (Op::BranchConditional, ids(&[self.id(*condition), labels[first.block], labels[second.block]]))
            }
            Terminator::Switch { value, cases, edges } => {
                let mut operands = ids(&[self.id(*value), labels[edges[cases.len()].block]]);
                let targets = cases.iter().zip(edges);
                operands.extend(
                    targets.flat_map(|(&case, edge)| [(case as u32).into(), Operand::IdRef(labels[edge.block])]),
                );
                (Op::Switch, operands)
            }
            Terminator::Return(_) => (Op::Return, vec![]),
            Terminator::Unreachable => (Op::Unreachable, vec![]),
        };
        self.out.statement(op, operands);
    }
}
