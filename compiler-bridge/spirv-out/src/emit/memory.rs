//! Arrays, loads, stores, atomics and barriers, under the Vulkan memory model or GLSL's.

use clvk_interface::Resource;
use clvk_ir::{ArrayAccess, Atomic, Function, Inst, Type, Value, memory};
use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics as Semantics, Op, Scope, StorageClass, Word,
};

use super::{Emitter, ids};
use crate::memory::{Array, Storage};

const NEVER_CORE: u8 = u8::MAX;

pub struct State<'a> {
    arrays: &'a [Array],
    /// For each array, its variable, or for physical memory its block's pointer type. Zero until it is used.
    declared: Vec<Word>,
    /// The fence flags of all that the kernel synchronises.
    pub fenced: u64,
    has_volatile: bool,
}

impl<'a> State<'a> {
    pub fn new(function: &Function, arrays: &'a [Array]) -> Self {
        let mut state = Self { arrays, declared: vec![0; arrays.len()], fenced: 0, has_volatile: false };
        for inst in function.instructions().map(|value| &function[value]) {
            match inst.op {
                clvk_ir::Op::Fence => state.fenced |= fence_flags(function, inst.args[0]),
                clvk_ir::Op::Barrier => state.fenced |= fence_flags(function, inst.args[1]),
                clvk_ir::Op::ArrayAtomic(..) if function.as_constant(inst.args[1]) != Some(memory::RELAXED) => {
                    state.fenced |= memory::GLOBAL_FENCE;
                }
                clvk_ir::Op::ArrayLoad(access) | clvk_ir::Op::ArrayStore(access) if access.volatile => {
                    state.has_volatile |= arrays[access.array as usize].is_buffer();
                }
                _ => {}
            }
        }
        state
    }

    /// Whether work-items may pass data to each other through the array by ordinary loads and stores.
    fn is_shared(&self, array: Array) -> bool {
        match array.storage {
            Storage::Local { .. } => true,
            Storage::Private { .. } => false,
            _ => array.written && self.fenced & memory::GLOBAL_FENCE != 0,
        }
    }
}

fn fence_flags(function: &Function, flags: Value) -> u64 {
    function.as_constant(flags).unwrap_or(u64::MAX)
}

