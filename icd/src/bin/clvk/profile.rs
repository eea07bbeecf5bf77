//! Devices to compile for when there is none at hand.

use clvk_compiler_bridge::{Addressing, FloatSupport, Target};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Profile {
    /// Vulkan 1.3 with 64-bit integers, halves and doubles
    Desktop,
    /// Vulkan 1.0 with no optional feature
    Android7,
    /// Vulkan 1.1 with 16-bit integers
    Android11,
    /// Vulkan 1.3 with device addresses and halves, but no 64-bit integers or doubles
    Android14,
}

impl Profile {
    pub fn target(self) -> Target {
        match self {
            Self::Android7 => Target::default(),
            Self::Android11 => Target {
                opencl_version: 310,
                spirv_minor_version: 3,
                int16: true,
                max_invocations: 512,
                ..Self::Android7.target()
            },
            Self::Android14 => Target {
                addressing: Addressing::Physical,
                spirv_minor_version: 5,
                int8: true,
                memory_model: true,
                storage8: true,
                storage16: true,
                float16: Some(FloatSupport::default()),
                local_memory_bytes: 32 << 10,
                ..Self::Android11.target()
            },
            Self::Desktop => Target {
                int64: true,
                int64_atomics: true,
                float64: Some(FloatSupport::default()),
                max_invocations: 1024,
                local_memory_bytes: 48 << 10,
                ..Self::Android14.target()
            },
        }
    }
}
