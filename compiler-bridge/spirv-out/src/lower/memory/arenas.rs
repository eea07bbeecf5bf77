//! Packs local and private objects into arrays, and moves to the overflow buffer those that the device cannot hold.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clvk_interface::{ArgumentKind, ArgumentVariant, flat};
use clvk_ir::{Function, Global, Op, Space};
use rustc_hash::FxHashMap;

use super::origins::root_region;
use super::{Origins, Region, WIDEST, overruns};
use crate::{Error, Job};

/// One SPIR-V array. Objects share one when a single access may touch either, so that it needs no branch.
pub struct Arena {
    pub space: Space,
    pub bytes: u32,
    /// The arena's offset in its space's window.
    pub start: u32,
    /// Its place in its group's part of the overflow buffer, if it is there. A private one has a copy for each
    /// invocation, [`Arena::padded_bytes`] apart.
    pub overflow: Option<u32>,
}

#[derive(Default)]
pub struct Packing {
    pub arenas: Vec<Arena>,
    /// Each object's arena and its offset there.
    pub objects: FxHashMap<Region, (u32, u32)>,
}

#[derive(Clone, Copy)]
struct Object {
    region: Region,
    bytes: u32,
    align: u32,
}

impl Arena {
    /// The arena's size, padded so that its elements may be as wide as any access.
    pub fn padded_bytes(&self) -> u64 {
        u64::from(self.bytes).next_multiple_of(WIDEST.into())
    }
}

impl Packing {
    pub fn new(function: &Function, origins: &Origins, job: Job) -> Result<Self, Error> {
        let objects = |class: Vec<Region>| class.into_iter().map(|region| Object::new(function, region, job)).collect();
        let classes: Vec<Vec<Object>> = classes(function, origins, job).into_iter().map(objects).collect();
        let limit = u64::from(job.target.local_memory_bytes);
        // A store that overruns may never run, so nothing gets slower for its sake.
        let attempts: [&dyn Fn() -> Self; 4] = [
            &|| Self::roomy(&classes, &overruns::find(function, job)),
            &|| Self::roomy(&classes, &FxHashMap::default()),
            &|| Self::tight(&classes, 4),
            &|| Self::tight(&classes, 1),
        ];
        let fitting = attempts.iter().map(|attempt| attempt()).find(|it| it.native_bytes(Space::Local) <= limit);
        let mut packing = fitting.unwrap_or_else(attempts[1]);
        packing.overflow(job);
        let limits = [
            ("local", packing.native_bytes(Space::Local), limit),
            ("local", packing.window_bytes(Space::Local), (flat::PRIVATE - flat::LOCAL).into()),
            ("private", packing.window_bytes(Space::Private), (flat::BUFFERS - flat::PRIVATE).into()),
        ];
        limits.into_iter().find(|(_, needed, limit)| needed > limit).map_or(Ok(packing), |(space, needed, limit)| {
            let name = &job.signature.name;
            Err(Error(format!("kernel '{name}' needs {needed} bytes of {space} memory; the device has {limit}")))
        })
    }

    /// Each class has its own arena. `grown` holds the sizes of variables that get more than they declare.
    fn roomy(classes: &[Vec<Object>], grown: &FxHashMap<Global, u32>) -> Self {
        let roomy = |object: &Object| match object.region {
            Region::LocalVariable(global) => Object { bytes: *grown.get(&global).unwrap_or(&object.bytes), ..*object },
            // Programs carve arguments up into wider types than they declare.
            Region::LocalArgument(_) => Object { align: object.align.max(WIDEST), ..*object },
            _ => *object,
        };
        let mut packing = Self::default();
        classes.iter().for_each(|class| packing.add(&class.iter().map(roomy).collect::<Vec<_>>(), 4));
        packing
    }

    /// All local objects share one arena, which needs no more than `CL_KERNEL_LOCAL_MEM_SIZE` says if `least_align` is 1.
    fn tight(classes: &[Vec<Object>], least_align: u32) -> Self {
        let (local, private): (Vec<_>, Vec<_>) = classes.iter().partition(|it| it[0].region.space() == Space::Local);
        let mut local: Vec<Object> = local.into_iter().flatten().copied().collect();
        tiny_sort::stable::sort_by_key(&mut local, |object| match object.region {
            Region::LocalArgument(index) => (Some(index), Reverse(0)),
            _ => (None, Reverse(object.align)),
        });
        let mut packing = Self::default();
        packing.add(&local, least_align);
        private.into_iter().for_each(|class| packing.add(class, 4));
        packing
    }

