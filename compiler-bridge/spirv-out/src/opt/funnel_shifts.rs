//! Turns a choice among constant shifts of a pair of words into one shift by a computed count.
//!
//! OpenCL C has no funnel shift, so code that aligns bytes has a case for each offset: `n == 1 ? a >> 24 | b << 8 : ...`.

use clvk_ir::{Alu, Builder, Cast, Compare, Function, Op, SecondaryMap, Type, Value};
use clvk_passes::KnownBits;

use crate::lower::legalise::funnel;

/// The largest values that a selector may take. Fewer cases cost no more than the count does.
const LARGEST_SELECTOR: std::ops::RangeInclusive<u64> = 3..=7;

/// A shift of `pair`, low word first, to the right by `first + step * selector`.
#[derive(Clone, Copy)]
struct Funnel {
    pair: [Value; 2],
    selector: Value,
    first: i64,
    step: i64,
    /// One count is 32, and then none is 0.
    reaches_high_word: bool,
}

/// For a function that is about to be legalised. `shifts_pairs` is the tuning's.
pub fn run(function: &mut Function, shifts_pairs: bool) {
    let chains = Vec::from_iter(function.instructions().filter(|&value| test(function, value).is_some()));
    if chains.is_empty() {
        return;
    }
    let (known, mut funnels) = (KnownBits::new(function), SecondaryMap::new());
    // The tail of a chain may fit too, so none is rewritten before all are found.
    for value in chains {
        funnels[value] = find(function, value, &known);
    }
    Builder::rewrite(function, |builder, value| {
        let Funnel { pair, selector, first, step, reaches_high_word } = funnels[value]?;
        let [low, high, selector] = [pair[0], pair[1], selector].map(|it| builder.function.resolve(it));
        let goes_left = reaches_high_word && !shifts_pairs;
        let (first, step) = if goes_left { (32 - first, -step) } else { (first, step) };
        let selector = builder.resize(selector, Type::I32, false);
        let steps = builder.alu_with(Alu::Mul, selector, (step as u32).into());
        let count = builder.alu_with(Alu::Add, steps, first as u64);
        Some(if shifts_pairs {
            let (pair, count) = (builder.build(&[low, high]), builder.resize(count, Type::I64, false));
            let wide = builder.cast(Cast::Bits, Type::I64, pair);
            let shifted = builder.alu(Alu::UShr, &[wide, count]);
            builder.resize(shifted, Type::I32, false)
        } else if goes_left {
            funnel(builder, Alu::Shl, high, low, count)
        } else {
            funnel(builder, Alu::UShr, low, high, count)
        })
    });
}

fn find(function: &mut Function, value: Value, known: &KnownBits) -> Option<Funnel> {
    let (selector, _) = test(function, value)?;
    let largest = Some(known.get(function, selector).possible).filter(|it| LARGEST_SELECTOR.contains(it))?;
    let cases = Vec::from_iter((0..=largest).map(|number| case(function, value, selector, number)));
    let pair = [Alu::UShr, Alu::Shl].map(|op| shifted_word(function, &cases, op));
    let count = |case: Value| (0..=32).find(|&count| is_window(function, case, pair, count));
    let (second, third) = (count(cases[1])?, count(cases[2])?);
    let (step, first) = (third - second, 2 * second - third);
    if !(0..).zip(&cases).all(|(number, &case)| is_window(function, case, pair, first + step * number)) {
        return None;
    }
    let ends = [first, first + step * largest as i64];
    let reaches_high_word = ends.contains(&32);
    (!reaches_high_word || !ends.contains(&0)).then_some(Funnel { pair, selector, first, step, reaches_high_word })
}

/// For a word `x == constant ? a : b`, gives `x` and the constant.
fn test(function: &Function, value: Value) -> Option<(Value, u64)> {
    let inst = Some(&function[value]).filter(|inst| inst.op == Op::Select && inst.ty == Type::I32)?;
    let condition = &function[inst.args[0]];
    let &[selector, constant] = &condition.args[..] else { return None };
    Some((selector, function.as_constant(constant)?)).filter(|_| condition.op == Op::Compare(Compare::Eq))
}

/// What a chain of selections gives when the selector is `number`.
fn case(function: &Function, mut value: Value, selector: Value, number: u64) -> Value {
    while let Some((_, constant)) = test(function, value).filter(|it| it.0 == selector) {
        value = function[value].args[if constant == number { 1 } else { 2 }];
    }
    value
}

/// The one or two values that are or-ed to give this one.
fn terms(function: &Function, value: Value) -> Vec<Value> {
    if Alu::Or == function[value].op { function[value].args.to_vec() } else { vec![value] }
}

/// The word that the cases shift one way. If it is a constant, its shifts are folded, and only a case may show it whole.
fn shifted_word(function: &mut Function, cases: &[Value], op: Alu) -> Value {
    let shift = terms(function, cases[1]).into_iter().find(|&term| op == function[term].op);
    let constant = cases.iter().find_map(|&case| function.as_constant(case)).unwrap_or(0);
    match shift {
        Some(shift) => function[shift].args[0],
        None => function.constant(Type::I32, constant),
    }
}

/// Whether the value is the low word of the pair shifted right by `count`.
fn is_window(function: &Function, value: Value, [low, high]: [Value; 2], count: i64) -> bool {
    let Ok(count @ 0..=32) = u64::try_from(count) else { return false };
    if count % 32 == 0 {
        return value == if count == 0 { low } else { high };
    }
    let mut terms = terms(function, value);
    let mut has_part = |&(word, op, count): &(Value, Alu, u64)| {
        let folded = function.as_constant(word).map(|it| if op == Alu::Shl { it << count } else { it >> count } as u32);
        let is_part = |&term: &Value| match (folded, &function[term].args[..]) {
            (Some(bits), _) => function.as_constant(term) == Some(bits.into()),
            (None, &[shifted, by]) => {
                op == function[term].op && shifted == word && function.as_constant(by) == Some(count)
            }
            _ => false,
        };
        terms.iter().position(is_part).map(|position| terms.swap_remove(position)).is_some() || folded == Some(0)
    };
    [(low, Alu::UShr, count), (high, Alu::Shl, 32 - count)].iter().all(&mut has_part) && terms.is_empty()
}
