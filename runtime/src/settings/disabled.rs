//! The value of the `disable` setting.

use bitflags::{Flags, bitflags};
use clvk_compiler_bridge::Optimisations;

use super::value::Value;

bitflags! {
    /// Optional parts of Vulkan, each of which the library can do without.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DriverFeatures: u32 {
        const DEVICE_ADDRESSES = 1 << 0;
        const INT8 = 1 << 1;
        const INT16 = 1 << 2;
        const INT64 = 1 << 3;
        const STORAGE8 = 1 << 4;
        const STORAGE16 = 1 << 5;
        const FLOAT16 = 1 << 6;
        const FLOAT64 = 1 << 7;
        const FLOAT_CONTROLS = 1 << 8;
        const FLOAT_ATOMICS = 1 << 9;
        const FUSED_FMA = 1 << 10;
        const HARDWARE_MATHS = 1 << 11;
        const DOT_PRODUCT = 1 << 12;
        const SUBGROUPS = 1 << 13;
        const MEMORY_MODEL = 1 << 14;
        const HOST_IMPORT = 1 << 15;
        const SPARSE_BINDING = 1 << 16;
        const TIMESTAMPS = 1 << 17;
        const OPENGL_IMPORT = 1 << 18;
    }
}

/// What the user has turned off, to get past a driver's fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disabled {
    pub features: DriverFeatures,
    pub optimisations: Optimisations,
}

impl Disabled {
    /// Every name that the setting takes: the driver's features, then the compiler's optimisations.
    pub fn names() -> impl Iterator<Item = String> {
        let features = DriverFeatures::FLAGS.iter().map(|flag| flag.name());
        features.chain(Optimisations::FLAGS.iter().map(|flag| flag.name())).map(str::to_ascii_lowercase)
    }
}

impl Value for Disabled {
    fn parse(text: &str) -> Result<Self, String> {
        let mut disabled = Self::default();
        for name in Vec::<String>::parse(text)?.iter().map(|name| name.to_ascii_uppercase()) {
            match (DriverFeatures::from_name(&name), Optimisations::from_name(&name)) {
                (Some(feature), _) => disabled.features |= feature,
                (_, Some(optimisation)) => disabled.optimisations |= optimisation,
                _ => return Err(format!("a list of these: {}", Self::names().collect::<Vec<_>>().join(", "))),
            }
        }
        Ok(disabled)
    }
}
