//! A physical device, and the one place where its capabilities and workarounds are decided.

use ash::vk;
use clvk_compiler_bridge::{Addressing, FloatSupport, HardwareMaths, Subgroups, Target};

use super::features::{self, Features, Offer, Properties};
use super::instance::{Instance, without_patch};
use crate::{Capabilities, DeviceKind, ErrorKind, Identity, ImageLimits, PciAddress, Result, Workarounds, settings};

const AMD: u32 = 0x1002;
const ARM: u32 = 0x13b5;
const INTEL: u32 = 0x8086;
const NVIDIA: u32 = 0x10de;

const GIB: u64 = 1 << 30;

pub struct Adapter {
    pub(super) instance: &'static Instance,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) offer: Offer,
    pub(super) features: Features,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) queue_family: u32,
    pub(super) timestamp_bits: u32,
    /// The size to ask for, where the driver would otherwise choose among several.
    pub(super) required_subgroup_size: Option<u32>,
    /// Set where kernels can work in the application's own pages at full speed.
    pub(super) host_import_alignment: Option<usize>,
    /// The size of the largest allocation, where larger resources can be made of several.
    pub(super) sparse_beyond: Option<u64>,
    /// The driver still works in the application's exit handlers. NVIDIA's has been torn down by then.
    pub(super) outlives_exit: bool,
    pub capabilities: Capabilities,
}

/// What the driver says of a device.
struct Report<'a> {
    offer: &'a Offer,
    features: &'a Features,
    properties: &'a Properties,
}

