//! What the fuzz targets share. A panic anywhere, or a shader that `spirv-val` refuses, is a finding.

pub mod mutate;

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use clvk_compiler_bridge::*;
use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator};

/// The least of devices, and one with everything.
pub static COMPILERS: LazyLock<[Compiler; 2]> = LazyLock::new(|| {
    let float = FloatSupport { fused_fma: true, preserves_special_values: true, ..FloatSupport::default() };
    let rich = Target {
        addressing: Addressing::Physical,
        spirv_minor_version: 5,
        int8: true,
        int16: true,
        int64: true,
        storage8: true,
        storage16: true,
        int64_atomics: true,
        memory_model: true,
        float16: Some(float),
        float32: float,
        float64: Some(float),
        subgroups: Some(Subgroups { size: 8, clustered: true, extended_types: true }),
        ..Target::default()
    };
    [Target::default(), rich].map(|target| Compiler::new(target, HostServices::default()))
});

/// Any mutation may thus move an input to the other device.
pub fn compiler_for(input: &[u8]) -> &'static Compiler {
    &COMPILERS[input.iter().fold(0, |parity, byte| parity ^ usize::from(byte & 1))]
}

/// Takes each kernel of a program that built through to validated SPIR-V.
pub fn exercise(compiler: &Compiler, built: Result<Program, Error>) {
    for kernel in built.iter().flat_map(Program::kernels) {
        match kernel.usage().and_then(|usage| kernel.shader(&variant(kernel.signature(), usage))) {
            Ok(shader) => validate(compiler.target(), &shader.spirv),
            Err(error) => assert!(!error.log.contains("internal"), "{error}"),
        }
    }
}

/// Validation starts a process, and most mutations give a shader that was seen before.
fn validate(target: &Target, words: &[u32]) {
    static SEEN: LazyLock<Mutex<HashSet<Vec<u32>>>> = LazyLock::new(Mutex::default);
    if SEEN.lock().unwrap().insert(words.to_vec()) {
        let environment = if target.spirv_minor_version == 0 { TargetEnv::Vulkan_1_0 } else { TargetEnv::Vulkan_1_2 };
        val::create(Some(environment)).validate(words, None).expect("the shader is invalid");
    }
}

fn variant(signature: &KernelSignature, usage: &KernelUsage) -> Variant {
    let buffer = |group| BufferVariant { group, align: 16, has_offset: false, extent: Extent::Small };
    // CL_RGBA and CL_FLOAT, stored as Rgba32f.
    let image = ImageVariant {
        channel_order: 0x10b5,
        channel_type: 0x10de,
        texel: TexelKind::Float,
        filters: true,
        storage_format: 1,
        storage_swizzle: [0, 1, 2, 3],
    };
    let arguments = (0..).zip(&signature.arguments).map(|(index, argument)| match argument.kind {
        ArgumentKind::Sampler => {
            ArgumentVariant::Sampler(SamplerState(SamplerState::FILTER_LINEAR | SamplerState::ADDRESS_CLAMP))
        }
        ArgumentKind::Value { .. } => ArgumentVariant::Plain,
        _ if !usage.arguments[index as usize].is_used() => ArgumentVariant::Plain,
        ArgumentKind::Global | ArgumentKind::Constant => ArgumentVariant::Buffer(buffer(index)),
        ArgumentKind::Local { .. } => ArgumentVariant::Local { bytes: 256 },
        ArgumentKind::Image { .. } => ArgumentVariant::Image(image),
    });
    let count = signature.arguments.len() as u32;
    Variant {
        local_size: [8, 2, 1],
        grid: Grid::default(),
        arguments: arguments.collect(),
        program_data: usage.program_data.is_used().then(|| buffer(count)),
        report: usage.reports.then(|| buffer(count + 1)),
    }
}
