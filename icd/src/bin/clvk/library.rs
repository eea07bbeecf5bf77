//! Finds our library and the system's.

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const FILE_NAME: &str = "libOpenCL.so";
pub const PLATFORM_NAME: &str = "clvk-rs";
pub const ICD_LOADER: &str = if cfg!(target_os = "android") { "libOpenCL.so" } else { "libOpenCL.so.1" };

/// The library that was built or installed with this command.
pub fn find() -> Result<PathBuf> {
    let command = std::env::current_exe()?;
    let places = [command.with_file_name(FILE_NAME), command.with_file_name("../lib/clvk").join(FILE_NAME)];
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("the library is at neither {} nor {}", places[0].display(), places[1].display()))
}
