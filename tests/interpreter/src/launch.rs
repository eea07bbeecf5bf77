//! Does the runtime's part for one work-group of a kernel whose arguments are all buffers.

use std::collections::BTreeMap;

use clvk_compiler_bridge::{
    Addressing, BufferSource, LaunchWord, Program, Resource, Shader, Target, Variant, flat, report,
};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, StorageClass, Word};

use crate::invocation::Invocation;
use crate::memory::Memory;
use crate::module::Module;

struct Launch {
    addressing: Addressing,
    memory: Memory,
    buffers: BTreeMap<BufferSource, u64>,
}

/// Runs the program's first kernel, and gives what its arguments then hold.
pub fn run_group(
    target: &Target,
    program: &Program,
    size: u32,
    arguments: Vec<Vec<u8>>,
) -> Result<Vec<Vec<u8>>, String> {
    let kernel = &program.kernels()[0];
    let typical = Variant::typical(kernel.signature(), kernel.usage().map_err(|error| error.log)?);
    let variant = Variant { local_size: [size, 1, 1], ..typical };
    let shader = kernel.shader(&variant).map_err(|error| error.log)?;
    let sources: Vec<_> = (0..arguments.len() as u32).map(BufferSource::Argument).collect();
    let mut launch = Launch::new(target.addressing, program, sources.iter().copied().zip(arguments));

    let module = Module::new(&shader.spirv)?;
    let mut invocations = launch.invocations(&module, &shader, &variant)?;
    loop {
        let stops: Vec<_> = invocations.iter_mut().map(|it| it.run(&mut launch.memory)).collect::<Result<_, _>>()?;
        if stops.iter().any(|stop| *stop != stops[0]) {
            return Err("only some invocations reach a barrier".into());
        }
        if stops[0].is_none() {
            break;
        }
    }
    if launch.contents(BufferSource::Report).iter().any(|&byte| byte != 0) {
        return Err("the shader reports a fault".into());
    }
    Ok(sources.into_iter().map(|source| launch.contents(source).clone()).collect())
}

impl Launch {
    fn new(
        addressing: Addressing,
        program: &Program,
        arguments: impl Iterator<Item = (BufferSource, Vec<u8>)>,
    ) -> Self {
        let others =
            [(BufferSource::Report, vec![0; 4 * report::HEADER_WORDS as usize]), (BufferSource::ProgramData, vec![])];
        let mut memory = Memory::new();
        let buffers = arguments.chain(others).map(|(source, bytes)| (source, memory.add(bytes))).collect();
        let mut launch = Self { addressing, memory, buffers };
        let mut data = program.program_data().placed_at(launch.address(BufferSource::ProgramData));
        data.resize(data.len().next_multiple_of(16), 0);
        *launch.contents(BufferSource::ProgramData) = data;
        launch
    }

    fn contents(&mut self, source: BufferSource) -> &mut Vec<u8> {
        self.memory.object(self.buffers[&source])
    }

    fn address(&self, source: BufferSource) -> u64 {
        match self.addressing {
            Addressing::Physical => self.buffers[&source],
            Addressing::Bound => u64::from(flat::BUFFERS) + (self.buffers[&source] >> 12),
        }
    }

    fn word(&mut self, word: LaunchWord) -> Result<u32, String> {
        Ok(match word {
            LaunchWord::Address { source, high } => (self.address(source) >> (32 * u32::from(high))) as u32,
            LaunchWord::Size(source) => self.contents(source).len() as u32,
            LaunchWord::Zero | LaunchWord::IsNull { .. } => 0,
            _ => return Err(format!("{word:?} is not interpreted")),
        })
    }

    fn invocations<'m>(
        &mut self,
        module: &'m Module,
        shader: &Shader,
        variant: &Variant,
    ) -> Result<Vec<Invocation<'m>>, String> {
        let is_input = |it: &&Instruction| it.operands[0] == Operand::StorageClass(StorageClass::Input);
        let (inputs, others): (Vec<_>, Vec<_>) = module.variables().partition(is_input);
        let shared = others.into_iter().map(|it| self.place(it, module, shader, variant));
        let shared: Vec<_> = shared.collect::<Result<_, _>>()?;
        let invocation = |number: u32| {
            let own = inputs.iter().filter_map(|input| input.result_id).map(|id| {
                let is_group = module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupId as Word);
                (id, self.memory.add_words([if is_group { 0 } else { number }, 0, 0]))
            });
            Invocation::new(module, &own.chain(shared.iter().copied()).collect::<Vec<_>>())
        };
        Ok((0..variant.local_size[0]).map(invocation).collect())
    }

    /// The id and the address of a variable that all invocations share.
    fn place(
        &mut self,
        variable: &Instruction,
        module: &Module,
        shader: &Shader,
        variant: &Variant,
    ) -> Result<(Word, u64), String> {
        let id = variable.result_id.unwrap_or_default();
        let pointer = match module.decoration(id, Decoration::Binding).map(|it| shader.resources[it as usize]) {
            Some(Resource::Buffer { group, .. }) => {
                let (source, _) = variant.buffers().find(|(_, it)| it.group == group).ok_or("an unknown group")?;
                self.buffers[&source]
            }
            Some(other) => return Err(format!("{other:?} is not interpreted")),
            None if variable.operands[0] == Operand::StorageClass(StorageClass::PushConstant) => {
                let words: Vec<_> = shader.pushed.iter().map(|&word| self.word(word)).collect::<Result<_, _>>()?;
                self.memory.add_words(words)
            }
            None => self.memory.add_variable(module.ty(module.ty(id).inner).bytes),
        };
        Ok((id, pointer))
    }
}
