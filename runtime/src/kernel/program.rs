//! A built program in a context: its kernels and its variables.

use std::sync::{Arc, OnceLock};

use clvk_compiler_bridge::{Program, report};
use parking_lot::Mutex;

use super::executable::Executable;
use crate::memory::{Pool, Tracked};
use crate::vulkan::MemoryClass;
use crate::{Buffer, Context, HostView, Result, settings};

/// An executable in a context. Make one for each successful build or link.
pub struct LoadedProgram {
    pub(super) pool: Arc<Pool>,
    /// Gives the variables their first values. The runtime's own kernels have none, and must not keep their context.
    pub(super) context: Option<Arc<Context>>,
    pub(super) executable: Arc<Executable>,
    data: OnceLock<Arc<Buffer>>,
    /// Launches take turns with it, as they would with any buffer that they all write.
    report: OnceLock<Arc<Buffer>>,
    /// The largest that a launch has needed. Launches take turns with it too.
    overflow: Mutex<Option<Arc<Buffer>>>,
}

fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl LoadedProgram {
    pub fn new(context: &Arc<Context>, compiled: Program) -> Arc<Self> {
        let executable = Executable::new(compiled, context.pool.capabilities(), &context.recent_kernels);
        Self::load(&context.pool, Some(context.clone()), executable)
    }

    pub(super) fn load(pool: &Arc<Pool>, context: Option<Arc<Context>>, executable: Arc<Executable>) -> Arc<Self> {
        Arc::new(Self {
            pool: pool.clone(),
            context,
            executable,
            data: OnceLock::new(),
            report: OnceLock::new(),
            overflow: Mutex::default(),
        })
    }

    pub(crate) fn binary(&self) -> Vec<u8> {
        self.executable.binary()
    }

    /// The runtime's own kernels see the bits of an image's texels, whatever its format.
    pub(super) fn is_internal(&self) -> bool {
        self.context.is_none()
    }

    pub(super) fn data(&self) -> Result<&Arc<Buffer>> {
        get_or_try(&self.data, || {
            let context = self.context.as_ref().expect("only a program with a context has variables");
            let data = self.executable.program_data();
            let buffer = Buffer::aligned(context, data.bytes.len().max(1), data.align as usize)?;
            let mut image = data.placed_at(buffer.lasting_address(data.align as usize)?);
            image.resize(buffer.size(), 0);
            buffer.initialise(context, HostView::of(&image))?;
            if buffer.mapped().is_some() {
                return Ok(buffer);
            }
            // Launches do not ask whether constants are poisoned, so a failed upload must show now.
            context.stream.lock().wait_for_batches(buffer.history().blockers(false));
            buffer.history().poison.find(&(0..buffer.size())).map_or(Ok(buffer), Err)
        })
    }

    /// Where `printf` finds its strings.
    pub(super) fn data_address(&self) -> Result<u64> {
        self.data()?.lasting_address(1)
    }

    pub(super) fn overflow(&self, bytes: usize) -> Result<Arc<Buffer>> {
        let mut kept = self.overflow.lock();
        let buffer = match kept.take().filter(|buffer| buffer.size() >= bytes) {
            Some(buffer) => buffer,
            None => Buffer::internal(&self.pool, MemoryClass::Device, bytes)?,
        };
        Ok(kept.insert(buffer).internal_part(0..bytes))
    }

    pub(super) fn report(&self) -> Result<&Arc<Buffer>> {
        let bytes = report::HEADER_WORDS as usize * 4 + (settings::get().printf_buffer_size.get() as usize & !15);
        get_or_try(&self.report, || Buffer::internal(&self.pool, MemoryClass::Device, bytes))
    }
}
