//! Puts before a short loop of unknown length another that does several of its iterations at a time. Their loads are
//! then in flight together, share an address, and may merge into wide ones. The old loop does what is left.

use clvk_interface::Unrolling;
use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{
    Alu, Block, BlockData, Builder, Cast, Compare, Edge, Effect, Function, Inst, Op, Space, Terminator, Type, Unroll,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::BUDGET_WHEN_ASKED;
use super::early_exit::Search;

/// How many loops' worth of copies a kernel may have. With more, each is a small share of the time and compiling is not.
const MAX_LOOPS: usize = 32;
/// A shorter loop counts as this long, since each copy's loads take registers all the same.
const LEAST_SIZE: usize = 12;
/// An access to a small private array becomes a selection for each element.
const PRIVATE_ACCESS_SIZE: usize = 16;
const FACTORS: [usize; 4] = [32, 16, 8, 4];
/// After a larger factor, a second loop takes this many iterations at a time.
const SECOND_FACTOR: usize = 8;
/// A driver unrolls this far by itself, which helps the loop that is left only after a larger factor.
const DRIVERS_FACTOR: usize = 4;

/// `while (counter < bound) { body; counter += step; }`, or the same downwards.
struct Shape {
    header: Block,
    /// Each block comes after those that lead to it. Only the last jumps back, and only a search leaves the loop.
    body: Vec<Block>,
    /// Of the body. The step may be among them.
    invariants: Vec<Value>,
    test: Value,
    /// Which operand of the test is the counter, perhaps extended.
    side: usize,
    counter: Value,
    step: Value,
    factor: usize,
    size: usize,
    search: Option<Search>,
}

pub fn run(function: &mut Function, limits: Unrolling) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut shapes: Vec<_> =
        loops.all().filter_map(|id| Shape::of(function, &dominators, &loops, id, limits)).collect();
    let mut total = 0;
    shapes.retain(|shape| {
        total += shape.factor * shape.size;
        total
            <= if function[shape.header].unroll.is_some() { BUDGET_WHEN_ASKED } else { MAX_LOOPS * limits.partial_size }
    });
    for shape in &shapes {
        let entries = cfg.predecessors(shape.header).iter().filter(|entry| !shape.body.contains(&entry.block));
        let has_second = shape.factor > 2 * SECOND_FACTOR && function[shape.header].unroll.is_none();
        let rest = if has_second { shape.add_bulk_loop(function, SECOND_FACTOR, shape.header) } else { shape.header };
        let bulk = shape.add_bulk_loop(function, shape.factor, rest);
        function[shape.header].unroll = (shape.factor <= DRIVERS_FACTOR).then_some(Unroll::By(1));
        entries.for_each(|entry| entry.get_mut(function).block = bulk);
    }
    !shapes.is_empty()
}

