//! Runs cases, many to a program, on a device or through the host's C compiler.

use std::process::Command;

use super::Case;
use crate::{Arg, Cl, Range};

/// `ITEMS` in common.h.
pub const ITEMS: usize = 8;
const BUFFER_BYTES: usize = 48 * ITEMS;

pub const BUILD_OPTIONS: &str = "-cl-std=CL3.0 -w";

/// A hash of all that a kernel wrote.
pub type Digest = u64;

/// The same for every case, and rich in the bytes that sit at the edges of ranges.
pub fn initial_buffers() -> [Vec<u8>; 3] {
    let mut random = fastrand::Rng::with_seed(1);
    let mut byte = || [0, 1, 0x7f, 0x80, 0xff].get(random.usize(..16)).copied().unwrap_or_else(|| random.u8(..));
    [(); 3].map(|()| (0..BUFFER_BYTES).map(|_| byte()).collect())
}

/// FNV-1a: recorded digests must not change with the toolchain.
pub fn digest(bytes: &[u8]) -> Digest {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Lines of a seed and its digest.
pub fn parse_recorded(text: &str) -> Vec<(u64, Digest)> {
    let parse = |line: &str| line.split_once(' ').and_then(|(seed, digest)| seed.parse().ok().zip(digest.parse().ok()));
    text.lines().map(|line| parse(line).expect("a seed and a digest")).collect()
}

fn source(prelude: &str, cases: &[Case]) -> String {
    [prelude, include_str!("common.h")].into_iter().chain(cases.iter().map(|case| &*case.text)).collect()
}

pub fn device_source(cases: &[Case]) -> String {
    source(include_str!("device.h"), cases)
}

/// A case that does not build or launch gives the reason.
pub fn on_device(cl: &Cl, cases: &[Case]) -> Vec<Result<Digest, String>> {
    let program = cl.program(device_source(cases));
    let built = program.try_build(BUILD_OPTIONS);
    if built.is_err() && cases.len() > 1 {
        return cases.chunks(1).flat_map(|case| on_device(cl, case)).collect();
    }
    let run = |case: &Case| {
        let failure = |status| format!("error {status}: {}", program.log());
        built.map_err(failure)?;
        let buffers = initial_buffers().map(|bytes| cl.buffer(&bytes));
        let mut kernel = program.try_kernel(&case.kernel_name()).map_err(failure)?;
        kernel.set_args(&buffers.each_ref().map(Arg::Buffer));
        let launch = cl.queue.try_launch(&kernel, Range::grouped([ITEMS], [ITEMS]), &[]);
        launch.and_then(|event| event.try_wait()).map_err(failure)?;
        Ok(digest(&[cl.read::<u8>(&buffers[0]), cl.read(&buffers[1])].concat()))
    };
    cases.iter().map(run).collect()
}

/// Undefined behaviour that the sanitiser sees is an error: it would be a fault of the generator.
pub fn on_host(cases: &[Case]) -> Result<Vec<Digest>, String> {
    let list = |items: Vec<String>| items.join(", ");
    let initial = initial_buffers().map(|bytes| format!("{{{}}}", list(bytes.iter().map(u8::to_string).collect())));
    let text = format!(
        "{}static const uchar initial[3][{BUFFER_BYTES}] = {{{}}};\n\
         static void (*const kernels[])(uchar *, uchar *, const uchar *) = {{{}}};\n{}",
        source(include_str!("host.h"), cases),
        list(initial.into()),
        list(cases.iter().map(Case::kernel_name).collect()),
        include_str!("host_main.c"),
    );
    let folder = tempfile::tempdir().expect("making a folder");
    let (source, program) = (folder.path().join("cases.c"), folder.path().join("cases"));
    std::fs::write(&source, text).expect("writing the source");
    let mut compiler = Command::new("cc");
    compiler.args(["-w", "-pthread", "-fsigned-char", "-fno-strict-aliasing", "-ffp-contract=off"]);
    compiler.args([
        "-fsanitize=signed-integer-overflow,shift,bounds,float-cast-overflow",
        "-fsanitize-undefined-trap-on-error",
    ]);
    output(compiler.arg(&source).arg("-o").arg(&program))?;
    Ok(output(&mut Command::new(program))?.chunks(2 * BUFFER_BYTES).map(digest).collect())
}

fn output(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} ended with {}:\n{}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    Ok(output.stdout)
}
