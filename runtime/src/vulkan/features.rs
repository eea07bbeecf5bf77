//! A device's optional features and properties. One value both queries features and enables them.

use std::ffi::CStr;

use ash::{amd, android, arm, ext, khr, nv, vk};

use super::Check;
use super::instance::Instance;
use crate::Result;

/// Something that Vulkan offers as an extension, and perhaps as part of a later version.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    name: &'static CStr,
    /// The oldest version on which we can use it.
    needs: u32,
    /// The version that took it in.
    core_since: u32,
}

const V1_0: u32 = vk::API_VERSION_1_0;
const V1_1: u32 = vk::API_VERSION_1_1;
const V1_2: u32 = vk::API_VERSION_1_2;
const V1_3: u32 = vk::API_VERSION_1_3;
const NEVER: u32 = u32::MAX;

macro_rules! extensions {
    ($list:ident: $($visibility:vis $constant:ident = $name:expr, $needs:ident, $core_since:ident;)*) => {
        $($visibility const $constant: Extension = Extension { name: $name, needs: $needs, core_since: $core_since };)*
        const $list: &[Extension] = &[$($constant),*];
    };
}

extensions! {
    ENABLED:
    STORAGE_CLASS = khr::storage_buffer_storage_class::NAME, V1_0, V1_1;
    STORAGE16 = khr::_16bit_storage::NAME, V1_0, V1_1;
    STORAGE8 = khr::_8bit_storage::NAME, V1_0, V1_2;
    FLOAT16_INT8 = khr::shader_float16_int8::NAME, V1_0, V1_2;
    FLOAT_CONTROLS = khr::shader_float_controls::NAME, V1_0, V1_2;
    MEMORY_MODEL = khr::vulkan_memory_model::NAME, V1_1, V1_2;
    ATOMIC_INT64 = khr::shader_atomic_int64::NAME, V1_0, V1_2;
    SUBGROUP_TYPES = khr::shader_subgroup_extended_types::NAME, V1_1, V1_2;
    DOT_PRODUCT = khr::shader_integer_dot_product::NAME, V1_0, V1_3;
    SUBGROUP_SIZE = ext::subgroup_size_control::NAME, V1_1, V1_3;
    CLOCK = khr::shader_clock::NAME, V1_1, NEVER;
    ATOMIC_FLOAT = ext::shader_atomic_float::NAME, V1_0, NEVER;
    FMA = c"VK_KHR_shader_fma", V1_0, NEVER;
    pub(super) PORTABILITY = khr::portability_subset::NAME, V1_0, NEVER;
    pub(super) MEMORY_FD = khr::external_memory_fd::NAME, V1_1, NEVER;
    pub(super) DMA_BUF = ext::external_memory_dma_buf::NAME, V1_1, NEVER;
    pub(super) HARDWARE_BUFFER = android::external_memory_android_hardware_buffer::NAME, V1_1, NEVER;
    pub(super) FOREIGN_QUEUE = ext::queue_family_foreign::NAME, V1_1, NEVER;
    pub(super) SEMAPHORE_FD = khr::external_semaphore_fd::NAME, V1_1, NEVER;
    pub(super) HOST_MEMORY = ext::external_memory_host::NAME, V1_1, NEVER;
}

// These are only asked for their properties.
extensions! {
    QUERIED:
    MAINTENANCE3 = khr::maintenance3::NAME, V1_0, V1_1;
    MAINTENANCE4 = khr::maintenance4::NAME, V1_1, V1_3;
    DRIVER_PROPERTIES = khr::driver_properties::NAME, V1_0, V1_2;
    NVIDIA_CORES = nv::shader_sm_builtins::NAME, V1_1, NEVER;
    AMD_CORES = amd::shader_core_properties::NAME, V1_0, NEVER;
    ARM_CORES = arm::shader_core_builtins::NAME, V1_0, NEVER;
    pub(super) PCI_BUS = ext::pci_bus_info::NAME, V1_0, NEVER;
}

