//! Knows each base's address, and who may overlap it.

use clvk_interface::{ArgumentVariant, BufferSource, BufferVariant, LaunchWord, flat};
use clvk_ir::{Alu, Builder, Function, Input, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::arenas::{Arena, Packing};
use super::{Base, MemoryOperand, Origins, Region, Table, WIDEST};
use crate::launch::{launch, launch_number};
use crate::{Error, Job};

/// In physical mode, the high word of local and private addresses: no device or host address has it.
const WINDOW_TAG: u64 = 0x7fff_ffff << 32;

pub struct Layout<'a> {
    pub job: Job<'a>,
    pub arenas: Vec<Arena>,
    /// Each object's arena and its offset there.
    objects: FxHashMap<Region, (u32, u32)>,
    pub candidates: Table<Vec<Base>>,
}

impl<'a> Layout<'a> {
    pub fn new(function: &Function, origins: &Origins, job: Job<'a>) -> Result<Self, Error> {
        let Packing { arenas, objects } = Packing::new(function, origins, job)?;
        Ok(Self { job, arenas, objects, candidates: Table::default() })
    }

    /// The region's base, and its offset there. An unused buffer has none.
    pub fn base(&self, region: Region) -> Option<(Base, u32)> {
        match region {
            Region::Buffer(source) => self.find_buffer(source).map(|_| (Base::Buffer(source), 0)),
            _ => self.objects.get(&region).map(|&(arena, offset)| (Base::Arena(arena), offset)),
        }
    }

    fn find_buffer(&self, source: BufferSource) -> Option<BufferVariant> {
        let variant = self.job.variant;
        match source {
            BufferSource::Argument(index) => match variant.arguments[index as usize] {
                ArgumentVariant::Buffer(buffer) => Some(buffer),
                _ => None,
            },
            BufferSource::ProgramData => variant.program_data,
            BufferSource::Report => variant.report,
            BufferSource::Overflow => variant.overflow,
            BufferSource::Pages => variant.pages,
        }
    }

    pub fn buffer(&self, source: BufferSource) -> BufferVariant {
        self.find_buffer(source).expect("a base is made only for a buffer that the variant has")
    }

    /// Whether a buffer is reached through its address, and not through a binding. Vulkan does not let one be reached
    /// both ways, so that holds for any that an access of flat address may touch.
    pub fn is_addressed(&self, base: Base) -> bool {
        let is_chosen = || self.candidates.items.iter().any(|bases| bases.contains(&base));
        self.job.is_physical() && (!self.job.variant.binds_buffers || is_chosen())
    }

    /// The integer that holds a flat address.
    pub fn address_type(&self) -> Type {
        Type::int(self.job.target.address_bits())
    }

    /// The first address of a space's window, and its size.
    pub fn window(&self, space: Space) -> (u64, u64) {
        let (start, end) = match space {
            Space::Local => (flat::LOCAL, flat::PRIVATE),
            Space::Private => (flat::PRIVATE, flat::BUFFERS),
            _ => (flat::LOCAL, flat::BUFFERS),
        };
        let tag = if self.job.is_physical() { WINDOW_TAG } else { 0 };
        (u64::from(start) | tag, (end - start).into())
    }

    /// The flat address that offsets from `base` count from.
    pub fn address(&self, builder: &mut Builder, base: Base) -> Value {
        let ty = self.address_type();
        match base {
            Base::Flat { .. } => builder.constant(ty, 0),
            Base::Arena(arena) => {
                let arena = &self.arenas[arena as usize];
                builder.constant(ty, self.window(arena.space).0 + u64::from(arena.start))
            }
            Base::Buffer(source) => {
                let pointer = self.pointer(builder, source);
                self.offset_in_group(builder, source)
                    .map_or(pointer, |offset| builder.alu(Alu::Sub, &[pointer, offset]))
            }
        }
    }

    /// The flat address of a buffer's first byte.
    pub fn pointer(&self, builder: &mut Builder, source: BufferSource) -> Value {
        launch_number(builder, self.address_type(), |high| LaunchWord::Address { source, high })
    }

    pub fn offset_in_group(&self, builder: &mut Builder, source: BufferSource) -> Option<Value> {
        (!self.job.is_physical() && self.buffer(source).has_offset).then(|| launch(builder, LaunchWord::Offset(source)))
    }

    /// Where the invocation's copy of an arena starts in the overflow buffer, in bytes, if it is there.
    pub fn overflow_start(&self, builder: &mut Builder, arena: &Arena) -> Option<Value> {
        let offset = arena.overflow?;
        let number = |builder: &mut Builder, input: Input, size: &dyn Fn(&mut Builder, u8) -> Value| {
            (0..3).rev().fold(builder.word(0), |outer, axis| {
                let (size, id) = (size(builder, axis), builder.emit(Op::Input(input, axis), Type::I32, &[]));
                let first = builder.alu(Alu::Mul, &[outer, size]);
                builder.alu(Alu::Add, &[first, id])
            })
        };
        let group =
            number(builder, Input::GroupId, &|builder, axis| launch(builder, LaunchWord::DispatchedGroups { axis }));
        let mut terms =
            vec![builder.word(offset), builder.alu_with(Alu::Mul, group, self.job.variant.overflow_bytes.into())];
        if arena.space == Space::Private {
            let sizes = self.job.invocations();
            let invocation = number(builder, Input::LocalId, &|builder, axis| builder.word(sizes[usize::from(axis)]));
            terms.push(builder.alu_with(Alu::Mul, invocation, arena.padded_bytes()));
        }
        terms.extend(self.offset_in_group(builder, BufferSource::Overflow));
        terms.into_iter().reduce(|sum, term| builder.alu(Alu::Add, &[sum, term]))
    }

    /// What the base's address is a multiple of.
    pub fn alignment(&self, base: Base) -> u32 {
        match base {
            Base::Buffer(source) if self.job.is_physical() => self.buffer(source).align.into(),
            _ => WIDEST,
        }
    }

    /// The buffers and arenas that an operand may be in.
    pub fn bases<'p>(&'p self, operand: &'p MemoryOperand) -> &'p [Base] {
        match operand.base {
            Base::Flat { candidates, .. } => &self.candidates[candidates],
            _ => std::slice::from_ref(&operand.base),
        }
    }

    pub fn may_overlap(&self, first: Base, second: Base) -> bool {
        match (first, second) {
            (Base::Flat { .. }, _) | (_, Base::Flat { .. }) => true,
            (Base::Buffer(first), Base::Buffer(second)) => self.buffer(first).group == self.buffer(second).group,
            _ => first == second,
        }
    }

    /// Whether anything may write to the base during the launch.
    pub fn is_written(&self, base: Base) -> bool {
        let usage = self.job.usage;
        match base {
            Base::Arena(_) => true,
            Base::Flat { is_open: true, .. } if self.job.is_physical() => true,
            Base::Flat { candidates, .. } => self.candidates[candidates].iter().any(|&base| self.is_written(base)),
            Base::Buffer(_) if self.job.is_physical() && usage.follows_unknown_pointers => true,
            Base::Buffer(source) => {
                let group = self.buffer(source).group;
                self.job.variant.buffers().any(|(other, buffer)| buffer.group == group && usage.access(other).writes)
            }
        }
    }
}
