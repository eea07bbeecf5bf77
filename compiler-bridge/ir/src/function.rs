//! Functions: values, blocks with parameters, and private memory.

use std::ops::{Index, IndexMut};

use clvk_interface::KernelSignature;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::analysis::Cfg;
use crate::{Effect, FloatFlags, Linkage, Op, Type};

/// Names an SSA value of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// Names a basic block of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// Names a piece of a function's private memory, like LLVM's `alloca`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "s");

/// A list of values, which is usually short.
pub type Values = SmallVec<[Value; 4]>;

/// An instruction is the value that it gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: FloatFlags,
    pub args: Values,
}

/// A basic block's parameters, instructions and terminator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// How the loop that this block heads is to be unrolled.
    pub unroll: Option<Unroll>,
}

/// How a loop is to be unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    Full,
    /// 1 forbids unrolling.
    By(u32),
    /// The loop that subroutines are entered and left by, which is never unrolled.
    Dispatch,
}

/// A jump's target, and the values that it passes to that block's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub block: Block,
    pub args: Values,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// The first edge is taken when the condition holds.
    Branch(Value, [Edge; 2]),
    /// One edge for each case, then the default's.
    Switch {
        value: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return(Option<Value>),
    #[default]
    Unreachable,
}

/// Private memory that lasts for the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    pub bytes: u32,
    pub align: u32,
}

/// A function with no blocks is a declaration. Blocks that the entry does not reach, and values that no block lists,
/// are garbage: they may stay in the arenas and need not be valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub params: Vec<Type>,
    pub result: Type,
    pub kernel: Option<KernelSignature>,
    /// The function belongs to the built-in library.
    pub is_built_in: bool,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Inst {
    pub fn new(op: impl Into<Op>, ty: Type, args: &[Value]) -> Self {
        Self { op: op.into(), ty, flags: FloatFlags::empty(), args: Values::from_slice(args) }
    }
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Self {
        Self { block, args: Values::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self::new(block, &[])
    }
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// The condition, selector or returned value.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Switch { value, .. } | Self::Return(Some(value)) => Some(value),
            _ => None,
        }
    }

    /// The operand and the arguments of all edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operand, edges) = self.parts_mut();
        operand.into_iter().chain(edges.iter_mut().flat_map(|edge| edge.args.iter_mut()))
    }

    fn parts_mut(&mut self) -> (Option<&mut Value>, &mut [Edge]) {
        match self {
            Self::Jump(edge) => (None, std::slice::from_mut(edge)),
            Self::Branch(value, edges) => (Some(value), edges),
            Self::Switch { value, edges, .. } => (Some(value), edges),
            Self::Return(value) => (value.as_mut(), &mut []),
            Self::Unreachable => (None, &mut []),
        }
    }
}

impl Function {
    pub fn new(name: impl Into<String>, linkage: Linkage, params: Vec<Type>, result: Type) -> Self {
        Self {
            name: name.into(),
            linkage,
            params,
            result,
            kernel: None,
            is_built_in: false,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            floating: FxHashMap::default(),
        }
    }

    /// The first block. It has no parameters and no edge leads to it.
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    #[inline(never)]
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    #[inline(never)]
    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::BlockParam, ty, &[]));
        self.blocks[block].params.push(param);
        param
    }

    /// The one value of an operation for which `Op::is_floating` holds.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_floating());
        let known = self.floating.get(&(op, ty)).copied();
        // A pass may have replaced the interned value or rebuilt the arena.
        known.filter(|&value| self.values.get(value).is_some_and(|inst| inst.op == op && inst.ty == ty)).unwrap_or_else(
            || {
                let value = self.values.push(Inst::new(op, ty, &[]));
                self.floating.insert((op, ty), value);
                value
            },
        )
    }

    #[inline(never)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.mask()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    pub fn param(&mut self, index: u32) -> Value {
        self.floating(Op::Param(index), self.params[index as usize])
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.values[self.resolve(value)].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Makes every use of `old` mean `new`. Call `resolve_aliases` before the pass ends.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            let inst = &mut self.values[old];
            inst.op = Op::Alias;
            inst.args = smallvec![new];
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Alias = self.values[value].op {
            value = self.values[value].args[0];
        }
        value
    }

    /// Rewrites all uses of replaced values and drops replaced instructions from their blocks. A replaced block
    /// parameter is the caller's to remove.
    pub fn resolve_aliases(&mut self) {
        for block in self.blocks.keys() {
            let mut data = std::mem::take(&mut self.blocks[block]);
            data.insts.retain(|&value| !matches!(self.values[value].op, Op::Alias));
            for &value in &data.insts {
                self.resolve_args(value);
            }
            for used in data.terminator.uses_mut() {
                *used = self.resolve_shortening(*used);
            }
            self.blocks[block] = data;
        }
    }

    /// Rewrites one instruction's uses of replaced values.
    pub fn resolve_args(&mut self, value: Value) {
        for position in 0..self.values[value].args.len() {
            self.values[value].args[position] = self.resolve_shortening(self.values[value].args[position]);
        }
    }

    /// Shortens the chain as it goes, so that long ones are walked once.
    fn resolve_shortening(&mut self, mut value: Value) -> Value {
        let end = self.resolve(value);
        while value != end {
            value = std::mem::replace(&mut self.values[value].args[0], end);
        }
        end
    }

    /// Whether the instruction may run where the program would not run it. SPIR-V leaves a division by zero, or one
    /// that overflows, undefined, and the guard against that has a cost.
    pub fn may_speculate(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Alu(op) if op.is_integer_division() => {
                self.as_constant(inst.args[1]).is_some_and(|divisor| divisor != 0 && divisor != inst.ty.mask())
            }
            op => op.effect() == Effect::Pure,
        }
    }

    /// What a load gives, or a store takes.
    pub fn accessed_type(&self, access: &Inst) -> Type {
        access.args.get(1).map_or(access.ty, |&stored| self.ty(stored))
    }

    /// The block's parameters, then its instructions.
    pub fn defined_in(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].params.iter().chain(&self[block].insts).copied()
    }

    /// The operands of the block's instructions, then what its terminator uses.
    pub fn used_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let operands = self[block].insts.iter().flat_map(|&value| self[value].args.iter().copied());
        operands.chain(self[block].terminator.uses())
    }

    /// Offers each reachable operand and edge argument, with the block that it is in.
    pub fn visit_uses(&mut self, cfg: &Cfg, mut visit: impl FnMut(Block, &mut Value)) {
        for &block in &cfg.order {
            let data = &mut self.blocks[block];
            for &value in &data.insts {
                self.values[value].args.iter_mut().for_each(|used| visit(block, used));
            }
            data.terminator.uses_mut().for_each(|used| visit(block, used));
        }
    }

    /// The reachable instructions, each after those that it uses.
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.reverse_postorder().into_iter().flat_map(|block| self[block].insts.iter().copied())
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let mut stack = vec![(self.entry(), 0)];
        seen[0] = true;
        while let Some((block, visited)) = stack.last_mut() {
            // Last edge first, so that the order follows the source.
            match self.blocks[*block].terminator.edges().iter().nth_back(*visited) {
                Some(edge) => {
                    *visited += 1;
                    if !std::mem::replace(&mut seen[edge.block.index()], true) {
                        stack.push((edge.block, 0));
                    }
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
