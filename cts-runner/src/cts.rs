//! Finds the CTS's programs, lists their tests and reads their verdicts.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::job::{Job, Status};
use crate::suites::{LONG_TESTS, SUITES, Set, Split, tests_formats};

const TYPES: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtp", "_rtn", "_rtz"];
const CHANNEL_TYPES: [&str; 16] = [
    "SNORM_INT8",
    "SNORM_INT16",
    "UNORM_INT8",
    "UNORM_INT16",
    "UNORM_SHORT_565",
    "UNORM_SHORT_555",
    "UNORM_INT_101010",
    "UNORM_INT_101010_2",
    "SIGNED_INT8",
    "SIGNED_INT16",
    "SIGNED_INT32",
    "UNSIGNED_INT8",
    "UNSIGNED_INT16",
    "UNSIGNED_INT32",
    "HALF_FLOAT",
    "FLOAT",
];
/// The channel orders and types that the reduced set tries on every image type but 1D, which gets all formats.
const SAMPLE_FORMATS: [(&str, &str); 4] =
    [("BGRA", "UNORM_INT8"), ("RGBA", "HALF_FLOAT"), ("RGBA", "SIGNED_INT16"), ("R", "FLOAT")];

/// Each test's verdict in a results file; none if the file is not whole.
pub fn verdicts(results: &str) -> BTreeMap<String, Status> {
    #[derive(Default, Deserialize)]
    struct Results {
        results: BTreeMap<String, Status>,
    }
    serde_json::from_str::<Results>(results).unwrap_or_default().results
}

fn judge(_output: &str, results: &str) -> Option<Status> {
    verdicts(results).into_values().max()
}

/// The suite says "pass" for a type that the device lacks, without testing anything.
fn judge_conversions(output: &str, results: &str) -> Option<Status> {
    judge(output, results)
        .map(|status| if status == Status::Pass && !output.contains("Testing...") { Status::Skip } else { status })
}

fn conversions(to: &str, from: &str) -> Vec<String> {
    let saturations: &[&str] = if matches!(to, "half" | "float" | "double") { &[""] } else { &["", "_sat"] };
    saturations
        .iter()
        .flat_map(|saturation| ROUNDINGS.map(|rounding| format!("{to}{saturation}{rounding}_{from}")))
        .collect()
}

/// The suffix of each process's name, and the arguments that select its share of the test.
fn parts(test: &str, split: Split, set: Set) -> Vec<(String, Vec<String>)> {
    match split {
        Split::ByTypePair => {
            TYPES.iter().flat_map(|to| TYPES.map(|from| (format!(":{to}_{from}"), conversions(to, from)))).collect()
        }
        Split::ByFormat if tests_formats(test) => {
            let part = |names: &[&str]| {
                let selection = names.iter().map(|name| format!("CL_{name}")).chain([test.to_owned()]);
                (names.iter().map(|name| format!(":{name}")).collect(), selection.collect())
            };
            match (set, test) {
                (Set::Reduced, "1D") => vec![part(&[])],
                (Set::Reduced, _) => SAMPLE_FORMATS.map(|(order, kind)| part(&[order, kind])).into(),
                _ => CHANNEL_TYPES.map(|kind| part(&[kind])).into(),
            }
        }
        _ => vec![(String::new(), vec![test.to_owned()])],
    }
}

fn list_tests(program: &Path) -> Result<Vec<String>> {
    let listing =
        Command::new(program).arg("--list").output().with_context(|| format!("cannot start {}", program.display()))?;
    let text = String::from_utf8_lossy(&listing.stdout);
    let tests: Vec<_> = text.lines().filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect();
    ensure!(
        !tests.is_empty(),
        "{} --list names no test: {}",
        program.display(),
        String::from_utf8_lossy(&listing.stderr)
    );
    Ok(tests)
}

pub fn jobs(root: &Path, set: Set) -> Result<Vec<Job>> {
    let files = WalkDir::new(root).follow_links(true).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let programs: HashMap<String, PathBuf> = files
        .filter_map(|file| Some((file.file_name().to_str()?.strip_prefix("test_")?.to_owned(), file.into_path())))
        .collect();
    let (mut jobs, mut missing) = (Vec::new(), Vec::new());
    for (suite, options) in SUITES.iter().filter_map(|suite| Some((suite, suite.options(set)?))) {
        let Some(program) = programs.get(suite.program) else {
            missing.push(suite.name);
            continue;
        };
        for test in list_tests(program)?.iter().filter(|test| (suite.includes)(set, test)) {
            jobs.extend(parts(test, suite.split, set).into_iter().map(|(part, selection)| Job {
                name: format!("{}/{test}{part}", suite.name),
                program: program.clone(),
                options,
                can_share: part.is_empty(),
                selection,
                folder: program.with_file_name(""),
                usual_seconds: if LONG_TESTS.contains(&test.as_str()) { 100.0 } else { suite.usual_seconds },
                judge: if matches!(suite.split, Split::ByTypePair) { judge_conversions } else { judge },
            }));
        }
    }
    ensure!(!jobs.is_empty(), "{} holds none of the CTS's test_* programs", root.display());
    if !missing.is_empty() {
        eprintln!("Not built, so left out: {}", missing.join(", "));
    }
    Ok(jobs)
}
