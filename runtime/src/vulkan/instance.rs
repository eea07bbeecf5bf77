//! Opens the Vulkan loader at run time, and lists its devices.

use std::ffi::{CStr, c_void};

use ash::khr::{get_physical_device_properties2 as properties2, portability_enumeration};
use ash::vk;

use super::{Adapter, Check};
use crate::{DeviceKind, ErrorKind, Result, settings};

pub const LOADER: &str = if cfg!(target_os = "android") { "libvulkan.so" } else { "libvulkan.so.1" };
const PHONE_LOADER: &str = if usize::BITS == 64 { "/system/lib64/libvulkan.so" } else { "/system/lib/libvulkan.so" };
const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub version: u32,
    /// The extension's functions, which serve a Vulkan 1.0 device too.
    properties2: Option<properties2::InstanceFn>,
}

type ChainedQueries = (vk::PFN_vkGetPhysicalDeviceFeatures2, vk::PFN_vkGetPhysicalDeviceProperties2);

/// Every device that can run kernels.
pub fn adapters() -> Result<Vec<Adapter>> {
    let found = adapters_of(LOADER);
    let is_gpu = |adapter: &Adapter| adapter.capabilities.identity.kind != DeviceKind::Cpu;
    let is_chosen = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].iter().any(|name| std::env::var_os(name).is_some());
    if !cfg!(target_os = "android") || is_chosen || found.iter().flatten().any(is_gpu) {
        return found;
    }
    // In Termux the name may mean Mesa's loader, which any graphical package brings, and which cannot see the GPU.
    match adapters_of(PHONE_LOADER) {
        Ok(own) if own.iter().any(is_gpu) => Ok(own),
        _ => found,
    }
}

/// The instance lives as long as the process.
fn adapters_of(loader: &str) -> Result<Vec<Adapter>> {
    let instance: &'static Instance = Box::leak(Box::new(Instance::new(open_loader(loader)?)?));
    // SAFETY: the instance is valid.
    let devices = unsafe { instance.raw.enumerate_physical_devices() }.check("vkEnumeratePhysicalDevices")?;
    let usable = |device| Adapter::new(instance, device).inspect_err(|why| log::warn!("skipping a device: {why}")).ok();
    Ok(devices.into_iter().filter_map(usable).collect())
}

fn open_loader(name: &str) -> Result<ash::Entry> {
    let missing = |error| ErrorKind::DeviceNotAvailable.because(format!("cannot open the Vulkan loader: {error}"));
    // SAFETY: the system's Vulkan loader may be opened at any time, and this is its entry point's type. The library
    // is never closed, so the pointer stays valid.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(name).map_err(missing)?));
        let get_instance_proc_addr = *library.get(b"vkGetInstanceProcAddr\0").map_err(missing)?;
        Ok(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }))
    }
}

pub(super) fn without_patch(version: u32) -> u32 {
    vk::make_api_version(0, vk::api_version_major(version), vk::api_version_minor(version), 0)
}

/// Looks functions up only if their version is present: old drivers return pointers that crash, or log errors.
pub(super) fn loader_if(
    present: bool,
    look_up: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
) -> impl FnMut(&CStr) -> *const c_void {
    move |name| present.then(|| look_up(name)).flatten().map_or(std::ptr::null(), |function| function as *const _)
}

impl Instance {
    fn new(entry: ash::Entry) -> Result<Self> {
        // SAFETY: this has no preconditions.
        let offered = unsafe { entry.try_enumerate_instance_version() }.check("vkEnumerateInstanceVersion")?;
        let version = without_patch(offered.unwrap_or(vk::API_VERSION_1_0)).min(vk::API_VERSION_1_3);
        let application = vk::ApplicationInfo::default().engine_name(c"clvk-rs").api_version(version);
        let layers: &[_] = if settings::get().validation_layers { &[VALIDATION_LAYER.as_ptr()] } else { &[] };
        // SAFETY: this has no preconditions.
        let listed = unsafe { entry.enumerate_instance_extension_properties(None) };
        let listed = listed.check("vkEnumerateInstanceExtensionProperties")?;
        let has = |name: &CStr| listed.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let wanted = [properties2::NAME, portability_enumeration::NAME];
        let extensions: Vec<_> = wanted.into_iter().filter(|name| has(name)).map(CStr::as_ptr).collect();
        // Without this the loader hides drivers that are layered on another API.
        let portability =
            has(portability_enumeration::NAME).then_some(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        let info = vk::InstanceCreateInfo::default()
            .flags(portability.unwrap_or_default())
            .application_info(&application)
            .enabled_layer_names(layers)
            .enabled_extension_names(&extensions);
        let mut handle = vk::Instance::null();
        // SAFETY: `info` and what it points to outlive the call.
        unsafe { (entry.fp_v1_0().create_instance)(&info, std::ptr::null(), &mut handle) }
            .result()
            .check("vkCreateInstance")?;
        // SAFETY: the handle is a live instance, and the name ends with a null.
        let look_up = |name: &CStr| unsafe { entry.get_instance_proc_addr(handle, name.as_ptr()) };
        let raw = ash::Instance::from_parts_1_3(
            handle,
            ash::InstanceFnV1_0::load(loader_if(true, look_up)),
            ash::InstanceFnV1_1::load(loader_if(version >= vk::API_VERSION_1_1, look_up)),
            ash::InstanceFnV1_3::load(loader_if(false, look_up)),
        );
        let properties2 = has(properties2::NAME).then(|| properties2::InstanceFn::load(loader_if(true, look_up)));
        Ok(Self { raw, version, properties2 })
    }

    /// The queries of features and properties that take structure chains, if a device of this version has them.
    pub fn chained_queries(&self, device_version: u32) -> Option<ChainedQueries> {
        if device_version >= vk::API_VERSION_1_1 {
            let core = self.raw.fp_v1_1();
            return Some((core.get_physical_device_features2, core.get_physical_device_properties2));
        }
        let extension = self.properties2.as_ref()?;
        Some((extension.get_physical_device_features2_khr, extension.get_physical_device_properties2_khr))
    }
}
