//! OpenCL's objects on Vulkan. Callers check arguments against the OpenCL specification first.

pub mod cache;
mod capabilities;
mod error;
mod logging;
mod outline;
mod printf;
pub mod program;
pub mod settings;
pub mod trace;

pub use capabilities::*;
pub use error::{Error, ErrorKind, Result};
pub use outline::*;
