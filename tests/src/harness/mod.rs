//! Runs every test once per [`Profile`], in worker processes that have that profile's environment.

mod profile;
mod stage;
mod worker;

use std::io::{Read, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};
pub use profile::Profile;
pub use stage::{Stage, build_library, library_path};
pub use worker::skip;

use crate::kernel_file;

const WORKER_FLAG: &str = "--worker";
const PROCESS_FLAG: &str = "--process";
const RUN_ON_FLAG: &str = "--run-on";

/// Registers `fn()` tests, to run on every profile or on those listed: `tests!([Physical, Bound]: first, second)`.
#[macro_export]
macro_rules! tests {
    ([$($profile:ident),*]: $($test:path),+ $(,)?) => {
        $crate::tests!(@on &[$($crate::Profile::$profile),*], $($test),+);
    };
    (@on $profiles:expr, $($test:path),+) => {
        $($crate::inventory::submit! {
            $crate::harness::Entry { path: || ::std::any::type_name_of_val(&$test), run: $test, profiles: $profiles }
        })+
    };
    ($($test:path),+ $(,)?) => {
        $crate::tests!(@on $crate::Profile::EVERYDAY, $($test),+);
    };
}

/// Registers `fn()`s that are not tests themselves, but that tests start with [`process`].
#[macro_export]
macro_rules! processes {
    ($($function:path),+ $(,)?) => {
        $crate::tests!([]: $($function),+);
    };
}

#[doc(hidden)]
pub struct Entry {
    pub path: fn() -> &'static str,
    pub run: fn(),
    pub profiles: &'static [Profile],
}

inventory::collect!(Entry);

/// A command that runs `function`, which [`processes!`] registered, in a new process on the current profile.
pub fn process<F: Fn()>(_function: F) -> Command {
    let mut command = this_program();
    command.args([PROCESS_FLAG, std::any::type_name::<F>()]);
    command
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().expect("starting the command");
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{command:?} ended with {}:\n{text}", output.status);
    text
}

/// Whether `condition` comes true within a time that is generous even on a busy machine.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    (0..10_000).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(2));
            false
        }
    })
}

/// What the process writes to its standard output while `action` runs.
pub fn capture_stdout(action: impl FnOnce()) -> String {
    fn redirect(to: impl AsFd) {
        // SAFETY: flushing every C stream, and replacing descriptor 1 with an open one, touch no Rust-owned state.
        let status = unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::dup2(to.as_fd().as_raw_fd(), libc::STDOUT_FILENO)
        };
        assert_eq!(status, libc::STDOUT_FILENO);
    }
    let saved = std::io::stdout().as_fd().try_clone_to_owned().expect("duplicating stdout");
    let mut file = tempfile::tempfile().expect("making a file");
    redirect(&file);
    action();
    redirect(saved);
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).expect("reading the output");
    text
}

fn this_program() -> Command {
    let program = std::env::current_exe().expect("finding this program");
    let Some(emulator) = std::env::var_os("TEST_EMULATOR") else { return Command::new(program) };
    let mut command = Command::new(emulator);
    command.arg(program);
    command
}

/// Runs a registered function, or else the kernel file of this name.
fn run_by_path(path: &str) {
    match inventory::iter::<Entry>().find(|entry| (entry.path)() == path) {
        Some(entry) => (entry.run)(),
        None => kernel_file::run(path),
    }
}

fn run_all() -> ExitCode {
    let arguments = Arguments::from_args();
    let pool = Arc::new(worker::Pool::default());
    let mut tests: Vec<_> =
        inventory::iter::<Entry>().map(|entry| ((entry.path)().to_owned(), entry.profiles)).collect();
    tests.extend(kernel_file::paths().map(|path| (path, Profile::FOR_KERNELS)));
    tests.sort();
    let mut trials = Vec::new();
    for profile in Profile::selected() {
        for (path, _) in tests.iter().filter(|(_, profiles)| profile.runs(profiles)) {
            let name = format!("{}@{}", path.trim_start_matches("e2e::"), profile.name());
            let (pool, path) = (pool.clone(), path.clone());
            trials.push(Trial::ignorable_test(name, move || pool.run(profile, &path)));
        }
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// Runs any program on a profile.
fn run_on(profile: &str, program: &str, arguments: &[&str]) -> ExitCode {
    let profile = Profile::from_name(profile);
    let stage = Stage::prepare();
    let status = stage.apply(profile, Command::new(program).args(arguments)).status().expect("starting the program");
    status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

pub fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [WORKER_FLAG] => worker::serve(run_by_path),
        [PROCESS_FLAG, path] => run_by_path(path),
        [RUN_ON_FLAG, profile, program, ref arguments @ ..] => return run_on(profile, program, arguments),
        _ => return run_all(),
    }
    ExitCode::SUCCESS
}
