//! How much sooner a new process has a large program's first result when the disk cache holds the program.
//! It measures whichever OpenCL the ICD loader finds first.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use clvk_tests::{Arg, Cl, output_of};
use tempfile::TempDir;

const CHILD_FLAG: &str = "--once";
const SAMPLES: usize = 5;
/// As in hashcat's programs, the kernel reaches a small part of a large source.
const FUNCTIONS: u32 = 2000;
const CALLED: u32 = 100;
const ROUNDS: u32 = 12;

fn multiplier(function: u32, round: u32) -> u32 {
    (function * ROUNDS + round).wrapping_mul(0x9e37_79b9) | 1
}

fn source() -> String {
    let mut text = String::from("#define MIX(x, k, m) x = (x ^ k[x & 15] ^ x >> 13) * m\n");
    for function in 0..FUNCTIONS {
        writeln!(text, "static uint mix{function}(uint x, global const uint *keys) {{").unwrap();
        (0..ROUNDS).for_each(|round| writeln!(text, "    MIX(x, keys, {}u);", multiplier(function, round)).unwrap());
        text += "    return x;\n}\n";
    }
    let calls: String = (0..CALLED).map(|function| format!("    x = mix{function}(x, keys);\n")).collect();
    text + &format!(
        "kernel void hash(global uint *out, global const uint *keys) {{\n uint x = 1;\n{calls} *out = x;\n}}"
    )
}

/// Prints the milliseconds from the source to the checked result.
fn measure_once() {
    let (cl, source, keys) = (Cl::open(), source(), std::array::from_fn::<_, 16, _>(|index| index as u32 * 77));
    let (out, key_buffer) = (cl.buffer(&[0_u32]), cl.buffer(&keys));
    let start = Instant::now();
    cl.run(&cl.build(&source, ""), "hash", 1, &[Arg::Buffer(&out), Arg::Buffer(&key_buffer)]);
    let result = cl.read::<u32>(&out)[0];
    print!("{}", start.elapsed().as_secs_f64() * 1e3);
    let mix = |x: u32, step| (x ^ keys[x as usize & 15] ^ x >> 13).wrapping_mul(multiplier(0, step));
    assert_eq!(result, (0..CALLED * ROUNDS).fold(1, mix));
}

/// The Vulkan driver's own cache is moved too, so that a cold start is cold for both.
fn measure(ours: &Path, drivers: &Path) -> f64 {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.arg(CHILD_FLAG).env("CLVK_CACHE_DIR", ours);
    output_of(child.env("MESA_SHADER_CACHE_DIR", drivers).env("__GL_SHADER_DISK_CACHE_PATH", drivers)).parse().unwrap()
}

fn main() {
    if std::env::args().any(|argument| argument == CHILD_FLAG) {
        return measure_once();
    }
    let samples = [(); SAMPLES].map(|()| {
        let [ours, drivers, empty] = [(); 3].map(|()| TempDir::new().unwrap());
        [&ours, &empty, &ours].map(|cache| measure(cache.path(), drivers.path()))
    });
    let [cold, driver_only, warm] = [0, 1, 2].map(|column| {
        let mut times = samples.map(|sample| sample[column]);
        times.sort_by(f64::total_cmp);
        times[SAMPLES / 2]
    });
    println!("{} KiB of source, median of {SAMPLES} processes", source().len() >> 10);
    println!("cold                      {cold:8.1} ms");
    println!("the driver's cache alone  {driver_only:8.1} ms");
    println!("warm                      {warm:8.1} ms, {:.1} times sooner than cold", cold / warm);
}
