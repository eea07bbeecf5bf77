#![forbid(unsafe_code)]

pub use clvk_interface::*;
