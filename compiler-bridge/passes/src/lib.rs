//! The passes that do not depend on the device. `pipeline` gives their order.
#![forbid(unsafe_code)]

mod address;
mod alias;
mod compact;
mod contract;
mod copies;
mod copy_forward;
mod dead_code;
mod demand;
mod duplicate;
mod early_loads;
mod evaluate;
mod if_convert;
mod infer_address_spaces;
mod inline;
mod jump_thread;
mod known_bits;
mod licm;
mod live_values;
mod load_store_elim;
mod local_promotion;
mod mem2reg;
mod narrow;
mod params;
mod pipeline;
mod reducible;
mod repack;
mod scalar_promotion;
mod scalarise;
mod simplify;
mod simplify_cfg;
mod subroutines;
mod switch_hoist;
mod tail_calls;
#[cfg(test)]
mod tests;
mod unroll;

pub use address::base_and_offset;
pub use dead_code::run as drop_dead_code;
pub use evaluate::{evaluate, float_bits, float_value};
pub use inline::{CALL_SIZE, InlineError, MAX_INLINED_INSTRUCTIONS, callees, inline_all, inline_call, reached};
pub use known_bits::{Bits, KnownBits};
pub use licm::hoist_invariants;
pub use live_values::pass_live_values;
pub use local_promotion::run as promote_local_words;
pub use params::remove_dominated_params;
pub use pipeline::{optimise, promote_scalars, split_vectors, tidy, unroll_partly};
pub use reducible::make_reducible;
pub use tail_calls::remove_from_cycles;
pub use unroll::SELECTED_BYTES;
