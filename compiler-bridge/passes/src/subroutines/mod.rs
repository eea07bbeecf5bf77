//! Keeps one body for a function with many callers, entered and left by jumps. Most Vulkan drivers inline every SPIR-V
//! function, so a real call would only move the growth into the driver.
//!
//! This file makes a *routine* of the kernel and of each such function, callers first, so that each is optimised for what
//! all its callers pass. `dispatch` then joins the routines into one function.

mod convention;
mod dispatch;
mod origins;
mod pauses;
mod registers;
mod steps;

use clvk_interface::Tuning;
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Builder, Function, FunctionId, Inst, Module, Op, SubroutineOp, Terminator, Type, Unroll, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inline::own_size;
use crate::pipeline::{optimise, prepare_callee};
use convention::{Caller, Convention};
use origins::{Effects, Origin, Roots};

/// A function may have this many bodies for other conventions, and as many again for other buffers, as long as each kind
/// stays within so many instructions.
const MAX_VERSIONS: usize = 4;
const MAX_VERSIONS_SIZE: usize = 8000;

/// The kernel, or one body of a function. Its parameters are the kernel's, the state to return to, and what calls pass.
struct Routine {
    function: Function,
    /// Of each parameter that is a pointer or an image.
    origins: Vec<Option<Origin>>,
    /// The number of the routine that each call goes to.
    callees: FxHashMap<Value, usize>,
}

/// A function under one convention, which is what a `SubroutineOp::Call` names.
struct Version {
    convention: Convention,
    sites: Vec<Site>,
}

struct Site {
    caller: usize,
    call: Value,
    arguments: Vec<Argument>,
    used_results: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Argument {
    ty: Type,
    /// The operation, if it gives the same value in every routine.
    fixed: Option<Op>,
    origin: Option<Origin>,
}

struct Program<'a> {
    module: &'a Module,
    tuning: &'a Tuning,
    kernel_params: Vec<Type>,
    /// What each subroutine does through its parameters.
    effects: FxHashMap<FunctionId, Vec<Effects>>,
    /// For each subroutine, how many bodies of one kind it may have, and the numbers of its versions.
    versions_of: FxHashMap<FunctionId, (usize, Vec<usize>)>,
    versions: Vec<Version>,
    routines: Vec<Routine>,
}

/// Gives an optimised function with no calls of `bodies`, which come callers first. If the kernel `is_huge`, each has
/// one body, which takes plain pointers.
pub(crate) fn combine(
    kernel: Function,
    mut bodies: Vec<(FunctionId, Function)>,
    is_huge: bool,
    module: &Module,
    tuning: &Tuning,
) -> Function {
    let (effects, versions_of, versions, routines) = Default::default();
    let mut program =
        Program { module, tuning, kernel_params: kernel.params.clone(), effects, versions_of, versions, routines };
    for (id, body) in bodies.iter_mut().rev() {
        let all = Roots::new(body).effects(body, &program.effects);
        let mut on_params = vec![Effects::default(); body.params.len()];
        for (value, inst) in &body.values {
            if let Op::Param(index) = inst.op {
                on_params[index as usize] = all[value];
            }
        }
        program.effects.insert(*id, on_params);
        let versions = if is_huge { 0 } else { (MAX_VERSIONS_SIZE / own_size(body)).clamp(1, MAX_VERSIONS) };
        program.versions_of.insert(*id, (versions, Vec::new()));
    }
    program.add_routine(kernel, Vec::new());
    for (id, body) in bodies {
        let (mut spare, numbers) = program.versions_of[&id].clone();
        for number in numbers {
            for sites in group_by_origins(std::mem::take(&mut program.versions[number].sites), &mut spare) {
                program.instantiate(&body, number, &sites);
            }
        }
    }
    let mut function = dispatch::join(program.routines, module);
    optimise(&mut function, module, tuning);
    function
}

/// Calls that pass different buffers get different bodies while `spare` lasts, since an access that may reach several is
/// slower. Images always do.
fn group_by_origins(sites: Vec<Site>, spare: &mut usize) -> Vec<Vec<Site>> {
    let agree = |first: &Site, second: &Site, only_images: bool| {
        let known = |argument: &Argument| argument.origin.filter(|origin| !matches!(origin, Origin::Own(..)));
        let mut pairs = first.arguments.iter().zip(&second.arguments);
        pairs.all(|(a, b)| {
            known(a) == known(b) || a.origin.and(b.origin).is_none() || only_images && a.ty != Type::IMAGE
        })
    };
    let mut groups: Vec<Vec<Site>> = Vec::new();
    for site in sites {
        let exact = groups.iter().position(|group| agree(&group[0], &site, false));
        let near = || groups.iter().rposition(|group| agree(&group[0], &site, true)).filter(|_| *spare <= 1);
        match exact.or_else(near) {
            Some(position) => groups[position].push(site),
            None => {
                *spare = spare.saturating_sub((!groups.is_empty()).into());
                groups.push(vec![site]);
            }
        }
    }
    groups
}

/// Whether the address of one of the function's slots may reach a callee or memory.
pub(crate) fn lets_slots_out(function: &Function) -> bool {
    let effects = Roots::new(function).effects(function, &FxHashMap::default());
    function.values.iter().any(|(value, inst)| matches!(inst.op, Op::SlotAddress(_)) && effects[value].captures)
}

/// The one item that all are.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