pub(super) struct Offer {
    /// The lower of the instance's version and the device's.
    pub version: u32,
    /// Those that the device lists and we know.
    pub extensions: Vec<&'static CStr>,
}

impl Offer {
    pub fn query(instance: &Instance, device: vk::PhysicalDevice, version: u32) -> Result<Self> {
        // Every extension that we use is described through structure chains.
        if instance.chained_queries(version).is_none() {
            return Ok(Self::new(version, |_| false));
        }
        // SAFETY: the device belongs to the instance.
        let listed = unsafe { instance.raw.enumerate_device_extension_properties(device) };
        let listed = listed.check("vkEnumerateDeviceExtensionProperties")?;
        Ok(Self::new(version, |name| listed.iter().any(|it| it.extension_name_as_c_str() == Ok(name))))
    }

    pub fn new(version: u32, is_listed: impl Fn(&CStr) -> bool) -> Self {
        let known = ENABLED.iter().chain(QUERIED).map(|extension| extension.name);
        Self { version, extensions: known.filter(|name| is_listed(name)).collect() }
    }

    pub fn has(&self, extension: Extension) -> bool {
        self.version >= extension.core_since
            || self.version >= extension.needs && self.extensions.contains(&extension.name)
    }

    pub fn names_to_enable(&self) -> Vec<*const std::ffi::c_char> {
        let wanted = ENABLED.iter().filter(|&&it| self.has(it) && self.version < it.core_since);
        wanted.map(|it| it.name.as_ptr()).collect()
    }
}

/// `VkPhysicalDeviceShaderFmaFeaturesKHR`, which is newer than ash.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct FmaFeatures {
    s_type: vk::StructureType,
    p_next: *mut std::ffi::c_void,
    pub shader_fma_float16: vk::Bool32,
    pub shader_fma_float32: vk::Bool32,
    pub shader_fma_float64: vk::Bool32,
}

impl Default for FmaFeatures {
    fn default() -> Self {
        let (s_type, p_next) = (vk::StructureType::from_raw(1_000_579_000), std::ptr::null_mut());
        Self { s_type, p_next, shader_fma_float16: 0, shader_fma_float32: 0, shader_fma_float64: 0 }
    }
}

// SAFETY: the structure has Vulkan's header, and the registry lets it extend this one.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for FmaFeatures {}
// SAFETY: its pointer is followed only by Vulkan, during a call that borrows the whole chain.
unsafe impl Send for FmaFeatures {}
// SAFETY: as for `Send`.
unsafe impl Sync for FmaFeatures {}

/// Links each part whose condition holds into the structure chain that `$head` starts.
macro_rules! chain {
    ($head:expr; $($condition:expr => $part:expr,)*) => {{
        let mut head = $head;
        $(if $condition {
            $part.p_next = std::ptr::null_mut();
            head = head.push_next(&mut $part);
        })*
        head
    }};
}

#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub storage8: vk::PhysicalDevice8BitStorageFeatures<'static>,
    pub storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    pub float16_int8: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    pub address: vk::PhysicalDeviceBufferDeviceAddressFeatures<'static>,
    pub memory_model: vk::PhysicalDeviceVulkanMemoryModelFeatures<'static>,
    pub atomic_int64: vk::PhysicalDeviceShaderAtomicInt64Features<'static>,
    pub atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    pub subgroup_types: vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures<'static>,
    pub subgroup_size: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    pub clock: vk::PhysicalDeviceShaderClockFeaturesKHR<'static>,
    pub fma: FmaFeatures,
    pub portability: vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>,
}

