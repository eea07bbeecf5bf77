//! What can be found out about a kernel without changing it.

pub mod usage;
pub mod uses;
