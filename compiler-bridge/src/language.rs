//! What a device may report of the languages that it takes.

pub use clvk_opencl_c::features::{Named, VERSIONS, extensions, optional_features};
pub use clvk_opencl_c::options::Version;
pub use clvk_spirv_in::environment::{
    INSTRUCTION_SETS as SPIRV_INSTRUCTION_SETS, MINOR_VERSIONS as SPIRV_MINOR_VERSIONS,
    OPENCL_EXTENSIONS as SPIRV_OPENCL_EXTENSIONS, capabilities as spirv_capabilities, extensions as spirv_extensions,
};

/// The version of C++ for OpenCL that `-cl-std=CLC++` chooses, as major and minor, if the tools for it are installed.
pub fn cxx_version() -> Option<[u32; 2]> {
    crate::cxx::TOOLS.as_ref().map(|_| [1, 0])
}
