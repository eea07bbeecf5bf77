//! Puts before a short loop of unknown length another that does several of its iterations at a time. Their loads are
//! then in flight together, share an address, and may merge into wide ones. The old loop does what is left.

use clvk_interface::Unrolling;
use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{
    Alu, Block, BlockData, Builder, Cast, Compare, Edge, Effect, Function, Op, Terminator, Type, Unroll, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::BUDGET_WHEN_ASKED;

/// How many loops' worth of copies a kernel may have. With more, each is a small share of the time and compiling is not.
const MAX_LOOPS: usize = 32;
const FACTORS: [usize; 3] = [16, 8, 4];
/// A driver unrolls this far by itself, which helps the loop that is left only after a larger factor.
const DRIVERS_FACTOR: usize = 4;

/// `while (counter < bound) { body; counter += step; }`, or the same downwards.
struct Shape {
    header: Block,
    body: Block,
    /// Of the body. The step may be among them.
    invariants: Vec<Value>,
    test: Value,
    /// Which operand of the test is the counter, perhaps extended.
    side: usize,
    counter: Value,
    step: Value,
    factor: usize,
}

pub fn run(function: &mut Function, limits: Unrolling) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut shapes: Vec<_> = loops.all().filter_map(|id| Shape::of(function, &cfg, &loops, id, limits)).collect();
    let mut total = 0;
    shapes.retain(|shape| {
        total += shape.factor * (function[shape.header].insts.len() + function[shape.body].insts.len());
        total
            <= if function[shape.header].unroll.is_some() { BUDGET_WHEN_ASKED } else { MAX_LOOPS * limits.partial_size }
    });
    for shape in &shapes {
        let entries = cfg.predecessors(shape.header).iter().filter(|entry| entry.block != shape.body);
        let bulk = shape.add_bulk_loop(function);
        entries.for_each(|entry| entry.get_mut(function).block = bulk);
    }
    !shapes.is_empty()
}

impl Shape {
    fn of(function: &Function, cfg: &Cfg, loops: &Loops, id: Loop, limits: Unrolling) -> Option<Self> {
        let &[header, body] = loops.blocks(id) else { return None };
        let (Terminator::Branch(test, [stays, _]), Terminator::Jump(back)) =
            (&function[header].terminator, &function[body].terminator)
        else {
            return None;
        };
        let insts = || function[header].insts.iter().chain(&function[body].insts).map(|&value| &function[value]);
        // Work-items that leave the first loop at different times would not meet in a barrier or sub-group operation.
        let is_plain = |op: Op| match op {
            Op::Load(access) | Op::Store(access) => !access.volatile,
            _ => matches!(op, Op::Image(_)) || op.effect() == Effect::Pure,
        };
        let is_tested_twice_safely = function[header].insts.iter().all(|&it| function[it].op.effect() == Effect::Pure);
        let is_simple = *stays == body.into() && cfg.predecessors(body).len() == 1 && is_tested_twice_safely;
        if !is_simple || !insts().all(|inst| is_plain(inst.op)) {
            return None;
        }

        let mut varying: FxHashSet<Value> = function[header].params.iter().copied().collect();
        for &value in function[header].insts.iter().chain(&function[body].insts) {
            if !function.may_speculate(&function[value]) || function[value].args.iter().any(|it| varying.contains(it)) {
                varying.insert(value);
            }
        }
        let size = insts().count();
        let streams = insts().any(|inst| matches!(inst.op, Op::Load(_)) && varying.contains(&inst.args[0]));
        let factor = match function[header].unroll {
            Some(Unroll::By(factor)) => (factor as usize).min(BUDGET_WHEN_ASKED / size.max(1)),
            _ => FACTORS.into_iter().find(|factor| streams && factor * size <= limits.partial_size)?,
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
        let invariants = function[body].insts.iter().copied().filter(|it| !varying.contains(it)).collect();
        (!varying.contains(&step)).then_some(Self {
            header,
            body,
            invariants,
            test: *test,
            side,
            counter,
            step,
            factor,
        })
    }

    /// Gives the new loop's header, which has the parameters of the old.
    fn add_bulk_loop(&self, function: &mut Function) -> Block {
        let [bulk, copies] = [(); 2].map(|()| function.add_block());
        let (BlockData { params, insts: tested, .. }, body) =
            (function[self.header].clone(), function[self.body].clone());
        let first: Vec<_> = params.iter().map(|&param| function.add_block_param(bulk, function.ty(param))).collect();
        function[bulk].unroll = Some(Unroll::By(1));
        function[self.header].unroll = (self.factor <= DRIVERS_FACTOR).then_some(Unroll::By(1));

        let builder = &mut Builder::new(function, bulk);
        let mut values: FxHashMap<Value, Value> = params.iter().copied().zip(first.iter().copied()).collect();
        copy(builder, tested.iter().chain(&self.invariants), &mut values);
        let has_room = self.has_room(builder, |value| *values.get(&value).unwrap_or(&value));
        builder.branch(has_room, copies, Edge::new(self.header, &first));

        builder.block = copies;
        let mut carried = first;
        for _ in 0..self.factor {
            values.extend(params.iter().copied().zip(carried));
            copy(builder, tested.iter().chain(&body.insts), &mut values);
            carried = body.terminator.uses().map(|used| *values.get(&used).unwrap_or(&used)).collect();
        }
        builder.jump(bulk, &carried);
        bulk
    }

    /// Whether the test holds now, and is sure to after each of the next steps but the last.
    fn has_room(&self, builder: &mut Builder, copied: impl Fn(Value) -> Value) -> Value {
        let (test, counter, step) = (copied(self.test), copied(self.counter), copied(self.step));
        let [low, high] = [0, 1].map(|side| copied(builder.function[self.test].args[side]));
        let (ty, steps) = (builder.ty(counter), self.factor as u64 - 1);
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

fn copy<'a>(builder: &mut Builder, insts: impl IntoIterator<Item = &'a Value>, values: &mut FxHashMap<Value, Value>) {
    for &value in insts {
        let mut inst = builder.function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
        values.insert(value, builder.push(inst));
    }
}
