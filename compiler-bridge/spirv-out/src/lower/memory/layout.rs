//! Gives local and private objects their places, and knows each base's address and who may overlap it.

use std::collections::BTreeMap;

use clvk_interface::{ArgumentKind, ArgumentVariant, BufferSource, BufferVariant, LaunchWord, flat};
use clvk_ir::{Alu, Builder, Function, Global, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::{Base, Origins, Place, Region, Table, WIDEST, overruns};
use crate::launch::{launch, launch_number};
use crate::{Error, Job};

const PRIVATE_LIMIT: u64 = 4 << 20;

/// In physical mode, the high word of local and private addresses: no device or host address has it.
const WINDOW_TAG: u64 = 0x7fff_ffff << 32;

/// One SPIR-V array. Objects share one when a single access may touch either, so that it needs no branch.
pub struct Arena {
    pub space: Space,
    pub bytes: u32,
    /// In the space's window.
    start: u32,
}

pub struct Layout<'a> {
    pub job: Job<'a>,
    pub arenas: Vec<Arena>,
    /// Each object's arena and its offset there.
    objects: FxHashMap<Region, (u32, u32)>,
    pub candidates: Table<Vec<Base>>,
}

impl<'a> Layout<'a> {
    pub fn new(function: &Function, origins: &Origins, job: Job<'a>) -> Result<Self, Error> {
        // A store that overruns may never run, so the kernel is not refused for its sake.
        Self::with_sizes(function, origins, job, &overruns::find(function, job))
            .or_else(|_| Self::with_sizes(function, origins, job, &FxHashMap::default()))
    }

    /// `grown` holds the sizes of variables that get more than they declare.
    fn with_sizes(
        function: &Function,
        origins: &Origins,
        job: Job<'a>,
        grown: &FxHashMap<Global, u32>,
    ) -> Result<Self, Error> {
        let mut layout = Self { job, arenas: Vec::new(), objects: FxHashMap::default(), candidates: Table::default() };
        let (mut local_end, mut private_end, mut local_bytes) = (0u64, 0u64, 0);
        for members in classes(function, origins, job) {
            let space = members[0].space();
            let end = if space == Space::Local { &mut local_end } else { &mut private_end };
            let shapes: Vec<_> = members.iter().map(|&region| layout.shape(function, region, grown)).collect();
            // The gap keeps a pointer just past one arena from being equal to a pointer to the next.
            let start = (*end + 1).next_multiple_of(shapes.iter().fold(WIDEST, |most, shape| most.max(shape.1)).into());
            *end = start;
            for (&region, (bytes, align)) in members.iter().zip(shapes) {
                let place = end.next_multiple_of(align.max(4).into());
                layout.objects.insert(region, (layout.arenas.len() as u32, (place - start) as u32));
                *end = place + u64::from(bytes.max(1));
            }
            local_bytes += if space == Space::Local { *end - start } else { 0 };
            layout.arenas.push(Arena { space, bytes: (*end - start) as u32, start: start as u32 });
        }
        let (name, local_limit) = (&job.signature.name, job.target.local_memory_bytes);
        if local_bytes > local_limit.into() || local_end > (flat::PRIVATE - flat::LOCAL).into() {
            return Err(Error(format!(
                "kernel '{name}' needs {local_bytes} bytes of local memory; the device has {local_limit}"
            )));
        }
        if private_end > PRIVATE_LIMIT {
            return Err(Error(format!(
                "kernel '{name}' needs {private_end} bytes of private memory; the limit is {PRIVATE_LIMIT}"
            )));
        }
        Ok(layout)
    }

    /// The size and alignment of a local or private object.
    fn shape(&self, function: &Function, region: Region, grown: &FxHashMap<Global, u32>) -> (u32, u32) {
        let job = self.job;
        match region {
            Region::Slot(slot) => (function.slots[slot].bytes, function.slots[slot].align),
            Region::LocalVariable(global) => {
                let variable = &job.module.globals[global];
                (grown.get(&global).copied().unwrap_or(variable.bytes), variable.align)
            }
            Region::LocalArgument(index) => {
                match (job.variant.arguments[index as usize], job.signature.arguments[index as usize].kind) {
                    (ArgumentVariant::Local { bytes }, ArgumentKind::Local { align }) => (bytes, align.max(WIDEST)),
                    _ => (0, 1),
                }
            }
            Region::GroupScratch => (8 * job.work_items().div_ceil(job.target.subgroup_size()), 8),
            Region::Buffer(_) | Region::ValueArgument => (0, 1),
        }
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
        }
    }

    pub fn buffer(&self, source: BufferSource) -> BufferVariant {
        self.find_buffer(source).expect("a base is made only for a buffer that the variant has")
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
        (u64::from(start) | if self.job.is_physical() { WINDOW_TAG } else { 0 }, (end - start).into())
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

    /// What the base's address is a multiple of.
    pub fn alignment(&self, base: Base) -> u32 {
        match base {
            Base::Buffer(source) if self.job.is_physical() => self.buffer(source).align.into(),
            _ => WIDEST,
        }
    }

    /// The buffers and arenas that a place may be in.
    pub fn bases<'p>(&'p self, place: &'p Place) -> &'p [Base] {
        match place.base {
            Base::Flat { candidates, .. } => &self.candidates[candidates],
            _ => std::slice::from_ref(&place.base),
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
        let (usage, arguments) = (self.job.usage, self.job.variant.arguments.len() as u32);
        match base {
            Base::Arena(_) => true,
            Base::Flat { is_open: true, .. } if self.job.is_physical() => true,
            Base::Flat { candidates, .. } => self.candidates[candidates].iter().any(|&base| self.is_written(base)),
            Base::Buffer(_) if self.job.is_physical() && usage.follows_unknown_pointers => true,
            Base::Buffer(source) => {
                let group = Some(self.buffer(source).group);
                let sources =
                    (0..arguments).map(BufferSource::Argument).chain([BufferSource::ProgramData, BufferSource::Report]);
                sources
                    .filter(|&other| usage.access(other).writes)
                    .any(|other| self.find_buffer(other).map(|buffer| buffer.group) == group)
            }
        }
    }
}

/// The local and private objects that the function mentions, grouped by arena.
fn classes(function: &Function, origins: &Origins, job: Job) -> Vec<Vec<Region>> {
    let mut leaders = BTreeMap::new();
    for value in function.reverse_postorder().into_iter().flat_map(|block| function.used_in(block)) {
        let inst = &function[value];
        let region = inst.ty.space().and_then(|_| super::origins::root_region(inst.op, job.signature, job.module));
        leaders.extend(region.filter(|region| region.space() != Space::Global).map(|region| (region, region)));
    }
    let leader = |leaders: &BTreeMap<Region, Region>, mut region: Region| {
        while leaders[&region] != region {
            region = leaders[&region];
        }
        region
    };
    for inst in function.instructions().map(|value| &function[value]) {
        if !matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(_)) {
            continue;
        }
        let mut candidates = origins.candidates(function, inst.args[0]);
        candidates.retain(|region| leaders.contains_key(region));
        for pair in candidates.windows(2).filter(|pair| pair[0].space() == pair[1].space()) {
            let (first, second) = (leader(&leaders, pair[0]), leader(&leaders, pair[1]));
            leaders.insert(first.max(second), first.min(second));
        }
    }
    let mut classes = BTreeMap::<Region, Vec<Region>>::new();
    for &region in leaders.keys() {
        classes.entry(leader(&leaders, region)).or_default().push(region);
    }
    classes.into_values().collect()
}
