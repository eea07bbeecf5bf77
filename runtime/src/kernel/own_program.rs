//! A program of the runtime's own, which is built when it is first needed or in the background before that.

use std::sync::{Arc, OnceLock};

use clvk_compiler_bridge::Input;

use super::background::{self, Need};
use super::executable::{Executable, RecentKernels};
use super::{Kernel, LoadedProgram, NdRange, ahead};
use crate::memory::Pool;
use crate::vulkan::Gpu;
use crate::{Capabilities, Error, ErrorKind, Result, compiler};

pub(crate) struct OwnProgram {
    source: &'static [u8],
    device: &'static Capabilities,
    built: OnceLock<Result<Arc<Executable>>>,
}

impl OwnProgram {
    pub fn new(source: &'static [u8], device: &'static Capabilities) -> Arc<Self> {
        Arc::new(Self { source, device, built: OnceLock::new() })
    }

    pub fn is_built(&self) -> bool {
        self.built.get().is_some()
    }

    /// An object for each kernel.
    pub fn kernels(&self, pool: &Arc<Pool>) -> Result<Vec<Kernel>> {
        let executable = self.executable()?;
        let program = LoadedProgram::load(pool, None, executable.clone());
        Ok(executable.kernels().map(|code| Kernel::new(&program, code.index)).collect())
    }

    /// Starts on the pipeline for launches of the kernel `name` that are like one over `range`.
    pub fn compile_ahead(self: &Arc<Self>, gpu: &'static Gpu, name: &'static str, range: NdRange) {
        let program = Arc::downgrade(self);
        background::run(background::most_threads(self.device), Need::Perhaps, move || {
            let Some(Ok(executable)) = program.upgrade().map(|it| it.executable().cloned()) else { return };
            executable
                .kernels()
                .filter(|code| code.signature().name == name)
                .for_each(|code| ahead::compile_for(code, gpu, range));
        });
    }

    fn executable(&self) -> Result<&Arc<Executable>> {
        let build = || {
            let built =
                compiler(&self.device.target).build(Input::Source { text: self.source, headers: &[] }, "-cl-std=CL3.0");
            let built = built
                .map_err(|why| ErrorKind::OutOfResources.because(format!("cannot build our own kernels: {why}")))?;
            Ok(Executable::new(built, self.device, &RecentKernels::default()))
        };
        self.built.get_or_init(build).as_ref().map_err(Error::clone)
    }
}
