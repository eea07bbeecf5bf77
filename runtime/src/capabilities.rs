//! What a device can do, and which faults its driver has.

use clvk_compiler_bridge::{GpuFamily, ImageShape, Target};

use crate::{ErrorKind, Result};

use crate::cache::Key;

/// Whether a device is a CPU, or which kind of GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    DiscreteGpu,
    IntegratedGpu,
    OtherGpu,
    Cpu,
}

/// A device's place on the PCI bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

/// What a device and its driver say that they are.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
    /// What the GPU really is. Applications see `Target::presented_family`.
    pub family: GpuFamily,
    pub kind: DeviceKind,
    /// The PCI or Khronos vendor id, as Vulkan gives it.
    pub vendor_id: u32,
    pub device_id: u32,
    /// The driver's name and version, for people.
    pub driver: String,
    pub driver_version: u32,
    /// Major and minor; the lower of the instance's and the device's.
    pub vulkan_version: (u32, u32),
    /// Changes whenever the driver's pipeline binaries do.
    pub pipeline_cache_uuid: [u8; 16],
    pub device_uuid: Option<[u8; 16]>,
    pub driver_uuid: Option<[u8; 16]>,
    pub pci_address: Option<PciAddress>,
}

impl Identity {
    /// Differs between GPU models, and between builds of a driver.
    pub(crate) fn driver_key(&self) -> Key {
        Key::new("driver").with(&(self.vendor_id, self.device_id, self.driver_version, self.pipeline_cache_uuid))
    }
}

/// Who the device tells applications that it is.
#[derive(Clone, Debug)]
pub struct Presented {
    pub name: String,
    /// The maker's name, if the user has chosen another maker's identity.
    pub vendor: Option<&'static str>,
    pub vendor_id: u32,
}

/// The size of the GPU: the driver's figures where it has them, and otherwise estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    pub compute_units: u32,
    pub megahertz: u32,
    /// The size of the cache in front of global memory.
    pub cache_bytes: u64,
}

/// The largest images that a device offers.
#[derive(Clone, Debug)]
pub struct ImageLimits {
    /// The most texels along a side of 1D and 2D images and their arrays.
    pub max_size_2d: usize,
    pub max_size_3d: usize,
    pub max_array_size: usize,
    pub max_buffer_texels: usize,
    pub max_sampled: u32,
    pub max_storage: u32,
    pub max_samplers: u32,
}

impl ImageLimits {
    /// Fails unless an image of this shape can have this size, which is an OpenCL region.
    pub fn check(&self, shape: ImageShape, extent: [usize; 3]) -> Result<()> {
        let largest = match shape {
            ImageShape::D1 => [self.max_size_2d, 1, 1],
            ImageShape::D1Buffer => [self.max_buffer_texels, 1, 1],
            ImageShape::D1Array => [self.max_size_2d, self.max_array_size, 1],
            ImageShape::D2 => [self.max_size_2d, self.max_size_2d, 1],
            ImageShape::D2Array => [self.max_size_2d, self.max_size_2d, self.max_array_size],
            ImageShape::D3 => [self.max_size_3d; 3],
        };
        if (0..3).all(|axis| (1..=largest[axis]).contains(&extent[axis])) {
            return Ok(());
        }
        Err(ErrorKind::InvalidImageSize.because(format!("the image's size {extent:?} is not from 1 to {largest:?}")))
    }
}

/// Kinds of operating-system handle that can be shared with other APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    OpaqueFd,
    DmaBuf,
    /// Android's `AHardwareBuffer`.
    HardwareBuffer,
    SyncFd,
}

/// All that is known of a device before it is opened.
#[derive(Clone, Debug)]
pub struct Capabilities {
    pub identity: Identity,
    /// The addressing mode, number types, sub-groups and local memory size.
    pub target: Target,
    pub presented: Presented,
    pub model: Model,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The host reaches buffers as cheaply as the device does.
    pub unified_memory: bool,
    /// The alignment in bytes that every buffer has, and that a sub-buffer's origin must have.
    pub buffer_alignment: u32,
    pub max_work_group_size: u32,
    pub max_work_item_sizes: [u32; 3],
    /// How many work-items the hardware runs in step.
    pub simd_width: u32,
    /// Local memory is not just part of global memory.
    pub has_dedicated_local_memory: bool,
    pub max_group_counts: [u32; 3],
    pub max_storage_buffers: u32,
    /// The most buffers and images, taken together, that one dispatch binds.
    pub max_resources: u32,
    pub max_storage_range: u64,
    pub images: ImageLimits,
    /// Nanoseconds for each tick of the device's timer, if it has one.
    pub timestamp_period: Option<f32>,
    /// Coarse-grained shared virtual memory works.
    pub shared_virtual_memory: bool,
    pub memory_imports: Vec<HandleKind>,
    /// Kernels can work in the application's own pages.
    pub imports_host_memory: bool,
    pub semaphore_imports: Vec<HandleKind>,
    pub semaphore_exports: Vec<HandleKind>,
}
