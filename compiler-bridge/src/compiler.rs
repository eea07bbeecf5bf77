//! Compiling, linking and building for one device.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use clvk_ir::Module;
use clvk_opencl_c::options::{LinkOptions, Options};
use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache, Key};
use crate::compiled::{Compiled, StoredCompiled};
use crate::spirv::with_pointer_bits;
use crate::support::LibrarySupport;
use crate::unit::{self, Code, Observed, Unit, World};
use crate::{Error, Program, ProgramKind, Spirv, Target, binary, cxx, link, worker};

/// What the compiler needs of the process that it runs in.
#[derive(Clone)]
pub struct HostServices {
    pub cache: Option<Arc<dyn Cache>>,
    /// The thread must round to nearest and keep denormals, whatever the modes of the one that starts it.
    pub run_on_thread: worker::RunOnThread,
}

impl Default for HostServices {
    fn default() -> Self {
        Self { cache: None, run_on_thread: worker::on_rust_thread }
    }
}

/// One translation unit, as source or as SPIR-V.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// `headers` are names and texts, found before any file.
    Source { text: &'a [u8], headers: &'a [(String, Arc<[u8]>)] },
    /// `constants` are the bits of specialisation constants, by id.
    Spirv { module: &'a Spirv, constants: &'a BTreeMap<u32, u64> },
}

/// Compiles, links and builds programs for one device.
#[derive(Clone)]
pub struct Compiler {
    pub(crate) support: Arc<LibrarySupport>,
    pub(crate) host: HostServices,
    /// Of this build and the target: the root of every key.
    pub(crate) identity: Key,
}

#[derive(Serialize, Deserialize)]
struct CachedProgram {
    /// Each path that the preprocessor tried, and the hash of what it found.
    files: Vec<(String, Option<Key>)>,
    log: String,
    compiled: StoredCompiled,
}

fn file_hash(contents: &Option<Arc<[u8]>>) -> Option<Key> {
    contents.as_ref().map(|contents| blake3::hash(contents).into())
}

impl CachedProgram {
    /// The files, if none has changed, appeared or gone.
    fn unchanged_files(&self) -> Option<Observed> {
        let files = self.files.iter().map(|(path, hash)| {
            let contents = unit::read_file(Path::new(path)).ok()?;
            (file_hash(&contents) == *hash).then(|| (path.clone(), contents))
        });
        Some(Observed { files: files.collect::<Option<_>>()?, time: None })
    }
}

impl Compiler {
    /// Makes a compiler for a device, which uses the host's cache and other services.
    pub fn new(target: Target, host: HostServices) -> Self {
        let identity = cache::key(&[0; 32], &(env!("CLVK_COMPILER_BUILD"), &target));
        Self { support: Arc::new(LibrarySupport::new(target)), host, identity }
    }

    /// The device that this compiler is for.
    pub fn target(&self) -> &Target {
        &self.support.target
    }

    /// Makes an executable.
    pub fn build(&self, input: Input, options: &str) -> Result<Program, Error> {
        self.translate(input, options, ProgramKind::Executable)
    }

    /// Makes an object.
    pub fn compile(&self, input: Input, options: &str) -> Result<Program, Error> {
        self.translate(input, options, ProgramKind::Object)
    }

    /// Makes an executable, or with `-create-library` a library, of objects and libraries.
    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<Program, Error> {
        let options = LinkOptions::parse(options).map_err(Error::invalid_options)?;
        let kind = if options.create_library { ProgramKind::Library } else { ProgramKind::Executable };
        self.run(|| {
            let (mut units, mut modules) = (Vec::new(), Vec::new());
            for input in inputs {
                modules
                    .extend_from_slice(input.modules().ok_or(Error::failed("an executable cannot be linked again"))?);
                units.extend_from_slice(input.units());
            }
            self.widen(&mut units, &mut modules)?;
            let compiled = self.combine(modules, kind)?;
            Ok(Program::new(self, kind, units, compiled, String::new()))
        })
    }

