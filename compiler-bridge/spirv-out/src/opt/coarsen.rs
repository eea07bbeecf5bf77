//! Lets one invocation do the work of several work-items.
//!
//! A short kernel is bound by how fast the device starts invocations, and by having few loads in flight. If it cannot
//! observe its work-groups, its work-items may be interleaved in any way; in lockstep they also share common
//! subexpressions, and their neighbouring narrow accesses merge into wide ones. In a loop, a load that all of
//! them make is then made once.

use clvk_interface::{Coarsening, KernelUsage, Tuning};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{
    Alu, Block, BlockData, Builder, Cast, Compare, Edge, Effect, Function, Inst, Op, SecondaryMap, Space, Terminator,
    Type, Unroll, Value, WorkItem,
};

use crate::Job;
use crate::lower::specialise::restrict_lone_buffers;

/// Longer kernels keep a device busy as they are, and would pay for the registers.
const LONGEST: usize = 128;

#[derive(Clone)]
pub struct Plan {
    pub axis: u8,
    /// An invocation takes consecutive work-items. Otherwise they are a work-group apart, which keeps the accesses of
    /// neighbouring invocations next to each other.
    consecutive: bool,
    has_loops: bool,
}

/// A kernel's blocks as they were before any was copied, and how its work-items along one axis differ.
struct Original {
    axis: u8,
    blocks: Vec<(Block, BlockData)>,
    varies: SecondaryMap<Value, bool>,
    /// The kernel is `head; if (guard) body;`, the head writes nothing, and this edge of its branch leads to the body.
    guard: Option<usize>,
    /// All work-items that pass the guard take the same path.
    runs_in_step: bool,
}

/// One work-item's id, and its copies of the kernel's values.
struct Item {
    id: Value,
    values: SecondaryMap<Value, Option<Value>>,
}

