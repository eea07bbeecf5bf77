//! A program's IR, in memory and in the form that caches and binaries hold.

use std::sync::{Arc, OnceLock};

use clvk_ir::{FunctionId, Module};
use clvk_spirv_out::Backend;
use serde::{Deserialize, Serialize};

use crate::{Compiler, Error, KernelSignature, ProgramData, cache};

pub(crate) enum Compiled {
    /// One module for each unit.
    Linkable(Vec<Module>),
    Executable(Arc<Executable>),
}

pub(crate) struct Executable {
    summary: Summary,
    /// Of a program that was stored. It is decoded only when the cache lacks a shader.
    stored_module: Option<Arc<[u8]>>,
    backend: OnceLock<Result<Backend, Error>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Summary {
    kernels: Vec<(FunctionId, KernelSignature)>,
    /// One for each kernel.
    memory_obstacles: Vec<Option<String>>,
    private_bounds: Vec<u32>,
    data: ProgramData,
}

/// Only the build that wrote this can read it.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCompiled {
    summary: Option<Summary>,
    ir: Arc<[u8]>,
}

impl Compiled {
    pub fn executable(backend: Backend) -> Self {
        let functions = backend.module().functions.iter();
        let kernels: Vec<_> = functions.filter_map(|(id, function)| Some((id, function.kernel.clone()?))).collect();
        let memory_obstacles = kernels.iter().map(|kernel| kernel.0).map(backend.memory_obstacles()).collect();
        let private_bounds = kernels.iter().map(|kernel| kernel.0).map(backend.private_bounds()).collect();
        let summary = Summary { kernels, memory_obstacles, private_bounds, data: backend.program_data().clone() };
        Self::Executable(Arc::new(Executable { summary, stored_module: None, backend: Ok(backend).into() }))
    }

    pub fn store(&self) -> StoredCompiled {
        match self {
            Self::Linkable(modules) => StoredCompiled { summary: None, ir: cache::encode(modules).into() },
            Self::Executable(executable) => {
                let ir = match (&executable.stored_module, executable.backend.get()) {
                    (None, Some(Ok(backend))) => cache::encode(backend.module()).into(),
                    (stored, _) => stored.clone().unwrap_or_default(),
                };
                StoredCompiled { summary: Some(executable.summary.clone()), ir }
            }
        }
    }

    pub fn restore(StoredCompiled { summary, ir }: StoredCompiled) -> Option<Self> {
        let Some(summary) = summary else { return postcard::from_bytes(&ir).ok().map(Self::Linkable) };
        Some(Self::Executable(Arc::new(Executable { summary, stored_module: Some(ir), backend: OnceLock::new() })))
    }
}

impl Executable {
    pub fn backend(&self, compiler: &Compiler) -> Result<&Backend, Error> {
        let decode = || {
            let module = postcard::from_bytes(self.stored_module.as_deref().unwrap_or_default());
            compiler.backend(module.map_err(|error| Error::failed(format!("the stored program is damaged: {error}")))?)
        };
        self.backend.get_or_init(decode).as_ref().map_err(Error::clone)
    }

    pub fn data(&self) -> &ProgramData {
        &self.summary.data
    }

    pub fn memory_obstacle(&self, kernel: usize) -> Option<&str> {
        self.summary.memory_obstacles[kernel].as_deref()
    }

    pub fn private_bound(&self, kernel: usize) -> u32 {
        self.summary.private_bounds[kernel]
    }

    pub fn kernel_count(&self) -> usize {
        self.summary.kernels.len()
    }

    pub fn kernel(&self, index: usize) -> &(FunctionId, KernelSignature) {
        &self.summary.kernels[index]
    }
}
