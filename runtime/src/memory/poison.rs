//! The bytes of a buffer or an image that a failed command should have written.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;

/// How much of a range a command writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Whole,
    /// A kernel writes some of it. Only looking afterwards tells which bytes.
    Unknown,
    /// A kernel writes some of its program's variables. They lie among its constants, so no marks can tell which.
    Variables,
}

/// Tells whether any memory of a context is poisoned, so that commands need not be checked while none is.
#[derive(Clone, Default)]
pub(crate) struct PoisonCount(Arc<()>);

impl PoisonCount {
    pub fn is_zero(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

#[derive(Clone)]
struct Poisoned {
    end: usize,
    error: Error,
    _count: PoisonCount,
}

/// Ranges by their start. They never overlap.
#[derive(Default)]
pub(crate) struct Poison(Mutex<BTreeMap<usize, Poisoned>>);

impl Poison {
    /// The poisoned ranges that overlap this one, the last first.
    fn overlapping(&self, range: &Range<usize>) -> Vec<(usize, Poisoned)> {
        let all = self.0.lock();
        let found = all.range(..range.end).rev().take_while(|(_, it)| it.end > range.start);
        found.map(|(&start, it)| (start, it.clone())).collect()
    }

    /// Why these bytes cannot be read, if they cannot.
    pub fn find(&self, range: &Range<usize>) -> Option<Error> {
        let all = self.0.lock();
        all.range(..range.end).next_back().filter(|(_, it)| it.end > range.start).map(|(_, it)| it.error.clone())
    }

    /// The bad parts of a range.
    pub fn within(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let parts = self.overlapping(range).into_iter();
        parts.map(|(start, it)| start.max(range.start)..it.end.min(range.end)).collect()
    }

    /// Notes a write that failed.
    pub fn add(&self, range: Range<usize>, error: &Error, count: &PoisonCount) {
        self.overwrite(&range);
        self.0.lock().insert(range.start, Poisoned { end: range.end, error: error.clone(), _count: count.clone() });
    }

    /// Notes a write of all these bytes that succeeded.
    pub fn overwrite(&self, range: &Range<usize>) {
        for (start, old) in self.overlapping(range) {
            let mut all = self.0.lock();
            all.remove(&start);
            let rests = [start..range.start, range.end..old.end].into_iter().filter(|rest| !rest.is_empty());
            all.extend(rests.map(|rest| (rest.start, Poisoned { end: rest.end, ..old.clone() })));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn poison_lasts_until_every_byte_is_written() {
        let (poison, count) = (Poison::default(), PoisonCount::default());
        poison.add(16..64, &ErrorKind::OutOfResources.because("it failed"), &count);
        poison.overwrite(&(32..48));
        let is_bad = |range| poison.find(&range).is_some();
        assert_eq!([0..16, 31..32, 32..48, 48..49, 64..80].map(is_bad), [false, true, false, true, false]);
        assert_eq!(poison.within(&(20..100)), [48..64, 20..32]);
        assert!(!count.is_zero());
        poison.overwrite(&(0..100));
        assert!(count.is_zero());
    }
}
