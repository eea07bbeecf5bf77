//! OpenCL C, through to SPIR-V.
#![no_main]

use clvk_compiler_bridge::Input;
use clvk_fuzz::{Circumstances, mutate};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let Some((text, on)) = Circumstances::split_off(input) else { return Corpus::Reject };
    on.exercise(on.compiler.build(Input::Source { text, headers: &[] }, on.options))
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::mostly(data, size, most, seed, mutate::source::change)
});
