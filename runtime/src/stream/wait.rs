//! Waiting for the device. Polling sees the end some 30 µs sooner than sleeping does, so a wait polls when the end is
//! likely, and sleeps otherwise.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::submit::FIRST_BATCH_WEIGHT;
use super::{Locked, State};
use crate::batch_id::{BatchId, Frontier};
use crate::vulkan::Fence;
use crate::{DeviceKind, Event, Hint, trace};

/// A wait as long as this gains too little from anything but one sleep.
const LONG_IN_MARGINS: u32 = 64;

/// About what a round trip takes.
const LONGEST_COURTESY: Duration = Duration::from_micros(20);

/// When a wait polls, counted from its start.
#[derive(Clone, Copy)]
struct PollingPlan {
    start: Instant,
    first: Duration,
    /// Within `margin` of this too.
    expected: Duration,
    margin: Duration,
}

impl PollingPlan {
    /// Says whether the fence is signalled.
    fn wait_for(self, fence: &Fence) -> bool {
        while !fence.poll() {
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
    fn polling_plan(&self, polls: bool) -> PollingPlan {
        let usual = Duration::from_micros(match self.capabilities().identity.kind {
            DeviceKind::DiscreteGpu if polls => 1000,
            DeviceKind::IntegratedGpu | DeviceKind::OtherGpu if polls => 200,
            // A CPU needs the core.
            _ => 0,
        });
        let (expected, margin) = (self.last_long_wait, usual / 4);
        let first = if expected > 2 * usual { margin } else { usual };
        PollingPlan { start: Instant::now(), first, expected, margin }
    }
}

impl Locked<'_> {
    /// Waits for all that has been recorded.
    pub fn drain(&mut self) {
        self.wait_for_batches(self.tails());
    }

    pub fn wait_for_batches(&mut self, batches: Frontier) {
        (0..self.lanes.len()).for_each(|lane| self.wait_for_batch(batches.on(lane), true));
    }

    pub(super) fn wait_for_batch(&mut self, batch: BatchId, polls: bool) {
        if self.is_done(batch) {
            return;
        }
        let lane = batch.lane();
        for other in (0..self.lanes.len()).filter(|&other| other != lane) {
            if self.lanes[other].is_lingering() {
                self.submit(other);
            }
        }
        self.lanes[lane].waiters += 1;
        self.submit_for_waiter(batch);
        let (_span, plan) = (trace::span("wait"), self.polling_plan(polls));
        while let Some(oldest) = self.lanes[lane].in_flight.front().filter(|_| !self.is_done(batch)) {
            let (id, never_ran, fence) = (oldest.id, oldest.error.is_some(), oldest.fence.clone());
            if oldest.is_delivering {
                drop(fence);
                self.sleep_until_changed();
            } else if (never_ran || self.unlocked(move || plan.wait_for(&fence))) && !self.is_done(id) {
                // Another thread may have retired it in the meantime.
                self.deliver_and_retire(lane);
            }
            self.submit_for_waiter(batch);
        }
        self.lanes[lane].waiters -= 1;
        let waited = plan.start.elapsed();
        if polls && waited > plan.margin {
            self.last_long_wait = waited;
        }
        if self.lanes[lane].in_flight.is_empty() {
            self.lanes[lane].batch_weight = FIRST_BATCH_WEIGHT;
        }
    }

    /// Threads that each make short round trips share submissions: the batch stays open while another thread waits
    /// for an earlier one, and for a moment while others are at the lock.
    fn submit_for_waiter(&mut self, batch: BatchId) {
        let is_ready = |state: &State| {
            let lane = &state.lanes[batch.lane()];
            state.is_open(batch) && (lane.waiters == 1 || lane.in_flight.is_empty())
        };
        let contenders = &self.stream.contenders;
        if is_ready(self) && contenders.load(Relaxed) > 0 {
            let start = Instant::now();
            self.unlocked(|| {
                while contenders.load(Relaxed) > 0 && start.elapsed() < LONGEST_COURTESY {
                    std::hint::spin_loop();
                }
            });
        }
        if is_ready(self) {
            self.submit(batch.lane());
            // The next batch is readied in time that would be lost anyway. A failure shows when it is opened.
            let spare = self.lanes[batch.lane()].recorder.spare.last_mut();
            spare.filter(|batch| !batch.gpu.is_gone()).map(|batch| batch.prepare());
        }
    }

    pub fn wait_for_event(&mut self, event: &Event) {
        let queue = event.queue();
        let polls = queue.is_none_or(|queue| queue.hints.throttle != Hint::Low);
        queue.inspect(|queue| _ = queue.waiters.fetch_add(1, Relaxed));
        while !event.has_ended() {
            if !self.fail_if_broken(event) && !self.help_with_bulk(event) {
                let in_front = || queue.map_or(BatchId::NONE, |queue| self.backlog.first_blocker(queue));
                let own = Some(event.blocker()).filter(|&batch| !self.is_done(batch));
                match event.batch().or(own).unwrap_or_else(in_front) {
                    batch if !self.is_done(batch) => self.wait_for_batch(batch, polls),
                    _ if self.is_closing && self.pending(self.tails()).next().is_some() => self.drain(),
                    _ => {
                        self.submit_all();
                        self.sleep_until_changed();
                    }
                }
            }
        }
        queue.inspect(|queue| _ = queue.waiters.fetch_sub(1, Relaxed));
    }

    /// Runs a bulk transfer of the event's queue, or of any if the worker has gone.
    fn help_with_bulk(&mut self, event: &Event) -> bool {
        let takes_any = self.is_closing;
        self.run_bulk(|_, it| takes_any || event.queue().is_some_and(|queue| std::ptr::eq(queue, &*it.queue)))
    }
}
