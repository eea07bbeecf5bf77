//! The optimised compiler says exactly what a debug build of it says. Rust's own optimiser has broken that before, and
//! only the debug build runs the IR's verifier.

use std::path::Path;
use std::process::Command;

use clvk_kernel_file::{Directives, PRELUDE};
use clvk_tests::harness::{build_library, library_path};
use clvk_tests::random::{Case, device_source};
use clvk_tests::{Profile, kernel_file, skip, tests};

use crate::command::clvk;
use crate::random_kernels::sample;

tests!([Physical, Android7]: kernel_files_compile_as_in_a_debug_build, random_kernels_compile_as_in_a_debug_build);

/// Compares the SPIR-V, the log and the exit status of each named source with its options.
fn compare(sources: impl Iterator<Item = (String, Vec<u8>, String)>) {
    let debug = build_library("clvk-icd", "dev");
    if debug == library_path() {
        skip("the library under test is the debug build");
    }
    let (file, mut shaders) = (tempfile::NamedTempFile::new().unwrap(), 0);
    let device = if Profile::current() == Profile::Android7 { "android7" } else { "desktop" };
    for (name, source, options) in sources {
        std::fs::write(&file, source).unwrap();
        let [optimised, debug] = [clvk(&[]), Command::new(debug.with_file_name("clvk"))].map(|mut command| {
            command.args(["compile", "--emit", "spirv-text", "--profile", device]).arg(file.path());
            command.arg("--").args(options.split_whitespace()).output().unwrap()
        });
        let logs = [&optimised, &debug].map(|output| String::from_utf8_lossy(&output.stderr));
        assert!(optimised == debug, "{name} differs; the logs are {logs:#?}");
        shaders += usize::from(!optimised.stdout.is_empty());
    }
    assert!(shaders > 0, "nothing compiled");
}

fn kernel_files_compile_as_in_a_debug_build() {
    compare(kernel_file::paths().map(|path| {
        let source = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(&path)).unwrap();
        let options = Directives::parse(&String::from_utf8_lossy(&source)).options;
        (path, [PRELUDE.as_bytes(), &source].concat(), options)
    }));
}

fn random_kernels_compile_as_in_a_debug_build() {
    let source = |case: Case| (format!("seed {}", case.seed), device_source(&[case]).into(), "-cl-std=CL3.0".into());
    compare(sample().into_iter().map(source));
}
