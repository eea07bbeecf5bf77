//! Makes a routine ready for the dispatch loop: cut into steps, each of which begins and ends with values in registers.

use clvk_ir::{Block, EntitySet, Function, Module, Op, SecondaryMap, SubroutineOp, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Routine;
use super::origins::{Origin, Roots};
use super::pauses::{Region, receive_results};
use super::registers::{self, Class, Frame, Register};
use crate::pass_live_values;

/// A routine whose pauses pass on all that they need.
pub struct Steps {
    pub function: Function,
    pub region: Region,
    pub callees: FxHashMap<Value, usize>,
    /// The registers for the state to return to, then for each argument. An unused one has none.
    ///
    /// One that outlives a pause stays in its register throughout, so that it needs no saving, and no parameter where paths
    /// from different pauses meet.
    pub arguments: Vec<Option<Register>>,
    /// An undefined result has none.
    pub results: Vec<Option<Register>>,
    /// By the block where a pause resumes: which results its first parameters are, and the registers of the others.
    pub received: SecondaryMap<Block, Vec<u32>>,
    pub saved: SecondaryMap<Block, Vec<Register>>,
}

impl Steps {
    /// `number` is the routine's own.
    pub fn new(
        routine: Routine,
        region: Region,
        number: usize,
        frame: &mut Frame,
        kernel_params: usize,
        module: &Module,
    ) -> Self {
        let Routine { mut function, origins, callees } = routine;
        let roots = Roots::new(&function);
        let classes: Vec<Class> = (function.values.iter())
            .map(|(value, inst)| (inst.ty, roots.origin(&function, value, number, &origins, module)))
            .collect();
        let first_result = function.values.len();
        let received = receive_results(&mut function, &region.pauses);
        // A call's result is of no known origin.
        let class = |function: &Function, value: Value| match function.ty(value) {
            _ if (value.as_u32() as usize) < first_result => classes[value.as_u32() as usize],
            ty => (ty, super::origins::has_origin(ty).then_some(Origin::Own(number, value))),
        };
        let returned = returns(&function).first().map(|&(_, last)| function[last].args.clone()).unwrap_or_default();
        let is_defined = |value: &Value| function[*value].op != Op::Undef;
        let results =
            returned.iter().rev().skip(1).rev().map(|result| is_defined(result).then(|| class(&function, *result)));
        let results = registers::transfer(results);

        let cuts: Vec<_> = region.pauses.iter().map(|pause| (pause.block, pause.resume)).collect();
        let live = pass_live_values(&mut function, region.start, &cuts);
        // Only now, since a value may have been computed anew from an argument.
        let used = used_arguments(&function, &region, kernel_params);
        let passing = used.iter().map(|used| used.filter(|it| !it.lasts).map(|it| class(&function, it.param)));
        let lasting =
            used.iter().map(|used| used.filter(|it| it.lasts).map(|it| frame.reserve(class(&function, it.param))));
        let arguments =
            lasting.zip(registers::transfer(passing)).map(|(lasting, passing)| lasting.or(passing)).collect();
        let mut saved = SecondaryMap::new();
        for pause in &region.pauses {
            let values: Vec<_> = live[pause.resume].iter().map(|&value| (value, class(&function, value))).collect();
            saved[pause.resume] = frame.save(&values);
        }
        debug_assert_eq!(clvk_ir::verify(&function, module), Ok(()));
        Self { function, region, callees, arguments, results, received, saved }
    }
}

/// The blocks that end a subroutine, each with the instruction that gives its results.
pub fn returns(function: &Function) -> Vec<(Block, Value)> {
    let ends =
        function.reverse_postorder().into_iter().filter(|&it| matches!(function[it].terminator, Terminator::Return(_)));
    let is_return = |value: &Value| function[*value].op == Op::Subroutine(SubroutineOp::Return);
    ends.filter_map(|block| Some((block, function[block].insts.iter().copied().rfind(is_return)?))).collect()
}

#[derive(Clone, Copy)]
struct UsedArgument {
    param: Value,
    /// It is used after some pause.
    lasts: bool,
}

/// For each of the routine's own parameters.
fn used_arguments(function: &Function, region: &Region, kernel_params: usize) -> Vec<Option<UsedArgument>> {
    let (mut after_pause, mut pending) = (EntitySet::new(), Vec::from_iter(region.pauses.iter().map(|it| it.resume)));
    while let Some(block) = pending.pop() {
        if after_pause.insert(block) {
            pending.extend(function[block].terminator.edges().iter().map(|edge| edge.block));
        }
    }
    let mut used = vec![None::<UsedArgument>; function.params.len() - kernel_params];
    for block in function.reverse_postorder() {
        for param in function.used_in(block) {
            if let Op::Param(index) = function[param].op
                && let Some(own) = (index as usize).checked_sub(kernel_params)
            {
                used[own].get_or_insert(UsedArgument { param, lasts: false }).lasts |= after_pause.contains(block);
            }
        }
    }
    used
}
