//! Finds an earlier instruction that is equal to a new one.
//!
//! Equal instructions have the same newest operand, so each value lists its first few users. In a large function that
//! keeps the search in the processor's cache, which one hash table of all instructions does not.

use std::hash::BuildHasher;

use clvk_ir::analysis::Dominators;
use clvk_ir::{Block, Function, Inst, SecondaryMap, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

const MAX_LISTED_USERS: usize = 6;

/// Blocks must come in the dominator tree's preorder: an entry that does not dominate one is then of no more use.
pub struct Available<'a> {
    dominators: &'a Dominators,
    links: SecondaryMap<Value, Links>,
    /// The instructions that no list has room for, by their hashes.
    unlisted: FxHashMap<u64, Placed>,
}

type Placed = (Value, Block);

#[derive(Clone, Copy, Default)]
struct Links {
    latest_user: Option<Placed>,
    /// In the list that this value is in.
    earlier_user: Option<Placed>,
}

impl<'a> Available<'a> {
    pub fn new(function: &Function, dominators: &'a Dominators) -> Self {
        Self { dominators, links: SecondaryMap::with_capacity(function.values.len()), unlisted: FxHashMap::default() }
    }

    /// An equal instruction that dominates `block`. If there is none, `inst` is noted as `value`.
    pub fn find_or_add(&mut self, function: &Function, inst: &Inst, value: Value, block: Block) -> Option<Value> {
        let dominates = |&(_, home): &Placed| home == block || self.dominators.dominates(home, block);
        let is_equal = |other: Value| {
            let other = &function[other];
            other.args.iter().eq(&inst.args) && other == inst
        };
        if let Some(&operand) = inst.args.iter().filter(|&&arg| !function[arg].op.is_floating()).max() {
            let earlier = |&(user, _): &Placed| self.links[user].earlier_user;
            let latest = std::iter::successors(self.links[operand].latest_user, earlier).find(dominates);
            let mut listed = 0;
            for (user, _) in std::iter::successors(latest, earlier) {
                if is_equal(user) {
                    return Some(user);
                }
                listed += 1;
            }
            if listed < MAX_LISTED_USERS {
                self.links[value].earlier_user = latest;
                self.links[operand].latest_user = Some((value, block));
                return None;
            }
        }
        let entry = self.unlisted.entry(FxBuildHasher.hash_one(inst)).or_insert((value, block));
        if entry.0 != value && dominates(entry) && is_equal(entry.0) {
            return Some(entry.0);
        }
        *entry = (value, block);
        None
    }
}
