//! Long runs of the differential test, on whichever OpenCL device the loader offers first.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use clvk_tests::Cl;
use clvk_tests::random::{Case, Digest, device_source, on_device, on_host, parse_recorded, reduce};

const CASES_PER_PROGRAM: usize = 20;

#[derive(Parser)]
enum Command {
    /// Prints the host's result for each seed from FIRST up to END
    Record { first: u64, end: u64 },
    /// Compares the device with the results that `record` printed
    Check {
        recorded: PathBuf,
        #[arg(long, default_value_t = 1)]
        threads: usize,
    },
    /// Prints a kernel
    Show { seed: u64 },
    /// Prints a failing kernel, with as few statements as still fail
    Reduce {
        seed: u64,
        /// Trust the OpenCL platform with this index, and not the host's C compiler
        #[arg(long)]
        reference: Option<usize>,
    },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Record { first, end } => record(first..end),
        Command::Check { recorded, threads } => {
            return check(&std::fs::read_to_string(recorded).expect("reading the recorded results"), threads);
        }
        Command::Show { seed } => print!("{}", device_source(&[Case::new(seed)])),
        Command::Reduce { seed, reference } => print!("{}", device_source(&[reduced(&Case::new(seed), reference)])),
    }
    ExitCode::SUCCESS
}

fn record(seeds: Range<u64>) {
    for seeds in seeds.collect::<Vec<_>>().chunks(CASES_PER_PROGRAM) {
        let cases: Vec<Case> = seeds.iter().copied().map(Case::new).collect();
        let digests = on_host(&cases).unwrap_or_else(|error| panic!("seeds {seeds:?}: {error}"));
        for (seed, digest) in seeds.iter().zip(digests) {
            println!("{seed} {digest}");
        }
    }
}

fn check(recorded: &str, threads: usize) -> ExitCode {
    let expected = parse_recorded(recorded);
    let batches = Mutex::new(expected.chunks(CASES_PER_PROGRAM));
    let next_batch = || batches.lock().expect("no thread panicked").next();
    let work = || {
        let cl = Cl::open();
        std::iter::from_fn(next_batch).map(|batch| failures_in(&cl, batch)).sum::<usize>()
    };
    let failures: usize = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no thread panicked")).sum()
    });
    println!("{failures} of {} kernels failed", expected.len());
    ExitCode::from(u8::from(failures > 0))
}

fn failures_in(cl: &Cl, batch: &[(u64, Digest)]) -> usize {
    eprint!("{}\r", batch[0].0);
    let cases: Vec<Case> = batch.iter().map(|&(seed, _)| Case::new(seed)).collect();
    let results = on_device(cl, &cases).into_iter().zip(batch);
    let failures = results.filter(|(result, (_, expected))| result.as_ref() != Ok(expected));
    failures
        .inspect(|(result, (seed, _))| {
            println!("seed {seed}: {}", result.as_ref().err().map_or("wrong result", |error| error))
        })
        .count()
}

/// Keeps the kind of failure: an error stays an error, and a wrong result a wrong result.
fn reduced(case: &Case, reference: Option<usize>) -> Case {
    let cl = Cl::open();
    let reference = reference.map(|index| Cl::try_open_platform(index).expect("opening the reference"));
    let failure = |case: &Case| {
        let cases = std::slice::from_ref(case);
        let expected = match &reference {
            Some(reference) => on_device(reference, cases).remove(0).ok()?,
            None => on_host(cases).ok()?[0],
        };
        let result = on_device(&cl, cases).remove(0);
        (result != Ok(expected)).then_some(result.is_ok())
    };
    let kind = failure(case).expect("this kernel does not fail");
    reduce(case, |smaller| {
        let still_fails = failure(smaller) == Some(kind);
        if still_fails {
            // So that an interrupted run is of some use.
            eprint!("{}", smaller.text);
        }
        still_fails
    })
}