    fn add(&mut self, members: &[Object], least_align: u32) {
        let Some(space) = members.first().map(|object| object.region.space()) else { return };
        let align = members.iter().fold(WIDEST, |most, object| most.max(object.align));
        // The gap keeps a pointer just past one arena from being equal to a pointer to the next.
        let start = (self.window_bytes(space) + 1).next_multiple_of(align.into());
        let mut end = 0u64;
        for object in members {
            let offset = end.next_multiple_of(object.align.max(least_align).into());
            self.objects.insert(object.region, (self.arenas.len() as u32, offset as u32));
            end = offset + u64::from(object.bytes.max(1));
        }
        let [start, bytes] = [start, end].map(|number| number.try_into().unwrap_or(u32::MAX));
        self.arenas.push(Arena { space, bytes, start, overflow: None });
    }

    fn window_bytes(&self, space: Space) -> u64 {
        let last = self.arenas.iter().rfind(|arena| arena.space == space);
        last.map_or(0, |arena| u64::from(arena.start) + u64::from(arena.bytes))
    }

    fn native_bytes(&self, space: Space) -> u64 {
        self.arenas.iter().filter(|it| it.space == space && it.overflow.is_none()).map(Arena::padded_bytes).sum()
    }

    /// Keeps the smallest arenas on the device, and moves the rest while the variant has room for them.
    fn overflow(&mut self, job: Job) {
        let invocations = job.invocations().iter().product::<u32>();
        let limits = [
            (Space::Local, job.target.local_memory_bytes, 1),
            (Space::Private, job.target.tuning.private_bytes, invocations),
        ];
        let mut used = 0;
        for (space, limit, copies) in limits {
            let mut native = self.native_bytes(space);
            let mut arenas: Vec<_> = self.arenas.iter_mut().filter(|arena| arena.space == space).collect();
            tiny_sort::stable::sort_by_key(&mut arenas, |arena| Reverse(arena.bytes));
            for arena in arenas {
                let end = used + arena.padded_bytes() * u64::from(copies);
                if native > limit.into() && end <= job.variant.overflow_bytes.into() {
                    (arena.overflow, used, native) = (Some(used as u32), end, native - arena.padded_bytes());
                }
            }
        }
    }
}

impl Object {
    fn new(function: &Function, region: Region, job: Job) -> Self {
        let (bytes, align) = match region {
            Region::Slot(slot) => (function.slots[slot].bytes, function.slots[slot].align),
            Region::LocalVariable(global) => (job.module.globals[global].bytes, job.module.globals[global].align),
            Region::LocalArgument(index) => {
                match (job.variant.arguments[index as usize], job.signature.arguments[index as usize].kind) {
                    (ArgumentVariant::Local { bytes }, ArgumentKind::Local { align }) => (bytes, align),
                    _ => (0, 1),
                }
            }
            Region::GroupScratch => (job.totals_bytes() + job.exchange_bytes, 8),
            Region::Buffer(_) | Region::ValueArgument => (0, 1),
        };
        Self { region, bytes, align }
    }
}

/// The local and private objects that the function mentions, grouped by arena.
fn classes(function: &Function, origins: &Origins, job: Job) -> Vec<Vec<Region>> {
    let mut leaders = BTreeMap::new();
    for value in function.reverse_postorder().into_iter().flat_map(|block| function.used_in(block)) {
        let inst = &function[value];
        let region = inst.ty.space().and_then(|_| root_region(inst.op, job.signature, job.module));
        leaders.extend(region.filter(|region| region.space() != Space::Global).map(|region| (region, region)));
    }
    let leader = |leaders: &BTreeMap<Region, Region>, mut region: Region| {
        while leaders[&region] != region {
            region = leaders[&region];
        }
        region
    };
    let mut seen = BTreeSet::new();
    for inst in function.instructions().map(|value| &function[value]) {
        if !matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(_))
            || origins.only_space(function, inst.args[0]).is_some_and(|space| !seen.insert(space))
        {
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
