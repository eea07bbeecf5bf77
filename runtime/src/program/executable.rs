//! Gives launches what they need of a compiled program, and keeps its pipelines in the disk cache.

use std::io::Write;
use std::process::Command;

use clvk_compiler_bridge::{
    self as bridge, KernelSignature, KernelUsage, PrintfArgument, ProgramData, Shader, Variant,
};

use crate::cache::{self, Key};
use crate::printf::{self, Strings};
use crate::{Device, Error, ErrorKind, Executable, Result, settings, trace};

pub(crate) struct CompiledExecutable {
    program: bridge::Program,
    device: &'static Device,
}

impl CompiledExecutable {
    pub(crate) fn new(program: bridge::Program, device: &'static Device) -> Self {
        Self { program, device }
    }

    fn pipeline_key(&self, shader: &Shader) -> Key {
        let identity = &self.device.capabilities().identity;
        let driver = (identity.vendor_id, identity.device_id, identity.driver_version, identity.pipeline_cache_uuid);
        Key::new("pipeline").with(&(driver, usize::BITS)).with_bytes(&spirv_bytes(shader))
    }

    fn validate(&self, kernel: usize, shader: &Shader) -> Result<()> {
        let level = settings::get().spirv_validation.get();
        if level == 0 {
            return Ok(());
        }
        if let Err(reason) = run_validator(shader, self.device.capabilities().identity.vulkan_version) {
            let message = format!("spirv-val did not pass kernel '{}': {reason}", self.signature(kernel).name);
            if level == 2 {
                return Err(ErrorKind::InvalidProgramExecutable.because(message));
            }
            log::warn!("{message}");
        }
        Ok(())
    }
}

fn spirv_bytes(shader: &Shader) -> Vec<u8> {
    shader.spirv.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn run_validator(shader: &Shader, (major, minor): (u32, u32)) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&spirv_bytes(shader))?;
    let environment = format!("vulkan{major}.{}", minor.min(3));
    let output = Command::new("spirv-val").args(["--target-env", &environment]).arg(file.path()).output()?;
    if output.status.success() { Ok(()) } else { Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}

fn cannot_compile(error: bridge::Error) -> Error {
    ErrorKind::OutOfResources.because(error.to_string())
}

impl Executable for CompiledExecutable {
    fn fingerprint(&self) -> [u8; 32] {
        // A kernel's covers its whole program.
        self.program.kernels().first().map_or([0; 32], bridge::Kernel::fingerprint)
    }

    fn kernel_count(&self) -> usize {
        self.program.kernels().len()
    }

    fn signature(&self, kernel: usize) -> &KernelSignature {
        self.program.kernels()[kernel].signature()
    }

    fn usage(&self, kernel: usize) -> Result<KernelUsage> {
        let _span = trace::span("optimise a kernel");
        self.program.kernels()[kernel].usage().cloned().map_err(cannot_compile)
    }

    fn shader(&self, kernel: usize, variant: &Variant) -> Result<Shader> {
        let _span = trace::span("emit SPIR-V");
        let shader = self.program.kernels()[kernel].shader(variant).map_err(cannot_compile)?;
        self.validate(kernel, &shader)?;
        Ok(shader)
    }

    fn program_data(&self) -> Result<&ProgramData> {
        Ok(self.program.program_data())
    }

    fn load_pipeline(&self, shader: &Shader) -> Option<Vec<u8>> {
        cache::load(&self.pipeline_key(shader))
    }

    fn store_pipeline(&self, shader: &Shader, data: Box<dyn FnOnce() -> Option<Vec<u8>> + Send>) {
        // Drivers with a cache of their own, or with none, give only Vulkan's header.
        const HEADER_BYTES: usize = 32;
        cache::store(self.pipeline_key(shader), || data().filter(|data| data.len() > HEADER_BYTES));
    }

    fn print(&self, sites: &[Vec<PrintfArgument>], records: &[u32], lost: bool, program_data_address: u64) {
        let strings = Strings { data: &self.program.program_data().bytes, address: program_data_address };
        printf::print(sites, records, lost, &strings);
    }
}
