//! Inlines all that a function calls.
//!
//! A function that is called from several places is flattened and simplified first. One that is called from one place
//! is inlined as it stands, so that a long chain of calls is copied once.

use clvk_interface::Tuning;
use clvk_ir::{Block, Builder, EntityRef, Function, FunctionId, Module, Op, Value};
use rustc_hash::FxHashMap;

use crate::compact::compacted;
use crate::inline_call;
use crate::pipeline::{optimise, prepare_callee};

/// The most instructions and blocks that one function may have once its calls are inlined.
pub const MAX_INLINED_INSTRUCTIONS: usize = 4_000_000;

/// Simplifying callees is not expected to shrink a call tree by more than this, so a larger one is refused unseen.
const MAX_SHRINKAGE: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InlineError {
    #[error("function '{0}' is called but never defined")]
    Undefined(String),
    #[error("function '{0}' is recursive, which OpenCL does not allow")]
    Recursive(String),
    #[error("function '{0}' exceeds the inlined size limit of {MAX_INLINED_INSTRUCTIONS} instructions")]
    TooLarge(String),
}

/// The function with every call inlined, then optimised.
pub fn inline_all(module: &Module, root: FunctionId, tuning: &Tuning) -> Result<Function, InlineError> {
    let graph = CallGraph::new(module, root)?;
    let mut prepared = FxHashMap::default();
    for &id in graph.callees_first.iter().filter(|id| graph.nodes[id].call_sites > 1) {
        let mut function = inline_callees(module, id, &prepared)?;
        prepare_callee(&mut function, module, tuning);
        prepared.insert(id, function);
    }
    let mut function = inline_callees(module, root, &prepared)?;
    drop(prepared);
    optimise(&mut function, module, tuning);
    Ok(function)
}

fn inline_callees(
    module: &Module,
    id: FunctionId,
    prepared: &FxHashMap<FunctionId, Function>,
) -> Result<Function, InlineError> {
    let mut function = compacted(&module.functions[id]);
    let mut next = 0;
    while next < function.blocks.len() {
        let block = Block::new(next);
        next += 1;
        let insts = std::mem::take(&mut function[block].insts);
        let terminator = std::mem::take(&mut function[block].terminator);
        let mut builder = Builder::new(&mut function, block);
        for value in insts {
            let Op::Call(callee) = builder.function[value].op else {
                builder.function.blocks[builder.block].insts.push(value);
                continue;
            };
            let callee = prepared.get(&callee).unwrap_or(&module.functions[callee]);
            if size(builder.function) + size(callee) > MAX_INLINED_INSTRUCTIONS {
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

fn size(function: &Function) -> usize {
    function.values.len() + function.blocks.len()
}

#[derive(Default)]
struct CallGraph {
    callees_first: Vec<FunctionId>,
    nodes: FxHashMap<FunctionId, Node>,
}

#[derive(Default)]
struct Node {
    call_sites: usize,
    /// With all callees inlined as they stand. `None` while they are being visited.
    tree_size: Option<usize>,
}

impl CallGraph {
    fn new(module: &Module, root: FunctionId) -> Result<Self, InlineError> {
        let name = |id: FunctionId| module.functions[id].name.clone();
        let mut graph = Self::default();
        graph.nodes.insert(root, Node::default());
        let mut stack = vec![(root, callees(&module.functions[root])?, 0)];
        while let Some((id, called, visited)) = stack.last_mut() {
            if let Some(&callee) = called.get(*visited) {
                *visited += 1;
                let is_new = !graph.nodes.contains_key(&callee);
                let node = graph.nodes.entry(callee).or_default();
                node.call_sites += 1;
                if is_new {
                    stack.push((callee, callees(&module.functions[callee])?, 0));
                } else if node.tree_size.is_none() {
                    return Err(InlineError::Recursive(name(callee)));
                }
                continue;
            }
            let sizes = called.iter().filter_map(|callee| graph.nodes[callee].tree_size);
            let tree_size = sizes.fold(size(&module.functions[*id]), usize::saturating_add);
            if tree_size > MAX_INLINED_INSTRUCTIONS * MAX_SHRINKAGE {
                return Err(InlineError::TooLarge(name(root)));
            }
            graph.nodes.entry(*id).or_default().tree_size = Some(tree_size);
            graph.callees_first.push(*id);
            stack.pop();
        }
        Ok(graph)
    }
}

/// One for each reachable call.
fn callees(function: &Function) -> Result<Vec<FunctionId>, InlineError> {
    if function.is_declaration() {
        return Err(InlineError::Undefined(function.name.clone()));
    }
    let callee = |value: Value| if let Op::Call(callee) = function[value].op { Some(callee) } else { None };
    Ok(function.instructions().filter_map(callee).collect())
}
