//! Lets one invocation do the work of several work-items.
//!
//! A short kernel is bound by how fast the device starts invocations, and by having few loads in flight. If it cannot
//! observe its work-groups, its work-items may be interleaved in any way; in lockstep they also share common
//! subexpressions, and their neighbouring narrow accesses merge into wide ones.

use clvk_interface::{Coarsening, KernelUsage};
use clvk_ir::{
    Alu, Block, Builder, Cast, Compare, Effect, Function, Inst, Op, SecondaryMap, Space, Terminator, Type, Value,
    WorkItem,
};

use crate::Job;

/// Longer kernels keep a device busy as they are, and would pay for the registers.
const LONGEST: usize = 128;

/// A kernel of the form `head; if (guard) body;`, where the head writes nothing.
#[derive(Clone)]
pub struct Plan {
    pub axis: u8,
    head: Vec<Value>,
    /// The condition, and the value for which the body runs.
    guard: Option<(Value, bool)>,
    body: Vec<Value>,
    /// An invocation takes consecutive work-items. Otherwise they are a work-group apart, which keeps the accesses of
    /// neighbouring invocations next to each other.
    consecutive: bool,
}

/// One work-item's id, and its copies of the kernel's values.
struct Item {
    id: Value,
    values: SecondaryMap<Value, Option<Value>>,
}

pub fn plan(function: &Function, usage: &KernelUsage) -> Option<Plan> {
    let has_private = usage.private_bytes > 0 || function.params.contains(&Type::pointer(Space::Private));
    if usage.observes_work_groups || usage.reports || usage.follows_unknown_pointers || has_private {
        return None;
    }
    let returns =
        |block: Block| function[block].insts.is_empty() && function[block].terminator == Terminator::Return(None);
    let is_last = |block: Block| match &function[block].terminator {
        Terminator::Jump(edge) => returns(edge.block),
        terminator => *terminator == Terminator::Return(None),
    };
    let entry = &function[function.entry()];
    let (head, guard, body) = match &entry.terminator {
        Terminator::Branch(condition, edges) => {
            let taken =
                [0, 1].into_iter().find(|&taken| returns(edges[1 - taken].block) && is_last(edges[taken].block))?;
            let body = &function[edges[taken].block];
            body.params.is_empty().then(|| (entry.insts.clone(), Some((*condition, taken == 0)), body.insts.clone()))?
        }
        _ => is_last(function.entry()).then(|| (Vec::new(), None, entry.insts.clone()))?,
    };
    let insts = || head.iter().chain(&body).map(|&value| &function[value]);
    let is_plain = |inst: &Inst| match inst.op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        Op::Image(_) => true,
        op => op.effect() == Effect::Pure,
    };
    if insts().count() > LONGEST
        || !insts().all(is_plain)
        || head.iter().any(|&value| function[value].op.effect() == Effect::Writes)
    {
        return None;
    }
    let axes = insts()
        .filter(|inst| inst.op == Op::WorkItem(WorkItem::GlobalId))
        .map(|inst| function.as_constant(inst.args[0]));
    let axis = axes.collect::<Option<Vec<_>>>()?.into_iter().filter(|&axis| axis < 2).max()? as u8;
    let merges = |inst: &Inst| match inst.op {
        Op::Store(_) => slope(function, inst.args[0], 8)
            .is_some_and(|bytes| bytes == function.ty(inst.args[1]).bytes(0).into() && bytes <= 4),
        Op::Image(_) => false,
        _ => true,
    };
    let consecutive = axis > 0 || insts().all(merges);
    // Work-items that are apart gain nothing once each moves a vector's worth.
    let stores = insts().filter(|inst| matches!(inst.op, Op::Store(_)));
    let is_light = stores.map(|inst| function.ty(inst.args[1]).bytes(64)).sum::<u32>() <= 8;
    (consecutive || is_light).then_some(Plan { axis, head, guard, body, consecutive })
}

