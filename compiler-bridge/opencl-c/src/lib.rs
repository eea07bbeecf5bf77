//! The OpenCL C front end: source text in, IR out.
#![forbid(unsafe_code)]

pub mod diagnostics;
pub mod features;
pub mod limits;
pub mod literal;
pub mod options;
pub mod preprocess;
pub mod session;
pub mod source;
pub mod symbol;
pub mod token;
