//! Folds constants, applies algebraic rules, merges equal values and takes decided branches, in one sweep.
//!
//! A rule builds its result with `make`, which simplifies in turn, so operands are always in their final form.

mod available;
mod bitwise;
mod cast;
mod compare;
mod float;
mod integer;
mod memory;
mod select;
mod terminator;

use clvk_ir::analysis::{Cfg, Dominators, Incoming};
use clvk_ir::{
    Alu, Block, Cast, Compare, Effect, EntityRef, FloatFlags, Function, Inst, Module, Op, Type, Value, Values,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::evaluate::evaluate;
use crate::known_bits::Bits;
use crate::params;
use available::Available;

/// Rules nest no deeper than this.
const MAX_DEPTH: u32 = 24;

pub fn run(function: &mut Function, module: &Module) -> bool {
    sweep(function, module, false)
}

/// Adds no type and no kind of operation that a device may lack.
pub fn keeping_legal(function: &mut Function, module: &Module) -> bool {
    sweep(function, module, true)
}

fn sweep(function: &mut Function, module: &Module, keep_legal: bool) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut simplifier = Simplifier {
        block: function.entry(),
        known: vec![None; function.values.len()],
        finished: vec![false; function.blocks.len()],
        available: Available::new(function, &dominators),
        decided: FxHashMap::default(),
        flags: FloatFlags::empty(),
        depth: 0,
        changed: false,
        dominators: &dominators,
        function,
        module,
        keep_legal,
    };
    let mut arriving = vec![SmallVec::new(); cfg.block_count()];
    for &block in &dominators.preorder {
        simplifier.visit(block, &cfg, &mut arriving);
    }
    let changed = simplifier.changed;
    if changed {
        // Uses were resolved as they were visited.
        params::remove_replaced(function, &Cfg::new(function));
    }
    changed
}

struct Simplifier<'a> {
    function: &'a mut Function,
    module: &'a Module,
    dominators: &'a Dominators,
    keep_legal: bool,
    block: Block,
    /// Those of the instruction being simplified.
    flags: FloatFlags,
    known: Vec<Option<Bits>>,
    /// The blocks that have been visited and can be reached.
    finished: Vec<bool>,
    available: Available<'a>,
    /// Conditions whose value is known from a block on.
    decided: FxHashMap<Value, (bool, Block)>,
    depth: u32,
    changed: bool,
}

