//! The facts of a launch that a shader is specialised on.

use serde::{Deserialize, Serialize};

use crate::{Addressing, ArgumentKind, BufferSource, KernelSignature, KernelUsage, LaunchWord, Target, Tuning};

/// The facts of a launch for which one shader is compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// This dispatch's group size, which is smaller than the enqueued size at the edge of a non-uniform range. With
    /// [`Grid::has_spares`], it is one row of as many invocations as the largest group has work-items.
    pub local_size: [u32; 3],
    pub grid: Grid,
    pub arguments: Vec<ArgumentVariant>,
    /// A bit for each of `KernelUsage::offset_arguments` that has its zeros. A shader without a bit serves any value.
    pub known_zeros: u64,
    /// `KernelUsage::extent_arguments` has entries, and none, read as unsigned, is more than its dimension.
    pub reads_inside: bool,
    /// The buffer of the program's variables. It and `report` are present when `KernelUsage` says that they are used.
    pub program_data: Option<BufferVariant>,
    pub report: Option<BufferVariant>,
    /// The overflow buffer, which is present if the kernel may have more local or private memory than the device holds.
    pub overflow: Option<BufferVariant>,
    /// Each group's share of `overflow`: a multiple of 16.
    pub overflow_bytes: u32,
    /// Bound mode: present if the arguments and the program's variables follow a [page table](crate::pages) in one group.
    pub pages: Option<BufferVariant>,
    /// Pointers are device addresses, but each buffer has a binding to itself, through which the shader may reach it.
    pub binds_buffers: bool,
    /// Any buffer argument may be null, and the shader asks [`LaunchWord::IsNull`].
    pub is_general: bool,
    /// Words of [`Shader::foldable`](crate::Shader::foldable), with the values that they must have.
    pub constants: Vec<(LaunchWord, u32)>,
    /// A tuning in place of the target's, for the steps that each variant goes through. It changes no result.
    pub tuning: Option<Tuning>,
}

/// `CL_RGBA` and `CL_FLOAT`, stored as SPIR-V's `Rgba32f`.
const FOUR_FLOATS: ImageVariant = ImageVariant {
    channel_order: 0x10b5,
    channel_type: 0x10de,
    texel: TexelKind::Float,
    storage_format: 1,
    filters: true,
    storage_swizzle: [0, 1, 2, 3],
    drops_writes: false,
};

impl Variant {
    pub fn null_arguments(&self) -> usize {
        self.arguments.iter().filter(|&&it| it == ArgumentVariant::Null).count()
    }

    /// The variant for 64 work-items a group, separate buffers, and images of four floats.
    pub fn typical(signature: &KernelSignature, usage: &KernelUsage) -> Self {
        let pages = usage.prefers_pages().then_some(BufferVariant::alone(0));
        let mut groups = u32::from(pages.is_some())..;
        let mut buffer = |source| match pages {
            _ if !usage.access(source).is_used() => None,
            Some(pages) if source != BufferSource::Report => Some(BufferVariant { has_offset: true, ..pages }),
            _ => groups.next().map(BufferVariant::alone),
        };
        let arguments = signature.arguments.iter().zip(0..).map(|(argument, index)| match argument.kind {
            ArgumentKind::Sampler => ArgumentVariant::Sampler(SamplerState(SamplerState::FILTER_NEAREST)),
            _ if !usage.arguments[index as usize].is_used() => ArgumentVariant::Plain,
            ArgumentKind::Local { .. } => ArgumentVariant::Local { bytes: 256 },
            ArgumentKind::Image { .. } => ArgumentVariant::Image(FOUR_FLOATS),
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Value { .. } => {
                buffer(BufferSource::Argument(index)).map_or(ArgumentVariant::Plain, ArgumentVariant::Buffer)
            }
        });
        let arguments = arguments.collect();
        Self {
            local_size: signature.required_work_group_size.unwrap_or([64, 1, 1]),
            arguments,
            known_zeros: usage.known_zeros(|_| 0),
            program_data: buffer(BufferSource::ProgramData),
            report: buffer(BufferSource::Report),
            pages,
            ..Self::default()
        }
    }

    /// Whether the shader has no bindings for buffers.
    pub fn is_physical(&self, target: &Target) -> bool {
        target.addressing == Addressing::Physical && !self.binds_buffers
    }

    pub fn buffers(&self) -> impl Iterator<Item = (BufferSource, BufferVariant)> {
        let arguments = (0..).zip(&self.arguments).filter_map(|(index, argument)| match *argument {
            ArgumentVariant::Buffer(buffer) => Some((BufferSource::Argument(index), buffer)),
            _ => None,
        });
        let others = [
            (BufferSource::ProgramData, self.program_data),
            (BufferSource::Report, self.report),
            (BufferSource::Overflow, self.overflow),
            (BufferSource::Pages, self.pages),
        ];
        arguments.chain(others.into_iter().filter_map(|(source, buffer)| Some((source, buffer?))))
    }
}

