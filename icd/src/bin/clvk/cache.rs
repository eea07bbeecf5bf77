//! `clvk cache`.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clvk_runtime::cache::{self, Contents, Folder};

/// Show or clear the disk cache of compiled programs
#[derive(clap::Args)]
pub struct Cache {
    /// What to do
    #[arg(default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print the cache's folder and size
    Show,
    /// Remove every entry; programs are compiled again when next used
    Clear,
}

impl Cache {
    pub fn execute(self) -> Result<ExitCode> {
        crate::warn_of_bad_settings();
        let folder = cache::folder().as_ref().map_err(|reason| anyhow!("the cache is off: {reason}"))?;
        if self.action == Action::Clear {
            folder.clear().with_context(|| format!("cannot clear {}", folder.path().display()))?;
        }
        println!("{}", summary(folder)?);
        Ok(ExitCode::SUCCESS)
    }
}

pub fn summary(folder: &Folder) -> Result<String> {
    let path = folder.path().display();
    let Contents { entries, bytes } = folder.contents().with_context(|| format!("cannot list {path}"))?;
    Ok(format!(
        "{path}: {entries} entries, {:.1} of {} MiB",
        bytes as f64 / f64::from(1 << 20),
        folder.max_bytes() >> 20
    ))
}
