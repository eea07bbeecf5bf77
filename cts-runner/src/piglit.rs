//! piglit's `cl` profile, run without piglit's Python framework.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::job::{Job, Status};

const TESTER: &str = "cl-program-tester";

fn judge(output: &str, _results: &str) -> Option<Status> {
    #[derive(Deserialize)]
    struct Verdict {
        result: Status,
    }
    let mut verdicts = output.lines().rev().filter_map(|line| line.strip_prefix("PIGLIT: "));
    serde_json::from_str::<Verdict>(verdicts.next()?).ok().map(|verdict| verdict.result)
}

/// The files under `folder`, relative to it.
fn files(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let files =
        WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(move |file| Some(file.path().strip_prefix(&folder).ok()?.to_owned()))
}

pub fn jobs(root: &Path) -> Result<Vec<Job>> {
    ensure!(root.join("bin").join(TESTER).exists(), "{} has no bin/{TESTER}", root.display());
    let job = |name: &str, program: &str, selection| Job {
        name: format!("piglit/{name}"),
        program: root.join("bin").join(program),
        options: "",
        selection,
        can_share: false,
        folder: root.to_owned(),
        usual_seconds: 0.3,
        judge,
    };
    let mut jobs = Vec::new();
    for program in files(root.join("bin")).map(|program| program.display().to_string()) {
        let Some((group, test)) = program.strip_prefix("cl-").and_then(|name| name.split_once('-')) else { continue };
        if program != TESTER {
            jobs.push(job(&format!("{group}/{test}"), &program, Vec::new()));
        }
    }
    for folder in ["tests/cl/program", "generated_tests/cl"] {
        for file in files(root.join(folder)) {
            if file.extension().is_some_and(|extension| extension == "cl" || extension == "program_test") {
                let path = Path::new(folder).join(&file).display().to_string();
                jobs.push(job(&file.with_extension("").display().to_string(), TESTER, vec![path]));
            }
        }
    }
    Ok(jobs)
}
