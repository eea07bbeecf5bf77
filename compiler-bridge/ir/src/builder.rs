//! Appends instructions to a block, and rewrites a function instruction by instruction.

use crate::{
    Alu, Block, Cast, Compare, Edge, FloatFlags, Function, Inst, MemoryAccess, Op, Slot, SlotData, Space, Terminator,
    Type, Value,
};

/// Appends instructions to a block of a function.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    /// Given to each float operation.
    pub flags: FloatFlags,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, flags: FloatFlags::empty() }
    }

    /// Offers each reachable instruction to `rewrite`, definitions before uses, with its operands resolved and the
    /// builder placed just before it. `Some` replaces the instruction, `None` keeps it. `rewrite` may add blocks: the
    /// rest of the old block then follows in the one where it leaves the builder.
    pub fn rewrite(function: &'f mut Function, mut rewrite: impl FnMut(&mut Self, Value) -> Option<Value>) {
        Self::rewrite_with(function, &mut rewrite);
    }

    /// One copy of the walk serves every pass, which keeps the library small.
    #[inline(never)]
    fn rewrite_with(function: &'f mut Function, rewrite: &mut dyn FnMut(&mut Self, Value) -> Option<Value>) {
        let mut builder = Self::new(function, Block::from_u32(0));
        for block in builder.function.reverse_postorder() {
            builder.block = block;
            let insts = std::mem::take(&mut builder.function[block].insts);
            builder.function[block].insts.reserve(insts.len());
            let terminator = std::mem::take(&mut builder.function[block].terminator);
            for value in insts {
                builder.function.resolve_args(value);
                builder.flags = builder.function[value].flags;
                match rewrite(&mut builder, value) {
                    Some(new) if new != value => builder.function.replace(value, new),
                    _ => builder.function.blocks[builder.block].insts.push(value),
                }
            }
            builder.terminate(terminator);
        }
        builder.function.resolve_aliases();
    }

    /// Replaces each argument of each reachable edge by what `rewrite` gives for it. `rewrite` also gets the edge's
    /// target and the argument's position, and a builder that is placed just before the edge's terminator.
    pub fn rewrite_edge_args(
        function: &mut Function,
        mut rewrite: impl FnMut(&mut Builder, Block, usize, Value) -> Value,
    ) {
        for block in function.reverse_postorder() {
            let mut terminator = std::mem::take(&mut function[block].terminator);
            let mut builder = Builder::new(function, block);
            for edge in terminator.edges_mut() {
                for (position, arg) in edge.args.iter_mut().enumerate() {
                    *arg = rewrite(&mut builder, edge.block, position, *arg);
                }
            }
            builder.terminate(terminator);
        }
    }

    /// Puts what `build` makes before the function's first instruction.
    pub fn prepend(function: &'f mut Function, build: impl FnOnce(&mut Self)) {
        let entry = function.entry();
        let body = std::mem::take(&mut function[entry].insts);
        let mut builder = Self::new(function, entry);
        build(&mut builder);
        builder.function[entry].insts.extend(body);
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn push(&mut self, inst: Inst) -> Value {
        if inst.op.is_floating() {
            return self.function.floating(inst.op, inst.ty);
        }
        let value = self.function.values.push(inst);
        self.function.blocks[self.block].insts.push(value);
        value
    }

    pub fn emit(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.emit_op(op.into(), ty, args)
    }

    /// The compiler builds instructions in thousands of places, and a copy in each would swell the library.
    #[inline(never)]
    fn emit_op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let mut inst = Inst::new(op, ty, args);
        if matches!(inst.op, Op::Alu(_) | Op::Compare(_)) && args.first().is_some_and(|&arg| self.ty(arg).is_float()) {
            inst.flags = self.flags;
        }
        self.push(inst)
    }

    /// A scalar constant, or a vector with it in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let lane = self.function.constant(ty.lane(), bits);
        self.splat(lane, ty.lanes)
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.function.constant(Type::I32, bits.into())
    }

    /// What a rewrite gives for an instruction that has no result.
    pub fn nothing(&mut self) -> Value {
        self.function.undef(Type::VOID)
    }

    pub fn alu(&mut self, op: Alu, args: &[Value]) -> Value {
        self.emit(op, self.ty(args[0]), args)
    }

    /// A binary operation whose second operand is a constant.
    pub fn alu_with(&mut self, op: Alu, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.alu(op, &[value, constant])
    }

    pub fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(op), Type::BOOL.with_lanes(self.ty(left).lanes), &[left, right])
    }

    pub fn compare_with(&mut self, op: Compare, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.compare(op, value, constant)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Nothing is emitted if the value has the type already.
    #[inline(never)]
    pub fn cast(&mut self, op: Cast, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty { value } else { self.emit(op, ty, &[value]) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let extend = if signed { Cast::SignExtend } else { Cast::ZeroExtend };
        self.cast(if ty.bits() < self.ty(value).bits() { Cast::Truncate } else { extend }, ty, value)
    }

    /// One lane gives the scalar itself.
    pub fn build(&mut self, lanes: &[Value]) -> Value {
        match lanes {
            [only] => *only,
            _ => self.emit(Op::Build, self.ty(lanes[0]).with_lanes(lanes.len() as u8), lanes),
        }
    }

    pub fn splat(&mut self, scalar: Value, lanes: u8) -> Value {
        self.build(&[scalar; 32][..lanes as usize])
    }

    /// A scalar is its own lane 0.
    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        let inst = &self.function[vector];
        match inst.op {
            _ if !inst.ty.is_vector() => vector,
            Op::Build => self.function.resolve(inst.args[lane as usize]),
            _ => self.emit(Op::Extract(lane), inst.ty.lane(), &[vector]),
        }
    }

    pub fn slot(&mut self, bytes: u32, align: u32) -> Value {
        let slot: Slot = self.function.slots.push(SlotData { bytes, align });
        self.function.floating(Op::SlotAddress(slot), Type::pointer(Space::Private))
    }

    pub fn pointer_add(&mut self, pointer: Value, index: Value, stride: u32) -> Value {
        self.emit(Op::PointerAdd { stride }, self.ty(pointer), &[pointer, index])
    }

    pub fn byte_offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.function.constant(if bytes >> 31 == 0 { Type::I32 } else { Type::I64 }, bytes.into());
        self.pointer_add(pointer, index, 1)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: MemoryAccess) -> Value {
        self.emit(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: MemoryAccess) -> Value {
        self.emit(Op::Store(access), Type::VOID, &[pointer, value])
    }

    #[inline(never)]
    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    #[inline(never)]
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(block, args)));
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [if_true.into(), if_false.into()]));
    }
}
