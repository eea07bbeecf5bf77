//! A kernel of an executable. It is optimised on first use, and emitted once for each variant.

use std::sync::{Arc, OnceLock};

use clvk_spirv_out::{Backend, PreparedKernel};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{self, Key};
use crate::compiled::Executable;
use crate::{Compiler, Error, KernelSignature, KernelUsage, Shader, Variant};

/// A kernel of an executable program. Clones share their work.
#[derive(Clone)]
pub struct Kernel(Arc<Parts>);

struct Parts {
    compiler: Compiler,
    executable: Arc<Executable>,
    index: usize,
    fingerprint: Key,
    usage: OnceLock<Result<KernelUsage, Error>>,
    prepared: OnceLock<Result<PreparedKernel, Error>>,
}

impl Kernel {
    pub(crate) fn new(compiler: Compiler, executable: Arc<Executable>, index: usize, program: &Key) -> Self {
        let fingerprint = cache::key(program, &index);
        let (usage, prepared) = Default::default();
        Self(Arc::new(Parts { compiler, executable, index, fingerprint, usage, prepared }))
    }

    /// The kernel's name, arguments and attributes.
    pub fn signature(&self) -> &KernelSignature {
        &self.0.executable.kernel(self.0.index).1
    }

    /// Differs whenever the kernel's code may: it covers the sources, the options, the target and our build.
    pub fn fingerprint(&self) -> [u8; 32] {
        self.0.fingerprint
    }

    /// Why the kernel's variables can never fit the device, as words that follow its name.
    pub fn memory_obstacle(&self) -> Option<&str> {
        self.0.executable.memory_obstacle(self.0.index)
    }

    /// An upper bound on the bytes of a work-item's variables, which is known without the optimiser.
    pub fn private_bound(&self) -> u32 {
        self.0.executable.private_bound(self.0.index)
    }

    /// What the kernel reads, writes and needs. The first call may optimise it.
    pub fn usage(&self) -> Result<&KernelUsage, Error> {
        let find = || self.cached(None, |_, kernel| Ok(kernel.usage.clone()));
        self.0.usage.get_or_init(find).as_ref().map_err(Error::clone)
    }

    /// Compiles the kernel for a variant, or finds that shader in the cache.
    pub fn shader(&self, variant: &Variant) -> Result<Shader, Error> {
        self.cached(Some(variant), |backend, kernel| Ok(backend.shader(kernel, variant)?))
    }

    /// The shader of [`Variant::typical`], for tools that have a kernel but no launch.
    pub fn typical_shader(&self) -> Result<Shader, Error> {
        self.shader(&Variant::typical(self.signature(), self.usage()?))
    }

    fn cached<T: Serialize + DeserializeOwned + Send>(
        &self,
        variant: Option<&Variant>,
        make: impl FnOnce(&Backend, &PreparedKernel) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let Parts { compiler, executable, index, fingerprint, prepared, .. } = &*self.0;
        let cache = compiler.host.cache.as_deref().map(|cache| (cache, cache::key(fingerprint, &variant)));
        if let Some(found) = cache.and_then(|(cache, key)| cache::load(cache, &key)) {
            return Ok(found);
        }
        let made = compiler.run(|| {
            let backend = executable.backend(compiler)?;
            let prepare = || Ok(backend.prepare(executable.kernel(*index).0)?);
            let made = make(backend, prepared.get_or_init(prepare).as_ref().map_err(Error::clone)?)?;
            if let Some((cache, key)) = cache {
                cache::store(cache, &key, &made);
            }
            Ok(made)
        });
        made.map_err(|error| error.after(&format!("In kernel '{}':\n", self.signature().name)))
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.signature().name).finish()
    }
}
