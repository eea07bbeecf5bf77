//! A built program in a context: its variables and its pipelines.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use clvk_compiler_bridge::{KernelUsage, Program, Shader, Variant, report};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::executable::Executable;
use crate::memory::Pool;
use crate::vulkan::{Descriptor, MemoryClass, Pipeline};
use crate::{Buffer, Context, HostView, Result, settings, trace};

/// An executable in a context. Make one for each successful build or link.
pub struct LoadedProgram {
    pub(super) pool: Arc<Pool>,
    /// Gives the variables their first values. The runtime's own kernels have none, and must not keep their context.
    context: Option<Arc<Context>>,
    pub(super) executable: Arc<Executable>,
    kernels: Arc<[LoadedKernel]>,
    data: OnceLock<Arc<Buffer>>,
    /// Launches take turns with it, as they would with any buffer that they all write.
    report: OnceLock<Arc<Buffer>>,
}

#[derive(Default)]
struct LoadedKernel {
    usage: OnceLock<KernelUsage>,
    variants: Mutex<FxHashMap<Variant, Arc<Compiled>>>,
}

/// The kernels of a context's latest programs, so that one that is built or loaded again finds its pipelines made.
#[derive(Default)]
pub(crate) struct RecentKernels(Mutex<VecDeque<Recent>>);

struct Recent {
    fingerprint: [u8; 32],
    kernels: Arc<[LoadedKernel]>,
}

impl RecentKernels {
    const PROGRAMS: usize = 16;

    fn of(&self, executable: &Executable) -> Arc<[LoadedKernel]> {
        let (fingerprint, mut programs) = (executable.fingerprint(), self.0.lock());
        let found = programs.iter().position(|it| it.fingerprint == fingerprint).and_then(|at| programs.remove(at));
        let new = || (0..executable.kernel_count()).map(|_| LoadedKernel::default()).collect();
        let kernels = found.map_or_else(new, |recent| recent.kernels);
        programs.push_front(Recent { fingerprint, kernels: kernels.clone() });
        programs.truncate(Self::PROGRAMS);
        kernels
    }
}

/// One variant of a kernel, ready to run.
pub(crate) struct Compiled {
    pub pipeline: Pipeline,
    /// Without its SPIR-V.
    pub shader: Shader,
    pub is_rehearsed: AtomicBool,
}

fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl LoadedProgram {
    pub fn new(context: &Arc<Context>, compiled: Program) -> Arc<Self> {
        Self::load(&context.pool, Some(context.clone()), compiled)
    }

    pub(crate) fn internal(pool: &Arc<Pool>, compiled: Program) -> Arc<Self> {
        Self::load(pool, None, compiled)
    }

    fn load(pool: &Arc<Pool>, context: Option<Arc<Context>>, compiled: Program) -> Arc<Self> {
        let executable = Arc::new(Executable::new(compiled, pool.device));
        let kernels = context.as_ref().map_or(&RecentKernels::default(), |it| &it.recent_kernels).of(&executable);
        Arc::new(Self {
            pool: pool.clone(),
            context,
            executable,
            kernels,
            data: OnceLock::new(),
            report: OnceLock::new(),
        })
    }

    /// The runtime's own kernels see the bits of an image's texels, whatever its format.
    pub(super) fn is_internal(&self) -> bool {
        self.context.is_none()
    }

    pub(super) fn usage(&self, kernel: usize) -> Result<&KernelUsage> {
        get_or_try(&self.kernels[kernel].usage, || self.executable.usage(kernel))
    }

    pub(super) fn data(&self) -> Result<&Arc<Buffer>> {
        get_or_try(&self.data, || {
            let context = self.context.as_ref().expect("only a program with a context has variables");
            let data = self.executable.program_data();
            let buffer = Buffer::aligned(context, data.bytes.len().max(1), data.align as usize)?;
            let mut image = data.placed_at(buffer.lasting_address(data.align as usize)?);
            image.resize(buffer.size(), 0);
            buffer.initialise(context, HostView::of(&image))?;
            Ok(buffer)
        })
    }

    /// Where `printf` finds its strings.
    pub(super) fn data_address(&self) -> Result<u64> {
        self.data()?.lasting_address(1)
    }

    pub(super) fn report(&self) -> Result<&Arc<Buffer>> {
        let bytes = report::HEADER_WORDS as usize * 4 + (settings::get().printf_buffer_size.get() as usize & !15);
        get_or_try(&self.report, || Buffer::internal(&self.pool, MemoryClass::Device, bytes))
    }

    /// `describe` gives the descriptors that a launch passes to a new shader.
    pub(super) fn compiled(
        &self,
        kernel: usize,
        variant: &Variant,
        describe: impl FnOnce(&Shader) -> Result<Vec<Descriptor>>,
    ) -> Result<Arc<Compiled>> {
        let mut variants = self.kernels[kernel].variants.lock();
        if let Some(compiled) = variants.get(variant) {
            return Ok(compiled.clone());
        }
        let mut shader = self.executable.shader(kernel, variant)?;
        let _span = trace::span("create pipeline");
        let cached = self.executable.load_pipeline(&shader);
        let data = cached.as_deref().unwrap_or_default();
        let (pipeline, cache) = Pipeline::new(self.pool.gpu()?, &shader, &describe(&shader)?, data)?;
        if cached.is_none() {
            self.executable.store_pipeline(&shader, cache);
        }
        shader.spirv = Vec::new();
        let compiled = Arc::new(Compiled { pipeline, shader, is_rehearsed: false.into() });
        variants.insert(variant.clone(), compiled.clone());
        Ok(compiled)
    }
}
