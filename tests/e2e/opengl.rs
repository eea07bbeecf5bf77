//! Sharing with Mesa's real EGL and GLX. The checks are in tests/opengl/sharing.c.

use std::process::Command;

use clvk_tests::{output_of, tests};
use tempfile::TempDir;

tests!([Physical, Android7]: is_shared_with_opengl_es);
tests!([Physical, Discrete]: is_shared_with_opengl);
tests!([Physical]: is_shared_through_glx, formats_that_cannot_be_drawn_to_are_shared);

/// What the program printed. `launcher` runs the command that follows it.
fn run(launcher: &[&str], api: &str) -> String {
    let folder = TempDir::new().unwrap();
    let (source, program) = (concat!(env!("CARGO_MANIFEST_DIR"), "/opengl/sharing.c"), folder.path().join("sharing"));
    let libraries = ["-lEGL", "-lGLX", "-lX11", "-lOpenCL"];
    output_of(Command::new("cc").args(["-Wall", "-Wextra", source]).args(libraries).arg("-o").arg(&program));
    let mut command = Command::new(launcher[0]);
    command.args(&launcher[1..]).arg(program).arg(api).envs([("LIBGL_ALWAYS_SOFTWARE", "1"), ("CLVK_LOG", "3")]);
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    assert_eq!(printed.contains("copied through the host"), printed.contains("cannot import"), "{printed}");
    printed
}

fn is_shared_with_opengl_es() {
    assert!(run(&["env"], "gles").contains("shared with OpenGL ES 3."));
}

fn is_shared_with_opengl() {
    assert!(run(&["env"], "gl").contains("(Core Profile)"));
}

fn formats_that_cannot_be_drawn_to_are_shared() {
    let without = "MESA_EXTENSION_OVERRIDE=-GL_EXT_render_snorm";
    assert!(run(&["env", without], "gles").contains("shared with OpenGL ES 3."));
}

fn is_shared_through_glx() {
    assert!(run(&["xvfb-run", "--auto-servernum"], "glx").contains("(Compatibility Profile)"));
}
