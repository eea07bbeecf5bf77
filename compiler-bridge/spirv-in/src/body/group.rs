//! Instructions of work-groups and sub-groups.

use clvk_ir::{Cast, Type, Value};
use rspirv::spirv::{GroupOperation, Op, Scope};

use super::{Body, Operation};
use crate::library::Sign::{self, Signed, Unsigned};
use crate::library::{spell, spell_pointer};
use crate::{Id, Result};

/// The end of the name of the built-ins that combine values as this instruction does.
fn combiner(op: Op) -> Option<(&'static str, Sign)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", Unsigned),
        Op::GroupIMulKHR | Op::GroupFMulKHR | Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", Unsigned),
        Op::GroupUMin | Op::GroupFMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => ("min", Unsigned),
        Op::GroupUMax | Op::GroupFMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => ("max", Unsigned),
        Op::GroupSMin | Op::GroupNonUniformSMin => ("min", Signed),
        Op::GroupSMax | Op::GroupNonUniformSMax => ("max", Signed),
        Op::GroupBitwiseAndKHR | Op::GroupNonUniformBitwiseAnd => ("and", Unsigned),
        Op::GroupBitwiseOrKHR | Op::GroupNonUniformBitwiseOr => ("or", Unsigned),
        Op::GroupBitwiseXorKHR | Op::GroupNonUniformBitwiseXor => ("xor", Unsigned),
        Op::GroupLogicalAndKHR | Op::GroupNonUniformLogicalAnd => ("logical_and", Signed),
        Op::GroupLogicalOrKHR | Op::GroupNonUniformLogicalOr => ("logical_or", Signed),
        Op::GroupLogicalXorKHR | Op::GroupNonUniformLogicalXor => ("logical_xor", Signed),
        _ => return None,
    })
}

/// The built-in that takes the same operands, after the scope.
fn sub_group_function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupBroadcast | Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