impl Shape {
    fn of(function: &Function, dominators: &Dominators, loops: &Loops, id: Loop, limits: Unrolling) -> Option<Self> {
        let blocks = loops.blocks(id);
        let &[header, ref body @ ..] = blocks else { return None };
        let (&latch, others) =
            body.split_last().filter(|_| loops[id].is_innermost && loops.is_reducible || body.len() == 1)?;
        let (Terminator::Branch(test, [stays, leaves]), Terminator::Jump(back)) =
            (&function[header].terminator, &function[latch].terminator)
        else {
            return None;
        };
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value]);
        // Work-items that leave the first loop at different times would not meet in a barrier or sub-group operation.
        let is_plain = |op: Op| match op {
            Op::Load(access) | Op::Store(access) => !access.volatile,
            _ => matches!(op, Op::Image(_)) || op.effect() == Effect::Pure,
        };
        let is_tested_twice_safely = function[header].insts.iter().all(|&it| function[it].op.effect() == Effect::Pure);
        let is_simple = *stays == body[0].into() && !loops.contains(id, leaves.block) && is_tested_twice_safely;
        let stays_in_body = |&block: &Block| {
            let is_inner = |edge: &Edge| edge.block != header && loops.contains(id, edge.block);
            function[block].terminator.edges().iter().all(is_inner)
        };
        if !is_simple || !others.is_empty() && !limits.partly_with_branches || !insts().all(|inst| is_plain(inst.op)) {
            return None;
        }

        let mut varying: FxHashSet<Value> = blocks.iter().flat_map(|&block| function[block].params.clone()).collect();
        for &value in blocks.iter().flat_map(|&block| &function[block].insts) {
            if !function.may_speculate(&function[value]) || function[value].args.iter().any(|it| varying.contains(it)) {
                varying.insert(value);
            }
        }
        let is_private = |inst: &&Inst| {
            matches!(inst.op, Op::Load(_) | Op::Store(_)) && function.ty(inst.args[0]).space() == Some(Space::Private)
        };
        let size = insts().count() + PRIVATE_ACCESS_SIZE * insts().filter(is_private).count();
        // A load that an iteration may skip cannot start early.
        let certain = body.iter().filter(|&&block| dominators.dominates(block, latch));
        let streams = (certain.flat_map(|&block| &function[block].insts).map(|&value| &function[value]))
            .any(|inst| matches!(inst.op, Op::Load(_)) && varying.contains(&inst.args[0]));
        let factor = match function[header].unroll {
            Some(Unroll::Dispatch) => return None,
            Some(Unroll::By(factor)) => (factor as usize).min(BUDGET_WHEN_ASKED / size.max(1)),
            _ => FACTORS.into_iter().find(|&factor| streams && factor * size.max(LEAST_SIZE) <= limits.partial_size)?,
        };

        let operands = &function[*test].args;
        let is_ordering =
            matches!(function[*test].op, Op::Compare(Compare::SLt | Compare::SLe | Compare::ULt | Compare::ULe));
        let side = (0..2).find(|&side| is_ordering && factor > 1 && !varying.contains(&operands[1 - side]))?;
        let counter = match function[operands[side]].op {
            Op::Cast(Cast::ZeroExtend | Cast::SignExtend) if side == 0 => function[operands[side]].args[0],
            _ => operands[side],
        };
        let position = function[header].params.iter().position(|&param| param == counter)?;
        let next = &function[back.args[position]];
        let is_word = matches!(function.ty(counter), Type::I32 | Type::I64);
        let step = match next.args[..] {
            [old, step] | [step, old] if next.op == Op::Alu(Alu::Add) && old == counter && is_word => step,
            _ => return None,
        };
        let search = match others.iter().all(stays_in_body) {
            true => None,
            false => Some(Search::of(function, body, counter, step, &varying)?),
        };
        let invariants =
            body.iter().flat_map(|&block| function[block].insts.clone()).filter(|it| !varying.contains(it)).collect();
        (!varying.contains(&step)).then_some(Self {
            header,
            body: body.into(),
            invariants,
            test: *test,
            side,
            counter,
            step,
            factor,
            size,
            search,
        })
    }

    /// Gives the new loop's header, which has the parameters of the old. The loop at `rest` follows it.
    fn add_bulk_loop(&self, function: &mut Function, factor: usize, rest: Block) -> Block {
        let [bulk, copies] = [(); 2].map(|()| function.add_block());
        let BlockData { params, insts: tested, .. } = function[self.header].clone();
        let first: Vec<_> = params.iter().map(|&param| function.add_block_param(bulk, function.ty(param))).collect();
        function[bulk].unroll = Some(Unroll::By(1));

        let builder = &mut Builder::new(function, bulk);
        let mut values: FxHashMap<Value, Value> = params.iter().copied().zip(first.iter().copied()).collect();
        copy(builder, tested.iter().chain(&self.invariants), &mut values);
        let has_room = self.has_room(builder, factor, |value| *values.get(&value).unwrap_or(&value));
        let has_room = self.search.as_ref().map_or(has_room, |search| {
            let (counter, steps) = (values[&self.counter], factor as u64 - 1);
            let span = builder.alu_with(Alu::Mul, self.step, steps);
            [counter, builder.alu(Alu::Add, &[counter, span])].into_iter().fold(has_room, |all, counter| {
                let mut values = values.clone();
                values.insert(self.counter, counter);
                copy(builder, tested.iter().chain(&search.arithmetic), &mut values);
                search.is_inside(builder, all, &values)
            })
        });
        builder.branch(has_room, copies, Edge::new(rest, &first));

        builder.block = copies;
        let (mut carried, mut stays) = (first.clone(), builder.constant(Type::BOOL, 1));
        for _ in 0..factor {
            values.extend(params.iter().copied().zip(carried));
            copy(builder, &tested, &mut values);
            match &self.search {
                Some(search) => stays = search.copy(builder, stays, &mut values),
                None => copy_blocks(builder, &self.body, &mut values),
            }
            let back = &builder.function[self.body[self.body.len() - 1]].terminator;
            carried = back.uses().map(|used| *values.get(&used).unwrap_or(&used)).collect();
        }
        builder.branch(stays, Edge::new(bulk, &carried), Edge::new(rest, &first));
        bulk
    }

    /// Whether the test holds now, and is sure to after each of the next steps but the last.
    fn has_room(&self, builder: &mut Builder, factor: usize, copied: impl Fn(Value) -> Value) -> Value {
        let (test, counter, step) = (copied(self.test), copied(self.counter), copied(self.step));
        let [low, high] = [0, 1].map(|side| copied(builder.function[self.test].args[side]));
        let (ty, steps) = (builder.ty(counter), factor as u64 - 1);
        let stride = builder.alu_with(Alu::Mul, step, if self.side == 0 { 1 } else { u64::MAX });
        let greatest = ty.mask() >> 1;
        let is_short = builder.compare_with(Compare::ULe, stride, greatest / steps);
        let span = builder.alu_with(Alu::Mul, stride, steps);
        let (distance, wide_span) = (builder.alu(Alu::Sub, &[high, low]), builder.resize(span, builder.ty(low), false));
        let mut conditions = vec![test, is_short, builder.compare(Compare::ULt, wide_span, distance)];
        if builder.ty(low) != ty {
            // An extended counter must not wrap on the way. With its top bit clear, it cannot before that is set.
            let last = builder.alu(Alu::Add, &[counter, span]);
            let both = builder.alu(Alu::Or, &[counter, last]);
            conditions.push(builder.compare_with(Compare::ULe, both, greatest));
        }
        conditions.into_iter().reduce(|all, condition| builder.alu(Alu::And, &[all, condition])).unwrap_or(test)
    }
}

pub(super) fn copy<'a>(
    builder: &mut Builder,
    insts: impl IntoIterator<Item = &'a Value>,
    values: &mut FxHashMap<Value, Value>,
) {
    for &value in insts {
        let mut inst = builder.function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
        values.insert(value, builder.push(inst));
    }
}

/// The first block's copy continues the builder's own. Leaves the builder in the last one's.
fn copy_blocks(builder: &mut Builder, blocks: &[Block], values: &mut FxHashMap<Value, Value>) {
    let mut copies: FxHashMap<Block, Block> =
        blocks[1..].iter().map(|&it| (it, builder.function.add_block())).collect();
    copies.insert(blocks[0], builder.block);
    for block in blocks {
        let BlockData { params, insts, mut terminator, .. } = builder.function[*block].clone();
        builder.block = copies[block];
        for param in params {
            values.insert(param, builder.function.add_block_param(builder.block, builder.ty(param)));
        }
        copy(builder, &insts, values);
        terminator.uses_mut().for_each(|used| *used = *values.get(used).unwrap_or(used));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.block = *copies.get(&edge.block).unwrap_or(&edge.block));
        builder.terminate(terminator);
    }
}
