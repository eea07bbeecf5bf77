//! Runs several neighbouring work-groups as one, in which each invocation is the same work-item of them all.
//!
//! Groups that work on one row of tiles load the same tile. Merged, they load it once and keep one copy of it in local
//! memory, and each word that is read from there serves them all. Compilers for CUDA call this block coarsening.

use clvk_interface::{ArgumentVariant, LaunchWord};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{
    Alu, Builder, Function, GlobalData, Initialiser, Input, Linkage, Module, Op, Space, Terminator, Type, Value,
};

use super::lockstep::{Item, Lockstep};
use crate::Job;
use crate::analysis::cost;
use crate::launch::launch;
use crate::lower::memory::{Origins, Region, WIDEST};

/// The most instructions that may differ among the merged groups, in all their copies.
const MOST_COPIED: u32 = 6400;
/// The most words that an invocation may carry round a loop, and the most in a group: a quarter of a compute unit's
/// registers.
const MOST_CARRIED: u32 = 128;
const MOST_CARRIED_IN_A_GROUP: u32 = 16 << 10;
/// With more local memory for each invocation, too few of them fit in a compute unit.
const MOST_LOCAL_BYTES: u32 = 256;

pub struct Merged {
    /// The program's variables and the new copies of local ones, with no functions.
    pub module: Module,
    /// `Shader::halvings`.
    pub halvings: [u8; 3],
    pub local_bytes: u32,
}

/// A way to run two neighbouring groups as one.
struct Pair {
    axis: u8,
    function: Function,
    lockstep: Lockstep,
    /// The local objects whose contents differ between the two, with their sizes.
    own_objects: Vec<(Value, u32)>,
    /// The part of one group's work that is loads which the other makes too.
    shared_percent: u64,
}

/// For a specialised and optimised kernel.
pub fn run(function: &mut Function, job: Job) -> Option<Merged> {
    let (allowed, tuning) = (job.variant.grid.halvings, &job.target.tuning);
    if allowed.in_all == 0 || job.numbers_work_items() || job.variant.overflow.is_some() {
        return None;
    }
    let module = Module { globals: job.module.globals.clone(), ..Module::new(job.module.pointer_bits) };
    let mut merged = Merged { module, halvings: [0; 3], local_bytes: job.local_bytes() };
    for _ in 0..allowed.in_all {
        let axes = (0..2).filter(|&axis| merged.halvings[usize::from(axis)] < allowed.along[usize::from(axis)]);
        let pairs = axes.filter_map(|axis| Pair::new(function, axis, &merged, Job { module: &merged.module, ..job }));
        let pays = |pair: &Pair| 2 * pair.shared_percent > tuning.least_shared_percent.into();
        let Some(pair) = pairs.max_by_key(|pair| pair.shared_percent).filter(pays) else { break };
        *function = pair.merge(&mut merged);
        clvk_passes::optimise(function, &merged.module, tuning);
    }
    Some(merged).filter(|it| it.halvings != [0; 3])
}

impl Pair {
    fn new(function: &Function, axis: u8, merged: &Merged, job: Job) -> Option<Self> {
        let mut function = function.clone();
        // Afterwards, nothing would tell that one group's running sum is not another's.
        clvk_passes::promote_scalars(&mut function, job.module, &job.target.tuning);
        let group = spell_out_global_id(&mut function, axis, job);
        let mut own_objects: Vec<(Value, u32)> = Vec::new();
        // What is loaded from an object that differs may be stored in another.
        let lockstep = loop {
            let ids = own_objects.iter().map(|it| it.0).chain([group]).collect();
            let (lockstep, known) = (Lockstep::new(&mut function, ids, false)?, own_objects.len());
            for region in differing_regions(&function, &lockstep, job)? {
                let object = local_object(&mut function, region, job)?;
                own_objects.extend(Some(object).filter(|it| !own_objects.contains(it)));
            }
            if own_objects.len() == known {
                break lockstep;
            }
        };
        let local_bytes = own_objects.iter().fold(merged.local_bytes, |sum, it| sum + it.1.next_multiple_of(WIDEST));
        let most_bytes = (MOST_LOCAL_BYTES * job.work_items()).min(job.target.local_memory_bytes * 3 / 4);
        let shared_percent = shared_percent(&function, &lockstep, job).filter(|_| local_bytes <= most_bytes)?;
        Some(Self { axis, function, lockstep, own_objects, shared_percent })
    }

