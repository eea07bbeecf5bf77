//! Sizes the buffer that holds the local and private memory that a device cannot.
//!
//! Each group of a dispatch has its own part, so a long range runs as several dispatches that take turns with it.

use clvk_compiler_bridge::{Kernel, KernelUsage};

use crate::Capabilities;

/// The buffer's size unless a single group needs more: enough groups to fill a GPU with small parts.
const USUAL_BYTES: u64 = 32 << 20;
const USUAL_GROUPS: u64 = 128;
/// For padding.
const SPARE_LOCAL_BYTES: u32 = 8 << 10;

/// The bytes of private memory that are set aside for each work-item, or zero if the driver gets it all.
fn private_bytes(device: &Capabilities, declared: u32) -> u64 {
    if declared > device.target.tuning.private_bytes { (u64::from(declared) + 256).next_multiple_of(256) } else { 0 }
}

/// Leaves bindings and memory for the kernel's own buffers.
fn largest_buffer(device: &Capabilities) -> u64 {
    (device.max_allocation_bytes / 2).min(512 << 20)
}

/// The largest group that the buffer has room for, if each work-item declares this much private memory.
pub(super) fn most_work_items(device: &Capabilities, declared: u32) -> u32 {
    let fitting = largest_buffer(device).checked_div(private_bytes(device, declared));
    fitting.map_or(u32::MAX, |count| 1 << count.max(1).ilog2())
}

/// As `most_work_items`. Only a kernel that declares large arrays is optimised to find out.
pub(super) fn largest_group(device: &Capabilities, kernel: &Kernel) -> u32 {
    let sure = most_work_items(device, kernel.private_bound());
    let usage = (sure < device.max_work_group_size).then(|| kernel.usage().ok()).flatten();
    usage.map_or(sure, |usage| most_work_items(device, usage.private_bytes))
}

/// What a group needs, which is zero for most kernels.
pub(super) fn group_bytes(device: &Capabilities, usage: &KernelUsage, has_local: bool, work_items: u32) -> u32 {
    let target = &device.target;
    // An invocation that runs two work-items has room for both.
    let copies = if work_items > target.max_invocations { 2 * target.max_invocations } else { work_items };
    // The smallest sub-groups need the most scratch memory.
    let spare = usage.scratch_bytes(device.max_work_group_size, 1).next_multiple_of(16) + SPARE_LOCAL_BYTES;
    let local = if has_local { target.offered_local_bytes() + spare } else { 0 };
    // Only a kernel that will be refused needs more.
    local + (private_bytes(device, usage.private_bytes) * u64::from(copies)).min(largest_buffer(device)) as u32
}

/// How many groups one dispatch may have.
pub(super) fn most_groups(device: &Capabilities, group_bytes: u32) -> u64 {
    let bytes = u64::from(group_bytes);
    ((USUAL_GROUPS * bytes).max(USUAL_BYTES).min(largest_buffer(device) / 2) / bytes).max(1)
}
