//! Tests that are one `.cl` file under tests/kernels. docs/testing.md describes the format.

mod clang;

use std::path::Path;

use clvk_kernel_file::{Argument, CHECKS_BYTES, Directives, Launch, PRELUDE};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_KERNEL_NUM_ARGS};
use walkdir::WalkDir;

use crate::{Arg, Buffer, Cl, Program, capture_stdout};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn paths() -> impl Iterator<Item = String> {
    let files = WalkDir::new(Path::new(ROOT).join("kernels")).into_iter().map(|entry| entry.expect("listing kernels"));
    files
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "cl"))
        .map(|file| file.path().strip_prefix(ROOT).expect("under the root").display().to_string())
}

pub fn run(path: &str) {
    let source = std::fs::read(Path::new(ROOT).join(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    let directives = Directives::parse(&String::from_utf8_lossy(&source));
    let cl = Cl::open();
    directives.requires.iter().for_each(|name| cl.require(name));
    let source = [PRELUDE.as_bytes(), &source].concat();
    if !directives.errors.is_empty() {
        let program = cl.program(source);
        assert_eq!(program.try_build(&directives.options), Err(CL_BUILD_PROGRAM_FAILURE));
        let log = program.log();
        for error in &directives.errors {
            assert!(log.contains(error), "the build log lacks {error:?}:\n{log}");
        }
        return;
    }
    let program = match std::env::var("TEST_CLANG_LEVEL") {
        Ok(level) => clang::build(&cl, &source, &level, &directives.options),
        Err(_) => cl.build(source, &directives.options),
    };
    let launches = directives.launches_of(&program.kernel_names());
    assert!(!launches.is_empty(), "the file has no kernel");
    launches.iter().for_each(|launch| run_launch(&cl, &program, launch));
}

fn run_launch(cl: &Cl, program: &Program, launch: &Launch) {
    let Launch { kernel, range, arguments, prints } = launch;
    let buffer_for = |argument: &Argument| match argument {
        Argument::Buffer { initial, .. } => Some(cl.buffer(initial)),
        _ => None,
    };
    let buffers: Vec<Option<Buffer>> = arguments.iter().map(buffer_for).collect();
    let buffer = |index: usize| buffers[index].as_ref().expect("that argument is not a buffer");
    let arg_for = |(index, argument): (usize, &Argument)| match argument {
        Argument::Buffer { .. } => Arg::Buffer(buffer(index)),
        Argument::SameAs(other) => Arg::Buffer(buffer(*other)),
        Argument::Value(bytes) => Arg::Bytes(bytes.clone()),
        Argument::Local(size) => Arg::Local(*size),
        Argument::Null => Arg::Null,
    };
    let mut args: Vec<Arg> = arguments.iter().enumerate().map(arg_for).collect();
    let takes_checks = program.kernel(kernel).info::<u32>(CL_KERNEL_NUM_ARGS) as usize > args.len();
    let checks = takes_checks.then(|| cl.buffer(&[0u8; CHECKS_BYTES]));
    if let Some(checks) = &checks {
        args.insert(0, Arg::Buffer(checks));
    }

    let printed = capture_stdout(|| {
        cl.run(program, kernel, range.clone(), &args);
        cl.queue.finish();
    });
    assert_eq!(printed, *prints, "what {kernel} printed");
    let checks = checks.as_ref().map(|checks| cl.read(checks));
    launch.verify(checks.as_deref(), |index| cl.read(buffer(index))).unwrap_or_else(|fault| panic!("{fault}"));
}
