//! The back end: from a linked module to Vulkan SPIR-V, one kernel variant at a time.
#![forbid(unsafe_code)]

mod analysis;
mod branches;
mod emit;
mod fallback;
mod launch;
mod lower;
mod opt;
mod program_data;
mod workarounds;

use std::sync::Arc;

use clvk_interface::{
    Addressing, ArgumentVariant, Coarsening, GpuFamily, KernelSignature, KernelUsage, Optimisations, ProgramData,
    Shader, Target, Tuning, Variant,
};
use clvk_ir::{Function, FunctionId, Module, Type};

use analysis::limits::Footprint;
use analysis::usage;
use lower::frames::Frames;
use lower::{
    image_choice, legalise, library_calls, memory, printf, same_bits, samplers, soft_doubles, specialise,
    work_item_loops,
};
use opt::{barrier_fences, coarsen, coarsen_groups, indexed_arguments, merge_groups};
use program_data::DataLayout;

/// Why a kernel cannot run on the target, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The built-in library's functions for operations that a device lacks.
pub trait Support: Send + Sync {
    /// The overload for these parameters (integers are unsigned), with no calls left in it.
    fn function(&self, name: &str, params: &[Type]) -> Result<Arc<Function>, Error>;
}

/// A linked program, and what its kernels share.
pub struct Backend {
    module: Module,
    target: Target,
    support: Arc<dyn Support>,
    data: DataLayout,
}

/// A kernel that is inlined and optimised, ready to be specialised.
pub struct PreparedKernel {
    pub usage: KernelUsage,
    id: FunctionId,
    signature: KernelSignature,
    function: Function,
    coarsening: Option<coarsen::Plan>,
    has_soft_doubles: bool,
}

/// What every step of one variant's compilation may consult.
#[derive(Clone, Copy)]
struct Job<'a> {
    module: &'a Module,
    target: &'a Target,
    support: &'a dyn Support,
    data: &'a DataLayout,
    signature: &'a KernelSignature,
    usage: &'a KernelUsage,
    variant: &'a Variant,
    /// The scratch memory through which wide sub-groups pass values, or in which a group keeps its counters.
    exchange_bytes: u32,
    merged: Option<&'a merge_groups::Merged>,
    coarsened: Option<coarsen_groups::Coarsened>,
}

