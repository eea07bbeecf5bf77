//! Keeps submissions apart from the making of pipelines, for a driver with `Workarounds::races_pipelines`.
//!
//! The driver's compiler runs with no lock. If a submission overlapped it, the pipeline is made again from the cache
//! that the first call filled, and only that short call keeps submissions out.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(super) struct PipelineGate {
    /// `None` for a driver without the fault.
    lock: Option<RwLock<()>>,
    submissions: AtomicU64,
}

impl PipelineGate {
    pub fn new(is_needed: bool) -> Self {
        Self { lock: is_needed.then(RwLock::default), submissions: AtomicU64::new(0) }
    }

    /// Hold this around a submission to any queue.
    pub fn submitting(&self) -> Option<RwLockReadGuard<'_, ()>> {
        let pass = self.lock.as_ref()?.read();
        self.submissions.fetch_add(1, SeqCst);
        Some(pass)
    }

    /// No submission is made while this is held.
    pub fn alone(&self) -> Option<RwLockWriteGuard<'_, ()>> {
        self.lock.as_ref().map(RwLock::write)
    }

    /// Gives the result of a call of `create` that no submission overlapped.
    pub fn create<T, E>(&self, create: impl Fn() -> Result<T, E>, discard: impl FnOnce(T)) -> Result<T, E> {
        let before = self.alone().map(|_alone| self.submissions.load(SeqCst));
        let first = create()?;
        if before.is_none_or(|before| before == self.submissions.load(SeqCst)) {
            return Ok(first);
        }
        let _alone = self.alone();
        discard(first);
        create()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// The number of the call whose result is kept, and whether that call could have been overlapped.
    fn kept(gate: &PipelineGate, submits_meanwhile: bool) -> (u32, bool) {
        let calls = Cell::new(0);
        let create = || {
            let is_open = gate.lock.as_ref().is_none_or(|lock| !lock.is_locked());
            if submits_meanwhile && is_open {
                drop(gate.submitting());
            }
            Ok::<_, ()>((calls.replace(calls.get() + 1), is_open))
        };
        gate.create(create, |first| assert_eq!(first, (0, true))).unwrap()
    }

    #[test]
    fn only_a_pipeline_that_a_submission_overlapped_is_made_again() {
        assert_eq!(kept(&PipelineGate::new(true), true), (1, false));
        assert_eq!(kept(&PipelineGate::new(true), false), (0, true));
        assert_eq!(kept(&PipelineGate::new(false), true), (0, true));
    }
}
