//! The compiler as the runtime sees it, without a device.

mod binaries;
mod cache;
mod code_quality;
mod damage;
mod idioms;
mod limits;
mod linking;
mod phone_code;
mod portability;
mod shader_files;
mod spirv;
mod sub_groups;
mod workarounds;

use clvk_compiler_bridge::{
    ArgumentKind, ArgumentVariant, BufferVariant, Compiler, Extent, HostServices, Input, Kernel, Program, Shader,
    Target, Variant,
};

fn compiler() -> Compiler {
    Compiler::new(Target::default(), HostServices::default())
}

fn source(text: &str) -> Input<'_> {
    Input::Source { text: text.as_bytes(), headers: &[] }
}

fn kernel_names(program: &Program) -> Vec<&str> {
    program.kernels().iter().map(|kernel| kernel.signature().name.as_str()).collect()
}

/// For a kernel whose arguments are buffers and values.
fn variant(kernel: &Kernel) -> Variant {
    let usage = kernel.usage().unwrap();
    let buffer = |group| BufferVariant { group, align: 16, has_offset: false, extent: Extent::Small };
    let arguments = (0..).zip(&kernel.signature().arguments).map(|(index, argument)| match argument.kind {
        ArgumentKind::Global if usage.arguments[index as usize].is_used() => ArgumentVariant::Buffer(buffer(index)),
        _ => ArgumentVariant::Plain,
    });
    let program_data = usage.program_data.is_used().then(|| buffer(usage.arguments.len() as u32));
    let report = usage.reports.then(|| buffer(usage.arguments.len() as u32 + 1));
    Variant { local_size: [1; 3], arguments: arguments.collect(), program_data, report, ..Variant::default() }
}

fn shader(kernel: &Kernel) -> Shader {
    kernel.shader(&variant(kernel)).unwrap()
}

/// Whether the first kernel's code holds this number.
fn uses_constant(program: &Program, number: u32) -> bool {
    shader(&program.kernels()[0]).spirv.contains(&number)
}
