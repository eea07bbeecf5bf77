//! Coarse-grained shared virtual memory: buffers that have one address on the host and on the device.

use std::sync::Arc;

use super::Buffer;
use crate::host_pages::{Backing, map_at, page_bytes};
use crate::vulkan::MemoryClass;
use crate::{Context, ErrorKind, Result};

/// How many device addresses are tried before giving up on one that the host has free.
const ATTEMPTS: usize = 8;

impl Context {
    /// Allocates shared virtual memory, and gives its address.
    pub fn allocate_shared(self: &Arc<Self>, size: usize, align: usize) -> Result<usize> {
        let align = align.max(page_bytes());
        // Kept until the end, so that each attempt gets another address.
        let mut refused = Vec::new();
        for attempt in 0..ATTEMPTS {
            let stride = if attempt == 0 { 0 } else { 1 << (20 + attempt) };
            let padded = size.next_multiple_of(page_bytes()) + align + stride;
            let allocation = self.allocate(|| self.pool.allocate(MemoryClass::Shared, padded))?;
            let mut buffer = Buffer::aligned_in(&self.pool, allocation, size, align);
            let address = buffer.address as usize;
            let is_shared_already = buffer.mapped().is_some_and(|own| own.addresses().start == address);
            if !is_shared_already {
                // Maps copy the buffer to these pages.
                buffer.user_memory = map_at(address, size, Backing::Private);
            }
            if is_shared_already || buffer.user_memory.is_some() {
                self.shared.write().insert(address, Arc::new(buffer));
                return Ok(address);
            }
            refused.push(buffer);
        }
        Err(ErrorKind::AllocationFailure.because("the host has no free addresses where the device has"))
    }

    pub fn free_shared(&self, address: usize) {
        let freed = self.shared.write().remove(&address);
        drop(freed);
    }

    /// The shared allocation that holds an address, and the offset in it. Its commands are buffer commands.
    pub fn find_shared(&self, address: usize) -> Option<(Arc<Buffer>, usize)> {
        let shared = self.shared.read();
        let (start, buffer) = shared.range(..=address).next_back()?;
        (address - start < buffer.size()).then(|| (buffer.clone(), address - start))
    }
}
