//! Finds the private arrays that are only ever read, and moves them to constant memory. Left in place, each would be
//! filled again by every work-item, in memory that is slow to index.

use std::ops::RangeInclusive;

use clvk_ir::Linkage;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::tree::{ExprId, ExprKind, Storage, VariableId};

/// Smaller ones fit in registers.
pub const TABLE_BYTES: RangeInclusive<u32> = 17..=1 << 20;

/// The constant tables of the function that is being read.
#[derive(Default)]
pub struct Tables {
    /// Aggregates with constant initialisers.
    candidates: FxHashSet<VariableId>,
    /// Mentions that may write to a candidate or let its address out.
    other_uses: FxHashMap<ExprId, VariableId>,
}

impl Tables {
    pub fn add_candidate(&mut self, variable: VariableId) {
        self.candidates.insert(variable);
    }

    pub fn note_mention(&mut self, mention: ExprId, variable: VariableId) {
        if self.candidates.contains(&variable) {
            self.other_uses.insert(mention, variable);
        }
    }
}

impl Checker<'_> {
    /// Notes that an lvalue is only read or measured.
    pub(super) fn note_read(&mut self, mut place: ExprId) {
        while !self.tables.other_uses.is_empty() {
            place = match self.program[place].kind {
                ExprKind::Member(inner, _)
                | ExprKind::Swizzle(inner, _)
                | ExprKind::Dereference(inner)
                | ExprKind::PointerAdd { pointer: inner, .. }
                | ExprKind::AddressOf(inner) => inner,
                _ => {
                    self.tables.other_uses.remove(&place);
                    return;
                }
            };
        }
    }

    pub(super) fn settle_tables(&mut self) {
        for (_, variable) in self.tables.other_uses.drain() {
            self.tables.candidates.remove(&variable);
        }
        for variable in self.tables.candidates.drain() {
            self.program.variables[variable].storage = Storage::Static(Linkage::Internal);
        }
    }
}