impl Backend {
    pub fn new(module: Module, target: Target, support: Arc<dyn Support>) -> Result<Self, Error> {
        if target.addressing == Addressing::Physical && module.pointer_bits != 64 {
            return Err(Error("the module has 32-bit pointers, but the device's addresses have 64 bits".into()));
        }
        let data = DataLayout::new(&module)?;
        Ok(Self { module, target, support, data })
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn program_data(&self) -> &ProgramData {
        &self.data.image
    }

    /// For each kernel, why its variables can never fit, as words that follow its name. Only a kernel that declares too
    /// much is optimised to find out; `shader` checks the others.
    pub fn memory_obstacles(&self) -> impl FnMut(FunctionId) -> Option<String> {
        let mut upper_bound = Footprint::upper_bounds(&self.module);
        move |kernel| {
            upper_bound(kernel).likely(&self.module, kernel).obstacle(&self.target)?;
            Footprint::of(&self.prepare(kernel).ok()?.usage).obstacle(&self.target)
        }
    }

    /// For each kernel, no less than the private memory of a work-item. Nothing is optimised to find it.
    pub fn private_bounds(&self) -> impl FnMut(FunctionId) -> u32 {
        let mut upper_bound = Footprint::upper_bounds(&self.module);
        move |kernel| upper_bound(kernel).private.try_into().unwrap_or(u32::MAX)
    }

    pub fn prepare(&self, kernel: FunctionId) -> Result<PreparedKernel, Error> {
        self.prepare_with(kernel, self.target.tuning)
    }

    fn prepare_with(&self, kernel: FunctionId, tuning: Tuning) -> Result<PreparedKernel, Error> {
        let source = &self.module.functions[kernel];
        let mut signature = source.kernel.clone().ok_or_else(|| Error(format!("'{}' is not a kernel", source.name)))?;
        let inline =
            |tuning| clvk_passes::inline_all(&self.module, kernel, &tuning).map_err(|it| Error(it.to_string()));
        // Doubles that the source names may still all fold away.
        let is_soft = |function: &Function| soft_doubles::is_needed(function, &self.target);
        let expects_soft = self.target.float64.is_none() && clvk_passes::reached(&self.module, kernel).any(is_soft);
        let soft = expects_soft.then(|| inline(soft_doubles::tuning(tuning))).transpose()?.filter(is_soft);
        let mut function = soft.map_or_else(|| inline(tuning), Ok)?;
        let has_soft_doubles = expects_soft && is_soft(&function);
        if self.target.presented_family == GpuFamily::Adreno && lower::written_constants::privatise(&mut function)? {
            clvk_passes::optimise(&mut function, &self.module, &tuning);
        }
        opt::recognise_idioms(&mut function, &signature, &self.module, &self.target);
        lower::subgroups::lockstep::keep(&mut function, &signature, &self.target);
        image_choice::run(&mut function, &signature, &self.module);
        lower::printf_text::measure(&mut function, &self.module);
        same_bits::fix_roundings(&mut function);
        specialise::ask_launch_for_nulls(&mut function, &signature);
        indexed_arguments::run(&mut function, &mut signature, &self.module, &self.data);
        let mut usage = usage::find(&function, &signature, &self.module, &self.data, &self.target);
        usage.reports |= has_soft_doubles && self.target.faults.caps_loop_iterations;
        let coarsening = coarsen::plan(&function, &usage, &self.target.tuning)
            .filter(|_| self.target.tuning.allows(Optimisations::COARSEN));
        usage.may_coarsen_groups =
            self.target.tuning.allows(Optimisations::COARSEN) && coarsen_groups::is_candidate(&function, &usage);
        usage.coarsened_axis = coarsening.as_ref().map(|plan| plan.axis);
        Ok(PreparedKernel { usage, id: kernel, signature, function, coarsening, has_soft_doubles })
    }

    pub fn shader(&self, kernel: &PreparedKernel, variant: &Variant) -> Result<Shader, Error> {
        let fallback = self.fallback(kernel, variant);
        let kernel = fallback.as_ref().unwrap_or(kernel);
        let tuning = variant.tuning.unwrap_or(self.target.tuning);
        let tuning = if variant.grid.is_sparse { tuning.when_sparse() } else { tuning };
        let tuning = if kernel.has_soft_doubles { soft_doubles::tuning(tuning) } else { tuning };
        let target = &Target { tuning, ..self.target.clone() };
        let job = Job {
            module: &self.module,
            target,
            support: &*self.support,
            data: &self.data,
            signature: &kernel.signature,
            usage: &kernel.usage,
            variant,
            exchange_bytes: 0,
            merged: None,
            coarsened: None,
        };
        if let Some(obstacle) = Footprint::of(&kernel.usage).obstacle(target) {
            return Err(Error(format!("kernel '{}' {obstacle}", kernel.signature.name)));
        }
        let function = &mut kernel.function.clone();
        opt::guarded_reads::run(function, job);
        if let Some(plan) = kernel.coarsening.as_ref().filter(|_| variant.grid.coarsening != Coarsening::None) {
            coarsen::apply(function, plan, job)?;
        }
        let job = Job { exchange_bytes: lower::subgroups::lower(function, job)?, ..job };
        job.check("building sub-groups", function);
        same_bits::hide_new_constants(function, job);
        specialise::run(function, job);
        let job = opt::count_in_groups(function, job);
        clvk_passes::optimise(function, job.module, &job.target.tuning);
        opt::promote_local_words(function, job);
        let merged = merge_groups::run(function, job);
        let job = merged.as_ref().map_or(job, |it| Job { module: &it.module, merged: Some(it), ..job });
        let job = Job { coarsened: coarsen_groups::run(function, job), ..job };
        if job.loops_over_work_items() {
            work_item_loops::apply(function);
            clvk_passes::split_vectors(function, job.module);
        } else {
            clvk_passes::unroll_partly(function, job.module, &job.target.tuning);
        }
        samplers::fix_samplers(function, job);
        lower::half_texels::lower(function, job)?;
        let printf_sites = printf::lower(function, job);
        library_calls::call_support(function, job, kernel.has_soft_doubles)?;
        opt::branch_on_buffers(function, job);
        job.check("specialising", function);
        let mut arrays = memory::lower(function, job)?;
        if job.target.tuning.allows(Optimisations::BARRIER_FENCES) {
            barrier_fences::run(function, &arrays);
        }
        opt::share_indices(function, job);
        opt::load_ahead(function, &arrays, job);
        job.check("lowering memory", function);
        workarounds::before_legalising(function, &arrays, job);
        if job.target.tuning.allows(Optimisations::FUNNEL_SHIFTS) {
            opt::funnel_shifts::run(function, job.target.tuning.shifts_pairs);
        }
        legalise::run(function, job);
        workarounds::after_legalising(function, &arrays, job);
        if job.target.tuning.has_index_bounds() {
            opt::index_bounds::run(function, job);
        }
        if job.target.tuning.allows(Optimisations::LICM) {
            clvk_passes::hoist_invariants(function, job.target.tuning.hoisting);
        }
        if job.target.faults.chains_switches {
            workarounds::switch_tree::run(function);
        }
        opt::suit_driver(function, &mut arrays, job);
        workarounds::before_structurising(function, job);
        let frames = Frames::new(function, &arrays, job);
        job.check("legalising", function);
        let mut structure = workarounds::branch_depth::structurise(function, job)?;
        frames.into_iter().for_each(|frames| frames.finish(function, &mut structure, &mut arrays, job));
        workarounds::after_structurising(function, &structure, &mut arrays, job);
        job.check("structurising", function);
        let shader = emit::shader(function, &structure, &arrays, job)?;
        let foldable = specialise::foldable_words(&shader, &kernel.function);
        Ok(Shader { printf_sites, foldable, halvings: job.merged.map_or([0; 3], |it| it.halvings), ..shader })
    }
}

impl Job<'_> {
    fn is_physical(&self) -> bool {
        self.target.addressing == Addressing::Physical
    }

