//! Kernel SPIR-V, through to Vulkan SPIR-V.
#![no_main]

use clvk_compiler_bridge::{Input, Spirv};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(module) = Spirv::parse(bytes) {
        let compiler = clvk_fuzz::compiler_for(bytes);
        let input = Input::Spirv { module: &module, constants: &[(1, 3)].into() };
        clvk_fuzz::exercise(compiler, compiler.build(input, ""));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    clvk_fuzz::mutate::mostly(data, size, most, seed, clvk_fuzz::mutate::spirv)
});