pub fn plan(function: &Function, usage: &KernelUsage, tuning: &Tuning) -> Option<Plan> {
    let has_private = usage.private_bytes > 0 || function.params.contains(&Type::pointer(Space::Private));
    if usage.observes_work_groups || usage.reports || usage.follows_unknown_pointers || has_private {
        return None;
    }
    let insts = || function.instructions().map(|value| &function[value]);
    let is_plain = |inst: &Inst| match inst.op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        Op::Image(_) => true,
        op => op.effect() == Effect::Pure,
    };
    if usage.instructions as usize > LONGEST || !insts().all(is_plain) {
        return None;
    }
    let axes = insts()
        .filter(|inst| inst.op == Op::WorkItem(WorkItem::GlobalId))
        .map(|inst| function.as_constant(inst.args[0]));
    let axis = axes.collect::<Option<Vec<_>>>()?.into_iter().filter(|&axis| axis < 2).max()? as u8;
    let cfg = Cfg::new(function);
    let original = Some(Original::new(function, &cfg, axis)).filter(|original| original.runs_in_step)?;
    let merges = |inst: &Inst| match inst.op {
        Op::Store(_) => slope(function, inst.args[0], 8)
            .is_some_and(|bytes| bytes == function.ty(inst.args[1]).bytes(0).into() && bytes <= 4),
        Op::Image(_) => false,
        _ => true,
    };
    let consecutive = axis > 0 || insts().all(merges);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let has_loops = loops.all().len() > 0 || !loops.is_reducible;
    let pays = if has_loops {
        let looped = cfg.order.iter().filter(|&&block| loops.depth(block) > 0).flat_map(|&it| &function[it].insts);
        let mut loads = looped.filter(|&&value| matches!(function[value].op, Op::Load(_)));
        tuning.coarsens_loops && loads.any(|&load| !original.varies[load])
    } else {
        // Work-items that are apart gain nothing once each moves a vector's worth.
        let stores = insts().filter(|inst| matches!(inst.op, Op::Store(_)));
        consecutive || stores.map(|inst| function.ty(inst.args[1]).bytes(64)).sum::<u32>() <= 8
    };
    pays.then_some(Plan { axis, consecutive, has_loops })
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
    if plan.has_loops {
        // Afterwards, nothing would tell that one work-item's running sum is not another's.
        restrict_lone_buffers(function, &job.variant.arguments);
        clvk_passes::promote_scalars(function, job.module, &job.target.tuning);
    }
    let original = Original::new(function, &Cfg::new(function), plan.axis);
    let entry = function.entry();
    function[entry].insts.clear();
    let [one_by_one, done] = [(); 2].map(|()| function.add_block());
    function[done].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(function, entry);

    let axis = builder.word(plan.axis.into());
    let query = |builder: &mut Builder, query: WorkItem| builder.emit(Op::WorkItem(query), Type::I32, &[axis]);
    let count = Coarsening::WORK_ITEMS;
    let (first, step) = if plan.consecutive {
        let invocation = query(builder, WorkItem::GlobalId);
        (builder.alu_with(Alu::Mul, invocation, count.into()), builder.word(1))
    } else {
        let [group, within, size] =
            [WorkItem::GroupId, WorkItem::LocalId, WorkItem::LocalSize].map(|item| query(builder, item));
        let span = builder.alu_with(Alu::Mul, size, count.into());
        let start = builder.alu(Alu::Mul, &[group, span]);
        (builder.alu(Alu::Add, &[start, within]), size)
    };
    let size = (job.variant.grid.coarsening == Coarsening::Ragged).then(|| query(builder, WorkItem::GlobalSize));
    let item = |builder: &mut Builder, number: Value| {
        let distance = builder.alu(Alu::Mul, &[step, number]);
        Item { id: builder.alu(Alu::Add, &[first, distance]), values: SecondaryMap::new() }
    };
    let numbers: Vec<_> = (0..count).map(|number| builder.word(number)).collect();
    if original.runs_in_step {
        let mut items: Vec<_> = numbers.iter().map(|&number| item(builder, number)).collect();
        original.copy(builder, &mut items, size, one_by_one, done);
    } else {
        builder.jump(one_by_one, &[]);
    }

    builder.block = one_by_one;
    let run_alone = |builder: &mut Builder, number: Value| {
        let (mut items, next) = ([item(builder, number)], builder.function.add_block());
        original.copy(builder, &mut items, size, next, next);
        builder.block = next;
    };
    if plan.has_loops {
        let header = builder.function.add_block();
        let number = builder.function.add_block_param(header, Type::I32);
        builder.function[header].unroll = Some(Unroll::By(1));
        builder.jump(header, &numbers[..1]);
        builder.block = header;
        run_alone(builder, number);
        let next = builder.alu_with(Alu::Add, number, 1);
        let goes_on = builder.compare_with(Compare::ULt, next, count.into());
        builder.branch(goes_on, Edge::new(header, &[next]), done);
    } else {
        numbers.into_iter().for_each(|number| run_alone(builder, number));
        builder.jump(done, &[]);
    }
}

fn is_id(function: &Function, inst: &Inst, axis: u8) -> bool {
    inst.op == Op::WorkItem(WorkItem::GlobalId) && function.as_constant(inst.args[0]) == Some(axis.into())
}

impl Item {
    fn copy_of(&self, value: Value) -> Value {
        self.values[value].unwrap_or(value)
    }
}