impl Features {
    /// The features that the device has and we use.
    pub fn query(instance: &Instance, device: vk::PhysicalDevice, offer: &Offer) -> Self {
        let mut features = Self::default();
        // SAFETY: the device belongs to the instance, and the chain holds only structures that it knows.
        let core = unsafe {
            if let Some((query, _)) = instance.chained_queries(offer.version) {
                let mut chain = features.chain(offer);
                query(device, &mut chain);
                chain.features
            } else {
                instance.raw.get_physical_device_features(device)
            }
        };
        features.core = vk::PhysicalDeviceFeatures {
            sparse_binding: core.sparse_binding,
            shader_int16: core.shader_int16,
            shader_int64: core.shader_int64,
            shader_float64: core.shader_float64,
            shader_storage_image_extended_formats: core.shader_storage_image_extended_formats,
            ..Default::default()
        };
        features.address.buffer_device_address_capture_replay = vk::FALSE;
        features.address.buffer_device_address_multi_device = vk::FALSE;
        features
    }

    /// Links the features into a chain. It is only for a device that has chained queries.
    pub fn chain(&mut self, offer: &Offer) -> vk::PhysicalDeviceFeatures2<'_> {
        chain! {
            vk::PhysicalDeviceFeatures2::default().features(self.core);
            offer.has(STORAGE16) => self.storage16,
            offer.version >= V1_2 => self.address,
            offer.has(STORAGE8) => self.storage8,
            offer.has(FLOAT16_INT8) => self.float16_int8,
            offer.has(MEMORY_MODEL) => self.memory_model,
            offer.has(ATOMIC_INT64) => self.atomic_int64,
            offer.has(ATOMIC_FLOAT) => self.atomic_float,
            offer.has(SUBGROUP_TYPES) => self.subgroup_types,
            offer.has(SUBGROUP_SIZE) => self.subgroup_size,
            offer.has(DOT_PRODUCT) => self.dot_product,
            offer.has(CLOCK) => self.clock,
            offer.has(FMA) => self.fma,
            offer.has(PORTABILITY) => self.portability,
        }
    }
}

/// A part that the device does not offer stays zero.
#[derive(Default)]
pub(super) struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub id: vk::PhysicalDeviceIDProperties<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub subgroup_size: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub maintenance3: vk::PhysicalDeviceMaintenance3Properties<'static>,
    pub maintenance4: vk::PhysicalDeviceMaintenance4Properties<'static>,
    pub driver: vk::PhysicalDeviceDriverProperties<'static>,
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub pci_bus: vk::PhysicalDevicePCIBusInfoPropertiesEXT<'static>,
    pub host_memory: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT<'static>,
    pub nvidia_cores: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>,
    pub amd_cores: vk::PhysicalDeviceShaderCorePropertiesAMD<'static>,
    pub arm_cores: vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM<'static>,
}

impl Properties {
    pub fn query(
        instance: &Instance,
        device: vk::PhysicalDevice,
        offer: &Offer,
        core: vk::PhysicalDeviceProperties,
    ) -> Self {
        let mut properties = Self { core, ..Self::default() };
        if let Some((_, query)) = instance.chained_queries(offer.version) {
            let mut chain = chain! {
                vk::PhysicalDeviceProperties2::default();
                offer.version >= V1_1 => properties.id,
                offer.version >= V1_1 => properties.subgroups,
                offer.has(MAINTENANCE3) => properties.maintenance3,
                offer.has(SUBGROUP_SIZE) => properties.subgroup_size,
                offer.has(MAINTENANCE4) => properties.maintenance4,
                offer.has(DRIVER_PROPERTIES) => properties.driver,
                offer.has(FLOAT_CONTROLS) => properties.float_controls,
                offer.has(PCI_BUS) => properties.pci_bus,
                offer.has(HOST_MEMORY) => properties.host_memory,
                offer.has(NVIDIA_CORES) => properties.nvidia_cores,
                offer.has(AMD_CORES) => properties.amd_cores,
                offer.has(ARM_CORES) => properties.arm_cores,
            };
            // SAFETY: the device belongs to the instance, and the chain holds only structures that it knows.
            unsafe { query(device, &mut chain) };
        }
        properties
    }
}
