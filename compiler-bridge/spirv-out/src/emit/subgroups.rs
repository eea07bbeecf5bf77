//! Sub-group operations.

use clvk_ir::{Combination, Combiner, Inst, Subgroup, SubgroupSimple as Simple, Type};
use rspirv::spirv::{Capability, GroupOperation, Op, Scope, Word};

use super::{Emitter, ids};

/// The rows that every device allows in a work-group.
const MAX_ROWS: u32 = 128;

impl Emitter<'_> {
    /// Says what the pipeline must require of its sub-groups, and gives the shape for a work-group of this size. Vulkan
    /// promises full sub-groups only in rows that are a multiple of one, and ids that come from lanes suit any shape.
    pub(super) fn arrange_subgroups(&mut self, size: [u32; 3]) -> [u32; 3] {
        if !self.job.numbers_by_lane() {
            return size;
        }
        let (lanes, invocations) = (self.job.hardware_subgroup_size(), size.iter().product::<u32>());
        let reshapes =
            !size[0].is_multiple_of(lanes) && invocations.is_multiple_of(lanes) && invocations / lanes <= MAX_ROWS;
        let size = if reshapes { [lanes, invocations / lanes, 1] } else { size };
        self.shader.subgroup_size = Some(lanes);
        self.shader.has_full_subgroups = size[0].is_multiple_of(lanes);
        size
    }

    pub(super) fn subgroup(&mut self, op: Subgroup, inst: &Inst) -> Word {
        let mut operands = ids(&[self.out.word(Scope::Subgroup as u32)]);
        let (opcode, capability) = match op {
            Subgroup::Simple(Simple::Shuffle)
                if self.job.target.faults.loops_over_shuffles && self.function.as_constant(inst.args[1]).is_some() =>
            {
                (Op::GroupNonUniformBroadcast, Capability::GroupNonUniformBallot)
            }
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
                    Combination::Clustered => (GroupOperation::ClusteredReduce, Capability::GroupNonUniformClustered),
                };
                operands.push(operation.into());
                (combining_opcode(combiner, inst.ty), capability)
            }
        };
        self.out.require(capability);
        operands.extend(ids(&self.operands(&inst.args)));
        let ty = self.out.ty(inst.ty);
        self.out.typed(opcode, ty, operands)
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
