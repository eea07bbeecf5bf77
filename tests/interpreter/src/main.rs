//! Long runs of the differential test, on the interpreter.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clvk_compiler_bridge::Addressing;
use clvk_interpreter::{compiler, interpret};
use clvk_tests::random::{Case, parse_recorded};

/// Compares interpreted shaders, in both modes, with the host's results
#[derive(Parser)]
struct Arguments {
    /// What `random_kernels record` printed
    recorded: PathBuf,
}

fn main() -> ExitCode {
    let recorded = std::fs::read_to_string(Arguments::parse().recorded).expect("reading the recorded results");
    let (expected, mut failures) = (parse_recorded(&recorded), 0);
    let compilers = [Addressing::Physical, Addressing::Bound].map(compiler);
    for &(seed, digest) in &expected {
        eprint!("{seed}\r");
        let case = Case::new(seed);
        for compiler in &compilers {
            let result = interpret(compiler, &case);
            if result != Ok(digest) {
                let cause = result.err().unwrap_or_else(|| "wrong result".into());
                println!("seed {seed}, {:?}: {cause}", compiler.target().addressing);
                failures += 1;
            }
        }
    }
    println!("{failures} failures, of {} kernels in both modes", expected.len());
    ExitCode::from(u8::from(failures > 0))
}
