//! The operations, with their operands in brackets.

use clvk_interface::LaunchWord;
use serde::{Deserialize, Serialize};

use crate::{FunctionId, Global, Slot, Space, named_enum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A scalar's bits, zero-extended. A pointer constant is null.
    Const(u64),
    /// Any value of the type.
    Undef,
    Param(u32),
    GlobalAddress(Global),
    SlotAddress(Slot),
    /// Defined by the edges into its block.
    BlockParam,
    /// `[value]`: what `Function::replace` leaves behind until `resolve_aliases`.
    Alias,

    Alu(Alu),
    /// `[a, b]`, lane by lane, to booleans. The integer forms also take booleans (`eq`, `ne`) and pointers.
    Compare(Compare),
    Cast(Cast),
    /// `[condition, if_true, if_false]`; the condition is a boolean, or one for each lane.
    Select,
    /// `[lanes...]` to a vector.
    Build,
    /// `[vector]`.
    Extract(u8),

    /// `[pointer, index]`: adds `index * stride` bytes. The index is a signed `i32` or `i64`.
    PointerAdd {
        stride: u32,
    },
    /// `[generic pointer]` to a boolean; null is in no space. `Global` covers constant memory.
    InSpace(Space),
    /// `[pointer]`.
    Load(MemoryAccess),
    /// `[pointer, value]`.
    Store(MemoryAccess),
    /// `[destination, source]`, equal or disjoint. `align` holds for both.
    Copy {
        bytes: u32,
        access: MemoryAccess,
    },
    /// `[pointer]`.
    Zero {
        bytes: u32,
        access: MemoryAccess,
    },
    /// `[pointer, order, scope, operands...]` on a scalar; gives the old value. See [`memory`].
    Atomic(Atomic),
    /// `[fence flags, order, scope]`.
    Fence,
    /// `[execution scope, fence flags, memory scope]`.
    Barrier,
    /// `[arguments...]`. An aggregate is passed as a private pointer to a copy that the callee owns, and returned
    /// through a private pointer that comes first.
    Call(FunctionId),
    /// Exists only while a kernel's subroutines are being made.
    Subroutine(SubroutineOp),

    /// `[axis]` for the queries that take one (any `i32`), else `[]`. The result is any integer type.
    WorkItem(WorkItem),
    Subgroup(Subgroup),
    Image(ImageOp),
    /// A local pointer to 8 bytes for each sub-group, for work-group functions.
    GroupScratch,
    /// `[format, arguments...]` to `printf`'s `i32`.
    Printf,
    /// `[pointer, i32 length]` to an `i32` that stands for those bytes among `printf`'s arguments.
    Text,
    /// Ends the work-item, and fails its launch.
    Trap,
    /// `[scope]` to an `i32` vector of the low and high words.
    Clock,

    /// The back end's forms. A word that the runtime passes, as an `i32`.
    Launch(LaunchWord),
    /// One of Vulkan's compute inputs, as an `i32`.
    Input(Input, u8),
    /// `[index]`: a load from one of the back end's arrays.
    ArrayLoad(ArrayAccess),
    /// `[index, value]`.
    ArrayStore(ArrayAccess),
    /// `[index, order, scope, operands...]`.
    ArrayAtomic(Atomic, ArrayAccess),
}

