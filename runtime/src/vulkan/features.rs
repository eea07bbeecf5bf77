//! A device's optional features and properties. One value both queries features and enables them.

use std::ffi::CStr;

use ash::{amd, arm, ext, khr, nv, vk};

use super::Check;
use super::instance::Instance;
use crate::Result;

/// Something that Vulkan offers as an extension, and perhaps as part of a later version.
#[derive(Clone, Copy)]
pub(super) struct Extension(&'static CStr, Option<u32>);

const V1_2: Option<u32> = Some(vk::API_VERSION_1_2);
const V1_3: Option<u32> = Some(vk::API_VERSION_1_3);

const STORAGE8: Extension = Extension(khr::_8bit_storage::NAME, V1_2);
const FLOAT16_INT8: Extension = Extension(khr::shader_float16_int8::NAME, V1_2);
const FLOAT_CONTROLS: Extension = Extension(khr::shader_float_controls::NAME, V1_2);
const MEMORY_MODEL: Extension = Extension(khr::vulkan_memory_model::NAME, V1_2);
const ATOMIC_INT64: Extension = Extension(khr::shader_atomic_int64::NAME, V1_2);
const SUBGROUP_TYPES: Extension = Extension(khr::shader_subgroup_extended_types::NAME, V1_2);
const DRIVER_PROPERTIES: Extension = Extension(khr::driver_properties::NAME, V1_2);
const DOT_PRODUCT: Extension = Extension(khr::shader_integer_dot_product::NAME, V1_3);
const SUBGROUP_SIZE: Extension = Extension(ext::subgroup_size_control::NAME, V1_3);
const MAINTENANCE4: Extension = Extension(khr::maintenance4::NAME, V1_3);
const CLOCK: Extension = Extension(khr::shader_clock::NAME, None);
const ATOMIC_FLOAT: Extension = Extension(ext::shader_atomic_float::NAME, None);
const NVIDIA_CORES: Extension = Extension(nv::shader_sm_builtins::NAME, None);
const AMD_CORES: Extension = Extension(amd::shader_core_properties::NAME, None);
const ARM_CORES: Extension = Extension(arm::shader_core_builtins::NAME, None);
pub(super) const PCI_BUS: Extension = Extension(ext::pci_bus_info::NAME, None);
pub(super) const MEMORY_FD: Extension = Extension(khr::external_memory_fd::NAME, None);
pub(super) const DMA_BUF: Extension = Extension(ext::external_memory_dma_buf::NAME, None);
pub(super) const FOREIGN_QUEUE: Extension = Extension(ext::queue_family_foreign::NAME, None);
pub(super) const SEMAPHORE_FD: Extension = Extension(khr::external_semaphore_fd::NAME, None);
pub(super) const HOST_MEMORY: Extension = Extension(ext::external_memory_host::NAME, None);

/// The others are only asked for their properties.
const ENABLED: [Extension; 15] = [
    STORAGE8,
    FLOAT16_INT8,
    FLOAT_CONTROLS,
    MEMORY_MODEL,
    ATOMIC_INT64,
    SUBGROUP_TYPES,
    DOT_PRODUCT,
    SUBGROUP_SIZE,
    CLOCK,
    ATOMIC_FLOAT,
    MEMORY_FD,
    DMA_BUF,
    FOREIGN_QUEUE,
    SEMAPHORE_FD,
    HOST_MEMORY,
];

pub(super) struct Offer {
    /// The lower of the instance's version and the device's.
    pub version: u32,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Offer {
    pub fn query(instance: &Instance, device: vk::PhysicalDevice, version: u32) -> Result<Self> {
        // Every extension that we use builds on Vulkan 1.1.
        if version < vk::API_VERSION_1_1 {
            return Ok(Self { version, extensions: Vec::new() });
        }
        // SAFETY: the device belongs to the instance.
        let extensions = unsafe { instance.raw.enumerate_device_extension_properties(device) };
        Ok(Self { version, extensions: extensions.check("vkEnumerateDeviceExtensionProperties")? })
    }

    fn in_core(&self, extension: Extension) -> bool {
        extension.1.is_some_and(|version| self.version >= version)
    }

    pub fn has(&self, extension: Extension) -> bool {
        self.in_core(extension) || self.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(extension.0))
    }

    pub fn names_to_enable(&self) -> Vec<*const std::ffi::c_char> {
        ENABLED.into_iter().filter(|&it| self.has(it) && !self.in_core(it)).map(|it| it.0.as_ptr()).collect()
    }
}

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
}

impl Features {
    /// The features that the device has and we use.
    pub fn query(instance: &Instance, device: vk::PhysicalDevice, offer: &Offer) -> Self {
        let mut features = Self::default();
        // SAFETY: the device belongs to the instance, and the chain holds only structures that it knows.
        let core = unsafe {
            if offer.version >= vk::API_VERSION_1_1 {
                let mut chain = features.chain(offer);
                instance.raw.get_physical_device_features2(device, &mut chain);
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

    /// Needs Vulkan 1.1.
    pub fn chain(&mut self, offer: &Offer) -> vk::PhysicalDeviceFeatures2<'_> {
        chain! {
            vk::PhysicalDeviceFeatures2::default().features(self.core);
            true => self.storage16,
            offer.version >= vk::API_VERSION_1_2 => self.address,
            offer.has(STORAGE8) => self.storage8,
            offer.has(FLOAT16_INT8) => self.float16_int8,
            offer.has(MEMORY_MODEL) => self.memory_model,
            offer.has(ATOMIC_INT64) => self.atomic_int64,
            offer.has(ATOMIC_FLOAT) => self.atomic_float,
            offer.has(SUBGROUP_TYPES) => self.subgroup_types,
            offer.has(SUBGROUP_SIZE) => self.subgroup_size,
            offer.has(DOT_PRODUCT) => self.dot_product,
            offer.has(CLOCK) => self.clock,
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
        if offer.version >= vk::API_VERSION_1_1 {
            let mut chain = chain! {
                vk::PhysicalDeviceProperties2::default();
                true => properties.id,
                true => properties.subgroups,
                true => properties.maintenance3,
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
            unsafe { instance.raw.get_physical_device_properties2(device, &mut chain) };
        }
        properties
    }
}
