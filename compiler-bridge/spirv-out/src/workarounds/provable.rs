//! What a driver's optimiser may find out that ours has not: that an integer is constant, or that two values are equal.
//!
//! Integer identities of any shape show up in samples: each integer is computed from arbitrary values of its inputs.

use std::hash::BuildHasher;

use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Block, Cast, EntitySet, Function, Op, SecondaryMap, Terminator, Type, Value, Values};
use clvk_passes::evaluate;
use rustc_hash::FxBuildHasher;

/// How deep two expressions are compared.
const DEPTH: u32 = 3;
/// How many of a merge's inputs are compared.
const WIDTH: usize = 4;

/// Enough that a value of few bits is seldom the same in all by chance.
type Samples = [u64; 8];

pub struct Provable {
    incoming: SecondaryMap<Value, Values>,
    /// The headers of loops that compare a counter with a constant.
    counted: EntitySet<Block>,
    foldable: EntitySet<Value>,
    samples: SecondaryMap<Value, Option<Samples>>,
}

impl Provable {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let (incoming, samples) = (SecondaryMap::new(), SecondaryMap::new());
        let mut this = Self { incoming, counted: EntitySet::new(), foldable: EntitySet::new(), samples };
        for edge in cfg.order.iter().flat_map(|&block| function[block].terminator.edges()) {
            for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                this.incoming[param].push(argument);
            }
        }
        let homes = cfg.homes(function);
        for &block in &cfg.order {
            if let Some(header) = this.tested_counter(function, block).and_then(|counter| homes[counter]) {
                this.counted.insert(header);
            }
        }
        for &block in &cfg.order {
            for value in function.defined_in(block).filter(|&value| function.ty(value).lanes == 1) {
                this.visit(function, value, block);
            }
        }
        this
    }

    /// The parameter that the block's branch compares with a constant, if it starts as one.
    fn tested_counter(&self, function: &Function, block: Block) -> Option<Value> {
        let Terminator::Branch(condition, _) = function[block].terminator else { return None };
        let varying = |value: Value| match function[value].args[..] {
            [a, b] | [b, a] if function.as_constant(b).is_some() => Some(a),
            _ => None,
        };
        let tested = varying(condition)?;
        let counter = varying(tested).unwrap_or(tested);
        function.as_constant(*self.incoming[counter].first()?).map(|_| counter)
    }

    fn visit(&mut self, function: &Function, value: Value, block: Block) {
        let inst = &function[value];
        let is_known = |&operand: &Value| self.may_fold(operand) || function.as_constant(operand).is_some();
        let is_on_integers = inst.ty.is_int() && inst.args.iter().all(|&operand| function.ty(operand).is_int());
        let mut folds = match inst.op {
            _ if !inst.ty.is_int() => false,
            Op::BlockParam if self.may_unroll(block) => is_known(&self.incoming[value][0]),
            Op::BlockParam | Op::Select => self.alternatives(function, value).iter().all(is_known),
            Op::Cast(Cast::ZeroExtend | Cast::SignExtend) if function.ty(inst.args[0]) == Type::BOOL => true,
            Op::Alu(Alu::Mul) => inst.args.iter().any(|&operand| self.may_fold(operand)),
            Op::Alu(_) | Op::Cast(_) => inst.args.iter().all(is_known),
            _ => false,
        };
        if is_on_integers && matches!(inst.op, Op::Alu(_) | Op::Cast(_)) {
            let operands: Vec<_> = inst.args.iter().map(|&operand| self.samples(function, operand)).collect();
            let samples: Samples = std::array::from_fn(|round| {
                let pair = [operands[0][round], operands[operands.len() - 1][round]];
                evaluate(inst.op, inst.ty, function.ty(inst.args[0]), &pair).unwrap_or_default()
            });
            folds |= samples.iter().all(|&sample| sample == samples[0]);
            self.samples[value] = Some(samples);
        }
        if folds {
            self.foldable.insert(value);
        }
    }

    fn samples(&self, function: &Function, value: Value) -> Samples {
        let arbitrary = |round| FxBuildHasher.hash_one((value, round, value)) & function.ty(value).mask();
        let constant = function.as_constant(value);
        self.samples[value].unwrap_or_else(|| std::array::from_fn(|round| constant.unwrap_or_else(|| arbitrary(round))))
    }

    pub fn may_unroll(&self, header: Block) -> bool {
        self.counted.contains(header)
    }

    /// Whether an integer that is no constant here may become one, or a choice among some.
    pub fn may_fold(&self, integer: Value) -> bool {
        self.foldable.contains(integer)
    }

    /// The values that a selection or a block's parameter chooses among; none for any other.
    pub fn alternatives<'a>(&'a self, function: &'a Function, value: Value) -> &'a [Value] {
        if function[value].op == Op::Select { &function[value].args[1..] } else { &self.incoming[value] }
    }

    /// Whether the two may be found equal but for their signs, at least on one path or in one round of an unrolled loop.
    pub fn may_be_equal_in_size(&self, function: &Function, a: Value, b: Value) -> bool {
        self.equal_within(function, [a, b], DEPTH) || source_of_size(function, a) == source_of_size(function, b)
    }

    fn constant_distance(&self, function: &Function, a: Value, b: Value) -> Option<u64> {
        let pairs = self.samples(function, a).into_iter().zip(self.samples(function, b));
        let mut distances = pairs.map(|(first, second)| first.wrapping_sub(second) & function.ty(a).mask());
        distances.next().filter(|&first| distances.all(|distance| distance == first))
    }

    fn equal_within(&self, function: &Function, [a, b]: [Value; 2], depth: u32) -> bool {
        let [a, b] = [a, b].map(|value| without_negation(function, value));
        let (first, second) = (&function[a], &function[b]);
        if let (Op::Const(one), Op::Const(other), true) = (first.op, second.op, first.ty.is_float()) {
            return (one ^ other) & first.ty.mask() >> 1 == 0;
        }
        if a == b || first.ty != second.ty || depth == 0 {
            return a == b;
        }
        if first.ty.is_int()
            && let Some(distance) = self.constant_distance(function, a, b)
        {
            return distance == 0;
        }
        let equal = |a, b| self.equal_within(function, [a, b], depth - 1);
        let is_alternative =
            |choice, other| self.alternatives(function, choice).iter().take(WIDTH).any(|&it| it == other);
        let folds_to = |a, b| self.may_fold(a) && (self.may_fold(b) || function.as_constant(b).is_some());
        let has_equal_operands = || {
            // Moving bits about takes a load's word to a float, and is no step deeper.
            let is_move = matches!(first.op, Op::Cast(Cast::Bits) | Op::Extract(_));
            let mut pairs = first.args.iter().zip(&second.args);
            pairs.all(|(&a, &b)| self.equal_within(function, [a, b], depth - u32::from(!is_move)))
                || matches!(first.op, Op::Alu(Alu::FAdd | Alu::FMul))
                    && equal(first.args[0], second.args[1])
                    && equal(first.args[1], second.args[0])
        };
        is_alternative(a, b)
            || is_alternative(b, a)
            || folds_to(a, b)
            || folds_to(b, a)
            || first.op == second.op && !first.args.is_empty() && has_equal_operands()
    }
}

/// What a float has all but its sign from. Drivers know the sign's operations also when they are written on its bits.
pub fn source_of_size(function: &Function, mut value: Value) -> Value {
    let size_bits = function.ty(value).mask() >> 1;
    loop {
        let inst = &function[value];
        let mask = inst.args.get(1).and_then(|&mask| function.as_constant(mask));
        value = match (inst.op, mask.map(|mask| mask & size_bits)) {
            (Op::Alu(Alu::FNeg | Alu::FAbs) | Op::Cast(Cast::Bits), _) | (Op::Alu(Alu::Or | Alu::Xor), Some(0)) => {
                inst.args[0]
            }
            (Op::Alu(Alu::And), Some(kept)) if kept == size_bits => inst.args[0],
            _ => return value,
        };
    }
}

pub fn without_negation(function: &Function, value: Value) -> Value {
    if Alu::FNeg == function[value].op { function[value].args[0] } else { value }
}
