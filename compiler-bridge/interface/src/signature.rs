//! What a kernel declares, and what it turns out to use.

use serde::{Deserialize, Serialize};

use crate::{Addressing, BufferSource, Resource, Target};

/// A kernel's name, arguments and attributes, as its source declares them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelSignature {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub required_work_group_size: Option<[u32; 3]>,
    pub work_group_size_hint: Option<[u32; 3]>,
    pub required_subgroup_size: Option<u32>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// The language version or a build option forbids non-uniform work-groups.
    pub uniform_work_groups: bool,
}

impl KernelSignature {
    /// An upper bound on the uniform buffers that any variant needs for its [`LaunchWord`](crate::LaunchWord)s.
    pub fn most_spill_parts(&self) -> usize {
        // The range, and the runtime's own buffers.
        const OTHER_WORDS: usize = 64;
        let words = self.arguments.iter().map(|argument| match argument.kind {
            ArgumentKind::Value { size, .. } => size.div_ceil(4) as usize,
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Image { .. } => 5,
            ArgumentKind::Local { .. } | ArgumentKind::Sampler => 1,
        });
        words.fold(OTHER_WORDS, usize::saturating_add).div_ceil(Resource::SPILL_WORDS)
    }
}

/// One declared argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// The text of `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    pub kind: ArgumentKind,
    /// The argument points to `const` memory.
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}

/// What the application must give for an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector, struct or union. The IR function takes an aggregate as a private pointer to its own copy.
    Value {
        size: u32,
        align: u32,
    },
    Global,
    Constant,
    /// `align` is the pointee's.
    Local {
        align: u32,
    },
    Image {
        shape: ImageShape,
        access: ImageAccess,
    },
    Sampler,
}

/// An image's type, such as 2D or 1D buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageShape {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageShape {
    pub const ALL: [Self; 6] = [Self::D1, Self::D1Buffer, Self::D1Array, Self::D2, Self::D2Array, Self::D3];

    /// The type's name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::D1 => "image1d_t",
            Self::D1Buffer => "image1d_buffer_t",
            Self::D1Array => "image1d_array_t",
            Self::D2 => "image2d_t",
            Self::D2Array => "image2d_array_t",
            Self::D3 => "image3d_t",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|shape| shape.name() == name)
    }

    /// How many coordinates name a texel, the array layer included.
    pub fn coordinates(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }
}

/// An image argument's access qualifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl ImageAccess {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WriteOnly, Self::ReadWrite];

    /// The qualifier in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

/// What a kernel may do with the memory behind one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
    /// The pointer's numeric value matters (it is compared, stored or made an integer).
    pub escapes: bool,
}

impl Access {
    pub fn is_used(self) -> bool {
        self.reads || self.writes || self.escapes
    }
}

/// Whether a kernel can run in groups that have more invocations than work-items. The weakest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SpareInvocations {
    #[default]
    Never,
    /// The way to its barriers depends on buffers that it only reads.
    UnlessBuffersOverlap,
    Always,
}

