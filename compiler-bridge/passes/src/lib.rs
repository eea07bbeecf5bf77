//! The passes that do not depend on the device. `pipeline` gives their order.
#![forbid(unsafe_code)]

mod address;
mod alias;
mod cases;
mod compact;
mod contract;
mod control_flow;
mod copies;
mod dead_code;
mod demand;
mod duplicate;
mod evaluate;
mod flatten;
mod hoist;
mod inline;
mod known_bits;
mod loads;
mod narrow;
mod params;
mod pipeline;
mod promote;
mod reducible;
mod repack;
mod scalarise;
mod selects;
mod shortcuts;
mod simplify;
mod spaces;
#[cfg(test)]
mod tests;
mod unroll;

pub use evaluate::float_bits;
pub use flatten::{FlattenError, MAX_INLINED_INSTRUCTIONS, flatten};
pub use hoist::hoist_invariants;
pub use inline::inline_call;
pub use known_bits::{Bits, KnownBits};
pub use pipeline::{optimise, split_vectors, tidy, unroll_partly};
pub use reducible::make_reducible;
