//! Finds the kernels that this device could never launch, so that the build can say so.

use clvk_compiler_bridge::{self as bridge, ArgumentKind, ImageAccess, Kernel, KernelSignature, KernelUsage};

use super::image_passes;
use super::overflow;
use crate::Capabilities;

/// Warnings for the build log. A program often holds kernels that it never launches on a small device, so the build
/// fails only if none of its kernels can run.
pub(crate) fn review(program: &bridge::Program, device: &Capabilities) -> Result<String, bridge::Error> {
    let obstacle = |kernel: &Kernel| {
        let reason = (kernel.memory_obstacle().map(String::from))
            .or_else(|| group_obstacle(kernel, device))
            .or_else(|| image_obstacle(kernel, device))
            .or_else(|| binding_obstacle(kernel, device))?;
        Some(format!("kernel '{}' cannot be launched: it {reason}\n", kernel.signature().name))
    };
    let obstacles: Vec<_> = program.kernels().iter().filter_map(obstacle).collect();
    let log = |severity| obstacles.iter().map(|obstacle| format!("{severity}: {obstacle}")).collect::<String>();
    if obstacles.is_empty() || obstacles.len() < program.kernels().len() {
        return Ok(log("warning"));
    }
    Err(bridge::Error { kind: bridge::ErrorKind::Failed, log: program.log().to_owned() + &log("error") })
}

fn group_obstacle(kernel: &Kernel, device: &Capabilities) -> Option<String> {
    let size = kernel.signature().required_work_group_size?;
    let (most, sizes) =
        (device.max_work_group_size.min(overflow::largest_group(device, kernel)), device.max_work_item_sizes);
    let fits =
        size.into_iter().fold(1, u32::saturating_mul) <= most && size.iter().zip(sizes).all(|(&own, it)| own <= it);
    (!fits).then(|| {
        format!("requires work-groups of {size:?}, and the device allows it {most} work-items in up to {sizes:?}")
    })
}

fn image_obstacle(kernel: &Kernel, device: &Capabilities) -> Option<String> {
    let limits = [("read-only", true, device.images.max_sampled), ("writable", false, device.images.max_storage)];
    limits.into_iter().find_map(|(what, is_read_only, most)| {
        let is_one = |kind| matches!(kind, ArgumentKind::Image { access, .. } if (access == ImageAccess::ReadOnly) == is_read_only);
        let images = kernel.signature().arguments.iter().enumerate().filter(|(_, argument)| is_one(argument.kind));
        // Finding which are used takes the optimiser, which a build should seldom wait for.
        let usage = (images.clone().count() > most as usize).then(|| kernel.usage().ok())??;
        let count = images.filter(|&(index, _)| usage.arguments[index].reads || usage.arguments[index].writes).count();
        let passes = if is_read_only { 1 } else { image_passes::count(kernel.signature(), usage, device) };
        (count > passes * most as usize).then(|| format!("uses {count} {what} images, and the device allows {most}"))
    })
}

fn binding_obstacle(kernel: &Kernel, device: &Capabilities) -> Option<String> {
    let (signature, most) = (kernel.signature(), device.max_resources);
    let usage =
        (signature.arguments.len() + signature.most_spill_parts() >= most as usize).then(|| kernel.usage().ok())??;
    (buffer_bindings(signature, usage, device) == 0)
        .then(|| format!("uses so many images that none of the device's {most} bindings is left for buffers"))
}

/// How many bindings a launch's buffers may take. Some devices allow fewer in all than the sum of those of each kind.
pub(super) fn buffer_bindings(signature: &KernelSignature, usage: &KernelUsage, device: &Capabilities) -> u32 {
    let used = signature.arguments.iter().zip(&usage.arguments).filter(|(_, access)| access.reads || access.writes);
    let images = used.filter(|(argument, _)| matches!(argument.kind, ArgumentKind::Image { .. })).count();
    let others = (images + signature.most_spill_parts()) as u32;
    device.max_resources.saturating_sub(others).min(device.max_storage_buffers)
}
