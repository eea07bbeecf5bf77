//! Every end-to-end test, in one binary because linking is slow.

mod first_kernel;
mod image_builtins;

fn main() -> std::process::ExitCode {
    clvk_tests::harness::main()
}
