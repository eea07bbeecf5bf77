//! The result of compiling or linking.

use std::sync::{Arc, LazyLock, OnceLock};

use clvk_ir::{FunctionId, Module};
use clvk_spirv_out::Backend;
use serde::{Deserialize, Serialize};

use crate::unit::Unit;
use crate::{Compiler, Error, Kernel, KernelSignature, ProgramData, binary, cache};

/// Program binaries hold the variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

#[derive(Clone)]
pub struct Program(Arc<Parts>);

struct Parts {
    kind: ProgramKind,
    units: Vec<Unit>,
    compiled: Compiled,
    log: String,
    kernels: Vec<Kernel>,
    identity: cache::Key,
}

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
        let kernels = functions.filter_map(|(id, function)| Some((id, function.kernel.clone()?))).collect();
        let summary = Summary { kernels, data: backend.program_data().clone() };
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

    pub fn kernel(&self, index: usize) -> &(FunctionId, KernelSignature) {
        &self.summary.kernels[index]
    }
}

impl Program {
    pub(crate) fn new(
        compiler: &Compiler,
        kind: ProgramKind,
        units: Vec<Unit>,
        compiled: Compiled,
        log: String,
    ) -> Self {
        let kernels = match &compiled {
            Compiled::Linkable(_) => Vec::new(),
            Compiled::Executable(executable) => {
                let fingerprint = cache::key(&compiler.identity, &units);
                let kernel = |index| Kernel::new(compiler.clone(), executable.clone(), index, &fingerprint);
                (0..executable.summary.kernels.len()).map(kernel).collect()
            }
        };
        Self(Arc::new(Parts { kind, units, compiled, log, kernels, identity: compiler.identity }))
    }

    pub fn kind(&self) -> ProgramKind {
        self.0.kind
    }

    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// In the order of the source. Only an executable has any.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    pub fn program_data(&self) -> &ProgramData {
        static NONE: LazyLock<ProgramData> = LazyLock::new(ProgramData::default);
        match &self.0.compiled {
            Compiled::Linkable(_) => &NONE,
            Compiled::Executable(executable) => &executable.summary.data,
        }
    }

    /// What `Compiler::load_binary` opens.
    pub fn binary(&self) -> Vec<u8> {
        binary::write(self.0.kind, &self.0.units, &self.0.identity, &self.0.compiled.store())
    }

    /// The IR before optimisation, in its text form.
    pub fn ir_text(&self, compiler: &Compiler) -> Result<String, Error> {
        match &self.0.compiled {
            Compiled::Linkable(modules) => Ok(modules.iter().map(Module::to_string).collect()),
            Compiled::Executable(executable) => Ok(executable.backend(compiler)?.module().to_string()),
        }
    }

    pub(crate) fn units(&self) -> &[Unit] {
        &self.0.units
    }

    pub(crate) fn modules(&self) -> Option<&[Module]> {
        match &self.0.compiled {
            Compiled::Linkable(modules) => Some(modules),
            Compiled::Executable(_) => None,
        }
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Program").field("kind", &self.kind()).finish_non_exhaustive()
    }
}
