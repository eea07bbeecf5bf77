//! Waiting for the device. Polling sees the end some 30 µs sooner than sleeping does, so a wait polls when the end is
//! likely, and sleeps otherwise.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::retire::FIRST_BATCH_WEIGHT;
use super::worker::Worker;
use super::{Locked, State};
use crate::vulkan::Fence;
use crate::{DeviceKind, Event, trace};

/// A wait as long as this gains too little from anything but one sleep.
const LONG_IN_MARGINS: u32 = 64;

/// When a wait polls, counted from its start.
#[derive(Clone, Copy)]
struct Patience {
    start: Instant,
    first: Duration,
    /// Within `margin` of this too.
    expected: Duration,
    margin: Duration,
}

impl Patience {
    /// Says whether the fence is signalled.
    fn wait_for(self, fence: &Fence) -> bool {
        while !fence.is_signalled() {
            let passed = self.start.elapsed();
            if passed >= self.first && passed.max(self.expected) >= LONG_IN_MARGINS * self.margin {
                fence.wait();
                return fence.is_signalled();
            } else if passed < self.first || passed.abs_diff(self.expected) <= self.margin {
                std::hint::spin_loop();
            } else {
                // A driver may miss the device's interrupt, and sleep on for 10 ms unless it has a nearer limit.
                fence.wait_at_most(self.expected.checked_sub(passed + self.margin).unwrap_or(passed / 2));
            }
        }
        true
    }
}

impl State {
    /// A long wait is often like the last. If that was very long, polling at first would only be burnt.
    fn patience(&self) -> Patience {
        let usual = Duration::from_micros(match self.capabilities().identity.kind {
            DeviceKind::DiscreteGpu => 1000,
            DeviceKind::IntegratedGpu | DeviceKind::OtherGpu => 200,
            // The device needs the core.
            DeviceKind::Cpu => 0,
        });
        let (expected, margin) = (self.last_long_wait, usual / 4);
        Patience { start: Instant::now(), first: if expected > 2 * usual { margin } else { usual }, expected, margin }
    }

    /// Waits without letting go of the lock, for a command that is half recorded.
    pub(super) fn retire_oldest(&mut self) {
        if self.in_flight.is_empty() {
            self.submit();
        }
        while !self.retire_if_finished() {
            let Some(batch) = self.in_flight.front() else { return };
            self.patience().wait_for(&batch.fence);
        }
    }
}

impl Locked<'_> {
    /// Waits for all that has been recorded.
    pub fn drain(&mut self) {
        self.wait_for_batch(self.tail());
    }

    pub(super) fn wait_for_batch(&mut self, serial: u64) {
        if self.is_done(serial) {
            return;
        }
        self.submit_through(serial);
        let _span = trace::span("wait");
        // The next batch is readied in time that would be lost anyway. A failure shows when it is opened.
        self.recorder.spare.last_mut().filter(|batch| !batch.gpu.is_gone()).map(|batch| batch.prepare());

        let patience = self.patience();
        self.waiters += 1;
        while !self.is_done(serial) {
            let Some(oldest) = self.in_flight.front() else { break };
            let (oldest, never_ran, fence) = (oldest.serial, oldest.error.is_some(), oldest.fence.clone());
            let wait = move || patience.wait_for(&fence);
            // Another thread may retire it in the meantime.
            if (never_ran || self.unlocked(wait)) && !self.is_done(oldest) {
                self.retire_first();
            }
        }
        self.waiters -= 1;
        let waited = patience.start.elapsed();
        if waited > patience.margin {
            self.last_long_wait = waited;
        }
        if self.in_flight.is_empty() {
            self.batch_weight = FIRST_BATCH_WEIGHT;
        }
    }

    pub fn wait_for_event(&mut self, event: &Event) {
        while !event.has_ended() {
            match event.serial().unwrap_or(event.blocker.load(Relaxed)) {
                serial if !self.is_done(serial) => self.wait_for_batch(serial),
                _ if self.worker == Worker::Dismissed && !self.is_done(self.tail()) => self.drain(),
                _ => {
                    self.submit();
                    if self.settle_before_sleep() {
                        self.stream.changed.wait(&mut self.state);
                    }
                }
            }
        }
    }
}
