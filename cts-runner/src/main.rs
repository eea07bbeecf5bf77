//! Runs built Khronos OpenCL-CTS binaries and piglit's `cl` profile, and compares the results with expectations.

mod batch;
mod cts;
mod expectations;
mod job;
mod journal;
mod piglit;
mod report;
mod schedule;
mod suites;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Parser};
use expectations::Expectations;
use glob::Pattern;
use job::{Job, covers};
use journal::Journal;
use suites::Set;

/// Runs built Khronos OpenCL-CTS binaries and piglit's cl profile.
///
/// Exits with 1 if a result is worse than expected, with 3 if the time budget left tests unrun, and with 2 on an error.
#[derive(Parser)]
#[command(version, group(ArgGroup::new("tests").required(true).multiple(true)))]
struct Options {
    /// The CTS's build folder, or any folder with its test_* programs beside their data files
    #[arg(long, group = "tests", value_name = "FOLDER")]
    cts: Option<PathBuf>,
    /// piglit's folder, such as /usr/lib/x86_64-linux-gnu/piglit
    #[arg(long, group = "tests", value_name = "FOLDER")]
    piglit: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Set::Reduced)]
    set: Set,
    /// Suites or tests to run, such as `basic`, `api/get_*` or `piglit`; all by default
    filters: Vec<Pattern>,
    /// Suites or tests to leave out
    #[arg(long, value_delimiter = ',', value_name = "FILTERS")]
    except: Vec<Pattern>,
    /// The OpenCL implementation to test; otherwise the ICD loader's first
    #[arg(long, value_name = "LIBRARY")]
    icd: Option<PathBuf>,
    /// The Vulkan driver's manifest
    #[arg(long, value_name = "JSON")]
    vulkan_driver: Option<PathBuf>,
    /// Where results.json, junit.xml and the end of each failure's output go
    #[arg(long, default_value = "target/cts", value_name = "FOLDER")]
    out: PathBuf,
    /// Keep the results already in the output folder, and run the rest
    #[arg(long)]
    resume: bool,
    /// As --resume, but run the failures again too
    #[arg(long)]
    retry: bool,
    /// The failures and skips expected of this device and mode; without it, any failure is a regression
    #[arg(long, value_delimiter = ',', value_name = "FILES")]
    expect: Vec<PathBuf>,
    /// Tests at a time; one per core by default
    #[arg(long, short)]
    jobs: Option<NonZero<usize>>,
    /// Each test's time limit
    #[arg(long, default_value_t = 600, value_name = "SECONDS")]
    timeout: u64,
    /// The whole run's time limit; tests that it cuts off count as not run
    #[arg(long, value_name = "SECONDS")]
    budget: Option<u64>,
    /// An earlier results.json, whose times order this run
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// Leave out the tests that passed in these earlier results.json files
    #[arg(long, value_delimiter = ',', value_name = "FILES")]
    skip_passed: Vec<PathBuf>,
    /// Short tests of a suite share a process for about this long; 0 gives each its own
    #[arg(long, default_value_t = 10.0, value_name = "SECONDS")]
    batch: f64,
    /// Start with the shortest tests, to get the most from a budget that cannot cover all
    #[arg(long)]
    shortest_first: bool,
    /// Print each test's command, and run nothing
    #[arg(long)]
    list: bool,
}

fn existing(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}

