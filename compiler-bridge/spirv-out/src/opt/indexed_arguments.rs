//! Passes in a buffer a large by-value argument that the kernel indexes at run time and never changes. Otherwise each
//! work-item would first copy all of it to private memory.

use clvk_interface::{ArgumentKind, BufferSource, KernelSignature};
use clvk_ir::{Function, Module, Op, Space, Type, Value};
use clvk_passes::SELECTED_BYTES;

use crate::lower::memory::{Origins, Region};
use crate::program_data::DataLayout;

/// Makes such arguments `constant` pointers, in the function and in its signature. The runtime knows them as values
/// that the kernel's usage says it reads.
pub fn run(function: &mut Function, signature: &mut KernelSignature, module: &Module, data: &DataLayout) {
    for index in 0..signature.arguments.len() {
        let kind = signature.arguments[index].kind;
        let is_large = matches!(kind, ArgumentKind::Value { size, .. } if size > SELECTED_BYTES);
        if !is_large || function.params[index].space().is_none() {
            continue;
        }
        signature.arguments[index].kind = ArgumentKind::Constant;
        let origins = Origins::new(function, signature, module, data);
        let Some(pointers) =
            read_only_pointers(function, &origins, Region::Buffer(BufferSource::Argument(index as u32)))
        else {
            signature.arguments[index].kind = kind;
            continue;
        };
        let (old, ty) = (function.param(index as u32), Type::pointer(Space::Constant));
        function.params[index] = ty;
        pointers.into_iter().for_each(|pointer| function[pointer].ty = ty);
        let new = function.param(index as u32);
        function.replace(old, new);
        function.resolve_aliases();
    }
}

/// The pointers that derive from the region's own, if they are only loaded from and some depend on a run-time value.
fn read_only_pointers(function: &Function, origins: &Origins, region: Region) -> Option<Vec<Value>> {
    let is_inside = |value: Value| origins.regions(value).any(|it| it == region);
    let (mut pointers, mut is_indexed) = (Vec::new(), false);
    for value in function.reverse_postorder().into_iter().flat_map(|block| function.defined_in(block)) {
        let inst = &function[value];
        let only_reads = matches!(inst.op, Op::Load(_) | Op::PointerAdd { .. } | Op::Select);
        if !only_reads && inst.args.iter().any(|&operand| is_inside(operand)) {
            return None;
        }
        if is_inside(value) {
            if origins.regions(value).count() > 1 || origins.is_unknown(value) || origins.is_nullable(value) {
                return None;
            }
            is_indexed |= !matches!(inst.op, Op::PointerAdd { .. }) || function.as_constant(inst.args[1]).is_none();
            pointers.push(value);
        }
    }
    let edges = function.blocks.values().flat_map(|block| block.terminator.edges());
    let is_undefined = |value: &Value| function[*value].op == Op::Undef && function.ty(*value).space().is_some();
    let mut joined = edges.flat_map(|edge| &edge.args).chain(pointers.iter().flat_map(|&it| &function[it].args));
    // An undefined pointer would keep its old type.
    (is_indexed && !joined.any(is_undefined)).then_some(pointers)
}
