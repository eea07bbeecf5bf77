//! The layer next to the driver, which makes it look like the profile's device.

mod dma_buf;
mod features;
mod formats;
mod host_cache;
mod memory;
mod properties;
mod recorded;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Arc;

use ash::vk;
use parking_lot::RwLock;

use crate::{array, chain, find_function, misuse, profile, report, text};

/// `VkNegotiateLayerInterface` of the loader's vk_layer.h.
#[repr(C)]
struct Negotiation {
    s_type: u32,
    p_next: *mut c_void,
    interface_version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: *const c_void,
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LinkInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    /// 0 (`VK_LAYER_LINK_INFO`) when `link` is set.
    function: u32,
    link: *const Link,
}

/// `VkLayerDeviceLink`. `VkLayerInstanceLink` differs only in its last field, which is not used for it.
#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *const Link,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// What is below this layer. That is the loader's own end of the chain, the same for every instance.
struct Below {
    instance: ash::Instance,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
}

static BELOW: RwLock<Option<Arc<Below>>> = RwLock::new(None);

fn below() -> Arc<Below> {
    BELOW.read().clone().expect("an instance exists")
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(negotiation: *mut Negotiation) -> vk::Result {
    // SAFETY: the loader passes its structure to be filled.
    let negotiation = unsafe { &mut *negotiation };
    negotiation.interface_version = 2;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    negotiation.get_device_proc_addr = Some(get_device_proc_addr);
    negotiation.get_physical_device_proc_addr = null();
    vk::Result::SUCCESS
}

/// Takes this layer's link from a creation's chain, leaving the next layer's.
unsafe fn take_link(first: *const c_void, s_type: vk::StructureType) -> Link {
    // SAFETY: the loader puts a writable `LinkInfo` of this type in the chain, with a link for each layer.
    unsafe {
        let mut infos = chain(first).filter(|&node| (*node).s_type == s_type).map(|node| node.cast::<LinkInfo>());
        let info = infos.find(|&info| (*info).function == 0).expect("the loader links the layers");
        let link = *(*info).link;
        (*info).link = link.next;
        link
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on to functions that are looked up by their own names.
    unsafe {
        let get_instance_proc_addr =
            take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).get_instance_proc_addr;
        let create: vk::PFN_vkCreateInstance =
            std::mem::transmute(get_instance_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
        let result = create(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            let instance = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, *instance);
            *BELOW.write() = Some(Arc::new(Below { instance, get_instance_proc_addr }));
        }
        result
    }
}

fn is_offered(extension: &CStr) -> bool {
    // Debian's validation layer and SPIR-V tools are older than this one.
    let can_validate = extension != c"VK_KHR_shader_fma";
    can_validate && report::current().is_none_or(|report| report.lists(extension))
}

/// The driver's extensions: none of them on a phone, and with dma-bufs on the discrete GPU.
unsafe extern "system" fn enumerate_extensions(
    device: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    extensions: *mut vk::ExtensionProperties,
) -> vk::Result {
    let mut offered = Vec::new();
    if profile::current().phone.is_none() && layer.is_null() {
        // SAFETY: the caller passes a live device.
        offered =
            unsafe { below().instance.enumerate_device_extension_properties(device) }.expect("listing extensions");
        offered.retain(|it| it.extension_name_as_c_str().is_ok_and(is_offered));
        for name in dma_buf::EXTENSIONS.into_iter().filter(|_| profile::current().is_discrete()) {
            offered.retain(|it| it.extension_name_as_c_str() != Ok(name));
            offered.extend(vk::ExtensionProperties::default().spec_version(1).extension_name(name));
        }
    }
    // SAFETY: the caller passes a place for the count, and no array or one with that many entries.
    unsafe {
        let mut given = offered.len();
        if !extensions.is_null() {
            given = given.min(*count as usize);
            extensions.copy_from_nonoverlapping(offered.as_ptr(), given);
        }
        *count = given as u32;
        if given < offered.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}

static GET_DEVICE_PROC_ADDR_BELOW: RwLock<Option<vk::PFN_vkGetDeviceProcAddr>> = RwLock::new(None);

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the caller passes a valid description, and its arguments are passed on.
    unsafe {
        let extensions = array((*info).pp_enabled_extension_names, (*info).enabled_extension_count);
        if let (Some(_), Some(&extension)) = (profile::current().phone, extensions.first()) {
            misuse(format_args!("vkCreateDevice enables {}, which is not offered", text(extension)));
        }
        features::check_enabled(&*info);
        let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        *GET_DEVICE_PROC_ADDR_BELOW.write() = link.get_device_proc_addr;
        (below().instance.fp_v1_0().create_device)(physical, info, allocator, device)
    }
}

/// The driver's own function of this name. `F` must be its `PFN_` type.
unsafe fn driver_function<F>(device: vk::Device, name: &CStr) -> F {
    let look_up = GET_DEVICE_PROC_ADDR_BELOW.read().expect("a device exists");
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&look_up(device, name.as_ptr())) }
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes a live device and a C string.
    let (driver, name) =
        unsafe { (driver_function::<vk::PFN_vkVoidFunction>(device, CStr::from_ptr(name))?, text(name)) };
    let ours = find_function!(name, { "vkGetDeviceProcAddr" => get_device_proc_addr as PFN_vkGetDeviceProcAddr, });
    ours.or_else(|| memory::find(name)).or(Some(driver))
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes a C string.
    let core_name = unsafe { text(name) }.trim_end_matches("KHR");
    let ours = find_function!(core_name, {
        "vkGetInstanceProcAddr" => get_instance_proc_addr as PFN_vkGetInstanceProcAddr,
        "vkGetDeviceProcAddr" => get_device_proc_addr as PFN_vkGetDeviceProcAddr,
        "vkCreateInstance" => create_instance as PFN_vkCreateInstance,
        "vkCreateDevice" => create_device as PFN_vkCreateDevice,
        "vkEnumerateDeviceExtensionProperties" => enumerate_extensions as PFN_vkEnumerateDeviceExtensionProperties,
        "vkGetPhysicalDeviceExternalBufferProperties" => dma_buf::buffer_properties as PFN_vkGetPhysicalDeviceExternalBufferProperties,
        "vkGetPhysicalDeviceFeatures" => features::get as PFN_vkGetPhysicalDeviceFeatures,
        "vkGetPhysicalDeviceFeatures2" => features::get2 as PFN_vkGetPhysicalDeviceFeatures2,
        "vkGetPhysicalDeviceProperties" => properties::get as PFN_vkGetPhysicalDeviceProperties,
        "vkGetPhysicalDeviceProperties2" => properties::get2 as PFN_vkGetPhysicalDeviceProperties2,
        "vkGetPhysicalDeviceFormatProperties" => formats::get as PFN_vkGetPhysicalDeviceFormatProperties,
        "vkGetPhysicalDeviceFormatProperties2" => formats::get2 as PFN_vkGetPhysicalDeviceFormatProperties2,
        "vkGetPhysicalDeviceImageFormatProperties" => formats::get_image as PFN_vkGetPhysicalDeviceImageFormatProperties,
        "vkGetPhysicalDeviceImageFormatProperties2" => formats::get_image2 as PFN_vkGetPhysicalDeviceImageFormatProperties2,
        "vkGetPhysicalDeviceQueueFamilyProperties" => properties::get_queues as PFN_vkGetPhysicalDeviceQueueFamilyProperties,
        "vkGetPhysicalDeviceMemoryProperties" => memory::get as PFN_vkGetPhysicalDeviceMemoryProperties,
        "vkGetPhysicalDeviceMemoryProperties2" => memory::get2 as PFN_vkGetPhysicalDeviceMemoryProperties2,
    });
    // SAFETY: the caller's arguments, passed on.
    ours.or_else(|| unsafe { (BELOW.read().as_ref()?.get_instance_proc_addr)(instance, name) })
}
