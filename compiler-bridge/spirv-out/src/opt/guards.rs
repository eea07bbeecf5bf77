//! Last touches to the tests and ids with which most kernels begin.

use clvk_ir::{Alu, Builder, Compare, Function, Input, Op, Terminator, Type, Value};

use crate::Job;

/// How deep a condition may nest and still be inverted.
const DEEPEST_CONDITION: u32 = 3;

pub fn run(function: &mut Function, job: Job) {
    invert_early_returns(function);
    if !job.numbers_work_items() {
        unmask_local_ids(function, job.invocations());
        if job.target.tuning.assembles_global_ids {
            assemble_global_ids(function, job.invocations());
        }
    }
}

/// Turns `if (a || b) return;` into a test of whether to go on. Drivers nest the rest of the kernel under that test, and
/// would spend an instruction on inverting ours.
fn invert_early_returns(function: &mut Function) {
    for block in function.reverse_postorder() {
        let Terminator::Branch(condition, [leaving, staying]) = function[block].terminator.clone() else { continue };
        let target = &function[leaving.block];
        let is_bare_return = target.insts.is_empty() && target.terminator.edges().is_empty();
        if is_bare_return && function[condition].op == Op::Alu(Alu::Or) && inverts(function, condition, 0) {
            let mut builder = Builder::new(function, block);
            let goes_on = inverted(&mut builder, condition);
            builder.branch(goes_on, staying, leaving);
        }
    }
}

/// The comparison that holds for the swapped operands just when this one fails.
fn opposite(compare: Compare) -> Option<Compare> {
    use Compare::*;
    [[Eq, Ne], [ULt, ULe], [SLt, SLe]]
        .into_iter()
        .find_map(|[first, second]| (compare == first).then_some(second).or((compare == second).then_some(first)))
}

fn inverts(function: &Function, condition: Value, depth: u32) -> bool {
    let inst = &function[condition];
    match inst.op {
        Op::Compare(compare) => opposite(compare).is_some(),
        Op::Alu(Alu::Or) => depth < DEEPEST_CONDITION && inst.args.iter().all(|&it| inverts(function, it, depth + 1)),
        _ => false,
    }
}

fn inverted(builder: &mut Builder, condition: Value) -> Value {
    let inst = builder.function[condition].clone();
    if let Op::Compare(compare) = inst.op
        && let Some(opposite) = opposite(compare)
    {
        return builder.compare(opposite, inst.args[1], inst.args[0]);
    }
    let parts = [inst.args[0], inst.args[1]].map(|part| inverted(builder, part));
    builder.alu(Alu::And, &parts)
}

/// Drops the masks that only told our passes how small a local id is. Not every driver sees that they do nothing.
fn unmask_local_ids(function: &mut Function, group: [u32; 3]) {
    Builder::rewrite(function, |builder, value| {
        let (function, inst) = (&*builder.function, &builder.function[value]);
        let id = *inst.args.first().filter(|_| inst.op == Op::Alu(Alu::And) && inst.ty == Type::I32)?;
        let Op::Input(Input::LocalId, axis) = function[id].op else { return None };
        let possible = u64::from(group[usize::from(axis)].next_power_of_two() - 1);
        (possible & !function.as_constant(inst.args[1])? == 0).then_some(id)
    });
}

/// Makes each global id of its group's id and its local id, with a shift and an `or`, where the size allows that.
fn assemble_global_ids(function: &mut Function, group: [u32; 3]) {
    Builder::prepend(function, |builder| {
        for (axis, size) in (0..).zip(group).filter(|&(_, size)| size > 1 && size.is_power_of_two()) {
            let [global, group, local] = [Input::GlobalId, Input::GroupId, Input::LocalId]
                .map(|input| builder.function.floating(Op::Input(input, axis), Type::I32));
            let first = builder.alu_with(Alu::Shl, group, size.ilog2().into());
            let id = builder.alu(Alu::Or, &[first, local]);
            builder.function.replace(global, id);
        }
    });
    function.resolve_aliases();
}
