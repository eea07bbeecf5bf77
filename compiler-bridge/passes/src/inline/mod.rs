//! Makes one function of a kernel and all that it calls.
//!
//! A kernel that stays within the device's budget has every call inlined. In a larger one, each big function with several
//! callers becomes a subroutine instead, so that the result grows only as the source does.
//!
//! A function that is called from several places is flattened and simplified first. One that is called from one place
//! is inlined as it stands, so that a long chain of calls is copied once.

mod call;
mod graph;

use clvk_interface::{Optimisations, Tuning};
use clvk_ir::{Block, Builder, EntityRef, Function, FunctionId, Module, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

pub use call::inline_call;
use graph::CallGraph;
pub use graph::{callees, reached};

use crate::compact::compacted;
use crate::pipeline::{optimise, prepare_callee};
use crate::subroutines;

/// The most instructions and blocks that one function may have once its calls are inlined.
pub const MAX_INLINED_INSTRUCTIONS: usize = 4_000_000;

/// About what entering and leaving a subroutine adds to the code, in instructions.
pub const CALL_SIZE: usize = 40;

/// The least that a function must reach to be a subroutine.
#[derive(Clone, Copy)]
struct Threshold {
    size: usize,
    /// Its size, times the growth that its copies would cause. The smaller a function is, the larger the share of its time
    /// that a call would cost.
    worth: usize,
}

const USUAL: Threshold = Threshold { size: CALL_SIZE, worth: 200_000 };

/// A kernel that has more instructions than this even with subroutines is *huge*. A driver takes minutes over it, so it is
/// made as small as it can be: far smaller functions are shared, and each has one body.
const HUGE_SIZE: usize = 48_000;
/// What gave Cycles's kernels the least SPIR-V. One load may become dozens of instructions.
const IF_HUGE: Threshold = Threshold { size: 15, worth: 10_000 };

/// Why a kernel cannot be made into one function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InlineError {
    #[error("function '{0}' is called but never defined")]
    Undefined(String),
    #[error("function '{0}' is recursive, which OpenCL does not allow")]
    Recursive(String),
    #[error("function '{0}' exceeds the inlined size limit of {MAX_INLINED_INSTRUCTIONS} instructions")]
    TooLarge(String),
}

/// Gives an optimised function that does what `root` does and has no calls. A call of an undefined function is an error
/// only if it survives.
pub fn inline_all(module: &Module, root: FunctionId, tuning: &Tuning) -> Result<Function, InlineError> {
    let graph = CallGraph::new(module, root)?;
    let mut inliner = Inliner { module, tuning, prepared: FxHashMap::default(), shared: FxHashSet::default() };
    let budget = if tuning.allows(Optimisations::INLINE) { tuning.inlined_size } else { 0 };
    let may_share = inliner.size_if_inlined(&graph) > budget;
    inliner.prepare_all(&graph, may_share.then_some(USUAL))?;
    // The first estimate was of code that had not been simplified.
    if may_share && inliner.size_if_inlined(&graph) <= budget {
        inliner.shared.clear();
    }
    let mut function = inliner.flatten(root, false)?;
    let shared_size: usize = inliner.shared.iter().map(|&id| own_size(inliner.body(id))).sum();
    let size = own_size(&function).saturating_add(shared_size);
    let is_huge = shared_size > 0 && size > HUGE_SIZE;
    if is_huge {
        (inliner.prepared, inliner.shared) = Default::default();
        inliner.prepare_all(&graph, Some(IF_HUGE))?;
        function = inliner.flatten(root, false)?;
    }
    if inliner.shared.is_empty() {
        drop(inliner);
        optimise(&mut function, module, tuning);
    } else {
        let callers_first = graph.callees_first.iter().rev().filter(|id| inliner.shared.contains(id));
        let bodies = callers_first.map(|&id| Ok((id, inliner.flatten(id, false)?))).collect::<Result<_, _>>()?;
        function = subroutines::combine(function, bodies, is_huge, module, tuning);
        if !is_huge && fits_after_all(inliner.size_if_inlined(&graph), size, function.instructions().count(), budget) {
            inliner.shared.clear();
            function = inliner.flatten(root, false)?;
            optimise(&mut function, module, tuning);
        }
    }
    match callees(&function).first() {
        Some(&undefined) => Err(InlineError::Undefined(module.functions[undefined].name.clone())),
        None => Ok(function),
    }
}

/// Code that works through pointers to its caller's arrays, or switches on an argument, may lose nine tenths once it is
/// inlined. The share that the optimiser left of the form with subroutines predicts that.
fn fits_after_all(if_inlined: usize, with_subroutines: usize, optimised: usize, budget: usize) -> bool {
    // The first bounds our own time, and the second leaves room for a poor guess.
    if_inlined / 4 <= budget && if_inlined as u64 * optimised as u64 / with_subroutines as u64 <= budget as u64 / 2
}

