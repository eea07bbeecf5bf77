//! The text form, for dumps and tests.
//!
//! ```text
//! pointer_bits 64
//! g0 = internal constant "table" 8 align 4 [01000000] pointer 4 g1 0
//!
//! f0 = external "scale"(global*, f32) void {
//!   s0 = slot 16 align 4
//! b0:
//!   v0 = load.4 f32 $0
//!   v1 = fmul f32 contract v0, 2.0:f32
//!   v2 = flt bool v1, $1
//!   branch v2, b1(v1), b1($1)
//! b1(v3 f32):
//!   store.4 $0, v3
//!   return
//! }
//! ```
//!
//! `$0` is a parameter, and `;` starts a comment. Kernel signatures are not part of the text.

mod names;
mod parse;
mod print;

pub use names::{parse_op, parse_type};
pub use parse::{ParseError, parse_module};
