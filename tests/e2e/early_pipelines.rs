//! Pipelines that are made before a launch needs them: in the background, or by the process that saved a binary.

use std::fs;

use clvk_tests::{Arg, Cl, Kernel, Program, eventually, output_of, process, processes, tests, vulkan};
use tempfile::TempDir;

tests!([Physical, Android7]: a_first_launch_starts_on_the_next_kernels, a_binary_brings_its_shaders);
tests!([Physical]: a_process_exits_while_it_compiles, a_pipeline_that_fails_once_is_made_again);
processes!(launch_some_of_many, exit_while_compiling, save_binary, run_binary);

const KERNELS: u32 = 60;

fn build(cl: &Cl) -> Program {
    let kernel = |number| format!("kernel void k{number}(global uint *out) {{ out[get_global_id(0)] = {number}; }}\n");
    cl.build((0..KERNELS).map(kernel).collect::<String>(), "")
}

fn create_kernels(program: &Program) -> Vec<Kernel> {
    (0..KERNELS).map(|number| program.kernel(&format!("k{number}"))).collect()
}

fn check(cl: &Cl, kernels: &mut [Kernel], number: usize) {
    let out = cl.buffer(&[u32::MAX; 5]);
    kernels[number].set_args(&[Arg::Buffer(&out)]);
    cl.queue.try_launch(&kernels[number], 5, &[]).unwrap();
    assert_eq!(cl.read::<u32>(&out), [number as u32; 5]);
}

fn pipelines() -> u64 {
    vulkan::count("vkCreateComputePipelines")
}

fn launch_some_of_many() {
    let cl = Cl::open();
    let mut kernels = create_kernels(&build(&cl));
    assert_eq!(pipelines(), 0);
    check(&cl, &mut kernels, 0);
    assert!(eventually(|| pipelines() >= 4));
    (1..4).for_each(|number| check(&cl, &mut kernels, number));
    assert!(pipelines() < 30, "kernels that may never run were compiled");
    (4..kernels.len()).for_each(|number| check(&cl, &mut kernels, number));
    // So many reads may have the library compile a few kernels of its own.
    assert!(pipelines() <= u64::from(KERNELS) + 5, "the guesses were wrong");
}

fn a_first_launch_starts_on_the_next_kernels() {
    output_of(&mut process(launch_some_of_many));
}

fn exit_while_compiling() {
    let cl = Cl::open();
    let mut kernels = create_kernels(&build(&cl));
    check(&cl, &mut kernels, 0);
    (1..8).for_each(|number| check(&cl, &mut kernels, number));
    std::process::exit(0);
}

fn a_process_exits_while_it_compiles() {
    (0..3).for_each(|_| drop(output_of(process(exit_while_compiling).env("CLVK_CACHE", "0"))));
}

fn save_binary() {
    let cl = Cl::open();
    let program = build(&cl);
    check(&cl, &mut create_kernels(&program), 7);
    fs::write("binary", program.binary()).unwrap();
}

fn run_binary() {
    let cl = Cl::open();
    let program = cl.try_program_from_binary(&fs::read("binary").unwrap()).unwrap();
    program.try_build("").unwrap();
    check(&cl, &mut create_kernels(&program), 7);
}

fn a_binary_brings_its_shaders() {
    let folder = TempDir::new().unwrap();
    let emits_a_shader = |mut command: std::process::Command, disabled: &str| {
        let settings = [("CLVK_CACHE", "0"), ("CLVK_TRACE", "trace"), ("CLVK_DISABLE", disabled)];
        output_of(command.current_dir(&folder).envs(settings));
        fs::read_to_string(folder.path().join("trace")).unwrap().contains("emit SPIR-V")
    };
    assert!(emits_a_shader(process(save_binary), "compile_ahead"));
    assert!(!emits_a_shader(process(run_binary), "compile_ahead"));
    // To the compiler, this is another device.
    assert!(emits_a_shader(process(run_binary), "compile_ahead,unroll"));
}

fn a_pipeline_that_fails_once_is_made_again() {
    let cl = Cl::open();
    let (program, out) = (cl.build("kernel void k(global uint *out) { *out = 5; }", ""), cl.buffer(&[0_u32]));
    let ((), struck) =
        vulkan::with_fault("vkCreateComputePipelines", 0, || cl.run(&program, "k", 1, &[Arg::Buffer(&out)]));
    assert!(struck);
    assert_eq!(cl.read::<u32>(&out), [5]);
}
