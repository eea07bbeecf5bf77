//! A physical device and its queue family. Its capabilities, workarounds and tuning are decided here and nowhere else.

mod limits;
mod model;
mod presented;
mod record;
mod report;
mod target;
#[cfg(test)]
mod tests;
mod tuning;
mod withhold;
mod workarounds;

use ash::vk;
use report::DriverReport;

use super::features::{Features, Offer, Properties};
use super::instance::{Instance, without_patch};
use crate::settings::DriverFeatures;
use crate::{Capabilities, ErrorKind, Result, settings};

pub struct Adapter {
    pub(super) instance: &'static Instance,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) offer: Offer,
    pub(super) features: Features,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) queue_family: u32,
    /// The number of queues in the chosen family.
    pub queue_count: u32,
    pub(super) timestamp_bits: u32,
    /// The size to ask for, where the driver would otherwise choose among several.
    pub(super) required_subgroup_size: Option<u32>,
    /// Set where the device can reach the application's own pages.
    pub(super) host_import_alignment: Option<usize>,
    /// The size of the largest allocation, where larger resources can be made of several.
    pub(super) sparse_beyond: Option<u64>,
    /// The driver still works in the application's exit handlers. NVIDIA's has been torn down by then.
    pub(super) outlives_exit: bool,
    pub capabilities: Capabilities,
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
        let disabled = settings::get().disable;
        let has_timer = !disabled.features.contains(DriverFeatures::TIMESTAMPS);
        let timestamp_bits = if has_timer { families[queue_family].timestamp_valid_bits } else { 0 };

        let offer = Offer::query(instance, raw, without_patch(core.api_version).min(instance.version))?;
        let mut features = Features::query(instance, raw, &offer);
        features.address.buffer_device_address &= vk::Bool32::from(settings::get().physical_addressing);
        let can_bind = families[queue_family].queue_flags.contains(vk::QueueFlags::SPARSE_BINDING);
        features.core.sparse_binding &= vk::Bool32::from(can_bind);
        let mut properties = Properties::query(instance, raw, &offer, core);
        withhold::withhold(disabled.features, &mut features, &mut properties);
        let report =
            DriverReport { offer: &offer, features: &features, properties: &properties, settings: settings::get() };
        let capabilities = report.capabilities(&memory, timestamp_bits);
        let required_subgroup_size = report.required_subgroup_size();
        let sparse_beyond = report.binds_sparsely().then(|| report.largest_allocation());
        let page = properties.host_memory.min_imported_host_pointer_alignment as usize;
        let mut adapter = Self {
            outlives_exit: report.driver() == vk::DriverId::MESA_LLVMPIPE && capabilities.unified_memory,
            host_import_alignment: (page > 0).then_some(page),
            instance,
            raw,
            offer,
            features,
            memory,
            queue_family: queue_family as u32,
            queue_count: families[queue_family].queue_count,
            timestamp_bits,
            required_subgroup_size,
            sparse_beyond,
            capabilities,
        };
        adapter.find_handle_kinds();
        Ok(adapter)
    }

    /// The driver's own answers as text, whatever the settings withhold.
    pub fn driver_report(&self) -> String {
        let Self { instance, raw, ref offer, .. } = *self;
        // SAFETY: the device belongs to the instance.
        let core = unsafe { instance.raw.get_physical_device_properties(raw) };
        record::write(offer, Features::query(instance, raw, offer), Properties::query(instance, raw, offer, core))
    }
}
