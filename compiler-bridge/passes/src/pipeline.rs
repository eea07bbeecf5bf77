//! The order of the passes.

use clvk_interface::Tuning;
use clvk_ir::{Function, Module, verify};

use crate::{
    compact, contract, copies, copy_forward, dead_code, early_loads, if_convert, infer_address_spaces, jump_thread,
    load_store_elim, mem2reg, narrow, params, scalar_promotion, scalarise, simplify, simplify_cfg, switch_hoist,
    unroll,
};

/// Bounds every repetition, so that compile time stays linear.
const MAX_ROUNDS: usize = 32;

/// A name, and a function that says whether it changed anything. `Tuning::skipped` goes by the name.
#[derive(Clone, Copy)]
struct Pass(&'static str, fn(&mut Function, &Module, &Tuning) -> bool);

const SWITCH_HOIST: Pass = Pass("switch_hoist", |function, _, _| switch_hoist::run(function));
const COMPACT: Pass = Pass("compact", |function, _, _| compact::run(function));
const CONTRACT: Pass = Pass("contract", |function, _, _| contract::run(function));
const COPY_FORWARD: Pass = Pass("copy_forward", |function, _, _| copy_forward::run(function));
const SIMPLIFY_CFG: Pass = Pass("simplify_cfg", |function, _, _| simplify_cfg::run(function));
const DEAD_CODE: Pass = Pass("dead_code", |function, _, _| dead_code::run(function));
const EARLY_LOADS: Pass = Pass("early_loads", |function, module, tuning| {
    early_loads::run(function, module, tuning.early_words, tuning.batches_all_loads)
});
const EXPAND_COPIES: Pass = Pass("expand_copies", |function, module, _| copies::run(function, module));
const FOLD: Pass = Pass("fold", |function, module, _| simplify::keeping_legal(function, module));
const LOAD_STORE_ELIM: Pass = Pass("load_store_elim", |function, module, _| load_store_elim::run(function, module));
const NARROW: Pass = Pass("narrow", |function, _, _| narrow::run(function));
const PARAMS: Pass = Pass("params", |function, _, _| params::run(function));
const MEM2REG: Pass = Pass("mem2reg", |function, module, _| mem2reg::run(function, module));
const SCALAR_PROMOTION: Pass = Pass("scalar_promotion", |function, module, tuning| {
    scalar_promotion::run(function, module, tuning.promoted_read_words)
});
const SCALARISE: Pass = Pass("scalarise", |function, _, _| scalarise::run(function));
const IF_CONVERT: Pass = Pass("if_convert", |function, _, _| if_convert::run(function));
const JUMP_THREAD: Pass = Pass("jump_thread", |function, _, _| jump_thread::run(function));
const SIMPLIFY: Pass = Pass("simplify", |function, module, _| simplify::run(function, module));
const INFER_ADDRESS_SPACES: Pass = Pass("infer_address_spaces", |function, _, _| infer_address_spaces::run(function));
const UNROLL: Pass = Pass("unroll", |function, _, tuning| unroll::run(function, tuning.unrolling));
const UNROLL_PARTLY: Pass =
    Pass("unroll_partly", |function, _, tuning| unroll::partial::run(function, tuning.unrolling));

/// Leaves a function without calls scalar, with its slots promoted where they can be. May be repeated.
pub fn optimise(function: &mut Function, module: &Module, tuning: &Tuning) {
    let mut pipeline = Pipeline::new(function, module, *tuning);
    pipeline.enter_ssa();
    // A forwarded load or a selection may in turn make an index or a loop's length constant, but seldom twice.
    for _ in 0..2 {
        pipeline.repeat(&[&[INFER_ADDRESS_SPACES, MEM2REG], &[COPY_FORWARD], &[EXPAND_COPIES], &[UNROLL]]);
        if !pipeline.step(&[NARROW, LOAD_STORE_ELIM, IF_CONVERT, JUMP_THREAD, SWITCH_HOIST]) {
            break;
        }
    }
    // No copy may stay, even if the rounds ran out.
    while pipeline.step(&[EXPAND_COPIES]) {}
    pipeline.repeat(&[&[INFER_ADDRESS_SPACES, MEM2REG]]);
    if pipeline.run(CONTRACT) {
        pipeline.run(DEAD_CODE);
    }
    pipeline.run(COMPACT);
}

/// Keeps in registers the places that an optimised function's loops update, once it is known which buffers overlap.
pub fn promote_scalars(function: &mut Function, module: &Module, tuning: &Tuning) {
    let mut pipeline = Pipeline::new(function, module, *tuning);
    if pipeline.run(SCALAR_PROMOTION) {
        pipeline.enter_ssa();
    }
}

/// Arranges the loops and loads of an optimised function, once.
pub fn unroll_partly(function: &mut Function, module: &Module, tuning: &Tuning) {
    promote_scalars(function, module, tuning);
    let mut pipeline = Pipeline::new(function, module, *tuning);
    if pipeline.step(&[UNROLL_PARTLY]) {
        // Copies that add to one place in memory now need one load and one store.
        pipeline.step(&[LOAD_STORE_ELIM]);
    }
    pipeline.run(EARLY_LOADS);
}

/// Splits the vector parameters that an optimised function's blocks have gained. The back end expects none.
pub fn split_vectors(function: &mut Function, module: &Module) {
    Pipeline::new(function, module, Tuning::default()).step(&[SCALARISE]);
}

/// Folds, merges equal values, drops dead code and simplifies control flow. What a device can run stays so.
pub fn tidy(function: &mut Function, module: &Module) {
    let mut pipeline = Pipeline::new(function, module, Tuning::default());
    pipeline.clean(FOLD);
    if pipeline.run(NARROW) {
        pipeline.clean(FOLD);
    }
}

/// Shrinks a function that is about to be inlined in several places. What its arguments may decide is left for later.
pub(crate) fn prepare_callee(function: &mut Function, module: &Module, tuning: &Tuning) {
    let mut pipeline = Pipeline::new(function, module, *tuning);
    pipeline.enter_ssa();
    pipeline.repeat(&[&[INFER_ADDRESS_SPACES, MEM2REG], &[IF_CONVERT, SWITCH_HOIST]]);
    pipeline.run(COMPACT);
}

struct Pipeline<'a> {
    function: &'a mut Function,
    module: &'a Module,
    tuning: Tuning,
}

