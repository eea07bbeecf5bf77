//! Kernel SPIR-V, through to Vulkan SPIR-V.
#![no_main]

use clvk_compiler_bridge::{Input, Spirv};
use clvk_fuzz::{Circumstances, mutate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((bytes, on)) = Circumstances::split_off(input) else { return };
    let Ok(module) = Spirv::parse(bytes) else { return };
    on.exercise(on.compiler.build(Input::Spirv { module: &module, constants: &[(1, 3)].into() }, on.options));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(data, size, most, seed, mutate::spirv::change)
});
