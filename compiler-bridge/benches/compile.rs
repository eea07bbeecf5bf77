//! Times source to SPIR-V, with no cache: `cargo bench -p clvk-compiler-bridge`. Given a file and build options after
//! `--`, it times the build of that file instead.

use std::time::{Duration, Instant};
use std::{env, fs};

use clvk_compiler_bridge::*;

fn target() -> Target {
    let float32 = FloatSupport { fused_fma: true, ..FloatSupport::default() };
    Target { addressing: Addressing::Physical, spirv_minor_version: 5, int64: true, float32, ..Target::default() }
}

fn build(text: &[u8], options: &str) -> Program {
    let built = Compiler::new(target(), HostServices::default()).build(Input::Source { text, headers: &[] }, options);
    built.unwrap_or_else(|error| panic!("{error}"))
}

/// The program's first kernel takes one buffer.
fn to_spirv(text: &str) {
    let buffer = BufferVariant { group: 0, align: 16, has_offset: false, extent: Extent::Small };
    let program = build(text.as_bytes(), "");
    let kernel = &program.kernels()[0];
    let program_data = kernel.usage().unwrap().program_data.is_used().then_some(BufferVariant { group: 1, ..buffer });
    let arguments = vec![ArgumentVariant::Buffer(buffer)];
    kernel.shader(&Variant { local_size: [64, 1, 1], arguments, program_data, ..Variant::default() }).unwrap();
}

fn report(name: &str, runs: usize, job: impl Fn()) {
    let time = |_| {
        let started = Instant::now();
        job();
        started.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(time).collect();
    times.sort();
    println!("{name:32} median {:9.3?}   least {:9.3?}   of {runs}", times[runs / 2], times[0]);
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some((path, options)) = arguments.split_first() {
        let text = fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"));
        return report("build", 9, || drop(build(&text, &options.join(" "))));
    }
    report("one-line copy kernel", 201, || to_spirv("kernel void k(global float *p) { p[get_global_id(0)] = p[0]; }"));
    report("one-line sin kernel", 201, || {
        to_spirv("kernel void k(global float *p) { p[get_global_id(0)] = sin(p[0]); }")
    });
    let in_kernel = |before: &str, body: &str| {
        format!("{before}kernel void k(global uint *p) {{ uint a = p[0], b = p[1];\n{body}*p = a ^ b; }}")
    };
    for count in [1000, 4000, 16000] {
        let functions =
            lines(count, |index| format!("uint f{index}(uint a, uint b) {{ return rotate(a, 7u) + (b ^ {index}); }}"));
        for (name, text) in [
            ("statements", in_kernel("", &lines(count, |index| format!("a += b ^ {index}; b = rotate(b, 5u) + a;")))),
            (
                "branches",
                in_kernel("", &lines(count, |index| format!("if (a & {}) p[b] = a; else b += p[a];", index + 1))),
            ),
            ("called functions", in_kernel(&functions, &lines(count, |index| format!("a = f{index}(b, a); b += a;")))),
            ("unused functions", in_kernel(&functions, "")),
        ] {
            report(&format!("{count} {name}"), 5, || to_spirv(&text));
        }
    }
}