    fn work_items(&self) -> u32 {
        self.variant.local_size.iter().product()
    }

    /// The variables and the arguments in local memory, with their copies for merged groups.
    fn local_bytes(&self) -> u32 {
        let passed = |argument: &_| if let ArgumentVariant::Local { bytes } = *argument { bytes } else { 0 };
        let own = self.usage.local_bytes + self.variant.arguments.iter().map(passed).sum::<u32>();
        self.merged.map_or(own, |it| it.local_bytes)
    }

    /// The shader's own group size.
    fn invocations(&self) -> [u32; 3] {
        let mut sizes = self.variant.local_size;
        self.coarsened.inspect(|it| sizes[usize::from(it.axis)] /= it.factor);
        if self.loops_over_work_items() { [self.target.max_invocations, 1, 1] } else { sizes }
    }

    /// Whether each invocation runs two work-items, because the device's groups are too small.
    fn loops_over_work_items(&self) -> bool {
        self.work_items() > self.target.max_invocations
    }

    /// Whether local ids come from one number, and not from Vulkan's.
    fn numbers_work_items(&self) -> bool {
        self.variant.grid.has_spares || self.loops_over_work_items() || self.numbers_by_lane()
    }

    /// Whether addresses are word pairs. SPIR-V lets them be cast only to pointers to fully supported types, so
    /// 8- and 16-bit storage is then not enough for a narrow access.
    fn bitcasts_pointers(&self) -> bool {
        self.is_physical() && !self.target.int64
    }

    fn check(&self, step: &str, function: &Function) {
        log::trace!("after {step}:\n{function}");
        if cfg!(debug_assertions)
            && let Err(error) = clvk_ir::verify(function, self.module)
        {
            panic!("after {step}: {error}\n{function}");
        }
    }
}
