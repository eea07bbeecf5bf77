//! Finds the buffers that all work-items read at the same places, such as a filter's weights.
//!
//! A GPU keeps a uniform buffer where an instruction can name its words, but serves one address at a time from it.

use clvk_interface::{Access, ArgumentKind, BufferSource, KernelSignature, KernelUsage, Resource};
use clvk_ir::analysis::Cfg;
use clvk_ir::{Effect, EntitySet, Function, Op, Space, Value, WorkItem};

use crate::lower::memory::{Origins, Region};

/// Of the uniform buffers that Vulkan promises. The rest are for the words of the launch.
const MOST: usize = 4;

/// Gives `KernelUsage::broadcast_arguments`.
pub fn arguments(function: &Function, signature: &KernelSignature, usage: &KernelUsage, origins: &Origins) -> u64 {
    let bytes = |kind| if let ArgumentKind::Value { size, .. } = kind { size as usize } else { 0 };
    if signature.arguments.iter().map(|it| bytes(it.kind)).sum::<usize>() > Resource::SPILL_WORDS {
        return 0;
    }
    let (varying, mut scattered) = (varying(function), vec![false; signature.arguments.len()]);
    for inst in function.instructions().map(|value| &function[value]) {
        let Op::Load(access) = inst.op else { continue };
        let pointer = inst.args[0];
        let is_scattered = access.volatile || varying.contains(pointer) || origins.regions(pointer).count() > 1;
        for region in origins.regions(pointer) {
            if let Region::Buffer(BufferSource::Argument(index)) = region {
                scattered[index as usize] |= is_scattered;
            }
        }
    }
    let has_atomics = function.instructions().any(|it| function[it].op == Op::Atomic(clvk_ir::Atomic::Load));
    let suits = |&index: &usize| {
        matches!(signature.arguments[index].kind, ArgumentKind::Global | ArgumentKind::Constant)
            && usage.arguments[index] == Access { reads: true, ..Access::default() }
            && !scattered[index]
            && !has_atomics
    };
    (0..scattered.len().min(u64::BITS as usize)).filter(suits).take(MOST).fold(0, |bits, index| bits | 1 << index)
}

/// The values that are likely to differ among the work-items that compute them together.
fn varying(function: &Function) -> EntitySet<Value> {
    let cfg = Cfg::new(function);
    let (mut varying, mut is_settled) = (EntitySet::new(), false);
    while !std::mem::replace(&mut is_settled, true) {
        for &block in &cfg.order {
            // Work-items go round a loop together, but may come to any other block by different ways.
            let incoming = cfg.predecessors(block);
            let is_join = incoming.len() > 1 + usize::from(cfg.is_header(block));
            for (position, &param) in function[block].params.iter().enumerate() {
                if is_join || incoming.iter().any(|edge| varying.contains(edge.get(function).args[position])) {
                    is_settled &= !varying.insert(param);
                }
            }
            for &value in &function[block].insts {
                let inst = &function[value];
                let is_own = match inst.op {
                    Op::WorkItem(query) => {
                        matches!(query, WorkItem::GlobalId | WorkItem::LocalId | WorkItem::SubgroupLocalId)
                    }
                    Op::Load(_) => {
                        let is_argument =
                            matches!(function[clvk_passes::base_and_offset(function, inst.args[0]).0].op, Op::Param(_));
                        matches!(function.ty(inst.args[0]).space(), Some(Space::Private | Space::Generic))
                            && !is_argument
                    }
                    op => op.effect() != Effect::Pure,
                };
                if is_own || inst.args.iter().any(|&operand| varying.contains(operand)) {
                    is_settled &= !varying.insert(value);
                }
            }
        }
    }
    varying
}
