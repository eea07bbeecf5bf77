//! Instances: the profile's version and extensions, with validation and our layer switched on.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use ash::ext::debug_utils;
use ash::vk;
use parking_lot::Mutex;

use super::real;
use crate::{array, misuse, profile};

static MESSENGERS: Mutex<Vec<(vk::Instance, vk::DebugUtilsMessengerEXT)>> = Mutex::new(Vec::new());

/// Long runs, and machines without the validation layer, set `TEST_VULKAN_VALIDATE=0`.
pub fn validating() -> bool {
    std::env::var_os("TEST_VULKAN_VALIDATE").is_none_or(|value| value != "0")
}

pub unsafe extern "system" fn enumerate_version(version: *mut u32) -> vk::Result {
    // SAFETY: the caller passes a place for the version.
    unsafe {
        let result = real::<vk::PFN_vkEnumerateInstanceVersion>("vkEnumerateInstanceVersion")(version);
        *version = (*version).min(profile::current().loader_version);
        result
    }
}

pub unsafe extern "system" fn enumerate_extensions(
    layer: *const c_char,
    count: *mut u32,
    extensions: *mut vk::ExtensionProperties,
) -> vk::Result {
    let real: vk::PFN_vkEnumerateInstanceExtensionProperties = real("vkEnumerateInstanceExtensionProperties");
    // SAFETY: the caller passes a place for the count; otherwise its arguments are passed on.
    unsafe {
        if profile::current().phone.is_none() {
            return real(layer, count, extensions);
        }
        *count = 0;
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn on_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _user: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, whose message is a C string.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    misuse(message)
}

fn debug_functions(instance: vk::Instance) -> debug_utils::InstanceFn {
    let look_up: vk::PFN_vkGetInstanceProcAddr = real("vkGetInstanceProcAddr");
    // SAFETY: the instance is live, and the name is a C string.
    debug_utils::InstanceFn::load(|name| unsafe { look_up(instance, name.as_ptr()) }.map_or(null(), |f| f as *const _))
}

pub unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    let profile = profile::current();
    // SAFETY: the caller passes a valid description.
    let (info, mut application, mut extensions) = unsafe {
        let extensions = array((*info).pp_enabled_extension_names, (*info).enabled_extension_count);
        (*info, (*info).p_application_info.as_ref().copied().unwrap_or_default(), extensions.to_vec())
    };
    if profile.phone.is_some() && !extensions.is_empty() {
        misuse("vkCreateInstance enables an extension that is not offered");
    }
    if profile.loader_version == vk::API_VERSION_1_0 && application.api_version >= vk::API_VERSION_1_1 {
        misuse("vkCreateInstance asks a Vulkan 1.0 loader for a later version");
    }
    application.api_version = application.api_version.min(profile.loader_version);

    let mut layers = vec![c"VK_LAYER_CLVK_simulated_device".as_ptr()];
    let mut checks = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let mut info = info.application_info(&application);
    if validating() {
        layers.insert(0, c"VK_LAYER_KHRONOS_validation".as_ptr());
        extensions.extend([debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
        info = info.push_next(&mut checks);
    }
    let info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
    // SAFETY: the description is the caller's, with additions that outlive the call.
    let result = unsafe { real::<vk::PFN_vkCreateInstance>("vkCreateInstance")(&info, allocator, instance) };
    if result == vk::Result::ERROR_LAYER_NOT_PRESENT {
        misuse("the validation layer is not installed; `make test` installs it");
    }
    if result == vk::Result::SUCCESS && validating() {
        // SAFETY: the call has stored the new instance.
        listen(unsafe { *instance });
    }
    result
}

fn listen(instance: vk::Instance) {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(on_message));
    let mut messenger = vk::DebugUtilsMessengerEXT::null();
    // SAFETY: the instance is live and has the extension enabled.
    let result = unsafe {
        (debug_functions(instance).create_debug_utils_messenger_ext)(instance, &info, null(), &mut messenger)
    };
    result.result().expect("listening to the validation layer");
    MESSENGERS.lock().push((instance, messenger));
}

pub unsafe extern "system" fn destroy(instance: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    for (_, messenger) in MESSENGERS.lock().extract_if(.., |(owner, _)| *owner == instance) {
        // SAFETY: the messenger belongs to this instance, which is still live.
        unsafe { (debug_functions(instance).destroy_debug_utils_messenger_ext)(instance, messenger, null()) };
    }
    // SAFETY: the caller's arguments, passed on.
    unsafe { real::<vk::PFN_vkDestroyInstance>("vkDestroyInstance")(instance, allocator) }
}
