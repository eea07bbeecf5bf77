//! Differential testing: seeded random kernels whose results must match those of the host's C compiler.
//!
//! A kernel is legal OpenCL C and, after `host.h`, legal GNU C. It has no undefined behaviour, no data race and no
//! inexact arithmetic. Each statement has a line of its own, so that any can be taken out.

mod expression;
mod function;
mod model;
mod reduce;
mod run;
mod statement;
mod vector;

pub use reduce::reduce;
pub use run::{
    BUILD_OPTIONS, Digest, ITEMS, device_source, digest, initial_buffers, on_device, on_host, parse_recorded,
};

/// One kernel, with the types and functions that only it uses.
#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub text: String,
}

impl Case {
    pub fn new(seed: u64) -> Self {
        Self { seed, text: function::Generator::new(seed).program() }
    }

    /// Whether the kernel has so many calls that it needs subroutines. Drivers take seconds to compile such a case.
    pub fn has_deep_calls(&self) -> bool {
        function::Generator::new(self.seed).uses.deep_calls
    }

    fn kernel_name(&self) -> String {
        format!("k{}", self.seed)
    }
}
