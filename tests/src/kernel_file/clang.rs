//! Kernel tests as SPIR-V from clang, which checks both the SPIR-V reader and the tests' own expectations.

use std::fs;
use std::process::Command;

use opencl_sys::CL_DEVICE_ADDRESS_BITS;

use crate::{Cl, Program, skip};

const EXTENSIONS: &str = "--spirv-ext=+SPV_KHR_bit_instructions,+SPV_KHR_integer_dot_product,+SPV_KHR_subgroup_rotate,\
                          +SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max";

/// Skips the test if clang or the translator refuses it.
pub fn build(cl: &Cl, source: &[u8], level: &str, options: &str) -> Program {
    let folder = tempfile::tempdir().expect("a temporary folder");
    fs::write(folder.path().join("k.cl"), source).expect("writing the kernel");
    let target = format!("--target=spirv{}", cl.device_info::<u32>(CL_DEVICE_ADDRESS_BITS));
    let double = if cl.supports("cl_khr_fp64") { "+" } else { "-" };
    let half = if cl.supports("cl_khr_fp16") { "+" } else { "-" };
    let types = format!("-cl-ext={double}cl_khr_fp64,{double}__opencl_c_fp64,{half}cl_khr_fp16");
    let mut clang = Command::new("clang-15");
    clang.args([&target, level, "-c", "-emit-llvm", "-w", "-Xclang", &types, "k.cl"]).args(options.split_whitespace());
    for command in [&mut clang, Command::new("llvm-spirv-15").args([EXTENSIONS, "k.bc"])] {
        let output = command.current_dir(&folder).output().expect("clang-15 and llvm-spirv-15 are installed");
        if !output.status.success() {
            skip(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("the tools crashed"));
        }
    }
    let module = fs::read(folder.path().join("k.spv")).expect("reading the module");
    let program = cl.try_program_from_il(&module).expect("clCreateProgramWithIL");
    let built = program.try_build(options);

    assert_eq!(built, Ok(()), "{}", program.log());
    program
}
