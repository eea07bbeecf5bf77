//! Results as they arrive, one JSON line each, so that an interrupted run can resume.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::job::{Job, Outcome};

pub struct Journal {
    file: File,
    results: HashMap<String, Outcome>,
}

impl Journal {
    pub fn open(path: &Path, keep: bool) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        if !keep {
            file.set_len(0)?;
        }
        // A line that a kill cut short is passed over, and its test runs again.
        let lines = BufReader::new(&file).split(b'\n').collect::<Result<Vec<_>, _>>()?;
        let results = lines.iter().filter_map(|line| serde_json::from_slice::<Outcome>(line).ok());
        Ok(Self { results: results.map(|result| (result.name.clone(), result)).collect(), file })
    }

    /// A result from another set, which ran other arguments under the same name, does not count.
    pub fn result(&self, job: &Job) -> Option<&Outcome> {
        self.results.get(&job.name).filter(|result| result.command == job.to_string())
    }

    pub fn record(&mut self, result: Outcome) -> Result<()> {
        self.file.write_all(format!("\n{}", serde_json::to_string(&result)?).as_bytes())?;
        self.results.insert(result.name.clone(), result);
        Ok(())
    }
}
