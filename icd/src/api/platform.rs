//! Platforms: one for each Vulkan device.

use std::sync::LazyLock;

use super::device::{extensions, host_extensions};
use super::prelude::*;
use crate::dispatch;

pub const NAME: &str = "clvk-rs";
/// The vendor is not the hardware's maker: applications that see a known vendor use its inline assembly and private
/// extensions.
pub const VENDOR: &str = "The clvk-rs project";
pub const PROFILE: &str = "FULL_PROFILE";

/// Platforms and their devices are never destroyed.
pub struct Platform {
    pub device: Ref<Device>,
}

impl Kind for Platform {
    const TAG: Tag = Tag::Platform;
    const NAME: &str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

pub fn platforms() -> &'static [Ref<Platform>] {
    static PLATFORMS: LazyLock<Vec<Ref<Platform>>> = LazyLock::new(|| {
        runtime::settings::get();
        guard_process();
        let platform = |(index, device)| {
            let device = Object::root(dispatch::table(), Device::new(index, device));
            Object::root(dispatch::table(), Platform { device })
        };
        runtime::devices().iter().enumerate().map(platform).collect()
    });
    &PLATFORMS
}

impl Handle<Platform> {
    /// The platform. Null stands for the first platform, as it does behind an ICD loader.
    pub fn or_first(&self) -> Result<&Object<Platform>> {
        match platforms().first() {
            Some(first) if self.is_null() => Ok(first),
            _ => self.get(),
        }
    }
}

#[entry_point(clGetPlatformIDs, clIcdGetPlatformIDsKHR)]
fn get_platform_ids(platforms: OutList<cl_platform_id>) -> Result {
    platforms.require_use()?;
    let found = self::platforms();
    platforms.write(found.iter().map(|platform| platform.handle()));
    ensure!(!found.is_empty(), CL_PLATFORM_NOT_FOUND_KHR, "there is no usable Vulkan device; try `clvk doctor`");
    Ok(())
}

#[entry_point(clGetPlatformInfo)]
fn get_platform_info(platform: Handle<Platform>, name: cl_platform_info, info: Info) -> Result {
    let device = &platform.or_first()?.device;
    match name {
        CL_PLATFORM_PROFILE => info.text(PROFILE),
        CL_PLATFORM_VERSION => info.text(device.version_text()),
        CL_PLATFORM_NUMERIC_VERSION => info.uint(device.version.packed()),
        CL_PLATFORM_NAME => info.text(NAME),
        CL_PLATFORM_VENDOR => info.text(VENDOR),
        CL_PLATFORM_EXTENSIONS => info.text(extensions::names(&device.extensions)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => info.list(&extensions::with_versions(&device.extensions)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.ulong(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.text("CLVK"),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => host_extensions(device, CL_DEVICE_SEMAPHORE_TYPES_KHR, info),
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR => {
            host_extensions(device, CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, info)
        }
        CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            host_extensions(device, CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, info)
        }
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => {
            host_extensions(device, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, info)
        }
        _ => info.unknown(name),
    }
}

#[entry_point(clIcdSetPlatformDispatchDataKHR)]
fn set_platform_dispatch_data(platform: Handle<Platform>, dispatch_data: *mut c_void) -> Result {
    let platform = platform.get()?;
    platform.set_dispatch_data(dispatch_data);
    platform.device.set_dispatch_data(dispatch_data);
    Ok(())
}

/// The request is a hint, and the compiler holds nothing worth freeing.
#[entry_point(clUnloadPlatformCompiler)]
fn unload_platform_compiler(platform: Handle<Platform>) -> Result {
    platform.get().map(drop)
}

#[entry_point(clUnloadCompiler)]
fn unload_compiler() -> Result {
    Ok(())
}
