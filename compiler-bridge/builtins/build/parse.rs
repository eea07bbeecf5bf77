//! Splits a library file into sections and top-level definitions.

use std::collections::HashMap;

const SETS: [(&str, &str); 9] = [
    ("signed", "char short int long"),
    ("unsigned", "uchar ushort uint ulong"),
    ("integers", "signed unsigned"),
    ("floats", "half float double"),
    ("numbers", "integers floats"),
    ("vectors", "2 3 4 8 16"),
    ("widths", "- vectors"),
    ("writable", "global local private generic"),
    ("readable", "writable constant"),
];

pub struct Item {
    pub name: String,
    pub is_table: bool,
    pub result: String,
    /// Each type, and whether it is marked `@shared`.
    pub parameters: Vec<(String, bool)>,
    pub text: String,
    pub section: Section,
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Default)]
pub struct Section {
    pub loops: Vec<Loop>,
    pub conditions: Vec<String>,
    pub lanes: Lanes,
    pub may_flush: bool,
}

#[derive(Clone)]
pub struct Loop {
    pub variables: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Lanes {
    #[default]
    AsWritten,
    Derived,
    Mask,
}

/// An error starts with its line number.
pub fn items(file: &str, source: &str) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    let mut section = Section::default();
    let mut sets = Sets::standard();
    let mut in_header = false;
    let mut text = String::new();
    for (line, number) in without_comments(source).lines().map(str::trim).zip(1..) {
        let located = |error| format!("{number}: {error}");
        match line.strip_prefix('@') {
            Some(directive) if text.is_empty() => {
                if !std::mem::replace(&mut in_header, true) {
                    section = Section::default();
                }
                section.apply(directive, &mut sets).map_err(located)?;
            }
            _ if text.is_empty() && line.is_empty() => {}
            _ if text.is_empty() && line.starts_with('#') => Err(located("a directive must be inside a body".into()))?,
            _ => {
                in_header = false;
                text.push_str(line);
                text.push('\n');
                if line.ends_with(['}', ';']) && text.matches('{').count() == text.matches('}').count() {
                    let first = number + 1 - text.lines().count();
                    items.push(item(&std::mem::take(&mut text), &section, file, first).map_err(located)?);
                }
            }
        }
    }
    if text.is_empty() { Ok(items) } else { Err(" the last definition does not end".into()) }
}

/// Keeps every line break, so that diagnostics point into the file.
fn without_comments(mut source: &str) -> String {
    let mut out = String::new();
    while let Some(start) = [source.find("//"), source.find("/*")].into_iter().flatten().min() {
        let (code, comment) = source.split_at(start);
        let length = if comment.starts_with("//") { comment.find('\n') } else { comment.find("*/").map(|end| end + 2) };
        let (comment, rest) = comment.split_at(length.unwrap_or(comment.len()));
        out.extend([code, " "].into_iter().chain(comment.matches('\n')));
        source = rest;
    }
    out + source
}

impl Section {
    fn apply(&mut self, directive: &str, sets: &mut Sets) -> Result<(), String> {
        match directive.split_whitespace().collect::<Vec<_>>()[..] {
            ["plain"] => {}
            ["flushing"] => self.may_flush = true,
            ["lanewise"] => self.lanes = Lanes::Derived,
            ["lanewise", "mask"] => self.lanes = Lanes::Mask,
            ["if", ref terms @ ..] => self.conditions.push(terms.join(" ")),
            ["set", name, ref values @ ..] => sets.extend(name, values.iter().copied()),
            ["for", variables, "in", ref values @ ..] => {
                let variables = row(variables);
                let rows: Vec<_> = sets.members(values.iter().copied()).iter().map(|text| row(text)).collect();
                if rows.iter().any(|row| row.len() != variables.len()) {
                    return Err("each row needs one value for each variable".into());
                }
                self.loops.push(Loop { variables, rows });
            }
            _ => return Err(format!("unknown directive `@{directive}`")),
        }
        Ok(())
    }
}

struct Sets(HashMap<String, Vec<String>>);

impl Sets {
    fn standard() -> Self {
        let mut sets = Self(HashMap::new());
        for (name, values) in SETS {
            sets.extend(name, values.split(' '));
        }
        sets
    }

    fn extend<'a>(&mut self, name: &str, values: impl Iterator<Item = &'a str>) {
        let members = self.members(values);
        self.0.entry(name.into()).or_default().extend(members);
    }

    fn members<'a>(&self, values: impl Iterator<Item = &'a str>) -> Vec<String> {
        values.flat_map(|value| self.0.get(value).cloned().unwrap_or_else(|| vec![value.into()])).collect()
    }
}

fn row(text: &str) -> Vec<String> {
    text.split(',').map(|value| if value == "-" { String::new() } else { value.into() }).collect()
}

/// Splits a declaration into its type and its name.
fn declarator(text: &str) -> (String, String) {
    let text = text.trim();
    let (spelling, name) = text.split_at(text.rfind([' ', '\n', '*']).map_or(0, |end| end + 1));
    (spelling.trim().into(), name.into())
}

fn item(text: &str, section: &Section, file: &str, line: usize) -> Result<Item, String> {
    let (head, rest) = text.split_at(text.find(['(', '[', '=']).ok_or("expected a function or a table")?);
    let (result, name) = declarator(head);
    let list = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map(|(list, _)| list);
    let parameters =
        list.into_iter().flat_map(|list| list.split(',')).filter(|text| !matches!(text.trim(), "" | "void"));
    let parameters = parameters.map(|text| (declarator(&text.replace("@shared", "")).0, text.contains("@shared")));

    let mut used = Vec::new();
    for reference in
        section.conditions.iter().map(String::as_str).chain([text]).flat_map(|text| text.split('$').skip(1))
    {
        let reference = reference.trim_start_matches('{');
        let variable = &reference[..reference.bytes().take_while(u8::is_ascii_uppercase).count()];
        let variable = if variable.is_empty() { "N" } else { variable };
        let index = section.loops.iter().position(|each| each.variables.iter().any(|name| name == variable));
        used.push(index.ok_or_else(|| format!("`{name}` uses `${variable}`, which no `@for` defines"))?);
    }
    // A loop that the text ignores would only repeat the same overload.
    let loops = section.loops.iter().enumerate().filter(|(index, _)| used.contains(index));
    let section = Section {
        loops: loops.map(|(_, each)| each.clone()).collect(),
        conditions: section.conditions.clone(),
        lanes: if name.starts_with("__") { Lanes::AsWritten } else { section.lanes },
        may_flush: section.may_flush,
    };
    let (text, file) = (text.replace("@shared", ""), file.into());
    Ok(Item { name, is_table: list.is_none(), result, parameters: parameters.collect(), text, section, file, line })
}
