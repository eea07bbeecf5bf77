//! Builds shuffles, reductions and scans from broadcasts of fixed lanes, for a driver that makes a loop of each shuffle.
//!
//! PanVK's reduction is twelve such loops. Each leaves a register live throughout any loop around it, and the driver takes
//! minutes to spill those of eight reductions. A broadcast is one instruction there.

use clvk_ir::{
    Alu, Builder, Combination, Combiner, Compare, Function, Input, Inst, Op, Subgroup, SubgroupSimple as Simple, Type,
    Value,
};

use crate::lower::subgroups::identity;

/// The lanes that one word of a ballot covers.
const MOST_LANES: u32 = 32;

/// Leaves only shuffles from constant lanes, which are emitted as broadcasts.
pub fn run(function: &mut Function, lanes: u32) {
    if lanes > MOST_LANES {
        return;
    }
    Builder::rewrite(function, |builder, value| {
        let Op::Subgroup(op) = builder.function[value].op else { return None };
        let Inst { args, .. } = builder.function[value].clone();
        let own = builder.emit(Op::Input(Input::SubgroupLocalId, 0), Type::I32, &[]);
        let source = match op {
            Subgroup::Combine(combination, combiner) => {
                let members = members(builder, combination, own, &args);
                return Some(combine(builder, combiner, args[0], members, lanes));
            }
            Subgroup::Simple(Simple::Shuffle) => args[1],
            Subgroup::Simple(Simple::ShuffleXor) => builder.alu(Alu::Xor, &[own, args[1]]),
            Subgroup::Simple(Simple::ShuffleUp) => builder.alu(Alu::Sub, &[own, args[1]]),
            Subgroup::Simple(Simple::ShuffleDown) => builder.alu(Alu::Add, &[own, args[1]]),
            Subgroup::Simple(_) => return None,
        };
        if let Some(lane) = builder.function.as_constant(source) {
            return Some(broadcast(builder, args[0], lane as u32 % lanes));
        }
        Some((1..lanes).fold(broadcast(builder, args[0], 0), |result, lane| {
            let (is_wanted, offered) =
                (builder.compare_with(Compare::Eq, source, lane.into()), broadcast(builder, args[0], lane));
            builder.select(is_wanted, offered, result)
        }))
    });
}

fn broadcast(builder: &mut Builder, value: Value, lane: u32) -> Value {
    let lane = builder.word(lane);
    builder.emit(Op::Subgroup(Subgroup::Simple(Simple::Shuffle)), builder.ty(value), &[value, lane])
}

/// A bit for each active lane whose value belongs in this lane's result.
fn members(builder: &mut Builder, combination: Combination, own: Value, args: &[Value]) -> Value {
    let always = builder.constant(Type::BOOL, 1);
    let ballot = builder.emit(Op::Subgroup(Subgroup::Simple(Simple::Ballot)), Type::I32.with_lanes(4), &[always]);
    let active = builder.extract(ballot, 0);
    // The lanes up to and including `last`.
    let up_to = |builder: &mut Builder, last: Value| {
        let two = builder.word(2);
        let next = builder.alu(Alu::Shl, &[two, last]);
        builder.alu_with(Alu::Add, next, u64::MAX)
    };
    let range = match combination {
        Combination::Reduce => return active,
        Combination::InclusiveScan => up_to(builder, own),
        Combination::ExclusiveScan => {
            let inclusive = up_to(builder, own);
            builder.alu_with(Alu::UShr, inclusive, 1)
        }
        Combination::Clustered => {
            let last = builder.alu_with(Alu::Add, args[1], u64::MAX);
            let (cluster, outer) = (up_to(builder, last), builder.alu(Alu::Not, &[last]));
            let first = builder.alu(Alu::And, &[own, outer]);
            builder.alu(Alu::Shl, &[cluster, first])
        }
    };
    builder.alu(Alu::And, &[active, range])
}

fn combine(builder: &mut Builder, combiner: Combiner, operand: Value, members: Value, lanes: u32) -> Value {
    let ty = builder.ty(operand);
    let op = match combiner {
        Combiner::Add if ty.is_float() => Alu::FAdd,
        Combiner::Mul if ty.is_float() => Alu::FMul,
        Combiner::Add => Alu::Add,
        Combiner::Mul => Alu::Mul,
        Combiner::UMin => Alu::UMin,
        Combiner::UMax => Alu::UMax,
        Combiner::SMin => Alu::SMin,
        Combiner::SMax => Alu::SMax,
        Combiner::FMin => Alu::FMin,
        Combiner::FMax => Alu::FMax,
        Combiner::And => Alu::And,
        Combiner::Or => Alu::Or,
        Combiner::Xor => Alu::Xor,
    };
    (0..lanes).fold(identity(builder, combiner, ty), |result, lane| {
        let (offered, bit) = (broadcast(builder, operand, lane), builder.alu_with(Alu::And, members, 1 << lane));
        let (combined, is_member) = (builder.alu(op, &[result, offered]), builder.compare_with(Compare::Ne, bit, 0));
        builder.select(is_member, combined, result)
    })
}
