//! The table of definitions that the build script makes from `library/`.
//!
//! It holds positions and no pointers, since a pointer needs a relocation, which is larger than most of what it points at.

use std::marker::PhantomData;
use std::ops::Deref;

/// A top-level definition. Its strings may hold template variables.
#[derive(Debug, PartialEq, Eq)]
pub struct Item {
    pub name: Text,
    /// The name up to its first variable.
    pub stem: Text,
    pub is_table: bool,
    pub result: Text,
    pub parameters: List<Parameter>,
    pub text: Text,
    /// The position of its section in `SECTIONS`.
    section: u16,
    pub line: u32,
}

impl Item {
    pub fn section(&self) -> &'static Section {
        &SECTIONS[usize::from(self.section)]
    }
}

/// What the items under one heading share.
#[derive(Debug, PartialEq, Eq)]
pub struct Section {
    pub loops: List<Loop>,
    pub conditions: List<Text>,
    pub lanes: Lanes,
    pub may_flush: bool,
    pub file: Text,
}

/// The start and end of a string in `TEXTS`.
#[derive(Debug, PartialEq, Eq)]
pub struct Text(u32, u32);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &TEXTS[self.0 as usize..self.1 as usize]
    }
}

/// The start and end of a slice of its element type's table.
#[derive(Debug, PartialEq, Eq)]
pub struct List<T>(u16, u16, PhantomData<T>);

/// A type whose lists all lie in one table.
pub trait Element: Sized + 'static {
    fn table() -> &'static [Self];
}

impl<T: Element> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &T::table()[self.0.into()..self.1.into()]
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
    pub variables: List<Text>,
    pub rows: List<List<Text>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    AsWritten,
    Derived,
    Mask,
}

// Defines `NAMED`, sorted by name, `FAMILIES`, whose names hold variables, `SECTIONS`, `TEXTS`, and each `Element`'s table.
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