/// A call that passes and returns any number of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubroutineOp {
    /// `[arguments...]` to an `i32` that only names the call.
    Call(u32),
    /// `[call]` to the result at this position.
    Result(u32),
    /// `[results..., state to return to]`, just before the function returns.
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemoryAccess {
    /// The alignment that the access promises, in bytes.
    pub align: u32,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArrayAccess {
    pub array: u32,
    pub volatile: bool,
    /// Nothing writes the memory during the launch.
    pub invariant: bool,
}

named_enum!(
    /// Pure and lane by lane. Operands have the result's type unless a variant says otherwise. Nothing traps.
    Alu {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UMulHigh = "umulhigh",
        SMulHigh = "smulhigh",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        /// Has the dividend's sign.
        SRem = "srem",
        /// `and`, `or`, `xor` and `not` take booleans too.
        And = "and",
        Or = "or",
        Xor = "xor",
        Not = "not",
        /// Counts of shifts and rotations are taken modulo the width.
        Shl = "shl",
        UShr = "ushr",
        SShr = "sshr",
        RotateLeft = "rotl",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        SAbs = "sabs",
        /// The width for zero, as is `ctz`.
        LeadingZeros = "clz",
        TrailingZeros = "ctz",
        PopCount = "popcount",
        BitReverse = "bitreverse",
        /// 1 if the unsigned sum of two `i32` carries, else 0.
        Carry = "carry",
        /// Dot products of the four bytes of two `i32`; need `Target::integer_dot_product`.
        UDot = "udot",
        SDot = "sdot",
        /// The first operand is signed, the second unsigned.
        SUDot = "sudot",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        /// As accurate as OpenCL asks; the hardware's with `FloatFlags::APPROXIMATE`.
        FDiv = "fdiv",
        FNeg = "fneg",
        FAbs = "fabs",
        /// If one operand is a NaN, the other.
        FMin = "fmin",
        FMax = "fmax",
        /// `a * b + c`, rounded once or twice.
        MulAdd = "muladd",
        /// `a * b + c`, rounded once; needs `Target::fuses_fma`.
        Fma = "fma",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        RoundEven = "roundeven",
        /// These are the hardware's, with Vulkan's precision. Only the square roots take doubles.
        Sqrt = "sqrt",
        InverseSqrt = "rsqrt",
        Exp2 = "exp2",
        Log2 = "log2",
        Sin = "sin",
        Cos = "cos",
    }
);

named_enum!(
    /// Float comparisons are false when an operand is a NaN, except `fne` and `funordered`.
    Compare {
        Eq = "eq",
        Ne = "ne",
        ULt = "ult",
        ULe = "ule",
        SLt = "slt",
        SLe = "sle",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FUnordered = "funordered",
    }
);

named_enum!(
    /// `[value]`, lane by lane except for `bitcast`.
    Cast {
        /// To a narrower integer.
        Truncate = "narrow",
        /// To a wider integer, from an integer or a boolean.
        ZeroExtend = "zext",
        SignExtend = "sext",
        /// Between float widths, to nearest even.
        Float = "fconvert",
        /// Towards zero; any value if out of range.
        FloatToUnsigned = "ftou",
        FloatToSigned = "ftos",
        /// To nearest even.
        UnsignedToFloat = "utof",
        SignedToFloat = "stof",
        /// Between integers, floats and vectors of the same total size, little-endian.
        Bits = "bitcast",
        /// The integer has the module's pointer width.
        PointerToInt = "ptrtoint",
        IntToPointer = "inttoptr",
        /// To or from the generic space. Null stays null.
        Space = "spacecast",
        /// The half in the low 16 bits of an `i32`, to `f32`; needs no half support. May flush denormals.
        UnpackHalf = "unpackhalf",
    }
);

named_enum!(
    /// `load` has no operand, `cmpxchg` has `[expected, desired]`, the rest have one. Only `load`, `store`, `xchg`
    /// and `fadd` (which needs `FloatSupport::atomic_add`) take floats.
    Atomic {
        Load = "load",
        Store = "store",
        Exchange = "xchg",
        CompareExchange = "cmpxchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        FAdd = "fadd",
    }
);

/// The `i32` values of orders, scopes and fence flags: those of OpenCL C's enumerators. An operand that is not
/// constant after optimisation counts as the strongest.
pub mod memory {
    pub const RELAXED: u64 = 0;
    pub const ACQUIRE: u64 = 2;
    pub const RELEASE: u64 = 3;
    pub const ACQUIRE_RELEASE: u64 = 4;
    pub const SEQUENTIAL: u64 = 5;

    pub const WORK_ITEM: u64 = 0;
    pub const WORK_GROUP: u64 = 1;
    pub const DEVICE: u64 = 2;
    pub const ALL_DEVICES: u64 = 3;
    pub const SUBGROUP: u64 = 4;

    pub const LOCAL_FENCE: u64 = 1;
    pub const GLOBAL_FENCE: u64 = 2;
    pub const IMAGE_FENCE: u64 = 4;
}

named_enum!(WorkItem {
    GlobalId = "global_id",
    GlobalSize = "global_size",
    GlobalOffset = "global_offset",
    LocalId = "local_id",
    LocalSize = "local_size",
    EnqueuedLocalSize = "enqueued_local_size",
    GroupId = "group_id",
    GroupCount = "group_count",
    /// This and the following take no axis.
    WorkDim = "work_dim",
    SubgroupId = "subgroup_id",
    SubgroupLocalId = "subgroup_local_id",
    /// Of a full sub-group.
    SubgroupSize = "subgroup_size",
});

named_enum!(Input {
    /// Only for a range whose ids fit 31 bits.
    GlobalId = "global_id",
    LocalId = "local_id",
    GroupId = "group_id",
    SubgroupId = "subgroup_id",
    SubgroupLocalId = "subgroup_local_id",
});

/// Over the active work-items. Values are numbers, and those that are combined have 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subgroup {
    Simple(SubgroupSimple),
    /// `[value]`; `clustered` has `[value, cluster size]`.
    Combine(Combination, Combiner),
}

named_enum!(SubgroupSimple {
    /// `[]` to a boolean.
    Elect = "elect",
    /// `[boolean]` to a boolean.
    All = "all",
    Any = "any",
    /// `[boolean]` to four `i32`.
    Ballot = "ballot",
    /// `[value]`.
    BroadcastFirst = "broadcast_first",
    /// `[value, i32]`.
    Shuffle = "shuffle",
    ShuffleXor = "shuffle_xor",
    ShuffleUp = "shuffle_up",
    ShuffleDown = "shuffle_down",
});

