//! What Vulkan does not tell of a GPU, estimated from its family and name.
//!
//! Programs size their launches by compute units and rank devices by units times clock, so the order of magnitude
//! matters, and no figure may be zero.

use clvk_compiler_bridge::GpuFamily;

use super::report::DriverReport;
use crate::Model;

impl DriverReport<'_> {
    pub fn model(&self) -> Model {
        let name = self.name();
        let (units, megahertz, cache_kib) = match self.family() {
            GpuFamily::Adreno => adreno(&name),
            GpuFamily::Mali => (mali_cores(&name).unwrap_or(4), 850, 512),
            GpuFamily::VideoCore if name.starts_with("V3D 4") => (8, 500, 128),
            GpuFamily::VideoCore => (12, 800, 128),
            GpuFamily::PowerVr | GpuFamily::Maleoon | GpuFamily::Unknown => (4, 750, 256),
            GpuFamily::Xclipse => (6, 1000, 1024),
            GpuFamily::Apple => (8, 1300, 1024),
            // Intel counts execution units.
            GpuFamily::Intel if name.contains("Arc") => (128, 2000, 4096),
            GpuFamily::Intel if name.contains("Xe") => (80, 1300, 2048),
            GpuFamily::Intel => (24, 1100, 512),
            GpuFamily::Amd | GpuFamily::Nvidia => (16, 1700, 2048),
            GpuFamily::Cpu => (std::thread::available_parallelism().map_or(1, |count| count.get() as u32), 2500, 8192),
        };
        let known_units = [self.settings.max_compute_units, self.reported_units()].into_iter().find(|&units| units > 0);
        Model { compute_units: known_units.unwrap_or(units), megahertz, cache_bytes: cache_kib << 10 }
    }

    /// Zero unless the driver has one of the vendors' extensions for this.
    fn reported_units(&self) -> u32 {
        let amd = &self.properties.amd_cores;
        let amd = amd.shader_engine_count * amd.shader_arrays_per_engine_count * amd.compute_units_per_shader_array;
        amd.max(self.properties.nvidia_cores.shader_sm_count).max(self.properties.arm_cores.shader_core_count)
    }
}

/// Its first digit is the generation, and the rest the tier.
pub(super) fn adreno_number(name: &str) -> Option<u32> {
    name.split(|letter: char| !letter.is_ascii_digit()).find(|digits| digits.len() == 3)?.parse().ok()
}

/// Compute units, megahertz and KiB of cache.
fn adreno(name: &str) -> (u32, u32, u64) {
    match adreno_number(name) {
        Some(..=639 | 700..=719) => (2, 750, 128),
        Some(640..=699 | 720..=729) => (3, 700, 256),
        Some(730..=739 | 800..=829) => (4, 850, 512),
        Some(830..) => (12, 1100, 1024),
        _ => (6, 750, 1024),
    }
}

/// Names such as `Mali-G610 MC6` and `Mali-G76 MP10` end with the number of cores.
fn mali_cores(name: &str) -> Option<u32> {
    name.split(' ').find_map(|word| word.strip_prefix("MC").or(word.strip_prefix("MP"))?.parse().ok())
}
