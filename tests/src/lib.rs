//! End-to-end testing: a safe OpenCL wrapper, and a harness that runs each test on several simulated devices.
//! docs/testing.md explains how to add a test.

pub mod cl;
pub mod harness;
pub mod kernel_file;
pub mod random;
pub mod usage;
pub mod vulkan;

pub use cl::{Arg, Buffer, Cl, Event, Image, Kernel, Program, Queue, Range, Sampler, Status};
pub use harness::{Profile, capture_stdout, eventually, output_of, process, skip};
#[doc(hidden)]
pub use inventory;
pub use opencl_sys as sys;