/// What any variant of a kernel may touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelUsage {
    /// One for each argument; set for buffers, local pointers, images, and values that must be passed in a buffer.
    pub arguments: Vec<Access>,
    pub program_data: Access,
    /// The kernel writes the program's variables through a pointer that is known to lead there.
    pub assigns_variables: bool,
    /// The kernel may read the program's variables, and not only its constants.
    pub reads_variables: bool,
    /// Some store may reach any buffer.
    pub stores_through_unknown_pointers: bool,
    /// The kernel calls `printf`, has a sequentially consistent fence, or must say whether it hit the driver's loop cap
    /// or followed a stray pointer.
    pub reports: bool,
    /// A global pointer of unknown origin is followed, so in physical mode any buffer may be touched.
    pub follows_unknown_pointers: bool,
    /// Bound mode: it may follow a pointer that the host or another launch made. That may lead to any of its buffers,
    /// or stray outside them all.
    pub imports_addresses: bool,
    /// Bound mode: it imports addresses or leaves its buffers' in memory, so they must be the same in every launch.
    pub shares_addresses: bool,
    /// Bound mode: over the accesses that may reach several buffers, the sum of how many.
    pub buffer_choices: u32,
    /// Barriers, local memory, local ids, group ids, sub-groups or narrow scopes make the work-group size observable.
    pub observes_work_groups: bool,
    /// The kernel has sub-group operations or ids, so its work-items are numbered by their sub-group and lane.
    pub uses_subgroups: bool,
    pub spare_invocations: SpareInvocations,
    /// The length of its optimised code.
    pub instructions: u32,
    /// A guess at how many arithmetic instructions take as long as a work-item does.
    pub cost: u32,
    /// The axis along which an invocation can take several work-items, if that would pay: see `Coarsening`.
    pub coarsened_axis: Option<u8>,
    /// The kernel has barriers, and nothing that keeps several work-items of a group from sharing an invocation.
    pub may_coarsen_groups: bool,
    /// The kernel cannot observe its groups, but a loop may wait for another work-item, which must then not share its
    /// lanes.
    pub may_wait: bool,
    /// It has no atomic or volatile access to a buffer, no fence and no `printf`, so its groups cannot signal each other.
    pub has_independent_groups: bool,
    /// A few buffer arguments that are only added to, by atomics whose results are not used. The kernel cannot observe
    /// its groups.
    pub counter_arguments: Vec<u32>,
    /// Some loop that is left after unrolling loads from a buffer.
    pub streams: bool,
    /// Guesses at the memory traffic of 32 work-items that lie in rows of 1, 2, 4, 8, 16 and 32.
    pub traffic: [u32; 6],
    pub offset_arguments: Vec<OffsetArgument>,
    /// The image arguments whose texels are read or written as integers.
    pub integer_images: Vec<u32>,
    /// The arguments that the kernel compares its coordinates with before it reads an image there.
    pub extent_arguments: Vec<ExtentArgument>,
    /// The size of the kernel's `local` variables, without its arguments.
    pub local_bytes: u32,
    pub private_bytes: u32,
    /// Work-group functions need [`Target::group_scratch_bytes`](crate::Target::group_scratch_bytes) of local memory.
    pub uses_group_scratch: bool,
    /// The kernel's sub-groups may not be the hardware's, and then pass values through local memory.
    pub exchanges_values: bool,
}

/// An integer argument that is part of an address, and may be listed once for each purpose. When some low bits are zero,
/// an access needs no test of its alignment, or can be wider. When the high ones are, an index is cheaper to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OffsetArgument {
    pub index: u32,
    /// The bits of its low word that should be zero.
    pub zeros: u32,
}

impl OffsetArgument {
    /// A kernel has at most this many, since `Variant::known_zeros` has a bit for each.
    pub const MOST: usize = u64::BITS as usize;
}

/// An integer argument that is usually no more than one dimension of an image argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtentArgument {
    pub index: u32,
    pub image: u32,
    pub dimension: crate::ImageDimension,
}

impl KernelUsage {
    /// An upper bound on the local memory that work-group functions and sub-groups take in a group of this size.
    pub fn scratch_bytes(&self, work_items: u32, subgroup_size: u32) -> u32 {
        let totals = Target::group_scratch_bytes(work_items, subgroup_size);
        // Two tables have a long word for each work-item, and two more have a word for each sub-group.
        let tables =
            if self.exchanges_values { 16 * work_items.next_multiple_of(subgroup_size) + totals + 8 } else { 0 };
        // The scratch memory may also push an argument on to its next aligned place.
        if self.uses_group_scratch || self.exchanges_values { totals + tables + 128 } else { 0 }
    }

    /// Whether `Variant::pages` is worth having: a branch for each choice would take about 2 MB of SPIR-V.
    pub fn prefers_pages(&self) -> bool {
        self.buffer_choices >= 4096
    }

    /// Whether `Variant::binds_buffers` is worth setting where the buffers allow it.
    pub fn prefers_bindings(&self, target: &Target) -> bool {
        let has_choice = target.addressing == Addressing::Physical && target.tuning.binds_buffers;
        has_choice && !self.follows_unknown_pointers
    }

    /// `Variant::known_zeros` for a launch. `low_word` gives an argument's value.
    pub fn known_zeros(&self, low_word: impl Fn(u32) -> u32) -> u64 {
        let obliges = |it: &OffsetArgument| low_word(it.index) & it.zeros == 0;
        self.offset_arguments.iter().rfold(0, |bits, it| bits << 1 | u64::from(obliges(it)))
    }

    pub fn access(&self, source: BufferSource) -> Access {
        match source {
            BufferSource::Argument(index) => self.arguments[index as usize],
            BufferSource::ProgramData => self.program_data,
            BufferSource::Overflow => Access { reads: true, writes: true, escapes: false },
            BufferSource::Pages => Access { reads: true, ..Access::default() },
            BufferSource::Report => Access { reads: self.reports, writes: self.reports, escapes: false },
        }
    }
}
