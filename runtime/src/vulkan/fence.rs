//! Tells the host that a submission is done.

use std::time::Duration;

use ash::vk;

use super::{Check, Gpu};
use crate::Result;

pub struct Fence {
    gpu: &'static Gpu,
    pub(super) raw: vk::Fence,
}

impl Fence {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        // SAFETY: the default description is valid.
        let raw = unsafe { gpu.raw.create_fence(&vk::FenceCreateInfo::default(), None) }.check("vkCreateFence")?;
        Ok(Self { gpu, raw })
    }

    /// A device that is lost or gone counts as done with everything.
    pub fn is_signalled(&self) -> bool {
        // SAFETY: the fence is live.
        self.gpu.is_gone()
            || self.gpu.noting_loss(unsafe { self.gpu.raw.get_fence_status(self.raw) }) == Ok(true)
            || self.gpu.is_lost()
    }

    /// Sleeps until the fence is signalled or the driver fails. `is_signalled` tells which.
    pub fn wait(&self) {
        self.wait_at_most(Duration::MAX);
    }

    pub fn wait_at_most(&self, time: Duration) {
        let nanoseconds = time.as_nanos().try_into().unwrap_or(u64::MAX);
        if !self.gpu.is_lost() && !self.gpu.is_gone() {
            // SAFETY: the fence is live, and cannot be reset while it is shared.
            self.gpu.noting_loss(unsafe { self.gpu.raw.wait_for_fences(&[self.raw], true, nanoseconds) }).ok();
        }
    }

    pub fn reset(&mut self) -> Result<()> {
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
