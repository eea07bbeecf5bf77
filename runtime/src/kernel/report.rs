//! What a launch tells the host: `printf` output, and whether it went wrong.

use std::sync::Arc;

use clvk_compiler_bridge::report;

use super::executable::Executable;
use super::{Compiled, Kernel};
use crate::printf::{self, Printer};
use crate::{Buffer, ErrorKind, HostView, Result};

pub(crate) struct Report {
    pub buffer: Arc<Buffer>,
    executable: Arc<Executable>,
    kernel: usize,
    compiled: Arc<Compiled>,
    data_address: u64,
    can_fail: bool,
    printer: Option<Printer>,
}

impl Report {
    pub const HEADER_BYTES: usize = report::HEADER_WORDS as usize * 4;

    pub(super) fn new(kernel: &Kernel, compiled: &Arc<Compiled>) -> Result<Arc<Self>> {
        let program = &kernel.program;
        Ok(Arc::new(Self {
            buffer: program.report()?.clone(),
            executable: program.executable.clone(),
            kernel: kernel.index,
            compiled: compiled.clone(),
            printer: program.context.as_ref().and_then(|context| context.printer.get().cloned()),
            can_fail: kernel.usage()?.imports_addresses || kernel.capabilities().target.faults.caps_loop_iterations,
            data_address: if compiled.shader.printf_sites.is_empty() { 0 } else { program.data_address()? },
        }))
    }

    /// Whether the launch may turn out to have failed, and does not only print.
    pub fn can_fail(&self) -> bool {
        self.can_fail
    }

    /// How much of the buffer the host needs.
    pub fn bytes(&self) -> usize {
        if self.compiled.shader.printf_sites.is_empty() { Self::HEADER_BYTES } else { self.buffer.size() }
    }

    pub fn deliver(&self, copy: HostView) -> Result<()> {
        let header = copy.read_words(0, report::HEADER_WORDS as usize);
        let (wanted, room) = (header[report::USED as usize] as usize, (self.bytes() - Self::HEADER_BYTES) / 4);
        if wanted > 0 {
            let records = copy.read_words(header.len(), wanted.min(room));
            let sites = &self.compiled.shader.printf_sites;
            let text = self.executable.printed(sites, &records, wanted > room, self.data_address);
            if !text.is_empty() {
                self.printer.as_deref().unwrap_or(&printf::to_stdout)(&text);
            }
        }
        if header[report::TRAPPED as usize] != 0 {
            let name = &self.executable.signature(self.kernel).name;
            return Err(ErrorKind::OutOfResources.because(format!("kernel {name} called __builtin_trap")));
        }
        if header[report::STRAYED as usize] != 0 {
            return Err(ErrorKind::OutOfResources.because(format!(
                "kernel {} followed a pointer to {:#x}, which is in none of its buffers; on this device a kernel \
                 reaches only its arguments and its own program's variables, so pass the buffer as an argument",
                self.executable.signature(self.kernel).name,
                header[report::STRAY_ADDRESS as usize]
            )));
        }
        if header[report::LOOP_CAP_HIT as usize] == 0 {
            return Ok(());
        }
        Err(ErrorKind::OutOfResources.because(format!(
            "kernel {} ran more than 65,535 loop iterations in a work-item, where this version of lavapipe (Mesa's \
             software Vulkan driver) ends loops early, so its results are wrong; use Mesa 26 or later, or a GPU",
            self.executable.signature(self.kernel).name
        )))
    }
}
