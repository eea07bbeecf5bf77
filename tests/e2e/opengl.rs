//! Sharing with Mesa's real EGL. The checks are in tests/opengl/sharing.c.

use std::process::Command;

use clvk_tests::{output_of, tests};
use tempfile::TempDir;

tests!([Physical, Android7]: is_shared_with_opengl_es);
tests!([Physical, Discrete]: is_shared_with_opengl);

fn run(api: &str) -> String {
    let folder = TempDir::new().unwrap();
    let (source, program) = (concat!(env!("CARGO_MANIFEST_DIR"), "/opengl/sharing.c"), folder.path().join("sharing"));
    output_of(Command::new("cc").args(["-Wall", "-Wextra", source, "-lEGL", "-lOpenCL", "-o"]).arg(&program));
    output_of(Command::new(program).arg(api).env("LIBGL_ALWAYS_SOFTWARE", "1"))
}

fn is_shared_with_opengl_es() {
    assert!(run("gles").starts_with("shared with OpenGL ES 3."));
}

fn is_shared_with_opengl() {
    assert!(run("gl").contains("(Core Profile)"));
}
