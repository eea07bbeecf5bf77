//! The one table of settings: it drives parsing and is what `docs/configuration.md` is checked against.

use std::path::PathBuf;

use clvk_compiler_bridge::GpuFamily;

use super::value::{LogDestination, OpenClVersion, Ranged, Value, WorkaroundChanges};
use super::{Choice, Disabled};

/// A row of the table, as the manual shows it.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

macro_rules! settings {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:literal,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $help] pub $name: $type,)*
        }

        pub const TABLE: &[Description] =
            &[$(Description { name: stringify!($name), default: $default, help: $help.trim_ascii() }),*];

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: Value::parse($default).expect("the table's defaults are valid"),)* }
            }
        }

        impl Settings {
            /// `None` if there is no such setting; an error says what the value should be.
            pub(super) fn set(&mut self, name: &str, text: &str) -> Option<Result<(), String>> {
                match name {
                    $(stringify!($name) => Some(Value::parse(text).map(|value| self.$name = value)),)*
                    _ => None,
                }
            }
        }
    };
}

settings! {
    /// What to log: 0 nothing, 1 errors, 2 warnings too, 3 information too, 4 everything.
    log: Ranged<0, 4> = "0",
    /// Where the log goes: `stderr`, `stdout` or `file:PATH`. Empty means `stderr`, or logcat on Android.
    log_dest: LogDestination = "",
    /// A file to write a trace to, which Perfetto opens. `%p` stands for the process id.
    trace: Option<PathBuf> = "",
    /// One more settings file, read after the others.
    config_file: Option<PathBuf> = "",
    /// Whether compiled programs and pipelines are kept on disk.
    cache: bool = "1",
    /// The cache's folder. Empty means `clvk-rs` in the user's or the app's cache folder.
    cache_dir: Option<PathBuf> = "",
    /// The most that the cache may hold, in MiB. The entries used least recently go first.
    cache_size_mb: u32 = "512",
    /// Driver features and optimisations to do without, separated by commas. See [below](#getting-past-a-drivers-fault).
    disable: Disabled = "",
    /// Choices to start from in place of the GPU family's, such as `group_size=64,early_words=0`. [tuning.md](tuning.md#the-choices) lists them.
    tuning: Vec<Choice> = "",
    /// Workarounds to add or drop, such as `+pads_rows,-waits_at_fences`. [drivers.md](drivers.md#faults) lists them.
    workarounds: WorkaroundChanges = "",
    /// Whether buffer device addresses are used where the device has them. 0 forces bound mode.
    physical_addressing: bool = "1",
    /// Whether memory that the host and the device share is used as such. 0 manages it as a discrete GPU's.
    unified_memory: bool = "1",
    /// Whether the host may write straight to a discrete GPU's memory.
    mapped_device_memory: bool = "1",
    /// How many Vulkan queues to use, up to 4. 0 takes one for each OpenCL queue that exists when the device is opened.
    device_queues: Ranged<0, 4> = "0",
    /// The newest OpenCL version to report, as `1.2` or packed (`0x00402000`). Empty means 3.1, or 3.0 on a phone.
    opencl_version: Option<OpenClVersion> = "",
    /// Makes the device pass for `adreno`, `intel`, `mali`, `nvidia`, `powervr` or `generic`. Empty means its own identity.
    present_as: Option<GpuFamily> = "",
    /// `cl_khr_fp16` or `cl_khr_fp64`, to list them although the device [emulates them](maths.md#types-that-the-gpu-lacks).
    emulated_extensions: Vec<String> = "",
    /// Extensions to hide from applications, separated by commas.
    device_extensions_masked: Vec<String> = "",
    /// The number of compute units to report. 0 asks the driver, or estimates it from the model.
    max_compute_units: u32 = "0",
    /// A cap on the size of one buffer, in MiB. 0 leaves the device's own limit.
    max_mem_alloc_size_mb: u32 = "0",
    /// How much of the device's memory to report.
    percentage_of_available_memory_reported: Ranged<1, 100> = "100",
    /// The bytes of `printf` arguments that one launch can hold.
    printf_buffer_size: Ranged<64, 0x800_0000> = "1048576",
    /// Whether Vulkan's validation layer is switched on. It prints to `stdout`, or to logcat on Android.
    validation_layers: bool = "0",
    /// Checks each shader with `spirv-val`, which must be installed: 0 never, 1 logs a warning, 2 fails the launch.
    spirv_validation: Ranged<0, 2> = "0",
}
