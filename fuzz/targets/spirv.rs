//! Kernel SPIR-V, through to Vulkan SPIR-V.
#![no_main]

use clvk_compiler_bridge::{Input, Spirv};
use clvk_fuzz::{Circumstances, mutate};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let Some((bytes, on)) = Circumstances::split_off(input) else { return Corpus::Reject };
    let build = |module| on.compiler.build(Input::Spirv { module: &module, constants: &[(1, 3)].into() }, on.options);
    on.exercise(Spirv::parse(bytes).and_then(build))
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(data, size, most, seed, mutate::spirv::change)
});
