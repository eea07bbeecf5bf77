//! Which of the device's memory types serves each purpose.

use ash::vk::{self, MemoryPropertyFlags as Is};

use super::{Adapter, Gpu};
use crate::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryClass {
    /// The fastest for kernels. It is mapped on unified memory.
    Device,
    /// The same, for buffers whose address the host must have free too.
    Shared,
    /// The same, with its device addresses kept free in the host's address space.
    Reserved,
    /// The host's memory, mapped at its device address.
    Aliased,
    /// A discrete GPU's memory, which the host writes through the bus but reads very slowly.
    Window,
    /// The host's memory, which the device can copy to and from.
    Staging,
    /// For what the device writes and the host only reads, where the only cached memory is not coherent.
    Readback,
    /// For images that accept these memory types. Keeping them apart from buffers avoids granularity rules.
    Image { types: u32 },
}

pub(super) const MAPPABLE: Is = Is::from_raw(Is::HOST_VISIBLE.as_raw() | Is::HOST_COHERENT.as_raw());

impl Adapter {
    pub(super) fn has_memory(&self, flags: Is) -> bool {
        self.memory.memory_types_as_slice().iter().any(|it| it.property_flags.contains(flags))
    }

    /// Where the device copies what the host will read. Many Mali GPUs have no type that is both cached and coherent.
    pub fn download_class(&self) -> MemoryClass {
        let must_choose = self.has_memory(Is::HOST_CACHED) && !self.has_memory(MAPPABLE | Is::HOST_CACHED);
        if must_choose { MemoryClass::Readback } else { MemoryClass::Staging }
    }

    /// How much of a discrete GPU's memory the host can write; often 256 MiB.
    pub fn window_bytes(&self) -> u64 {
        let is_window = |it: &&vk::MemoryType| it.property_flags.contains(Is::DEVICE_LOCAL | MAPPABLE);
        let window = self.memory.memory_types_as_slice().iter().find(is_window);
        window
            .filter(|_| !self.capabilities.unified_memory)
            .map_or(0, |it| self.memory.memory_heaps[it.heap_index as usize].size)
    }
}

/// Vulkan lists types with fewer properties first, so the first match has no unwanted ones.
pub(super) fn choose_type(gpu: &Gpu, class: MemoryClass, types: u32) -> Result<(u32, Is)> {
    let local = Is::DEVICE_LOCAL;
    let preferences: &[Is] = match class {
        MemoryClass::Device | MemoryClass::Shared if gpu.capabilities().unified_memory => {
            &[local | MAPPABLE | Is::HOST_CACHED, local | MAPPABLE, local, Is::empty()]
        }
        MemoryClass::Device | MemoryClass::Shared | MemoryClass::Reserved | MemoryClass::Image { .. } => {
            &[local, Is::empty()]
        }
        MemoryClass::Window => &[local | MAPPABLE],
        MemoryClass::Staging | MemoryClass::Aliased => &[MAPPABLE | Is::HOST_CACHED, MAPPABLE],
        MemoryClass::Readback => &[Is::HOST_VISIBLE | Is::HOST_CACHED, MAPPABLE],
    };
    let ordinary = local | MAPPABLE | Is::HOST_CACHED;
    let candidates = (0u32..)
        .zip(gpu.adapter.memory.memory_types_as_slice().iter().map(|it| it.property_flags))
        .filter(|&(index, flags)| types >> index & 1 == 1 && ordinary.contains(flags));
    preferences
        .iter()
        .find_map(|&wanted| candidates.clone().find(|(_, flags)| flags.contains(wanted)))
        .ok_or_else(|| ErrorKind::AllocationFailure.because(format!("the device has no {class:?} memory")))
}
