//! A question that only running a shader on the device can answer.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;

/// Finds out whether a driver's `Fma` rounds once. That opens the device, so it is asked only where the answer is used.
#[derive(Clone, Serialize)]
pub struct FmaProbe {
    /// Names the GPU and the driver's build. The answers follow from it, so it stands for them in cache keys.
    pub driver: [u8; 32],
    /// Takes a float's width in bits. Without an answer it says no.
    #[serde(skip)]
    pub ask: Arc<dyn Fn(u32) -> bool + Send + Sync>,
}

impl PartialEq for FmaProbe {
    fn eq(&self, other: &Self) -> bool {
        self.driver == other.driver
    }
}

impl Eq for FmaProbe {}

impl Hash for FmaProbe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.driver.hash(state);
    }
}

impl std::fmt::Debug for FmaProbe {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("FmaProbe").finish_non_exhaustive()
    }
}
