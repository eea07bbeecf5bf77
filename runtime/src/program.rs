//! A program's build state, over the compiler.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use clvk_compiler_bridge::{self as bridge, Compiler, Input, ProgramKind, Spirv};
use parking_lot::Mutex;

use crate::kernel::feasibility;
use crate::{Context, LoadedProgram, trace};

/// What a program was created from.
pub enum Origin {
    Source(Arc<[u8]>),
    Spirv(Spirv),
    Binary(bridge::Program),
    Link,
}

/// Why a program could not be built, compiled or linked.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The program is in no state for the request, and is unchanged.
    #[error("{0}")]
    Refused(&'static str),
    #[error(transparent)]
    Compiler(#[from] bridge::Error),
}

/// How far a program's last build has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    None,
    InProgress,
    Failed,
    Succeeded,
}

/// The outcome of the last build, compilation or link.
#[derive(Clone, Default)]
pub struct Build {
    pub status: BuildStatus,
    pub options: Arc<str>,
    pub log: Arc<str>,
    pub product: Option<bridge::Program>,
    loaded: Option<Arc<LoadedProgram>>,
    binary: Arc<OnceLock<Vec<u8>>>,
}

impl Build {
    /// The program binary, which is empty if there is no product. It is made once, because applications ask for its
    /// size first.
    pub fn binary(&self) -> &[u8] {
        let make = |product: &bridge::Program| self.loaded.as_ref().map_or_else(|| product.binary(), |it| it.binary());
        self.product.as_ref().map_or(&[], |product| self.binary.get_or_init(|| make(product)))
    }
}

/// A built executable. Each kernel object holds one, and the program cannot be built again while any does.
#[derive(Clone)]
pub struct Attachment(Arc<(bridge::Program, Arc<LoadedProgram>)>);

impl Attachment {
    pub fn compiled(&self) -> &bridge::Program {
        &self.0.0
    }

    pub fn loaded(&self) -> &Arc<LoadedProgram> {
        &self.0.1
    }
}

#[derive(Default)]
struct State {
    build: Build,
    executable: Option<Attachment>,
    /// The bits of SPIR-V specialisation constants, by id.
    constants: BTreeMap<u32, u64>,
}

/// An OpenCL program: its input, and the result of its last build.
pub struct Program {
    context: Arc<Context>,
    compiler: Compiler,
    origin: Origin,
    state: Mutex<State>,
}

impl Program {
    pub fn new(context: &Arc<Context>, compiler: &Compiler, origin: Origin) -> Self {
        let program = Self { context: context.clone(), compiler: compiler.clone(), origin, state: Mutex::default() };
        if let Origin::Binary(binary) = &program.origin {
            program.adopt(&mut program.state.lock(), binary.clone());
        }
        program
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn last_build(&self) -> Build {
        self.state.lock().build.clone()
    }

    pub fn executable(&self) -> Option<Attachment> {
        self.state.lock().executable.clone()
    }

    /// Holds for every later build.
    pub fn specialise(&self, id: u32, bits: u64) {
        self.state.lock().constants.insert(id, bits);
    }

    pub fn build(&self, options: &str) -> Result<(), BuildError> {
        if let Origin::Binary(binary) = &self.origin {
            return self.run("build a binary", options, || self.compiler.build_binary(binary, options));
        }
        let constants = self.state.lock().constants.clone();
        let input = self.input(&[], &constants)?;
        self.run("build", options, || self.compiler.build(input, options))
    }

    pub fn compile(&self, options: &str, headers: &[(String, Arc<[u8]>)]) -> Result<(), BuildError> {
        let constants = self.state.lock().constants.clone();
        let input = self.input(headers, &constants)?;
        self.run("compile", options, || self.compiler.compile(input, options))
    }

    /// Makes this program the link of `inputs`.
    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<(), BuildError> {
        let linkable = |input: &&Program| input.last_build().product.filter(|it| it.kind() != ProgramKind::Executable);
        let products: Option<Vec<_>> = inputs.iter().map(linkable).collect();
        let products = products.ok_or(BuildError::Refused("an input is neither a compiled object nor a library"))?;
        self.run("link", options, || self.compiler.link(&products.iter().collect::<Vec<_>>(), options))
    }

    fn input<'a>(
        &'a self,
        headers: &'a [(String, Arc<[u8]>)],
        constants: &'a BTreeMap<u32, u64>,
    ) -> Result<Input<'a>, BuildError> {
        match &self.origin {
            Origin::Source(text) => Ok(Input::Source { text, headers }),
            Origin::Spirv(module) => Ok(Input::Spirv { module, constants }),
            Origin::Binary(_) | Origin::Link => Err(BuildError::Refused("the program has neither source nor IL")),
        }
    }

    /// The lock is not held during `step`, so that other threads can ask for the status.
    fn run(
        &self,
        name: &str,
        options: &str,
        step: impl FnOnce() -> Result<bridge::Program, bridge::Error>,
    ) -> Result<(), BuildError> {
        let _span = trace::span(name);
        self.begin(options)?;
        let outcome = step().and_then(|product| match self.origin {
            Origin::Binary(_) => Ok((String::new(), product)),
            _ => Ok((feasibility::review(&product, self.context.device().capabilities())?, product)),
        });
        let mut state = self.state.lock();
        (state.build.status, state.build.log) = match &outcome {
            Ok((warnings, product)) => (BuildStatus::Succeeded, (product.log().to_owned() + warnings).into()),
            Err(error) => (BuildStatus::Failed, error.log.as_str().into()),
        };
        self.adopt(&mut state, outcome?.1);
        Ok(())
    }

    fn adopt(&self, state: &mut State, product: bridge::Program) {
        if product.kind() == ProgramKind::Executable {
            let loaded = LoadedProgram::new(&self.context, product.clone());
            state.build.loaded = Some(loaded.clone());
            state.executable = Some(Attachment(Arc::new((product.clone(), loaded))));
        }
        state.build.product = Some(product);
    }

    fn begin(&self, options: &str) -> Result<(), BuildError> {
        let mut state = self.state.lock();
        if state.build.status == BuildStatus::InProgress {
            return Err(BuildError::Refused("an earlier build of the program has not finished"));
        }
        if state.executable.as_ref().is_some_and(|executable| Arc::strong_count(&executable.0) > 1) {
            return Err(BuildError::Refused("kernel objects are still attached to the program"));
        }
        state.executable = None;
        state.build = Build { status: BuildStatus::InProgress, options: options.into(), ..Build::default() };
        Ok(())
    }
}