impl Emitter<'_> {
    fn class(&self, storage: Storage) -> StorageClass {
        match storage {
            Storage::Physical => StorageClass::PhysicalStorageBuffer,
            Storage::Binding { .. } if self.out.minor_version >= 3 => StorageClass::StorageBuffer,
            Storage::Binding { .. } => StorageClass::Uniform,
            Storage::Local { .. } => StorageClass::Workgroup,
            Storage::Private { .. } => StorageClass::Function,
        }
    }

    fn declare(&mut self, array: Array) -> Word {
        let (class, element) = (self.class(array.storage), self.out.ty(array.element));
        let needs_full_type = !array.is_buffer() || self.job.bitcasts_pointers();
        match array.element {
            Type::I8 if needs_full_type => self.out.require(Capability::Int8),
            Type::I16 if needs_full_type => self.out.require(Capability::Int16),
            _ => {}
        }
        match (array.element, array.is_buffer()) {
            (Type::I8, true) => self.out.require_from(Capability::StorageBuffer8BitAccess, "SPV_KHR_8bit_storage", 5),
            (Type::I16, true) => {
                self.out.require_from(Capability::StorageBuffer16BitAccess, "SPV_KHR_16bit_storage", 3)
            }
            _ => {}
        }
        let mut decorations = Vec::from_iter((!array.written).then_some(Decoration::NonWritable));
        if !self.job.target.memory_model && array.written {
            decorations
                .extend((self.memory.is_shared(array) || self.memory.has_volatile).then_some(Decoration::Coherent));
        }
        match array.storage {
            Storage::Physical => {
                let block = self.out.block_type(element, Decoration::Block, &decorations);
                self.out.pointer_type(class, block)
            }
            Storage::Binding { group, part } => {
                let elements = self.out.laid_out_array(array.element, None);
                let kind = if class == StorageClass::Uniform { Decoration::BufferBlock } else { Decoration::Block };
                let block = self.out.block_type(elements, kind, &decorations);
                let variable = self.out.variable(class, block);
                self.bind(variable, Resource::Buffer { group, part });
                if array.written && self.memory.arrays.iter().filter(|view| view.storage == array.storage).count() > 1 {
                    self.out.decorate(variable, Decoration::Aliased, None);
                }
                variable
            }
            Storage::Local { bytes, .. } | Storage::Private { bytes, .. } => {
                self.shader.local_bytes += if class == StorageClass::Workgroup { bytes } else { 0 };
                let length = self.out.word(bytes.div_ceil(array.element.bytes(0)));
                let elements = self.out.intern(Op::TypeArray, None, ids(&[element, length]));
                self.out.variable(class, elements)
            }
        }
    }

    fn element_pointer(&mut self, access: ArrayAccess, index: Value) -> (Array, Word) {
        let number = access.array as usize;
        let array = self.memory.arrays[number];
        if self.memory.declared[number] == 0 {
            self.memory.declared[number] = self.declare(array);
        }
        let (declared, is_pair, index) =
            (self.memory.declared[number], self.function.ty(index).is_vector(), self.id(index));
        let chain = match array.storage {
            Storage::Physical => {
                let convert = if is_pair { Op::Bitcast } else { Op::ConvertUToPtr };
                ids(&[self.out.typed(convert, declared, ids(&[index])), self.out.word(0)])
            }
            Storage::Binding { .. } => ids(&[declared, self.out.word(0), index]),
            _ => ids(&[declared, index]),
        };
        let element = self.out.ty(array.element);
        let pointer_type = self.out.pointer_type(self.class(array.storage), element);
        (array, self.out.typed(Op::AccessChain, pointer_type, chain))
    }

    /// `publish` is what makes a volatile access reach other work-items.
    fn access_operands(&mut self, array: Array, volatile: bool, publish: MemoryAccess) -> Vec<Operand> {
        let (mut mask, mut arguments) = (MemoryAccess::NONE, Vec::new());
        // With no fences emitted, only this keeps the driver from moving an access across one.
        let lacks_fences = self.job.target.faults.waits_at_fences;
        mask.set(MemoryAccess::VOLATILE, volatile || (lacks_fences && self.memory.is_shared(array)));
        if array.storage == Storage::Physical {
            mask |= MemoryAccess::ALIGNED;
            arguments.push(array.element.bytes(0).into());
        }
        if self.job.target.memory_model {
            mask.set(MemoryAccess::NON_PRIVATE_POINTER, self.memory.is_shared(array));
            if volatile && !lacks_fences && !matches!(array.storage, Storage::Private { .. }) {
                mask |= MemoryAccess::NON_PRIVATE_POINTER | publish;
                let scope = if array.is_buffer() { Scope::Device } else { Scope::Workgroup };
                arguments.push(Operand::IdScope(self.out.word(scope as u32)));
            }
        }
        (!mask.is_empty()).then_some(mask.into()).into_iter().chain(arguments).collect()
    }

    pub(super) fn load(&mut self, access: ArrayAccess, inst: &Inst) -> Word {
        let (array, pointer) = self.element_pointer(access, inst.args[0]);
        let operands = self.access_operands(array, access.volatile, MemoryAccess::MAKE_POINTER_VISIBLE);
        let ty = self.out.ty(array.element);
        let element = self.out.typed(Op::Load, ty, [ids(&[pointer]), operands].concat());
        if array.element == inst.ty { element } else { self.out.value(Op::UConvert, inst.ty, &[element]) }
    }

    pub(super) fn store(&mut self, access: ArrayAccess, inst: &Inst) -> Word {
        let (array, pointer) = self.element_pointer(access, inst.args[0]);
        let mut value = self.id(inst.args[1]);
        if array.element != self.function.ty(inst.args[1]) {
            value = self.out.value(Op::UConvert, array.element, &[value]);
        }
        let operands = self.access_operands(array, access.volatile, MemoryAccess::MAKE_POINTER_AVAILABLE);
        self.out.statement(Op::Store, [ids(&[pointer, value]), operands].concat());
        0
    }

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
        // Vulkan has no sequential consistency, but it follows from a full fence between any two such operations.
        if acquires && matches!(self.function.as_constant(inst.args[1]), None | Some(memory::SEQUENTIAL)) {
            let full = self.semantics((true, true), spaces);
            self.out.statement(Op::MemoryBarrier, ids(&[scope, full]));
        }
        let semantics =
            self.semantics((acquires && atomic != Atomic::Store, releases && atomic != Atomic::Load), spaces);
        let mut operands = vec![pointer, scope, semantics];
        if atomic == Atomic::CompareExchange {
            operands.push(self.semantics((acquires, false), spaces));
        }
        operands.extend(self.operands(&inst.args[3..]).into_iter().rev());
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
        self.out.value(opcode, inst.ty, &operands)
    }

    /// A fence or a barrier.
    pub(super) fn synchronise(&mut self, inst: &Inst) -> Word {
        let is_barrier = inst.op == clvk_ir::Op::Barrier;
        let flags = fence_flags(self.function, inst.args[usize::from(is_barrier)]);
        let order = if is_barrier { (true, true) } else { self.order(inst.args[1]) };
        let (scope, semantics) = (self.out.word(self.scope(inst.args[2]) as u32), self.semantics(order, flags));
        let is_subgroup = self.function.as_constant(inst.args[0]) == Some(memory::SUBGROUP);
        if is_barrier && (!is_subgroup || self.job.target.subgroups.is_some()) {
            self.shader.uses_subgroups |= is_subgroup;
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
