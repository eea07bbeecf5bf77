//! Interned spellings.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Symbols are numbered from 0 in the order of interning, so side tables can be vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Default)]
pub struct Symbols {
    text: String,
    ranges: Vec<(u32, u32)>,
    table: HashTable<Symbol>,
}

impl Symbols {
    pub fn with_capacity(symbols: usize) -> Self {
        Self {
            text: String::with_capacity(symbols * 8),
            ranges: Vec::with_capacity(symbols),
            table: HashTable::with_capacity(symbols),
        }
    }

    pub fn intern(&mut self, spelling: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(spelling);
        if let Some(&symbol) = self.table.find(hash, |&symbol| self.text(symbol) == spelling) {
            return symbol;
        }
        let symbol = Symbol(self.ranges.len() as u32);
        let start = self.text.len() as u32;
        self.text.push_str(spelling);
        self.ranges.push((start, self.text.len() as u32));
        self.table.insert_unique(hash, symbol, |other| {
            let (start, end) = self.ranges[other.index()];
            FxBuildHasher.hash_one(&self.text[start as usize..end as usize])
        });
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        let (start, end) = self.ranges[symbol.index()];
        &self.text[start as usize..end as usize]
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }
}
