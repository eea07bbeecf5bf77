//! The sizes and counts that a device reports, and that the runtime keeps within.

use ash::vk;
use clvk_compiler_bridge::{Addressing, flat};

use super::report::{ARM, DriverReport, on};
use crate::{Capabilities, DeviceKind, ImageLimits};

const GIB: u64 = 1 << 30;

impl DriverReport<'_> {
    pub fn capabilities(&self, memory: &vk::PhysicalDeviceMemoryProperties, timestamp_bits: u32) -> Capabilities {
        let limits = &self.properties.core.limits;
        let identity = self.identity();
        let target = self.target();
        let (memory_bytes, max_allocation_bytes) = self.memory_sizes(memory, target.addressing);
        let offset_alignment = limits.min_storage_buffer_offset_alignment.max(limits.min_texel_buffer_offset_alignment);
        let unified_memory =
            self.settings.unified_memory && matches!(identity.kind, DeviceKind::IntegratedGpu | DeviceKind::Cpu);
        // Vulkan cannot be asked. Other drivers give addresses that the host cannot have, such as the top half's.
        let host_can_take_addresses = match self.driver() {
            vk::DriverId::NVIDIA_PROPRIETARY => !unified_memory,
            vk::DriverId::MESA_LLVMPIPE => unified_memory,
            _ => false,
        };
        Capabilities {
            presented: self.presented(),
            model: self.model(),
            memory_bytes,
            max_allocation_bytes,
            unified_memory,
            // OpenCL's floor is the size of a `long16`.
            buffer_alignment: offset_alignment.max(128) as u32,
            max_work_group_size: self.max_work_group_size(),
            max_work_item_sizes: self.max_work_item_sizes(),
            simd_width: Some(self.properties.subgroups.subgroup_size).filter(|&size| size > 0).unwrap_or(16),
            has_dedicated_local_memory: identity.kind != DeviceKind::Cpu && identity.vendor_id != ARM,
            max_group_counts: limits.max_compute_work_group_count,
            max_storage_buffers: self.storage_buffers(),
            max_resources: limits.max_per_stage_resources,
            max_storage_range: self.storage_range(),
            images: self.image_limits(),
            timestamp_period: (timestamp_bits > 0).then_some(limits.timestamp_period),
            shared_virtual_memory: target.addressing == Addressing::Physical
                && cfg!(target_pointer_width = "64")
                && host_can_take_addresses,
            imports_host_memory: false,
            memory_imports: Vec::new(),
            semaphore_imports: Vec::new(),
            semaphore_exports: Vec::new(),
            identity,
            target,
        }
    }

    /// Many programs never ask, and use 256, which invocations that run two work-items give any device.
    fn max_work_group_size(&self) -> u32 {
        self.max_invocations().max(256)
    }

    fn max_work_item_sizes(&self) -> [u32; 3] {
        let [x, y, z] = self.properties.core.limits.max_compute_work_group_size;
        let most = self.max_work_group_size();
        let sizes = if self.max_invocations() < most { [most, most, z] } else { [x, y, z] };
        sizes.map(|size| size.min(most))
    }

    pub fn max_invocations(&self) -> u32 {
        let subgroups = self.properties.subgroup_size.max_compute_workgroup_subgroups;
        let in_subgroups = self.required_subgroup_size().map_or(u32::MAX, |size| size.saturating_mul(subgroups));
        self.properties.core.limits.max_compute_work_group_invocations.min(in_subgroups)
    }

    fn storage_buffers(&self) -> u32 {
        let limits = &self.properties.core.limits;
        limits.max_per_stage_descriptor_storage_buffers.min(limits.max_descriptor_set_storage_buffers)
    }

    /// A power of two, so that the parts of a spanning buffer are found by a shift.
    fn storage_range(&self) -> u64 {
        let most = if self.workarounds().overstates_storage_range { GIB / 4 } else { GIB };
        (1 << self.properties.core.limits.max_storage_buffer_range.ilog2()).min(most)
    }

    /// Vulkan 1.0 cannot be asked; later versions promise this much.
    pub fn largest_allocation(&self) -> u64 {
        self.properties.maintenance3.max_memory_allocation_size.max(GIB)
    }

    /// Sparse memory cannot be mapped as one range, which unified memory relies on. Only Vulkan 1.3 tells how large a
    /// buffer may be.
    pub fn binds_sparsely(&self) -> bool {
        on(self.features.core.sparse_binding)
            && self.properties.core.device_type == vk::PhysicalDeviceType::DISCRETE_GPU
            && self.properties.maintenance4.max_buffer_size > 0
    }

    /// The size of all memory, and of the largest buffer.
    fn memory_sizes(&self, memory: &vk::PhysicalDeviceMemoryProperties, addressing: Addressing) -> (u64, u64) {
        let settings = self.settings;
        let local = |heap: &&vk::MemoryHeap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL);
        let heap = memory.memory_heaps_as_slice().iter().filter(local).map(|heap| heap.size).max().unwrap_or(0);
        let mut total = heap / 100 * u64::from(settings.percentage_of_available_memory_reported.get());
        let sparse = if self.binds_sparsely() { self.properties.core.limits.sparse_address_space_size } else { 0 };
        let mut limits = vec![
            self.largest_allocation().max(sparse.min(total / 4)),
            total / 2,
            self.properties.maintenance4.max_buffer_size,
            u64::from(settings.max_mem_alloc_size_mb) << 20,
            isize::MAX as u64 / 2,
        ];
        if addressing == Addressing::Bound {
            // The largest buffer leaves a binding for the rest, and three of them fit the flat address space.
            limits.extend([self.storage_range() * u64::from(self.storage_buffers() - 1), GIB]);
            // A launch may use all memory at once. Its program's variables, its report and padding need room too.
            let bindings = self.storage_range() * u64::from(self.storage_buffers());
            total = total.min(bindings.min(flat::BUFFER_BYTES) - (16 << 20));
        }
        let largest = limits.into_iter().filter(|&limit| limit > 0).min().unwrap_or(GIB) & !0xf_ffff;
        // OpenCL wants a buffer to be able to take 1 GiB, or a quarter of memory.
        (if largest < GIB { total.min(4 * largest) } else { total }, largest)
    }

    fn image_limits(&self) -> ImageLimits {
        let limits = &self.properties.core.limits;
        ImageLimits {
            max_size_2d: limits.max_image_dimension1_d.min(limits.max_image_dimension2_d) as usize,
            max_size_3d: limits.max_image_dimension3_d as usize,
            max_array_size: limits.max_image_array_layers as usize,
            max_buffer_texels: limits.max_texel_buffer_elements.min(1 << 28) as usize,
            max_sampled: limits.max_per_stage_descriptor_sampled_images.min(128),
            max_storage: limits.max_per_stage_descriptor_storage_images.min(64),
            max_samplers: limits.max_per_stage_descriptor_samplers.min(16),
        }
    }
}
