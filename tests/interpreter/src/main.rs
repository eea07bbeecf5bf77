//! Long runs of the differential test, on the interpreter.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clvk_interpreter::{Mode, interpret};
use clvk_tests::random::{Case, parse_recorded};

/// Compares interpreted shaders, in each mode, with the host's results
#[derive(Parser)]
struct Arguments {
    /// What `random_kernels record` printed
    recorded: PathBuf,
}

fn main() -> ExitCode {
    let recorded = std::fs::read_to_string(Arguments::parse().recorded).expect("reading the recorded results");
    let (expected, mut failures) = (parse_recorded(&recorded), 0);
    for &(seed, digest) in &expected {
        eprint!("{seed}\r");
        let case = Case::new(seed);
        for mode in [Mode::Physical, Mode::Bound, Mode::Paged] {
            let result = interpret(mode, &case);
            if result != Ok(digest) {
                let cause = result.err().unwrap_or_else(|| "wrong result".into());
                println!("seed {seed}, {mode:?}: {cause}");
                failures += 1;
            }
        }
    }
    println!("{failures} failures, of {} kernels in three modes", expected.len());
    ExitCode::from(u8::from(failures > 0))
}
