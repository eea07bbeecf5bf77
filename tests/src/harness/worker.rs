//! Worker processes. Starting Vulkan with validation is slow, so one worker runs test after test until one fails.
//! Its standard input is a socket that takes a test's path and gives back the verdict.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::panic;
use std::process::Child;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use libtest_mimic::{Completion, Failed};
use tempfile::NamedTempFile;

use super::{Profile, Stage, WORKER_FLAG, this_program};

const TIME_LIMIT: Duration = Duration::from_secs(240);
const PASSED: &str = "passed";
const SKIPPED: &str = "skipped: ";

struct Skip(String);

/// Ends the calling test as skipped.
pub fn skip(reason: &str) -> ! {
    panic::resume_unwind(Box::new(Skip(reason.to_owned())))
}

/// The worker's side.
pub(super) fn serve(run: fn(&str)) {
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().expect("duplicating stdin"));
    for path in BufReader::new(&socket).lines().map_while(Result::ok) {
        let verdict = match panic::catch_unwind(|| run(&path)) {
            Ok(()) => PASSED.to_owned(),
            Err(payload) => {
                payload.downcast::<Skip>().map_or("failed".to_owned(), |skip| format!("{SKIPPED}{}", skip.0))
            }
        };
        writeln!(&socket, "{verdict}").expect("answering the harness");
    }
}

struct Worker {
    profile: Profile,
    child: Child,
    socket: BufReader<UnixStream>,
    output: File,
}

impl Worker {
    fn start(stage: &Stage, profile: Profile) -> std::io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TIME_LIMIT))?;
        let log = NamedTempFile::new()?;
        let child = stage
            .apply(profile, this_program().arg(WORKER_FLAG))
            .env("TEST_VULKAN_GPU", "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .spawn()?;
        Ok(Self { profile, child, socket: BufReader::new(socket), output: log.reopen()? })
    }

    fn run(&mut self, path: &str) -> Result<Completion, Failed> {
        writeln!(self.socket.get_ref(), "{path}")?;
        let mut verdict = String::new();
        let answered = self.socket.read_line(&mut verdict);
        let mut output = Vec::new();
        self.output.read_to_end(&mut output)?;
        let output = String::from_utf8_lossy(&output);
        match (answered, verdict.trim_end()) {
            (Err(error), _) => Err(format!("{output}no verdict within {TIME_LIMIT:?}: {error}").into()),
            (Ok(0), _) => Err(format!("{output}the process ended: {}", self.child.wait()?).into()),
            (_, PASSED) => Ok(Completion::Completed),
            (_, verdict) => verdict.strip_prefix(SKIPPED).map(Completion::ignored_with).ok_or(output.into()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if the process has been reaped already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Default)]
pub(super) struct Pool {
    idle: Mutex<Vec<Worker>>,
    stage: OnceLock<Result<Stage, ()>>,
}

impl Pool {
    pub fn run(&self, profile: Profile, path: &str) -> Result<Completion, Failed> {
        let stage = self.stage.get_or_init(|| panic::catch_unwind(Stage::prepare).map_err(drop));
        let stage = stage.as_ref().map_err(|()| "the libraries could not be set up")?;
        let idle = self.idle.lock()?.pop().filter(|worker| worker.profile == profile);
        let mut worker = idle.map_or_else(|| Worker::start(stage, profile), Ok)?;
        let completion = worker.run(path)?;
        self.idle.lock()?.push(worker);
        Ok(completion)
    }
}
