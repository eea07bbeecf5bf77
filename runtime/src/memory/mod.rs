//! Pooled device memory, and the buffers in it.

mod buffer;
mod history;
mod mapping;
mod pool;
mod shared;

pub use buffer::{Buffer, Contents};
pub(crate) use history::{History, Tracked};
pub use mapping::{MapAccess, Mapping};
pub(crate) use pool::{Allocation, Pool};
