//! A compiled program, with the pipelines that its kernels have in one context.

use std::collections::VecDeque;
use std::sync::Arc;

use clvk_compiler_bridge::{self as bridge, KernelSignature, KernelUsage, PrintfArgument, ProgramData};
use parking_lot::Mutex;

use super::general::Classes;
use super::variants::Variants;
use crate::printf::{self, Strings};
use crate::{Capabilities, Error, ErrorKind, Result, trace};

/// Kernels are named by index. Background jobs refer to this, and so keep no context alive.
pub(super) struct Executable {
    pub program: bridge::Program,
    pub device: &'static Capabilities,
    kernels: Arc<[Variants]>,
}

/// One kernel of an executable.
#[derive(Clone, Copy)]
pub(super) struct KernelCode<'a> {
    pub executable: &'a Arc<Executable>,
    pub index: usize,
}

/// The kernels of a context's latest programs, so that one that is built or loaded again finds its pipelines made.
#[derive(Default)]
pub(crate) struct RecentKernels(Mutex<VecDeque<Recent>>);

struct Recent {
    fingerprint: [u8; 32],
    kernels: Arc<[Variants]>,
}

impl RecentKernels {
    const PROGRAMS: usize = 16;

    fn of(&self, program: &bridge::Program) -> Arc<[Variants]> {
        // A kernel's fingerprint covers its whole program.
        let fingerprint = program.kernels().first().map_or([0; 32], bridge::Kernel::fingerprint);
        let mut programs = self.0.lock();
        let found = programs.iter().position(|it| it.fingerprint == fingerprint).and_then(|at| programs.remove(at));
        let new = || program.kernels().iter().map(|_| Variants::default()).collect();
        let kernels = found.map_or_else(new, |recent| recent.kernels);
        programs.push_front(Recent { fingerprint, kernels: kernels.clone() });
        programs.truncate(Self::PROGRAMS);
        kernels
    }
}

impl Executable {
    pub fn new(program: bridge::Program, device: &'static Capabilities, recent: &RecentKernels) -> Arc<Self> {
        Arc::new(Self { kernels: recent.of(&program), program, device })
    }

    pub fn program_data(&self) -> &ProgramData {
        self.program.program_data()
    }

    pub fn kernel(self: &Arc<Self>, index: usize) -> KernelCode<'_> {
        KernelCode { executable: self, index }
    }

    pub fn kernels(self: &Arc<Self>) -> impl Iterator<Item = KernelCode<'_>> {
        (0..self.kernels.len()).map(|index| self.kernel(index))
    }

    pub fn signature(&self, kernel: usize) -> &KernelSignature {
        self.program.kernels()[kernel].signature()
    }

    /// The text of a finished launch's records. `lost` says that more did not fit.
    pub fn printed(&self, sites: &[Vec<PrintfArgument>], records: &[u32], lost: bool, data_address: u64) -> Vec<u8> {
        let strings = Strings { data: &self.program.program_data().bytes, address: data_address };
        printf::render(sites, records, lost, &strings)
    }
}

impl<'a> KernelCode<'a> {
    pub fn kernel(self) -> &'a bridge::Kernel {
        &self.executable.program.kernels()[self.index]
    }

    pub fn signature(self) -> &'a KernelSignature {
        self.kernel().signature()
    }

    pub fn device(self) -> &'static Capabilities {
        self.executable.device
    }

    pub fn variants(self) -> &'a Variants {
        &self.executable.kernels[self.index]
    }

    /// Optimises the kernel at its first use, unless its program's binary had the answer.
    #[inline]
    pub fn usage(self) -> Result<&'a KernelUsage> {
        self.variants().usage.get().map_or_else(|| self.find_usage(), Ok)
    }

    #[cold]
    fn find_usage(self) -> Result<&'a KernelUsage> {
        let _span = trace::span("optimise a kernel");
        let usage = self.restore().map_or_else(|| self.kernel().usage().cloned().map_err(cannot_compile), Ok)?;
        Ok(self.variants().usage.get_or_init(|| usage))
    }

    pub fn classes(self) -> Result<Classes<'a>> {
        Ok(Classes { device: self.device(), signature: self.signature(), usage: self.usage()? })
    }
}

pub(super) fn cannot_compile(error: bridge::Error) -> Error {
    ErrorKind::OutOfResources.because(error.to_string())
}
