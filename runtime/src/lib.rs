//! OpenCL's objects on Vulkan. Callers check arguments against the OpenCL specification first.

pub mod cache;
mod capabilities;
mod clock;
mod command;
mod command_buffer;
mod context;
mod device;
mod error;
mod event;
mod image;
mod kernel;
mod logging;
mod memory;
mod printf;
pub mod program;
mod queue;
mod semaphore;
pub mod settings;
mod stream;
pub mod trace;
mod vulkan;

pub use capabilities::*;
pub use clock::now;
pub use clvk_compiler_bridge::Workarounds;
pub use command::{Command, Pattern, Place};
pub use command_buffer::CommandBuffer;
pub use context::Context;
pub use device::{Device, devices};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Status, Times};
pub use image::{Image, ImageDescription, ImageFormat};
pub use kernel::{ArgumentValue, Executable, Kernel, Launch, LoadedProgram, NdRange};
pub use memory::{Buffer, Callback, Contents, HostMemory, MapAccess, Mapping};
pub use queue::{Queue, QueueProperties, Submission};
pub use semaphore::Semaphore;
pub use vulkan::LOADER as VULKAN_LOADER;
