//! What the driver says of a device, and which device and driver they are.

use ash::vk;
use clvk_compiler_bridge::GpuFamily;

use crate::settings::Disabled;
use crate::vulkan::features::{self, Features, Offer, Properties};
use crate::{DeviceKind, Identity, PciAddress};

pub const AMD: u32 = 0x1002;
pub const ARM: u32 = 0x13b5;
pub const INTEL: u32 = 0x8086;
pub const NVIDIA: u32 = 0x10de;
pub const QUALCOMM: u32 = 0x5143;

pub struct DriverReport<'a> {
    pub offer: &'a Offer,
    pub features: &'a Features,
    pub properties: &'a Properties,
    pub disabled: Disabled,
}

pub fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

pub fn text<E>(name: Result<&std::ffi::CStr, E>) -> String {
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

impl DriverReport<'_> {
    /// Before Vulkan 1.2 a driver need not name itself. On NVIDIA's GPUs only its own is that old.
    pub fn driver(&self) -> vk::DriverId {
        let named = self.properties.driver.driver_id;
        let is_unnamed = named == vk::DriverId::default();
        if is_unnamed && self.properties.core.vendor_id == NVIDIA { vk::DriverId::NVIDIA_PROPRIETARY } else { named }
    }

    /// Told by name, which works before Vulkan 1.2 too.
    pub fn is_lavapipe(&self) -> bool {
        self.name().starts_with("llvmpipe")
    }

    pub fn family(&self) -> GpuFamily {
        match self.properties.core.vendor_id {
            _ if self.properties.core.device_type == vk::PhysicalDeviceType::CPU => GpuFamily::Cpu,
            AMD => GpuFamily::Amd,
            ARM => GpuFamily::Mali,
            INTEL => GpuFamily::Intel,
            NVIDIA => GpuFamily::Nvidia,
            0x1010 => GpuFamily::PowerVr,
            0x106b => GpuFamily::Apple,
            0x144d => GpuFamily::Xclipse,
            0x14e4 => GpuFamily::VideoCore,
            0x19e5 => GpuFamily::Maleoon,
            0x5143 => GpuFamily::Adreno,
            // Mesa's driver for Apple's GPUs gives Mesa's own vendor id.
            _ if self.name().starts_with("Apple") => GpuFamily::Apple,
            _ => GpuFamily::Unknown,
        }
    }

    pub fn name(&self) -> String {
        text(self.properties.core.device_name_as_c_str())
    }

    pub fn identity(&self) -> Identity {
        let Properties { core, id, driver, pci_bus, .. } = self.properties;
        let has_ids = self.offer.version >= vk::API_VERSION_1_1;
        let driver = format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));
        Identity {
            name: self.name(),
            family: self.family(),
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
}
