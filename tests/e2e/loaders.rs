//! Old, odd and missing Vulkan loaders.

use std::process::Command;

use clvk_tests::cl::platforms;
use clvk_tests::sys::*;
use clvk_tests::{Cl, Profile, output_of, process, processes, tests, vulkan};

use crate::first_kernel::scales_and_adds_vectors;

tests!(clinfo_prints_every_field);
tests!([Android7, Android11, Android14]: a_phone_reports_its_true_limits);
tests!([Android7, Android11, OldLoader, NoDeviceAddress]: nothing_of_vulkan_1_2_is_looked_up);
tests!([Physical, Android14]: device_addresses_are_used_where_offered);
tests!([Physical]: no_driver_means_no_platform, no_loader_means_no_platform);
tests!([Physical]: exported_names_have_their_versions);
processes!(finds_no_platform);

/// On `android11` this is the report that the project began with: the loader has no `vkGetBufferDeviceAddress`.
fn clinfo_prints_every_field() {
    let report = output_of(&mut Command::new("clinfo"));
    let field = |name: &str| report.lines().find_map(|line| line.trim().strip_prefix(name)).map(str::trim);
    assert_eq!(field("Platform Name"), Some("clvk-rs"), "{report}");
    assert_eq!(field("Number of devices"), Some("1"), "{report}");
    let errors: Vec<_> =
        report.lines().filter(|line| line.contains(": error ") || line.contains("size mismatch")).collect();
    assert!(errors.is_empty(), "{errors:#?}");
}

fn a_phone_reports_its_true_limits() {
    // Two work-items share each of the oldest phone's 128 invocations.
    let invocations = if Profile::current() == Profile::Android7 { 256 } else { 512 };
    let cl = Cl::open();
    assert_eq!(cl.device_text(CL_DEVICE_PROFILE), "FULL_PROFILE");
    assert_eq!(cl.device_info::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE), invocations);
    assert_eq!(cl.device_info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE), 32 << 10);
    assert!(!cl.supports("cl_khr_fp64"));
    assert_eq!(cl.supports("cl_khr_fp16"), Profile::current() == Profile::Android14);
}

fn nothing_of_vulkan_1_2_is_looked_up() {
    scales_and_adds_vectors();
    assert_eq!(Cl::open().device_info::<u32>(CL_DEVICE_ADDRESS_BITS), 32);
    assert!(vulkan::count("look up 1.0") > 0);
    for newer in ["1.2", "1.3", "vkGetBufferDeviceAddressKHR"] {
        assert_eq!(vulkan::count(&format!("look up {newer}")), 0, "{newer}");
    }
}

fn device_addresses_are_used_where_offered() {
    scales_and_adds_vectors();
    assert_eq!(Cl::open().device_info::<u32>(CL_DEVICE_ADDRESS_BITS), 64);
}

fn finds_no_platform() {
    assert_eq!(platforms(), Err(CL_PLATFORM_NOT_FOUND_KHR));
}

/// Checks that there is no platform and no output, and returns what is logged on request.
fn reason_for_no_platform(variable: &str, value: &std::path::Path) -> String {
    let run = |level| process(finds_no_platform).env(variable, value).env("CLVK_LOG", level).output().unwrap();
    let (silent, logged) = (run("0"), run("2"));
    assert!(silent.status.success() && silent.stdout.is_empty() && silent.stderr.is_empty(), "{silent:?}");
    String::from_utf8(logged.stderr).unwrap()
}

fn no_driver_means_no_platform() {
    let reason = reason_for_no_platform("VK_DRIVER_FILES", "/nonexistent.json".as_ref());
    assert!(reason.contains("vkCreateInstance"), "{reason}");
}

fn no_loader_means_no_platform() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libvulkan.so.1"), "").unwrap();
    let reason = reason_for_no_platform("LD_LIBRARY_PATH", folder.path());
    assert!(reason.contains("Vulkan loader"), "{reason}");
}

/// A program that was linked against an ICD loader asks for these when our library takes the loader's place.
fn exported_names_have_their_versions() {
    // SAFETY: the library's initialisers have no preconditions.
    let library =
        unsafe { libloading::os::unix::Library::new(clvk_tests::harness::library_path()) }.unwrap().into_raw();
    let has = |name: &std::ffi::CStr, version: &std::ffi::CStr| {
        // SAFETY: the library is open, and both names are C strings.
        !unsafe { libc::dlvsym(library, name.as_ptr(), version.as_ptr()) }.is_null()
    };
    assert!(
        has(c"clFinish", c"OPENCL_1.0") && has(c"clCreateImage", c"OPENCL_1.2") && has(c"clCloneKernel", c"OPENCL_2.1")
    );
    assert!(!has(c"clFinish", c"OPENCL_1.2"));
}
