//! Does the runtime's part for one work-group of a kernel whose arguments are all buffers.

use std::collections::BTreeMap;

use clvk_compiler_bridge::{
    BufferSource, KernelUsage, LaunchWord, Program, Resource, Shader, Variant, flat, pages, report,
};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, StorageClass, Word};

use crate::Mode;
use crate::invocation::Invocation;
use crate::memory::Memory;
use crate::module::Module;

struct Launch {
    mode: Mode,
    memory: Memory,
    buffers: BTreeMap<BufferSource, u64>,
    /// Where each buffer starts in the group that has the page table.
    offsets: BTreeMap<BufferSource, usize>,
    group: u64,
}

/// Runs the program's first kernel, and gives what its arguments then hold.
pub fn run_group(mode: Mode, program: &Program, size: u32, arguments: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, String> {
    let kernel = &program.kernels()[0];
    let usage = kernel.usage().map_err(|error| error.log)?.clone();
    let usage = KernelUsage { buffer_choices: if mode == Mode::Paged { u32::MAX } else { 0 }, ..usage };
    let typical = Variant::typical(kernel.signature(), &usage);
    let variant = Variant { local_size: [size, 1, 1], ..typical };
    let shader = kernel.shader(&variant).map_err(|error| error.log)?;
    let sources: Vec<_> = (0..arguments.len() as u32).map(BufferSource::Argument).collect();
    let mut launch = Launch::new(mode, program, sources.iter().copied().zip(arguments));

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
    launch.scatter();
    if launch.contents(BufferSource::Report).iter().any(|&byte| byte != 0) {
        return Err("the shader reports a fault".into());
    }
    Ok(sources.into_iter().map(|source| launch.contents(source).clone()).collect())
}

impl Launch {
    fn new(mode: Mode, program: &Program, arguments: impl Iterator<Item = (BufferSource, Vec<u8>)>) -> Self {
        let others =
            [(BufferSource::Report, vec![0; 4 * report::HEADER_WORDS as usize]), (BufferSource::ProgramData, vec![])];
        let mut memory = Memory::new();
        let buffers = arguments.chain(others).map(|(source, bytes)| (source, memory.add(bytes))).collect();
        let mut launch = Self { mode, memory, buffers, offsets: BTreeMap::new(), group: 0 };
        let mut data = program.program_data().placed_at(launch.address(BufferSource::ProgramData));
        data.resize(data.len().next_multiple_of(16), 0);
        *launch.contents(BufferSource::ProgramData) = data;
        if mode == Mode::Paged {
            launch.gather();
        }
        launch
    }

    /// Copies the buffers into one group, as [`pages`] lays it out.
    fn gather(&mut self) {
        const PAGE: usize = flat::PAGE as usize;
        let sources: Vec<_> = self.buffers.keys().copied().filter(|&it| it != BufferSource::Report).collect();
        let pages_of = |launch: &mut Self, source| {
            let first = launch.address(source) as usize / PAGE;
            first..first + launch.contents(source).len().div_ceil(PAGE)
        };
        let rows = sources.iter().map(|&source| pages_of(self, source).end + 1).max().unwrap_or(0);
        let table_bytes = (4 * rows).next_multiple_of(PAGE);
        let mut group = ((table_bytes + PAGE) as u32).to_le_bytes().repeat(table_bytes / 4);
        group.resize(table_bytes + pages::ZEROS as usize, 0);
        self.buffers.insert(BufferSource::Pages, self.memory.add(group.clone()));
        for source in sources {
            let start = group.len();
            self.offsets.insert(source, start);
            for (row, offset) in pages_of(self, source).zip((start as u32..).step_by(PAGE)) {
                group[4 * row..][..4].copy_from_slice(&offset.to_le_bytes());
            }
            group.extend_from_slice(self.contents(source));
            group.resize(group.len().next_multiple_of(PAGE), 0);
        }
        self.group = self.memory.add(group);
    }

    fn scatter(&mut self) {
        for (source, start) in std::mem::take(&mut self.offsets) {
            let bytes = self.contents(source).len();
            *self.contents(source) = self.memory.object(self.group)[start..][..bytes].to_vec();
        }
    }

    fn contents(&mut self, source: BufferSource) -> &mut Vec<u8> {
        self.memory.object(self.buffers[&source])
    }

    fn address(&self, source: BufferSource) -> u64 {
        match self.mode {
            Mode::Physical => self.buffers[&source],
            Mode::Bound | Mode::Paged => u64::from(flat::BUFFERS) + (self.buffers[&source] >> 12),
        }
    }

    fn word(&mut self, word: LaunchWord) -> Result<u32, String> {
        Ok(match word {
            LaunchWord::Address { source, high } => (self.address(source) >> (32 * u32::from(high))) as u32,
            LaunchWord::Size(source) => self.contents(source).len() as u32,
            LaunchWord::Offset(source) => self.offsets.get(&source).map_or(0, |&start| start as u32),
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
            Some(Resource::Buffer { group, .. }) if variant.pages.is_some_and(|it| it.group == group) => self.group,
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
