//! The devices of this process.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clvk_compiler_bridge::{ImageAccess, ImageShape};

use crate::opening::Opener;
use crate::vulkan::{self, Adapter, Format, HostAddresses};
use crate::{Capabilities, ImageFormat, Result, Tuning, Workarounds, exit, settings, trace};

/// An OpenCL device. Its Vulkan device is opened only when it is needed.
pub struct Device {
    pub(crate) adapter: Adapter,
    pub(crate) opener: Opener,
    /// How many Vulkan queues the process's OpenCL queues could keep busy.
    pub(crate) queue_demand: AtomicUsize,
    host_addresses: OnceLock<HostAddresses>,
}

/// Every usable Vulkan device, GPUs first; each is its own platform. If there is none, the log says why.
pub fn devices() -> &'static [Device] {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        let _span = trace::span("find devices");
        exit::watch_thread();
        let mut adapters = vulkan::adapters().inspect_err(|why| log::error!("{why}")).unwrap_or_default();
        if adapters.is_empty() {
            log::error!("there is no OpenCL platform, because no Vulkan device can run kernels");
        }
        adapters.iter().for_each(|adapter| log::debug!("the driver reports:\n{}", adapter.driver_report()));
        tiny_sort::stable::sort_by_key(&mut adapters, |adapter| adapter.capabilities.identity.kind);
        adapters
            .into_iter()
            .map(|adapter| Device {
                adapter,
                opener: Opener::default(),
                queue_demand: 0.into(),
                host_addresses: OnceLock::new(),
            })
            .collect()
    })
}

impl Device {
    pub fn capabilities(&self) -> &Capabilities {
        &self.adapter.capabilities
    }

    pub fn workarounds(&self) -> &Workarounds {
        &self.adapter.capabilities.target.faults
    }

    pub fn tuning(&self) -> &Tuning {
        &self.adapter.capabilities.target.tuning
    }

    /// All that the Vulkan driver says of the device, as text for a bug report.
    pub fn driver_report(&self) -> String {
        self.adapter.driver_report()
    }

    pub fn has_image_format(&self, format: ImageFormat, shape: ImageShape, access: ImageAccess) -> bool {
        Format::find(&self.adapter, format, shape, access != ImageAccess::ReadOnly).is_some_and(|it| it.allows(access))
    }

    pub fn image_formats(&self, shape: ImageShape, access: ImageAccess) -> Vec<ImageFormat> {
        ImageFormat::all().filter(|&format| self.has_image_format(format, shape, access)).collect()
    }

    /// Whether [`Residence::Host`](crate::Residence::Host) can be had. The first call opens the device to find out.
    pub fn shares_host_addresses(&'static self) -> Result<bool> {
        Ok(self.host_addresses()? != HostAddresses::Apart)
    }

    pub(crate) fn host_addresses(&'static self) -> Result<HostAddresses> {
        match self.host_addresses.get() {
            Some(&known) => Ok(known),
            None => HostAddresses::probe(self.gpu()?).map(|found| *self.host_addresses.get_or_init(|| found)),
        }
    }

    /// Each Vulkan queue makes opening the device slower, so there are no more than the application has use for so far.
    pub(crate) fn lanes(&self) -> usize {
        let useful = self.tuning().queues.min(self.adapter.queue_count) as usize;
        match settings::get().device_queues.get() as usize {
            0 => self.queue_demand.load(Relaxed).clamp(1, useful),
            chosen => chosen,
        }
    }
}
