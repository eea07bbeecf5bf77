//! Indexes `library/**/*.cl` into the tables of `src/index.rs`.

mod parse;

use std::collections::HashMap;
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

    let (mut out, mut texts) = (String::new(), Texts::default());
    for (table, is_family) in [("NAMED", false), ("FAMILIES", true)] {
        writeln!(out, "static {table}: &[Item] = &[")?;
        for item in items.iter().filter(|item| item.name.contains('$') == is_family) {
            writeln!(out, "{},", literal(item, &mut texts))?;
        }
        writeln!(out, "];")?;
    }
    writeln!(out, "static TEXTS: &str = {:?};", texts.all)?;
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

/// The strings that items name by their place.
#[derive(Default)]
struct Texts {
    all: String,
    starts: HashMap<String, usize>,
}

impl Texts {
    fn literal(&mut self, text: &str) -> String {
        let start = *self.starts.entry(text.into()).or_insert_with(|| {
            self.all.push_str(text);
            self.all.len() - text.len()
        });
        format!("Text({start}, {})", start + text.len())
    }
}

fn literal(item: &Item, texts: &mut Texts) -> String {
    let Item { name, is_table, result, text, file, line, .. } = item;
    let Section { conditions, lanes, may_flush, .. } = &item.section;
    let stem = name.split('$').next().unwrap_or_default();
    let [name, stem, result, text] = [name, stem, result, text].map(|text| texts.literal(text));
    let parameters = slice(&item.parameters, |(spelling, shared)| {
        format!("Parameter {{ spelling: {}, shared: {shared} }}", texts.literal(spelling))
    });
    let loops = slice(&item.section.loops, |each| {
        format!("Loop {{ variables: &{:?}, rows: {} }}", each.variables, slice(&each.rows, |row| format!("&{row:?}")))
    });
    // The compiler keeps one copy of equal sections.
    let section = format!(
        "&Section {{ loops: {loops}, conditions: &{conditions:?}, lanes: Lanes::{lanes:?}, file: {file:?}, \
         may_flush: {may_flush} }}"
    );
    format!(
        "Item {{ name: {name}, stem: {stem}, is_table: {is_table}, result: {result}, parameters: {parameters}, \
         text: {text}, section: {section}, line: {line} }}"
    )
}

fn slice<T>(elements: &[T], literal: impl FnMut(&T) -> String) -> String {
    format!("&[{}]", elements.iter().map(literal).collect::<Vec<_>>().join(", "))
}
