//! Indexes `library/**/*.cl` into the tables of `src/index.rs`.

mod parse;

use std::collections::{BTreeMap, HashMap};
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

    let (mut out, mut tables) = (String::new(), Tables::default());
    for (table, is_family) in [("NAMED", false), ("FAMILIES", true)] {
        writeln!(out, "static {table}: &[Item] = &[")?;
        for item in items.iter().filter(|item| item.name.contains('$') == is_family) {
            writeln!(out, "{},", tables.item(item))?;
        }
        writeln!(out, "];")?;
    }
    writeln!(out, "static TEXTS: &str = {:?};", tables.texts)?;
    writeln!(out, "static SECTIONS: &[Section] = &[{}];", tables.sections.join(",\n"))?;
    for (element, literals) in &tables.lists {
        writeln!(out, "impl Element for {element} {{ fn table() -> &'static [Self] {{")?;
        writeln!(out, "static TABLE: &[{element}] = &[{}]; TABLE }} }}", literals.join(",\n"))?;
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

/// What items name by its position, as Rust literals. Equal things are kept once.
#[derive(Default)]
struct Tables {
    texts: String,
    text_starts: HashMap<String, usize>,
    sections: Vec<String>,
    /// By the type of their elements.
    lists: BTreeMap<&'static str, Vec<String>>,
}

impl Tables {
    fn item(&mut self, item: &Item) -> String {
        let Item { name, is_table, result, text, file, line, .. } = item;
        let stem = name.split('$').next().unwrap_or_default();
        let [name, stem, result, text] = [name, stem, result, text].map(|text| self.text(text));
        let parameters = self.list("Parameter", &item.parameters, |tables, (spelling, shared)| {
            format!("Parameter {{ spelling: {}, shared: {shared} }}", tables.text(spelling))
        });
        let section = self.section(&item.section, file);
        format!(
            "Item {{ name: {name}, stem: {stem}, is_table: {is_table}, result: {result}, parameters: {parameters}, \
             text: {text}, section: {section}, line: {line} }}"
        )
    }

    fn section(&mut self, Section { loops, conditions, lanes, may_flush }: &Section, file: &str) -> usize {
        let loops = self.list("Loop", loops, |tables, each| {
            let rows = tables.list("List<Text>", &each.rows, |tables, row| tables.text_list(row));
            format!("Loop {{ variables: {}, rows: {rows} }}", tables.text_list(&each.variables))
        });
        let (conditions, file) = (self.text_list(conditions), self.text(file));
        let literal = format!(
            "Section {{ loops: {loops}, conditions: {conditions}, lanes: Lanes::{lanes:?}, file: {file}, \
             may_flush: {may_flush} }}"
        );
        find_or_append(&mut self.sections, &[literal])
    }

    fn text(&mut self, text: &str) -> String {
        let start = *self.text_starts.entry(text.into()).or_insert_with(|| {
            self.texts.push_str(text);
            self.texts.len() - text.len()
        });
        format!("Text({start}, {})", start + text.len())
    }

    fn text_list(&mut self, texts: &[String]) -> String {
        self.list("Text", texts, |tables, text| tables.text(text))
    }

    fn list<T>(&mut self, element: &'static str, values: &[T], literal: impl Fn(&mut Self, &T) -> String) -> String {
        let literals: Vec<_> = values.iter().map(|value| literal(self, value)).collect();
        let start = find_or_append(self.lists.entry(element).or_default(), &literals);
        format!("List({start}, {}, PhantomData)", start + literals.len())
    }
}

/// Where `run` starts in `table`.
fn find_or_append(table: &mut Vec<String>, run: &[String]) -> usize {
    (0..table.len()).find(|&start| table[start..].starts_with(run)).unwrap_or_else(|| {
        table.extend_from_slice(run);
        table.len() - run.len()
    })
}
