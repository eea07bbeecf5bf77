//! A compiled variant, and how to launch it.

use serde::{Deserialize, Serialize};

use crate::SamplerState;

/// The entry point is `main`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shader {
    pub spirv: Vec<u32>,
    /// Descriptor set 0; the position is the binding number.
    pub resources: Vec<Resource>,
    /// The push constants, from offset 0.
    pub pushed: Vec<LaunchWord>,
    /// The contents of each `Resource::Spill` in turn.
    pub spilled: Vec<LaunchWord>,
    /// The words that a variant may make constants of, sorted: integer arguments, and the sizes of the range.
    pub foldable: Vec<LaunchWord>,
    /// The argument types of each `printf` call, the format first.
    pub printf_sites: Vec<Vec<PrintfArgument>>,
    pub local_bytes: u32,
    /// How often a dispatch's number of groups must be halved along each axis, since each runs several.
    pub halvings: [u8; 3],
    /// The size of sub-group that the pipeline must have, if it matters.
    pub subgroup_size: Option<u32>,
    /// The shader's groups are whole rows of sub-groups, so the pipeline can require that each is full.
    pub has_full_subgroups: bool,
}

/// What a dispatch must put in one of a shader's bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resource {
    /// A storage buffer: one part of a group (the only part unless it is `Extent::Spanning`). Its range must be
    /// rounded up to a multiple of 16 bytes.
    Buffer { group: u32, part: u8 },
    /// A uniform buffer with up to [`Resource::SPILL_WORDS`] of the spilled words, padded to a multiple of 16 bytes.
    Spill { part: u8 },
    /// A read-only image argument: a sampled image or uniform texel buffer.
    SampledImage { argument: u32 },
    /// A write-only or read-write image argument: a storage image or storage texel buffer.
    StorageImage { argument: u32 },
    /// Its border is transparent black: Vulkan leaves an opaque one undefined on a view that swizzles.
    Sampler(SamplerState),
}

impl Resource {
    /// The largest uniform buffer that Vulkan promises, and how many of them.
    pub const SPILL_WORDS: usize = 4096;
    pub const SPILL_PARTS: usize = 12;
}

/// Names a buffer that a launch uses: an argument, or one that the library adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BufferSource {
    Argument(u32),
    ProgramData,
    /// Laid out as [`report`] says.
    Report,
    /// Holds the local and private memory that the device cannot: `Variant::overflow_bytes` for each group of a dispatch.
    Overflow,
    /// Laid out as [`pages`] says.
    Pages,
}

/// One 32-bit word that the runtime computes for a dispatch. `high` selects the upper half of a 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LaunchWord {
    /// The device address; in bound mode, the place in the flat space that [`flat`] describes.
    Address {
        source: BufferSource,
        high: bool,
    },
    /// Bound mode: the bytes from the start of the group to the pointer.
    Offset(BufferSource),
    /// The bytes from the pointer to the end of its buffer, at most `u32::MAX`.
    Size(BufferSource),
    /// Of a by-value argument, padded with zeros.
    Argument {
        index: u32,
        word: u32,
    },
    Image {
        argument: u32,
        dimension: ImageDimension,
    },
    WorkDim,
    GlobalOffset {
        axis: u8,
        high: bool,
    },
    /// These describe the whole enqueued range, not the dispatch.
    GlobalSize {
        axis: u8,
        high: bool,
    },
    GroupCount {
        axis: u8,
        high: bool,
    },
    EnqueuedLocalSize {
        axis: u8,
    },
    /// Of this dispatch's groups.
    LocalSize {
        axis: u8,
    },
    /// Where a local argument starts in the memory that it shares, in units of [`LaunchWord::LOCAL_UNIT`] bytes.
    LocalOffset {
        argument: u32,
    },
    /// 1 for a buffer argument that is null, else 0.
    IsNull {
        argument: u32,
    },
    /// Of this dispatch alone.
    DispatchedGroups {
        axis: u8,
    },
    /// The id of the dispatch's first work-group.
    FirstGroup {
        axis: u8,
        high: bool,
    },
    /// Always zero: a value that the driver's optimiser cannot see through.
    Zero,
}

impl LaunchWord {
    /// The alignment of the widest type, `long16`.
    pub const LOCAL_UNIT: u32 = 128;
}

/// One of the sizes that a kernel can ask of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ImageDimension {
    Width,
    Height,
    Depth,
    ArraySize,
}

/// Each lane takes one word of a record (zero-extended), or two if it has 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrintfArgument {
    Integer {
        bytes: u8,
        lanes: u8,
    },
    Float {
        bytes: u8,
        lanes: u8,
    },
    /// Two words. A string is a pointer into the program's data.
    Pointer,
    /// A string that lies elsewhere: a word for its length, then one for each byte.
    Text,
}

/// The words of the report buffer. The runtime zeroes the header before a launch.
pub mod report {
    /// How many record words were asked for; more than fit means that output was lost.
    pub const USED: u32 = 0;
    /// This word is not zero if a work-item hit the driver's loop cap.
    pub const LOOP_CAP_HIT: u32 = 1;
    /// This word is not zero if an access reached none of the launch's buffers. The next word is then the address of
    /// one that did so.
    pub const STRAYED: u32 = 2;
    pub const STRAY_ADDRESS: u32 = 3;
    /// Every sequentially consistent fence adds to this, which puts them in one order.
    pub const FENCES: u32 = 4;
    /// This word is not zero if a work-item called `__builtin_trap`.
    pub const TRAPPED: u32 = 5;
    /// Records follow: the index of a site, then its arguments. The first that does not fit is [`END`] instead.
    pub const HEADER_WORDS: u32 = 8;
    pub const END: u32 = u32::MAX;
}

/// Bound mode's 32-bit address space.
pub mod flat {
    pub const LOCAL: u32 = 0x0001_0000;
    pub const PRIVATE: u32 = 0x0010_0000;
    /// Buffers and programs' variables lie from here on, with gaps. Sub-buffers keep their distance.
    pub const BUFFERS: u32 = 0x0200_0000;
    /// A buffer that is not a sub-buffer starts at a multiple of this.
    pub const PAGE: u32 = 4096;
    /// The last addresses stay unused, so that no buffer's end wraps around.
    pub const BUFFER_BYTES: u64 = (u32::MAX - BUFFERS) as u64 & !0xf_ffff;
}

/// The start of a group that holds all of a launch's arguments and variables: a table, then zeros.
///
/// The table fills whole pages. Its rows are words: the offset in the group of each page of the flat space. The last
/// stands for all later pages. A page that none of the buffers is in has the offset of the second page of zeros.
pub mod pages {
    /// The bytes of zeros.
    pub const ZEROS: u32 = 3 * super::flat::PAGE;
}