impl<'a> Pipeline<'a> {
    fn new(function: &'a mut Function, module: &'a Module, tuning: Tuning) -> Self {
        let pipeline = Self { function, module, tuning };
        pipeline.check("input");
        pipeline
    }

    fn enter_ssa(&mut self) {
        for pass in [SIMPLIFY_CFG, SCALARISE, MEM2REG] {
            self.run(pass);
        }
        self.clean(SIMPLIFY);
    }

    /// Takes the first of `steps` that finds work, until none does.
    fn repeat(&mut self, steps: &[&[Pass]]) {
        (0..MAX_ROUNDS).all(|_| steps.iter().any(|passes| self.step(passes)));
    }

    /// Runs the passes, and cleans up if they found work.
    fn step(&mut self, passes: &[Pass]) -> bool {
        let changed = passes.iter().filter(|&&pass| self.run(pass)).count() > 0;
        if changed {
            self.clean(SIMPLIFY);
        }
        changed
    }

    fn clean(&mut self, simplify: Pass) {
        self.run(PARAMS);
        for _ in 0..MAX_ROUNDS {
            self.run(simplify);
            // One sweep folds all that it can see; only what loops carry may show more.
            let may_show_more = self.run(PARAMS);
            self.run(DEAD_CODE);
            while self.run(SIMPLIFY_CFG) && self.run(DEAD_CODE) {}
            if !may_show_more {
                break;
            }
        }
    }

    fn run(&mut self, Pass(name, pass): Pass) -> bool {
        let is_skipped = self.tuning.skipped.iter_names().any(|(skipped, _)| skipped.eq_ignore_ascii_case(name));
        let changed = !is_skipped && pass(self.function, self.module, &self.tuning);
        if changed {
            self.check(name);
        }
        changed
    }

    fn check(&self, stage: &str) {
        log::trace!("after {stage}:\n{}", self.function);
        debug_assert_eq!(verify(self.function, self.module), Ok(()), "after {stage}:\n{}", self.function);
    }
}
