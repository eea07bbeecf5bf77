//! Arrays, loads and stores, under the Vulkan memory model or GLSL's.

use clvk_interface::Resource;
use clvk_ir::{ArrayAccess, Function, Inst, Type, Value, memory};
use rspirv::spirv::{Capability, Decoration, MemoryAccess, Op, Scope, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::encoding::Operand;
use super::{Emitter, ids};
use crate::lower::memory::{Array, Storage};

pub struct State<'a> {
    arrays: &'a [Array],
    /// For each array, its variable, or for physical memory its block's pointer type. Zero until it is used.
    declared: Vec<Word>,
    /// The pointers that are made already. They are remembered only in a shader that keeps values in private memory,
    /// and so is large.
    pub pointers: Option<KnownPointers>,
    /// The fence flags of all that the kernel synchronises.
    pub fenced: u64,
    has_volatile: bool,
}

/// The pointers that have been emitted, by array and index.
#[derive(Default)]
pub struct KnownPointers {
    /// To private elements at constant indices, which may have hundreds of uses. They are made in the first block.
    fixed: FxHashMap<(u32, Value), Word>,
    pub in_block: FxHashMap<(u32, Value), Word>,
}

impl<'a> State<'a> {
    pub fn new(function: &Function, arrays: &'a [Array]) -> Self {
        let mut state =
            Self { arrays, declared: vec![0; arrays.len()], pointers: None, fenced: 0, has_volatile: false };
        for inst in function.instructions().map(|value| &function[value]) {
            match inst.op {
                clvk_ir::Op::Fence => state.fenced |= fence_flags(function, inst.args[0]),
                clvk_ir::Op::Barrier => state.fenced |= fence_flags(function, inst.args[1]),
                clvk_ir::Op::ArrayAtomic(..) if function.as_constant(inst.args[1]) != Some(memory::RELAXED) => {
                    state.fenced |= memory::GLOBAL_FENCE;
                }
                clvk_ir::Op::ArrayLoad(access) | clvk_ir::Op::ArrayStore(access) if access.volatile => {
                    let array = arrays[access.array as usize];
                    state.has_volatile |= array.is_buffer();
                    if let Storage::Private { .. } = array.storage {
                        state.pointers.get_or_insert_default();
                    }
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

pub fn fence_flags(function: &Function, flags: Value) -> u64 {
    function.as_constant(flags).unwrap_or(u64::MAX)
}

impl Emitter<'_> {
    fn class(&self, storage: Storage) -> StorageClass {
        match storage {
            Storage::Physical => StorageClass::PhysicalStorageBuffer,
            Storage::Binding { .. } if self.job.target.has_storage_buffer_class() => StorageClass::StorageBuffer,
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
        let mut decorations = Vec::from_iter((!array.written && !array.is_plain).then_some(Decoration::NonWritable));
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
                let has_other_views = || self.memory.arrays.iter().filter(|it| it.storage == array.storage).count() > 1;
                // A driver that sees no aliases finds out for itself what is never written.
                if array.is_plain || array.written && has_other_views() {
                    self.out.decorate(variable, Decoration::Aliased, None);
                }
                variable
            }
            Storage::Local { bytes, lanes, .. } => {
                let mut views = self.memory.arrays.iter().zip(&self.memory.declared);
                if let Some((_, &variable)) = views.find(|&(view, &id)| view.storage == array.storage && id != 0) {
                    return variable;
                }
                self.shader.local_bytes += bytes;
                self.array_variable(class, array.element.with_lanes(lanes), bytes)
            }
            Storage::Private { bytes, .. } => self.array_variable(class, array.element, bytes),
        }
    }

    fn array_variable(&mut self, class: StorageClass, element: Type, bytes: u32) -> Word {
        let operands = [self.out.ty(element), self.out.word(bytes.div_ceil(element.bytes(0)))];
        let elements = self.out.intern(Op::TypeArray, None, ids(&operands));
        self.out.variable(class, elements)
    }

    pub(super) fn element_pointer(&mut self, access: ArrayAccess, index: Value) -> (Array, Word) {
        let number = access.array as usize;
        let array = self.memory.arrays[number];
        if self.memory.declared[number] == 0 {
            self.memory.declared[number] = self.declare(array);
        }
        let is_fixed = matches!(array.storage, Storage::Private { .. }) && self.function.as_constant(index).is_some();
        let key = (access.array, index);
        if let Some(&pointer) =
            self.memory.pointers.as_ref().and_then(|it| it.fixed.get(&key).or(it.in_block.get(&key)))
        {
            return (array, pointer);
        }
        let (declared, is_pair, index) =
            (self.memory.declared[number], self.function.ty(index).is_vector(), self.id(index));
        let chain = match array.storage {
            Storage::Physical => {
                let convert = if is_pair { Op::Bitcast } else { Op::ConvertUToPtr };
                ids(&[self.out.typed(convert, declared, ids(&[index])), self.out.word(0)])
            }
            Storage::Binding { .. } => ids(&[declared, self.out.word(0), index]),
            _ if is_pair => {
                let [element, lane] = [0, 1].map(|part| self.out.extract(Type::I32, index, part));
                ids(&[declared, element, lane])
            }
            _ => ids(&[declared, index]),
        };
        let element = self.out.ty(array.element);
        let pointer_type = self.out.pointer_type(self.class(array.storage), element);
        let pointer = self.out.typed(Op::AccessChain, pointer_type, chain);
        match &mut self.memory.pointers {
            Some(known) if is_fixed => {
                self.out.prologue.extend(self.out.code.pop());
                known.fixed.insert(key, pointer);
            }
            Some(known) => _ = known.in_block.insert(key, pointer),
            None => {}
        }
        (array, pointer)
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
                arguments.push(Operand::IdRef(self.out.word(scope as u32)));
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
}