/// What a variant knows of the launch's range, and how its work-items are dispatched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grid {
    /// Some global offset is not zero.
    pub has_offset: bool,
    /// The dispatch is one part of a split or non-uniform range.
    pub is_part: bool,
    /// Some global id or size needs more than 31 bits.
    pub is_huge: bool,
    /// The last group along any axis may reach past the range, and its further invocations must do nothing. Only for a
    /// kernel that cannot observe its groups, over a range that is not huge.
    pub is_padded: bool,
    /// The local size is [`LaunchWord::LocalSize`], and the invocations that are left over must have no effect.
    pub has_spares: bool,
    /// The kernel has loops, and the range too few work-items to keep the device busy while they wait for memory.
    pub is_sparse: bool,
    /// `KernelUsage::may_coarsen_groups` holds, and fewer invocations than work-items would still fill the device.
    pub is_crowded: bool,
    /// Zero unless the range is crowded and takes one dispatch.
    pub halvings: Halvings,
    pub coarsening: Coarsening,
    pub counting: Option<Counting>,
    /// [`Target::row_subgroup_size`](crate::Target::row_subgroup_size) of the enqueued local size.
    pub subgroup_size: Option<u8>,
}

/// Fewer groups are dispatched along an axis than the range has. Each runs every [`LaunchWord::DispatchedGroups`]th, and
/// has its own copy of the start of each of `KernelUsage::counter_arguments`. Only for a range that is one dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counting {
    pub axis: u8,
    /// The size of each copy. No buffer is larger.
    pub bytes: u32,
}

/// How often the number of groups may be halved by running two as one. What is left is whole, and fills the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Halvings {
    /// Along each of the first two axes.
    pub along: [u8; 2],
    pub in_all: u8,
}

/// Whether each invocation runs [`Coarsening::WORK_ITEMS`] work-items along `KernelUsage::coarsened_axis`, so that fewer
/// groups are dispatched. Only for a range with no offset that is not huge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coarsening {
    #[default]
    None,
    Even,
    /// The last invocations have fewer work-items, or none.
    Ragged,
}

impl Coarsening {
    pub const WORK_ITEMS: u32 = 4;
}

/// What a variant knows of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgumentVariant {
    /// A by-value argument, or any that the kernel does not use.
    Plain,
    Null,
    Buffer(BufferVariant),
    /// May be rounded up, so that fewer variants are made.
    Local {
        bytes: u32,
    },
    /// Local memory that is part of another argument's, from [`LaunchWord::LocalOffset`] on.
    LocalWithin {
        argument: u32,
    },
    Image(ImageVariant),
    Sampler(SamplerState),
}

/// What a variant knows of a buffer argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BufferVariant {
    /// In both modes, two buffers that overlap share a group if either is written. In bound mode a group is one
    /// range of one Vulkan buffer, bound as `Resource::Buffer`.
    pub group: u32,
    /// The alignment of the pointer, and in bound mode of its offset in the group: a power of two up to 16.
    pub align: u8,
    /// The pointer is not at the start of its group; in physical mode, of its buffer.
    pub has_offset: bool,
    pub extent: Extent,
}

impl BufferVariant {
    /// An ordinary buffer that is the whole of its group.
    pub fn alone(group: u32) -> Self {
        Self { group, align: 16, has_offset: false, extent: Extent::Small }
    }
}

/// A buffer's class of size, which decides how it is indexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extent {
    /// Bound mode: the group fits one binding. Physical mode: the allocation is at most [`Extent::SMALL_BYTES`].
    Small,
    /// Physical mode: offsets need 64 bits.
    Large,
    /// Bound mode: the group spans `parts` bindings of `1 << part_bits` bytes.
    Spanning { parts: u8, part_bits: u8 },
}

impl Extent {
    /// A signed 32-bit offset covers this with room for a displacement on either side.
    pub const SMALL_BYTES: u64 = (1 << 31) - (1 << 24);
}

/// What a variant knows of an image argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageVariant {
    /// The `cl_channel_order` and `cl_channel_type`.
    pub channel_order: u32,
    pub channel_type: u32,
    /// What the Vulkan format holds. It may hold 16-bit normalised channels as integers, which the shader then converts.
    pub texel: TexelKind,
    /// Linear filtering may use a Vulkan sampler. Otherwise the shader fetches texels and weighs them itself.
    pub filters: bool,
    /// Written images: SPIR-V's `ImageFormat` number, or 0 (`Unknown`) where formatless access is enabled.
    pub storage_format: u32,
    /// For each component of the Vulkan format, the component of OpenCL's colour that it holds.
    /// Read-only images, apart from 1D buffers, are swizzled by their view.
    pub storage_swizzle: [u8; 4],
    /// Another dispatch writes this image, since one cannot bind all that the kernel writes.
    pub drops_writes: bool,
}

/// The kind of number that an image's texels give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TexelKind {
    Float,
    Signed,
    Unsigned,
}

/// The bits of an OpenCL C `sampler_t` constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SamplerState(pub u32);

impl SamplerState {
    pub const NORMALIZED: u32 = 1;
    pub const ADDRESS_MASK: u32 = 0xe;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;

    /// The state that stands for all that Vulkan treats alike. There are 12, and any device binds 16.
    pub fn canonical(self) -> Self {
        let normalised = self.0 & Self::NORMALIZED;
        let addressing = match self.0 & Self::ADDRESS_MASK {
            mode @ (Self::ADDRESS_REPEAT | Self::ADDRESS_MIRRORED_REPEAT) if normalised != 0 => mode,
            Self::ADDRESS_CLAMP => Self::ADDRESS_CLAMP,
            _ => Self::ADDRESS_CLAMP_TO_EDGE,
        };
        Self(normalised | addressing | self.0 & Self::FILTER_LINEAR)
    }
}
