//! The devices that tests run on. The test `libvulkan` (tests/vulkan) defines what each one offers.

pub(super) const VARIABLE: &str = "TEST_VULKAN_PROFILE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    /// The driver as it is.
    Physical,
    /// The driver as it is, with `CLVK_PHYSICAL_ADDRESSING=0`.
    Bound,
    /// A discrete GPU's memory: the host cannot map what is local to the device.
    Discrete,
    Android7,
    Android11,
    Android14,
    /// A Vulkan 1.2 device with device addresses, under Android 11's Vulkan 1.1 loader.
    OldLoader,
    /// A Vulkan 1.2 device whose feature query denies device addresses.
    NoDeviceAddress,
    /// Lavapipe with the identity and limits of the driver report at `TEST_VULKAN_REPORT`. It runs only when it is named.
    Recorded,
}

use Profile::*;

impl Profile {
    /// Where a test runs unless it names its profiles.
    pub const EVERYDAY: &[Self] = &[Physical, Bound, Discrete, Android7, Android11, Android14];
    /// `Discrete` compiles as `Physical` does. Only on `OldLoader` does a shader have to name the SPIR-V extensions
    /// that Vulkan 1.2 took in.
    pub(super) const FOR_KERNELS: &[Self] = &[Physical, Bound, Android7, Android11, Android14, OldLoader];
    const ALL: [Self; 8] = [Physical, Bound, Discrete, Android7, Android11, Android14, OldLoader, NoDeviceAddress];

    pub fn name(self) -> &'static str {
        match self {
            Physical => "physical",
            Bound => "bound",
            Discrete => "discrete",
            Android7 => "android7",
            Android11 => "android11",
            Android14 => "android14",
            OldLoader => "old-loader",
            NoDeviceAddress => "no-device-address",
            Recorded => "recorded",
        }
    }

    pub(super) fn from_name(name: &str) -> Self {
        let found = Self::ALL.into_iter().chain([Recorded]).find(|profile| profile.name() == name);
        found.unwrap_or_else(|| panic!("no profile is named {name:?}; there are {:?}", Self::ALL.map(Self::name)))
    }

    /// Whether a test that is registered for `profiles` runs here.
    pub(super) fn runs(self, profiles: &[Self]) -> bool {
        profiles.contains(&self) || self == Recorded && [Physical, Android7].iter().all(|it| profiles.contains(it))
    }

    /// The profile that the calling test runs on.
    pub fn current() -> Self {
        Self::from_name(&std::env::var(VARIABLE).expect("not inside a test"))
    }

    /// Those in the comma-separated `CLVK_TEST_PROFILES`, or all.
    pub(super) fn selected() -> Vec<Self> {
        std::env::var("CLVK_TEST_PROFILES")
            .map_or(Self::ALL.into(), |names| names.split(',').map(Self::from_name).collect())
    }
}
