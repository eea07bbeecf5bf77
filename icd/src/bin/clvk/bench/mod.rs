//! `clvk bench`.

mod measure;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
pub use measure::measure;
use measure::{FIGURES, Measured};

use crate::child;
use crate::library::{self, ICD_LOADER, PLATFORM_NAME};
use crate::opencl::OpenCl;
use crate::report::{self, Report};

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Where phones' makers put their own OpenCL, under `/vendor/lib` or `/vendor/lib64`.
const VENDOR_LIBRARIES: [&str; 3] = ["libOpenCL.so", "egl/libGLES_mali.so", "libPVROCL.so"];

/// Measure bandwidth, arithmetic, launches and builds, beside any other OpenCL on this machine
#[derive(clap::Args)]
pub struct Bench {
    /// The device to measure, as `clvk doctor` numbers them
    #[arg(long, default_value_t = 0)]
    device: usize,
    /// Compare with this OpenCL library, in place of those that are installed
    #[arg(long, value_name = "LIBRARY")]
    against: Vec<OsString>,
    /// Add the results to this file, to attach to a bug report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The least time for each of a figure's three samples
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..=2000))]
    milliseconds: u64,
}

pub fn platform_names(library: &OsStr) -> Result<Vec<String>> {
    Ok(OpenCl::open(library)?.platforms()?.into_iter().map(|platform| platform.name).collect())
}

impl Bench {
    pub fn execute(self) -> Result<ExitCode> {
        crate::warn_of_bad_settings();
        let (device, others) = (report::device(self.device, TIME_LIMIT)?, self.others()?);
        let report = self.report.as_deref().map(|path| Report::open(path, &device)).transpose()?;
        let mut columns = vec![self.measure(library::find()?.as_os_str(), self.device)?];
        for (library, platform, name) in others {
            match self.measure(&library, platform) {
                Ok(measured) => columns.push(measured),
                Err(error) => println!("{name} could not be measured: {error:#}"),
            }
        }
        let table = table(&columns);
        print!("{table}");
        report.map_or(Ok(()), |report| report.save("bench", &table))?;
        Ok(ExitCode::SUCCESS)
    }

    /// The library, place and name of each platform that is not ours.
    fn others(&self) -> Result<Vec<(OsString, usize, String)>> {
        let folder = Path::new(if usize::BITS == 64 { "/vendor/lib64" } else { "/vendor/lib" });
        let vendors = VENDOR_LIBRARIES.iter().map(|name| folder.join(name)).find(|path| path.exists());
        let installed: Vec<OsString> = [ICD_LOADER.into()].into_iter().chain(vendors.map(Into::into)).collect();
        let mut found = Vec::new();
        for library in if self.against.is_empty() { &installed } else { &self.against } {
            let names = child::run::<Vec<String>>(child::command("list")?.arg(library), TIME_LIMIT)?.answer;
            match names.with_context(|| format!("cannot use {}", library.display())) {
                Ok(names) => {
                    let others = names
                        .into_iter()
                        .enumerate()
                        .filter(|(_, name)| name != PLATFORM_NAME || !self.against.is_empty());
                    found.extend(others.map(|(platform, name)| (library.clone(), platform, name)));
                }
                Err(error) if self.against.is_empty() => println!("note  {error:#}"),
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    fn measure(&self, library: &OsStr, platform: usize) -> Result<Measured> {
        let mut command = child::command("measure")?;
        command.arg(library).args([platform.to_string(), self.milliseconds.to_string()]);
        Ok(child::run(&mut command, TIME_LIMIT)?.answer?)
    }
}

fn table(columns: &[Measured]) -> String {
    let letters = || ('A'..).zip(columns);
    let key = letters().map(|(letter, column)| format!("{letter}: {}, on {}\n", column.platform, column.device));
    let row = |name: &str, cell: &dyn Fn(char, &Measured) -> String| {
        format!(
            "{name:28}{}\n",
            letters().map(|(letter, column)| format!("{:>10}", cell(letter, column))).collect::<String>()
        )
    };
    let figures =
        FIGURES.iter().enumerate().map(|(index, (name, _))| row(name, &|_, it| format!("{:.1}", it.figures[index])));
    key.chain([row("", &|letter, _| letter.into())]).chain(figures).collect()
}
