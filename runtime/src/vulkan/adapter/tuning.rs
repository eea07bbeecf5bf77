//! What is fast on each GPU family. [`Tuning`] describes each choice.

use ash::vk;
use clvk_compiler_bridge::{GpuFamily, Hoisting, Optimisations, Tuning, Unrolling};

use super::model::adreno_number;
use super::report::DriverReport;

/// For `Tuning::inlined_size`, where the driver's compiler takes a second for about this many instructions.
const SLOW_COMPILER_SIZE: usize = 16_000;

impl DriverReport<'_> {
    pub fn tuning(&self) -> Tuning {
        let mut tuning = for_family(self.family());
        // The copy engine of such a GPU is slower than its cores.
        tuning.copies_texels = self.properties.core.device_type == vk::PhysicalDeviceType::DISCRETE_GPU;
        if self.driver() == vk::DriverId::GOOGLE_SWIFTSHADER {
            // Its compiler needs minutes and tens of gigabytes for unrolled loops that have branches.
            (tuning.unrolling.with_branches, tuning.unrolling.partly_with_branches) = (false, false);
        }
        if self.driver() == vk::DriverId::MESA_TURNIP {
            let number = adreno_number(&self.name());
            // Turnip reads such a binding through the texture unit, which on these takes three instructions for each word.
            tuning.marks_read_only = !matches!(number, Some(..=642 | 650 | 680 | 702));
            // One instruction shifts and ors. Later GPUs shift a group's id in their scalar unit.
            tuning.assembles_global_ids = !tuning.marks_read_only;
            tuning.multiplies_short_words = true;
            // A sample also takes two conversions and a level.
            tuning.fetches_guarded_texels = true;
            // Turnip starts the wide loads of a transposed tile together, which costs a third of the occupancy.
            tuning.skipped |= Optimisations::TRANSPOSE;
        }
        tuning.leaves_phis_undefined = matches!(self.driver(), vk::DriverId::MESA_TURNIP | vk::DriverId::MESA_PANVK);
        tuning = self.settings.tuning.iter().fold(tuning, |tuning, choice| choice.apply(tuning));
        Tuning { skipped: tuning.skipped | self.settings.disable.optimisations, ..tuning }
    }
}

fn for_family(family: GpuFamily) -> Tuning {
    let usual = Tuning::default();
    let desktop = Tuning { group_size: 256, ..usual };
    // Registers are few. The loads of several iterations at once halve the work-items that a core can hold.
    let phone = Tuning {
        unrolling: Unrolling {
            partial_size: 0,
            asked_loads: Some(16),
            partly_with_branches: false,
            across_barriers: false,
            with_early_exits: false,
            ..usual.unrolling
        },
        hoisting: Hoisting { loaded_words: 4, computed_values: Some(8) },
        promoted_read_words: 0,
        early_words: 0,
        coarsens_loops: false,
        adds_unsigned_offsets: true,
        shared_indices: 8,
        carried_values: 96,
        branches_on_buffers: true,
        inlined_size: SLOW_COMPILER_SIZE,
        ..usual
    };
    match family {
        GpuFamily::Nvidia => Tuning {
            // The driver shares no work among dividends, and calls a subroutine for 64 bits.
            divides_in_library: true,
            // Only then does the driver use large pages, which halve the time of scattered reads.
            dedicates_allocations: true,
            // The driver does not join loads of neighbouring words.
            widens_local_arrays: true,
            // The hardware's limit is twice this.
            private_bytes: 256 << 10,
            // The driver compiles this much in seconds, and the GPU has the registers to gain by it.
            inlined_size: 120_000,
            // Each adds 20 ms to opening the device.
            queues: 3,
            // Fewer leave the bus idle when both directions are in use; more take cores from kernels.
            bus_copy_groups: 64,
            // Each of so many may have 128 registers.
            sparse_work_items: 512,
            least_shared_percent: 25,
            // NVIDIA's OpenCL reports this for every kernel, and programs size their whole ranges by it.
            advised_group_size: 256,
            // Each of the two units takes an instruction only in every other cycle.
            adds_in_multiplier: true,
            shifts_pairs: true,
            // Atomics on a few lines of a buffer take twenty times as long as in local memory.
            counter_bytes: 16 << 10,
            unrolling: Unrolling { full_size: 640, ..usual.unrolling },
            ..desktop
        },
        GpuFamily::Cpu => Tuning {
            // No vector instruction divides, so the driver takes the work-items one by one.
            divides_in_library: true,
            // They are `memcpy` and `memset`, after some bookkeeping for each row.
            prefers_vulkan_copies: true,
            // Lavapipe's compile time grows with the square of an array's length.
            private_bytes: 16 << 10,
            // Lanes are vectors along a row, and a core's cache hides a stride.
            narrows_groups: false,
            inlined_size: SLOW_COMPILER_SIZE,
            ..desktop
        },
        GpuFamily::Amd => desktop,
        GpuFamily::Intel => Tuning { expands_extended_multiply: true, ..usual },
        GpuFamily::Adreno | GpuFamily::Mali => Tuning {
            // An index into a binding is one instruction, where a 64-bit address takes four.
            binds_buffers: true,
            // One conversion replaces two clamps. Mesa's own OpenCL driver reads texels this way on both.
            samples_texels: true,
            // The drivers share little work among dividends.
            divides_in_library: true,
            bounds_indices: true,
            ..phone
        },
        GpuFamily::Maleoon | GpuFamily::PowerVr | GpuFamily::VideoCore => phone,
        _ => usual,
    }
}
