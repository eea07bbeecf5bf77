//! Turns a loop that adds to a float atomically into the device's own instruction for that.
//!
//! OpenCL 1.2 has none, so programs retry an exchange until no other work-item gets in between. The instruction gives what
//! the loop gives when its first try succeeds, and needs no retries however many work-items contend.

use clvk_interface::Target;
use clvk_ir::analysis::Cfg;
use clvk_ir::{
    Alu, Atomic, Block, Builder, Cast, Compare, Edge, Effect, EntitySet, Function, Op, Terminator, Type, Value, memory,
};

/// Returns whether it found any.
pub fn run(function: &mut Function, target: &Target) -> bool {
    let mut has_found = false;
    for block in function.reverse_postorder() {
        let Some(retry) = Retry::at(function, block) else { continue };
        let sum = retry.by_comparing().or_else(|| retry.by_emptying());
        if let Some(sum) = sum.filter(|sum| target.adds_floats_atomically(function.ty(sum.total).bits()))
            && let Some((before, after)) = retry.split(&sum)
        {
            let exit = retry.exit.clone();
            replace(function, block, &sum, [before, after], exit);
            has_found = true;
        }
    }
    has_found
}

/// A loop of one block, which ends when two values are equal.
struct Retry<'a> {
    function: &'a Function,
    block: Block,
    compared: [Value; 2],
    /// What the next try is given.
    carried: &'a [Value],
    exit: &'a Edge,
}

/// What such a loop does.
struct Sum {
    /// The atomic that stores `total`.
    store: Value,
    total: Value,
    /// The value that stands for what memory held: a parameter, a load or an exchange.
    old: Value,
    /// `store` gives back zero, and not `old`.
    has_emptied: bool,
}

impl<'a> Retry<'a> {
    fn at(function: &'a Function, block: Block) -> Option<Self> {
        let Terminator::Branch(condition, [if_true, if_false]) = &function[block].terminator else { return None };
        let (exit, back) = match function[*condition].op {
            Op::Compare(Compare::Eq | Compare::FEq) => (if_true, if_false),
            Op::Compare(Compare::Ne | Compare::FNe) => (if_false, if_true),
            _ => return None,
        };
        let compared = [0, 1].map(|side| bits(function, function[*condition].args[side]));
        (back.block == block && exit.block != block).then_some(Self {
            function,
            block,
            compared,
            carried: &back.args,
            exit,
        })
    }

    /// `do old = *p; while (cmpxchg(p, old, old + x) != old);`, where the last try may also supply `old`.
    fn by_comparing(&self) -> Option<Sum> {
        let function = self.function;
        let (store, old) = self.compared_with(Atomic::CompareExchange)?;
        let &[pointer, _, _, expected, desired] = &function[store].args[..] else { return None };
        let is_found = |value: Value| bits(function, value) == store;
        let is_current = match (function[old].op, self.carried) {
            (Op::Load(_), []) => function[old].args[0] == pointer && self.has(old),
            (Op::Atomic(Atomic::Load), []) => {
                let load = &function[old].args;
                load[0] == pointer && function.as_constant(load[1]) == Some(memory::RELAXED) && self.has(old)
            }
            // C11's exchange keeps what it expected, if it succeeds.
            (Op::BlockParam, &[next]) => {
                let choice = &function[bits(function, next)];
                let is_either = |[kept, found]: [usize; 2]| {
                    bits(function, choice.args[kept]) == old && is_found(choice.args[found])
                };
                function[self.block].params == [old]
                    && (is_found(next)
                        || choice.op == Op::Select
                            && choice.args[0] == self.condition()
                            && is_either(self.select_sides()))
            }
            _ => false,
        };
        (is_current && bits(function, expected) == old).then(|| Sum {
            store,
            total: bits(function, desired),
            old,
            has_emptied: false,
        })
    }

    /// `while ((x = xchg(p, xchg(p, 0) + x)) != 0);`
    fn by_emptying(&self) -> Option<Sum> {
        let function = self.function;
        let (store, zero) = self.compared_with(Atomic::Exchange)?;
        let total = bits(function, function[store].args[3]);
        let empties = |&value: &Value| {
            let inst = &function[value];
            inst.op == Op::Atomic(Atomic::Exchange)
                && inst.args[..3] == function[store].args[..3]
                && function.as_constant(inst.args[3]) == Some(0)
        };
        let old = function[total].args.iter().map(|&term| bits(function, term)).find(empties)?;
        (function.as_constant(zero) == Some(0) && self.has(old)).then_some(Sum { store, total, old, has_emptied: true })
    }

