//! OpenCL's C API. This layer checks and converts arguments; the objects behind it are the runtime's.

mod api;
mod boundary;
mod dispatch;
