//! Everything outside the bodies of functions.

use clvk_ir::{Function, FunctionId, Global, GlobalData, Initialiser, Linkage, Module, Space, Type};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, FunctionParameterAttribute, LinkageType, Op,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::decorations::Decorations;
use crate::library::Imports;
use crate::types::{Shape, Ty};
use crate::words::{self, Instruction};
use crate::{Id, Request, Result, environment, mangled};

/// Of all the module's variables together. `docs/language.md` lists this.
const VARIABLE_BYTES: u64 = 112 << 20;

/// A constant's lanes. Each is bits, to which a pointer adds the address of a variable.
pub(crate) type Evaluated = Vec<(u64, Option<Global>)>;

#[derive(Clone, Copy)]
pub(crate) enum Definition<'a> {
    /// Any of the constant instructions, or `OpUndef`.
    Constant(Instruction<'a>),
    Variable(Global),
    BuiltIn(BuiltIn),
}

#[derive(Clone)]
pub(crate) struct Callee {
    pub id: FunctionId,
    pub result: Ty,
    pub params: Vec<(Id, Ty)>,
    pub built_in: Option<mangled::BuiltIn>,
}

pub(crate) struct Declarations<'a> {
    pub request: &'a Request<'a>,
    pub module: Module,
    pub decorations: Decorations<'a>,
    pub types: FxHashMap<Id, Ty>,
    pub definitions: FxHashMap<Id, (Ty, Definition<'a>)>,
    pub functions: FxHashMap<Id, Callee>,
    /// Each function's instructions, from its first label to before `OpFunctionEnd`.
    pub bodies: Vec<(Id, &'a [Instruction<'a>])>,
    pub entry_points: Vec<(Id, String)>,
    /// Each entry point's execution modes: the mode's number, then its operands.
    pub modes: FxHashMap<Id, Vec<&'a [u32]>>,
    pub strings: Vec<String>,
    pub standard_sets: FxHashSet<Id>,
    pub may_contract: bool,
    variable_bytes: u64,
    pub imports: Imports,
    /// Constants that have been reduced to bits.
    pub evaluated: FxHashMap<Id, Evaluated>,
}

