//! Measures the compiler alone, from source to SPIR-V with no cache. docs/compile-time.md has the commands.
//!
//! Each program is compiled in a process of its own, so that it starts cold and the peak of memory is its own.

mod hashcat;
mod shapes;

use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use clvk_compiler_bridge::{Addressing, Compiler, FloatSupport, HostServices, Input, Target};
use rustix::time::{ClockId, clock_gettime};

/// The least time of this many processes counts.
const RUNS: usize = 3;

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
    spirv_words: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:9.2} ms {:6.0} MB {:9} words", self.milliseconds, self.megabytes, self.spirv_words)
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap()
}

fn peak_megabytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
    kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Builds the program, and makes a shader of each of its kernels. Gives their size.
fn compile(text: &[u8], options: &str) -> Result<usize, clvk_compiler_bridge::Error> {
    let float32 = FloatSupport { fused_fma: true, ..FloatSupport::default() };
    let target = Target {
        addressing: Addressing::Physical,
        spirv_minor_version: 5,
        int64: true,
        float32,
        local_memory_bytes: 48 << 10,
        ..Target::default()
    };
    let program =
        Compiler::new(target, HostServices::default()).build(Input::Source { text, headers: &[] }, options)?;
    program.kernels().iter().map(|kernel| Ok(kernel.typical_shader()?.spirv.len())).sum()
}

fn measure_here(text: &[u8], options: &str) -> Cost {
    let started = processor_time();
    let words = compile(text, options).unwrap_or_else(|error| panic!("{error}"));
    let milliseconds = (processor_time() - started).as_secs_f64() * 1e3;
    Cost { milliseconds, megabytes: peak_megabytes(), spirv_words: words as f64 }
}

fn measure(text: &str, options: &str) -> Cost {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let run = |_| {
        let child =
            Command::new(env::current_exe().unwrap()).arg("file").arg(file.path()).arg(options).output().unwrap();
        assert!(child.status.success(), "{}: {}", child.status, String::from_utf8_lossy(&child.stderr));
        let output = String::from_utf8(child.stdout).unwrap();
        let mut numbers = output.split_whitespace().filter_map(|word| word.parse().ok());
        let [milliseconds, megabytes, spirv_words] = [(); 3].map(|()| numbers.next().unwrap());
        Cost { milliseconds, megabytes, spirv_words }
    };
    (0..RUNS).map(run).min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds)).unwrap()
}

fn one_line_kernels() {
    for value in ["p[0]", "sin(p[0])"] {
        let text = format!("kernel void k(global float *p) {{ p[get_global_id(0)] = {value}; }}");
        let mut warm = [(); 101].map(|()| measure_here(text.as_bytes(), "").milliseconds);
        warm.sort_by(f64::total_cmp);
        let (name, median) = (format!("one line: {value}"), warm[warm.len() / 2]);
        println!("{name:24} {}   in a process that has compiled before: {median:.2} ms", measure(&text, ""));
    }
}

fn growth(only: &str) {
    for &(name, count, shape) in shapes::ALL.iter().filter(|(name, ..)| name.contains(only)) {
        let [small, large] = [count, 10 * count].map(|count| measure(&shape(count), ""));
        let ratio = |of: fn(Cost) -> f64| of(large) / of(small);
        println!(
            "{:24} {large}   against a tenth: time {:5.1}x, memory {:4.1}x, words {:4.1}x",
            format!("{} {name}", 10 * count),
            ratio(|cost| cost.milliseconds),
            ratio(|cost| cost.megabytes),
            ratio(|cost| cost.spirv_words),
        );
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match *arguments.iter().map(String::as_str).collect::<Vec<_>>() {
        [] => {
            one_line_kernels();
            growth("");
        }
        ["growth", only] => growth(only),
        ["hashcat", ref names @ ..] => hashcat::report(names),
        ["file", path, ref options @ ..] => {
            let text = fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"));
            println!("{}", measure_here(&text, &options.join(" ")));
        }
        _ => {
            eprintln!("give no argument, or one of: growth SHAPE; hashcat [PROGRAM...]; file PATH [OPTION...]");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
