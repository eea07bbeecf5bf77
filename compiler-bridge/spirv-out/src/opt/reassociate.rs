//! Rewrites indices that differ only by what is the same for all work-items, so that they share their multiplication.
//!
//! `(y + 8) * pitch + x + first` becomes `(y * pitch + x) + (8 * pitch + first)`. A phone multiplies words in three or four
//! steps, and an Adreno computes the second term once for a whole dispatch.

use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{Alu, Builder, Function, Inst, Op, SecondaryMap, Type, Value};
use clvk_passes::KnownBits;
use rustc_hash::FxHashMap;

/// A word as `varying + uniform + constant`.
#[derive(Clone, Copy, Default)]
struct Sum {
    varying: Option<Value>,
    uniform: Option<Value>,
    constant: u32,
}

/// A varying part that sums have in common.
#[derive(Clone, Default)]
struct Part {
    has_product: bool,
    /// How many of the kernel's own instructions compute it, but for an offset.
    instructions: u32,
}

struct Splitter {
    known: KnownBits,
    sums: SecondaryMap<Value, Option<Sum>>,
    /// The first instruction that was made for each operation on varying parts, and stands for the others.
    leaders: FxHashMap<(Alu, [Value; 2], Option<Loop>), Value>,
    leader_of: SecondaryMap<Value, Option<Value>>,
    parts: SecondaryMap<Value, Part>,
    current_loop: Option<Loop>,
}

/// Says whether it did anything, in which case it leaves dead and equal instructions behind.
pub fn run(function: &mut Function) -> bool {
    if function.instructions().filter(|&value| function[value].op == Op::Alu(Alu::Mul)).nth(1).is_none() {
        return false;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (sums, leaders, leader_of, parts, mut split): (_, _, _, _, Vec<_>) = Default::default();
    let mut splitter =
        Splitter { known: KnownBits::new(function), sums, leaders, leader_of, parts, current_loop: None };
    Builder::rewrite(function, |builder, value| {
        splitter.current_loop = loops.innermost(builder.block);
        let (sum, does_work) = splitter.split(builder, value)?;
        splitter.sums[value] = Some(sum);
        if let Some(part) = sum.varying.and_then(|varying| splitter.leader_of[varying]) {
            splitter.parts[part].instructions += u32::from(does_work);
            split.push((value, part, sum.whole(builder)));
        }
        None
    });
    split.retain(|&(_, part, _)| splitter.parts[part].has_product && splitter.parts[part].instructions > 1);
    split.iter().for_each(|&(value, _, whole)| function.replace(value, whole));
    function.resolve_aliases();
    true
}

impl Splitter {
    fn sum(&self, function: &Function, value: Value) -> Sum {
        self.sums[value].unwrap_or(match function[value].op {
            Op::Const(bits) => Sum { constant: bits as u32, ..Sum::default() },
            Op::Launch(_) => Sum { uniform: Some(value), ..Sum::default() },
            _ => Sum { varying: Some(value), ..Sum::default() },
        })
    }

    /// The instruction as a sum, and whether it does more than offset a varying value.
    fn split(&mut self, builder: &mut Builder, value: Value) -> Option<(Sum, bool)> {
        let Inst { op: Op::Alu(op), ty: Type::I32, args, .. } = builder.function[value].clone() else { return None };
        let operands = [args[0], args[args.len() - 1]];
        let [left_bits, right_bits] = operands.map(|operand| self.known.get(builder.function, operand).possible);
        let adds_constant = builder.function.as_constant(operands[1]).is_some() && left_bits & right_bits == 0;
        let op = if op == Alu::Or && adds_constant { Alu::Add } else { op };
        let [left, right] = operands.map(|operand| self.sum(builder.function, operand));
        if args.iter().all(|&operand| self.sum(builder.function, operand).varying.is_none()) {
            return Some((Sum { uniform: Some(value), ..Sum::default() }, false));
        }
        match (op, left.varying, right.varying) {
            (Alu::Add, ..) | (Alu::Sub, Some(_), _) => {
                let both = left.varying.zip(right.varying);
                let varying = both.map(|(left, right)| self.part(builder, op, [left, right]));
                let uniform = right.uniform.map(|right| {
                    let left = left.uniform.unwrap_or_else(|| builder.word(0));
                    builder.alu(op, &[left, right])
                });
                let constant = if op == Alu::Sub { right.constant.wrapping_neg() } else { right.constant };
                let sum = Sum {
                    varying: varying.or(left.varying).or(right.varying),
                    uniform: uniform.or(left.uniform),
                    constant: left.constant.wrapping_add(constant),
                };
                Some((sum, both.is_some()))
            }
            (Alu::Mul | Alu::Shl, _, None) => Some((self.scaled(builder, op, left, operands[1])?, true)),
            (Alu::Mul, None, _) => Some((self.scaled(builder, op, right, operands[0])?, true)),
            _ => None,
        }
    }

    fn scaled(&mut self, builder: &mut Builder, op: Alu, sum: Sum, factor: Value) -> Option<Sum> {
        let varying = Some(self.part(builder, op, [sum.varying?, factor]));
        let (offset, constant) = match builder.function.as_constant(factor).map(|bits| bits as u32) {
            Some(count) if op == Alu::Shl => (sum.uniform, sum.constant.wrapping_shl(count)),
            Some(factor) => (sum.uniform, sum.constant.wrapping_mul(factor)),
            None if sum.constant == 0 => (sum.uniform, 0),
            None => (Some(Sum { varying: None, ..sum }.whole(builder)), 0),
        };
        Some(Sum { varying, uniform: offset.map(|offset| builder.alu(op, &[offset, factor])), constant })
    }

    fn part(&mut self, builder: &mut Builder, op: Alu, mut operands: [Value; 2]) -> Value {
        // The simplifier has joined the shifts of the sum that had no offset.
        let inner = &builder.function[operands[0]];
        if (op, inner.op) == (Alu::Shl, Op::Alu(Alu::Shl))
            && let [Some(first @ ..32), Some(second @ ..32)] =
                [inner.args[1], operands[1]].map(|count| builder.function.as_constant(count))
            && first + second < 32
        {
            operands = [inner.args[0], builder.word((first + second) as u32)];
        }
        let made = builder.alu(op, &operands);
        let mut names = operands.map(|operand| self.leader_of[operand].unwrap_or(operand));
        if op == Alu::Add && names[0] > names[1] {
            names.reverse();
        }
        let leader = *self.leaders.entry((op, names, self.current_loop)).or_insert(made);
        self.leader_of[made] = Some(leader);
        self.parts[leader].has_product = op == Alu::Mul || names.iter().any(|&name| self.parts[name].has_product);
        made
    }
}

impl Sum {
    /// The constant comes last, where it can become an access's displacement.
    fn whole(self, builder: &mut Builder) -> Value {
        let terms = [self.varying, self.uniform, Some(builder.word(self.constant))];
        terms.into_iter().flatten().fold(builder.word(0), |sum, term| builder.alu(Alu::Add, &[sum, term]))
    }
}
