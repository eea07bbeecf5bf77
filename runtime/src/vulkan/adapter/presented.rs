//! Who the device tells applications that it is.

use clvk_compiler_bridge::GpuFamily;

use super::report::{ARM, DriverReport, IMAGINATION, INTEL, NVIDIA, QUALCOMM};
use crate::Presented;

/// `VK_VENDOR_ID_KHRONOS`, which no application has special code for.
const KHRONOS: u32 = 0x1_0000;

impl DriverReport<'_> {
    pub fn presented_family(&self) -> GpuFamily {
        self.settings.present_as.unwrap_or(self.family())
    }

    pub fn presented(&self) -> Presented {
        // These names leave the real one out, since programs search the whole text for each family that they know.
        let posing = |name: &str, vendor, vendor_id| Presented { name: name.into(), vendor: Some(vendor), vendor_id };
        match self.settings.present_as {
            Some(GpuFamily::Adreno) => posing("QUALCOMM Adreno(TM) 740", "QUALCOMM", QUALCOMM),
            Some(GpuFamily::Intel) => posing("Intel(R) Graphics", "Intel(R) Corporation", INTEL),
            Some(GpuFamily::Mali) => posing("Mali-G610", "ARM", ARM),
            Some(GpuFamily::Nvidia) => posing("NVIDIA GPU", "NVIDIA Corporation", NVIDIA),
            Some(GpuFamily::PowerVr) => posing("PowerVR B-Series BXM-8-256", "Imagination Technologies", IMAGINATION),
            Some(_) => Presented { name: "Vulkan device".into(), vendor: None, vendor_id: KHRONOS },
            None => Presented { name: self.name(), vendor: None, vendor_id: self.harmless_vendor_id() },
        }
    }

    /// Programs that see AMD's, Intel's or NVIDIA's number use that vendor's inline assembly and private built-ins.
    fn harmless_vendor_id(&self) -> u32 {
        match self.family() {
            GpuFamily::Amd | GpuFamily::Intel | GpuFamily::Nvidia => KHRONOS,
            _ => self.properties.core.vendor_id,
        }
    }

    /// The OpenCL version to report, as `__OPENCL_VERSION__` gives it.
    pub fn opencl_version(&self) -> u32 {
        use GpuFamily::{Adreno, Maleoon, Mali, PowerVr, Xclipse};
        // Phones' inference libraries match the version against a list that ends at 3.0, and an app has no settings.
        let is_phone = cfg!(target_os = "android")
            || matches!(self.presented_family(), Adreno | Maleoon | Mali | PowerVr | Xclipse);
        let usual = if is_phone { 300 } else { 310 };
        let wanted = self.settings.opencl_version.map_or(usual, |version| version.major * 100 + version.minor * 10);
        // OpenCL 3.1 needs a device UUID, which came with Vulkan 1.1.
        wanted.min(if self.offer.version >= ash::vk::API_VERSION_1_1 { 310 } else { 300 })
    }
}
