//! One test, run as one process.

use std::ffi::OsString;
use std::fmt;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

const TAIL_BYTES: u64 = 6000;

pub struct Job {
    /// `suite/test`, or `suite/test:part` where a test is split.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub usual_seconds: f64,
    /// Reads the verdict from the end of the output and from the CTS's results file.
    pub judge: fn(output: &str, results: &str) -> Option<Status>,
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
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))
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

    pub fn run(&self, variables: &[(&str, OsString)], limit: Duration) -> Result<Outcome> {
        let mut log = tempfile::tempfile()?;
        let results = tempfile::NamedTempFile::new()?;
        let start = Instant::now();
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .current_dir(&self.folder)
            .envs(variables.iter().cloned())
            .env("CL_CONFORMANCE_RESULTS_FILENAME", results.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let exit = child.wait_timeout(limit)?;
        if exit.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let seconds = start.elapsed().as_millis() as f64 / 1000.0;

        let mut tail = Vec::new();
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.read_to_end(&mut tail)?;
        let mut output = String::from_utf8_lossy(&tail).into_owned();
        let status = match exit {
            None => Status::Timeout,
            Some(exit) if exit.code().is_none() => {
                output += &format!("\n{exit}\n");
                Status::Crash
            }
            Some(exit) if exit.success() => {
                (self.judge)(&output, &std::fs::read_to_string(results.path())?).unwrap_or(Status::Fail)
            }
            Some(_) => Status::Fail,
        };
        Ok(Outcome {
            status,
            seconds,
            output: if status.is_failure() { output } else { String::new() },
            ..self.not_run()
        })
    }
}
