//! Choices that change how fast a device runs, and never what it computes.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

/// GPUs of one design, whichever driver runs them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GpuFamily {
    /// Qualcomm's GPUs.
    Adreno,
    Amd,
    Apple,
    /// A driver that runs on the host's cores, such as lavapipe or SwiftShader.
    Cpu,
    Intel,
    /// Huawei's GPUs.
    Maleoon,
    /// Arm's GPUs, including Immortalis.
    Mali,
    Nvidia,
    /// Imagination's GPUs.
    PowerVr,
    /// The Raspberry Pi's GPUs.
    VideoCore,
    /// Samsung's GPUs, which derive from AMD's.
    Xclipse,
    #[default]
    Unknown,
}

/// What is fast on a GPU family. The default suits a GPU of which nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tuning {
    /// Integers are divided by the built-in library, which shares one reciprocal among a divisor's dividends.
    pub divides_in_library: bool,
    /// The high half of a product is made of narrower multiplications, not by `OpUMulExtended` or `OpSMulExtended`.
    pub expands_extended_multiply: bool,
    /// A block of device memory is a dedicated allocation of its buffer.
    pub dedicates_allocations: bool,
    /// The work-items of a group whose size the application leaves open: a power of two.
    pub group_size: u32,
    /// A kernel that cannot observe its groups gets that size even where the application gives another.
    pub regroups: bool,
    /// A short kernel is coarsened over at least this many work-items. A smaller range needs them all to fill the GPU.
    pub fewest_to_coarsen: u64,
    /// The largest group that a long kernel reports. A larger one still runs, with fewer registers for each work-item.
    pub advised_group_size: u32,
    /// The most local memory in which a group keeps its own copies of buffers that the kernel only adds to.
    pub counter_bytes: u32,
    /// A kernel whose loops load the same for neighbouring work-items is coarsened too.
    pub coarsens_loops: bool,
    /// A kernel with barriers is coarsened, over half of `fewest_to_coarsen`, if more than this share of its work is the
    /// same for the work-items of an invocation.
    pub least_shared_percent: u32,
    /// Although pointers are device addresses, a launch binds its buffers where it can. An index then needs no 64-bit
    /// arithmetic.
    pub binds_buffers: bool,
    /// Neighbouring loads through a pointer that is chosen among bound buffers are copied for each, under one branch.
    pub branches_on_buffers: bool,
    /// An index is scaled in 32 bits and added to an address as an unsigned offset, and not sign-extended first.
    pub adds_unsigned_offsets: bool,
    /// The driver may treat a binding that the launch only reads as constant. If not, it may do so only for a few words
    /// that all work-items load.
    pub marks_read_only: bool,
    /// A global id is the group's id, shifted, with the local id or-ed in, and not Vulkan's input.
    pub assembles_global_ids: bool,
    /// The passes are told how large an id can be, and a launch tells them which strides are small and positive.
    pub bounds_indices: bool,
    /// The driver is shown which factors have at most 24 bits. It multiplies those in one instruction, and others in three.
    pub multiplies_short_words: bool,
    /// Where logic and shifts keep the integer unit busy, sums go to the multiplier, which works beside it.
    pub adds_in_multiplier: bool,
    /// The low word of a shifted 64-bit integer takes one instruction, so a funnel shift is written as that.
    pub shifts_pairs: bool,
    /// A value that nothing reads on some path is not set to zero there. Only for a driver that is known to be right
    /// with `OpUndef`.
    pub leaves_phis_undefined: bool,
    /// The most values that are kept live so that accesses share their index arithmetic. Zero leaves that to the driver.
    pub shared_indices: usize,
    /// A local array that is mostly read in wide pieces has wide elements even if some accesses are single words.
    pub widens_local_arrays: bool,
    /// The most private memory in arrays that a work-item leaves to the driver. More goes in a buffer.
    pub private_bytes: u32,
    pub hoisting: Hoisting,
    /// How many words a loop keeps in registers of places that it reads, in memory that the kernel also writes.
    pub promoted_read_words: u32,
    /// How many words of loads are started together, ahead of the stores between them.
    pub early_words: u32,
    /// Loads are started together even with no store between them, where a driver would rather save registers.
    pub batches_all_loads: bool,
    /// A range with at most this many work-items for each compute unit is [sparse](crate::Grid::is_sparse).
    pub sparse_work_items: u32,
    /// A kernel that cannot observe its groups gets narrow ones, if its accesses run along the second axis.
    pub narrows_groups: bool,
    /// A 2D image is read at whole coordinates through a sampler, which clamps them for nothing. Only for a GPU whose
    /// samplers take such coordinates as they are, so that a texel's corner is sure to select it.
    pub samples_texels: bool,
    /// Such a read becomes a bare fetch if the kernel has tested its coordinates, and the launch shows them to be inside.
    pub fetches_guarded_texels: bool,
    /// The most Vulkan queues that are worth opening.
    pub queues: u32,
    /// Vulkan's own copies and fills beat the library's kernels, but for very many short rows.
    pub prefers_vulkan_copies: bool,
    /// A kernel copies texels to and from a writable 2D image. The image then needs a second format, which turns off a
    /// phone's compression.
    pub copies_texels: bool,
    /// With several queues at work, so many groups of 256 copy to or from pinned memory. Zero leaves that to Vulkan.
    pub bus_copy_groups: u32,
    pub unrolling: Unrolling,
    /// The most instructions that a kernel may have with every call inlined. Past it, large functions become subroutines.
    pub inlined_size: usize,
    /// The most values that subroutines pass and keep in registers. If they have more, all go in private memory.
    pub carried_values: usize,
    /// What the compiler leaves out, for this family or because the user's `disable` setting names it.
    pub skipped: Optimisations,
}