fn select_jobs(options: &Options) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    if let Some(folder) = &options.cts {
        jobs.extend(cts::jobs(&existing(folder)?, options.set)?);
    }
    if let Some(folder) = &options.piglit {
        jobs.extend(piglit::jobs(&existing(folder)?)?);
    }
    for filter in &options.filters {
        ensure!(jobs.iter().any(|job| covers(filter, &job.name)), "no test matches `{filter}`; --list shows them");
    }
    let any_covers = |patterns: &[Pattern], job: &Job| patterns.iter().any(|pattern| covers(pattern, &job.name));
    jobs.retain(|job| {
        (options.filters.is_empty() || any_covers(&options.filters, job)) && !any_covers(&options.except, job)
    });
    ensure!(!jobs.is_empty(), "no test is selected");

    let earlier = options.times.as_deref().map(report::read_json).transpose()?.unwrap_or_default();
    let times: HashMap<_, _> = earlier.iter().map(|result| (&result.name, result.seconds)).collect();
    for job in &mut jobs {
        job.usual_seconds = times.get(&job.name).copied().unwrap_or(job.usual_seconds);
    }
    for file in &options.skip_passed {
        let results = report::read_json(file)?.into_iter().filter(|result| result.status == job::Status::Pass);
        let passed: HashSet<_> = results.map(|result| result.name).collect();
        jobs.retain(|job| !passed.contains(&job.name));
    }
    Ok(jobs)
}

/// The variables that point the two loaders at the chosen implementations.
fn loader_variables(options: &Options, out: &Path) -> Result<Vec<(&'static str, OsString)>> {
    // Without this, Mesa makes a folder of its own, and processes that do so at once fail.
    let mut variables = vec![("XDG_RUNTIME_DIR", out.into())];
    if let Some(library) = &options.icd {
        // A bare name is for the dynamic linker to find.
        let is_path = library.components().count() > 1 || library.exists();
        let library = if is_path { existing(library)? } else { library.clone() };
        let vendors = out.join("vendors/");
        fs::create_dir_all(&vendors)?;
        fs::write(vendors.join("tested.icd"), format!("{}\n", library.display()))?;
        variables.push(("OCL_ICD_VENDORS", vendors.into()));
    }
    if let Some(manifest) = &options.vulkan_driver {
        variables.push(("VK_DRIVER_FILES", existing(manifest)?.into()));
    }
    Ok(variables)
}

fn run(options: &Options) -> Result<ExitCode> {
    let expectations = (!options.expect.is_empty()).then(|| Expectations::read(&options.expect)).transpose()?;
    let jobs = select_jobs(options)?;
    if options.list {
        jobs.iter().for_each(|job| println!("{}\t{job}", job.name));
        return Ok(ExitCode::SUCCESS);
    }
    fs::create_dir_all(&options.out).with_context(|| format!("cannot create {}", options.out.display()))?;
    let out = existing(&options.out)?;
    let mut journal = Journal::open(&out.join("journal.jsonl"), options.resume || options.retry)?;
    let is_due = |job: &&Job| journal.result(job).is_none_or(|result| options.retry && result.status.is_failure());
    let due: Vec<&Job> = jobs.iter().filter(is_due).collect();
    let plan = schedule::Plan {
        workers: options.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get(),
        timeout: Duration::from_secs(options.timeout),
        budget: options.budget.map(Duration::from_secs),
        variables: loader_variables(options, &out)?,
    };
    let mut batches = batch::group(&due, options.batch);
    if options.shortest_first {
        batches.sort_by(|a, b| a[0].usual_seconds.total_cmp(&b[0].usual_seconds));
    } else {
        batches.sort_by(|a, b| batch::usual_seconds(b).total_cmp(&batch::usual_seconds(a)));
    }
    schedule::run(&batches, &plan, |result| journal.record(result))?;

    let mut results: Vec<_> =
        jobs.iter().map(|job| journal.result(job).cloned().unwrap_or_else(|| job.not_run())).collect();
    results.sort_by(|a, b| a.name.cmp(&b.name));
    report::write_files(&out, &results)?;
    fs::write(out.join("expectations.txt"), expectations::draft(&results, expectations.as_ref()))?;
    let comparison = expectations::compare(&results, expectations.as_ref());
    print!("{}{comparison}", report::table(&results));
    println!("Details are in {}", out.display());
    let unfinished = results.iter().any(|result| result.status == job::Status::NotRun);
    Ok(ExitCode::from(if comparison.has_regressions() {
        1
    } else if unfinished {
        3
    } else {
        0
    }))
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. The default action lets `cts-runner --list | head` end quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("cts-runner: {error:#}");
        ExitCode::from(2)
    })
}
