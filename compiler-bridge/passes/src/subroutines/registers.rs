//! Assigns what routines pass, return and keep across pauses to the variables that the dispatch loop carries.

use std::collections::BTreeMap;

use clvk_ir::{Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::Origin;

/// Values of one class may share a register.
pub type Class = (Type, Option<Origin>);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    pub class: Class,
    /// It holds an argument or a result, only on the way from one routine to the next.
    is_transfer: bool,
    number: u32,
}

/// The registers for a list of arguments or results.
pub fn transfer(classes: impl Iterator<Item = Option<Class>>) -> Vec<Option<Register>> {
    let mut counts = FxHashMap::default();
    let mut next = |class| Register {
        class,
        is_transfer: true,
        number: *counts.entry(class).and_modify(|it| *it += 1).or_default(),
    };
    classes.map(|class| class.map(&mut next)).collect()
}

/// A routine's share of a stack of registers. With no recursion, each routine has a fixed place above all its callers.
#[derive(Default)]
pub struct Frame {
    starts: BTreeMap<Class, u32>,
    ends: BTreeMap<Class, u32>,
    /// Where each value was last kept. One that stays there needs no move.
    places: FxHashMap<Value, Register>,
}

impl Frame {
    /// Call it for every caller before anything is saved.
    pub fn place_above(&mut self, caller: &Self) {
        for (&class, &end) in caller.starts.iter().chain(&caller.ends) {
            let start = self.starts.entry(class).or_default();
            *start = end.max(*start);
        }
    }

    /// A register that is the routine's for as long as it runs. Call it before anything is saved.
    pub fn reserve(&mut self, class: Class) -> Register {
        let start = self.starts.entry(class).or_default();
        *start += 1;
        Register { class, is_transfer: false, number: *start - 1 }
    }

    /// The registers for the values that live across one pause.
    pub fn save(&mut self, values: &[(Value, Class)]) -> Vec<Register> {
        let mut taken = FxHashSet::default();
        let kept: Vec<_> =
            values.iter().map(|(value, _)| self.places.get(value).copied().filter(|&it| taken.insert(it))).collect();
        let mut next = self.starts.clone();
        let place = |(&(value, class), kept): (&(Value, Class), Option<Register>)| {
            kept.unwrap_or_else(|| {
                let number = next.entry(class).or_default();
                while !taken.insert(Register { class, is_transfer: false, number: *number }) {
                    *number += 1;
                }
                let end = self.ends.entry(class).or_default();
                *end = (*number + 1).max(*end);
                *self.places.entry(value).insert_entry(Register { class, is_transfer: false, number: *number }).get()
            })
        };
        values.iter().zip(kept).map(place).collect()
    }
}
