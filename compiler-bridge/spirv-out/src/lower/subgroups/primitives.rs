//! Answers the sub-group queries, and where the kernel's sub-groups are not the hardware's, expresses every operation
//! as shuffles, reductions and scans.

use clvk_ir::{
    Alu, Builder, Cast, Combination, Combiner, Compare, Function, Inst, Op, Subgroup, SubgroupSimple as Simple, Type,
    Value, WorkItem,
};

use super::Position;
use crate::lower::library_calls::call;
use crate::{Error, Job};

pub(super) fn lower(function: &mut Function, exchanges: bool, job: Job) -> Result<Position, Error> {
    let (size, hardware) = (job.subgroup_size(), job.hardware_subgroup_size());
    let first_new = function.values.next_key();
    let mut position = None;
    Builder::prepend(function, |builder| position = Some(locate(builder, job)));
    let position = position.expect("the closure has run")?;
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let answer = match op {
            _ if value >= first_new => return None,
            Op::WorkItem(WorkItem::SubgroupSize) => builder.word(size),
            _ if size == hardware && size > 1 && !exchanges => return None,
            Op::WorkItem(WorkItem::SubgroupId) => builder.alu_with(Alu::UDiv, position.index, size.into()),
            Op::WorkItem(WorkItem::SubgroupLocalId) => position.lane,
            Op::Subgroup(Subgroup::Simple(simple)) => return expand(builder, simple, &args, position.lane, size),
            _ => return None,
        };
        Some(builder.resize(answer, ty, false))
    });
    Ok(position)
}

fn locate(builder: &mut Builder, job: Job) -> Result<Position, Error> {
    let (index, hardware_lane) = match job.hardware_subgroup_size() {
        1 => (call(builder, "__local_index", &[], job)?, builder.word(0)),
        hardware => {
            let [subgroup, lane] = [WorkItem::SubgroupId, WorkItem::SubgroupLocalId]
                .map(|it| builder.emit(Op::WorkItem(it), Type::I32, &[]));
            let first = builder.alu_with(Alu::Mul, subgroup, hardware.into());
            (builder.alu(Alu::Add, &[first, lane]), builder.alu_with(Alu::URem, lane, hardware.into()))
        }
    };
    let size = job.subgroup_size();
    let whole = if size <= job.hardware_subgroup_size() { hardware_lane } else { index };
    Ok(Position { index, lane: builder.alu_with(Alu::URem, whole, size.into()), hardware_lane })
}

fn expand(builder: &mut Builder, op: Simple, args: &[Value], lane: Value, size: u32) -> Option<Value> {
    let source = match op {
        Simple::Shuffle => return None,
        Simple::Elect => {
            let first = reduce(builder, Combiner::UMin, lane);
            return Some(builder.compare(Compare::Eq, first, lane));
        }
        Simple::All | Simple::Any => {
            let vote = builder.cast(Cast::ZeroExtend, Type::I32, args[0]);
            let outcome = reduce(builder, if op == Simple::All { Combiner::And } else { Combiner::Or }, vote);
            return Some(builder.compare_with(Compare::Ne, outcome, 0));
        }
        Simple::Ballot => return Some(ballot(builder, args[0], lane, size)),
        Simple::BroadcastFirst => reduce(builder, Combiner::UMin, lane),
        Simple::ShuffleXor => builder.alu(Alu::Xor, &[lane, args[1]]),
        Simple::ShuffleUp => builder.alu(Alu::Sub, &[lane, args[1]]),
        Simple::ShuffleDown => builder.alu(Alu::Add, &[lane, args[1]]),
    };
    Some(builder.emit(Op::Subgroup(Subgroup::Simple(Simple::Shuffle)), builder.ty(args[0]), &[args[0], source]))
}

fn reduce(builder: &mut Builder, combiner: Combiner, word: Value) -> Value {
    builder.emit(Op::Subgroup(Subgroup::Combine(Combination::Reduce, combiner)), Type::I32, &[word])
}

fn ballot(builder: &mut Builder, condition: Value, lane: Value, size: u32) -> Value {
    let (vote, zero) = (builder.cast(Cast::ZeroExtend, Type::I32, condition), builder.word(0));
    let (bit, own_word) = (builder.alu(Alu::Shl, &[vote, lane]), builder.alu_with(Alu::UDiv, lane, 32));
    let words = [0, 1, 2, 3].map(|word| {
        if 32 * word >= size {
            return zero;
        }
        let is_own = builder.compare_with(Compare::Eq, own_word, word.into());
        let bits = builder.select(is_own, bit, zero);
        reduce(builder, Combiner::Or, bits)
    });
    builder.build(&words)
}
