//! What a device can do, and which faults its driver has.

use clvk_compiler_bridge::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    DiscreteGpu,
    IntegratedGpu,
    OtherGpu,
    Cpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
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

#[derive(Clone, Debug)]
pub struct ImageLimits {
    /// Of 1D and 2D images and their arrays.
    pub max_size_2d: usize,
    pub max_size_3d: usize,
    pub max_array_size: usize,
    pub max_buffer_texels: usize,
    pub max_sampled: u32,
    pub max_storage: u32,
    pub max_samplers: u32,
}

/// Kinds of operating-system handle that can be shared with other APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    OpaqueFd,
    DmaBuf,
    SyncFd,
}

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub identity: Identity,
    /// The addressing mode, number types, sub-groups and local memory size.
    pub target: Target,
    /// One where the driver does not tell.
    pub compute_units: u32,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The host reaches buffers as cheaply as the device does.
    pub unified_memory: bool,
    /// In bytes: of every buffer, and required of a sub-buffer's origin.
    pub buffer_alignment: u32,
    pub max_work_group_size: u32,
    pub max_work_item_sizes: [u32; 3],
    /// How many work-items the hardware runs in step.
    pub simd_width: u32,
    pub max_group_counts: [u32; 3],
    pub max_storage_buffers: u32,
    pub max_storage_range: u64,
    pub images: ImageLimits,
    /// Nanoseconds for each tick of the device's timer, if it has one.
    pub timestamp_period: Option<f32>,
    /// Coarse-grained shared virtual memory works.
    pub shared_virtual_memory: bool,
    pub memory_imports: Vec<HandleKind>,
    pub semaphore_imports: Vec<HandleKind>,
    pub semaphore_exports: Vec<HandleKind>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Workarounds {
    /// Intel's drivers are slow at, or wrong about, `OpUMulExtended` and `OpSMulExtended`.
    pub slow_extended_multiply: bool,
    /// AMD's, Intel's and Mesa's compilers fold a conversion to float and back into nothing.
    pub drops_float_conversions: bool,
    /// Old lavapipe silently ends a shader's loops after 65,535 iterations.
    pub caps_loop_iterations: bool,
    /// Current lavapipe flushes double-precision denormals, as any driver may that does not offer to keep them.
    pub flushes_doubles: bool,
    /// Lavapipe's minimum and maximum take a denormal for zero, but may then give it back unflushed.
    pub misorders_denormals: bool,
}

impl Workarounds {
    /// What is being worked around, for people.
    pub fn faults(&self) -> Vec<&'static str> {
        let Self {
            slow_extended_multiply,
            drops_float_conversions,
            caps_loop_iterations,
            flushes_doubles,
            misorders_denormals,
        } = *self;
        let faults = [
            (slow_extended_multiply, "extended multiplication is unreliable"),
            (drops_float_conversions, "conversions to float are optimised away"),
            (caps_loop_iterations, "loops end after 65,535 iterations, so such a launch fails"),
            (flushes_doubles, "double denormals are emulated, unless a program is built with -cl-denorms-are-zero"),
            (misorders_denormals, "fmin and fmax may give the wrong one of two denormals"),
        ];
        faults.into_iter().filter_map(|(applies, fault)| applies.then_some(fault)).collect()
    }
}
