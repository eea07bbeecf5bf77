//! Finds what a kernel reads and writes, so that the runtime binds only that and orders only what conflicts.

use clvk_interface::{
    Access, Addressing, BufferSource, KernelSignature, KernelUsage, OffsetArgument, Optimisations, Target,
};
use clvk_ir::analysis::Cfg;
use clvk_ir::{Atomic, Function, ImageOp, Module, Op, Space, Value, WorkItem, memory};

use super::{addresses, alignment};
use crate::lower::memory::{Origins, Region};
use crate::lower::subgroups;
use crate::program_data::DataLayout;

pub fn find(
    function: &Function,
    signature: &KernelSignature,
    module: &Module,
    data: &DataLayout,
    target: &Target,
) -> KernelUsage {
    let mut origins = Origins::new(function, signature, module, data);
    let mut usage = KernelUsage { arguments: vec![Access::default(); signature.arguments.len()], ..Default::default() };
    if target.addressing == Addressing::Bound {
        let traffic = addresses::traffic(function, &origins);
        usage.imports_addresses = traffic.imports;
        usage.shares_addresses = traffic.imports || traffic.exports;
        usage.reports = traffic.imports;
        if traffic.imports {
            origins.expose_buffers(signature, data);
        }
    }
    usage.uses_subgroups = subgroups::progress::may_starve(function, signature, target);
    // Turns are taken between barriers, which a padded group's guard would keep some invocations from.
    usage.observes_work_groups |= usage.uses_subgroups;
    let is_buffer = |region: &Region| matches!(region, Region::Buffer(_));
    let escaped_buffers = origins.escaped().filter(is_buffer).count();
    let (mut touched, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for value in function.instructions() {
        let inst = &function[value];
        let (reads, writes) = match inst.op {
            Op::Load(_) | Op::Atomic(Atomic::Load) | Op::Image(ImageOp::Fetch | ImageOp::Sample) => (true, false),
            Op::Store(_) | Op::Image(ImageOp::Write) => (false, true),
            Op::Atomic(_) => (true, true),
            _ => (false, false),
        };
        usage.reports |= crate::lower::sequential_fences::is_sequential_fence(function, inst);
        usage.uses_subgroups |= subgroups::is_about_subgroups(function, inst);
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => {
                let pointer = inst.args[0];
                usage.observes_work_groups |= matches!(inst.op, Op::Atomic(_)) && !spans_device(function, inst.args[2]);
                let space = function.ty(pointer).space();
                let is_unknown = origins.is_unknown(pointer) && !matches!(space, Some(Space::Local | Space::Private));
                usage.follows_unknown_pointers |= is_unknown;
                usage.stores_through_unknown_pointers |= is_unknown && writes;
                let choices =
                    if is_unknown { escaped_buffers } else { origins.regions(pointer).filter(is_buffer).count() };
                if target.addressing == Addressing::Bound && choices > 1 {
                    usage.buffer_choices = usage.buffer_choices.saturating_add(choices as u32);
                }
                let reaches_data = origins.regions(pointer).any(|it| it == Region::Buffer(BufferSource::ProgramData));
                usage.reads_variables |= reads && space != Some(Space::Constant) && (reaches_data || is_unknown);
                usage.assigns_variables |= writes && reaches_data;
                let access = Access { reads, writes, escapes: false };
                if origins.only_space(function, pointer).is_none_or(|space| seen.insert((space, reads, writes))) {
                    touched.extend(origins.candidates(function, pointer).into_iter().map(|region| (region, access)));
                }
            }
            Op::Compare(_) | Op::InSpace(_) => {
                let regions = inst.args.iter().flat_map(|&pointer| origins.regions(pointer));
                touched.extend(regions.map(|region| (region, Access { escapes: true, ..Access::default() })));
            }
            Op::Image(_) => {
                if let Op::Param(index) = function[inst.args[0]].op {
                    add(&mut usage.arguments[index as usize], Access { reads, writes, escapes: !reads && !writes });
                    let texel = if writes { inst.args[1] } else { value };
                    if (reads || writes) && function.ty(texel).is_int() && !usage.integer_images.contains(&index) {
                        usage.integer_images.push(index);
                    }
                }
            }
            Op::Fence => usage.observes_work_groups |= !spans_device(function, inst.args[2]),
            Op::Printf | Op::Trap => usage.reports = true,
            Op::Barrier | Op::Subgroup(_) => usage.observes_work_groups = true,
            Op::WorkItem(query) => {
                use WorkItem::{GlobalId, GlobalOffset, GlobalSize, WorkDim};
                usage.observes_work_groups |= !matches!(query, GlobalId | GlobalSize | GlobalOffset | WorkDim);
            }
            _ => {}
        }
    }
    touched.extend(origins.escaped().map(|region| (region, Access { escapes: true, ..Access::default() })));
    let mut counted = rustc_hash::FxHashSet::default();
    for (region, access) in touched {
        usage.observes_work_groups |= region.space() == Space::Local;
        match region {
            Region::Buffer(BufferSource::Argument(index)) | Region::LocalArgument(index) => {
                add(&mut usage.arguments[index as usize], access);
            }
            Region::Buffer(BufferSource::ProgramData) => add(&mut usage.program_data, access),
            Region::LocalVariable(global) if counted.insert(region) => {
                let variable = &module.globals[global];
                usage.local_bytes = usage.local_bytes.saturating_add(variable.bytes.next_multiple_of(variable.align));
            }
            Region::GroupScratch => usage.uses_group_scratch = true,
            Region::Slot(slot) if counted.insert(region) => {
                usage.private_bytes = usage.private_bytes.saturating_add(function.slots[slot].bytes);
            }
            _ => {}
        }
    }
    usage.exchanges_values = usage.uses_subgroups && subgroups::may_exchange(function, signature, target);
    usage.offset_arguments = alignment::offset_arguments(function, target.tuning.unrolling.partial_size > 0);
    if target.tuning.has_index_bounds() {
        usage.offset_arguments.extend(super::strides::arguments(function));
    }
    if target.tuning.fetches_guarded_texels && target.tuning.allows(Optimisations::GUARDED_READS) {
        usage.extent_arguments = crate::opt::guarded_reads::conditions(function);
    }
    usage.offset_arguments.truncate(OffsetArgument::MOST);
    usage.instructions = function.instructions().count() as u32;
    usage.cost = super::cost::of_a_work_item(function);
    usage.may_wait = !usage.observes_work_groups && subgroups::progress::may_wait(function);
    (usage.traffic, usage.streams) = super::traffic::estimate(function, !usage.observes_work_groups);
    usage.has_independent_groups =
        !usage.reports && !function.instructions().any(|it| may_meet_other_groups(function, it));
    usage.spare_invocations = crate::lower::spare_invocations::allowed(function, &usage, &origins);
    usage.reports |= target.faults.caps_loop_iterations && has_loop(function);
    usage.counter_arguments = crate::opt::privatise_counters::candidates(function, &usage, &origins);
    usage
}

fn may_meet_other_groups(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let is_shared = || !matches!(function.ty(inst.args[0]).space(), Some(Space::Local | Space::Private));
    match inst.op {
        Op::Load(access) | Op::Store(access) => access.volatile && is_shared(),
        Op::Atomic(_) => is_shared(),
        op => op == Op::Fence,
    }
}

fn spans_device(function: &Function, scope: Value) -> bool {
    matches!(function.as_constant(scope), Some(memory::DEVICE | memory::ALL_DEVICES))
}

fn add(total: &mut Access, access: Access) {
    total.reads |= access.reads;
    total.writes |= access.writes;
    total.escapes |= access.escapes;
}

fn has_loop(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    cfg.order.iter().any(|&block| cfg.is_header(block))
}
