//! The plain data that passes between the runtime and the compiler.
//!
//! The runtime describes a device with a [`Target`]. A build gives a [`KernelSignature`] for each kernel, and its
//! first use a [`KernelUsage`]. For a launch the runtime names a [`Variant`] and gets a [`Shader`], which says what
//! to bind and which words to pass.
#![forbid(unsafe_code)]

mod channels;
mod probe;
mod program_data;
mod shader;
mod signature;
mod target;
mod tuning;
mod variant;
mod workarounds;

pub use channels::*;
pub use probe::*;
pub use program_data::*;
pub use shader::*;
pub use signature::*;
pub use target::*;
pub use tuning::*;
pub use variant::*;
pub use workarounds::*;
