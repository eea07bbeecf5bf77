//! Readings of the device's timer.

use ash::vk;

use super::{Check, CommandList, Gpu};
use crate::Result;

pub struct Timestamps {
    gpu: &'static Gpu,
    raw: vk::QueryPool,
    used: u32,
}

impl Timestamps {
    pub const CAPACITY: u32 = 128;

    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(Self::CAPACITY);
        // SAFETY: the description is valid.
        let raw = unsafe { gpu.raw.create_query_pool(&info, None) }.check("vkCreateQueryPool")?;
        Ok(Self { gpu, raw, used: 0 })
    }

    pub fn used(&self) -> u32 {
        self.used
    }

    /// Reads the timer once the list's earlier commands are done. Gives the reading's index.
    pub fn record(&mut self, list: &mut CommandList) -> usize {
        assert!(self.used < Self::CAPACITY);
        // SAFETY: the list is recording, and the query is in range and is reset before it is written.
        unsafe {
            if self.used == 0 {
                self.gpu.raw.cmd_reset_query_pool(list.raw, self.raw, 0, Self::CAPACITY);
            }
            self.gpu.raw.cmd_write_timestamp(list.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.raw, self.used);
        }
        self.used += 1;
        self.used as usize - 1
    }

    /// The readings of a list that has run, in nanoseconds: the first on the timer, then each counted from the first.
    pub fn read(&self) -> Result<(u64, Vec<u64>)> {
        let mut ticks = vec![0u64; self.used as usize];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: these queries have been written, and each result is one `u64`.
        unsafe { self.gpu.raw.get_query_pool_results(self.raw, 0, &mut ticks, flags) }
            .check("vkGetQueryPoolResults")?;
        let period = f64::from(self.gpu.capabilities().timestamp_period.unwrap_or(1.0));
        let valid = u64::MAX >> (64 - self.gpu.adapter.timestamp_bits);
        let nanoseconds = |ticks: u64| ((ticks & valid) as f64 * period) as u64;
        Ok((nanoseconds(ticks[0]), ticks.iter().map(|tick| nanoseconds(tick.wrapping_sub(ticks[0]))).collect()))
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        // SAFETY: no running list uses it.
        self.gpu.destroy(|device| unsafe { device.destroy_query_pool(self.raw, None) });
    }
}
