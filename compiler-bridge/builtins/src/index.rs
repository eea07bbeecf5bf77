//! The table of definitions that the build script makes from `library/`.

/// A top-level definition. Its strings may hold template variables.
#[derive(Debug, PartialEq, Eq)]
pub struct Item {
    pub name: Text,
    /// The name up to its first variable.
    pub stem: Text,
    pub is_table: bool,
    pub result: Text,
    pub parameters: &'static [Parameter],
    pub text: Text,
    pub section: &'static Section,
    pub line: u32,
}

/// What the items under one heading share.
#[derive(Debug, PartialEq, Eq)]
pub struct Section {
    pub loops: &'static [Loop],
    pub conditions: &'static [&'static str],
    pub lanes: Lanes,
    pub may_flush: bool,
    pub file: &'static str,
}

/// The start and end of a string in `TEXTS`. A pointer would need a relocation, which is larger than most strings.
#[derive(Debug, PartialEq, Eq)]
pub struct Text(u32, u32);

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &TEXTS[self.0 as usize..self.1 as usize]
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The type, without the parameter's name.
    pub spelling: Text,
    pub shared: bool,
}

/// One `@for` line. Each row has a value for each variable.
#[derive(Debug, PartialEq, Eq)]
pub struct Loop {
    pub variables: &'static [&'static str],
    pub rows: &'static [&'static [&'static str]],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    AsWritten,
    Derived,
    Mask,
}

// Defines `NAMED`, sorted by name, `FAMILIES`, whose names hold variables, and `TEXTS`.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// The items that have this name or whose family may.
pub fn candidates(name: &str) -> impl Iterator<Item = &'static Item> {
    let first = NAMED.partition_point(|item| *item.name < *name);
    let named = NAMED[first..].iter().take_while(move |item| *item.name == *name);
    let families = FAMILIES.iter().filter(move |item| name.starts_with(&*item.stem));
    named.chain(families)
}

pub fn all() -> impl Iterator<Item = &'static Item> {
    NAMED.iter().chain(FAMILIES)
}
