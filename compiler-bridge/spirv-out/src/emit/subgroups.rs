//! Sub-group operations.

use clvk_ir::{Combination, Combiner, Inst, Subgroup, SubgroupSimple as Simple, Type};
use rspirv::spirv::{Capability, GroupOperation, Op, Scope, Word};

use super::{Emitter, ids};
use crate::Error;

impl Emitter<'_> {
    pub(super) fn subgroup(&mut self, op: Subgroup, inst: &Inst) -> Result<Word, Error> {
        self.shader.uses_subgroups = true;
        let mut operands = ids(&[self.out.word(Scope::Subgroup as u32)]);
        let (opcode, capability) = match op {
            Subgroup::Simple(simple) => simple_opcode(simple),
            Subgroup::Combine(combination, combiner) => {
                let (operation, capability) = match combination {
                    Combination::Reduce => (GroupOperation::Reduce, Capability::GroupNonUniformArithmetic),
                    Combination::InclusiveScan => {
                        (GroupOperation::InclusiveScan, Capability::GroupNonUniformArithmetic)
                    }
                    Combination::ExclusiveScan => {
                        (GroupOperation::ExclusiveScan, Capability::GroupNonUniformArithmetic)
                    }
                    Combination::Clustered
                        if self.function.as_constant(inst.args[1]).is_some_and(u64::is_power_of_two) =>
                    {
                        (GroupOperation::ClusteredReduce, Capability::GroupNonUniformClustered)
                    }
                    Combination::Clustered => {
                        return Err(Error("the size of a sub-group cluster must be a constant power of two".into()));
                    }
                };
                operands.push(operation.into());
                (combining_opcode(combiner, inst.ty), capability)
            }
        };
        self.out.require(capability);
        operands.extend(ids(&self.operands(&inst.args)));
        let ty = self.out.ty(inst.ty);
        Ok(self.out.typed(opcode, ty, operands))
    }
}

fn simple_opcode(op: Simple) -> (Op, Capability) {
    match op {
        Simple::Elect => (Op::GroupNonUniformElect, Capability::GroupNonUniform),
        Simple::All => (Op::GroupNonUniformAll, Capability::GroupNonUniformVote),
        Simple::Any => (Op::GroupNonUniformAny, Capability::GroupNonUniformVote),
        Simple::Ballot => (Op::GroupNonUniformBallot, Capability::GroupNonUniformBallot),
        Simple::BroadcastFirst => (Op::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot),
        Simple::Shuffle => (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
        Simple::ShuffleXor => (Op::GroupNonUniformShuffleXor, Capability::GroupNonUniformShuffle),
        Simple::ShuffleUp => (Op::GroupNonUniformShuffleUp, Capability::GroupNonUniformShuffleRelative),
        Simple::ShuffleDown => (Op::GroupNonUniformShuffleDown, Capability::GroupNonUniformShuffleRelative),
    }
}

fn combining_opcode(combiner: Combiner, ty: Type) -> Op {
    match combiner {
        Combiner::Add if ty.is_float() => Op::GroupNonUniformFAdd,
        Combiner::Mul if ty.is_float() => Op::GroupNonUniformFMul,
        Combiner::Add => Op::GroupNonUniformIAdd,
        Combiner::Mul => Op::GroupNonUniformIMul,
        Combiner::And => Op::GroupNonUniformBitwiseAnd,
        Combiner::Or => Op::GroupNonUniformBitwiseOr,
        Combiner::Xor => Op::GroupNonUniformBitwiseXor,
        Combiner::UMin => Op::GroupNonUniformUMin,
        Combiner::UMax => Op::GroupNonUniformUMax,
        Combiner::SMin => Op::GroupNonUniformSMin,
        Combiner::SMax => Op::GroupNonUniformSMax,
        Combiner::FMin => Op::GroupNonUniformFMin,
        Combiner::FMax => Op::GroupNonUniformFMax,
    }
}
