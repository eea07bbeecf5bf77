//! Every end-to-end test, in one binary because linking is slow.

mod addresses;
mod aliasing;
mod android_clients;
mod api_errors;
mod arm_import;
mod command;
mod command_model;
mod commands;
mod device_limits;
mod disk_cache;
mod driver_survival;
mod early_pipelines;
mod examples;
mod external_memory;
mod external_semaphores;
mod failed_data;
mod faults;
mod first_kernel;
mod general_pipelines;
mod guarded_reads;
mod hardware_buffers;
mod host_extensions;
mod host_pointers;
mod host_process;
mod huge_memory;
mod identity;
mod image_builtins;
mod image_passes;
mod image_views;
mod images_over_buffers;
mod integer_rewrites;
mod large_kernels;
mod large_launches;
mod lifetimes;
mod load;
mod loaders;
mod loud_failures;
mod many_arguments;
mod maths;
mod memory_limits;
mod opengl;
mod optimised_build;
mod overflow;
mod prefetch;
mod queues;
mod random_kernels;
mod ranges;
mod scheduling;
mod self_test;
mod settings;
mod spirv_input;
mod stored_binaries;
mod transfers;
mod traps;
mod tuning;
mod tuning_choices;
mod uncached_memory;
mod unified_memory;
mod unlaunchable;
mod vendor_extensions;

fn main() -> std::process::ExitCode {
    clvk_tests::harness::main()
}
