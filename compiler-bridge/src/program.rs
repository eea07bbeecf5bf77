//! The result of compiling or linking.

use std::sync::{Arc, LazyLock};

use clvk_ir::Module;

use crate::compiled::Compiled;
use crate::unit::Unit;
use crate::{Compiler, Error, Kernel, ProgramData, ProgramKind, binary, cache};

/// A compiled unit, a library or an executable.
#[derive(Clone)]
pub struct Program(Arc<Parts>, Arc<[u8]>);

struct Parts {
    kind: ProgramKind,
    units: Vec<Unit>,
    compiled: Compiled,
    log: String,
    kernels: Vec<Kernel>,
    identity: cache::Key,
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
                (0..executable.kernel_count()).map(kernel).collect()
            }
        };
        Self(Arc::new(Parts { kind, units, compiled, log, kernels, identity: compiler.identity }), Arc::default())
    }

    /// Whether this is a compiled unit, a library or an executable.
    pub fn kind(&self) -> ProgramKind {
        self.0.kind
    }

    /// The build log.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// The kernels, in the order of the source. Only an executable has any.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    /// The first contents of the program's variables.
    pub fn program_data(&self) -> &ProgramData {
        static NONE: LazyLock<ProgramData> = LazyLock::new(ProgramData::default);
        match &self.0.compiled {
            Compiled::Linkable(_) => &NONE,
            Compiled::Executable(executable) => executable.data(),
        }
    }

    /// What `Compiler::load_binary` opens.
    pub fn binary(&self) -> Vec<u8> {
        binary::write(self.0.kind, &self.0.units, &self.0.identity, &self.0.compiled.store(), &self.1)
    }

    /// The same program, whose binary also carries `bytes` for its user. Only the same build and target get them back.
    #[must_use]
    pub fn with_attachment(&self, bytes: &[u8]) -> Self {
        Self(self.0.clone(), bytes.into())
    }

    /// What `with_attachment` was given, here or before the binary was made. Otherwise it is empty.
    pub fn attachment(&self) -> &[u8] {
        &self.1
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