impl Simplifier<'_> {
    /// `arriving` holds, for each block, the edges into it from finished blocks.
    fn visit(&mut self, block: Block, cfg: &Cfg, arriving: &mut [SmallVec<[Incoming; 2]>]) {
        let position = |block| self.dominators.subtree(block).start;
        let mut later =
            cfg.predecessors(block).iter().filter(|edge| position(edge.block) >= position(block)).peekable();
        let is_header = later.peek().is_some();
        let edges = std::mem::take(&mut arriving[block.index()]);
        let has_other_entry = later.any(|edge| !self.dominators.dominates(block, edge.block));
        let is_reached = |parent: Block| self.finished[parent.index()] && (has_other_entry || !edges.is_empty());
        if !self.dominators.parent(block).is_none_or(is_reached) {
            return;
        }
        self.block = block;
        if !is_header {
            self.learn_from_edges(&edges);
        }
        let insts = std::mem::take(&mut self.function[block].insts);
        self.function[block].insts.reserve(insts.len());
        for value in insts {
            self.revisit(value);
        }
        self.simplify_terminator();
        for (edge, target) in (0..).zip(self.function[block].terminator.edges()) {
            arriving[target.block.index()].push(Incoming { block, edge });
        }
        self.finished[block.index()] = true;
    }

    fn revisit(&mut self, value: Value) {
        self.function.resolve_args(value);
        let source = &self.function[value];
        let mut inst = Inst { args: Values::from_slice(&source.args), ..*source };
        for arg in &mut inst.args {
            *arg = self.as_decided(*arg);
        }
        self.flags = inst.flags;
        let new = self.simplified(inst, Some(value));
        if new != value {
            self.function.replace(value, new);
            self.changed = true;
        }
    }

    /// If the instruction has to be computed, it is placed in the block as `reused` or as a new value.
    fn simplified(&mut self, mut inst: Inst, reused: Option<Value>) -> Value {
        self.order_operands(&mut inst);
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let folded = self.fold(&inst);
            self.depth -= 1;
            if let Some(value) = folded {
                return value;
            }
        }
        let bits = Bits::of(self.function, &inst, |arg| self.bits(arg));
        if let Some(constant) = bits.as_constant() {
            return self.constant(inst.ty, constant);
        }
        let value = reused.unwrap_or(self.function.values.next_key());
        if matches!(inst.op.effect(), Effect::Pure | Effect::ReadsInvariant)
            && let Some(equal) = self.available.find_or_add(self.function, &inst, value, self.block)
        {
            return equal;
        }
        match reused {
            Some(value) => self.function[value] = inst,
            None => _ = self.function.values.push(inst),
        }
        self.function.blocks[self.block].insts.push(value);
        self.known.resize(self.function.values.len(), None);
        self.known[value.index()] = Some(bits);
        value
    }

    /// Constants go right, and otherwise the older value goes left.
    fn order_operands(&self, inst: &mut Inst) {
        use Alu::*;
        let commutes = matches!(
            inst.op,
            Op::Alu(Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | UMin | UMax | SMin | SMax | Carry)
                | Op::Alu(FAdd | FMul | MulAdd | Fma)
                | Op::Compare(Compare::Eq | Compare::Ne | Compare::FEq | Compare::FNe | Compare::FUnordered)
        );
        let rank = |value| (self.as_constant(value).is_some(), value);
        if commutes && rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
        }
    }

    fn fold(&mut self, inst: &Inst) -> Option<Value> {
        let (ty, args) = (inst.ty, &inst.args[..]);
        match inst.op {
            Op::Extract(lane) => return self.fold_extract(args[0], lane),
            Op::Build => return self.fold_build(ty, args),
            Op::Load(access) if !access.volatile => return self.fold_load(ty, args[0]),
            Op::PointerAdd { stride } => return self.fold_pointer_add(args[0], args[1], stride),
            Op::InSpace(space) => return self.fold_in_space(args[0], space),
            Op::Select => return self.fold_select(args[0], args[1], args[2]),
            Op::Alu(_) | Op::Compare(_) | Op::Cast(_) if !ty.is_vector() && !self.ty(args[0]).is_vector() => {}
            _ => return None,
        }
        if let Some(folded) = self.fold_constants(inst) {
            return Some(folded);
        }
        match inst.op {
            Op::Alu(op) if op.is_float() => self.fold_float(op, args),
            Op::Alu(Alu::Not) => self.fold_not(args[0]),
            Op::Alu(op) => self.fold_integer(op, args[0], args[args.len() - 1]),
            Op::Compare(op) => self.fold_compare(op, args[0], args[1]),
            Op::Cast(op) => self.fold_cast(op, ty, args[0]),
            _ => None,
        }
    }

    /// An undefined operand is taken as zero: the result's other bits may matter.
    fn fold_constants(&mut self, inst: &Inst) -> Option<Value> {
        let is_undefined = |arg: Value| matches!(self.function[arg].op, Op::Undef);
        if inst.args.iter().any(|&arg| is_undefined(arg)) {
            if matches!(inst.op, Op::Cast(Cast::Bits | Cast::Truncate | Cast::Space | Cast::IntToPointer)) {
                return Some(self.function.undef(inst.ty));
            }
            let mut args = inst.args.clone();
            for arg in args.iter_mut().filter(|arg| is_undefined(**arg)).collect::<SmallVec<[_; 3]>>() {
                *arg = self.constant(self.ty(*arg), 0);
            }
            return Some(self.make(inst.op, inst.ty, &args));
        }
        let constants: SmallVec<[u64; 3]> =
            inst.args.iter().map(|&arg| self.as_constant(arg)).collect::<Option<_>>()?;
        let bits = evaluate(inst.op, inst.ty, self.ty(inst.args[0]), &constants)?;
        Some(self.constant(inst.ty, bits))
    }

    fn make(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        let mut inst = Inst::new(op, ty, args);
        if matches!(inst.op, Op::Alu(_) | Op::Compare(_)) && self.ty(args[0]).is_float() {
            inst.flags = self.flags;
        }
        self.simplified(inst, None)
    }

    fn alu(&mut self, op: Alu, args: &[Value]) -> Value {
        self.make(op, self.ty(args[0]), args)
    }

    fn alu_with(&mut self, op: Alu, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.alu(op, &[value, constant])
    }

    fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.make(Op::Compare(op), Type::BOOL, &[left, right])
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.make(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    fn not(&mut self, value: Value) -> Value {
        self.alu(Alu::Not, &[value])
    }

    /// Truncates, or extends with `extend`.
    fn resize(&mut self, value: Value, ty: Type, extend: Cast) -> Value {
        match self.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.make(extend, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make(Cast::Truncate, ty, &[value]),
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    fn truth(&mut self, holds: bool) -> Value {
        self.constant(Type::BOOL, holds.into())
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.function[value].op { Some(bits) } else { None }
    }

    fn bits(&self, value: Value) -> Bits {
        let inst = &self.function[value];
        match self.known.get(value.index()) {
            Some(&Some(bits)) => bits,
            _ => Bits::of(self.function, inst, |arg| Bits::unknown(self.ty(arg))),
        }
    }

    /// Whether new arithmetic in this type is allowed. A device may have narrow types only to load and store them.
    fn may_compute_in(&self, ty: Type) -> bool {
        !self.keep_legal || ty.bits() >= 32 || ty == Type::BOOL
    }

    /// The operands of `value`, if it is an `op`.
    fn operands<const N: usize>(&self, value: Value, op: impl PartialEq<Op>) -> Option<[Value; N]> {
        let inst = &self.function[value];
        if op == inst.op { inst.args[..].try_into().ok() } else { None }
    }

    fn operand(&self, value: Value, op: impl PartialEq<Op>) -> Option<Value> {
        self.operands(value, op).map(|[only]| only)
    }

    /// The operands of `value`, if it is an `op` whose second operand is a constant.
    fn with_constant(&self, value: Value, op: Alu) -> Option<(Value, u64)> {
        let [first, second] = self.operands(value, op)?;
        Some((first, self.as_constant(second)?))
    }
}
