//! The bytes of a buffer or an image that a failed command should have written.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;

/// How much of a range a command writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Whole,
    /// An unknown part, by so many work-items or in so many words.
    Partial(u64),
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
    range: Range<usize>,
    /// A partial write of this size or more is taken to replace the one that failed.
    size: u64,
    error: Error,
    _count: PoisonCount,
}

/// Its ranges never overlap.
#[derive(Default)]
pub(crate) struct Poison(Mutex<Vec<Poisoned>>);

impl Poison {
    /// Why these bytes cannot be read, if they cannot.
    pub fn find(&self, range: &Range<usize>) -> Option<Error> {
        self.0.lock().iter().find(|it| overlap(&it.range, range)).map(|it| it.error.clone())
    }

    /// Notes a write that failed.
    pub fn add(&self, range: Range<usize>, coverage: Coverage, error: &Error, count: &PoisonCount) {
        let words = range.len().div_ceil(4) as u64;
        let own = if let Coverage::Partial(size) = coverage { size.min(words) } else { words };
        // A small failed write on top of a large one must not make that easier to replace.
        let earlier = self.0.lock().iter().filter(|it| overlap(&it.range, &range)).map(|it| it.size).max();
        let size = own.max(earlier.unwrap_or(0)).min(words);
        self.overwrite(&range, Coverage::Whole);
        self.0.lock().push(Poisoned { range, size, error: error.clone(), _count: count.clone() });
    }

    /// Notes a write that succeeded.
    pub fn overwrite(&self, range: &Range<usize>, coverage: Coverage) {
        let mut all = self.0.lock();
        let is_enough = |it: &Poisoned| !matches!(coverage, Coverage::Partial(size) if size < it.size);
        let replaced: Vec<_> = all.extract_if(.., |it| overlap(&it.range, range) && is_enough(it)).collect();
        for old in replaced {
            let rests = [old.range.start..range.start, range.end..old.range.end].into_iter();
            all.extend(rests.filter(|rest| !rest.is_empty()).map(|range| Poisoned { range, ..old.clone() }));
        }
    }
}

fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn poison_lasts_until_every_byte_is_written() {
        let (poison, count) = (Poison::default(), PoisonCount::default());
        poison.add(16..64, Coverage::Whole, &ErrorKind::OutOfResources.because("it failed"), &count);
        poison.overwrite(&(32..48), Coverage::Whole);
        let is_bad = |range| poison.find(&range).is_some();
        assert_eq!([0..16, 31..32, 32..48, 48..49, 64..80].map(is_bad), [false, true, false, true, false]);
        assert!(!count.is_zero());
        poison.overwrite(&(0..100), Coverage::Whole);
        assert!(count.is_zero());
    }

    #[test]
    fn a_smaller_launch_does_not_replace_a_failed_one() {
        let (poison, count) = (Poison::default(), PoisonCount::default());
        let error = ErrorKind::OutOfResources.because("it failed");
        poison.add(0..4096, Coverage::Partial(256), &error, &count);
        poison.add(0..4096, Coverage::Partial(1), &error, &count);
        poison.overwrite(&(0..4096), Coverage::Partial(255));
        assert!(poison.find(&(4092..4096)).is_some());
        poison.overwrite(&(0..4096), Coverage::Partial(256));
        assert!(count.is_zero());
    }
}
