//! What can be found out about a kernel without changing it.

mod addresses;
pub mod alignment;
pub mod barrier_slice;
pub mod cost;
pub mod intervals;
pub mod limits;
pub mod strides;
pub mod traffic;
pub mod usage;