impl Adapter {
    pub(super) fn new(instance: &'static Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: the device belongs to the instance.
        let (core, memory, families) = unsafe {
            (
                instance.raw.get_physical_device_properties(raw),
                instance.raw.get_physical_device_memory_properties(raw),
                instance.raw.get_physical_device_queue_family_properties(raw),
            )
        };
        // A queue without graphics answers sooner (by 3 µs on an H100), and leaves the display's work alone.
        let rank = |family: &vk::QueueFamilyProperties| {
            (family.timestamp_valid_bits == 0, family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
        };
        let computes = |&index: &usize| families[index].queue_flags.contains(vk::QueueFlags::COMPUTE);
        let queue_family = (0..families.len()).filter(computes).min_by_key(|&index| rank(&families[index]));
        let queue_family = queue_family.ok_or_else(|| ErrorKind::DeviceNotAvailable.because("no compute queue"))?;
        let timestamp_bits = families[queue_family].timestamp_valid_bits;

        let offer = Offer::query(instance, raw, without_patch(core.api_version).min(instance.version))?;
        let mut features = Features::query(instance, raw, &offer);
        features.address.buffer_device_address &= vk::Bool32::from(settings::get().physical_addressing);
        let can_bind = families[queue_family].queue_flags.contains(vk::QueueFlags::SPARSE_BINDING);
        features.core.sparse_binding &= vk::Bool32::from(can_bind);
        let properties = Properties::query(instance, raw, &offer, core);
        let report = Report { offer: &offer, features: &features, properties: &properties };
        let capabilities = report.capabilities(&memory, timestamp_bits);
        let required_subgroup_size = report.required_subgroup_size();
        let sparse_beyond = report.binds_sparsely().then(|| report.largest_allocation());
        let page = properties.host_memory.min_imported_host_pointer_alignment as usize;
        let mut adapter = Self {
            outlives_exit: capabilities.identity.name.starts_with("llvmpipe") && capabilities.unified_memory,
            host_import_alignment: (capabilities.unified_memory && page > 0).then_some(page),
            instance,
            raw,
            offer,
            features,
            memory,
            queue_family: queue_family as u32,
            timestamp_bits,
            required_subgroup_size,
            sparse_beyond,
            capabilities,
        };
        adapter.find_handle_kinds();
        Ok(adapter)
    }
}

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

fn text<E>(name: Result<&std::ffi::CStr, E>) -> String {
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

impl Report<'_> {
    /// Before Vulkan 1.2 a driver need not name itself. On NVIDIA's GPUs only its own is that old.
    fn driver(&self) -> vk::DriverId {
        let named = self.properties.driver.driver_id;
        let is_unnamed = named == vk::DriverId::default();
        if is_unnamed && self.properties.core.vendor_id == NVIDIA { vk::DriverId::NVIDIA_PROPRIETARY } else { named }
    }

    fn workarounds(&self) -> Workarounds {
        let core = &self.properties.core;
        let is_lavapipe = text(core.device_name_as_c_str()).starts_with("llvmpipe");
        // 26 is the oldest release that was measured to be free of 22's faults.
        let is_old_lavapipe = is_lavapipe && vk::api_version_major(core.driver_version) < 26;
        let keeps_double_denormals = on(self.properties.float_controls.shader_denorm_preserve_float64)
            || core.vendor_id == NVIDIA
            || is_lavapipe && text(self.properties.driver.driver_info_as_c_str()).starts_with("Mesa 22.");
        Workarounds {
            slow_extended_multiply: core.vendor_id == INTEL,
            drops_float_conversions: self.driver() != vk::DriverId::NVIDIA_PROPRIETARY,
            caps_loop_iterations: is_old_lavapipe,
            pads_rows: is_old_lavapipe,
            waits_at_fences: is_old_lavapipe,
            loses_byte_swaps: core.vendor_id == NVIDIA,
            negates_after_extending: core.vendor_id == NVIDIA,
            negates_long_shifts: core.vendor_id == NVIDIA,
            slow_division: core.vendor_id == NVIDIA || is_lavapipe,
            races_pipelines: core.vendor_id == NVIDIA,
            loads_for_no_one: is_lavapipe && on(self.features.address.buffer_device_address),
            flushes_doubles: on(self.features.core.shader_float64) && !keeps_double_denormals,
            misorders_denormals: is_lavapipe,
            compiles_at_first_dispatch: is_lavapipe,
        }
    }

    fn capabilities(&self, memory: &vk::PhysicalDeviceMemoryProperties, timestamp_bits: u32) -> Capabilities {
        let limits = &self.properties.core.limits;
        let identity = self.identity();
        let target = self.target();
        let (memory_bytes, max_allocation_bytes) = self.memory_sizes(memory, target.addressing);
        let offset_alignment = limits.min_storage_buffer_offset_alignment.max(limits.min_texel_buffer_offset_alignment);
        let unified_memory =
            settings::get().unified_memory && matches!(identity.kind, DeviceKind::IntegratedGpu | DeviceKind::Cpu);
        // Vulkan cannot be asked. Other drivers give addresses that the host cannot have, such as the top half's.
        let host_can_take_addresses = match self.driver() {
            vk::DriverId::NVIDIA_PROPRIETARY => !unified_memory,
            vk::DriverId::MESA_LLVMPIPE => unified_memory,
            _ => false,
        };
        Capabilities {
            compute_units: self.compute_units(identity.kind),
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
            max_storage_range: self.storage_range(),
            images: self.image_limits(),
            timestamp_period: (timestamp_bits > 0).then_some(limits.timestamp_period),
            shared_virtual_memory: target.addressing == Addressing::Physical
                && cfg!(target_pointer_width = "64")
                && host_can_take_addresses,
            memory_imports: Vec::new(),
            semaphore_imports: Vec::new(),
            semaphore_exports: Vec::new(),
            identity,
            target,
        }
    }

    fn identity(&self) -> Identity {
        let Properties { core, id, driver, pci_bus, .. } = self.properties;
        let has_ids = self.offer.version >= vk::API_VERSION_1_1;
        let driver = format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));
        Identity {
            name: text(core.device_name_as_c_str()),
            kind: match core.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
                vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
                _ => DeviceKind::OtherGpu,
            },
            vendor_id: core.vendor_id,
            device_id: core.device_id,
            driver: if driver.trim().is_empty() { format!("{:#x}", core.driver_version) } else { driver },
            driver_version: core.driver_version,
            vulkan_version: (vk::api_version_major(self.offer.version), vk::api_version_minor(self.offer.version)),
            pipeline_cache_uuid: core.pipeline_cache_uuid,
            device_uuid: has_ids.then_some(id.device_uuid),
            driver_uuid: has_ids.then_some(id.driver_uuid),
            pci_address: self.offer.has(features::PCI_BUS).then_some(PciAddress {
                domain: pci_bus.pci_domain,
                bus: pci_bus.pci_bus,
                device: pci_bus.pci_device,
                function: pci_bus.pci_function,
            }),
        }
    }

    fn target(&self) -> Target {
        let features = self.features;
        let limits = &self.properties.core.limits;
        let Features { atomic_int64, memory_model, .. } = features;
        Target {
            // OpenCL 3.1 needs a device UUID, which came with Vulkan 1.1.
            opencl_version: if self.offer.version >= vk::API_VERSION_1_1 { 310 } else { 300 },
            addressing: if on(features.address.buffer_device_address) {
                Addressing::Physical
            } else {
                Addressing::Bound
            },
            // SPIR-V 1.6 would let the sub-group size vary within a dispatch.
            spirv_minor_version: match self.offer.version {
                vk::API_VERSION_1_0 => 0,
                vk::API_VERSION_1_1 => 3,
                _ => 5,
            },
            int8: on(features.float16_int8.shader_int8),
            int16: on(features.core.shader_int16),
            int64: on(features.core.shader_int64),
            storage8: on(features.storage8.storage_buffer8_bit_access),
            storage16: on(features.storage16.storage_buffer16_bit_access),
            int64_atomics: on(features.core.shader_int64
                & atomic_int64.shader_buffer_int64_atomics
                & atomic_int64.shader_shared_int64_atomics),
            memory_model: on(memory_model.vulkan_memory_model & memory_model.vulkan_memory_model_device_scope),
            float16: on(features.float16_int8.shader_float16).then(|| self.float_support(16)),
            float32: self.float_support(32),
            float64: on(features.core.shader_float64).then(|| self.float_support(64)),
            hardware_maths: self.hardware_maths(),
            subgroups: self.subgroups(),
            // Vulkan promises nothing, but these GPUs keep a whole work-group resident and take turns among its parts.
            independent_subgroups: self.subgroups().is_some()
                && matches!(self.properties.core.vendor_id, AMD | INTEL | NVIDIA),
            integer_dot_product: on(features.dot_product.shader_integer_dot_product),
            subgroup_clock: on(features.clock.shader_subgroup_clock),
            device_clock: on(features.clock.shader_device_clock),
            max_invocations: self.max_invocations(),
            push_constant_bytes: limits.max_push_constants_size.min(256),
            local_memory_bytes: limits.max_compute_shared_memory_size,
            faults: self.workarounds(),
        }
    }

    fn float_support(&self, bits: u32) -> FloatSupport {
        let controls = &self.properties.float_controls;
        let atomics = &self.features.atomic_float;
        let of_width = |flags: [vk::Bool32; 3]| on(flags[bits.ilog2() as usize - 4]);
        let independent = |independence| match independence {
            vk::ShaderFloatControlsIndependence::ALL => true,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => bits == 32,
            _ => false,
        };
        FloatSupport {
            fused_fma: self.fuses_fma(bits),
            preserves_special_values: of_width([
                controls.shader_signed_zero_inf_nan_preserve_float16,
                controls.shader_signed_zero_inf_nan_preserve_float32,
                controls.shader_signed_zero_inf_nan_preserve_float64,
            ]),
            // OpenCL lets floats flush, and keeping denormals makes a GPU's division and roots several times longer.
            preserves_denormals: (bits != 32 || self.properties.core.device_type == vk::PhysicalDeviceType::CPU)
                && independent(controls.denorm_behavior_independence)
                && of_width([
                    controls.shader_denorm_preserve_float16,
                    controls.shader_denorm_preserve_float32,
                    controls.shader_denorm_preserve_float64,
                ]),
            // NVIDIA's driver rounds so anyway. Asked to, it makes a subroutine of even the loosest float division,
            // stops flushing the denormals that we report as flushed, and spends an instruction on each negation.
            rounds_to_even: (bits == 16 || self.driver() != vk::DriverId::NVIDIA_PROPRIETARY)
                && independent(controls.rounding_mode_independence)
                && of_width([
                    controls.shader_rounding_mode_rte_float16,
                    controls.shader_rounding_mode_rte_float32,
                    controls.shader_rounding_mode_rte_float64,
                ]),
            atomic_add: of_width([
                vk::FALSE,
                atomics.shader_buffer_float32_atomic_add & atomics.shader_shared_float32_atomic_add,
                atomics.shader_buffer_float64_atomic_add & atomics.shader_shared_float64_atomic_add,
            ]),
        }
    }

    /// Vulkan cannot be asked. These have no unfused multiply-add instruction of the width.
    fn fuses_fma(&self, bits: u32) -> bool {
        match self.properties.core.vendor_id {
            NVIDIA => true,
            AMD => bits == 64,
            ARM => text(self.properties.core.device_name_as_c_str()).starts_with("Mali-G"),
            _ => false,
        }
    }

    /// Vulkan cannot be asked this either. Name only drivers on which the maths conformance tests have been run.
    fn hardware_maths(&self) -> HardwareMaths {
        let is_nvidia = self.driver() == vk::DriverId::NVIDIA_PROPRIETARY;
        let is_lavapipe = self.driver() == vk::DriverId::MESA_LLVMPIPE;
        HardwareMaths {
            rounded_divide_sqrt32: is_lavapipe,
            rounded_divide_sqrt64: is_nvidia || is_lavapipe,
            tight_roots32: is_nvidia || is_lavapipe,
            tight_exp2: is_nvidia,
        }
    }

    fn subgroups(&self) -> Option<Subgroups> {
        use vk::SubgroupFeatureFlags as Has;
        let offered = &self.properties.subgroups;
        let needed = Has::BASIC | Has::VOTE | Has::BALLOT | Has::ARITHMETIC | Has::SHUFFLE | Has::SHUFFLE_RELATIVE;
        let usable = offered.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && offered.supported_operations.contains(needed)
            && !self.workarounds().pads_rows
            && (!self.subgroup_size_varies() || self.required_subgroup_size().is_some());
        usable.then(|| Subgroups {
            size: offered.subgroup_size,
            clustered: offered.supported_operations.contains(Has::CLUSTERED),
            extended_types: on(self.features.subgroup_types.shader_subgroup_extended_types),
        })
    }

    fn subgroup_size_varies(&self) -> bool {
        self.properties.subgroup_size.min_subgroup_size != self.properties.subgroup_size.max_subgroup_size
    }

    fn required_subgroup_size(&self) -> Option<u32> {
        let stages = self.properties.subgroup_size.required_subgroup_size_stages;
        let can_ask =
            on(self.features.subgroup_size.subgroup_size_control) && stages.contains(vk::ShaderStageFlags::COMPUTE);
        (self.subgroup_size_varies() && can_ask).then_some(self.properties.subgroups.subgroup_size)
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

    fn max_invocations(&self) -> u32 {
        let subgroups = self.properties.subgroup_size.max_compute_workgroup_subgroups;
        let in_subgroups = self.required_subgroup_size().map_or(u32::MAX, |size| size.saturating_mul(subgroups));
        self.properties.core.limits.max_compute_work_group_invocations.min(in_subgroups)
    }

    fn compute_units(&self, kind: DeviceKind) -> u32 {
        let Properties { nvidia_cores, amd_cores: amd, arm_cores, .. } = self.properties;
        let amd_cores =
            amd.shader_engine_count * amd.shader_arrays_per_engine_count * amd.compute_units_per_shader_array;
        let units = match kind {
            DeviceKind::Cpu => std::thread::available_parallelism().map_or(1, |count| count.get() as u32),
            _ => nvidia_cores.shader_sm_count.max(amd_cores).max(arm_cores.shader_core_count).max(1),
        };
        Some(settings::get().max_compute_units).filter(|&set| set > 0).unwrap_or(units)
    }

    fn storage_buffers(&self) -> u32 {
        let limits = &self.properties.core.limits;
        limits.max_per_stage_descriptor_storage_buffers.min(limits.max_descriptor_set_storage_buffers)
    }

    /// A power of two, so that the parts of a spanning buffer are found by a shift.
    fn storage_range(&self) -> u64 {
        (1 << self.properties.core.limits.max_storage_buffer_range.ilog2()).min(GIB)
    }

    /// Vulkan 1.0 cannot be asked; later versions promise this much.
    fn largest_allocation(&self) -> u64 {
        self.properties.maintenance3.max_memory_allocation_size.max(GIB)
    }

    /// Sparse memory cannot be mapped as one range, which unified memory relies on. Only Vulkan 1.3 tells how large a
    /// buffer may be.
    fn binds_sparsely(&self) -> bool {
        on(self.features.core.sparse_binding)
            && self.properties.core.device_type == vk::PhysicalDeviceType::DISCRETE_GPU
            && self.properties.maintenance4.max_buffer_size > 0
    }

    /// The size of all memory, and of the largest buffer.
    fn memory_sizes(&self, memory: &vk::PhysicalDeviceMemoryProperties, addressing: Addressing) -> (u64, u64) {
        let settings = settings::get();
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
            total = total.min(u64::from(u32::MAX));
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
