//! What a program binary carries besides the program: the shaders that its kernels have needed, and the driver's data.
//!
//! The compiler hands it back only to the build and target that wrote it, so its encoding may change at any time.

use std::sync::Arc;

use clvk_compiler_bridge::{KernelUsage, Shader, Variant};
use serde::{Deserialize, Serialize};

use super::compiled::{Saved, driver_key};
use super::executable::{Executable, KernelCode};

#[derive(Serialize, Deserialize)]
struct SavedKernel<'a> {
    usage: KernelUsage,
    driver: [u8; 32],
    #[serde(borrow)]
    variants: Vec<(Variant, Shader, &'a [u8])>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data is always serialisable")
}

impl Executable {
    /// The program's binary, with what has been compiled so far.
    pub fn binary(self: &Arc<Self>) -> Vec<u8> {
        let kernels: Vec<_> = self.kernels().map(KernelCode::save).collect();
        self.program.with_attachment(&encode(&kernels)).binary()
    }
}

impl<'a> KernelCode<'a> {
    /// Each kernel is encoded apart, so that only those that are used are decoded.
    fn loaded(self) -> Option<&'a [u8]> {
        postcard::from_bytes::<Vec<&[u8]>>(self.executable.program.attachment()).ok()?.get(self.index).copied()
    }

    fn save(self) -> Vec<u8> {
        let Some(usage) = self.variants().usage.get().cloned() else { return self.loaded().unwrap_or_default().into() };
        let entries = self.variants().entries();
        let variants = entries.iter().filter_map(|entry| {
            let (shader, data) = entry.contents()?;
            Some((entry.variant.clone(), shader.clone(), data))
        });
        encode(&SavedKernel { usage, driver: driver_key(self.device()).into(), variants: variants.collect() })
    }

    /// Gives the kernel the variants that its binary has, and returns its usage. Another driver's data is left out.
    pub fn restore(self) -> Option<KernelUsage> {
        let SavedKernel { usage, driver, variants } = postcard::from_bytes(self.loaded()?).ok()?;
        let is_same_driver = driver == <[u8; 32]>::from(driver_key(self.device()));
        for (variant, shader, data) in variants {
            let driver_data = if is_same_driver { data.into() } else { Vec::new() };
            self.variants().entry(&variant, Some(Saved { shader, driver_data }));
        }
        Some(usage)
    }
}
