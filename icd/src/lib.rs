//! OpenCL's C API. This layer checks and converts arguments; the objects behind it are the runtime's.
#![allow(non_snake_case, reason = "the crate's name gives the library's, libOpenCL.so")]

mod api;
mod boundary;
mod dispatch;
