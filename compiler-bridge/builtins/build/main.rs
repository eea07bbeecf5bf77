//! Indexes `library/**/*.cl` into the tables of `src/index.rs`.

mod parse;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use parse::{Item, Section};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    let mut items = Vec::new();
    for path in sources(Path::new("library"))? {
        let file = path.display().to_string();
        items.extend(parse::items(&file, &fs::read_to_string(&path)?).map_err(|error| format!("{file}:{error}"))?);
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));

    let mut out = String::new();
    for (table, is_family) in [("NAMED", false), ("FAMILIES", true)] {
        writeln!(out, "static {table}: &[Item] = &[")?;
        for item in items.iter().filter(|item| item.name.contains('$') == is_family) {
            writeln!(out, "{},", literal(item))?;
        }
        writeln!(out, "];")?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("index.rs"), out)?)
}

fn sources(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn literal(item: &Item) -> String {
    let Item { name, is_table, result, text, file, line, .. } = item;
    let Section { conditions, lanes, may_flush, .. } = &item.section;
    let stem = name.split('$').next().unwrap_or_default();
    let parameters = slice(&item.parameters, |(spelling, shared)| {
        format!("Parameter {{ spelling: {spelling:?}, shared: {shared} }}")
    });
    let loops = slice(&item.section.loops, |each| {
        format!("Loop {{ variables: &{:?}, rows: {} }}", each.variables, slice(&each.rows, |row| format!("&{row:?}")))
    });
    format!(
        "Item {{ name: {name:?}, stem: {stem:?}, is_table: {is_table}, result: {result:?}, parameters: {parameters}, \
         text: {text:?}, loops: {loops}, conditions: &{conditions:?}, lanes: Lanes::{lanes:?}, file: {file:?}, \
         may_flush: {may_flush}, line: {line} }}"
    )
}

fn slice<T>(elements: &[T], literal: impl Fn(&T) -> String) -> String {
    format!("&[{}]", elements.iter().map(literal).collect::<Vec<_>>().join(", "))
}
