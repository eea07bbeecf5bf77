//! Writes a legal, structured function as a Vulkan compute shader.

mod arithmetic;
mod control;
mod encoding;
mod images;
mod inputs;
mod memory;
mod subgroups;
mod synchronise;
mod writer;

use clvk_interface::{FloatSupport, Resource, Shader};
use clvk_ir::{Function, Inst, SecondaryMap, Type, Value};
use encoding::{Instruction, Operand, text};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op, Word,
};
use smallvec::SmallVec;

use crate::lower::memory::Array;
use crate::lower::structurise::Structure;
use crate::{Error, Job};
use writer::{Writer, ids};

struct Emitter<'a> {
    job: Job<'a>,
    function: &'a Function,
    out: Writer,
    /// Zero until the value is written.
    ids: SecondaryMap<Value, Word>,
    shader: Shader,
    memory: memory::State<'a>,
    images: images::State,
}

pub fn shader(function: &Function, structure: &Structure, arrays: &[Array], job: Job) -> Result<Shader, Error> {
    let mut emitter = Emitter {
        job,
        function,
        out: Writer::new(job.target.spirv_minor_version.min(5)),
        ids: SecondaryMap::new(),
        shader: Shader::default(),
        memory: memory::State::new(function, arrays),
        images: images::State::default(),
    };
    emitter.load_inputs();
    let blocks = emitter.blocks(structure)?;
    Ok(emitter.finish(blocks))
}

impl Emitter<'_> {
    fn id(&mut self, value: Value) -> Word {
        if self.ids[value] == 0 {
            let Inst { op, ty, .. } = self.function[value];
            self.ids[value] = match op {
                clvk_ir::Op::Const(bits) => self.out.constant(ty, bits),
                // NVIDIA's compiler takes a phi of `OpUndef` and a value for that value, even before it is computed.
                clvk_ir::Op::Undef => {
                    let ty = self.out.ty(ty);
                    self.out.intern(Op::ConstantNull, Some(ty), vec![])
                }
                _ => unreachable!("{value} ({op}) is used before it is written"),
            };
        }
        self.ids[value]
    }

    fn operands(&mut self, values: &[Value]) -> SmallVec<[Word; 4]> {
        values.iter().map(|&value| self.id(value)).collect()
    }

    fn instruction(&mut self, value: Value) -> Result<(), Error> {
        use clvk_ir::Op as Ir;
        let inst = &self.function[value];
        self.ids[value] = match inst.op {
            Ir::Alu(op) => self.alu(op, inst),
            Ir::Compare(op) => self.compare(op, inst),
            Ir::Cast(cast) => self.cast(cast, inst),
            Ir::Select => self.select(inst),
            Ir::Build => {
                let lanes = self.operands(&inst.args);
                self.out.value(Op::CompositeConstruct, inst.ty, &lanes)
            }
            Ir::Extract(lane) => {
                let vector = self.id(inst.args[0]);
                self.out.extract(inst.ty, vector, lane.into())
            }
            Ir::Load(_) => {
                let variable = self.slot_variable(inst.args[0], inst.ty);
                self.out.value(Op::Load, inst.ty, &[variable])
            }
            Ir::Store(_) => {
                let operands =
                    [self.slot_variable(inst.args[0], self.function.ty(inst.args[1])), self.id(inst.args[1])];
                self.out.statement(Op::Store, ids(&operands));
                0
            }
            Ir::ArrayLoad(access) => self.load(access, inst),
            Ir::ArrayStore(access) => self.store(access, inst),
            Ir::ArrayAtomic(atomic, access) => self.atomic(atomic, access, inst),
            Ir::Fence | Ir::Barrier => self.synchronise(inst),
            Ir::Subgroup(op) => self.subgroup(op, inst),
            Ir::Clock => self.clock(inst),
            Ir::Image(op) => self.image(op, inst)?,
            op => unreachable!("an earlier step lowers {op}"),
        };
        Ok(())
    }

    /// Gives the variable the resource's binding.
    fn bind(&mut self, variable: Word, resource: Resource) {
        let resources = &mut self.shader.resources;
        let binding = resources.iter().position(|&known| known == resource).unwrap_or_else(|| {
            resources.push(resource);
            resources.len() - 1
        });
        self.out.decorate(variable, Decoration::DescriptorSet, Some(0u32.into()));
        self.out.decorate(variable, Decoration::Binding, Some((binding as u32).into()));
    }

    fn finish(mut self, blocks: Vec<Vec<Instruction>>) -> Shader {
        let (main, void) = (self.out.id(), self.out.ty(Type::VOID));
        let signature = self.out.intern(Op::TypeFunction, None, ids(&[void]));
        let definition = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
        let function = &mut self.out.module.functions;
        function.push(Instruction::new(Op::Function, Some(void), Some(main), definition));
        blocks.into_iter().for_each(|block| function.extend(block));
        function.push(Instruction::new(Op::FunctionEnd, None, None, vec![]));
        let entry =
            [vec![ExecutionModel::GLCompute.into(), Operand::IdRef(main)], text("main"), ids(&self.out.interface)];
        self.out.module.entry_points.push(Instruction::new(Op::EntryPoint, None, None, entry.concat()));
        let target = self.job.target;
        let size = self.arrange_subgroups(self.job.invocations());
        self.execution_mode(main, ExecutionMode::LocalSize, &size);
        for ty in [Type::F16, Type::F32, Type::F64] {
            let is_needed = self.out.has_type(ty) || target.ties_float_controls;
            if let Some(support) = target.float_support(ty.bits()).filter(|_| is_needed) {
                self.float_controls(main, ty.bits(), support);
            }
        }
        let (mut addressing, mut model) = (AddressingModel::Logical, MemoryModel::GLSL450);
        if self.job.is_physical() {
            self.out.require_from(Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", 5);
            addressing = AddressingModel::PhysicalStorageBuffer64;
        }
        if target.memory_model {
            self.out.require_from(Capability::VulkanMemoryModel, "SPV_KHR_vulkan_memory_model", 5);
            self.out.require(Capability::VulkanMemoryModelDeviceScope);
            model = MemoryModel::Vulkan;
        }
        self.out.module.memory_model =
            Some(Instruction::new(Op::MemoryModel, None, None, vec![addressing.into(), model.into()]));
        Shader { spirv: self.out.assemble(), ..self.shader }
    }

    fn execution_mode(&mut self, main: Word, mode: ExecutionMode, arguments: &[u32]) {
        let operands = [Operand::IdRef(main), mode.into()].into_iter().chain(arguments.iter().map(|&word| word.into()));
        self.out.module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, operands.collect()));
    }

    fn float_controls(&mut self, main: Word, bits: u32, support: FloatSupport) {
        let controls = [
            (
                support.preserves_special_values,
                Capability::SignedZeroInfNanPreserve,
                ExecutionMode::SignedZeroInfNanPreserve,
            ),
            (support.preserves_denormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
            (support.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
        ];
        for (_, capability, mode) in controls.into_iter().filter(|control| control.0) {
            self.out.require_from(capability, "SPV_KHR_float_controls", 4);
            self.execution_mode(main, mode, &[bits]);
        }
    }
}
