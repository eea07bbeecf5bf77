//! Devices. Each is the only one of its platform.

pub(super) mod extensions;
mod info;

use clvk_compiler_bridge::language::Named;
use clvk_compiler_bridge::{Compiler, Target};
use runtime::settings::OpenClVersion;
use runtime::{Capabilities, DeviceKind};

pub use info::*;

use super::prelude::*;
use super::{Platform, platforms};

pub struct Device {
    /// The platform's place among the platforms.
    index: usize,
    pub runtime: &'static runtime::Device,
    pub compiler: Compiler,
    pub version: OpenClVersion,
    pub extensions: Vec<Named>,
}

impl Kind for Device {
    const TAG: Tag = Tag::Device;
    const NAME: &str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub(super) fn new(index: usize, device: &'static runtime::Device) -> Self {
        let compiler = runtime::compiler(&device.capabilities().target);
        let extensions = extensions::offered(device.capabilities(), compiler.target());
        let number = compiler.target().opencl_version;
        let version = OpenClVersion::new(number / 100, number / 10 % 10);
        Self { index, runtime: device, compiler, version, extensions }
    }

    pub fn platform(&self) -> &'static Object<Platform> {
        &platforms()[self.index]
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        self.runtime.capabilities()
    }

    pub fn target(&self) -> &Target {
        self.compiler.target()
    }

    pub fn offers(&self, extension: &str) -> bool {
        self.extensions.iter().any(|offered| offered.name == extension)
    }

    pub fn require(&self, extension: &str) -> Result {
        ensure!(self.offers(extension), CL_INVALID_OPERATION, "the device does not offer {extension}");
        Ok(())
    }

    pub fn version_text(&self) -> String {
        format!("OpenCL {} {} {}", self.version, super::platform::NAME, env!("CARGO_PKG_VERSION"))
    }

    fn device_type(&self) -> cl_device_type {
        if self.capabilities().identity.kind == DeviceKind::Cpu { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU }
    }

    pub fn is_of_type(&self, wanted: cl_device_type) -> Result<bool> {
        const TYPES: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        // Java has no unsigned integers, so JOCL's `CL_DEVICE_TYPE_ALL` has all 64 bits set.
        let is_valid = wanted != 0 && (wanted & !TYPES == 0 || wanted == CL_DEVICE_TYPE_ALL || wanted == u64::MAX);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "device_type {wanted:#x} is not valid");
        Ok(wanted & (self.device_type() | CL_DEVICE_TYPE_DEFAULT) != 0)
    }
}

#[entry_point(clGetDeviceIDs)]
fn get_device_ids(platform: Handle<Platform>, device_type: cl_device_type, devices: OutList<cl_device_id>) -> Result {
    let device = &platform.or_first()?.device;
    let is_wanted = device.is_of_type(device_type)?;
    devices.require_use()?;
    devices.write(is_wanted.then(|| device.handle()).into_iter());
    ensure!(is_wanted, CL_DEVICE_NOT_FOUND, "the platform's device is not of type {device_type:#x}");
    Ok(())
}

/// Root devices are not counted.
#[entry_point(clRetainDevice, clReleaseDevice, clRetainDeviceEXT, clReleaseDeviceEXT)]
fn retain_or_release_device(device: Handle<Device>) -> Result {
    device.get().map(drop)
}

/// The runtime puts device times on the host's clock, so the two timers are one.
#[entry_point(clGetDeviceAndHostTimer)]
fn get_timers(device: Handle<Device>, device_timestamp: Out<cl_ulong>, host_timestamp: Out<cl_ulong>) -> Result {
    device.get()?;
    device_timestamp.require()?;
    host_timestamp.require()?;
    let now = runtime::now();
    device_timestamp.write(now);
    host_timestamp.write(now);
    Ok(())
}

#[entry_point(clGetHostTimer)]
fn get_host_timer(device: Handle<Device>, host_timestamp: Out<cl_ulong>) -> Result {
    device.get()?;
    host_timestamp.require()?;
    host_timestamp.write(runtime::now());
    Ok(())
}
