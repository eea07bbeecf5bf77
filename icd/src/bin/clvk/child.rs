//! Work that calls a driver runs in a child process, so that the driver's crash or hang is a result like any other.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{bench, report, self_test};

/// Starts the line of standard output that holds a child's answer. Drivers and kernels may print other lines.
const ANSWER_MARK: &str = "\nclvk answer: ";

#[derive(clap::Subcommand)]
pub enum Job {
    /// Describe our devices
    Describe,
    /// List a library's platforms
    List { library: std::ffi::OsString },
    /// Run one check of the self-test
    Check { device: usize, name: String },
    /// Take the benchmark's measurements on one platform of a library
    Measure { library: std::ffi::OsString, platform: usize, milliseconds: u64 },
}

impl Job {
    pub fn execute(self) -> Result<ExitCode> {
        // A crash is expected now and then, and a driver's core file is large.
        // SAFETY: the call only reads the structure.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        match self {
            Self::Describe => answer(report::describe_devices()),
            Self::List { library } => answer(bench::platform_names(&library)),
            Self::Check { device, name } => answer(self_test::run_check(device, &name)),
            Self::Measure { library, platform, milliseconds } => {
                answer(bench::measure(&library, platform, Duration::from_millis(milliseconds)))
            }
        }
    }
}

fn answer(outcome: Result<impl Serialize>) -> Result<ExitCode> {
    let outcome = outcome.map_err(|error| Failure::Error(format!("{error:#}")));
    println!("{ANSWER_MARK}{}", serde_json::to_string(&outcome)?);
    Ok(ExitCode::SUCCESS)
}

/// Why a job has no answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    Error(String),
    Crash(String),
    Hang { seconds: u64 },
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Error(message) => write!(out, "{message}"),
            Self::Crash(status) => write!(out, "the process crashed ({status})"),
            Self::Hang { seconds } => write!(out, "no result within {seconds} s"),
        }
    }
}

impl std::error::Error for Failure {}

pub struct Finished<T> {
    pub answer: Result<T, Failure>,
    /// Standard output, up to the answer.
    pub printed: String,
    /// Standard error. It may name the user's files, so it is shown but never put in a report.
    pub log: String,
}

/// The command that runs a [`Job`], whose name and arguments follow. Every build in it is a first build.
pub fn command(job: &str) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["child", job, "--"]).env("CLVK_CACHE", "0").env("CLVK_LOG_DEST", "stderr");
    Ok(command)
}

fn read_in_background(mut pipe: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}

pub fn run<T: DeserializeOwned>(command: &mut Command, limit: Duration) -> Result<Finished<T>> {
    let piped = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, start) = (piped.spawn().context("cannot start a child process")?, Instant::now());
    let (output, log) =
        child.stdout.take().zip(child.stderr.take()).ok_or_else(|| anyhow!("the child has no pipes"))?;
    let (output, log) = (read_in_background(output), read_in_background(log));
    let Ok(output) = output.recv_timeout(limit) else {
        // It is not waited for: a process that is stuck in the GPU's kernel driver may outlive its killing.
        child.kill()?;
        let answer = Err(Failure::Hang { seconds: limit.as_secs() });
        return Ok(Finished { answer, printed: String::new(), log: String::new() });
    };
    let log = log.recv_timeout(limit.saturating_sub(start.elapsed())).unwrap_or_default();
    let status = child.wait()?;
    let (printed, answer) = match output.split_once(ANSWER_MARK).filter(|_| status.signal().is_none()) {
        Some((printed, answer)) => (printed, serde_json::from_str(answer.lines().next().unwrap_or_default())?),
        None => (&*output, Err(Failure::Crash(status.to_string()))),
    };
    Ok(Finished { answer, printed: printed.to_owned(), log })
}
