//! What a device tells programs about itself, and the probe that it runs to learn about its driver.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, output_of, process, processes, tests};
use tempfile::TempDir;

use crate::first_kernel::scales_and_adds_vectors;

tests!(no_figure_that_programs_multiply_is_zero);
tests!([Physical]: the_device_can_pass_for_another, fma_is_probed_once_and_only_when_needed);
processes!(print_identity, add, fuse);

fn no_figure_that_programs_multiply_is_zero() {
    let cl = Cl::open();
    for name in [CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_CLOCK_FREQUENCY, CL_DEVICE_VENDOR_ID] {
        assert_ne!(cl.device_info::<u32>(name), 0, "{name:#x}");
    }
    assert_ne!(cl.device_info::<u64>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 0);
}

fn print_identity() {
    let cl = Cl::open();
    let [name, vendor, version] = [CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION].map(|it| cl.device_text(it));
    print!("{name}, {vendor}, {:#x}, {}", cl.device_info::<u32>(CL_DEVICE_VENDOR_ID), &version[..11]);
}

fn the_device_can_pass_for_another() {
    let shown = |family| output_of(process(print_identity).env("CLVK_PRESENT_AS", family));
    assert_eq!(shown("adreno"), "QUALCOMM Adreno(TM) 740, QUALCOMM, 0x5143, OpenCL 3.0 ");
    assert_eq!(shown("intel"), "Intel(R) Graphics, Intel(R) Corporation, 0x8086, OpenCL 3.1 ");
    assert_eq!(shown("nvidia"), "NVIDIA GPU, NVIDIA Corporation, 0x10de, OpenCL 3.1 ");
    assert!(shown("").contains(", The clvk-rs project, "));
}

fn add() {
    scales_and_adds_vectors();
}

/// Two roundings would give 2^24.
fn fuse() {
    let cl = Cl::open();
    let program = cl.build("kernel void k(global float *v) { v[0] = fma(v[0], v[1], v[2]); }", "");
    let values = cl.buffer(&[97.0, 172_961.0, 1e-9_f32]);
    cl.run(&program, "k", 1, &[Arg::Buffer(&values)]);
    assert_eq!(cl.read::<f32>(&values)[0], 16_777_218.0);
}

fn fma_is_probed_once_and_only_when_needed() {
    let folder = TempDir::new().unwrap();
    let probes = |command: &mut std::process::Command| {
        let log = output_of(
            command.env("CLVK_CACHE_DIR", folder.path()).envs([("CLVK_LOG", "3"), ("CLVK_LOG_DEST", "stdout")]),
        );
        log.matches("the driver's fma of 32 bits").count()
    };
    assert_eq!(probes(&mut process(add)), 0);
    assert_eq!(probes(&mut process(fuse)), 1);
    // Another tuning makes the program compile again.
    assert_eq!(probes(process(fuse).env("CLVK_DISABLE", "unroll")), 0);
}
