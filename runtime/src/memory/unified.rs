//! Unified shared memory: buffers that the application knows only by their device address.

use std::sync::Arc;

use super::Buffer;
use crate::vulkan::{HostAddresses, MemoryClass};
use crate::{Context, ErrorKind, Result};

/// Who can follow a pointer to an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Residence {
    Device,
    /// The device, and the host with no command.
    Host,
}

impl Context {
    /// Gives the address of a new allocation, which [`find_shared`](Self::find_shared) then knows. Needs physical mode
    /// and a 64-bit process.
    pub fn allocate_unified(&self, residence: Residence, size: usize, align: usize) -> Result<usize> {
        let class = match (residence, self.device().host_addresses()?) {
            (Residence::Device, HostAddresses::Same) => MemoryClass::Device,
            (Residence::Device, _) => MemoryClass::Reserved,
            (Residence::Host, HostAddresses::Same) => MemoryClass::Staging,
            (Residence::Host, _) => MemoryClass::Aliased,
        };
        // The spare byte keeps a pointer past the end out of the next allocation.
        let padding = if align > self.pool.capabilities().buffer_alignment as usize { align } else { 1 };
        let allocation = self.allocate(|| self.pool.allocate(class, size + padding))?;
        if residence == Residence::Host && !allocation.block.is_mapped_at_its_address() {
            return Err(ErrorKind::AllocationFailure.because("the driver mapped the memory at another address"));
        }
        let mut buffer = Buffer::aligned_in(&self.pool, allocation, size, padding);
        buffer.is_mirror = residence == Residence::Host;
        let (address, buffer) = (buffer.address as usize, Arc::new(buffer));
        self.pool.add_mirror(address, &buffer);
        self.shared.write().insert(address, buffer);
        Ok(address)
    }

    /// Waits for the commands so far that name the allocation at `address`, or that follow stored pointers.
    pub fn wait_for_users(&self, address: usize) {
        if let Some((buffer, _)) = self.find_shared(address) {
            self.stream.wait_for_users(&buffer);
        }
    }
}
