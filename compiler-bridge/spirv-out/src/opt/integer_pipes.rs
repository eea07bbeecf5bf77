//! Gives the sums of a block full of logic and shifts to the multiplier, as products with a one that the driver cannot see.
//!
//! An NVIDIA core starts an instruction in each cycle, but its integer unit takes one only in every other. So does its
//! multiplier, which hashes and ciphers leave idle. The integer unit adds three terms at once, and the multiplier two.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Alu, Block, Builder, Effect, Function, Inst, Op, SecondaryMap, Type, Value};

use crate::workarounds::opt_barriers::opaque;

/// A block needs this many instructions for the integer unit, and this many for each that reaches memory.
const FEWEST: i32 = 32;
const FEWEST_FOR_AN_ACCESS: i32 = 16;
/// The high half of a product takes the multiplier twice as long as the low one.
const HIGH_PRODUCT_LOAD: i32 = 2;

/// What is known of each value's uses.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// The last instruction that uses it, if that is in its own block.
    user: Option<Value>,
}

struct Balancer {
    loops: Loops,
    uses: SecondaryMap<Value, Uses>,
    /// The block that defines each value, and its position in the function.
    homes: SecondaryMap<Value, Option<(Block, u32)>>,
    /// How many instructions the integer unit is ahead of the multiplier, so far in the block.
    lead: i32,
}

/// For a legal function, once invariants have left their loops.
pub fn run(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut balancer = Balancer::new(function, &cfg);
    let blocks = Vec::from_iter(cfg.order.iter().filter(|&&block| balancer.is_bound_by_integer_unit(function, block)));
    if blocks.is_empty() {
        return;
    }
    let mut one = function.constant(Type::I32, 1);
    Builder::prepend(function, |builder| one = opaque(builder, one));
    for &block in blocks {
        let insts = std::mem::take(&mut function[block].insts);
        let builder = &mut Builder::new(function, block);
        balancer.lead = 0;
        for value in insts {
            balancer.lead += balancer.load(builder.function, value);
            if let Some(inst) = balancer.shift(builder, value, one).or_else(|| balancer.sum(builder, value, one)) {
                builder.function[value] = inst;
            }
            builder.function[block].insts.push(value);
        }
    }
    clvk_passes::drop_dead_code(function);
}

fn is_sum(function: &Function, value: Value) -> bool {
    Alu::Add == function[value].op && function.ty(value) == Type::I32
}

fn is_logic(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Alu(Alu::And | Alu::Or | Alu::Xor | Alu::Not))
}