struct Inliner<'a> {
    module: &'a Module,
    tuning: &'a Tuning,
    prepared: FxHashMap<FunctionId, Function>,
    /// The functions that will be subroutines.
    shared: FxHashSet<FunctionId>,
}

impl Inliner<'_> {
    fn body(&self, id: FunctionId) -> &Function {
        self.prepared.get(&id).unwrap_or(&self.module.functions[id])
    }

    /// An image built-in has code for every format and sampler, of which a launch leaves a few instructions.
    fn shrinks_at_launch(&self, id: FunctionId) -> bool {
        let function = &self.module.functions[id];
        function.is_built_in && function.params.contains(&Type::IMAGE)
    }

    fn size_if_inlined(&self, graph: &CallGraph) -> usize {
        let mut sizes = FxHashMap::default();
        let mut size = 0;
        for &id in &graph.callees_first {
            let whole = callees(self.body(id))
                .iter()
                .map(|callee| sizes[callee])
                .fold(own_size(self.body(id)), usize::saturating_add);
            size = if self.shrinks_at_launch(id) { CALL_SIZE } else { whole };
            sizes.insert(id, size);
        }
        size
    }

    /// Simplifies each function that has several callers. With a `threshold`, some become subroutines.
    fn prepare_all(&mut self, graph: &CallGraph, threshold: Option<Threshold>) -> Result<(), InlineError> {
        for (&id, &sites) in graph.callees_first.iter().filter_map(|id| graph.call_sites.get_key_value(id)) {
            if sites > 1 && !self.module.functions[id].is_declaration() {
                self.prepare(id, sites, threshold.filter(|_| !self.shrinks_at_launch(id)))?;
            }
        }
        Ok(())
    }

    fn prepare(&mut self, id: FunctionId, sites: usize, threshold: Option<Threshold>) -> Result<(), InlineError> {
        let may_share = threshold.is_some();
        let mut function = self.flatten(id, may_share)?;
        prepare_callee(&mut function, self.module, self.tuning);
        let size = own_size(&function) + CALL_SIZE * callees(&function).len();
        let worth = size.saturating_mul(size).saturating_mul(sites - 1);
        let is_worth_it = threshold.is_some_and(|least| size >= least.size && worth >= least.worth);
        let is_asked_for = !self.tuning.allows(Optimisations::INLINE) && !self.module.functions[id].is_built_in;
        // Only each caller's own constants can show that a call of an undefined function is dead.
        let needs_inlining = size.saturating_mul(sites) <= self.tuning.inlined_size
            && callees(&function).iter().any(|&callee| self.module.functions[callee].is_declaration());
        if may_share && (is_worth_it || is_asked_for) && !needs_inlining {
            self.shared.insert(id);
        }
        self.prepared.insert(id, function);
        Ok(())
    }

    /// A copy that calls only subroutines, undefined functions and, if it is `for_measuring`, image built-ins.
    fn flatten(&self, id: FunctionId, for_measuring: bool) -> Result<Function, InlineError> {
        inline_callees(self.body(id), |callee| {
            let stays = self.shared.contains(&callee) || for_measuring && self.shrinks_at_launch(callee);
            Some(self.body(callee)).filter(|body| !stays && !body.is_declaration())
        })
    }
}

/// A copy of `function` with each call inlined for which `body_of` has a body, and likewise the calls in those.
pub(crate) fn inline_callees<'a>(
    function: &Function,
    body_of: impl Fn(FunctionId) -> Option<&'a Function>,
) -> Result<Function, InlineError> {
    let mut function = compacted(function);
    let mut next = 0;
    while next < function.blocks.len() {
        let block = Block::new(next);
        next += 1;
        let insts = std::mem::take(&mut function[block].insts);
        let terminator = std::mem::take(&mut function[block].terminator);
        let mut builder = Builder::new(&mut function, block);
        for value in insts {
            let callee = if let Op::Call(callee) = builder.function[value].op { body_of(callee) } else { None };
            let Some(callee) = callee else {
                builder.function.blocks[builder.block].insts.push(value);
                continue;
            };
            if own_size(builder.function) + own_size(callee) > MAX_INLINED_INSTRUCTIONS {
                return Err(InlineError::TooLarge(function.name));
            }
            builder.function.resolve_args(value);
            let arguments = builder.function[value].args.clone();
            let result = inline_call(&mut builder, callee, &arguments);
            builder.function.replace(value, result);
        }
        builder.terminate(terminator);
    }
    function.resolve_aliases();
    Ok(function)
}

pub(crate) fn own_size(function: &Function) -> usize {
    function.values.len() + function.blocks.len()
}

#[cfg(test)]
mod tests {
    use super::fits_after_all;

    #[test]
    fn only_code_that_shrinks_much_is_inlined_after_all() {
        let fits = |if_inlined, optimised| fits_after_all(if_inlined, 30_000, optimised, 120_000);
        assert_eq!([fits(350_000, 3000), fits(350_000, 25_000), fits(900_000, 1000)], [true, false, false]);
    }
}
