//! Refuses what cannot be inlined: recursion, and kernels that would grow past the limits.

use clvk_ir::{FunctionId, Module, Op, SecondaryMap};

use super::live_ops;
use crate::{ArgumentKind, Error};

/// `docs/language.md` lists these.
const INLINED_INSTRUCTIONS: u64 = clvk_passes::MAX_INLINED_INSTRUCTIONS as u64;
/// Of those passed by value, each word of which becomes a load.
const ARGUMENT_BYTES: u64 = 15 << 10;
const CALL_DEPTH: usize = 1024;

#[derive(Clone, Copy, Default)]
struct Cost {
    instructions: u64,
    depth: usize,
}

struct Walk<'m> {
    module: &'m Module,
    costs: SecondaryMap<FunctionId, Option<Cost>>,
    path: Vec<FunctionId>,
}

pub(super) fn check(module: &Module) -> Result<(), Error> {
    let mut walk = Walk { module, costs: SecondaryMap::new(), path: Vec::new() };
    for (id, kernel) in module.functions.iter().filter(|(_, function)| function.kernel.is_some()) {
        let (name, cost) = (&kernel.name, walk.cost(id)?);
        if cost.instructions > INLINED_INSTRUCTIONS {
            return Err(Error::failed(format!(
                "kernel '{name}' exceeds the limit of {INLINED_INSTRUCTIONS} instructions once its calls are inlined"
            )));
        }
        let bytes: u64 = kernel.kernel.iter().flat_map(|it| &it.arguments).map(|it| value_bytes(it.kind)).sum();
        if bytes > ARGUMENT_BYTES {
            return Err(Error::failed(format!(
                "the arguments of kernel '{name}' take {bytes} bytes; the limit is {ARGUMENT_BYTES}"
            )));
        }
    }
    Ok(())
}

fn value_bytes(kind: ArgumentKind) -> u64 {
    if let ArgumentKind::Value { size, .. } = kind { size.into() } else { 0 }
}

impl Walk<'_> {
    fn cost(&mut self, id: FunctionId) -> Result<Cost, Error> {
        let functions = &self.module.functions;
        if self.path.len() + self.costs[id].map_or(0, |cost| cost.depth) > CALL_DEPTH {
            let name = &functions[self.path[0]].name;
            return Err(Error::failed(format!("calls in kernel '{name}' nest past the limit of {CALL_DEPTH}")));
        }
        if let Some(cost) = self.costs[id] {
            return Ok(cost);
        }
        if let Some(start) = self.path.iter().position(|&caller| caller == id) {
            let cycle: Vec<_> = self.path[start..].iter().chain([&id]).map(|&id| functions[id].name.as_str()).collect();
            return Err(Error::failed(format!("recursion is not allowed in OpenCL: {}", cycle.join(" -> "))));
        }
        self.path.push(id);
        let mut cost = Cost::default();
        for op in live_ops(&functions[id]).filter(|op| !op.is_floating()) {
            let callee = if let Op::Call(callee) = op { self.cost(callee)? } else { Cost::default() };
            cost.instructions = cost.instructions.saturating_add(callee.instructions).saturating_add(1);
            cost.depth = cost.depth.max(callee.depth + 1);
        }
        self.path.pop();
        self.costs[id] = Some(cost);
        Ok(cost)
    }
}
