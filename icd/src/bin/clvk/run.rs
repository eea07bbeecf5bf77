//! `clvk run`.

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::library;

/// Run a program with clvk-rs as its only OpenCL, with nothing installed or registered
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clvk run -- clinfo --list")]
pub struct Run {
    /// The program to run
    program: OsString,
    /// Its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// A colon-separated variable with `first` put in front.
fn prefixed(variable: &str, first: impl Into<OsString>) -> Result<OsString> {
    let rest = env::var_os(variable).filter(|rest| !rest.is_empty());
    let entries = std::iter::once(first.into().into()).chain(rest.iter().flat_map(env::split_paths));
    env::join_paths(entries).with_context(|| format!("{variable} cannot name a folder with a colon in its path"))
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        crate::warn_of_bad_settings();
        let library = library::find()?;
        // Preloading serves programs that link or open the system's libOpenCL, and the other variables those that
        // bring an ICD loader of their own. LD_PRELOAD cannot hold a space, so it gets no folder.
        let error = Command::new(&self.program)
            .args(&self.arguments)
            .env("LD_LIBRARY_PATH", prefixed("LD_LIBRARY_PATH", library.with_file_name(""))?)
            .env("LD_PRELOAD", prefixed("LD_PRELOAD", library::FILE_NAME)?)
            .env("OCL_ICD_VENDORS", &library)
            .env("OCL_ICD_FILENAMES", &library)
            .exec();
        eprintln!("clvk: cannot run {}: {error}", self.program.display());
        // As a shell would.
        Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
    }
}
