//! The table, results.json, junit.xml and the failures' output.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use quick_xml::Writer;
use quick_xml::events::BytesText;

use crate::job::{Outcome, Status};

/// Each test's status, with its parts taken together.
pub fn by_test(results: &[Outcome]) -> BTreeMap<&str, Status> {
    let mut tests = BTreeMap::new();
    for result in results {
        let status = tests.entry(result.test()).or_insert(result.status);
        *status = result.status.max(*status);
    }
    tests
}

fn by_suite(results: &[Outcome]) -> impl Iterator<Item = (&str, &[Outcome])> {
    results.chunk_by(|a, b| a.suite() == b.suite()).map(|results| (results[0].suite(), results))
}

/// `results` are sorted by name.
pub fn table(results: &[Outcome]) -> String {
    let counts = |results| {
        let tests = by_test(results);
        let count = |wanted| tests.values().filter(|&&status| status.min(Status::Fail) == wanted).count();
        [Status::Pass, Status::Fail, Status::Skip, Status::NotRun].map(count)
    };
    let mut table = format!("{:32}{:>7}{:>7}{:>7}{:>9}{:>9}\n", "suite", "pass", "fail", "skip", "not run", "seconds");
    for (suite, results) in by_suite(results).chain([("total", results)]) {
        let [pass, fail, skip, not_run] = counts(results);
        let seconds: f64 = results.iter().map(|result| result.seconds).sum();
        table += &format!("{suite:32}{pass:7}{fail:7}{skip:7}{not_run:9}{seconds:9.0}\n");
    }
    table
}

fn write_case(xml: &mut Writer<impl Write>, result: &Outcome) -> io::Result<()> {
    let time = result.seconds.to_string();
    let attributes = [("classname", result.suite()), ("name", &result.name), ("time", &time)];
    xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
        let message = ("message", &*format!("{:?}", result.status));
        if result.status.is_failure() {
            // XML cannot hold control characters, even escaped.
            let output = result.output.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
            xml.create_element("failure").with_attribute(message).write_text_content(BytesText::new(&output))?;
        } else if result.status != Status::Pass {
            xml.create_element("skipped").with_attribute(message).write_empty()?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_junit(path: &Path, results: &[Outcome]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(BufWriter::new(File::create(path)?), b' ', 2);
    xml.create_element("testsuites").write_inner_content(|xml| {
        for (suite, results) in by_suite(results) {
            let failures = results.iter().filter(|result| result.status.is_failure()).count();
            xml.create_element("testsuite")
                .with_attributes([
                    ("name", suite),
                    ("tests", &results.len().to_string()),
                    ("failures", &failures.to_string()),
                ])
                .write_inner_content(|xml| results.iter().try_for_each(|result| write_case(xml, result)))?;
        }
        Ok(())
    })?;
    xml.into_inner().flush()
}

pub fn write_files(folder: &Path, results: &[Outcome]) -> Result<()> {
    fs::write(folder.join("results.json"), serde_json::to_string_pretty(results)?)?;
    write_junit(&folder.join("junit.xml"), results)?;
    let failures = results.iter().filter(|result| result.status.is_failure());
    let show = |result: &Outcome| {
        format!("==== {} ({:?}): {}\n{}\n", result.name, result.status, result.command, result.output)
    };
    Ok(fs::write(folder.join("failures.txt"), failures.map(show).collect::<String>())?)
}

pub fn read_json(path: &Path) -> Result<Vec<Outcome>> {
    let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read results from {}", path.display()))
}
