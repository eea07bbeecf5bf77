//! The functions that a kernel reaches, and how often each is called.

use clvk_ir::{Function, FunctionId, Module, Op, Value};
use rustc_hash::FxHashMap;

use super::InlineError;

/// The calls below one function.
pub struct CallGraph {
    /// The root is last.
    pub callees_first: Vec<FunctionId>,
    pub call_sites: FxHashMap<FunctionId, usize>,
}

impl CallGraph {
    pub fn new(module: &Module, root: FunctionId) -> Result<Self, InlineError> {
        let mut graph = Self { callees_first: Vec::new(), call_sites: FxHashMap::default() };
        let mut is_running = FxHashMap::from_iter([(root, true)]);
        let mut stack = vec![(root, callees(&module.functions[root]).into_iter())];
        while let Some((id, called)) = stack.last_mut() {
            let Some(callee) = called.next() else {
                is_running.insert(*id, false);
                graph.callees_first.push(*id);
                stack.pop();
                continue;
            };
            *graph.call_sites.entry(callee).or_default() += 1;
            match is_running.get(&callee) {
                Some(true) => return Err(InlineError::Recursive(module.functions[callee].name.clone())),
                Some(false) => {}
                None => {
                    is_running.insert(callee, true);
                    stack.push((callee, callees(&module.functions[callee]).into_iter()));
                }
            }
        }
        Ok(graph)
    }
}

/// `root` and all that it calls, directly or not. There are none if some call is recursive.
pub fn reached(module: &Module, root: FunctionId) -> impl Iterator<Item = &Function> {
    CallGraph::new(module, root).into_iter().flat_map(|graph| graph.callees_first).map(|id| &module.functions[id])
}

/// One for each reachable call.
pub fn callees(function: &Function) -> Vec<FunctionId> {
    let callee = |value: Value| if let Op::Call(callee) = function[value].op { Some(callee) } else { None };
    if function.is_declaration() { Vec::new() } else { function.instructions().filter_map(callee).collect() }
}
