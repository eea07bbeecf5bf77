//! Live intervals over structured code, as a linear scan takes them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clvk_ir::{SecondaryMap, Value};

/// The positions in the code from which and to which a value is live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub first: usize,
    pub last: usize,
    pub value: Value,
}

/// The first and last position of each loop around a place in the code, outermost first.
#[derive(Default)]
pub struct OpenLoops(Vec<(usize, usize)>);

impl OpenLoops {
    /// Moves on to the block at `position`. A loop's header gives the position of the loop's end.
    pub fn enter_block(&mut self, position: usize, loop_end: Option<usize>) {
        self.0.retain(|&(_, last)| position <= last);
        self.0.extend(loop_end.map(|last| (position, last)));
    }

    /// A value that is used in a loop which it enters from outside must last for all iterations.
    pub fn note_use(&self, interval: &mut Interval, position: usize) {
        let entered_since = self.0.iter().find(|&&(first, _)| interval.first < first);
        interval.last = interval.last.max(entered_since.map_or(position, |&(_, last)| last));
    }
}

pub fn sort(intervals: &mut [Interval]) {
    tiny_sort::stable::sort_by_key(intervals, |interval| interval.first);
}

/// Gives each value the first of its `each` words, and the number of words. Values that are never live together share theirs.
pub fn place(mut spilled: Vec<Interval>, each: u32) -> (SecondaryMap<Value, Option<u32>>, u32) {
    sort(&mut spilled);
    let (mut words, mut taken) = (SecondaryMap::new(), BinaryHeap::<Reverse<(usize, u32)>>::new());
    for Interval { first, last, value } in spilled {
        let is_free = taken.peek().is_some_and(|&Reverse((until, _))| until < first);
        let reused = is_free.then(|| taken.pop()).flatten();
        let word = reused.map_or(each * taken.len() as u32, |Reverse((_, word))| word);
        words[value] = Some(word);
        taken.push(Reverse((last, word)));
    }
    (words, each * taken.len() as u32)
}
