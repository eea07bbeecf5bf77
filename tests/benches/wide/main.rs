//! Times every feature that users call, on several OpenCL implementations in turn, and checks each result.

mod algorithms;
mod atomics;
mod bench;
mod buffers;
mod images;
mod kernels;
mod maths;
mod programs;
mod queues;
mod report;
mod shapes;

use std::io::{BufRead, BufReader};
use std::path::{self, Path};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, panic, thread};

use anyhow::{Context, Result};
use bench::{Bench, Workload};
use clap::Parser;
use report::Outcome;

/// Starts a worker's lines, to tell them from what a driver prints.
const MARK: &str = "outcome: ";
const PATIENCE: Duration = Duration::from_secs(60);

/// Times are microseconds. "3.00x" means that the first implementation is three times as fast as that one.
#[derive(Parser)]
struct Options {
    /// NAME=LIBRARY[,VARIABLE=VALUE...], where LIBRARY is an ICD
    #[arg(required_unless_present_any = ["list", "worker", "start_once"])]
    implementations: Vec<String>,
    /// Run only the workloads whose names contain one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Print the workloads' names
    #[arg(long)]
    list: bool,
    /// Run the workloads from this one on, in this process
    #[arg(long, hide = true)]
    worker: Option<usize>,
    #[arg(long, hide = true)]
    start_once: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let groups = [
        maths::workloads,
        kernels::workloads,
        algorithms::workloads,
        shapes::workloads,
        atomics::workloads,
        images::workloads,
        buffers::workloads,
        queues::workloads,
        programs::workloads,
    ];
    let is_chosen = |name: &str| options.only.is_empty() || options.only.iter().any(|part| name.contains(part));
    let workloads: Vec<_> = groups.iter().flat_map(|group| group()).filter(|each| is_chosen(&each.name)).collect();

    if options.list {
        workloads.iter().for_each(|workload| println!("{}", workload.name));
    } else if options.start_once {
        programs::start_once();
    } else if let Some(first) = options.worker {
        work(&workloads[first..]);
    } else {
        anyhow::ensure!(!workloads.is_empty(), "no workload matches; --list shows them");
        let columns = options.implementations.iter().map(|text| measure(text, &options.only, workloads.len()));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        report::print(&workloads, &columns);
        if columns[0].outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_))) {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Stops at the first failure, which may have left the device in any state.
fn work(workloads: &[Workload]) {
    let tell = |outcome| println!("{MARK}{}", serde_json::to_string(&outcome).expect("an outcome is plain data"));
    panic::set_hook(Box::new(move |panic| {
        tell(Outcome::Failed(panic.payload_as_str().unwrap_or_default().into()));
        std::process::exit(1);
    }));
    let bench = Bench::open();
    bench.warm_up();
    for workload in workloads {
        let is_supported = workload.extension.is_none_or(|name| bench.cl.supports(name));
        tell(if is_supported { Outcome::Took((workload.run)(&bench)) } else { Outcome::Unsupported });
    }
}

fn measure(implementation: &str, only: &[String], count: usize) -> Result<report::Column> {
    let (name, rest) = implementation.split_once('=').with_context(|| format!("`{implementation}` has no NAME="))?;
    let mut parts = rest.split(',');
    let library = Path::new(parts.next().unwrap_or_default());
    let library = if library.exists() { path::absolute(library)? } else { library.into() };
    let vendors = tempfile::tempdir()?;
    fs::write(vendors.path().join("only.icd"), format!("{}\n", library.display()))?;
    let settings = parts.map(|text| text.split_once('=').with_context(|| format!("`{text}` is not VARIABLE=VALUE")));
    let settings: Vec<_> = settings.collect::<Result<_>>()?;

    let mut outcomes = Vec::new();
    while outcomes.len() < count {
        let mut worker = Command::new(env::current_exe()?);
        worker.arg(format!("--worker={}", outcomes.len())).args(only.iter().map(|part| format!("--only={part}")));
        worker.env("OCL_ICD_VENDORS", vendors.path().join("")).envs(settings.iter().copied());
        collect(worker, count, &mut outcomes)?;
    }
    Ok(report::Column { name: name.into(), outcomes })
}

/// Adds at least one outcome. A crash or a hang costs one workload.
fn collect(mut worker: Command, count: usize, outcomes: &mut Vec<Outcome>) -> Result<()> {
    let mut worker = worker.stdout(Stdio::piped()).spawn()?;
    let output = BufReader::new(worker.stdout.take().context("the worker has no output")?);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let parse = |line: String| serde_json::from_str::<Outcome>(line.split_once(MARK)?.1).ok();
        output.lines().map_while(Result::ok).filter_map(parse).try_for_each(|outcome| sender.send(outcome))
    });
    while outcomes.len() < count {
        outcomes.push(match receiver.recv_timeout(PATIENCE) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => Outcome::Failed("timed out".into()),
            Err(RecvTimeoutError::Disconnected) => Outcome::Failed(worker.wait()?.to_string()),
        });
        if matches!(outcomes.last(), Some(Outcome::Failed(_))) {
            worker.kill()?;
            break;
        }
    }
    worker.wait()?;
    Ok(())
}
