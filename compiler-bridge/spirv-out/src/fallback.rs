//! The last resort for a driver that refuses a shader: the same kernel, without the optimisations that its variants share.

use clvk_interface::{Coarsening, KernelUsage, Optimisations, Tuning, Variant};

use crate::{Backend, PreparedKernel};

/// These decide how results are rounded, how large the shader may grow, and how it is dispatched.
const KEPT: Optimisations = Optimisations::CONTRACT.union(Optimisations::INLINE).union(Optimisations::COARSEN);

impl Backend {
    /// The kernel without them, if the variant skips every optimisation and that can run in the launch that was planned.
    pub(crate) fn fallback(&self, kernel: &PreparedKernel, variant: &Variant) -> Option<PreparedKernel> {
        let skipped = variant.tuning.filter(|tuning| tuning.skipped.is_all())?.skipped - KEPT;
        let tuning = Tuning { skipped: skipped | self.target.tuning.skipped, ..self.target.tuning };
        let plain = self.prepare_with(kernel.id, tuning).ok()?;
        let (planned, needed) = (&kernel.usage, plain.usage);
        let fits_privately = needed.private_bytes <= tuning.private_bytes;
        let is_coarsened = variant.grid.coarsening != Coarsening::None;
        let needs = KernelUsage {
            instructions: planned.instructions,
            cost: planned.cost,
            buffer_choices: planned.buffer_choices,
            streams: planned.streams,
            traffic: planned.traffic,
            offset_arguments: planned.offset_arguments.clone(),
            extent_arguments: planned.extent_arguments.clone(),
            private_bytes: if fits_privately { planned.private_bytes } else { needed.private_bytes },
            coarsened_axis: if is_coarsened { needed.coarsened_axis } else { planned.coarsened_axis },
            ..needed
        };
        (needs == *planned && plain.signature == kernel.signature).then_some(PreparedKernel { usage: needs, ..plain })
    }
}
