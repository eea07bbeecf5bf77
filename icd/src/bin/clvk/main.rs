//! The `clvk` command.

mod bench;
mod cache;
mod child;
mod compile;
mod doctor;
mod ir_dump;
mod library;
mod opencl;
mod profile;
mod report;
mod run;
mod self_test;

use std::process::ExitCode;

use clap::Parser;

/// Tools for clvk-rs, OpenCL on Vulkan.
#[derive(Parser)]
#[command(name = "clvk", version, arg_required_else_help = true)]
enum Command {
    /// Check each step from the Vulkan driver to a test kernel, and say what to do about a failure
    Doctor,
    Test(self_test::Test),
    Bench(bench::Bench),
    Run(run::Run),
    Compile(compile::Compile),
    Cache(cache::Cache),
    #[command(hide = true, subcommand)]
    Child(child::Job),
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. The default action lets `clvk ... | head` end quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = match Command::parse() {
        Command::Doctor => doctor::examine(),
        Command::Test(command) => command.execute(),
        Command::Bench(command) => command.execute(),
        Command::Child(job) => job.execute(),
        Command::Run(command) => command.execute(),
        Command::Compile(command) => command.execute(),
        Command::Cache(command) => command.execute(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("clvk: {error:#}");
        ExitCode::FAILURE
    })
}

/// The library only logs these, but someone at a terminal should see them.
fn warn_of_bad_settings() {
    for problem in &clvk_runtime::settings::loaded().problems {
        eprintln!("clvk: warning: {problem}");
    }
}
