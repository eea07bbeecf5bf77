//! OpenCL C or Kernel SPIR-V in; Vulkan SPIR-V and a typed kernel interface out.
//!
//! A [`Compiler`] serves one device and makes [`Program`]s. An executable program has [`Kernel`]s, each of which gives
//! a [`Shader`] for a [`Variant`].
#![forbid(unsafe_code)]

mod binary;
mod cache;
mod compiled;
mod compiler;
mod cxx;
mod error;
mod kernel;
pub mod language;
mod link;
mod program;
mod spirv;
mod support;
mod unit;
mod worker;

pub use binary::ProgramKind;
pub use cache::Cache;
pub use clvk_interface::*;
pub use compiler::{Compiler, HostServices, Input};
pub use error::{Error, ErrorKind};
pub use kernel::Kernel;
pub use program::Program;
pub use spirv::Spirv;
pub use worker::RunOnThread;
