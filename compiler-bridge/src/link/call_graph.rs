//! Removes recursion, and refuses the kernels that cannot be made into one function.

use clvk_interface::{Resource, Tuning};
use clvk_ir::{FunctionId, Module, SecondaryMap};
use clvk_passes::{CALL_SIZE, InlineError, MAX_INLINED_INSTRUCTIONS, callees};

use crate::{ArgumentKind, Error};

/// Of those passed by value, each word of which becomes a load. `docs/language.md` lists these limits.
const ARGUMENT_BYTES: u64 = 15 << 10;
const CALL_DEPTH: usize = 1024;
const RECURSIVE_FUNCTIONS: usize = 256;

/// What lies below a function.
#[derive(Clone, Copy, Default)]
struct Reach {
    depth: usize,
    has_undefined: bool,
}

enum Obstacle {
    /// Each calls the next, and the last the first.
    Cycle(Vec<FunctionId>),
    TooDeep(FunctionId),
}

struct Walk<'m> {
    module: &'m Module,
    known: SecondaryMap<FunctionId, Option<Reach>>,
    path: Vec<FunctionId>,
}

pub(super) fn check(module: &mut Module, tuning: &Tuning) -> Result<(), Error> {
    for (id, reach) in remove_recursion(module, tuning)? {
        let kernel = &module.functions[id];
        let bytes: u64 = kernel.kernel.iter().flat_map(|it| &it.arguments).map(|it| value_bytes(it.kind)).sum();
        if bytes > ARGUMENT_BYTES {
            let name = &kernel.name;
            return Err(Error::failed(format!(
                "the arguments of kernel '{name}' take {bytes} bytes; the limit is {ARGUMENT_BYTES}"
            )));
        }
        if let Some(signature) = kernel.kernel.as_ref().filter(|it| it.most_spill_parts() > Resource::SPILL_PARTS) {
            let (name, count) = (&kernel.name, signature.arguments.len());
            return Err(Error::failed(format!(
                "the {count} arguments of kernel '{name}' are more than a launch can pass"
            )));
        }
        // Only the optimiser can tell whether such a call is dead.
        if reach.has_undefined {
            clvk_passes::inline_all(module, id, tuning).map_err(|error| inline_error(module, error))?;
        }
    }
    let sizes = module.functions.values().map(|function| function.values.len() + CALL_SIZE * callees(function).len());
    if sizes.sum::<usize>() > MAX_INLINED_INSTRUCTIONS {
        return Err(Error::failed(format!("the program exceeds the limit of {MAX_INLINED_INSTRUCTIONS} instructions")));
    }
    Ok(())
}

fn value_bytes(kind: ArgumentKind) -> u64 {
    if let ArgumentKind::Value { size, .. } = kind { size.into() } else { 0 }
}

fn inline_error(module: &Module, error: InlineError) -> Error {
    let InlineError::Undefined(name) = &error else { return Error::failed(error) };
    let calls_it =
        |caller: &&clvk_ir::Function| callees(caller).iter().any(|&callee| module.functions[callee].name == *name);
    let caller = module.functions.values().find(calls_it).map_or("", |caller| &caller.name);
    Error::failed(format!("undefined function '{name}', called from '{caller}'"))
}

/// Gives the kernels.
fn remove_recursion(module: &mut Module, tuning: &Tuning) -> Result<Vec<(FunctionId, Reach)>, Error> {
    let mut named = Vec::new();
    for _ in 0..RECURSIVE_FUNCTIONS {
        let mut walk = Walk { module, known: SecondaryMap::new(), path: Vec::new() };
        let kernels = module.functions.iter().filter(|(_, function)| function.kernel.is_some());
        let cycle = match kernels.map(|(id, _)| Ok((id, walk.reach(id)?))).collect() {
            Ok(kernels) => return Ok(kernels),
            Err(Obstacle::Cycle(cycle)) => cycle,
            Err(Obstacle::TooDeep(kernel)) => {
                let name = &module.functions[kernel].name;
                return Err(Error::failed(format!("calls in kernel '{name}' nest past the limit of {CALL_DEPTH}")));
            }
        };
        // What is left of a longer cycle would name fewer functions than the source has in it.
        if named.first() != cycle.first() {
            named.clone_from(&cycle);
        }
        if !clvk_passes::remove_from_cycles(module, cycle[cycle.len() - 1], tuning) {
            let names: Vec<_> = named.iter().chain(&named[..1]).map(|&id| module.functions[id].name.as_str()).collect();
            return Err(Error::failed(format!(
                "recursion is not allowed in OpenCL, and this is not a loop: {}",
                names.join(" -> ")
            )));
        }
    }
    Err(Error::failed(format!("the program exceeds the limit of {RECURSIVE_FUNCTIONS} recursive functions")))
}

impl Walk<'_> {
    fn reach(&mut self, id: FunctionId) -> Result<Reach, Obstacle> {
        if self.path.len() + self.known[id].map_or(0, |reach| reach.depth) > CALL_DEPTH {
            return Err(Obstacle::TooDeep(self.path[0]));
        }
        if let Some(reach) = self.known[id] {
            return Ok(reach);
        }
        if let Some(start) = self.path.iter().position(|&caller| caller == id) {
            return Err(Obstacle::Cycle(self.path.split_off(start)));
        }
        self.path.push(id);
        let function = &self.module.functions[id];
        let mut reach = Reach { depth: 1, has_undefined: function.is_declaration() };
        for callee in callees(function) {
            let below = self.reach(callee)?;
            reach.depth = reach.depth.max(below.depth + 1);
            reach.has_undefined |= below.has_undefined;
        }
        self.path.pop();
        self.known[id] = Some(reach);
        Ok(reach)
    }
}