/// How much the value grows from one work-item to the next, if it is an argument plus a multiple of the id.
fn slope(function: &Function, value: Value, depth: u32) -> Option<u64> {
    let inst = &function[value];
    let operand = |position: usize| slope(function, inst.args[position], depth.checked_sub(1)?);
    match inst.op {
        Op::Param(_) if inst.ty.space().is_some() => Some(0),
        Op::WorkItem(WorkItem::GlobalId) => Some(1),
        Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend) if inst.ty.bits() >= 32 => operand(0),
        Op::PointerAdd { stride } => operand(1)?.checked_mul(stride.into())?.checked_add(operand(0)?),
        _ => None,
    }
}

pub fn apply(function: &mut Function, plan: &Plan, job: Job) {
    let entry = function.entry();
    function[entry].insts.clear();
    let [one_by_one, done] = [(); 2].map(|()| function.add_block());
    function[done].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(function, entry);

    let axis = builder.word(plan.axis.into());
    let query = |builder: &mut Builder, query: WorkItem| builder.emit(Op::WorkItem(query), Type::I32, &[axis]);
    let count = u64::from(Coarsening::WORK_ITEMS);
    let (first, step) = if plan.consecutive {
        let invocation = query(builder, WorkItem::GlobalId);
        (builder.alu_with(Alu::Mul, invocation, count), builder.word(1))
    } else {
        let [group, within, size] =
            [WorkItem::GroupId, WorkItem::LocalId, WorkItem::LocalSize].map(|item| query(builder, item));
        let span = builder.alu_with(Alu::Mul, size, count);
        let start = builder.alu(Alu::Mul, &[group, span]);
        (builder.alu(Alu::Add, &[start, within]), size)
    };
    let mut items: Vec<_> = (0..count)
        .map(|number| {
            let distance = builder.alu_with(Alu::Mul, step, number);
            Item { id: builder.alu(Alu::Add, &[first, distance]), values: SecondaryMap::new() }
        })
        .collect();
    let size = (job.variant.grid.coarsening == Coarsening::Ragged).then(|| query(builder, WorkItem::GlobalSize));

    plan.lockstep(builder, &mut items, size, one_by_one);
    builder.jump(done, &[]);
    builder.block = one_by_one;
    for item in items.chunks_mut(1) {
        let next = builder.function.add_block();
        plan.lockstep(builder, item, size, next);
        builder.jump(next, &[]);
        builder.block = next;
    }
    builder.jump(done, &[]);
}

impl Plan {
    /// Runs the items if all are below `size` and pass the guard; else goes to `otherwise`, having written nothing.
    fn lockstep(&self, builder: &mut Builder, items: &mut [Item], size: Option<Value>, otherwise: Block) {
        let require = |builder: &mut Builder, condition: Value| {
            let next = builder.function.add_block();
            builder.branch(condition, next, otherwise);
            builder.block = next;
        };
        if let (Some(size), Some(last)) = (size, items.last()) {
            let exists = builder.compare(Compare::ULt, last.id, size);
            require(builder, exists);
        }
        self.copy(builder, &self.head, items);
        if let Some((condition, runs_if)) = self.guard {
            let all = items.iter().fold(builder.constant(Type::BOOL, 1), |all, item| {
                let runs = builder.alu_with(Alu::Xor, item.values[condition].unwrap_or(condition), (!runs_if).into());
                builder.alu(Alu::And, &[all, runs])
            });
            require(builder, all);
        }
        self.copy(builder, &self.body, items);
    }

    fn copy(&self, builder: &mut Builder, insts: &[Value], items: &mut [Item]) {
        for &value in insts {
            for item in &mut *items {
                let mut inst = builder.function[value].clone();
                inst.args.iter_mut().for_each(|operand| *operand = item.values[*operand].unwrap_or(*operand));
                let is_id = inst.op == Op::WorkItem(WorkItem::GlobalId)
                    && builder.function.as_constant(inst.args[0]) == Some(self.axis.into());
                item.values[value] =
                    Some(if is_id { builder.resize(item.id, inst.ty, false) } else { builder.push(inst) });
            }
        }
    }
}
