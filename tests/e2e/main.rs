//! Every end-to-end test, in one binary because linking is slow.

mod android_clients;
mod command_model;
mod commands;
mod device_limits;
mod faults;
mod first_kernel;
mod host_process;
mod image_builtins;
mod load;
mod loaders;
mod spirv_input;

fn main() -> std::process::ExitCode {
    clvk_tests::harness::main()
}
