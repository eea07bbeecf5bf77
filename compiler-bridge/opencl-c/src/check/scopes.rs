//! Nested scopes of names.

use crate::symbol::Symbol;

struct Entry<T> {
    name: Symbol,
    meaning: T,
    shadowed: Option<u32>,
}

/// A lookup is two array reads, whatever the depth.
pub struct Scopes<T> {
    innermost: Vec<Option<u32>>,
    entries: Vec<Entry<T>>,
    /// Where each scope inside the file's begins in `entries`.
    starts: Vec<u32>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Self { innermost: Vec::new(), entries: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Scopes<T> {
    /// 0 at file scope.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.entries.len() as u32);
    }

    pub fn leave(&mut self, mut forget: impl FnMut(T)) {
        let start = self.starts.pop().unwrap_or(0);
        for entry in self.entries.drain(start as usize..).rev() {
            self.innermost[entry.name.index()] = entry.shadowed;
            forget(entry.meaning);
        }
    }

    pub fn declare(&mut self, name: Symbol, meaning: T) {
        if self.innermost.len() <= name.index() {
            self.innermost.resize(name.index() + 1, None);
        }
        let shadowed = self.innermost[name.index()].replace(self.entries.len() as u32);
        self.entries.push(Entry { name, meaning, shadowed });
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        self.find(name, 0)
    }

    /// Looks only in the innermost scope.
    pub fn get_here(&self, name: Symbol) -> Option<T> {
        self.find(name, self.starts.last().copied().unwrap_or(0))
    }

    fn find(&self, name: Symbol, from: u32) -> Option<T> {
        let index = (*self.innermost.get(name.index())?)?;
        (index >= from).then(|| self.entries[index as usize].meaning)
    }
}
