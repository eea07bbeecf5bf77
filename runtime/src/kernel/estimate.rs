//! Rough times of running and of compiling a kernel, from its code. They only decide what is worth doing.

use std::time::Duration;

use clvk_compiler_bridge::KernelUsage;

use crate::{Capabilities, DeviceKind};

/// No launch takes less.
pub(super) const SHORTEST_LAUNCH: Duration = Duration::from_micros(10);

/// How long a device runs so many invocations of a kernel.
pub(super) fn running(device: &Capabilities, usage: &KernelUsage, invocations: u64) -> Duration {
    // How many invocations run at once, and the nanoseconds that an instruction takes each of them.
    let (lanes, nanoseconds) = match device.identity.kind {
        DeviceKind::DiscreteGpu => (1 << 14, 3),
        DeviceKind::IntegratedGpu | DeviceKind::OtherGpu => (1 << 10, 5),
        DeviceKind::Cpu => (8 * u64::from(device.model.compute_units), 1),
    };
    let time = invocations.div_ceil(lanes).saturating_mul(u64::from(usage.cost) * nanoseconds);
    Duration::from_nanos(time).max(SHORTEST_LAUNCH)
}

/// How long it takes to make one of a kernel's pipelines.
pub(super) fn compiling(usage: &KernelUsage) -> Duration {
    Duration::from_millis(5) + Duration::from_micros(40) * usage.instructions
}

/// Whether a kernel may be compiled for what could turn out useless. For a longer one, a driver may need seconds and
/// hundreds of megabytes.
pub(super) fn is_worth_a_guess(usage: &KernelUsage) -> bool {
    usage.instructions <= 10_000
}
