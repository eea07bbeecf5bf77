//! The simulated devices, chosen by `TEST_VULKAN_PROFILE`.

use std::sync::LazyLock;

use ash::vk::{API_VERSION_1_0, API_VERSION_1_1, API_VERSION_1_2, API_VERSION_1_3};

use crate::report;

#[derive(Clone, Copy)]
pub struct Profile {
    pub name: &'static str,
    pub loader_version: u32,
    pub device_version: u32,
    /// Whether a feature, by ash's name for it, is left on.
    pub has_feature: fn(&str) -> bool,
    /// A phone has these limits, no extensions, and storage images in the mandatory formats only.
    pub phone: Option<Phone>,
    pub memory: Memory,
    pub has_timer: bool,
}

/// The memory types that the device offers.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Drivers,
    /// The host cannot map what is local to the device.
    Discrete,
    /// One type, which the host does not cache.
    Uncached,
    /// One type that is coherent and one that is cached, as on many Mali GPUs.
    CoherentOrCached,
}

impl Profile {
    pub fn is_discrete(&self) -> bool {
        self.memory == Memory::Discrete
    }
}

#[derive(Clone, Copy)]
pub struct Phone {
    pub storage_buffers: u32,
    pub invocations: u32,
    pub local_memory: u32,
}

const NEWEST: u32 = API_VERSION_1_3;

const DRIVER: Profile = Profile {
    name: "physical",
    loader_version: NEWEST,
    device_version: NEWEST,
    has_feature: |_| true,
    phone: None,
    memory: Memory::Drivers,
    has_timer: true,
};

const ANDROID_7: &[&str] = &["robust_buffer_access"];
const ANDROID_11: &[&str] = &["shader_int16", "variable_pointers", "variable_pointers_storage_buffer"];
const ANDROID_14: &[&str] = &[
    "buffer_device_address",
    "shader_float16",
    "shader_int8",
    "storage_buffer16_bit_access",
    "storage_buffer8_bit_access",
    "timeline_semaphore",
    // Vulkan 1.3 requires the rest.
    "compute_full_subgroups",
    "host_query_reset",
    "maintenance4",
    "pipeline_creation_cache_control",
    "shader_integer_dot_product",
    "shader_subgroup_extended_types",
    "shader_zero_initialize_workgroup_memory",
    "subgroup_broadcast_dynamic_id",
    "subgroup_size_control",
    "synchronization2",
    "uniform_buffer_standard_layout",
    "vulkan_memory_model",
    "vulkan_memory_model_device_scope",
];

const PROFILES: &[Profile] = &[
    DRIVER,
    Profile { name: "bound", ..DRIVER },
    Profile { name: "discrete", memory: Memory::Discrete, ..DRIVER },
    Profile {
        name: "android7",
        loader_version: API_VERSION_1_0,
        device_version: API_VERSION_1_0,
        has_feature: |name| ANDROID_7.contains(&name),
        phone: Some(Phone { storage_buffers: 4, invocations: 128, local_memory: 16 << 10 }),
        memory: Memory::Uncached,
        has_timer: false,
    },
    Profile {
        name: "android11",
        loader_version: API_VERSION_1_1,
        device_version: API_VERSION_1_1,
        has_feature: |name| [ANDROID_7, ANDROID_11].iter().any(|names| names.contains(&name)),
        phone: Some(Phone { storage_buffers: 24, invocations: 512, local_memory: 16 << 10 }),
        memory: Memory::CoherentOrCached,
        ..DRIVER
    },
    Profile {
        name: "android14",
        has_feature: |name| [ANDROID_7, ANDROID_11, ANDROID_14].iter().any(|names| names.contains(&name)),
        phone: Some(Phone { storage_buffers: 31, invocations: 512, local_memory: 32 << 10 }),
        ..DRIVER
    },
    Profile {
        name: "old-loader",
        loader_version: API_VERSION_1_1,
        device_version: API_VERSION_1_2,
        has_timer: false,
        ..DRIVER
    },
    Profile {
        name: "recorded",
        has_feature: |name| report::current().is_some_and(|report| report.has(name)),
        ..DRIVER
    },
    Profile {
        name: "no-device-address",
        device_version: API_VERSION_1_2,
        has_feature: |name| !name.starts_with("buffer_device_address"),
        ..DRIVER
    },
];

pub fn current() -> &'static Profile {
    static CURRENT: LazyLock<Profile> = LazyLock::new(|| {
        let name = std::env::var("TEST_VULKAN_PROFILE").expect("TEST_VULKAN_PROFILE is not set");
        let profile =
            *PROFILES.iter().find(|profile| profile.name == name).expect("TEST_VULKAN_PROFILE names no profile");
        let recorded_version = report::current().map(|report| report.number::<u32>("api_version") & !0xfff);
        Profile { device_version: recorded_version.unwrap_or(NEWEST).min(profile.device_version), ..profile }
    });
    &CURRENT
}