impl<'a> Declarations<'a> {
    pub fn read(instructions: &'a [Instruction<'a>], request: &'a Request<'a>) -> Result<Self> {
        let (types, definitions, functions, bodies, entry_points, modes, strings, standard_sets, imports, evaluated) =
            Default::default();
        let mut all = Self {
            request,
            module: Module::new(pointer_bits(instructions, request)?),
            decorations: Decorations::collect(instructions)?,
            types,
            definitions,
            functions,
            bodies,
            entry_points,
            modes,
            strings,
            standard_sets,
            may_contract: false,
            variable_bytes: 0,
            imports,
            evaluated,
        };
        let (mut rest, mut variables) = (instructions, Vec::new());
        while let Some(first) = rest.first() {
            let mut length = 1;
            match first.op {
                Op::Function => {
                    let end = rest.iter().position(|last| last.op == Op::FunctionEnd).unwrap_or(rest.len() - 1);
                    length += end;
                    all.declare_function(first, rest.get(1..end).unwrap_or_default())
                }
                Op::Variable => all.declare_variable(first).map(|global| variables.extend(global.zip(Some(first)))),
                _ => all.declare(first),
            }
            .map_err(|fault| first.locate(fault))?;
            rest = &rest[length..];
        }
        // An initialiser may hold the address of a later variable.
        for (global, variable) in variables {
            all.initialise(global, variable).map_err(|fault| variable.locate(fault))?;
        }
        // Functions are shared, so one entry point that forbids contraction forbids it for all, as does a library.
        let forbids = |mode: &&[u32]| *mode == [ExecutionMode::ContractionOff as u32];
        all.may_contract = !all.entry_points.is_empty() && !all.modes.values().flatten().any(forbids);
        Ok(all)
    }

    fn declare(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::Capability => self.require(instruction.word(0)?)?,
            Op::ExtInstImport => match words::string(instruction.from(1))?.as_str() {
                "OpenCL.std" => _ = self.standard_sets.insert(instruction.word(0)?),
                "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug" => {}
                name if name.starts_with("NonSemantic.") => {}
                name => refuse!("the instruction set '{name}' is not supported"),
            },
            Op::EntryPoint => self.entry_points.push((instruction.word(1)?, words::string(instruction.from(2))?)),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(instruction.word(0)?).or_default().push(instruction.from(1));
            }
            Op::String => self.strings.push(words::string(instruction.from(1))?),
            Op::TypeVoid
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypePointer
            | Op::TypeForwardPointer
            | Op::TypeArray
            | Op::TypeStruct
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeEvent
            | Op::TypeOpaque
            | Op::TypeFunction => self.declare_type(instruction)?,
            Op::Undef
            | Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::ConstantSampler
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => self.define(instruction, Definition::Constant(*instruction))?,
            // An extension matters only through its capabilities and instructions.
            Op::Extension
            | Op::MemoryModel
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate
            | Op::ExtInst
            | Op::ExtInstWithForwardRefsKHR => {}
            _ => refuse!("this instruction is not supported outside a function"),
        }
        Ok(())
    }

    fn require(&self, number: u32) -> Result<()> {
        match Capability::from_u32(number) {
            _ if environment::capabilities(self.request.target).any(|offered| offered == number) => Ok(()),
            Some(capability) if environment::UNLISTED_CAPABILITIES.contains(&capability) => Ok(()),
            Some(Capability::Shader) => refuse!("this is a Vulkan or OpenGL shader, not an OpenCL kernel"),
            Some(capability) => refuse!("the device lacks the capability {capability:?}"),
            None => refuse!("unknown capability {number}"),
        }
    }

    fn define(&mut self, instruction: &Instruction, definition: Definition<'a>) -> Result<()> {
        let (ty, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        if self.definitions.insert(id, (ty, definition)).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    /// Gives the name, the linkage, and whether it is imported.
    fn symbol(&self, id: Id) -> Result<(String, Linkage, bool)> {
        Ok(match self.decorations.linkage(id)? {
            Some((name, LinkageType::Export)) => (name, Linkage::External, false),
            Some((name, LinkageType::Import)) => (name, Linkage::External, true),
            Some((name, _)) => (name, Linkage::Weak, false),
            None => (self.decorations.name(id).unwrap_or_else(|| format!("%{id}")), Linkage::Internal, false),
        })
    }

    pub fn alignment(&mut self, id: Id, ty: &Ty) -> Result<u32> {
        let asked = match self.decorations.word(id, Decoration::AlignmentId) {
            Some(constant) => self.integer(constant)?,
            None => self.decorations.word(id, Decoration::Alignment).unwrap_or(0).into(),
        };
        if asked > 1 << 16 || asked.count_ones() > 1 {
            refuse!("{asked} is not an alignment up to 65536");
        }
        Ok(ty.align.max(asked as u32))
    }

    fn declare_variable(&mut self, instruction: &Instruction) -> Result<Option<Global>> {
        let (pointer, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        if let Some(number) = self.decorations.word(id, Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or("unknown built-in variable")?;
            return self.define(instruction, Definition::BuiltIn(built_in)).map(|()| None);
        }
        let Shape::Pointer(space @ (Space::Global | Space::Constant | Space::Local), _) = pointer.shape else {
            refuse!("a module's variable must be in global, constant or local memory");
        };
        let (ty, (name, linkage, is_imported)) = (self.pointee(&pointer)?, self.symbol(id)?);
        let (align, initialiser) = (self.alignment(id, &ty)?, (!is_imported).then(Initialiser::default));
        let global = self.add_global(GlobalData { name, linkage, space, bytes: ty.bytes, align, initialiser })?;
        self.define(instruction, Definition::Variable(global))?;
        Ok(Some(global))
    }

    pub fn add_global(&mut self, variable: GlobalData) -> Result<Global> {
        self.variable_bytes += u64::from(variable.bytes);
        if self.variable_bytes > VARIABLE_BYTES {
            refuse!("the module's variables exceed the limit of {VARIABLE_BYTES} bytes");
        }
        Ok(self.module.globals.push(variable))
    }

    fn initialise(&mut self, global: Global, variable: &Instruction) -> Result<()> {
        if let Some(&constant) = variable.operands.get(3).filter(|_| self.module.globals[global].space != Space::Local)
        {
            let ty = self.pointee(&*self.ty(variable.word(0)?)?)?;
            self.module.globals[global].initialiser = Some(self.initialiser(constant, &ty)?);
        }
        Ok(())
    }

    fn declare_function(&mut self, header: &Instruction, rest: &'a [Instruction<'a>]) -> Result<()> {
        let id = header.word(1)?;
        let Shape::Function { result, params: types } = &self.ty(header.word(3)?)?.shape else {
            refuse!("%{id} does not have a function type");
        };
        let first_label = rest.iter().position(|instruction| instruction.op == Op::Label).unwrap_or(rest.len());
        let ids = rest[..first_label].iter().filter(|instruction| instruction.op == Op::FunctionParameter);
        let ids = ids.map(|param| param.word(1)).collect::<Result<Vec<_>>>()?;
        if ids.len() != types.len() {
            refuse!("%{id} does not have the parameters of its type");
        }
        let mut params = types.iter().map(|ty| ty.ir()).collect::<Result<Vec<_>>>()?;
        let mut returned = result.ir()?;
        if result.is_aggregate() {
            params.insert(0, std::mem::replace(&mut returned, Type::VOID));
        }
        let (name, linkage, is_imported) = self.symbol(id)?;
        let built_in = is_imported.then(|| mangled::built_in(&name)).flatten();
        let built_in = built_in.filter(|built_in| built_in.signs.len() == params.len());
        let function = self.module.functions.push(Function::new(name, linkage, params, returned));
        let callee = Callee {
            id: function,
            result: result.clone(),
            params: ids.into_iter().zip(types.clone()).collect(),
            built_in,
        };
        if self.functions.insert(id, callee).is_some() {
            refuse!("%{id} is defined twice");
        }
        if first_label < rest.len() {
            self.bodies.push((id, &rest[first_label..]));
        }
        Ok(())
    }

    pub fn callee(&self, id: Id) -> Result<Callee> {
        self.functions.get(&id).cloned().ok_or_else(|| format!("%{id} is not a function"))
    }

    /// The type of which a parameter owns a copy: its own if it is an aggregate, or its pointee if it is `ByVal`.
    pub fn copied_type(&self, (id, ty): &(Id, Ty)) -> Result<Option<Ty>> {
        if self.decorations.has_attribute(*id, FunctionParameterAttribute::ByVal) {
            return self.pointee(ty).map(Some);
        }
        Ok(ty.is_aggregate().then(|| ty.clone()))
    }
}

fn pointer_bits(instructions: &[Instruction], request: &Request) -> Result<u32> {
    let model = instructions.iter().find(|instruction| instruction.op == Op::MemoryModel);
    match model.and_then(|model| AddressingModel::from_u32(*model.operands.first()?)) {
        Some(AddressingModel::Physical64) => Ok(64),
        Some(AddressingModel::Physical32) if request.target.address_bits() == 32 => Ok(32),
        Some(AddressingModel::Physical32) => refuse!(
            "the module has 32-bit pointers and the device 64-bit ones; compile it for spirv64, or set \
             CLVK_PHYSICAL_ADDRESSING=0"
        ),
        _ => refuse!("this is not an OpenCL kernel: its addressing model is neither Physical32 nor Physical64"),
    }
}