    /// Opens what `Program::binary` gave, in this release or an earlier one, on any device.
    pub fn load_binary(&self, bytes: &[u8]) -> Result<Program, Error> {
        let binary::Contents { kind, mut units, compiled } = binary::read(bytes, &self.identity)?;
        if let Some((compiled, attachment)) = compiled
            && let Some(compiled) = Compiled::restore(compiled)
        {
            return Ok(Program::new(self, kind, units, compiled, String::new()).with_attachment(attachment));
        }
        self.run(|| {
            let whole_program = kind == ProgramKind::Executable && units.len() == 1;
            let modules =
                units.iter_mut().map(|unit| Ok(unit.compile(self.target(), World::Recorded, whole_program)?.0));
            let mut modules = modules.collect::<Result<Vec<_>, Error>>()?;
            self.widen(&mut units, &mut modules)?;
            let compiled = self.combine(modules, kind)?;
            Ok(Program::new(self, kind, units, compiled, String::new()))
        })
    }

    /// Makes an executable of a loaded binary. The options are checked; those that it was compiled with stand.
    pub fn build_binary(&self, program: &Program, options: &str) -> Result<Program, Error> {
        Options::parse(options).map_err(Error::invalid_options)?;
        if program.kind() == ProgramKind::Executable { Ok(program.clone()) } else { self.link(&[program], "") }
    }

    pub(crate) fn run<T: Send>(&self, job: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
        worker::run(self.host.run_on_thread, job)
    }

    fn translate(&self, input: Input, options: &str, kind: ProgramKind) -> Result<Program, Error> {
        let parsed = Options::parse(options).map_err(Error::invalid_options)?;
        let mut clang_log = String::new();
        let code = match input {
            Input::Source { text, headers } if parsed.cxx_standard.is_some() => {
                let (module, log) = cxx::to_spirv(text, headers, &parsed, self.target())?;
                clang_log = log;
                Code::Spirv { bytes: module.into(), constants: BTreeMap::new() }
            }
            Input::Source { text, headers } => Code::Source { text: text.into(), headers: headers.to_vec() },
            Input::Spirv { module, constants } => {
                Code::Spirv { bytes: module.bytes.clone(), constants: constants.clone() }
            }
        };
        let mut unit = Unit { options: options.into(), code, observed: Observed::default() };
        let cache = self.host.cache.as_deref().map(|cache| (cache, cache::key(&self.identity, &(kind, &unit))));
        if let Some(cached) = cache.and_then(|(cache, key)| cache::load::<CachedProgram>(cache, &key))
            && let Some(observed) = cached.unchanged_files()
            && let Some(compiled) = Compiled::restore(cached.compiled)
        {
            return Ok(Program::new(self, kind, vec![Unit { observed, ..unit }], compiled, clang_log + &cached.log));
        }
        self.run(|| {
            let (module, log) = unit.compile(self.target(), World::Live, kind == ProgramKind::Executable)?;
            let compiled = self.combine(vec![module], kind).map_err(|error| error.after(&log))?;
            if let Some((cache, key)) = cache.filter(|_| unit.observed.time.is_none()) {
                let files = unit.observed.files.iter().map(|(path, text)| (path.clone(), file_hash(text))).collect();
                cache::store(cache, &key, &CachedProgram { files, log: log.clone(), compiled: compiled.store() });
            }
            Ok(Program::new(self, kind, vec![unit], compiled, clang_log + &log))
        })
    }

    /// Source that is linked with 64-bit SPIR-V on a 32-bit device is compiled again with pointers to match.
    fn widen(&self, units: &mut [Unit], modules: &mut [Module]) -> Result<(), Error> {
        let widest = modules.iter().map(|module| module.pointer_bits).max().unwrap_or_default();
        for (unit, module) in units.iter_mut().zip(modules) {
            if module.pointer_bits < widest && matches!(unit.code, Code::Source { .. }) {
                *module = unit.compile(&with_pointer_bits(self.target(), widest), World::Recorded, false)?.0;
            }
        }
        Ok(())
    }

    fn combine(&self, modules: Vec<Module>, kind: ProgramKind) -> Result<Compiled, Error> {
        if kind == ProgramKind::Executable {
            return Ok(Compiled::executable(self.backend(link::link(modules, &self.target().tuning)?)?));
        }
        link::check_definitions(&modules)?;
        Ok(Compiled::Linkable(modules))
    }

    pub(crate) fn backend(&self, module: Module) -> Result<clvk_spirv_out::Backend, Error> {
        Ok(clvk_spirv_out::Backend::new(module, self.target().clone(), self.support.clone())?)
    }
}
