//! Runs a kernel several times if it writes more images than one dispatch can bind, keeping some writes in each pass.
//!
//! A Raspberry Pi binds four. Nobody can tell, so long as those images are all that the kernel changes.

use std::sync::Arc;

use clvk_compiler_bridge::{ArgumentKind, ArgumentVariant, ImageAccess, KernelSignature, KernelUsage, Variant};

use super::Launch;
use super::launch::Dispatch;
use crate::Capabilities;

/// How many passes a launch takes. A kernel that cannot be repeated has one, whether it fits or not.
#[inline]
pub(super) fn count(signature: &KernelSignature, usage: &KernelUsage, device: &Capabilities) -> usize {
    let at_once = device.images.max_storage as usize;
    if signature.arguments.len() <= at_once || usage.reports || usage.follows_unknown_pointers {
        return 1;
    }
    let mut images = 0;
    for (argument, _) in signature.arguments.iter().zip(&usage.arguments).filter(|(_, access)| access.writes) {
        match argument.kind {
            ArgumentKind::Image { access: ImageAccess::WriteOnly, .. } => images += 1,
            ArgumentKind::Local { .. } => {}
            _ => return 1,
        }
    }
    if usage.program_data.writes { 1 } else { usize::div_ceil(images, at_once).max(1) }
}

/// Drops the writes that belong to the other passes.
pub(super) fn select(pass: usize, variant: &mut Variant, usage: &KernelUsage, device: &Capabilities) {
    let written = variant.arguments.iter_mut().zip(&usage.arguments).filter_map(|pair| match pair {
        (ArgumentVariant::Image(image), access) if access.writes => Some(image),
        _ => None,
    });
    for (number, image) in written.enumerate() {
        image.drops_writes = number / device.images.max_storage as usize != pass;
    }
}

/// Adds the dispatches of another pass over the same arguments.
pub(super) fn append(launch: &mut Launch, mut pass: Launch) {
    let (words, descriptors) = (launch.inputs.pushed.len(), launch.inputs.descriptors.len());
    launch.dispatches.extend(pass.dispatches.drain(..).map(|it| Dispatch {
        pushed: it.pushed.start + words..it.pushed.end + words,
        descriptors: it.descriptors.start + descriptors..it.descriptors.end + descriptors,
        ..it
    }));
    launch.inputs.pushed.append(&mut pass.inputs.pushed);
    launch.inputs.descriptors.append(&mut pass.inputs.descriptors);
    launch.estimated_time += pass.estimated_time;
    // It may own buffers that its dispatches bind, such as the stand-in for a null argument.
    launch.inputs.held.push(Arc::new(pass));
}
