//! The programs in `examples/`, run as their README says.

use std::path::Path;
use std::process::Command;

use clvk_tests::sys::CL_DEVICE_NAME;
use clvk_tests::{Cl, output_of, tests};
use tempfile::TempDir;

tests!([Android11]: the_c_example_runs, the_python_example_runs, the_rust_example_runs);

fn in_example(language: &str, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(language));
    command
}

fn assert_prints_the_sum(command: &mut Command) {
    let (sum, device) = ((0..1000).map(|value| value * value).sum::<i32>(), Cl::open().device_text(CL_DEVICE_NAME));
    assert_eq!(output_of(command), format!("The squares add up to {sum} on {device}.\n"));
}

fn the_c_example_runs() {
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("squares");
    let arguments = ["-Wall", "-Wextra", "-Werror", "main.c", "squares.c", "-lOpenCL", "-o"];
    output_of(in_example("c", "cc").args(arguments).arg(&program));
    assert_prints_the_sum(&mut Command::new(program));
}

fn the_python_example_runs() {
    // Debian's own Python is the one that has Debian's PyOpenCL.
    assert_prints_the_sum(in_example("python", "/usr/bin/python3").arg("squares.py").env("PYOPENCL_NO_CACHE", "1"));
}

fn the_rust_example_runs() {
    let arguments = ["run", "--quiet", "--locked", "--target-dir", "../../target/examples"];
    assert_prints_the_sum(in_example("rust", env!("CARGO")).args(arguments));
}
