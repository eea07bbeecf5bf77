//! Atomics, fences, barriers and clocks.

use clvk_ir::{ArrayAccess, Atomic, Inst, Type, Value, memory};
use rspirv::spirv::{Capability, MemorySemantics as Semantics, Op, Scope, Word};

use super::memory::fence_flags;
use super::writer::NEVER_CORE;
use super::{Emitter, ids};

impl Emitter<'_> {
    fn scope(&self, scope: Value) -> Scope {
        match self.function.as_constant(scope) {
            Some(memory::SUBGROUP) if self.job.target.subgroups.is_some() => Scope::Subgroup,
            // Vulkan orders nothing at the scope of one invocation.
            Some(memory::WORK_ITEM | memory::SUBGROUP | memory::WORK_GROUP) => Scope::Workgroup,
            _ => Scope::Device,
        }
    }

    /// Whether the order acquires, and whether it releases.
    fn order(&self, order: Value) -> (bool, bool) {
        if self.job.target.faults.waits_at_fences {
            return (false, false);
        }
        let order = self.function.as_constant(order).unwrap_or(memory::SEQUENTIAL);
        (!matches!(order, memory::RELAXED | memory::RELEASE), !matches!(order, memory::RELAXED | memory::ACQUIRE))
    }

    fn semantics(&mut self, (acquires, releases): (bool, bool), flags: u64) -> Word {
        let mut semantics = Semantics::empty();
        semantics.set(Semantics::WORKGROUP_MEMORY, flags & memory::LOCAL_FENCE != 0);
        semantics.set(Semantics::UNIFORM_MEMORY, flags & memory::GLOBAL_FENCE != 0);
        semantics.set(Semantics::IMAGE_MEMORY, flags & memory::IMAGE_FENCE != 0);
        semantics |= match (acquires, releases) {
            _ if semantics.is_empty() => return self.out.word(0),
            (false, false) => return self.out.word(0),
            (true, false) => Semantics::ACQUIRE,
            (false, true) => Semantics::RELEASE,
            (true, true) => Semantics::ACQUIRE_RELEASE,
        };
        semantics.set(Semantics::MAKE_VISIBLE, acquires && self.job.target.memory_model);
        semantics.set(Semantics::MAKE_AVAILABLE, releases && self.job.target.memory_model);
        self.out.word(semantics.bits())
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, access: ArrayAccess, inst: &Inst) -> Word {
        let (array, pointer) = self.element_pointer(access, inst.args[0]);
        let scope = if array.is_buffer() { self.scope(inst.args[2]) } else { Scope::Workgroup };
        let scope = self.out.word(scope as u32);
        let (acquires, releases) = self.order(inst.args[1]);
        let spaces = memory::LOCAL_FENCE | memory::GLOBAL_FENCE;
        // Vulkan has no sequential consistency, but it follows if every such access both acquires and releases, which
        // only one that changes its word can. The fence is for a comparison that fails, and so changes nothing.
        let is_sequential = matches!(self.function.as_constant(inst.args[1]), None | Some(memory::SEQUENTIAL));
        let mut values = self.operands(&inst.args[3..]);
        let atomic = match atomic {
            Atomic::Store if is_sequential => Atomic::Exchange,
            Atomic::Load if is_sequential && array.written && array.element.is_int() => {
                values.push(self.out.constant(array.element, 0));
                Atomic::Or
            }
            _ => atomic,
        };
        if is_sequential && acquires {
            let full = self.semantics((true, true), spaces);
            self.out.statement(Op::MemoryBarrier, ids(&[scope, full]));
        }
        let semantics =
            self.semantics((acquires && atomic != Atomic::Store, releases && atomic != Atomic::Load), spaces);
        let mut operands = vec![pointer, scope, semantics];
        if atomic == Atomic::CompareExchange {
            operands.push(self.semantics((acquires, false), spaces));
        }
        operands.extend(values.into_iter().rev());
        let float_add = "SPV_EXT_shader_atomic_float_add";
        match array.element {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::F32 => self.out.require_from(Capability::AtomicFloat32AddEXT, float_add, NEVER_CORE),
            Type::F64 => self.out.require_from(Capability::AtomicFloat64AddEXT, float_add, NEVER_CORE),
            _ => {}
        }
        let opcode = match atomic {
            Atomic::Store => {
                self.out.statement(Op::AtomicStore, ids(&operands));
                return 0;
            }
            Atomic::Load => Op::AtomicLoad,
            Atomic::Exchange => Op::AtomicExchange,
            Atomic::CompareExchange => Op::AtomicCompareExchange,
            Atomic::Add => Op::AtomicIAdd,
            Atomic::Sub => Op::AtomicISub,
            Atomic::And => Op::AtomicAnd,
            Atomic::Or => Op::AtomicOr,
            Atomic::Xor => Op::AtomicXor,
            Atomic::UMin => Op::AtomicUMin,
            Atomic::UMax => Op::AtomicUMax,
            Atomic::SMin => Op::AtomicSMin,
            Atomic::SMax => Op::AtomicSMax,
            Atomic::FAdd => Op::AtomicFAddEXT,
        };
        self.out.value(opcode, array.element, &operands)
    }

    /// A fence or a barrier.
    pub(super) fn synchronise(&mut self, inst: &Inst) -> Word {
        let is_barrier = inst.op == clvk_ir::Op::Barrier;
        let flags = fence_flags(self.function, inst.args[usize::from(is_barrier)]);
        let order = if is_barrier { (true, true) } else { self.order(inst.args[1]) };
        let (scope, semantics) = (self.out.word(self.scope(inst.args[2]) as u32), self.semantics(order, flags));
        let is_subgroup = self.function.as_constant(inst.args[0]) == Some(memory::SUBGROUP);
        // The lanes of the driver with that fault are always in step, so a fence is enough.
        let can_wait = self.job.target.subgroups.is_some() && !self.job.target.faults.widens_subgroup_barriers;
        if is_barrier && (!is_subgroup || can_wait) {
            let execution = self.out.word(if is_subgroup { Scope::Subgroup } else { Scope::Workgroup } as u32);
            self.out.statement(Op::ControlBarrier, ids(&[execution, scope, semantics]));
        } else if semantics != self.out.word(0) && !self.job.target.faults.waits_at_fences {
            self.out.statement(Op::MemoryBarrier, ids(&[scope, semantics]));
        }
        0
    }

    pub(super) fn clock(&mut self, inst: &Inst) -> Word {
        self.out.require_from(Capability::ShaderClockKHR, "SPV_KHR_shader_clock", NEVER_CORE);
        let is_local =
            self.function.as_constant(inst.args[0]) == Some(memory::SUBGROUP) && self.job.target.subgroup_clock;
        let scope = self.out.word(if is_local { Scope::Subgroup } else { Scope::Device } as u32);
        self.out.value(Op::ReadClockKHR, inst.ty, &[scope])
    }
}
