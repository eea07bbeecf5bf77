//! What the driver says of a device, and which device and driver they are.

use ash::vk;
use clvk_compiler_bridge::GpuFamily;

use crate::settings::{DriverFeatures, Settings};
use crate::vulkan::features::{self, Features, Offer, Properties};
use crate::{DeviceKind, Identity, PciAddress};

pub const AMD: u32 = 0x1002;
pub const ARM: u32 = 0x13b5;
pub const IMAGINATION: u32 = 0x1010;
pub const INTEL: u32 = 0x8086;
pub const NVIDIA: u32 = 0x10de;
pub const QUALCOMM: u32 = 0x5143;

pub struct DriverReport<'a> {
    pub offer: &'a Offer,
    pub features: &'a Features,
    pub properties: &'a Properties,
    pub settings: &'a Settings,
}

pub fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

pub fn text<E>(name: Result<&std::ffi::CStr, E>) -> String {
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

impl DriverReport<'_> {
    /// The driver's id. Before Vulkan 1.2 a driver need not name itself. Mesa's drivers for GPUs always have, so it is
    /// then the maker's.
    pub fn driver(&self) -> vk::DriverId {
        let named = self.properties.driver.driver_id;
        match self.family() {
            _ if named != vk::DriverId::default() => named,
            _ if self.name().starts_with("llvmpipe") => vk::DriverId::MESA_LLVMPIPE,
            GpuFamily::Adreno => vk::DriverId::QUALCOMM_PROPRIETARY,
            GpuFamily::Mali => vk::DriverId::ARM_PROPRIETARY,
            GpuFamily::Nvidia => vk::DriverId::NVIDIA_PROPRIETARY,
            GpuFamily::PowerVr => vk::DriverId::IMAGINATION_PROPRIETARY,
            GpuFamily::Xclipse => vk::DriverId::SAMSUNG_PROPRIETARY,
            _ => named,
        }
    }

    /// The major and minor number.
    pub fn driver_version(&self) -> (u32, u32) {
        // Lavapipe's number was 1 in Mesa 22, but Mesa's drivers also give theirs as text.
        let info = text(self.properties.driver.driver_info_as_c_str());
        let in_text = || {
            let mut numbers = info.strip_prefix("Mesa ")?.split('.').map(|digits| digits.parse().ok());
            numbers.next()?.zip(numbers.next()?)
        };
        let packed = self.properties.core.driver_version;
        let minor =
            if self.driver() == vk::DriverId::NVIDIA_PROPRIETARY { packed >> 14 & 0xff } else { packed >> 12 & 0x3ff };
        in_text().unwrap_or((packed >> 22, minor))
    }

    /// Whether the user's `disable` setting leaves this feature on.
    pub fn may_use(&self, feature: DriverFeatures) -> bool {
        !self.settings.disable.features.contains(feature)
    }

    pub fn family(&self) -> GpuFamily {
        match self.properties.core.vendor_id {
            _ if self.properties.core.device_type == vk::PhysicalDeviceType::CPU => GpuFamily::Cpu,
            AMD => GpuFamily::Amd,
            ARM => GpuFamily::Mali,
            INTEL => GpuFamily::Intel,
            NVIDIA => GpuFamily::Nvidia,
            IMAGINATION => GpuFamily::PowerVr,
            0x106b => GpuFamily::Apple,
            0x144d => GpuFamily::Xclipse,
            0x14e4 => GpuFamily::VideoCore,
            0x19e5 => GpuFamily::Maleoon,
            QUALCOMM => GpuFamily::Adreno,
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
