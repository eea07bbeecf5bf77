//! What clvk-rs takes for the Vulkan loader. It exports only `vkGetInstanceProcAddr`, which is less than any Android.

mod bad_compiler;
mod faults;
mod hardware_buffers;
mod instance;
mod native_window;
mod shaders;

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use ash::vk;
use libloading::Library;

use crate::{find_function, profile, text};

/// The real loader's exported function of this name.
fn real<F: Copy>(name: &str) -> F {
    static LOADER: LazyLock<Library> = LazyLock::new(|| {
        let path = std::env::var_os("TEST_VULKAN_LOADER").expect("TEST_VULKAN_LOADER is not set");
        // SAFETY: the Vulkan loader's initialisers have no preconditions.
        unsafe { Library::new(path) }.expect("opening the real Vulkan loader")
    });
    // SAFETY: callers name the function's own `PFN_` type, and the loader is never unloaded.
    *unsafe { LOADER.get::<F>(name.as_bytes()) }.expect("a core Vulkan function")
}

/// The Vulkan version that introduced each core function.
static CORE_VERSIONS: LazyLock<HashMap<String, u32>> = LazyLock::new(|| {
    let mut versions = HashMap::new();
    macro_rules! note {
        ($version:ident: $($table:ident),*) => {$(
            ash::$table::load(|name: &CStr| {
                versions.insert(name.to_string_lossy().into_owned(), vk::$version);
                std::ptr::null()
            });
        )*};
    }
    note!(API_VERSION_1_0: StaticFn, EntryFnV1_0, InstanceFnV1_0, DeviceFnV1_0);
    note!(API_VERSION_1_1: EntryFnV1_1, InstanceFnV1_1, DeviceFnV1_1);
    note!(API_VERSION_1_2: DeviceFnV1_2);
    note!(API_VERSION_1_3: InstanceFnV1_3, DeviceFnV1_3);
    versions
});

fn look_up(name: &str, find_real: impl FnOnce() -> vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    let profile = profile::current();
    let core_version = CORE_VERSIONS.get(name);
    faults::count(&format!("look up {name}"));
    if let Some(&version) = core_version {
        faults::count(&format!("look up 1.{}", vk::api_version_minor(version)));
    }
    if let Some(simulated) = hardware_buffers::find(name) {
        return Some(simulated);
    }
    if core_version.map_or(profile.phone.is_some(), |&version| version > profile.loader_version) {
        return None;
    }
    let real = find_real()?;
    let ours = find_function!(name, {
        "vkGetInstanceProcAddr" => vkGetInstanceProcAddr as PFN_vkGetInstanceProcAddr,
        "vkGetDeviceProcAddr" => get_device_proc_addr as PFN_vkGetDeviceProcAddr,
        "vkEnumerateInstanceVersion" => instance::enumerate_version as PFN_vkEnumerateInstanceVersion,
        "vkEnumerateInstanceExtensionProperties" => instance::enumerate_extensions as PFN_vkEnumerateInstanceExtensionProperties,
        "vkCreateInstance" => instance::create as PFN_vkCreateInstance,
        "vkDestroyInstance" => instance::destroy as PFN_vkDestroyInstance,
        "vkCreateShaderModule" => shaders::create as PFN_vkCreateShaderModule,
    });
    ours.or_else(|| faults::find(name)).or(Some(real))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vkGetInstanceProcAddr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let real: vk::PFN_vkGetInstanceProcAddr = real("vkGetInstanceProcAddr");
    // SAFETY: the caller's arguments, passed on.
    unsafe { look_up(text(name), || real(instance, name)) }
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let real: vk::PFN_vkGetDeviceProcAddr = real("vkGetDeviceProcAddr");
    // SAFETY: the caller's arguments, passed on.
    unsafe { look_up(text(name), || real(device, name)) }
}
