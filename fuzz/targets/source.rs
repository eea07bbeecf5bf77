//! OpenCL C, through to SPIR-V.
#![no_main]

use clvk_compiler_bridge::Input;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let compiler = clvk_fuzz::compiler_for(text);
    let options = if text.len() & 1 == 0 { "-cl-std=CL3.0" } else { "" };
    clvk_fuzz::exercise(compiler, compiler.build(Input::Source { text, headers: &[] }, options));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    clvk_fuzz::mutate::mostly(data, size, most, seed, clvk_fuzz::mutate::source)
});
