//! A test, and the process that runs it.

use std::ffi::OsString;
use std::fmt;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glob::Pattern;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

const READ_BYTES: u64 = 16 << 20;
const KEPT_BYTES: usize = 6000;

pub struct Job {
    /// `suite/test`, or `suite/test:part` where a test is split.
    pub name: String,
    pub program: PathBuf,
    /// Arguments that the whole suite has. The selection follows them, or takes the place of a `{}`.
    pub options: &'static str,
    pub selection: Vec<String>,
    /// Whether the selection is one CTS test's name, to which others can be added.
    pub can_share: bool,
    pub folder: PathBuf,
    pub usual_seconds: f64,
    /// Reads the verdict from the end of the output and from the CTS's results file.
    pub judge: fn(output: &str, results: &str) -> Option<Status>,
}

/// Whether the pattern matches the whole name, or its start up to a `/` or `:`.
pub fn covers(pattern: &Pattern, name: &str) -> bool {
    pattern.matches(name) || name.match_indices(['/', ':']).any(|(end, _)| pattern.matches(&name[..end]))
}

/// From best to worst. A test that is split has the worst status of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Skip,
    Pass,
    NotRun,
    Fail,
    Timeout,
    Crash,
}

impl Status {
    pub fn is_failure(self) -> bool {
        self >= Status::Fail
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub command: String,
    pub status: Status,
    pub seconds: f64,
    /// The end of a failure's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Outcome {
    pub fn suite(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(suite, _)| suite)
    }

    /// The name without its part.
    pub fn test(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(test, _)| test)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let program = self.program.strip_prefix(&self.folder).unwrap_or(&self.program);
        write!(f, "{}", program.display())?;
        arguments(&[self]).iter().try_for_each(|argument| write!(f, " {argument}"))
    }
}

impl Job {
    pub fn not_run(&self) -> Outcome {
        Outcome {
            name: self.name.clone(),
            command: self.to_string(),
            status: Status::NotRun,
            seconds: 0.0,
            output: String::new(),
        }
    }

    /// The result of a process that ran this job alone.
    pub fn outcome(&self, process: &Finished) -> Outcome {
        let status = match process.exit {
            None => Status::Timeout,
            Some(exit) if exit.code().is_none() => Status::Crash,
            Some(exit) if exit.success() => (self.judge)(&process.output, &process.results).unwrap_or(Status::Fail),
            Some(_) => Status::Fail,
        };
        let mut outcome = Outcome { status, seconds: process.seconds, ..self.not_run() };
        if status.is_failure() {
            let tail = process.output.floor_char_boundary(process.output.len().saturating_sub(KEPT_BYTES));
            let ending = process.exit.map_or("stopped at the time limit".to_owned(), |exit| exit.to_string());
            outcome.output = format!("{}\n{ending}\n", &process.output[tail..]);
        }
        outcome
    }
}

fn arguments<'a>(jobs: &[&'a Job]) -> Vec<&'a str> {
    let (before, after) = jobs[0].options.split_once("{}").unwrap_or((jobs[0].options, ""));
    let selections = jobs.iter().flat_map(|job| &job.selection).map(String::as_str);
    before.split_whitespace().chain(selections).chain(after.split_whitespace()).collect()
}

pub struct Finished {
    /// `None` if the process was stopped at its time limit.
    pub exit: Option<ExitStatus>,
    pub seconds: f64,
    pub output: String,
    /// The CTS's results file.
    pub results: String,
}

/// Runs jobs with the same program and options as one process.
pub fn run(jobs: &[&Job], variables: &[(&str, OsString)], limit: Duration) -> Result<Finished> {
    let mut log = tempfile::tempfile()?;
    let results = tempfile::NamedTempFile::new()?;
    let start = Instant::now();
    let mut child = Command::new(&jobs[0].program)
        .args(arguments(jobs))
        .current_dir(&jobs[0].folder)
        .envs(variables.iter().cloned())
        .env("CL_CONFORMANCE_RESULTS_FILENAME", results.path())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot start {}", jobs[0].program.display()))?;
    let exit = child.wait_timeout(limit)?;
    if exit.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let seconds = start.elapsed().as_millis() as f64 / 1000.0;

    let mut output = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(READ_BYTES)))?;
    log.read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output).into_owned();
    Ok(Finished { exit, seconds, output, results: std::fs::read_to_string(results.path())? })
}
