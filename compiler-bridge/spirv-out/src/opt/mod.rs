//! Optimisations that need a variant or a target. A shader is right without any of them.

pub mod barrier_fences;
pub mod coarsen;
pub mod indexed_arguments;
