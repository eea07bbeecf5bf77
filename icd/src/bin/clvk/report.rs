//! The file that `clvk test` and `clvk bench` write for a bug report.
//!
//! It starts with the driver's answers, which the test layer can wear as a simulated device. Each command adds a
//! paragraph of comments. Nothing in it names the user, their files or their machine.

use std::fmt::Write;
use std::fs::OpenOptions;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clvk_runtime::settings;
use serde::{Deserialize, Serialize};

use crate::opencl::OpenCl;
use crate::{child, library};

const FIRST_LINE: &str = "# A report from clvk-rs\n";
const MAX_BYTES: u64 = 1 << 20;
/// Those that change what the driver is given. The others may hold paths.
const REPORTED_SETTINGS: [&str; 6] =
    ["disable", "workarounds", "present_as", "physical_addressing", "unified_memory", "mapped_device_memory"];

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub driver: String,
    answers: String,
}

/// Runs in a child, since a driver may crash as it starts.
pub fn describe_devices() -> Result<Vec<Device>> {
    OpenCl::open(library::find()?)?;
    let describe = |device: &clvk_runtime::Device| {
        let identity = &device.capabilities().identity;
        Device { name: identity.name.clone(), driver: identity.driver.clone(), answers: device.driver_report() }
    };
    Ok(clvk_runtime::devices().iter().map(describe).collect())
}

pub fn device(index: usize, limit: Duration) -> Result<Device> {
    let devices = child::run::<Vec<Device>>(&mut child::command("describe")?, limit)?.answer;
    let found = devices.context("cannot list the devices")?.into_iter().nth(index);
    found.with_context(|| {
        format!("there is no device {index}; `clvk doctor` lists the devices, or says why there are none")
    })
}

pub struct Report {
    path: PathBuf,
    /// The first is the driver's answers.
    paragraphs: Vec<String>,
}

impl Report {
    /// Fails before any work is done if the file cannot be written, or holds anything but a report of this device.
    pub fn open(path: &Path, device: &Device) -> Result<Self> {
        let (name, mut bytes) = (path.display(), Vec::new());
        ensure!(!path.exists() || path.is_file(), "{name} is not a file");
        let file = OpenOptions::new().read(true).append(true).create(true).open(path);
        file.and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)).with_context(|| name.to_string())?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut paragraphs: Vec<String> = text.trim_end().split("\n\n").map(str::to_owned).collect();
        let answers = format!("{FIRST_LINE}{}", device.answers.trim_end());
        if bytes.is_empty() {
            paragraphs = vec![answers.clone()];
        }
        let is_same = paragraphs[0] == answers && (bytes.len() as u64) < MAX_BYTES;
        ensure!(
            is_same,
            "{name} is not a report of this device and driver, so it is left as it is; choose another name"
        );
        Ok(Self { path: path.to_owned(), paragraphs })
    }

    /// Replaces what an earlier run of the same command wrote.
    pub fn save(mut self, command: &str, results: &str) -> Result<()> {
        let heading = format!("# clvk {command},");
        let (version, system) = (env!("CARGO_PKG_VERSION"), [std::env::consts::OS, std::env::consts::ARCH].join(" "));
        let mut paragraph = format!("{heading} version {version}, on {system}");
        for given in settings::loaded().applied.iter().filter(|given| REPORTED_SETTINGS.contains(&&*given.name)) {
            write!(paragraph, "\n# with {} set to {}", given.name, given.value)?;
        }
        results.lines().try_for_each(|line| write!(paragraph, "\n# {line}"))?;
        self.paragraphs.retain(|earlier| !earlier.starts_with(&heading));
        self.paragraphs.push(paragraph);
        std::fs::write(&self.path, self.paragraphs.join("\n\n") + "\n")
            .with_context(|| self.path.display().to_string())?;
        println!("The report is in {}.", self.path.display());
        Ok(())
    }
}
