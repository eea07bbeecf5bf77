//! What a device may report of the languages that it takes.

pub use clvk_opencl_c::features::{Named, VERSIONS, extensions, optional_features};
pub use clvk_opencl_c::options::Version;
