//! Collects the IR that the compiler logs after each of its passes.

use std::collections::BTreeSet;
use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};

/// Stands for every pass.
const ALL: &str = "all";

pub struct IrDump {
    pass: String,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    text: String,
    passes: BTreeSet<String>,
}

impl IrDump {
    /// Becomes the process's logger.
    pub fn start(pass: &str) -> Result<&'static Self> {
        let dump = Box::leak(Box::new(Self { pass: pass.into(), found: Mutex::default() }));
        log::set_logger(dump).map_err(|error| anyhow!("{error}"))?;
        log::set_max_level(log::LevelFilter::Trace);
        Ok(dump)
    }

    pub fn text(&self) -> Result<String> {
        let Found { text, passes } = std::mem::take(&mut *self.found.lock().map_err(|error| anyhow!("{error}"))?);
        let others = Vec::from_iter(passes).join(", ");
        ensure!(!text.is_empty(), "no pass called '{}' changed a kernel; these did: {others}", self.pass);
        Ok(text)
    }
}

impl log::Log for IrDump {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Trace
    }

    fn log(&self, record: &log::Record) {
        let message = record.args().to_string();
        if let Some((pass, function)) = message.strip_prefix("after ").and_then(|rest| rest.split_once(":\n"))
            && let Ok(mut found) = self.found.lock()
        {
            if self.pass == pass || self.pass == ALL {
                found.text += &format!("; after {pass}\n{function}\n");
            }
            found.passes.insert(pass.into());
        }
    }

    fn flush(&self) {}
}