    fn merge(self, merged: &mut Merged) -> Function {
        let Self { axis, mut function, lockstep, own_objects, .. } = self;
        let (entry, done) = (function.entry(), function.add_block());
        function[entry].insts.clear();
        function[done].terminator = Terminator::Return(None);
        let builder = &mut Builder::new(&mut function, entry);
        let group = builder.emit(Op::Input(Input::GroupId, axis), Type::I32, &[]);
        // A float that follows from the id's parity must not become a constant: see `same_bits`.
        let (twice, zero) = (builder.alu_with(Alu::Shl, group, 1), launch(builder, LaunchWord::Zero));
        let first = builder.alu(Alu::Add, &[twice, zero]);
        let mut items = [Item::new(), Item::new()];
        (items[0][group], items[1][group]) = (Some(first), Some(builder.alu_with(Alu::Add, first, 1)));
        for (object, bytes) in own_objects {
            let copy = merged.module.globals.push(GlobalData {
                name: String::new(),
                linkage: Linkage::Internal,
                space: Space::Local,
                bytes,
                align: WIDEST,
                initialiser: Some(Initialiser::default()),
            });
            items[1][object] = Some(builder.emit(Op::GlobalAddress(copy), builder.ty(object), &[]));
            merged.local_bytes += bytes.next_multiple_of(WIDEST);
        }
        lockstep.copy(builder, &mut items, done, done);
        merged.halvings[usize::from(axis)] += 1;
        function
    }
}

/// Leaves the group's id, which it gives, as all that tells groups along the axis apart.
fn spell_out_global_id(function: &mut Function, axis: u8, job: Job) -> Value {
    let [local, global, group] = [Input::LocalId, Input::GlobalId, Input::GroupId]
        .map(|input| function.floating(Op::Input(input, axis), Type::I32));
    Builder::prepend(function, |builder| {
        let size = job.variant.local_size[usize::from(axis)];
        let start = builder.alu_with(Alu::Mul, group, size.into());
        let within = builder.alu_with(Alu::And, local, (size.next_power_of_two() - 1).into());
        let id = builder.alu(Alu::Add, &[start, within]);
        builder.function.replace(global, id);
    });
    function.resolve_aliases();
    group
}

/// The local objects in which two groups may store different things. `None` if a pointer may lead to any, or tell which
/// copy it is in.
fn differing_regions(function: &Function, lockstep: &Lockstep, job: Job) -> Option<Vec<Region>> {
    let origins = Origins::new(function, job.signature, job.module, job.data);
    let is_local = |region: &Region| region.space() == Space::Local;
    let stores = function.instructions().filter(|&it| matches!(function[it].op, Op::Store(_)) && lockstep.varies(it));
    let regions = stores.flat_map(|store| origins.regions(function[store].args[0])).filter(is_local).collect();
    origins.escaped().all(|region| !is_local(&region)).then_some(regions)
}

/// The pointer to a region, and its size.
fn local_object(function: &mut Function, region: Region, job: Job) -> Option<(Value, u32)> {
    match region {
        Region::LocalVariable(global) => {
            let pointer = function.floating(Op::GlobalAddress(global), Type::pointer(Space::Local));
            Some((pointer, job.module.globals[global].bytes))
        }
        Region::LocalArgument(index) => match job.variant.arguments[index as usize] {
            ArgumentVariant::Local { bytes } => Some((function.param(index), bytes)),
            _ => None,
        },
        _ => None,
    }
}

/// `None` if two copies would be too large.
fn shared_percent(function: &Function, lockstep: &Lockstep, job: Job) -> Option<u64> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (mut shared, mut all, mut copied, mut carried) = (0, 1, 0, 0);
    let words = |value: Value| function.ty(value).bytes(u32::BITS).div_ceil(4);
    for &block in &cfg.order {
        let runs = u64::from(cost::runs(&loops, block));
        for &value in &function[block].insts {
            let (weight, is_load) = match function[value].op {
                Op::PointerAdd { .. } | Op::Cast(_) | Op::Extract(_) | Op::Build => (0, false),
                Op::Load(_) => (3 + words(value), true),
                Op::Store(_) | Op::Image(_) => (4, false),
                _ => (1, false),
            };
            all += u64::from(weight) * runs;
            shared += u64::from(weight) * runs * u64::from(is_load && !lockstep.varies(value));
            copied += u32::from(lockstep.varies(value));
        }
        let params = function[block].params.iter().filter(|&&param| lockstep.varies(param));
        carried = params.map(|&param| words(param)).sum::<u32>().max(carried);
    }
    let most_carried = MOST_CARRIED.min(MOST_CARRIED_IN_A_GROUP / job.work_items());
    (2 * copied <= MOST_COPIED && 2 * carried <= most_carried).then_some(100 * shared / all)
}