bitflags! {
    /// The steps that a shader is right without. Users name them, in lower case, in the `disable` setting.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Optimisations: u32 {
        const UNROLL = 1 << 0;
        const UNROLL_PARTLY = 1 << 1;
        const IF_CONVERT = 1 << 2;
        const JUMP_THREAD = 1 << 3;
        const SWITCH_HOIST = 1 << 4;
        const LOAD_STORE_ELIM = 1 << 5;
        const CONTRACT = 1 << 6;
        const COARSEN = 1 << 7;
        const TRANSPOSE = 1 << 8;
        const MERGE_ACCESSES = 1 << 9;
        const BARRIER_FENCES = 1 << 10;
        const LICM = 1 << 11;
        const REASSOCIATE = 1 << 12;
        const GVN_HOIST = 1 << 13;
        const GUARDS = 1 << 14;
        const GLOBAL_IDS = 1 << 15;
        const SCALAR_PROMOTION = 1 << 16;
        const EARLY_LOADS = 1 << 17;
        const FLOAT_ATOMICS = 1 << 18;
        const FUNNEL_SHIFTS = 1 << 19;
        const INDEX_BOUNDS = 1 << 20;
        const GUARDED_READS = 1 << 21;
        const CHOSEN_BUFFERS = 1 << 23;
        const UNDEFINED_PHIS = 1 << 30;
        const GENERALISE = 1 << 24;
        const SPECIALISE = 1 << 25;
        const FOLD_ARGUMENTS = 1 << 26;
        const COMPILE_AHEAD = 1 << 27;
        const INLINE = 1 << 22;
        const AUTOTUNE = 1 << 28;
        const OPEN_AHEAD = 1 << 29;
    }
}

impl Tuning {
    /// Whether the compiler may take this step.
    pub fn allows(&self, optimisation: Optimisations) -> bool {
        !self.skipped.intersects(optimisation)
    }

    /// Whether the passes are told the bounds of ids and strides.
    pub fn has_index_bounds(&self) -> bool {
        self.bounds_indices && self.allows(Optimisations::INDEX_BOUNDS)
    }

    /// The tuning for a [sparse](crate::Grid::is_sparse) range, where registers are plentiful and only a work-item's own
    /// loads can hide each other's delay.
    pub fn when_sparse(self) -> Self {
        let unrolling = Unrolling { partial_size: 4 * self.unrolling.partial_size, ..self.unrolling };
        Self { unrolling, early_words: 4 * self.early_words, batches_all_loads: true, ..self }
    }
}

/// How much is moved in front of a loop, and so holds registers throughout it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hoisting {
    /// The most words that are loaded in front of a loop, from memory that never changes.
    pub loaded_words: u32,
    /// The most values that are computed in front of a loop. With a limit, only innermost loops give any up, and one
    /// that steps by the size of the range keeps its loads.
    pub computed_values: Option<usize>,
}

/// How far loops are unrolled where the kernel does not ask for it. Sizes are in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unrolling {
    /// The most that may be left of an innermost loop of constant length, once it is fully unrolled.
    pub full_size: usize,
    /// The most in the copies of a loop of unknown length. Zero keeps such loops rolled.
    pub partial_size: usize,
    /// The most loads from buffers in the copies of a loop that asks to be fully unrolled, unless that frees a private
    /// array. A driver starts them all at once, and each holds a register.
    pub asked_loads: Option<usize>,
    /// Whether a loop with a barrier is fully unrolled for being small. Its copies cannot overlap.
    pub across_barriers: bool,
    /// Whether a loop that may leave early is fully unrolled for being small. Its copies nest in one another.
    pub with_early_exits: bool,
    /// Whether a loop with branches in its body is unrolled at all, even to get a private array out of memory.
    pub with_branches: bool,
    /// Whether a loop of unknown length with branches in its body is unrolled.
    pub partly_with_branches: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            divides_in_library: false,
            expands_extended_multiply: false,
            dedicates_allocations: false,
            queues: 2,
            prefers_vulkan_copies: false,
            copies_texels: false,
            bus_copy_groups: 0,
            binds_buffers: false,
            branches_on_buffers: false,
            marks_read_only: true,
            assembles_global_ids: false,
            bounds_indices: false,
            multiplies_short_words: false,
            adds_in_multiplier: false,
            shifts_pairs: false,
            leaves_phis_undefined: false,
            shared_indices: 0,
            widens_local_arrays: false,
            adds_unsigned_offsets: false,
            private_bytes: 64 << 10,
            hoisting: Hoisting { loaded_words: 16, computed_values: None },
            promoted_read_words: 16,
            early_words: 24,
            batches_all_loads: false,
            sparse_work_items: 0,
            narrows_groups: true,
            group_size: 128,
            regroups: false,
            fewest_to_coarsen: 1 << 20,
            advised_group_size: u32::MAX,
            counter_bytes: 0,
            coarsens_loops: true,
            least_shared_percent: 100,
            samples_texels: false,
            fetches_guarded_texels: false,
            unrolling: Unrolling {
                full_size: 256,
                partial_size: 192,
                asked_loads: None,
                across_barriers: true,
                with_early_exits: true,
                with_branches: true,
                partly_with_branches: true,
            },
            inlined_size: 50_000,
            carried_values: 160,
            skipped: Optimisations::empty(),
        }
    }
}