impl Balancer {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let (mut uses, mut homes, mut position) = (SecondaryMap::<Value, Uses>::new(), SecondaryMap::new(), 0);
        for &block in &cfg.order {
            for value in function.defined_in(block) {
                position += 1;
                homes[value] = Some((block, position));
                for &operand in &function[value].args {
                    uses[operand].user = homes[operand].filter(|home| home.0 == block).map(|_| value);
                }
            }
            function.used_in(block).for_each(|used| uses[used].count += 1);
        }
        Self { loops: Loops::new(cfg, &Dominators::new(cfg)), uses, homes, lead: 0 }
    }

    /// A shift to the right as the high half of a product. One that is or-ed may be part of a funnel shift, and stays.
    fn shift(&mut self, builder: &mut Builder, value: Value, one: Value) -> Option<Inst> {
        let function = &*builder.function;
        let Inst { op: Op::Alu(Alu::UShr), ty: Type::I32, ref args, .. } = function[value] else { return None };
        let (shifted, count) = (args[0], function.as_constant(args[1]).filter(|count| (1..32).contains(count))?);
        if self.lead <= HIGH_PRODUCT_LOAD || !self.is_inside(function, value, |it, user| Alu::Xor == it[user].op) {
            return None;
        }
        self.lead -= 1 + HIGH_PRODUCT_LOAD;
        Some(Inst::new(Alu::UMulHigh, Type::I32, &[shifted, builder.alu_with(Alu::Shl, one, 32 - count)]))
    }

    /// A whole sum, with each term given to the unit that has less to do.
    fn sum(&mut self, builder: &mut Builder, value: Value, one: Value) -> Option<Inst> {
        let (function, block) = (&*builder.function, builder.block);
        if !is_sum(function, value) || self.is_inside(function, value, is_sum) {
            return None;
        }
        let mut terms = self.terms(function, value);
        if terms.iter().filter(|&&term| !self.is_invariant(function, term, block)).count() < 2 {
            return None;
        }
        // One instruction of the integer unit rotates and adds.
        let is_rotation = |&term: &Value| Alu::RotateLeft == function[term].op && self.uses[term].count == 1;
        let rotation = terms.iter().position(is_rotation).map(|position| terms.remove(position));
        // The term that is ready last is added last.
        let readiness = |&term: &Value| (!self.is_invariant(function, term, block), self.homes[term].map(|it| it.1));
        tiny_sort::stable::sort_by_key(&mut terms, readiness);
        let invariants = terms.iter().take_while(|&&term| self.is_invariant(function, term, block)).count();
        let (first, mut rest) = terms.split_at(invariants.max(1));
        let mut sum = first[1..].iter().fold(first[0], |sum, &term| builder.alu(Alu::Add, &[sum, term]));
        while let [term, later @ ..] = rest {
            if let [second, later @ ..] = later
                && self.lead < 0
            {
                sum = builder.alu(Alu::Add, &[sum, *term]);
                (sum, rest, self.lead) = (builder.alu(Alu::Add, &[sum, *second]), later, self.lead + 1);
            } else {
                // The driver would factor two products in one sum, and move an invariant one out of its loop.
                let starts_invariant = invariants == 1 && rest.len() + 1 == terms.len();
                let (factor, addend) = if starts_invariant { (*term, sum) } else { (sum, *term) };
                let product = builder.alu(Alu::Mul, &[factor, one]);
                (sum, rest, self.lead) = (builder.alu(Alu::Add, &[product, addend]), later, self.lead - 1);
            }
        }
        // In the second case, the sum's own last addition is left dead.
        Some(rotation.map_or(builder.function[sum].clone(), |it| Inst::new(Alu::Add, Type::I32, &[it, sum])))
    }

    fn is_invariant(&self, function: &Function, value: Value, block: Block) -> bool {
        match self.homes[value] {
            Some((home, _)) => self.loops.innermost(block).is_some_and(|id| !self.loops.contains(id, home)),
            None => !matches!(function[value].op, Op::Input(..)),
        }
    }

    /// Whether the value's only use is an instruction of a kind, in its own block.
    fn is_inside(&self, function: &Function, value: Value, is_kind: fn(&Function, Value) -> bool) -> bool {
        self.uses[value].count == 1 && self.uses[value].user.is_some_and(|user| is_kind(function, user))
    }

    fn terms(&self, function: &Function, sum: Value) -> Vec<Value> {
        let (mut pending, mut terms) = (function[sum].args.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            match is_sum(function, value) && self.is_inside(function, value, is_sum) {
                true => pending.extend(&function[value].args),
                false => terms.push(value),
            }
        }
        terms
    }

    /// 1 for an instruction of the integer unit, and -1 for one of the multiplier. A sum may be either.
    fn load(&self, function: &Function, value: Value) -> i32 {
        match function[value].op {
            // One instruction gives any function of three words.
            _ if is_logic(function, value) => (!self.is_inside(function, value, is_logic)).into(),
            Op::Alu(Alu::Add) => (function.ty(value) == Type::I64).into(),
            Op::Alu(op) if op.is_float() || matches!(op, Alu::Mul | Alu::UMulHigh | Alu::SMulHigh) => -1,
            Op::Alu(_) | Op::Compare(_) | Op::Select => 1,
            _ => 0,
        }
    }

    fn is_bound_by_integer_unit(&self, function: &Function, block: Block) -> bool {
        let insts = function[block].insts.iter();
        let lead: i32 = insts.clone().map(|&value| self.load(function, value)).sum();
        let accesses = insts.filter(|&&value| function[value].op.effect() != Effect::Pure).count() as i32;
        lead >= FEWEST.max(FEWEST_FOR_AN_ACCESS * accesses)
    }
}
