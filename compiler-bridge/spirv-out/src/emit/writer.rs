//! Builds the SPIR-V module: ids, interned types and constants, declarations and instructions.

use std::collections::BTreeSet;

use clvk_ir::{Scalar, Type};
use rspirv::spirv::{Capability, Decoration, GlslStd450Op, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::encoding::{Instruction, Module, Operand, text};

/// The version that takes in an extension which none has.
pub const NEVER_CORE: u8 = u8::MAX;

pub struct Writer {
    pub module: Module,
    pub minor_version: u8,
    next_id: Word,
    interned: FxHashMap<Instruction, Word>,
    types: FxHashMap<Type, Word>,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    standard_functions: Option<Word>,
    /// The variables that the entry point must list.
    pub interface: Vec<Word>,
    /// The function's variables, which must open its first block.
    pub variables: Vec<Instruction>,
    /// What follows them.
    pub prologue: Vec<Instruction>,
    pub code: Vec<Instruction>,
}

pub fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

impl Writer {
    pub fn new(minor_version: u8) -> Self {
        Self {
            module: Module::default(),
            minor_version,
            next_id: 1,
            interned: FxHashMap::default(),
            types: FxHashMap::default(),
            capabilities: BTreeSet::from([Capability::Shader]),
            extensions: BTreeSet::new(),
            standard_functions: None,
            interface: Vec::new(),
            variables: Vec::new(),
            prologue: Vec::new(),
            code: Vec::new(),
        }
    }

    pub fn id(&mut self) -> Word {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    /// Requires a capability that needs an extension before SPIR-V 1.`core_since`.
    pub fn require_from(&mut self, capability: Capability, extension: &'static str, core_since: u8) {
        self.require(capability);
        if self.minor_version < core_since {
            self.extensions.insert(extension);
        }
    }

    /// A type or constant that stands for itself, never shared.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = Instruction::new(op, ty, None, operands);
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.declare(op, ty, key.operands.clone());
        self.interned.insert(key, id);
        id
    }

    /// Integers are unsigned; the operations give the sign. Declaring a narrow integer needs a capability that
    /// depends on its use.
    pub fn ty(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let bits = Operand::LiteralBit32(ty.bits());
        let (op, operands) = match ty.scalar {
            _ if ty.is_vector() => {
                (Op::TypeVector, vec![Operand::IdRef(self.ty(ty.lane())), u32::from(ty.lanes).into()])
            }
            _ if ty.is_int() => (Op::TypeInt, vec![bits, 0u32.into()]),
            _ if ty.is_float() => (Op::TypeFloat, vec![bits]),
            Scalar::Bool => (Op::TypeBool, vec![]),
            _ => (Op::TypeVoid, vec![]),
        };
        match ty.scalar {
            Scalar::I64 => self.require(Capability::Int64),
            Scalar::F16 => self.require(Capability::Float16),
            Scalar::F64 => self.require(Capability::Float64),
            _ => {}
        }
        let id = self.intern(op, None, operands);
        self.types.insert(ty, id);
        id
    }

    pub fn has_type(&self, ty: Type) -> bool {
        self.types.contains_key(&ty)
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let (op, operands) = match ty.bits() {
            1 => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![]),
            64 => (Op::Constant, vec![(bits as u32).into(), ((bits >> 32) as u32).into()]),
            _ => (Op::Constant, vec![Operand::LiteralBit32((bits & ty.mask()) as u32)]),
        };
        let ty = self.ty(ty);
        self.intern(op, Some(ty), operands)
    }

    pub fn word(&mut self, value: u32) -> Word {
        self.constant(Type::I32, value.into())
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Word) -> Word {
        let ty = self.pointer_type(class, pointee);
        if class == StorageClass::Function {
            let id = self.id();
            self.variables.push(Instruction::new(Op::Variable, Some(ty), Some(id), vec![class.into()]));
            return id;
        }
        if class == StorageClass::StorageBuffer {
            self.require_from(Capability::Shader, "SPV_KHR_storage_buffer_storage_class", 3);
        }
        let id = self.declare(Op::Variable, Some(ty), vec![class.into()]);
        if class == StorageClass::Input || self.minor_version >= 4 {
            self.interface.push(id);
        }
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(argument).collect();
        self.module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }

    /// A struct of one member, as buffers and push constants must be.
    pub fn block_type(&mut self, member: Word, kind: Decoration, member_decorations: &[Decoration]) -> Word {
        let block = self.declare(Op::TypeStruct, None, ids(&[member]));
        self.decorate(block, kind, None);
        let others = member_decorations.iter().map(|&decoration| vec![decoration.into()]);
        for decoration in [vec![Decoration::Offset.into(), 0u32.into()]].into_iter().chain(others) {
            let operands = [vec![Operand::IdRef(block), 0u32.into()], decoration].concat();
            self.module.annotations.push(Instruction::new(Op::MemberDecorate, None, None, operands));
        }
        block
    }

    /// An array with an explicit layout; `None` is a length known only at run time.
    pub fn laid_out_array(&mut self, element: Type, length: Option<u32>) -> Word {
        let operands: Vec<_> = [self.ty(element)].into_iter().chain(length.map(|length| self.word(length))).collect();
        let array =
            self.declare(if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray }, None, ids(&operands));
        self.decorate(array, Decoration::ArrayStride, Some(element.bytes(0).into()));
        array
    }

    pub fn typed(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn value(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.ty(ty);
        self.typed(op, ty, ids(operands))
    }

    pub fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.code.push(Instruction::new(op, None, None, operands));
    }

    pub fn extract(&mut self, ty: Type, composite: Word, index: u32) -> Word {
        let ty = self.ty(ty);
        self.typed(Op::CompositeExtract, ty, vec![Operand::IdRef(composite), index.into()])
    }

    pub fn standard(&mut self, function: GlslStd450Op, ty: Type, operands: &[Word]) -> Word {
        let set = self.standard_functions.unwrap_or_else(|| self.id());
        self.standard_functions = Some(set);
        let head = vec![Operand::IdRef(set), function.into()];
        let ty = self.ty(ty);
        self.typed(Op::ExtInst, ty, [head, ids(operands)].concat())
    }

    pub fn assemble(mut self) -> Vec<u32> {
        let declare = |op: Op, operands| Instruction::new(op, None, None, operands);
        let capabilities = self.capabilities.iter().map(|&capability| declare(Op::Capability, vec![capability.into()]));
        let extensions = self.extensions.iter().map(|extension| declare(Op::Extension, text(extension)));
        let import = |id| Instruction::new(Op::ExtInstImport, None, Some(id), text("GLSL.std.450"));
        self.module.preamble = capabilities.chain(extensions).chain(self.standard_functions.map(import)).collect();
        self.module.assemble(self.minor_version, self.next_id)
    }
}
