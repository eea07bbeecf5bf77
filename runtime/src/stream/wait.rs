//! Waiting for the device: a short poll, which sees the end some 30 µs sooner than sleeping does, and then a sleep.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::retire::FIRST_BATCH_WEIGHT;
use super::worker::Worker;
use super::{Locked, State};
use crate::vulkan::Fence;
use crate::{DeviceKind, Event, trace};

/// Says whether the fence is signalled.
fn poll_then_sleep(fence: &Fence, patience: Duration) -> bool {
    let start = Instant::now();
    while start.elapsed() < patience {
        if fence.is_signalled() {
            return true;
        }
        std::hint::spin_loop();
    }
    fence.wait();
    fence.is_signalled()
}

impl State {
    /// How long polling pays.
    fn patience(&self) -> Duration {
        Duration::from_micros(match self.capabilities().identity.kind {
            DeviceKind::DiscreteGpu => 1000,
            DeviceKind::IntegratedGpu | DeviceKind::OtherGpu => 200,
            // The device needs the core.
            DeviceKind::Cpu => 0,
        })
    }

    /// Waits without letting go of the lock, for a command that is half recorded.
    pub(super) fn retire_oldest(&mut self) {
        if self.in_flight.is_empty() {
            self.submit();
        }
        while !self.retire_if_finished() {
            let Some(batch) = self.in_flight.front() else { return };
            poll_then_sleep(&batch.fence, self.patience());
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

        // A wait is often like the last. If that was long, polling would only be burnt.
        let usual = self.patience();
        let patience = if self.last_wait > 2 * usual { usual / 16 } else { usual.max(self.last_wait * 9 / 8) };
        let start = Instant::now();
        self.waiters += 1;
        while !self.is_done(serial) {
            let Some(oldest) = self.in_flight.front() else { break };
            let (oldest, never_ran, fence) = (oldest.serial, oldest.error.is_some(), oldest.fence.clone());
            let wait = move || poll_then_sleep(&fence, patience.saturating_sub(start.elapsed()));
            // Another thread may retire it in the meantime.
            if (never_ran || self.unlocked(wait)) && !self.is_done(oldest) {
                self.retire_first();
            }
        }
        self.waiters -= 1;
        self.last_wait = start.elapsed();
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
