//! OpenCL's objects on Vulkan. Callers check arguments against the OpenCL specification first.

mod capabilities;
mod error;
mod outline;

pub use capabilities::*;
pub use error::{Error, ErrorKind, Result};
pub use outline::*;
