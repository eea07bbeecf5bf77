//! The entry points: a module for each chapter of the specification.

mod arguments;
mod command_buffer;
mod context;
mod device;
mod enqueue;
mod event;
mod external;
mod graphics;
mod kernel;
mod launch;
mod lookup;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod semaphore;
mod series;
mod unsupported;

pub use arguments::*;
pub use command_buffer::*;
pub use context::*;
pub use device::*;
pub use enqueue::*;
pub use event::*;
pub use graphics::*;
pub use kernel::*;
pub use launch::*;
pub use lookup::*;
pub use memory::*;
pub use platform::*;
pub use program::*;
pub use queue::*;
pub use sampler::*;
pub use semaphore::*;
use series::Series;
pub use unsupported::*;

/// What every chapter needs.
mod prelude {
    pub use std::ffi::{c_char, c_void};
    pub use std::sync::Arc;

    pub use clvk_icd_macros::entry_point;
    pub use clvk_runtime as runtime;
    pub use opencl_sys::*;
    pub use parking_lot::Mutex;

    pub use super::{Context, Device, Events, Memory, Queue};
    pub use crate::boundary::*;
}
