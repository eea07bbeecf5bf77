//! Optimisations that need a variant or a target. A shader is right without any of them.

pub mod barrier_fences;
mod chosen_buffers;
pub mod coarsen;
pub mod coarsen_groups;
mod float_atomics;
pub mod funnel_shifts;
mod global_ids;
pub mod guarded_reads;
mod guards;
mod gvn_hoist;
pub mod index_bounds;
pub mod indexed_arguments;
mod integer_pipes;
mod lockstep;
mod loop_hints;
pub mod merge_groups;
mod plain_loads;
mod prefetch;
pub mod privatise_counters;
mod reassociate;

use clvk_interface::{KernelSignature, Optimisations, Target};
use clvk_ir::{Function, Module};

use crate::Job;
use crate::lower::memory::Array;
use crate::workarounds::opt_barriers::opaque;

/// Replaces hand-written global ids and float atomics in an inlined and optimised kernel.
pub fn recognise_idioms(function: &mut Function, signature: &KernelSignature, module: &Module, target: &Target) {
    let allows = |optimisation| target.tuning.allows(optimisation);
    let has_ids = allows(Optimisations::GLOBAL_IDS) && global_ids::run(function, signature.uniform_work_groups);
    let has_sums = allows(Optimisations::FLOAT_ATOMICS) && float_atomics::run(function, target);
    if has_ids || has_sums {
        clvk_passes::tidy(function, module);
    }
}

/// Gives each group its own counters, in a function that has just been specialised.
pub fn count_in_groups<'a>(function: &mut Function, job: Job<'a>) -> Job<'a> {
    let Some(counting) = job.variant.grid.counting else { return job };
    Job { exchange_bytes: privatise_counters::run(function, counting, job), ..job }
}

/// Keeps words of local memory in registers, in a specialised and optimised function.
pub fn promote_local_words(function: &mut Function, job: Job) {
    let (tuning, variant) = (&job.target.tuning, job.variant);
    // A general variant's local arguments are parts of one array.
    let is_possible = job.usage.observes_work_groups && !job.numbers_work_items() && !variant.is_general;
    let words =
        if is_possible && tuning.allows(Optimisations::SCALAR_PROMOTION) { tuning.promoted_read_words } else { 0 };
    if words > 0 && clvk_passes::promote_local_words(function, job.module, variant.local_size, words, opaque) {
        clvk_passes::optimise(function, job.module, tuning);
    }
}

/// Branches once on a choice of buffers, in a function whose pointers are about to be lowered.
pub fn branch_on_buffers(function: &mut Function, job: Job) {
    let (tuning, variant) = (&job.target.tuning, job.variant);
    // A general variant's buffers share their bindings.
    let has_own_bindings = !variant.is_physical(job.target) && !variant.is_general;
    if tuning.branches_on_buffers
        && tuning.allows(Optimisations::CHOSEN_BUFFERS)
        && has_own_bindings
        && chosen_buffers::run(function)
    {
        clvk_passes::split_vectors(function, job.module);
        clvk_passes::tidy(function, job.module);
    }
}

/// Lets accesses share their arithmetic, once they have become indices.
pub fn share_indices(function: &mut Function, job: Job) {
    let tuning = &job.target.tuning;
    if tuning.shared_indices == 0 {
        return;
    }
    if tuning.allows(Optimisations::REASSOCIATE) && reassociate::run(function) {
        clvk_passes::tidy(function, job.module);
    }
    if tuning.allows(Optimisations::GVN_HOIST) {
        gvn_hoist::run(function, tuning.shared_indices);
    }
}

/// Starts a loop's loads ahead of their use, once accesses have been merged.
pub fn load_ahead(function: &mut Function, arrays: &[Array], job: Job) {
    /// A larger group's work-items have too few registers each.
    const LARGEST_GROUP: u32 = 256;
    let tuning = &job.target.tuning;
    let suits = job.variant.grid.is_sparse && job.work_items() <= LARGEST_GROUP;
    if suits && tuning.allows(Optimisations::EARLY_LOADS) && prefetch::run(function, arrays, tuning.early_words) {
        clvk_passes::tidy(function, job.module);
    }
}

/// Puts a legal function in the forms that the driver compiles best. A pass that simplifies would undo them.
pub fn suit_driver(function: &mut Function, arrays: &mut Vec<Array>, job: Job) {
    let tuning = &job.target.tuning;
    if tuning.allows(Optimisations::GUARDS) {
        guards::run(function, job);
    }
    if tuning.adds_in_multiplier {
        integer_pipes::run(function);
    }
    if !tuning.marks_read_only {
        plain_loads::run(function, arrays);
    }
    loop_hints::run(function, tuning.unrolling);
}
