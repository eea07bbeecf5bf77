//! Blocks whose device addresses mean nothing else to the host, so that a pointer alone says where it leads.

use super::{Block, Gpu, MemoryClass};
use crate::host_pages::{Backing, map_at, map_near, memory_file, page_bytes};
use crate::{ErrorKind, Result};

/// How many device addresses are tried before giving up on one that the host has free.
const ATTEMPTS: usize = 8;

/// How a driver's device addresses relate to the host's. Vulkan cannot be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAddresses {
    /// The driver maps memory at its device address.
    Same,
    /// The driver imports the host's pages, and the host can map them again at the address that they get.
    Aliased,
    Apart,
}

impl HostAddresses {
    pub fn probe(gpu: &'static Gpu) -> Result<Self> {
        const BYTES: u64 = 64 << 10;
        Ok(if Block::new(gpu, MemoryClass::Staging, BYTES)?.is_mapped_at_its_address() {
            Self::Same
        } else if Block::new(gpu, MemoryClass::Aliased, BYTES).is_ok() {
            Self::Aliased
        } else {
            Self::Apart
        })
    }
}

impl Block {
    pub fn is_mapped_at_its_address(&self) -> bool {
        self.mapped().is_some_and(|view| view.addresses().start as u64 == self.address)
    }

    /// For [`MemoryClass::Reserved`].
    pub(super) fn reserved(gpu: &'static Gpu, size: u64) -> Result<Self> {
        first_with_free_addresses(gpu, || {
            let mut block = Self::new(gpu, MemoryClass::Shared, size)?;
            let (address, lead) = (block.address as usize, block.address as usize % page_bytes());
            let pages = map_near(address - lead, lead + size as usize, Backing::Reserved);
            // The system places pages from the top down, so one that it chose shows where the host's addresses end.
            let is_safe = |start: usize| start == address - lead || address >= start.next_power_of_two();
            let is_free = pages.as_ref().is_some_and(|pages| is_safe(pages.addresses().start));
            block.host_pages = pages;
            Ok((block, is_free))
        })
    }

    /// For [`MemoryClass::Aliased`].
    pub(super) fn aliased(gpu: &'static Gpu, size: u64) -> Result<Self> {
        let refusal = || ErrorKind::AllocationFailure.because("the driver does not take the host's pages");
        let len = (size as usize).next_multiple_of(gpu.adapter.host_import_alignment.ok_or_else(refusal)?);
        first_with_free_addresses(gpu, || {
            let file = memory_file(len as u64).ok_or_else(refusal)?;
            let imported = map_near(0, len, Backing::File(&file)).ok_or_else(refusal)?;
            let (mut block, _) = Self::over_host(gpu, &imported).filter(|it| it.1 == 0).ok_or_else(refusal)?;
            (block.size, block.host_pages) = (size, Some(imported));
            block.mapped = map_at(block.address as usize, len, Backing::File(&file));
            let is_free = block.mapped.is_some();
            Ok((block, is_free))
        })
    }
}

/// `attempt` gives a block, and says whether the host had its addresses free.
fn first_with_free_addresses(gpu: &'static Gpu, attempt: impl Fn() -> Result<(Block, bool)>) -> Result<Block> {
    // Kept until the end, so that each attempt gets an address further on.
    let mut refused = Vec::new();
    for number in 0..ATTEMPTS {
        match attempt()? {
            (block, true) => return Ok(block),
            (block, false) => refused.push(block),
        }
        refused.extend(Block::new(gpu, MemoryClass::Shared, 1 << (20 + number)));
    }
    Err(ErrorKind::AllocationFailure.because("the host has no free addresses where the device has"))
}
