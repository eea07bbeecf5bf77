//! Sub-groups that are larger than the hardware's. For each operation, every work-item puts its operand in local
//! memory, passes a barrier of the whole work-group, and gathers what it needs.

use clvk_ir::{
    Alu, Builder, Cast, Combination, Function, Inst, MemoryAccess, Op, Space, Subgroup, Type, Value, memory,
};

use super::{Combining, Position, is_collective, rounds};
use crate::{Error, Job};

/// The scratch memory through which values pass: two tables with an entry for each work-item.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    pub job: Job<'a>,
    pub position: Position,
    /// The integer that holds any operand.
    pub entry: Type,
}

/// Gives the bytes of scratch memory that it uses. `is_in_step` says that all work-items reach each operation together.
pub(super) fn lower(function: &mut Function, position: Position, is_in_step: bool, job: Job) -> Result<u32, Error> {
    let mut scoped = Vec::new();
    let mut entry = Type::I32;
    for value in function.instructions() {
        let Inst { op, ty, ref args, .. } = function[value];
        match op {
            Op::Subgroup(_) if ty.bits() == 64 => entry = Type::I64,
            Op::Fence | Op::Barrier | Op::Atomic(_) if function.as_constant(args[2]) == Some(memory::SUBGROUP) => {
                scoped.push(value);
            }
            _ => {}
        }
    }
    for value in scoped {
        function[value].args[2] = function.constant(Type::I32, memory::WORK_GROUP);
    }
    let exchange = Exchange { job, position, entry };
    if is_in_step && !function.instructions().any(|value| is_collective(function, &function[value])) {
        return Ok(0);
    }
    let end = if is_in_step { exchange.lower_in_step(function)? } else { rounds::lower(function, exchange)? };
    Ok(end - job.totals_bytes())
}

pub(super) fn group_barrier(builder: &mut Builder, flags: u64, scope: u64) {
    let operands = [memory::WORK_GROUP, flags, scope].map(|operand| builder.word(operand as u32));
    builder.emit(Op::Barrier, Type::VOID, &operands);
}

/// The place in the scratch memory that is `index` entries from `offset`.
pub(super) fn scratch(builder: &mut Builder, offset: Value, index: Value, stride: u32) -> Value {
    let base = builder.emit(Op::GroupScratch, Type::pointer(Space::Local), &[]);
    let table = builder.pointer_add(base, offset, 1);
    builder.pointer_add(table, index, stride)
}

impl Exchange<'_> {
    pub fn stride(self) -> u32 {
        self.entry.bytes(0)
    }

    /// Where the table with this number starts, or would.
    pub fn table(self, number: u32) -> u32 {
        let entries = self.job.work_items().next_multiple_of(self.job.subgroup_size());
        self.job.totals_bytes() + number * entries * self.stride()
    }

    /// The two tables are used in turn, so that one barrier also parts an operation's reads from later writes.
    fn lower_in_step(self, function: &mut Function) -> Result<u32, Error> {
        let (word, mut outcome) = (MemoryAccess::aligned(4), Ok(self.table(2)));
        let turn = Builder::new(function, function.entry()).slot(4, 4);
        Builder::prepend(function, |builder| {
            let first = builder.word(self.table(0));
            builder.store(turn, first, word);
        });
        Builder::rewrite(function, |builder, value| {
            let inst = &builder.function[value];
            let mut inst = is_collective(builder.function, inst).then(|| inst.clone())?;
            if inst.op == Op::Barrier {
                inst.args[0] = builder.word(memory::WORK_GROUP as u32);
                return Some(builder.push(inst));
            }
            let table = builder.load(Type::I32, turn, word);
            let other = builder.alu_with(Alu::Xor, table, (self.table(0) ^ self.table(1)).into());
            builder.store(turn, other, word);
            let step = self.reduce_in_hardware(builder, &mut inst);
            let entry = self.entry_for(builder, inst.args[0]);
            self.publish(builder, table, entry);
            group_barrier(builder, memory::LOCAL_FENCE, memory::WORK_GROUP);
            self.gather(builder, &inst, table, 0, step).map_err(|error| outcome = Err(error)).ok()
        });
        outcome
    }

    /// Has the hardware do its part of a reduction. Gives how far apart the work-items are that still matter.
    fn reduce_in_hardware(self, builder: &mut Builder, inst: &mut Inst) -> u32 {
        let Op::Subgroup(Subgroup::Combine(combination @ Combination::Reduce, combiner)) = inst.op else { return 1 };
        if !Combining::new(builder, combination, combiner, &inst.args, self.job).suits_hardware(builder, self.job) {
            return 1;
        }
        inst.args[0] = builder.push(inst.clone());
        self.job.hardware_subgroup_size()
    }

    pub fn entry_for(self, builder: &mut Builder, operand: Value) -> Value {
        let bits = builder.cast(Cast::Bits, Type::int(builder.ty(operand).bits()), operand);
        builder.resize(bits, self.entry, false)
    }

    pub fn publish(self, builder: &mut Builder, table: Value, entry: Value) {
        let own = scratch(builder, table, self.position.index, self.stride());
        builder.store(own, entry, MemoryAccess::aligned(self.stride()));
    }

    /// The operation's result. `flags` is the table that says which work-items are active, or 0 if all are.
    pub fn gather(
        self,
        builder: &mut Builder,
        inst: &Inst,
        table: Value,
        flags: u32,
        step: u32,
    ) -> Result<Value, Error> {
        let Position { index, lane, .. } = self.position;
        if let Op::Subgroup(Subgroup::Combine(combination, combiner)) = inst.op {
            let combining = Combining::new(builder, combination, combiner, &inst.args, self.job);
            let args = [table, builder.word(flags), builder.word(self.stride()), builder.word(step)];
            return combining.call(builder, "__combine_exchanged", &args, index, step, self.job);
        }
        let first = builder.alu(Alu::Sub, &[index, lane]);
        let lane = builder.alu_with(Alu::URem, inst.args[1], self.job.subgroup_size().into());
        let source = builder.alu(Alu::Add, &[first, lane]);
        let source = scratch(builder, table, source, self.stride());
        let entry = builder.load(self.entry, source, MemoryAccess::aligned(self.stride()));
        let bits = builder.resize(entry, Type::int(inst.ty.bits()), false);
        Ok(builder.cast(Cast::Bits, inst.ty, bits))
    }
}
