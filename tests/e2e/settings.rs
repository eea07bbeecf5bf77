//! Settings, the log and the trace, as a process sees them.

use std::fs;

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, output_of, process, processes, tests};
use serde_json::Value;
use tempfile::TempDir;

use crate::first_kernel::scales_and_adds_vectors;

tests!([Physical]:
    the_library_is_silent_unless_asked,
    a_users_file_is_read_but_not_the_current_folders,
    a_masked_extension_is_hidden_from_kernels_too,
    a_trace_has_calls_builds_and_device_times,
);
processes!(make_a_mistake, print_version, print_double_support, compute);

fn make_a_mistake() {
    assert_eq!(Cl::open().try_allocate(0, 0).err(), Some(CL_INVALID_BUFFER_SIZE));
}

fn the_library_is_silent_unless_asked() {
    let quiet = process(make_a_mistake).env_remove("CLVK_LOG").output().unwrap();
    assert_eq!((quiet.status.success(), quiet.stdout, quiet.stderr), (true, vec![], vec![]));
    let variables = [("CLVK_LOG", "1"), ("CLVK_LOG_DEST", "stdout"), ("CLVK_CACHE", "perhaps")];
    let log = output_of(process(make_a_mistake).envs(variables));
    assert!(log.contains("[clvk error] CLVK_CACHE: cache must be 0 or 1, not `perhaps`\n"), "{log}");
    assert!(log.contains("[clvk error] clCreateBuffer failed (-61): size 0 is not from 1 to "), "{log}");
}

/// As the device reports it, and as a kernel sees it.
fn print_version() {
    let cl = Cl::open();
    let (program, out) =
        (cl.build("kernel void k(global int *out) { *out = __OPENCL_VERSION__; }", ""), cl.buffer(&[0]));
    cl.run(&program, "k", 1, &[Arg::Buffer(&out)]);
    print!("{} {}", &cl.device_text(CL_DEVICE_VERSION)[..10], cl.read::<i32>(&out)[0]);
}

fn a_users_file_is_read_but_not_the_current_folders() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("clvk.conf"), "\u{feff}OpenCL_Version = 0x00402000\r\n").unwrap();
    assert_eq!(output_of(process(print_version).env("XDG_CONFIG_HOME", folder.path())), "OpenCL 1.2 120");
    assert_eq!(output_of(process(print_version).current_dir(&folder)), "OpenCL 3.1 310");
}

fn print_double_support() {
    let cl = Cl::open();
    let source = "kernel void k(global int *out) {\n#ifdef cl_khr_fp64\n*out = 1;\n#endif\n}";
    let out = cl.buffer(&[0]);
    cl.run(&cl.build(source, ""), "k", 1, &[Arg::Buffer(&out)]);
    let has_configuration = cl.device_info::<u64>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    print!("{} {has_configuration} {}", cl.supports("cl_khr_fp64"), cl.read::<i32>(&out)[0]);
}

fn a_masked_extension_is_hidden_from_kernels_too() {
    Cl::open().require("cl_khr_fp64");
    assert_eq!(output_of(&mut process(print_double_support)), "true true 1");
    let masked = output_of(process(print_double_support).env("CLVK_DEVICE_EXTENSIONS_MASKED", "cl_khr_fp64"));
    assert_eq!(masked, "false false 0");
}

fn compute() {
    scales_and_adds_vectors();
}

fn a_trace_has_calls_builds_and_device_times() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("trace.json");
    output_of(process(compute).env("CLVK_TRACE", &path));
    let events: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let find = |name: &str| {
        let event = events.iter().find(|event| event["name"] == name).unwrap_or_else(|| panic!("no {name}"));
        let start = event["ts"].as_f64().unwrap();
        (start, start + event["dur"].as_f64().unwrap(), event["tid"].clone())
    };
    let (call, build) = (find("clBuildProgram"), find("build"));
    assert!(call.0 <= build.0 && build.1 <= call.1 && call.2 == build.2);
    let (launch, kernel, read) = (find("clEnqueueNDRangeKernel"), find("saxpy"), find("clEnqueueReadBuffer"));
    assert!(launch.0 <= kernel.0 && kernel.1 <= read.1 && kernel.2 != launch.2);
}
