//! Tells the host that a submission is done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ash::vk;
use smallvec::SmallVec;

use super::{Check, Gpu};
use crate::Result;

pub struct Fence {
    gpu: &'static Gpu,
    pub(super) raw: vk::Fence,
    was_signalled: AtomicBool,
    is_being_polled: AtomicBool,
}

impl Fence {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        // SAFETY: the default description is valid.
        let raw = unsafe { gpu.raw.create_fence(&vk::FenceCreateInfo::default(), None) }.check("vkCreateFence")?;
        Ok(Self { gpu, raw, was_signalled: false.into(), is_being_polled: false.into() })
    }

    /// A device that is lost or gone counts as done with everything.
    pub fn is_signalled(&self) -> bool {
        if self.was_signalled.load(Ordering::Acquire) || self.gpu.is_gone() {
            return true;
        }
        // SAFETY: the fence is live.
        let status = self.gpu.noting_loss(unsafe { self.gpu.raw.get_fence_status(self.raw) });
        if status == Ok(true) {
            self.was_signalled.store(true, Ordering::Release);
        }
        status == Ok(true) || self.gpu.is_lost()
    }

    /// Whether the fence is signalled, for threads that spin. One of them asks the driver at a time, so that they do
    /// not crowd its locks.
    pub fn poll(&self) -> bool {
        if self.is_being_polled.load(Ordering::Relaxed) || self.is_being_polled.swap(true, Ordering::Relaxed) {
            return self.was_signalled.load(Ordering::Acquire);
        }
        let is_signalled = self.is_signalled();
        self.is_being_polled.store(false, Ordering::Relaxed);
        is_signalled
    }

    /// Sleeps until the fence is signalled or the driver fails. `is_signalled` tells which.
    pub fn wait(&self) {
        self.wait_at_most(Duration::MAX);
    }

    pub fn wait_at_most(&self, time: Duration) {
        self.wait_for_any_of(&[self.raw], time);
    }

    /// The fences are of one device.
    pub fn wait_for_any(fences: &[Arc<Self>], time: Duration) {
        let raw: SmallVec<[_; 4]> = fences.iter().map(|fence| fence.raw).collect();
        fences.first().inspect(|first| first.wait_for_any_of(&raw, time));
    }

    fn wait_for_any_of(&self, fences: &[vk::Fence], time: Duration) {
        let nanoseconds = time.as_nanos().try_into().unwrap_or(u64::MAX);
        if !self.gpu.is_lost() && !self.gpu.is_gone() {
            // SAFETY: the fences are live, and cannot be reset while they are shared.
            self.gpu.noting_loss(unsafe { self.gpu.raw.wait_for_fences(fences, fences.len() == 1, nanoseconds) }).ok();
        }
    }

    pub fn reset(&mut self) -> Result<()> {
        *self.was_signalled.get_mut() = false;
        // SAFETY: nobody else has the fence, and its submission is done.
        unsafe { self.gpu.raw.reset_fences(&[self.raw]) }.check("vkResetFences")
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: its submission is done.
        self.gpu.destroy(|device| unsafe { device.destroy_fence(self.raw, None) });
    }
}