/// In OpenCL C, for one lane of the operands. The last operand counts work-items.
fn intel_shuffle(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::SubgroupShuffleINTEL => "sub_group_shuffle(a0, a1)",
        Op::SubgroupShuffleXorINTEL => "sub_group_shuffle_xor(a0, a1)",
        Op::SubgroupShuffleDownINTEL => "__sub_group_window(a0, a1, a2)",
        Op::SubgroupShuffleUpINTEL => "__sub_group_window(a0, a1, get_max_sub_group_size() - a2)",
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn is_work_group(&mut self, scope: Id) -> Result<bool> {
        match Scope::from_u32(self.declarations.integer(scope)? as u32) {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => refuse!("the execution scope must be a work-group or a sub-group"),
        }
    }

    pub(super) fn group(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let Operation { ir: ty, instruction, .. } = operation;
        let (name, sign, first_operand) = match instruction.op {
            Op::GroupAsyncCopy => return self.async_copy(operation).map(Some),
            Op::ReadClockKHR => return self.clock(operation).map(Some),
            op if let Some(code) = intel_shuffle(op) => return self.shuffle_lanes(operation, code).map(Some),
            Op::GroupNonUniformBallotBitCount => {
                let names = ["bit_count", "inclusive_scan", "exclusive_scan"];
                let name = names.get(operation.word(1)? as usize).ok_or("unknown group operation")?;
                (format!("sub_group_ballot_{name}"), Unsigned, 2)
            }
            op if let Some((combiner, sign)) = combiner(op) => {
                let group =
                    if self.is_work_group(operation.word(0)?)? { "work_group" } else { "sub_group_non_uniform" };
                let name = match GroupOperation::from_u32(operation.word(1)?) {
                    Some(GroupOperation::Reduce) => format!("{group}_reduce_{combiner}"),
                    Some(GroupOperation::InclusiveScan) => format!("{group}_scan_inclusive_{combiner}"),
                    Some(GroupOperation::ExclusiveScan) => format!("{group}_scan_exclusive_{combiner}"),
                    Some(GroupOperation::ClusteredReduce) => format!("sub_group_clustered_reduce_{combiner}"),
                    _ => refuse!("unknown group operation"),
                };
                (name, sign, 2)
            }
            op if let Some(name) = sub_group_function(op) => match (self.is_work_group(operation.word(0)?)?, op) {
                (true, Op::GroupAll | Op::GroupAny) => (format!("work_group_{name}"), Unsigned, 1),
                (true, Op::GroupBroadcast) => return self.work_group_broadcast(operation).map(Some),
                (true, _) => refuse!("the execution scope must be a sub-group"),
                (_, Op::GroupNonUniformRotateKHR) if instruction.operands.len() > 3 => {
                    ("sub_group_clustered_rotate".into(), Unsigned, 1)
                }
                _ => (format!("sub_group_{name}"), Unsigned, 1),
            },
            _ => return Ok(None),
        };
        let mut values = self.values(instruction.from(first_operand))?;
        // Predicates are integers in OpenCL C; the wrapper's return converts back.
        for value in &mut values {
            if self.builder.ty(*value) == Type::BOOL {
                *value = self.builder.cast(Cast::ZeroExtend, Type::I32, *value);
            }
        }
        self.built_in(*ty, &name, sign, &values).map(Some)
    }

    fn shuffle_lanes(&mut self, operation: &Operation, code: &str) -> Result<Value> {
        let values = self.values(operation.instruction.from(0))?;
        let Some((&count, data)) = values.split_last() else { refuse!("the shuffle has no operands") };
        if data.iter().any(|&value| self.builder.ty(value) != operation.ir) {
            refuse!("the result's type does not suit the operands");
        }
        let shuffle = |lane| {
            let scalars: Vec<_> = data.iter().map(|&value| self.builder.extract(value, lane)).chain([count]).collect();
            let arguments =
                scalars.into_iter().map(|value| self.argument(value, Unsigned)).collect::<Result<Vec<_>>>()?;
            self.library_code(operation.ir.lane(), code, &arguments)
        };
        let lanes = (0..operation.ir.lanes).map(shuffle).collect::<Result<Vec<_>>>()?;
        Ok(self.builder.build(&lanes))
    }

    fn work_group_broadcast(&mut self, operation: &Operation) -> Result<Value> {
        let (value, local_id) = (self.value_at(operation, 1)?, self.value_at(operation, 2)?);
        let values = [vec![value], self.lanes(local_id)].concat();
        self.built_in(operation.ir, "work_group_broadcast", Unsigned, &values)
    }

    /// Waiting needs no event, so the one that was given stands for the copy too.
    fn async_copy(&mut self, operation: &Operation) -> Result<Value> {
        let (to, from) = (self.operand_at(operation, 1)?, self.value_at(operation, 2)?);
        let element = spell(self.declarations.pointee(&to.ty)?.ir()?, Unsigned)?;
        let mut arguments = Vec::new();
        for pointer in [to.value, from] {
            arguments.push((pointer, spell_pointer(self.builder.ty(pointer), &element)?));
        }
        for index in [3, 4] {
            let count = self.value_at(operation, index)?;
            arguments.push(self.argument(count, Unsigned)?);
        }
        self.library_code(
            Type::VOID,
            "event_t none = 0; async_work_group_strided_copy(a0, a1, a2, a3, none)",
            &arguments,
        )?;
        self.value_at(operation, 5)
    }

    fn clock(&mut self, operation: &Operation) -> Result<Value> {
        let scope = match Scope::from_u32(self.declarations.integer(operation.word(0)?)? as u32) {
            Some(Scope::Subgroup) => "sub_group",
            Some(Scope::Workgroup) => "work_group",
            _ => "device",
        };
        let form = if operation.ir.is_vector() { "hilo_" } else { "" };
        self.library_call(operation.ir, &format!("clock_read_{form}{scope}"), &[])
    }
}
