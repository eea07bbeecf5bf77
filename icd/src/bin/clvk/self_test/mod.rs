//! `clvk test`.

mod checks;
mod commands;
mod cure;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
pub use checks::run_check;
use checks::{CHECKS, Check, Passed};
use cure::Change;

use crate::child::{self, Failure, Finished};
use crate::report::{self, Report};

const START_LIMIT: Duration = Duration::from_secs(60);

/// Run self-checking kernels on the device, and find the settings that cure any fault of its driver
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clvk test --report report.txt\n  clvk test narrow-types")]
pub struct Test {
    /// Run only the checks whose names contain one of these
    filters: Vec<String>,
    /// The device to test, as `clvk doctor` numbers them
    #[arg(long, default_value_t = 0)]
    device: usize,
    /// Add the results to this file, to attach to a bug report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// How long a check may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

/// What a run has found so far.
#[derive(Default)]
struct Findings {
    passed: usize,
    failed: usize,
    skipped: usize,
    cures: Vec<Change>,
    /// What was said, for the report.
    transcript: String,
}

impl Findings {
    fn say(&mut self, line: String) {
        show_progress(format_args!(""));
        println!("{line}");
        self.transcript += &(line + "\n");
    }
}

/// Replaces the progress line, which only a terminal gets.
fn show_progress(text: std::fmt::Arguments) {
    if std::io::stdout().is_terminal() {
        print!("\r\x1b[K{text}");
        let _ = std::io::stdout().flush();
    }
}

impl Test {
    pub fn execute(self) -> Result<ExitCode> {
        crate::warn_of_bad_settings();
        let is_chosen =
            |check: &&Check| self.filters.is_empty() || self.filters.iter().any(|it| check.name.contains(it));
        let chosen: Vec<_> = CHECKS.iter().filter(is_chosen).collect();
        let names = || CHECKS.iter().map(|check| check.name).collect::<Vec<_>>().join("\n  ");
        ensure!(!chosen.is_empty(), "no check has such a name. They are:\n  {}", names());
        let (start, device) = (Instant::now(), report::device(self.device, START_LIMIT)?);
        let report = self.report.as_deref().map(|path| Report::open(path, &device)).transpose()?;
        let mut findings = Findings::default();
        findings.say(format!("Testing {} with {}", device.name, device.driver));
        for (index, check) in chosen.iter().enumerate() {
            show_progress(format_args!("[{}/{}] {}", index + 1, chosen.len(), check.name));
            self.examine(check, &mut findings)?;
        }
        let (Findings { passed, failed, skipped, .. }, seconds) = (&findings, start.elapsed().as_secs());
        findings.say(format!("{passed} passed, {failed} failed and {skipped} skipped, in {seconds} s."));
        if !findings.cures.is_empty() {
            let lines = cure::lines(&findings.cures).join("\n");
            findings.say(format!("To apply the cures, put this in ~/.config/clvk.conf:\n{lines}"));
        }
        match report {
            Some(report) => report.save("test", &findings.transcript)?,
            None if findings.failed != 0 => println!("`clvk test --report report.txt` writes a file for a bug report."),
            None => {}
        }
        Ok(if findings.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Runs a check, and if it fails, looks for what makes it pass.
    fn examine(&self, check: &Check, findings: &mut Findings) -> Result<()> {
        let Finished { answer, log, .. } = self.attempt(check, &[])?;
        match answer {
            Ok(Passed::Run) => findings.passed += 1,
            Ok(Passed::Skipped(reason)) => {
                findings.skipped += 1;
                findings.say(format!("skip  {}: {reason}", check.name));
            }
            Err(failure) => {
                findings.failed += 1;
                findings.say(format!("FAIL  {}: {failure}", check.name));
                log.lines().take(5).for_each(|line| println!("      {}", line.trim()));
                show_progress(format_args!("      looking for a cure"));
                let cure = cure::find(&findings.cures, |changes| Ok(self.attempt(check, changes)?.answer.is_ok()))?;
                findings.say(match cure.as_deref() {
                    Some([]) => "      It passed when it ran again, so the fault comes and goes.".into(),
                    Some(cure) => format!(
                        "      cured by {}",
                        cure.iter().map(Change::to_string).collect::<Vec<_>>().join(" and ")
                    ),
                    None => "      No setting cures it.".into(),
                });
                let new: Vec<_> = cure.into_iter().flatten().filter(|it| !findings.cures.contains(it)).collect();
                findings.cures.extend(new);
            }
        }
        Ok(())
    }

    fn attempt(&self, check: &Check, changes: &[Change]) -> Result<Finished<Passed>> {
        let mut command = child::command("check")?;
        command.args([&self.device.to_string(), check.name]);
        for (setting, value) in cure::settings(changes) {
            command.env(format!("CLVK_{}", setting.to_ascii_uppercase()), value);
        }
        let mut finished = child::run(&mut command, Duration::from_secs(self.timeout))?;
        let expected = check.prints();
        if matches!(finished.answer, Ok(Passed::Run)) && !finished.printed.contains(&expected) {
            finished.answer = Err(Failure::Error(format!("printf did not print {expected:?}")));
        }
        Ok(finished)
    }
}
