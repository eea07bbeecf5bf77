//! What a device and mode are known not to pass. Each line is `fail PATTERN CAUSE` or `skip PATTERN`, with an optional
//! cause; `#` starts a comment line. Every other test must pass.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use glob::Pattern;

use crate::job::{Outcome, Status, covers};
use crate::report::by_test;

pub struct Expectations(Vec<Line>);

struct Line {
    status: Status,
    pattern: Pattern,
    text: String,
}

impl Line {
    fn parse(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let status = match words.next() {
            Some("fail") => Status::Fail,
            Some("skip") => Status::Skip,
            _ => bail!("a line starts with `fail` or `skip`"),
        };
        let pattern = Pattern::new(words.next().context("the test's name is missing")?)?;
        ensure!(status == Status::Skip || words.next().is_some(), "an expected failure needs its cause");
        Ok(Self { status, pattern, text: text.to_owned() })
    }
}

impl Expectations {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let files = paths.iter().map(|path| Self::read_lines(path)).collect::<Result<Vec<_>>>()?;
        Ok(Self(files.into_iter().flatten().collect()))
    }

    fn read_lines(path: &Path) -> Result<Vec<Line>> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let parse = |(number, line)| Line::parse(line).with_context(|| format!("{}:{number}", path.display()));
        lines.map(parse).collect()
    }

    fn line(&self, status: Status, name: &str) -> Option<&Line> {
        self.0.iter().find(|line| line.status == status && covers(&line.pattern, name))
    }
}

/// Each failed process, and each test whose parts were all skipped.
fn shortfalls(results: &[Outcome]) -> impl Iterator<Item = (Status, &str)> {
    let failures =
        results.iter().filter(|result| result.status.is_failure()).map(|result| (Status::Fail, &*result.name));
    let skips = by_test(results).into_iter().filter(|&(_, status)| status == Status::Skip);
    failures.chain(skips.map(|(test, status)| (status, test)))
}

#[derive(Default)]
pub struct Comparison {
    regressions: Vec<String>,
    /// Lines whose tests all pass now.
    outdated: Vec<String>,
}

impl Comparison {
    pub fn has_regressions(&self) -> bool {
        !self.regressions.is_empty()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.outdated.iter().try_for_each(|line| writeln!(f, "Passes now: {line}"))?;
        self.regressions.iter().try_for_each(|line| writeln!(f, "Unexpected {line}"))
    }
}

pub fn compare(results: &[Outcome], expectations: Option<&Expectations>) -> Comparison {
    let is_expected =
        |status, name| expectations.map_or(status == Status::Skip, |known| known.line(status, name).is_some());
    let passes_now = |line: &&Line| {
        let covered = results.iter().filter(|result| covers(&line.pattern, &result.name));
        covered.map(|result| result.status).collect::<BTreeSet<_>>() == BTreeSet::from([Status::Pass])
    };
    Comparison {
        regressions: shortfalls(results).filter(|&(status, name)| !is_expected(status, name)).map(new_line).collect(),
        outdated: expectations
            .iter()
            .flat_map(|known| &known.0)
            .filter(passes_now)
            .map(|line| line.text.clone())
            .collect(),
    }
}

fn new_line((status, name): (Status, &str)) -> String {
    format!("{} {name}", if status == Status::Skip { "skip" } else { "fail" })
}

/// Expectations that these results would meet, once each new failure is given its cause.
pub fn draft(results: &[Outcome], known: Option<&Expectations>) -> String {
    let mut wholly_skipped = BTreeMap::new();
    for result in results {
        *wholly_skipped.entry(result.suite()).or_insert(true) &= result.status == Status::Skip;
    }
    let lines = shortfalls(results).map(|(status, name)| {
        let suite = name.split('/').next().filter(|suite| wholly_skipped[suite]);
        let known = known.and_then(|known| known.line(status, name));
        known.map_or_else(|| new_line((status, suite.unwrap_or(name))), |line| line.text.clone()) + "\n"
    });
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}