impl Original {
    fn new(function: &Function, cfg: &Cfg, axis: u8) -> Self {
        let mut varies = SecondaryMap::<Value, bool>::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                for (position, value) in function.defined_in(block).enumerate() {
                    let (inst, mut edges) = (&function[value], cfg.predecessors(block).iter());
                    let found = match inst.op {
                        Op::BlockParam => edges.any(|edge| varies[edge.get(function).args[position]]),
                        _ => is_id(function, inst, axis) || inst.args.iter().any(|&operand| varies[operand]),
                    };
                    changed |= found && !std::mem::replace(&mut varies[value], true);
                }
            }
        }
        let entry = &function[function.entry()];
        let returns = |edge: &Edge| {
            function[edge.block].insts.is_empty() && function[edge.block].terminator == Terminator::Return(None)
        };
        let guard = match &entry.terminator {
            _ if entry.insts.iter().any(|&value| function[value].op.effect() == Effect::Writes) => None,
            Terminator::Branch(_, edges) => (0..2).find(|&taken| returns(&edges[1 - taken])),
            _ => None,
        };
        let mut conditions =
            cfg.order[guard.is_some().into()..].iter().filter_map(|&it| function[it].terminator.operand());
        let runs_in_step = conditions.all(|condition| !varies[condition]);
        let blocks = cfg.order.iter().map(|&block| (block, function[block].clone())).collect();
        Self { axis, blocks, varies, guard, runs_in_step }
    }

    /// Runs the items and goes to `done` if all are below `size` and pass the guard. Else goes to `otherwise`, having
    /// written nothing.
    fn copy(&self, builder: &mut Builder, items: &mut [Item], size: Option<Value>, otherwise: Block, done: Block) {
        let mut copies = SecondaryMap::<Block, Option<Block>>::new();
        self.blocks.iter().for_each(|&(block, _)| copies[block] = Some(builder.function.add_block()));
        let copy_of = |block: Block| copies[block].unwrap_or(block);
        let exists = match size.zip(items.last()) {
            Some((size, last)) => builder.compare(Compare::ULt, last.id, size),
            None => builder.constant(Type::BOOL, 1),
        };
        builder.branch(exists, copy_of(self.blocks[0].0), otherwise);
        for (position, (block, data)) in self.blocks.iter().enumerate() {
            builder.block = copy_of(*block);
            builder.function[builder.block].unroll = data.unroll;
            data.params.iter().chain(&data.insts).for_each(|&value| self.copy_value(builder, value, items));
            let mut terminator = data.terminator.clone();
            if let Terminator::Branch(operand, _) | Terminator::Switch { value: operand, .. } = &mut terminator {
                *operand = items[0].copy_of(*operand);
            }
            for edge in terminator.edges_mut() {
                let params = self.blocks.iter().filter(|it| it.0 == edge.block).flat_map(|it| &it.1.params);
                let copied = |(&param, &arg)| items[..self.copies(param, items)].iter().map(move |it| it.copy_of(arg));
                *edge = Edge { block: copy_of(edge.block), args: params.zip(&edge.args).flat_map(copied).collect() };
            }
            match (self.guard.zip(data.terminator.operand()).filter(|_| position == 0), terminator) {
                (Some((taken, condition)), terminator) => {
                    let all = items.iter().fold(builder.constant(Type::BOOL, 1), |all, item| {
                        let runs = builder.alu_with(Alu::Xor, item.copy_of(condition), taken as u64);
                        builder.alu(Alu::And, &[all, runs])
                    });
                    builder.branch(all, terminator.edges()[taken].clone(), otherwise);
                }
                (_, Terminator::Return(_)) => builder.jump(done, &[]),
                (_, terminator) => builder.terminate(terminator),
            }
        }
    }

    /// How many of the items need the value for themselves.
    fn copies(&self, value: Value, items: &[Item]) -> usize {
        if self.varies[value] { items.len() } else { 1 }
    }

    fn copy_value(&self, builder: &mut Builder, value: Value, items: &mut [Item]) {
        for number in 0..items.len() {
            let (mut inst, item) = (builder.function[value].clone(), &items[number]);
            items[number].values[value] = Some(match inst.op {
                _ if number >= self.copies(value, items) => items[0].copy_of(value),
                _ if is_id(builder.function, &inst, self.axis) => builder.resize(item.id, inst.ty, false),
                Op::BlockParam => builder.function.add_block_param(builder.block, inst.ty),
                _ => {
                    inst.args.iter_mut().for_each(|operand| *operand = item.copy_of(*operand));
                    builder.push(inst)
                }
            });
        }
    }
}
