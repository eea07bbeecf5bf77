//! Random integer expressions must keep their value through the simplifier's rules, and agree with their known bits.

use clvk_ir::{Alu, Builder, Cast, Compare, EntityRef, Function, Linkage, Module, Op, Terminator, Type, Value};
use fastrand::Rng;

use crate::evaluate::evaluate;
use crate::{KnownBits, optimise, tidy};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const EXPRESSIONS: u64 = 2000;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn edge_value(random: &mut Rng, ty: Type) -> u64 {
    let (width, bits) = (u64::from(ty.bits()), random.u64(..));
    let (power, byte) = (1u64 << (bits % width), (bits % width) & !7);
    let choices =
        [0, 1, u64::MAX, power, power - 1, power.wrapping_neg(), byte, byte, 0xff << byte, bits % width, bits];
    pick(random, &choices) & ty.mask()
}

/// Mostly a recent value, so that rules meet operands that share parts.
fn operand(builder: &mut Builder, random: &mut Rng, values: &[Value], ty: Type) -> Value {
    if random.u8(..3) == 0 {
        return builder.constant(ty, edge_value(random, ty));
    }
    let reach = pick(random, &[1, 2, 3, values.len()]);
    let value = pick(random, &values[values.len() - reach..]);
    match ty {
        Type::BOOL if builder.ty(value) != ty => {
            builder.compare_with(pick(random, &[Compare::Ne, Compare::SLt]), value, 0)
        }
        _ => builder.resize(value, ty, random.bool()),
    }
}

fn expression(random: &mut Rng) -> Function {
    use Alu::*;
    let mut function = Function::new("random", Linkage::Internal, INTEGERS.into(), Type::I64);
    let mut values: Vec<Value> = (0..4).map(|index| function.param(index)).collect();
    random.shuffle(&mut values);
    let entry = function.add_block();
    let builder = &mut Builder::new(&mut function, entry);
    let mut ty = pick(random, &INTEGERS);
    for _ in 0..random.usize(2..10) {
        if random.u8(..4) == 0 {
            ty = pick(random, &INTEGERS);
        }
        let [a, b] = [(); 2].map(|()| operand(builder, random, &values, ty));
        let [p, q] = [(); 2].map(|()| operand(builder, random, &values, Type::BOOL));
        let ordered = builder.compare(pick(random, &Compare::ALL[..6]), a, b);
        let any = pick(random, &Alu::ALL[..Alu::Carry as usize]);
        values.push(match random.u8(..10) {
            0 => ordered,
            1 => builder.select(pick(random, &[p, ordered]), a, b),
            2 => builder.alu(pick(random, &[And, Or, Xor]), &[p, q]),
            3..6 => builder.alu(any, &[a, b][..any.operands()]),
            _ => builder.alu(pick(random, &[And, Or, Xor, Add, Sub, Shl, UShr, SShr]), &[a, b]),
        });
    }
    let result = builder.cast(Cast::ZeroExtend, Type::I64, values[values.len() - 1]);
    builder.terminate(Terminator::Return(Some(result)));
    function
}

/// The result; `None` if a division by zero leaves it open. `check` sees each instruction's value.
fn interpret(function: &Function, arguments: [u64; 4], check: impl Fn(Value, u64)) -> Option<u64> {
    let floating = function.values.values().map(|inst| match inst.op {
        Op::Const(bits) => bits,
        Op::Param(index) => arguments[index as usize],
        _ => 0,
    });
    let mut bits: Vec<u64> = floating.collect();
    let block = &function[function.entry()];
    for &value in &block.insts {
        let inst = &function[value];
        let args: Vec<u64> = inst.args.iter().map(|arg| bits[arg.index()]).collect();
        if matches!(inst.op, Op::Alu(op) if op.is_integer_division()) && args[1] == 0 {
            return None;
        }
        bits[value.index()] = evaluate(inst.op, inst.ty, function.ty(inst.args[0]), &args).unwrap();
        check(value, bits[value.index()]);
    }
    block.terminator.operand().map(|result| bits[result.index()])
}

#[test]
fn random_expressions_keep_their_values() {
    let module = Module::new(64);
    for seed in 0..EXPRESSIONS {
        let random = &mut Rng::with_seed(seed);
        let original = expression(random);
        let known = KnownBits::new(&original);
        let mut changed = original.clone();
        if random.bool() {
            optimise(&mut changed, &module, &clvk_interface::Tuning::default());
        } else {
            tidy(&mut changed, &module);
        }
        for _ in 0..12 {
            let arguments = INTEGERS.map(|ty| edge_value(random, ty));
            let expected = interpret(&original, arguments, |value, bits| {
                let known = known.get(&original, value);
                assert!(
                    bits & !known.possible == 0 && known.ones & !bits == 0,
                    "{value} is {bits:#x}, not {known:x?}, in {original}"
                );
            });
            if expected.is_some() {
                assert_eq!(interpret(&changed, arguments, |_, _| ()), expected, "{arguments:x?}\n{original}{changed}");
            }
        }
    }
}