impl Program<'_> {
    /// Adds the routine that these calls go to.
    fn instantiate(&mut self, body: &Function, version: usize, sites: &[Site]) {
        let params =
            self.kernel_params.iter().copied().chain([Type::I32]).chain(sites[0].arguments.iter().map(|it| it.ty));
        let mut function = Function::new(&body.name, body.linkage, params.collect(), Type::VOID);
        let (entry, link) = (function.add_block(), self.kernel_params.len() as u32);
        let (mut passed, mut origins) = (Values::new(), vec![None]);
        for (position, argument) in sites[0].arguments.iter().enumerate() {
            let given = || sites.iter().map(|site| site.arguments[position]).filter(|it| it.fixed != Some(Op::Undef));
            let fixed =
                if given().next().is_none() { Some(Op::Undef) } else { common(given().map(|it| it.fixed)).flatten() };
            passed.push(function.floating(fixed.unwrap_or(Op::Param(link + 1 + position as u32)), argument.ty));
            origins.push(common(given().map(|it| it.origin)).flatten());
        }
        let mut builder = Builder::new(&mut function, entry);
        let mut results = self.versions[version].convention.receive(&mut builder, body, &passed);
        let used: FxHashSet<u32> = sites.iter().flat_map(|site| site.used_results.iter().copied()).collect();
        for (_, result) in (0..).zip(&mut results).filter(|(position, _)| !used.contains(position)) {
            *result = builder.function.undef(builder.ty(*result));
        }
        results.push(builder.function.param(link));
        builder.emit(Op::Subroutine(SubroutineOp::Return), Type::VOID, &results);
        builder.terminate(Terminator::Return(None));
        let number = self.routines.len();
        for site in sites {
            self.routines[site.caller].callees.insert(site.call, number);
        }
        self.add_routine(function, origins);
    }

    /// Optimises a function, and notes its calls. `own_origins` are of the parameters after the kernel's.
    fn add_routine(&mut self, mut function: Function, own_origins: Vec<Option<Origin>>) {
        let is_shared = |inst: &Inst| matches!(inst.op, Op::Call(callee) if self.effects.contains_key(&callee));
        if function.instructions().any(|value| is_shared(&function[value])) {
            prepare_callee(&mut function, self.module, self.tuning);
            keep_loops_rolled(&mut function, is_shared);
            self.apply_conventions(&mut function);
        }
        optimise(&mut function, self.module, self.tuning);
        let kernel_origins = (0..self.kernel_params.len() as u32).map(|index| Some(Origin::Argument(index)));
        let origins: Vec<_> = kernel_origins.chain(own_origins).collect();
        let (caller, roots) = (self.routines.len(), Roots::new(&function));
        let mut places = FxHashMap::default();
        for (call, inst) in function.instructions().map(|value| (value, &function[value])) {
            match inst.op {
                Op::Subroutine(SubroutineOp::Call(version)) => {
                    let argument = |&value: &Value| Argument {
                        ty: function.ty(value),
                        fixed: Some(function[value].op).filter(|&op| is_same_everywhere(op, self.kernel_params.len())),
                        origin: roots.origin(&function, value, caller, &origins, self.module),
                    };
                    let sites = &mut self.versions[version as usize].sites;
                    places.insert(call, (version as usize, sites.len()));
                    sites.push(Site {
                        caller,
                        call,
                        arguments: inst.args.iter().map(argument).collect(),
                        used_results: Vec::new(),
                    });
                }
                Op::Subroutine(SubroutineOp::Result(position)) => {
                    let (version, site) = places[&inst.args[0]];
                    self.versions[version].sites[site].used_results.push(position);
                }
                _ => {}
            }
        }
        self.routines.push(Routine { function, origins, callees: FxHashMap::default() });
    }

    /// Turns each call of a subroutine into a call of one of its versions.
    fn apply_conventions(&mut self, function: &mut Function) {
        let roots = Roots::new(function);
        let effects = roots.effects(function, &self.effects);
        let caller = Caller::new(function, roots, effects, self.module.pointer_bits);
        let mut chosen = FxHashMap::default();
        for call in function.instructions() {
            let Op::Call(callee) = function[call].op else { continue };
            let Some((most, numbers)) = self.versions_of.get_mut(&callee) else { continue };
            let (mut convention, addresses) = caller.convention(function, &function[call].args, &self.effects[&callee]);
            let find =
                |wanted: &Convention| numbers.iter().copied().find(|&it| self.versions[it].convention == *wanted);
            // Any call can pass plain pointers.
            if convention.passes_objects() && numbers.len() >= *most && find(&convention).is_none() {
                convention = Convention::default();
            }
            let number = find(&convention).unwrap_or_else(|| {
                numbers.push(self.versions.len());
                self.versions.push(Version { convention, sites: Vec::new() });
                self.versions.len() - 1
            });
            chosen.insert(call, (number, addresses));
        }
        Builder::rewrite(function, |builder, call| {
            let ((number, addresses), Inst { ty, args, .. }) = (chosen.get(&call)?, builder.function[call].clone());
            Some(self.versions[*number].convention.call(builder, *number as u32, &args, addresses, ty))
        });
    }
}

fn is_same_everywhere(op: Op, kernel_params: usize) -> bool {
    match op {
        Op::Param(index) => (index as usize) < kernel_params,
        Op::SlotAddress(_) => false,
        _ => op.is_floating(),
    }
}

/// Unrolling a loop that calls a subroutine would multiply the calls, and save next to none of its time.
fn keep_loops_rolled(function: &mut Function, is_call: impl Fn(&Inst) -> bool) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for &block in &cfg.order {
        if function[block].insts.iter().any(|&value| is_call(&function[value])) {
            for id in std::iter::successors(loops.innermost(block), |&id| loops[id].parent) {
                function[loops[id].header].unroll = Some(Unroll::By(1));
            }
        }
    }
}