    /// The atomic of this kind in the loop's condition, and the other side.
    fn compared_with(&self, kind: Atomic) -> Option<(Value, Value)> {
        let [first, second] = self.compared;
        [(first, second), (second, first)]
            .into_iter()
            .find(|&(it, _)| self.function[it].op == Op::Atomic(kind) && self.has(it))
    }

    fn has(&self, value: Value) -> bool {
        self.function[self.block].insts.contains(&value)
    }

    fn condition(&self) -> Value {
        self.function[self.block].terminator.operand().expect("the block branches")
    }

    /// The operands that a selection on the loop's condition takes when the loop ends, and when it goes on.
    fn select_sides(&self) -> [usize; 2] {
        let ends_if_true = matches!(self.function[self.condition()].op, Op::Compare(Compare::Eq | Compare::FEq));
        if ends_if_true { [1, 2] } else { [2, 1] }
    }

    /// The block's other instructions: those that do not need the old value, and those that do. `None` unless the total
    /// is the old value plus something else, and the loop has no other effect.
    fn split(&self, sum: &Sum) -> Option<(Vec<Value>, Vec<Value>)> {
        let function = self.function;
        let (mut dependent, mut before, mut after) = (EntitySet::new(), Vec::new(), Vec::new());
        [sum.old, sum.store].into_iter().for_each(|value| _ = dependent.insert(value));
        let mut has_written = false;
        for &value in &function[self.block].insts {
            if value == sum.old || value == sum.store {
                has_written |= value == sum.store || sum.has_emptied;
                continue;
            }
            let needs_old = function[value].args.iter().any(|&operand| dependent.contains(operand));
            match function[value].op.effect() {
                Effect::Pure if needs_old => {
                    dependent.insert(value);
                    after.push(value);
                }
                Effect::Pure => before.push(value),
                Effect::Reads | Effect::ReadsInvariant if !needs_old && !has_written => before.push(value),
                _ => return None,
            }
        }
        let position = old_position(function, sum)?;
        let others = function[sum.total].args.iter().enumerate().filter(|&(it, _)| it != position).map(|(_, it)| it);
        others.chain(&function[sum.store].args[..3]).all(|&it| !dependent.contains(it)).then_some((before, after))
    }
}

fn bits(function: &Function, value: Value) -> Value {
    let inst = &function[value];
    if inst.op == Op::Cast(Cast::Bits) { inst.args[0] } else { value }
}

/// Which operand of the total is the old value, if the others are added to it.
fn old_position(function: &Function, sum: &Sum) -> Option<usize> {
    let total = &function[sum.total];
    let possible: &[usize] = match total.op {
        _ if total.ty != Type::F32 && total.ty != Type::F64 => &[],
        Op::Alu(Alu::FAdd) => &[0, 1],
        Op::Alu(Alu::FSub) => &[0],
        Op::Alu(Alu::MulAdd) => &[2],
        _ => &[],
    };
    possible.iter().copied().find(|&position| bits(function, total.args[position]) == sum.old)
}

fn replace(function: &mut Function, block: Block, sum: &Sum, [before, after]: [Vec<Value>; 2], exit: Edge) {
    let (total, store) = (function[sum.total].clone(), function[sum.store].clone());
    let position = old_position(function, sum).expect("`split` found it");
    function[block].insts = before;
    function[block].unroll = None;
    let builder = &mut Builder::new(function, block);
    let addend = match total.op {
        Op::Alu(Alu::FAdd) => total.args[1 - position],
        Op::Alu(Alu::FSub) => builder.alu(Alu::FNeg, &total.args[1..]),
        _ => builder.alu(Alu::FMul, &total.args[..2]),
    };
    let found =
        builder.emit(Op::Atomic(Atomic::FAdd), total.ty, &[store.args[0], store.args[1], store.args[2], addend]);
    let old = builder.cast(Cast::Bits, builder.ty(sum.old), found);
    let returned =
        if sum.has_emptied { builder.constant(store.ty, 0) } else { builder.cast(Cast::Bits, store.ty, found) };
    // The program must see the total that memory has, and not one that is fused.
    let stored = builder.alu(Alu::FAdd, &[found, addend]);
    function[block].insts.extend(after);
    function[block].terminator = Terminator::Jump(exit);
    // A parameter cannot be replaced while its block still has it.
    let new = [(sum.old, old), (sum.store, returned), (sum.total, stored)];
    function.visit_uses(&Cfg::new(function), |_, used| {
        *used = new.iter().find(|it| it.0 == *used).map_or(*used, |it| it.1);
    });
}
