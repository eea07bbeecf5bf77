//! Pooled device memory, and the buffers in it.

mod buffer;
mod flat;
mod history;
mod mapping;
mod poison;
mod pool;
mod ranges;
mod shared;
mod unified;

pub use buffer::{Buffer, Contents};
pub(crate) use history::{History, Tracked};
pub use mapping::{MapAccess, Mapping};
pub(crate) use poison::{Coverage, Poison, PoisonCount};
pub(crate) use pool::{Allocation, Pool};
pub use unified::Residence;