named_enum!(Combination {
    Reduce = "reduce",
    InclusiveScan = "inclusive",
    ExclusiveScan = "exclusive",
    Clustered = "clustered",
});

named_enum!(
    /// `add` and `mul` take integers and floats; `and`, `or` and `xor` integers.
    Combiner {
        Add = "add",
        Mul = "mul",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        FMin = "fmin",
        FMax = "fmax",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
);

named_enum!(
    /// The first operand is the image. Coordinates are scalars, as many as its shape has; a texel is four `f32` or
    /// four `i32`.
    ImageOp {
        /// `[image, i32 coordinates...]`, which must lie inside the image.
        Fetch = "fetch",
        /// `[image, sampler, f32 coordinates...]` through a Vulkan sampler, on a read-only image of floats. The
        /// sampler must be constant once the variant is known, and one that Vulkan allows for the shape.
        Sample = "sample",
        /// `[image, texel, i32 coordinates...]`.
        Write = "write",
        /// `[image]` to an `i32`. The order and type are constants once the variant is known.
        Width = "width",
        Height = "height",
        Depth = "depth",
        ArraySize = "array_size",
        ChannelOrder = "channel_order",
        ChannelType = "channel_type",
        /// `[image]` to a boolean: `ImageVariant::filters`.
        Filters = "filters",
    }
);

bitflags::bitflags! {
    /// What a float operation may ignore. None is set by default.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct FloatFlags: u8 {
        /// A product and a sum that both have this may fuse.
        const CONTRACT = 1;
        const NO_SIGNED_ZERO = 2;
        const FINITE = 4;
        const REASSOCIATE = 8;
        /// Division, and rounding from a float to a half, may be the hardware's.
        const APPROXIMATE = 16;
        /// Single-precision division must be correctly rounded.
        const ROUND_CORRECTLY = 32;
        /// Double-precision denormals may be flushed.
        const FLUSH = 64;
    }
}

/// What an operation does besides giving its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// May be moved, merged, speculated and dropped.
    Pure,
    /// Reads memory that does not change: may be merged and dropped, but not speculated.
    ReadsInvariant,
    /// Reads memory: may be dropped.
    Reads,
    /// Depends on which work-items reach it together: may be dropped, but never moved, merged or copied onto
    /// paths that diverge.
    Convergent,
    /// Must stay. Barriers and calls are convergent as well.
    Writes,
}

impl Op {
    /// Floating values are in no block, are interned by their function, and are available everywhere.
    pub fn is_floating(self) -> bool {
        matches!(
            self,
            Self::Const(_)
                | Self::Undef
                | Self::Param(_)
                | Self::GlobalAddress(_)
                | Self::SlotAddress(_)
                | Self::GroupScratch
                | Self::Launch(_)
                | Self::Input(..)
        )
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::Load(MemoryAccess { volatile: true, .. }) | Self::ArrayLoad(ArrayAccess { volatile: true, .. }) => {
                Effect::Writes
            }
            Self::ArrayLoad(ArrayAccess { invariant: true, .. }) | Self::Image(ImageOp::Sample) => {
                Effect::ReadsInvariant
            }
            Self::Load(_) | Self::ArrayLoad(_) | Self::Image(ImageOp::Fetch) => Effect::Reads,
            Self::Subgroup(_) => Effect::Convergent,
            Self::Store(_)
            | Self::Copy { .. }
            | Self::Zero { .. }
            | Self::Atomic(_)
            | Self::Fence
            | Self::Barrier
            | Self::Call(_)
            | Self::Subroutine(SubroutineOp::Call(_) | SubroutineOp::Return)
            | Self::Image(ImageOp::Write)
            | Self::Printf
            | Self::Text
            | Self::Trap
            | Self::Clock
            | Self::ArrayStore(_)
            | Self::ArrayAtomic(..) => Effect::Writes,
            _ => Effect::Pure,
        }
    }
}

impl Alu {
    pub fn operands(self) -> usize {
        use Alu::*;
        match self {
            Not | SAbs | LeadingZeros | TrailingZeros | PopCount | BitReverse | FNeg | FAbs | Floor | Ceil | Trunc
            | RoundEven | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos => 1,
            MulAdd | Fma => 3,
            _ => 2,
        }
    }

    pub fn is_integer_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// The float operations are declared last.
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }
}

impl From<Alu> for Op {
    fn from(op: Alu) -> Self {
        Self::Alu(op)
    }
}

impl From<Cast> for Op {
    fn from(op: Cast) -> Self {
        Self::Cast(op)
    }
}

/// Much quicker than comparing two `Op`s, which is never inlined.
impl PartialEq<Op> for Alu {
    fn eq(&self, op: &Op) -> bool {
        matches!(op, Op::Alu(other) if other == self)
    }
}

impl PartialEq<Op> for Cast {
    fn eq(&self, op: &Op) -> bool {
        matches!(op, Op::Cast(other) if other == self)
    }
}

impl MemoryAccess {
    pub fn aligned(align: u32) -> Self {
        Self { align, volatile: false }
    }
}
